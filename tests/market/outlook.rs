//! `get_outlook`, and the warning of a large retarget that accounts and previews share with it.

use alloy_primitives::U256;
use alloy_sol_types::SolValue;
use hashpower_core::abi::{IBitcoinFeed, IFeed};
use hashpower_core::{Expiry, Market, Timestamp};
use hashpower_sandbox::{HASHPRICE_BTC_FEED, Options, Origin, SubgraphFaults, Version};
use serde_json::{Value, json};

use crate::support::{Fault, Rig};
use crate::world::{
    ALICE, BOB, FRONT, ONE, SECOND, START, cents, column, edit_views, empty, frozen, integer, is, place, seeded,
    warnings,
};

const DAY: u64 = 86_400;
const EPOCH_START: u64 = 480 * 2_016;
/// A fifth of a block's reward, beside a subsidy of 3.125 bitcoin.
const FEES: u64 = 78_125_000;

fn thin(seed: u64, version: Version) -> Rig {
    Rig::on(frozen(Options { origin: Origin::Thin { seed }, version, flow: Some(0), ..Options::default() }))
}

/// Empty books at an index of $40, with Bitcoin at `height` and every block of its epoch `pace` seconds apart.
fn bitcoin_at(height: u64, pace: u64) -> Rig {
    let rig = empty();
    rig.sandbox.set_price(cents(4000)).unwrap();
    let now = rig.sandbox.exchange().unwrap().now.get();
    let mined = height % 2_016;
    rig.host.intercept(move |seen| {
        edit_views(seen, move |call, result| {
            let words = |words: &[u64]| words.iter().flat_map(|word| U256::from(*word).abi_encode()).collect();
            if is::<IFeed::latestRoundDataCall>(call) && call.target == HASHPRICE_BTC_FEED {
                result.returnData = words(&[height, 1, now, now, height]);
            } else if is::<IBitcoinFeed::stateCall>(call) {
                result.returnData = words(&[height, 0, now - mined * pace, 0, now, height - mined, 0, 0]);
            } else if is::<IBitcoinFeed::avgFeesCall>(call) {
                result.returnData = words(&[FEES]);
            }
        })
    });
    rig
}

fn quote(rig: &Rig, market: Market, bid: u64, ask: u64) {
    let size = if market == Market::Perps { ONE } else { 1 };
    place(&rig.sandbox, BOB, market, bid, size);
    place(&rig.sandbox, BOB, market, ask, -size);
}

async fn outlook(rig: &Rig) -> Value {
    rig.call("get_outlook", json!({})).await
}

fn summary(result: &Value) -> &str {
    result["summary"].as_str().unwrap()
}

fn percent(value: &Value) -> f64 {
    value.as_str().unwrap().parse().unwrap()
}

#[tokio::test]
async fn every_figure_equals_a_hand_calculation() {
    // 1,600 blocks at 480 s: difficulty rises 25% in 416 blocks, so $40 becomes $32.
    let rig = bitcoin_at(EPOCH_START + 1_600, 480);
    quote(&rig, Market::Futures(FRONT), 3360, 3680);
    quote(&rig, Market::Futures(SECOND), 2048, 2112);
    quote(&rig, Market::Perps, 3990, 4018);
    let result = outlook(&rig).await;
    let now = rig.sandbox.exchange().unwrap().now.get();

    assert_eq!((&result["height"], &result["feeSharePercent"]), (&json!(969_280), &json!("20")));
    assert_eq!(result["difficulty"], "130000000000000");
    let retarget = json!({
        "blocksLeft": 416, "at": Timestamp::new(now + 416 * 480), "changePercent": "25", "errorPercent": "3.12",
        "hashpriceAfter": cents(3200), "counted": true,
    });
    assert_eq!(result["retarget"], retarget);
    // Fees are a fifth and stay, so three fifths remain.
    let at = Timestamp::new(now + 80_720 * 600);
    let halving = json!({"height": 1_050_000, "blocksLeft": 80_720, "at": at, "hashpriceAfter": cents(2400)});
    assert_eq!(result["halving"], halving);

    let row = |expiry: Expiry, bid, ask, premium: &str, bid_premium: &str, growth: Value| {
        json!({
            "expirationAt": expiry, "bid": cents(bid), "ask": cents(ask), "impliedHashprice": cents(3200),
            "premiumPercent": premium, "bidPremiumPercent": bid_premium, "breakEvenGrowthPercent": growth,
        })
    };
    assert_eq!(result["expiries"][0], row(FRONT, 3360, 3680, "10", "5", Value::Null));
    // Two more retargets come before the second expiry, and 32 / 1.25 / 1.25 is 20.48.
    assert_eq!(result["expiries"][1], row(SECOND, 2048, 2112, "-35", "-36", json!("25")));
    assert_eq!(result["expiries"][2]["bidPremiumPercent"], Value::Null);

    // The mid is 0.1% over the mark, so a short gets 4 cents a day: (39.90 + 1.20) / 32 is 1.2843.
    let perpetual = &result["perpetual"];
    assert_eq!([&perpetual["fundingPercentPerDay"], &perpetual["funding"]], ["0.1", "1200000"]);
    assert_eq!(perpetual["carryPercent"], "28.43");
    for fact in
        ["25% higher (give or take 3.12%)", "$32.00", "5% above", "36% below", "over 25% at each later", "$1.20"]
    {
        assert!(summary(&result).contains(fact), "{fact}: {}", summary(&result));
    }
}

