//! JSON-RPC: signed transactions, blocks, logs, the clock and the envelope.

use alloy_consensus::{SignableTransaction, TxEip1559, TxEnvelope};
use alloy_eips::Encodable2718;
use alloy_primitives::{Address, Bytes, U64, U256};
use alloy_rpc_types_eth::{Block, Log, TransactionReceipt};
use alloy_signer::SignerSync;
use alloy_signer_local::PrivateKeySigner;
use alloy_sol_types::{SolCall, SolEvent};
use hashpower_core::abi::{IPerps, IVault};
use hashpower_core::{Action, Market, Usdc};
use hashpower_sandbox::{CHAIN_ID, Sandbox};
use serde_json::{Value, from_value, json};

use crate::support::{ALICE, BOB, CONTRACTS, HTTP, START, THOUSAND_DOLLARS, ask, empty, order, post, refusal, rpc};

pub fn signer() -> PrivateKeySigner {
    PrivateKeySigner::from_slice(&[7; 32]).unwrap()
}

pub fn transaction(nonce: u64, action: &Action) -> TxEip1559 {
    TxEip1559 {
        chain_id: CHAIN_ID,
        nonce,
        gas_limit: 2_000_000,
        max_fee_per_gas: 10_000_000,
        max_priority_fee_per_gas: 1_000_000,
        to: action.to(&CONTRACTS).into(),
        input: action.calldata(&CONTRACTS),
        ..TxEip1559::default()
    }
}

/// The parameters of `eth_sendRawTransaction`.
pub fn signed(transaction: TxEip1559) -> Value {
    let signature = signer().sign_hash_sync(&transaction.signature_hash()).unwrap();
    json!([Bytes::from(TxEnvelope::from(transaction.into_signed(signature)).encoded_2718())])
}

pub async fn mine(sandbox: &Sandbox, transaction: TxEip1559) -> TransactionReceipt {
    let hash = rpc(sandbox, "eth_sendRawTransaction", signed(transaction)).await;
    from_value(rpc(sandbox, "eth_getTransactionReceipt", json!([hash])).await).unwrap()
}

async fn ether(sandbox: &Sandbox, account: Address) -> U256 {
    from_value(rpc(sandbox, "eth_getBalance", json!([account, "latest"])).await).unwrap()
}

fn funded() -> Sandbox {
    let sandbox = empty();
    sandbox.fund(signer().address(), THOUSAND_DOLLARS).unwrap();
    sandbox
}

const APPROVE: Action = Action::Approve { amount: THOUSAND_DOLLARS };
const DEPOSIT: Action = Action::Deposit { amount: THOUSAND_DOLLARS };

#[tokio::test]
async fn a_signed_transaction_pays_for_gas_and_takes_its_nonce_even_when_it_reverts() {
    let sandbox = funded();
    let wallet = signer().address();
    let before = ether(&sandbox, wallet).await;
    let mut receipts = Vec::new();
    for (nonce, action) in (0..).zip([DEPOSIT, APPROVE, DEPOSIT]) {
        receipts.push(mine(&sandbox, transaction(nonce, &action)).await);
    }
    assert_eq!(receipts.iter().map(TransactionReceipt::status).collect::<Vec<_>>(), [false, true, true]);
    assert_eq!(sandbox.exchange().unwrap().account(wallet).balance, THOUSAND_DOLLARS);
    let fees: u128 = receipts.iter().map(|receipt| u128::from(receipt.gas_used) * 6_000_000).sum();
    assert_eq!(before - ether(&sandbox, wallet).await, U256::from(fees));

    let second = U64::from(receipts[1].block_number.unwrap());
    assert_eq!(rpc(&sandbox, "eth_getTransactionCount", json!([wallet, second])).await, "0x2");
    let block: Block = from_value(rpc(&sandbox, "eth_getBlockByNumber", json!([second, true])).await).unwrap();
    assert_eq!(Some(block.header.parent_hash), receipts[0].block_hash);
    assert_eq!(*block.transactions.as_transactions().unwrap()[0].inner.tx_hash(), receipts[1].transaction_hash);
    assert_eq!(rpc(&sandbox, "eth_getBlockByHash", json!([block.header.hash, false])).await["number"], json!(second));
}

