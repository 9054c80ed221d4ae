//! The one Multicall behind a portfolio, and the guesses that it rests on.

use std::collections::{BTreeMap, BTreeSet};

use std::sync::Arc;

use futures_util::future::join;
use hashpower_core::{Exchange, Market, Order, OrderId, Quantity, Schedule, Side, Venue};

use super::{Limit, Markets, Request};
use crate::read::book::{BookProbe, BookRead, BookSide, ProbeSlots, Reach};
use crate::read::parameters::ParameterSlots;
use crate::read::subgraphs::venue::{LevelRow, Levels, coming_books};
use crate::read::subgraphs::wallet::{futures_order_hints, wallet_rows};
use crate::read::wallet::{WalletRead, WalletSlots};
use crate::read::{
    Batch, Conditions, ConditionsReader, ConditionsSlots, ExpiriesSlot, Holdings, HoldingsReader, HoldingsSlots, Level,
    Listed, Reader, Reply,
};
use crate::{Context, ToolResult};

/// Prices a side that cover the usual slippage, for the first look at a book.
const USUAL_PRICES: usize = 32;
const TOP_PRICES: usize = 4;
const HINTED_DATES: usize = 16;

pub(super) type OrderHints = Option<ToolResult<Vec<(Market, OrderId)>>>;

/// Everything that one block said.
pub(super) struct Reading {
    pub conditions: Conditions,
    /// With its parameters, oracle and dates, and as yet no orders or accounts.
    pub exchange: Exchange,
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
    books: BTreeMap<Market, ProbeSlots>,
}

impl PortfolioReader {
    pub(super) fn new(cx: &Context, request: &Request) -> Self {
        let mut reader = Self {
            request: request.clone(),
            conditions: ConditionsReader::new(cx),
            holdings: request.wallet.map(|wallet| HoldingsReader::new(cx, wallet, &Venue::ALL)),
            last_holdings: request.wallet.and_then(|wallet| cx.recall(wallet)),
            listed: Listed::guess(cx),
            books: BTreeMap::new(),
        };
        if let Some(holdings) = &mut reader.holdings {
            request.known_orders.iter().for_each(|(market, id)| holdings.suggest(*market, *id));
        }
        reader.probe_listed(cx);
        reader
    }

