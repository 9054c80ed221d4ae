//! Bad nodes and subgraphs, reorgs, and transactions that wait.

use std::time::{Duration, Instant};

use alloy_consensus::TxEip1559;
use alloy_primitives::{Bytes, U64, U256};
use alloy_sol_types::SolCall;
use hashpower_core::abi::{IMulticall3, IVault};
use hashpower_core::{Action, MULTICALL3, Market, Usdc};
use hashpower_sandbox::{
    Faults, LEAST_BASE_FEE, Lag, MAIN_NODE, Options, Origin, Provider, Reorg, Sandbox, SubgraphFaults, Traffic,
};
use serde_json::{Value, from_value, json};

use crate::rpc::{signed, signer, transaction};
use crate::support::{
    ALICE, BOB, CONTRACTS, HTTP, THOUSAND_DOLLARS, ask, data, empty, genesis, order, refusal, rpc, view,
};

const WITHDRAW: Action = Action::Withdraw { amount: Usdc::new(1_000_000) };

fn lagging(lag: Lag) -> Faults {
    Faults { lag: Some(lag), ..Faults::default() }
}

async fn result_at(sandbox: &Sandbox, node: &str, method: &str, params: Value) -> Value {
    let reply = ask(&sandbox.node_url(node), method, params).await;
    reply.get("result").unwrap_or_else(|| panic!("{reply}")).clone()
}

async fn head_at(sandbox: &Sandbox, node: &str) -> u64 {
    from_value::<U64>(result_at(sandbox, node, "eth_blockNumber", json!([])).await).unwrap().to()
}

fn balance_call() -> Value {
    json!([{ "to": CONTRACTS.vault, "data": Bytes::from(IVault::balanceOfCall { account: ALICE }.abi_encode()) }])
}

async fn balance_at(sandbox: &Sandbox, node: &str) -> U256 {
    from_value(result_at(sandbox, node, "eth_call", balance_call()).await).unwrap()
}

/// The status, `Retry-After` and body.
async fn respond(url: &str, body: Value) -> (u16, Option<String>, Value) {
    let response = HTTP.post(url).json(&body).send().await.unwrap();
    let retry_after = response.headers().get("retry-after").map(|value| value.to_str().unwrap().to_owned());
    (response.status().as_u16(), retry_after, response.json().await.unwrap())
}

fn call(method: &str, params: Value) -> Value {
    json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params })
}

fn with_wallet() -> Sandbox {
    let sandbox = empty();
    sandbox.deposit(signer().address(), THOUSAND_DOLLARS).unwrap();
    sandbox
}

async fn receipt(sandbox: &Sandbox, hash: &Value) -> Value {
    rpc(sandbox, "eth_getTransactionReceipt", json!([hash])).await
}

#[tokio::test]
async fn a_late_node_knows_nothing_of_the_newest_blocks_while_another_does() {
    let sandbox = empty();
    let mined = sandbox.act(ALICE, &WITHDRAW).unwrap();
    sandbox.set_faults("late", lagging(Lag::Blocks(1))).unwrap();
    let logs = json!([{ "fromBlock": U64::from(mined.block), "toBlock": U64::from(mined.block) }]);
    for (node, sees_it) in [("late", false), ("other", true)] {
        assert_eq!(head_at(&sandbox, node).await == mined.block, sees_it);
        assert_eq!(balance_at(&sandbox, node).await < THOUSAND_DOLLARS.uint(), sees_it);
        for (method, params, unseen) in [
            ("eth_getTransactionReceipt", json!([mined.hash]), Value::Null),
            ("eth_getBlockByNumber", json!([U64::from(mined.block)]), Value::Null),
            ("eth_getTransactionCount", json!([ALICE]), json!("0x0")),
            ("eth_getLogs", logs.clone(), json!([])),
        ] {
            assert_eq!(result_at(&sandbox, node, method, params).await != unseen, sees_it, "{node}: {method}");
        }
    }
    let pinned = ask(&sandbox.node_url("late"), "eth_getBalance", json!([ALICE, U64::from(mined.block)])).await;
    assert_eq!(pinned["error"]["message"], "header not found");
    sandbox.set_faults("late", Faults::default()).unwrap();
    assert_eq!(head_at(&sandbox, "late").await, mined.block);
}

