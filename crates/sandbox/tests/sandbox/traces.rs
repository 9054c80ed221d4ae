//! The recorded contract traces, replayed over JSON-RPC.

use alloy_primitives::{Address, B256};
use alloy_sol_types::SolEvent;
use hashpower_core::Contracts;
use hashpower_core::abi::IVault;
use hashpower_sandbox::trace::{Call, RecordedLog, Step, Trace};
use hashpower_sandbox::{Options, Origin, Sandbox, Version};
use serde_json::{Value, json};

use crate::indexing::assert_subgraphs_match_the_chain;
use crate::support::{post, rpc};

async fn check_calls(sandbox: &Sandbox, calls: &[Call], place: &str) {
    let request = |(call, id): (&Call, u32)| {
        let params = json!([{ "from": call.from, "to": call.to, "data": call.data }, "latest"]);
        json!({ "jsonrpc": "2.0", "id": id, "method": "eth_call", "params": params })
    };
    if calls.is_empty() {
        return;
    }
    let replies = post(sandbox.url(), &calls.iter().zip(0..).map(request).collect()).await;
    for (index, call) in calls.iter().enumerate() {
        let actual = (&replies[index]["result"], &replies[index]["error"]["data"]);
        assert_eq!(actual, (&json!(call.returns), &json!(call.revert)), "{place}: {}", call.call);
    }
}

fn is_recorded(address: Address, topic: B256) -> bool {
    let transfers = [IVault::Deposited::SIGNATURE_HASH, IVault::Withdrawn::SIGNATURE_HASH];
    Contracts::TESTNET.venue_at(address).is_some() || transfers.contains(&topic)
}

async fn check_transaction(sandbox: &Sandbox, step: &Step, place: &str) {
    rpc(sandbox, "evm_setNextBlockTimestamp", json!([step.time])).await;
    let transaction = json!({ "from": step.from, "to": step.to, "data": step.data, "gas": "0x1c00000" });
    let hash = rpc(sandbox, "eth_sendTransaction", json!([transaction])).await;
    let mut receipt: Value = rpc(sandbox, "eth_getTransactionReceipt", json!([hash])).await;
    assert_eq!(receipt["status"], "0x1", "{place}");
    let mut logs: Vec<RecordedLog> = serde_json::from_value(receipt["logs"].take()).unwrap();
    logs.retain(|log| is_recorded(log.address, log.topics[0]));
    assert_eq!(logs, step.logs, "{place}");
}

async fn check_trace(name: &str, version: Version) {
    let trace = Trace::read(format!("{}/../../tests/traces/{name}.jsonl.gz", env!("CARGO_MANIFEST_DIR"))).unwrap();
    assert!(trace.steps.len() > 100);
    let sandbox =
        Sandbox::start(Options { origin: Origin::Genesis(Box::new(trace.genesis)), version, ..Options::default() })
            .unwrap();
    check_calls(&sandbox, &trace.views, "genesis").await;
    for step in &trace.steps {
        let place = format!("line {}, {}", step.line, step.call);
        rpc(&sandbox, "evm_mine", json!([step.time])).await;
        if step.revert.is_some() {
            let Step { call, from, to, data, revert, .. } = step.clone();
            check_calls(&sandbox, &[Call { call, from: Some(from), to, data, returns: None, revert }], &place).await;
        } else {
            check_transaction(&sandbox, step, &place).await;
        }
        check_calls(&sandbox, &step.views, &place).await;
    }
    assert_subgraphs_match_the_chain(&sandbox).await;
}

include!("../../../../tests/traces/each.rs");
