//! Changes that would make a refused proposal pass. Each is offered only after it has passed on a copy of the exchange.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::convert::Infallible;

use alloy_primitives::Address;

use super::rules::passive_tick;
use super::{Proposal, unmet_conditions};
use crate::gas::{self, Split};
use crate::search::last_passing;
use crate::{Action, Exchange, Intent, Market, Order, Price, Quantity, Revert, Side, TimeInForce, Usdc, Venue, plan};

/// Sets of orders tried for cancelling first.
const MAX_CANCEL_TRIALS: usize = 8;

/// One whole way to succeed.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Fix {
    /// What to do before sending `action`, if anything.
    pub first: Option<Preparation>,
    /// What to send in place of the proposal. After a preparation, or in parts, it may be the proposal itself.
    pub action: Action,
    /// The transactions that make up `action`, in order. There are several if it is too large for one.
    pub parts: Vec<Action>,
}

/// A transaction that makes room for an order.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Preparation {
    /// The least deposit that is enough.
    Deposit(Usdc),
    /// Orders to cancel, all on one side of one market.
    Cancel(Vec<Order>),
}

/// Ways to make a refused proposal pass, the smallest change first.
///
/// `is_read` says whether `exchange` holds every level that an order could take. No other order is offered.
pub fn fixes(
    exchange: &Exchange,
    wallet: Address,
    proposal: &Proposal,
    is_read: impl Fn(&Intent) -> bool,
) -> Result<Vec<Fix>, Revert> {
    let mut finder = Finder { exchange, wallet, original: proposal, is_read: &is_read, found: Vec::new() };
    let mut on_tick = proposal.action.clone();
    on_tick.intents_mut().iter_mut().for_each(|intent| intent.price = passive_tick(intent));
    if finder.offer_instead(&on_tick) && finder.found.iter().all(|fix| fix.parts.len() == 1) {
        return Ok(finder.found);
    }
    match on_tick {
        Action::Place(intent) => finder.offer_other_terms(intent)?,
        _ => finder.offer_smaller_batch(&on_tick),
    }
    finder.offer_deposit(&on_tick)?;
    finder.offer_cancel(&on_tick);
    if finder.found.is_empty() {
        finder.offer_two_changes(&on_tick)?;
    }
    Ok(finder.found)
}

struct Finder<'a> {
    exchange: &'a Exchange,
    wallet: Address,
    original: &'a Proposal,
    is_read: &'a dyn Fn(&Intent) -> bool,
    found: Vec<Fix>,
}