#[tokio::test]
async fn a_node_late_by_seconds_shows_each_block_after_that_long() {
    let sandbox = empty();
    let before = sandbox.head().unwrap();
    sandbox.set_faults("hour", lagging(Lag::Seconds(3_600))).unwrap();
    sandbox.set_faults("second", lagging(Lag::Seconds(1))).unwrap();
    sandbox.advance(7_200).unwrap();
    tokio::time::sleep(Duration::from_millis(1_100)).await;
    assert_eq!([head_at(&sandbox, "hour").await, head_at(&sandbox, "second").await], [before, before + 1]);
}

#[tokio::test]
async fn a_frozen_node_answers_from_its_block_however_far_the_chain_goes_and_still_passes_transactions_on() {
    let sandbox = with_wallet();
    let frozen_at = sandbox.head().unwrap();
    sandbox.set_faults("first", lagging(Lag::Frozen)).unwrap();
    sandbox.act(ALICE, &WITHDRAW).unwrap();
    rpc(&sandbox, "anvil_mine", json!([2_000])).await;
    assert_eq!(head_at(&sandbox, "first").await, frozen_at);
    assert_eq!(balance_at(&sandbox, "first").await, THOUSAND_DOLLARS.uint());
    let hash = result_at(&sandbox, "first", "eth_sendRawTransaction", signed(transaction(0, &WITHDRAW))).await;
    assert_eq!(receipt(&sandbox, &hash).await["status"], "0x1");
    let too_old = sandbox.set_faults("first", lagging(Lag::FrozenAt(frozen_at))).unwrap_err();
    assert!(too_old.to_string().contains("Choose one from"), "{too_old}");
}

#[tokio::test]
async fn a_batch_over_the_rate_fails_whole_and_every_call_is_counted() {
    let sandbox = empty();
    let url = sandbox.node_url("slow");
    sandbox.set_faults("slow", Faults { rate_limit: Some(5), provider: Provider::Base, ..Faults::default() }).unwrap();
    let batch = |calls| json!(vec![call("eth_chainId", json!([])); calls]);
    let (status, retry_after, replies) = respond(&url, batch(6)).await;
    assert_eq!((status, retry_after.as_deref(), &replies[5]["error"]["code"]), (429, Some("1"), &json!(-32016)));
    assert_eq!(respond(&url, batch(5)).await.0, 200);
    let methods = [("eth_chainId".to_owned(), 11)].into();
    assert_eq!(sandbox.traffic("slow").unwrap(), Traffic { requests: 2, calls: 11, refused: 6, pushes: 0, methods });
    assert_eq!(sandbox.traffic(MAIN_NODE).unwrap(), Traffic::default());
}

#[tokio::test]
async fn a_spent_or_dead_node_refuses_everything_but_control() {
    let sandbox = empty();
    for (faults, status, words) in [
        (json!({ "outOfQuota": true }), 429, "Monthly capacity limit exceeded"),
        (json!({ "outOfQuota": true, "provider": "infura" }), 402, "Payment Required"),
        (json!({ "down": true }), 503, "no backend"),
    ] {
        rpc(&sandbox, "sandbox_setFaults", json!([MAIN_NODE, faults])).await;
        let (answered, retry_after, reply) = respond(sandbox.url(), call("eth_chainId", json!([]))).await;
        assert_eq!((answered, retry_after), (status, None));
        assert!(reply["error"]["message"].as_str().unwrap().contains(words), "{reply}");
        rpc(&sandbox, "evm_mine", json!([])).await;
    }
    assert_eq!(rpc(&sandbox, "sandbox_traffic", json!([MAIN_NODE])).await["refused"], 3);
    let misspelt = refusal(&sandbox, "sandbox_setFaults", json!([MAIN_NODE, { "lagg": 1 }])).await;
    assert!(misspelt.contains("unknown field `lagg`"), "{misspelt}");
    assert!(refusal(&sandbox, "sandbox_setFaults", json!(["a b", {}])).await.contains("letters, digits"));
}

