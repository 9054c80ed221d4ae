//! Keeping a socket open and subscribed, and noting what it pushes.

use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use alloy_primitives::U64;
use hashpower_mcp::config::SecretUrl;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::{Value, json};
use tokio::sync::{Notify, watch};
use tokio::time::sleep;

use crate::chain::{ChainError, LogKind, Node, PushedLog, Socket, SocketError};
use crate::engine::Executor;
use crate::model::SocketState;

/// The pause before a new connection doubles, from at most this.
const FIRST_PAUSE: Duration = Duration::from_secs(1);
/// In the usual time between readings: about five minutes on a live network. Each connection takes some ten requests.
const LONGEST_PAUSE: u32 = 100;

/// All that the sockets have told so far.
#[derive(Debug, Clone)]
pub(super) struct Heard {
    pub connection: Result<Connection, Outage>,
    /// The newest block pushed, or the socket's head when it opened, and when that was. A reading should reach it.
    pub announced: Option<(u64, Instant)>,
    pub reorg_at: Option<Instant>,
    /// Rises with each block that moves a price.
    price_news: u64,
    /// Rises with each block that names the wallet.
    wallet_news: u64,
    /// Rises with all else that calls for a reading.
    other_news: u64,
    messages: u64,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Connection {
    /// It pushes every log after this block.
    pub from_block: u64,
    pub opened: Instant,
    /// The newest blocks of which it pushed a price, and a log that names the wallet.
    pub price_block: u64,
    pub account_block: u64,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Outage {
    pub state: SocketState,
    /// A sentence.
    pub cause: String,
}

/// Why a connection ended. Each continues a sentence that the socket's name begins.
#[derive(Debug, thiserror::Error)]
enum Ending {
    #[error(transparent)]
    Socket(#[from] SocketError),
    #[error("is on chain {0}, which is not this network's")]
    WrongChain(u64),
    #[error("waits for the oracle's feeds to be read: {0}")]
    NoFeeds(#[from] ChainError),
    #[error("is being subscribed anew")]
    Renewed,
}

#[derive(Debug)]
pub(super) struct Subscription {
    node: Node,
    pub heard: watch::Sender<Heard>,
    /// Ends the open connection, so that the next finds the feeds afresh.
    pub renew: Notify,
    /// How many of its messages are in the journal's count of requests.
    counted: AtomicU64,
}

impl Subscription {
    /// `None` if no RPC is a socket.
    pub fn new(node: &Node) -> Option<Arc<Self>> {
        let url = node.app().config.socket_urls.first()?;
        let connection = Err(Outage { state: SocketState::Connecting, cause: sentence(url, "has not opened yet") });
        Some(Arc::new(Self {
            node: node.clone(),
            heard: watch::Sender::new(Heard::new(connection)),
            renew: Notify::new(),
            counted: AtomicU64::default(),
        }))
    }

    /// Its calls and pushes, which a provider bills like requests.
    pub fn messages(&self) -> u64 {
        self.heard.borrow().messages
    }

    /// Adds its messages since the last call to the day's count.
    pub fn count_messages(&self, executor: &Executor) {
        let messages = self.messages();
        let uncounted = messages - self.counted.swap(messages, Ordering::Relaxed);
        if uncounted > 0 {
            let _ = executor.journal.without_fsync(|| executor.journal.add_rpc_requests(uncounted, executor.now()));
        }
    }

    /// Tries the sockets in turn, for ever. `interval` is the usual time between readings.
    pub async fn keep_open(self: Arc<Self>, interval: Duration) {
        let longest_pause = interval * LONGEST_PAUSE;
        let mut pause = Duration::ZERO;
        for url in self.node.app().config.socket_urls.iter().cycle() {
            let began = Instant::now();
            let Err(ending) = self.listen(url).await;
            self.note_outage(Outage { state: ending.state(), cause: sentence(url, &ending) });
            let has_lasted = began.elapsed() >= longest_pause;
            pause =
                if has_lasted || pause.is_zero() { interval.min(FIRST_PAUSE) } else { longest_pause.min(pause * 2) };
            sleep(pause).await;
        }
    }

    async fn listen(&self, url: &SecretUrl) -> Result<Infallible, Ending> {
        let mut socket = self.subscribe(url).await?;
        let mut renewed = std::pin::pin!(self.renew.notified());
        let mut last_news = None;
        loop {
            let log = tokio::select! {
                log = socket.next_log() => log?,
                () = &mut renewed => return Err(Ending::Renewed),
            };
            let kind = LogKind::of(&log);
            // One reading holds a whole block, however many logs that has.
            let news = Some((log.block_hash, log.removed, kind));
            let is_news = std::mem::replace(&mut last_news, news) != news;
            self.heard.send_modify(|heard| heard.note(&log, kind, is_news));
            if kind == LogKind::Rewiring {
                return Err(Ending::Renewed);
            }
        }
    }

    async fn subscribe(&self, url: &SecretUrl) -> Result<Socket, Ending> {
        let mut socket = Socket::open(url).await?;
        let chain_id: u64 = self.ask::<U64>(&mut socket, "eth_chainId", json!([])).await?.to();
        if chain_id != self.node.app().config.network.chain_id() {
            return Err(Ending::WrongChain(chain_id));
        }
        for filter in self.node.log_filters().await? {
            self.ask::<IgnoredAny>(&mut socket, "eth_subscribe", json!(["logs", filter])).await?;
        }
        let from_block = self.ask::<U64>(&mut socket, "eth_blockNumber", json!([])).await?.to();
        let opened = Instant::now();
        tracing::info!("{}", sentence(url, "is subscribed"));
        self.heard.send_modify(|heard| {
            heard.connection = Ok(Connection { from_block, opened, price_block: 0, account_block: 0 });
            heard.announced = Some((from_block, opened));
            heard.other_news += 1;
        });
        Ok(socket)
    }

    async fn ask<T: DeserializeOwned>(
        &self,
        socket: &mut Socket,
        method: &'static str,
        params: Value,
    ) -> Result<T, SocketError> {
        self.heard.send_modify(|heard| heard.messages += 1);
        socket.ask(method, params).await
    }

    fn note_outage(&self, outage: Outage) {
        if self.heard.borrow().connection.as_ref().err() != Some(&outage) {
            tracing::warn!("{} The watcher polls meanwhile.", outage.cause);
        }
        self.heard.send_modify(|heard| {
            heard.other_news += u64::from(heard.connection.is_ok());
            heard.connection = Err(outage);
        });
    }
}

impl Heard {
    fn new(connection: Result<Connection, Outage>) -> Self {
        Self { connection, announced: None, reorg_at: None, price_news: 0, wallet_news: 0, other_news: 0, messages: 0 }
    }

    /// Whether it has heard anything that calls for a reading since `earlier`. A change of the rules always does.
    pub fn has_news_since(&self, earlier: &Self, minds_prices: bool, minds_wallet: bool) -> bool {
        self.other_news != earlier.other_news
            || (minds_prices && self.price_news != earlier.price_news)
            || (minds_wallet && self.wallet_news != earlier.wallet_news)
    }

    /// Whether it was told of a price that a reading of `block` does not hold.
    pub fn has_price_after(&self, block: u64) -> bool {
        self.connection.as_ref().is_ok_and(|connection| connection.price_block > block)
    }

    fn note(&mut self, log: &PushedLog, kind: LogKind, is_news: bool) {
        let block: u64 = log.block_number.to();
        let now = Instant::now();
        self.messages += 1;
        let connection = self.connection.as_mut().ok();
        let (news, newest) = match kind {
            LogKind::Price => (&mut self.price_news, connection.map(|open| &mut open.price_block)),
            LogKind::Account => (&mut self.wallet_news, connection.map(|open| &mut open.account_block)),
            LogKind::Rule | LogKind::Rewiring => (&mut self.other_news, None),
        };
        *news += u64::from(is_news);
        // Subscriptions are not in step, so an older block's log can follow a newer one's.
        if let Some(newest) = newest {
            *newest = if log.removed { block.saturating_sub(1).min(*newest) } else { block.max(*newest) };
        }
        if log.removed {
            self.announced = None;
            self.reorg_at = Some(now);
        } else {
            self.announced = self.announced.max(Some((block, now)));
        }
    }
}

impl Ending {
    fn state(&self) -> SocketState {
        match self {
            Self::Socket(SocketError::Dropped | SocketError::Garbled) => SocketState::Dropped,
            Self::Socket(SocketError::Silent) => SocketState::Silent,
            Self::Socket(_) | Self::WrongChain(_) => SocketState::Refused,
            Self::NoFeeds(_) | Self::Renewed => SocketState::Connecting,
        }
    }
}

/// It names the socket by its origin alone.
fn sentence(url: &SecretUrl, predicate: impl ToString) -> String {
    let origin = url.origin().replacen("http", "ws", 1);
    format!("The socket at {origin} {}.", predicate.to_string().trim_end_matches('.'))
}

#[cfg(test)]
mod tests {
    use alloy_primitives::B256;

    use super::*;

    /// What an open connection has heard once each of these is pushed, or with `true` taken back.
    fn after(logs: &[(u64, LogKind, bool)]) -> Heard {
        let mut heard =
            Heard::new(Ok(Connection { from_block: 1, opened: Instant::now(), price_block: 0, account_block: 0 }));
        for &(block, kind, removed) in logs {
            let log = PushedLog { block_number: U64::from(block), block_hash: B256::ZERO, topics: Vec::new(), removed };
            heard.note(&log, kind, true);
        }
        heard
    }

    #[test]
    fn a_late_log_does_not_excuse_a_reading_from_reaching_a_newer_price() {
        let heard = after(&[(10, LogKind::Price, false), (9, LogKind::Account, false)]);
        assert_eq!(heard.announced.map(|(block, _)| block), Some(10));
        assert_eq!([9, 10].map(|block| heard.has_price_after(block)), [true, false]);
    }

    #[test]
    fn a_push_that_came_is_forgotten_only_in_a_reorg_and_a_rule_stands_in_for_none() {
        let newest = |second| after(&[(10, LogKind::Account, false), second]).connection.unwrap().account_block;
        let seconds = [(9, LogKind::Account, false), (11, LogKind::Rule, false), (10, LogKind::Account, true)];
        assert_eq!(seconds.map(newest), [10, 10, 9]);
    }

    #[test]
    fn a_watcher_that_ignores_the_wallets_logs_still_heeds_prices_and_rules() {
        let is_news = |kind| after(&[(10, kind, false)]).has_news_since(&after(&[]), true, false);
        assert_eq!([LogKind::Account, LogKind::Price, LogKind::Rule].map(is_news), [false, true, true]);
    }
}
