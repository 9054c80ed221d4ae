//! The balance and debt from which a statement counts back, and whether the vault's history leads up to them.

use hashpower_core::statement::{Cash, PastPrices, Place};
use hashpower_core::{Usdc, Venue};

use super::missing::{Holes, Reason, Source};
use super::outlines::Outlines;
use super::scan::Scan;
use crate::read::Batch;
use crate::read::subgraphs::outline::VaultOutline;
use crate::read::wallet::LedgerSlots;
use crate::upstream::Sharing;
use crate::{Context, ToolResult};

/// What the vault held for the wallet after the last record posted. Notes in `holes` what its history lacks.
pub(super) async fn latest_cash(
    cx: &Context,
    outlines: &Outlines,
    scan: &Scan,
    holes: &mut Holes,
) -> ToolResult<Option<Cash>> {
    let (Ok(outline), Some(head)) = (&outlines.vault, scan.heads.get(&Source::Vault)) else { return Ok(None) };
    let layout = &scan.layout;
    let account = outlines.chain.exchange.account(outlines.chain.wallet);
    let now = Cash { balance: account.balance, debt: account.debt };
    if !now.debt.is_zero() && !outline.lists_debts() {
        holes.note(Source::Vault, Reason::Incomplete);
    }
    let summed = outline.balance().checked_add(scan.since_outline.balance)?;
    let has_caught_up = layout.reaches(*head, layout.after_head());
    // With a balance of zero, a loss adds to the debt alone.
    let is_idle = summed == now.balance && now.debt.is_zero();

    let cash = if has_caught_up || is_idle {
        Some(now)
    } else {
        let cash =
            cash_at_outline(cx, outlines, outline).await.map(|cash| cash.plus(scan.since_outline)).transpose()?;
        if layout.is_running() && cash != Some(now) {
            holes.note_lag(Source::Vault, layout.reaches(*head, Place::start_of(layout.terms.start)));
        }
        cash
    };
    let Some(cash) = cash else {
        holes.note_lag(Source::Vault, false);
        return Ok(None);
    };

    let first_row = outline.first_row();
    let mut traded_since = Venue::ALL.into_iter().filter_map(|venue| outlines.venue(venue).ok()?.wallet_since());
    let was_here_before =
        summed != cash.balance || traded_since.any(|since| first_row.is_some_and(|first| since < first));
    if was_here_before && first_row.is_none_or(|first| layout.terms.start <= first) {
        holes.note_late_start(Source::Vault, first_row.is_some_and(|first| first < layout.terms.end.time));
        return Ok(Some(cash));
    }

    // No venue vouches for a deposit, so a wrong one shows only in an opening that cannot be true.
    let opening = scan.books.opening(layout.terms.start, Some(cash), &PastPrices::default())?.cash.unwrap_or_default();
    let was_empty = !was_here_before && outline.wallet_since().is_none_or(|since| layout.terms.start <= since);
    if opening.balance.min(opening.debt) < Usdc::ZERO || (was_empty && opening != Cash::default()) {
        holes.note(Source::Vault, Reason::Incomplete);
    }
    Ok(Some(cash))
}

/// The chain's figures at the subgraph's block, which a node has if the lag is short. Otherwise the subgraph's own
/// balance will do, if it has followed the vault from its start.
async fn cash_at_outline(cx: &Context, outlines: &Outlines, outline: &VaultOutline) -> Option<Cash> {
    let wallet = outlines.chain.wallet;
    let mut batch = Batch::default();
    let slots = LedgerSlots::plan(cx, &mut batch, wallet);
    match batch.send(cx, Some(outline.indexed.number), Sharing::Fresh).await {
        Ok(reply) => slots.read(&reply).ok().map(|ledger| ledger.cash()),
        Err(_) if outline.initialized_at().is_zero() => None,
        Err(_) => Some(Cash { balance: outline.balance(), debt: outline.debt(cx, wallet).await.ok()? }),
    }
}
