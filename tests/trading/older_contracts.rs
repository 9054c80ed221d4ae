//! The generations of contracts that are live, and deployments that the model does not describe.

use alloy_primitives::{Bytes, U256};
use alloy_sol_types::SolCall;
use hashpower_core::abi::{IEngine, IMulticall3, IVenue};
use hashpower_core::*;
use hashpower_sandbox::{DEMO_WALLET, Version};
use serde_json::json;

use crate::support::Fault;
use crate::support::damage::edit_views;
use crate::world::*;

#[tokio::test]
async fn early_contracts_get_the_right_verdict_and_exact_figures() {
    for version in [Version::V6_5, Version::V6_7, Version::V6_8] {
        let rig = seeded(version, 1);
        let order = |quantity: i128| {
            on(
                Market::Perps,
                json!({ "wallet": DEMO_WALLET, "price": "30000000", "quantity": Quantity::new(quantity) }),
            )
        };
        let refused = rig.call("preview_order", order(1_000_000_000_000)).await;
        assert_eq!((&refused["revert"], &refused["exact"]), (&json!("InsufficientMarginBalance"), &json!(true)));
        let preview = rig.call("preview_order", order(5_000_000)).await;
        assert_eq!((&preview["willSucceed"], &preview["exact"]), (&json!(true), &json!(true)));
        send(&rig, DEMO_WALLET, &preview["transaction"]).unwrap();
        assert_eq!(standing(&preview["after"]), real_standing(&rig, DEMO_WALLET));
        let account = rig.call("get_account", json!({ "wallet": DEMO_WALLET })).await;
        assert_eq!((standing(&account), &account["exact"]), (real_standing(&rig, DEMO_WALLET), &json!(true)));
    }
}

#[tokio::test]
async fn margin_that_the_model_cannot_explain_is_carried_into_every_figure() {
    let rig = small(1_000);
    let order = on(FRONT, json!({ "quantity": 10, "price": "37700000" }));
    let honest = rig.call("preview_order", order.clone()).await;
    rig.host.intercept(|seen| {
        let data: Bytes = seen.body["params"][0]["data"].as_str()?.parse().ok()?;
        let calls = IMulticall3::aggregate3Call::abi_decode(&data).ok()?.calls;
        let view = IEngine::computePortfolioIMCall { user: ALICE }.abi_encode();
        let index = calls.iter().position(|call| call.callData == view)?;
        Some(Fault::edit_json(move |reply| {
            let data: Bytes = reply["result"].as_str().unwrap().parse().unwrap();
            let mut results = IMulticall3::aggregate3Call::abi_decode_returns(&data).unwrap();
            results[index].returnData = U256::from(7_000_000).to_be_bytes_vec().into();
            reply["result"] = json!(Bytes::from(IMulticall3::aggregate3Call::abi_encode_returns(&results)));
        }))
    });
    let preview = rig.call("preview_order", order).await;
    assert_eq!((&preview["exact"], &preview["additionalIm"]), (&json!(false), &honest["additionalIm"]));
    assert_eq!(int(&preview["after"]["initialMargin"]), int(&honest["after"]["initialMargin"]) + 7_000_000);
}

#[tokio::test]
async fn versions_inside_a_modelled_range_are_healthy() {
    for version in [Version::V6_5, Version::V6_7, Version::V6_8, Version::V6_19] {
        let status = bare_on(version, 1).call("get_status", json!({})).await;
        assert_eq!((&status["degraded"], status.get("warnings")), (&json!([]), None), "{status}");
    }
}

#[tokio::test]
async fn a_version_beyond_the_modelled_range_is_degraded_and_inexact() {
    let rig = small(1_000);
    rig.host.intercept(|seen| {
        edit_views(seen, |call, result| {
            if call.callData == (IVenue::VERSIONCall {}).abi_encode() && call.target == Contracts::TESTNET.futures {
                result.returnData = IVenue::VERSIONCall::abi_encode_returns(&"7.0.0".to_owned()).into();
            }
        })
    });
    assert_eq!(rig.call("get_status", json!({})).await["degraded"], json!(["unmodelled_version"]));
    let preview = rig.call("preview_order", on(FRONT, json!({ "quantity": 1 }))).await;
    assert!(preview["exact"] == false && preview["inexactBecause"].to_string().contains("7.0"), "{preview}");
}

#[tokio::test]
async fn an_own_ask_at_a_price_beyond_64_bits_is_seen_and_cancelled() {
    let price = Price::try_from(3_766 * 10_i128.pow(16)).unwrap();
    for (version, market) in [(Version::V6_5, Market::Perps), (Version::V6_7, FRONT)] {
        let rig = bare_on(version, 1_000);
        let one = market.venue().one_contract().get();
        quote(&rig, market, [(3_770, -one), (3_760, 5 * one)]);
        place(&rig, market, 3_770, one);
        rig.sandbox.act(ALICE, &Action::Place(Intent { price, ..intent(market, 0, -one) })).unwrap();

        let account = rig.call("get_account", alice()).await;
        assert_eq!((&account["orders"][0]["price"], &account["exact"]), (&json!(price), &json!(true)), "{account}");
        let listed = rig.call("get_positions", alice()).await;
        assert_eq!(listed[market.venue().to_string()]["openOrders"][0]["price"], json!(price));
        let book = rig.call("get_orderbook", json!({ "venue": market.venue(), "expirationAt": market.expiry() })).await;
        assert_eq!(int(&book["spread"]), int(&book["bestAsk"]) - 37_600_000);
        let sale = rig.call("preview_order", on(market, json!({ "quantity": -one }))).await;
        assert_eq!((&sale["willSucceed"], int(&sale["averagePrice"])), (&json!(true), 37_600_000), "{sale}");
        assert_eq!(rig.call("build_close_tx", alice()).await["complete"], true);

        send_steps(&rig, ALICE, &rig.call("build_cancel_tx", alice()).await);
        assert_eq!(rig.sandbox.exchange().unwrap().orders_of(ALICE).count(), 0);
    }
}