#[tokio::test]
async fn a_bid_above_the_implied_price_and_funding_that_shorts_pay_are_told_with_their_signs() {
    let rig = bitcoin_at(EPOCH_START + 1_600, 600);
    quote(&rig, Market::Futures(SECOND), 6250, 6300);
    quote(&rig, Market::Perps, 3990, 4002);
    let result = outlook(&rig).await;
    // 40 / 0.8 / 0.8 is 62.50, and (39.90 - 1.20) / 40 is 0.9675.
    assert_eq!(result["expiries"][1]["breakEvenGrowthPercent"], "-20");
    for fact in ["to be unchanged", "gains unless difficulty falls over 20%", "pays $1.20", "ends 3.25% below"] {
        assert!(summary(&result).contains(fact), "{fact}: {}", summary(&result));
    }
}

#[tokio::test]
async fn an_early_estimate_is_shown_and_not_counted() {
    let rig = bitcoin_at(EPOCH_START + 100, 480);
    let early = outlook(&rig).await;
    assert_eq!((&early["retarget"]["changePercent"], &early["retarget"]["counted"]), (&json!("25"), &json!(false)));
    assert_eq!(early["expiries"][1]["impliedHashprice"], json!(cents(4000)));
    assert!(summary(&early).contains("too early") && !summary(&early).contains("$32"), "{early}");
    assert!(summary(&early).contains("No future has a bid"), "{early}");

    assert_eq!(outlook(&bitcoin_at(EPOCH_START + 100, 600)).await["retarget"]["counted"], false);

    let first_block = outlook(&bitcoin_at(EPOCH_START, 600)).await["retarget"].take();
    assert_eq!((&first_block["blocksLeft"], &first_block["changePercent"]), (&json!(2_016), &Value::Null));
}

#[tokio::test]
async fn a_halving_lowers_only_later_expiries_and_is_no_carry_for_a_short() {
    let rig = bitcoin_at(1_050_000 - 20 * 144, 600);
    quote(&rig, Market::Perps, 3990, 4010);
    let result = outlook(&rig).await;
    assert_eq!(column(&result["expiries"], "impliedHashprice")[..2], [json!(cents(4000)), json!(cents(2400))]);
    assert_eq!(result["perpetual"]["carryPercent"], Value::Null);
    assert!(warnings(&result).contains("across a halving"), "{result}");
}

#[tokio::test]
async fn accounts_previews_and_the_outlook_warn_of_a_retarget_that_is_both_large_and_near() {
    let order = json!({"wallet": ALICE, "venue": "perps", "price": "40000000", "quantity": "1000000"});
    for (mined, pace, is_due) in [(1_700, 540, true), (1_700, 660, true), (1_700, 590, false), (1_200, 540, false)] {
        let rig = bitcoin_at(EPOCH_START + mined, pace);
        for (tool, arguments) in
            [("get_outlook", json!({})), ("get_account", json!({"wallet": ALICE})), ("preview_order", order.clone())]
        {
            let warnings = warnings(&rig.call(tool, arguments).await);
            assert_eq!(warnings.contains("large difficulty retarget"), is_due, "{tool}, {mined} at {pace} s");
        }
    }
}

#[tokio::test]
async fn on_the_thin_market_the_retarget_comes_as_estimated() {
    for seed in 1..=3 {
        let rig = thin(seed, Version::default());
        let mut before = outlook(&rig).await;
        while !(200..=600).contains(&before["retarget"]["blocksLeft"].as_u64().unwrap()) {
            rig.sandbox.advance(2 * DAY).unwrap();
            before = outlook(&rig).await;
        }
        let retarget = &before["retarget"];
        let blocks_left = retarget["blocksLeft"].as_u64().unwrap();
        let retarget_height = before["height"].as_u64().unwrap() + blocks_left;
        let due = integer(&retarget["at"]) as u64;
        // Three standard deviations of the time that those blocks take.
        let leeway = 3 * 600 * blocks_left.isqrt();

        rig.sandbox.advance(due - leeway - rig.sandbox.exchange().unwrap().now.get()).unwrap();
        assert_eq!(outlook(&rig).await["difficulty"], before["difficulty"], "seed {seed}");
        rig.sandbox.advance(2 * leeway).unwrap();
        let after = outlook(&rig).await;
        assert!(after["height"].as_u64().unwrap() >= retarget_height, "seed {seed}");

        let change = (integer(&after["difficulty"]) as f64 / integer(&before["difficulty"]) as f64 - 1.0) * 100.0;
        let estimate = percent(&retarget["changePercent"]);
        assert!(change != 0.0 && (change - estimate).abs() < percent(&retarget["errorPercent"]), "{change} {retarget}");
    }
}