    /// A wallet's futures orders take three rounds to find from cold, and two with the subgraph's help.
    pub(super) fn order_hints<'a>(&self, cx: &'a Context) -> impl Future<Output = OrderHints> + use<'a> {
        let wallet = self.request.wallet.filter(|_| self.request.expired_orders || self.last_holdings.is_none());
        async move { Some(futures_order_hints(cx, wallet?).await) }
    }

    /// The same for books whose dates are not known yet. Hints that fail to come only cost a round.
    pub(super) fn book_hints<'a>(&self, cx: &'a Context) -> impl Future<Output = Vec<Levels>> + use<'a> {
        let any_date = Market::Futures(Default::default());
        let sweeps_dates = self.request.sweeps.iter().any(|sweep| !matches!(sweep.markets, Markets::One(..)));
        let depth = Some(self.prices_to_list(any_date).min(USUAL_PRICES))
            .filter(|depth| sweeps_dates && *depth > 1 && self.listed.0.is_empty());
        async move {
            let Some(depth) = depth else { return Vec::new() };
            coming_books(cx, HINTED_DATES, depth).await.unwrap_or_default()
        }
    }

    /// The same for the holdings to be closed, which say what side of each book to read, and how deep.
    pub(super) fn holding_hints<'a>(&self, cx: &'a Context) -> impl Future<Output = Option<Arc<Holdings>>> + use<'a> {
        let closes = self.request.sweeps.iter().any(|sweep| matches!(sweep.markets, Markets::Held(_)));
        let wallet = self.request.wallet.filter(|_| closes && self.last_holdings.is_none());
        async move {
            let (owner, mut holdings) = (wallet?, Holdings::default());
            let venues = join(wallet_rows(cx, owner, Venue::Futures, None), wallet_rows(cx, owner, Venue::Perps, None));
            for rows in <[_; 2]>::from(venues.await).into_iter().flatten() {
                for session in rows.sessions {
                    let market = session.expiration_at.map_or(Market::Perps, Market::Futures);
                    holdings.positions.entry(market).or_default().quantity = session.net_quantity;
                }
                for row in rows.orders {
                    let quantity = row.quantity.on(if row.is_buy { Side::Buy } else { Side::Sell });
                    holdings.orders.push(Order { id: row.id, owner, market: row.market(), price: row.price, quantity });
                }
            }
            Some(Arc::new(holdings))
        }
    }

    pub(super) fn learn(&mut self, cx: &Context, orders: &OrderHints, books: &[Levels], held: Option<Arc<Holdings>>) {
        self.last_holdings = self.last_holdings.take().or(held);
        if let (Some(holdings), Some(Ok(orders))) = (&mut self.holdings, orders) {
            orders.iter().for_each(|(market, id)| holdings.suggest(*market, *id));
        }
        let side = |rows: &[LevelRow]| BookSide {
            prices: rows.iter().map(|row| row.price).collect(),
            levels: rows.iter().map(|row| Level { price: row.price, size: row.total_quantity }).collect(),
        };
        for book in books {
            let Some(market) = book.expiration_at.map(Market::Futures) else { continue };
            let reaches = self.reaches(market);
            if let Some(probe) = self.probe(cx, market).filter(|probe| probe.is_cold()) {
                probe.aim(cx, &[side(&book.bids), side(&book.asks)], &reaches);
            }
        }
    }

    fn probe_listed(&mut self, cx: &Context) {
        let named = self.request.sweeps.iter().filter_map(|sweep| match sweep.markets {
            Markets::One(market, _) => Some(market),
            _ => None,
        });
        let markets: BTreeSet<Market> =
            self.listed.0.iter().copied().map(Market::Futures).chain(named).chain([Market::Perps]).collect();
        self.books.retain(|market, _| markets.contains(market));
        for market in markets {
            self.probe(cx, market);
        }
    }

    /// The perpetual's best prices are always read, since funding follows them.
    fn probe(&mut self, cx: &Context, market: Market) -> Option<&mut BookProbe> {
        let listed = self.prices_to_list(market);
        if (listed > 1 || market == Market::Perps) && !self.books.contains_key(&market) {
            self.books.insert(market, BookProbe::new(cx, market, listed, &self.reaches(market)));
        }
        self.books.get_mut(&market)
    }

    fn prices_to_list(&self, market: Market) -> usize {
        let several = if self.request.counts_levels { Venue::MAX_LEVELS } else { USUAL_PRICES };
        let wanted = self.request.sweeps.iter().filter_map(|sweep| {
            let (is_named, prices) = match sweep.markets {
                // Whether an order can rest depends on the number of levels.
                Markets::One(named, _) => (named == market, Venue::MAX_LEVELS),
                Markets::Open(scope, _) | Markets::Held(scope) => (scope.covers(market), several),
            };
            is_named.then_some(if sweep.limit == Limit::TOP { TOP_PRICES } else { prices })
        });
        wanted.max().unwrap_or(1)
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
        let expiries: BTreeSet<_> = self.listed.0.iter().copied().chain(held).collect();
        PortfolioSlots {
            conditions: self.conditions.plan(cx, batch),
            dates: Listed::plan(cx, batch),
            parameters: ParameterSlots::plan(cx, batch, expiries.into_iter()),
            wallet: self.request.wallet.map(|wallet| WalletSlots::plan(cx, batch, wallet)),
            holdings: self.holdings.plan(cx, batch),
            books: self.books.iter().map(|(market, probe)| (*market, probe.plan(cx, batch))).collect(),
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
        slots.parameters.read(reply, &mut exchange)?;
        let wallet = slots.wallet.map(|slots| slots.read(reply)).transpose()?;
        if let Some(wallet) = &wallet {
            cx.remember(wallet.address, Holdings::clone(&holdings));
        }
        Ok(Some(Reading { conditions, exchange, wallet, holdings, books }))
    }
}
