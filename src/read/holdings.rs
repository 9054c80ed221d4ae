//! A wallet's positions and resting orders. Views list its dates and ids, and others give what is at each.

use std::collections::{BTreeMap, BTreeSet};

use alloy_primitives::{Address, B256, U256};
use alloy_sol_types::SolCall;
use hashpower_core::abi::{IFutures, IPerps, PositionView};
use hashpower_core::{Expiry, Market, Order, OrderId, Position, Price, Venue};

use super::{Batch, ExpiriesSlot, Listed, Reader, Reply, ViewError, ViewSlot};
use crate::{Context, ToolResult};

/// Ids count up, so a wallet's next orders are likely to take the ones after its newest.
const SPARE_IDS: u64 = 8;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Holdings {
    /// Empty unless futures were read.
    pub listed: Listed,
    /// None is flat. Futures that have matured and are not yet settled are among them.
    pub positions: BTreeMap<Market, Position>,
    /// Of the matured positions whose price has been recorded.
    pub settlement_prices: BTreeMap<Expiry, Price>,
    /// By market, oldest first. The chain cannot list the expired dates at which a wallet has left orders, so those are
    /// here only if the date holds a position, was suggested, or was seen by an earlier call.
    pub orders: Vec<Order>,
}

#[derive(Clone, Debug, Default)]
struct Guess {
    expiries: BTreeSet<Expiry>,
    orders: BTreeSet<OrderId>,
}

#[derive(Debug)]
pub struct HoldingsReader {
    wallet: Address,
    guesses: BTreeMap<Venue, Guess>,
}

#[derive(Debug, Default)]
pub struct HoldingsSlots {
    dates: Option<(ExpiriesSlot, ViewSlot<IFutures::getActiveExpirationDatesCall>)>,
    markets: BTreeMap<Market, MarketSlots>,
    orders: BTreeMap<(Venue, OrderId), OrderSlot>,
}

#[derive(Debug)]
enum MarketSlots {
    Perps(ViewSlot<IPerps::getUserPositionCall>, ViewSlot<IPerps::getUserOrdersCall>),
    Futures(
        ViewSlot<IFutures::getUserPositionCall>,
        ViewSlot<IFutures::getUserOrdersAtExpirationCall>,
        ViewSlot<IFutures::settlementPriceCall>,
    ),
}

#[derive(Debug)]
enum OrderSlot {
    Perps(ViewSlot<IPerps::getOrderCall>),
    Futures(ViewSlot<IFutures::getOrderCall>),
}

impl HoldingsReader {
    pub fn new(cx: &Context, wallet: Address, venues: &[Venue]) -> Self {
        let recall = |venue: Venue| {
            let mut guess = cx.recall::<Guess>((wallet, venue)).as_deref().cloned().unwrap_or_default();
            if venue == Venue::Futures {
                guess.expiries.extend(Listed::guess(cx).0);
            }
            (venue, guess)
        };
        Self { wallet, guesses: venues.iter().copied().map(recall).collect() }
    }

    /// Adds an order that may be resting, as a subgraph tells of. Its date is then read too.
    pub fn suggest(&mut self, market: Market, id: OrderId) {
        if let Some(guess) = self.guesses.get_mut(&market.venue()) {
            guess.expiries.extend(market.expiry());
            guess.orders.insert(id);
        }
    }

    /// The dates that the next plan covers. In the round that confirms, they include every listed and every held one.
    pub fn expiries(&self) -> impl Iterator<Item = Expiry> {
        self.guesses.values().flat_map(|guess| guess.expiries.iter().copied())
    }
}

impl Reader for HoldingsReader {
    type Slots = HoldingsSlots;
    type Output = Holdings;

    fn plan(&self, cx: &Context, batch: &mut Batch) -> HoldingsSlots {
        let (mut slots, user) = (HoldingsSlots::default(), self.wallet);
        for (&venue, guess) in &self.guesses {
            let to = cx.config().contracts.venue(venue);
            if venue == Venue::Perps {
                let position = batch.add(to, IPerps::getUserPositionCall { user });
                let ids = batch.add(to, IPerps::getUserOrdersCall { user });
                slots.markets.insert(Market::Perps, MarketSlots::Perps(position, ids));
            } else {
                let held = batch.add(to, IFutures::getActiveExpirationDatesCall { user });
                slots.dates = Some((Listed::plan(cx, batch), held));
            }
            for &expiry in &guess.expiries {
                let position = batch.add(to, IFutures::getUserPositionCall::new((user, expiry.uint())));
                let ids = batch.add(to, IFutures::getUserOrdersAtExpirationCall::new((user, expiry.uint())));
                let price = batch.add(to, IFutures::settlementPriceCall::new((expiry.uint(),)));
                slots.markets.insert(Market::Futures(expiry), MarketSlots::Futures(position, ids, price));
            }
            for id in guess.orders.iter().copied().chain(guess.next_ids()) {
                let order = match venue {
                    Venue::Perps => OrderSlot::Perps(batch.add(to, IPerps::getOrderCall::new((id.0,)))),
                    Venue::Futures => OrderSlot::Futures(batch.add(to, IFutures::getOrderCall::new((id.0,)))),
                };
                slots.orders.insert((venue, id), order);
            }
        }
        slots
    }

