//! The checks made just before each signature. They judge all the steps that remain, not only the next.

use alloy_primitives::{U64, U256};
use hashpower_core::{Action, Revert, Usdc, decimal};
use hashpower_mcp::tools::trading::preview::{Preview, Proposal};
use hashpower_mcp::{ToolError, ToolResult};
use serde_json::json;

use super::adapting::adapt;
use super::allowance::{still_in_flight, uses_allowance};
use super::permission::Judging;
use super::terms::check_terms;
use super::{Executor, Rules, View};
use crate::caller::Caller;
use crate::errors;
use crate::journal::Reserved;
use crate::node::Standing;
use crate::operation::{Call, Operation, Plan, Request, Step};
use crate::policy::{Assessment, Purpose, refusal};
use crate::sender::Fees;
use crate::tracking::stored;
use crate::triggers::TriggerChange;

/// How far an operation has got. The default is its start.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Progress {
    from: usize,
    exit_margin: Usdc,
}

impl Progress {
    pub fn of(operation: &Operation) -> Self {
        let exit_margin = operation.slots.last().map_or(0, |slot| slot.reserved.exit_margin);
        Self { from: operation.next_step, exit_margin: Usdc::new(exit_margin.into()) }
    }
}

/// What to do about the step at `step`, which is past any that have nothing left to do.
#[derive(Debug)]
pub(super) struct Clearance {
    pub step: usize,
    pub verdict: Verdict,
}

#[derive(Debug)]
pub(super) enum Verdict {
    Sign {
        call: Call,
        standing: Standing,
        fees: Fees,
        reserved: Reserved,
    },
    SetTriggers(TriggerChange),
    Done,
    /// The node disagrees with what was just read, as one does that is a block behind or ahead.
    LookAgain(ToolError),
}

impl Executor {
    pub(super) async fn clear(
        &self,
        view: &View,
        request: &Request,
        plan: &Plan,
        Progress { from, exit_margin }: Progress,
    ) -> ToolResult<Clearance> {
        let (agent, rules) = (self.check_caller(request)?, self.rules()?);
        let (step, verdict) = match plan.steps.get(from) {
            None => (from, Verdict::Done),
            Some(Step::Triggers(change)) => {
                self.check_triggers(view, request, agent.as_ref(), change)?;
                (from, Verdict::SetTriggers(change.clone()))
            }
            Some(Step::Sweep(call)) => (from, self.clear_sweep(view, &rules, call.clone()).await?),
            Some(Step::Exchange(planned)) => {
                let in_flight = view.in_flight(&self.sender)?;
                let adapted = adapt(view, &in_flight, plan.actions_from(from), plan.closes)?;
                let step = from + adapted.iter().take_while(|action| action.is_none()).count();
                let actions: Vec<_> = adapted.into_iter().flatten().collect();
                let Some(next) = actions.first() else { return Ok(Clearance { step, verdict: Verdict::Done }) };
                let steps = Assessment::of_rest(view.exchange(), self.wallet(), &in_flight, &actions, exit_margin)
                    .map_err(|revert| errors::would_revert(&revert))?;
                check_terms(view, plan, &steps, &actions)?;
                self.check_ownership(view, &request.caller, &actions)?;
                let judging = Judging { view, request, agent: agent.as_ref(), rules: &rules, steps: &steps };
                self.judge(&judging).await?;
                if !(matches!(planned, Action::Approve { .. }) && uses_allowance(&in_flight)) {
                    (step, self.clear_action(&judging, next, from > 0).await?)
                } else if request.caller == Caller::Watcher {
                    // It comes back by itself, and has triggers to see to meanwhile.
                    return Err(still_in_flight());
                } else {
                    (step, Verdict::LookAgain(still_in_flight()))
                }
            }
        };
        Ok(Clearance { step, verdict })
    }

