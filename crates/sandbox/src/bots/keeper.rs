//! Keeps the seeded market alive: a fresh feed, quotes around it, funding and settlement.

use std::collections::BTreeSet;

use hashpower_core::{Action, Market, Price, Timestamp};

use super::ladder::Ladder;
use super::{KEEPER, clear_expired, publish, quote, traders, try_act};
use crate::Error;
use crate::chain::{Chain, Entry};

/// How often the feed is refreshed, funding checkpointed and the books refilled.
const HEARTBEAT_SECONDS: u64 = 300;
/// Across a gap between requests or a clock jump, the feed gets rounds this far apart, or further if that takes more
/// than `MAX_MISSED_ROUNDS`.
const MISSED_ROUND_SECONDS: u64 = 1_800;
const MAX_MISSED_ROUNDS: u64 = 720;
/// How long after an expiry the keeper leaves others to fix its settlement price.
const SETTLEMENT_GRACE_SECONDS: u64 = 3_600;

#[derive(Debug)]
pub(crate) struct Keeper {
    ladder: Ladder,
    pub feed_paused: bool,
    pub books_emptied: bool,
    /// The index and the markets that the quotes were made for, and when.
    quoted: Option<(Price, Vec<Market>)>,
    quoted_at: Timestamp,
}

impl Keeper {
    pub(crate) fn new(seed: u64, scale: u8) -> Self {
        Self {
            ladder: Ladder::new(seed, scale),
            feed_paused: false,
            books_emptied: false,
            quoted: None,
            quoted_at: Timestamp::ZERO,
        }
    }

    /// What a state file needs beside a checkpoint.
    pub(crate) fn save(&self) -> Vec<Entry> {
        vec![Entry::FeedPaused(self.feed_paused), Entry::BooksEmptied(self.books_emptied)]
    }

    /// Has the makers look at the books again at the next chance.
    pub(crate) fn forget_quotes(&mut self) {
        self.quoted = None;
    }

    /// Fills in the feed's history up to a little before `time`.
    pub(crate) fn publish_missed_rounds(&self, chain: &mut Chain, time: Timestamp) -> Result<(), Error> {
        if self.feed_paused {
            return Ok(());
        }
        let step = MISSED_ROUND_SECONDS.max(time.seconds_since(chain.now()) / MAX_MISSED_ROUNDS);
        while chain.now().get() + step < time.get() {
            chain.mine_empty(Timestamp::new(chain.now().get() + step));
            refresh_feed(chain)?;
        }
        Ok(())
    }

    pub(crate) fn tend(&mut self, chain: &mut Chain) -> Result<(), Error> {
        let now = chain.now();
        if !self.feed_paused && now.seconds_since(chain.world().feeds.published_at) >= HEARTBEAT_SECONDS {
            refresh_feed(chain)?;
        }
        let exchange = chain.exchange();
        let Some(index) = exchange.index().ok().filter(|_| !exchange.vault.halted) else { return Ok(()) };
        let wanted = Some((index, exchange.open_markets()));
        if self.quoted == wanted && now.seconds_since(self.quoted_at) < HEARTBEAT_SECONDS {
            return Ok(());
        }
        self.quoted = wanted;
        self.quoted_at = now;
        if chain.exchange().funding.updated_at < now {
            try_act(chain, KEEPER, &Action::UpdateFunding)?;
        }
        record_overdue_prices(chain)?;
        clear_expired(chain)?;
        let quotes = self.ladder.around(chain.exchange(), index, |_| !self.books_emptied);
        quote(chain, &quotes)
    }
}

fn refresh_feed(chain: &mut Chain) -> Result<(), Error> {
    let (answer, now) = (chain.exchange().oracle.answer, chain.now());
    publish(chain, answer, now)
}

fn record_overdue_prices(chain: &mut Chain) -> Result<(), Error> {
    let exchange = chain.exchange();
    let overdue: BTreeSet<_> = traders()
        .flat_map(|trader| exchange.account(trader).positions())
        .filter(|(market, _)| exchange.settlement_price(*market).is_none())
        .filter_map(|(market, _)| market.expiry())
        .filter(|expiry| exchange.now.get().saturating_sub(expiry.get()) >= SETTLEMENT_GRACE_SECONDS)
        .collect();
    overdue
        .into_iter()
        .try_for_each(|expiry| try_act(chain, KEEPER, &Action::RecordSettlementPrice { expiry }).map(drop))
}
