//! What a real block can hold and the sandbox's cannot: several transactions, and halving drift.

use alloy_primitives::B256;
use hashpower_core::statement::*;
use hashpower_core::*;

const PLACE: Place = Place { time: Timestamp::new(100), block: 7 };
const TERMS: Terms = Terms {
    start: Timestamp::new(100),
    end: Place { time: Timestamp::new(200), block: 0 },
    vault_from: Some(Timestamp::ZERO),
    vault_through: u64::MAX,
    logs_shortfalls_from: Some(Timestamp::ZERO),
};

fn dollars(amount: i128) -> Usdc {
    Usdc::new(amount * 1_000_000)
}

fn record(transaction: u8, log: Option<u32>, fact: Fact) -> Record {
    Record { place: PLACE, transaction: Some(B256::repeat_byte(transaction)), log: log.map(|log| (log, 0)), fact }
}

fn change(kind: ChangeKind, price: u64, contracts: i128, after: i128) -> Fact {
    Fact::Change(Change {
        market: Market::Perps,
        kind,
        price: Price::new(price * 1_000_000),
        quantity: Quantity::new(contracts * 1_000_000),
        after: Quantity::new(after * 1_000_000),
        fee: Usdc::ZERO,
    })
}

fn entries(block: &[Record]) -> Vec<(EntryKind, Option<Usdc>)> {
    let mut books = Books::new();
    let entries = [books.post(&TERMS, PLACE, block).unwrap(), books.post(&TERMS, TERMS.end, &[]).unwrap()].concat();
    assert!(!books.lacks_history_of(Venue::Perps));
    entries.iter().map(|entry| (entry.kind, entry.amount)).collect()
}

#[test]
fn a_liquidation_between_two_fills_of_a_block_is_posted_between_them_in_whatever_order_the_rows_come() {
    // Long 10 at $40, 6 liquidated at $30, 4 more bought at $20, and all 8 sold at $35, which cost $30 each.
    let mut block = vec![
        record(1, Some(1), change(ChangeKind::TakerFill, 40, 10, 10)),
        record(2, None, change(ChangeKind::Liquidation(dollars(-60)), 30, -6, 4)),
        record(2, Some(4), Fact::Payment(dollars(-60))),
        record(3, Some(256), change(ChangeKind::MakerFill, 20, 4, 8)),
        record(4, Some(300), Fact::Payment(dollars(40))),
        record(4, Some(301), change(ChangeKind::TakerFill, 35, -8, 0)),
    ];
    let expected = [
        (EntryKind::TakerFill, 0),
        (EntryKind::Liquidation, -60),
        (EntryKind::MakerFill, 0),
        (EntryKind::TakerFill, 40),
    ];
    for _ in 0..block.len() {
        block.rotate_left(1);
        assert_eq!(entries(&block), expected.map(|(kind, amount)| (kind, Some(dollars(amount)))));
    }
}

#[test]
fn drift_moves_no_money_until_the_position_is_reduced() {
    let block = [
        record(1, Some(1), change(ChangeKind::TakerFill, 40, 10, 10)),
        record(2, Some(2), Fact::Drift(dollars(50))),
        record(2, Some(3), Fact::Payment(dollars(5))),
        record(2, Some(4), change(ChangeKind::TakerFill, 36, -5, 5)),
    ];
    assert_eq!(entries(&block), [Usdc::ZERO, dollars(5)].map(|amount| (EntryKind::TakerFill, Some(amount))));
}
