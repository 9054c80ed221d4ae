//! Every contract on the chain, as functions of calldata over one [`World`].

/// Routes calldata by selector. Each arm gets the decoded call and gives its return value.
macro_rules! dispatch {
    ($data:expr, { $($interface:ident::$call:ident $([$arguments:pat])? $(if $exists:expr)? => $result:expr,)* } else $otherwise:expr) => {
        match $data.split_first_chunk::<4>() {
            $(Some((&<$interface::$call as alloy_sol_types::SolCall>::SELECTOR, _arguments)) $(if $exists)? => {
                $(let $arguments = <$interface::$call as alloy_sol_types::SolCall>::abi_decode_raw_with_config(_arguments, hashpower_core::abi::within_its_size(_arguments).validate(true))
                    .map_err(|_| hashpower_core::Revert::Empty)?;)?
                #[allow(clippy::unit_arg)]
                Ok(<$interface::$call as alloy_sol_types::SolCall>::abi_encode_returns(&Into::into($result)))
            })*
            _ => $otherwise,
        }
    };
}

pub(crate) mod abi;
mod engine;
mod feeds;
mod futures;
mod multicall;
mod pairs;
mod perps;
mod token;
mod vault;
mod venue;
mod world;

use std::sync::Arc;

use alloy_primitives::{Address, B256, Log, U256};
use alloy_sol_types::SolError;
use hashpower_core::{Action, Contracts, Event, Exchange, MULTICALL3, Movement, Revert, gas};
use serde::{Deserialize, Serialize};

pub(crate) use feeds::Round;
pub use world::Version;
pub(crate) use world::World;

pub(crate) use crate::genesis::CONTRACTS;
pub use crate::genesis::{BTC_USD_FEED, HASHPRICE_BTC_FEED, HASHPRICE_USD_FEED};

/// The most calls in one transaction or `eth_call`, and how deep Multicall3 may nest them.
const MAX_CALLS: u32 = 20_000;
const MAX_DEPTH: u8 = 8;
/// For each log of a call that the core does not run, such as a token transfer: the log and the storage behind it.
const GAS_PER_LOG: u64 = 25_000;

/// Return data, or why there is none.
pub(crate) type Outcome = Result<Vec<u8>, Revert>;

/// A log, kept typed so that the subgraphs need not decode it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) enum Emitted {
    Exchange(Event),
    Round(Round),
    Token(Log),
}

impl Emitted {
    pub(crate) fn log(&self) -> Log {
        match self {
            Self::Exchange(event) => event.encode(&CONTRACTS),
            Self::Round(round) => round.log(),
            Self::Token(log) => log.clone(),
        }
    }
}

/// One transaction or `eth_call` in progress.
#[derive(Debug)]
pub(crate) struct Frame {
    pub world: Arc<World>,
    pub logs: Vec<Emitted>,
    /// The vault's payments, which only its subgraph shows.
    pub movements: Vec<Movement>,
    /// The gas used so far, by calls that reverted too. It starts at the cost of a plain transfer.
    pub gas: u64,
    /// The block that this runs in.
    block: u64,
    /// Of that block, in wei.
    pub base_fee: u64,
    /// The only block hashes that Multicall3 gives. They tell a reader of a reorg and of a new chain.
    pub parent_hash: B256,
    pub genesis_hash: B256,
    calls: u32,
    depth: u8,
}

pub(crate) fn is_contract(address: Address) -> bool {
    let Contracts { token, vault, engine, perps, futures } = CONTRACTS;
    [token, vault, engine, perps, futures, MULTICALL3, HASHPRICE_USD_FEED, HASHPRICE_BTC_FEED, BTC_USD_FEED]
        .contains(&address)
}

impl Frame {
    pub(crate) fn new(world: Arc<World>, block: u64) -> Self {
        Self {
            world,
            logs: Vec::new(),
            movements: Vec::new(),
            gas: gas::INTRINSIC,
            block,
            base_fee: crate::network::LEAST_BASE_FEE,
            parent_hash: B256::ZERO,
            genesis_hash: B256::ZERO,
            calls: 0,
            depth: 0,
        }
    }

    /// The outermost call, which alone can carry ETH. No contract accepts any.
    pub(crate) fn run(&mut self, sender: Address, to: Address, value: U256, data: &[u8]) -> Outcome {
        if value.is_zero() {
            return self.call(sender, to, data);
        }
        let left = self.world.eth_balance(sender).checked_sub(value).filter(|_| !is_contract(to));
        let world = Arc::make_mut(&mut self.world);
        world.eth.insert(sender, left.ok_or(Revert::Empty)?);
        world.eth.insert(to, world.eth_balance(to).saturating_add(value));
        Ok(Vec::new())
    }

    /// A call that reverts leaves nothing behind.
    fn call(&mut self, sender: Address, to: Address, data: &[u8]) -> Outcome {
        self.calls += 1;
        if self.calls > MAX_CALLS || self.depth == MAX_DEPTH {
            return Err(Revert::Message(format!("over {MAX_CALLS} calls, or nested over {MAX_DEPTH} deep")));
        }
        let world_before = self.world.clone();
        let logs_before = self.logs.len();
        let movements_before = self.movements.len();
        let gas_before = self.gas;
        self.depth += 1;
        let outcome = match to {
            MULTICALL3 => self.multicall(data),
            HASHPRICE_USD_FEED | HASHPRICE_BTC_FEED | BTC_USD_FEED => self.feed(to, data),
            _ if to == CONTRACTS.perps => self.perps(sender, data),
            _ if to == CONTRACTS.futures => self.futures(sender, data),
            _ if to == CONTRACTS.engine => self.engine(sender, data),
            _ if to == CONTRACTS.vault => self.vault(sender, data),
            _ if to == CONTRACTS.token => self.token(sender, data),
            _ => Ok(Vec::new()),
        };
        self.depth -= 1;
        // Actions and Multicall3's inner calls have been charged already.
        if self.gas == gas_before && is_contract(to) {
            let logs = (self.logs.len() - logs_before) as u64;
            self.gas += gas::of_view(data, outcome.as_ref().map_or(0, Vec::len)) + logs * GAS_PER_LOG;
        }
        if outcome.is_err() {
            self.world = world_before;
            self.logs.truncate(logs_before);
            self.movements.truncate(movements_before);
        }
        outcome
    }

    fn exchange(&self) -> &Exchange {
        &self.world.exchange
    }

    fn world_mut(&mut self) -> &mut World {
        Arc::make_mut(&mut self.world)
    }

    /// The world to change, if `sender` owns the contracts.
    fn as_owner(&mut self, sender: Address) -> Result<&mut World, Revert> {
        if sender != self.world.owner {
            return Err(custom(abi::OwnableUnauthorizedAccount { account: sender }));
        }
        Ok(self.world_mut())
    }

    /// Returns how many events the action logged.
    fn act(&mut self, sender: Address, action: &Action) -> Result<usize, Revert> {
        let execution = self.exchange().attempt(sender, action);
        self.gas += execution.gas() - gas::INTRINSIC;
        execution.verdict?;
        self.world_mut().exchange = execution.after;
        let count = execution.events.len();
        self.logs.extend(execution.events.into_iter().map(Emitted::Exchange));
        self.movements.extend(execution.movements);
        Ok(count)
    }
}

/// An error that the core has no variant for.
fn custom(error: impl SolError) -> Revert {
    Revert::Unknown(error.abi_encode().into())
}
