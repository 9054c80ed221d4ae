//! Recording how a hedge stands, and telling the owner what it cannot put right. A paused hedge is looked at too.

use hashpower_core::keep::{self, Hedge, Wait};
use hashpower_core::{DAY, Timestamp};

use super::history::History;
use super::progress::HedgeProgress;
use super::turn::{allowance, in_words};
use crate::engine::{Executor, Result};
use crate::jobs::standing::Standing;
use crate::model::{EventKind, HedgeLook, HedgeTask, Job, JobState, Notice, utc};

/// The owner hears of what is left to roll when expiry is this near, once for each.
const ROLL_NOTICE_DAYS: [u64; 3] = [1, 3, 7];
const STUCK_REMINDER_SECONDS: u64 = 7 * DAY;

/// With no price it cannot be valued, and the last look stands.
pub fn look(standing: &Standing, task: &HedgeTask) -> Result<()> {
    let Standing { executor, view, job, orders, .. } = standing;
    if view.exchange().index().is_err() {
        return Ok(());
    }
    let history = History::of(executor, view, task, Some(job.id))?;
    let hedge = Hedge::new(view.exchange(), view.wallet(), &task.terms, &history.trades, orders)?;
    let allowance = allowance(standing)?;
    let stands = hedge.standing(&allowance)?;
    let progress = HedgeProgress::of(view, task, &stands, !history.has_estimates)?;

    let journal = &executor.journal;
    let mut look =
        HedgeLook { words: progress.in_words(), progress: serde_json::json!(progress), ..journal.hedge_look(job)? };
    let now = view.time();
    let may_remind = look.stuck_alerted.is_none_or(|last| now.seconds_since(last) >= STUCK_REMINDER_SECONDS);
    let is_in_order = stands.missing.floor() == 0 && stands.excess.get() == 0 && progress.is_backed();
    let late_roll = stands.moves.first().filter(|due| is_notice_due(due, look.roll_alerted, now));
    let waits = match job.state {
        JobState::Running if late_roll.is_some() || (may_remind && !is_in_order) => hedge.agenda(&allowance)?.waits,
        _ => Vec::new(),
    };
    let mut notices = Vec::new();
    if let Some(due) = late_roll.filter(|_| job.state.is_live()) {
        look.roll_alerted = Some(now);
        notices.push(Notice::new(EventKind::HedgeDueToRoll, roll_notice(job, due, &stands, &waits)));
    }
    let is_stuck = |wait: &&Wait| matches!(wait, Wait::Collateral { .. } | Wait::Price(..) | Wait::BuyBack(..));
    if may_remind && waits.iter().any(|wait| is_stuck(&wait)) {
        look.stuck_alerted = Some(now);
        let message = format!("Job {} is behind its plan. {}", job.id, in_words(waits.iter().filter(is_stuck)));
        notices.push(Notice::new(EventKind::JobBlocked, message));
    }
    Ok(journal.without_fsync(|| {
        notices.iter().try_for_each(|it| journal.add_event(&it.clone().for_caller(&job.caller), executor.now()))?;
        journal.set_hedge_look(job, look.clone())
    })?)
}

/// As of the last look, if there has been one.
pub fn progress(executor: &Executor, job: &Job) -> Result<Option<HedgeProgress>> {
    Ok(serde_json::from_value(executor.journal.hedge_look(job)?.progress).ok())
}

pub fn outcome(executor: &Executor, job: &Job) -> Result<String> {
    let words = executor.journal.hedge_look(job)?.words;
    Ok(if words.is_empty() { "It has not yet looked at the market.".to_owned() } else { words })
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
