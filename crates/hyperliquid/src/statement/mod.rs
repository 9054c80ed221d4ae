//! An account over a period: what it was worth at each end, and every cause of the change.
//!
//! The venue gives no past balance. So the opening is added up from the account's first day, and the closing is worked
//! back from the account as it is now. The parts come from the period's own records, and a gap of zero means that all
//! three agree. Where history falls short on one side, that end is reached from the other.

mod flows;
mod records;

use hashpower_core::compact::sort;
use hashpower_core::statement::Parts;
use hashpower_core::{Overflow, Usdc, Wide};

use self::flows::{Flows, Holdings};
pub use self::records::{History, Records};
use crate::account::{Account, AccountMode};
use crate::market::COIN;
use crate::units::{CoinPrice, Millis, Size};

/// One end of a period. A figure that is not known is `None`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Edge {
    /// The bitcoin position.
    pub size: Option<Size>,
    /// What that is valued at, if there is one: the last trade before a midnight, or the mark now.
    pub price: Option<CoinPrice>,
    /// Collateral and unrealised profit.
    pub equity: Option<Usdc>,
    positions_value: Option<Usdc>,
}

/// Why a figure is not known.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, thiserror::Error)]
pub enum Shortcoming {
    /// The venue no longer has some records, or there are too many to read, or the fills do not lead to the position.
    #[error("Hyperliquid's history is cut short, so what depends on it is unknown, not zero. Start the period later.")]
    CutShort,
    /// Spot trades in a unified account, or a kind of ledger entry that is newer than this code.
    #[error("The Hyperliquid account has spot trades or other entries whose effect on its balance is unknown.")]
    UnknownEntries,
    /// A position at one end is in another coin, or the venue has no price for that day.
    #[error("A position on Hyperliquid has no price at one end of the period, so its equity there is unknown.")]
    NoPrice,
}

/// An account over a period. A figure that is not known is `None`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Statement {
    /// At the start.
    pub opening: Edge,
    /// At the end, or now.
    pub closing: Edge,
    /// What came in less what went out, with the fees on that.
    pub transfers: Option<Usdc>,
    /// Closing equity less opening equity less transfers.
    pub net_pnl: Option<Usdc>,
    /// The causes of `net_pnl`. The venue has no settlements, and no unpaid gains or losses.
    pub parts: Parts,
    /// `net_pnl` less the parts that are known.
    pub gap: Option<Usdc>,
    /// Empty if every figure is known.
    pub shortcomings: Vec<Shortcoming>,
}

/// The sum, if every term is known.
pub fn total<const N: usize>(terms: [Option<Usdc>; N]) -> Result<Option<Usdc>, Overflow> {
    terms.into_iter().map(|term| term.map(Wide::of)).sum::<Option<Wide>>().map(Wide::get).transpose()
}

fn less(amount: Option<Usdc>) -> Option<Usdc> {
    amount.map(Usdc::negated)
}

/// The account as it was read. If it is unified and the whole history comes to nearly that, the history is the more exact.
fn present_holdings(records: &Records, added_up: Option<Holdings>) -> Result<Holdings, Overflow> {
    let mut read = Holdings::of(&records.account)?;
    if let Some(added_up) = added_up.filter(|_| records.mode == AccountMode::Unified)
        && added_up.cash.checked_sub(read.cash)?.abs() <= records.account.cash_noise()?
    {
        read.cash = added_up.cash;
    }
    Ok(read)
}

impl Statement {
    /// From the midnight `start` to the midnight `end`, or to the present if there is none.
    pub fn new(records: &Records, start: Millis, end: Option<Millis>) -> Result<Self, Overflow> {
        let horizon = records.account.time.plus(1);
        let end = end.filter(|end| *end < horizon);
        let start = start.min(horizon);
        let before = Flows::of(records, Millis(0)..start)?;
        let within = Flows::of(records, start..end.unwrap_or(horizon))?;
        let after = Flows::of(records, end.unwrap_or(horizon)..horizon)?;

        let from_first_day = before.applied_to(Some(&Holdings::default()))?;
        let added_up = after.applied_to(within.applied_to(from_first_day.as_ref())?.as_ref())?;
        let present = present_holdings(records, added_up)?;
        let from_now = after.taken_from(Some(&present))?;
        let at_start = from_first_day.or(within.taken_from(from_now.as_ref())?);
        let at_end = from_now.or(within.applied_to(at_start.as_ref())?);
        let opening = Edge::past(at_start.as_ref(), records.close_before(start))?;
        let closing = match end {
            Some(end) => Edge::past(at_end.as_ref(), records.close_before(end))?,
            None => Edge::now(&records.account, present.cash)?,
        };

        let parts = within.parts(total([closing.positions_value, less(opening.positions_value)])?)?;
        let transfers = within.transfers();
        let net_pnl = total([closing.equity, less(opening.equity), less(transfers)])?;
        let gap = total([net_pnl, less(Some(parts.known_total()?))])?;

        let mut shortcomings = Vec::from_iter(within.shortcoming());
        for (holdings, edge) in [(&at_start, opening), (&at_end, closing)] {
            match holdings {
                None => shortcomings.extend(before.shortcoming().into_iter().chain(after.shortcoming())),
                Some(_) => shortcomings.extend(edge.equity.is_none().then_some(Shortcoming::NoPrice)),
            }
        }
        sort(&mut shortcomings);
        shortcomings.dedup();
        Ok(Self { opening, closing, transfers, net_pnl, parts, gap, shortcomings })
    }

    /// Whether every figure is known, and the parts explain all of the change.
    pub fn is_complete(&self) -> bool {
        self.shortcomings.is_empty() && self.gap == Some(Usdc::ZERO)
    }
}

impl Edge {
    fn now(account: &Account, cash: Usdc) -> Result<Self, Overflow> {
        let positions_value = Some(account.equity.checked_sub(account.cash()?)?);
        Ok(Self {
            size: Some(account.size()),
            price: account.position.as_ref().map(|position| position.mark()).transpose()?,
            equity: total([Some(cash), positions_value])?,
            positions_value,
        })
    }

    fn past(holdings: Option<&Holdings>, close: Option<CoinPrice>) -> Result<Self, Overflow> {
        let size = holdings.map(|holdings| holdings.size_of(COIN));
        let price = close.filter(|_| size.is_some_and(|size| !size.is_zero()));
        let positions_value = match (size, price) {
            _ if holdings.is_some_and(Holdings::has_other_coins) => None,
            (Some(size), Some(price)) => Some(size.value_at(price)?),
            (Some(Size::ZERO), None) => Some(Usdc::ZERO),
            _ => None,
        };
        let equity = total([holdings.map(|holdings| holdings.cash), positions_value])?;
        Ok(Self { size, price, equity, positions_value })
    }
}
