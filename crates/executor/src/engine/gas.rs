//! Gas as part of the verdict: fitting steps under the cap on one transaction, paying for them, and keeping enough
//! ETH back to get out.

use alloy_primitives::Address;
use hashpower_core::exposure::{Assessment, Purpose, without_new_orders};
use hashpower_core::gas::{self, Split};
use hashpower_core::{Action, Exchange, Intent, Quantity, TimeInForce, Wide};

use super::error::{Refusal, Result};
use super::executor::Executor;
use super::view::View;
use crate::chain::{Estimate, GasPrices};
use crate::model::{Call, Lane, Plan, Wei};
use crate::sender::GasOffer;

/// Closing a position against ten resting orders, and cancelling one order.
const GAS_TO_CLOSE: u64 = 1_500_000;
const GAS_TO_CANCEL: u64 = 80_000;
/// Gas tends to be dear just when the market moves.
const EXIT_PRICE_FACTOR: u64 = 2;
/// Enough for a few dozen transactions at Base's usual prices.
const LOW_GAS: Wei = Wei::from_gwei(200_000);
/// The largest all-or-none order that fits is found to within one part in this many.
const SIZE_STEPS: u32 = 64;

/// What bounds a transaction's gas, beside its price and the wallet's ETH.
#[derive(Debug, Clone, Copy)]
pub(super) enum Payer<'a> {
    Unbounded,
    /// The day's budget, and the ETH that it would take to get out after these steps.
    Budget(&'a Assessment),
}

impl Executor {
    pub(super) fn fees(
        &self,
        view: &View,
        prices: GasPrices,
        estimate: Estimate,
        gas_limit: u64,
        payer: Payer,
    ) -> Result<GasOffer> {
        let policy = view.policy();
        let gets_out = matches!(payer, Payer::Unbounded);
        if let Some(breach) = policy.judge_gas_price(prices.total, gets_out) {
            return Err(Refusal::Policy { purpose: Purpose::Housekeeping, breaches: vec![breach] }.into());
        }
        let offer = GasOffer::offer(prices, gas_limit, estimate.l1_fee, policy.gas_cap(gets_out));
        let held = view.wallet_eth();
        let mut kept_back = Wei::ZERO;
        let mut spendable = held;
        if let Payer::Budget(assessment) = payer {
            let breaches = policy.judge_gas_budget(assessment.purpose, self.gas_used(view, None)?, offer.most());
            if !breaches.is_empty() {
                return Err(Refusal::Policy { purpose: assessment.purpose, breaches }.into());
            }
            kept_back = cost_of_exits(&assessment.after, view.wallet(), prices.total);
            let promised: Wei = view.pending.iter().map(|pending| pending.reserved.gas).sum();
            spendable = held.saturating_sub(kept_back).saturating_sub(promised);
        }
        let needed = prices.total.times(estimate.gas).saturating_add(estimate.l1_fee);
        let too_little = Refusal::InsufficientGas { wallet: view.wallet(), held, needed, kept_back };
        Ok(offer.affordable_with(spendable, prices, estimate).ok_or(too_little)?)
    }

    /// Refuses before the first step if a later one is all or none and does not fit.
    ///
    /// The books are read without their queues, so only the node knows how many orders a trade would meet.
    pub(super) async fn check_later_steps_fit(&self, lane: Lane, later: &[Action]) -> Result<()> {
        for action in later.iter().filter(|action| is_all_or_none(action)) {
            if !self.node.in_lane(lane).fits_in_a_transaction(&Call::of(action, &self.contracts())).await? {
                return Err(self.too_much_gas(lane, action).await?.into());
            }
        }
        Ok(())
    }

    /// The refusal of an action that cannot be split, with the largest like it that the node says fits.
    pub(super) async fn too_much_gas(&self, lane: Lane, action: &Action) -> Result<Refusal> {
        let mut largest = None;
        let mut fitting = 0;
        let mut too_large = SIZE_STEPS;
        while is_all_or_none(action) && too_large - fitting > 1 {
            let share = fitting.midpoint(too_large);
            let smaller = scaled(action, share)?;
            if self.node.in_lane(lane).fits_in_a_transaction(&Call::of(&smaller, &self.contracts())).await? {
                fitting = share;
                largest = Some(smaller);
            } else {
                too_large = share;
            }
        }
        Ok(Refusal::TooMuchGas { largest })
    }
}

