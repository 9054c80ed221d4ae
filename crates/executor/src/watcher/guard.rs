//! The margin guard: cancel what adds risk, top up, and only if the owner opted in, reduce.

use hashpower_core::exposure::{
    Purpose, adding_risk, deposit_for_distance, liquidation_distance_bps, nearest_after_expiry,
};
use hashpower_core::plan::{self, CloseRequest, Scope};
use hashpower_core::{Action, Exchange, Timestamp, Usdc};

use super::settlement::{as_if_settled, needs_losers};
use crate::engine::{CloseTerms, Executor, PriceLimit, Refusal, Result, View};
use crate::model::Plan;
use crate::policy::{Breach, Limit};

/// Smaller top-ups are not worth their gas.
const LEAST_TOP_UP: Usdc = Usdc::DOLLAR;
/// The guard closes the least of these shares that takes the account out of danger, and failing those, all of it.
const REDUCTIONS_BPS: [u16; 3] = [1_000, 2_500, 5_000];

/// How long before an expiry the guard acts on what that will do to the account.
const LOOK_AHEAD_SECONDS: u64 = 3_600;

/// Whether the guard is on, and liquidation is inside its distance.
///
/// Settling frees margin, which the guard should neither wait for nor pay for.
pub(super) fn is_in_danger(view: &View) -> bool {
    is_inside(&as_if_settled(view), view)
}

pub(super) fn cancel(view: &View) -> Result<Plan> {
    if !is_in_danger(view) {
        return Ok(Plan::default());
    }
    Ok(Plan::of(plan::cancel(&adding_risk(view.exchange(), view.wallet())?)))
}

/// Deposits enough to put liquidation twice the guard's distance away, or as much as the wallet and the limit allow.
pub(super) fn top_up(executor: &Executor, view: &View) -> Result<Plan> {
    let Some(least) = view.policy().guard_distance_bps().filter(|_| is_in_danger(view)) else {
        return Ok(Plan::default());
    };
    let available = top_up_available(executor, view)?;
    let amount = deposit_for_distance(
        &at_its_nearest(&as_if_settled(view), view),
        view.wallet(),
        least.saturating_mul(2),
        available,
    )?;
    Ok(Plan::of(view.deposit_actions(amount.max(LEAST_TOP_UP))?))
}

pub(super) fn reduce(executor: &Executor, view: &View) -> Result<Plan> {
    // A top-up may be on its way, or a cancel may be about to free margin.
    if !view.policy().margin_guard_reduce || !view.pending.is_empty() || !is_in_danger(view) {
        return Ok(Plan::default());
    }
    let terms = |fraction_bps| CloseTerms {
        request: CloseRequest { scope: Scope::Account, fraction_bps },
        limit: PriceLimit::PolicyLimit,
        is_owners: true,
    };
    let is_enough = |share: &u16| view.close(terms(*share)).is_ok_and(|close| !is_inside(&close.after, view));
    let share = REDUCTIONS_BPS.into_iter().find(is_enough).unwrap_or(10_000);
    let mut plan = Plan { reduce_only: true, ..executor.plan_close(view, terms(share))? };
    // A close also settles, and would give up a gain that is waiting for the insurance fund.
    plan.steps.retain(|step| match step.action() {
        Some(Action::Settle { positions }) => !positions.iter().any(|(_, expiry)| needs_losers(view, *expiry)),
        _ => true,
    });
    Ok(plan)
}

/// The most that the guard could deposit now. It is an error if that is next to nothing.
pub(super) fn top_up_available(executor: &Executor, view: &View) -> Result<Usdc> {
    let budget = view.policy().caps.daily_deposit.unwrap_or_default().checked_sub(executor.deposited_net(view)?)?;
    let available = budget.min(view.wallet_usdc());
    if available >= LEAST_TOP_UP {
        return Ok(available);
    }
    let limit = Limit::MaxDailyDepositUsdc;
    let left = budget.max(Usdc::ZERO).dollars();
    let reason = format!("The wallet holds {} of USDC, and {left} is left of {limit}.", view.wallet_usdc().dollars());
    Err(Refusal::Policy { purpose: Purpose::Deposit, breaches: vec![Breach::new(limit, reason)] }.into())
}

/// An account that is left with only a debt has nothing to guard, and without a price nobody can liquidate.
fn is_inside(exchange: &Exchange, view: &View) -> bool {
    let Some(least) = view.policy().guard_distance_bps() else { return false };
    exchange.account(view.wallet()).holdings().next().is_some()
        && liquidation_distance_bps(&at_its_nearest(exchange, view), view.wallet())
            .is_ok_and(|distance| distance.is_some_and(|it| it < least))
}

/// The exchange as it is, or after an expiry that is about to bring liquidation nearer and would leave no time to act.
fn at_its_nearest(exchange: &Exchange, view: &View) -> Exchange {
    let until = Timestamp::new(view.time().get().saturating_add(LOOK_AHEAD_SECONDS));
    let later = nearest_after_expiry(exchange, view.wallet(), until).ok().flatten();
    later.map_or_else(|| exchange.clone(), |later| later.exchange)
}
