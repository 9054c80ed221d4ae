//! What the contracts keep for one wallet.

use std::collections::BTreeMap;
use std::sync::Arc;

use alloy_primitives::I256;

use crate::{Expiry, Margins, Market, Order, OrderId, Overflow, Position, Price, Quantity, Side, Usdc, Venue, Wide};

/// One wallet's collateral, positions and resting orders, across both venues.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Account {
    /// Collateral in the vault.
    pub balance: Usdc,
    /// Losses that the balance could not pay. They add to both margins, and only later gains repay them.
    pub debt: Usdc,
    /// The perpetual's unsettled gain from a halving glide. It is read from the chain, never computed.
    pub pending_drift: Usdc,
    /// What the chain's margins exceed this model's by, on contracts that it does not reproduce. It is added to both.
    pub unmodelled_margin: Margins,
    pub(crate) funding_snapshot: I256,
    /// Funding owed beyond what the snapshot implies, for a wallet whose real snapshot no view shows.
    pub(crate) funding_carried: Usdc,
    pub(crate) holdings: BTreeMap<Market, Arc<Holding>>,
    pub(crate) active_expiries: Vec<Expiry>,
}

impl Account {
    /// Every market in which the wallet has a position or an order: futures by date, then perps.
    pub fn holdings(&self) -> impl Iterator<Item = (Market, &Holding)> {
        self.holdings.iter().map(|(market, holding)| (*market, &**holding))
    }

    /// The position and orders in one market, or `None` if it has neither.
    pub fn holding(&self, market: Market) -> Option<&Holding> {
        self.holdings.get(&market).map(|holding| &**holding)
    }

    /// The position in one market, which is zero if there is none.
    pub fn position(&self, market: Market) -> Position {
        self.holding(market).map(|holding| holding.position).unwrap_or_default()
    }

    /// Every open position, matured and unsettled ones included.
    pub fn positions(&self) -> impl Iterator<Item = (Market, Position)> {
        let all = self.holdings().map(|(market, holding)| (market, holding.position));
        all.filter(|(_, position)| !position.quantity.is_zero())
    }

    /// In the contracts' order: a removal moves the last id into the gap.
    pub fn order_ids(&self, market: Market) -> &[OrderId] {
        self.holding(market).map_or(&[], |holding| &holding.orders)
    }

    /// The dates with a position, ordered like [`Self::order_ids`].
    pub fn active_expiries(&self) -> &[Expiry] {
        &self.active_expiries
    }

    /// Totals of the wallet's resting orders on one side of a market.
    pub fn resting(&self, market: Market, side: Side) -> RestingTotals {
        self.holding(market).map(|holding| *holding.resting(side)).unwrap_or_default()
    }

    /// The largest signed order that counts as reducing: the position, less what already rests against it.
    pub fn reducible(&self, market: Market) -> Quantity {
        let position = self.position(market).quantity;
        let side = position.side().opposite();
        Quantity::new(position.abs().get().saturating_sub(self.resting(market, side).size.get()).max(0)).on(side)
    }

    /// Whether trading this signed size would only make the position smaller, whatever else rests against it.
    pub fn only_closes(&self, market: Market, quantity: Quantity) -> bool {
        let held = self.position(market).quantity;
        quantity.opposes(held) && quantity.abs() <= held.abs()
    }

    /// Whether an order of this signed size may use the reducing exception to the margin check.
    pub fn is_reducing(&self, market: Market, quantity: Quantity) -> bool {
        quantity.opposes(self.position(market).quantity) && quantity.abs() <= self.reducible(market).abs()
    }

    pub(crate) fn set_position(&mut self, market: Market, position: Position) {
        if let Market::Futures(expiry) = market {
            if position.quantity.is_zero() {
                swap_remove(&mut self.active_expiries, &expiry);
            } else if !self.active_expiries.contains(&expiry) {
                self.active_expiries.push(expiry);
            }
        }
        self.holding_mut(market).position = position;
        self.forget_if_empty(market);
    }

