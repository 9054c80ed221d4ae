//! Saying when an executed hedge is about to run out.

use std::collections::BTreeSet;

use hashpower_core::{Action, Expiry, Market, Venue};
use hashpower_mcp::ToolResult;

use crate::clock::{DAY_SECONDS, utc};
use crate::engine::View;
use crate::journal::{Journal, Ledger};
use crate::operation::{Operation, Step};

const NOTICE_SECONDS: i64 = 3 * DAY_SECONDS;

fn noted(journal: &Journal, ledger: Ledger) -> ToolResult<BTreeSet<Expiry>> {
    Ok(journal.fact(ledger, "hedge_ends")?.unwrap_or_default())
}

/// Notes the last expiry of a hedge whose next step is being signed. That is where any later production is stacked.
pub fn note_hedge(journal: &Journal, operation: &Operation) -> ToolResult<()> {
    let step = operation.plan.steps.get(operation.next_step).filter(|_| operation.plan.hedge.is_some());
    let Some(Step::Exchange(action)) = step else { return Ok(()) };
    let Some(last) = Action::intents(action).iter().filter_map(|leg| leg.market.expiry()).max() else { return Ok(()) };
    let mut ends = noted(journal, operation.ledger)?;
    ends.insert(last);
    journal.set_fact(operation.ledger, "hedge_ends", &ends)
}

pub(super) fn report_due(journal: &Journal, view: &View) -> ToolResult<()> {
    let seconds = |expiry: &Expiry| i64::try_from(expiry.get()).unwrap_or(i64::MAX);
    let held = |expiry: &Expiry| view.exchange().account(view.wallet()).position(Market::Futures(*expiry)).quantity;
    let is_due = |expiry: &Expiry| {
        let left = seconds(expiry) - view.time();
        left <= 0 || (left <= NOTICE_SECONDS && !held(expiry).is_zero())
    };
    if !noted(journal, view.ledger)?.iter().any(is_due) {
        return Ok(());
    }
    journal.atomically(|| {
        let (due, later): (BTreeSet<_>, BTreeSet<_>) = noted(journal, view.ledger)?.into_iter().partition(is_due);
        for expiry in due.iter().filter(|expiry| !held(expiry).is_zero()) {
            let (size, date) = (Venue::Futures.contracts(held(expiry).abs()), utc(seconds(expiry)));
            let message = format!(
                "A hedge is due to roll: its last {size} contracts expire at {date}. Plan the next with plan_hedge."
            );
            journal.add_event("hedge_due_to_roll", &message)?;
        }
        journal.set_fact(view.ledger, "hedge_ends", &later)
    })
}
