//! Moves the makers' orders to where they are wanted, touching only the levels that differ.

use std::collections::{BTreeMap, HashMap};

use alloy_primitives::Address;
use hashpower_core::{
    Action, Exchange, Intent, Market, Order, OrderId, Price, Quantity, Reduction, Side, TimeInForce, Venue,
};

use super::{MAKERS, is_maker};
use crate::chain::Chain;

/// A level that would take more orders than this to grow has its newest one replaced.
const MAX_ORDERS_PER_LEVEL: usize = 3;

pub(crate) type Quotes = BTreeMap<(Market, Side, Price), Quote>;

/// What the makers should show at one level.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Quote {
    /// Unsigned.
    pub size: Quantity,
    /// How many orders a new level is split into.
    pub orders: u8,
}

/// The makers' orders at one level, oldest first.
fn quoted(exchange: &Exchange, (market, side, price): (Market, Side, Price)) -> impl Iterator<Item = &Order> {
    let queue = exchange.book(market).level(side, price).into_iter().flat_map(|level| &level.queue);
    queue.filter_map(move |id| exchange.order(market.venue(), *id)).filter(|order| is_maker(order.owner))
}

fn quoted_size(exchange: &Exchange, level: (Market, Side, Price)) -> i128 {
    quoted(exchange, level).map(|order| order.quantity.abs().get()).sum()
}

/// Makes the makers show `wanted` and nothing else. A quote that crosses someone's resting order trades with it.
pub(crate) fn quote(chain: &mut Chain, wanted: &Quotes) {
    // Everything is withdrawn before anything is added, so that the makers never trade with each other.
    for ((maker, venue), (cancels, reductions)) in withdrawals(chain.exchange(), wanted) {
        chain.try_act(maker, &Action::Update { venue, cancels, reductions, intents: Vec::new() });
    }
    for ((maker, venue), intents) in additions(chain.exchange(), wanted) {
        // This fails during a halt or while the oracle is stale.
        chain.try_act(maker, &Action::PlaceBatch { venue, intents });
    }
}

type Batches<T> = BTreeMap<(Address, Venue), T>;

fn withdrawals(exchange: &Exchange, wanted: &Quotes) -> Batches<(Vec<OrderId>, Vec<Reduction>)> {
    let mut batches = Batches::<(Vec<_>, Vec<_>)>::new();
    for market in exchange.open_markets() {
        let levels =
            Side::BOTH.map(|side| exchange.book(market).levels(side).map(move |(price, _)| (market, side, price)));
        for level in levels.into_iter().flatten() {
            let mut room = wanted.get(&level).map_or(0, |quote| quote.size.get());
            for (order, place) in quoted(exchange, level).zip(1..) {
                let size = order.quantity.abs().get();
                let kept = if place >= MAX_ORDERS_PER_LEVEL && room > size { 0 } else { size.min(room) };
                room -= kept;
                if kept < size {
                    let (cancels, reductions) = batches.entry((order.owner, market.venue())).or_default();
                    match kept {
                        0 => cancels.push(order.id),
                        _ => reductions.push(Reduction { id: order.id, quantity: Quantity::new(kept).on(level.1) }),
                    }
                }
            }
        }
    }
    batches
}

fn additions(exchange: &Exchange, wanted: &Quotes) -> Batches<Vec<Intent>> {
    let mut batches = Batches::<Vec<_>>::new();
    let mut level_counts = HashMap::new();
    let mut order_counts = HashMap::new();
    let open = exchange.open_markets();
    // Best prices first, so that only the worst are left out of a full book.
    let bids = wanted.iter().rev().filter(|((_, side, _), _)| *side == Side::Buy);
    let asks = wanted.iter().filter(|((_, side, _), _)| *side == Side::Sell);
    for (&(market, side, price), quote) in bids.chain(asks) {
        let mut missing = quote.size.get() - quoted_size(exchange, (market, side, price));
        if missing <= 0 || !price.is_valid() || !open.contains(&market) {
            continue;
        }
        let book = exchange.book(market);
        let mut orders = 1;
        if book.level(side, price).is_none() {
            let levels = level_counts.entry((market, side)).or_insert_with(|| book.level_count(side));
            if *levels >= Venue::MAX_LEVELS {
                continue;
            }
            *levels += 1;
            orders = i128::from(quote.orders).min(missing);
        }
        for left in (1..=orders).rev() {
            let size = (missing / left).min(market.venue().max_quantity().get());
            missing -= size;
            let maker = MAKERS.into_iter().find(|maker| {
                let held = exchange.account(*maker).order_ids(market).len();
                *order_counts.entry((*maker, market)).or_insert(held) < Venue::MAX_ORDERS
            });
            let Some(maker) = maker else { break };
            *order_counts.entry((maker, market)).or_default() += 1;
            let intent =
                Intent { market, price, quantity: Quantity::new(size).on(side), time_in_force: TimeInForce::Gtc };
            batches.entry((maker, market.venue())).or_default().push(intent);
        }
    }
    batches
}
