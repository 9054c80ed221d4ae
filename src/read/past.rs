//! The part of a wallet's past that only the subgraphs hold, asked for in a way that any number of wallets can afford.
//!
//! A quiet instance asks about the wallet itself. A busy one takes the wallet's rows from a reply that covers every
//! wallet, unless the chain shows that the wallet has changed since, or that rows are missing.

use std::sync::Arc;

use alloy_primitives::Address;
use futures_util::future::{OptionFuture, join, join_all};
use hashpower_core::hedge::{Carried, PositionChange};
use hashpower_core::{Order, OrderId, Venue};

use super::subgraphs::digest::Digest;
use super::subgraphs::liquidations::{LiquidationRows, liquidations};
use super::subgraphs::order_ids::unlisted_orders;
use super::subgraphs::wallet::{WalletRows, wallet_rows};
use super::subgraphs::{Asking, if_time_allows, position_changes};
use super::{Conditions, ConditionsReader, Holdings, HoldingsReader, Listed, Portfolio, confirm_beside};
use crate::upstream::Sharing;
use crate::{Context, ToolResult};

/// What was asked beside the chain's first round.
#[derive(Debug)]
enum Early<T> {
    Own(ToolResult<T>),
    Shared(Arc<Digest>),
}

impl<T> Early<T> {
    /// The digest if it is wanted, and otherwise `own`, as also when the subgraph rejects the digest's query.
    async fn ask(cx: &Context, venue: Venue, wants_digest: bool, own: impl Future<Output = ToolResult<T>>) -> Self {
        match OptionFuture::from(wants_digest.then(|| Digest::read(cx, venue))).await {
            Some(Ok(digest)) => Self::Shared(digest),
            Some(Err(outage)) if outage.retryable => Self::Own(Err(outage)),
            _ => Self::Own(own.await),
        }
    }
}

/// What a wallet holds, and the history of those orders and positions on each venue asked for.
#[derive(Debug)]
pub struct HoldingsWithPast {
    pub conditions: Conditions,
    pub holdings: Holdings,
    pub rows: Vec<ToolResult<WalletRows>>,
}

impl HoldingsWithPast {
    /// With `story`, also what became of that order, which is always asked anew.
    pub async fn read(cx: &Context, wallet: Address, venues: &[Venue], story: Option<OrderId>) -> ToolResult<Self> {
        let ask = |venue: Venue| async move {
            let wants_digest = story.is_none() && cx.is_busy(venue.into()).await;
            let early = Early::ask(cx, venue, wants_digest, wallet_rows(cx, wallet, venue, story, Asking::Anew));
            // The digest leaves out market makers' orders, those at expired dates included.
            let unlisted = (wants_digest && venue == Venue::Futures)
                .then(|| unlisted_orders(cx, wallet, Listed::guess(cx).0.first().copied()));
            join(early, OptionFuture::from(unlisted)).await
        };

        let readers = (ConditionsReader::new(cx), HoldingsReader::new(cx, wallet, venues));
        let beside = join_all(venues.iter().copied().map(ask).collect::<Vec<_>>());
        let (chain, asked) = confirm_beside(cx, Sharing::Fresh, readers, beside, |(_, reader), asked| {
            for (early, unlisted) in asked {
                if let Early::Own(Ok(rows)) = early {
                    rows.orders.iter().for_each(|row| reader.suggest(row.market(), row.id));
                }
                unlisted.iter().flatten().flatten().for_each(|(market, id)| reader.suggest(*market, *id));
            }
        })
        .await;
        let (conditions, holdings) = chain?.value;
        if let Some(error) = asked.iter().find_map(|(_, unlisted)| unlisted.as_ref()?.as_ref().err()) {
            cx.warn(format!("Orders left at expired dates may be missing; all live ones are here. {}", error.cause));
        }

        let checked =
            venues.iter().zip(asked).map(|(venue, (early, _))| checked_rows(cx, wallet, *venue, early, &holdings));
        let rows = join_all(checked.collect::<Vec<_>>()).await;
        Ok(Self { conditions, holdings, rows })
    }
}

