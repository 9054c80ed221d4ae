//! What a list of steps would do to the account.

use alloy_primitives::Address;

use super::distance::{is_nearer, liquidation_distance_bps};
use super::measures::{after, cost_against_mark, fillable_orders, gross_position, resting_notional, sizes_by_side};
use super::orders::without_new_orders;
use crate::{Action, Exchange, Intent, Overflow, Price, Quantity, Revert, Side, TimeInForce, Usdc, Venue, Wide};

/// What a list of steps is for, which decides the limits that apply to it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// Cancels, shrinks or settles.
    Housekeeping,
    /// Places orders that only reduce positions, and ends with no more initial margin than it began with.
    Exit,
    /// Takes collateral out of the vault.
    Withdrawal,
    /// Only adds collateral.
    Deposit,
    /// Places any other order.
    NewRisk,
}

/// What bears on a list of steps beside the state of the exchange.
#[derive(Debug, Clone, Copy, Default)]
pub struct Circumstances<'a> {
    /// Signed, but not in the exchange. Each may or may not land.
    pub in_flight: &'a [Action],
    /// The [`Assessment::exit_margin`] of the whole exit that these steps are the rest of. Closing one leg of a hedge
    /// can bring margin below where the whole exit ends.
    pub exit_margin: Usdc,
    /// Counts orders within their positions as an exit even if they raise margin, as closing one leg of a hedge does.
    pub may_raise_margin: bool,
    /// The steps are a kept hedge's own roll, which sells two contracts for one across a halving.
    pub is_kept_roll: bool,
}

/// One new order among the steps.
#[derive(Debug, Clone, Copy)]
pub struct AssessedOrder {
    /// The order itself.
    pub intent: Intent,
    /// The step that places it.
    pub step: usize,
    /// The mark that its price is measured against.
    pub mark: Price,
    /// At its limit price, or for a sale at what it would fetch if that is more.
    pub notional: Usdc,
    /// Its [`cost_against_mark`].
    pub cost: Usdc,
    /// Opposite to the position, and within it after resting and in-flight orders.
    pub within_position: bool,
    /// If it takes all that is inside its limit and then rests, the last price taken. With an empty book, the mark.
    pub rests_beyond: Option<Price>,
}

/// A list of steps, in the terms that limits use.
#[derive(Debug, Clone)]
pub struct Assessment {
    /// What the steps are for.
    pub purpose: Purpose,
    /// Their new orders.
    pub orders: Vec<AssessedOrder>,
    /// What they deposit in all.
    pub deposit: Usdc,
    /// The initial margin that an exit must end within. Zero for any other purpose.
    pub exit_margin: Usdc,
    /// The notional of the resting orders that the steps take off the book.
    pub freed: Usdc,
    /// The largest [`gross_position`] that any step leaves. Zero unless the steps add risk.
    pub position: Usdc,
    /// What the orders that already rest or are in flight could cost against the mark. Zero unless the steps add risk.
    pub committed_cost: Usdc,
    /// Whether they only move a position between markets: all fill whole or not at all, and neither the net nor the
    /// gross size grows, unless in a kept hedge's own roll.
    pub is_roll: bool,
    /// Whether every order takes, and leaves either no position or nothing more to take at its limit.
    pub takes_all_it_can: bool,
    /// How near the nearer liquidation price could be afterwards, if there is one and the steps trade or withdraw.
    pub liquidation_distance_bps: Option<u64>,
    /// Whether that is nearer than it is now. Known only for an exit or a roll.
    pub nears_liquidation: bool,
    /// The first step that the model expects to revert, and why.
    pub revert: Option<(usize, Revert)>,
    /// The exchange afterwards.
    pub after: Exchange,
}

