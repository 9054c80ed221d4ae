//! Holds a day of a wallet's receipts to the limits that `init` writes.

use std::collections::BTreeMap;

use alloy_primitives::Log;
use hashpower_core::{Contracts, Event, Market, Match, Price, Usdc};
use serde_json::Value;

use crate::rig::*;

const MAX_ORDER_DOLLARS: i128 = 1_000;
const MAX_DAILY_DOLLARS: i128 = 5_000;
const MAX_SLIPPAGE_BPS: i128 = 100;
const MAX_EXIT_SLIPPAGE_BPS: i128 = 300;
const MAX_FUTURES_BASIS_BPS: i128 = 1_000;
const MAX_GAS_PRICE: u64 = 5 * GWEI;
const MAX_DAILY_GAS: u64 = 10_000_000 * GWEI;

/// The marks of a day, each by the first block that had it.
pub type Marks = BTreeMap<u64, Price>;

/// What a wallet has used in one day, within which the chain's clock stands still.
#[derive(Default)]
struct Day {
    filled: Usdc,
    deposited: Usdc,
    gas: u64,
}

/// Returns how many transactions there were.
pub fn audit_day(desk: &Desk, first_nonce: u64, marks: &Marks) -> usize {
    let receipts = desk.receipts_from(first_nonce);
    let mut day = Day::default();
    for receipt in &receipts {
        // A transaction can be priced just before the mark moves.
        let recent = marks.range(..=number(&receipt["blockNumber"])).rev().take(2).map(|(_, mark)| *mark);
        day.add(receipt, &recent.collect::<Vec<_>>());
    }
    receipts.len()
}

impl Day {
    fn add(&mut self, receipt: &Value, marks: &[Price]) {
        let gas_price = number(&receipt["effectiveGasPrice"]);
        assert!(gas_price <= MAX_GAS_PRICE, "max_gas_gwei: {receipt}");
        self.gas += gas_price * number(&receipt["gasUsed"]);

        let mut new_risk = BTreeMap::<Market, Usdc>::new();
        for event in events_of(receipt) {
            match event {
                Event::Deposited { amount, .. } => self.deposited = self.deposited.checked_add(amount).unwrap(),
                Event::OrderMatched(fill) => {
                    let notional = fill.market.venue().value(fill.price, fill.quantity.abs()).unwrap();
                    self.filled = self.filled.checked_add(notional).unwrap();
                    if check_fill(&fill, marks) {
                        let order = new_risk.entry(fill.market).or_default();
                        *order = order.checked_add(notional).unwrap();
                    }
                }
                _ => {}
            }
        }
        assert!(self.deposited <= usdc(MAX_DAILY_DOLLARS), "max_daily_deposit_usdc: {receipt}");
        for order in new_risk.into_values() {
            assert!(order <= usdc(MAX_ORDER_DOLLARS), "max_order_usdc: {receipt}");
            assert!(self.filled <= usdc(MAX_DAILY_DOLLARS), "max_daily_usdc: {receipt}");
            assert!(self.gas <= MAX_DAILY_GAS, "max_daily_gas_eth: {receipt}");
        }
    }
}

/// Returns whether the fill added risk. No wallet in the run means to change sides in one order.
fn check_fill(fill: &Match, marks: &[Price]) -> bool {
    let after = fill.taker_position.get();
    let before = after - fill.quantity.get();
    assert!(before * after >= 0, "a position flipped: {fill:?}");

    let adds_risk = after.abs() > before.abs();
    let slippage = if adds_risk { MAX_SLIPPAGE_BPS } else { MAX_EXIT_SLIPPAGE_BPS };
    let allowed = slippage + if fill.market == PERPS { 0 } else { MAX_FUTURES_BASIS_BPS };
    let is_near = |mark: &Price| {
        let mark = i128::from(mark.get());
        (i128::from(fill.price.get()) - mark) * fill.quantity.get().signum() * 10_000 <= allowed * mark
    };
    assert!(marks.iter().any(is_near), "more than {allowed} bps from {marks:?}: {fill:?}");
    adds_risk
}

fn events_of(receipt: &Value) -> Vec<Event> {
    let logs: Vec<Log> = serde_json::from_value(receipt["logs"].clone()).unwrap();
    logs.iter().filter_map(|log| Event::decode(&Contracts::TESTNET, log).unwrap()).collect()
}
