//! Putting a step in the venue's form, and signing it with the API wallet.

use std::time::Duration;

use alloy_signer::SignerSync;
use alloy_signer_local::PrivateKeySigner;
use hashpower_core::Side;
use hashpower_hyperliquid::{
    Action, Cancel, Cloid, Grouping, Market, Millis, Network, OrderKind, OrderRequest, Request, Tpsl,
};

use super::errors::no_key;
use crate::engine::{Error, Executor, Result};
use crate::home::Link;
use crate::model::{BitcoinOrder, BitcoinOrderKind, HyperliquidStep, TriggerKind};
use crate::sender::SendError;

/// Mainnet goes only with mainnet. The sandbox takes the testnet's signatures.
pub fn network(executor: &Executor) -> Network {
    if executor.network() == hashpower_mcp::Network::Mainnet { Network::Mainnet } else { Network::Testnet }
}

pub async fn open_key(executor: &Executor, link: Link) -> Result<PrivateKeySigner> {
    executor.api_key.open(&executor.home, link).await.map_err(|error| no_key(link, &error))
}

/// The body to post.
pub(super) fn sign(executor: &Executor, key: &PrivateKeySigner, request: Request) -> Result<String> {
    let signature = request.digest(network(executor)).ok().and_then(|digest| key.sign_hash_sync(&digest).ok());
    Ok(request.signed(signature.ok_or(Error::Sender(SendError::Unreadable))?).body())
}

pub(super) fn plus(time: Millis, duration: Duration) -> Millis {
    time.plus(duration.as_millis().try_into().unwrap_or(u64::MAX))
}

pub(super) fn action(market: &Market, step: &HyperliquidStep, cloid: Option<Cloid>) -> Action {
    let asset = market.asset;
    match step {
        HyperliquidStep::Leverage(leverage) => Action::UpdateLeverage { asset, is_cross: true, leverage: *leverage },
        HyperliquidStep::Order(order) => Action::Order {
            orders: vec![order_request(market, order, cloid)],
            grouping: if order.stop().is_some() { Grouping::PositionTpsl } else { Grouping::Na },
        },
        HyperliquidStep::Cancel(ids) | HyperliquidStep::RemoveStops(ids) => {
            Action::Cancel { cancels: ids.iter().map(|&oid| Cancel { asset, oid }).collect() }
        }
    }
}

pub(super) fn order_request(market: &Market, order: &BitcoinOrder, cloid: Option<Cloid>) -> OrderRequest {
    let kind = match order.kind {
        BitcoinOrderKind::Limit(tif) => OrderKind::Limit { tif },
        BitcoinOrderKind::Stop { leg, level } => {
            let tpsl = if leg == TriggerKind::TakeProfit { Tpsl::Tp } else { Tpsl::Sl };
            OrderKind::Trigger { is_market: true, trigger_px: level, tpsl }
        }
    };
    let BitcoinOrder { side, size, price, reduce_only, .. } = *order;
    OrderRequest { asset: market.asset, is_buy: side == Side::Buy, price, size, reduce_only, kind, cloid }
}
