//! What the executor asks of Hyperliquid's bitcoin perpetual, and what became of it.

use std::fmt;

use alloy_primitives::Address;
use hashpower_core::{Overflow, Price, Side, Usdc, Wide};
use hashpower_hyperliquid::{Cloid, CoinPrice, Millis, Oid, Size, Tif};
use hashpower_mcp::wording::counted;
use schemars::JsonSchema;
use serde::Serialize;

use super::{Caller, OperationId, TriggerKind, WallTime};

/// One signed request to the venue. None of them moves funds.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum HyperliquidStep {
    /// Chooses cross margin, at this leverage.
    Leverage(u32),
    Order(BitcoinOrder),
    Cancel(Vec<Oid>),
    /// A cancel that takes protection away, so the owner is asked first.
    RemoveStops(Vec<Oid>),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct BitcoinOrder {
    pub side: Side,
    /// Without a sign. For a stop, zero is whatever the position is when it fires.
    pub size: Size,
    /// The worst that it may trade at.
    pub price: CoinPrice,
    pub kind: BitcoinOrderKind,
    pub reduce_only: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum BitcoinOrderKind {
    Limit(Tif),
    /// The venue holds it until its mark reaches `level`.
    Stop {
        leg: TriggerKind,
        level: CoinPrice,
    },
}

impl HyperliquidStep {
    pub fn order(&self) -> Option<&BitcoinOrder> {
        if let Self::Order(order) = self { Some(order) } else { None }
    }

    /// The orders that it takes off the venue.
    pub fn cancels(&self) -> &[Oid] {
        match self {
            Self::Cancel(ids) | Self::RemoveStops(ids) => ids,
            Self::Leverage(_) | Self::Order(_) => &[],
        }
    }
}

impl BitcoinOrder {
    /// Negative sells.
    pub fn signed_size(&self) -> Size {
        self.size.on(self.side)
    }

    pub fn stop(&self) -> Option<(TriggerKind, CoinPrice)> {
        if let BitcoinOrderKind::Stop { leg, level } = self.kind { Some((leg, level)) } else { None }
    }
}

impl fmt::Display for HyperliquidStep {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Leverage(leverage) => write!(f, "set Hyperliquid's BTC perpetual to cross margin at {leverage}x"),
            Self::Order(order) => order.fmt(f),
            Self::Cancel(ids) => write!(f, "cancel {} on Hyperliquid", counted(ids.len(), "order")),
            Self::RemoveStops(ids) => write!(f, "remove {} from Hyperliquid", counted(ids.len(), "earlier trigger")),
        }
    }
}

impl fmt::Display for BitcoinOrder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { side, size, price, .. } = *self;
        let tif = match self.kind {
            BitcoinOrderKind::Limit(Tif::Ioc) => "IOC",
            BitcoinOrderKind::Limit(Tif::Gtc) => "GTC",
            BitcoinOrderKind::Limit(Tif::Alo) => "post-only",
            BitcoinOrderKind::Stop { leg, level } => {
                let share = if size.is_zero() { "the whole".to_owned() } else { format!("{size} BTC of the") };
                let position = if side == Side::Buy { "short" } else { "long" };
                let [level, price] = [level, price].map(CoinPrice::dollars);
                return write!(
                    f,
                    "have Hyperliquid close {share} BTC {position} at market if its mark reaches {level} ({leg}; \
                     {price} at worst)"
                );
            }
        };
        let value = size.value_at(price).map_or_else(|_| "too much".to_owned(), Usdc::dollars);
        let reduce_only = if self.reduce_only { ", reduce-only" } else { "" };
        write!(
            f,
            "{side} {size} BTC on Hyperliquid at {} or better, {value} in all ({tif}{reduce_only})",
            price.dollars()
        )
    }
}

/// For the rules and words that the venues share. Both count USDC base units, and no real price saturates.
pub fn as_price(price: CoinPrice) -> Price {
    Price::new(price.get().max(0).try_into().unwrap_or(u64::MAX))
}

