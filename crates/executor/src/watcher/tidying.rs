//! Taking orders off the book that should no longer fill.

use std::time::Duration;

use hashpower_core::exposure::adding_risk;
use hashpower_core::{Action, Usdc, plan};

use crate::engine::{Executor, Result, View};
use crate::model::{Caller, Plan};
use crate::policy::Policy;

/// Shrinks the reduce-only orders that have outgrown their position.
pub(super) fn trim(executor: &Executor, view: &View) -> Result<Plan> {
    Ok(Plan { steps: executor.trims(view, view.exchange(), &[])?, ..Plan::default() })
}

/// The day's loss, if it has reached its limit.
pub(super) fn loss_at_limit(executor: &Executor, view: &View) -> Result<Option<Usdc>> {
    Ok(executor.daily_loss(view)?.filter(|loss| view.policy().is_loss_limit_reached(*loss)))
}

/// Whether a withdrawal may be in this reading before its receipt is known. It would look like a loss.
pub(super) fn is_withdrawing(view: &View) -> Result<bool> {
    Ok(view.in_flight()?.iter().any(|action| matches!(action, Action::Withdraw { .. })))
}

/// Whether this reading has no price, or may hold a deposit whose receipt is not yet known. That would look like a gain.
pub(super) fn may_hide_a_loss(view: &View) -> Result<bool> {
    let is_depositing = view.in_flight()?.iter().any(|action| matches!(action, Action::Deposit { .. }));
    Ok(is_depositing || view.exchange().index().is_err())
}

pub(super) fn cancel_at_loss_limit(executor: &Executor, view: &View) -> Result<Plan> {
    if is_withdrawing(view)? || loss_at_limit(executor, view)?.is_none() {
        return Ok(Plan::default());
    }
    Ok(Plan::of(plan::cancel(&adding_risk(view.exchange(), view.wallet())?)))
}

/// Those who have a heartbeat.
pub(super) fn expected_callers(executor: &Executor, policy: &Policy) -> Result<Vec<Caller>> {
    let agents = executor.journal.agents()?.into_iter().filter(|agent| agent.scope.heartbeat_seconds > 0);
    let client = (policy.heartbeat_seconds > 0).then_some(Caller::Client);
    Ok(agents.map(|agent| Caller::Agent(agent.name)).chain(client).collect())
}

/// Cancels the orders of a client or agent that is no longer there to manage them.
pub(super) fn cancel_for_quiet(executor: &Executor, view: &View, caller: &Caller) -> Result<Plan> {
    let Some(note) = why_gone(executor, view.policy(), caller)? else { return Ok(Plan::default()) };
    // The watcher manages a job's orders, whoever asked for the job.
    let orders = executor.without_jobs(view, executor.orders_of(view, Some(caller))?)?;
    Ok(Plan { note, ..Plan::of(plan::cancel(&orders)) })
}

/// A sentence, if `caller` has missed its heartbeat or its token has ended.
pub(super) fn why_gone(executor: &Executor, policy: &Policy, caller: &Caller) -> Result<Option<String>> {
    let now = executor.now();
    let agent = executor.agent(caller)?;
    let seconds = match &agent {
        Some(agent) => agent.scope.heartbeat_seconds,
        None => policy.heartbeat_seconds,
    };
    let is_quiet = executor
        .journal
        .last_heard(caller)?
        .is_none_or(|heard| now.distance(heard) > Duration::from_secs(seconds.into()));
    let why = match agent.and_then(|agent| agent.lapse(now)) {
        Some(lapse) => lapse.to_string(),
        None if is_quiet && seconds > 0 => format!("has been quiet for over {seconds} s"),
        None => return Ok(None),
    };
    Ok(Some(format!("The {caller} {why}.")))
}