impl View {
    /// What `call` takes, given the gas that the node says it needs.
    pub(super) fn estimate(&self, gas: u64, call: &Call) -> Estimate {
        Estimate { gas, l1_fee: self.l1_fees.of(call) }
    }

    /// A sentence for the owner, if the wallet's ETH may not be enough to get out with gas at `price`.
    pub fn low_gas_warning(&self, price: Option<Wei>) -> Option<String> {
        let needed = cost_of_exits(self.exchange(), self.wallet(), price.unwrap_or_default());
        let held = self.wallet_eth();
        let consequence = match held < needed {
            true => format!("cancelling and closing everything may cost {}", needed.eth()),
            false => "without ETH it cannot even cancel".to_owned(),
        };
        (held < needed.max(LOW_GAS))
            .then(|| format!("Gas is low: {} holds {} ETH, and {consequence}.", self.wallet(), held.eth()))
    }
}

/// Splits the steps from `first` on wherever the core can tell that one is too large.
pub(super) fn split_by_model(view: &View, plan: &mut Plan, first: usize) -> Result<()> {
    let mut state = view.exchange().clone();
    let mut steps = Vec::new();
    for step in plan.steps.iter().skip(first) {
        let Some(action) = step.action() else {
            steps.push(step.clone());
            continue;
        };
        match gas::split(&state, view.wallet(), action) {
            Split::Whole => steps.push(step.clone()),
            Split::Parts(parts) => steps.extend(parts.into_iter().map(|part| step.with_action(part))),
            Split::TooLarge { largest } => return Err(Refusal::TooMuchGas { largest }.into()),
        }
        let _ = state.apply(view.wallet(), action);
    }
    plan.steps.splice(first.., steps);
    Ok(())
}

/// Whether the node's estimate is under the cap, with room for late orders if the action could be split to make it.
pub(super) fn fits_with_room(needed: u64, action: &Action) -> bool {
    let has_room = gas::limit(needed, action) < gas::TRANSACTION_CAP;
    gas::fits(needed) && (has_room || is_all_or_none(action))
}

/// Splits a step that the node finds too large. Returns `false` if it cannot be split.
pub(super) fn halve_step(plan: &mut Plan, place: usize) -> bool {
    let Some(step) = plan.steps.get(place).cloned() else { return false };
    let Some(parts) = step.action().and_then(halves) else { return false };
    plan.steps.splice(place..=place, parts.into_iter().map(|part| step.with_action(part)));
    true
}

fn halves(action: &Action) -> Option<Vec<Action>> {
    let venue = action.venue().filter(|_| !is_all_or_none(action))?;
    let orders = match *action.intents() {
        [] => return None,
        [intent] => {
            let half = Quantity::new(intent.quantity.get() / 2);
            let rest = intent.quantity.checked_sub(half).ok().filter(|_| !half.is_zero())?;
            [half, rest].map(|quantity| Action::Place(Intent { quantity, ..intent }))
        }
        ref intents => {
            let (first, second) = intents.split_at(intents.len() / 2);
            [first, second].map(|intents| Action::PlaceBatch { venue, intents: intents.to_vec() })
        }
    };
    Some(without_new_orders(action).into_iter().chain(orders).collect())
}

fn is_all_or_none(action: &Action) -> bool {
    action.intents().iter().any(|intent| intent.time_in_force == TimeInForce::Fok)
}

/// The action with each order at `share` in [`SIZE_STEPS`] of its size, but never at nothing.
fn scaled(action: &Action, share: u32) -> Result<Action> {
    let mut smaller = action.clone();
    for intent in smaller.intents_mut() {
        let size: Quantity = (Wide::of(intent.quantity.abs()) * share / SIZE_STEPS).get()?;
        intent.quantity = size.max(Quantity::new(1)).on(intent.quantity.side());
    }
    Ok(smaller)
}

fn cost_of_exits(exchange: &Exchange, wallet: Address, price: Wei) -> Wei {
    // A market with only resting orders may hold a position by the time it matters.
    let markets = exchange.account(wallet).holdings().count() as u64;
    let orders = exchange.orders_of(wallet).count() as u64;
    price.times(EXIT_PRICE_FACTOR).times(markets * GAS_TO_CLOSE + orders * GAS_TO_CANCEL)
}
