//! Following the results of rolls through a wallet's history.

use alloy_primitives::B256;
use hashpower_core::hedge::{Carried, PositionChange};

use super::*;

/// A trade with a fee of $1, in a transaction that has its block to itself.
fn trade(block: u8, expiry: u64, quantity: i128, after: i128, realized: &str) -> PositionChange {
    PositionChange {
        block: block.into(),
        transaction: B256::repeat_byte(u8::MAX - block),
        expiry: month(expiry).expiry().unwrap(),
        quantity: Quantity::new(quantity),
        position_after: Quantity::new(after),
        realized: usd(realized),
        fee: usd("1"),
        is_trade: true,
    }
}

/// Sells 20, rolls 10 of them for $100 after fees, and rolls 5 of those again for $20 more.
fn two_rolls() -> Vec<PositionChange> {
    vec![
        trade(1, 0, -20, -20, "0"),
        trade(2, 0, 10, -10, "102"),
        trade(2, 1, -10, -10, "0"),
        trade(3, 1, 5, -5, "22"),
        trade(3, 2, -5, -5, "0"),
    ]
}

/// What each expiry carries, for a wallet that is short so many contracts in each.
fn carried(changes: &[PositionChange], shorts: [i128; 3]) -> [Option<Usdc>; 3] {
    let mut exchange = quoted_exchange(100);
    for (number, contracts) in (0..).zip(shorts) {
        place(&mut exchange, MINER, month(number), "40", -contracts);
    }
    let carried = Carried::from_history(changes, exchange.account(MINER)).unwrap();
    [0, 1, 2].map(|number| carried.result_in(month(number)))
}

fn known(dollars: [&str; 3]) -> [Option<Usdc>; 3] {
    dollars.map(|text| Some(usd(text)))
}

#[test]
fn a_result_follows_its_contracts_through_a_chain_of_rolls_even_within_one_block() {
    assert_eq!(carried(&two_rolls(), [10, 5, 5]), known(["0", "50", "70"]));
    let one_block: Vec<_> = two_rolls().into_iter().map(|change| PositionChange { block: 1, ..change }).collect();
    assert_eq!(carried(&one_block, [10, 5, 5]), known(["0", "50", "70"]));
}

#[test]
fn contracts_that_are_closed_or_liquidated_take_their_share_away() {
    let mut changes = two_rolls();
    changes.push(trade(4, 2, 1, -4, "999"));
    changes.push(PositionChange { is_trade: false, ..trade(5, 1, 2, -3, "999") });
    changes.push(trade(5, 2, -2, -6, "0"));
    assert_eq!(carried(&changes, [10, 3, 6]), known(["0", "30", "56"]));
}

#[test]
fn only_the_contracts_that_are_sold_again_later_are_rolled() {
    let mut changes = two_rolls();
    changes.extend([trade(4, 0, 8, -2, "81"), trade(4, 1, -2, -7, "0")]);
    changes.extend([trade(5, 2, 1, -4, "999"), trade(5, 0, -1, -3, "0")]);
    assert_eq!(carried(&changes, [3, 7, 4]), known(["0", "69", "56"]));
}

#[test]
fn a_history_that_starts_late_or_ends_early_leaves_the_result_unknown() {
    assert_eq!(carried(&two_rolls()[1..], [10, 5, 5]), [None; 3]);
    assert_eq!(carried(&two_rolls()[..3], [10, 5, 5]), [Some(Usdc::ZERO), None, None]);
}
