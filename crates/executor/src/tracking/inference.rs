//! What happened between two readings of the account: which resting orders filled, and what was paid in or out.

use std::collections::BTreeMap;

use alloy_primitives::Address;
use hashpower_core::{Event, Market, Order, OrderId, Overflow, Price, Quantity, Usdc, Venue, Wide};

use crate::model::{AccountSnapshot, BlockSpan, ShrunkOrder};

/// Two readings of the account, and the events of the wallet's own transactions between them.
#[derive(Debug, Clone, Copy)]
pub struct Interval<'a> {
    pub wallet: Address,
    pub last: &'a AccountSnapshot,
    pub own: &'a [Event],
    pub now: &'a AccountSnapshot,
}

/// A resting order that seems to have traded.
#[derive(Debug, Clone, Copy)]
pub struct MakerFill {
    pub order: Order,
    /// Signed like the order.
    pub quantity: Quantity,
    pub evidence: ShrunkOrder,
}

impl MakerFill {
    /// Signed like the order.
    pub fn value(&self) -> Result<Usdc, Overflow> {
        self.order.market.venue().value(self.order.price, self.quantity)
    }
}

/// A resting order on its way from one reading to the next. Sizes are unsigned.
struct Trail {
    order: Order,
    expected: Quantity,
    /// Taken off by the wallet's own transactions. A cancel's log has no size, so some of it may have filled first.
    withdrawn: Quantity,
}

