//! JSON-RPC over a WebSocket: subscriptions, reorgs and faults.

use std::time::Duration;

use futures_util::{SinkExt, StreamExt};
use hashpower_core::Price;
use hashpower_sandbox::{Faults, Genesis, HASHPRICE_USD_FEED, Lag, MAIN_NODE, Reorg, Sandbox, SocketFault};
use serde_json::{Value, json};
use tokio::net::TcpStream;
use tokio_tungstenite::tungstenite::client::IntoClientRequest;
use tokio_tungstenite::tungstenite::{Error, Message};
use tokio_tungstenite::{MaybeTlsStream, WebSocketStream, connect_async};

use crate::support::*;

struct Socket(WebSocketStream<MaybeTlsStream<TcpStream>>);

impl Socket {
    async fn to(url: &str) -> Self {
        Self(connect_async(url.replace("http", "ws")).await.unwrap().0)
    }

    /// `None` once the connection has ended.
    async fn next(&mut self) -> Option<Value> {
        let message = tokio::time::timeout(Duration::from_secs(90), self.0.next()).await.unwrap();
        serde_json::from_str(message?.ok()?.to_text().unwrap()).ok()
    }

    async fn send(&mut self, method: &str, params: Value) {
        let request = json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params });
        self.0.send(Message::text(request.to_string())).await.unwrap();
    }

    /// The whole reply, which must be the next message.
    async fn ask(&mut self, method: &str, params: Value) -> Value {
        self.send(method, params).await;
        let reply = self.next().await.unwrap();
        assert_eq!(reply["id"], 1, "{reply}");
        reply
    }

    async fn subscribe(&mut self, filter: Value) -> Value {
        self.ask("eth_subscribe", json!(["logs", filter])).await["result"].take()
    }

    async fn pushed(&mut self, subscription: &Value) -> Value {
        let mut push = self.next().await.unwrap();
        assert_eq!((&push["method"], &push["params"]["subscription"]), (&json!("eth_subscription"), subscription));
        push["params"]["result"].take()
    }

    /// Whatever is owed is pushed after the first answer, and so before the second.
    async fn expect_no_push(&mut self) {
        self.ask("eth_chainId", json!([])).await;
        self.ask("eth_chainId", json!([])).await;
    }
}

fn empty_exchange() -> Sandbox {
    Sandbox::from_genesis(Genesis::new(START, FIRST_EXPIRY)).unwrap()
}

fn prices() -> Value {
    json!({ "address": HASHPRICE_USD_FEED })
}

fn move_price(sandbox: &Sandbox) {
    sandbox.set_price(Price::new(41_000_000)).unwrap();
}

fn spoil(sandbox: &Sandbox, fault: SocketFault) {
    sandbox.set_faults(MAIN_NODE, Faults { socket: Some(fault), ..Faults::default() }).unwrap();
}

#[tokio::test]
async fn pushes_the_logs_that_a_query_would_find_until_it_is_unsubscribed() {
    let sandbox = empty_exchange();
    let mut socket = Socket::to(sandbox.url()).await;
    let filter = json!({ "address": [CONTRACTS.vault], "topics": [null, [ALICE.into_word(), CAROL.into_word()]] });
    let first_block = sandbox.head().unwrap() + 1;
    let id = socket.subscribe(filter.clone()).await;
    move_price(&sandbox);
    for wallet in [ALICE, BOB, CAROL] {
        sandbox.deposit(wallet, THOUSAND_DOLLARS).unwrap();
    }
    let mut query = filter;
    query["fromBlock"] = format!("{first_block:#x}").into();
    let pushed = json!([socket.pushed(&id).await, socket.pushed(&id).await]);
    assert_eq!(pushed, rpc(&sandbox, "eth_getLogs", json!([query])).await);
    assert_eq!(sandbox.traffic(MAIN_NODE).unwrap().pushes, 2);

    assert_eq!(socket.ask("eth_unsubscribe", json!([id])).await["result"], true);
    assert_eq!(socket.ask("eth_unsubscribe", json!([id])).await["error"]["message"], "subscription not found");
    sandbox.deposit(ALICE, THOUSAND_DOLLARS).unwrap();
    socket.expect_no_push().await;
}