impl Finder<'_> {
    /// A smaller size, another price, or resting in place of taking.
    fn offer_other_terms(&mut self, intent: Intent) -> Result<(), Revert> {
        self.offer_instead(&self.largest(intent)?);
        // Queues are read only as far as the order's own limit, so no size at another price could be exact.
        for price in other_prices(self.exchange, &intent, self.original.post_only) {
            self.offer_instead(&Action::Place(Intent { price, ..intent }));
        }
        let verdict = self.exchange.attempt(self.wallet, &Action::Place(intent)).verdict;
        if intent.time_in_force != TimeInForce::Gtc && verdict != Err(Revert::InsufficientMarginBalance) {
            self.offer_instead(&self.largest(Intent { time_in_force: TimeInForce::Gtc, ..intent })?);
        }
        Ok(())
    }

    /// As much of `intent` as passes.
    fn largest(&self, intent: Intent) -> Result<Action, Revert> {
        let intent = self.within_position(intent);
        Ok(Action::Place(Intent { quantity: plan::largest_quantity(self.exchange, self.wallet, &intent)?, ..intent }))
    }

    /// Cuts a reduce-only order to what would reduce.
    fn within_position(&self, mut intent: Intent) -> Intent {
        if self.original.reduce_only {
            let reducible = self.exchange.account(self.wallet).reducible(intent.market).abs();
            intent.quantity = intent.quantity.abs().min(reducible).on(intent.quantity.side());
        }
        intent
    }

    /// The most of a batch that one transaction has gas for, and the batch with its taking orders made fillable.
    fn offer_smaller_batch(&mut self, batch: &Action) {
        let fits = |action: &Action| gas::fits(self.exchange.attempt(self.wallet, action).gas());
        let fitting = match gas::split(self.exchange, self.wallet, batch) {
            Split::Whole => None,
            Split::TooLarge { largest } => largest,
            Split::Parts(_) => {
                let orders = batch.intents().len() as i128;
                let Ok(count) = last_passing::<Infallible>(0, orders, |count| Ok(fits(&first_orders(batch, count))));
                (count > 0).then(|| first_orders(batch, count))
            }
        };
        for action in fitting.into_iter().chain([self.fillable(batch)]) {
            self.offer_instead(&action);
        }
    }

    /// The batch with each FOK cut to what the book holds, and each taking order that finds nothing left to rest.
    fn fillable(&self, batch: &Action) -> Action {
        let mut state = self.exchange.clone();
        state.account_mut(self.wallet).balance = Usdc::AMPLE;
        let mut fillable = batch.clone();
        for intent in fillable.intents_mut() {
            let available = state.simulate(self.wallet, intent.market, intent.price, intent.quantity);
            match available.map(|available| available.filled) {
                Ok(Quantity::ZERO) => intent.time_in_force = TimeInForce::Gtc,
                Ok(filled) if intent.time_in_force == TimeInForce::Fok => intent.quantity = filled,
                _ => {}
            }
            state = state.attempt(self.wallet, &Action::Place(*intent)).after;
        }
        fillable
    }

    /// For a proposal that breaks several rules: other terms together, in a smaller size or after a deposit.
    fn offer_two_changes(&mut self, action: &Action) -> Result<(), Revert> {
        let Action::Place(intent) = *action else { return self.offer_deposit(&self.fillable(action)).map(drop) };
        for price in [intent.price].into_iter().chain(other_prices(self.exchange, &intent, self.original.post_only)) {
            for time_in_force in [intent.time_in_force, TimeInForce::Gtc] {
                let changed = self.within_position(Intent { price, time_in_force, ..intent });
                if self.offer_instead(&self.largest(changed)?) || self.offer_deposit(&Action::Place(changed))? {
                    return Ok(());
                }
            }
        }
        Ok(())
    }

    fn offer_instead(&mut self, action: &Action) -> bool {
        let parts = self.in_parts(action);
        parts != [self.original.action.clone()]
            && self.offer(self.exchange, Fix { first: None, action: action.clone(), parts })
    }

    fn offer_deposit(&mut self, action: &Action) -> Result<bool, Revert> {
        let parts = self.in_parts(action);
        let needed = plan::deposit_needed(self.exchange, self.wallet, &parts)?;
        let Some(deposit) = needed.filter(|deposit| !deposit.is_zero()) else { return Ok(false) };
        let mut funded = self.exchange.clone();
        funded.credit(self.wallet, deposit)?;
        Ok(self.offer(&funded, Fix { first: Some(Preparation::Deposit(deposit)), action: action.clone(), parts }))
    }

    /// Cancelling frees margin and room on a book, so it is no use to a proposal that lacks only gas.
    fn offer_cancel(&mut self, action: &Action) {
        let parts = self.in_parts(action);
        if parts.len() > 1 && all_succeed(self.exchange, self.wallet, &parts) {
            return;
        }
        for orders in cancel_candidates(self.exchange, self.wallet, action).into_iter().take(MAX_CANCEL_TRIALS) {
            let Some(cleared) = self.without(&orders) else { continue };
            let fix = Fix { first: Some(Preparation::Cancel(orders)), action: action.clone(), parts: parts.clone() };
            if self.offer(&cleared, fix) {
                return;
            }
        }
    }

    /// The action alone, unless it is too large for one transaction and may be divided.
    fn in_parts(&self, action: &Action) -> Vec<Action> {
        if !gas::fits(self.exchange.attempt(self.wallet, action).gas())
            && let Split::Parts(parts) = gas::split(self.exchange, self.wallet, action)
        {
            return parts;
        }
        vec![action.clone()]
    }

    /// The exchange after `orders` are cancelled.
    fn without(&self, orders: &[Order]) -> Option<Exchange> {
        let mut cleared = self.exchange.clone();
        plan::cancel(orders).iter().try_for_each(|cancel| cleared.apply(self.wallet, cancel).map(drop)).ok()?;
        // Others may rest at a level that was not read, so a cancel cannot be counted on to free its price.
        for order in orders {
            let side = order.quantity.side();
            if self.exchange.book(order.market).level_count(side) >= Venue::MAX_LEVELS {
                cleared.load_price(order.market, side, order.price);
            }
        }
        Some(cleared)
    }

    /// Keeps the fix if its action passes on `prepared`.
    fn offer(&mut self, prepared: &Exchange, fix: Fix) -> bool {
        let changed = self.original.with_action(fix.action.clone());
        let passes = fix.action.intents().iter().all(self.is_read)
            && all_succeed(prepared, self.wallet, &fix.parts)
            && changed.keeps_net_price()
            && unmet_conditions(prepared, self.wallet, &changed).is_empty();
        if passes && !self.found.contains(&fix) {
            self.found.push(fix);
        }
        passes
    }
}

