//! The rules that every job is held to, before and after its kind has had its say.

use hashpower_core::exposure::adding_risk;
use hashpower_core::{Action, Order, Usdc, Wide};

use super::kinds;
use super::standing::{Next, Standing};
use crate::engine::{Error, Executor, Refusal, Result, View};
use crate::model::{Job, JobId, JobState, Plan, utc};

/// Whether the watcher has requests to spare for more than cancels.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Trading {
    Allowed,
    Rationed,
}

#[derive(Debug)]
pub(super) enum Direction {
    /// In order of preference.
    Send(Vec<Plan>),
    Withdraw(Vec<Order>),
    Nothing,
    /// This reading cannot be acted on.
    Later,
}

/// What a job should send on this reading. Any change of its state or reason is recorded.
pub(super) fn direct(executor: &Executor, view: &View, id: JobId, trading: Trading) -> Result<Direction> {
    if !executor.follow_jobs(view)? {
        return Ok(Direction::Later);
    }
    let Some(job) = executor.journal.job(id)? else { return Ok(Direction::Nothing) };
    let standing = Standing::of(executor, view, &job)?;
    // Nothing that goes wrong with a report may keep an order from being cancelled.
    if job.state.is_live() || job.state == JobState::Stopping {
        let _ = kinds::look(&standing);
    }
    if job.state == JobState::Stopping {
        return standing.end(JobState::Stopped, &job.reason);
    }
    if !job.state.is_live() {
        return Ok(standing.withdraw_all());
    }
    if let Some(lapse) = executor.agent(&job.caller)?.and_then(|agent| agent.lapse(executor.now())) {
        return standing.end(JobState::Stopped, &format!("The token of {} {lapse}.", job.caller));
    }
    if view.time() >= job.terms.ends {
        return standing.expire();
    }
    let is_paused = job.state == JobState::Paused;
    if !is_paused && let Some(why) = standing.reason_to_pause()? {
        return standing.pause(&why);
    }
    if let Some(why) = standing.reason_to_stand_back(trading)? {
        return standing.wait(why).map(|_| standing.withdraw_all());
    }
    if is_paused {
        return standing.keep_up();
    }
    if view.exchange().vault.halted {
        return standing.wait("The exchange is halted.".to_owned()).and_then(|_| standing.keep_up());
    }
    // It must not sell again what may have been closed.
    let unseen = executor.journal.unseen_closes(view.ledger)?;
    if let Some(close) = unseen.iter().find(|close| job.terms.task.covers(close.market())) {
        return standing.wait(close.doubt()).and_then(|_| standing.keep_up());
    }
    let forbidden = standing.forbidden_orders()?;
    if !forbidden.is_empty() {
        return Ok(Direction::Withdraw(forbidden));
    }
    match kinds::next(&standing) {
        Ok(Next::Send(plans)) => standing.within_deposit_room(plans),
        Ok(Next::Wait(why)) => standing.wait(why),
        Ok(Next::Pause(why)) => standing.pause(&why),
        Ok(Next::Finish(why)) => standing.end(JobState::Finished, &why),
        // Its orders could not follow the mark, so they do not stay.
        Err(error @ (Error::Refused(_) | Error::ExchangeClosed(_))) => {
            standing.wait(error.cause()).map(|_| standing.withdraw_all())
        }
        Err(error) => Err(error),
    }
}

/// Records what a job is waiting for, if it is still running.
pub(super) fn note_reason(executor: &Executor, id: JobId, why: &str) -> Result<()> {
    let note = |job: &mut Job| {
        if job.state == JobState::Running {
            why.clone_into(&mut job.reason);
        }
    };
    Ok(executor.journal.without_fsync(|| executor.journal.update_job(id, note)).map(drop)?)
}

