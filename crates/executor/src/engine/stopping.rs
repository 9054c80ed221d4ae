//! The stop: it blocks new signatures at once, and then clears the books.

use std::time::Duration;

use hashpower_core::{Market, Order, Quantity, plan};
use hashpower_mcp::Context;

use super::error::{Error, Refusal, Result};
use super::executor::Executor;
use super::guessing::Likely;
use super::submission::{Outcome, Submission};
use super::view::{Books, View};
use crate::journal::JournalResult;
use crate::model::{Caller, Ending, EventKind, Lane, Notice, Operation, Plan, Request, Status};

const MAX_CANCEL_ROUNDS: usize = 3;
/// How long a stop waits to learn whether a pending order or its no-op was mined.
const PENDING_PATIENCE: Duration = Duration::from_secs(5);

#[derive(Debug)]
pub struct StopReport {
    pub cancels: Vec<Operation>,
    pub positions: Vec<(Market, Quantity)>,
}

/// An agent stops only itself. Anyone else stops every client and agent.
impl Executor {
    pub fn is_stopped(&self, caller: &Caller) -> JournalResult<bool> {
        Ok(self.journal.is_stopped(None)? || self.journal.is_stopped(caller.confinement())?)
    }

    /// Blocks signing and ends what is under way. It needs neither the key nor the network.
    pub fn block_signing(&self, caller: &Caller) -> Result<()> {
        let journal = &self.journal;
        let only = caller.confinement();
        let now = self.now();
        Ok(journal.atomically(|| {
            if !journal.is_stopped(only)? {
                let notice = Notice::new(EventKind::Stopped, format!("Trading was stopped by {caller}."));
                journal.add_event(&Notice { caller: only.cloned(), ..notice }, now)?;
            }
            journal.set_stopped(only, true)?;
            journal.set_stop_unfinished(caller, true)?;
            journal.set_hyperliquid_stop_unfinished(caller, true)?;
            for operation in journal.live_operations(now)? {
                let is_covered = only.is_none_or(|only| *only == operation.request.caller);
                if is_covered && operation.request.is_stoppable() && !operation.status(now).is_final() {
                    if operation.next_step < operation.plan.steps.len() {
                        journal.end_operation(operation.id, &Ending::Refused(Refusal::Stopped.into()))?;
                    }
                    journal.cut_operation_short(operation.id, now)?;
                }
            }
            Ok(())
        })?)
    }

    pub fn resume(&self) -> Result<()> {
        let journal = &self.journal;
        Ok(journal.atomically(|| {
            for agent in journal.agents()? {
                journal.set_stopped(Some(&Caller::Agent(agent.name)), false)?;
            }
            journal.unfinished_stops()?.iter().try_for_each(|caller| journal.set_stop_unfinished(caller, false))?;
            for caller in journal.unfinished_hyperliquid_stops()? {
                journal.set_hyperliquid_stop_unfinished(&caller, false)?;
            }
            journal.set_stopped(None, false)
        })?)
    }

    /// Cancels every order that `caller`'s stop covers, and succeeds only once none is left or on its way.
    pub async fn finish_stop(&self, cx: &Context, caller: &Caller) -> Result<StopReport> {
        let lane = Lane::Exit;
        let ledger = self.served_ledger(lane, None).await?;
        let covered = |view: &View| self.orders_of(view, caller.confinement());
        let mut cancels = Vec::<Operation>::new();
        loop {
            let none_pending = || Ok(self.journal.pending_transactions(ledger)?.is_empty());
            self.sender
                .in_lane(lane)
                .wait(ledger, self.gas_limits()?, self.now() + PENDING_PATIENCE, none_pending)
                .await?;
            let view = self.view_to_sign(lane, &Books::None, &Likely::Unknown).await?;
            let resting = covered(&view)?.len();
            let pending = view.pending.len();
            if resting == 0 && pending == 0 {
                self.journal.set_stop_unfinished(caller, false)?;
                let positions = view.exchange().account(self.wallet()).positions();
                let positions = positions.map(|(market, position)| (market, position.quantity)).collect();
                return Ok(StopReport { cancels, positions });
            }
            let failed = cancels.last().filter(|last| last.status(self.now()) != Status::Confirmed);
            if cancels.len() == MAX_CANCEL_ROUNDS || resting == 0 || failed.is_some() {
                let why = match failed.and_then(|last| last.ending.as_ref()) {
                    Some(Ending::Refused(answer)) => answer.cause.clone(),
                    _ => String::new(),
                };
                return Err(Error::StopUnfinished { resting, pending, why });
            }
            let planner = |view: &View| Ok(Plan::of(plan::cancel(&covered(view)?)));
            let submission =
                Submission::new(Request::internal(caller.clone(), "stop_all", lane), Books::None, &planner);
            let likely = planner(&view)?.actions_from(0).first().cloned().into();
            if let Outcome::Journaled(operation) = self.submit(cx, Submission { likely, ..submission }).await? {
                cancels.push(*operation);
            }
        }
    }

    /// The wallet's resting orders, or those that one caller placed.
    pub fn orders_of(&self, view: &View, only: Option<&Caller>) -> Result<Vec<Order>> {
        let mut orders = Vec::new();
        for order in view.exchange().orders_of(self.wallet()) {
            if only.is_none() || only == Some(&self.journal.order_owner(view.ledger, order.market.venue(), order.id)?) {
                orders.push(*order);
            }
        }
        Ok(orders)
    }
}
