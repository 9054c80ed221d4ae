//! Calls for many different wallets share a few subgraph replies, and answer as if each had asked for itself.

use alloy_primitives::Address;
use hashpower_core::*;
use hashpower_sandbox::{Lag, Options, Origin, Sandbox, SubgraphFaults, Version};
use serde_json::{Value, json};

use crate::support::{Fault, Rig, Seen};
use crate::world::*;

/// Of Goldsky's 50 requests in 10 s, what wallet calls may take from one instance.
const SUBGRAPH_BUDGET: usize = 25;

fn wallet(number: u16) -> Address {
    Address::left_padding_from(&[[0xaa, 0xaa], number.to_be_bytes()].concat())
}

/// A server with the default settings.
fn sharing(rig: &Rig) -> Rig {
    Rig::with_variables(rig.sandbox.clone(), &[("HASHPOWER_SHARE_MS", "")])
}

/// One that has had more wallet calls than it may ask the subgraphs about one by one.
async fn busy(rig: &Rig) -> Rig {
    let rig = sharing(rig);
    for number in 0..6 {
        rig.call("get_account", json!({ "wallet": wallet(number) })).await;
    }
    rig.host.take_requests();
    rig
}

/// Gives the wallet a short and a resting bid in each market, and returns the last bid's id.
fn trade(sandbox: &Sandbox, trader: Address, markets: [Market; 2]) -> OrderId {
    sandbox.deposit(trader, dollars(1_000)).unwrap();
    for market in markets {
        let size = if market == Market::Perps { 100_000 } else { 1 };
        for order in [intent(market, 2_500, -size), intent(market, 2_000, size)] {
            sandbox.act(trader, &Action::Place(order)).unwrap();
        }
    }
    sandbox.exchange().unwrap().account(trader).order_ids(markets[1])[0]
}

fn calls(trader: Address, front: Market, resting: OrderId) -> Vec<(&'static str, Value)> {
    let own = |more| with(more, json!({ "wallet": trader }));
    vec![
        ("get_account", own(json!({}))),
        ("get_positions", own(json!({}))),
        ("preview_order", own(on(front, json!({ "quantity": 2, "price": "60000000" })))),
        ("simulate_order", own(on(Market::Perps, json!({ "quantity": -100_000, "price": "30000000" })))),
        ("plan_hedge", own(json!({ "hashrate": "0.2 PH/s", "days": 30 }))),
        ("build_close_tx", own(json!({}))),
        ("build_cancel_tx", own(json!({}))),
        ("build_modify_tx", own(json!({ "venue": "futures", "orderId": resting, "price": "21000000" }))),
        ("build_withdraw_tx", own(json!({}))),
        ("stress_account", own(json!({}))),
    ]
}

fn names(seen: &Seen, trader: Address) -> bool {
    seen.subgraph().is_some() && seen.body.to_string().contains(&format!("{trader:#x}"))
}

