//! Books, funding, dates and statistics, held against the exchange's own state.

use hashpower_core::{Action, Market, Side, Timestamp, Venue};
use proptest::prelude::{Rng, RngExt};
use proptest::test_runner::{RngAlgorithm, TestRng};
use serde_json::{Value, json};

use crate::support::{Fault, Rig};
use crate::world::{ALICE, BOB, CAROL, FRONT, ONE, cents, column, empty, place, warnings};

fn assert_is_the_exchanges_book(rig: &Rig, market: Market, book: &Value, depth: usize) {
    let exchange = rig.sandbox.exchange().unwrap();
    for (side, key) in [(Side::Buy, "bids"), (Side::Sell, "asks")] {
        let level = |(price, level): (_, &hashpower_core::Level)| json!({"price": price, "quantity": level.size, "orderCount": level.queue.len(), "subgraphQuantity": level.size});
        let levels = || exchange.book(market).levels(side).map(level);
        assert_eq!(book[key], Value::from_iter(levels().take(depth)));
        assert_eq!(book["subgraphExtra"][key], Value::from_iter(levels().skip(depth).take(depth.min(3))));
    }
    assert_eq!(book["mid"], json!(exchange.book(market).mid()));
}

#[tokio::test]
async fn the_book_is_the_exchanges_after_any_orders() {
    let (rig, mut random) = (empty(), TestRng::from_seed(RngAlgorithm::ChaCha, &[11; 32]));
    for market in [Market::Perps, Market::Futures(FRONT)] {
        for _ in 0..40 {
            for _ in 0..random.random_range(1..4) {
                let trader = [ALICE, BOB, CAROL][random.random_range(0..3)];
                let (side, reach) = (if random.random() { 1 } else { -1 }, [6, 400][random.random_range(0..2)]);
                let price = 3766 - side * random.random_range(-2..reach);
                let size = random.random_range(1..9) * market.venue().one_contract().get();
                place(&rig.sandbox, trader, market, price.try_into().unwrap(), side * size);
            }
            let depth = [1, 5, 50][random.next_u32() as usize % 3];
            let arguments = json!({"venue": market.venue(), "expirationAt": market.expiry(), "maxLevels": depth});
            assert_is_the_exchanges_book(&rig, market, &rig.call("get_orderbook", arguments).await, depth);
        }
    }
}

#[tokio::test]
async fn the_best_levels_of_a_full_book_keep_their_counts() {
    let rig = empty();
    for step in 0..200 {
        let trader = [ALICE, BOB, CAROL, ALICE, BOB, CAROL][step % 6];
        place(&rig.sandbox, trader, Market::Perps, 3800 + step as u64, -ONE);
    }
    place(&rig.sandbox, ALICE, Market::Perps, 3700, ONE);
    let book = rig.call("get_orderbook", json!({"venue": "perps", "maxLevels": 50})).await;
    assert_is_the_exchanges_book(&rig, Market::Perps, &book, 50);
    assert_eq!(book["truncated"], true);
}

#[tokio::test]
async fn a_level_that_only_the_subgraph_has_is_not_shown() {
    let rig = empty();
    place(&rig.sandbox, ALICE, Market::Perps, 3700, ONE);
    rig.host.intercept(|seen| {
        let gone = |price| json!({"price": cents(price), "totalQuantity": "5", "orderCount": 1});
        seen.subgraph().map(|_| Fault::edit_json(move |reply| reply["data"]["bids"] = json!([gone(3750), gone(3600)])))
    });
    let book = rig.call("get_orderbook", json!({"venue": "perps", "maxLevels": 1})).await;
    assert_eq!(
        book["bids"],
        json!([{"price": "37000000", "quantity": "1000000", "orderCount": null, "subgraphQuantity": null}])
    );
    assert_eq!(book["subgraphExtra"], json!({"bids": [], "asks": []}));
}

#[tokio::test]
async fn an_empty_book_has_no_prices_and_an_unlisted_one_says_so() {
    let rig = empty();
    let book = rig.call("get_orderbook", json!({"venue": "futures", "expirationAt": FRONT.get() + 1})).await;
    assert_eq!([&book["bestBid"], &book["spread"], &book["mid"]], [&Value::Null; 3]);
    assert_eq!((&book["askDepth"], &book["truncated"]), (&json!("0"), &json!(false)));
    assert!(warnings(&book).contains("not a listed expiry") && warnings(&book).contains(&FRONT.date()));
    assert!(rig.call_err("get_orderbook", json!({"venue": "futures"})).await.cause.contains("expirationAt"));
}

#[tokio::test]
async fn the_funding_rate_is_what_a_day_really_costs() {
    let rig = empty();
    place(&rig.sandbox, ALICE, Market::Perps, 3750, 2 * ONE);
    place(&rig.sandbox, BOB, Market::Perps, 3750, -ONE);
    assert_eq!(rig.call("get_funding", json!({})).await["currentRate"]["percentPerDay"], "0");

    place(&rig.sandbox, CAROL, Market::Perps, 3771, -ONE);
    let funding = rig.call("get_funding", json!({})).await;
    assert_eq!(funding["currentRate"]["ratePerDay"], "-1460435475305363");
    assert_eq!(funding["currentRate"]["percentPerDay"], "-0.146043");
    assert!(funding["summary"].as_str().unwrap().contains("shorts pay"));

    rig.sandbox.advance(86_400).unwrap();
    rig.sandbox.set_price(cents(3766)).unwrap();
    let owed = rig.call("get_funding", json!({"wallet": ALICE})).await;
    assert_eq!(owed["wallet"]["pendingFunding"], funding["currentRate"]["usdcPerContractPerDay"]);
}

#[tokio::test]
async fn dates_follow_the_blocks_clock_and_recent_settlements_stay_in_view() {
    let rig = empty();
    rig.sandbox.mine_at(Timestamp::new(FRONT.get())).unwrap();
    let dates = rig.call("get_expirations", json!({})).await;
    assert_eq!((&dates["now"], column(&dates["expired"], "expirationAt")), (&json!(FRONT), vec![json!(FRONT)]));
    assert_eq!(column(&dates["tradable"], "tradable"), [true; 3]);

    rig.sandbox.set_price(cents(4000)).unwrap();
    for earlier in 0..60 {
        let expiry = hashpower_core::Expiry::new(FRONT.get() - earlier);
        rig.sandbox.act(ALICE, &Action::RecordSettlementPrice { expiry }).unwrap();
    }
    let dates = rig.call("get_expirations", json!({})).await;
    assert_eq!(dates["expired"][0]["settlementPrice"], "40000000");
    assert_eq!(
        (&dates["subgraphExpirations"][49]["expirationAt"], &dates["hasEarlier"]),
        (&json!(FRONT), &json!(true))
    );
}

#[tokio::test]
async fn fees_and_the_fee_pot_are_the_chains() {
    let rig = empty();
    place(&rig.sandbox, ALICE, Market::Futures(FRONT), 3768, 2);
    place(&rig.sandbox, BOB, Market::Futures(FRONT), 3768, -2);
    let stats = rig.call("get_market_stats", json!({})).await;
    assert_eq!([&stats["futures"]["collectedFeesBalance"], &stats["futures"]["totalVolume"]], ["75360", "75360000"]);
    assert_eq!(stats["perps"]["makerFeeBps"], rig.sandbox.exchange().unwrap().fees(Venue::Perps).maker_bps);
    assert_eq!(stats["perps"]["marketPrice"], "37660000");
}