impl Assessment {
    /// Runs `steps` for the wallet on a copy of the exchange.
    pub fn of(
        exchange: &Exchange,
        wallet: Address,
        circumstances: Circumstances<'_>,
        steps: &[Action],
    ) -> Result<Self, Revert> {
        let in_flight = circumstances.in_flight;
        let mut state = exchange.clone();
        let mut orders = Vec::new();
        let mut revert = None;
        let mut margin_before = None;
        for (step, action) in steps.iter().enumerate() {
            if !action.intents().is_empty() {
                margin_before.get_or_insert(state.margins(wallet)?.initial.max(circumstances.exit_margin));
                orders.extend(assess_orders(&state, wallet, in_flight, step, action)?);
            }
            revert = revert.or(advance(&mut state, wallet, action).map(|reason| (step, reason)));
        }

        let deposit = sum(steps.iter().map(|step| match step {
            Action::Deposit { amount } => *amount,
            _ => Usdc::ZERO,
        }))?;
        let only_reduces = deposit.is_zero() && orders.iter().all(|order| order.within_position);
        let purpose = match margin_before {
            Some(_) if only_reduces && circumstances.may_raise_margin => Purpose::Exit,
            Some(before) if only_reduces && state.margins(wallet)?.initial <= before => Purpose::Exit,
            Some(_) => Purpose::NewRisk,
            None if steps.iter().any(|step| matches!(step, Action::Withdraw { .. })) => Purpose::Withdrawal,
            None if steps.iter().any(|step| step.venue().is_none()) => Purpose::Deposit,
            None => Purpose::Housekeeping,
        };

        let cleared = after(exchange, wallet, &steps.iter().filter_map(without_new_orders).collect::<Vec<_>>());
        let resting = |exchange| resting_notional(exchange, wallet, |_| true);
        let mut assessment = Self {
            purpose,
            deposit,
            exit_margin: margin_before.filter(|_| purpose == Purpose::Exit).unwrap_or_default(),
            freed: resting(exchange)?.checked_sub(resting(&cleared)?)?,
            position: Usdc::ZERO,
            committed_cost: Usdc::ZERO,
            is_roll: purpose == Purpose::NewRisk && is_roll(exchange, &state, wallet, circumstances, &orders)?,
            takes_all_it_can: orders.iter().all(|order| takes_all_it_can(&state, wallet, &order.intent)),
            liquidation_distance_bps: None,
            nears_liquidation: false,
            orders,
            revert,
            after: state,
        };
        if purpose == Purpose::NewRisk {
            assessment.position = largest_position(&cleared, wallet, in_flight, &assessment.orders)?;
            assessment.committed_cost = committed_cost(&cleared, wallet, in_flight)?;
        }
        assessment.measure_distance(exchange, wallet, in_flight, steps)?;
        Ok(assessment)
    }

    /// The notional of the orders that `include` picks.
    pub fn notional(&self, include: impl Fn(&AssessedOrder) -> bool) -> Result<Usdc, Overflow> {
        sum(self.orders.iter().filter(|order| include(order)).map(|order| order.notional))
    }

    /// The most that the orders could cost against the mark. One order's gain offsets another's loss only in a roll,
    /// where both are sure to fill.
    pub fn cost(&self) -> Result<Usdc, Overflow> {
        let counted = |order: &AssessedOrder| if self.is_roll { order.cost } else { order.cost.max(Usdc::ZERO) };
        Ok(sum(self.orders.iter().map(counted))?.max(Usdc::ZERO))
    }

