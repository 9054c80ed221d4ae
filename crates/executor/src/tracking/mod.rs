//! Keeping the journal's totals in step with the chain.
//!
//! The wallet's own transactions are counted from their receipts. What happens between them, such as a resting order
//! being filled, is inferred by comparing two readings of the account, and checked in the logs when it matters.

mod audit;
mod inference;

use hashpower_core::{Event, Exchange, OrderId, Usdc, Venue};
use hashpower_mcp::ToolResult;

use self::audit::note_unseen;
pub use self::audit::{audit_fills, audit_transfers, audit_triggers, audit_unseen};
use self::inference::cash_moved;
pub use self::inference::{Doubt, Sight, maker_fills};
use crate::clock::DAY_SECONDS;
use crate::journal::{EquitySample, Ledger, Slot, SlotState, Spend, SpendKind, Transfer};
use crate::node::{MinedLog, Receipt};
use crate::sender::{Sender, in_gwei};
use crate::triggers;

/// Equity is sampled again once it has moved a cent, or after this long.
const SAMPLE_SECONDS: i64 = 60;
const CENT: i64 = 10_000;
/// A fall in the balance that the fees of maker fills would explain.
const SMALL_FEES: i64 = 100 * CENT;

/// The journal's integer for an amount. Limits are far below the point where it saturates.
pub fn stored(amount: Usdc) -> i64 {
    const MOST: i64 = i64::MAX / 1024;
    i64::try_from(amount.get().clamp((-MOST).into(), MOST.into())).unwrap_or_default()
}

pub fn chain_time(exchange: &Exchange) -> i64 {
    i64::try_from(exchange.now.get()).unwrap_or(i64::MAX / 2)
}

/// Order ids repeat across venues.
pub fn order_key(venue: Venue, id: OrderId) -> String {
    format!("{venue}:{id}")
}

/// Replaces what a slot counts against the limits, now that it is in `state`.
pub fn recount(sender: &Sender, slot: &Slot, state: SlotState, receipt: Option<&Receipt>) -> ToolResult<()> {
    let (journal, ledger, wallet) = (&sender.journal, slot.ledger, sender.node.wallet);
    journal.remove_spends(ledger, &slot.source())?;
    for log in slot.receipt.iter().flat_map(|undone| &undone.logs) {
        journal.remove_transfer(ledger, &log.source())?;
    }

    let (mut notional, mut deposit, mut gas) = (Usdc::ZERO, 0, 0);
    let mut time = slot.chain_time_now();
    if state == SlotState::Lost {
        (notional, deposit, gas) =
            (Usdc::new(slot.reserved.notional.into()), slot.reserved.deposit, slot.reserved.gas_gwei);
    }
    if let Some(receipt) = receipt {
        gas = in_gwei(receipt.fee_wei());
        for log in &receipt.logs {
            time = log.time().unwrap_or(time);
            if let Some(transfer) = transfer_in(sender, log) {
                deposit += transfer.amount.max(0);
                journal.add_transfer(ledger, &transfer)?;
            }
            match log.event(&sender.contracts) {
                Some(Event::OrderMatched(trade)) if trade.taker == wallet => {
                    notional = notional.checked_add(trade.market.venue().value(trade.price, trade.quantity.abs())?)?;
                }
                Some(Event::OrderCreated(order)) if order.owner == wallet => {
                    journal.set_order_owner(ledger, &order_key(order.market.venue(), order.id), &slot.caller)?;
                }
                _ => {}
            }
        }
    }
    for (kind, amount) in
        [(SpendKind::Notional, stored(notional)), (SpendKind::Deposit, deposit), (SpendKind::Gas, gas)]
    {
        let spend = Spend { kind, source: slot.source(), caller: slot.caller.clone(), time, amount, doubt: None };
        journal.add_spend(ledger, &spend)?;
    }
    Ok(())
}

/// What a reading of the account showed that the journal does not hold.
#[derive(Debug, Default)]
pub struct Observation {
    /// Fills that were inferred while a transaction was pending, and so not stored.
    pub unstored: Vec<Spend>,
    /// The block since which the vault balance has moved in a way that an outside transfer may explain.
    pub unexplained_since: Option<u64>,
    /// The block since which anything has happened to the account that the wallet's own receipts do not show.
    pub unseen_since: Option<u64>,
}

