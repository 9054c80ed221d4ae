//! What RPCs answer.

use std::sync::atomic::{AtomicBool, Ordering};

use alloy_primitives::hex;
use hashpower_core::MULTICALL3;
use hashpower_mcp::read::Batch;
use hashpower_mcp::upstream::{CallOutcome, EthCall, LaterChainCheck, Sharing};
use hashpower_mcp::{Host, Rejection, ToolError, ToolResult, UpstreamFailure};
use serde_json::{Value, json};

use crate::client::{MARKET, WALLET, rig, rig_with};
use crate::support::{Fault, Rig};

const GET_CHAIN_ID: [u8; 4] = hex!("3408e470");
const API_KEY: &str = "s3cr3tApiKey";

fn rpc_error(code: i64, message: &str) -> Fault {
    Fault::rpc_error(200, code, message)
}

/// Each way for an RPC to fail, and the code that it should lead to.
fn outages() -> Vec<(Fault, &'static str)> {
    let limited = ToolError::RATE_LIMITED;
    let unavailable = ToolError::RPC_UNAVAILABLE;
    let cut = |digits: usize| {
        Fault::edit_json(move |reply| {
            reply["result"] = reply["result"].as_str().unwrap().chars().take(digits).collect::<String>().into()
        })
    };
    vec![
        (Fault::Reply(429, String::new()), limited),
        (rpc_error(-32016, "over rate limit"), limited),
        (rpc_error(-32011, "request limit reached"), limited),
        (rpc_error(3, "Too Many Requests"), limited),
        (Fault::rpc_error(429, -32000, "limited to a rate of 5 a second; monthly plans have more"), limited),
        (rpc_error(-32011, "no backends available for method"), unavailable),
        (rpc_error(-32000, &format!("key {API_KEY} is disabled")), unavailable),
        (rpc_error(-32000, &format!("é {0} é {0}", API_KEY.to_uppercase())), unavailable),
        (
            Fault::json(json!({ "jsonrpc": "2.0", "id": null, "error": { "code": -32014, "message": "batch" } })),
            unavailable,
        ),
        (Fault::Reply(502, format!("<html>/?key={API_KEY}: bad gateway</html>")), unavailable),
        (Fault::Reply(200, "<html>".to_owned()), unavailable),
        (Fault::edit_json(|reply| reply["id"] = 2.into()), unavailable),
        (Fault::edit_json(|reply| reply["result"] = Value::Null), unavailable),
        (cut(2), unavailable),
        (cut(201), unavailable),
        (cut(450), unavailable),
        (Fault::Stall, unavailable),
        (Fault::Refuse, unavailable),
    ]
}

fn keyed_url() -> String {
    format!("{}/?key={API_KEY}", MARKET.url())
}

async fn margin_status(rig: &Rig) -> ToolResult<Value> {
    rig.try_call("get_margin_status", json!({ "wallet": WALLET })).await
}

async fn plain_call(rig: &Rig) -> ToolResult<CallOutcome> {
    rig.context().eth_call(EthCall::new(MULTICALL3, &GET_CHAIN_ID), Sharing::Fresh).await
}

#[tokio::test]
async fn an_outage_is_a_retryable_error_within_ten_seconds_and_shows_no_key() {
    for (fault, code) in outages() {
        let rig = rig_with(&[("HASHPOWER_RPC_URL", &keyed_url())]);
        rig.host.intercept(move |seen| seen.is_rpc().then(|| fault.clone()));
        let started_ms = rig.host.now_ms();
        let error = margin_status(&rig).await.unwrap_err();
        assert!(error.code == code && error.retryable && !error.cause.contains("revert"), "{error}");
        assert!(rig.host.now_ms() - started_ms < 10_000);
        assert_eq!(rig.host.take_requests().len(), 3);
        let shown = [error.to_json(), rig.get("/health?deep=1").await.text, rig.get("/deployments.json").await.text];
        let shown = format!("{shown:?}{:?}", rig.host.logs()).to_lowercase();
        assert!(!shown.contains(&API_KEY.to_lowercase()), "{shown}");
    }
}

#[tokio::test]
async fn a_key_is_not_shown_decoded_or_in_part() {
    for (query, quoted) in [("key=s3cr3t%2BKey%3D", "s3cr3t+Key="), ("team=miners&key=miners-s3cr3t", "miners-s3cr3t")]
    {
        let rig = rig_with(&[("HASHPOWER_RPC_URL", &format!("{}/?{query}", MARKET.url()))]);
        rig.host.intercept(move |_| Some(rpc_error(-32000, &format!("bad key {quoted}!"))));
        let error = margin_status(&rig).await.unwrap_err();
        assert!(error.cause.contains("(bad key …!)"), "{error}");
    }
}

