//! A chain that is stale, halted, older, or not the configured one.

use alloy_primitives::{Address, U256};
use alloy_sol_types::SolValue;
use hashpower_core::abi::IMulticall3::{self, CallResult};
use hashpower_core::abi::{IEngine, IFeed, IFutures, IPerps};
use hashpower_core::{Market, Revert};
use hashpower_sandbox::{HASHPRICE_USD_FEED, Options, Version};
use serde_json::{Value, json};

use crate::support::{Fault, Rig};
use crate::world::{ALICE, FRONT, ONE, edit_views, empty, front, frozen, is, place, reads, seeded, warnings};

/// These answer without the chain, and say that it is missing.
const NEEDS_NO_CHAIN: [&str; 4] = ["get_trades", "get_oracle_history", "get_status", "get_points"];

#[tokio::test]
async fn with_a_stale_oracle_books_still_read_and_every_answer_says_what_is_blocked() {
    let rig = empty();
    place(&rig.sandbox, ALICE, Market::Perps, 3700, ONE);
    rig.sandbox.advance(7_200).unwrap();
    assert_eq!(rig.call("get_status", json!({})).await["trading"], "open");
    rig.sandbox.advance(3_600).unwrap();

    for (tool, arguments) in reads(FRONT) {
        let said = match rig.try_call(tool, arguments).await {
            Ok(result) => warnings(&result),
            Err(error) => {
                assert!(["get_margin_status", "check_can_place_order"].contains(&tool) && error.code == "oracle_stale");
                error.cause
            }
        };
        assert!(said.contains("Orders and withdrawals are blocked") && said.contains("3 hours old"), "{tool}: {said}");
    }
    let snapshot = rig.call("get_market_snapshot", json!({})).await;
    assert_eq!([&snapshot["trading"], &snapshot["perps"]["book"]["value"]["bestBid"]], ["blocked", "37000000"]);
    assert_eq!(snapshot["perps"]["stats"]["value"]["perps"].get("marketPrice"), Some(&Value::Null));
    assert_eq!(rig.call("get_status", json!({})).await["down"], "oracle_stale");
}

#[tokio::test]
async fn a_feed_without_data_blocks_trading() {
    let rig = seeded();
    rig.host.intercept(|seen| {
        edit_views(seen, |call, result| {
            if is::<IFeed::latestRoundDataCall>(call) || is::<IEngine::computePortfolioIMCall>(call) {
                *result = CallResult { success: false, returnData: Revert::InsufficientData.encode() };
            }
        })
    });
    assert_eq!(rig.call("get_status", json!({})).await["down"], "oracle_invalid");
    assert!(rig.call_err("get_hashprice", json!({})).await.cause.contains("InsufficientData"));
    assert!(warnings(&rig.call("get_orderbook", json!({"venue": "perps"})).await).contains("blocked"));
}

#[tokio::test]
async fn a_halt_is_reported() {
    let rig = empty();
    rig.sandbox.halt(true).unwrap();
    let status = rig.call("get_status", json!({})).await;
    assert_eq!([&status["trading"], &status["down"]], ["halted"; 2]);
    let check = rig.call("check_can_place_order", json!({"wallet": ALICE, "additionalIm": "0"})).await;
    assert!(warnings(&check).contains("halted"));
}

#[tokio::test]
async fn every_tool_works_on_the_oldest_deployment() {
    let rig = Rig::on(frozen(Options { version: Version::V6_5, ..Options::default() }));
    for (tool, arguments) in reads(front(&rig)) {
        let result = rig.call(tool, arguments).await;
        assert!(warnings(&result).is_empty(), "{result}");
    }
    let status = rig.call("get_status", json!({})).await;
    assert_eq!((&status["degraded"], &status["oracle"]["maxAgeSeconds"]), (&json!([]), &json!(3_600)));
    rig.sandbox.pause_feed(true).unwrap();
    rig.sandbox.advance(3_601).unwrap();
    assert_eq!(rig.call("get_status", json!({})).await["down"], "oracle_stale");
}

#[tokio::test]
async fn a_size_that_cannot_be_read_is_never_zero() {
    let rig = seeded();
    let short = CallResult { success: true, returnData: [0; 31].into() };
    let reverted = |revert: Revert| CallResult { success: false, returnData: revert.encode() };
    for broken in [reverted(Revert::Empty), reverted(Revert::Overflow), short] {
        rig.host.intercept(move |seen| {
            let broken = broken.clone();
            edit_views(seen, move |call, result| {
                if is::<IFutures::getQuantityAtPriceCall>(call) {
                    *result = broken.clone();
                }
            })
        });
        let error = rig.call_err("get_orderbook", json!({"venue": "futures", "expirationAt": front(&rig)})).await;
        assert!(error.cause.contains("getQuantityAtPrice"), "{error}");
        let snapshot = rig.call("get_market_snapshot", json!({})).await;
        assert_eq!([&snapshot["futures"]["book"]["ok"], &snapshot["perps"]["book"]["ok"]], [false, true]);
    }
}