#[tokio::test]
async fn a_log_query_past_the_range_is_refused_in_the_providers_words() {
    let sandbox = empty();
    let logs = |blocks: u64| call("eth_getLogs", json!([{ "fromBlock": "0x1", "toBlock": U64::from(blocks) }]));
    for (provider, range, status, code, words) in [
        (Provider::Alchemy, 10, 400, -32600, "up to a 10 block range"),
        (Provider::Alchemy, 10, 400, -32600, "[0x1, 0xa]"),
        (Provider::Base, 500, 413, -32614, "limited to a 500 range"),
        (Provider::QuickNode, 5, 413, -32615, "limited to a 5 range"),
        (Provider::Infura, 10_000, 200, -32602, "exceeds limit of 10000"),
        (Provider::Base, 0, 429, -32011, "request limit reached"),
    ] {
        sandbox.set_faults(MAIN_NODE, Faults { log_range: Some(range), provider, ..Faults::default() }).unwrap();
        let (answered, _, reply) = respond(sandbox.url(), logs(range + 1)).await;
        assert_eq!((answered, &reply["error"]["code"]), (status, &json!(code)));
        assert!(reply["error"]["message"].as_str().unwrap().contains(words), "{reply}");
        assert_eq!(respond(sandbox.url(), logs(range)).await.2["result"].is_array(), range > 0);
        assert_eq!(respond(sandbox.url(), json!([logs(range + 1), call("eth_chainId", json!([]))])).await.0, 200);
    }
}

