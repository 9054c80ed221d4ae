//! What one stretch of history did to an account's cash and positions.

use std::collections::BTreeMap;
use std::ops::Range;

use hashpower_core::compact::CollectTree;
use hashpower_core::statement::Parts;
use hashpower_core::{Overflow, Usdc, Wide};

use super::records::Records;
use super::{Shortcoming, less, total};
use crate::account::{Account, AccountMode};
use crate::history::Fill;
use crate::market::COIN;
use crate::units::{Millis, Size};

/// The ledger notes a liquidation by the backstop, and the fill beside it moves the money.
const LIQUIDATION: &str = "liquidation";

/// An account with no prices in it. A sale adds its proceeds to the cash, and a purchase takes its cost.
#[derive(Debug, Clone, Default)]
pub(super) struct Holdings {
    pub cash: Usdc,
    sizes: BTreeMap<String, Size>,
}

impl Holdings {
    pub(super) fn of(account: &Account) -> Result<Self, Overflow> {
        let sizes = account.positions().map(|position| (position.coin.clone(), position.size)).collect_tree();
        Ok(Self { cash: account.cash()?, sizes })
    }

    pub(super) fn size_of(&self, coin: &str) -> Size {
        self.sizes.get(coin).copied().unwrap_or_default()
    }

    pub(super) fn has_other_coins(&self) -> bool {
        self.sizes.iter().any(|(coin, size)| coin != COIN && !size.is_zero())
    }
}

/// Each total is `None` where its history is not whole.
#[derive(Debug)]
pub(super) struct Flows {
    trading: Option<Trading>,
    funding: Option<Usdc>,
    transfers: Option<Usdc>,
    has_unknown_entries: bool,
}

#[derive(Debug, Default)]
struct Trading {
    sizes: BTreeMap<String, Size>,
    /// The sales less the purchases.
    proceeds: Wide,
    /// The venue's own figures for what each trade closed.
    closed: Wide,
    realized: Wide,
    fees: Wide,
    liquidations: Wide,
    all_fees: Wide,
}

/// Spot markets and the other exchanges on the venue have one of these in their names.
fn is_main_perpetual(coin: &str) -> bool {
    !coin.contains(['@', '/', ':'])
}

/// Whether a bitcoin fill may be missing from `span`, as one is if the venue lists it elsewhere, like a slice of a TWAP
/// order. Each fill should start from the position that the last one left, and the last should leave the account's.
fn may_lack_a_fill(records: &Records, span: &Range<Millis>) -> Result<bool, Overflow> {
    let Records { fills, account, .. } = records;
    let known = fills.items.iter().filter(|fill| fill.coin == COIN && fill.time <= account.time);
    let present = (fills.whole.end > account.time).then(|| (account.time, account.size(), Size::ZERO));
    let mut last = (fills.whole.start == Millis(0)).then_some((Millis(0), Size::ZERO));
    for (time, found, traded) in known.map(|fill| (fill.time, fill.start_position, fill.signed_size())).chain(present) {
        if last.is_some_and(|(since, left)| left != found && since < span.end && span.start <= time) {
            return Ok(!span.is_empty());
        }
        last = Some((time, found.checked_add(traded)?));
    }
    Ok(false)
}

impl Flows {
    pub(super) fn of(records: &Records, span: Range<Millis>) -> Result<Self, Overflow> {
        let mut fills = records.fills.within(&span, |fill| fill.time);
        if may_lack_a_fill(records, &span)? {
            fills = None;
        }
        let payments = records.funding.within(&span, |payment| payment.time);
        let entries = records.ledger.within(&span, |entry| entry.time);

        let fill_coins = fills.iter().flatten().map(|fill| &fill.coin);
        let mut coins = fill_coins.chain(payments.iter().flatten().map(|payment| &payment.coin));
        let mut has_unknown_entries =
            records.mode == AccountMode::Unified && coins.any(|coin| !is_main_perpetual(coin));
        let mut moved = Wide::ZERO;
        for entry in entries.iter().flatten().filter(|entry| entry.kind() != LIQUIDATION) {
            let amount = entry.transferred(records.address, &records.mode)?;
            has_unknown_entries |= amount.is_none();
            moved = moved + amount.unwrap_or_default();
        }
        let funding = payments.map(|payments| {
            let own = payments.into_iter().filter(|payment| is_main_perpetual(&payment.coin));
            own.map(|payment| Wide::of(payment.received)).sum::<Wide>().get()
        });
        Ok(Self {
            trading: fills.map(|fills| Trading::of(records, &fills)).transpose()?,
            funding: funding.transpose()?,
            transfers: entries.map(|_| moved.get()).transpose()?,
            has_unknown_entries,
        })
    }

