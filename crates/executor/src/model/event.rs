//! What the owner is told. Each name here is an event's `kind`, which programs match on.

use std::fmt;

use hashpower_core::Market;

use super::{Caller, SocketState, WallTime};

/// Something wrong that lasts. It is reported when it begins, at intervals, and when it ends.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::Display, strum::VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Condition {
    Halted,
    OracleFault,
    Unreachable,
    NodeBehind,
    QuotaSpent,
    SocketDown,
    SignerUnavailable,
    TransactionStuck,
    MarginLow,
    Debt,
    LossLimit,
    LowGas,
    ExitGasHigh,
    DiskFull,
    JournalBehind,
    PolicyUnreadable,
    PolicyExpiring,
    GuardUnset,
    GuardUnfunded,
    TriggerIneffective,
    SettlementWaiting,
    SettlementDue,
    StopUnfinished,
    HyperliquidUnreachable,
    HyperliquidMarginLow,
    HyperliquidStopUnfinished,
    HyperliquidStopSpent,
    ApiWalletExpiring,
    ApiWalletUnusable,
}

/// Something that the watcher sends transactions for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum DutyKind {
    Trigger,
    GuardCancel,
    GuardTopUp,
    GuardReduce,
    LossCancel,
    ReduceOnlyTrim,
    SettlementPrice,
    Settlement,
    ExpiredOrders,
    HeartbeatCancel,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum EventKind {
    #[strum(to_string = "{0}")]
    Began(Condition),
    #[strum(to_string = "{0}_cleared")]
    Cleared(Condition),
    #[strum(to_string = "{0}")]
    Done(DutyKind),
    #[strum(to_string = "{0}_blocked")]
    Blocked(DutyKind),
    WatcherStarted,
    Stopped,
    AwaitingApproval,
    OrderFilled,
    PositionChanged,
    Liquidated,
    WalletEmptied,
    TriggerFired,
    TriggerCompleted,
    TriggerEnded,
    TriggerRearmed,
    HedgeDueToRoll,
    JobStarted,
    JobPaused,
    JobBlocked,
    JobEnded,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Notice {
    pub kind: EventKind,
    pub message: String,
    /// Whose orders, triggers or jobs it is about. `None` is the whole wallet, whose events every agent may see.
    pub caller: Option<Caller>,
    pub market: Option<Market>,
}

impl Notice {
    pub fn new(kind: EventKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), caller: None, market: None }
    }

    /// Keeps it from every agent but `caller`.
    #[must_use]
    pub fn for_caller(self, caller: &Caller) -> Self {
        Self { caller: Some(caller.clone()), ..self }
    }

    #[must_use]
    pub fn in_market(self, market: Market) -> Self {
        Self { market: Some(market), ..self }
    }
}

/// A notice as it is delivered.
#[derive(Debug, Clone)]
pub struct RecordedNotice {
    /// `None` if the journal could not take it.
    pub id: Option<i64>,
    pub time: WallTime,
    pub kind: String,
    pub message: String,
    pub market: Option<Market>,
}

impl fmt::Display for RecordedNotice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}: {}", self.time, self.kind, self.message)
    }
}

/// What a watcher leaves in the journal, so that other processes can tell whether to rely on it.
#[derive(Debug, Clone, Copy, Default)]
pub struct WatcherRecord {
    pub alive_at: WallTime,
    pub read_at: WallTime,
    /// The last block whose duties it has finished. Only tests read it, to wait for the watcher.
    pub block: u64,
    /// `None` if no RPC is a socket.
    pub socket: Option<SocketState>,
}
