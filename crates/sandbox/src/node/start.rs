//! Making a node, anew or from its state file.

use alloy_primitives::B256;
use hashpower_core::{DAY, Timestamp};

use super::{Driver, Endpoints, Node, Pool};
use crate::bots::{self, Keeper};
use crate::chain::{Chain, Entry, Gas, Header, Journal, Saved, Transaction, decode_signed};
use crate::clock::Clock;
use crate::follow::{Mirror, Snapshot};
use crate::hyperliquid::Gateway;
use crate::{Error, Options, Origin};

impl Node {
    /// `followed` is the followed network as it stands, if there is one.
    pub(crate) fn start(options: &Options, followed: Option<&Snapshot>) -> Result<Self, Error> {
        let mut journal = options.state.as_deref().map(Journal::open).transpose()?;
        let saved = journal.as_mut().map(Journal::read_opening).transpose()?.flatten();
        let format = saved.as_ref().map(|saved| saved.format);
        let mut node = match saved.zip(journal.as_mut()) {
            Some((saved, journal)) => Self::resume(options, saved, journal)?,
            None => Self::create(options, followed, &mut journal)?,
        };
        node.chain.journal = node.chain.journal.take().or(journal);
        node.open_hyperliquid();
        if let (Some(2), Some(journal)) = (format, &mut node.chain.journal) {
            journal.raise_format()?;
        }
        if format == Some(1) {
            // A checkpoint holds outcomes, so the old transactions need never run again.
            node.chain.forget_past_states();
            node.save_checkpoint()?;
        }
        options.flow.map(|flow| node.set_flow(flow)).transpose()?;
        followed.map(|snapshot| node.mirror(snapshot)).transpose()?;
        node.serve(|_| ())?;
        Ok(node)
    }

    fn new(options: &Options, header: &Header, keeper: Option<Keeper>) -> Self {
        let driver = match (keeper, &header.origin) {
            (Some(mut keeper), _) => {
                keeper.switches.liquidates = options.liquidate;
                Driver::Keeper(keeper)
            }
            (None, Origin::Follow(_)) => Driver::Mirror(Mirror::default()),
            (None, _) => Driver::Nobody,
        };
        Self {
            chain: Chain::new(header),
            clock: Clock { runs: !options.frozen && !matches!(driver, Driver::Nobody), offset: 0 },
            next_time: None,
            liquidates: options.liquidate || matches!(driver, Driver::Mirror(_)),
            driver,
            pool: Pool::default(),
            endpoints: Endpoints::default(),
            hyperliquid: Gateway::default(),
            hyperliquid_block: 0,
            new_blocks: Default::default(),
        }
    }

    fn create(options: &Options, followed: Option<&Snapshot>, journal: &mut Option<Journal>) -> Result<Self, Error> {
        // The history depends on the time of day, and a frozen market should be the same at every start.
        let now = Clock::wall();
        let now = if options.frozen { Timestamp::new(now.get() - now.get() % DAY) } else { now };
        let Options { origin, replay, .. } = options;
        let keeper = Keeper::new(origin, replay.as_ref(), Keeper::start_for(origin, replay.as_ref(), now))?;
        let genesis = match (&keeper, origin) {
            (Some(keeper), _) => keeper.genesis(origin)?,
            (None, Origin::Genesis(genesis)) => (**genesis).clone(),
            (None, _) => followed.map(Snapshot::genesis).ok_or_else(|| Error::Source("it has not been read".into()))?,
        };
        genesis.check()?;
        let mut salt = B256::ZERO;
        fastrand::fill(salt.as_mut_slice());
        let version = followed.map_or(options.version, |snapshot| snapshot.version);
        let header = Header { salt, origin: origin.clone(), version, genesis, replay: replay.clone() };

        let mut node = Self::new(options, &header, keeper);
        node.chain.journal = journal.take();
        if let Some(journal) = &mut node.chain.journal {
            journal.header = Some(header);
        }
        if !matches!(node.driver, Driver::Nobody) {
            bots::open_accounts(&mut node.chain)?;
        }
        if let Driver::Keeper(keeper) = &mut node.driver {
            keeper.grow(&mut node.chain)?;
        }
        Ok(node)
    }

