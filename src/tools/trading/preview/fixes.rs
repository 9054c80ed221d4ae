//! Changes that would make a refused proposal pass. Each is offered only after it has passed in the core.

use std::collections::BTreeMap;

use hashpower_core::{
    Action, Exchange, Intent, Market, Order, OrderId, Price, Quantity, Side, TimeInForce, Usdc, Venue, plan,
};
use schemars::JsonSchema;
use serde::Serialize;

use super::Proposal;
use super::conditions::own_conditions;
use super::rules::passive_tick;
use crate::ToolResult;
use crate::read::portfolio::Portfolio;
use crate::wording::counted;

/// Sets of orders tried for cancelling first.
const MAX_CANCEL_TRIALS: usize = 8;

/// One whole way to succeed: do what it says first, then send the order with the values that it gives.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Fix {
    pub description: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub price: Option<Price>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub quantity: Option<Quantity>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time_in_force: Option<TimeInForce>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deposit: Option<Usdc>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cancel: Option<CancelFirst>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CancelFirst {
    pub venue: Venue,
    pub order_ids: Vec<OrderId>,
}

struct Finder<'a> {
    portfolio: &'a Portfolio,
    /// The portfolio's, where a quote's stand-in lacks no margin.
    exchange: &'a Exchange,
    original: &'a Proposal,
    fixes: Vec<Fix>,
}

pub(super) fn find(portfolio: &Portfolio, original: &Proposal) -> ToolResult<Vec<Fix>> {
    let (mut exchange, wallet) = (portfolio.exchange.clone(), portfolio.wallet);
    if !portfolio.has_wallet() {
        exchange.account_mut(wallet).balance = plan::AMPLE;
    }
    let exchange = &exchange;
    let mut finder = Finder { portfolio, exchange, original, fixes: Vec::new() };
    let mut base = original.action.clone();
    base.intents_mut().iter_mut().for_each(|intent| intent.price = passive_tick(intent));
    if finder.offer_instead(&base) {
        return Ok(finder.fixes);
    }
    if let Action::Place(intent) = base {
        let reducible = exchange.account(wallet).reducible(intent.market).abs();
        let wanted = if original.reduce_only {
            intent.quantity.abs().min(reducible).on(intent.quantity.side())
        } else {
            intent.quantity
        };
        let largest = |time_in_force| -> ToolResult<Action> {
            let terms = Intent { quantity: wanted, time_in_force, ..intent };
            Ok(Action::Place(Intent { quantity: plan::largest_quantity(exchange, wallet, &terms)?, ..terms }))
        };
        finder.offer_instead(&largest(intent.time_in_force)?);
        // Queues are read only as far as the order's own limit, so no size at another price could be exact.
        for price in other_prices(exchange, &intent, original.post_only) {
            finder.offer_instead(&Action::Place(Intent { price, ..intent }));
        }
        if intent.time_in_force != TimeInForce::Gtc && !finder.reverts_for_margin(&base) {
            finder.offer_instead(&largest(TimeInForce::Gtc)?);
        }
    }
    if portfolio.has_wallet() {
        finder.offer_deposit(&base)?;
        finder.offer_cancel(&base);
    }
    Ok(finder.fixes)
}