#[tokio::test]
async fn another_chain_is_refused_naming_both() {
    let rig = seeded();
    rig.host.intercept(|seen| {
        edit_views(seen, |call, result| {
            if is::<IMulticall3::getChainIdCall>(call) {
                result.returnData = U256::from(8453).abi_encode().into();
            }
        })
    });
    for (tool, arguments) in reads(front(&rig)) {
        let answer = rig.try_call(tool, arguments).await;
        assert_eq!(answer.is_ok(), NEEDS_NO_CHAIN.contains(&tool), "{tool}");
        let said = answer.map_or_else(|error| error.cause, |result| warnings(&result));
        assert!(said.contains("8453") && said.contains("31337"), "{tool}: {said}");
    }
    assert_eq!(rig.call("get_status", json!({})).await["down"], "wrong_chain");
}

#[tokio::test]
async fn an_unreachable_rpc_gives_no_figures() {
    let rig = seeded();
    rig.host.intercept(|seen| seen.is_rpc().then_some(Fault::Stall));
    for (tool, arguments) in reads(front(&rig)) {
        match rig.try_call(tool, arguments).await {
            Ok(result) => assert!(NEEDS_NO_CHAIN.contains(&tool) && result["chainHead"].is_null(), "{result}"),
            Err(error) => assert!(error.retryable && error.code == "rpc_unavailable", "{tool}: {error}"),
        }
    }
    let status = rig.call("get_status", json!({})).await;
    assert_eq!([&status["trading"], &status["down"]], ["unknown", "rpc_unavailable"]);
}

#[tokio::test]
async fn a_fallback_rpc_degrades_the_status() {
    let sandbox = seeded().sandbox;
    let urls = format!("{0}/first,{0}", sandbox.url());
    let rig = Rig::with_variables(sandbox, &[("HASHPOWER_RPC_URL", &urls)]);
    rig.host.intercept(|seen| seen.url.ends_with("/first").then_some(Fault::Refuse));
    assert_eq!(rig.call("get_status", json!({})).await["degraded"], json!(["fallback_rpc"]));
}

#[tokio::test]
async fn the_oracle_is_the_one_that_the_engine_names() {
    const REPLACEMENT: Address = Address::repeat_byte(0x77);
    let rig = seeded();
    rig.host.intercept(|seen| {
        edit_views(seen, |call, result| {
            let answer = match call.target {
                REPLACEMENT if is::<IFeed::decimalsCall>(call) => 8_u64.abi_encode(),
                REPLACEMENT => [1_u64, 4_100_000_000, 5, 5, 1].abi_encode(),
                _ if is::<IEngine::priceOracleCall>(call) => REPLACEMENT.abi_encode(),
                _ => return,
            };
            *result = CallResult { success: true, returnData: answer.into() };
        })
    });
    for rounds in [2, 1] {
        let price = rig.call("get_hashprice", json!({})).await;
        assert_eq!([&price["address"], &price["scaled"]], [&REPLACEMENT.to_string(), "41"]);
        assert_eq!(rig.host.take_cost().1, rounds);
    }
    rig.host.heal();
    assert_eq!(rig.call("get_hashprice", json!({})).await["address"], HASHPRICE_USD_FEED.to_string());
}

#[tokio::test]
async fn an_rpc_that_never_agrees_with_itself_is_given_up_on() {
    let rig = seeded();
    rig.host.intercept(|seen| {
        let price = U256::from(seen.round * 10_000_000);
        edit_views(seen, move |call, result| {
            if is::<IPerps::getOrderBookPricesCall>(call) {
                result.returnData = (vec![price], Vec::<U256>::new()).abi_encode_params().into();
            }
        })
    });
    assert!(rig.call_err("get_orderbook", json!({"venue": "perps"})).await.retryable);
    assert_eq!(rig.host.take_cost(), (8, 7));
}

#[tokio::test]
async fn a_node_that_has_stopped_following_base_is_called_old() {
    let sandbox = empty().sandbox;
    let (url, head_time) = (sandbox.url().to_owned(), sandbox.exchange().unwrap().now.get());
    let rig = Rig::with_variables(sandbox, &[("HASHPOWER_ENV", "testnet"), ("HASHPOWER_RPC_URL", &url)]);
    rig.host.intercept(|seen| {
        let as_testnet = edit_views(seen, |call, result| {
            if is::<IMulticall3::getChainIdCall>(call) {
                result.returnData = U256::from(84_532).abi_encode().into();
            }
        });
        as_testnet.or(Some(Fault::Refuse))
    });
    for (age, is_old) in [(60, false), (600, true)] {
        rig.host.set_time(head_time + age);
        let status = rig.call("get_margin_status", json!({"wallet": ALICE})).await;
        assert_eq!(status.to_string().contains("10 minutes old"), is_old, "{status}");
    }
}
