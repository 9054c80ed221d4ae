//! What a transaction's events did to one wallet. Previews and receipts are both read with this.

use std::collections::BTreeMap;

use alloy_primitives::Address;
use serde::Serialize;

use super::MarketName;
use crate::{
    Event, Exchange, Market, Order, OrderId, Overflow, Price, Quantity, Usdc, Venue, Wide, unpaid_at_settlement,
};

/// One wallet's side of one transaction.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Activity {
    /// The orders that the wallet placed.
    pub orders: Vec<Placed>,
    /// Resting orders of the wallet that were cancelled, shrunk or filled.
    pub changes: Vec<OrderChange>,
    /// Trading and liquidation fees. Negative is a rebate.
    pub fee: Usdc,
    /// Funding settled into the balance. Positive is paid.
    pub funding: Usdc,
    /// Moved into the vault.
    pub deposited: Usdc,
    /// Moved out of the vault.
    pub withdrawn: Usdc,
    /// Positions closed off the book.
    pub settlements: Vec<Settlement>,
    /// Losses and fees that the balance could not pay.
    pub unpaid: Usdc,
    /// Gains at expiry that the insurance fund could not pay, and never will.
    #[serde(skip_serializing_if = "is_zero")]
    pub unpaid_gain: Usdc,
}

/// A new order and what became of it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Placed {
    /// The id that the venue gave it.
    pub order_id: OrderId,
    /// Its book.
    #[serde(flatten)]
    pub market: MarketName,
    /// Its limit.
    pub price: Price,
    /// The size asked for. Negative sells.
    pub quantity: Quantity,
    /// What traded and what rests.
    #[serde(flatten)]
    pub outcome: Outcome,
}

/// What became of a new order. Quantities are signed like it.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Outcome {
    /// By level, best first.
    pub fills: Vec<Fill>,
    /// The size that traded.
    pub filled_quantity: Quantity,
    /// Of the fills, if there are any.
    pub average_price: Option<Price>,
    /// The size left on the book.
    pub resting_quantity: Quantity,
    /// The wallet's own orders that it met. Both shrink and nothing trades.
    pub self_crossed_order_ids: Vec<OrderId>,
}

/// What the wallet traded at one price.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Fill {
    /// The resting order's price.
    pub price: Price,
    /// Negative is sold.
    pub quantity: Quantity,
    /// Negative is a rebate.
    pub fee: Usdc,
}

/// What happened to an order that was already resting.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct OrderChange {
    /// Unique within its venue.
    pub order_id: OrderId,
    /// Where it rested.
    pub venue: Venue,
    /// Why it changed.
    pub change: ChangeKind,
    /// The signed size that still rests.
    pub remaining_quantity: Quantity,
    /// The trade, if that is why it changed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fill: Option<Fill>,
}

/// Why a resting order shrank or left the book.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub enum ChangeKind {
    /// Its owner removed it, or it was cleared after expiry.
    Cancelled,
    /// Its owner shrank it.
    Reduced,
    /// A new order of the same wallet met it.
    SelfCrossed,
    /// Someone traded with it.
    Filled,
    /// A liquidator removed it.
    Liquidated,
}

/// A position closed by expiry or by liquidation.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Settlement {
    /// Where the position was.
    #[serde(flatten)]
    pub market: MarketName,
    /// False for a settlement at expiry.
    pub is_liquidation: bool,
    /// Signed like the position.
    pub closed_quantity: Quantity,
    /// Absent for a liquidation on contracts that log no price.
    pub price: Option<Price>,
    /// Before fees.
    pub realized_pnl: Usdc,
}

impl Activity {
    /// Reads the events of one transaction, in the order that they were logged.
    pub fn of(wallet: Address, events: &[Event]) -> Result<Self, Overflow> {
        let mut activity = Self { unpaid_gain: unpaid_at_settlement(events, wallet)?, ..Self::default() };
        // Notional is summed per match, as the contracts truncate it.
        let mut notionals: BTreeMap<usize, Usdc> = BTreeMap::new();
        let mut assigned_at = None;
        for event in events {
            match *event {
                Event::OrderCreated(order) if order.owner == wallet => activity.place(&order),
                Event::OrderUpdated { venue, id, owner, quantity } if owner == wallet => {
                    activity.resize(venue, id, quantity, ChangeKind::Reduced);
                }
                Event::OrderCancelled { venue, id, owner } if owner == wallet => {
                    activity.resize(venue, id, Quantity::ZERO, ChangeKind::Cancelled);
                }
                Event::OrderMatched(trade) if trade.taker == wallet => {
                    let venue = trade.market.venue();
                    let notional = notionals.entry(activity.orders.len()).or_default();
                    *notional = notional.checked_add(venue.value(trade.price, trade.quantity)?)?;
                    activity.fee = activity.fee.checked_add(trade.taker_fee)?;
                    if let Some(Placed { outcome, .. }) = activity.orders.last_mut() {
                        outcome.add(Fill { price: trade.price, quantity: trade.quantity, fee: trade.taker_fee })?;
                        outcome.average_price = Some(venue.average_price(*notional, outcome.filled_quantity)?);
                    }
                }
                Event::OrderMatched(trade) if trade.maker == wallet => {
                    let fill = Fill { price: trade.price, quantity: trade.quantity.negated(), fee: trade.maker_fee };
                    activity.fee = activity.fee.checked_add(trade.maker_fee)?;
                    activity.explain_last_change(ChangeKind::Filled, Some(fill));
                }
                Event::OrderLiquidated { user, fee, .. } if user == wallet => {
                    activity.fee = activity.fee.checked_add(fee)?;
                    activity.explain_last_change(ChangeKind::Liquidated, None);
                }
                Event::BackstopAssigned { price, .. } => assigned_at = Some(price),
                Event::PositionLiquidated { market, user, closed, pnl, fee, .. } if user == wallet => {
                    activity.fee = activity.fee.checked_add(fee)?;
                    activity.settle(market, true, closed, assigned_at.take(), pnl);
                }
                Event::PositionSettled { expiry, user, closed, pnl, price, .. } if user == wallet => {
                    activity.settle(Market::Futures(expiry), false, closed, Some(price), pnl);
                }
                Event::FundingSettled { user, amount } if user == wallet => add(&mut activity.funding, amount)?,
                Event::Deposited { user, amount, .. } if user == wallet => add(&mut activity.deposited, amount)?,
                Event::Withdrawn { user, amount, .. } if user == wallet => add(&mut activity.withdrawn, amount)?,
                Event::BadDebt { payer, amount, .. } if payer == wallet => add(&mut activity.unpaid, amount)?,
                _ => {}
            }
        }
        Ok(activity)
    }

