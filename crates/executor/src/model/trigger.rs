//! Take-profit and stop-loss triggers: at most one pair for each position.

use std::fmt;

use hashpower_core::{BPS, Market, OrderId, Overflow, Price, Quantity, Side, Usdc, Wide, decimal};
use hashpower_mcp::wording;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{AccountSnapshot, Caller, EventKind, Notice, OperationId, WallTime};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum TriggerKind {
    TakeProfit,
    StopLoss,
}

impl TriggerKind {
    /// Whether a position on `side` has reached `level`.
    pub fn is_reached(self, side: Side, level: Price, mark: Price) -> bool {
        match (self, side) {
            (Self::TakeProfit, Side::Buy) | (Self::StopLoss, Side::Sell) => mark >= level,
            (Self::TakeProfit, Side::Sell) | (Self::StopLoss, Side::Buy) => mark <= level,
        }
    }
}

impl fmt::Display for TriggerKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if *self == Self::TakeProfit { "take-profit" } else { "stop-loss" })
    }
}

/// Where a leg fires, and how much it then closes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Level {
    pub price: Price,
    /// Of the position as it is when the leg fires.
    pub fraction_bps: u16,
    /// Only a stop-loss has one.
    pub trail: Option<Trail>,
}

/// What makes a stop follow the mark.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Trail {
    pub distance_bps: u32,
    /// The highest mark seen for a long, and the lowest for a short.
    pub best: Price,
}

impl Trail {
    /// The stop's price for a position on `side`.
    pub fn stop(self, side: Side) -> Result<Price, Overflow> {
        self.best.slipped(side.opposite(), self.distance_bps)
    }
}

impl Level {
    pub const WHOLE_BPS: u16 = 10_000;

    /// Closes everything, at a price that stays put.
    pub fn at(price: Price) -> Self {
        Self { price, fraction_bps: Self::WHOLE_BPS, trail: None }
    }

    pub fn is_partial(self) -> bool {
        self.fraction_bps < Self::WHOLE_BPS
    }

    /// Its share of a position, unsigned and rounded down.
    pub fn share_of(self, held: Quantity) -> Result<Quantity, Overflow> {
        (Wide::of(held.abs()) * self.fraction_bps / BPS).get()
    }

    pub fn share_in_words(self) -> String {
        percent(self.fraction_bps.into())
    }

    /// This level once the mark has been at `mark`. A stop only ever moves toward the position's gain.
    pub fn following(self, side: Side, mark: Price) -> Result<Self, Overflow> {
        let Some(trail) = self.trail else { return Ok(self) };
        let better = |one: Price, other: Price| if side == Side::Buy { one.max(other) } else { one.min(other) };
        let trail = Trail { best: better(trail.best, mark), ..trail };
        Ok(Self { price: better(self.price, trail.stop(side)?), trail: Some(trail), ..self })
    }
}

/// As `$36.00, trailing by 5%`.
impl fmt::Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.price.dollars())?;
        self.trail.iter().try_for_each(|trail| write!(f, ", trailing by {}", percent(trail.distance_bps)))
    }
}

