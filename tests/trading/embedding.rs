//! The tools as a program with its own wallet and its own write tools serves them.

use hashpower_core::*;
use hashpower_mcp::tools::{self, Tool};
use hashpower_mcp::trade::{DefaultWallet, WriteTools};
use serde_json::{Value, json};

use crate::support::Rig;
use crate::world::*;

const OWN_TOOLS: WriteTools = WriteTools { cancel: "cancel_orders", close: "close_position", deposit: "deposit" };

async fn embedded(rig: &Rig, tool: &str, arguments: Value) -> String {
    let cx = rig.context().with(DefaultWallet(ALICE)).with(OWN_TOOLS);
    rig.server.call(&cx, tool, arguments).await.unwrap().json.unwrap()
}

#[tokio::test]
async fn a_call_without_a_wallet_means_the_default_one() {
    let rig = small(1_000);
    let order = json!({ "venue": "perps", "price": "37700000", "quantity": "1000000" });
    for (tool, arguments) in [
        ("get_account", json!({})),
        ("get_positions", json!({})),
        ("get_margin_status", json!({})),
        ("stress_account", json!({})),
        ("check_can_place_order", json!({ "additionalIm": "1" })),
        ("preview_order", order.clone()),
        ("simulate_order", order),
    ] {
        let result: Value = serde_json::from_str(&embedded(&rig, tool, arguments.clone()).await).unwrap();
        assert_eq!(result, rig.call(tool, with(arguments, alice())).await, "{tool}");
    }
    assert!(embedded(&rig, "get_account", json!({ "wallet": MAKER })).await.contains(&format!("{MAKER:#x}")));
    let zero = json!({ "wallet": alloy_primitives::Address::ZERO });
    assert!(embedded(&rig, "get_account", zero).await.contains(&format!("{ALICE:#x}")));
    assert!(rig.call_err("get_account", json!({})).await.cause.contains("`wallet` is required"));
}

#[test]
fn its_listing_requires_no_wallet_and_names_no_builder() {
    for listing in tools::without_builders().map(Tool::with_default_wallet).map(|tool| tool.listing()) {
        let required = serde_json::from_str::<Value>(&listing).unwrap()["inputSchema"]["required"].to_string();
        assert!(!required.contains("wallet") && !listing.contains("build_"), "{listing}");
    }
}

#[tokio::test]
async fn advice_names_the_programs_own_tools() {
    let rig = small(1_000);
    place(&rig, FRONT, 3_770, 1);
    place(&rig, FRONT, 3_000, 1);
    rig.sandbox.mine_at(Timestamp::new(FIRST_DATE.get() + 60)).unwrap();
    for tool in ["get_account", "get_positions"] {
        let result = embedded(&rig, tool, json!({})).await;
        assert!(result.contains("cancel_orders") && !result.contains("build_"), "{result}");
        assert!(rig.call(tool, alice()).await.to_string().contains("build_cancel_tx"));
    }
}
