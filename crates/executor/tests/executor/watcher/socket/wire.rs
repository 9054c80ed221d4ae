//! The socket and its filters, against other ends than the sandbox's.

use std::sync::Arc;

use alloy_primitives::{Address, B256, Bytes, keccak256};
use alloy_sol_types::SolCall;
use futures_util::{SinkExt, StreamExt};
use hashpower_core::abi::IMulticall3::aggregate3Call;
use hashpower_executor::chain::{LogKind, Node, Socket, SocketError};
use hashpower_mcp::config::SecretUrl;
use hashpower_mcp::entry::NativeHost;
use hashpower_mcp::{App, Config};
use hashpower_sandbox::{BTC_USD_FEED, HASHPRICE_BTC_FEED};
use tokio_tungstenite::tungstenite::Message;

use super::*;

const AGGREGATOR: Address = Address::repeat_byte(0xa9);

/// The filters for `OTHER`, on an exchange whose bitcoin price is behind a proxy, as Chainlink's is.
async fn filters() -> Vec<Value> {
    let sandbox = exchange();
    let proxy = Proxy::to(sandbox.url());
    proxy.hook(|request| {
        let bytes = |value: &Value| serde_json::from_value::<Bytes>(value.clone()).unwrap();
        let calls = aggregate3Call::abi_decode(&bytes(&request.body["params"][0]["data"])).unwrap().calls;
        let mut results = aggregate3Call::abi_decode_returns(&bytes(&request.forward()?["result"])).unwrap();
        for (call, result) in calls.iter().zip(&mut results) {
            if call.target == BTC_USD_FEED && call.callData[..] == keccak256("aggregator()")[..4] {
                result.success = true;
                result.returnData = AGGREGATOR.into_word().into();
            }
        }
        request.answer(json!(Bytes::from(aggregate3Call::abi_encode_returns(&results))))
    });
    let config = Config::from_pairs(&[("HASHPOWER_ENV", "sandbox"), ("HASHPOWER_SANDBOX_URL", &proxy.url)]).unwrap();
    Node::new(App::new(config, Arc::new(NativeHost::default())), OTHER).log_filters().await.unwrap()
}

#[tokio::test]
async fn anvil_pushes_the_real_feeds_events_and_the_wallets_but_no_others() {
    let anvil = AnvilNode::start(&[]);
    let mut socket = Socket::open(&SecretUrl::parse(&anvil.url).unwrap()).await.unwrap();
    for filter in filters().await {
        socket.ask::<String>("eth_subscribe", json!(["logs", filter])).await.unwrap();
    }
    let perps = hashpower_core::Contracts::TESTNET.perps;
    let any = B256::repeat_byte(7);
    let logs = [
        (AGGREGATOR, vec![keccak256("AnswerUpdated(int256,uint256,uint256)"), any, any], LogKind::Price),
        (HASHPRICE_BTC_FEED, vec![keccak256("HashpriceUpdated(uint32,int256,uint256)"), any], LogKind::Price),
        (perps, vec![any, OTHER.into_word()], LogKind::Account),
        (perps, vec![any, any, OTHER.into_word(), any], LogKind::Account),
        (perps, vec![any, any, any, OTHER.into_word()], LogKind::Account),
        (perps, vec![keccak256("OracleUpdated(address)")], LogKind::Rewiring),
    ];
    for (contract, topics, kind) in logs {
        emit(&anvil.url, AGGREGATOR, &[keccak256("NewRound(uint256,address,uint256)"), any, any]);
        emit(&anvil.url, perps, &[any; 4]);
        emit(&anvil.url, contract, &topics);
        let log = socket.next_log().await.unwrap();
        assert_eq!((LogKind::of(&log), log.topics), (kind, topics));
    }
    // Longer than a socket that answered no ping would be borne.
    assert!(tokio::time::timeout(Duration::from_secs(8), socket.next_log()).await.is_err());
}

#[tokio::test]
async fn a_refusal_that_quotes_the_key_is_passed_on_without_it_and_nonsense_is_an_error() {
    let server = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = SecretUrl::parse(&format!("http://{}/v2/{SOCKET_NODE}", server.local_addr().unwrap())).unwrap();
    tokio::spawn(async move {
        let mut stream = tokio_tungstenite::accept_async(server.accept().await.unwrap().0).await.unwrap();
        stream.next().await;
        let refusal = json!({ "id": 1, "error": { "code": -32_600, "message": format!("{SOCKET_NODE} is spent") } });
        for text in [refusal.to_string(), format!("<p>{SOCKET_NODE}</p>"), json!({ "params": {} }).to_string()] {
            stream.send(Message::text(text)).await.unwrap();
        }
        stream.close(None).await.unwrap();
    });
    let mut socket = Socket::open(&url).await.unwrap();
    let refusal = socket.ask::<String>("eth_subscribe", json!([])).await.unwrap_err();
    assert_eq!(refusal.to_string(), "refused eth_subscribe: … is spent");
    for error in [SocketError::Garbled, SocketError::Garbled, SocketError::Dropped] {
        assert_eq!(socket.next_log().await.unwrap_err(), error);
    }
}