    fn resume(options: &Options, saved: Saved, journal: &mut Journal) -> Result<Self, Error> {
        let Saved { format, header, entries } = saved;
        let is_first_format = format == 1;
        let path = options.state.clone().unwrap_or_default();
        if header.origin != options.origin {
            let flags = header.origin.flags();
            return Err(Error::file(path, format!("it holds another market. Start with {flags}, or name a new file")));
        }
        if header.version != options.version && !matches!(header.origin, Origin::Follow(_)) {
            return Err(Error::file(path, "it was made with another --contracts. Give the same, or name a new file"));
        }
        if header.replay != options.replay {
            return Err(Error::file(path, "it was made with another --replay or --from. Give the same, or a new file"));
        }
        header.genesis.check().map_err(|error| journal.damaged(error))?;
        let keeper = Keeper::new(&header.origin, header.replay.as_ref(), Timestamp::new(header.genesis.time))?;
        let mut node = Self::new(options, &header, keeper);
        let mut line = Some(entries);
        while let Some(entries) = line {
            for entry in entries {
                // A checkpoint brings a world of its own, so this is not done just once.
                if is_first_format {
                    node.chain.world_mut().keep_first_release_rules();
                }
                node.redo(entry).map_err(|error| journal.damaged(error))?;
            }
            line = journal.read_line()?;
        }
        if is_first_format {
            node.chain.world_mut().adopt_current_rules();
        }
        // A frozen clock may have been moved, which leaves no offset behind.
        node.clock.offset = node.clock.offset.max(Clock::offset_for(node.chain.now()));
        Ok(node)
    }

    fn redo(&mut self, entry: Entry) -> Result<(), Error> {
        match entry {
            Entry::Checkpoint(checkpoint) => self.chain.restore(*checkpoint)?,
            Entry::Block(time) => self.chain.mine_empty(Timestamp::new(time)),
            Entry::Unsigned { time, call, hash, logs, gas_used } => {
                self.mine_again(self.chain.complete(call, hash), time, logs, gas_used)?;
            }
            Entry::Signed { time, raw, logs, gas_used } => {
                self.mine_again(decode_signed(&raw)?, time, logs, gas_used)?
            }
            Entry::BaseFee(wei) => self.chain.set_base_fee(wei),
            Entry::Rewind { head, world } => drop(self.chain.rewind_to(head, world.into())?),
            Entry::Balance { account, wei } => self.chain.set_eth_balance(account, wei),
            Entry::ClockOffset(offset) => self.clock.offset = offset,
            Entry::FeedPaused(paused) => self.driver.keeper()?.switches.feed_paused = paused,
            Entry::BooksEmptied(emptied) => self.driver.keeper()?.switches.books_emptied = emptied,
            Entry::Economy(economy) => self.driver.keeper()?.moving_mut()?.economy = *economy,
            Entry::Flow(orders_a_day) => self.driver.keeper()?.moving_mut()?.flow = orders_a_day,
            Entry::DayStart(start) => self.driver.keeper()?.moving_mut()?.day_start = start,
            Entry::Hyperliquid(saved) => self.hyperliquid.venue.restore(*saved),
            Entry::Taken(levels) => {
                if let Driver::Mirror(mirror) = &mut self.driver {
                    mirror.resume(&self.chain, levels.into_iter().collect());
                }
            }
        }
        Ok(())
    }

    /// `logs` and `gas_used` are as the file has them.
    fn mine_again(
        &mut self,
        transaction: Transaction,
        time: u64,
        logs: Option<usize>,
        gas_used: Option<u64>,
    ) -> Result<(), Error> {
        let gas = gas_used.map_or(Gas::FirstFormat, |used| Gas::Saved { used, reverted: logs.is_none() });
        let mined = self.chain.mine(transaction, Timestamp::new(time), gas)?;
        if mined.verdict.as_ref().ok().map(Vec::len) != logs {
            return Err(Error::refused(format!("block {} came out differently", mined.block)));
        }
        Ok(())
    }
}
