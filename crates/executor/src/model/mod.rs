//! The executor's nouns. Nothing here reads a file or the chain, and only a [`Clock`] reads the time.

mod agent;
mod bitcoin_leg;
mod caller;
mod event;
mod hedge;
mod hyperliquid;
mod job;
mod job_record;
mod operation;
mod plan;
mod receipt;
mod replacement;
mod request;
mod snapshot;
mod socket;
mod spending;
mod time;
mod transaction;
mod trigger;
mod venue;
mod wei;

pub use self::agent::{ACTIONS, Agent, AgentScope, Caps, Hours, Lapse, new_token, token_hash};
pub use self::bitcoin_leg::{BitcoinLook, BitcoinTerms};
pub use self::caller::Caller;
pub use self::event::{Condition, DutyKind, EventKind, Notice, RecordedNotice, WatcherRecord};
pub use self::hedge::{HedgeLook, HedgeTask, Opening};
pub use self::hyperliquid::{
    Approval, BitcoinFill, BitcoinOrder, BitcoinOrderKind, Dispatch, DispatchEffect, DispatchId, DispatchState,
    HyperliquidSnapshot, HyperliquidStep, SignedStep, Traded, as_price,
};
pub use self::job::{Job, JobChange, JobId, JobState, JobTerms, OrderTask, Task};
pub use self::job_record::{ExpectedPositions, JobFill, JobOrder, JobRecord, JobTrade, TradeCause, UnseenClose};
pub use self::operation::{CONFIRMATION_TIME, Ending, Operation, Status};
pub use self::plan::{Call, HedgeTerms, Plan, Step};
pub use self::receipt::{MinedLog, Receipt, log_source};
pub use self::replacement::Replacement;
pub use self::request::{Lane, OperationId, Request};
pub use self::snapshot::{AccountSnapshot, Ledger, WalletOnExchange};
pub use self::socket::SocketState;
pub use self::spending::{BlockSpan, EquitySample, RecentOrders, ShrunkOrder, Spend, Spent, Transfer};
pub use self::time::{Clock, WallTime, day_before, utc};
pub use self::transaction::{Reserved, Transaction, TransactionState};
pub use self::trigger::{EndedTrigger, Level, Trail, Trigger, TriggerChange, TriggerKind};
pub use self::venue::AnyVenue;
pub use self::wei::Wei;
