//! The words in which RPC providers refuse.

use hashpower_core::MULTICALL3;
use hashpower_mcp::upstream::LogQuery;
use hashpower_mcp::{Host, ToolError};
use serde_json::json;

use super::is_sound;
use crate::client::rig_with;
use crate::support::Fault;
use crate::support::fuzzer::Fuzzer;

const SECRET: &str = "SecretApiKeyOfTheOperator";

const REFUSALS: [(u16, i64, &str); 9] = [
    (400, -32600, "You can make eth_getLogs requests with up to a 10 block range. This should work: [0x1, 0xa]."),
    (413, -32614, "eth_getLogs is limited to a 1,000 range"),
    (200, -32602, "range 4999 exceeds limit of 2000"),
    (200, -32005, "query returned more than 10000 results. Try with this block range [0x1, 0x7d0]."),
    (429, -32012, "credits limited to 15/sec"),
    (429, 429, "Monthly capacity limit exceeded."),
    (200, -32003, "out of gas: gas required exceeds: 50000000"),
    (200, 3, "execution reverted"),
    (200, -32000, "header not found"),
];

#[tokio::test]
async fn any_refusal_is_explained_without_the_operators_key() {
    let mut fuzzer = Fuzzer::new("providers' refusals", 500);
    while fuzzer.goes_on() {
        // A server remembers each RPC's limits, and would stop asking.
        let rig = rig_with(&[("HASHPOWER_RPC_URL", &format!("http://127.0.0.1:1/v2/{SECRET}"))]);
        let (status, code, words) = *fuzzer.pick(&REFUSALS);
        let message = format!("{} Key: {SECRET}", fuzzer.text(words));
        let reply = json!({ "jsonrpc": "2.0", "id": 1, "error": { "code": code, "message": message, "data": "0x01" } });
        let is_garbled = fuzzer.below(3) == 0;
        let body = if is_garbled { fuzzer.document(&reply) } else { reply.to_string() };
        let refusal = Fault::Reply(status, body);
        rig.host.intercept(move |seen| match seen.body["method"].as_str()? {
            "eth_chainId" => Some(Fault::rpc_result(json!("0x7a69"))),
            "eth_blockNumber" => Some(Fault::rpc_result(json!("0x1388"))),
            _ => Some(refusal.clone()),
        });
        let started_ms = rig.host.now_ms();
        let query = LogQuery { addresses: &[MULTICALL3], topics: &[], blocks: 1..=5_000, max_requests: 20 };
        let outcome = match fuzzer.below(2) {
            0 => rig.context().logs::<u64>(query).await.map(|logs| json!(logs)),
            _ => rig.try_call("get_hashprice", json!({ "pair": "btc" })).await,
        };
        assert!(!is_sound(&rig, &outcome) && rig.host.now_ms() - started_ms < 10_000, "{outcome:?}");
        let error = outcome.unwrap_err();
        assert!(!error.to_json().contains(SECRET) && !rig.host.logs().concat().contains(SECRET), "{error}");
        fuzzer.count(error.code != ToolError::RPC_UNAVAILABLE);
    }
}
