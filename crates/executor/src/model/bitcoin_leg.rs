//! The short in bitcoin that a kept hedge holds on Hyperliquid: its envelope, and what the watcher last made of it.

use alloy_primitives::Address;
use hashpower_core::hedge::Ratio;
use hashpower_core::keep::Sizing;
use hashpower_core::{Timestamp, Usdc};
use hashpower_hyperliquid::{CoinPrice, Size};

use super::OperationId;

/// What the owner confirmed of it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct BitcoinTerms {
    pub account: Address,
    /// The most that it may be short. With zero it only buys back.
    pub most: Size,
    /// Nothing is sold for less.
    pub lowest_price: CoinPrice,
    /// Of difficulty at each retarget. Without one, history's.
    pub growth: Option<Ratio>,
}

/// Sizes are shorts, so a positive one is sold.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct BitcoinLook {
    /// The chain's time, and the job's terms, when the account was last read.
    pub read_at: Timestamp,
    pub revision: OperationId,
    /// What its short is beyond what it has traded. It is unknown until it has first seen the account.
    pub adopted: Option<Size>,
    pub short: Size,
    /// The rest of the account's short.
    pub others: Size,
    pub target: Size,
    /// The target from the start of each coming day, for buying back while Hashpower cannot be read.
    pub schedule: Vec<(Timestamp, Size)>,
    pub sized: Option<Sizing>,
    /// What the account lacks to hold the target through the advised rise.
    pub deposit: Usdc,
    pub liquidation_price: Option<CoinPrice>,
    /// What it waits for or needs, in sentences, and since when. Empty if all is well.
    pub trouble: String,
    pub troubled_since: Timestamp,
    pub alerted: Option<Timestamp>,
}

impl BitcoinLook {
    /// The target at `time`, if nothing has changed on Hashpower.
    pub fn target_at(&self, time: Timestamp) -> Size {
        self.schedule.iter().rfind(|(from, _)| *from <= time).map_or(self.target, |(_, target)| *target)
    }
}
