//! From what a caller asked to the steps on Hyperliquid, with what the owner should know before confirming them.

use hashpower_core::{BPS, Side, Usdc, Wide};
use hashpower_hyperliquid::{CoinPrice, Fees, Oid, Size, Tif};
use hashpower_mcp::ToolError;
use hashpower_mcp::wording::counted;

use super::errors::refused;
use super::reading::{OpenOrder, Reading};
use super::signing::order_request;
use crate::engine::Result;
use crate::model::{BitcoinOrder, BitcoinOrderKind, HyperliquidStep, Plan, Step, TriggerKind, as_price};

const USUAL_SLIPPAGE_BPS: u32 = 50;
/// What the venue itself allows a stop that fills at market. A tighter limit would leave it unfilled after a gap.
const STOP_SLIPPAGE_BPS: u32 = 1_000;
/// A price this many times above or below the mark was written in other units.
const SCALE_MISTAKE: i128 = 5;

/// How an order is sized. Negative sells.
#[derive(Debug, Clone, Copy)]
pub enum Amount {
    /// It must be a whole number of lots.
    Bitcoin(Size),
    /// The whole lots that are worth no more than this.
    Notional(Usdc),
}

#[derive(Debug, Clone, Copy)]
pub struct OrderTerms {
    pub amount: Amount,
    /// Without one, the price is `slippage_bps` from the mark.
    pub price: Option<CoinPrice>,
    /// By default 50, or what the policy allows if that is less.
    pub slippage_bps: Option<u32>,
    pub tif: Tif,
    pub reduce_only: bool,
}

impl OrderTerms {
    /// An order that takes what it can near the mark.
    pub fn ioc(size: Size) -> Self {
        Self { amount: Amount::Bitcoin(size), price: None, slippage_bps: None, tif: Tif::Ioc, reduce_only: false }
    }
}

pub fn plan_order(reading: &Reading, terms: OrderTerms) -> Result<Plan> {
    let market = &reading.market;
    let side = match terms.amount {
        Amount::Bitcoin(size) => size.side(),
        Amount::Notional(value) => Size::new(value.get()).side(),
    };
    let usual = USUAL_SLIPPAGE_BPS.min(reading.policy().slippage_bps(terms.reduce_only));
    let price = match terms.price {
        Some(price) => checked_scale(reading, "price", price)?,
        None => market.grid.slipped(market.mark, side, terms.slippage_bps.unwrap_or(usual))?,
    };
    let size = match terms.amount {
        Amount::Bitcoin(size) => size.abs(),
        Amount::Notional(value) => {
            let sized_at = if side == Side::Sell { price.max(market.mark) } else { price };
            market.grid.size_toward_zero((Wide::of(value.abs()) * Size::ONE / sized_at).get()?)
        }
    };
    // An order that fits in the position is sent reduce-only, so that it cannot become new risk later.
    let reduce_only = terms.reduce_only || size.checked_add(ahead_on(reading, side)?)? <= reading.reducible(side);
    let order =
        checked(reading, BitcoinOrder { side, size, price, kind: BitcoinOrderKind::Limit(terms.tif), reduce_only })?;
    let leverage = if reduce_only { None } else { leverage_to_set(reading) };
    let mut plan = plan_of(leverage.map(HyperliquidStep::Leverage).into_iter().chain([HyperliquidStep::Order(order)]));
    plan.add_forecasts(forecasts(reading, &order)?);
    Ok(plan)
}

/// Closes a share of the position, no further from the mark than `slippage_bps` or the policy's exit limit.
pub fn plan_close(reading: &Reading, fraction_bps: u16, slippage_bps: u32) -> Result<Plan> {
    if reading.held().is_zero() {
        return Ok(Plan { closes: true, note: "There is no position on Hyperliquid.".to_owned(), ..Plan::default() });
    }
    let size = share_of_position(reading, fraction_bps)?.on(reading.held().side().opposite());
    let slippage_bps = Some(slippage_bps.min(reading.policy().slippage_bps(true)));
    let terms = OrderTerms { slippage_bps, reduce_only: true, ..OrderTerms::ioc(size) };
    let mut plan = Plan { closes: true, ..plan_order(reading, terms)? };
    let doubt = "Hyperliquid's answers may be behind, so check with get_limits what is left.";
    plan.add_notes(reading.is_behind.then(|| doubt.to_owned()));
    let adding = reading.plain_orders(None).filter(|open| !open.order.reduce_only).count();
    plan.add_notes((adding > 0).then(|| format!("This does not cancel {} there.", counted(adding, "resting order"))));
    Ok(plan)
}

pub fn plan_cancel<'a>(orders: impl IntoIterator<Item = &'a OpenOrder>) -> Plan {
    let ids: Vec<Oid> = orders.into_iter().map(OpenOrder::id).collect();
    plan_of((!ids.is_empty()).then_some(HyperliquidStep::Cancel(ids)))
}

