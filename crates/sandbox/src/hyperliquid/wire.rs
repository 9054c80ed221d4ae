//! The venue's JSON for numbers, orders, fills and ledger entries.
//!
//! It is spelled out here, and not derived from the client's types, so that a mistake in those shows.

use std::fmt::Display;

use alloy_primitives::{B256, keccak256};
use hashpower_core::{Side, Usdc, decimal};
use hashpower_hyperliquid::{COIN, Cloid, CoinPrice, Millis, Oid, OrderKind, Size, Tpsl};
use serde_json::{Value, json};

use super::account::Order;
use super::history::{Candle, Fill, Funding, Happening};
use super::terms::DAY_MS;

/// Of a withdrawal, which arrives short by this much.
const WITHDRAWAL_FEE: Usdc = Usdc::DOLLAR;

/// A whole number ends in `.0`.
pub(super) fn number(value: impl Display) -> String {
    let text = value.to_string();
    if text.contains('.') { text } else { text + ".0" }
}

pub(super) fn dollars(amount: Usdc) -> String {
    number(decimal::format(amount, Usdc::DECIMALS))
}

/// An average, which the venue cuts to a tenth of a dollar.
pub(super) fn rounded_price(price: CoinPrice) -> String {
    number(CoinPrice::new(price.get() - price.get() % (CoinPrice::ONE.get() / 10)))
}

fn letter(side: Side) -> &'static str {
    if side == Side::Buy { "B" } else { "A" }
}

fn with(mut object: Value, key: &str, value: Option<Value>) -> Value {
    if let Some((fields, value)) = object.as_object_mut().zip(value) {
        fields.insert(key.into(), value);
    }
    object
}

pub(super) fn with_ids(object: Value, oid: Oid, cloid: Option<Cloid>) -> Value {
    with(with(object, "oid", Some(json!(oid))), "cloid", cloid.map(|cloid| json!(cloid)))
}

/// As `openOrders` has it.
pub(super) fn brief_order(order: &Order) -> Value {
    let brief = json!({
        "coin": COIN,
        "side": letter(order.request.side()),
        "limitPx": number(order.request.price),
        "sz": number(order.left),
        "origSz": number(order.request.size),
        "timestamp": order.placed_at,
    });
    with_ids(brief, order.oid, order.request.cloid)
}

pub(super) fn order(order: &Order) -> Value {
    let (order_type, tif) = match order.request.kind {
        OrderKind::Limit { tif } => ("Limit".to_owned(), Some(tif)),
        OrderKind::Trigger { is_market, tpsl, .. } => {
            let purpose = if tpsl == Tpsl::Tp { "Take Profit" } else { "Stop" };
            (format!("{purpose} {}", if is_market { "Market" } else { "Limit" }), None)
        }
    };
    let condition = match order.trigger() {
        None => "N/A".to_owned(),
        Some(_) if !order.is_waiting => "Triggered".to_owned(),
        Some((price, above)) => format!("Price {} {price}", if above { "above" } else { "below" }),
    };
    let trigger = order.trigger().filter(|_| order.is_waiting).map_or(CoinPrice::ZERO, |(price, _)| price);
    let details = [
        ("triggerCondition", json!(condition)),
        ("isTrigger", json!(order.is_waiting)),
        ("triggerPx", json!(number(trigger))),
        ("children", json!([])),
        ("isPositionTpsl", json!(order.is_position_tpsl)),
        ("reduceOnly", json!(order.request.reduce_only)),
        ("orderType", json!(order_type)),
        ("tif", json!(tif)),
        ("cloid", json!(order.request.cloid)),
    ];
    details.into_iter().fold(brief_order(order), |object, (key, value)| with(object, key, Some(value)))
}

pub(super) fn fill(time: Millis, fill: &Fill) -> Value {
    let liquidation = fill.trade.liquidation.map(|liquidation| {
        let method = if liquidation.is_backstop { "backstop" } else { "market" };
        json!({ "liquidatedUser": liquidation.account, "markPx": number(liquidation.mark), "method": method })
    });
    let object = json!({
        "coin": COIN,
        "px": number(fill.trade.price),
        "sz": number(fill.size.abs()),
        "side": letter(fill.size.side()),
        "time": time,
        "startPosition": number(fill.start_position),
        "dir": direction(fill.start_position, fill.size),
        "closedPnl": dollars(fill.closed_pnl),
        "hash": keccak256(format!("order {} at {}", fill.oid, time.0)),
        "crossed": fill.is_taker,
        "fee": dollars(fill.fee),
        "tid": fill.trade.id,
        "feeToken": "USDC",
        "twapId": null,
    });
    with(with_ids(object, fill.oid, fill.cloid), "liquidation", liquidation)
}

fn direction(position: Size, trade: Size) -> &'static str {
    match (position.opposes(trade), trade.abs() > position.abs(), trade.side()) {
        (false, _, Side::Buy) => "Open Long",
        (false, _, Side::Sell) => "Open Short",
        (true, false, Side::Buy) => "Close Short",
        (true, false, Side::Sell) => "Close Long",
        (true, true, Side::Buy) => "Short > Long",
        (true, true, Side::Sell) => "Long > Short",
    }
}

/// `merged` is how many hours it stands for, if it is a day's.
pub(super) fn funding(time: Millis, funding: &Funding, merged: Option<usize>) -> Value {
    let delta = json!({
        "type": "funding",
        "coin": COIN,
        "usdc": dollars(funding.received),
        "szi": number(funding.size),
        "fundingRate": number(funding.rate),
        "nSamples": merged,
    });
    json!({ "time": time, "hash": B256::ZERO, "delta": delta })
}

/// `place` is the record's in the whole history. None for what is not in the ledger.
pub(super) fn ledger_entry(place: usize, time: Millis, what: &Happening) -> Option<Value> {
    let delta = match *what {
        Happening::Transfer(amount) if amount > Usdc::ZERO => json!({ "type": "deposit", "usdc": dollars(amount) }),
        Happening::Transfer(amount) => {
            let fee = WITHDRAWAL_FEE.min(amount.abs());
            let arrived = amount.abs().checked_sub(fee).ok()?;
            json!({ "type": "withdraw", "usdc": dollars(arrived), "nonce": time.0.saturating_mul(1_000), "fee": dollars(fee) })
        }
        Happening::Backstop { size, value, equity } => json!({
            "type": "liquidation",
            "liquidatedNtlPos": dollars(value),
            "accountValue": dollars(equity),
            "leverageType": "Cross",
            "liquidatedPositions": [{ "coin": COIN, "szi": number(size) }],
        }),
        _ => return None,
    };
    Some(json!({ "time": time, "hash": keccak256(format!("entry {place}")), "delta": delta }))
}

pub(super) fn candle(candle: &Candle) -> Value {
    json!({
        "t": candle.start,
        "T": candle.start.plus(DAY_MS - 1),
        "s": COIN,
        "i": "1d",
        "o": number(candle.open),
        "c": number(candle.close),
        "h": number(candle.high),
        "l": number(candle.low),
        "v": "0.0",
        "n": 0,
    })
}
