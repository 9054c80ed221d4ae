//! The checks made just before each signature. They judge all the steps that remain, not only the next.

use alloy_primitives::U256;
use hashpower_core::exposure::{Assessment, Circumstances, Purpose};
use hashpower_core::preview::Proposal;
use hashpower_core::{Action, Revert, Usdc, gas};
use hashpower_mcp::ToolError;
use hashpower_mcp::trade::Preview;

use super::adapting::{adapt, deduct_fills};
use super::error::{Error, Refusal, Result};
use super::executor::Executor;
use super::gas::{Payer, fits_with_room, halve_step, split_by_model};
use super::permission::Judgement;
use super::planning::WRITE_TOOLS;
use super::terms::check_terms;
use super::turns::uses_allowance;
use super::view::View;
use crate::chain::{Estimate, GasVerdict, WalletState};
use crate::model::{Call, Caller, JobChange, Operation, Plan, Request, Reserved, Step, TriggerChange};
use crate::sender::GasOffer;

/// Enough to bring any order down to the few resting ones that fit in a transaction.
const MAX_HALVINGS: usize = 24;

/// How far an operation has got.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Progress {
    pub next_step: usize,
    pub has_traded: bool,
    /// Whether this call has waited for an audit already.
    pub has_audited: bool,
    exit_margin: Usdc,
}

impl Progress {
    pub fn at_start(has_audited: bool) -> Self {
        Self { has_audited, ..Self::default() }
    }

    pub fn of(operation: &Operation, has_audited: bool) -> Self {
        Self {
            has_audited,
            next_step: operation.next_step,
            has_traded: operation.mined_orders().next().is_some(),
            exit_margin: operation.transactions.last().map_or(Usdc::ZERO, |last| last.reserved.exit_margin),
        }
    }
}

#[derive(Debug)]
pub(super) enum StepDecision {
    Sign(Box<Signing>),
    SetTriggers(TriggerChange),
    SetJob(Box<JobChange>),
    /// No step has anything left to do.
    Done,
    /// The node disagrees with what was just read, as one does that is a block behind or ahead.
    LookAgain(Refusal),
    /// The judgement rests on inferences that the logs or the subgraphs could correct.
    AuditFirst,
}

#[derive(Debug)]
pub(super) struct Signing {
    /// Its index in the plan, after skipping steps that have nothing left to do.
    pub step: usize,
    pub call: Call,
    /// How many of the wallet's transactions the node has seen mined.
    pub mined: u64,
    pub fees: GasOffer,
    pub reserved: Reserved,
}

/// The steps that remain, as they would be signed now.
struct Remaining {
    /// Where in the plan the first is.
    step: usize,
    actions: Vec<Action>,
    assessment: Assessment,
}

impl Executor {
    /// Decides on the next step. It may shrink or split the steps of `plan` that have not been signed.
    pub(super) async fn decide(
        &self,
        view: &View,
        request: &Request,
        plan: &mut Plan,
        progress: Progress,
    ) -> Result<StepDecision> {
        self.check_caller(request)?;
        match plan.steps.get(progress.next_step) {
            None if plan.closes && progress.next_step == 0 => nothing_to_close(view),
            None => Ok(StepDecision::Done),
            Some(Step::Triggers(change)) => {
                self.check_triggers(view, &request.caller, change)?;
                Ok(StepDecision::SetTriggers(change.clone()))
            }
            Some(Step::Job(change)) => {
                self.check_job_change(view, &request.caller, change)?;
                Ok(StepDecision::SetJob(change.clone()))
            }
            Some(Step::Hyperliquid(_)) => {
                Err(Error::Chain(ToolError::internal("This operation is carried on by the other venue.").into()))
            }
            Some(Step::Transfer(call)) => self.decide_transfer(view, request, progress.next_step, call.clone()).await,
            Some(Step::Exchange(_) | Step::Trim(_)) => {
                deduct_fills(view, plan, progress.next_step)?;
                split_by_model(view, plan, progress.next_step)?;
                self.decide_on_exchange(view, request, plan, progress).await
            }
        }
    }

