//! Log queries on RPCs that limit their range.

use alloy_primitives::U64;
use hashpower_core::MULTICALL3;
use hashpower_mcp::upstream::{LogQuery, Sharing};
use hashpower_mcp::{ToolResult, UpstreamFailure};
use serde_json::{Value, json};

use crate::client::rig_with;
use crate::support::{Fault, Rig, Seen};

const HEAD: u64 = 5_000;
const FIRST: &str = "http://127.0.0.1:1/first";
const SECOND: &str = "http://127.0.0.1:1/second";

/// Two RPCs with one log in each block, which is the block's number. `refuse` sees each query and its span.
fn rpcs(refuse: impl Fn(&Seen, u64) -> Option<Fault> + Send + Sync + 'static) -> Rig {
    let rig = rig_with(&[("HASHPOWER_RPC_URL", &format!("{FIRST},{SECOND}"))]);
    rig.host.intercept(move |seen| {
        let bound =
            |name: &str| serde_json::from_value::<U64>(seen.body["params"][0][name].clone()).unwrap().to::<u64>();
        Some(match seen.body["method"].as_str().unwrap() {
            "eth_getLogs" => refuse(seen, bound("toBlock") - bound("fromBlock") + 1)
                .unwrap_or_else(|| Fault::rpc_result((bound("fromBlock")..=bound("toBlock").min(HEAD)).collect())),
            "eth_blockNumber" => Fault::rpc_result(json!(U64::from(HEAD))),
            _ => Fault::rpc_result(json!("0x7a69")),
        })
    });
    rig
}

async fn read(rig: &Rig, last: u64, max_requests: u32) -> ToolResult<Vec<u64>> {
    rig.context().logs(LogQuery { addresses: &[MULTICALL3], topics: &[], blocks: 1..=last, max_requests }).await
}

fn take_queries(rig: &Rig) -> usize {
    rig.host.take_requests().iter().filter(|seen| seen.body["method"] == "eth_getLogs").count()
}

async fn assert_first_keeps_its_place(rig: &Rig) {
    let cx = rig.context();
    cx.rpc::<Value>("eth_gasPrice", [(); 0], Sharing::Fresh).await.unwrap();
    assert!(!cx.used_fallback_rpc());
}

#[tokio::test]
async fn each_providers_range_is_learnt_once() {
    let alchemy = "Under the Free tier plan, you can make eth_getLogs requests with up to a 10 block range. Based on your \
                   parameters, this block range should work: [0x1, 0xa].";
    for (range, refusal) in [
        (10, Fault::rpc_error(400, -32600, alchemy)),
        (5, Fault::rpc_error(413, -32615, "eth_getLogs is limited to a 5 range, upgrade from discover plan")),
        (500, Fault::rpc_error(413, -32614, "eth_getLogs is limited to a 500 range")),
        (1_000, Fault::rpc_error(200, -32602, "range 2999 exceeds limit of 1,000")),
        (10, Fault::rpc_error(200, -32602, "range 28 exceeds limit of 10")),
        (10, Fault::Reply(413, String::new())),
    ] {
        let rig = rpcs(move |_, span| (span > range).then(|| refusal.clone()));
        let last = 3 * range - 1;
        assert_eq!(read(&rig, last, 6).await.unwrap(), Vec::from_iter(1..=last));
        assert_eq!(take_queries(&rig), 4, "{range} blocks");
        assert_eq!(read(&rig, last, 3).await.unwrap().len() as u64, last);
        assert_eq!(take_queries(&rig), 3, "{range} blocks");
        assert_first_keeps_its_place(&rig).await;
    }
}

#[tokio::test]
async fn logs_beyond_the_budget_are_out_of_reach_and_then_cost_nothing() {
    for (max_blocks, refusal) in [
        (10, Fault::rpc_error(400, -32600, "up to a 10 block range")),
        (0, Fault::rpc_error(200, -32601, "the method eth_getLogs does not exist")),
        (0, Fault::rpc_error(429, -32011, "request limit reached")),
    ] {
        let rig = rpcs(move |_, _| Some(refusal.clone()));
        for most_queries in [4, 0] {
            let error = read(&rig, 1_000, 10).await.unwrap_err();
            assert_eq!(error.upstream(), Some(&UpstreamFailure::LogsOutOfReach { max_blocks }), "{error}");
            assert!(take_queries(&rig) <= most_queries);
        }
        assert_first_keeps_its_place(&rig).await;
    }
}

#[tokio::test]
async fn an_rpc_that_serves_logs_stands_in_for_one_that_does_not() {
    for fault in [Fault::rpc_error(200, -32602, "max block range 5"), Fault::Stall] {
        let rig = rpcs(move |seen, _| (seen.url == FIRST).then(|| fault.clone()));
        assert_eq!(read(&rig, 1_000, 2).await.unwrap(), Vec::from_iter(1..=1_000));
        assert_first_keeps_its_place(&rig).await;
    }
}

#[tokio::test]
async fn too_many_logs_split_only_that_query() {
    let refusal = Fault::rpc_error(200, -32005, "query returned more than 10000 results");
    let rig = rpcs(move |_, span| (span > 600).then(|| refusal.clone()));
    assert_eq!(read(&rig, 1_000, 3).await.unwrap(), Vec::from_iter(1..=1_000));
    assert_eq!(read(&rig, 600, 1).await.unwrap().len(), 600);
}

#[tokio::test]
async fn a_node_that_lacks_the_last_block_does_not_give_a_part() {
    let error = read(&rpcs(|_, _| None), HEAD + 1, 1).await.unwrap_err();
    assert_eq!(error.upstream(), Some(&UpstreamFailure::Behind));
}
