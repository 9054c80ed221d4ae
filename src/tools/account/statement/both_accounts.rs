//! The Hyperliquid account's statement, shown beside the one on Hashpower, and the total of the two.

use alloy_primitives::Address;
use hashpower_core::statement::{self, Parts};
use hashpower_core::{Overflow, Usdc};
use hashpower_hyperliquid::statement::{Edge, Shortcoming, Statement, total};
use schemars::JsonSchema;
use serde::Serialize;

use crate::args::Wallet;
use crate::read::statement::SecondAccount;

/// What a statement adds for a second account.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct BothStatements {
    /// Null if it could not be read.
    pub hyperliquid: Option<HyperliquidStatement>,
    pub total: Total,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct HyperliquidStatement {
    pub account: Wallet,
    pub complete: bool,
    pub opening: HyperliquidEdge,
    pub closing: HyperliquidEdge,
    pub transfers: Option<Usdc>,
    pub net_pnl: Option<Usdc>,
    pub parts: Parts,
    pub gap: Option<Usdc>,
    pub missing: Vec<Lack>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct HyperliquidEdge {
    pub equity: Option<Usdc>,
    /// In whole coins.
    pub quantity_btc: Option<String>,
    pub bitcoin_price: Option<Usdc>,
}

#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Lack {
    CutShort,
    UnknownEntries,
    NoPrice,
}

/// Each is null unless both accounts' are known.
#[derive(Clone, Copy, Debug, Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Total {
    pub opening_equity: Option<Usdc>,
    pub closing_equity: Option<Usdc>,
    pub transfers: Option<Usdc>,
    pub net_pnl: Option<Usdc>,
}

impl BothStatements {
    pub fn new(hashpower: &statement::Statement, second: &SecondAccount) -> Result<Self, Overflow> {
        let read = second.statement.as_ref();
        Ok(Self {
            hyperliquid: read.map(|statement| HyperliquidStatement::new(second.address, statement)),
            total: read.map(|statement| Total::new(hashpower, statement)).transpose()?.unwrap_or_default(),
        })
    }
}

impl HyperliquidStatement {
    fn new(address: Address, statement: &Statement) -> Self {
        let edge = |edge: Edge| HyperliquidEdge {
            equity: edge.equity,
            quantity_btc: edge.size.map(|size| size.to_string()),
            bitcoin_price: edge.price.map(|price| Usdc::new(price.get())),
        };
        let lack = |shortcoming: &Shortcoming| match shortcoming {
            Shortcoming::CutShort => Lack::CutShort,
            Shortcoming::UnknownEntries => Lack::UnknownEntries,
            Shortcoming::NoPrice => Lack::NoPrice,
        };
        Self {
            account: Wallet(address),
            complete: statement.is_complete(),
            opening: edge(statement.opening),
            closing: edge(statement.closing),
            transfers: statement.transfers,
            net_pnl: statement.net_pnl,
            parts: statement.parts,
            gap: statement.gap,
            missing: statement.shortcomings.iter().map(lack).collect(),
        }
    }
}

impl Total {
    fn new(hashpower: &statement::Statement, hyperliquid: &Statement) -> Result<Self, Overflow> {
        Ok(Self {
            opening_equity: total([hashpower.opening.equity, hyperliquid.opening.equity])?,
            closing_equity: total([hashpower.closing.equity, hyperliquid.closing.equity])?,
            transfers: total([hashpower.transfers, hyperliquid.transfers])?,
            net_pnl: total([hashpower.net_pnl, hyperliquid.net_pnl])?,
        })
    }
}
