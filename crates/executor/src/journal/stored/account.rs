//! The stored forms of markets, orders, snapshots and triggers.

use alloy_primitives::Address;
use hashpower_core::{Expiry, LiquidationPrices, Market, Order, OrderId, Price, Quantity, Side, Timestamp, Usdc};
use serde::{Deserialize, Serialize};

use super::{caller_column, caller_from, convert};
use crate::model::{AccountSnapshot, EndedTrigger, Level, Trail, Trigger, TriggerKind, WallTime};

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum StoredMarket {
    Futures(Expiry),
    Perps,
}

impl From<Market> for StoredMarket {
    fn from(market: Market) -> Self {
        market.expiry().map_or(Self::Perps, Self::Futures)
    }
}

impl From<StoredMarket> for Market {
    fn from(stored: StoredMarket) -> Self {
        match stored {
            StoredMarket::Futures(expiry) => Self::Futures(expiry),
            StoredMarket::Perps => Self::Perps,
        }
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct StoredOrder {
    id: OrderId,
    owner: Address,
    market: StoredMarket,
    price: Price,
    quantity: Quantity,
}

impl From<Order> for StoredOrder {
    fn from(Order { id, owner, market, price, quantity }: Order) -> Self {
        Self { id, owner, market: market.into(), price, quantity }
    }
}

impl From<StoredOrder> for Order {
    fn from(StoredOrder { id, owner, market, price, quantity }: StoredOrder) -> Self {
        Self { id, owner, market: market.into(), price, quantity }
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct StoredSnapshot {
    block: u64,
    time: Timestamp,
    balance: Usdc,
    cash: Usdc,
    orders: Vec<StoredOrder>,
    positions: Vec<(StoredMarket, Quantity)>,
    #[serde(default)]
    debt: Usdc,
    liquidation_below: Option<Price>,
    liquidation_above: Option<Price>,
}

impl From<AccountSnapshot> for StoredSnapshot {
    fn from(snapshot: AccountSnapshot) -> Self {
        Self {
            block: snapshot.block,
            time: snapshot.time,
            balance: snapshot.balance,
            cash: snapshot.cash,
            orders: convert(snapshot.orders),
            positions: snapshot.positions.into_iter().map(|(market, held)| (market.into(), held)).collect(),
            debt: snapshot.debt,
            liquidation_below: snapshot.liquidation_prices.below,
            liquidation_above: snapshot.liquidation_prices.above,
        }
    }
}

impl From<StoredSnapshot> for AccountSnapshot {
    fn from(stored: StoredSnapshot) -> Self {
        Self {
            block: stored.block,
            time: stored.time,
            balance: stored.balance,
            cash: stored.cash,
            orders: convert(stored.orders),
            positions: stored.positions.into_iter().map(|(market, held)| (market.into(), held)).collect(),
            debt: stored.debt,
            liquidation_prices: LiquidationPrices { below: stored.liquidation_below, above: stored.liquidation_above },
        }
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct StoredTrigger {
    id: i64,
    market: StoredMarket,
    side: Side,
    levels: Vec<(TriggerKind, StoredLevel)>,
    owner: String,
    block: u64,
    fired: Option<TriggerKind>,
    #[serde(default)]
    keeps: Quantity,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(untagged)]
pub enum StoredLevel {
    /// As formats 1 and 2 had it.
    Price(Price),
    /// The trail is its distance in basis points, and the best mark.
    Terms { price: Price, fraction_bps: u16, trail: Option<(u32, Price)> },
}

impl From<Level> for StoredLevel {
    fn from(Level { price, fraction_bps, trail }: Level) -> Self {
        Self::Terms { price, fraction_bps, trail: trail.map(|trail| (trail.distance_bps, trail.best)) }
    }
}

impl From<StoredLevel> for Level {
    fn from(stored: StoredLevel) -> Self {
        match stored {
            StoredLevel::Price(price) => Self::at(price),
            StoredLevel::Terms { price, fraction_bps, trail } => {
                Self { price, fraction_bps, trail: trail.map(|(distance_bps, best)| Trail { distance_bps, best }) }
            }
        }
    }
}

impl From<Trigger> for StoredTrigger {
    fn from(Trigger { id, market, side, levels, owner, block, fired, keeps }: Trigger) -> Self {
        let levels = levels.into_iter().map(|(leg, level)| (leg, level.into())).collect();
        Self { id, market: market.into(), side, levels, owner: caller_column(&owner), block, fired, keeps }
    }
}

impl From<StoredTrigger> for Trigger {
    fn from(StoredTrigger { id, market, side, levels, owner, block, fired, keeps }: StoredTrigger) -> Self {
        let levels = levels.into_iter().map(|(leg, level)| (leg, level.into())).collect();
        Self { id, market: market.into(), side, levels, owner: caller_from(&owner), block, fired, keeps }
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct StoredEndedTrigger {
    trigger: StoredTrigger,
    block: u64,
    at_ms: i64,
    filled_orders: Vec<OrderId>,
    before: Option<(Quantity, Usdc)>,
}

impl From<EndedTrigger> for StoredEndedTrigger {
    fn from(EndedTrigger { trigger, block, at, filled_orders, before }: EndedTrigger) -> Self {
        Self { trigger: trigger.into(), block, at_ms: at.unix_ms(), filled_orders, before }
    }
}

impl From<StoredEndedTrigger> for EndedTrigger {
    fn from(StoredEndedTrigger { trigger, block, at_ms, filled_orders, before }: StoredEndedTrigger) -> Self {
        Self { trigger: trigger.into(), block, at: WallTime::from_unix_ms(at_ms), filled_orders, before }
    }
}
