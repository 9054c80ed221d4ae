//! From a request to a portfolio: one block's answers, put into an exchange that the core can run.

use std::collections::BTreeSet;

use futures_util::future::join;
use hashpower_core::compact::CollectTree;
use hashpower_core::{Side, Venue};

use super::hints::Hints;
use super::levels::LevelLoader;
use super::own_place::{OwnPlaces, SharedLevel, by_level};
use super::reader::{PortfolioReader, Reading};
use super::reconcile::{max_age, reconcile};
use super::{NOBODY, Portfolio, Request};
use crate::read::bitcoin::large_retarget;
use crate::read::book::{BookRead, Queues, RestingSide};
use crate::read::{Batch, Confirmed, Holdings, Plain, confirm_beside};
use crate::upstream::Sharing;
use crate::{Context, ToolResult};

impl Request {
    /// One chain request when its guesses hold. It succeeds with a stale oracle, a halt or the subgraphs down.
    pub async fn load(&self, cx: &Context) -> ToolResult<Portfolio> {
        Ok(self.load_with(cx, |_| ()).await?.0)
    }

    /// As [`Self::load`], with the caller's own views in the same Multicall.
    pub async fn load_with<S>(
        &self,
        cx: &Context,
        views: impl Fn(&mut Batch) -> S,
    ) -> ToolResult<(Portfolio, Confirmed<S>)> {
        let mut last_seen = self.wallet.and_then(|wallet| Holdings::last_seen(cx, wallet));
        if let Some(holdings) = &mut last_seen {
            holdings.positions.extend(self.known_positions.iter().copied());
        }
        let reader = (PortfolioReader::new(cx, self, last_seen.clone()), Plain::new(views));
        let beside = join(Hints::read(cx, self, last_seen.as_ref()), Queues::read(cx, &self.sweeps));
        let (confirmed, (hints, mut queues)) =
            confirm_beside(cx, Sharing::Fresh, reader, beside, |(reader, _), (hints, _)| reader.learn(cx, hints)).await;
        let Confirmed { value: (reading, slots), reply } = confirmed?;

        hints.queues.into_iter().for_each(|queue| queues.offer(queue));
        hints.failures.iter().for_each(|(venue, _)| queues.note_failure(*venue));
        queues.extend_to(cx, &reading.books, &self.queued_sides(&reading.holdings)).await;
        let mut portfolio = self.assemble(cx, reading, &queues).await?;

        let futures_failure = hints.failures.iter().find(|(venue, _)| *venue == Venue::Futures);
        if let Some((_, error)) = futures_failure.filter(|_| self.expired_orders) {
            portfolio.has_expired_orders = false;
            cx.warn(format!("Orders left at expired dates may be missing; all live ones are here. {}", error.cause));
        }
        portfolio.load_holders(cx, &self.holders_of).await?;
        Ok((portfolio, Confirmed { value: slots, reply }))
    }

    /// The sides of books whose queues this request calls for.
    fn queued_sides(&self, holdings: &Holdings) -> BTreeSet<RestingSide> {
        let held = holdings.positions.iter().map(|(market, position)| (*market, position.quantity.side()));
        let closed = held.filter(|(market, _)| self.held_queues && self.closed_scopes().any(|it| it.covers(*market)));
        Queues::wanted_by(&self.sweeps).into_keys().chain(closed).collect_tree()
    }

    async fn assemble(&self, cx: &Context, reading: Reading, queues: &Queues) -> ToolResult<Portfolio> {
        let Reading { conditions, mut exchange, mut doubts, wallet, holdings, books } = reading;
        let address = wallet.map_or(NOBODY, |wallet| wallet.address);
        exchange.vault.halted = conditions.halted;
        exchange.rules.oracle_max_age = max_age(&conditions);
        exchange.settlement_prices.extend(holdings.settlement_prices.clone());

        let own = by_level(&holdings.orders);
        let shared = SharedLevel::find(&self.sweeps, &books, &own, queues, address);
        let places = &OwnPlaces::read(cx, &shared, conditions.head.number).await;
        let assumes_small_orders = self.assumes_small_orders;
        LevelLoader {
            exchange: &mut exchange,
            wallet: address,
            queues,
            places,
            own,
            assumes_small_orders,
            stand_ins: 0,
        }
        .load(&books)?;
        for (&market, &position) in &holdings.positions {
            exchange.load_position(address, market, position);
        }
        if let Some(wallet) = &wallet {
            wallet.ledger.load(&mut exchange, address)?;
            doubts.extend(reconcile(&mut exchange, wallet, &conditions)?);
        }

        conditions.warn(cx);
        if let Some(Ok(bitcoin)) = &conditions.bitcoin {
            large_retarget(bitcoin, exchange.shocks).into_iter().for_each(|warning| cx.warn(warning));
        }
        let first_unread =
            |book: &BookRead| Side::BOTH.map(|side| ((book.market, side), book.unreached(side).first().copied()));
        Ok(Portfolio {
            head: conditions.head,
            conditions,
            exchange,
            wallet: address,
            funds: wallet.map(|wallet| wallet.funds).unwrap_or_default(),
            doubts,
            has_expired_orders: true,
            has_all_holders: true,
            first_unread: books.iter().flat_map(first_unread).collect_tree(),
            others_read: BTreeSet::new(),
        })
    }
}
