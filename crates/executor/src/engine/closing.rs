//! Plans that clients, the terminal and the watcher all make: closing and depositing.

use alloy_primitives::U256;
use hashpower_core::plan::{self, ClosePlan, CloseRequest};
use hashpower_core::{Action, Exchange, Market, Price, Side, Usdc};
use hashpower_mcp::read::portfolio::Funds;
use hashpower_mcp::tools::trading::{Standing, deposit};
use hashpower_mcp::{ToolError, ToolResult};

use super::View;
use crate::errors;
use crate::operation::Plan;
use crate::policy::{Assessment, Policy, Purpose};

/// How far a closing order may reach into the book. Neither way goes past the policy's exit limit.
#[derive(Debug, Clone, Copy)]
pub enum PriceLimit {
    /// This many basis points from the mid.
    FromMid(u32),
    ExitLimit,
}

impl View {
    /// The core's plan for a close, priced within the policy. One that breaks a hedge gets the bound of new risk.
    pub fn close(&self, policy: &Policy, request: CloseRequest, limit: PriceLimit) -> ToolResult<ClosePlan> {
        let exit = self.close_within(request, limit, |market| policy.price_bound_bps(market, true))?;
        match Assessment::of(self.exchange(), self.wallet(), &[], &exit.steps).map(|steps| steps.purpose) {
            Ok(Purpose::NewRisk) => self.close_within(request, limit, |market| policy.price_bound_bps(market, false)),
            _ => Ok(exit),
        }
    }

    /// A sentence on where `action` would leave the liquidation prices, for the owner to weigh.
    pub fn outlook(&self, action: &Action) -> String {
        let standing = Standing::of(&self.exchange().attempt(self.wallet(), action).after, self.wallet());
        standing.map(|standing| format!("Expected afterwards: {}.", standing.liquidation())).unwrap_or_default()
    }

    fn close_within(
        &self,
        request: CloseRequest,
        limit: PriceLimit,
        bound_bps: impl Fn(Market) -> u32,
    ) -> ToolResult<ClosePlan> {
        let price = |exchange: &Exchange, market: Market, side: Side| -> Option<Price> {
            let mark = exchange.mark(market).ok()?.for_side(side.opposite());
            let bound = mark.slipped(side, bound_bps(market)).ok()?.clamp(Price::TICK, Price::MAX);
            let PriceLimit::FromMid(bps) = limit else { return Some(bound) };
            let wanted = exchange.reference_price(market, side)?.slipped(side, bps).ok()?;
            Some(if side.accepts(bound, wanted) { wanted } else { bound })
        };
        plan::close(self.exchange(), self.wallet(), request, price).map_err(|revert| errors::would_revert(&revert))
    }

    /// An exact approval and the deposit. Whether the allowance already covers it is decided only at signing.
    pub fn deposit_steps(&self, amount: Usdc) -> ToolResult<Vec<Action>> {
        deposit::actions(amount, Some(&Funds { allowance: U256::ZERO, ..self.portfolio.funds }))
    }
}

/// The steps of a close, saying what they leave open. It is an error if something should close and nothing can.
pub fn closing_plan(close: ClosePlan) -> ToolResult<Plan> {
    let left: Vec<_> = close
        .unclosed
        .iter()
        .map(|(market, left)| format!("{} of {market}", market.venue().contracts(*left)))
        .collect();
    let why = match close.deposit_needed.filter(|deposit| !deposit.is_zero()) {
        Some(deposit) => format!("closing it needs {} more collateral", deposit.dollars()),
        None => "the book holds no more within the price limit (slippageBps, max_exit_slippage_bps)".to_owned(),
    };
    let closes_some =
        close.steps.iter().any(|step| !step.intents().is_empty() || matches!(step, Action::Settle { .. }));
    let note = match close.blocked_by {
        Some(revert) if !closes_some => return Err(errors::would_revert(&revert)),
        Some(revert) => format!("This leaves {} open: {revert}.", left.join(" and ")),
        None if left.is_empty() && close.steps.is_empty() => "There is nothing to close.".to_owned(),
        None if left.is_empty() => String::new(),
        None if closes_some => format!("This leaves {} open: {why}.", left.join(" and ")),
        None => {
            let cause = format!("Nothing of {} can be closed now: {why}.", left.join(" and "));
            return Err(ToolError::new("cannot_close", cause, "Put that right or wait, and use a new requestId."));
        }
    };
    Ok(Plan { note, closes: true, ..Plan::of(close.steps) })
}