    async fn clear_action(&self, judging: &Judging<'_>, action: &Action, follows_another: bool) -> ToolResult<Verdict> {
        let Judging { view, request, rules, steps, .. } = *judging;
        let call = Call::of(action, &self.sender.contracts);
        let (standing, mut estimate) = view.quote(&self.sender.node, &call).await?;
        if estimate.is_err() && steps.revert.is_none() && steps.purpose != Purpose::Housekeeping {
            // The two may have seen different blocks.
            estimate = self.sender.node.estimate_at(&call, json!(U64::from(view.block()))).await.unwrap_or(estimate);
        }
        let estimate = match (estimate, &steps.revert) {
            (Err(revert), Some((0, _))) => return Err(self.explain_revert(view, action, revert)),
            (Err(revert), _) if follows_another || steps.purpose == Purpose::Housekeeping => {
                return Ok(Verdict::LookAgain(errors::would_revert(&revert)));
            }
            (Err(revert), _) => return Err(errors::would_revert(&revert)),
            // The chain has the last word on this step, so long as the model gave whole figures to judge.
            (Ok(needed), None | Some((0, Revert::InsufficientMarginBalance))) => needed,
            (Ok(needed), _) if matches!(steps.purpose, Purpose::Housekeeping | Purpose::Exit) => needed,
            (Ok(_), Some((_, revert))) => return Err(errors::would_revert(revert)),
        };
        let fees = Fees::offer(&standing, estimate, rules.policy.gas_cap())?;
        if request.caller != Caller::Watcher {
            let breaches = rules.policy.judge_gas(steps.purpose, &self.usage(view, None)?, fees.most_wei());
            if !breaches.is_empty() {
                return Err(refusal(&breaches));
            }
        }
        self.check_gas_money(&standing, fees)?;
        let reserved = Reserved {
            notional: stored(steps.notional(|order| order.step == 0)?),
            deposit: stored(if let Action::Deposit { amount } = action { *amount } else { Usdc::ZERO }),
            orders: i64::try_from(action.intents().len()).unwrap_or(i64::MAX),
            chain_time: view.time(),
            exit_margin: stored(steps.exit_margin),
            gas_gwei: 0,
        };
        Ok(Verdict::Sign { call, standing, fees, reserved })
    }

    /// The owner's own transfer, to which only the gas price limit applies. ETH is sent less what gas may cost.
    async fn clear_sweep(&self, view: &View, rules: &Rules, mut call: Call) -> ToolResult<Verdict> {
        let (standing, estimate) = view.quote(&self.sender.node, &Call { value: U256::ZERO, ..call.clone() }).await?;
        let estimate = estimate.map_err(|revert| errors::would_revert(&revert))?;
        let fees = Fees::offer(&standing, estimate, rules.policy.gas_cap())?;
        self.check_gas_money(&standing, fees)?;
        call.value = call.value.min(standing.balance_wei.saturating_sub(U256::from(fees.most_wei())));
        if call.value.is_zero() && call.data.is_empty() {
            return Ok(Verdict::Done);
        }
        Ok(Verdict::Sign {
            call,
            standing,
            fees,
            reserved: Reserved { chain_time: view.time(), ..Reserved::default() },
        })
    }

    /// The preview's account of a revert, with the fixes that it has checked.
    fn explain_revert(&self, view: &View, action: &Action, revert: Revert) -> ToolError {
        let (plain, proposal) = (errors::would_revert(&revert), Proposal::plain(action.clone()));
        match Preview::of(&self.context(), &view.portfolio, &proposal, Some(Err(revert))) {
            Ok(preview) if !action.intents().is_empty() => {
                let explained = preview.refusal();
                ToolError { cause: format!("{} {}", plain.cause, explained.cause), ..explained }
            }
            _ => plain,
        }
    }

    fn check_gas_money(&self, standing: &Standing, fees: Fees) -> ToolResult<()> {
        if standing.balance_wei >= U256::from(fees.most_wei()) {
            return Ok(());
        }
        let (held, needed) = (decimal::format(standing.balance_wei, 18), decimal::format(fees.most_wei(), 18));
        let cause = format!("The wallet holds {held} ETH, and gas may cost {needed}.");
        Err(ToolError::new("insufficient_gas", cause, format!("The owner must send ETH to {}.", self.wallet())))
    }
}