#[tokio::test]
async fn a_reorg_pushes_each_lost_log_again_as_removed() {
    let sandbox = empty_exchange();
    let mut socket = Socket::to(sandbox.url()).await;
    let id = socket.subscribe(prices()).await;
    move_price(&sandbox);
    socket.pushed(&id).await;
    move_price(&sandbox);
    let mut lost = socket.pushed(&id).await;

    sandbox.reorg(Reorg { depth: 1, requeue: false, shorten: true }).unwrap();
    move_price(&sandbox);
    lost["removed"] = true.into();
    assert_eq!(socket.pushed(&id).await, lost);
    let new = socket.pushed(&id).await;
    assert_eq!((&new["removed"], &new["blockNumber"]), (&json!(false), &lost["blockNumber"]));
    assert_ne!(new["blockHash"], lost["blockHash"]);
    socket.expect_no_push().await;
}

#[tokio::test]
async fn a_late_node_pushes_a_block_when_it_reaches_it() {
    let sandbox = empty_exchange();
    sandbox.set_faults("late", Faults { lag: Some(Lag::Frozen), ..Faults::default() }).unwrap();
    let mut socket = Socket::to(&sandbox.node_url("late")).await;
    let id = socket.ask("eth_subscribe", json!(["newHeads"])).await["result"].take();
    move_price(&sandbox);
    socket.expect_no_push().await;
    sandbox.set_faults("late", Faults::default()).unwrap();
    let newest = rpc(&sandbox, "eth_getBlockByNumber", json!(["latest"])).await;
    assert_eq!(socket.pushed(&id).await["hash"], newest["hash"]);
}

#[tokio::test]
async fn bad_requests_are_answered_and_leave_the_socket_open() {
    let sandbox = empty_exchange();
    let mut socket = Socket::to(sandbox.url()).await;
    socket.0.send(Message::text("{")).await.unwrap();
    assert_eq!(socket.next().await.unwrap()["error"]["code"], -32700);
    assert_eq!(socket.ask("eth_subscribe", json!(["syncing"])).await["error"]["code"], -32601);
    assert_eq!(socket.ask("eth_subscribe", json!(["logs", { "address": 1 }])).await["error"]["code"], -32602);
    for _ in 0..100 {
        assert!(socket.subscribe(prices()).await.is_string());
    }
    assert!(socket.subscribe(prices()).await.is_null());
    assert!(refusal(&sandbox, "eth_subscribe", json!(["logs"])).await.contains("WebSocket"));
}

#[tokio::test]
async fn a_page_from_another_host_gets_no_socket() {
    let sandbox = empty_exchange();
    let mut request = sandbox.url().replace("http", "ws").into_client_request().unwrap();
    request.headers_mut().insert("origin", "https://a.example".parse().unwrap());
    assert!(matches!(connect_async(request).await, Err(Error::Http(response)) if response.status() == 403));
}

#[tokio::test]
async fn faults_drop_refuse_silence_or_unsubscribe_the_socket_and_leave_http_alone() {
    let sandbox = empty_exchange();
    let mut socket = Socket::to(sandbox.url()).await;
    spoil(&sandbox, SocketFault::Dropped);
    assert_eq!(socket.next().await, None);

    let mut socket = Socket::to(sandbox.url()).await;
    socket.subscribe(prices()).await;
    spoil(&sandbox, SocketFault::Unsubscribed);
    move_price(&sandbox);
    socket.expect_no_push().await;

    spoil(&sandbox, SocketFault::Silent);
    let mut silent = Socket::to(sandbox.url()).await;
    silent.0.send(Message::Ping(Vec::new().into())).await.unwrap();
    silent.send("eth_chainId", json!([])).await;
    assert!(tokio::time::timeout(Duration::from_secs(1), silent.0.next()).await.is_err());

    spoil(&sandbox, SocketFault::Refused);
    assert_eq!(socket.next().await, None);
    let refusal = connect_async(sandbox.url().replace("http", "ws")).await;
    assert!(matches!(refusal, Err(Error::Http(response)) if response.status() == 503));
    assert_eq!(rpc(&sandbox, "eth_chainId", json!([])).await, "0x7a69");
}
