//! The balance and the debt, and the vault's records that move them.

use serde::{Deserialize, Serialize};

use super::parts::add;
use super::{Fact, Record};
use crate::{Overflow, Usdc};

/// What the vault keeps for a wallet, or a change in that.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cash {
    /// Collateral.
    pub balance: Usdc,
    /// Losses that it could not pay, which later gains repay.
    pub debt: Usdc,
}

impl Cash {
    /// The change that these records make.
    pub fn moved_by(block: &[Record]) -> Result<Self, Overflow> {
        let mut moved = Self::default();
        without_deposits_taken_for_mints(block).iter().try_for_each(|record| moved.count(record.fact))?;
        Ok(moved)
    }

    pub(super) fn count(&mut self, fact: Fact) -> Result<(), Overflow> {
        match fact {
            Fact::Transfer(amount) | Fact::Payment(amount) | Fact::Minted(amount) => add(&mut self.balance, amount),
            Fact::Debt(rise) => add(&mut self.debt, rise),
            _ => Ok(()),
        }
    }

    /// After a change.
    pub fn plus(self, change: Self) -> Result<Self, Overflow> {
        Ok(Self { balance: self.balance.checked_add(change.balance)?, debt: self.debt.checked_add(change.debt)? })
    }

    /// Before a change.
    pub fn less(self, change: Self) -> Result<Self, Overflow> {
        self.plus(Self { balance: change.balance.negated(), debt: change.debt.negated() })
    }

    /// The balance less the debt.
    pub fn net(self) -> Result<Usdc, Overflow> {
        self.balance.checked_sub(self.debt)
    }
}

/// Early vaults logged a deposit after its mint, which their indexer first records as a loan.
pub(super) fn without_deposits_taken_for_mints(block: &[Record]) -> Vec<Record> {
    let is_deposit = |record: &Record| match record.fact {
        Fact::Minted(amount) => {
            block.iter().any(|other| other.transaction == record.transaction && other.fact == Fact::Transfer(amount))
        }
        _ => false,
    };
    block.iter().filter(|record| !is_deposit(record)).copied().collect()
}
