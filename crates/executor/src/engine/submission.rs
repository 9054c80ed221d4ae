//! What a caller hands to the engine, and what it gets back.

use hashpower_core::Exchange;

use super::error::Result;
use super::guessing::Likely;
use super::view::{Books, View};
use crate::model::{Operation, Plan, Request};

/// Turns a reading of the account into steps. It may be called again on a newer reading.
pub type Planner<'a> = dyn Fn(&View) -> Result<Plan> + Send + Sync + 'a;

pub struct Submission<'a> {
    pub request: Request,
    pub dry_run: bool,
    pub books: Books,
    pub likely: Likely,
    pub planner: &'a Planner<'a>,
}

impl<'a> Submission<'a> {
    pub fn new(request: Request, books: Books, planner: &'a Planner<'a>) -> Self {
        Self { request, dry_run: false, books, likely: Likely::Unknown, planner }
    }
}

impl std::fmt::Debug for Submission<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Submission").field("request", &self.request).finish_non_exhaustive()
    }
}

#[derive(Debug)]
pub enum Outcome {
    Rehearsed(Box<Rehearsal>),
    Journaled(Box<Operation>),
    /// The request id belongs to an operation that had already ended. Nothing was run.
    Replayed(Box<Operation>),
    /// Only for the watcher and its jobs, which look again and again and journal only what they sign.
    NothingToDo,
}

/// A dry run that passed every check.
#[derive(Debug)]
pub struct Rehearsal {
    pub request: Request,
    pub plan: Plan,
    /// `None` for a plan on Hyperliquid.
    pub before: Option<Exchange>,
    pub would_ask: bool,
}
