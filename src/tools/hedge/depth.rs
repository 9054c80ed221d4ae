//! How deep a plan reads each book.
//!
//! Legs are sized after the read, so their sizes are bounded beforehand from the dates last seen. A plan that turns
//! out to need more, as when the wallet has since gone long, reads again.

use alloy_primitives::Address;
use hashpower_core::hedge::{HashDays, Period, Plan, Request};
use hashpower_core::plan::Scope;
use hashpower_core::{Expiry, Market, Overflow, Quantity, Side, Venue, Wide};

use crate::Context;
use crate::read::{Listed, Markets, Sweep, SweepLimit};

/// The most days that go to one expiry: the front one may be 31 days away, and takes 15 more.
const LONGEST_MONTH: u16 = 46;

/// The most contracts that a plan, or one of its alternatives, trades.
#[derive(Clone, Copy, Debug)]
pub(super) struct Depth {
    month: i128,
    /// For the days past the last expiry.
    tail: i128,
    /// The perpetual may have to take everything.
    whole: i128,
    last: Expiry,
}

/// Whether a wallet's last plan sold a long as well, which its fleet gives no bound for.
struct SellsLong(bool);

impl Depth {
    /// `None` stands for every order within the slippage.
    pub(super) fn expect(
        cx: &Context,
        wallet: Option<Address>,
        request: &Request,
        period: Option<Period>,
    ) -> Result<Option<Self>, Overflow> {
        let is_known = wallet.is_none_or(|wallet| cx.recall::<SellsLong>(wallet).is_some_and(|sells| !sells.0));
        let Some((period, last)) = period.zip(Listed::guess(cx).0.pop()).filter(|_| is_known) else { return Ok(None) };
        // One more, since a month's share may be rounded up.
        let contracts = |days| request.fleet.exposure(days).map(|exposure| exposure.ceil() + i128::from(days.days > 0));
        let whole = contracts(period)?;
        let most_in_a_day: Wide = request.fleet.sites.iter().map(|site| Wide::of(site.hashrate)).sum();
        let month = (most_in_a_day * LONGEST_MONTH).get::<HashDays>()?.ceil() + 1;
        Ok(Some(Self { month: month.min(whole), tail: contracts(period.past_reach_of(last))?, whole, last }))
    }

    pub(super) fn learn(cx: &Context, wallet: Option<Address>, plan: &Plan) {
        if let Some(wallet) = wallet {
            cx.remember(wallet, SellsLong(!plan.longs.is_empty()));
        }
    }

    pub(super) fn is_enough_for(self, plan: &Plan, last: Option<Expiry>) -> bool {
        plan.longs.is_empty()
            && plan.months.iter().all(|month| match month.expiry {
                Some(_) => month.wanted <= self.month,
                None => month.wanted <= self.tail && last == Some(self.last),
            })
    }
}

/// The bids to sell into, and the asks that a roll or a later buy-back would take.
pub(super) fn sweeps(depth: Option<Depth>, slippage_bps: u32) -> Result<Vec<Sweep>, Overflow> {
    let limit = SweepLimit::Slippage(slippage_bps);
    let sweep = |scope, side, size| Sweep { markets: Markets::Open(scope, side), limit, size };
    let mut sweeps = vec![Sweep { markets: Markets::Held(Scope::Venue(Venue::Futures)), limit, size: None }];
    let Some(Depth { month, tail, whole, last }) = depth else {
        sweeps.extend(Side::BOTH.map(|side| sweep(Scope::Account, side, None)));
        return Ok(sweeps);
    };
    let perps = |side, contracts: i128| {
        let size = (Wide::of(contracts) * Venue::Perps.one_contract()).get()?;
        Ok(sweep(Scope::Market(Market::Perps), side, Some(size)))
    };
    sweeps.extend([
        sweep(Scope::Venue(Venue::Futures), Side::Sell, Some(Quantity::new(month))),
        perps(Side::Sell, whole)?,
    ]);
    if tail > 0 {
        sweeps.extend(
            Side::BOTH.map(|side| sweep(Scope::Market(Market::Futures(last)), side, Some(Quantity::new(tail)))),
        );
        sweeps.push(perps(Side::Buy, tail)?);
    }
    Ok(sweeps)
}