    /// The book may refill before an IOC lands, so what it cannot take now counts too.
    fn measure_distance(
        &mut self,
        exchange: &Exchange,
        wallet: Address,
        in_flight: &[Action],
        steps: &[Action],
    ) -> Result<(), Revert> {
        let at_most = match self.purpose {
            Purpose::Housekeeping | Purpose::Deposit => return Ok(()),
            Purpose::Exit => with_takers_filled(exchange, &self.after, wallet, &self.orders)?,
            Purpose::NewRisk | Purpose::Withdrawal => {
                let mut at_most = exchange.clone();
                for action in in_flight.iter().chain(steps) {
                    advance(&mut at_most, wallet, &left_resting(action));
                }
                at_most
            }
        };
        self.liquidation_distance_bps = liquidation_distance_bps(&self.after, wallet)?;
        if at_most.account(wallet) != self.after.account(wallet) {
            let distances = [self.liquidation_distance_bps, liquidation_distance_bps(&at_most, wallet)?];
            self.liquidation_distance_bps = distances.into_iter().flatten().min();
        }
        if self.liquidation_distance_bps.is_some() && (self.purpose == Purpose::Exit || self.is_roll) {
            let now = liquidation_distance_bps(exchange, wallet)?;
            self.nears_liquidation = is_nearer(self.liquidation_distance_bps, now);
        }
        Ok(())
    }
}

/// Runs an action, and returns why it would revert. The margin check comes last, so the figures of an order that fails
/// only that are complete, and are kept.
fn advance(state: &mut Exchange, wallet: Address, action: &Action) -> Option<Revert> {
    let execution = state.attempt(wallet, action);
    if matches!(execution.verdict, Ok(()) | Err(Revert::InsufficientMarginBalance)) {
        *state = execution.after;
    }
    execution.verdict.err()
}

fn left_resting(action: &Action) -> Action {
    let mut action = action.clone();
    action.intents_mut().iter_mut().for_each(|intent| intent.time_in_force = TimeInForce::Gtc);
    action
}

/// `state`, had each IOC or FOK order of an exit filled whole, with what the book lacked at its limit.
fn with_takers_filled(
    before: &Exchange,
    state: &Exchange,
    wallet: Address,
    orders: &[AssessedOrder],
) -> Result<Exchange, Revert> {
    let takers = || orders.iter().map(|order| &order.intent).filter(|intent| intent.time_in_force != TimeInForce::Gtc);
    let mut filled = state.clone();
    for ((market, side), size) in sizes_by_side(takers())? {
        let held = |exchange: &Exchange| exchange.account(wallet).position(market).quantity;
        let unfilled = size.checked_sub(held(state).checked_sub(held(before))?.abs())?;
        if let Some(intent) = takers().find(|intent| intent.market == market).filter(|_| unfilled > Quantity::ZERO) {
            filled.assume_fill(wallet, market, intent.price, unfilled.on(side))?;
        }
    }
    Ok(filled)
}

fn assess_orders(
    state: &Exchange,
    wallet: Address,
    in_flight: &[Action],
    step: usize,
    action: &Action,
) -> Result<Vec<AssessedOrder>, Revert> {
    let state = after(state, wallet, without_new_orders(action).as_slice());
    let mut sizes = sizes_by_side(in_flight.iter().flat_map(Action::intents))?;
    let assess = |intent: &Intent| {
        let Intent { market, price, quantity, .. } = *intent;
        let size = sizes.entry((market, quantity.side())).or_default();
        *size = size.checked_add(quantity.abs())?;
        let above_limit = state.walk(market, price, quantity).fold(Wide::ZERO, |total, (maker, size)| {
            total + (Wide::of(maker.price) - price).positive_part() * size.abs()
        });
        let notional = (above_limit + Wide::of(price) * quantity.abs()) / market.venue().one_contract();
        let mark = state.mark(market)?.for_side(quantity.side().opposite());
        Ok(AssessedOrder {
            intent: *intent,
            step,
            mark,
            notional: notional.get()?,
            cost: cost_against_mark(&state, intent)?,
            within_position: state.account(wallet).is_reducing(market, size.on(quantity.side())),
            rests_beyond: rests_beyond(&state, intent, mark)?,
        })
    };
    action.intents().iter().map(assess).collect()
}

