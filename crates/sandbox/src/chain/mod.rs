//! Blocks, transactions and the state after each. A block holds one transaction or none.

mod checkpoint;
mod journal;
mod transaction;

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::sync::Arc;

use alloy_consensus::Transaction as _;
use alloy_primitives::{Address, B256, Bytes, U256, keccak256};
use alloy_sol_types::SolCall;
use hashpower_core::{Action, Exchange, Timestamp};

pub(crate) use journal::{Entry, Header, Journal};
pub(crate) use transaction::{BASE_FEE, GAS_LIMIT, Mined, Transaction, Unsigned, decode_signed, gas_used};

pub(crate) use crate::network::CHAIN_ID;

use crate::Error;
use crate::contracts::{CONTRACTS, Frame, Round, World};

/// How many of the newest blocks can be read with `eth_call`.
const RETAINED_STATES: usize = 1_024;

#[derive(Debug)]
pub(crate) struct Chain {
    pub header: Header,
    /// The first block from which nothing has been forgotten.
    pub whole_from: u64,
    /// The time of that block and each later one.
    times: Vec<Timestamp>,
    mined: Vec<Mined>,
    by_hash: HashMap<B256, usize>,
    /// The blocks in which each account sent a transaction.
    sent_in: HashMap<Address, Vec<u64>>,
    /// How many more each had sent.
    forgotten: BTreeMap<Address, u64>,
    /// How many blocks and logs the last checkpoint kept, and how many have come since.
    kept: usize,
    grown: usize,
    world: Arc<World>,
    /// The states before the head's, newest first.
    past: VecDeque<Arc<World>>,
    pub first_round: Round,
    pub journal: Option<Journal>,
}

/// The number of the block with this hash, if it is of the same chain as `known`.
pub(crate) fn block_number_in(known: B256, hash: B256) -> Option<u64> {
    let (salt, number) = hash.split_last_chunk()?;
    known.starts_with(salt).then(|| u64::from_be_bytes(*number))
}

impl Chain {
    pub(crate) fn new(header: &Header) -> Self {
        let world = World::new(&header.genesis, header.version);
        Self {
            header: header.clone(),
            whole_from: 0,
            times: vec![world.exchange.now],
            mined: Vec::new(),
            by_hash: HashMap::new(),
            sent_in: HashMap::new(),
            forgotten: BTreeMap::new(),
            kept: 0,
            grown: 0,
            first_round: world.round(),
            world: Arc::new(world),
            past: VecDeque::new(),
            journal: None,
        }
    }

    pub(crate) fn world(&self) -> &World {
        &self.world
    }

    pub(crate) fn exchange(&self) -> &Exchange {
        &self.world.exchange
    }

    pub(crate) fn now(&self) -> Timestamp {
        self.world.exchange.now
    }

    pub(crate) fn head(&self) -> u64 {
        self.whole_from + self.times.len() as u64 - 1
    }

    /// `None` for a block that is yet to come, or forgotten.
    pub(crate) fn time_of(&self, block: u64) -> Option<Timestamp> {
        match block.checked_sub(self.whole_from) {
            Some(place) => self.times.get(usize::try_from(place).ok()?).copied(),
            None if block == 0 => Some(Timestamp::new(self.header.genesis.time)),
            None => self.mined_in(block, block).first().map(|mined| mined.time),
        }
    }

    /// The salt with the number in its last eight bytes, so that no table of hashes is needed.
    pub(crate) fn hash_of(&self, block: u64) -> B256 {
        let mut hash = self.header.salt;
        if let Some(tail) = hash.last_chunk_mut() {
            *tail = block.to_be_bytes();
        }
        hash
    }

    pub(crate) fn parent_hash_of(&self, block: u64) -> B256 {
        block.checked_sub(1).map(|parent| self.hash_of(parent)).unwrap_or_default()
    }

    pub(crate) fn number_of(&self, hash: B256) -> Option<u64> {
        block_number_in(self.header.salt, hash).filter(|number| *number <= self.head())
    }

    pub(crate) fn world_at(&self, block: u64) -> Result<&Arc<World>, Error> {
        match self.head().checked_sub(block).ok_or_else(|| Error::refused("header not found"))? {
            0 => Ok(&self.world),
            age => usize::try_from(age - 1).ok().and_then(|age| self.past.get(age)).ok_or_else(|| {
                Error::refused(format!("missing trie node: only the last {RETAINED_STATES} blocks' state is kept"))
            }),
        }
    }

