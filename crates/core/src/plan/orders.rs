//! Cancelling and changing resting orders.

use alloy_primitives::Address;

use crate::compact::sort;
use crate::{Action, Exchange, Intent, Order, OrderId, Price, Quantity, Reduction, TimeInForce, Venue};

/// Keeps a batch far below Base's 16.7 million gas a transaction.
const MAX_CANCELS_PER_BATCH: usize = 100;

/// Cancels `orders` in as few transactions as will fit.
pub fn cancel<'a>(orders: impl IntoIterator<Item = &'a Order>) -> Vec<Action> {
    let orders: Vec<&Order> = orders.into_iter().collect();
    let mut actions = Vec::new();
    for venue in Venue::ALL {
        let ids = ids_to_cancel(orders.iter().copied().filter(|order| order.market.venue() == venue));
        actions.extend(ids.chunks(MAX_CANCELS_PER_BATCH).map(|batch| match *batch {
            [id] => Action::Cancel { venue, id },
            _ => Action::Update { venue, cancels: batch.to_vec(), reductions: Vec::new(), intents: Vec::new() },
        }));
    }
    actions
}

/// The ids, sorted. Readings list the same orders differently, and a cancel planned on each must be the very same call.
pub fn ids_to_cancel<'a>(orders: impl IntoIterator<Item = &'a Order>) -> Vec<OrderId> {
    let mut ids: Vec<OrderId> = orders.into_iter().map(|order| order.id).collect();
    sort(&mut ids);
    ids
}

/// Whether `incoming` would meet `resting`, which is an order or an earlier intent: the same book, the other side, and
/// a price within its limit.
pub fn crosses(incoming: &Intent, resting: impl Into<Intent>) -> bool {
    let resting = resting.into();
    incoming.market == resting.market
        && incoming.quantity.opposes(resting.quantity)
        && incoming.quantity.side().accepts(incoming.price, resting.price)
}

impl From<Order> for Intent {
    fn from(Order { market, price, quantity, .. }: Order) -> Self {
        Self { market, price, quantity, time_in_force: TimeInForce::Gtc }
    }
}

/// What one resting order should become. What is not given stays.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Change {
    /// The order.
    pub id: OrderId,
    /// Its new limit.
    pub price: Option<Price>,
    /// The signed size to rest. Zero cancels.
    pub quantity: Option<Quantity>,
}

/// Why changes make no transaction.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum ChangeError {
    /// The order has filled, was cancelled, or is someone else's.
    #[error("order {0} is not one of this wallet's resting orders on that venue")]
    NotResting(OrderId),
    /// Two changes name one order.
    #[error("order {0} is named twice")]
    Repeated(OrderId),
    /// A bid cannot become an ask, nor an ask a bid.
    #[error("order {} rests as a {}, and its new quantity has the other sign", .0.id, .0.quantity.side())]
    OtherSide(Order),
    /// No change differs from the order that it names.
    #[error("every order is already as asked")]
    NothingToDo,
}

/// One transaction that shrinks orders in place where it can, keeping their turn, and otherwise replaces them.
pub fn modify(exchange: &Exchange, wallet: Address, venue: Venue, changes: &[Change]) -> Result<Action, ChangeError> {
    let mut cancels = Vec::new();
    let mut reductions = Vec::new();
    let mut intents = Vec::new();
    let mut seen = std::collections::BTreeSet::new();
    for &Change { id, price, quantity } in changes {
        let order =
            exchange.order(venue, id).filter(|order| order.owner == wallet).ok_or(ChangeError::NotResting(id))?;
        let price = price.unwrap_or(order.price);
        let quantity = quantity.unwrap_or(order.quantity);
        if !seen.insert(id) {
            return Err(ChangeError::Repeated(id));
        } else if quantity.opposes(order.quantity) {
            return Err(ChangeError::OtherSide(*order));
        } else if quantity.is_zero() {
            cancels.push(id);
        } else if price != order.price || quantity.abs() > order.quantity.abs() {
            cancels.push(id);
            intents.push(Intent { market: order.market, price, quantity, time_in_force: TimeInForce::Gtc });
        } else if quantity != order.quantity {
            reductions.push(Reduction { id, quantity });
        }
    }
    match (cancels.as_slice(), reductions.as_slice(), intents.is_empty()) {
        ([], [], true) => Err(ChangeError::NothingToDo),
        (&[id], [], true) => Ok(Action::Cancel { venue, id }),
        ([], &[reduction], true) => Ok(Action::Reduce { venue, reduction }),
        _ => Ok(Action::Update { venue, cancels, reductions, intents }),
    }
}
