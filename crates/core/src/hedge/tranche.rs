//! How long each part of a short will be held.

use alloy_primitives::Address;

use super::history;
use super::measures::{Ratio, apportion};
use super::payoff::Short;
use super::period::Period;
use super::request::{Extension, Request};
use super::strip::{Holding, Month, Strip};
use crate::{DAY, Exchange, Expiry, Intent, Market, Overflow, Timestamp, Wide};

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
    /// The part of a contract that hedges one PH/s-day, if its days come after a halving.
    pub share: Ratio,
}

impl Tranche {
    /// A short that is held to its expiry, or to `perp_ends`.
    pub(super) fn of_holding(holding: Holding, perp_ends: Timestamp) -> Self {
        let ends = holding.market.expiry().map_or(perp_ends, |expiry| Timestamp::new(expiry.get()));
        Self { market: holding.market, contracts: holding.contracts, ends, share: Ratio::WHOLE }
    }

    /// What hedges `month` once the plan is traded. Some of these may be of no contracts, or fewer for a long.
    pub(super) fn of_month(month: &Month, request: &Request, strip: &Strip) -> Result<Vec<Self>, Overflow> {
        let Strip { cover, last_expiry, .. } = *strip;
        let all = (Wide::of(month.held) + month.held_elsewhere + month.covered()).get::<i128>()?;
        let sold_on_perp = match month.expiry {
            None if request.extension == Some(Extension::Perp) => month.sold(),
            _ => month.sell_perp,
        };
        let in_perp = month.held_in_perp.saturating_add(month.perp_rate.whole_days_of(sold_on_perp)).min(all);
        let last = last_expiry.unwrap_or(Expiry::new(month.period.start.get()));
        let parts = month.expiry.map_or_else(|| month.period.by_later_expiry(last), |it| vec![(it, month.period)]);
        let sold_in = Market::Futures(month.expiry.unwrap_or(last));

        let (mut futures, mut perps) = (Vec::new(), Vec::new());
        let part_in = |market, expiry, days: Period, ends| {
            let is_halved = cover.halved(market, Some(expiry), days).days > 0;
            let share = if is_halved { cover.share(market) } else { Ratio::WHOLE };
            (Self { market, contracts: 0, ends, share }, days)
        };
        for (expiry, days) in parts {
            futures.push(part_in(sold_in, expiry, days, Timestamp::new(expiry.get())));
            let halved = cover.halved(Market::Perps, Some(expiry), days);
            let runs = [days.take(days.days - halved.days), halved].into_iter().filter(|run| run.days > 0);
            perps.extend(runs.map(|run| part_in(Market::Perps, expiry, run, run.middle())));
        }
        let rate = cover.rate(sold_in, month.expiry, month.period, |days| request.fleet.exposure(days))?;
        let mut tranches = Self::share_out(rate.whole_contracts_for(all - in_perp), &futures, request)?;
        let perp_contracts = month.perp_contracts.saturating_add(sold_on_perp).min(in_perp);
        tranches.extend(Self::share_out(perp_contracts, &perps, request)?);
        Ok(tranches)
    }

    /// Gives each part as many of `contracts` as its days need.
    fn share_out(contracts: i128, parts: &[(Self, Period)], request: &Request) -> Result<Vec<Self>, Overflow> {
        let need = |(part, days): &(Self, Period)| part.share.of(request.fleet.exposure(*days)?).get::<i128>();
        let needs = parts.iter().map(need).collect::<Result<Vec<_>, _>>()?;
        let shares = apportion(contracts, needs.iter().map(|need| *need.max(&1)))?;
        Ok(parts.iter().zip(shares).map(|((part, _), contracts)| Self { contracts, ..*part }).collect())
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
