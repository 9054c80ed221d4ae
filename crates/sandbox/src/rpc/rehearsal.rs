//! The methods that no real node has: anvil's, and the sandbox's own.

use alloy_primitives::U64;
use hashpower_core::{INSURANCE_FUND, Timestamp, Usdc};
use serde::Deserialize;
use serde_json::{Value, json};

use super::answer::{Answer, Failure, result};
use super::hyperliquid;
use super::params::Params;
use crate::node::Node;

const MAX_BLOCKS_MINED: u64 = 10_000;

#[derive(Deserialize)]
#[serde(untagged, expecting = "a Unix time in seconds, or {\"timestamp\": …}")]
enum MineAt {
    Time(U64),
    Options { timestamp: Option<U64> },
}

/// These are answered whatever is wrong with the node, and are not counted.
pub(super) fn handles(method: &str) -> bool {
    ["sandbox_", "evm_", "anvil_", "hardhat_"].iter().any(|prefix| method.starts_with(prefix))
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
            let blocks = params.get::<Option<U64>>(0)?.map_or(1, |blocks| blocks.to());
            let interval = params.get::<Option<U64>>(1)?.map_or(0, |seconds| seconds.to());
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
        "sandbox_traffic" => result(&node.endpoints.node(params.get(0)?)?.traffic),
        _ if method.starts_with(hyperliquid::PREFIX) => hyperliquid::answer(node, method, params),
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
        "sandbox_setInsuranceFund" => node.set_insurance_fund(params.get(0)?),
        "sandbox_setFlow" => node.set_flow(params.get(0)?),
        "sandbox_emptyBooks" => node.empty_books(params.get(0)?),
        "sandbox_setFaults" => node.endpoints.set_faults(params.get(0)?, params.get(1)?, &node.chain),
        "sandbox_setSubgraphFaults" => node.endpoints.set_subgraph_faults(params.get(0)?, params.get(1)?, &node.chain),
        "sandbox_reorg" => node.reorg(params.get(0)?),
        "sandbox_setBaseFee" => node.set_base_fee(params.number(0)?),
        "sandbox_holdTransactions" => node.hold_transactions(params.get(0)?),
        _ => return Err(Failure::no_such_method(method)),
    }?;
    let exchange = node.chain.exchange();
    Ok(json!({
        "block": node.chain.head(),
        "time": exchange.now.get(),
        "hashprice": exchange.oracle.answer.to_string(),
        "oracleAge": exchange.now.seconds_since(exchange.oracle.updated_at),
        "halted": exchange.vault.halted,
        "stale": node.stale_books().map(|reason| reason.to_string()),
        "expiries": exchange.expiries(),
        "insuranceFund": exchange.account(INSURANCE_FUND).balance,
        "baseFee": node.chain.next_base_fee(),
        "pending": node.pool.hashes(),
        "replay": node.replayed_day().map(|(day, is_last)| json!({ "day": day.date(), "ended": is_last })),
    }))
}
