//! The largest order and the smallest deposit that pass.

use alloy_primitives::Address;

use crate::compact::sort_by;
use crate::search::{Trial, last_with_slack};
use crate::{Action, Exchange, Execution, Intent, Quantity, Revert, Usdc, Venue, Wide, gas};

/// The largest part of `intent` that would succeed in one transaction, signed like it, or zero. One unit more fails.
pub fn largest_quantity(exchange: &Exchange, wallet: Address, intent: &Intent) -> Result<Quantity, Revert> {
    let side = intent.quantity.side();
    let wanted = intent.quantity.abs();
    let trial = |size: i128| -> Result<Trial, Revert> {
        let action = Action::Place(Intent { quantity: Quantity::new(size).on(side), ..*intent });
        let execution = exchange.attempt(wallet, &action);
        Ok(if gas::fits(execution.gas()) { trial_of(&execution) } else { Trial { passes: false, slack: None } })
    };
    let whole = trial(wanted.get())?;
    if whole.passes || wanted.is_zero() {
        return Ok(intent.quantity);
    }
    let known = whole.slack.map(|slack| (wanted.get(), slack));
    let edge = |passing: Quantity, failing: Quantity| {
        last_with_slack(passing.get(), failing.get(), known, trial).map(Quantity::new)
    };

    // With margin to spare, every size up to some edge passes.
    let account = exchange.account(wallet);
    let has_room = exchange.margins(wallet).is_ok_and(|margins| account.balance >= margins.initial);
    let from_zero = has_room.then(|| edge(Quantity::ZERO, wanted)).transpose()?;

    // Beyond that, an order may pass only near the size that closes the position or flattens the net exposure.
    let per_contract = Venue::Perps.one_contract();
    let net: Wide = account
        .positions()
        .map(|(market, position)| Wide::of(position.quantity) * per_contract / market.venue().one_contract())
        .sum();
    let flattening: Quantity = (-net * intent.market.venue().one_contract() / per_contract).get()?;
    let mut starts = [account.reducible(intent.market), flattening]
        .map(|start| if start.side() == side { start.abs() } else { Quantity::ZERO });
    sort_by(&mut starts, |left, right| right.cmp(left));

    let mut failing = wanted;
    for start in starts.into_iter().filter(|start| from_zero.unwrap_or_default() < *start && *start < wanted) {
        if trial(start.get())?.passes {
            return Ok(edge(start, failing)?.on(side));
        }
        failing = start;
    }
    Ok(from_zero.map_or_else(|| edge(Quantity::ZERO, failing), Ok)?.on(side))
}

/// The least deposit after which `actions` all succeed in turn, or `None` if money is not what they lack.
pub fn deposit_needed(exchange: &Exchange, wallet: Address, actions: &[Action]) -> Result<Option<Usdc>, Revert> {
    let trial = |deposit: i128| -> Result<Trial, Revert> {
        let mut state = exchange.clone();
        state.credit(wallet, Usdc::new(deposit))?;
        let mut tightest = Trial { passes: true, slack: None };
        for action in actions {
            let execution = state.attempt(wallet, action);
            let trial = trial_of(&execution);
            if !trial.passes {
                return Ok(trial);
            }
            tightest.slack = tightest.slack.into_iter().chain(trial.slack).min();
            state = execution.after;
        }
        Ok(tightest)
    };
    if trial(0)?.passes {
        return Ok(Some(Usdc::ZERO));
    }
    let ample = trial(Usdc::AMPLE.get())?;
    if !ample.passes {
        return Ok(None);
    }
    // Enough to end at initial margin. A reducing order can need less, and a loss paid midway more.
    let estimate = Usdc::AMPLE.get().saturating_sub(ample.slack.unwrap_or_default()).clamp(1, Usdc::AMPLE.get());
    let (passing, failing) = match (trial(estimate)?.passes, trial(estimate - 1)?.passes) {
        (true, false) => return Ok(Some(Usdc::new(estimate))),
        (_, true) => (estimate - 1, 0),
        (false, false) => (Usdc::AMPLE.get(), estimate),
    };
    Ok(Some(Usdc::new(last_with_slack(passing, failing, None, trial)?)))
}

/// The verdict, and the balance left above initial margin.
pub(super) fn trial_of(execution: &Execution) -> Trial {
    let Execution { after, sender, verdict, checked_margins, .. } = execution;
    let slack =
        checked_margins.and_then(|margins| after.account(*sender).balance.get().checked_sub(margins.initial.get()));
    Trial { passes: verdict.is_ok(), slack }
}