#[tokio::test]
async fn an_errors_id_and_data_are_passed_over_and_not_built() {
    // Deeper than a parser that builds values will go.
    let deep = "[".repeat(200) + &"]".repeat(200);
    let body = format!(r#"{{"id":{deep},"error":{{"code":-32016,"data":{deep}}}}}"#);
    let rig = rig();
    rig.host.intercept(move |_| Some(Fault::Reply(200, body.clone())));
    assert_eq!(margin_status(&rig).await.unwrap_err().code, ToolError::RATE_LIMITED);
}

#[tokio::test]
async fn results_that_share_their_bytes_are_refused() {
    let rig = rig();
    rig.host.intercept(|_| {
        Some(Fault::edit_json(|reply| {
            let word = |number: usize| format!("{number:064x}");
            let count = usize::from_str_radix(reply["result"].as_str().unwrap().get(66..130).unwrap(), 16).unwrap();
            let offsets = word(32 * count).repeat(count);
            let shared = [word(1), word(64), word(32_000), word(31_337).repeat(1_000)].concat();
            reply["result"] = format!("0x{}{}{offsets}{shared}", word(32), word(count)).into();
        }))
    });
    let error = margin_status(&rig).await.unwrap_err();
    assert!(error.cause.contains("Multicall3 data"), "{error}");
}

#[tokio::test]
async fn the_next_rpc_takes_over_and_the_first_is_tried_again_later() {
    for (fault, _) in outages() {
        let rig = rig_with(&[("HASHPOWER_RPC_URL", &format!("{},{}", keyed_url(), MARKET.url()))]);
        rig.host.intercept(move |seen| seen.url.contains(API_KEY).then(|| fault.clone()));
        let asked = async || {
            margin_status(&rig).await.unwrap();
            rig.host.take_requests().iter().map(|seen| seen.url.contains(API_KEY)).collect::<Vec<_>>()
        };
        assert_eq!(asked().await, [true, false]);
        assert_eq!(asked().await, [false]);
        rig.host.heal();
        rig.host.advance_ms(10_000);
        assert_eq!(asked().await, [true]);
    }
}

#[tokio::test]
async fn a_lagging_node_is_asked_again() {
    for (code, message) in [
        (-32602, "header not found"),
        (-32001, "block not found: 0x6"),
        (-32602, "BlockOutOfRangeError: block height is 5 but requested was 6"),
    ] {
        let rig = rig();
        let has_failed = AtomicBool::new(false);
        rig.host.intercept(move |_| (!has_failed.swap(true, Ordering::Relaxed)).then(|| rpc_error(code, message)));
        margin_status(&rig).await.unwrap();
        assert_eq!(rig.host.take_cost(), (2, 2), "{message}");
    }
}

#[tokio::test]
async fn a_revert_is_an_outcome_and_is_not_retried() {
    let reverts = [
        (json!({ "code": 3, "message": "execution reverted", "data": "0xdeadbeef" }), &hex!("deadbeef")[..]),
        (
            json!({ "code": -32000, "message": "execution reverted", "data": { "data": "0xdeadbeef" } }),
            &hex!("deadbeef"),
        ),
        (json!({ "code": -32000, "message": "execution reverted" }), &[]),
    ];
    for (error, data) in reverts {
        let rig = rig();
        let reply = Fault::json(json!({ "jsonrpc": "2.0", "id": 1, "error": error }));
        rig.host.intercept(move |seen| (seen.body["method"] == "eth_call").then(|| reply.clone()));
        assert_eq!(plain_call(&rig).await, Ok(CallOutcome::Reverted(data.to_vec())));
        assert_eq!(rig.host.take_cost(), (2, 1), "the call, with the chain id beside it");
    }
}

#[tokio::test]
async fn a_refused_request_is_not_retried() {
    for fault in [
        rpc_error(-32601, "method not found"),
        rpc_error(-32000, "nonce too low"),
        rpc_error(-32614, "over 2,000 blocks"),
        rpc_error(-32602, "query exceeds max block range 100000"),
    ] {
        let rig = rig();
        plain_call(&rig).await.unwrap();
        rig.host.take_requests();
        rig.host.intercept(move |_| Some(fault.clone()));
        let error = rig.context().rpc::<Value>("eth_sendRawTransaction", ["0x"], Sharing::Fresh).await.unwrap_err();
        assert!(error.code == ToolError::RPC_REJECTED && error.details.contains_key("nodeMessage"), "{error}");
        assert_eq!(rig.host.take_cost(), (1, 1));
    }
}

#[tokio::test]
async fn another_chain_is_refused_naming_both() {
    let rig = rig_with(&[("HASHPOWER_ENV", "testnet"), ("HASHPOWER_RPC_URL", MARKET.url())]);
    rig.host.intercept(|seen| (!seen.is_rpc()).then_some(Fault::Refuse));
    let receipt =
        rig.context().rpc::<Option<Value>>("eth_getTransactionReceipt", [format!("0x{:064}", 1)], Sharing::Fresh).await;
    for error in [margin_status(&rig).await.unwrap_err(), plain_call(&rig).await.unwrap_err(), receipt.unwrap_err()] {
        assert!(error.code == ToolError::WRONG_CHAIN && !error.retryable, "{error}");
        assert!(error.cause.contains("31337") && error.cause.contains("84532"), "{error}");
    }
}

#[tokio::test]
async fn a_spent_quota_says_so_and_is_not_asked_again() {
    for fault in [
        Fault::rpc_error(429, 429, "Monthly capacity limit exceeded. Visit the dashboard to upgrade."),
        Fault::Reply(429, "Monthly capacity limit exceeded.".to_owned()),
        Fault::Reply(402, "Payment Required".to_owned()),
        rpc_error(-32005, "daily request count exceeded, request rate limited"),
    ] {
        let rig = rig();
        rig.host.intercept(move |_| Some(fault.clone()));
        let error = margin_status(&rig).await.unwrap_err();
        assert_eq!(error.upstream(), Some(&UpstreamFailure::QuotaSpent), "{error}");
        assert!(error.cause.contains("quota") && !error.retryable && !error.fix.contains("seconds"), "{error}");
        assert_eq!(rig.host.take_requests().len(), 1);
    }
}

#[tokio::test]
async fn a_spent_quota_is_known_even_while_a_fallback_answers() {
    let rig = rig_with(&[("HASHPOWER_RPC_URL", &format!("{},{}", keyed_url(), MARKET.url()))]);
    rig.host.intercept(|seen| seen.url.contains(API_KEY).then(|| Fault::Reply(402, String::new())));
    margin_status(&rig).await.unwrap();
    assert_eq!(rig.app.spent_quotas(), [MARKET.url()]);
    rig.host.heal();
    rig.host.advance_ms(60_000);
    margin_status(&rig).await.unwrap();
    assert!(rig.app.spent_quotas().is_empty());
}

#[tokio::test]
async fn running_out_of_gas_is_an_outcome_and_is_not_retried() {
    for (code, message) in [
        (-32000, "out of gas"),
        (-32003, "out of gas: gas required exceeds: 25000000"),
        (-32603, "EVM error OutOfGas"),
        (3, "execution reverted: out of gas"),
    ] {
        let rig = rig_with(&[("HASHPOWER_RPC_URL", &format!("{},{}", keyed_url(), MARKET.url()))]);
        rig.host.intercept(move |seen| (seen.body["method"] == "eth_call").then(|| rpc_error(code, message)));
        assert_eq!(plain_call(&rig).await.unwrap_err().upstream(), Some(&UpstreamFailure::OutOfGas), "{message}");
        assert_eq!(rig.host.take_cost(), (2, 1), "the call, with the chain id beside it");
        rig.host.heal();
        plain_call(&rig).await.unwrap();
        assert!(rig.host.take_requests().iter().all(|seen| seen.url.contains(API_KEY)), "the RPC keeps its place");
    }
}

#[tokio::test]
async fn a_refused_transaction_has_a_reason_and_the_nodes_words_without_the_key() {
    for (said, expected) in [
        ("already known", Rejection::AlreadyKnown),
        ("nonce too low: next nonce 5, tx nonce 4", Rejection::NonceTooLow),
        ("replacement transaction underpriced", Rejection::Underpriced),
        ("max fee per gas less than block base fee", Rejection::Underpriced),
        ("insufficient funds for gas * price + value", Rejection::InsufficientFunds),
        ("intrinsic gas too low", Rejection::GasLimit),
        ("missing trie node", Rejection::NoHistory),
    ] {
        let rig = rig_with(&[("HASHPOWER_RPC_URL", &keyed_url())]);
        let fault = rpc_error(-32000, &format!("{said} {API_KEY}"));
        rig.host.intercept(move |seen| (seen.body["method"] != "eth_chainId").then(|| fault.clone()));
        let error = rig.context().rpc::<Value>("eth_sendRawTransaction", ["0x"], Sharing::Fresh).await.unwrap_err();
        let rejected = UpstreamFailure::Rejected { reason: expected, code: -32000, message: format!("{said} …") };
        assert_eq!(error.upstream(), Some(&rejected));
    }
}

#[tokio::test]
async fn a_chain_check_that_is_put_off_costs_nothing_beside_a_multicall_and_is_never_skipped() {
    let rig = rig();
    let ask_after_a_pause = async || {
        rig.host.advance_ms(61_000);
        let cx = rig.context().with(LaterChainCheck::default());
        cx.rpc::<Value>("eth_gasPrice", json!([]), Sharing::Fresh).await.unwrap();
        cx
    };
    ask_after_a_pause().await;
    assert_eq!(rig.host.take_cost().0, 2, "an RPC that was never checked is checked at once");

    let cx = ask_after_a_pause().await;
    Batch::default().send(&cx, None, Sharing::Fresh).await.unwrap();
    cx.finish_chain_checks().await.unwrap();
    assert_eq!(rig.host.take_cost().0, 2);

    rig.host.intercept(|seen| (seen.body["method"] == "eth_chainId").then(|| Fault::rpc_result(json!("0x1"))));
    let error = ask_after_a_pause().await.finish_chain_checks().await.unwrap_err();
    assert_eq!(error.upstream(), Some(&UpstreamFailure::WrongChain));
}
