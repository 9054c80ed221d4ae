//! Nodes that are behind or cap a call's gas, and subgraphs that stall.

use std::sync::atomic::{AtomicUsize, Ordering};

use hashpower_core::*;
use hashpower_sandbox::{DEMO_WALLET, Faults, Lag, MAIN_NODE, Version};
use serde_json::{Value, json};

use crate::support::damage::edit_views;
use crate::support::{Fault, Rig};
use crate::world::*;

fn lag(rig: &Rig, lag: Option<Lag>) {
    rig.sandbox.set_faults(MAIN_NODE, Faults { lag, ..Faults::default() }).unwrap();
}

#[tokio::test]
async fn no_read_is_older_than_a_transaction_or_an_account_that_was_reported() {
    for first in ["get_transaction", "get_account"] {
        let rig = small(1_000);
        let hash = rig.sandbox.act(ALICE, &Action::Place(intent(Market::Perps, 3_770, 5_000_000))).unwrap().hash;
        rig.call(first, if first == "get_account" { alice() } else { json!({ "hash": hash }) }).await;
        lag(&rig, Some(Lag::Blocks(1)));
        for tool in ["build_close_tx", "get_positions", "get_margin_status"] {
            assert!(rig.call_err(tool, alice()).await.retryable, "{tool} after {first}");
        }
        lag(&rig, None);
        assert_eq!(list(&rig.call("build_close_tx", alice()).await["steps"]).len(), 1);
    }
}

#[tokio::test]
async fn a_read_beyond_the_nodes_gas_cap_is_split_at_one_block() {
    let sandbox = seeded(Version::V6_19, 1).sandbox;
    let wallet = json!({ "wallet": DEMO_WALLET });
    let calls = [
        ("get_account", wallet.clone()),
        ("build_close_tx", wallet),
        ("get_orderbook", json!({ "venue": "perps", "maxLevels": 50 })),
    ];
    for (tool, arguments) in calls {
        sandbox.set_faults(MAIN_NODE, Faults::default()).unwrap();
        let whole = Rig::on(sandbox.clone()).call(tool, arguments.clone()).await;
        sandbox.set_faults(MAIN_NODE, Faults { call_gas_cap: Some(3_000_000), ..Faults::default() }).unwrap();
        let rig = Rig::on(sandbox.clone());
        assert_eq!(rig.call(tool, arguments.clone()).await, whole, "{tool}");

        // The size that fits is remembered, and only the first part is at the latest block.
        rig.host.take_requests();
        assert_eq!(rig.call(tool, arguments).await, whole, "{tool}");
        let requests = rig.host.take_requests();
        let blocks: Vec<&Value> =
            requests.iter().filter(|seen| seen.is_rpc()).map(|seen| &seen.body["params"][1]).collect();
        let head = json!(format!("{:#x}", sandbox.head().unwrap()));
        assert!(blocks.len() > 1 && blocks[0] == "latest" && blocks[1..].iter().all(|at| **at == head), "{blocks:?}");
    }
}

#[tokio::test]
async fn a_stalled_subgraph_stops_no_cold_call() {
    let sandbox = small(10_000).sandbox;
    let rig = Rig::on(sandbox.clone());
    place(&rig, FRONT, 3_760, -50);
    place(&rig, Market::Perps, 3_770, 5_000_000);
    let id = place(&rig, SECOND, 3_760, 5);
    for (tool, arguments) in [
        ("get_account", alice()),
        ("build_close_tx", alice()),
        ("build_cancel_tx", alice()),
        ("build_modify_tx", with(alice(), json!({ "orderId": id, "price": "37000000" }))),
        ("preview_order", on(SECOND, json!({ "quantity": -33, "price": "37600000" }))),
    ] {
        let rig = Rig::on(sandbox.clone());
        rig.host.intercept(|seen| Some(if seen.subgraph().is_some() { Fault::Stall } else { Fault::Delay(100) }));
        let result = rig.call(tool, arguments).await;
        assert!(
            result
                .get("steps")
                .or(result.get("transaction"))
                .or(result.get("positions"))
                .is_some_and(|it| !it.is_null())
        );
    }
}

/// A real node runs out inside the Multicall: the later views fail with no data, as ones that do not exist would.
#[tokio::test]
async fn views_that_ran_out_of_gas_are_not_taken_for_absent() {
    const VIEWS_WITHIN_CAP: usize = 40;
    let rig = small(1_000);
    place(&rig, FRONT, 3_760, -16);
    let whole = rig.call("get_account", alice()).await;
    rig.host.intercept(|seen| {
        let answered = AtomicUsize::new(0);
        edit_views(seen, move |_, result| {
            if answered.fetch_add(1, Ordering::Relaxed) >= VIEWS_WITHIN_CAP {
                result.success = false;
                result.returnData.clear();
            }
        })
    });
    assert_eq!(rig.call("get_account", alice()).await, whole);
}
