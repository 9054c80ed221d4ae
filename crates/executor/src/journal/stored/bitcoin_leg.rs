//! The stored forms of a kept hedge's short in bitcoin. Sizes and prices are Hyperliquid's decimal text.

use alloy_primitives::Address;
use hashpower_core::hedge::Ratio;
use hashpower_core::keep::Sizing;
use hashpower_core::{Timestamp, Usdc};
use hashpower_hyperliquid::{CoinPrice, Size};
use serde::{Deserialize, Serialize};

use super::{Millionths, narrow};
use crate::model::{BitcoinLook, BitcoinTerms, OperationId};

#[derive(Debug, Serialize, Deserialize)]
pub struct StoredBitcoinTerms {
    account: Address,
    most: Size,
    lowest_price: CoinPrice,
    growth: Option<Millionths>,
}

impl From<BitcoinTerms> for StoredBitcoinTerms {
    fn from(BitcoinTerms { account, most, lowest_price, growth }: BitcoinTerms) -> Self {
        Self { account, most, lowest_price, growth: growth.map(|growth| narrow(growth.get())) }
    }
}

impl From<StoredBitcoinTerms> for BitcoinTerms {
    fn from(StoredBitcoinTerms { account, most, lowest_price, growth }: StoredBitcoinTerms) -> Self {
        Self { account, most, lowest_price, growth: growth.map(|growth| Ratio::new(growth.into())) }
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct StoredBitcoinLook {
    read_at: Timestamp,
    revision: OperationId,
    adopted: Option<Size>,
    short: Size,
    others: Size,
    target: Size,
    #[serde(default)]
    schedule: Vec<(Timestamp, Size)>,
    /// The epoch and the day.
    sized: Option<(u64, u64)>,
    deposit: Usdc,
    liquidation_price: Option<CoinPrice>,
    trouble: String,
    troubled_since: Timestamp,
    alerted: Option<Timestamp>,
}

impl From<BitcoinLook> for StoredBitcoinLook {
    fn from(look: BitcoinLook) -> Self {
        Self {
            read_at: look.read_at,
            revision: look.revision,
            adopted: look.adopted,
            short: look.short,
            others: look.others,
            target: look.target,
            schedule: look.schedule,
            sized: look.sized.map(|sized| (sized.epoch, sized.day)),
            deposit: look.deposit,
            liquidation_price: look.liquidation_price,
            trouble: look.trouble,
            troubled_since: look.troubled_since,
            alerted: look.alerted,
        }
    }
}

impl From<StoredBitcoinLook> for BitcoinLook {
    fn from(stored: StoredBitcoinLook) -> Self {
        Self {
            read_at: stored.read_at,
            revision: stored.revision,
            adopted: stored.adopted,
            short: stored.short,
            others: stored.others,
            target: stored.target,
            schedule: stored.schedule,
            sized: stored.sized.map(|(epoch, day)| Sizing { epoch, day }),
            deposit: stored.deposit,
            liquidation_price: stored.liquidation_price,
            trouble: stored.trouble,
            troubled_since: stored.troubled_since,
            alerted: stored.alerted,
        }
    }
}