    /// The transactions of the blocks from `first` to `last`.
    pub(crate) fn mined_in(&self, first: u64, last: u64) -> &[Mined] {
        let start = self.mined.partition_point(|mined| mined.block < first);
        self.mined.get(start..self.mined.partition_point(|mined| mined.block <= last)).unwrap_or_default()
    }

    pub(crate) fn find(&self, hash: B256) -> Option<&Mined> {
        self.mined.get(*self.by_hash.get(&hash)?)
    }

    /// How many transactions the account had sent by the end of `block`.
    pub(crate) fn nonce(&self, account: Address, block: u64) -> u64 {
        let kept = self.sent_in.get(&account).map_or(0, |blocks| blocks.partition_point(|sent| *sent <= block));
        self.forgotten.get(&account).unwrap_or(&0) + kept as u64
    }

    pub(crate) fn mine_empty(&mut self, time: Timestamp) {
        self.record(|| Entry::Block(time.get()));
        self.seal(self.world_moved_to(time));
    }

    pub(crate) fn set_eth_balance(&mut self, account: Address, wei: U256) {
        self.record(|| Entry::Balance { account, wei });
        Arc::make_mut(&mut self.world).eth.insert(account, wei);
    }

    /// Mines a transaction in anyone's name, free of charge.
    pub(crate) fn mine_unsigned(&mut self, call: Unsigned, time: Timestamp) -> Result<&Mined, Error> {
        let nonce = self.nonce(call.from, self.head());
        let hash = keccak256([self.header.salt.as_slice(), call.from.as_slice(), &nonce.to_be_bytes()].concat());
        self.mine(call.into_transaction(nonce, hash), time)
    }

    /// Mines a transaction whose nonce is next. One that reverts still takes its block, nonce and gas.
    pub(crate) fn mine(&mut self, transaction: Transaction, time: Timestamp) -> Result<&Mined, Error> {
        let (sender, block) = (transaction.signer(), self.head() + 1);
        let to = transaction::admit(&transaction, self.world.eth_balance(sender))?;
        let before = self.world_moved_to(time);
        let mut frame = Frame::new(before.clone(), block);
        let verdict = frame.run(sender, to, transaction.value(), transaction.input()).map(drop);
        let needed = gas_used(to, transaction.input(), frame.logs.len());
        let (mut world, verdict) = match verdict {
            Ok(()) if needed > transaction.gas_limit() => (before, Err(hashpower_core::Revert::Empty)),
            Ok(()) => (frame.world, Ok(frame.logs)),
            Err(revert) => (before, Err(revert)),
        };
        let gas_used = needed.min(transaction.gas_limit());
        let mined = Mined { block, time: world.exchange.now, transaction, verdict, gas_used, log_indexes: Vec::new() };
        let fee = U256::from(gas_used) * U256::from(mined.gas_price());
        if !fee.is_zero() {
            let world = Arc::make_mut(&mut world);
            world.eth.insert(sender, world.eth_balance(sender).saturating_sub(fee));
        }
        self.seal(world);
        self.grown += mined.logs().len();
        self.record(|| Entry::from(&mined));
        self.sent_in.entry(sender).or_default().push(block);
        self.by_hash.insert(mined.hash(), self.mined.len());
        Ok(self.mined.push_mut(mined))
    }

    /// Sends calldata now, for the sandbox's own accounts and commands. A revert is an error.
    pub(crate) fn send(&mut self, from: Address, to: Address, data: Bytes) -> Result<&Mined, Error> {
        self.mine_unsigned(Unsigned::call(from, to, data), self.now())?.succeeded()
    }

    pub(crate) fn call(&mut self, from: Address, to: Address, call: &impl SolCall) -> Result<(), Error> {
        self.send(from, to, call.abi_encode().into()).map(drop)
    }

    pub(crate) fn act(&mut self, from: Address, action: &Action) -> Result<(), Error> {
        self.send(from, action.to(&CONTRACTS), action.calldata(&CONTRACTS)).map(drop)
    }

    /// Notes a change for the state file, if there is one.
    pub(crate) fn record(&mut self, entry: impl FnOnce() -> Entry) {
        if let Some(journal) = &mut self.journal {
            journal.push(entry());
        }
    }

    /// Time never falls.
    fn world_moved_to(&self, time: Timestamp) -> Arc<World> {
        let mut world = self.world.clone();
        if time > self.now() {
            Arc::make_mut(&mut world).exchange.now = time;
        }
        world
    }

    fn seal(&mut self, world: Arc<World>) {
        self.times.push(world.exchange.now);
        self.grown += 1;
        self.past.push_front(std::mem::replace(&mut self.world, world));
        self.past.truncate(RETAINED_STATES);
    }
}
