//! A wallet's positions and resting orders. Views list its dates and ids, and others give what is at each.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use alloy_primitives::{Address, U256};
use alloy_sol_types::SolCall;
use hashpower_core::abi::{IFutures, IVault};
use hashpower_core::compact::{CollectTree, sort_by_key};
use hashpower_core::{Expiry, Market, Order, OrderId, Position, Price, Venue};

use super::venue_views::{OrderIdsSlot, OrderSlot, PositionSlot, id_beside};
use super::{Batch, ExpiriesSlot, Listed, Reader, Reply, ViewError, ViewSlot};
use crate::{Context, ToolResult};

/// Ids count up, so a wallet's next orders are likely to take the ones after its newest.
const SPARE_IDS: i64 = 8;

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

/// The dates and ids to ask one venue about.
#[derive(Clone, Debug, Default)]
struct Wanted {
    expiries: BTreeSet<Expiry>,
    orders: BTreeSet<OrderId>,
}

/// What is kept of a wallet on one venue between calls.
#[derive(Clone, Default)]
struct Seen {
    wanted: Wanted,
    /// `None` if no read has got as far as confirming them.
    holdings: Option<Holdings>,
    /// In the vault. It shows trades that left the holdings as they were, by their fees.
    balance: Option<U256>,
    /// The block at which either was last found to differ from the time before, or 0.
    changed_at: u64,
}

#[derive(Debug)]
pub struct HoldingsReader {
    wallet: Address,
    wanted: BTreeMap<Venue, Wanted>,
}

#[derive(Debug, Default)]
pub struct HoldingsSlots {
    dates: Option<(ExpiriesSlot, ViewSlot<IFutures::getActiveExpirationDatesCall>)>,
    balance: Option<ViewSlot<IVault::balanceOfCall>>,
    markets: BTreeMap<Market, MarketSlots>,
    orders: BTreeMap<(Venue, OrderId), OrderSlot>,
}

#[derive(Debug)]
struct MarketSlots {
    position: PositionSlot,
    orders: OrderIdsSlot,
    settlement_price: Option<ViewSlot<IFutures::settlementPriceCall>>,
}

impl Holdings {
    /// What the wallet had when both venues were last read. It is a guess, of any age.
    pub fn last_seen(cx: &Context, wallet: Address) -> Option<Self> {
        let mut whole = Self::default();
        for venue in Venue::ALL {
            let seen = Seen::recall(cx, wallet, venue)?;
            let part = seen.holdings.as_ref()?;
            whole.positions.extend(&part.positions);
            whole.orders.extend(&part.orders);
        }
        Some(whole)
    }

    /// A subgraph's reply from before this block lacks something that the wallet is known to have done on `venue`.
    pub(super) fn changed_at(cx: &Context, wallet: Address, venue: Venue) -> u64 {
        Seen::recall(cx, wallet, venue).map_or(0, |seen| seen.changed_at)
    }

    /// Keeps the positions and orders on one venue as the guess for the wallet's next read.
    fn remember(&self, cx: &Context, wallet: Address, venue: Venue, balance: Option<U256>, block: u64) {
        let mut part = Self { positions: self.positions.clone(), orders: self.orders.clone(), ..Self::default() };
        part.positions.retain(|market, _| market.venue() == venue);
        part.orders.retain(|order| order.market.venue() == venue);
        let changed_at = Seen::recall(cx, wallet, venue).map_or(0, |last| match &last.holdings {
            Some(before) if *before != part || last.balance != balance => block,
            // A sandbox that has restarted counts its blocks anew.
            _ => last.changed_at.min(block),
        });
        cx.remember((wallet, venue), Seen { wanted: Wanted::of(&part), holdings: Some(part), balance, changed_at });
    }
}

impl Seen {
    fn recall(cx: &Context, wallet: Address, venue: Venue) -> Option<Arc<Self>> {
        cx.recall((wallet, venue))
    }
}

impl HoldingsReader {
    pub fn new(cx: &Context, wallet: Address, venues: &[Venue]) -> Self {
        let recall = |venue: Venue| {
            let mut guess = Seen::recall(cx, wallet, venue).map(|seen| seen.wanted.clone()).unwrap_or_default();
            if venue == Venue::Futures {
                guess.expiries.extend(Listed::guess(cx).0);
            }
            (venue, guess)
        };
        Self { wallet, wanted: venues.iter().copied().map(recall).collect_tree() }
    }

    /// Adds an order that may be resting, as a subgraph tells of. Its date is then read too.
    pub fn suggest(&mut self, market: Market, id: OrderId) {
        if let Some(guess) = self.wanted.get_mut(&market.venue()) {
            guess.expiries.extend(market.expiry());
            guess.orders.insert(id);
        }
    }

    /// Reads these dates too.
    pub fn include(&mut self, dates: &[Expiry]) {
        if let Some(guess) = self.wanted.get_mut(&Venue::Futures) {
            guess.expiries.extend(dates);
        }
    }

