//! Why an operation did not go ahead. `explaining.rs` puts each into words.

use alloy_primitives::Address;
use hashpower_core::exposure::Purpose;
use hashpower_core::{Action, Market, Order, OrderId, Overflow, Price, Quantity, Revert, Usdc, Venue};
use hashpower_hyperliquid::Oid;
use hashpower_mcp::ToolError;

use crate::chain::ChainError;
use crate::home::FileError;
use crate::journal::JournalError;
use crate::model::{Hours, Lapse, Status, TriggerKind, Wei};
use crate::policy::Breach;
use crate::sender::SendError;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug)]
pub enum Error {
    /// The answer is no. Only this ends an operation: after any other, the same request may be made again.
    Refused(Refusal),
    /// The exchange is halted, or its oracle gives no price.
    ExchangeClosed(Revert),
    Chain(ChainError),
    Journal(JournalError),
    File(FileError),
    Sender(SendError),
    /// Another operation has held a lock for too long.
    Busy,
    DepositUnderWay,
    /// What there is to close or to replace depends on whether an order that is in flight lands.
    OrderInFlight,
    /// What space is left is kept for exits.
    DiskFull,
    TooManyAwaitApproval,
    /// The client no longer wants the call.
    Cancelled,
    /// The request id belongs to another request.
    Conflict {
        tool: String,
        status: Status,
    },
    /// The question to the owner was closed without an answer.
    Unanswered,
    /// The question has gone to the client, which will call again with the answer.
    BeingAsked,
    StopUnfinished {
        resting: usize,
        pending: usize,
        why: String,
    },
}

#[derive(Debug, Clone)]
pub enum Refusal {
    Policy {
        purpose: Purpose,
        breaches: Vec<Breach>,
    },
    PolicyUnreadable(String),
    Stopped,
    UnknownAgent,
    TokenLapsed(Lapse),
    ActionNotAllowed(String),
    VenueNotAllowed(Venue),
    HyperliquidNotAllowed,
    OutsideHours(Hours),
    AnothersOrder(OrderId),
    AnothersOnHyperliquid(Oid),
    AnothersTriggers(Market),
    WouldRevert(Revert),
    NotReducing,
    WouldTake(Price),
    SelfCross(Order),
    PlanStale(Staleness),
    HedgeUnderWay,
    NoWatcher {
        problem: String,
        leg: TriggerKind,
    },
    NoPosition {
        market: Market,
        leg: TriggerKind,
    },
    AlreadyReached {
        mark: Price,
        leg: TriggerKind,
        level: Price,
    },
    CannotClose {
        left: Vec<(Market, Quantity)>,
        obstacle: Obstacle,
    },
    /// `kept_back` is for the exits.
    InsufficientGas {
        wallet: Address,
        held: Wei,
        needed: Wei,
        kept_back: Wei,
    },
    /// It is all or none, and does not fit in a transaction.
    TooMuchGas {
        largest: Option<Action>,
    },
    DepositInFlight,
    /// A settlement now would lose part of a gain, or halt the vault to pay it.
    FundTooSmall {
        gain: Usdc,
        unpaid: Usdc,
    },
    ChainChanged,
    /// From the code that is shared with the keyless server, which words its own refusals.
    Shared(ToolError),
}

#[derive(Debug, Clone, Copy)]
pub enum Staleness {
    PastValidUntil,
    LegCannotFill,
    CollateralTooSmall,
    HoldingsChanged,
}

/// What keeps a position from being closed.
#[derive(Debug, Clone, Copy)]
pub enum Obstacle {
    ThinBook,
    NeedsCollateral(Usdc),
    LiquidationDistance,
}

impl From<Refusal> for Error {
    fn from(refusal: Refusal) -> Self {
        Self::Refused(refusal)
    }
}

impl From<Revert> for Error {
    fn from(revert: Revert) -> Self {
        if revert.is_oracle_fault() || matches!(revert, Revert::Halted | Revert::TradingHalted) {
            Self::ExchangeClosed(revert)
        } else {
            Refusal::WouldRevert(revert).into()
        }
    }
}

impl From<Overflow> for Error {
    fn from(overflow: Overflow) -> Self {
        Revert::from(overflow).into()
    }
}

impl From<ToolError> for Error {
    fn from(error: ToolError) -> Self {
        if error.retryable || error.upstream().is_some() {
            Self::Chain(error.into())
        } else {
            Refusal::Shared(error).into()
        }
    }
}

impl From<ChainError> for Error {
    fn from(error: ChainError) -> Self {
        Self::Chain(error)
    }
}

impl From<JournalError> for Error {
    fn from(error: JournalError) -> Self {
        Self::Journal(error)
    }
}

impl From<FileError> for Error {
    fn from(error: FileError) -> Self {
        Self::File(error)
    }
}

impl From<SendError> for Error {
    fn from(error: SendError) -> Self {
        match error {
            SendError::Chain(error) => Self::Chain(error),
            SendError::Journal(error) => Self::Journal(error),
            other => Self::Sender(other),
        }
    }
}
