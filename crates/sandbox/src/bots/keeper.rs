//! Keeps a seeded market alive, whichever kind it is.

use hashpower_core::{DAY, Timestamp};

use super::deep_maker::DeepMaker;
use super::flow::{DEFAULT_FLOW, MAX_FLOW};
use super::moving::MovingMarket;
use super::seed::{Seed, seeded_genesis};
use super::still::StillMarket;
use super::{Switches, opening, thin_maker};
use crate::chain::{Chain, Entry};
use crate::economy::{Economy, HISTORY_DAYS, STEP_SECONDS};
use crate::{Error, Genesis, Origin, Replay};

/// The furthest that a moving market is played at once.
const MAX_PLAYED_DAYS: u64 = 800;

#[derive(Debug)]
pub(crate) struct Keeper {
    pub switches: Switches,
    market: Kind,
    /// When its made-up past ends.
    opens_at: Timestamp,
}

#[derive(Debug)]
enum Kind {
    Still { market: StillMarket, seed: u64, scale: u8 },
    Moving(Box<MovingMarket>),
}

impl Keeper {
    /// For a chain that began at `start`. `None` unless `origin` is a seeded market.
    pub(crate) fn new(origin: &Origin, replay: Option<&Replay>, start: Timestamp) -> Result<Option<Self>, Error> {
        let opens_at = Timestamp::new(start.get() + HISTORY_DAYS * DAY);
        let moving = |seed, deep_maker| {
            let economy = Economy::new(seed, start, opens_at, opening_answer(opens_at), replay)?;
            Ok::<_, Error>(Kind::Moving(MovingMarket::new(economy, replay.cloned(), deep_maker).into()))
        };
        let market = match (origin, replay) {
            (&Origin::Seeded { seed, scale }, None) => {
                Kind::Still { market: StillMarket::new(DeepMaker::new(seed, scale)?), seed, scale }
            }
            (&Origin::Seeded { seed, scale }, Some(_)) => moving(seed, Some(DeepMaker::new(seed, scale)?))?,
            (&Origin::Thin { seed }, _) => moving(seed, None)?,
            (_, None) => return Ok(None),
            (_, Some(_)) => return Err(Error::refused("only a seeded market can replay a history")),
        };
        Ok(Some(Self { switches: Switches::default(), market, opens_at }))
    }

    /// When a chain must begin for its seeded market to open at `now`, or a little before.
    pub(crate) fn start_for(origin: &Origin, replay: Option<&Replay>, now: Timestamp) -> Timestamp {
        let is_still = matches!(origin, Origin::Seeded { .. }) && replay.is_none();
        // A moving market's steps must fall on the hour.
        let opens_at = if is_still { now.get() } else { now.get() - now.get() % STEP_SECONDS };
        Timestamp::new(opens_at.saturating_sub(HISTORY_DAYS * DAY))
    }

    pub(crate) fn genesis(&self, origin: &Origin) -> Result<Genesis, Error> {
        let expiries = match origin {
            Origin::Seeded { scale, .. } => DeepMaker::expiries(*scale),
            _ => thin_maker::EXPIRIES,
        };
        Ok(match &self.market {
            Kind::Still { seed, scale, .. } => Seed::new(*seed, *scale, self.opens_at)?.genesis(),
            Kind::Moving(market) => {
                Genesis { hashprice: market.economy.answer, ..seeded_genesis(self.opens_at, expiries) }
            }
        })
    }

    /// Takes a new chain through its made-up past.
    pub(crate) fn grow(&mut self, chain: &mut Chain) -> Result<(), Error> {
        match &mut self.market {
            Kind::Still { seed, scale, .. } => Seed::new(*seed, *scale, self.opens_at)?.grow(chain),
            Kind::Moving(market) => {
                opening::play_the_past(market, chain, self.opens_at, opening_answer(self.opens_at))?;
                let flow = if matches!(chain.header.origin, Origin::Thin { .. }) { DEFAULT_FLOW } else { 0 };
                self.set_flow(chain, flow)
            }
        }
    }

    pub(crate) fn moving(&self) -> Option<&MovingMarket> {
        if let Kind::Moving(market) = &self.market { Some(market) } else { None }
    }

    pub(crate) fn moving_mut(&mut self) -> Result<&mut MovingMarket, Error> {
        match &mut self.market {
            Kind::Moving(market) => Ok(market),
            Kind::Still { .. } => Err(Error::refused("buyers and sellers come only with --market thin or --replay")),
        }
    }

    pub(crate) fn set_flow(&mut self, chain: &mut Chain, orders_a_day: u32) -> Result<(), Error> {
        if orders_a_day > MAX_FLOW {
            return Err(Error::refused(format!("the flow must be 0 to {MAX_FLOW} orders a day, not {orders_a_day}")));
        }
        self.moving_mut()?.flow = orders_a_day;
        chain.record(|| Entry::Flow(orders_a_day));
        Ok(())
    }

    /// What a state file needs beside a checkpoint.
    pub(crate) fn save(&self) -> Vec<Entry> {
        let switches = [Entry::FeedPaused(self.switches.feed_paused), Entry::BooksEmptied(self.switches.books_emptied)];
        switches.into_iter().chain(self.moving().into_iter().flat_map(MovingMarket::save)).collect()
    }

    /// Has the makers look at the books again at the next chance.
    pub(crate) fn forget_quotes(&mut self) {
        match &mut self.market {
            Kind::Still { market, .. } => market.forget_quotes(),
            Kind::Moving(market) => market.forget_quotes(),
        }
    }

    pub(crate) fn recover_from_reorg(&mut self, chain: &mut Chain) -> Result<(), Error> {
        self.forget_quotes();
        match &mut self.market {
            Kind::Still { .. } => Ok(()),
            Kind::Moving(market) => market.restore_index(chain, self.switches),
        }
    }

    /// Refuses a jump of the clock that would take too long to play.
    pub(crate) fn check_jump(&self, seconds: u64) -> Result<(), Error> {
        if self.moving().is_some() && seconds > MAX_PLAYED_DAYS * DAY {
            return Err(Error::refused(format!("this market advances at most {MAX_PLAYED_DAYS} days at a time")));
        }
        Ok(())
    }

    /// Plays what happens before `time`.
    pub(crate) fn play_until(&mut self, chain: &mut Chain, time: Timestamp) -> Result<(), Error> {
        match &mut self.market {
            Kind::Still { .. } if self.switches.feed_paused => Ok(()),
            Kind::Still { .. } => StillMarket::publish_missed_rounds(chain, time),
            Kind::Moving(market) => market.play_until(chain, time, self.switches),
        }
    }

    /// Brings the feed and the quotes up to the present.
    pub(crate) fn tend(&mut self, chain: &mut Chain) -> Result<(), Error> {
        match &mut self.market {
            Kind::Still { market, .. } => market.tend(chain, self.switches),
            Kind::Moving(market) => market.tend(chain, self.switches),
        }
    }
}

/// Every seeded market opens at the same hashprice.
fn opening_answer(opens_at: Timestamp) -> i128 {
    seeded_genesis(opens_at, 1).hashprice
}
