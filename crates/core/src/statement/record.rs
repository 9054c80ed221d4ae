//! What the venues and the vault remember of a wallet.

use alloy_primitives::B256;
use serde::{Deserialize, Serialize};

use crate::{Market, Price, Quantity, Timestamp, Usdc};

/// A block, in the order of the chain.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Place {
    /// The block's time.
    pub time: Timestamp,
    /// Zero stands before every block of its second. It is the place of a record that has only a time.
    pub block: u64,
}

impl Place {
    /// Before every block of this second.
    pub fn start_of(time: Timestamp) -> Self {
        Self { time, block: 0 }
    }
}

/// One row of a wallet's history.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Record {
    /// When it happened.
    pub place: Place,
    /// A liquidated order does not name the transaction that removed it.
    pub transaction: Option<B256>,
    /// The log's index in its block, and then which half of a fill that reverses a position. Only these are ordered.
    pub log: Option<(u32, u32)>,
    /// What happened.
    pub fact: Fact,
}

/// What a [`Record`] says. Amounts are positive in the wallet's favour, unless they are fees or debts.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fact {
    /// A venue changed a position.
    Change(Change),
    /// A venue took this fee for removing an order of the wallet's.
    OrderLiquidated(Market, Usdc),
    /// The wallet liquidated an account, which earns a share of the fee.
    Liquidator(Market),
    /// The perpetual settled this much funding.
    Funding(Usdc),
    /// The perpetual took this much off the position's entry value, ahead of a halving.
    Drift(Usdc),
    /// The vault took a deposit, or paid out a withdrawal.
    Transfer(Usdc),
    /// The vault moved this between the wallet and another of its accounts.
    Payment(Usdc),
    /// The vault minted this for the wallet, as a debt of the insurance fund's.
    Minted(Usdc),
    /// The wallet's debt rose by this.
    Debt(Usdc),
    /// The vault found the wallet this much short of a loss or a fee.
    Shortfall(Usdc),
}

/// A change of position.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Change {
    /// Where the position is.
    pub market: Market,
    /// Why it changed.
    pub kind: ChangeKind,
    /// What it changed at.
    pub price: Price,
    /// Negative is sold.
    pub quantity: Quantity,
    /// The position afterwards.
    pub after: Quantity,
    /// Negative for a rebate.
    pub fee: Usdc,
}

/// Why a position changed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ChangeKind {
    /// The wallet's order met a resting one.
    TakerFill,
    /// The wallet's resting order was met, or the backstop was handed a position.
    MakerFill,
    /// A liquidator closed it, for this PnL.
    Liquidation(Usdc),
    /// It matured, for this PnL.
    Settlement(Usdc),
}

impl Change {
    /// The position that this follows.
    pub(super) fn before(&self) -> Option<Quantity> {
        self.after.checked_sub(self.quantity).ok()
    }
}
