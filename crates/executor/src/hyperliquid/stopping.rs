//! The stop's work on Hyperliquid: every order goes, and the stops that protect the position stay.

use hashpower_hyperliquid::Size;
use hashpower_mcp::Context;

use super::planning::plan_cancel;
use super::reading::{Reading, read};
use super::running::{Submission, submit};
use super::sending::follow;
use super::signing::open_key;
use crate::engine::{Error, Executor, Outcome, Result};
use crate::model::{Caller, Ending, Lane, Request, Status};

const MAX_CANCEL_ROUNDS: usize = 3;

#[derive(Debug, Clone, Copy)]
pub struct StopReport {
    pub cancelled_orders: usize,
    /// Negative is short.
    pub position: Size,
    pub stops_standing: usize,
}

/// Cancels every order that `caller`'s stop covers, and succeeds only once none is left or on its way.
///
/// `None` if Hyperliquid is not in use.
pub async fn finish_stop(executor: &Executor, cx: &Context, caller: &Caller) -> Result<Option<StopReport>> {
    let journal = &executor.journal;
    let Some(link) = executor.link_in_use(&executor.policy()?.policy)? else {
        journal.set_hyperliquid_stop_unfinished(caller, false)?;
        return Ok(None);
    };
    let only = caller.confinement();
    let ledger = executor.ledger().await?;
    if !journal.pending_dispatches(ledger)?.is_empty() {
        // The stop has cut their time short, and with the key they can be voided. The cancels do not depend on that.
        let _ = open_key(executor, link).await;
        let _ = follow(executor, ledger, Lane::Exit).await;
    }
    let mut cancelled_orders = 0;
    let mut why = String::new();
    let mut rounds = 0;
    loop {
        let reading = read(executor, Lane::Exit).await?;
        let resting = reading.plain_orders(only).count();
        let pending = reading.in_flight(only).count();
        if resting == 0 && pending == 0 {
            journal.set_hyperliquid_stop_unfinished(caller, false)?;
            let stops_standing = reading.orders.iter().filter(|open| open.stop().is_some()).count();
            return Ok(Some(StopReport { cancelled_orders, position: reading.held(), stops_standing }));
        }
        if resting == 0 || rounds == MAX_CANCEL_ROUNDS || !why.is_empty() {
            return Err(Error::StopUnfinished { resting, pending, why: format!("That is on Hyperliquid. {why}") });
        }
        rounds += 1;
        let planner = |reading: &Reading| Ok(plan_cancel(reading.plain_orders(only)));
        let submission =
            Submission::new(Request::internal(caller.clone(), "stop_all", Lane::Exit), Lane::Exit, &planner);
        if let Outcome::Journaled(operation) = submit(executor, cx, submission).await? {
            cancelled_orders += operation.dispatches.iter().map(|it| it.effect.cancelled.len()).sum::<usize>();
            why = match (operation.status(executor.now()), operation.ending) {
                (Status::Confirmed, _) => String::new(),
                (_, Some(Ending::Refused(answer))) => format!("{} {}", answer.cause, answer.fix),
                (status, _) => format!("The cancel is {status}."),
            };
        }
    }
}