/// Compares a reading of the account with the last. Every own transaction mined by `block` must be recorded or pending.
pub fn observe(sender: &Sender, ledger: Ledger, exchange: &Exchange, block: u64) -> ToolResult<Observation> {
    let (journal, wallet) = (&sender.journal, sender.node.wallet);
    let now = Sight::of(exchange, wallet, block)?;
    let known = journal.fact::<Sight>(ledger, "sight")?;
    let last = known.as_ref().unwrap_or(&now);
    if last.block > block {
        return Ok(Observation::default());
    }

    let own = journal.slots_mined(ledger, last.block, block)?;
    let receipts = own.iter().filter_map(|slot| slot.receipt.as_ref());
    let on_the_way = triggers::held_in(sender, receipts.clone().flat_map(|receipt| &receipt.logs));
    triggers::end_those_without_position(journal, ledger, (exchange.account(wallet), block), &on_the_way)?;
    let events: Vec<_> = receipts.flat_map(|receipt| receipt.events(&sender.contracts)).collect();
    let mut fills = Vec::new();
    for (notional, doubt) in maker_fills(last, &events, &now, wallet)? {
        let key = order_key(doubt.venue, doubt.id);
        fills.push(Spend {
            kind: SpendKind::Notional,
            source: format!("fill:{key}:{block}"),
            caller: journal.order_owner(ledger, &key)?,
            time: chain_time(exchange),
            amount: stored(notional),
            doubt: Some(doubt),
        });
    }
    let known_transfers = journal.net_transfers(ledger, last.block, block)?;
    let outside = cash_moved(last, &events, &now, wallet)?.filter(|_| fills.is_empty());
    let outside = outside.map(|moved| stored(moved) - known_transfers);
    let moved = stored(now.balance.checked_sub(last.balance)?) - known_transfers;
    let is_unexplained = outside.map_or(!(-SMALL_FEES..=0).contains(&moved), |amount| amount.abs() >= CENT);
    let unexplained_since = is_unexplained.then_some(last.block);
    let unseen_since = (is_unexplained || outside.is_none()).then_some(last.block);

    // A pending transaction may be in this reading, and its events could then never be laid over the next.
    if !journal.pending_slots(ledger)?.is_empty() {
        return Ok(Observation { unstored: fills, unexplained_since, unseen_since });
    }
    fills.iter().try_for_each(|fill| journal.add_spend(ledger, fill))?;
    // Many RPCs will not serve the logs, and a deposit taken for a gain would hide as much loss.
    if let Some(amount) = outside.filter(|amount| *amount >= CENT) {
        journal.add_inferred_deposit(ledger, last.block, block, amount)?;
    }
    if let Some(after) = unseen_since {
        note_unseen(journal, ledger, after, block)?;
    }
    journal.set_fact(ledger, "sight", &now)?;
    if let Ok(equity) = exchange.equity(wallet) {
        let time = chain_time(exchange);
        let is_news = |last: EquitySample| {
            time - last.time >= SAMPLE_SECONDS
                || equity.get().abs_diff(last.amount.into()) >= CENT.unsigned_abs().into()
        };
        if journal.equity_at(ledger, time)?.is_none_or(is_news) {
            journal.add_equity(ledger, EquitySample { time, block, amount: stored(equity) }, time - DAY_SECONDS)?;
        }
    }
    Ok(Observation { unstored: Vec::new(), unexplained_since, unseen_since })
}

/// The wallet's deposit or withdrawal in a log.
fn transfer_in(sender: &Sender, log: &MinedLog) -> Option<Transfer> {
    let amount = match log.event(&sender.contracts)? {
        Event::Deposited { user, amount, .. } if user == sender.node.wallet => amount,
        Event::Withdrawn { user, amount, .. } if user == sender.node.wallet => amount.negated(),
        _ => return None,
    };
    Some(Transfer { source: log.source(), block: log.block_number.to(), amount: stored(amount) })
}
