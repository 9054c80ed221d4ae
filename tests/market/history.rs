//! Paging, filters and labels of trades, funding and the oracle's series.

use hashpower_core::{Action, BACKSTOP, Market, Quantity, Timestamp, Usdc};
use hashpower_sandbox::{Genesis, Sandbox};
use serde_json::{Value, json};

use crate::support::Rig;
use crate::world::{ALICE, BOB, CAROL, FRONT, ONE, SECOND, START, cents, column, empty, integer, place, seeded};

/// The rows of every page, where `list` points at the rows and their cursor is beside them.
async fn all_pages(rig: &Rig, tool: &str, mut arguments: Value, list: &str) -> Vec<Value> {
    let mut rows = Vec::new();
    loop {
        let page = rig.call(tool, arguments.clone()).await;
        let found = page.pointer(list).unwrap().as_array().unwrap();
        assert!(!found.is_empty(), "a cursor led to an empty page");
        rows.extend(found.iter().cloned());
        match page.pointer(&format!("{}/nextCursor", list.rsplit_once('/').unwrap().0)).unwrap() {
            Value::Null => return rows,
            cursor => arguments["cursor"] = cursor.clone(),
        }
    }
}

/// Nine matches in one second. Bob takes them all, and flips on most.
fn busy_second() -> Rig {
    let rig = empty();
    for round in 0..9 {
        let size = if round % 2 == 0 { round + 1 } else { -round - 1 } * ONE;
        place(&rig.sandbox, ALICE, Market::Perps, 3760 + round as u64, -size);
        place(&rig.sandbox, BOB, Market::Perps, 3760 + round as u64, size);
    }
    rig
}

#[tokio::test]
async fn pages_of_trades_that_share_a_timestamp_lose_and_repeat_nothing() {
    let rig = busy_second();
    for filter in
        [json!({}), json!({"perMatch": true}), json!({"wallet": ALICE}), json!({"wallet": BOB, "perMatch": true})]
    {
        let with_first = |first: u32| {
            let mut arguments = filter.clone();
            (arguments["venue"], arguments["first"]) = ("perps".into(), first.into());
            arguments
        };
        let whole = all_pages(&rig, "get_trades", with_first(100), "/trades").await;
        for first in [1, 3] {
            assert_eq!(all_pages(&rig, "get_trades", with_first(first), "/trades").await, whole, "{filter}");
        }
    }
}

#[tokio::test]
async fn one_row_per_match_adds_up_to_the_volume() {
    let rig = busy_second();
    let matches = rig.call("get_trades", json!({"venue": "perps", "perMatch": true})).await["trades"].take();
    assert_eq!(column(&matches, "user"), vec![json!(BOB); 9]);
    let notional = |row: &Value| integer(&row["price"]) * integer(&row["quantity"]).abs() / ONE;
    let volume = rig.call("get_market_stats", json!({})).await["perps"]["totalVolume"].take();
    assert_eq!(matches.as_array().unwrap().iter().map(notional).sum::<i128>(), integer(&volume));
}

#[tokio::test]
async fn trades_filter_by_time_and_expiry() {
    let rig = empty();
    for (expiry, price) in [(FRONT, 3701), (SECOND, 3702), (FRONT, 3703)] {
        place(&rig.sandbox, ALICE, Market::Futures(expiry), price, 1);
        place(&rig.sandbox, BOB, Market::Futures(expiry), price, -1);
        rig.sandbox.advance(100).unwrap();
    }
    let middle = START.get() + 100;
    for (mut filter, prices) in [
        (json!({"expirationAt": FRONT}), vec![3703, 3701]),
        (json!({"since": middle}), vec![3703, 3702]),
        (json!({"until": middle}), vec![3702, 3701]),
        (json!({"since": middle, "until": middle, "expirationAt": FRONT}), vec![]),
    ] {
        (filter["venue"], filter["perMatch"]) = ("futures".into(), true.into());
        let found = column(&rig.call("get_trades", filter.clone()).await["trades"], "price");
        assert_eq!(found, prices.into_iter().map(|price| json!(cents(price))).collect::<Vec<_>>(), "{filter}");
    }
}

#[tokio::test]
async fn a_wallets_trades_show_fees_pnl_orders_and_settlement() {
    let (rig, market) = (empty(), Market::Futures(FRONT));
    place(&rig.sandbox, ALICE, market, 3768, 2);
    let sale = place(&rig.sandbox, BOB, market, 3768, -2);
    rig.sandbox.mine_at(Timestamp::new(FRONT.get())).unwrap();
    rig.sandbox.set_price(cents(3600)).unwrap();
    rig.sandbox.act(BOB, &Action::Settle { positions: vec![(BOB, FRONT)] }).unwrap();

    let trades = rig.call("get_trades", json!({"venue": "futures", "wallet": BOB})).await["trades"].take();
    assert_eq!(column(&trades, "tag"), [Value::Null, Value::Null]);
    assert_eq!(column(&trades, "isSettlement"), [json!(true), Value::Null]);
    assert_eq!(column(&trades, "realizedPnl"), ["3360000", "0"]);
    assert_eq!(column(&trades, "tradingFee"), ["0", "75360"]);
    assert_eq!(column(&trades, "orderIds"), [json!([]), json!([sale])]);
    assert_eq!(column(&trades, "side"), ["buy", "sell"]);
}

