//! The chain with its clock and its own traders: everything that a request can change.
//!
//! Nothing runs between requests. Each first lets the node catch up with the time that has passed.

mod commands;
mod start;

use std::collections::BTreeMap;

use alloy_consensus::Transaction as _;
use alloy_primitives::{Address, B256};
use hashpower_core::{Action, Timestamp};

use crate::Error;
use crate::chain::{Chain, Entry, Mined, Transaction, Unsigned};
use crate::clock::{Clock, LATEST_TIME};
use crate::contracts::CONTRACTS;
use crate::follow::{Mirror, Snapshot};
use crate::house::{self, Keeper};

/// The most transactions that may wait for an earlier nonce.
const MAX_QUEUED: usize = 256;

#[derive(Debug)]
pub(crate) struct Node {
    pub chain: Chain,
    clock: Clock,
    /// What `evm_setNextBlockTimestamp` asked for.
    next_time: Option<Timestamp>,
    driver: Driver,
    liquidates: bool,
    /// Signed transactions that wait for an earlier nonce.
    queued: BTreeMap<(Address, u64), Transaction>,
}

/// Who moves the market.
#[derive(Debug)]
enum Driver {
    Nobody,
    Keeper(Keeper),
    Mirror(Mirror),
}

impl Node {
    /// Catches up, does the work, and saves whatever changed.
    pub(crate) fn serve<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> Result<T, Error> {
        self.pass_time_until(self.clock.now(self.chain.now()))?;
        let result = work(self);
        self.chain.journal.as_mut().map_or(Ok(()), |journal| journal.commit())?;
        if self.chain.has_outgrown_checkpoint() {
            self.checkpoint();
        }
        Ok(result)
    }

    /// Thins a chain that is meant to be left running, and starts its state file over from what is left.
    fn checkpoint(&mut self) {
        let driver = match &mut self.driver {
            Driver::Mirror(mirror) => vec![mirror.save(&self.chain)],
            Driver::Keeper(keeper) if self.chain.journal.is_some() => {
                vec![Entry::FeedPaused(keeper.feed_paused), Entry::ClockOffset(self.clock.offset)]
            }
            _ => return,
        };
        self.chain.forget(house::thin);
        let Some(mut journal) = self.chain.journal.take() else { return };
        let entries: Vec<_> = [Entry::Checkpoint(self.chain.checkpoint().into())].into_iter().chain(driver).collect();
        if let Err(error) = journal.start_over(&self.chain.header, &entries) {
            eprintln!("hashpower-sandbox: {error}. Nothing is lost, but it goes on growing");
        }
        self.chain.journal = Some(journal);
    }

    /// Mines an empty block, at `time` if one is given.
    pub(crate) fn mine(&mut self, time: Option<Timestamp>) -> Result<(), Error> {
        time.map(|time| self.set_next_time(time)).transpose()?;
        let head = self.chain.head();
        self.jump()?;
        if self.chain.head() == head {
            self.chain.mine_empty(self.chain.now());
        }
        Ok(())
    }

    pub(crate) fn set_next_time(&mut self, time: Timestamp) -> Result<(), Error> {
        self.require_own_market()?;
        let now = self.chain.now();
        if time < now {
            return Err(Error::refused(format!("time cannot go back: {time} is before the newest block's {now}")));
        }
        if time.get() > LATEST_TIME {
            return Err(Error::refused(format!("{time} is after the year 2200. Give a Unix time in seconds")));
        }
        self.next_time = Some(time);
        Ok(())
    }

    pub(crate) fn send_unsigned(&mut self, call: Unsigned) -> Result<&Mined, Error> {
        self.require_live_books(Some(call.to), &call.data)?;
        let time = self.jump_for_transaction()?;
        self.chain.mine_unsigned(call, time)
    }