/// A dispatch's row in the journal. Later ones have higher numbers.
pub type DispatchId = i64;

/// One nonce on Hyperliquid: what was signed for it, and what became of it.
#[derive(Debug, Clone)]
pub struct Dispatch {
    pub id: DispatchId,
    pub operation: OperationId,
    pub caller: Caller,
    pub signed: SignedStep,
    /// How often the payload may have left.
    pub sends: u32,
    pub last_sent: WallTime,
    /// Its operation's.
    pub deadline: WallTime,
    pub state: DispatchState,
    pub effect: DispatchEffect,
    /// Its order's fills, as far as they have been read.
    pub fills: Vec<BitcoinFill>,
    /// Why the venue last did not take it, as a sentence.
    pub send_failure: Option<String>,
}

/// What is journaled before it may be sent.
#[derive(Debug, Clone)]
pub struct SignedStep {
    /// As it was signed, which may be less than was planned.
    pub step: HyperliquidStep,
    pub account: Address,
    pub api_wallet: Address,
    /// Only an order has one.
    pub cloid: Option<Cloid>,
    pub nonce: Millis,
    /// On the venue's clock. After it the payload can no longer act.
    pub expires: Millis,
    pub payload: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema, strum::Display, strum::EnumString)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum DispatchState {
    /// Signed, and perhaps sent. It may have acted, and it may yet.
    Pending,
    Accepted,
    Refused,
    /// It did not act, and now never can.
    Lapsed,
}

/// What a dispatch did at once.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct DispatchEffect {
    pub oid: Option<Oid>,
    /// Without a sign. The venue's answer tells this before its history has the fills.
    pub filled: Size,
    pub filled_value: Usdc,
    /// Whether the order went on the book, or waits for its trigger. For a stop, it is cleared when that ends.
    pub rests: bool,
    pub cancelled: Vec<Oid>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct BitcoinFill {
    /// Negative sold.
    pub size: Size,
    pub price: CoinPrice,
    pub fee: Usdc,
}

/// What an order has traded.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Traded {
    /// Negative sold.
    pub size: Size,
    /// Never negative.
    pub value: Usdc,
    /// `None` until every fill has been read.
    pub fee: Option<Usdc>,
}

impl Dispatch {
    pub fn order(&self) -> Option<&BitcoinOrder> {
        self.signed.step.order()
    }

    pub fn traded(&self) -> Result<Traded, Overflow> {
        let size: Size = self.fills.iter().map(|fill| Wide::of(fill.size)).sum::<Wide>().get()?;
        if let Some(order) = self.order().filter(|_| size.abs() < self.effect.filled) {
            return Ok(Traded { size: self.effect.filled.on(order.side), value: self.effect.filled_value, fee: None });
        }
        let value: Wide = self.fills.iter().map(|fill| Wide::of(fill.size.abs()) * fill.price / Size::ONE).sum();
        let fee: Wide = self.fills.iter().map(|fill| Wide::of(fill.fee)).sum();
        Ok(Traded { size, value: value.get()?, fee: Some(fee.get()?) })
    }
}

/// The Hyperliquid account as it was last read.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct HyperliquidSnapshot {
    pub time: Millis,
    pub read_at: WallTime,
    pub size: Size,
    /// How far its equity was below its best in 24 hours.
    pub loss: Usdc,
    /// The time up to which its fills and transfers have been read.
    pub history_until: Millis,
    /// Its equity less the value of its positions, at that time. Only a trade, funding or a transfer changes that.
    pub cash: Usdc,
}

/// What the venue last said of an API wallet that it has been seen to hold for the account.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Approval {
    pub api_wallet: Address,
    pub valid_until: Option<Millis>,
    /// Once the venue has dropped it, its nonces are forgotten, and its address must not be used again.
    pub has_ended: bool,
}

impl Approval {
    /// Whether it may sign at `now` on the venue's clock, as far as is known.
    pub fn is_good_at(self, now: Millis) -> bool {
        !self.has_ended && self.valid_until.is_none_or(|until| until > now)
    }
}