#[tokio::test]
async fn a_liquidation_and_its_backstop_row_are_tagged() {
    let (rig, user) = (empty(), alloy_primitives::Address::repeat_byte(0x4d));
    rig.sandbox.deposit(user, Usdc::new(6_000_000)).unwrap();
    place(&rig.sandbox, ALICE, Market::Perps, 3766, -ONE);
    place(&rig.sandbox, user, Market::Perps, 3766, ONE);
    rig.sandbox.advance(1).unwrap();
    rig.sandbox.set_price(cents(3300)).unwrap();
    assert_eq!(rig.call("get_margin_status", json!({"wallet": user})).await["isHealthy"], false);
    rig.sandbox
        .act(CAROL, &Action::LiquidatePosition { market: Market::Perps, user, size: Quantity::new(ONE) })
        .unwrap();
    for (wallet, tag) in [(user, "liquidation"), (BACKSTOP, "backstop")] {
        assert_eq!(rig.call("get_trades", json!({"venue": "perps", "wallet": wallet})).await["trades"][0]["tag"], tag);
    }
}

#[tokio::test]
async fn funding_updates_and_a_wallets_settlements_page_separately() {
    let rig = empty();
    place(&rig.sandbox, ALICE, Market::Perps, 3750, 9 * ONE);
    place(&rig.sandbox, CAROL, Market::Perps, 3771, -ONE);
    place(&rig.sandbox, BOB, Market::Perps, 3750, -ONE);
    for _ in 0..25 {
        rig.sandbox.advance(200).unwrap();
        place(&rig.sandbox, BOB, Market::Perps, 3000, 1);
    }
    let arguments = json!({"wallet": BOB, "first": 7});
    for list in ["/updates", "/wallet/settlements"] {
        let times = column(&all_pages(&rig, "get_funding", arguments.clone(), list).await.into(), "timestamp");
        assert_eq!(
            times,
            (1..=25).rev().map(|step| json!(Timestamp::new(START.get() + 200 * step))).collect::<Vec<_>>()
        );
    }
    let recent = all_pages(&rig, "get_funding", json!({"since": START.get() + 4_600}), "/updates").await;
    assert_eq!(recent.len(), 3);
}

#[tokio::test]
async fn oracle_history_pages_within_a_stretch_of_time() {
    let rig = seeded();
    let now = rig.sandbox.exchange().unwrap().now.get();
    for (interval, list, span) in
        [("tick", "/points", 20_000), ("hour", "/candles", 50_000), ("day", "/candles", 900_000)]
    {
        let (since, until) = (now - 200_000 - span, now - 200_000);
        let with_first = |first| json!({"interval": interval, "since": since, "until": until, "first": first});
        let whole = all_pages(&rig, "get_oracle_history", with_first(200), list).await;
        assert_eq!(rig.host.take_cost().1, 1);
        assert!(whole.len() > 4);
        assert!(whole.iter().all(|row| (since.into()..=until.into()).contains(&integer(&row["timestampUnix"]))));
        assert_eq!(all_pages(&rig, "get_oracle_history", with_first(4), list).await, whole);
        rig.host.take_requests();
    }
}

#[tokio::test]
async fn the_running_candle_is_kept_on_a_chain_that_is_behind_the_hosts_clock() {
    let now = Timestamp::new(1_700_000_000);
    let rig = Rig::on(Sandbox::from_genesis(Genesis::new(now, FRONT)).unwrap());
    let candles = rig.call("get_oracle_history", json!({"until": now})).await["candles"].take();
    assert_eq!(column(&candles, "close"), ["3766413350"]);
}

/// graph-node applies the filter to the running period's ticks, which the sandbox does not.
#[tokio::test]
async fn a_stretch_of_time_never_cuts_into_the_running_candle() {
    let rig = empty();
    let now = START.get();
    let (today, tomorrow) = (now / 86_400 * 86_400, (now / 86_400 + 1) * 86_400);
    assert!(now > today + 1);
    for (since, until, has_today) in [(today, today + 1, true), (today - 1, now, true), (today + 1, now, false)] {
        for clock in [now, tomorrow] {
            rig.host.set_time(clock);
            let result =
                rig.call("get_oracle_history", json!({"interval": "day", "since": since, "until": until})).await;
            assert_eq!(result["candles"].as_array().unwrap().len(), usize::from(has_today));
            let requests = rig.host.take_requests();
            let running: Vec<_> = requests.iter().filter(|seen| seen.body.to_string().contains("current")).collect();
            assert_eq!(running.len(), usize::from(has_today), "{since} {until}");
            for seen in running {
                let bound = |name: &str| integer(&seen.body["variables"]["candles"][name]) / 1_000_000;
                assert!(bound("timestamp_gte") <= today.into() && bound("timestamp_lte") >= now.into());
            }
        }
    }
}

#[tokio::test]
async fn ticks_that_share_a_timestamp_page_by_id() {
    let rig = empty();
    for price in 3700..3712 {
        rig.sandbox.set_price(cents(price)).unwrap();
    }
    let ticks = all_pages(&rig, "get_oracle_history", json!({"interval": "tick", "first": 5}), "/points").await;
    let values: Vec<i128> = ticks.iter().take(12).map(|tick| integer(&tick["value"]) / 1_000_000).collect();
    assert_eq!(values, (3700..3712).rev().collect::<Vec<_>>());
}

#[tokio::test]
async fn a_foreign_cursor_or_a_backward_stretch_is_refused_unsent() {
    let rig = seeded();
    for (tool, arguments, field) in [
        ("get_trades", json!({"venue": "perps", "cursor": "1798844400000000_"}), "cursor"),
        ("get_trades", json!({"venue": "perps", "cursor": "1_0x\" }) { id }"}), "cursor"),
        ("get_funding", json!({"cursor": "w1_0xab"}), "cursor"),
        ("get_oracle_history", json!({"cursor": "1798844375_0xab"}), "cursor"),
        ("get_oracle_history", json!({"since": 20, "until": 10}), "since"),
    ] {
        assert!(rig.call_err(tool, arguments).await.cause.contains(field));
    }
    assert_eq!(rig.host.take_cost(), (0, 0));
}
