//! How deep a plan reads each book.
//!
//! Legs are sized after the read, so their sizes are bounded beforehand from the dates last seen. A plan that turns
//! out to need more, as when the wallet has since gone long, reads again.

use alloy_primitives::Address;
use hashpower_core::hedge::{Period, Plan, Request};
use hashpower_core::plan::Scope;
use hashpower_core::{Expiry, Market, Overflow, Quantity, Side, Venue, Wide};

use crate::Context;
use crate::read::chain::Listed;
use crate::read::portfolio::{Limit, Markets, Sweep};

/// The most days that go to one expiry: the front one may be 31 days away, and takes 15 more.
const LONGEST_MONTH: u16 = 46;

/// The most contracts that a plan, or one of its alternatives, sells.
#[derive(Clone, Copy, Debug)]
pub(super) struct Depth {
    month: i128,
    /// For the days past the last expiry, on that expiry or on the perpetual.
    tail: i128,
    last: Expiry,
}

/// Whether a wallet's last plan sold a long as well, which its fleet gives no bound for.
struct SellsLong(bool);

impl Depth {
    /// `None` stands for every bid within the slippage.
    pub(super) fn expect(
        cx: &Context,
        wallet: Option<Address>,
        request: &Request,
        period: Option<Period>,
    ) -> Result<Option<Self>, Overflow> {
        let is_known = wallet.is_none_or(|wallet| cx.recall::<SellsLong>(wallet).is_some_and(|sells| !sells.0));
        let Some((period, last)) = period.zip(Listed::guess(cx).0.pop()).filter(|_| is_known) else { return Ok(None) };
        // One more, since a month's share may be rounded up.
        let contracts = |days| request.fleet.exposure(days).map(|exposure| exposure.ceil() + 1);
        let (month, tail) = (contracts(period.days.min(LONGEST_MONTH))?, contracts(period.days_past_reach_of(last))?);
        Ok(Some(Self { month, tail, last }))
    }

    pub(super) fn learn(cx: &Context, wallet: Option<Address>, plan: &Plan) {
        if let Some(wallet) = wallet {
            cx.remember(wallet, SellsLong(plan.months.iter().any(|month| month.held < 0)));
        }
    }

    pub(super) fn is_enough_for(self, plan: &Plan, last: Option<Expiry>) -> bool {
        plan.months.iter().all(|month| match month.expiry {
            Some(_) => month.needed() <= self.month,
            None => month.needed() <= self.tail && last == Some(self.last),
        })
    }
}

pub(super) fn sweeps(depth: Option<Depth>, slippage_bps: u32) -> Result<Vec<Sweep>, Overflow> {
    let sweep =
        |scope, size| Sweep { markets: Markets::Open(scope, Side::Sell), limit: Limit::Slippage(slippage_bps), size };
    let Some(Depth { month, tail, last }) = depth else { return Ok(vec![sweep(Scope::Account, None)]) };
    Ok(vec![
        sweep(Scope::Venue(Venue::Futures), Some(Quantity::new(month))),
        sweep(Scope::Market(Market::Futures(last)), Some(Quantity::new(tail))),
        sweep(Scope::Market(Market::Perps), Some((Wide::of(tail) * Venue::Perps.one_contract()).get()?)),
    ])
}