fn percent(bps: u32) -> String {
    format!("{}%", decimal::format(i128::from(bps), 2))
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Trigger {
    /// The operation that first set it.
    pub id: OperationId,
    pub market: Market,
    /// The side of the position that it protects.
    pub side: Side,
    pub levels: Vec<(TriggerKind, Level)>,
    pub owner: Caller,
    /// The block at which the position was seen. An older reading says nothing about it.
    pub block: u64,
    /// Once set, the position is closed whatever the price does next.
    pub fired: Option<TriggerKind>,
    /// The unsigned size that the fired leg leaves. It is fixed when the leg fires, so that a retry cannot close more.
    pub keeps: Quantity,
}

impl Trigger {
    /// A leg that `mark` reaches, other than the one that has fired.
    pub fn reached(&self, mark: Price) -> Option<(TriggerKind, Level)> {
        let mut waiting = self.levels.iter().copied().filter(|(leg, _)| self.fired != Some(*leg));
        waiting.find(|(leg, level)| leg.is_reached(self.side, level.price, mark))
    }

    /// This trigger once it has seen `mark` with `held` open: its stop has followed, and a leg that is reached has fired.
    pub fn after_seeing(&self, mark: Price, held: Quantity) -> Result<Self, Overflow> {
        let mut next = self.clone();
        for (_, level) in next.levels.iter_mut().filter(|(leg, _)| self.fired != Some(*leg)) {
            *level = level.following(self.side, mark)?;
        }
        let Some((leg, level)) = next.reached(mark) else { return Ok(next) };
        // The share is of what an earlier leg that is still closing will leave, and is never nothing.
        let open = if self.fired.is_some() { self.keeps.min(held.abs()) } else { held.abs() };
        next.keeps = open.checked_sub(level.share_of(open)?.max(Quantity::new(1)).min(open))?;
        next.fired = Some(leg);
        // What a partial close leaves is still protected by the other leg.
        let stays = |other: TriggerKind| !next.keeps.is_zero() && self.fired != Some(other);
        next.levels = next.levels.iter().copied().filter(|(other, _)| *other == leg || stays(*other)).collect();
        Ok(next)
    }

    /// Whether a partial close has fired and has nothing more to close.
    pub fn has_closed_its_part(&self, held: Quantity) -> bool {
        self.fired.is_some() && !self.keeps.is_zero() && held.abs() <= self.keeps
    }

    /// What remains once the fired leg has gone, if anything.
    pub fn without_fired_leg(&self) -> Option<Self> {
        let levels: Vec<_> = self.levels.iter().copied().filter(|(leg, _)| self.fired != Some(*leg)).collect();
        (!levels.is_empty()).then(|| Self { levels, fired: None, keeps: Quantity::ZERO, ..self.clone() })
    }

    /// Takes back the fired leg of `earlier`, whose close a reorg has undone, unless that leg was set anew.
    pub fn restore_fired_leg(&mut self, earlier: &Self) -> bool {
        let is_free = |leg: TriggerKind| self.fired.is_none() && self.levels.iter().all(|(set, _)| *set != leg);
        let fired = earlier.levels.iter().find(|(leg, _)| earlier.fired == Some(*leg) && is_free(*leg));
        let Some(fired) = fired.filter(|_| self.id == earlier.id) else { return false };
        self.levels.push(*fired);
        self.fired = earlier.fired;
        self.keeps = earlier.keeps;
        true
    }

    /// Whether a position of this size is the one that it was set on.
    pub fn protects(&self, held: Quantity) -> bool {
        !held.is_zero() && held.side() == self.side
    }

    /// An event about it, which no other agent sees.
    pub fn notice(&self, kind: EventKind, message: String) -> Notice {
        Notice::new(kind, message).for_caller(&self.owner).in_market(self.market)
    }

    /// Whether the owner set it, and not an agent with limits of its own.
    pub fn is_owners(&self) -> bool {
        self.owner.confinement().is_none()
    }
}

/// A trigger whose position, or the part that it was to close, has gone. It is kept for a while, since a reorg may bring the position back.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct EndedTrigger {
    pub trigger: Trigger,
    /// The first block at which the position was seen to be gone.
    pub block: u64,
    pub at: WallTime,
    /// The market's resting orders that went with the position. Only a reorg brings an order back.
    pub filled_orders: Vec<OrderId>,
    /// The position and the account's cash when the position was last seen. Trading out and in again changes the cash.
    pub before: Option<(Quantity, Usdc)>,
}

impl EndedTrigger {
    /// Whether `now` shows the account as it was before the position went.
    pub fn is_undone_in(&self, now: &AccountSnapshot) -> bool {
        let market = self.trigger.market;
        self.before == Some((now.held(market), now.cash))
            || now.orders.iter().any(|order| order.market == market && self.filled_orders.contains(&order.id))
    }
}

/// Each leg named gets a level or is removed. The others stay.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct TriggerChange {
    pub market: Market,
    pub side: Side,
    pub legs: Vec<(TriggerKind, Option<Level>)>,
}

impl TriggerChange {
    /// The legs that get a level.
    pub fn levels(&self) -> impl Iterator<Item = (TriggerKind, Level)> {
        self.legs.iter().filter_map(|(leg, level)| Some((*leg, (*level)?)))
    }

    /// Makes this change, as operation `id` of `owner` at `block`. Moving or removing a fired leg ends its retries.
    pub fn apply(&self, triggers: &mut Vec<Trigger>, id: OperationId, owner: &Caller, block: u64) {
        let Self { market, side, .. } = *self;
        let sets_a_level = self.levels().next().is_some();
        let is_named = |leg: &TriggerKind| self.legs.iter().any(|(named, _)| named == leg);
        // Only a new level shows that the position is still on this side, and so that a trigger on the other is stale.
        let is_replaced = |old: &mut Trigger| old.market == market && (old.side == side || sets_a_level);
        let old = triggers.extract_if(.., is_replaced).find(|trigger| trigger.side == side);
        let keeps = Quantity::ZERO;
        let fresh = Trigger { id, market, side, levels: Vec::new(), owner: owner.clone(), block, fired: None, keeps };
        let mut trigger = Trigger { owner: owner.clone(), ..old.unwrap_or(fresh) };
        if sets_a_level {
            trigger.block = block;
        }
        trigger.fired = trigger.fired.filter(|leg| !is_named(leg));
        trigger.levels.retain(|(leg, _)| !is_named(leg));
        trigger.levels.extend(self.levels());
        if !trigger.levels.is_empty() {
            triggers.push(trigger);
        }
    }
}

impl fmt::Display for TriggerChange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let direction = if self.side == Side::Buy { "long" } else { "short" };
        let position = format!("{direction} in {}", wording::market(self.market));
        let clause = |(leg, level): &(TriggerKind, Option<Level>)| match level {
            Some(level) if level.is_partial() => {
                format!("close {} of the {position} if the mark reaches {level} ({leg})", level.share_in_words())
            }
            Some(level) => format!("close the whole {position} if the mark reaches {level} ({leg})"),
            None => format!("remove the {leg} of the {position}"),
        };
        f.write_str(&self.legs.iter().map(clause).collect::<Vec<_>>().join("; "))
    }
}
