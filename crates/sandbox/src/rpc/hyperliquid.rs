//! The methods that steer the sandbox's Hyperliquid.

use alloy_primitives::Address;
use hashpower_core::Usdc;
use hashpower_hyperliquid::CoinPrice;
use serde_json::json;

use super::answer::{Answer, Failure};
use super::params::Params;
use crate::hyperliquid::Approval;
use crate::node::Node;

pub(super) const PREFIX: &str = "sandbox_hyperliquid";
/// Of every API wallet that is approved this way, so that each replaces the last.
const WALLET_NAME: &str = "hashpower";

pub(super) fn answer(node: &mut Node, method: &str, params: Params<'_>) -> Answer {
    match method {
        "sandbox_hyperliquidStatus" => Ok(()),
        "sandbox_hyperliquidFund" => {
            let valid_until = params.get(3)?;
            let approval = |address| Approval { address, name: WALLET_NAME.into(), valid_until };
            node.fund_hyperliquid(params.get(0)?, params.get(1)?, params.get::<Option<Address>>(2)?.map(approval))
        }
        "sandbox_hyperliquidPrice" => node.set_bitcoin_price(CoinPrice::new(params.get::<Usdc>(0)?.get())),
        "sandbox_hyperliquidFunding" => node.hyperliquid.venue.set_funding(params.get(0)?),
        "sandbox_hyperliquidMode" => node.hyperliquid.venue.set_mode(params.get(0)?, params.get(1)?),
        "sandbox_hyperliquidFaults" => node.hyperliquid.set_faults(params.get(0)?),
        _ => return Err(Failure::no_such_method(method)),
    }?;
    Ok(json!({ "bitcoinPrice": node.hyperliquid.venue.mark(), "traffic": node.hyperliquid.traffic }))
}
