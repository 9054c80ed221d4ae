//! Recording how a hedge stands, so that it can be shown without the chain. A paused hedge is looked at too.

use super::alerts::{Watch, token_notice};
use super::progress::HedgeProgress;
use super::turn::{allowance, halving_at, read};
use crate::engine::{Executor, Result};
use crate::jobs::standing::Standing;
use crate::model::{HedgeLook, HedgeTask, Job};

/// With no price it cannot be valued, and the last look stands.
pub fn look(standing: &Standing, task: &HedgeTask) -> Result<()> {
    let Standing { executor, view, job, .. } = standing;
    if view.exchange().index().is_err() {
        return Ok(());
    }
    let (hedge, history) = read(standing, task)?;
    let allowance = allowance(standing)?;
    let stands = hedge.standing(&allowance)?;
    let progress = HedgeProgress::of(view, task, &stands, !history.has_estimates)?;

    let journal = &executor.journal;
    let mut look = HedgeLook {
        words: progress.in_words(),
        last_words: progress.in_last_words(),
        progress: serde_json::json!(progress),
        halving_at: halving_at(executor, view, Some(job))?,
        ..journal.hedge_look(job)?
    };
    let watch = Watch { view, job, task, hedge: &hedge, stands: &stands, allowance: &allowance };
    let mut notices = Vec::new();
    if job.state.is_live() {
        notices = watch.notices(&mut look)?;
        notices.extend(token_notice(standing, &mut look)?);
    }
    Ok(journal.without_fsync(|| {
        notices.iter().try_for_each(|it| journal.add_event(&it.clone().for_caller(&job.caller), executor.now()))?;
        journal.set_hedge_look(job, look.clone())
    })?)
}

/// As of the last look, if there has been one.
pub fn progress(executor: &Executor, job: &Job) -> Result<Option<HedgeProgress>> {
    let progress = serde_json::from_value::<HedgeProgress>(executor.journal.hedge_look(job)?.progress).ok();
    Ok(if job.state.is_live() { progress } else { progress.map(HedgeProgress::with_nothing_next) })
}

pub fn outcome(executor: &Executor, job: &Job) -> Result<String> {
    let look = executor.journal.hedge_look(job)?;
    let words = if job.state.is_live() { look.words } else { look.last_words };
    Ok(if words.is_empty() { "It has not yet looked at the market.".to_owned() } else { words })
}
