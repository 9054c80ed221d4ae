//! What the subgraphs can say while the chain is first asked, to save it rounds. A hint that fails only costs a round.

use alloy_primitives::Address;
use futures_util::future::{OptionFuture, join, join_all, join3};
use hashpower_core::plan::Scope;
use hashpower_core::{Market, Quantity, Side, Venue};

use super::request::{Request, TOP_PRICES, USUAL_PRICES};
use crate::read::book::{BookGuess, BookSide};
use crate::read::subgraphs::closing::closing_rows;
use crate::read::subgraphs::if_time_allows;
use crate::read::subgraphs::queue::Queue;
use crate::read::subgraphs::venue::{LevelRow, coming_books};
use crate::read::subgraphs::wallet::{futures_orders, wallet_rows};
use crate::read::{Batch, Holdings, Level, Listed, Markets, PricesSlot, SweepLimit};
use crate::upstream::Sharing;
use crate::{Context, ToolError, ToolResult};

const HINTED_DATES: usize = 16;

#[derive(Debug, Default)]
pub(super) struct Hints {
    /// The wallet's orders and, for a close, its positions.
    pub holdings: Holdings,
    pub books: Vec<(Market, [BookSide; 2])>,
    pub queues: Vec<Queue>,
    /// The subgraphs that were asked about the wallet and failed.
    pub failures: Vec<(Venue, ToolError)>,
}

impl Hints {
    /// `last_seen` is the wallet's holdings from an earlier call, with which few hints are needed.
    pub(super) async fn read(cx: &Context, request: &Request, last_seen: Option<&Holdings>) -> Self {
        let wallet = request.wallet.map(|wallet| Self::of_wallet(cx, request, wallet, last_seen));
        let (hints, books) = join(OptionFuture::from(wallet), open_books(cx, request)).await;
        let mut hints = hints.unwrap_or_default();
        hints.books.splice(..0, books);
        hints
    }

    async fn of_wallet(cx: &Context, request: &Request, wallet: Address, last_seen: Option<&Holdings>) -> Self {
        let parts = Venue::ALL.map(|venue| Self::of_venue(cx, request, wallet, venue, last_seen));
        let mut hints = Self::default();
        for (venue, part) in Venue::ALL.into_iter().zip(join_all(parts).await) {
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

    async fn of_venue(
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
        // A long closes into the bids.
        let perps_sides = match last_seen {
            Some(last) => Vec::from_iter(last.positions.get(&Market::Perps).map(|held| held.quantity.side())),
            None => Side::BOTH.to_vec(),
        };
        let may_hold = venue == Venue::Futures || !perps_sides.is_empty();
        let closes = request.closed_scopes().any(is_on_venue) && may_hold;

        let mut hints = Self::default();
        let mut orders = Vec::new();
        if closes && (request.held_queues || last_seen.is_none()) {
            let rows = if_time_allows(cx, closing_rows(cx, wallet, venue, &perps_sides)).await?;
            hints.hold(rows.positions);
            hints.queues = rows.queues;
            orders = rows.orders;
        } else if venue == Venue::Futures && (request.expired_orders || last_seen.is_none()) {
            // From cold, a wallet's futures orders take three rounds to find, and two with these.
            orders = if_time_allows(cx, futures_orders(cx, wallet)).await?;
        }
        hints.holdings.orders = orders.iter().map(|row| row.order(wallet)).collect();
        Ok(hints)
    }

    fn hold(&mut self, positions: impl IntoIterator<Item = (Market, Quantity)>) {
        for (market, quantity) in positions {
            self.holdings.positions.entry(market).or_default().quantity = quantity;
        }
    }
}

/// Spends one round on guesses of the wallet's orders and of every book, for a caller who can say which book it needs
/// only once it has seen those orders.
pub(super) async fn warm_up(cx: &Context, wallet: Address) -> ToolResult<()> {
    let mut batch = Batch::default();
    let dates = Listed::plan(cx, &mut batch);
    let perps = PricesSlot::plan(cx, &mut batch, Market::Perps, Venue::MAX_LEVELS);
    let venues = join_all(Venue::ALL.map(|venue| wallet_rows(cx, wallet, venue, None)));
    let (reply, venues, mut books) =
        join3(batch.send(cx, None, Sharing::Fresh), venues, futures_books(cx, USUAL_PRICES)).await;

    let reply = reply?;
    dates.read(cx, &reply)?;
    books.push((Market::Perps, perps.read(&reply)?.map(|prices| BookSide { prices, levels: Vec::new() })));
    for (market, sides) in books {
        BookGuess { sides, planned: None }.remember(cx, market, Venue::MAX_LEVELS);
    }
    for (venue, rows) in Venue::ALL.into_iter().zip(venues) {
        let Ok(rows) = rows else { continue };
        let mut hints = Hints::default();
        hints.hold(rows.sessions.iter().map(|session| (session.market(), session.net_quantity)));
        hints.holdings.orders = rows.orders.iter().map(|row| row.order(wallet)).collect();
        hints.holdings.remember(cx, wallet, venue);
    }
    Ok(())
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
    let levels = queue.orders.chunk_by(|a, b| a.price == b.price).filter_map(|orders| {
        let size = orders.iter().try_fold(Quantity::ZERO, |total, order| total.checked_add(order.quantity.abs()));
        Some(Level { price: orders.first()?.price, size: size.ok()? })
    });
    let side = BookSide::of(levels.collect());
    (queue.market, if queue.side == Side::Buy { [side, BookSide::default()] } else { [BookSide::default(), side] })
}