    async fn decide_on_exchange(
        &self,
        view: &View,
        request: &Request,
        plan: &mut Plan,
        progress: Progress,
    ) -> Result<StepDecision> {
        let in_flight = view.in_flight()?;
        for _ in 0..MAX_HALVINGS {
            let Some(remaining) = remaining(view, request, plan, &in_flight, progress)? else {
                let is_untouched_close = plan.closes && progress.next_step == 0 && request.caller != Caller::Watcher;
                return if is_untouched_close { nothing_to_close(view) } else { Ok(StepDecision::Done) };
            };
            let Remaining { step, actions, assessment } = &remaining;
            check_terms(view, plan, progress.next_step, assessment, actions)?;
            self.check_ownership(view, &request.caller, plan.steps.get(*step..).unwrap_or_default())?;
            if assessment.purpose == Purpose::NewRisk && !assessment.is_roll && !progress.has_traded {
                self.refresh_loss_on_hyperliquid(view).await?;
            }
            if self.judge(view, request, assessment, progress.has_traded, progress.has_audited)?
                == Judgement::AuditFirst
            {
                return Ok(StepDecision::AuditFirst);
            }
            // A transaction that outlived its turn may still change the allowance.
            let is_approval =
                matches!(plan.steps.get(progress.next_step), Some(Step::Exchange(Action::Approve { .. })));
            if is_approval && uses_allowance(&in_flight) {
                return Ok(StepDecision::LookAgain(Refusal::DepositInFlight));
            }
            let Some((action, later)) = actions.split_first() else { return Ok(StepDecision::Done) };
            let call = Call::of(action, &self.contracts());
            let (wallet, verdict) = self.ask_node(view, request, &call, assessment).await?;
            let estimate = match verdict {
                GasVerdict::Needs(gas) if fits_with_room(gas, action) => view.estimate(gas, &call),
                GasVerdict::Reverts(revert) => return self.objection(view, &remaining, progress, revert),
                GasVerdict::Needs(_) | GasVerdict::TooLarge => {
                    if !halve_step(plan, *step) {
                        return Err(self.too_much_gas(request.lane, action).await?.into());
                    }
                    continue;
                }
            };
            check_model_agrees(assessment)?;
            if progress.next_step == 0 {
                self.check_later_steps_fit(request.lane, later).await?;
            }
            let payer = payer(request, plan, *step, assessment);
            let fees = self.fees(view, wallet.prices, estimate, gas::limit(estimate.gas, action), payer)?;
            let reserved = Reserved {
                notional: assessment.notional(|order| order.step == 0)?,
                deposit: if let Action::Deposit { amount } = action { *amount } else { Usdc::ZERO },
                gas: fees.most(),
                orders: action.intents().len().try_into().unwrap_or(u32::MAX),
                chain_time: view.time(),
                exit_margin: assessment.exit_margin,
                is_within_gas_budget: matches!(payer, Payer::Budget(_)),
            };
            return Ok(StepDecision::Sign(Box::new(Signing {
                step: *step,
                call,
                mined: wallet.mined,
                fees,
                reserved,
            })));
        }
        Err(Refusal::TooMuchGas { largest: None }.into())
    }

    /// The owner's own transfer, to which only the gas price limit applies. ETH is sent less what gas may cost.
    async fn decide_transfer(
        &self,
        view: &View,
        request: &Request,
        step: usize,
        mut call: Call,
    ) -> Result<StepDecision> {
        let wallet = self.wallet_state(view, request).await?;
        let estimate = match self.node.try_out(&Call { value: U256::ZERO, ..call.clone() }, None).await? {
            GasVerdict::Needs(gas) => view.estimate(gas, &call),
            GasVerdict::Reverts(revert) => return Err(revert.into()),
            GasVerdict::TooLarge => return Err(Refusal::TooMuchGas { largest: None }.into()),
        };
        let fees = self.fees(view, wallet.prices, estimate, transfer_gas_limit(estimate), Payer::Unbounded)?;
        call.value = call.value.min(U256::from(view.wallet_eth().saturating_sub(fees.most()).get()));
        if call.value.is_zero() && call.data.is_empty() {
            return Ok(StepDecision::Done);
        }
        let reserved = Reserved { gas: fees.most(), chain_time: view.time(), ..Reserved::default() };
        Ok(StepDecision::Sign(Box::new(Signing { step, call, mined: wallet.mined, fees, reserved })))
    }

    /// The node's verdict on `call`, asked for now unless it came with the view.
    async fn ask_node(
        &self,
        view: &View,
        request: &Request,
        call: &Call,
        assessment: &Assessment,
    ) -> Result<(WalletState, GasVerdict)> {
        let node = self.node.in_lane(request.lane);
        let mut verdict = match view.guessed.clone().filter(|(guessed, _)| guessed == call) {
            Some((_, verdict)) => verdict,
            None => node.try_out(call, None).await?,
        };
        let model_reverts = matches!(assessment.revert, Some((0, _)));
        if matches!(verdict, GasVerdict::Reverts(_)) != model_reverts && assessment.purpose != Purpose::Housekeeping {
            // The two may have seen different blocks.
            verdict = node.try_out(call, Some(view.block())).await.unwrap_or(verdict);
        }
        Ok((self.wallet_state(view, request).await?, verdict))
    }

