//! Placing, matching and ending orders.

use alloy_primitives::Address;
use hashpower_core::{Overflow, Side, Usdc};
use hashpower_hyperliquid::{CoinPrice, Fees, Market, Oid, OrderKind, OrderRequest, Size, Tif, initial_margin};

use super::account::Order;
use super::history::{Ending, Fill, Happening, Liquidation, Trade};
use super::terms::GRID;
use super::venue::Venue;

/// A market stop trades no further than this from its trigger.
const STOP_SLIPPAGE_BPS: u32 = 1_000;

/// What became of an order as it met the book.
#[derive(Debug, Clone, Copy)]
pub(super) enum Placed {
    Resting,
    Filled { size: Size, value: Usdc },
    Rejected(Ending),
}

/// The best that rests on one side.
#[derive(Debug, Clone, Copy)]
enum Offer {
    Maker(CoinPrice, Size),
    Wallet(Address, Order),
}

impl Offer {
    fn price(self) -> CoinPrice {
        match self {
            Self::Maker(price, _) => price,
            Self::Wallet(_, order) => order.request.price,
        }
    }
}

impl Venue {
    pub(super) fn new_order(&mut self, request: OrderRequest, is_position_tpsl: bool) -> Order {
        let is_waiting = matches!(request.kind, OrderKind::Trigger { .. });
        Order { oid: self.next_id(), request, left: request.size, placed_at: self.now, is_position_tpsl, is_waiting }
    }

    /// Places a new order, or a trigger that has fired.
    pub(super) fn place(&mut self, address: Address, mut order: Order) -> Result<Placed, Overflow> {
        let request = order.request;
        if request.reduce_only && !order.is_waiting {
            let reducible = self.account(address).reducible(request.side());
            order.left = if order.left.is_zero() { reducible } else { order.left.min(reducible) };
        }
        if let Some(ending) = self.objection(address, &order)? {
            return Ok(self.reject(address, order, ending));
        }
        if order.is_waiting {
            self.account_mut(address).orders.push(order);
            return Ok(Placed::Resting);
        }
        let mut may_rest = request.kind != OrderKind::Limit { tif: Tif::Ioc };
        if let OrderKind::Trigger { is_market: true, trigger_px, .. } = request.kind {
            let furthest = GRID.slipped(trigger_px, request.side(), STOP_SLIPPAGE_BPS)?;
            order.request.price =
                if request.side().accepts(furthest, request.price) { request.price } else { furthest };
            may_rest = false;
        }
        let wanted = order.left;
        let value = self.take(address, &mut order, None)?;
        if may_rest && !order.left.is_zero() {
            self.account_mut(address).orders.push(order);
            return Ok(Placed::Resting);
        }
        if order.left == wanted {
            return Ok(self.reject(address, order, Ending::IocCancelRejected));
        }
        self.record(address, Happening::Ended(order, Ending::Filled));
        Ok(Placed::Filled { size: wanted.checked_sub(order.left)?, value })
    }

    fn reject(&mut self, address: Address, order: Order, ending: Ending) -> Placed {
        self.record(address, Happening::Ended(order, ending));
        Placed::Rejected(ending)
    }

    fn objection(&self, address: Address, order: &Order) -> Result<Option<Ending>, Overflow> {
        let request = order.request;
        let side = request.side();
        let account = self.account(address);
        let closes_all = order.left == account.reducible(side) || order.left.is_zero();
        let would_take = || self.best_price(side.opposite()).is_some_and(|best| side.accepts(request.price, best));
        Ok(if !GRID.is_price(request.price) {
            Some(Ending::TickRejected)
        } else if order.trigger().is_some_and(|(price, _)| !GRID.is_price(price)) {
            Some(Ending::BadTriggerPxRejected)
        } else if request.reduce_only && account.reducible(side).is_zero() {
            Some(Ending::ReduceOnlyRejected)
        } else if order.left.value_at(request.price)? < Market::MINIMUM_VALUE && !(request.reduce_only && closes_all) {
            Some(Ending::MinTradeNtlRejected)
        } else if request.kind == (OrderKind::Limit { tif: Tif::Alo }) && would_take() {
            Some(Ending::BadAloPxRejected)
        } else if request.reduce_only || order.is_waiting {
            None
        } else {
            self.margin_objection(address, account.reach(side)?.checked_add(order.left)?)?
        })
    }

    /// Why the account may not come to hold `reach` on one side.
    fn margin_objection(&self, address: Address, reach: Size) -> Result<Option<Ending>, Overflow> {
        let account = self.account(address);
        let mark = self.mark();
        Ok(if reach <= Size::ZERO {
            None
        } else if initial_margin(reach, mark, account.leverage)? > account.equity(mark)? {
            Some(Ending::PerpMarginRejected)
        } else {
            (account.leverage > self.tiers.max_leverage(reach.value_at(mark)?))
                .then_some(Ending::PerpMaxPositionRejected)
        })
    }

