//! Putting the levels that were read onto an exchange's books, each as a queue of orders.

use std::collections::BTreeSet;

use alloy_primitives::{Address, B256, FixedBytes};
use hashpower_core::compact::CollectTree;
use hashpower_core::{Exchange, Market, Order, OrderId, Quantity, Side, Usdc};

use super::own_place::{OwnOrders, OwnPlaces, is_whole_queue};
use crate::read::Level;
use crate::read::book::{BookRead, Queues, total_size};
use crate::{ToolError, ToolResult};

/// Begins the address of each stand-in for an owner who is not known.
const UNKNOWN_MAKER_PREFIX: FixedBytes<12> = FixedBytes::repeat_byte(0xfe);
/// The fewest small orders that the unknown part of a side is taken for. No transaction can trade with so many.
const LEAST_PIECES: i128 = 400;
/// The most stand-in orders in one exchange.
const MOST_PIECES: u64 = 1_500;

pub(super) fn is_unknown_maker(maker: Address) -> bool {
    maker.starts_with(UNKNOWN_MAKER_PREFIX.as_slice())
}

pub(super) struct LevelLoader<'a> {
    pub exchange: &'a mut Exchange,
    pub wallet: Address,
    pub queues: &'a Queues,
    pub places: &'a OwnPlaces,
    /// The wallet's orders that are not on a book yet.
    pub own: OwnOrders,
    pub assumes_small_orders: bool,
    /// The stand-in orders made so far.
    pub stand_ins: u64,
}

impl LevelLoader<'_> {
    pub(super) fn load(mut self, books: &[BookRead]) -> ToolResult<()> {
        for book in books {
            for side in Side::BOTH {
                let piece = self.piece_size(book, side);
                book.reached(side).iter().try_for_each(|level| self.load_level(book.market, side, level, piece))?;
                book.unreached(side).iter().for_each(|price| self.exchange.load_price(book.market, side, *price));
            }
        }
        let deeper_own_orders = std::mem::take(&mut self.own);
        deeper_own_orders.into_values().flatten().try_for_each(|order| self.load_order(order))
    }

    /// The size of each stand-in order on one side, if its levels are to be cut into pieces.
    fn piece_size(&self, book: &BookRead, side: Side) -> Option<Quantity> {
        let reached = book.reached(side).iter().fold(0_i128, |total, level| total.saturating_add(level.size.get()));
        let piece = (reached / LEAST_PIECES).clamp(1, book.market.venue().one_contract().get());
        self.assumes_small_orders.then(|| Quantity::new(piece))
    }

    fn load_level(&mut self, market: Market, side: Side, level: &Level, piece: Option<Quantity>) -> ToolResult<()> {
        let key = (market, side, level.price);
        let mut own = self.own.remove(&key).unwrap_or_default();
        let queue = self.places.queues.get(&key).map_or(self.queues.at(market, side, level.price), Vec::as_slice);
        if is_whole_queue(queue, &own, self.wallet, level) && self.is_new(queue) {
            return queue.iter().try_for_each(|order| self.load_order(*order));
        }
        let mut others = level.size.checked_sub(total_size(&own)?)?;
        if others < Quantity::ZERO {
            return Err(ToolError::bad_rpc_reply("a level is smaller than the wallet's own orders in it"));
        }
        if self.places.leads.contains(&key) && !own.is_empty() {
            self.load_order(own.remove(0))?;
        }
        while !others.is_zero() {
            let size = piece.filter(|_| self.stand_ins < MOST_PIECES).unwrap_or(others).min(others);
            self.load_stand_in(market, level, size.on(side))?;
            others = others.checked_sub(size)?;
        }
        own.into_iter().try_for_each(|order| self.load_order(order))
    }

    /// Whether every id is distinct, and not yet on a book.
    fn is_new(&self, queue: &[Order]) -> bool {
        let ids: BTreeSet<OrderId> = queue.iter().map(|order| order.id).collect_tree();
        ids.len() == queue.len() && queue.iter().all(|it| self.exchange.order(it.market.venue(), it.id).is_none())
    }

    /// Stand-ins that are cut small each get an owner of their own, since a new maker costs more gas too.
    fn load_stand_in(&mut self, market: Market, level: &Level, quantity: Quantity) -> ToolResult<()> {
        self.stand_ins += 1;
        let maker = if self.assumes_small_orders { self.stand_ins } else { 0 };
        let owner = Address(UNKNOWN_MAKER_PREFIX.concat_const(FixedBytes::<8>::from(maker)));
        let id = OrderId(B256::repeat_byte(0xff) ^ OrderId::numbered(self.stand_ins).0);
        self.load_order(Order { id, owner, market, price: level.price, quantity })
    }

    fn load_order(&mut self, order: Order) -> ToolResult<()> {
        // Makers' accounts are not read, and their fees are what funds a taker's rebate.
        if order.owner != self.wallet && self.exchange.fees(order.market.venue()).taker_bps < 0 {
            self.exchange.account_mut(order.owner).balance = Usdc::AMPLE;
        }
        Ok(self.exchange.load_order(order)?)
    }
}