#[tokio::test]
async fn a_later_nonce_waits_for_the_one_before_it() {
    let sandbox = funded();
    let hash = rpc(&sandbox, "eth_sendRawTransaction", signed(transaction(1, &DEPOSIT))).await;
    assert_eq!(rpc(&sandbox, "eth_getTransactionReceipt", json!([hash])).await, Value::Null);
    assert_eq!(rpc(&sandbox, "eth_getTransactionByHash", json!([hash])).await["nonce"], "0x1");
    mine(&sandbox, transaction(0, &APPROVE)).await;
    assert_eq!(rpc(&sandbox, "eth_getTransactionReceipt", json!([hash])).await["status"], "0x1");
}

#[tokio::test]
async fn transactions_that_a_node_would_refuse_are_refused() {
    let sandbox = funded();
    mine(&sandbox, transaction(0, &APPROVE)).await;
    let next = || transaction(1, &DEPOSIT);
    for (transaction, reason) in [
        (transaction(0, &APPROVE), "nonce too low"),
        (TxEip1559 { chain_id: 8_453, ..next() }, "invalid chain id"),
        (TxEip1559 { max_fee_per_gas: 1, ..next() }, "less than block base fee"),
        (TxEip1559 { gas_limit: 20_999, ..next() }, "intrinsic gas too low"),
        (TxEip1559 { value: U256::MAX, ..next() }, "insufficient funds"),
        (TxEip1559 { to: alloy_primitives::TxKind::Create, ..next() }, "cannot create contracts"),
    ] {
        let message = refusal(&sandbox, "eth_sendRawTransaction", signed(transaction)).await;
        assert!(message.contains(reason), "{message}");
    }
    assert!(!mine(&sandbox, TxEip1559 { gas_limit: 22_000, ..next() }).await.status());
    assert_eq!(sandbox.exchange().unwrap().account(signer().address()).balance, Usdc::ZERO);
}

#[tokio::test]
async fn ether_moves_for_21000_gas() {
    let sandbox = funded();
    assert_eq!(rpc(&sandbox, "eth_estimateGas", json!([{ "to": BOB }])).await, "0x5208");
    let before = ether(&sandbox, BOB).await;
    let value = U256::from(5);
    let transfer =
        TxEip1559 { to: BOB.into(), value, input: Bytes::new(), gas_limit: 21_000, ..transaction(0, &APPROVE) };
    assert!(mine(&sandbox, transfer).await.status());
    assert_eq!(ether(&sandbox, BOB).await, before + value);
}

#[tokio::test]
async fn a_call_can_be_pinned_to_a_recent_block_and_changes_nothing() {
    let sandbox = empty();
    let withdrawal = Action::Withdraw { amount: THOUSAND_DOLLARS };
    let call = json!({ "from": ALICE, "to": CONTRACTS.vault, "input": withdrawal.calldata(&CONTRACTS) });
    assert_eq!(rpc(&sandbox, "eth_call", json!([call])).await, "0x");
    let block = sandbox.act(ALICE, &withdrawal).unwrap().block;

    let balance =
        json!({ "to": CONTRACTS.vault, "data": Bytes::from(IVault::balanceOfCall { account: ALICE }.abi_encode()) });
    for (block, expected) in [(block - 1, THOUSAND_DOLLARS), (block, Usdc::ZERO)] {
        let answer = rpc(&sandbox, "eth_call", json!([balance, U64::from(block)])).await;
        assert_eq!(from_value::<U256>(answer).unwrap(), expected.uint());
    }
    assert_eq!(refusal(&sandbox, "eth_call", json!([balance, U64::from(block + 1)])).await, "header not found");
    let error = &ask(sandbox.url(), "eth_estimateGas", json!([call])).await["error"];
    assert_eq!((&error["code"], error["data"].as_str().unwrap().get(..10)), (&json!(3), Some("0xe450d38c")));
    (0..1_025).for_each(|_| sandbox.advance(0).unwrap());
    assert!(refusal(&sandbox, "eth_call", json!([balance, U64::from(block)])).await.contains("missing trie node"));
}

