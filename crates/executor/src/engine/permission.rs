//! Whether this caller may do this now: the stop, an agent's scope and the owner's policy.

use hashpower_core::exposure::{Assessment, Purpose, after, without_new_orders};
use hashpower_core::{Action, Order, Timestamp, plan};
use hashpower_mcp::ToolError;

use super::error::{Error, Refusal, Result};
use super::executor::Executor;
use super::view::View;
use crate::journal::JournalResult;
use crate::model::{Agent, Caller, Lane, Level, Plan, Request, Step, Trigger, TriggerChange};
use crate::policy::{Breach, Case, Limit, PolicyInForce, judge_scope};

const JOURNAL_BEHIND: &str = "journal_behind";
const MAY_HAVE_BEEN_SENT: &str = "An earlier call with this requestId may have been carried out. Read the account, and \
                                  use a new requestId only for what is still wanted.";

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
    pub fn check_access(&self, request: &Request) -> Result<()> {
        self.refusal_of_caller(request, None)?.map_or(Ok(()), |refusal| Err(refusal.into()))
    }

    /// As [`Self::check_access`], once a reading has shown whether the journal is behind.
    ///
    /// A refusal at this point is journaled, so a caller who goes on retrying sends nothing after `resume`.
    pub fn check_caller(&self, request: &Request) -> Result<()> {
        self.check_access(request)?;
        let Some(cause) = self.journal_behind()?.filter(|_| request.is_stoppable()) else { return Ok(()) };
        Err(Refusal::Shared(ToolError::new(JOURNAL_BEHIND, cause, MAY_HAVE_BEEN_SENT)).into())
    }

    /// The answer for a request id that the journal does not hold.
    pub fn unknown_request(&self) -> JournalResult<ToolError> {
        let cause = "No operation has this requestId on this chain, so nothing has been signed for it.";
        Ok(match self.journal_behind()? {
            Some(cause) => ToolError::new(JOURNAL_BEHIND, cause, MAY_HAVE_BEEN_SENT),
            None => ToolError::new(ToolError::NOT_FOUND, cause, "To send it, call the tool with this same requestId."),
        })
    }

    /// What the owner must know before resuming, if the journal is behind.
    pub fn journal_behind(&self) -> JournalResult<Option<String>> {
        Ok(self.journal.missing_transactions()?.map(|missing| {
            format!(
                "This home is a copy or was restored, and its journal lacks {missing} of the wallet's transactions. It \
                 does not know their request ids or what they used of the day's budgets, nor any later trigger, job, \
                 stop or revoked token. Clients and agents can only cancel until the owner runs \
                 `hashpower-executor resume`."
            )
        }))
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
