//! The methods that no real node has: anvil's, and the sandbox's own.

use alloy_primitives::U64;
use hashpower_core::{Timestamp, Usdc};
use serde::Deserialize;
use serde_json::{Value, json};

use super::params::Params;
use super::{Answer, Failure, result};
use crate::node::Node;

const MAX_BLOCKS_MINED: u64 = 10_000;

#[derive(Deserialize)]
#[serde(untagged, expecting = "a Unix time in seconds, or {\"timestamp\": …}")]
enum MineAt {
    Time(U64),
    Options { timestamp: Option<U64> },
}

pub(super) fn answer(node: &mut Node, method: &str, params: Params<'_>) -> Answer {
    match method {
        "evm_mine" => {
            let time = params.get::<Option<MineAt>>(0)?.and_then(|at| match at {
                MineAt::Time(time) => Some(time),
                MineAt::Options { timestamp } => timestamp,
            });
            node.mine(time.map(|time| Timestamp::new(time.to())))?;
            result("0x0")
        }
        "anvil_mine" | "hardhat_mine" => {
            let or =
                |position, default| Ok::<_, Failure>(params.get::<Option<U64>>(position)?.map_or(default, |n| n.to()));
            let (blocks, interval) = (or(0, 1)?, or(1, 0)?);
            if blocks > MAX_BLOCKS_MINED {
                return Err(Failure::invalid_params(format!("at most {MAX_BLOCKS_MINED} blocks can be mined at once")));
            }
            for _ in 0..blocks {
                if interval == 0 { node.mine(None) } else { node.advance(interval) }?;
            }
            Ok(Value::Null)
        }
        "evm_setNextBlockTimestamp" => result(node.set_next_time(Timestamp::new(params.number(0)?))?),
        "evm_increaseTime" => {
            let seconds = params.number(0)?;
            node.advance(seconds)?;
            result(seconds)
        }
        "anvil_setBalance" | "hardhat_setBalance" => {
            node.chain.set_eth_balance(params.get(0)?, params.get(1)?);
            Ok(Value::Null)
        }
        // Every account is impersonated already.
        "anvil_impersonateAccount" | "anvil_stopImpersonatingAccount" | "anvil_autoImpersonateAccount" => {
            Ok(Value::Null)
        }
        _ => command(node, method, params),
    }
}

/// Each answers with the state that it left.
fn command(node: &mut Node, method: &str, params: Params<'_>) -> Answer {
    match method {
        "sandbox_status" => Ok(()),
        "sandbox_fund" => node.fund(params.get(0)?, params.get(1)?, params.get::<Option<bool>>(2)?.unwrap_or_default()),
        "sandbox_setHashprice" => node.set_hashprice(params.get::<Usdc>(0)?.get()),
        "sandbox_shock" => node.shock(params.get(0)?),
        "sandbox_advance" => node.advance(params.number(0)?),
        "sandbox_pauseFeed" => node.pause_feed(params.get(0)?),
        "sandbox_halt" => node.halt(params.get(0)?),
        _ => return Err(Failure::new(-32601, format!("the method {method} does not exist/is not available"))),
    }?;
    let exchange = node.chain.exchange();
    Ok(json!({
        "block": node.chain.head(),
        "time": exchange.now.get(),
        "hashprice": exchange.oracle.answer.to_string(),
        "oracleAge": exchange.now.seconds_since(exchange.oracle.updated_at),
        "halted": exchange.vault.halted,
        "expiries": exchange.expiries(),
    }))
}
