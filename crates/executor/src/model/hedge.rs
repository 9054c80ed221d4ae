//! The task of `keep_hedge`, and what the watcher last made of it.

use hashpower_core::keep::{Terms, Trade};
use hashpower_core::{Market, Price, Quantity, Timestamp, Usdc};
use serde_json::Value;

use super::BitcoinTerms;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct HedgeTask {
    pub terms: Terms,
    pub opening: Opening,
    /// Whether it has held the perpetual, or may. If not, what the wallet does there never pauses it.
    pub uses_perpetual: bool,
    /// Only if what Hashpower does not take is sold in bitcoin, or was.
    pub bitcoin: Option<BitcoinTerms>,
}

/// The account when a hedge was first proposed. A change of terms keeps it.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Opening {
    /// The wallet's shorts that the hedge took as its own.
    pub adopted: Vec<Trade>,
    /// The rest of the wallet's positions.
    pub others: Vec<(Market, Quantity)>,
    pub balance: Usdc,
    /// What the planner expected the hedge to lock.
    pub planned_price: Option<Price>,
}

impl HedgeTask {
    pub fn covers(&self, market: Market) -> bool {
        market != Market::Perps || self.uses_perpetual
    }
}

/// Kept so that a hedge can be shown without the chain, and so that no alert is repeated at each look.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct HedgeLook {
    /// As `get_jobs` gives it.
    pub progress: Value,
    pub words: String,
    /// In place of `words` once it has ended.
    pub last_words: String,
    /// When the owner was last told of a roll that is running out of time, of collateral that it lacks, and of anything
    /// else that is stuck.
    pub roll_alerted: Option<Timestamp>,
    pub collateral_alerted: Option<Timestamp>,
    pub stuck_alerted: Option<Timestamp>,
    /// When the owner was last told that its agent's token is about to end it.
    pub token_alerted: Option<Timestamp>,
    /// Since when it has been paused, or has had much left to sell.
    pub behind_since: Option<Timestamp>,
    /// When the next halving was last expected.
    pub halving_at: Option<Timestamp>,
}