/// Ten seconds of calls, two for each wallet. `WALLETS=1000` makes that 200 a second.
#[tokio::test]
async fn ten_seconds_of_calls_for_different_wallets_stay_within_the_subgraphs_limit() {
    let wallets: u16 = std::env::var("WALLETS").map_or(40, |count| count.parse().unwrap());
    let deep = || Origin::Seeded { seed: 5, scale: 1 };
    for (origin, version) in
        [(deep(), Version::V6_19), (deep(), Version::V6_5), (Origin::Thin { seed: 5 }, Version::V6_7)]
    {
        let witness = Rig::on(Sandbox::start(Options { origin, version, frozen: true, ..Options::default() }).unwrap());
        let front = witness.sandbox.exchange().unwrap().open_markets()[0];
        let mut all = Vec::new();
        for number in 0..wallets {
            // The thin market's bids would not take a short from each.
            let trader = wallet(number);
            let resting = if number < 20 {
                trade(&witness.sandbox, trader, [Market::Perps, front])
            } else if number % 2 == 0 {
                // A digest holds 1,000 orders, and the calls for even wallets name none.
                witness.sandbox.deposit(trader, dollars(1_000)).unwrap();
                OrderId::numbered(1)
            } else {
                witness.sandbox.deposit(trader, dollars(1_000)).unwrap();
                witness.sandbox.act(trader, &Action::Place(intent(front, 2_000, 1))).unwrap();
                witness.sandbox.exchange().unwrap().account(trader).order_ids(front)[0]
            };
            all.push(calls(trader, front, resting).swap_remove(usize::from(number) % 10));
        }

        let rig = sharing(&witness);
        let mut requests = Vec::new();
        for (number, (tool, arguments)) in (0..).zip(&all) {
            for most_rounds in [2, 1] {
                let answer = rig.call(tool, arguments.clone()).await;
                let made = rig.host.take_requests();
                let rounds = made.iter().map(|seen| seen.round).max().unwrap();
                assert!(rounds <= most_rounds, "{tool} took {rounds} rounds for wallet {number} on {version:?}");
                assert!(number < 10 || !made.iter().any(|seen| names(seen, wallet(number))), "{tool}");
                if (10..20).contains(&number) && most_rounds == 2 {
                    assert_eq!(answer, witness.call(tool, arguments.clone()).await, "{tool} on {version:?}");
                }
                requests.extend(made);
                rig.host.advance_ms(5_000 / u64::from(wallets));
            }
        }
        for subgraph in ["oracles", "perps", "futures"] {
            let count = requests.iter().filter(|seen| seen.subgraph() == Some(subgraph)).count();
            println!("{count} requests to {subgraph} on {version:?}");
            assert!(count <= SUBGRAPH_BUDGET, "{count} requests to {subgraph} on {version:?}");
        }
    }
}

#[tokio::test]
async fn only_history_is_ever_asked_about_a_wallet() {
    let market = small(1_000);
    let resting = trade(&market.sandbox, ALICE, [Market::Perps, FRONT]);
    for (tool, arguments) in calls(ALICE, FRONT, resting) {
        let rig = Rig::on(market.sandbox.clone());
        for _ in 0..2 {
            rig.call(tool, arguments.clone()).await;
        }
        let has_history = ["get_account", "get_positions", "plan_hedge"].contains(&tool);
        assert_eq!(rig.host.take_requests().iter().any(|seen| names(seen, ALICE)), has_history, "{tool}");
    }
}

#[tokio::test]
async fn what_happened_a_moment_ago_is_in_a_busy_instances_answers() {
    let witness = small(1_000);
    let resting = trade(&witness.sandbox, ALICE, [Market::Perps, FRONT]);
    let rig = busy(&witness).await;
    // The server's clock stands still, so no shared reply ever lapses.
    for cents in [3_765, 3_764, 3_763] {
        for (tool, arguments) in calls(ALICE, FRONT, resting) {
            assert_eq!(rig.call(tool, arguments.clone()).await, witness.call(tool, arguments).await, "{tool}, {cents}");
        }
        for market in [Market::Perps, FRONT] {
            // A round trip leaves the position's size as it was, and adds to its fees.
            let one = market.venue().one_contract().get();
            place(&witness, market, 3_770, one);
            place(&witness, market, 3_760, -one);
            quote_from(&witness, 0x33, market, [(cents + 20, -one)]);
        }
    }
}

#[tokio::test]
async fn a_liquidation_shows_at_once() {
    let witness = small(60);
    place(&witness, FRONT, 3_760, -8);
    let rig = busy(&witness).await;
    assert_eq!(rig.call("get_account", alice()).await["liquidations"], json!([]));
    witness.sandbox.set_price(Price::new(44_000_000)).unwrap();
    let action = Action::LiquidatePosition { user: ALICE, market: FRONT, size: Quantity::new(8) };
    witness.sandbox.act(MAKER, &action).unwrap();

    let listed = witness.call("get_account", alice()).await["liquidations"].take();
    assert_eq!(list(&listed).len(), 1);
    assert_eq!(rig.call("get_account", alice()).await["liquidations"], listed);

    let later = busy(&witness).await;
    assert_eq!(later.call("get_account", alice()).await["liquidations"], listed);
    assert_eq!(later.call("get_account", json!({ "wallet": MAKER })).await["liquidations"], json!([]));
    assert!(!later.host.take_requests().iter().any(|seen| names(seen, ALICE)));
}

