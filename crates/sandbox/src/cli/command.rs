//! The commands that steer a running sandbox, over its JSON-RPC.

use std::error::Error;

use alloy_primitives::{Address, B256};
use chrono::DateTime;
use clap::{Args, Subcommand, ValueEnum};
use hashpower_core::{Expiry, Usdc, decimal};
use hashpower_sandbox::{
    Faults, LEAST_BASE_FEE, Lag, MAIN_NODE, Provider, Reorg, SocketFault, SubgraphFaults, Traffic,
};
use serde::Deserialize;
use serde_json::{Value, json};

use super::client::Client;
use super::values::{self, Span};

/// The feed has 8 decimals and USDC has 6.
const FEED_UNITS_PER_USDC_UNIT: i128 = 100;

#[derive(Debug, Subcommand)]
pub(crate) enum Command {
    /// Show the clock, the hashprice and the expiries
    Status,
    /// Give a wallet USDC, and ETH for gas
    Fund {
        wallet: Address,
        /// In USDC, such as 2500.50
        #[arg(default_value = "10000", value_parser = values::usdc)]
        amount: Usdc,
        /// Put the USDC straight into the wallet's vault balance
        #[arg(long)]
        deposit: bool,
    },
    /// Set the hashprice
    Price {
        /// In dollars per PH/s-day, such as 41.25
        #[arg(value_parser = values::hashprice)]
        dollars: i128,
    },
    /// Move the hashprice by a percentage
    Shock {
        /// Such as -30% or 12.5
        #[arg(allow_hyphen_values = true, value_parser = values::basis_points)]
        percent: i64,
    },
    /// Move the clock forward
    Advance {
        /// A whole number and a unit, such as 90s, 15m, 3h or 30d; or `expiry`, for the next one
        #[arg(value_parser = values::span)]
        by: Span,
    },
    /// Stop or restart a seeded market's feed, to rehearse a stale oracle
    Feed { switch: FeedSwitch },
    /// Halt the vault
    Halt,
    /// Lift a halt
    Resume,
    /// Set what the insurance fund holds
    Insurance {
        /// In USDC, such as 100
        #[arg(value_parser = values::usdc)]
        amount: Usdc,
    },
    /// Have a seeded market's makers withdraw every quote, or quote again
    Books { switch: BooksSwitch },
    /// Set how many orders a day buyers and sellers send to a thin or replayed market
    Flow {
        /// From 0 to 288
        orders: u32,
    },
    /// Replace a node's faults. With no option it is healthy again
    Node {
        /// `main` is at /, and any other at /nodes/NAME
        #[arg(default_value = MAIN_NODE)]
        name: String,
        #[command(flatten)]
        faults: FaultArguments,
    },
    /// Count what a node has been asked
    Traffic {
        #[arg(default_value = MAIN_NODE)]
        name: String,
    },
    /// Replace a subgraph's faults. With no option it is healthy again
    Subgraph {
        /// oracles, perps, futures, vault or points [default: all of them]
        name: Option<String>,
        #[command(flatten)]
        health: HealthArguments,
    },
    /// Replace the newest blocks with empty ones
    Reorg {
        /// How many
        depth: u64,
        /// Put their transactions back in the pool, where otherwise they are dropped
        #[arg(long)]
        requeue: bool,
        /// Put nothing in their place, so that the head falls
        #[arg(long)]
        shorten: bool,
    },
    /// Set the base fee. Transactions that offer less wait
    BaseFee {
        /// It starts at 0.005
        #[arg(value_name = "GWEI", value_parser = values::wei)]
        wei: u64,
    },
    /// Keep signed transactions waiting, or mine them
    Pool { switch: PoolSwitch },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(crate) enum FeedSwitch {
    Pause,
    Resume,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(crate) enum BooksSwitch {
    Empty,
    Refill,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(crate) enum PoolSwitch {
    Hold,
    Release,
}

/// The faults that a node and a subgraph can both have.
#[derive(Debug, Args)]
pub(crate) struct HealthArguments {
    /// Lag by a number of blocks, such as 3, or by a time, such as 5s
    #[arg(long, value_name = "LAG", value_parser = values::lateness, conflicts_with = "freeze")]
    late: Option<Lag>,
    /// Stay at the newest block, or at this one
    #[arg(long, value_name = "BLOCK")]
    freeze: Option<Option<u64>>,
    /// Answer everything with a 503
    #[arg(long)]
    down: bool,
}

#[derive(Debug, Args)]
pub(crate) struct FaultArguments {
    #[command(flatten)]
    health: HealthArguments,
    /// Serve at most this many calls a second
    #[arg(long, value_name = "CALLS")]
    rate_limit: Option<u32>,
    /// Refuse everything, as when the plan is spent
    #[arg(long)]
    out_of_quota: bool,
    /// Serve logs of at most this many blocks at once, or with 0 none
    #[arg(long, value_name = "BLOCKS")]
    log_range: Option<u64>,
    /// Hold back each log query's answer, such as for 10s
    #[arg(long, value_name = "TIME", value_parser = values::seconds)]
    log_stall: Option<u64>,
    /// Give each eth_call at most this much gas
    #[arg(long, value_name = "GAS")]
    call_gas_cap: Option<u64>,
    /// Whose errors to answer with
    #[arg(long, default_value = "alchemy")]
    provider: Provider,
    /// What is wrong with its WebSockets
    #[arg(long, value_name = "FAULT")]
    socket: Option<SocketFault>,
}

impl HealthArguments {
    fn lag(&self) -> Option<Lag> {
        self.late.or(self.freeze.map(|block| block.map_or(Lag::Frozen, Lag::FrozenAt)))
    }
}

impl From<&FaultArguments> for Faults {
    fn from(arguments: &FaultArguments) -> Self {
        Self {
            lag: arguments.health.lag(),
            rate_limit: arguments.rate_limit,
            out_of_quota: arguments.out_of_quota,
            log_range: arguments.log_range,
            log_stall_seconds: arguments.log_stall.unwrap_or_default(),
            call_gas_cap: arguments.call_gas_cap,
            down: arguments.health.down,
            provider: arguments.provider,
            socket: arguments.socket,
        }
    }
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Status {
    block: u64,
    time: u64,
    /// With the feed's 8 decimals.
    hashprice: String,
    oracle_age: u64,
    halted: bool,
    stale: Option<String>,
    expiries: Vec<Expiry>,
    insurance_fund: Usdc,
    base_fee: u64,
    pending: Vec<B256>,
    replay: Option<ReplayStatus>,
}

#[derive(Debug, Deserialize)]
struct ReplayStatus {
    day: String,
    ended: bool,
}

impl Command {
    /// Sends the command, and returns what to print.
    pub(crate) fn run(&self, port: Option<u16>) -> Result<String, Box<dyn Error>> {
        let client = Client::new(port)?;
        let (method, params) = self.request(&client)?;
        let answer: Value = client.ask(method, params)?;
        let preface = match self {
            Self::Traffic { .. } => return Ok(describe_traffic(&serde_json::from_value(answer)?)),
            Self::Fund { wallet, amount, deposit } => {
                let place = if *deposit { "vault balance" } else { "wallet" };
                format!("Added {} to the {place} of {wallet}, which has ETH for gas.\n", amount.exact_dollars())
            }
            Self::Node { name, faults } => {
                let health = if Faults::from(faults) == Faults::default() { "is healthy" } else { "has those faults" };
                let path = if name == MAIN_NODE { String::new() } else { format!("/nodes/{name}") };
                format!("The node at {}{path} {health}.\n", client.url)
            }
            _ => String::new(),
        };
        Ok(preface + &describe_status(&serde_json::from_value(answer)?))
    }

    fn request(&self, client: &Client) -> Result<(&'static str, Value), Box<dyn Error>> {
        Ok(match self {
            Self::Status => ("sandbox_status", json!([])),
            Self::Fund { wallet, amount, deposit } => ("sandbox_fund", json!([wallet, amount, deposit])),
            Self::Price { dollars } => ("sandbox_setHashprice", json!([dollars.to_string()])),
            Self::Shock { percent } => ("sandbox_shock", json!([percent])),
            Self::Advance { by: Span::Seconds(seconds) } => ("sandbox_advance", json!([seconds])),
            Self::Advance { by: Span::ToNextExpiry } => {
                let Status { time, expiries, .. } = client.ask("sandbox_status", json!([]))?;
                let next = expiries.iter().find(|expiry| expiry.get() > time).ok_or("no expiry is listed")?;
                ("sandbox_advance", json!([next.get() - time]))
            }
            Self::Feed { switch } => ("sandbox_pauseFeed", json!([*switch == FeedSwitch::Pause])),
            Self::Halt => ("sandbox_halt", json!([true])),
            Self::Resume => ("sandbox_halt", json!([false])),
            Self::Insurance { amount } => ("sandbox_setInsuranceFund", json!([amount])),
            Self::Books { switch } => ("sandbox_emptyBooks", json!([*switch == BooksSwitch::Empty])),
            Self::Flow { orders } => ("sandbox_setFlow", json!([orders])),
            Self::Node { name, faults } => ("sandbox_setFaults", json!([name, Faults::from(faults)])),
            Self::Traffic { name } => ("sandbox_traffic", json!([name])),
            Self::Subgraph { name, health } => {
                ("sandbox_setSubgraphFaults", json!([name, SubgraphFaults { down: health.down, lag: health.lag() }]))
            }
            &Self::Reorg { depth, requeue, shorten } => ("sandbox_reorg", json!([Reorg { depth, requeue, shorten }])),
            Self::BaseFee { wei } => ("sandbox_setBaseFee", json!([wei])),
            Self::Pool { switch } => ("sandbox_holdTransactions", json!([*switch == PoolSwitch::Hold])),
        })
    }
}

fn describe_status(status: &Status) -> String {
    let Status { block, oracle_age, .. } = status;
    let time = DateTime::from_timestamp(status.time.cast_signed(), 0).unwrap_or_default();
    let dollars = |answer: i128| Usdc::new(answer / FEED_UNITS_PER_USDC_UNIT).dollars();
    let price = status.hashprice.parse().map_or_else(|_| "unknown".to_owned(), dollars);
    let trading = match &status.stale {
        _ if status.halted => "halted".to_owned(),
        Some(reason) => format!("paused: {reason}"),
        None => "open".to_owned(),
    };
    let mut lines = vec![
        format!("Block {block} at {time}. The hashprice is {price}, set {oracle_age} s ago. Trading is {trading}."),
        format!("The insurance fund holds {}.", status.insurance_fund.dollars()),
    ];
    if status.base_fee != LEAST_BASE_FEE || !status.pending.is_empty() {
        let fee = decimal::format(status.base_fee, 9);
        lines.push(format!("The base fee is {fee} gwei. Transactions waiting: {}.", status.pending.len()));
    }
    if let Some(ReplayStatus { day, ended }) = &status.replay {
        let rest = if *ended { ", the history's last day, whose prices now stand" } else { "" };
        lines.push(format!("Replaying {day}{rest}."));
    }
    let dates: Vec<_> = status.expiries.iter().map(|expiry| expiry.date()).collect();
    lines.push(format!("Expiries: {}", dates.join(", ")));
    lines.join("\n")
}

pub(super) fn describe_traffic(Traffic { requests, calls, refused, pushes, methods }: &Traffic) -> String {
    let by_method: String = methods.iter().map(|(method, count)| format!("\n{count:>8}  {method}")).collect();
    let pushed = if *pushes > 0 { format!(" Messages pushed: {pushes}.") } else { String::new() };
    format!("Requests: {requests}. Calls in them: {calls}. Calls refused: {refused}.{pushed}{by_method}")
}
