//! What a transaction's events did to one wallet. Previews and receipts are both read with this.

use std::collections::BTreeMap;

use alloy_primitives::Address;
use hashpower_core::{Event, Market, Order, OrderId, Overflow, Price, Quantity, Usdc, Venue};
use schemars::JsonSchema;
use serde::Serialize;

use super::MarketName;
use crate::wording::counted;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Activity {
    /// The orders that the wallet placed.
    pub orders: Vec<Placed>,
    /// Resting orders of the wallet that were cancelled, shrunk or filled.
    pub changes: Vec<OrderChange>,
    /// Trading and liquidation fees. Negative is a rebate.
    pub fee: Usdc,
    /// Positive is paid.
    pub funding: Usdc,
    pub deposited: Usdc,
    pub withdrawn: Usdc,
    /// Positions closed off the book.
    pub settlements: Vec<Settlement>,
    /// Losses and fees that the balance could not pay.
    pub unpaid: Usdc,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Placed {
    pub order_id: OrderId,
    #[serde(flatten)]
    pub market: MarketName,
    pub price: Price,
    pub quantity: Quantity,
    #[serde(flatten)]
    pub outcome: Outcome,
}

/// What became of a new order. Quantities are signed like it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Outcome {
    /// By level, best first.
    pub fills: Vec<Fill>,
    pub filled_quantity: Quantity,
    pub average_price: Option<Price>,
    pub resting_quantity: Quantity,
    /// The wallet's own orders that it met. Both shrink and nothing trades.
    pub self_crossed_order_ids: Vec<OrderId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Fill {
    pub price: Price,
    pub quantity: Quantity,
    pub fee: Usdc,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct OrderChange {
    pub order_id: OrderId,
    pub venue: Venue,
    pub change: ChangeKind,
    pub remaining_quantity: Quantity,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fill: Option<Fill>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum ChangeKind {
    Cancelled,
    Reduced,
    SelfCrossed,
    Filled,
    Liquidated,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Settlement {
    #[serde(flatten)]
    pub market: MarketName,
    pub is_liquidation: bool,
    /// Signed like the position.
    pub closed_quantity: Quantity,
    pub price: Option<Price>,
    pub realized_pnl: Usdc,
}

impl Activity {
    pub fn of(wallet: Address, events: &[Event]) -> Result<Self, Overflow> {
        let mut activity = Self::default();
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
                    let (venue, notional) = (trade.market.venue(), notionals.entry(activity.orders.len()).or_default());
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

    /// Plain words, such as `sold 16 at $37.66; paid $0.60 in fees`.
    pub fn describe(&self) -> String {
        let changes = |kind| self.changes.iter().filter(|change| change.change == kind).count();
        let changed = [
            (ChangeKind::Cancelled, "cancelled"),
            (ChangeKind::Reduced, "shrank"),
            (ChangeKind::Filled, "had fills on"),
            (ChangeKind::Liquidated, "lost to liquidation"),
        ]
        .map(|(kind, verb)| (changes(kind) > 0).then(|| format!("{verb} {}", counted(changes(kind), "order"))));
        let placed = match self.orders.as_slice() {
            orders @ ([] | [_] | [_, _]) => orders.iter().map(|it| it.outcome.describe(it.market.venue)).collect(),
            orders => vec![format!("placed {}", counted(orders.len(), "order"))],
        };
        let settled = self.settlements.iter().map(|it| {
            let verb = if it.is_liquidation { "lost to liquidation" } else { "settled" };
            format!(
                "{verb} {} contracts for a PnL of {}",
                it.market.venue.contracts(it.closed_quantity),
                it.realized_pnl.dollars()
            )
        });
        let amounts = [
            ("deposited", self.deposited),
            ("withdrew", self.withdrawn),
            ("fees", self.fee),
            ("funding paid", self.funding),
            ("could not pay", self.unpaid),
        ]
        .map(|(label, amount)| (!amount.is_zero()).then(|| format!("{label} {}", amount.dollars())));
        let clauses: Vec<String> =
            changed.into_iter().flatten().chain(placed).chain(settled).chain(amounts.into_iter().flatten()).collect();
        if clauses.is_empty() {
            "nothing changed on the exchange for this wallet".to_owned()
        } else {
            clauses.join("; ")
        }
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
            (last.change, last.fill) = (kind, fill);
        }
    }

    fn settle(&mut self, market: Market, is_liquidation: bool, closed: Quantity, price: Option<Price>, pnl: Usdc) {
        let market = market.into();
        self.settlements.push(Settlement { market, is_liquidation, closed_quantity: closed, price, realized_pnl: pnl });
    }
}

impl Outcome {
    pub fn describe(&self, venue: Venue) -> String {
        let size = |quantity: Quantity| venue.contracts(quantity.abs());
        let traded = self.average_price.map(|price| {
            let verb = if self.filled_quantity.get() < 0 { "sold" } else { "bought" };
            format!("{verb} {} at {}", size(self.filled_quantity), price.dollars())
        });
        let rests = (!self.resting_quantity.is_zero()).then(|| format!("{} resting", size(self.resting_quantity)));
        let crossed = self.self_crossed_order_ids.len();
        let crossed = (crossed > 0).then(|| format!("cancelled against {} of its own", counted(crossed, "order")));
        let clauses: Vec<String> =
            [Some(traded.unwrap_or_else(|| "no trade".to_owned())), rests, crossed].into_iter().flatten().collect();
        clauses.join(", ")
    }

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

fn add(total: &mut Usdc, amount: Usdc) -> Result<(), Overflow> {
    *total = total.checked_add(amount)?;
    Ok(())
}
