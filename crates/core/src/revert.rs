//! Why a call failed. Errors pass through the contracts unchanged, so one type covers them all.

use alloy_primitives::{Address, Bytes, U256, keccak256};
use alloy_sol_types::{Panic, PanicKind, SolError};

use crate::{Overflow, Usdc, abi::IToken};

macro_rules! reverts {
    ($($name:ident => $meaning:literal,)*) => {
        /// A contract's error. Its text is the meaning; [`Revert::name`] is the contract's word for it.
        #[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
        pub enum Revert {
            $(#[doc = concat!("Raised when ", $meaning, ".")] #[error($meaning)] $name,)*
            /// A transfer or a withdrawal is larger than the balance.
            #[error("the balance is {} and {} is needed", exact_dollars(.balance), exact_dollars(.needed))]
            InsufficientBalance {
                /// The account that is short.
                sender: Address,
                /// What it has, in base units.
                balance: U256,
                /// What was asked of it.
                needed: U256,
            },
            /// A deposit is larger than what the vault was allowed to take.
            #[error("the USDC allowance is {} and {} is needed", exact_dollars(.allowance), exact_dollars(.needed))]
            InsufficientAllowance {
                /// The contract that tried to take the USDC.
                spender: Address,
                /// What it may take, in base units.
                allowance: U256,
                /// What it tried to take.
                needed: U256,
            },
            /// Solidity's panic on overflow, or an amount too large for this crate.
            #[error("an amount overflowed")]
            Overflow,
            /// Solidity's `Error(string)`. The text is the contract's, not ours.
            #[error("the contract said {0:?}")]
            Message(String),
            /// What an unknown function or undecodable arguments give.
            #[error("the call reverted with no data")]
            Empty,
            /// Revert data that matches no known error.
            #[error("the contract raised an error that this version does not know")]
            Unknown(Bytes),
        }

        const WITHOUT_ARGUMENTS: &[Revert] = &[$(Revert::$name),*];

        impl Revert {
            /// The error's name in Solidity, such as `OracleStale`.
            pub fn name(&self) -> &'static str {
                match self {
                    $(Self::$name => stringify!($name),)*
                    Self::InsufficientBalance { .. } => "ERC20InsufficientBalance",
                    Self::InsufficientAllowance { .. } => "ERC20InsufficientAllowance",
                    Self::Overflow => "Panic",
                    Self::Message(_) => "Error",
                    Self::Empty => "EmptyRevert",
                    Self::Unknown(_) => "UnknownError",
                }
            }
        }
    };
}

reverts! {
    InsufficientMarginBalance => "the vault balance would not cover initial margin or a realised loss",
    TimeInForceNotFilled => "the IOC found nothing to trade with, or the FOK could not fill in full",
    OracleStale => "the hashprice oracle is too old, which blocks orders, withdrawals and liquidations",
    InvalidOracle => "the hashprice oracle's answer or timestamp is out of range",
    OracleNotSet => "the margin engine has no oracle",
    TradingHalted => "the vault is halted, which blocks every new order, closing ones included",
    Halted => "the vault is halted, which blocks withdrawals",
    InvalidPrice => "the price is zero, off the one-cent tick or above the venue's limit, which is $10,000 on the newest",
    InvalidQty => "the quantity is zero or above a trillion contracts",
    InvalidReduceQuantity => "the new size must be smaller than the order, of the same sign and not zero",
    EmptyBatch => "the batch holds no orders",
    ExpirationDateNotAvailable => "the expiry is not one of the listed dates",
    ExpirationDateShouldBeInTheFuture => "the expiry has passed",
    MaxOrdersPerParticipantReached => "the wallet already has 100 resting perps orders",
    MaxOrdersPerParticipantPerExpirationReached => "the wallet already has 100 resting orders at this expiry",
    MaxPriceLevelsReached => "that side of the book already has 200 prices",
    OrderMarginTooLow => "the order is below this deployment's minimum margin per order",
    OrderNotBelongToSender => "the order is filled, cancelled, unknown or someone else's",
    OrderNotBelongToUser => "the order is not that wallet's",
    OrderNotExists => "the order is filled, cancelled or unknown",
    MarginBreach => "the withdrawal would leave less than initial margin",
    ZeroAmount => "the amount is zero",
    ZeroAddress => "the address is zero",
    PositionNotExists => "the wallet has no position there",
    PositionExpirationNotStartedYet => "the future has not expired yet",
    SettlementDateNotReached => "the settlement date has not been reached",
    PositionMatured => "an expired position is settled, not liquidated",
    NotLiquidatable => "the account is healthy or holds nothing to liquidate",
    OrdersStillOpen => "resting orders must be liquidated before positions",
    OverLiquidation => "the liquidation would close more than is needed",
    BackstopAccount => "the backstop cannot be liquidated",
    ArrayLengthMismatch => "the lists differ in length",
    FunctionDisabled => "vault balances cannot be transferred or approved",
    NotAuthorized => "only a venue may make this call",
    NotHalted => "the vault is not halted",
    DebtAboveCap => "the insurance debt is above its cap",
    InvalidFee => "the fee is out of range",
    InvalidFundingParameters => "the funding period is zero",
    NotImplemented => "the oracle keeps no past rounds",
    InsufficientData => "the oracle has no data yet",
}

impl Revert {
    /// The revert data.
    pub fn encode(&self) -> Bytes {
        match *self {
            Self::InsufficientBalance { sender, balance, needed } => {
                IToken::ERC20InsufficientBalance { sender, balance, needed }.abi_encode().into()
            }
            Self::InsufficientAllowance { spender, allowance, needed } => {
                IToken::ERC20InsufficientAllowance { spender, allowance, needed }.abi_encode().into()
            }
            Self::Overflow => Panic::from(PanicKind::UnderOverflow).abi_encode().into(),
            Self::Message(ref reason) => alloy_sol_types::Revert::from(reason.as_str()).abi_encode().into(),
            Self::Empty => Bytes::new(),
            Self::Unknown(ref data) => data.clone(),
            _ => keccak256(format!("{}()", self.name())).into_iter().take(4).collect(),
        }
    }

    /// Reads revert data. It never fails: what is not known is kept as [`Self::Unknown`].
    pub fn decode(data: &[u8]) -> Self {
        if data.is_empty() {
            Self::Empty
        } else if let Ok(error) = IToken::ERC20InsufficientBalance::abi_decode(data) {
            Self::InsufficientBalance { sender: error.sender, balance: error.balance, needed: error.needed }
        } else if let Ok(error) = IToken::ERC20InsufficientAllowance::abi_decode(data) {
            Self::InsufficientAllowance { spender: error.spender, allowance: error.allowance, needed: error.needed }
        } else if let Ok(error) = alloy_sol_types::Revert::abi_decode(data) {
            Self::Message(error.reason)
        } else {
            let known = WITHOUT_ARGUMENTS.iter().chain([&Self::Overflow]).find(|known| known.encode() == *data);
            known.cloned().unwrap_or_else(|| Self::Unknown(Bytes::copy_from_slice(data)))
        }
    }

    /// Whether the oracle, and not the call, is at fault.
    pub fn is_oracle_fault(&self) -> bool {
        matches!(self, Self::OracleStale | Self::InvalidOracle | Self::OracleNotSet)
    }
}

/// Every digit, since the two amounts of an error may differ by less than a cent.
fn exact_dollars(amount: &U256) -> String {
    Usdc::saturating_from(*amount).exact_dollars()
}

impl From<Overflow> for Revert {
    fn from(_: Overflow) -> Self {
        Self::Overflow
    }
}
