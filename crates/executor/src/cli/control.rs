//! `approve`, `stop`, `resume` and `close`.

use std::io::IsTerminal;

use hashpower_core::plan::{CloseRequest, Scope};
use hashpower_core::{Expiry, Market, Venue};
use hashpower_mcp::{ToolError, ToolResult};
use serde_json::json;

use super::errors::{self, conclude};
use super::jobs::open_jobs;
use super::opening::{open_to_look, open_to_sign};
use super::terminal::{answer, ask, note, report, say};
use crate::either_venue;
use crate::engine::{Books, CloseTerms, Executor, Outcome, PriceLimit, Submission, View};
use crate::home::Home;
use crate::hyperliquid::{self, Reading};
use crate::model::{AnyVenue, Caller, JobState, Lane, Operation, Request, Status};
use crate::tools::Stopped;

#[derive(Debug, clap::Args)]
pub struct Approval {
    /// The operation's requestId, or where two callers use the same one, its #number from `status`
    request_id: Option<String>,
    /// Refuse it instead
    #[arg(long, requires = "request_id")]
    decline: bool,
}

#[derive(Debug, clap::Args)]
pub struct Closing {
    /// perps, futures or hyperliquid [default: both of Hashpower's]
    #[arg(long)]
    venue: Option<AnyVenue>,
    /// One futures expiry, as a day such as 2027-01-23 or in Unix seconds
    #[arg(long)]
    expiration_at: Option<String>,
    /// The share to close
    #[arg(long, default_value_t = 100, value_parser = clap::value_parser!(u16).range(1..=100))]
    percent: u16,
    /// How far from the mid to trade [default: as far as the policy's exit limit]
    #[arg(long)]
    slippage_bps: Option<u32>,
    /// Show what would be sent
    #[arg(long)]
    dry_run: bool,
}

/// The caller chose the id, so it is quoted and kept apart from the words that the owner confirms.
pub fn question(Operation { id, request, plan, .. }: &Operation) -> String {
    format!(
        "#{id} {} from {}, {:?}, awaits approval:\n  {}",
        request.tool,
        request.caller,
        request.id,
        plan.description()
    )
}

pub async fn approve(home: &Home, approval: &Approval) -> ToolResult<()> {
    let executor = open_to_sign(home)?;
    let mut waiting = executor.journal.awaiting_approval(executor.now())?;
    if let Some(name) = &approval.request_id {
        waiting.retain(|operation| operation.request.id == *name || format!("#{}", operation.id) == *name);
        if waiting.len() != 1 {
            let cause =
                format!("{} operations of that name await approval. A request lapses in 10 minutes.", waiting.len());
            return Err(ToolError::new(
                ToolError::NOT_FOUND,
                cause,
                "Run `approve` alone to go through those that wait.",
            ));
        }
    } else if waiting.is_empty() {
        say("Nothing awaits approval.");
    }
    let mut failures = 0;
    // An id says nothing of what it stands for, so a person reads the operation first. A script cannot be asked.
    let is_decided = approval.decline || (approval.request_id.is_some() && !std::io::stdin().is_terminal());
    for operation in waiting {
        say(question(&operation));
        let id = operation.id;
        let request_id = operation.request.id.clone();
        let left_as = |status, words| answer(json!({ "requestId": request_id, "status": status }), |_| say(words));
        let challenge = operation.challenge.unwrap_or_default();
        match if is_decided { Some(!approval.decline) } else { ask("Sign and send this?") } {
            Some(true) => {
                executor.confirm(id, &challenge)?;
                let operation = either_venue::carry_on(&executor, &executor.node.context(), id).await?;
                // At once, since the next answer may depend on it.
                match conclude(&executor, &Outcome::Journaled(Box::new(operation))) {
                    Ok(operation) => report(&operation)?,
                    Err(error) => {
                        answer(json!({ "requestId": request_id, "error": error }), |_| {
                            note(format_args!("{} {}", error.cause, error.fix));
                        })?;
                        failures += 1;
                    }
                }
            }
            Some(false) => {
                executor.journal.decline_operation(id, &challenge)?;
                left_as(Status::Declined, "Declined.")?;
            }
            None => left_as(Status::AwaitingApproval, "Left waiting.")?,
        }
    }
    if failures == 0 {
        return Ok(());
    }
    let cause = format!("Approved, and not confirmed: {failures}.");
    Err(ToolError::new("not_confirmed", cause, "`hashpower-executor history` shows where each stands."))
}