#[tokio::test]
async fn stalled_logs_hold_up_nothing_else() {
    let sandbox = empty();
    sandbox.set_faults(MAIN_NODE, Faults { log_stall_seconds: 3_600, ..Faults::default() }).unwrap();
    let others = async {
        while !sandbox.traffic(MAIN_NODE).unwrap().methods.contains_key("eth_getLogs") {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
        rpc(&sandbox, "eth_chainId", json!([])).await
    };
    tokio::select! {
        logs = rpc(&sandbox, "eth_getLogs", json!([{}])) => panic!("{logs}"),
        chain = others => assert_eq!(chain, "0x7a69"),
    }
    sandbox.set_faults(MAIN_NODE, Faults { log_stall_seconds: 1, ..Faults::default() }).unwrap();
    let asked = Instant::now();
    assert!(rpc(&sandbox, "eth_getLogs", json!([{}])).await.is_array());
    assert!(asked.elapsed() >= Duration::from_secs(1));
}

#[tokio::test]
async fn a_call_runs_out_of_gas_at_the_nodes_cap() {
    let sandbox = empty();
    let needed: u64 = from_value::<U64>(rpc(&sandbox, "eth_estimateGas", balance_call()).await).unwrap().to();
    let capped = |gas| Faults { call_gas_cap: Some(gas), ..Faults::default() };
    sandbox.set_faults(MAIN_NODE, capped(needed - 1)).unwrap();
    assert!(refusal(&sandbox, "eth_call", balance_call()).await.starts_with("out of gas"));
    sandbox.set_faults(MAIN_NODE, capped(needed)).unwrap();
    assert_eq!(balance_at(&sandbox, MAIN_NODE).await, THOUSAND_DOLLARS.uint());
}

/// The perps subgraph's block, and its orders.
async fn indexed_orders(sandbox: &Sandbox) -> (u64, Value) {
    let query = "{ _meta { block { number } } orders(orderBy: price) { price status } }";
    let mut answer = data(sandbox, "perps", query).await;
    (answer["_meta"]["block"]["number"].as_u64().unwrap(), answer["orders"].take())
}

#[tokio::test]
async fn a_subgraph_can_be_late_frozen_or_down_by_itself() {
    let sandbox = empty();
    sandbox.act(ALICE, &order(Market::Perps, 37_000_000, 5)).unwrap();
    let resting = indexed_orders(&sandbox).await;
    sandbox.act(BOB, &order(Market::Perps, 37_000_000, -5)).unwrap();
    let filled = indexed_orders(&sandbox).await;
    assert_ne!(filled.1, resting.1);
    for lag in [Lag::Blocks(1), Lag::FrozenAt(resting.0)] {
        sandbox.set_subgraph_faults(None, SubgraphFaults { lag: Some(lag), down: false }).unwrap();
        assert_eq!(indexed_orders(&sandbox).await, resting);
    }
    sandbox.set_subgraph_faults(None, SubgraphFaults::default()).unwrap();
    sandbox.set_subgraph_faults(Some("futures"), SubgraphFaults { lag: None, down: true }).unwrap();
    assert_eq!(indexed_orders(&sandbox).await, filled);
    let url = format!("{}/subgraphs/futures", sandbox.node_url("any"));
    assert_eq!(HTTP.post(url).json(&json!({ "query": "{ orders { id } }" })).send().await.unwrap().status(), 503);
    assert!(sandbox.set_subgraph_faults(Some("perp"), SubgraphFaults::default()).is_err());
}

#[tokio::test]
async fn a_reorg_drops_a_trade_from_the_state_the_receipts_and_the_subgraphs() {
    // Past 256 blocks the subgraph cannot undo its rows, and indexes again.
    for later_blocks in [0, 300] {
        let sandbox = with_wallet();
        sandbox.act(ALICE, &order(Market::Perps, 37_000_000, 5)).unwrap();
        let before = (sandbox.exchange().unwrap(), indexed_orders(&sandbox).await.1);
        let sale = signed(transaction(0, &order(Market::Perps, 37_000_000, -5)));
        let hash = rpc(&sandbox, "eth_sendRawTransaction", sale.clone()).await;
        rpc(&sandbox, "anvil_mine", json!([later_blocks])).await;
        let orphan = receipt(&sandbox, &hash).await;
        let orphan_block = rpc(&sandbox, "eth_getBlockByHash", json!([orphan["blockHash"]])).await;
        let (head, _) = indexed_orders(&sandbox).await;

        sandbox.reorg(Reorg { depth: 1 + later_blocks, ..Reorg::default() }).unwrap();
        assert_eq!(indexed_orders(&sandbox).await, (head, before.1));
        assert!(sandbox.exchange().unwrap() == before.0);
        assert_eq!(receipt(&sandbox, &hash).await, Value::Null);
        assert_eq!(rpc(&sandbox, "eth_getBlockByHash", json!([orphan["blockHash"]])).await, Value::Null);
        let successor = rpc(&sandbox, "eth_getBlockByNumber", json!([orphan["blockNumber"]])).await;
        assert_eq!(successor["parentHash"], orphan_block["parentHash"]);
        assert_ne!(successor["hash"], orphan_block["hash"]);
        assert_eq!(rpc(&sandbox, "eth_sendRawTransaction", sale).await, hash);
        assert_eq!(receipt(&sandbox, &hash).await["status"], "0x1");
    }
}

#[tokio::test]
async fn a_reorg_can_return_transactions_to_the_pool_or_lower_the_head() {
    let sandbox = with_wallet();
    let hash = rpc(&sandbox, "eth_sendRawTransaction", signed(transaction(0, &WITHDRAW))).await;
    let head = sandbox.head().unwrap();
    sandbox.hold_transactions(true).unwrap();
    sandbox.reorg(Reorg { depth: 1, requeue: true, shorten: true }).unwrap();
    assert_eq!((sandbox.head().unwrap(), json!(sandbox.pending_transactions().unwrap())), (head - 1, json!([hash])));
    sandbox.hold_transactions(false).unwrap();
    assert_eq!(receipt(&sandbox, &hash).await["blockNumber"], json!(U64::from(head)));
    for depth in [0, head + 1] {
        let refused = sandbox.reorg(Reorg { depth, ..Reorg::default() }).unwrap_err().to_string();
        assert!(refused.contains(&format!("1 to {head} blocks")), "{refused}");
    }
}

#[tokio::test]
async fn an_underpriced_transaction_waits_until_the_base_fee_falls_or_it_is_outbid() {
    let sandbox = with_wallet();
    let offering = |nonce, cap, tip| {
        signed(TxEip1559 { max_fee_per_gas: cap, max_priority_fee_per_gas: tip, ..transaction(nonce, &WITHDRAW) })
    };
    let send = async |params| rpc(&sandbox, "eth_sendRawTransaction", params).await;
    sandbox.set_base_fee(30_000_000).unwrap();
    assert_eq!(view(&sandbox, MULTICALL3, IMulticall3::getBasefeeCall).await, Ok(U256::ZERO), "the call offers no fee");
    let data = alloy_primitives::Bytes::from(alloy_sol_types::SolCall::abi_encode(&IMulticall3::getBasefeeCall));
    let priced = json!([{ "to": MULTICALL3, "data": data, "gasPrice": "0x1" }]);
    assert_eq!(rpc(&sandbox, "eth_call", priced).await, format!("{:#066x}", 30_000_000));
    let stuck = send(offering(0, 10_000_000, 1_000_000)).await;
    assert_eq!(receipt(&sandbox, &stuck).await, Value::Null);
    for (tag, count) in [("latest", "0x0"), ("pending", "0x1")] {
        assert_eq!(rpc(&sandbox, "eth_getTransactionCount", json!([signer().address(), tag])).await, count);
    }
    for (cap, tip, reason) in [
        (10_000_000, 1_000_000, "already known"),
        (40_000_000, 1_099_999, "replacement transaction underpriced"),
        (10_999_999, 2_000_000, "replacement transaction underpriced"),
    ] {
        assert_eq!(refusal(&sandbox, "eth_sendRawTransaction", offering(0, cap, tip)).await, reason);
    }
    let replacement = send(offering(0, 11_000_000, 1_100_000)).await;
    assert_eq!(rpc(&sandbox, "eth_getTransactionByHash", json!([stuck])).await, Value::Null);
    let behind_it = send(offering(1, 40_000_000, 1_000_000)).await;
    assert_eq!(json!(sandbox.pending_transactions().unwrap()), json!([replacement, behind_it]));

    sandbox.set_base_fee(LEAST_BASE_FEE * 2).unwrap();
    for hash in [replacement, behind_it] {
        assert_eq!(receipt(&sandbox, &hash).await["effectiveGasPrice"], json!(U64::from(11_000_000)));
    }
}

#[tokio::test]
async fn reorgs_and_base_fees_outlast_a_restart() {
    let folder = tempfile::tempdir().unwrap();
    let state = Some(folder.path().join("state"));
    let options = Options { origin: Origin::Genesis(genesis().into()), state, ..Options::default() };
    let sandbox = Sandbox::start(options.clone()).unwrap();
    sandbox.deposit(signer().address(), THOUSAND_DOLLARS).unwrap();
    sandbox.set_base_fee(7_000_000).unwrap();
    let signed_hash = rpc(&sandbox, "eth_sendRawTransaction", signed(transaction(0, &WITHDRAW))).await;
    let unsigned_hash = json!(sandbox.act(signer().address(), &WITHDRAW).unwrap().hash);
    sandbox.reorg(Reorg { depth: 3, requeue: true, shorten: false }).unwrap();
    let observe = async |sandbox: &Sandbox| {
        let newest = rpc(sandbox, "eth_getBlockByNumber", json!(["latest", true])).await;
        let ether = rpc(sandbox, "eth_getBalance", json!([signer().address()])).await;
        [receipt(sandbox, &signed_hash).await, receipt(sandbox, &unsigned_hash).await, newest, ether]
    };
    let before = observe(&sandbox).await;
    assert_eq!([&before[0]["effectiveGasPrice"], &before[1]["status"]], [&json!(U64::from(8_000_000)), &json!("0x1")]);
    drop(sandbox);
    assert_eq!(observe(&Sandbox::start(options).unwrap()).await, before);
}
