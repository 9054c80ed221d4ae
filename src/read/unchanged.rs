//! Whether an account is as it was at an earlier block. That speaks for the blocks that a subgraph has not reached.

use hashpower_core::Market;

use super::venue_views::{OrderIdsSlot, PositionSlot};
use super::wallet::LedgerSlots;
use super::{Batch, Portfolio};
use crate::upstream::Sharing;
use crate::{Context, ToolResult};

impl Portfolio {
    /// Whether the balance is the same as at `block`, and in `market` the position too, with no new order resting.
    pub(crate) async fn is_as_at(&self, cx: &Context, block: u64, market: Option<Market>) -> ToolResult<bool> {
        let mut batch = Batch::default();
        let ledger = LedgerSlots::plan(cx, &mut batch, self.wallet);
        let book = market.map(|market| {
            let position = PositionSlot::plan(cx, &mut batch, self.wallet, market);
            (market, position, OrderIdsSlot::plan(cx, &mut batch, self.wallet, market))
        });
        let then = batch.send(cx, Some(block), Sharing::Fresh).await?;

        let now = self.exchange.account(self.wallet);
        let cash = ledger.read(&then)?.cash();
        let mut is_same = cash.balance == now.balance && cash.debt == now.debt;
        if let Some((market, position, orders)) = book {
            let rested = orders.read(&then)?;
            is_same &= position.read(&then)?.quantity == now.position(market).quantity
                && now.order_ids(market).iter().all(|id| rested.contains(id));
        }
        Ok(is_same)
    }
}