fn rests_beyond(state: &Exchange, intent: &Intent, mark: Price) -> Result<Option<Price>, Overflow> {
    let Intent { market, price, quantity, time_in_force } = *intent;
    if time_in_force != TimeInForce::Gtc {
        return Ok(None);
    }
    let mut left = quantity.abs();
    let mut last_taken = None;
    for (maker, size) in state.walk(market, price, quantity) {
        left = left.checked_sub(size.abs())?;
        last_taken = Some(maker.price);
    }
    let any_price = if quantity.side() == Side::Buy { Price::MAX } else { Price::TICK };
    let is_book_empty = state.walk(market, any_price, quantity).next().is_none();
    Ok(last_taken.or(is_book_empty.then_some(mark)).filter(|_| !left.is_zero()))
}

/// A step's FOK orders fill together, so they count only by where they end.
fn largest_position(
    cleared: &Exchange,
    wallet: Address,
    in_flight: &[Action],
    orders: &[AssessedOrder],
) -> Result<Usdc, Revert> {
    let (all_or_none, others): (Vec<&AssessedOrder>, Vec<_>) =
        orders.iter().partition(|order| order.intent.time_in_force == TimeInForce::Fok);
    let in_flight = in_flight.iter().flat_map(Action::intents).copied();
    let possible: Vec<Intent> = in_flight.chain(others.iter().map(|order| order.intent)).collect();
    let mut largest = Usdc::ZERO;
    for step in orders.chunk_by(|one, next| one.step == next.step).filter_map(|orders| Some(orders.first()?.step)) {
        let so_far = all_or_none.iter().filter(|order| order.step <= step);
        let certain: Vec<Intent> = so_far.map(|order| order.intent).collect();
        largest = largest.max(gross_position(cleared, wallet, &certain, &possible)?);
    }
    Ok(largest)
}

fn committed_cost(cleared: &Exchange, wallet: Address, in_flight: &[Action]) -> Result<Usdc, Revert> {
    let resting = fillable_orders(cleared, wallet).map(|order| Intent::from(*order));
    let mut total = Usdc::ZERO;
    for intent in resting.chain(in_flight.iter().flat_map(Action::intents).copied()) {
        total = total.checked_add(cost_against_mark(cleared, &intent)?.max(Usdc::ZERO))?;
    }
    Ok(total)
}

fn is_roll(
    before: &Exchange,
    after: &Exchange,
    wallet: Address,
    circumstances: Circumstances<'_>,
    orders: &[AssessedOrder],
) -> Result<bool, Overflow> {
    if orders.len() < 2 || orders.iter().any(|order| order.intent.time_in_force != TimeInForce::Fok) {
        return Ok(false);
    }
    // In millionths of a contract, on both venues.
    let total = |exchange: &Exchange, count: fn(Quantity) -> Quantity| {
        let sizes = exchange.account(wallet).positions().map(|(market, position)| {
            Wide::of(count(position.quantity)) * Venue::Perps.one_contract() / market.venue().one_contract()
        });
        sizes.sum::<Wide>().get::<Quantity>().map(Quantity::abs)
    };
    let has_traded = before.account(wallet) != after.account(wallet);
    let net_grows = total(after, |size| size)? > total(before, |size| size)?;
    let gross_grows = total(after, Quantity::abs)? > total(before, Quantity::abs)?;
    Ok(has_traded && (circumstances.is_kept_roll || !(net_grows || gross_grows)))
}

fn takes_all_it_can(after: &Exchange, wallet: Address, intent: &Intent) -> bool {
    let is_flat = after.account(wallet).position(intent.market).quantity.is_zero();
    let has_emptied_book = after.walk(intent.market, intent.price, intent.quantity).next().is_none();
    intent.time_in_force != TimeInForce::Gtc && (is_flat || has_emptied_book)
}

fn sum(mut amounts: impl Iterator<Item = Usdc>) -> Result<Usdc, Overflow> {
    amounts.try_fold(Usdc::ZERO, Usdc::checked_add)
}
