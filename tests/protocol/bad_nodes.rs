//! The tools on the sandbox's own bad nodes.

use hashpower_core::{Contracts, Usdc};
use hashpower_mcp::upstream::LogQuery;
use hashpower_mcp::{ToolResult, UpstreamFailure};
use hashpower_sandbox::{Faults, Lag, Provider, Reorg, Sandbox};
use serde_json::{Value, json};

use crate::client::WALLET;
use crate::support::{Fault, Rig};

/// A server on a market of its own, which it reaches through these nodes.
fn rig_on(nodes: &[&str], share_ms: &str) -> Rig {
    let sandbox = Sandbox::seeded().unwrap();
    let urls: Vec<String> = nodes.iter().map(|name| sandbox.node_url(name)).collect();
    Rig::with_variables(sandbox, &[("HASHPOWER_RPC_URL", &urls.join(",")), ("HASHPOWER_SHARE_MS", share_ms)])
}

fn lagging(lag: Lag) -> Faults {
    Faults { lag: Some(lag), ..Faults::default() }
}

fn deposit(rig: &Rig) {
    rig.sandbox.deposit(WALLET.parse().unwrap(), Usdc::new(1_000_000)).unwrap();
}

async fn balance(rig: &Rig) -> ToolResult<Value> {
    Ok(rig.try_call("get_margin_status", json!({ "wallet": WALLET })).await?["balance"].take())
}

#[tokio::test]
async fn a_balance_does_not_go_back_when_the_node_falls_behind() {
    let rig = rig_on(&["a"], "0");
    let before = rig.sandbox.head().unwrap();
    deposit(&rig);
    let latest = balance(&rig).await;
    rig.sandbox.set_faults("a", lagging(Lag::FrozenAt(before))).unwrap();
    assert_eq!(balance(&rig).await.unwrap_err().upstream(), Some(&UpstreamFailure::Behind));
    rig.sandbox.set_faults("a", Faults::default()).unwrap();
    assert_eq!(balance(&rig).await, latest);
}

#[tokio::test]
async fn a_frozen_first_node_is_left_for_the_second() {
    let rig = rig_on(&["a", "b"], "0");
    rig.sandbox.set_faults("a", lagging(Lag::Frozen)).unwrap();
    let before = balance(&rig).await.unwrap();
    deposit(&rig);
    rig.host.advance_ms(2_000);
    assert_ne!(balance(&rig).await.unwrap(), before);
}

#[tokio::test]
async fn a_shared_read_is_not_older_than_a_wallet_read_before_it() {
    let rig = rig_on(&["a"], "1000");
    rig.call("get_hashprice", Value::Null).await;
    deposit(&rig);
    balance(&rig).await.unwrap();
    assert_eq!(rig.call("get_hashprice", Value::Null).await["chainHead"], rig.sandbox.head().unwrap().to_string());
}

#[tokio::test]
async fn a_reorg_is_followed_at_once() {
    let rig = rig_on(&["a"], "0");
    let before = balance(&rig).await.unwrap();
    let fork = rig.sandbox.head().unwrap();
    deposit(&rig);
    assert_ne!(balance(&rig).await.unwrap(), before);
    rig.sandbox.reorg(Reorg { depth: rig.sandbox.head().unwrap() - fork, requeue: false, shorten: false }).unwrap();
    assert_eq!(balance(&rig).await.unwrap(), before);
}

#[tokio::test]
async fn a_restarted_sandbox_is_followed_at_once() {
    let rig = rig_on(&["a"], "0");
    deposit(&rig);
    deposit(&rig);
    rig.sandbox.advance(3_600).unwrap();
    balance(&rig).await.unwrap();
    let restarted = Sandbox::seeded().unwrap();
    assert!(restarted.head().unwrap() < rig.sandbox.head().unwrap());
    let url = restarted.url().to_owned();
    rig.host.intercept(move |seen| seen.is_rpc().then(|| Fault::Reroute(url.clone())));
    let status = rig.call("get_margin_status", json!({ "wallet": WALLET })).await;
    assert_eq!(status["chainHead"], restarted.head().unwrap().to_string());
}

#[tokio::test]
async fn every_providers_log_limit_and_spent_quota_is_understood() {
    let rig = rig_on(&["a"], "0");
    deposit(&rig);
    let last = rig.sandbox.head().unwrap();
    let query =
        LogQuery { addresses: &[Contracts::TESTNET.vault], topics: &[], blocks: last - 24..=last, max_requests: 4 };
    let whole: Vec<Value> = rig.context().logs(query.clone()).await.unwrap();
    assert!(!whole.is_empty());
    for provider in [Provider::Alchemy, Provider::Base, Provider::Infura, Provider::QuickNode] {
        let rig = Rig::on(rig.sandbox.clone());
        let set = |faults: Faults| {
            rig.sandbox.set_faults(hashpower_sandbox::MAIN_NODE, Faults { provider, ..faults }).unwrap()
        };
        set(Faults { log_range: Some(10), ..Faults::default() });
        let split = rig.context().logs::<Value>(query.clone()).await;
        assert_eq!(split.as_ref(), Ok(&whole), "{provider:?}");
        set(Faults { out_of_quota: true, ..Faults::default() });
        assert_eq!(balance(&rig).await.unwrap_err().upstream(), Some(&UpstreamFailure::QuotaSpent), "{provider:?}");
    }
}
