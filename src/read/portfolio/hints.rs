//! What the subgraphs can say while the chain is first asked, to save it rounds. A hint that fails only costs a round.
//!
//! None of it is asked about the wallet, so calls for any number of wallets share the same few replies.

use alloy_primitives::Address;
use futures_util::future::{OptionFuture, join, join_all, join3};
use hashpower_core::plan::Scope;
use hashpower_core::{Market, Order, OrderId, Side, Venue};

use super::request::{Request, TOP_PRICES, USUAL_PRICES};
use crate::read::book::{BookGuess, BookSide, FIRST_ORDERS, SurveySlots, total_size};
use crate::read::subgraphs::digest::Digest;
use crate::read::subgraphs::if_time_allows;
use crate::read::subgraphs::order_ids::unlisted_orders;
use crate::read::subgraphs::queue::{Queue, QueueQuery};
use crate::read::subgraphs::queue_reads::read_queues;
use crate::read::subgraphs::venue::{LevelRow, coming_books};
use crate::read::venue_views::OrderSlot;
use crate::read::{Batch, Holdings, HoldingsReader, Level, Listed, Markets, Reader, SweepLimit};
use crate::upstream::Sharing;
use crate::{Context, ToolError, ToolResult};

const HINTED_DATES: usize = 16;

#[derive(Debug, Default)]
pub(super) struct Hints {
    /// For a close, the wallet's positions and orders.
    pub holdings: Holdings,
    /// Futures orders that the chain would not list in the first round.
    pub unlisted: Vec<(Market, OrderId)>,
    pub books: Vec<(Market, [BookSide; 2])>,
    pub queues: Vec<Queue>,
    /// The subgraphs that were asked and failed.
    pub failures: Vec<(Venue, ToolError)>,
}

impl Hints {
    /// `last_seen` is the wallet's holdings from an earlier call, with which few hints are needed.
    pub(super) async fn read(cx: &Context, request: &Request, last_seen: Option<&Holdings>) -> Self {
        let Some(wallet) = request.wallet else {
            return Self { books: open_books(cx, request).await, ..Self::default() };
        };
        let closes = join_all(Venue::ALL.map(|venue| Self::for_closing(cx, request, wallet, venue, last_seen)));
        // Without the dates, a wallet's futures orders take three rounds to find, and two with these.
        let first_listed = Listed::guess(cx).0.first().copied();
        let wants_unlisted = request.expired_orders || (first_listed.is_none() && last_seen.is_none());
        let unlisted = OptionFuture::from(wants_unlisted.then(|| unlisted_orders(cx, wallet, first_listed)));
        let (closes, unlisted, books) = join3(closes, unlisted, open_books(cx, request)).await;

        let mut hints = Self { books, ..Self::default() };
        match unlisted.transpose() {
            Ok(orders) => hints.unlisted = orders.unwrap_or_default(),
            Err(error) => hints.failures.push((Venue::Futures, error)),
        }
        for (venue, part) in Venue::ALL.into_iter().zip(closes) {
            match part {
                Ok(part) => {
                    hints.holdings.orders.extend(part.holdings.orders);
                    hints.holdings.positions.extend(part.holdings.positions);
                    hints.books.extend(part.queues.iter().map(book_of));
                    hints.queues.extend(part.queues);
                }
                Err(error) => hints.failures.push((venue, error)),
            }
        }
        hints
    }

    /// The queues that the wallet's positions on one venue would close into, and those positions if they are not known.
    async fn for_closing(
        cx: &Context,
        request: &Request,
        wallet: Address,
        venue: Venue,
        last_seen: Option<&Holdings>,
    ) -> ToolResult<Self> {
        let is_on_venue = |scope: Scope| match scope {
            Scope::Account => true,
            Scope::Venue(only) => only == venue,
            Scope::Market(market) => market.venue() == venue,
        };
        let mut hints = Self::default();
        // A request that sweeps every book as well need not know beforehand which are held.
        let sweeps_all = request.sweeps.iter().any(|sweep| matches!(sweep.markets, Markets::Open(Scope::Account, _)));
        if !request.closed_scopes().any(is_on_venue) || (sweeps_all && !request.held_queues) {
            return Ok(hints);
        }
        let Some(last_seen) = last_seen else {
            let digest = if_time_allows(cx, Digest::read(cx, venue)).await?;
            let rows = digest.rows_of(wallet);
            hints.holdings.orders = rows.orders.iter().map(|row| row.order()).collect();
            for session in rows.sessions {
                hints.holdings.positions.entry(session.market()).or_default().quantity = session.net_quantity;
                // A long closes into the bids.
                hints.queues.extend(digest.queue(session.market(), session.net_quantity.side()).cloned());
            }
            return Ok(hints);
        };
        let mut faced = Vec::new();
        for (&market, held) in last_seen.positions.iter().filter(|(market, _)| market.venue() == venue) {
            faced.push(QueueQuery { market, side: held.quantity.side(), worst: None, first: FIRST_ORDERS });
        }
        if request.held_queues && !faced.is_empty() {
            hints.queues = if_time_allows(cx, read_queues(cx, venue, &faced, false)).await?;
        }
        Ok(hints)
    }
}