#[tokio::test]
async fn it_is_whole_short_and_one_round_on_old_and_new_contracts_while_prices_move() {
    for rig in [seeded(), thin(1, Version::default()), thin(1, Version::V6_5)] {
        let result = outlook(&rig).await;
        assert!(result.to_string().len() < 4_000, "{result}");
        for figure in
            ["/retarget/at", "/volatility/dailyPercent", "/expiries/2/premiumPercent", "/perpetual/carryPercent"]
        {
            assert!(result.pointer(figure).is_some_and(Value::is_string), "{figure}: {result}");
        }
    }
    let rig = thin(1, Version::default());
    let first = outlook(&rig).await;
    let opening = summary(&first).split(" Difficulty").next().unwrap();
    assert!(include_str!("../../docs/outlook.md").contains(opening), "docs/outlook.md should quote: {opening}");
    rig.sandbox.advance(3_600).unwrap();
    rig.host.take_requests();
    outlook(&rig).await;
    assert_eq!(rig.host.take_cost(), (2, 1));
}

/// The volatility of a history of closes, each so many days before today and in dollars.
async fn volatility_of(closes: impl Iterator<Item = (u64, u64)>) -> Value {
    let candle = |(days_ago, dollars): (u64, u64)| {
        let start = (START.get() / DAY - days_ago) * DAY * 1_000_000;
        let price = (dollars * 100_000_000).to_string();
        json!({
            "timestamp": start.to_string(), "open": price, "high": price, "low": price, "close": price,
            "sum": price, "count": "1",
        })
    };
    let candles: Value = closes.map(candle).collect();
    let history = Fault::edit_json(move |reply| reply["data"]["candles"] = candles.clone());
    let rig = empty();
    rig.host.intercept(move |seen| seen.subgraph().map(|_| history.clone()));
    let mut result = outlook(&rig).await;
    assert_eq!(result["volatility"].is_null(), warnings(&result).contains("too few to measure"), "{result}");
    result["volatility"].take()
}

#[tokio::test]
async fn volatility_counts_only_recent_moves_between_adjacent_days() {
    // Moves of +25% and -20% in turn, whose root mean square is 22.638%.
    let zigzag = |days_ago: u64| (days_ago, 40 + days_ago % 2 * 10);
    let expected = |days: u64, high: u64| json!({"days": days, "dailyPercent": "22.63", "monthlyPercent": "123.99", "low": cents(4000), "high": cents(high)});
    assert_eq!(volatility_of((1..=31).map(zigzag)).await, expected(30, 5000));
    assert_eq!(volatility_of((1..=9).map(zigzag).chain([(12, 90)])).await, expected(8, 9000));
    assert_eq!(volatility_of((1..=7).map(zigzag)).await, Value::Null);
    assert_eq!(volatility_of((40..=70).map(zigzag)).await, Value::Null);
}

#[tokio::test]
async fn with_the_subgraphs_down_only_the_volatility_is_missing() {
    let rig = thin(1, Version::V6_5);
    let whole = outlook(&rig).await;
    rig.sandbox.set_subgraph_faults(None, SubgraphFaults { down: true, lag: None }).unwrap();
    let result = outlook(&rig).await;
    for section in ["height", "retarget", "halving", "expiries", "perpetual"] {
        assert_eq!(result[section], whole[section], "{section}");
    }
    assert!(result["volatility"].is_null() && summary(&result).contains("volatility is unknown"), "{result}");
    assert!(warnings(&result).contains("oracles subgraph"), "{result}");
}

#[tokio::test]
async fn without_bitcoins_state_no_premium_is_made_up() {
    let rig = seeded();
    rig.host.intercept(|seen| {
        edit_views(seen, |call, result| {
            if is::<IBitcoinFeed::stateCall>(call) {
                result.returnData.clear();
            }
        })
    });
    let result = outlook(&rig).await;
    for gap in [
        "/height",
        "/retarget",
        "/expiries/0/impliedHashprice",
        "/expiries/0/premiumPercent",
        "/perpetual/carryPercent",
    ] {
        assert_eq!(result.pointer(gap), Some(&Value::Null), "{gap}");
    }
    assert!(result["expiries"][0]["bid"].is_string() && warnings(&result).contains("Bitcoin's state"), "{result}");
}

#[tokio::test]
async fn a_stale_oracle_is_named_and_a_long_dead_one_dates_no_retarget() {
    let rig = empty();
    rig.sandbox.advance(DAY).unwrap();
    let stale = outlook(&rig).await;
    assert!(summary(&stale).starts_with("Hashprice was $37.66 at the stale oracle's"), "{stale}");
    assert!(stale["perpetual"]["funding"].is_null() && stale["retarget"].is_object(), "{stale}");
    rig.sandbox.advance(14 * DAY).unwrap();
    let dead = outlook(&rig).await;
    assert!(dead["retarget"].is_null() && warnings(&dead).contains("two weeks"), "{dead}");
}