fn all_succeed(exchange: &Exchange, wallet: Address, transactions: &[Action]) -> bool {
    let next = |state: Exchange, action| {
        let run = state.attempt(wallet, action);
        (run.verdict.is_ok() && gas::fits(run.gas())).then_some(run.after)
    };
    transactions.iter().try_fold(exchange.clone(), next).is_some()
}

/// A batch with all its cancels and reductions, and only its first `count` new orders.
fn first_orders(batch: &Action, count: i128) -> Action {
    let mut first = batch.clone();
    if let Action::PlaceBatch { intents, .. } | Action::Update { intents, .. } = &mut first {
        intents.truncate(count.try_into().unwrap_or_default());
    }
    first
}

/// Prices at which a refused order might pass.
fn other_prices(exchange: &Exchange, intent: &Intent, post_only: bool) -> Vec<Price> {
    let book = exchange.book(intent.market);
    let side = intent.quantity.side();
    let best = book.best(side.opposite());
    let crosses = best.is_some_and(|best| side.accepts(intent.price, best));

    let behind_best = best.filter(|_| post_only && crosses).map(|best| match side {
        Side::Buy => Price::new(best.get().saturating_sub(Price::TICK.get())),
        Side::Sell => Price::new(best.get().saturating_add(Price::TICK.get())),
    });
    let at_best = best.filter(|_| intent.time_in_force != TimeInForce::Gtc && !crosses);
    let is_full = book.level_count(side) >= Venue::MAX_LEVELS;
    let quoted = book.levels(side).map(|(price, _)| price).find(|price| is_full && side.accepts(intent.price, *price));
    [behind_best, at_best, quoted].into_iter().flatten().filter(|price| *price != intent.price).collect()
}

/// Single orders first, then whole sides. The singles are the farthest out in the traded market, and each side's largest.
fn cancel_candidates(exchange: &Exchange, wallet: Address, action: &Action) -> Vec<Vec<Order>> {
    let mut sides: BTreeMap<(Market, Side), Vec<Order>> = BTreeMap::new();
    for order in exchange.orders_of(wallet) {
        sides.entry((order.market, order.quantity.side())).or_default().push(*order);
    }
    let value = |order: &Order| order.market.venue().value(order.price, order.quantity.abs()).unwrap_or_default();
    let mut sides: Vec<Vec<Order>> = sides.into_values().collect();
    sides.sort_by_cached_key(|orders| {
        Reverse(orders.iter().fold(0_i128, |sum, order| sum.saturating_add(value(order).get())))
    });
    sides.truncate(MAX_CANCEL_TRIALS / 2 - 1);

    let index = exchange.oracle.last_index().unwrap_or_default();
    let is_traded = |order: &&Order| action.intents().iter().any(|intent| intent.market == order.market);
    let farthest =
        exchange.orders_of(wallet).filter(is_traded).max_by_key(|order| order.price.get().abs_diff(index.get()));
    let largest = sides.iter().filter_map(|orders| orders.iter().max_by_key(|order| value(order)));
    let singles: Vec<Vec<Order>> = farthest.into_iter().chain(largest).map(|order| vec![*order]).collect();
    singles.into_iter().chain(sides.into_iter().filter(|orders| orders.len() > 1)).collect()
}