async fn checked_rows(
    cx: &Context,
    wallet: Address,
    venue: Venue,
    early: Early<WalletRows>,
    holdings: &Holdings,
) -> ToolResult<WalletRows> {
    let rows = match early {
        Early::Own(rows) => return rows,
        Early::Shared(digest) => digest.rows_of(wallet),
    };
    let has_order = |order: &Order| rows.orders.iter().any(|row| row.order() == *order);
    let has_orders = holdings.orders.iter().filter(|order| order.market.venue() == venue).all(has_order);
    let has_positions =
        holdings.positions.iter().filter(|(market, _)| market.venue() == venue).all(|(market, held)| {
            rows.sessions.iter().any(|session| (session.market(), session.net_quantity) == (*market, held.quantity))
        });
    let changed_at = Holdings::changed_at(cx, wallet, venue);
    if has_orders && has_positions && rows.indexed.number >= changed_at {
        return Ok(rows);
    }
    if_time_allows(cx, wallet_rows(cx, wallet, venue, None, Asking::After(changed_at, Sharing::Shared))).await
}

/// A wallet's newest liquidations on one venue, as asked for beside a read of its holdings.
#[derive(Debug)]
pub struct Liquidations {
    wallet: Address,
    venue: Venue,
    first: usize,
    early: Early<LiquidationRows>,
}

impl Liquidations {
    pub async fn ask(cx: &Context, wallet: Address, venue: Venue, first: usize) -> Self {
        let own = liquidations(cx, wallet, venue, first, Asking::Anew);
        let early = Early::ask(cx, venue, cx.is_busy(venue.into()).await, own).await;
        Self { wallet, venue, first, early }
    }

    /// At least the newest `first` of each kind. Call it once the holdings are read, since a liquidation changes them.
    pub async fn checked(self, cx: &Context) -> ToolResult<LiquidationRows> {
        let Self { wallet, venue, first, early } = self;
        let changed_at = Holdings::changed_at(cx, wallet, venue);
        let shared = match early {
            Early::Own(rows) => return rows,
            Early::Shared(digest) => digest.liquidations_of(wallet).filter(|rows| rows.indexed.number >= changed_at),
        };
        let asking = Asking::After(changed_at, Sharing::Shared);
        match shared {
            Some(rows) => Ok(rows),
            None => if_time_allows(cx, liquidations(cx, wallet, venue, first, asking)).await,
        }
    }
}

/// The changes to a wallet's futures positions, asked anew.
///
/// It is empty if it cannot be read. That explains none of the wallet's shorts, so a plan marks each as a gap.
pub async fn futures_changes(cx: &Context, wallet: Address) -> Vec<PositionChange> {
    position_changes::newest(cx, wallet, Asking::Anew).await.unwrap_or_default()
}

/// A wallet's [`futures_changes`], as asked for beside a read of its portfolio.
#[derive(Debug, Default)]
pub struct FuturesChanges {
    changes: Vec<PositionChange>,
    /// The block that they go up to, if they are the wallet's part of the whole venue's.
    shared_at: Option<u64>,
}

impl FuturesChanges {
    pub async fn ask(cx: &Context, wallet: Option<Address>) -> Self {
        let Some(wallet) = wallet else { return Self::default() };
        if !cx.is_busy(Venue::Futures.into()).await {
            return Self { changes: futures_changes(cx, wallet).await, shared_at: None };
        }
        let shared = position_changes::among_everyones(cx, wallet).await;
        shared.map(|(block, changes)| Self { changes, shared_at: Some(block) }).unwrap_or_default()
    }

    /// Enough of them to explain the portfolio's shorts, if the subgraph has that many.
    pub async fn checked(self, cx: &Context, portfolio: &Portfolio) -> Vec<PositionChange> {
        let Some(block) = self.shared_at else { return self.changes };
        let account = portfolio.exchange.account(portfolio.wallet);
        let explains = |changes: &[PositionChange]| {
            let mut markets = account.positions().map(|(market, _)| market);
            Carried::from_history(changes, account).is_ok_and(|it| markets.all(|market| it.result_in(market).is_some()))
        };
        let has_no_short = explains(&[]);
        let changed_at = Holdings::changed_at(cx, portfolio.wallet, Venue::Futures);
        if has_no_short || (block >= changed_at && explains(&self.changes)) {
            return self.changes;
        }
        let asking = Asking::After(changed_at, Sharing::Lasting);
        position_changes::newest(cx, portfolio.wallet, asking).await.unwrap_or_default()
    }
}