#[tokio::test]
async fn a_market_makers_rows_and_expired_orders_are_whole_though_the_digest_leaves_them_out() {
    let witness = bare(1_000);
    quote(&witness, FRONT, [(3_000, 1); 60]);
    quote(&witness, SECOND, [(3_000, 1); 60]);
    let rig = busy(&witness).await;
    witness.sandbox.mine_at(Timestamp::new(FIRST_DATE.get() + 1)).unwrap();
    rig.call("get_account", alice()).await;

    let maker = json!({ "wallet": MAKER });
    let positions = rig.call("get_positions", maker.clone()).await;
    assert_eq!(list(&positions["futures"]["openOrders"]).len(), 120);
    assert_eq!(positions["futures"], witness.call("get_positions", maker.clone()).await["futures"]);
    assert_eq!(list(&busy(&witness).await.call("build_cancel_tx", maker).await["orders"]).len(), 120);
}

#[tokio::test]
async fn a_subgraph_that_lags_or_throttles_is_asked_no_more_often() {
    let witness = small(1_000);
    let frozen = SubgraphFaults { down: false, lag: Some(Lag::Frozen) };
    witness.sandbox.set_subgraph_faults(None, frozen).unwrap();
    quote(&witness, Market::Perps, [(3_760, 7)]);
    for is_throttling in [false, true] {
        let rig = busy(&witness).await;
        rig.host.intercept(move |seen| (is_throttling && !seen.is_rpc()).then(|| Fault::Reply(429, String::new())));
        rig.host.advance_ms(1_000);
        for number in 10..30 {
            quote(&witness, SECOND, [(3_000, 1)]);
            let account = rig.call("get_account", json!({ "wallet": wallet(number) })).await;
            assert!(warns(&account, "queue could not be checked"), "{account}");
            assert_eq!(account["liquidations"].is_null(), is_throttling);
        }
        assert_eq!(rig.host.take_requests().iter().filter(|seen| !seen.is_rpc()).count(), 2);
    }
}

#[tokio::test]
async fn a_subgraph_that_rejects_the_digest_is_asked_about_the_wallet() {
    let witness = small(1_000);
    trade(&witness.sandbox, ALICE, [Market::Perps, FRONT]);
    let rig = busy(&witness).await;
    let rejection = json!({ "errors": [{ "message": "Invalid value provided for argument `where`" }] });
    rig.host.intercept(move |seen| seen.body.to_string().contains("user_").then(|| Fault::json(rejection.clone())));
    rig.host.advance_ms(1_000);
    assert_eq!(rig.call("get_positions", alice()).await, witness.call("get_positions", alice()).await);
}

fn with_2250_orders() -> Rig {
    let witness = small(1_000);
    for number in 100..125 {
        witness.sandbox.deposit(wallet(number), dollars(10_000)).unwrap();
        for _ in 0..90 {
            witness.sandbox.act(wallet(number), &Action::Place(intent(FRONT, 2_000, 1))).unwrap();
        }
    }
    witness
}

#[tokio::test]
async fn a_venue_with_more_orders_than_one_list_holds_is_still_not_asked_about_each_wallet() {
    let witness = with_2250_orders();
    let rig = busy(&witness).await;
    rig.host.advance_ms(1_000);
    // The first wallet's orders are on the first page, the second's straddle two, and the last's are on the third.
    for number in [100, 111, 124] {
        let arguments = json!({ "wallet": wallet(number) });
        let positions = rig.call("get_positions", arguments.clone()).await;
        assert_eq!(list(&positions["futures"]["openOrders"]).len(), 90);
        assert_eq!(positions, witness.call("get_positions", arguments).await);
        assert!(!rig.host.take_requests().iter().any(|seen| names(seen, wallet(number))), "wallet {number}");
    }
}

#[tokio::test]
async fn a_subgraph_that_fails_on_several_pages_is_asked_for_one() {
    let witness = with_2250_orders();
    let rig = busy(&witness).await;
    let is_paged = |seen: &Seen| seen.body.to_string().contains("skip");
    rig.host.intercept(move |seen| is_paged(seen).then(|| Fault::Reply(504, String::new())));
    for (number, tries_pages) in [(100, true), (124, false)] {
        rig.host.advance_ms(1_000);
        let arguments = json!({ "wallet": wallet(number) });
        assert_eq!(rig.call("get_positions", arguments.clone()).await, witness.call("get_positions", arguments).await);
        assert_eq!(rig.host.take_requests().iter().any(is_paged), tries_pages, "wallet {number}");
    }
}
