//! A kept hedge at one moment.

use std::collections::BTreeMap;

use alloy_primitives::Address;

use super::calendar::calendar;
use super::layout::{Layout, Leg};
use super::record::{Record, Trade};
use super::regrown::Regrown;
use super::terms::Terms;
use crate::exposure::after;
use crate::hedge::{Cover, Extension, HashDays, Quote, Ratio, Short};
use crate::{Exchange, Market, Order, Overflow, Price, Quantity, Revert, Side, Timestamp, Usdc, Wide, plan};

/// What the owner's standing limits leave for the next step.
#[derive(Debug, Clone, Default)]
pub struct Allowance {
    /// The worst price of an order. A book that is not here has no such limit.
    pub worst_prices: BTreeMap<(Market, Side), Price>,
    /// The least notional of an order.
    pub least_order: Usdc,
    /// The most notional of a new order.
    pub most_order: Usdc,
    /// The most that one roll may cost against the marks.
    pub most_roll_cost: Option<Usdc>,
    /// The most that can be deposited now.
    pub deposit: Usdc,
    /// Collateral survives this rise at least, however soon the hedge ends.
    pub least_rise: Ratio,
    /// When the hedge last sent a transaction.
    pub last_sent: Option<Timestamp>,
}

/// A hedge's terms and past, set against one reading of the exchange.
#[derive(Debug, Clone)]
pub struct Hedge<'a> {
    pub(super) exchange: &'a Exchange,
    /// The exchange without the hedge's own orders, which would otherwise move the prices that they follow.
    pub(super) cleared: Exchange,
    pub(super) wallet: Address,
    pub(super) terms: &'a Terms,
    pub(super) orders: &'a [Order],
    pub(super) record: Record,
    pub(super) layout: Layout,
    pub(super) cover: Cover,
}

impl<'a> Hedge<'a> {
    /// `trades` are the hedge's own, oldest first, and `orders` those of its orders that rest. `halving_at` dates the next one.
    pub fn new(
        exchange: &'a Exchange,
        wallet: Address,
        terms: &'a Terms,
        trades: &[Trade],
        orders: &'a [Order],
        halving_at: Option<Timestamp>,
    ) -> Result<Self, Revert> {
        let calendar = calendar(exchange, terms, trades.iter().filter_map(|trade| trade.market.expiry()));
        let record = Record::of(terms, &calendar, trades)?;
        let cover = Cover::new(exchange, halving_at)?;
        let regrown = Regrown::of(&cover, terms, trades, exchange.now)?;
        let layout = Layout::of(exchange, terms, &calendar, &record, &cover, regrown)?;
        let cleared = after(exchange, wallet, &plan::cancel(orders));
        Ok(Self { exchange, cleared, wallet, terms, orders, record, layout, cover })
    }

    /// Where a leg's days are sold, unless no expiry is listed to stack them on.
    pub(super) fn market_for(&self, leg: &Leg) -> Option<Market> {
        match (leg.expiry, self.terms.extension) {
            (Some(expiry), _) => Some(Market::Futures(expiry)),
            (None, Extension::Stack) => self.exchange.expiries().pop().map(Market::Futures),
            (None, Extension::Perp) => Some(Market::Perps),
        }
    }

    /// The open markets whose shorts hedge the period.
    pub(super) fn markets(&self) -> Vec<Market> {
        let is_used = |market: &Market| self.layout.legs.iter().any(|leg| self.market_for(leg) == Some(*market));
        self.exchange.open_markets().into_iter().filter(|market| *market == Market::Perps || is_used(market)).collect()
    }

    /// What the wallet has sold or offered there that is not the hedge's. It is never touched, and never sold again.
    pub(super) fn sold_by_others(&self) -> Result<Vec<(Market, HashDays)>, Overflow> {
        let beyond_own = |market| {
            let whole = Short::held(&self.cleared, self.wallet, market)?.size;
            Ok((market, (Wide::of(whole) - self.record.short_in(market)?).positive_part().get()?))
        };
        self.markets().into_iter().map(beyond_own).collect()
    }

    /// As much of `size` as the wallet can buy back without going long.
    pub(super) fn reducible(&self, market: Market, size: HashDays) -> Result<Quantity, Overflow> {
        let reducible = self.cleared.account(self.wallet).reducible(market);
        Ok(quantity_of(market, size)?.min(reducible).max(Quantity::ZERO))
    }

    /// The book's reference price for an order, and the worst price that slippage and the allowance leave it.
    pub(super) fn quote(&self, market: Market, side: Side, allowance: &Allowance) -> Result<Quote, Revert> {
        let mut quote = Quote::read(&self.cleared, self.wallet, market, side, self.terms.slippage_bps)?;
        quote.limit = plan::within(side, quote.limit, allowance.worst_prices.get(&(market, side)).copied());
        Ok(quote)
    }

    /// How much others offer to an order on `side` within `limit`, up to `most`. Both sizes are unsigned.
    pub(super) fn offered(
        &self,
        market: Market,
        side: Side,
        limit: Price,
        most: Quantity,
    ) -> Result<Quantity, Overflow> {
        self.cleared.walk(market, limit, most.on(side)).map(|(_, size)| Wide::of(size.abs())).sum::<Wide>().get()
    }
}

/// The wallet's shorts that a new hedge takes as its own, up to its target, each as a sale at its entry price.
///
/// A long in the same markets is returned too, as a purchase. Selling would only close it, so no hedge should start.
pub fn adoptable(exchange: &Exchange, wallet: Address, terms: &Terms) -> Result<Vec<Trade>, Revert> {
    let empty = Hedge::new(exchange, wallet, terms, &[], &[], None)?;
    let account = exchange.account(wallet);
    let mut room = HashDays::of_contracts(terms.target_by(exchange.now)?)?;
    let mut taken = BTreeMap::<Market, Quantity>::new();
    let mut take = |market: Market, most: Option<HashDays>| {
        let so_far = taken.entry(market).or_default();
        let most = quantity_of(market, most.map_or(room, |most| most.min(room)))?;
        let more = account.position(market).quantity.checked_sub(*so_far)?.max(most.negated());
        room = room.checked_add(HashDays::of_quantity(market.venue(), more.min(Quantity::ZERO))?)?;
        so_far.checked_add(more).map(|total| *so_far = total)
    };
    // The first expiry may hedge days before the period too. Rolled on, those shorts would outlive their production,
    // so it gives more than its own share only where the others fall short.
    let first = empty.layout.legs.first().and_then(|leg| Some((Market::Futures(leg.expiry?), leg.wanted)));
    for market in empty.markets() {
        take(market, first.filter(|(first, _)| *first == market).map(|(_, share)| share))?;
    }
    if let Some((market, _)) = first.filter(|_| terms.period.start <= exchange.now) {
        take(market, None)?;
    }
    let trade = |(market, quantity): (Market, Quantity)| {
        let price = account.position(market).entry_price(market.venue())?;
        Ok(Trade { time: exchange.now, market, price, quantity, cost: Usdc::ZERO, is_settlement: false })
    };
    taken.into_iter().filter(|(_, quantity)| !quantity.is_zero()).map(trade).collect()
}

/// `size` in a market's own scale, rounded towards zero.
pub(super) fn quantity_of(market: Market, size: HashDays) -> Result<Quantity, Overflow> {
    (Wide::of(size) * market.venue().one_contract() / HashDays::of_contracts(1)?).get()
}