    /// Takes from the book within the order's limit, and returns what that was worth.
    pub(super) fn take(
        &mut self,
        address: Address,
        order: &mut Order,
        liquidation: Option<Liquidation>,
    ) -> Result<Usdc, Overflow> {
        let side = order.request.side();
        let mut value = Usdc::ZERO;
        while !order.left.is_zero()
            && let Some(offer) = self.best_offer(side.opposite())
            && side.accepts(order.request.price, offer.price())
        {
            let trade = Trade { id: self.next_id().0, price: offer.price(), liquidation };
            let size = match offer {
                Offer::Maker(_, size) => {
                    let size = size.min(order.left);
                    self.maker.take(side.opposite(), size);
                    size
                }
                Offer::Wallet(owner, resting) if owner == address => {
                    self.end(owner, resting.oid, Ending::SelfTradeCanceled);
                    Size::ZERO
                }
                Offer::Wallet(owner, resting) => self.fill_resting(owner, resting, order.left, trade)?,
            };
            if !size.is_zero() {
                self.fill(address, order, size, trade, true)?;
                value = value.checked_add(size.value_at(trade.price)?)?;
            }
        }
        Ok(value)
    }

    /// Lets the maker's quotes trade with the resting orders that they cross, at those orders' prices.
    pub(super) fn cross_resting_orders(&mut self) -> Result<(), Overflow> {
        for side in Side::BOTH {
            while let Some((owner, resting)) = self.best_resting(side)
                && let Some((price, size)) = self.best_quote(side.opposite())
                && side.accepts(resting.request.price, price)
            {
                let trade = Trade { id: self.next_id().0, price: resting.request.price, liquidation: None };
                let filled = self.fill_resting(owner, resting, size, trade)?;
                self.maker.take(side.opposite(), filled);
            }
        }
        Ok(())
    }

    /// Fills up to `most`, and says how much. Margin is checked again first, as the price may have moved since.
    fn fill_resting(&mut self, owner: Address, mut order: Order, most: Size, trade: Trade) -> Result<Size, Overflow> {
        let side = order.request.side();
        let account = self.account(owner);
        let mut size = order.left.min(most);
        if order.request.reduce_only {
            size = size.min(account.reducible(side));
        }
        let after = account.size.checked_add(size.on(side))?;
        if size.is_zero() {
            self.end(owner, order.oid, Ending::ReduceOnlyCanceled);
        } else if after.side() == side && self.margin_objection(owner, after.abs())?.is_some() {
            self.end(owner, order.oid, Ending::MarginCanceled);
            size = Size::ZERO;
        } else {
            self.fill(owner, &mut order, size, trade, false)?;
            self.account_mut(owner)
                .orders
                .iter_mut()
                .filter(|open| open.oid == order.oid)
                .for_each(|open| *open = order);
            if order.left.is_zero() {
                self.end(owner, order.oid, Ending::Filled);
            }
        }
        Ok(size)
    }

    /// One side of a trade. `size` has no sign.
    pub(super) fn fill(
        &mut self,
        address: Address,
        order: &mut Order,
        size: Size,
        trade: Trade,
        is_taker: bool,
    ) -> Result<(), Overflow> {
        let rate = if is_taker { Fees::BASE.taker } else { Fees::BASE.maker };
        let is_backstop = trade.liquidation.is_some_and(|liquidation| liquidation.is_backstop);
        let fee = if is_backstop { Usdc::ZERO } else { rate.of(size.value_at(trade.price)?)? };
        order.left = order.left.checked_sub(size)?;
        let size = size.on(order.request.side());
        let account = self.account_mut(address);
        let start_position = account.size;
        let closed_pnl = account.trade(size, trade.price, fee)?;
        let cloid = order.request.cloid;
        let fill = Fill { trade, oid: order.oid, cloid, size, start_position, closed_pnl, fee, is_taker };
        self.record(address, Happening::Fill(fill));
        Ok(())
    }

    /// Takes an open order away, and says whether there was one.
    pub(super) fn end(&mut self, address: Address, oid: Oid, ending: Ending) -> bool {
        let order = self.remove(address, oid);
        order.inspect(|order| self.record(address, Happening::Ended(*order, ending))).is_some()
    }

    pub(super) fn remove(&mut self, address: Address, oid: Oid) -> Option<Order> {
        let orders = &mut self.state.accounts.get_mut(&address)?.orders;
        Some(orders.remove(orders.iter().position(|order| order.oid == oid)?))
    }

    pub(super) fn best_price(&self, side: Side) -> Option<CoinPrice> {
        self.best_offer(side).map(Offer::price)
    }

    /// At one price the maker was there first.
    fn best_offer(&self, side: Side) -> Option<Offer> {
        let quote = self.best_quote(side).map(|(price, size)| Offer::Maker(price, size));
        let resting = self.best_resting(side).map(|(owner, order)| Offer::Wallet(owner, order));
        quote.into_iter().chain(resting).min_by_key(|offer| rank(side, offer.price()))
    }

    fn best_quote(&self, side: Side) -> Option<(CoinPrice, Size)> {
        self.maker.levels(side).next()
    }

    fn best_resting(&self, side: Side) -> Option<(Address, Order)> {
        self.resting(side).min_by_key(|(_, order)| (rank(side, order.request.price), order.oid))
    }

    /// The accounts' orders on one side of the book.
    pub(super) fn resting(&self, side: Side) -> impl Iterator<Item = (Address, Order)> {
        let accounts = self.state.accounts.iter();
        let orders = accounts.flat_map(|(owner, account)| account.orders.iter().map(|order| (*owner, *order)));
        orders.filter(move |(_, order)| !order.is_waiting && order.request.side() == side)
    }
}

/// Lower for a better price.
pub(super) fn rank(side: Side, price: CoinPrice) -> i128 {
    if side == Side::Buy { price.get().saturating_neg() } else { price.get() }
}
