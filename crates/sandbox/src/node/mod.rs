//! The chain with its clock and its own traders: everything that a request can change.
//!
//! Nothing runs between requests. Each first lets the node catch up with the time that has passed, as does an open
//! socket several times a second.

mod commands;
mod endpoints;
mod hyperliquid;
mod pool;
mod start;

use alloy_consensus::Transaction as _;
use alloy_primitives::{Address, B256};
use hashpower_core::{Action, Timestamp};
use tokio::sync::watch;

pub(crate) use endpoints::{Denial, Endpoints, SUBGRAPH_NAMES};
pub(crate) use pool::Pool;

use crate::Error;
use crate::bots::{self, Keeper};
use crate::chain::{Chain, Entry, Gas, Mined, Transaction, Unsigned, admit, check_gas_cap};
use crate::clock::{Clock, LATEST_TIME};
use crate::contracts::CONTRACTS;
use crate::follow::{Mirror, Snapshot};
use crate::hyperliquid::Gateway;

#[derive(Debug)]
pub(crate) struct Node {
    pub chain: Chain,
    clock: Clock,
    /// What `evm_setNextBlockTimestamp` asked for.
    next_time: Option<Timestamp>,
    driver: Driver,
    liquidates: bool,
    pub pool: Pool,
    pub endpoints: Endpoints,
    pub hyperliquid: Gateway,
    /// The last block whose rounds Hyperliquid has seen.
    hyperliquid_block: u64,
    /// The newest block's hash, for the sockets.
    pub new_blocks: watch::Sender<B256>,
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
        self.update_hyperliquid()?;
        let result = work(self);
        self.update_hyperliquid()?;
        self.record_hyperliquid();
        self.chain.journal.as_mut().map_or(Ok(()), |journal| journal.commit())?;
        let newest = self.chain.hashes.of(self.chain.head());
        self.new_blocks.send_if_modified(|known| std::mem::replace(known, newest) != newest);
        if self.chain.has_outgrown_checkpoint() && self.is_left_running() {
            self.chain.forget(bots::thin);
            if let Err(error) = self.save_checkpoint() {
                tracing::warn!("{error}. Nothing is lost, but the file goes on growing");
            }
        }
        Ok(result)
    }

    /// Whether the chain is one that may run for months, and so must forget some of its past.
    fn is_left_running(&self) -> bool {
        match self.driver {
            Driver::Nobody => false,
            Driver::Keeper(ref keeper) => {
                self.chain.journal.is_some() || (self.clock.runs && keeper.moving().is_some())
            }
            Driver::Mirror(_) => true,
        }
    }

    /// Replaces the state file, if there is one, with the chain as it stands.
    fn save_checkpoint(&mut self) -> Result<(), Error> {
        let driver = match &mut self.driver {
            Driver::Nobody => Vec::new(),
            Driver::Keeper(keeper) => {
                [Entry::ClockOffset(self.clock.offset)].into_iter().chain(keeper.save()).collect()
            }
            Driver::Mirror(mirror) => vec![mirror.save(&self.chain)],
        };
        let Some(mut journal) = self.chain.journal.take() else { return Ok(()) };
        let hyperliquid = self.hyperliquid.venue.save().map(|saved| Entry::Hyperliquid(saved.into()));
        let entries: Vec<_> =
            [Entry::Checkpoint(self.chain.checkpoint().into())].into_iter().chain(driver).chain(hyperliquid).collect();
        let outcome = journal.start_over(&self.chain.header, &entries);
        self.chain.journal = Some(journal);
        outcome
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
        if let Driver::Keeper(keeper) = &self.driver {
            keeper.check_jump(time.seconds_since(now))?;
        }
        self.check_hyperliquid_jump(time.seconds_since(now))?;
        self.next_time = Some(time);
        Ok(())
    }

    pub(crate) fn send_unsigned(&mut self, call: Unsigned) -> Result<&Mined, Error> {
        self.require_live_books(Some(call.to), &call.data)?;
        let time = self.jump_for_transaction()?;
        self.chain.mine_unsigned(call, time)
    }

    /// Puts the transaction in the pool, and mines whatever can then be mined.
    pub(crate) fn send_signed(&mut self, transaction: Transaction) -> Result<B256, Error> {
        let hash = *transaction.tx_hash();
        let nonce = transaction.nonce();
        let next = self.chain.nonce(transaction.signer(), self.chain.head());
        if nonce < next {
            return Err(Error::refused(format!("nonce too low: next nonce {next}, tx nonce {nonce}")));
        }
        check_gas_cap(transaction.gas_limit())?;
        admit(&transaction, self.chain.world().eth_balance(transaction.signer()))?;
        self.require_live_books(transaction.to(), transaction.input())?;
        self.pool.add(transaction)?;
        self.mine_pool()?;
        self.pool.enforce_limit(hash)?;
        Ok(hash)
    }

    fn mine_pool(&mut self) -> Result<(), Error> {
        while let Some(transaction) = self.pool.take_next(&self.chain) {
            let time = self.jump_for_transaction()?;
            // One that can no longer pay is dropped, as a node drops it.
            self.chain.mine(transaction, time, Gas::Metered).ok();
        }
        Ok(())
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
            if let Driver::Keeper(keeper) = &mut self.driver {
                keeper.play_until(&mut self.chain, time)?;
            }
            self.chain.mine_empty(time);
        }
        self.tend()
    }

    fn tend(&mut self) -> Result<(), Error> {
        if let Driver::Keeper(keeper) = &mut self.driver {
            keeper.tend(&mut self.chain)?;
        }
        if self.liquidates {
            bots::liquidate(&mut self.chain);
        }
        Ok(())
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
        let Some(stale) = self.stale_books() else { return Ok(()) };
        let action = to.and_then(|to| Action::decode(&CONTRACTS, to, data));
        if action.is_some_and(|action| !action.intents().is_empty()) { Err(stale) } else { Ok(()) }
    }

    pub(crate) fn stale_books(&self) -> Option<Error> {
        let Driver::Mirror(mirror) = &self.driver else { return None };
        mirror.require_fresh().err()
    }
}
