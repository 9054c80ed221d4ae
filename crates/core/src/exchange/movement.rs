//! What the vault does to pay a gain, a loss or a fee.

use alloy_primitives::Address;

use crate::Usdc;

/// A change to the vault's accounts, other than a deposit or a withdrawal.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Movement {
    /// Collateral passed between two accounts.
    Transfer {
        /// The account debited.
        from: Address,
        /// The account credited.
        to: Address,
        /// Above zero.
        amount: Usdc,
    },
    /// The part of a gain that the insurance fund borrowed to pay.
    Minted {
        /// The winner.
        to: Address,
        /// Above zero.
        amount: Usdc,
    },
    /// A loss became a debt, or a gain repaid one.
    Debt {
        /// The debtor.
        account: Address,
        /// Negative for a repayment.
        rise: Usdc,
        /// The debt afterwards.
        after: Usdc,
    },
}
