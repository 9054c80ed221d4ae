//! What the advised deposit sets aside for holding a short.

use hashpower_core::hedge::{Bitcoin, Extension};

use super::*;

/// The perpetual is quoted against a mark of $40, with funding capped at 1% a day.
fn with_funding(bid: &str, ask: &str) -> Exchange {
    let mut exchange = empty_exchange();
    exchange.funding = Funding { max_rate_bps: 100, period: DAY, updated_at: NOW, ..Funding::default() };
    place(&mut exchange, MAKER, Market::Perps, bid, 1_000);
    place(&mut exchange, MAKER, Market::Perps, ask, -1_000);
    exchange
}

fn on_the_perpetual(days: u16) -> Request {
    Request { extension: Some(Extension::Perp), ..request("1 PH", days) }
}

#[test]
fn the_deposit_survives_the_rise_after_funding() {
    let exchange = with_funding("39.79", "39.81");
    let plan = planned(&exchange, &on_the_perpetual(30));
    // Sold 0.525% below the mark, 30 contracts pay that much of $60 a day, for 15 days on average.
    assert_eq!(plan.collateral.reserve, usd("141.75"));

    let is_healthy_with = |deposit: Usdc| {
        let mut exchange = exchange.clone();
        exchange.credit(MINER, deposit.checked_sub(usd("100000000")).unwrap()).unwrap();
        send(&mut exchange, &plan).unwrap();
        exchange.now = Timestamp::new(NOW.get() + 15 * DAY);
        exchange.oracle.updated_at = exchange.now;
        exchange.credit(MINER, exchange.pending_funding(MINER).unwrap().negated()).unwrap();
        exchange.funding.updated_at = exchange.now;
        exchange.at_index(plan.collateral.risen_index).unwrap().is_healthy(MINER).unwrap()
    };
    assert!(is_healthy_with(plan.collateral.advised));
    assert!(!is_healthy_with(plan.collateral.advised.checked_sub(plan.collateral.reserve).unwrap()));
}

#[test]
fn funding_that_would_be_received_is_not_counted_on() {
    assert_eq!(planned(&with_funding("40.19", "40.21"), &on_the_perpetual(30)).collateral.reserve, Usdc::ZERO);
}

#[test]
fn what_a_halving_takes_until_the_index_falls_is_set_aside_and_counts_against_the_budget() {
    let bitcoin = Bitcoin { height: 1_050_000 - 100 * 144, block_time: NOW, epoch_started_at: None, average_fees: 0 };
    // At $60: the step of $30, on 15 contracts of the perpetual, or on the 30 that a stack is rolled into, with 10%
    // of margin for the 15 that the roll adds.
    for (extension, reserve) in [(Extension::Perp, "450"), (Extension::Stack, "990")] {
        let mut later = Request { extension: Some(extension), ..request("1 PH", 30) };
        later.period.start = Timestamp::new(NOW.get() + 120 * DAY);
        let exchange = quoted_exchange(100);
        let without =
            planned(&exchange, &Request { period: later.period.take(15), ..later.clone() }).collateral.advised;
        later.halving = Some(bitcoin.next_halving().unwrap());
        assert_eq!(planned(&exchange, &later).collateral.advised.checked_sub(without), Ok(usd(reserve)));
        assert!(planned(&exchange, &Request { budget: Some(without), ..later }).uncovered.budget > 5);
    }
}
