//! Why a trigger might not protect its position when the price gets there.

use std::fmt;

use alloy_primitives::Address;
use hashpower_core::exposure::{is_nearer, liquidation_distance_bps};
use hashpower_core::{Exchange, Market, Position, Price, Revert, Usdc, Wide};

use crate::model::{Level, TriggerKind};
use crate::policy::Policy;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct TriggerProblem {
    market: Market,
    leg: TriggerKind,
    level: Price,
    kind: Kind,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Kind {
    /// The account is liquidated on the way, at this price.
    BeyondLiquidation(Price),
    /// Closing everything would leave liquidation this many basis points away, which the policy refuses.
    Obstructed(u64),
    /// The insurance fund could not pay this much of the gain.
    Unpaid(Usdc),
}

impl TriggerProblem {
    pub fn market(&self) -> Market {
        self.market
    }

    /// Whether both are the same trouble with the same trigger, whatever its figures.
    pub fn is_like(&self, other: &Self) -> bool {
        let same_kind = std::mem::discriminant(&self.kind) == std::mem::discriminant(&other.kind);
        same_kind && self.market == other.market && self.leg == other.leg
    }
}

impl fmt::Display for TriggerProblem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "The {} on {} at {} ", self.leg, self.market, self.level.dollars())?;
        match self.kind {
            Kind::BeyondLiquidation(price) => write!(
                f,
                "lies beyond the liquidation price of {}: unless collateral is added, the account is liquidated first.",
                price.dollars()
            ),
            Kind::Obstructed(distance) => write!(
                f,
                "could close only part of the position: closing all would leave a distance to liquidation of \
                 {distance} bps, inside min_liquidation_distance_bps."
            ),
            Kind::Unpaid(lost) => {
                write!(f, "would leave {} of its gain unpaid, as the insurance fund stands.", lost.dollars())
            }
        }
    }
}

/// What stands in the way of each level, were the index to move there now. Empty while the oracle gives no price.
pub fn trigger_problems(
    exchange: &Exchange,
    wallet: Address,
    policy: &Policy,
    market: Market,
    levels: impl IntoIterator<Item = (TriggerKind, Level)>,
) -> Vec<TriggerProblem> {
    let problem = |(leg, level): (TriggerKind, Level)| {
        let kind = problem_at(exchange, wallet, policy, market, level).ok()??;
        Some(TriggerProblem { market, leg, level: level.price, kind })
    };
    levels.into_iter().filter_map(problem).collect()
}

/// Whether the account would need more margin without this position.
pub fn hedges_others(exchange: &Exchange, wallet: Address, market: Market) -> bool {
    let mut without = exchange.clone();
    without.load_position(wallet, market, Position::default());
    let initial = |state: &Exchange| state.margins(wallet).ok().map(|margins| margins.initial);
    initial(&without) > initial(exchange)
}

fn problem_at(
    exchange: &Exchange,
    wallet: Address,
    policy: &Policy,
    market: Market,
    level: Level,
) -> Result<Option<Kind>, Revert> {
    let position = exchange.account(wallet).position(market);
    if position.quantity.is_zero() {
        return Ok(None);
    }
    let index = exchange.index()?;
    let mark = exchange.position_mark(market, position.quantity.side())?;
    let index_there: Price = (Wide::of(level.price) * index / mark).get()?;
    let there = exchange.at_index(index_there.nearest_tick())?;
    if !there.is_healthy(wallet)? {
        let prices = exchange.liquidation_prices(wallet)?;
        return Ok(if index_there < index { prices.below } else { prices.above }.map(Kind::BeyondLiquidation));
    }
    let mut closed = there.clone();
    let share = level.share_of(position.quantity)?;
    closed.assume_fill(wallet, market, level.price, share.on(position.quantity.side().opposite()))?;
    let distance = liquidation_distance_bps(&closed, wallet)?;
    let least = policy.min_liquidation_distance_bps.map_or(0, u64::from);
    if is_nearer(distance, Some(least)) && is_nearer(distance, liquidation_distance_bps(&there, wallet)?) {
        return Ok(distance.map(Kind::Obstructed));
    }
    let gain = Wide::of(position.pnl_at(market.venue(), level.price)?) * share / position.quantity.abs();
    let lost = there.payout_of(gain.get()?)?.lost;
    Ok((!lost.is_zero()).then_some(Kind::Unpaid(lost)))
}