    fn place(&mut self, order: &Order) {
        // An order that nothing touches rests with no further event.
        let outcome = Outcome { resting_quantity: order.quantity, ..Outcome::default() };
        let Order { id, market, price, quantity, .. } = *order;
        self.orders.push(Placed { order_id: id, market: market.into(), price, quantity, outcome });
    }

    /// Cancels and reductions come before the first new order, so a later change to another order is a self-cross.
    fn resize(&mut self, venue: Venue, order_id: OrderId, remaining_quantity: Quantity, mut change: ChangeKind) {
        if let Some(placed) = self.orders.last_mut().filter(|placed| placed.market.venue == venue) {
            if placed.order_id == order_id {
                placed.outcome.resting_quantity = remaining_quantity;
                return;
            }
            placed.outcome.self_crossed_order_ids.push(order_id);
            change = ChangeKind::SelfCrossed;
        }
        // A contract wallet may call both venues in one transaction, and each counts its own ids.
        if let Some(earlier) = self.orders.iter_mut().find(|it| (it.market.venue, it.order_id) == (venue, order_id)) {
            earlier.outcome.resting_quantity = remaining_quantity;
        }
        self.changes.push(OrderChange { order_id, venue, change, remaining_quantity, fill: None });
    }

    /// The event that says why an order changed follows the one that changes it.
    fn explain_last_change(&mut self, kind: ChangeKind, fill: Option<Fill>) {
        if let Some(last) = self.changes.last_mut() {
            last.change = kind;
            last.fill = fill;
        }
    }

    fn settle(&mut self, market: Market, is_liquidation: bool, closed: Quantity, price: Option<Price>, pnl: Usdc) {
        let market = market.into();
        self.settlements.push(Settlement { market, is_liquidation, closed_quantity: closed, price, realized_pnl: pnl });
    }
}

impl Outcome {
    fn add(&mut self, fill: Fill) -> Result<(), Overflow> {
        self.filled_quantity = self.filled_quantity.checked_add(fill.quantity)?;
        match self.fills.last_mut().filter(|level| level.price == fill.price) {
            Some(level) => {
                level.quantity = level.quantity.checked_add(fill.quantity)?;
                add(&mut level.fee, fill.fee)?;
            }
            None => self.fills.push(fill),
        }
        Ok(())
    }
}

fn is_zero(amount: &Usdc) -> bool {
    amount.is_zero()
}

fn add(total: &mut Usdc, amount: Usdc) -> Result<(), Overflow> {
    *total = total.checked_add(amount)?;
    Ok(())
}

/// For each new order in `events`, the unsigned size that it took off the wallet's other orders.
///
/// Logs give only what each order has left, so this needs the exchange as it was `before`.
pub fn self_cancelled(before: &Exchange, wallet: Address, events: &[Event]) -> Result<Vec<Quantity>, Overflow> {
    let mut sizes = BTreeMap::new();
    let mut placed: Vec<(OrderId, Wide)> = Vec::new();
    for event in events {
        let (venue, id, left) = match *event {
            Event::OrderCreated(order) => {
                sizes.insert(order.id, order.quantity);
                placed.push((order.id, Wide::ZERO));
                continue;
            }
            Event::OrderUpdated { venue, id, owner, quantity } if owner == wallet => (venue, id, quantity),
            Event::OrderCancelled { venue, id, owner } if owner == wallet => (venue, id, Quantity::ZERO),
            _ => continue,
        };
        let had = sizes.insert(id, left).or_else(|| before.order(venue, id).map(|order| order.quantity));
        if let Some((_, taken)) = placed.last_mut().filter(|(incoming, _)| *incoming != id) {
            *taken = *taken + had.unwrap_or_default().abs() - left.abs();
        }
    }
    placed.into_iter().map(|(_, taken)| taken.get()).collect()
}
