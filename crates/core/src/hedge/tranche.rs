//! How long each part of a short will be held.

use alloy_primitives::Address;

use super::bitcoin::Halving;
use super::history;
use super::measures::{Ratio, apportion};
use super::payoff::Short;
use super::request::{Extension, Request};
use super::strip::{Holding, Month};
use crate::{DAY, Exchange, Expiry, Intent, Market, Overflow, Price, Timestamp, Usdc, Wide};

/// How long a short in the perpetual is taken to be held when nothing says which days it hedges.
const UNDATED_PERP_SECONDS: u64 = 180 * DAY;

/// Contracts that are short until one date.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Tranche {
    /// Where they are sold today.
    pub market: Market,
    /// More than zero.
    pub contracts: i128,
    /// When they settle, after any rolls. For the perpetual, the middle of the days over which it is bought back.
    pub ends: Timestamp,
}

impl Tranche {
    /// What each of its contracts gives back for a halving that it is held through, but that its market's price does
    /// not allow for. Everyone sees a halving coming, so funding or a roll takes the step from a short.
    pub(crate) fn halving_step(&self, halving: Option<Halving>, index: Price) -> Result<Usdc, Overflow> {
        let is_priced_in =
            |halving: &Halving| self.market.expiry().is_some_and(|expiry| expiry.get() >= halving.at.get());
        match halving.filter(|halving| halving.at <= self.ends && !is_priced_in(halving)) {
            Some(halving) => (Wide::of(index) - halving.hashprice_after(index)?).get(),
            None => Ok(Usdc::ZERO),
        }
    }

    /// A short that is held to its expiry, or to `perp_ends`.
    pub(super) fn of_holding(holding: Holding, perp_ends: Timestamp) -> Self {
        let ends = holding.market.expiry().map_or(perp_ends, |expiry| Timestamp::new(expiry.get()));
        Self { market: holding.market, contracts: holding.contracts, ends }
    }

    /// What hedges `month` once the plan is traded. Some of these may be of no contracts, or fewer for a long.
    pub(super) fn of_month(
        month: &Month,
        request: &Request,
        last_expiry: Option<Expiry>,
    ) -> Result<Vec<Self>, Overflow> {
        let all = (Wide::of(month.held) + month.held_elsewhere + month.sold()).get::<i128>()?;
        let sold_on_perp = match month.expiry {
            None if request.extension == Some(Extension::Perp) => month.sold(),
            _ => month.sell_perp,
        };
        let in_perp = month.held_in_perp.saturating_add(sold_on_perp).min(all);
        let parts = match month.expiry {
            Some(expiry) => vec![(expiry, month.period)],
            None => month.period.by_later_expiry(last_expiry.unwrap_or(Expiry::new(month.period.start.get()))),
        };
        let exposures = parts.iter().map(|(_, part)| request.fleet.exposure(*part)).collect::<Result<Vec<_>, _>>()?;
        let shares = |contracts| apportion(contracts, exposures.iter().map(|exposure| exposure.get().max(1)));
        let mut tranches = Vec::new();
        for ((expiry, part), (futures, perps)) in
            parts.into_iter().zip(shares(all - in_perp)?.into_iter().zip(shares(in_perp)?))
        {
            let sold_in = Market::Futures(month.expiry.or(last_expiry).unwrap_or(expiry));
            tranches.push(Self { market: sold_in, contracts: futures, ends: Timestamp::new(expiry.get()) });
            tranches.push(Self { market: Market::Perps, contracts: perps, ends: part.middle() });
        }
        Ok(tranches)
    }
}

/// Each tranche's size, and the seconds for which it is held from `now`.
pub(super) fn holding_times<'a>(tranches: impl IntoIterator<Item = &'a Tranche>, now: Timestamp) -> Vec<history::Held> {
    let held =
        |tranche: &Tranche| history::Held { contracts: tranche.contracts, seconds: tranche.ends.seconds_since(now) };
    tranches.into_iter().map(held).collect()
}

/// The rise that collateral should survive for orders that come with no plan, and the shorts that they add to.
///
/// Each future counts until its expiry, and the perpetual for 180 days. A plan knows better, so prefer its rise.
pub fn rise_for_orders(exchange: &Exchange, wallet: Address, orders: &[Intent]) -> Result<Ratio, Overflow> {
    let perp_ends = Timestamp::new(exchange.now.get().saturating_add(UNDATED_PERP_SECONDS));
    let mut tranches = Vec::new();
    for market in exchange.open_markets() {
        let bought: Wide =
            orders.iter().filter(|order| order.market == market).map(|order| Wide::of(order.quantity)).sum();
        let held = Short::held(exchange, wallet, market)?.size.ceil();
        let contracts = (Wide::of(held) - bought / market.venue().one_contract()).get()?;
        tranches.push(Tranche::of_holding(Holding { market, contracts }, perp_ends));
    }
    tranches.retain(|tranche| tranche.contracts > 0);
    history::rise_to_survive(&holding_times(&tranches, exchange.now))
}
