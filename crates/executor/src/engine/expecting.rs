//! The account as it probably is now: the last reading, with the wallet's own transactions since.
//!
//! It only chooses what to ask the node. Nothing is judged or signed on it.

use alloy_primitives::Address;
use hashpower_core::{Action, Event, Exchange, Order};

use super::executor::Executor;
use super::view::View;
use crate::model::{BlockSpan, Transaction};

/// A reading that is more transactions behind than this is not worth bringing up to date.
const MAX_REPLAYED: u64 = 16;

impl Executor {
    /// `None` if this process has no reading to go by.
    pub(super) fn expected_view(&self) -> Option<View> {
        let mut view = self.last_view.lock().clone()?;
        let signed_since = self.journal.next_nonce(view.ledger).ok()?.saturating_sub(view.next_nonce);
        if self.journal.current_ledger().ok()? != Some(view.ledger) || signed_since > MAX_REPLAYED {
            return None;
        }
        if signed_since > 0 || !view.pending.is_empty() {
            let newest = self.journal.last_mined(view.ledger).ok()?.and_then(|mined| mined.receipt);
            let span = BlockSpan { after: view.block(), until: newest.map_or(0, |receipt| receipt.block) };
            for mined in self.journal.transactions_mined(view.ledger, span).ok()? {
                replay(&mut view.portfolio.exchange, self.wallet(), &mined);
            }
        }
        Some(view)
    }
}

/// Runs a mined transaction in the model, as far as the model can.
fn replay(exchange: &mut Exchange, wallet: Address, mined: &Transaction) -> Option<()> {
    let logged = mined.receipt.as_ref()?.events(&exchange.contracts);
    // A no-op or a revert logs nothing.
    let call = mined.call().ok().filter(|_| !logged.is_empty())?;
    let action = Action::decode(&exchange.contracts, call.to, &call.data)?;
    // The model cannot know which ids the chain gave, so its new orders make way for those in the receipt.
    for order in left_resting(&exchange.apply(wallet, &action).unwrap_or_default()) {
        let _ = exchange.apply(wallet, &Action::Cancel { venue: order.market.venue(), id: order.id });
    }
    for order in left_resting(&logged) {
        if exchange.order(order.market.venue(), order.id).is_none() {
            exchange.load_order(order).ok()?;
        }
    }
    Some(())
}

/// What is left of the orders that these events create.
fn left_resting(events: &[Event]) -> Vec<Order> {
    let mut orders: Vec<Order> = Vec::new();
    for event in events {
        match *event {
            Event::OrderCreated(order) => orders.push(order),
            Event::OrderCancelled { venue, id, .. } => orders.retain(|it| (it.market.venue(), it.id) != (venue, id)),
            Event::OrderUpdated { venue, id, quantity, .. } => {
                let updated = orders.iter_mut().filter(|it| (it.market.venue(), it.id) == (venue, id));
                updated.for_each(|order| order.quantity = quantity);
            }
            _ => {}
        }
    }
    orders.retain(|order| !order.quantity.is_zero());
    orders
}