    /// Mines the transaction and any that waited for it, or queues it if its nonce is ahead.
    pub(crate) fn send_signed(&mut self, transaction: Transaction) -> Result<B256, Error> {
        let (sender, hash, nonce) = (transaction.signer(), *transaction.tx_hash(), transaction.nonce());
        let next = self.chain.nonce(sender, self.chain.head());
        if nonce < next {
            return Err(Error::refused(format!("nonce too low: next nonce {next}, tx nonce {nonce}")));
        }
        self.require_live_books(transaction.to(), transaction.input())?;
        if nonce > next {
            if self.queued.len() >= MAX_QUEUED {
                return Err(Error::refused(format!("txpool is full: {MAX_QUEUED} transactions wait for a nonce")));
            }
            self.queued.insert((sender, nonce), transaction);
            return Ok(hash);
        }
        let time = self.jump_for_transaction()?;
        self.chain.mine(transaction, time)?;
        self.queued.retain(|(from, waiting), _| *from != sender || *waiting > nonce);
        // One that can no longer pay is dropped, as a node drops it.
        while let Some(waiting) = self.queued.remove(&(sender, self.chain.nonce(sender, self.chain.head())))
            && self.chain.mine(waiting, time).is_ok()
        {}
        Ok(hash)
    }

    pub(crate) fn queued(&self, hash: B256) -> Option<&Transaction> {
        self.queued.values().find(|transaction| *transaction.tx_hash() == hash)
    }

    /// Brings the market into line with the followed network.
    pub(crate) fn mirror(&mut self, snapshot: &Snapshot) -> Result<(), Error> {
        if snapshot.time.get() > LATEST_TIME {
            return Err(Error::Source(format!("its block time of {} is not in seconds", snapshot.time)));
        }
        self.clock.offset = Clock::offset_for(snapshot.time);
        self.pass_time_until(snapshot.time)?;
        if let Driver::Mirror(mirror) = &mut self.driver {
            mirror.apply(&mut self.chain, snapshot)?;
        }
        self.tend()
    }

    /// Moves the clock to the time asked for the next block, if there is one.
    fn jump(&mut self) -> Result<(), Error> {
        let Some(time) = self.next_time.take() else { return Ok(()) };
        if self.clock.runs && time > self.chain.now() {
            let offset = Clock::offset_for(time);
            self.clock.offset = offset;
            self.chain.record(|| Entry::ClockOffset(offset));
        }
        self.pass_time_until(time)
    }

    /// The next transaction's time. Where nothing else happens, its own block makes the jump.
    fn jump_for_transaction(&mut self) -> Result<Timestamp, Error> {
        if matches!(self.driver, Driver::Nobody)
            && let Some(time) = self.next_time.take()
        {
            return Ok(time);
        }
        self.jump()?;
        Ok(self.chain.now())
    }

    fn pass_time_until(&mut self, time: Timestamp) -> Result<(), Error> {
        if time > self.chain.now() {
            if let Driver::Keeper(keeper) = &self.driver {
                keeper.publish_missed_rounds(&mut self.chain, time)?;
            }
            self.chain.mine_empty(time);
        }
        self.tend()
    }

    fn tend(&mut self) -> Result<(), Error> {
        if let Driver::Keeper(keeper) = &mut self.driver {
            keeper.tend(&mut self.chain)?;
        }
        if self.liquidates { house::liquidate(&mut self.chain) } else { Ok(()) }
    }

    fn require_own_market(&self) -> Result<(), Error> {
        if matches!(self.driver, Driver::Mirror(_)) {
            return Err(Error::refused(
                "the price and clock follow a live network. Start without --follow to set them",
            ));
        }
        Ok(())
    }

    /// An order must not fill against books that the followed network may have left behind.
    fn require_live_books(&self, to: Option<Address>, data: &[u8]) -> Result<(), Error> {
        let Driver::Mirror(mirror) = &self.driver else { return Ok(()) };
        let action = to.and_then(|to| Action::decode(&CONTRACTS, to, data));
        if action.is_some_and(|action| !action.intents().is_empty()) { mirror.require_fresh() } else { Ok(()) }
    }
}
