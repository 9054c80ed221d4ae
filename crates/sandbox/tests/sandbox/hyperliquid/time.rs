//! Funding, the price behind the index, history and restarts.

use std::path::Path;

use hashpower_core::abi::IFeed;
use hashpower_sandbox::{BTC_USD_FEED, Options, Origin};
use serde_json::json;

use super::*;
use crate::replay::replaying;
use crate::support::{rpc, view};

fn thin() -> Options {
    Options { origin: Origin::Thin { seed: 1 }, frozen: true, ..Options::default() }
}

#[tokio::test]
async fn funding_is_paid_on_the_hour_and_merged_by_day_once_it_is_old() {
    let sandbox = sandbox();
    let alice = Trader::short(&sandbox, "50045").await;
    sandbox.advance(HOUR - 1).unwrap();
    assert_eq!(alice.read().equity, usd("50000"));
    sandbox.advance(1).unwrap();
    assert_eq!(alice.read().equity, usd("50001.25"));
    sandbox.hyperliquid().set_funding(of("-0.0001")).unwrap();
    sandbox.advance(HOUR).unwrap();
    assert_eq!(Vec::from_iter(alice.funding().iter().map(|it| it.received)), ["1.25", "-10"].map(usd));
    let rates = sandbox.hyperliquid().all(info::funding_rates(Millis(alice.now().0 - 1_000 * HOUR), FOREVER)).unwrap();
    assert_eq!(Vec::from_iter(rates.iter().map(|hour| hour.rate)), [Rate::NEUTRAL_FUNDING, of("-0.0001")]);

    sandbox.advance(10 * DAY).unwrap();
    let payments = alice.funding();
    assert_eq!(
        (payments[1].time.0 % (1_000 * DAY), payments[1].merged, payments[1].received),
        (0, Some(24), usd("-240"))
    );
    assert_eq!(payments.last().unwrap().merged, None);
    alice.assert_history_adds_up();
    assert!(sandbox.advance(801 * DAY).unwrap_err().to_string().contains("at most 800 days"));
}

#[tokio::test]
async fn its_price_is_the_feeds_and_a_short_is_carried_through_180_days() {
    let sandbox = Sandbox::start(thin()).unwrap();
    let alice = Trader::funded(&sandbox, ALICE, "1000000");
    sandbox.hyperliquid().trade(ALICE, of("-3")).unwrap();
    for _ in 0..6 {
        sandbox.advance(30 * DAY).unwrap();
        let feed = view(&sandbox, BTC_USD_FEED, IFeed::latestRoundDataCall).await.unwrap().answer.as_i64();
        assert!(alice.ask(info::market()).mark.get().abs_diff(i128::from(feed) / 100) <= 500_000);
    }
    let payments = alice.funding();
    assert_eq!(payments.iter().map(|payment| payment.merged.unwrap_or(1)).sum::<u32>(), 180 * 24);
    assert_ne!(payments[1].received, payments[2].received);
    alice.assert_history_adds_up();
}

#[tokio::test]
async fn in_a_replay_a_stop_fires_on_its_own_day_within_one_advance() {
    let folder = tempfile::tempdir().unwrap();
    let sandbox = Sandbox::start(replaying(folder.path(), Origin::Thin { seed: 1 }, "2024-03-05")).unwrap();
    let alice = Trader::funded(&sandbox, ALICE, "100000");
    assert_eq!(alice.ask(info::market()).mark, of("60500"));
    sandbox.hyperliquid().trade(ALICE, of("-1")).unwrap();
    alice.act(trigger(Tpsl::Sl, "61000", "63000")).await;
    sandbox.advance(20 * DAY).unwrap();
    let [sold, bought] = &alice.fills()[..] else { panic!() };
    assert_eq!((bought.time, bought.price), (sold.time.plus(5_000 * DAY), of("61001")));
    assert_eq!(alice.ask(info::market()).mark, of("62500"));
    let days = alice.ask(info::days(sold.time, sold.time.plus(1_000 * DAY)));
    assert_eq!(Vec::from_iter(days.iter().map(|day| day.close)), ["60500", "60600"].map(of));

    // A price that is set lasts for the day, as the hashprice that moves with it does.
    set_price(&sandbox, "70000");
    sandbox.advance(HOUR).unwrap();
    assert_eq!(alice.ask(info::market()).mark, of("70000"));
}

#[tokio::test]
async fn only_the_latest_ten_thousand_fills_can_be_read() {
    let sandbox = sandbox();
    let alice = Trader::funded(&sandbox, ALICE, "1000000");
    for _ in 0..11 {
        let orders = vec![limit("-0.00011", "99000", Tif::Ioc); 1_000];
        alice.act(Action::Order { orders, grouping: Grouping::Na }).await;
        sandbox.advance(1).unwrap();
    }
    let fills = alice.fills();
    assert_eq!((fills.len(), fills[0].start_position), (Fill::KEPT, of("-0.11")));
}

/// All that it says of Alice.
fn everything(alice: &Trader<'_>) -> String {
    let open = (alice.ask(info::open_orders(ALICE)), alice.ask(info::api_wallets(ALICE)), alice.ask(info::market()));
    format!("{:?}", (alice.read(), open, alice.fills(), alice.funding(), alice.ledger(), alice.state_of(1)))
}

fn kept_in(path: &Path) -> Options {
    Options { state: Some(path.into()), ..thin() }
}

#[tokio::test]
async fn a_restart_keeps_everything_before_and_after_a_checkpoint() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("state");
    let mut sandbox = Sandbox::start(kept_in(&path)).unwrap();
    let alice = Trader::funded(&sandbox, ALICE, "100000");
    sandbox.hyperliquid().trade(ALICE, of("-0.5")).unwrap();
    alice.act(trigger(Tpsl::Sl, "500000", "510000")).await;
    for blocks in [0, 10_000] {
        let alice = Trader::of(&sandbox, ALICE);
        sandbox.advance(DAY / 2).unwrap();
        let spent = alice.request(placing(named(limit("0.01", "30000", Tif::Gtc), 1)));
        assert!(matches!(alice.send(spent.clone()).await, Status::Resting { .. }));
        for _ in 0..3 {
            rpc(&sandbox, "anvil_mine", json!([blocks])).await;
        }
        let before = everything(&alice);
        drop(sandbox);
        sandbox = Sandbox::start(kept_in(&path)).unwrap();
        let alice = Trader::of(&sandbox, ALICE);
        assert_eq!(everything(&alice), before);
        assert_eq!(refused(alice.send(spent).await).reason, Reason::Nonce);
    }
    assert!(std::fs::read_to_string(&path).unwrap().lines().next().unwrap().contains(r#"{"hyperliquid":"#));
}

/// The sample holds a deposit, a withdrawal, a short with a stop, a resting order, a rejected one and 25 hours.
#[tokio::test]
async fn a_stored_state_of_format_3_opens_whole() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("state");
    std::fs::write(&path, include_str!("../../samples/state-3.jsonl")).unwrap();
    let origin = Origin::Genesis(genesis().into());
    let sandbox = Sandbox::start(Options { origin, state: Some(path), ..Options::default() }).unwrap();
    let alice = Trader::of(&sandbox, ALICE);
    assert_eq!((alice.read().equity, alice.ask(info::open_orders(ALICE)).len()), (usd("50031.25"), 2));
    assert_eq!(alice.state_of(2), Some(OrderState::Rejected("iocCancelRejected".into())));
    assert_eq!(alice.act(Action::Noop).await, Status::Success);
    set_price(&sandbox, "110000");
    assert_eq!(alice.read().size(), Size::ZERO);
    alice.assert_history_adds_up();
}
