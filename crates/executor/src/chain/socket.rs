//! A WebSocket to an RPC, on which it pushes logs.

use std::collections::VecDeque;
use std::time::Duration;

use alloy_primitives::{B256, U64};
use futures_util::{SinkExt, StreamExt};
use hashpower_mcp::config::SecretUrl;
use hashpower_mcp::host::USER_AGENT;
use hashpower_mcp::upstream::quote;
use reqwest::header::{CONNECTION, SEC_WEBSOCKET_KEY, SEC_WEBSOCKET_VERSION, UPGRADE};
use reqwest::{StatusCode, Upgraded};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::time::timeout;
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::handshake::client::generate_key;
use tokio_tungstenite::tungstenite::protocol::{Role, WebSocketConfig};

/// A socket that has been quiet for this long is pinged, and has as long again to answer.
const PING_AFTER: Duration = Duration::from_secs(3);
/// For the connection, and for each call's answer.
const PATIENCE: Duration = Duration::from_secs(10);
/// A log takes about a thousandth of this.
const MAX_MESSAGE_BYTES: usize = 1 << 20;
const READ_BUFFER_BYTES: usize = 8 << 10;
/// The most pushes that may come ahead of a call's answer.
const MAX_EARLY_PUSHES: usize = 10_000;

/// Each continues a sentence that the socket's name begins. None holds any of its URL.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum SocketError {
    #[error("could not be reached")]
    Unreachable,
    #[error("was refused with HTTP {0}")]
    Refused(StatusCode),
    #[error("refused {method}: {message}")]
    Rejected { method: &'static str, message: String },
    #[error("was dropped")]
    Dropped,
    #[error("went silent")]
    Silent,
    #[error("sent something that is not the JSON-RPC of a node")]
    Garbled,
}

/// What matters of a pushed log. The rest is read from the chain.
#[derive(Debug, Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PushedLog {
    pub block_number: U64,
    pub block_hash: B256,
    pub topics: Vec<B256>,
    /// A reorg has taken it back.
    #[serde(default)]
    pub removed: bool,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Incoming {
    Push { params: Notification },
    Failure { error: Failure },
    Answer { result: Value },
}

#[derive(Deserialize)]
struct Notification {
    result: PushedLog,
}

#[derive(Deserialize)]
struct Failure {
    message: String,
}

#[derive(Debug)]
pub struct Socket {
    stream: WebSocketStream<Upgraded>,
    url: SecretUrl,
    /// What was pushed while a call waited for its answer.
    early: VecDeque<PushedLog>,
}

impl Socket {
    /// `url` is the socket's in its HTTP form.
    pub async fn open(url: &SecretUrl) -> Result<Self, SocketError> {
        let upgraded = timeout(PATIENCE, upgrade(url)).await.map_err(|_| SocketError::Unreachable)??;
        let limits = WebSocketConfig::default()
            .read_buffer_size(READ_BUFFER_BYTES)
            .max_frame_size(Some(MAX_MESSAGE_BYTES))
            .max_message_size(Some(MAX_MESSAGE_BYTES));
        let stream = WebSocketStream::from_raw_socket(upgraded, Role::Client, Some(limits)).await;
        Ok(Self { stream, url: url.clone(), early: VecDeque::new() })
    }

    /// Calls go one at a time, so the next answer is this one's.
    pub async fn ask<T: DeserializeOwned>(&mut self, method: &'static str, params: Value) -> Result<T, SocketError> {
        let request = json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params });
        let answer = async {
            self.send(Message::text(request.to_string())).await?;
            loop {
                match self.receive().await? {
                    Incoming::Push { params } if self.early.len() < MAX_EARLY_PUSHES => {
                        self.early.push_back(params.result);
                    }
                    Incoming::Push { .. } => return Err(SocketError::Garbled),
                    Incoming::Failure { error } => return Err(self.rejection(method, &error)),
                    Incoming::Answer { result } => return T::deserialize(result).map_err(|_| SocketError::Garbled),
                }
            }
        };
        timeout(PATIENCE, answer).await.map_err(|_| SocketError::Silent)?
    }

    /// Waits for the next log of any subscription, for as long as the other end answers pings.
    pub async fn next_log(&mut self) -> Result<PushedLog, SocketError> {
        if let Some(log) = self.early.pop_front() {
            return Ok(log);
        }
        match self.receive().await? {
            Incoming::Push { params } => Ok(params.result),
            Incoming::Failure { error } => Err(self.rejection("a subscription", &error)),
            Incoming::Answer { .. } => Err(SocketError::Garbled),
        }
    }

    async fn receive(&mut self) -> Result<Incoming, SocketError> {
        let mut has_pinged = false;
        loop {
            match timeout(PING_AFTER, self.stream.next()).await {
                Ok(Some(Ok(message @ (Message::Text(_) | Message::Binary(_))))) => {
                    return serde_json::from_slice(&message.into_data()).map_err(|_| SocketError::Garbled);
                }
                Ok(None | Some(Err(_) | Ok(Message::Close(_)))) => return Err(SocketError::Dropped),
                Ok(Some(Ok(_))) => has_pinged = false,
                Err(_) if has_pinged => return Err(SocketError::Silent),
                Err(_) => {
                    self.send(Message::Ping(Vec::new().into())).await?;
                    has_pinged = true;
                }
            }
        }
    }

    async fn send(&mut self, message: Message) -> Result<(), SocketError> {
        let sent = timeout(PING_AFTER, self.stream.send(message)).await.map_err(|_| SocketError::Silent)?;
        sent.map_err(|_| SocketError::Dropped)
    }

    fn rejection(&self, method: &'static str, failure: &Failure) -> SocketError {
        SocketError::Rejected { method, message: quote(&self.url, &failure.message) }
    }
}

/// The HTTP client makes the connection, so that a socket has the same proxy and certificates as a request.
async fn upgrade(url: &SecretUrl) -> Result<Upgraded, SocketError> {
    let builder =
        reqwest::Client::builder().user_agent(USER_AGENT).http1_only().redirect(reqwest::redirect::Policy::none());
    let is_local = url.origin().starts_with("http://");
    let client = if is_local { builder.no_proxy().tls_certs_only([]) } else { builder }.build();
    let request = (client.map_err(|_| SocketError::Unreachable)?.get(url.expose()))
        .header(CONNECTION, "Upgrade")
        .header(UPGRADE, "websocket")
        .header(SEC_WEBSOCKET_VERSION, "13")
        .header(SEC_WEBSOCKET_KEY, generate_key());
    let response = request.send().await.map_err(|_| SocketError::Unreachable)?;
    match response.status() {
        StatusCode::SWITCHING_PROTOCOLS => response.upgrade().await.map_err(|_| SocketError::Dropped),
        status => Err(SocketError::Refused(status)),
    }
}