    pub(super) fn shortcoming(&self) -> Option<Shortcoming> {
        if self.trading.is_none() || self.funding.is_none() || self.transfers.is_none() {
            return Some(Shortcoming::CutShort);
        }
        self.has_unknown_entries.then_some(Shortcoming::UnknownEntries)
    }

    pub(super) fn transfers(&self) -> Option<Usdc> {
        self.transfers
    }

    /// The holdings after this stretch, from those before it.
    pub(super) fn applied_to(&self, holdings: Option<&Holdings>) -> Result<Option<Holdings>, Overflow> {
        self.moved(holdings, 1)
    }

    /// The holdings before this stretch, from those after it.
    pub(super) fn taken_from(&self, holdings: Option<&Holdings>) -> Result<Option<Holdings>, Overflow> {
        self.moved(holdings, -1)
    }

    fn moved(&self, holdings: Option<&Holdings>, direction: i128) -> Result<Option<Holdings>, Overflow> {
        let known = (holdings, &self.trading, total([self.funding, self.transfers])?, self.has_unknown_entries);
        let (Some(holdings), Some(trading), Some(paid_in), false) = known else { return Ok(None) };
        let cash = ((trading.proceeds - trading.all_fees + paid_in) * direction + holdings.cash).get()?;
        let mut sizes = holdings.sizes.clone();
        for (coin, traded) in &trading.sizes {
            sizes.insert(coin.clone(), (Wide::of(*traded) * direction + holdings.size_of(coin)).get()?);
        }
        Ok(Some(Holdings { cash, sizes }))
    }

    /// `change_in_value` is that of the positions, from the start of the stretch to its end.
    pub(super) fn parts(&self, change_in_value: Option<Usdc>) -> Result<Parts, Overflow> {
        let part = |pick: fn(&Trading) -> Wide| self.trading.as_ref().map(|trading| pick(trading).get()).transpose();
        Ok(Parts {
            realized: part(|trading| trading.realized)?,
            unrealized: total([
                change_in_value,
                part(|trading| trading.proceeds)?,
                less(part(|trading| trading.closed)?),
            ])?,
            settlements: Some(Usdc::ZERO),
            fees: less(part(|trading| trading.fees)?),
            funding: self.funding,
            liquidations: part(|trading| trading.liquidations)?,
            unpaid_gains: Some(Usdc::ZERO),
            unpaid_losses: Some(Usdc::ZERO),
        })
    }
}

impl Trading {
    fn of(records: &Records, fills: &[&Fill]) -> Result<Self, Overflow> {
        let mut sums = Self::default();
        for fill in fills.iter().filter(|fill| is_main_perpetual(&fill.coin)) {
            let size = sums.sizes.entry(fill.coin.clone()).or_default();
            *size = size.checked_add(fill.signed_size())?;
            sums.proceeds = sums.proceeds - fill.signed_size().value_at(fill.price)?;
            sums.closed = sums.closed + fill.closed_pnl;
            sums.all_fees = sums.all_fees + fill.fee;
            if fill.liquidated(records.address) {
                sums.liquidations = sums.liquidations + fill.closed_pnl - fill.fee;
            } else {
                sums.realized = sums.realized + fill.closed_pnl;
                sums.fees = sums.fees + fill.fee;
            }
        }
        Ok(sums)
    }
}
