//! Whether the socket's pushes can stand in for polling.
//!
//! A push only prompts a reading, so a socket can make the watcher late but never wrong. Each reading also tests the
//! socket: a change that it shows must have been pushed.

use std::sync::Arc;
use std::time::{Duration, Instant};

use hashpower_core::{Market, Quantity};

use super::alerts::Alerts;
use super::subscription::{Connection, Heard, Subscription};
use crate::engine::View;
use crate::model::{Condition, SocketState};

/// How long after a reading has shown a change its push may still come.
const GRACE: Duration = Duration::from_secs(2);
/// The node that is read may see a reorg later than the socket's did, so the watcher polls for this many readings.
const READINGS_AFTER_REORG: u32 = 3;
/// Providers drop sockets now and then, so an outage is news only after this many readings.
const PASSING_OUTAGE: u32 = 10;
const BLOCK_TIME: Duration = Duration::from_millis(200);

#[derive(Debug)]
pub(super) struct Pushes {
    subscription: Arc<Subscription>,
    /// The usual time between readings.
    interval: Duration,
    /// As it was when the last reading began.
    answered: Heard,
    last_block: u64,
    /// The last reading that the open connection is to push every change to.
    baseline: Option<Baseline>,
    owed: Vec<Owed>,
    has_missed: bool,
    down_since: Option<Instant>,
}

#[derive(Debug)]
struct Baseline {
    /// Tells one connection from the next.
    opened: Instant,
    block: u64,
    index: i128,
    positions: Vec<(Market, Quantity)>,
}

/// A push that a reading has shown to be due.
#[derive(Debug)]
struct Owed {
    is_price: bool,
    after_block: u64,
    by: Instant,
}

impl Pushes {
    pub fn new(subscription: Arc<Subscription>, interval: Duration) -> Self {
        let answered = subscription.heard.borrow().clone();
        Self {
            subscription,
            interval,
            answered,
            last_block: 0,
            baseline: None,
            owed: Vec::new(),
            has_missed: false,
            down_since: None,
        }
    }

    pub fn messages(&self) -> u64 {
        self.subscription.messages()
    }

    pub fn state(&self) -> SocketState {
        match &self.subscription.heard.borrow().connection {
            Err(outage) if outage.state != SocketState::Connecting || !self.has_missed => outage.state,
            _ if self.has_missed => SocketState::Unreliable,
            _ => SocketState::Live,
        }
    }

    /// Called as a reading begins, which answers all that has been pushed so far.
    pub fn begin_reading(&mut self) {
        self.answered = self.subscription.heard.borrow().clone();
    }

    /// Waits for a push that the last reading came too early for, or for the socket to open or close.
    pub async fn news(&self, minds_prices: bool, minds_wallet: bool) {
        let is_news = |heard: &Heard| heard.has_news_since(&self.answered, minds_prices, minds_wallet);
        let _ = self.subscription.heard.subscribe().wait_for(is_news).await;
    }

    /// Holds the socket to a reading. One that missed a change is replaced.
    pub fn check(&mut self, view: &View) {
        self.last_block = view.block();
        let connection = self.subscription.heard.borrow().connection.as_ref().ok().copied();
        let last = self.baseline.take().filter(|last| connection.is_some_and(|open| open.opened == last.opened));
        let Some(connection) = connection.filter(|open| view.block() >= open.from_block && !self.is_in_reorg()) else {
            return self.owed.clear();
        };
        let exchange = view.exchange();
        let positions = exchange.account(view.wallet()).positions().map(|(market, held)| (market, held.quantity));
        let new = Baseline {
            opened: connection.opened,
            block: view.block(),
            index: exchange.oracle.answer,
            positions: positions.collect(),
        };
        match last {
            Some(last) => {
                let owed = |is_price| Owed { is_price, after_block: last.block, by: Instant::now() + GRACE };
                self.owed.extend((new.index != last.index).then(|| owed(true)));
                self.owed.extend((new.positions != last.positions).then(|| owed(false)));
            }
            None => self.owed.clear(),
        }
        self.baseline = Some(new);
        self.collect(connection);
    }

    /// Raises the alert while the socket stays out of use.
    pub fn report(&mut self, alerts: &Alerts) {
        let state = self.state();
        // A slow start has no cause to give yet, and a node that cannot be read has an alert of its own.
        let is_down = !matches!(state, SocketState::Live | SocketState::Connecting);
        self.down_since = is_down.then(|| self.down_since.unwrap_or_else(Instant::now));
        let has_lasted = self.down_since.is_some_and(|since| since.elapsed() >= self.interval * PASSING_OUTAGE);
        let cause = self.subscription.heard.borrow().connection.as_ref().err().map(|outage| outage.cause.clone());
        let problem = || match cause.filter(|_| state != SocketState::Unreliable) {
            Some(cause) => format!("{cause} The watcher polls meanwhile, so stops are slower and cost more requests."),
            None => format!("The watcher's stops are slower for now. {}", state.in_words()),
        };
        alerts.set(Condition::SocketDown, has_lasted.then(problem));
    }

    /// Whether nothing with a log can have happened since the last reading without being pushed.
    pub fn are_enough(&self) -> bool {
        self.state() == SocketState::Live && self.baseline.is_some() && self.owed.is_empty()
    }

    /// When to read again, if the last reading came from a node that had not reached the block that was pushed.
    pub fn catch_up_in(&self) -> Option<Duration> {
        let (block, at) = self.answered.announced.filter(|(block, _)| *block > self.last_block)?;
        let behind = u32::try_from(block - self.last_block).unwrap_or(u32::MAX);
        // The first missing block is half a block's time away, on average. After that the pauses double.
        Some((BLOCK_TIME * behind - BLOCK_TIME / 2).max(at.elapsed()).min(self.interval))
    }

    /// As [`Self::catch_up_in`], if what the node lacks is a price, and only until the pauses have grown to a poll's.
    pub fn catch_up_with_price_in(&self) -> Option<Duration> {
        self.catch_up_in().filter(|pause| self.answered.has_price_after(self.last_block) && *pause < self.interval)
    }

    fn collect(&mut self, connection: Connection) {
        let has_come = |owed: &mut Owed| {
            (if owed.is_price { connection.price_block } else { connection.account_block }) > owed.after_block
        };
        if self.owed.extract_if(.., has_come).filter(|owed| owed.is_price).count() > 0 {
            self.has_missed = false;
        }
        if self.owed.iter().any(|owed| Instant::now() >= owed.by) {
            self.has_missed = true;
            self.owed.clear();
            self.subscription.renew.notify_waiters();
        }
    }

    fn is_in_reorg(&self) -> bool {
        let reorg_at = self.subscription.heard.borrow().reorg_at;
        reorg_at.is_some_and(|at| at.elapsed() < self.interval * READINGS_AFTER_REORG)
    }
}
