//! The bitcoin perpetual's terms and prices, picked out of the venue's list of assets.

use hashpower_core::Usdc;
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::action::{OrderKind, OrderRequest};
use crate::grid::Grid;
use crate::margin::{MarginTiers, Tier};
use crate::query::{Unreadable, parse};
use crate::units::{CoinPrice, Rate, Size};

/// The perpetual's name.
pub const COIN: &str = "BTC";

/// A table with a lower id is not listed: it has one tier, whose leverage is the id.
const FIRST_LISTED_TABLE: u32 = 50;

/// The bitcoin perpetual.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Market {
    /// The number by which an action names it, which differs between networks.
    pub asset: u32,
    /// Its ticks and lots.
    pub grid: Grid,
    /// Its margin table.
    pub tiers: MarginTiers,
    /// The price for margin, liquidation and triggers.
    pub mark: CoinPrice,
    /// The spot price, at which funding is paid.
    pub oracle: CoinPrice,
    /// This hour's funding. Longs pay shorts when it is positive.
    pub funding: Rate,
    /// Whether trading has ended.
    pub is_delisted: bool,
}

/// Why the venue would refuse an order whatever the book and the account hold.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum OrderFault {
    /// A limit or trigger price is off the grid.
    #[error("Hyperliquid takes no price of {price}; the nearest are {below} and {above}")]
    Tick {
        /// As given.
        price: CoinPrice,
        /// The next valid one down.
        below: CoinPrice,
        /// The next valid one up.
        above: CoinPrice,
    },
    /// The size is not a positive number of lots.
    #[error("Hyperliquid takes no size of {size} BTC; use a positive multiple of {lot}")]
    Lot {
        /// As given.
        size: Size,
        /// The step.
        lot: Size,
    },
    /// The order is worth this, which is under [`Market::MINIMUM_VALUE`].
    #[error("the order is worth {}, and Hyperliquid's minimum is $10", .0.dollars_rounded_down())]
    TooSmall(Usdc),
    /// Its value does not fit 128 bits.
    #[error("the order is too large to compute with")]
    TooLarge,
}

impl Market {
    /// The least that an order may be worth, unless it closes the whole position.
    pub const MINIMUM_VALUE: Usdc = Usdc::new(10_000_000);

    /// Holds an order to the tick, the lot and the minimum. A reduce-only order is not held to the minimum, since that
    /// depends on the position, and a trigger's size may be zero, which means all of it.
    pub fn check(&self, order: &OrderRequest) -> Result<(), OrderFault> {
        let trigger = match order.kind {
            OrderKind::Trigger { trigger_px, .. } => Some(trigger_px),
            OrderKind::Limit { .. } => None,
        };
        if let Some(price) = trigger.into_iter().chain([order.price]).find(|price| !self.grid.is_price(*price)) {
            let below = self.grid.price_below(price);
            return Err(OrderFault::Tick { price, below, above: self.grid.price_above(price) });
        }
        let least = if trigger.is_some() { Size::ZERO } else { self.grid.lot() };
        if order.size < least || !self.grid.is_size(order.size) {
            return Err(OrderFault::Lot { size: order.size, lot: self.grid.lot() });
        }
        let value = order.size.value_at(order.price).map_err(|_| OrderFault::TooLarge)?;
        if value < Self::MINIMUM_VALUE && !order.reduce_only {
            return Err(OrderFault::TooSmall(value));
        }
        Ok(())
    }

    /// Reads `metaAndAssetCtxs`. Only bitcoin's rows are looked into, so no other asset's can spoil it.
    pub(crate) fn read(body: &[u8]) -> Result<Self, Unreadable> {
        let (meta, contexts): (Meta, Vec<&RawValue>) = parse(body)?;
        let is_bitcoin = |row: &RawValue| parse::<Named>(row.get().as_bytes()).is_ok_and(|row| row.name == COIN);
        let mut rows = (0..).zip(meta.universe.iter().zip(contexts));
        let (asset, (terms, prices)) = rows
            .find(|(_, (terms, _))| is_bitcoin(terms))
            .ok_or_else(|| Unreadable::new("it lists no BTC perpetual"))?;
        let terms: Terms = parse(terms.get().as_bytes())?;
        let prices: Prices = parse(prices.get().as_bytes())?;
        if prices.mark_px.min(prices.oracle_px) <= CoinPrice::ZERO {
            return Err(Unreadable::new("it has no price for BTC"));
        }
        Ok(Self {
            asset,
            grid: Grid::new(terms.sz_decimals)
                .ok_or_else(|| Unreadable::new("BTC's lot leaves no room for a price"))?,
            tiers: meta
                .tiers(&terms)
                .ok_or_else(|| Unreadable::new("BTC's margin table is missing or out of order"))?,
            mark: prices.mark_px,
            oracle: prices.oracle_px,
            funding: prices.funding,
            is_delisted: terms.is_delisted,
        })
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Meta<'a> {
    #[serde(borrow)]
    universe: Vec<&'a RawValue>,
    #[serde(borrow, default)]
    margin_tables: Vec<(u32, &'a RawValue)>,
}

impl Meta<'_> {
    fn tiers(&self, terms: &Terms) -> Option<MarginTiers> {
        let single = |max_leverage| vec![Tier { lower_bound: Usdc::ZERO, max_leverage }];
        MarginTiers::new(match terms.margin_table_id {
            None => single(terms.max_leverage),
            Some(id @ ..FIRST_LISTED_TABLE) => single(id),
            Some(id) => {
                let (_, table) = self.margin_tables.iter().find(|(listed, _)| *listed == id)?;
                parse::<Table>(table.get().as_bytes()).ok()?.margin_tiers
            }
        })
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Table {
    margin_tiers: Vec<Tier>,
}

#[derive(Deserialize)]
struct Named {
    name: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Terms {
    sz_decimals: u8,
    max_leverage: u32,
    margin_table_id: Option<u32>,
    #[serde(default)]
    is_delisted: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Prices {
    mark_px: CoinPrice,
    oracle_px: CoinPrice,
    funding: Rate,
}
