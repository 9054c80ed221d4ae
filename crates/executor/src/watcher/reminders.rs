//! For a wallet that is only watched: telling its owner of what a watcher with the key would see to, or know of.

use std::collections::BTreeSet;

use hashpower_core::{Expiry, Quantity};
use hashpower_mcp::wording;

use super::alerts::Alerts;
use super::settlement;
use crate::engine::{Executor, Result, View};
use crate::model::Condition;

#[derive(Debug, Default)]
pub(super) struct Reminders {
    /// The last expiry in which the wallet was seen to be short.
    hedge_end: Option<Expiry>,
}

impl Reminders {
    pub fn check(&mut self, executor: &Executor, alerts: &Alerts, view: &View) -> Result<()> {
        let matured = settlement::matured(view);
        let due = (!matured.is_empty()).then(|| {
            format!(
                "The futures of {} have matured, and the first call by anyone fixes their price. Settle them with the \
                 step that get_account gives.",
                wording::expiry_dates(matured)
            )
        });
        alerts.set(Condition::SettlementDue, due);

        // No hedge was executed here, so the wallet's short futures stand for one.
        let shorts = view.exchange().account(view.wallet()).positions().filter(|(_, it)| it.quantity < Quantity::ZERO);
        let hedge_end = shorts.filter_map(|(market, _)| market.expiry()).max();
        if hedge_end != self.hedge_end {
            let ends: BTreeSet<Expiry> = hedge_end.into_iter().filter(|end| !end.has_passed(view.time())).collect();
            executor.journal.set_hedge_ends(view.ledger, &ends)?;
            self.hedge_end = hedge_end;
        }
        Ok(())
    }
}