/// Each leg named gets a level or is removed. New stops go first, so that the position is never without one.
pub fn plan_stops(reading: &Reading, legs: &[(TriggerKind, Option<CoinPrice>)], fraction_bps: u16) -> Result<Plan> {
    let mut steps = Vec::new();
    for (leg, level) in legs.iter().filter_map(|(leg, level)| Some((*leg, (*level)?))) {
        let field = if leg == TriggerKind::TakeProfit { "takeProfit" } else { "stopLoss" };
        let level = checked_scale(reading, field, level)?;
        let side = reading.held().side().opposite();
        let is_whole = i128::from(fraction_bps) == BPS || reading.held().is_zero();
        let order = BitcoinOrder {
            side,
            size: if is_whole { Size::ZERO } else { share_of_position(reading, fraction_bps)? },
            price: reading.market.grid.slipped(level, side, STOP_SLIPPAGE_BPS)?,
            kind: BitcoinOrderKind::Stop { leg, level },
            reduce_only: true,
        };
        steps.push(HyperliquidStep::Order(checked(reading, order)?));
    }
    let is_named = |open: &&OpenOrder| open.stop().is_some_and(|(leg, _)| legs.iter().any(|(named, _)| *named == leg));
    let earlier: Vec<Oid> = reading.orders.iter().filter(is_named).map(OpenOrder::id).collect();
    steps.extend((!earlier.is_empty()).then_some(HyperliquidStep::RemoveStops(earlier)));
    let mut plan = plan_of(steps);
    plan.add_notes(plan.steps.is_empty().then(|| "Hyperliquid holds no such trigger.".to_owned()));
    plan.add_notes(legs.iter().find_map(|(leg, level)| beyond_liquidation(reading, *leg, (*level)?)));
    Ok(plan)
}

fn plan_of(steps: impl IntoIterator<Item = HyperliquidStep>) -> Plan {
    Plan { steps: steps.into_iter().map(Step::Hyperliquid).collect(), ..Plan::default() }
}

/// The size of the orders on `side` that rest or are in flight.
fn ahead_on(reading: &Reading, side: Side) -> Result<Size> {
    let sizes = reading.plain_orders(None).map(OpenOrder::left);
    let sizes = sizes.chain(reading.in_flight(None).map(BitcoinOrder::signed_size));
    Ok(sizes.filter(|size| size.side() == side).map(|size| Wide::of(size.abs())).sum::<Wide>().get()?)
}

/// The whole lots in a share of the position, without a sign.
fn share_of_position(reading: &Reading, fraction_bps: u16) -> Result<Size> {
    let grid = reading.market.grid;
    let share = grid.size_toward_zero((Wide::of(reading.held().abs()) * u32::from(fraction_bps) / BPS).get()?);
    if share.is_zero() {
        let cause = format!("That share of {} BTC is less than Hyperliquid's lot of {}.", reading.held(), grid.lot());
        return Err(refused(ToolError::INVALID_ARGUMENT, cause, "Close more of it."));
    }
    Ok(share)
}

/// The venue's default is 20x, and without a position it is cheaper to set the leverage than to ask for it.
fn leverage_to_set(reading: &Reading) -> Option<u32> {
    let wanted = reading.policy().hyperliquid.max_leverage?.min(reading.market.tiers.max_leverage(Usdc::ZERO));
    reading.account.position.as_ref().is_none_or(|held| held.leverage.value != wanted).then_some(wanted)
}

fn checked_scale(reading: &Reading, field: &str, price: CoinPrice) -> Result<CoinPrice> {
    let mark = reading.market.grid.price_below(reading.market.mark);
    if (mark.get() / SCALE_MISTAKE..=mark.get().saturating_mul(SCALE_MISTAKE)).contains(&price.get()) {
        return Ok(price);
    }
    let problem = format!("is {} for one bitcoin, whose mark is {}.", price.dollars(), mark.dollars());
    Err(ToolError::argument(field, problem, format!("Use USDC base units: the mark is \"{}\".", mark.get())).into())
}

/// Holds an order to the venue's tick, lot and minimum. Nothing that the caller gave is rounded.
fn checked(reading: &Reading, order: BitcoinOrder) -> Result<BitcoinOrder> {
    let mut request = order_request(&reading.market, &order, None);
    // Only what closes the whole position is spared the minimum.
    request.reduce_only &= order.size.is_zero() || order.size >= reading.reducible(order.side);
    match reading.market.check(&request) {
        Ok(()) => Ok(order),
        Err(fault) => Err(refused(
            ToolError::INVALID_ARGUMENT,
            format!("The order cannot be sent: {fault}."),
            "Correct it, under a new requestId. Prices are in USDC base units, and quantityBtc is in bitcoin.",
        )),
    }
}

fn forecasts(reading: &Reading, order: &BitcoinOrder) -> Result<Vec<String>> {
    let held = reading.held();
    let mut sentences = vec![format!(
        "The mark is {}, and the position would go from {held} to {} BTC.",
        reading.market.mark.dollars(),
        held.checked_add(order.signed_size())?
    )];
    let walk = reading.book.as_ref().map(|book| book.walk(order.signed_size(), Some(order.price))).transpose()?;
    if let Some((walk, average)) = walk.and_then(|walk| Some((walk, walk.average?))) {
        let fee = Fees::BASE.taker.of(walk.value)?.dollars();
        let filled = walk.filled.abs();
        sentences
            .push(format!("The book would fill {filled} BTC now, at {}, for up to {fee} in fees.", average.dollars()));
    }
    if !order.reduce_only {
        let liquidation = reading.risk_of(order)?.liquidation_price;
        sentences.extend(liquidation.map(|price| format!("Liquidation would be at {}.", price.dollars())));
    }
    Ok(sentences)
}

fn beyond_liquidation(reading: &Reading, leg: TriggerKind, level: CoinPrice) -> Option<String> {
    let liquidation = reading.account.position.as_ref()?.liquidation_price?;
    leg.is_reached(reading.held().side(), as_price(liquidation), as_price(level))
        .then(|| format!("Liquidation, at {}, would come before this stop-loss.", liquidation.dollars()))
        .filter(|_| leg == TriggerKind::StopLoss)
}
