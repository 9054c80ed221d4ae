//! A line of the ledger.

use alloy_primitives::B256;
use serde::Serialize;

use super::Record;
use crate::{Market, Price, Quantity, Timestamp, Usdc};

/// Something that changed a position, the balance or the debt.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Entry {
    /// Its block's time.
    pub time: Timestamp,
    /// What it was.
    pub kind: EntryKind,
    /// Where it happened, unless in the vault.
    pub market: Option<Market>,
    /// The signed size that changed hands, and its price.
    pub trade: Option<(Quantity, Price)>,
    /// What the account gained, before the fee. `None` if the position's cost is not known.
    pub amount: Option<Usdc>,
    /// Negative when paid.
    pub fee: Usdc,
    /// The amounts and fees of the period's entries so far, this one's included.
    pub running_total: Usdc,
    /// Where the source names it.
    pub transaction: Option<B256>,
}

/// What an [`Entry`] was.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs, reason = "the names are the ledger's own, and a comment on each would enter the tool's schema")]
pub enum EntryKind {
    Deposit,
    Withdrawal,
    TakerFill,
    MakerFill,
    Settlement,
    Liquidation,
    OrderLiquidation,
    LiquidatorReward,
    Funding,
    UnpaidGain,
    UnpaidLoss,
    Unexplained,
}

impl Entry {
    pub(super) fn new(time: Timestamp, transaction: Option<B256>, kind: EntryKind, amount: Usdc) -> Self {
        let amount = Some(amount);
        Self { time, kind, market: None, trade: None, amount, fee: Usdc::ZERO, running_total: Usdc::ZERO, transaction }
    }

    pub(super) fn of(record: &Record, kind: EntryKind, amount: Usdc) -> Self {
        Self::new(record.place.time, record.transaction, kind, amount)
    }

    pub(super) fn at(self, market: Market) -> Self {
        Self { market: Some(market), ..self }
    }
}