impl Finder<'_> {
    fn offer_instead(&mut self, action: &Action) -> bool {
        *action != self.original.action
            && self.offer(self.exchange, action, format!("Instead, {action}."), Fix::default())
    }

    fn offer_deposit(&mut self, action: &Action) -> ToolResult<()> {
        let (mut funded, wallet) = (self.portfolio.exchange.clone(), self.portfolio.wallet);
        if let Some(deposit) =
            plan::deposit_needed(&funded, wallet, std::slice::from_ref(action))?.filter(|it| !it.is_zero())
        {
            funded.credit(wallet, deposit)?;
            let held = self.portfolio.funds.usdc;
            let lacking =
                if held < deposit { format!(" The wallet holds only {}.", held.dollars()) } else { String::new() };
            let description = format!(
                "Deposit {} first{}. That is just enough now, so add some for the price to move.{lacking}",
                deposit.dollars(),
                self.and_then(action)
            );
            self.offer(&funded, action, description, Fix { deposit: Some(deposit), ..Fix::default() });
        }
        Ok(())
    }

    fn offer_cancel(&mut self, action: &Action) {
        let wallet = self.portfolio.wallet;
        for orders in cancel_candidates(self.portfolio, action).into_iter().take(MAX_CANCEL_TRIALS) {
            let mut cleared = self.portfolio.exchange.clone();
            let Some(first) = orders.first() else { continue };
            if plan::cancel(&orders).iter().any(|cancel| cleared.apply(wallet, cancel).is_err()) {
                continue;
            }
            // Others may rest at a level that was not read, so the cancel cannot be counted on to free its price.
            let (market, side) = (first.market, first.quantity.side());
            if self.portfolio.exchange.book(market).level_count(side) >= Venue::MAX_LEVELS {
                orders.iter().for_each(|order| cleared.load_price(market, side, order.price));
            }
            let description = format!(
                "First cancel {} to {side} in {market}{}.",
                counted(orders.len(), "order"),
                self.and_then(action)
            );
            let cancel =
                CancelFirst { venue: first.market.venue(), order_ids: orders.iter().map(|order| order.id).collect() };
            if self.offer(&cleared, action, description, Fix { cancel: Some(cancel), ..Fix::default() }) {
                return;
            }
        }
    }

    /// Adds the fix if `action` passes on `exchange`, noting how its order differs from the original.
    fn offer(&mut self, exchange: &Exchange, action: &Action, description: String, mut fix: Fix) -> bool {
        let wallet = self.portfolio.wallet;
        let passes = action.intents().iter().all(|intent| self.portfolio.covers(intent))
            && exchange.attempt(wallet, action).verdict.is_ok()
            && own_conditions(exchange, wallet, &Proposal { action: action.clone(), ..*self.original }).is_empty();
        if let ([new], [old]) = (action.intents(), self.original.action.intents()) {
            fix.price = Some(new.price).filter(|price| *price != old.price);
            fix.quantity = Some(new.quantity).filter(|quantity| *quantity != old.quantity);
            fix.time_in_force = Some(new.time_in_force).filter(|kind| *kind != old.time_in_force);
        }
        self.fixes.extend(passes.then_some(Fix { description, ..fix }));
        passes
    }

    /// For prose: the order to send after a first step, if it is not the original.
    fn and_then(&self, action: &Action) -> String {
        if *action == self.original.action { String::new() } else { format!(", then {action}") }
    }

    fn reverts_for_margin(&self, action: &Action) -> bool {
        self.exchange.attempt(self.portfolio.wallet, action).verdict
            == Err(hashpower_core::Revert::InsufficientMarginBalance)
    }
}

/// One tick behind the other side for a post-only order, that side's best price for one that found nothing, and the
/// nearest price already quoted where no new one fits.
fn other_prices(exchange: &Exchange, intent: &Intent, post_only: bool) -> Vec<Price> {
    let (book, side) = (exchange.book(intent.market), intent.quantity.side());
    let best = book.best(side.opposite());
    let crosses = best.is_some_and(|best| side.accepts(intent.price, best));
    let behind = |best: Price| match side {
        Side::Buy => Price::new(best.get().saturating_sub(Price::TICK.get())),
        Side::Sell => Price::new(best.get().saturating_add(Price::TICK.get())),
    };
    let quoted = || book.levels(side).map(|(price, _)| price).find(|price| side.accepts(intent.price, *price));
    let prices = [
        best.filter(|_| post_only && crosses).map(behind),
        best.filter(|_| intent.time_in_force != TimeInForce::Gtc && !crosses),
        (book.level_count(side) >= Venue::MAX_LEVELS).then(quoted).flatten(),
    ];
    prices.into_iter().flatten().filter(|price| *price != intent.price).collect()
}

/// Single orders first, then whole sides: in the traded market the one farthest out, and anywhere the largest.
fn cancel_candidates(portfolio: &Portfolio, action: &Action) -> Vec<Vec<Order>> {
    let mut sides: BTreeMap<(Market, Side), Vec<Order>> = BTreeMap::new();
    for order in portfolio.exchange.orders_of(portfolio.wallet) {
        sides.entry((order.market, order.quantity.side())).or_default().push(*order);
    }
    let value = |order: &Order| order.market.venue().value(order.price, order.quantity.abs()).unwrap_or_default();
    let mut sides: Vec<Vec<Order>> = sides.into_values().collect();
    sides.sort_by_cached_key(|orders| {
        std::cmp::Reverse(orders.iter().fold(0_i128, |sum, it| sum.saturating_add(value(it).get())))
    });
    sides.truncate(MAX_CANCEL_TRIALS / 2 - 1);

    let index = portfolio.conditions.index().unwrap_or_default();
    let traded = |order: &&Order| action.intents().iter().any(|intent| intent.market == order.market);
    let farthest = portfolio
        .exchange
        .orders_of(portfolio.wallet)
        .filter(traded)
        .max_by_key(|order| order.price.get().abs_diff(index.get()));
    let largest = sides.iter().filter_map(|orders| orders.iter().max_by_key(|order| value(order)));
    let singles: Vec<Vec<Order>> = farthest.into_iter().chain(largest).map(|order| vec![*order]).collect();
    singles.into_iter().chain(sides.into_iter().filter(|orders| orders.len() > 1)).collect()
}