    async fn wallet_state(&self, view: &View, request: &Request) -> Result<WalletState> {
        let Some(wallet) = view.wallet_state else { return Ok(self.node.in_lane(request.lane).wallet_state().await?) };
        Ok(wallet)
    }

    /// What to make of a node's saying that the next action reverts.
    fn objection(
        &self,
        view: &View,
        remaining: &Remaining,
        progress: Progress,
        revert: Revert,
    ) -> Result<StepDecision> {
        let error = Error::from(revert.clone());
        let Error::Refused(refusal) = error else { return Err(error) };
        match (&remaining.assessment.revert, remaining.actions.first()) {
            (Some((0, _)), Some(action)) => Err(self.explain_revert(view, action, revert).unwrap_or(refusal).into()),
            _ if progress.next_step > 0 || remaining.assessment.purpose == Purpose::Housekeeping => {
                Ok(StepDecision::LookAgain(refusal))
            }
            _ => Err(refusal.into()),
        }
    }

    /// The preview's account of an order's revert, with the fixes that it has checked.
    fn explain_revert(&self, view: &View, action: &Action, revert: Revert) -> Option<Refusal> {
        action.intents().first()?;
        let plain = Error::from(revert.clone()).cause();
        let proposal = Proposal::plain(action.clone());
        let cx = self.node.context().with(WRITE_TOOLS);
        let mut explained = Preview::of(&cx, &view.portfolio, &proposal, Some(Err(revert))).ok()?.refusal();
        explained.cause = format!("{plain} {}", explained.cause);
        Some(Refusal::Shared(explained))
    }
}

/// `None` if no step has anything left to do.
fn remaining(
    view: &View,
    request: &Request,
    plan: &Plan,
    in_flight: &[Action],
    progress: Progress,
) -> Result<Option<Remaining>> {
    let adapted = adapt(view, in_flight, plan, progress.next_step)?;
    let step = progress.next_step + adapted.iter().take_while(|action| action.is_none()).count();
    let actions: Vec<_> = adapted.into_iter().flatten().collect();
    if actions.is_empty() {
        return Ok(None);
    }
    let circumstances = Circumstances {
        in_flight,
        exit_margin: progress.exit_margin,
        may_raise_margin: plan.is_owners_exit,
        is_kept_roll: request.job.is_some() && plan.trades_whole,
    };
    let assessment = Assessment::of(view.exchange(), view.wallet(), circumstances, &actions)?;
    Ok(Some(Remaining { step, actions, assessment }))
}

/// A close must not be called done while an order is on its way that could leave a position.
fn nothing_to_close(view: &View) -> Result<StepDecision> {
    let has_order_in_flight = view.pending.iter().any(|pending| pending.reserved.orders > 0);
    if has_order_in_flight { Err(Error::OrderInFlight) } else { Ok(StepDecision::Done) }
}

/// The node has accepted the next step. It is still refused if the model's run stopped early, since the policy then
/// judged incomplete figures.
fn check_model_agrees(assessment: &Assessment) -> Result<()> {
    match &assessment.revert {
        None | Some((0, Revert::InsufficientMarginBalance)) => Ok(()),
        Some(_) if matches!(assessment.purpose, Purpose::Housekeeping | Purpose::Exit) => Ok(()),
        Some((_, revert)) => Err(revert.clone().into()),
    }
}

/// Whatever could be repeated without end is held to the day's gas. Cancels, settlements and full exits cannot be.
fn payer<'a>(request: &Request, plan: &Plan, step: usize, assessment: &'a Assessment) -> Payer<'a> {
    let is_finite = match plan.steps.get(step) {
        Some(Step::Trim(_) | Step::Exchange(Action::Settle { .. })) => true,
        Some(step) => step.only_cancels() || (step.places_orders() && assessment.takes_all_it_can),
        None => false,
    };
    let gets_out = is_finite && matches!(assessment.purpose, Purpose::Housekeeping | Purpose::Exit);
    if gets_out || !request.caller.is_delegate() { Payer::Unbounded } else { Payer::Budget(assessment) }
}

/// A plain transfer of ETH always costs the same, and any other call may cost a little more than its estimate.
fn transfer_gas_limit(Estimate { gas: needed, .. }: Estimate) -> u64 {
    if needed == gas::INTRINSIC { needed } else { needed.saturating_add(needed / 2).min(gas::TRANSACTION_CAP) }
}
