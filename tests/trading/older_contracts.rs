//! Deployments that the model does not describe.

use alloy_primitives::{Bytes, U256};
use alloy_sol_types::SolCall;
use hashpower_core::abi::{IEngine, IMulticall3};
use hashpower_core::*;
use hashpower_sandbox::{DEMO_WALLET, Version};
use serde_json::json;

use crate::support::Fault;
use crate::world::*;

#[tokio::test]
async fn early_contracts_get_the_right_verdict_and_are_marked_inexact() {
    for version in [Version::V6_5, Version::V6_7] {
        let rig = seeded(version, 1);
        let order = |quantity: i128| {
            on(
                Market::Perps,
                json!({ "wallet": DEMO_WALLET, "price": "30000000", "quantity": Quantity::new(quantity) }),
            )
        };
        let refused = rig.call("preview_order", order(1_000_000_000_000)).await;
        assert_eq!((&refused["revert"], &refused["exact"]), (&json!("InsufficientMarginBalance"), &json!(false)));
        let preview = rig.call("preview_order", order(5_000_000)).await;
        assert_eq!((&preview["willSucceed"], &preview["exact"]), (&json!(true), &json!(false)));
        send(&rig, DEMO_WALLET, &preview["transaction"]).unwrap();
        assert_eq!(standing(&preview["after"]), real_standing(&rig, DEMO_WALLET));
        assert_eq!(
            standing(&rig.call("get_account", json!({ "wallet": DEMO_WALLET })).await),
            real_standing(&rig, DEMO_WALLET)
        );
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