    fn read(&mut self, cx: &Context, slots: HoldingsSlots, reply: &Reply) -> ToolResult<Option<Holdings>> {
        let mut holdings = Holdings::default();
        if let (Some((listed, held)), Some(guess)) = (slots.dates, self.guesses.get_mut(&Venue::Futures)) {
            holdings.listed = listed.read(cx, reply)?;
            guess.expiries.extend(&holdings.listed.0);
            for date in reply.get(held)? {
                guess.expiries.insert(held.narrow(date)?);
            }
        }

        let mut is_whole = self.expiries().all(|expiry| slots.markets.contains_key(&Market::Futures(expiry)));
        for (&market, market_slots) in &slots.markets {
            for id in market_slots.read(market, reply, &mut holdings)?.into_iter().map(OrderId) {
                self.suggest(market, id);
                match slots.orders.get(&(market.venue(), id)) {
                    Some(slot) => holdings.orders.push(slot.read(id, self.wallet, market, reply)?),
                    None => is_whole = false,
                }
            }
        }
        if !is_whole {
            return Ok(None);
        }

        holdings.orders.sort_unstable_by_key(|order| (order.market, order.id));
        for &venue in self.guesses.keys() {
            cx.remember((self.wallet, venue), Guess::of(&holdings, venue));
        }
        Ok(Some(holdings))
    }
}

impl Guess {
    fn of(holdings: &Holdings, venue: Venue) -> Self {
        let orders = || holdings.orders.iter().filter(move |order| order.market.venue() == venue);
        let markets = holdings.positions.keys().copied().chain(orders().map(|order| order.market));
        Self {
            expiries: markets.filter(|market| market.venue() == venue).filter_map(Market::expiry).collect(),
            orders: orders().map(|order| order.id).collect(),
        }
    }

    fn next_ids(&self) -> impl Iterator<Item = OrderId> {
        let newest = self.orders.last().map(|id| U256::from_be_bytes(id.0.0));
        let following = |newest: U256| (1..=SPARE_IDS).filter_map(move |step| newest.checked_add(U256::from(step)));
        newest.into_iter().flat_map(following).map(|id| OrderId(id.into()))
    }
}

impl MarketSlots {
    /// Puts the position into `holdings`, and returns the ids of the orders.
    fn read(&self, market: Market, reply: &Reply, holdings: &mut Holdings) -> Result<Vec<B256>, ViewError> {
        let (position, ids, settlement_price) = match *self {
            Self::Perps(position, ids) => (read_position(position, reply)?, reply.get(ids)?, Price::ZERO),
            Self::Futures(position, ids, price) => {
                (read_position(position, reply)?, reply.get(ids)?, reply.number(price)?)
            }
        };
        if !position.quantity.is_zero() {
            holdings.positions.insert(market, position);
            let settled = market.expiry().filter(|_| !settlement_price.is_zero());
            holdings.settlement_prices.extend(settled.map(|expiry| (expiry, settlement_price)));
        }
        Ok(ids)
    }
}

fn read_position<C: SolCall<Return = PositionView>>(slot: ViewSlot<C>, reply: &Reply) -> Result<Position, ViewError> {
    let view = reply.get(slot)?;
    Ok(Position { quantity: slot.narrow(view.netQuantity)?, entry_value: slot.narrow(view.netEntryValue)? })
}

impl OrderSlot {
    fn read(&self, id: OrderId, owner: Address, market: Market, reply: &Reply) -> Result<Order, ViewError> {
        let (participant, price, quantity, malformed) = match *self {
            Self::Perps(slot) => reply.get(slot).map(|it| (it.participant, it.price, it.quantity, slot.malformed()))?,
            Self::Futures(slot) => {
                reply.get(slot).map(|it| (it.participant, it.price, it.quantity, slot.malformed()))?
            }
        };
        match (price.try_into(), quantity.try_into()) {
            (Ok(price), Ok(quantity)) if participant == owner => Ok(Order { id, owner, market, price, quantity }),
            _ => Err(malformed),
        }
    }
}