    /// Leaves the dates and ids found so far for the wallet's next reader.
    pub(super) fn hand_over(self, cx: &Context) {
        for (venue, wanted) in self.wanted {
            let last = Seen::recall(cx, self.wallet, venue).as_deref().cloned().unwrap_or_default();
            cx.remember((self.wallet, venue), Seen { wanted, ..last });
        }
    }

    /// The dates that the next plan covers. In the round that confirms, they include every listed and every held one.
    pub fn expiries(&self) -> impl Iterator<Item = Expiry> {
        self.wanted.values().flat_map(|guess| guess.expiries.iter().copied())
    }
}

impl Reader for HoldingsReader {
    type Slots = HoldingsSlots;
    type Output = Holdings;

    fn plan(&self, cx: &Context, batch: &mut Batch) -> HoldingsSlots {
        let balance = batch.add(cx.config().contracts.vault, IVault::balanceOfCall { account: self.wallet });
        let mut slots = HoldingsSlots { balance: Some(balance), ..HoldingsSlots::default() };
        for (&venue, wanted) in &self.wanted {
            let perpetual = (venue == Venue::Perps).then_some(Market::Perps);
            if venue == Venue::Futures {
                let call = IFutures::getActiveExpirationDatesCall { user: self.wallet };
                slots.dates = Some((Listed::plan(cx, batch), batch.add(cx.config().contracts.futures, call)));
            }
            for market in wanted.expiries.iter().copied().map(Market::Futures).chain(perpetual) {
                slots.markets.insert(market, MarketSlots::plan(cx, batch, self.wallet, market));
            }
            for id in wanted.orders.iter().copied().chain(wanted.next_ids()) {
                slots.orders.insert((venue, id), OrderSlot::plan(cx, batch, venue, id));
            }
        }
        slots
    }

    fn read(&mut self, cx: &Context, slots: HoldingsSlots, reply: &Reply) -> ToolResult<Option<Holdings>> {
        let mut holdings = Holdings::default();
        if let (Some((listed, held)), Some(guess)) = (slots.dates, self.wanted.get_mut(&Venue::Futures)) {
            holdings.listed = listed.read(cx, reply)?;
            guess.expiries.extend(&holdings.listed.0);
            for date in reply.get(held)? {
                guess.expiries.insert(held.narrow(date)?);
            }
        }

        let mut is_whole = self.expiries().all(|expiry| slots.markets.contains_key(&Market::Futures(expiry)));
        for (&market, market_slots) in &slots.markets {
            for id in market_slots.read(market, reply, &mut holdings)? {
                self.suggest(market, id);
                match slots.orders.get(&(market.venue(), id)) {
                    Some(slot) => holdings.orders.push(slot.read_own(reply, self.wallet, market)?),
                    None => is_whole = false,
                }
            }
        }
        if !is_whole {
            return Ok(None);
        }

        sort_by_key(&mut holdings.orders, |order| (order.market, order.id));
        let balance = slots.balance.and_then(|slot| reply.get(slot).ok());
        for &venue in self.wanted.keys() {
            holdings.remember(cx, self.wallet, venue, balance, reply.head.number);
        }
        Ok(Some(holdings))
    }
}

impl Wanted {
    fn of(holdings: &Holdings) -> Self {
        let markets = holdings.positions.keys().copied().chain(holdings.orders.iter().map(|order| order.market));
        Self {
            expiries: markets.filter_map(Market::expiry).collect_tree(),
            orders: holdings.orders.iter().map(|order| order.id).collect_tree(),
        }
    }

    fn next_ids(&self) -> impl Iterator<Item = OrderId> {
        let newest = self.orders.last().copied();
        newest.into_iter().flat_map(|newest| (1..=SPARE_IDS).filter_map(move |step| id_beside(newest, step)))
    }
}

impl MarketSlots {
    fn plan(cx: &Context, batch: &mut Batch, wallet: Address, market: Market) -> Self {
        let futures = cx.config().contracts.futures;
        Self {
            position: PositionSlot::plan(cx, batch, wallet, market),
            orders: OrderIdsSlot::plan(cx, batch, wallet, market),
            settlement_price: market
                .expiry()
                .map(|expiry| batch.add(futures, IFutures::settlementPriceCall::new((expiry.uint(),)))),
        }
    }

    /// Puts the position into `holdings`, and returns the ids of the orders.
    fn read(&self, market: Market, reply: &Reply, holdings: &mut Holdings) -> Result<Vec<OrderId>, ViewError> {
        let position = self.position.read(reply)?;
        let settlement_price: Option<Price> = self.settlement_price.map(|slot| reply.number(slot)).transpose()?;
        if !position.quantity.is_zero() {
            holdings.positions.insert(market, position);
        }
        holdings.settlement_prices.extend(market.expiry().zip(settlement_price.filter(|price| !price.is_zero())));
        self.orders.read(reply)
    }
}
