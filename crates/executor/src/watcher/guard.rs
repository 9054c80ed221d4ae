//! The margin guard: alert, cancel what adds risk, top up, and only if the owner opted in, reduce.

use alloy_primitives::Address;
use hashpower_core::plan::{self, CloseRequest, Scope};
use hashpower_core::search::last_passing;
use hashpower_core::{Action, Exchange, Order, Revert, Side, Usdc};
use hashpower_mcp::{ToolError, ToolResult};

use super::Watcher;
use crate::engine::{Books, PriceLimit, View, closing_plan};
use crate::errors;
use crate::operation::Plan;
use crate::policy::Policy;
use crate::policy::assessment::{after, liquidation_distance_bps};

/// Smaller top-ups are not worth their gas.
const LEAST_TOP_UP: Usdc = Usdc::new(1_000_000);
/// The guard closes the least of these shares that takes the account out of danger.
const REDUCTIONS_BPS: [u16; 4] = [1_000, 2_500, 5_000, 10_000];

impl Watcher<'_> {
    pub(super) async fn guard_margin(&self, view: &View, policy: &Policy) -> ToolResult<()> {
        let wallet = view.wallet();
        let least = policy.margin_guard_distance_bps.filter(|_| policy.margin_guard).map(u64::from);
        let unset = "margin_guard is on, but margin_guard_distance_bps is not set, so it does nothing.";
        self.conditions.set("guard_unset", (policy.margin_guard && least.is_none()).then(|| unset.to_owned()));
        let Some(least) = least else {
            self.conditions.set("margin_low", None);
            return Ok(());
        };
        // Without a price nothing can be measured, and nobody can liquidate.
        let Ok(danger) = danger_to(view.exchange(), wallet, least) else { return Ok(()) };
        let alert =
            |distance| format!("A liquidation price is {distance} bps from the mark, inside the guard's {least}.");
        self.conditions.set("margin_low", danger.map(alert));
        if danger.is_none() {
            return Ok(());
        }

        let is_in_danger = |exchange: &Exchange| danger_to(exchange, wallet, least).map(|danger| danger.is_some());
        let if_in_danger = |view: &View, plan: &dyn Fn() -> ToolResult<Plan>| {
            if is_in_danger(view.exchange())? { plan() } else { Ok(Plan::default()) }
        };
        if !adding_risk(view.exchange(), wallet)?.is_empty() {
            let plan = |view: &View| {
                if_in_danger(view, &|| Ok(Plan::of(plan::cancel(&adding_risk(view.exchange(), wallet)?))))
            };
            self.perform("guard_cancel", "", Books::None, plan).await;
        }
        let top_up = |view: &View| self.top_up(view, policy, least.saturating_mul(2));
        let failure = self.perform("guard_top_up", "", Books::None, |view| if_in_danger(view, &|| top_up(view))).await;
        let deposits_revert = failure.is_some_and(|error| error.code == errors::WOULD_REVERT);

        if policy.margin_guard_reduce {
            let reduce = |view: &View| {
                // A top-up may be on its way or only delayed, or a cancel may be about to free margin.
                let is_last_resort = view.pending.is_empty() && (deposits_revert || top_up(view).is_err());
                for fraction_bps in REDUCTIONS_BPS.into_iter().filter(|_| is_last_resort) {
                    let request = CloseRequest { scope: Scope::Account, fraction_bps };
                    let close = view.close(policy, request, PriceLimit::ExitLimit)?;
                    if fraction_bps == 10_000 || !is_in_danger(&close.after)? {
                        return Ok(Plan { reduce_only: true, ..closing_plan(close)? });
                    }
                }
                Ok(Plan::default())
            };
            let plan = |view: &View| if_in_danger(view, &|| reduce(view));
            self.perform("guard_reduce", "", Books::Closing(Scope::Account), plan).await;
        }
        Ok(())
    }

    /// Deposits enough to put liquidation `target` away, or as much as the wallet and the deposit limit allow.
    fn top_up(&self, view: &View, policy: &Policy, target: u64) -> ToolResult<Plan> {
        let (exchange, wallet) = (view.exchange(), view.wallet());
        let budget =
            policy.caps.daily_deposit.unwrap_or_default().checked_sub(self.executor.usage(view, None)?.deposited)?;
        let available = budget.min(view.wallet_usdc());
        if available < LEAST_TOP_UP {
            let (held, left) = (view.wallet_usdc().dollars(), budget.max(Usdc::ZERO).dollars());
            let cause = format!("The wallet holds {held} of USDC, and {left} is left of max_daily_deposit_usdc.");
            return Err(ToolError::new(errors::POLICY_REFUSED, cause, "Add collateral, or reduce the position."));
        }
        let is_enough = |amount: i128| {
            let funded = after(exchange, wallet, &[Action::Deposit { amount: Usdc::new(amount) }]);
            Ok::<_, Revert>(liquidation_distance_bps(&funded, wallet)?.is_none_or(|distance| distance >= target))
        };
        let amount = if is_enough(available.get())? {
            Usdc::new(last_passing(available.get(), 0, is_enough)?)
        } else {
            available
        };
        Ok(Plan::of(view.deposit_steps(amount.max(LEAST_TOP_UP))?))
    }
}

/// The distance to liquidation, if it is under `least`. An account that is left with only a debt has nothing to guard.
fn danger_to(exchange: &Exchange, wallet: Address, least: u64) -> Result<Option<u64>, Revert> {
    let holds_any = exchange.account(wallet).holdings().next().is_some();
    Ok(liquidation_distance_bps(exchange, wallet)?.filter(|distance| holds_any && *distance < least))
}

/// Every resting order but those that would only close a position and cost no margin.
fn adding_risk(exchange: &Exchange, wallet: Address) -> Result<Vec<Order>, Revert> {
    let (maintenance, mut risky) = (exchange.margins(wallet)?.maintenance, Vec::new());
    for (market, holding) in exchange.account(wallet).holdings() {
        for side in Side::BOTH {
            let is_here = |order: &&Order| order.market == market && order.quantity.side() == side;
            let orders: Vec<Order> = exchange.orders_of(wallet).filter(is_here).copied().collect();
            let (held, size) = (holding.position.quantity, holding.resting(side).size);
            let only_closes = size.on(side).opposes(held) && size <= held.abs();
            if !only_closes
                || after(exchange, wallet, &plan::cancel(&orders)).margins(wallet)?.maintenance < maintenance
            {
                risky.extend(orders);
            }
        }
    }
    Ok(risky)
}
