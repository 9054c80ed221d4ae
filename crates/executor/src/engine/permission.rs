//! Whether this caller may do this now: the stop, an agent's scope and the owner's policy.

use hashpower_core::exposure::{Assessment, Purpose, after, without_new_orders};
use hashpower_core::{Action, Order, Timestamp, plan};

use super::error::{Error, Refusal, Result};
use super::executor::Executor;
use super::view::View;
use crate::journal::JournalResult;
use crate::model::{Agent, Caller, Lane, Level, Plan, Request, Step, Trigger, TriggerChange};
use crate::policy::{Breach, Case, Limit, PolicyInForce, judge_scope};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Judgement {
    Allowed,
    AuditFirst,
}

/// Who wants steps signed. An agent's trigger is the watcher's doing, within the agent's limits.
#[derive(Clone, Copy)]
struct Asker<'a> {
    agent: Option<&'a Agent>,
    is_watcher: bool,
    is_under_way: bool,
}

impl Executor {
    /// The caller's record as it is now, if the caller is an agent.
    pub fn agent(&self, caller: &Caller) -> Result<Option<Agent>> {
        let Caller::Agent(name) = caller else { return Ok(None) };
        Ok(Some(self.journal.agent(name)?.ok_or(Refusal::UnknownAgent)?))
    }

    /// Holds the steps of an agent's trigger to the limits that the agent itself would meet.
    pub fn check_for_agent(&self, view: &View, agent: &Agent, assessment: &Assessment) -> Result<()> {
        let asker = Asker { agent: Some(agent), is_watcher: true, is_under_way: false };
        let breaches = self.breaches(view, assessment, asker)?;
        refuse_if_any(assessment.purpose, breaches)
    }

    /// What needs no chain to refuse.
    pub fn check_caller(&self, request: &Request) -> Result<()> {
        self.refusal_of_caller(request, None)?.map_or(Ok(()), |refusal| Err(refusal.into()))
    }

    pub(super) fn refusal_of_caller(&self, request: &Request, plan: Option<&Plan>) -> JournalResult<Option<Refusal>> {
        if let Caller::Agent(name) = &request.caller {
            let Some(agent) = self.journal.agent(name)? else { return Ok(Some(Refusal::UnknownAgent)) };
            // The watcher finishes an agent's stop even after its token has ended.
            if let Some(lapse) = agent.lapse(self.now()).filter(|_| request.lane != Lane::Exit) {
                return Ok(Some(Refusal::TokenLapsed(lapse)));
            }
            if request.is_stoppable() && !agent.scope.actions.contains(&request.tool) {
                return Ok(Some(Refusal::ActionNotAllowed(request.tool.clone())));
            }
        }
        if request.is_stoppable() && self.is_stopped(&request.caller)? {
            return Ok(Some(Refusal::Stopped));
        }
        self.refusal_of_job(request, plan)
    }

    /// An agent may cancel, shrink or cross only the orders that it placed. Trims are the executor's own doing.
    pub(super) fn check_ownership(&self, view: &View, caller: &Caller, steps: &[Step]) -> Result<()> {
        let Some(agent) = caller.confinement() else { return Ok(()) };
        let asked_for = steps.iter().filter(|step| matches!(step, Step::Exchange(_))).filter_map(Step::action);
        let own = self.orders_of(view, Some(agent))?;
        let withdrawals: Vec<Action> = asked_for.clone().filter_map(without_new_orders).collect();
        let withdrawn = after(view.exchange(), view.wallet(), &withdrawals);
        let is_touched = |order: &Order| {
            withdrawn.order(order.market.venue(), order.id) != Some(order)
                || asked_for.clone().flat_map(Action::intents).any(|intent| plan::crosses(intent, *order))
        };
        match view.exchange().orders_of(view.wallet()).find(|order| !own.contains(order) && is_touched(order)) {
            Some(order) => Err(Refusal::AnothersOrder(order.id).into()),
            None => Ok(()),
        }
    }

