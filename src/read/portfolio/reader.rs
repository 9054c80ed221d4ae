//! The one Multicall behind a portfolio, and the guesses that it rests on.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use hashpower_core::compact::CollectTree;
use hashpower_core::{Exchange, Market, Quantity, Schedule, Venue};

use super::hints::Hints;
use super::request::Request;
use crate::read::book::{BookProbe, BookRead, Reach};
use crate::read::parameters::ParameterSlots;
use crate::read::wallet::{WalletRead, WalletSlots};
use crate::read::{
    Batch, BookSlots, Conditions, ConditionsReader, ConditionsSlots, ExpiriesSlot, Holdings, HoldingsReader,
    HoldingsSlots, Listed, Markets, Reader, Reply,
};
use crate::{Context, ToolResult};

/// Everything that one block said.
pub(super) struct Reading {
    pub conditions: Conditions,
    /// With its parameters, oracle and dates, and as yet no orders or accounts.
    pub exchange: Exchange,
    /// Why the exchange's rules may not be the chain's.
    pub doubts: Vec<String>,
    pub wallet: Option<WalletRead>,
    pub holdings: Arc<Holdings>,
    pub books: Vec<BookRead>,
}

pub(super) struct PortfolioReader {
    request: Request,
    conditions: ConditionsReader,
    holdings: Option<HoldingsReader>,
    /// The wallet's holdings when they were last confirmed, which may be long ago, or else the subgraphs' word for them.
    last_holdings: Option<Arc<Holdings>>,
    listed: Listed,
    books: BTreeMap<Market, BookProbe>,
}

pub(super) struct PortfolioSlots {
    conditions: ConditionsSlots,
    dates: ExpiriesSlot,
    parameters: ParameterSlots,
    wallet: Option<WalletSlots>,
    holdings: Option<HoldingsSlots>,
    books: BTreeMap<Market, BookSlots>,
}

impl PortfolioReader {
    pub(super) fn new(cx: &Context, request: &Request, last_seen: Option<Holdings>) -> Self {
        let mut reader = Self {
            request: request.clone(),
            conditions: ConditionsReader::new(cx).with_bitcoin(),
            holdings: request.wallet.map(|wallet| HoldingsReader::new(cx, wallet, &Venue::ALL)),
            last_holdings: last_seen.map(Arc::new),
            listed: Listed::guess(cx),
            books: BTreeMap::new(),
        };
        if let Some(holdings) = &mut reader.holdings {
            request.known_orders.iter().for_each(|(market, id)| holdings.suggest(*market, *id));
            holdings.include(&request.known_dates);
        }
        reader.probe_listed(cx);
        reader
    }

    pub(super) fn learn(&mut self, cx: &Context, hints: &Hints) {
        self.last_holdings.get_or_insert_with(|| Arc::new(hints.holdings.clone()));
        if let Some(holdings) = &mut self.holdings {
            hints.holdings.orders.iter().for_each(|order| holdings.suggest(order.market, order.id));
            hints.unlisted.iter().for_each(|(market, id)| holdings.suggest(*market, *id));
        }
        // The perpetual's prices come with the first round.
        for (market, sides) in hints.books.iter().filter(|(market, _)| *market != Market::Perps) {
            let reaches = self.reaches(*market);
            if let Some(probe) = self.probe(cx, *market).filter(|probe| probe.is_cold()) {
                probe.aim(sides, &reaches);
            }
        }
    }

    fn probe_listed(&mut self, cx: &Context) {
        let named = self.request.sweeps.iter().filter_map(|sweep| match sweep.markets {
            Markets::One(market, _) => Some(market),
            _ => None,
        });
        let markets: BTreeSet<Market> =
            self.listed.0.iter().copied().map(Market::Futures).chain(named).chain([Market::Perps]).collect_tree();
        self.books.retain(|market, _| markets.contains(market));
        for market in markets {
            self.probe(cx, market);
        }
    }