/// Spends one round on the orders `named`, the wallet's other ids and every book's prices, for a caller who can say
/// which book it needs only once it has seen those orders.
pub(super) async fn warm_up(cx: &Context, wallet: Address, named: &[OrderId]) -> ToolResult<Vec<Order>> {
    let mut batch = Batch::default();
    let mut reader = HoldingsReader::new(cx, wallet, &Venue::ALL);
    let holdings = reader.plan(cx, &mut batch);
    let survey = SurveySlots::plan(cx, &mut batch);
    let mut orders = Vec::new();
    for &id in named {
        orders.extend(Venue::ALL.map(|venue| OrderSlot::plan(cx, &mut batch, venue, id)));
    }
    let lacks_dates = Listed::guess(cx).0.is_empty();
    let futures = lacks_dates.then(|| join(unlisted_orders(cx, wallet, None), futures_books(cx, USUAL_PRICES)));
    let (reply, futures) = join(batch.send(cx, None, Sharing::Fresh), OptionFuture::from(futures)).await;

    let reply = reply?;
    let now_ms = cx.host().now_ms();
    survey.read(cx, &reply)?.remember(cx, now_ms);
    if let Some((unlisted, books)) = futures {
        unlisted.into_iter().flatten().for_each(|(market, id)| reader.suggest(market, id));
        books.into_iter().for_each(|(market, sides)| BookGuess::remember_surveyed(cx, market, sides, now_ms));
    }
    let orders = orders.into_iter().filter_map(|slot| slot.read(&reply).ok());
    let orders: Vec<Order> = orders.filter(|order| order.owner == wallet).collect();
    orders.iter().for_each(|order| reader.suggest(order.market, order.id));
    if reader.read(cx, holdings, &reply)?.is_none() {
        reader.hand_over(cx);
    }
    Ok(orders)
}

/// The futures books that a request sweeps whole, if the chain has not yet listed their dates.
async fn open_books(cx: &Context, request: &Request) -> Vec<(Market, [BookSide; 2])> {
    let any_date = Market::Futures(Default::default());
    let sweeps = request.sweeps.iter().filter(|sweep| matches!(sweep.markets, Markets::Open(..)));
    let depths = sweeps
        .filter(|sweep| sweep.markets.covers(any_date))
        .map(|sweep| if sweep.limit == SweepLimit::TOP { TOP_PRICES } else { USUAL_PRICES });
    match depths.max() {
        Some(depth) if Listed::guess(cx).0.is_empty() => futures_books(cx, depth).await,
        _ => Vec::new(),
    }
}

async fn futures_books(cx: &Context, depth: usize) -> Vec<(Market, [BookSide; 2])> {
    let side = |rows: &[LevelRow]| {
        BookSide::of(rows.iter().map(|row| Level { price: row.price, size: row.total_quantity }).collect())
    };
    let books = if_time_allows(cx, coming_books(cx, HINTED_DATES, depth)).await.unwrap_or_default();
    let dated = books.iter().filter_map(|book| Some((Market::Futures(book.expiration_at?), book)));
    dated.map(|(market, book)| (market, [side(&book.bids), side(&book.asks)])).collect()
}

/// The one side of a book that a queue shows.
fn book_of(queue: &Queue) -> (Market, [BookSide; 2]) {
    let levels = queue.orders.chunk_by(|a, b| a.price == b.price);
    let levels =
        levels.filter_map(|orders| Some(Level { price: orders.first()?.price, size: total_size(orders).ok()? }));
    let side = BookSide::of(levels.collect());
    (queue.market, if queue.side == Side::Buy { [side, BookSide::default()] } else { [BookSide::default(), side] })
}
