//! Clients that send 0 for every argument that they mean to leave out.

use alloy_primitives::B256;
use hashpower_core::*;
use serde_json::json;

use crate::world::*;

#[tokio::test]
async fn zero_shocks_are_the_chains_and_lowered_ones_are_named() {
    let rig = small(200);
    place(&rig, FRONT, 3_760, -30);
    let moves = json!({ "wallet": ALICE, "priceMovesBps": [1_500] });
    let plain = rig.call("stress_account", moves.clone()).await;
    let zeros = json!({ "imShockBps": 0, "mmShockBps": 0, "difficultyBps": 0, "fundingDays": 0, "orders": [] });
    assert!(says(&plain, "Liquidatable"), "{plain}");
    assert_eq!(rig.call("stress_account", with(moves.clone(), zeros)).await, plain);
    let lowered = rig.call("stress_account", with(moves, json!({ "mmShockBps": 100 }))).await;
    assert!(says(&lowered, "Survives") && says(&lowered, "lowered to 1%"), "{lowered}");
}

#[tokio::test]
async fn a_zero_is_absent_where_that_trades_no_more() {
    let rig = small(1_000);
    let id = place(&rig, Market::Perps, 3_000, 5_000_000);
    let ladder = json!([{ "price": "37000000", "quantity": 1 }]);
    let hypothetical =
        |price| json!({ "wallet": ALICE, "orders": [{ "venue": "perps", "quantity": 9, "price": price }] });
    let cases = [
        (
            "preview_order",
            on(FRONT, json!({ "price": "37000000", "quantity": 1 })),
            json!({ "slippageBps": 0, "notional": 0 }),
        ),
        ("preview_order", on(FRONT, json!({ "notional": "400000000" })), json!({ "quantity": 0 })),
        (
            "preview_order",
            on(FRONT, json!({ "orders": ladder })),
            json!({ "price": 0, "quantity": 0, "slippageBps": 0 }),
        ),
        (
            "build_modify_tx",
            json!({ "wallet": ALICE, "orderId": id, "quantity": 1, "venue": "perps" }),
            json!({ "price": 0 }),
        ),
        ("build_cancel_tx", json!({ "wallet": ALICE, "venue": "perps" }), json!({ "expirationAt": 0 })),
        ("build_deposit_tx", json!({ "amount": "5000000" }), json!({ "permitDeadline": 0 })),
        ("stress_account", hypothetical(json!(null)), hypothetical(json!(0))),
        ("get_trades", json!({ "venue": "futures" }), json!({ "since": 0, "until": 0, "expirationAt": 0 })),
        ("get_positions", alice(), json!({ "orderId": B256::ZERO })),
    ];
    place(&rig, FRONT, 3_770, 1);
    for (tool, arguments, zeros) in cases {
        let plain = rig.call(tool, arguments.clone()).await;
        assert_eq!(rig.try_call(tool, with(arguments, zeros.clone())).await, Ok(plain), "{tool} {zeros}");
    }
}

#[tokio::test]
async fn a_zero_never_widens_an_order_a_cancel_or_a_withdrawal() {
    let rig = small(1_000);
    place(&rig, FRONT, 3_770, 1);
    place(&rig, FRONT, 3_000, 1);
    let unpriced = rig.call("preview_order", on(FRONT, json!({ "price": 0, "quantity": 1 }))).await;
    assert_eq!(rules(&unpriced), ["InvalidPrice"]);
    for (tool, zeros) in [
        ("build_cancel_tx", json!({ "expirationAt": 0 })),
        ("build_close_tx", json!({ "venue": "futures", "expirationAt": 0 })),
        ("build_close_tx", json!({ "fractionBps": 0 })),
        ("build_withdraw_tx", json!({ "amount": 0 })),
    ] {
        assert_eq!(rig.call_err(tool, with(alice(), zeros)).await.code, "invalid_argument", "{tool}");
    }
}

#[tokio::test]
async fn a_perps_call_ignores_a_malformed_expiry() {
    let rig = small(1_000);
    let order = json!({ "venue": "perps", "price": "37000000", "quantity": "1000000" });
    let book = json!({ "venue": "perps" });
    for (tool, arguments) in [
        ("get_orderbook", &book),
        ("get_trades", &book),
        ("simulate_order", &order),
        ("build_order_tx", &order),
        ("preview_order", &order),
    ] {
        let plain = rig.call(tool, arguments.clone()).await;
        assert_eq!(
            rig.try_call(tool, with(arguments.clone(), json!({ "expirationAt": "n/a" }))).await,
            Ok(plain),
            "{tool}"
        );
    }
}

#[tokio::test]
async fn a_withdrawal_under_a_dollar_warns_of_the_scale() {
    let rig = small(20_000);
    let built = rig.call("build_withdraw_tx", json!({ "wallet": ALICE, "amount": "12000" })).await;
    assert!(warns(&built, "only $0.012"), "{built}");
}