    pub(super) fn judge(
        &self,
        view: &View,
        request: &Request,
        assessment: &Assessment,
        is_under_way: bool,
        has_audited: bool,
    ) -> Result<Judgement> {
        if assessment.purpose == Purpose::Housekeeping {
            return Ok(Judgement::Allowed);
        }
        let agent = self.agent(&request.caller)?;
        let is_watchers = request.caller == Caller::Watcher;
        if assessment.purpose == Purpose::NewRisk || (assessment.purpose == Purpose::Deposit && !is_watchers) {
            check_may_add_risk(&view.in_force, agent.as_ref(), self.later_time(view))?;
        }
        if assessment.purpose == Purpose::NewRisk && !is_watchers && !is_under_way && !self.journal.has_room() {
            return Err(Error::DiskFull);
        }
        let asker = Asker { agent: agent.as_ref(), is_watcher: is_watchers, is_under_way };
        let breaches = self.breaches(view, assessment, asker)?;
        // Inferred fills err on the high side, so they are worth checking only when they refuse.
        let is_inferred = |breach: &Breach| matches!(breach.limit, Limit::MaxDailyUsdc | Limit::MaxDailyLossUsdc);
        let may_wait = assessment.purpose == Purpose::NewRisk && !is_watchers && !is_under_way && !has_audited;
        if may_wait && self.is_audit_due(view, breaches.iter().any(is_inferred))? {
            return Ok(Judgement::AuditFirst);
        }
        refuse_if_any(assessment.purpose, breaches).map(|()| Judgement::Allowed)
    }

    pub(super) fn check_triggers(&self, view: &View, caller: &Caller, change: &TriggerChange) -> Result<()> {
        let TriggerChange { market, side, .. } = *change;
        if let Some(agent) = self.agent(caller)? {
            let is_anothers = |trigger: &Trigger| trigger.market == market && trigger.owner != *caller;
            if !agent.scope.venues.contains(&market.venue()) {
                return Err(Refusal::VenueNotAllowed(market.venue()).into());
            }
            if self.journal.triggers(view.ledger)?.iter().any(is_anothers) {
                return Err(Refusal::AnothersTriggers(market).into());
            }
        }
        for (leg, Level { price: level, .. }) in change.levels() {
            if let Some(problem) = self.watcher_status()?.problem() {
                return Err(Refusal::NoWatcher { problem, leg }.into());
            }
            let held = view.held(market);
            if held.is_zero() || held.side() != side {
                return Err(Refusal::NoPosition { market, leg }.into());
            }
            let mark = view.exchange().position_mark(market, side)?;
            if leg.is_reached(side, level, mark) {
                return Err(Refusal::AlreadyReached { mark, leg, level }.into());
            }
        }
        Ok(())
    }

    fn breaches(&self, view: &View, assessment: &Assessment, asker: Asker) -> Result<Vec<Breach>> {
        let Asker { agent, is_watcher, is_under_way } = asker;
        let mut usage = self.usage(view, None)?;
        if is_watcher {
            usage.deposited = self.deposited_net(view)?;
        }
        let case = Case {
            assessment,
            usage: &usage,
            now: self.later_time(view),
            outlives_expiry: is_watcher,
            is_agents: agent.is_some(),
            is_under_way,
        };
        let mut breaches = view.policy().judge(case)?;
        if let Some(agent) = agent {
            let own_usage = self.usage(view, Some(&Caller::Agent(agent.name.clone())))?;
            breaches.extend(judge_scope(&agent.scope, Case { usage: &own_usage, ..case })?);
        }
        Ok(breaches)
    }
}

/// New risk of any size needs a readable policy, and for an agent, its hours.
pub fn check_may_add_risk(in_force: &PolicyInForce, agent: Option<&Agent>, now: Timestamp) -> Result<()> {
    if let Some(problem) = &in_force.unreadable {
        return Err(Refusal::PolicyUnreadable(problem.clone()).into());
    }
    match agent.and_then(|agent| agent.scope.hours) {
        Some(hours) if !hours.contain(now) => Err(Refusal::OutsideHours(hours).into()),
        _ => Ok(()),
    }
}

pub fn refuse_if_any(purpose: Purpose, breaches: Vec<Breach>) -> Result<()> {
    if breaches.is_empty() { Ok(()) } else { Err(Refusal::Policy { purpose, breaches }.into()) }
}