pub async fn stop(home: &Home) -> ToolResult<()> {
    // First, since opening the key may need a password or fail.
    open_to_look(home)?.block_signing(&Caller::Terminal)?;
    say("Signing is blocked until you run `hashpower-executor resume`.");
    let executor = open_to_sign(home)?;
    report(&Stopped::finish(&executor, &executor.node.context(), &Caller::Terminal).await?)
}

pub fn resume(executor: &Executor) -> ToolResult<()> {
    executor.resume()?;
    executor.journal.set_missing_transactions(None)?;
    answer(json!({ "stopped": false }), |_| say("Trading may go on, within the policy."))?;
    let jobs = open_jobs(executor)?;
    jobs.iter().filter(|job| job.state == JobState::Running).for_each(|job| {
        note(format_args!(
            "Job {0} ({1}) goes on too. `hashpower-executor stop-job {0}` ends it.",
            job.job_id, job.tool
        ));
    });
    Ok(())
}

pub async fn close(executor: &Executor, closing: &Closing) -> ToolResult<()> {
    let scope = match (closing.venue, &closing.expiration_at) {
        (Some(AnyVenue::Hashpower(Venue::Perps) | AnyVenue::Hyperliquid), Some(_)) => {
            return Err(errors::setup("Perps have no expiry.", "Leave out --expiration-at."));
        }
        (_, Some(expiry)) => Scope::Market(Market::Futures(held_expiry(executor, expiry.trim()).await?)),
        (Some(AnyVenue::Hyperliquid), None) => return close_on_hyperliquid(executor, closing).await,
        (Some(AnyVenue::Hashpower(venue)), None) => Scope::Venue(venue),
        (None, None) => {
            if matches!(executor.link_in_use(&executor.policy()?.policy), Ok(Some(_))) {
                note("This is for Hashpower alone. `close --venue hyperliquid` closes any position there.");
            }
            Scope::Account
        }
    };
    let terms = CloseTerms {
        request: CloseRequest { scope, fraction_bps: closing.percent * 100 },
        limit: closing.slippage_bps.map_or(PriceLimit::PolicyLimit, PriceLimit::FromMid),
        is_owners: true,
    };
    let planner = |view: &View| executor.plan_close(view, terms);
    let submission =
        Submission::new(Request::internal(Caller::Terminal, "close", Lane::Exit), Books::Closing(scope), &planner);
    let outcome =
        executor.submit(&executor.node.context(), Submission { dry_run: closing.dry_run, ..submission }).await?;
    report(&conclude(executor, &outcome)?)
}

async fn close_on_hyperliquid(executor: &Executor, closing: &Closing) -> ToolResult<()> {
    let slippage_bps = closing.slippage_bps.unwrap_or(u32::MAX);
    let planner = |reading: &Reading| hyperliquid::plan_close(reading, closing.percent * 100, slippage_bps);
    let request = Request::internal(Caller::Terminal, "close", Lane::Exit);
    let submission = hyperliquid::Submission { request, dry_run: closing.dry_run, lane: Lane::Exit, planner: &planner };
    let outcome = hyperliquid::submit(executor, &executor.node.context(), submission).await?;
    report(&conclude(executor, &outcome)?)
}

/// The expiry that `text` names. A day is looked up among those that the wallet holds, which may have matured.
async fn held_expiry(executor: &Executor, text: &str) -> ToolResult<Expiry> {
    if let Ok(seconds) = text.parse() {
        return Ok(Expiry::new(seconds));
    }
    let view = executor.view(Books::None).await?;
    let held: Vec<_> =
        view.exchange().account(view.wallet()).holdings().filter_map(|(market, _)| market.expiry()).collect();
    held.iter().copied().find(|expiry| expiry.date() == text).ok_or_else(|| {
        let days: Vec<_> = held.iter().map(|expiry| expiry.date()).collect();
        let fix =
            if days.is_empty() { "It holds no futures.".to_owned() } else { format!("It holds {}.", days.join(", ")) };
        errors::setup("The wallet holds no future that expires on that day.", fix)
    })
}
