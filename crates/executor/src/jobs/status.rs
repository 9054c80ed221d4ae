//! A job as a result, and in words. It comes from the journal, as of the watcher's last look.

use hashpower_core::Usdc;
use schemars::JsonSchema;
use serde::Serialize;

use super::hedge::{self, BitcoinProgress, HedgeProgress};
use super::kinds;
use super::order::OrderProgress;
use crate::engine::{Executor, Result};
use crate::model::{Job, JobId, JobState, Task, utc};

#[derive(Debug, Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct JobStatus {
    pub job_id: JobId,
    pub tool: &'static str,
    pub caller: String,
    pub state: JobState,
    /// What it waits for, or why it paused or ended.
    pub reason: String,
    pub started_at: String,
    pub ends_at: String,
    pub deposited: Usdc,
    pub max_collateral: Usdc,
    pub gas_eth: String,
    pub max_gas_eth: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub order: Option<OrderProgress>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hedge: Option<HedgeProgress>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bitcoin_leg: Option<BitcoinProgress>,
    /// What it has done, in sentences.
    #[serde(skip)]
    pub outcome: String,
}

impl JobStatus {
    pub fn of(executor: &Executor, job: &Job) -> Result<Self> {
        let record = executor.journal.job_record(job.id)?;
        let is_between_orders = job.state == JobState::Running && job.reason.is_empty();
        let mut status = Self {
            job_id: job.id,
            tool: job.terms.task.tool(),
            caller: job.caller.to_string(),
            state: job.state,
            reason: if is_between_orders { "It waits for the watcher's next look." } else { &job.reason }.to_owned(),
            started_at: utc(job.started),
            ends_at: utc(job.terms.ends),
            deposited: record.deposited,
            max_collateral: job.terms.most_collateral,
            gas_eth: record.gas.eth(),
            max_gas_eth: job.terms.most_gas.eth(),
            order: None,
            hedge: None,
            bitcoin_leg: None,
            outcome: kinds::outcome(executor, job, &record)?,
        };
        match &job.terms.task {
            Task::Order(task) => status.order = Some(OrderProgress::of(task, &record)?),
            Task::Hedge(task) => {
                status.hedge = hedge::progress(executor, job)?;
                status.bitcoin_leg = task.bitcoin.map(|leg| BitcoinProgress::of(executor, job, &leg)).transpose()?;
            }
        }
        Ok(status)
    }

    pub fn in_words(&self) -> String {
        format!("Job {} ({}) is {}. {} {}", self.job_id, self.tool, self.state, self.outcome, self.reason)
    }
}
