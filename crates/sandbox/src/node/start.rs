//! Making a node, anew or from its state file.

use std::collections::BTreeMap;

use alloy_primitives::B256;
use hashpower_core::Timestamp;

use super::{Driver, Node};
use crate::chain::{Chain, Entry, Header, Journal, Mined, decode_signed};
use crate::clock::Clock;
use crate::follow::{Mirror, Snapshot};
use crate::house::{self, Keeper, Seed};
use crate::{Error, Options, Origin};

impl Node {
    /// `followed` is the followed network as it stands, if there is one.
    pub(crate) fn start(options: &Options, followed: Option<&Snapshot>) -> Result<Self, Error> {
        let mut journal = options.state.as_deref().map(Journal::open).transpose()?;
        let saved = journal.as_mut().map(Journal::read_opening).transpose()?.flatten();
        let mut node = match saved.zip(journal.as_mut()) {
            Some(((header, entries), journal)) => Self::resume(options, &header, entries, journal)?,
            None => Self::create(options, followed, &mut journal)?,
        };
        node.chain.journal = node.chain.journal.take().or(journal);
        followed.map(|snapshot| node.mirror(snapshot)).transpose()?;
        node.serve(|_| ())?;
        Ok(node)
    }

    fn new(options: &Options, header: &Header) -> Self {
        let driver = match header.origin {
            Origin::Genesis(_) => Driver::Nobody,
            Origin::Seeded { seed, scale } => Driver::Keeper(Keeper::new(seed, scale)),
            Origin::Follow(_) => Driver::Mirror(Mirror::default()),
        };
        Self {
            chain: Chain::new(header),
            clock: Clock { runs: !options.frozen && !matches!(driver, Driver::Nobody), offset: 0 },
            next_time: None,
            liquidates: options.liquidate || matches!(driver, Driver::Mirror(_)),
            driver,
            queued: BTreeMap::new(),
        }
    }

    fn create(options: &Options, followed: Option<&Snapshot>, journal: &mut Option<Journal>) -> Result<Self, Error> {
        // The history depends on the time of day, and a frozen market should be the same at every start.
        let now = Clock::wall();
        let now = if options.frozen { Timestamp::new(now.get() - now.get() % 86_400) } else { now };
        let seed = match options.origin {
            Origin::Seeded { seed, scale } => Some(Seed::new(seed, scale, now)?),
            _ => None,
        };
        let genesis = match &options.origin {
            Origin::Genesis(genesis) => Some((**genesis).clone()),
            _ => seed.as_ref().map(Seed::genesis).or(followed.map(Snapshot::genesis)),
        };
        let genesis = genesis.ok_or_else(|| Error::Source("it has not been read".into()))?;
        genesis.check()?;
        let mut salt = B256::ZERO;
        fastrand::fill(salt.as_mut_slice());
        let version = followed.map_or(options.version, |snapshot| snapshot.version);
        let header = Header { salt, origin: options.origin.clone(), version, genesis };

        let mut node = Self::new(options, &header);
        node.chain.journal = journal.take();
        if let Some(journal) = &mut node.chain.journal {
            journal.header = Some(header);
        }
        if !matches!(node.driver, Driver::Nobody) {
            house::open_accounts(&mut node.chain)?;
        }
        seed.map(|seed| seed.grow(&mut node.chain)).transpose()?;
        Ok(node)
    }

    fn resume(options: &Options, header: &Header, first: Vec<Entry>, journal: &mut Journal) -> Result<Self, Error> {
        let path = options.state.clone().unwrap_or_default();
        if header.origin != options.origin {
            let flags = header.origin.flags();
            return Err(Error::file(path, format!("it holds another market. Start with {flags}, or name a new file")));
        }
        if header.version != options.version && !matches!(header.origin, Origin::Follow(_)) {
            return Err(Error::file(path, "it was made with another --contracts. Give the same, or name a new file"));
        }
        let mut node = Self::new(options, header);
        let mut line = Some(first);
        while let Some(entries) = line {
            entries.into_iter().try_for_each(|entry| node.redo(entry)).map_err(|error| journal.damaged(error))?;
            line = journal.read_line()?;
        }
        // A frozen clock may have been moved, which leaves no offset behind.
        node.clock.offset = node.clock.offset.max(Clock::offset_for(node.chain.now()));
        Ok(node)
    }

    fn redo(&mut self, entry: Entry) -> Result<(), Error> {
        let check = |mined: &Mined, logs: Option<usize>| {
            let same = mined.verdict.as_ref().ok().map(Vec::len) == logs;
            if same { Ok(()) } else { Err(Error::refused(format!("block {} came out differently", mined.block))) }
        };
        match entry {
            Entry::Checkpoint(checkpoint) => self.chain.restore(*checkpoint)?,
            Entry::Block(time) => self.chain.mine_empty(Timestamp::new(time)),
            Entry::Unsigned { time, call, logs } => check(self.chain.mine_unsigned(call, Timestamp::new(time))?, logs)?,
            Entry::Signed { time, raw, logs } => {
                check(self.chain.mine(decode_signed(&raw)?, Timestamp::new(time))?, logs)?
            }
            Entry::Balance { account, wei } => self.chain.set_eth_balance(account, wei),
            Entry::ClockOffset(offset) => self.clock.offset = offset,
            Entry::FeedPaused(paused) => {
                if let Driver::Keeper(keeper) = &mut self.driver {
                    keeper.feed_paused = paused;
                }
            }
            Entry::Taken(levels) => {
                if let Driver::Mirror(mirror) = &mut self.driver {
                    mirror.resume(&self.chain, levels.into_iter().collect());
                }
            }
        }
        Ok(())
    }
}
