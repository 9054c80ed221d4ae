//! The things that the watcher sends transactions for.

use std::fmt;

use hashpower_core::{Action, Expiry, Market};

use super::{guard, settlement, stops, tidying};
use crate::engine::{Books, Executor, Result, View};
use crate::jobs;
use crate::model::{Caller, DutyKind, EventKind, Lane, Notice, Plan, Request};

/// In order of urgency.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Duty {
    Trigger(Market),
    GuardCancel,
    GuardTopUp,
    GuardReduce,
    ReduceOnlyTrim,
    LossCancel,
    SettlementPrice(Expiry),
    Settlement(Expiry),
    /// For a gain that the insurance fund cannot pay until losers have paid in.
    SettlementAfterLosers(Expiry),
    ExpiredOrders,
    HeartbeatCancel(Caller),
}

impl Duty {
    /// Its steps on this reading. There are none if it is not due.
    pub fn plan(&self, executor: &Executor, view: &View) -> Result<Plan> {
        match self {
            Self::Trigger(market) => jobs::close_at_once(executor, view, stops::close(executor, view, *market)?),
            Self::GuardCancel => guard::cancel(view),
            Self::GuardTopUp => guard::top_up(executor, view),
            Self::GuardReduce => guard::reduce(executor, view),
            Self::ReduceOnlyTrim => tidying::trim(executor, view),
            Self::LossCancel => tidying::cancel_at_loss_limit(executor, view),
            Self::SettlementPrice(expiry) => Ok(settlement::fix_price(*expiry)),
            Self::Settlement(expiry) | Self::SettlementAfterLosers(expiry) => settlement::settle(view, *expiry),
            Self::ExpiredOrders => Ok(settlement::clear_expired(view)),
            Self::HeartbeatCancel(caller) => tidying::cancel_for_quiet(executor, view, caller),
        }
    }

    /// What its plan will probably begin with, on a reading that lacks its books.
    pub fn guess(&self, executor: &Executor, view: &View) -> Option<Action> {
        let Self::Trigger(market) = self else { return None };
        stops::guess_close(executor, view, *market)
    }

    /// What its plan needs beside the account.
    pub fn books(&self) -> Books {
        match self {
            Self::Trigger(_) | Self::GuardReduce => Books::Exits,
            Self::SettlementAfterLosers(expiry) => Books::Holders(*expiry),
            _ => Books::None,
        }
    }

    pub fn kind(&self) -> DutyKind {
        match self {
            Self::Trigger(_) => DutyKind::Trigger,
            Self::GuardCancel => DutyKind::GuardCancel,
            Self::GuardTopUp => DutyKind::GuardTopUp,
            Self::GuardReduce => DutyKind::GuardReduce,
            Self::ReduceOnlyTrim => DutyKind::ReduceOnlyTrim,
            Self::LossCancel => DutyKind::LossCancel,
            Self::SettlementPrice(_) => DutyKind::SettlementPrice,
            Self::Settlement(_) | Self::SettlementAfterLosers(_) => DutyKind::Settlement,
            Self::ExpiredOrders => DutyKind::ExpiredOrders,
            Self::HeartbeatCancel(_) => DutyKind::HeartbeatCancel,
        }
    }

    /// An event about it. One about a caller's trigger or orders is kept from other agents.
    pub fn notice(&self, executor: &Executor, kind: EventKind, message: String) -> Notice {
        let notice = Notice::new(kind, message);
        match self {
            Self::Trigger(market) => notice.for_caller(&stops::owner(executor, *market)).in_market(*market),
            Self::HeartbeatCancel(caller) => notice.for_caller(caller),
            _ => notice,
        }
    }

    pub fn lane(&self) -> Lane {
        match self {
            Self::Trigger(_) | Self::GuardCancel | Self::GuardTopUp | Self::GuardReduce | Self::ReduceOnlyTrim => {
                Lane::Exit
            }
            _ => Lane::Ordinary,
        }
    }

    /// Its arguments name the duty, so that a restarted watcher knows its own transactions.
    pub fn request(&self) -> Request {
        Request {
            arguments: self.to_string().into(),
            ..Request::internal(Caller::Watcher, &self.kind().to_string(), self.lane())
        }
    }
}

impl fmt::Display for Duty {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.kind().to_string().replace('_', " "))?;
        match self {
            Self::Trigger(market) => write!(f, " on {market}"),
            Self::SettlementPrice(expiry) | Self::Settlement(expiry) | Self::SettlementAfterLosers(expiry) => {
                write!(f, " of {}", Market::Futures(*expiry))
            }
            Self::HeartbeatCancel(caller) => write!(f, " for {caller}"),
            _ => Ok(()),
        }
    }
}