#[tokio::test]
async fn logs_are_found_by_address_and_topic() {
    let sandbox = empty();
    sandbox.act(ALICE, &order(Market::Perps, 37_000_000, 5)).unwrap();
    let trade = sandbox.act(BOB, &order(Market::Perps, 37_000_000, -2)).unwrap();
    let filter = |maker: Address| {
        let topics = json!([IPerps::OrderMatched::SIGNATURE_HASH, null, [maker.into_word()]]);
        json!([{ "fromBlock": "earliest", "address": [CONTRACTS.perps, CONTRACTS.futures], "topics": topics }])
    };
    let logs: Vec<Log> = from_value(rpc(&sandbox, "eth_getLogs", filter(ALICE)).await).unwrap();
    let found: Vec<_> = logs.iter().map(|log| (log.transaction_hash, log.log_index, log.block_timestamp)).collect();
    assert_eq!(found, [(Some(trade.hash), Some(2), Some(START.get()))]);
    assert_eq!(rpc(&sandbox, "eth_getLogs", filter(BOB)).await, json!([]));
}

#[tokio::test]
async fn time_moves_only_forward_and_in_seconds() {
    let sandbox = empty();
    rpc(&sandbox, "evm_setNextBlockTimestamp", json!([U64::from(START.get() + 5)])).await;
    assert_eq!(sandbox.exchange().unwrap().now, START);
    rpc(&sandbox, "evm_mine", json!([])).await;
    assert_eq!(sandbox.exchange().unwrap().now.get(), START.get() + 5);
    rpc(&sandbox, "evm_mine", json!([{ "timestamp": START.get() + 9 }])).await;
    assert!(refusal(&sandbox, "evm_mine", json!([START.get() + 8])).await.contains("cannot go back"));
    assert!(refusal(&sandbox, "evm_mine", json!([START.get() * 1_000])).await.contains("in seconds"));
    assert_eq!(sandbox.exchange().unwrap().now.get(), START.get() + 9);
}

#[tokio::test]
async fn several_blocks_are_mined_as_a_test_client_asks() {
    let sandbox = empty();
    let head = async || serde_json::from_value::<U64>(rpc(&sandbox, "eth_blockNumber", json!([])).await).unwrap();
    let before = head().await;
    rpc(&sandbox, "anvil_mine", json!([])).await;
    rpc(&sandbox, "anvil_mine", json!(["0x3", "0xa"])).await;
    assert!(refusal(&sandbox, "anvil_mine", json!([10_001])).await.contains("at most"));
    assert_eq!((head().await - before, sandbox.exchange().unwrap().now.get()), (U64::from(4), START.get() + 30));
}

#[tokio::test]
async fn each_start_is_a_new_chain() {
    let first_block = async || rpc(&empty(), "eth_getBlockByNumber", json!(["0x0", false])).await["hash"].take();
    assert_ne!(first_block().await, first_block().await);
}

#[tokio::test]
async fn each_request_of_a_batch_stands_alone() {
    let sandbox = empty();
    let batch = json!([
        { "id": "a", "method": "eth_chainId" },
        { "method": "eth_chainId" },
        { "id": 0, "method": "eth_nope" },
        { "id": 1, "method": "eth_getBalance", "params": ["0x12"] },
        7,
    ]);
    let replies = post(sandbox.url(), &batch).await;
    let outcome = |reply: &Value| json!([reply["id"], reply.get("result").unwrap_or(&reply["error"]["code"])]);
    let outcomes: Value = replies.as_array().unwrap().iter().map(outcome).collect();
    assert_eq!(outcomes, json!([["a", "0x7a69"], [0, -32601], [1, -32602], [null, -32600]]));
    assert_eq!(post(sandbox.url(), &json!(vec![7; 5_001])).await["error"]["code"], -32600);
    let reply: Value = HTTP.post(sandbox.url()).body("{").send().await.unwrap().json().await.unwrap();
    assert_eq!(reply["error"]["code"], -32700);
}

#[tokio::test]
async fn only_local_pages_are_served() {
    let sandbox = empty();
    for (origin, status) in [
        ("http://localhost:5173", 200),
        ("http://[::1]:3000", 200),
        ("https://example.com", 403),
        ("http://localhost.example.com", 403),
        ("null", 403),
    ] {
        let request =
            HTTP.post(sandbox.url()).header("origin", origin).json(&json!({ "id": 1, "method": "eth_chainId" }));
        let response = request.send().await.unwrap();
        assert_eq!(response.status(), status, "{origin}");
        assert_eq!(response.headers().contains_key("access-control-allow-origin"), status == 200);
    }
}