impl Interval<'_> {
    pub fn span(&self) -> BlockSpan {
        BlockSpan { after: self.last.block, until: self.now.block }
    }

    /// Whether debt grew, or `index`, the oracle's last price at the later reading, is past a liquidation price.
    pub fn could_be_liquidated(&self, index: Option<Price>) -> bool {
        let limits = self.last.liquidation_prices;
        let is_past =
            |index| limits.below.is_some_and(|low| index <= low) || limits.above.is_some_and(|high| index >= high);
        index.is_some_and(is_past) || self.now.debt > self.last.debt
    }

    /// How each position changed other than by the wallet's own transactions. Markets with no such change are absent.
    pub fn outside_changes(&self) -> Result<Changes, Overflow> {
        let mut changes = Changes(self.now.positions.iter().copied().collect());
        self.last.positions.iter().try_for_each(|(market, held)| changes.explain(*market, *held))?;
        for event in self.own {
            match *event {
                Event::OrderMatched(trade) if trade.taker == self.wallet => {
                    changes.explain(trade.market, trade.quantity)?
                }
                Event::PositionSettled { expiry, user, closed, .. } if user == self.wallet => {
                    changes.explain(Market::Futures(expiry), closed.negated())?;
                }
                _ => {}
            }
        }
        Ok(changes)
    }

    /// Whatever left the book without the wallet's doing counts as filled, which errs on the side of the budget.
    pub fn maker_fills(&self) -> Result<Vec<MakerFill>, Overflow> {
        let resting: BTreeMap<_, _> = self.now.orders.iter().map(|order| (key(order), order.quantity.abs())).collect();
        let left = |trail: &Trail| resting.get(&key(&trail.order)).copied().unwrap_or_default();
        let gone = |trail: &Trail| Ok(trail.expected.checked_sub(left(trail))?.max(Quantity::ZERO));
        let mut trails = self.trails()?;
        // An expired order may be cleared by anyone, or drop out of sight, so only the position can say that it filled.
        for trail in &mut trails {
            if trail.order.market.expiry().is_some_and(|expiry| expiry.has_passed(self.now.time)) {
                trail.withdrawn = trail.withdrawn.checked_add(gone(trail)?)?;
                trail.expected = left(trail);
            }
        }
        let mut unexplained = self.outside_changes()?;
        for trail in &trails {
            unexplained.explain(trail.order.market, gone(trail)?.on(trail.order.quantity.side()))?;
        }
        let mut fills = Vec::new();
        for trail in &trails {
            let order = trail.order;
            let side = order.quantity.side();
            let surplus = Some(unexplained.of(order.market)).filter(|surplus| !surplus.opposes(order.quantity));
            let raced = surplus.unwrap_or_default().abs().min(trail.withdrawn);
            unexplained.explain(order.market, raced.on(side))?;
            let filled = raced.checked_add(gone(trail)?)?;
            if !filled.is_zero() {
                let evidence =
                    ShrunkOrder { venue: order.market.venue(), id: order.id, span: self.span(), left: left(trail) };
                fills.push(MakerFill { order, quantity: filled.on(side), evidence });
            }
        }
        Ok(fills)
    }

    /// The money that came or went other than by trading, but for the fees and funding of the maker's `fills`.
    ///
    /// `None` if something else changed a position or could not be paid, since its cost is then not known.
    pub fn cash_moved(&self, fills: &[MakerFill]) -> Result<Option<Usdc>, Overflow> {
        let mut moved = Wide::of(self.now.cash) - self.last.cash;
        for event in self.own {
            moved = moved
                + match *event {
                    Event::OrderMatched(trade) if trade.taker == self.wallet => {
                        trade.market.venue().value(trade.price, trade.quantity)?.checked_add(trade.taker_fee)?
                    }
                    Event::PositionSettled { expiry, user, closed, price, .. } if user == self.wallet => {
                        Market::Futures(expiry).venue().value(price, closed.negated())?
                    }
                    Event::FundingSettled { user, amount } if user == self.wallet => amount,
                    Event::DriftSettled { user, .. } if user == self.wallet => return Ok(None),
                    Event::BadDebt { .. } => return Ok(None),
                    _ => continue,
                };
        }
        let mut unexplained = self.outside_changes()?;
        for fill in fills {
            unexplained.explain(fill.order.market, fill.quantity)?;
            moved = moved + fill.value()?;
        }
        unexplained.0.is_empty().then(|| moved.get()).transpose()
    }

    /// Whether an order rests, or is larger, that the wallet's own transactions do not account for.
    pub fn has_unexpected_order(&self) -> Result<bool, Overflow> {
        let trails = self.trails()?;
        let is_expected = |order: &Order| {
            trails.iter().any(|trail| key(&trail.order) == key(order) && order.quantity.abs() <= trail.expected)
        };
        Ok(!self.now.orders.iter().all(is_expected))
    }

    /// Each order that rested at some time, with the size that the wallet's own transactions left it.
    fn trails(&self) -> Result<Vec<Trail>, Overflow> {
        let trail = |order: &Order| Trail { order: *order, expected: order.quantity.abs(), withdrawn: Quantity::ZERO };
        let mut trails: BTreeMap<_, _> = self.last.orders.iter().map(|order| (key(order), trail(order))).collect();
        // A new order's first change is what it took from the book, which is no withdrawal.
        let mut taking = None;
        for event in self.own {
            let (id, left) = match *event {
                Event::OrderCreated(order) if order.owner == self.wallet => {
                    taking = Some(key(&order));
                    trails.insert(key(&order), trail(&order));
                    continue;
                }
                Event::OrderUpdated { venue, id, quantity, .. } => ((venue, id), quantity.abs()),
                Event::OrderCancelled { venue, id, .. } => ((venue, id), Quantity::ZERO),
                _ => continue,
            };
            let Some(trail) = trails.get_mut(&id) else { continue };
            let is_cancel = matches!(event, Event::OrderCancelled { .. });
            if taking.take_if(|taking| *taking == id).is_none() || is_cancel {
                trail.withdrawn = trail.withdrawn.checked_add(trail.expected.checked_sub(left)?.max(Quantity::ZERO))?;
            }
            trail.expected = left;
        }
        Ok(trails.into_values().collect())
    }
}

/// Order ids repeat across venues.
fn key(order: &Order) -> (Venue, OrderId) {
    (order.market.venue(), order.id)
}

/// The part of each position that nothing accounts for yet.
#[derive(Debug)]
pub struct Changes(BTreeMap<Market, Quantity>);

impl Changes {
    pub fn of(&self, market: Market) -> Quantity {
        self.0.get(&market).copied().unwrap_or_default()
    }

    pub fn markets(&self) -> impl Iterator<Item = Market> {
        self.0.keys().copied()
    }

    fn explain(&mut self, market: Market, quantity: Quantity) -> Result<(), Overflow> {
        let rest = self.of(market).checked_sub(quantity)?;
        if rest.is_zero() {
            self.0.remove(&market);
        } else {
            self.0.insert(market, rest);
        }
        Ok(())
    }
}
