//! Runs the deep market while its price moves only when told: a fresh feed, quotes around it, funding and settlement.

use hashpower_core::{Action, Market, Price, Timestamp};

use super::deep_maker::DeepMaker;
use super::quoting::quote;
use super::{KEEPER, Switches, publish, settle_expiries};
use crate::Error;
use crate::chain::Chain;

/// How often the feed is refreshed, funding checkpointed and the books refilled.
const HEARTBEAT_SECONDS: u64 = 300;
/// Across a gap between requests or a clock jump, the feed gets rounds this far apart, or further if that takes more
/// than `MAX_MISSED_ROUNDS`.
const MISSED_ROUND_SECONDS: u64 = 1_800;
const MAX_MISSED_ROUNDS: u64 = 720;

#[derive(Debug)]
pub(super) struct StillMarket {
    maker: DeepMaker,
    /// The index and the markets that the quotes were made for, and when.
    quoted: Option<(Price, Vec<Market>)>,
    quoted_at: Timestamp,
}

impl StillMarket {
    pub(super) fn new(maker: DeepMaker) -> Self {
        Self { maker, quoted: None, quoted_at: Timestamp::ZERO }
    }

    pub(super) fn forget_quotes(&mut self) {
        self.quoted = None;
    }

    /// Fills in the feed's history up to a little before `time`.
    pub(super) fn publish_missed_rounds(chain: &mut Chain, time: Timestamp) -> Result<(), Error> {
        let step = MISSED_ROUND_SECONDS.max(time.seconds_since(chain.now()) / MAX_MISSED_ROUNDS);
        while chain.now().get() + step < time.get() {
            chain.mine_empty(Timestamp::new(chain.now().get() + step));
            refresh_feed(chain)?;
        }
        Ok(())
    }

    pub(super) fn tend(&mut self, chain: &mut Chain, switches: Switches) -> Result<(), Error> {
        let now = chain.now();
        if !switches.feed_paused && now.seconds_since(chain.world().feeds.published_at) >= HEARTBEAT_SECONDS {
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
            chain.try_act(KEEPER, &Action::UpdateFunding);
        }
        settle_expiries(chain)?;
        let quotes = self.maker.around(chain.exchange(), index, |_| !switches.books_emptied);
        quote(chain, &quotes);
        Ok(())
    }
}

fn refresh_feed(chain: &mut Chain) -> Result<(), Error> {
    publish(chain, chain.exchange().oracle.answer, chain.now())
}