    pub(crate) fn push_order(&mut self, order: &Order) -> Result<(), Overflow> {
        let holding = self.holding_mut(order.market);
        holding.orders.push(order.id);
        holding.resting_mut(order.quantity.side()).replace(order, Quantity::ZERO, order.quantity)
    }

    pub(crate) fn resize_order(&mut self, order: &Order, kept: Quantity) -> Result<(), Overflow> {
        let holding = self.holding_mut(order.market);
        holding.resting_mut(order.quantity.side()).replace(order, order.quantity, kept)?;
        if kept.is_zero() {
            swap_remove(&mut holding.orders, &order.id);
            self.forget_if_empty(order.market);
        }
        Ok(())
    }

    fn holding_mut(&mut self, market: Market) -> &mut Holding {
        Arc::make_mut(self.holdings.entry(market).or_default())
    }

    fn forget_if_empty(&mut self, market: Market) {
        if self.order_ids(market).is_empty() && self.position(market).quantity.is_zero() {
            self.holdings.remove(&market);
        }
    }
}

/// A wallet's position and orders in one market.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Holding {
    /// Zero if only orders rest here.
    pub position: Position,
    orders: Vec<OrderId>,
    bids: RestingTotals,
    asks: RestingTotals,
}

impl Holding {
    /// Totals of the resting orders on one side.
    pub fn resting(&self, side: Side) -> &RestingTotals {
        match side {
            Side::Buy => &self.bids,
            Side::Sell => &self.asks,
        }
    }

    fn resting_mut(&mut self, side: Side) -> &mut RestingTotals {
        match side {
            Side::Buy => &mut self.bids,
            Side::Sell => &mut self.asks,
        }
    }
}

/// Sums over one side of a wallet's orders in one market, with `n` an unsigned size and `p` its price.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct RestingTotals {
    /// `Σ n`
    pub size: Quantity,
    /// The orders' notional, each truncated.
    pub value: Usdc,
    /// `Σ p·n`
    pub price_size: Wide,
    /// `Σ p²·n`
    pub price_squared_size: Wide,
}

impl RestingTotals {
    /// A bound on what these orders would lose against `mark` by filling. It is exact for one price, and for several
    /// it is positive even if all are on the safe side of the mark.
    pub(crate) fn fill_loss_bound(&self, venue: Venue, side: Side, mark: Price) -> Wide {
        let at_mark = Wide::of(mark) * self.size;
        let spread = self.price_squared_size + (at_mark - self.price_size * 2) * mark;
        let edge = against(side, self.price_size - at_mark);
        ((spread * self.size).sqrt_ceil() + edge).positive_part().div_ceil(2).div_ceil(venue.one_contract())
    }

    /// The signed loss against `mark` if all these orders filled.
    pub(crate) fn net_fill_loss(&self, venue: Venue, side: Side, mark: Price) -> Result<Wide, Overflow> {
        Ok(against(side, Wide::of(self.value) - venue.value(mark, self.size)?))
    }

    fn replace(&mut self, order: &Order, old: Quantity, new: Quantity) -> Result<(), Overflow> {
        let venue = order.market.venue();
        let change = new.abs().checked_sub(old.abs())?;
        let price_size = Wide::of(order.price) * change;
        self.size = self.size.checked_add(change)?;
        self.value = (Wide::of(self.value) + venue.value(order.price, new.abs())?
            - venue.value(order.price, old.abs())?)
        .get()?;
        self.price_size = self.price_size + price_size;
        self.price_squared_size = self.price_squared_size + price_size * order.price;
        Ok(())
    }
}

/// A price above the mark is a loss for a bid and a gain for an ask.
fn against(side: Side, above_mark: Wide) -> Wide {
    match side {
        Side::Buy => above_mark,
        Side::Sell => -above_mark,
    }
}

fn swap_remove<T: PartialEq>(set: &mut Vec<T>, member: &T) {
    if let Some(place) = set.iter().position(|candidate| candidate == member) {
        set.swap_remove(place);
    }
}
