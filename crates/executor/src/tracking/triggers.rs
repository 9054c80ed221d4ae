//! Ending a trigger with its position, and arming it again if a reorg brings the position back.

use std::time::Duration;

use hashpower_core::{Event, Market, Quantity};
use hashpower_mcp::wording;

use super::Tracker;
use crate::journal::JournalResult;
use crate::model::{AccountSnapshot, EndedTrigger, EventKind, MinedLog, Trigger};

/// Base's blocks are final once Ethereum has them, which takes less than this.
pub const REORG_HORIZON: Duration = Duration::from_secs(30 * 60);

/// A position as it stood at some point of a block.
#[derive(Debug, Clone, Copy)]
pub(super) struct Held {
    pub block: u64,
    pub market: Market,
    pub quantity: Quantity,
}

impl Tracker<'_> {
    /// The wallet's position before and after each of its trades in `logs`.
    pub(super) fn positions_in<'a>(&self, logs: impl IntoIterator<Item = &'a MinedLog>) -> Vec<Held> {
        let around = |log: &MinedLog| {
            let Event::OrderMatched(trade) = self.event_in(log)? else { return None };
            let (after, change) = match self.owner.wallet {
                wallet if wallet == trade.taker => (trade.taker_position, trade.quantity),
                wallet if wallet == trade.maker => (trade.maker_position, trade.quantity.negated()),
                _ => return None,
            };
            let held = |quantity| Held { block: log.block, market: trade.market, quantity };
            Some([held(after.checked_sub(change).ok()?), held(after)])
        };
        logs.into_iter().filter_map(around).flatten().collect()
    }

    /// Ends the triggers whose position is gone in `now`, or was gone `on_the_way` from `last` and opened again.
    pub(super) fn end_triggers(
        &self,
        last: &AccountSnapshot,
        now: &AccountSnapshot,
        on_the_way: &[Held],
        could_be_liquidated: bool,
    ) -> JournalResult<()> {
        let was_traded_away = |trigger: &Trigger| {
            let mut since_set =
                on_the_way.iter().filter(|held| held.block > trigger.block && held.market == trigger.market);
            since_set.any(|held| !trigger.protects(held.quantity))
        };
        let is_over = |trigger: &mut Trigger| {
            trigger.block <= now.block && (was_traded_away(trigger) || !trigger.protects(now.held(trigger.market)))
        };
        let mut triggers = self.journal.triggers(self.ledger)?;
        let over: Vec<_> = triggers.extract_if(.., is_over).collect();
        if over.is_empty() {
            return Ok(());
        }
        let mut ended = self.recently_ended()?;
        let has_pending = !self.journal.pending_transactions(self.ledger)?.is_empty();
        for trigger in over {
            let market = trigger.market;
            let has_matured = market.expiry().is_some_and(|expiry| expiry.has_passed(now.time));
            let failure = match (has_pending, could_be_liquidated) {
                _ if was_traded_away(&trigger) => None,
                (false, _) if has_matured => Some("did not close it: it was held to expiry"),
                (false, true) => Some("did not close it: it was liquidated"),
                (false, false) if trigger.protects(last.held(market)) => {
                    Some("did not close it: a resting order, another program or a liquidation did")
                }
                // The close may be in this reading, with its receipt still to come.
                (true, _) if has_matured => Some("may not have closed it: it may have been settled at expiry"),
                (true, true) => Some("may not have closed it: it may have been liquidated"),
                (_, false) => None,
            };
            let notice = match (trigger.fired, failure) {
                (Some(leg), Some(failure)) => trigger.notice(
                    EventKind::TriggerCompleted,
                    format!("The {market} position is gone. Its {leg} fired, but {failure}."),
                ),
                (Some(leg), None) => trigger.notice(
                    EventKind::TriggerCompleted,
                    format!("The {market} position is gone, after its {leg} fired."),
                ),
                (None, _) => trigger
                    .notice(EventKind::TriggerEnded, format!("The {market} position is gone, and its triggers too.")),
            };
            self.journal.add_event(&notice, self.now)?;
            let gone = last.orders.iter().filter(|old| old.market == market && !now.orders.contains(old));
            let filled_orders = gone.filter(|old| now.orders.iter().all(|order| order.id != old.id));
            let filled_orders = filled_orders.map(|order| order.id).collect();
            ended.retain(|earlier| earlier.trigger.market != market);
            let is_gone = trigger.protects(last.held(market)) && !trigger.protects(now.held(market));
            let before = is_gone.then(|| (last.held(market), last.cash));
            ended.push(EndedTrigger { trigger, block: now.block, at: self.now, filled_orders, before });
        }
        self.journal.set_ended_triggers(self.ledger, ended)?;
        self.journal.set_triggers(self.ledger, triggers)
    }

    /// Takes away a leg that has closed its part, and left `held` at `block`. The other leg stays.
    pub fn end_partial_close(&self, seen: &Trigger, held: Quantity, block: u64) -> JournalResult<()> {
        self.journal.atomically(|| {
            let mut triggers = self.journal.triggers(self.ledger)?;
            // Its owner may have moved it since it was read.
            let Some(leg) = triggers.extract_if(.., |it| it == seen).next().and_then(|it| it.fired) else {
                return Ok(());
            };
            let market = seen.market;
            let rest = seen.without_fired_leg();
            let message = format!(
                "The {market} position is down to {}, after its {leg} fired. {}",
                wording::position(market.venue(), held),
                if rest.is_some() { "The other leg stays." } else { "No trigger is left on it." }
            );
            self.journal.add_event(&seen.notice(EventKind::TriggerCompleted, message), self.now)?;
            let mut ended = self.recently_ended()?;
            ended.retain(|earlier| earlier.trigger.market != market);
            let trigger = seen.clone();
            ended.push(EndedTrigger { trigger, block, at: self.now, filled_orders: Vec::new(), before: None });
            self.journal.set_ended_triggers(self.ledger, ended)?;
            triggers.extend(rest);
            self.journal.set_triggers(self.ledger, triggers)
        })
    }

    /// Arms again the recently ended triggers that `was_undone` picks, unless their market has new ones.
    ///
    /// If the position is not in fact back, the next reading ends them again.
    pub(super) fn rearm_triggers(&self, was_undone: impl Fn(&EndedTrigger) -> bool) -> JournalResult<()> {
        let (undone, others): (Vec<_>, Vec<_>) = self.recently_ended()?.into_iter().partition(was_undone);
        if undone.is_empty() {
            return Ok(());
        }
        let mut triggers = self.journal.triggers(self.ledger)?;
        for EndedTrigger { trigger, .. } in undone {
            let is_armed = match triggers.iter_mut().find(|newer| newer.market == trigger.market) {
                Some(newer) => !trigger.keeps.is_zero() && newer.restore_fired_leg(&trigger),
                None => {
                    triggers.push(trigger.clone());
                    true
                }
            };
            if is_armed {
                let message = format!(
                    "The chain was reorganised, and may have undone the close of {}. Its trigger is armed again.",
                    trigger.market
                );
                self.journal.add_event(&trigger.notice(EventKind::TriggerRearmed, message), self.now)?;
            }
        }
        self.journal.set_ended_triggers(self.ledger, others)?;
        self.journal.set_triggers(self.ledger, triggers)
    }

    fn recently_ended(&self) -> JournalResult<Vec<EndedTrigger>> {
        let mut ended = self.journal.ended_triggers(self.ledger)?;
        ended.retain(|ended| self.now.distance(ended.at) < REORG_HORIZON);
        Ok(ended)
    }
}
