//! Which logs can change a wallet's marks or margin.

use std::collections::BTreeSet;

use alloy_primitives::{Address, B256, keccak256};
use alloy_sol_types::sol;
use hashpower_core::Contracts;
use hashpower_core::abi::{IEngine, IFeed};
use hashpower_mcp::read::Batch;
use hashpower_mcp::upstream::Sharing;
use serde_json::{Value, json};

use super::history::WalletTopic;
use super::node::{ChainResult, Node};
use super::socket::PushedLog;

/// The longest way is from a venue to the halving's wrapper, the index, Chainlink's proxy and its aggregator.
const MAX_HOPS: usize = 6;

/// A round of Chainlink's bitcoin price, and a Bitcoin block that was relayed. The index is their product, and logs
/// nothing itself.
const PRICE_EVENTS: [&str; 2] = ["AnswerUpdated(int256,uint256,uint256)", "HashpriceUpdated(uint32,int256,uint256)"];
/// After one of these, prices may come from other contracts.
const REWIRING_EVENTS: [&str; 3] = ["Upgraded(address)", "OracleUpdated(address)", "MarkOracleUpdated(address)"];
const RULE_EVENTS: [&str; 9] = [
    "VaultHalted(uint8,uint256,uint256)",
    "VaultResumed(uint256,uint256)",
    "ShocksUpdated(uint256,uint256,uint256,uint256)",
    "LinearMarketAdded(address)",
    "LinearMarketRemoved(address)",
    "PortfolioMarginUpdated(address)",
    "FundingParametersUpdated(uint256,uint256)",
    "LiquidationMarginPercentUpdated(uint8)",
    "SettlementPriceRecorded(uint256,uint256,address)",
];

sol! {
    /// Of the wrapper that the newest venues read near a halving.
    function hashpriceUsd() returns (address);
    /// Of Chainlink's proxy. The aggregator logs the rounds.
    function aggregator() returns (address);
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum LogKind {
    Price,
    Rewiring,
    /// A halt, or another change of the rules.
    Rule,
    /// One that names the wallet.
    Account,
}

impl LogKind {
    pub fn of(log: &PushedLog) -> Self {
        let is_among = |events: &[&str]| events.iter().any(|event| log.topics.first() == Some(&keccak256(event)));
        if is_among(&PRICE_EVENTS) {
            Self::Price
        } else if is_among(&REWIRING_EVENTS) {
            Self::Rewiring
        } else if is_among(&RULE_EVENTS) {
            Self::Rule
        } else {
            Self::Account
        }
    }
}

impl Node {
    /// Filters for `eth_subscribe`. Providers bill each push, so other wallets' trading matches none of them.
    pub async fn log_filters(&self) -> ChainResult<Vec<Value>> {
        let Contracts { vault, engine, perps, futures, .. } = self.app().config.contracts;
        let mut sources = self.with_feeds([engine, perps, futures]).await?;
        sources.insert(vault);
        let events = PRICE_EVENTS.iter().chain(&REWIRING_EVENTS).chain(&RULE_EVENTS);
        let market = json!({ "address": sources, "topics": [Vec::from_iter(events.map(keccak256))] });
        let naming_wallet = [WalletTopic::Subject, WalletTopic::Maker, WalletTopic::Taker].map(|place| {
            let mut topics: Vec<Option<B256>> = vec![None; place as usize];
            topics.push(Some(self.wallet().into_word()));
            json!({ "address": [vault, perps, futures], "topics": topics })
        });
        Ok([market].into_iter().chain(naming_wallet).collect())
    }

    /// These contracts and every feed behind them. Each is asked for all that any might name, and most views fail.
    async fn with_feeds(&self, readers: [Address; 3]) -> ChainResult<BTreeSet<Address>> {
        let mut found = BTreeSet::from(readers);
        let mut unasked = readers.to_vec();
        for _ in 0..MAX_HOPS {
            let mut batch = Batch::default();
            let ask = |contract| {
                (
                    batch.add(contract, IEngine::priceOracleCall {}),
                    batch.add(contract, hashpriceUsdCall {}),
                    batch.add(contract, IFeed::hashpriceOracleCall {}),
                    batch.add(contract, IFeed::btcUsdOracleCall {}),
                    batch.add(contract, aggregatorCall {}),
                )
            };
            let slots: Vec<_> = unasked.into_iter().map(ask).collect();
            let reply = batch.send(&self.context(), None, Sharing::Fresh).await?;
            let named = slots.into_iter().flat_map(|(oracle, index, hashprice, bitcoin, rounds)| {
                [reply.get(oracle), reply.get(index), reply.get(hashprice), reply.get(bitcoin), reply.get(rounds)]
            });
            unasked = named.flatten().filter(|feed| !feed.is_zero() && found.insert(*feed)).collect();
            if unasked.is_empty() {
                break;
            }
        }
        Ok(found)
    }
}
