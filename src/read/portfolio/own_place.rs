//! Where the wallet's orders stand in a level that it shares, found from the chain when the subgraph cannot say.
//!
//! It decides how much of a new order trades and how much only cancels the wallet's own. Ids count up and a level is
//! served oldest first, so the orders with ids near the wallet's often make up the whole level. Failing that, the
//! venue's own simulation tells whether the wallet's order comes first.

use std::collections::{BTreeMap, BTreeSet};

use alloy_primitives::Address;
use futures_util::future::{join, join_all, try_join};
use hashpower_core::plan::Scope;
use hashpower_core::{Intent, Market, Order, OrderId, Price, Quantity, Side, TimeInForce};

use crate::read::book::{BookRead, Queues, total_size};
use crate::read::venue_views::{OrderSlot, id_beside};
use crate::read::{Batch, Level, Markets, Sweep, SweepLimit, simulate_as};
use crate::upstream::Sharing;
use crate::{Context, ToolResult};

/// Levels that one read looks into.
const MAX_LEVELS: usize = 2;
/// Ids looked up on each side of the wallet's own. A market maker's requote takes about this many.
const NEIGHBOURS: i64 = 48;
const MAX_IDS: usize = 250;

/// A market, the side on which orders rest, and their price.
pub(super) type LevelKey = (Market, Side, Price);
/// The wallet's orders at each level, oldest first.
pub(super) type OwnOrders = BTreeMap<LevelKey, Vec<Order>>;

pub(super) fn by_level(orders: &[Order]) -> OwnOrders {
    let mut own = OwnOrders::new();
    for &order in orders {
        own.entry((order.market, order.quantity.side(), order.price)).or_default().push(order);
    }
    own
}

/// Whether `queue` adds up to the chain's level, and has the wallet's orders as the chain has them.
pub(super) fn is_whole_queue(queue: &[Order], own: &[Order], wallet: Address, level: &Level) -> bool {
    total_size(queue) == Ok(level.size)
        && queue.iter().all(|order| !order.quantity.is_zero())
        && queue.iter().filter(|order| order.owner == wallet).eq(own)
}

/// What the chain showed. A read that failed shows nothing.
#[derive(Debug, Default)]
pub(super) struct OwnPlaces {
    /// The orders found at a level, oldest first. They may not be all.
    pub queues: BTreeMap<LevelKey, Vec<Order>>,
    /// The levels at which the wallet's oldest order is first in line.
    pub leads: BTreeSet<LevelKey>,
}

/// A level that an order would meet, where the wallet and others rest in an unknown order.
pub(super) struct SharedLevel<'a> {
    key: LevelKey,
    own: &'a [Order],
    /// The subgraph's idea of the queue.
    indexed: &'a [Order],
    /// The size at better prices.
    ahead: Quantity,
}

impl<'a> SharedLevel<'a> {
    pub(super) fn find(
        sweeps: &[Sweep],
        books: &[BookRead],
        own: &'a OwnOrders,
        queues: &'a Queues,
        wallet: Address,
    ) -> Vec<Self> {
        // A sweep that names one market, but asks no subgraph for its queue, needs the wallet's place all the more.
        let as_one = |sweep: &Sweep| match sweep.markets {
            Markets::Open(Scope::Market(market), side) => Sweep { markets: Markets::One(market, side), ..*sweep },
            _ => *sweep,
        };
        let sweeps: Vec<Sweep> = sweeps.iter().map(as_one).collect();
        let mut shared = Vec::new();
        for ((market, side), limit) in
            Queues::wanted_by(&sweeps).into_iter().filter(|(_, limit)| *limit != SweepLimit::TOP)
        {
            let Some(book) = books.iter().find(|book| book.market == market) else { continue };
            let taker = side.opposite();
            let Some(limit) = limit.price(taker, book.quote().bid, book.quote().ask) else { continue };
            let mut ahead = Quantity::ZERO;
            for level in book.reached(side).iter().take_while(|level| taker.accepts(limit, level.price)) {
                let key = (market, side, level.price);
                let indexed = queues.at(market, side, level.price);
                if let Some(own) = own.get(&key)
                    && total_size(own) != Ok(level.size)
                    && !is_whole_queue(indexed, own, wallet, level)
                {
                    shared.push(Self { key, own, indexed, ahead });
                }
                ahead = Quantity::new(ahead.get().saturating_add(level.size.get()));
            }
        }
        shared.truncate(MAX_LEVELS);
        shared
    }

    async fn orders_nearby(&self, cx: &Context, block: u64) -> ToolResult<Vec<Order>> {
        let beside = |step: i64| self.own.iter().filter_map(move |order| id_beside(order.id, step));
        let nearest_first = (0..=NEIGHBOURS).flat_map(|step| beside(-step).chain(beside(step)));
        let mut ids: BTreeSet<OrderId> = BTreeSet::new();
        for id in self.indexed.iter().map(|order| order.id).chain(nearest_first) {
            if ids.len() < MAX_IDS {
                ids.insert(id);
            }
        }
        let mut batch = Batch::default();
        let slots: Vec<_> = ids.into_iter().map(|id| OrderSlot::plan(cx, &mut batch, self.key.0.venue(), id)).collect();
        let reply = batch.send(cx, Some(block), Sharing::Fresh).await?;
        let is_here = |order: &Order| (order.market, order.quantity.side(), order.price) == self.key;
        Ok(slots.into_iter().filter_map(|slot| slot.read(&reply).ok()).filter(is_here).collect())
    }

    /// The wallet's own orders are left out of a simulation's average, so that stays put while it meets only those.
    async fn is_led_by_wallet(&self, cx: &Context, block: u64) -> ToolResult<bool> {
        let (market, side, price) = self.key;
        let Some(oldest) = self.own.first() else { return Ok(false) };
        let average_for = async |size: Quantity| -> ToolResult<Price> {
            if size.is_zero() {
                return Ok(Price::ZERO);
            }
            let intent = Intent { market, price, quantity: size.on(side.opposite()), time_in_force: TimeInForce::Gtc };
            Ok(simulate_as(cx, &intent, oldest.owner, Some(block)).await?.average_price)
        };
        let through_oldest = self.ahead.checked_add(oldest.quantity.abs())?;
        let (before, after) = try_join(average_for(self.ahead), average_for(through_oldest)).await?;
        Ok(before == after)
    }
}

impl OwnPlaces {
    /// One round at `block`, or none if no level is shared.
    pub(super) async fn read(cx: &Context, levels: &[SharedLevel<'_>], block: u64) -> Self {
        let reads: Vec<_> = levels
            .iter()
            .map(|level| join(level.orders_nearby(cx, block), level.is_led_by_wallet(cx, block)))
            .collect();
        let mut places = Self::default();
        for (level, (nearby, is_first)) in levels.iter().zip(join_all(reads).await) {
            places.queues.extend(nearby.ok().map(|orders| (level.key, orders)));
            places.leads.extend((is_first == Ok(true)).then_some(level.key));
        }
        places
    }
}