    /// The perpetual's best prices are always read, since funding follows them.
    fn probe(&mut self, cx: &Context, market: Market) -> Option<&mut BookProbe> {
        let listed = self.request.prices_to_list(market);
        if (listed > 1 || market == Market::Perps) && !self.books.contains_key(&market) {
            self.books.insert(market, BookProbe::new(cx, market, listed, &self.reaches(market)));
        }
        self.books.get_mut(&market)
    }

    /// What the request could take from one book.
    fn reaches(&self, market: Market) -> Vec<Reach> {
        let holdings = self.last_holdings.as_deref();
        let held = holdings.and_then(|holdings| holdings.positions.get(&market)).map(|position| position.quantity);
        let reaches = self.request.sweeps.iter().filter_map(|sweep| {
            let (side, size) = match sweep.markets {
                Markets::One(named, side) => (named == market).then_some((side, sweep.size))?,
                Markets::Open(scope, side) => scope.covers(market).then_some((side, sweep.size))?,
                Markets::Held(scope) => {
                    held.filter(|_| scope.covers(market)).map(|it| (it.side().opposite(), Some(it.abs())))?
                }
            };
            // The wallet's own orders may be cancelled first, so they do not count as depth.
            let own = holdings.iter().flat_map(|holdings| &holdings.orders);
            let own = own.filter(|order| order.market == market && order.quantity.side() != side);
            let size = size.map(|size| {
                Quantity::new(own.fold(size.get(), |total, order| total.saturating_add(order.quantity.abs().get())))
            });
            Some(Reach { side, limit: sweep.limit, size })
        });
        reaches.collect()
    }
}

impl Reader for PortfolioReader {
    type Slots = PortfolioSlots;
    type Output = Reading;

    fn plan(&self, cx: &Context, batch: &mut Batch) -> PortfolioSlots {
        let held = self.holdings.iter().flat_map(HoldingsReader::expiries);
        let expiries: BTreeSet<_> = self.listed.0.iter().copied().chain(held).collect_tree();
        PortfolioSlots {
            conditions: self.conditions.plan(cx, batch),
            dates: Listed::plan(cx, batch),
            parameters: ParameterSlots::plan(cx, batch, expiries.into_iter()),
            wallet: self.request.wallet.map(|wallet| WalletSlots::plan(cx, batch, wallet)),
            holdings: self.holdings.plan(cx, batch),
            books: self.books.iter().map(|(market, probe)| (*market, probe.plan(cx, batch))).collect_tree(),
        }
    }

    fn read(&mut self, cx: &Context, mut slots: PortfolioSlots, reply: &Reply) -> ToolResult<Option<Reading>> {
        let conditions = self.conditions.read(cx, slots.conditions, reply)?;
        let holdings = self.holdings.read(cx, slots.holdings, reply)?.map(|read| Arc::new(read.unwrap_or_default()));
        self.last_holdings = holdings.clone().or(self.last_holdings.take());
        self.listed = slots.dates.read(cx, reply)?;
        self.probe_listed(cx);

        let mut books = Vec::new();
        for market in self.books.keys().copied().collect::<Vec<_>>() {
            let reaches = self.reaches(market);
            if let Some((probe, slots)) = self.books.get_mut(&market).zip(slots.books.remove(&market)) {
                books.extend(probe.read(cx, slots, reply, &reaches)?);
            }
        }
        let Some((conditions, holdings)) = conditions.zip(holdings) else { return Ok(None) };
        if books.len() < self.books.len() || !self.listed.0.iter().all(|date| slots.parameters.has_mark(*date)) {
            return Ok(None);
        }

        let mut exchange = Exchange::new(cx.config().contracts, reply.head.time);
        exchange.oracle = conditions.oracle()?;
        exchange.schedule = Schedule::Listed(self.listed.0.as_slice().into());
        let doubts = slots.parameters.load(reply, &mut exchange)?;
        let wallet = slots.wallet.map(|slots| slots.read(reply)).transpose()?;
        Ok(Some(Reading { conditions, exchange, doubts, wallet, holdings, books }))
    }
}
