//! Telling the owner what a hedge cannot put right.

use hashpower_core::keep::{self, Allowance, Hedge, Wait};
use hashpower_core::{DAY, Timestamp};

use super::turn::in_words;
use crate::engine::{Result, View};
use crate::jobs::needs::token_warning;
use crate::jobs::standing::Standing;
use crate::model::{EventKind, HedgeLook, HedgeTask, Job, JobState, Notice, utc};

/// The owner hears of what is left to roll when expiry is this near, once for each.
const ROLL_NOTICE_DAYS: [u64; 3] = [1, 3, 7];
const WEEK: u64 = 7 * DAY;
/// A hedge is behind while more than one part in this many is left to sell. A rolling one always has a day or two left.
const BEHIND_PARTS: i128 = 20;

/// A job that is running or paused, on one reading.
pub(super) struct Watch<'a> {
    pub view: &'a View,
    pub job: &'a Job,
    pub task: &'a HedgeTask,
    pub hedge: &'a Hedge<'a>,
    pub stands: &'a keep::Standing,
    pub allowance: &'a Allowance,
}

impl Watch<'_> {
    /// Those that are due. `look` remembers them, so that none is repeated too soon.
    pub fn notices(&self, look: &mut HedgeLook) -> Result<Vec<Notice>> {
        let Self { job, stands, .. } = *self;
        let now = self.view.time();
        let is_paused = job.state == JobState::Paused;
        let has_much_to_sell = stands.missing.floor() > stands.target.floor() / BEHIND_PARTS;
        // A short in bitcoin stands in for what is unsold, and tells of its own troubles.
        let is_behind = is_paused || (has_much_to_sell && self.task.bitcoin.is_none());
        look.behind_since = is_behind.then(|| look.behind_since.unwrap_or(now));

        let is_a_week_ago = |time: Timestamp| now.seconds_since(time) >= WEEK;
        let late_roll = stands.moves.first().filter(|due| is_notice_due(due, look.roll_alerted, now));
        let has_work = is_behind || stands.missing.floor() > 0 || stands.excess.get() > 0;
        let may_be_stuck = has_work && look.stuck_alerted.is_none_or(is_a_week_ago);
        let may_lack_collateral = (has_work || self.view.portfolio.balance() < stands.advised)
            && look.collateral_alerted.is_none_or(is_a_week_ago);
        if late_roll.is_none() && !may_be_stuck && !may_lack_collateral {
            return Ok(Vec::new());
        }
        let waits =
            if is_paused { self.hedge.upkeep(self.allowance) } else { self.hedge.agenda(self.allowance) }?.waits;

        let mut notices = Vec::new();
        if let Some(due) = late_roll {
            look.roll_alerted = Some(now);
            notices.push(Notice::new(EventKind::HedgeDueToRoll, roll_notice(job, due, stands, &waits)));
        }
        if may_lack_collateral && let Some(wait) = waits.iter().find(|wait| matches!(wait, Wait::Collateral { .. })) {
            look.collateral_alerted = Some(now);
            let fix = "Add USDC to the wallet, or raise budgetUsd or max_daily_deposit_usdc.";
            notices.push(Notice::new(EventKind::JobBlocked, format!("Job {} cannot top up. {wait} {fix}", job.id)));
        }
        if may_be_stuck && let Some(why) = self.why_behind(&waits, look.behind_since.is_some_and(is_a_week_ago)) {
            look.stuck_alerted = Some(now);
            let message = format!("Job {} is behind its plan. {why}", job.id);
            notices.push(Notice::new(EventKind::JobBlocked, message));
        }
        Ok(notices)
    }

    /// A price, a buy-back or regrowth that is stuck is news at once. Anything else is only once it `has_lasted`.
    fn why_behind(&self, waits: &[Wait], has_lasted: bool) -> Option<String> {
        let stuck: Vec<&Wait> = waits
            .iter()
            .filter(|wait| matches!(wait, Wait::Price(..) | Wait::BuyBack(..) | Wait::Regrowth(..)))
            .collect();
        match (self.job.state, has_lasted) {
            (JobState::Paused, true) => {
                Some(format!("It is still paused, so it neither sells nor rolls. {}", self.job.reason))
            }
            _ if !stuck.is_empty() => Some(in_words(stuck)),
            _ if !has_lasted => None,
            // The job's own reason also knows of a stop and of a refusal. It is empty between two orders.
            _ if self.job.reason.is_empty() => Some(in_words(waits)),
            _ => Some(self.job.reason.clone()),
        }
    }
}

/// Daily, in the last week of a token that ends before its agent's hedge does.
pub(super) fn token_notice(standing: &Standing, look: &mut HedgeLook) -> Result<Option<Notice>> {
    let Standing { executor, view, job, .. } = standing;
    let Some(agent) = executor.agent(&job.caller)?.filter(|agent| agent.lapse(executor.now()).is_none()) else {
        return Ok(None);
    };
    // A token runs on this machine's clock, and a job on the chain's.
    let left = agent.scope.expires.seconds_since(executor.now().seconds());
    let is_near = left <= WEEK && left < job.terms.ends.seconds_since(view.time());
    if !is_near || look.token_alerted.is_some_and(|last| view.time().seconds_since(last) < DAY) {
        return Ok(None);
    }
    look.token_alerted = Some(view.time());
    let message = format!(
        "Job {} runs as agent {}, whose token expires at {}. {}",
        job.id,
        agent.name,
        utc(agent.scope.expires),
        token_warning(&agent, &job.terms)
    );
    Ok(Some(Notice::new(EventKind::JobBlocked, message)))
}

fn is_notice_due(due: &keep::Move, last: Option<Timestamp>, now: Timestamp) -> bool {
    let starts = ROLL_NOTICE_DAYS.map(|days| Timestamp::new(due.from.get().saturating_sub(days * DAY)));
    starts.into_iter().any(|start| now >= start && last < Some(start))
}

fn roll_notice(job: &Job, due: &keep::Move, stands: &keep::Standing, waits: &[Wait]) -> String {
    let left: i128 = stands.moves.iter().filter(|it| it.from == due.from).map(|it| it.contracts).sum();
    let why = match waits.iter().find(|wait| matches!(wait, Wait::Roll(..) | Wait::Halt)) {
        Some(wait) => wait.to_string(),
        None if job.state == JobState::Paused => format!("It is paused. {}", job.reason),
        None => job.reason.clone(),
    };
    let message = format!(
        "Job {} has {left} contracts left to roll before {}. Any that remain settle then, and their days are open until \
         they are sold again, at its lowest price or better. {why}",
        job.id,
        utc(Timestamp::new(due.from.get()))
    );
    message.trim_end().to_owned()
}