impl Standing<'_> {
    fn reason_to_pause(&self) -> Result<Option<String>> {
        let terms = &self.job.terms;
        if self.has_spent_its_gas() {
            return Ok(Some(format!("It has spent the {} ETH of gas that it was given.", terms.most_gas.eth())));
        }
        // A stop that finds no buyer has reduced nothing yet, but the job must not add to what it is closing.
        let mut triggers = self.executor.journal.triggers(self.view.ledger)?.into_iter();
        Ok(triggers.find_map(|trigger| {
            let leg = trigger.fired.filter(|_| terms.task.covers(trigger.market))?;
            Some(format!("The {leg} on {} has fired.", trigger.market))
        }))
    }

    fn has_spent_its_gas(&self) -> bool {
        self.record.gas >= self.job.terms.most_gas
    }

    /// While it may not trade, its orders go, and it sends only what protects the positions that it has.
    fn keep_up(&self) -> Result<Direction> {
        if !self.orders.is_empty() || self.has_spent_its_gas() {
            return Ok(self.withdraw_all());
        }
        match kinds::upkeep(self) {
            Ok(plans) if !plans.is_empty() => self.within_deposit_room(plans),
            Ok(_) | Err(Error::Refused(_) | Error::ExchangeClosed(_)) => Ok(Direction::Nothing),
            Err(error) => Err(error),
        }
    }

    /// Why it may send nothing but cancels for now.
    fn reason_to_stand_back(&self, trading: Trading) -> Result<Option<String>> {
        let caller = &self.job.caller;
        let tool = self.job.terms.task.tool();
        let cause = |refusal: Refusal| Some(Error::from(refusal).cause());
        Ok(if self.executor.is_stopped(caller)? {
            Some("Trading is stopped. It goes on once the owner runs `hashpower-executor resume`.".to_owned())
        } else if self.executor.agent(caller)?.is_some_and(|agent| agent.scope.actions.iter().all(|it| it != tool)) {
            cause(Refusal::ActionNotAllowed(tool.to_owned()))
        } else if trading == Trading::Rationed {
            Some(
                "The jobs have used their share of the day's requests to the node, and go on as it refills.".to_owned(),
            )
        } else {
            None
        })
    }

    /// Its orders that add risk, at a time when its caller could not place them.
    fn forbidden_orders(&self) -> Result<Vec<Order>> {
        let now = self.executor.later_time(self.view);
        let hours = self.executor.agent(&self.job.caller)?.and_then(|agent| agent.scope.hours);
        let has_wound_down = self.view.policy().winds_down_at().is_none_or(|start| now >= start);
        if !has_wound_down && hours.is_none_or(|hours| hours.contain(now)) {
            return Ok(Vec::new());
        }
        let risky = adding_risk(self.view.exchange(), self.view.wallet()).unwrap_or_else(|_| self.orders.clone());
        Ok(risky.into_iter().filter(|order| self.orders.contains(order)).collect())
    }

    /// The policy knows nothing of the envelope or of the guard's share, so they are enforced here.
    fn within_deposit_room(&self, mut plans: Vec<Plan>) -> Result<Direction> {
        let deposit = |plan: &Plan| {
            let amounts = plan.actions_from(0).into_iter().map(|action| match action {
                Action::Deposit { amount } => Wide::of(amount),
                _ => Wide::ZERO,
            });
            amounts.sum::<Wide>().get().unwrap_or(Usdc::AMPLE)
        };
        if plans.iter().any(|plan| !deposit(plan).is_zero()) {
            let room = self.deposit_room()?;
            plans.retain(|plan| deposit(plan) <= room);
            if plans.is_empty() {
                return self.wait(format!("It waits for collateral, and may deposit only {} now.", room.dollars()));
            }
        }
        Ok(Direction::Send(plans))
    }

    fn wait(&self, why: String) -> Result<Direction> {
        if why != self.job.reason {
            note_reason(self.executor, self.job.id, &why)?;
        }
        Ok(Direction::Nothing)
    }

    fn pause(&self, why: &str) -> Result<Direction> {
        self.executor.tracker(self.view.ledger).pause_job(self.job.id, why)?;
        Ok(self.withdraw_all())
    }

    /// Its last fill may have come just in time.
    fn expire(&self) -> Result<Direction> {
        match kinds::next(self) {
            Ok(Next::Finish(why)) => self.end(JobState::Finished, &why),
            _ => self.end(JobState::Expired, &format!("Its time ran out at {}.", utc(self.job.terms.ends))),
        }
    }

    /// A job ends only once it has no order left, so that what it reports is final.
    fn end(&self, state: JobState, why: &str) -> Result<Direction> {
        if self.orders.is_empty() {
            let outcome = kinds::outcome(self.executor, &Job { state, ..self.job.clone() }, &self.record)?;
            self.executor.tracker(self.view.ledger).end_job(self.job, state, why, &outcome)?;
        }
        Ok(self.withdraw_all())
    }

    fn withdraw_all(&self) -> Direction {
        if self.orders.is_empty() { Direction::Nothing } else { Direction::Withdraw(self.orders.clone()) }
    }
}
