//! Blocks, transactions and the state after each. A block holds one transaction or none.

mod checkpoint;
mod entry;
mod hashes;
mod journal;
mod reorg;
mod transaction;
mod view;

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::sync::Arc;
use std::time::Instant;

use alloy_consensus::Transaction as _;
use alloy_primitives::{Address, B256, Bytes, U256, keccak256};
use alloy_sol_types::SolCall;
use hashpower_core::{Action, Exchange, Revert, Timestamp};

pub(crate) use entry::{DayStart, Entry, Header};
pub(crate) use hashes::BlockHashes;
pub(crate) use journal::{Journal, Saved};
pub(crate) use transaction::{
    GAS_LIMIT, Gas, Mined, Transaction, Unsigned, admit, check_gas_cap, decode_signed, is_signed,
};
pub(crate) use view::{Delay, View};

use crate::contracts::{CONTRACTS, Frame, Round, World};
use crate::{Error, LEAST_BASE_FEE};

/// How many of the newest blocks can be read with `eth_call`.
const RETAINED_STATES: usize = 1_024;

#[derive(Debug)]
pub(crate) struct Chain {
    pub header: Header,
    pub hashes: BlockHashes,
    /// The first block from which nothing has been forgotten.
    pub whole_from: u64,
    /// The time of that block and each later one.
    times: Vec<Timestamp>,
    /// Each base fee that was set, by the first block that had it.
    base_fees: BTreeMap<u64, u64>,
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
    past: VecDeque<PastState>,
    pub first_round: Round,
    pub journal: Option<Journal>,
}

#[derive(Debug)]
struct PastState {
    world: Arc<World>,
    /// When the next block was mined.
    replaced_at: Instant,
}

impl Chain {
    pub(crate) fn new(header: &Header) -> Self {
        let world = World::new(&header.genesis, header.version);
        Self {
            header: header.clone(),
            hashes: BlockHashes { salt: header.salt, forks: Vec::new() },
            whole_from: 0,
            base_fees: BTreeMap::new(),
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

    /// In wei.
    pub(crate) fn base_fee_at(&self, block: u64) -> u64 {
        self.base_fees.range(..=block).next_back().map_or(LEAST_BASE_FEE, |(_, wei)| *wei)
    }

    pub(crate) fn next_base_fee(&self) -> u64 {
        self.base_fee_at(self.head() + 1)
    }

    /// From the next block on.
    pub(crate) fn set_base_fee(&mut self, wei: u64) {
        self.record(|| Entry::BaseFee(wei));
        self.base_fees.insert(self.head() + 1, wei);
    }

    /// The first block whose state is kept.
    pub(crate) fn oldest_state(&self) -> u64 {
        self.head() - self.past.len() as u64
    }

    pub(crate) fn world_at(&self, block: u64) -> Result<&Arc<World>, Error> {
        match self.head().checked_sub(block).ok_or_else(|| Error::refused("header not found"))? {
            0 => Ok(&self.world),
            age => usize::try_from(age - 1).ok().and_then(|age| Some(&self.past.get(age)?.world)).ok_or_else(|| {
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

    /// For a state file of an earlier format, whose transactions ran under other rules.
    pub(crate) fn world_mut(&mut self) -> &mut World {
        Arc::make_mut(&mut self.world)
    }

    /// So that no reorg can bring back a state with rules that no longer hold.
    pub(crate) fn forget_past_states(&mut self) {
        self.past.clear();
    }

    /// Where a call in `block` runs.
    pub(crate) fn frame(&self, world: Arc<World>, block: u64) -> Frame {
        let mut frame = Frame::new(world, block);
        frame.base_fee = self.base_fee_at(block);
        frame.parent_hash = self.hashes.of_parent(block);
        frame.genesis_hash = self.hashes.of(0);
        frame
    }

    /// Gives the call its sender's next nonce, and `hash` or else a new one.
    pub(crate) fn complete(&self, call: Unsigned, hash: Option<B256>) -> Transaction {
        let nonce = self.nonce(call.from, self.head());
        let hash = hash.unwrap_or_else(|| {
            let mut identity = [self.header.salt.as_slice(), call.from.as_slice(), &nonce.to_be_bytes()].concat();
            // After a reorg, another transaction may take a dropped one's nonce.
            if !self.hashes.forks.is_empty() {
                identity.extend(self.hashes.forks.len().to_string().bytes());
            }
            keccak256(identity)
        });
        call.into_transaction(nonce, hash)
    }

    /// Mines a transaction in anyone's name, free of charge.
    pub(crate) fn mine_unsigned(&mut self, call: Unsigned, time: Timestamp) -> Result<&Mined, Error> {
        self.mine(self.complete(call, None), time, Gas::Metered)
    }

    /// Mines a transaction whose nonce is next. One that reverts still takes its block, nonce and gas.
    pub(crate) fn mine(&mut self, transaction: Transaction, time: Timestamp, gas: Gas) -> Result<&Mined, Error> {
        let (mined, world) = self.run(transaction, time, gas)?;
        Ok(self.append(mined, world))
    }

    /// The transaction as it would be in the next block, and the state after it.
    fn run(&self, transaction: Transaction, time: Timestamp, gas: Gas) -> Result<(Mined, Arc<World>), Error> {
        let sender = transaction.signer();
        let block = self.head() + 1;
        let to = admit(&transaction, self.world.eth_balance(sender))?;
        let before = self.world_moved_to(time);
        let mut frame = self.frame(before.clone(), block);
        let verdict = frame.run(sender, to, transaction.value(), transaction.input()).map(drop);
        let needed = gas.needed(&transaction, &frame);
        let (mut world, verdict) = match verdict {
            Ok(()) if needed > transaction.gas_limit() => (before, Err(Revert::Empty)),
            Ok(()) => (frame.world, Ok(frame.logs)),
            Err(revert) => (before, Err(revert)),
        };
        let gas_used = needed.min(transaction.gas_limit());
        let mined = Mined {
            block,
            time: world.exchange.now,
            transaction,
            movements: if verdict.is_ok() { frame.movements } else { Vec::new() },
            verdict,
            gas_used,
            base_fee: frame.base_fee,
            log_indexes: Vec::new(),
        };
        let fee = U256::from(gas_used) * U256::from(mined.gas_price());
        if !fee.is_zero() {
            let world = Arc::make_mut(&mut world);
            world.eth.insert(sender, world.eth_balance(sender).saturating_sub(fee));
        }
        Ok((mined, world))
    }

    fn append(&mut self, mined: Mined, world: Arc<World>) -> &Mined {
        self.seal(world);
        self.grown += mined.logs().len();
        self.record(|| Entry::from(&mined));
        self.sent_in.entry(mined.transaction.signer()).or_default().push(mined.block);
        self.by_hash.insert(mined.hash(), self.mined.len());
        self.mined.push_mut(mined)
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

    /// Mines the action only if it succeeds, and says whether it did. Upkeep runs before every request, so its
    /// refusals must not be errors.
    pub(crate) fn try_act(&mut self, from: Address, action: &Action) -> bool {
        let call = Unsigned::call(from, action.to(&CONTRACTS), action.calldata(&CONTRACTS));
        match self.run(self.complete(call, None), self.now(), Gas::Metered) {
            Ok((mined, world)) if mined.verdict.is_ok() => {
                self.append(mined, world);
                true
            }
            _ => false,
        }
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
        let world = std::mem::replace(&mut self.world, world);
        self.past.push_front(PastState { world, replaced_at: Instant::now() });
        self.past.truncate(RETAINED_STATES);
    }
}
