//! Running steps one after another in the core, to see what they would do. The chain is asked about the first.

use hashpower_core::preview::{Activity, Proposal};
use hashpower_core::{Action, Execution, Order, Price, Usdc, gas};
use serde::Serialize;

use super::building::Draft;
use crate::read::Portfolio;
use crate::tools::link::Goal;
use crate::trade::{
    Leg, MarginSummary, PaymentFault, Preview, Resting, Step, Verdict, ask_chain, harms, is_near_liquidation,
};
use crate::{Context, ToolResult};

#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Rehearsal {
    /// Why nothing may be sent now.
    pub stops: Vec<String>,
    pub steps: Vec<RehearsedStep>,
    /// Whether a wallet could send all the steps in one transaction.
    pub fits_one_transaction: bool,
    pub orders: Vec<RehearsedOrder>,
    pub cancelled: Vec<Resting>,
    pub deposited: Usdc,
    pub withdrawn: Usdc,
    pub fee: Usdc,
    pub realized_pnl: Usdc,
    /// Null if a step would fail, or the oracle has no price.
    pub after: Option<MarginSummary>,
    /// How many expired futures are settled.
    #[serde(skip)]
    pub settled: usize,
    #[serde(skip)]
    gas: u64,
}

#[derive(Debug, Serialize)]
pub(super) struct RehearsedStep {
    #[serde(flatten)]
    pub step: Step,
    /// For orders, a limit with room for the book to change. A wallet's own estimate leaves none.
    gas: Option<u64>,
}

#[derive(Debug, Serialize)]
pub(super) struct RehearsedOrder {
    #[serde(flatten)]
    pub leg: Leg,
    mark: Option<Price>,
}

impl Rehearsal {
    pub(super) async fn of(cx: &Context, goal: &Goal, draft: &mut Draft) -> ToolResult<Self> {
        let Draft { portfolio: before, actions, stops } = draft;
        let mut verdict = first_verdict(cx, before, actions.first()).await?;
        if let Some(parts) = parts_for_gas(cx, before, goal, actions, verdict.clone())? {
            cx.warn("This needs more gas than one transaction has. Until the last step, some orders are off the book.");
            *actions = parts;
            verdict = first_verdict(cx, before, actions.first()).await?;
        }

        let mut rehearsal = Self::default();
        let mut state = before.clone();
        for action in &*actions {
            let run = state.exchange.attempt(state.wallet, action);
            let limit = (!action.intents().is_empty()).then(|| gas::limit(run.gas(), action));
            rehearsal.steps.push(RehearsedStep { step: Step::new(cx, action), gas: limit });
            if rehearsal.stops.is_empty() {
                rehearsal.judge(cx, &state, goal, action, &run, verdict.take())?;
                rehearsal.count(&run)?;
                state.exchange = run.after;
            }
        }
        if rehearsal.stops.is_empty() {
            rehearsal.conclude(cx, before, &state);
        }
        rehearsal.stops.append(stops);
        if actions.is_empty() {
            rehearsal.stops.push("There is nothing to send.".to_owned());
        }
        Ok(rehearsal)
    }

    fn judge(
        &mut self,
        cx: &Context,
        state: &Portfolio,
        goal: &Goal,
        action: &Action,
        run: &Execution,
        verdict: Option<Verdict>,
    ) -> ToolResult<()> {
        if action.intents().is_empty() {
            let revert = verdict.unwrap_or_else(|| run.verdict.clone()).err();
            self.stops.extend(revert.map(|revert| format!("The step to {action} would fail: {revert}.")));
            PaymentFault::of([run])?.in_words(&state.exchange).into_iter().for_each(|fault| cx.warn(fault));
            return Ok(());
        }
        let account = state.exchange.account(state.wallet);
        let only_closes = action.intents().iter().all(|intent| account.only_closes(intent.market, intent.quantity));
        if matches!(goal, Goal::Close { .. }) && !only_closes {
            self.stops.push("The position has changed, so this would open another. Close it anew.".to_owned());
        }
        let preview = Preview::of(cx, state, &proposal(goal, action), verdict)?;
        preview.inexact_because.iter().for_each(|doubt| cx.warn(doubt));
        self.stops.extend(preview.rules_broken.iter().map(|rule| rule.detail.clone()));
        self.stops.extend(preview.fixes.iter().filter(|fix| fix.deposit.is_some()).map(|fix| fix.description.clone()));
        self.orders.extend(preview.legs().zip(action.intents()).map(|(leg, intent)| RehearsedOrder {
            leg: leg.clone(),
            mark: state.exchange.mark(intent.market).ok().map(|mark| mark.for_side(intent.quantity.side())),
        }));
        Ok(())
    }

    fn count(&mut self, run: &Execution) -> ToolResult<()> {
        let activity = Activity::of(run.sender, &run.events)?;
        self.deposited = self.deposited.checked_add(activity.deposited)?;
        self.withdrawn = self.withdrawn.checked_add(activity.withdrawn)?;
        self.fee = self.fee.checked_add(activity.fee)?;
        self.realized_pnl = self.realized_pnl.checked_add(run.realized_pnl)?;
        self.settled = self.settled.saturating_add(activity.settlements.len());
        self.gas = self.gas.saturating_add(run.gas());
        Ok(())
    }

    fn conclude(&mut self, cx: &Context, before: &Portfolio, after: &Portfolio) {
        let wallet = before.wallet;
        let is_gone = |order: &&Order| after.exchange.order(order.market.venue(), order.id).is_none();
        self.cancelled = before.exchange.orders_of(wallet).filter(is_gone).map(Resting::from).collect();
        self.fits_one_transaction = gas::fits(self.gas);
        self.after = MarginSummary::of(&after.exchange, wallet).ok();
        harms(&before.exchange, &after.exchange, wallet).into_iter().for_each(|harm| cx.warn(harm));
        before.doubts.iter().for_each(|doubt| cx.warn(doubt));
        if let Some(cushion) = self.after.and_then(|after| after.thin_cushion()) {
            cx.warn(format!("Afterwards the account can be liquidated with no move in the price: {cushion}."));
        }
        let is_exposed = |margins: MarginSummary| is_bare(margins) || is_near_liquidation(&after.exchange, &margins);
        if !self.withdrawn.is_zero() && self.after.is_some_and(is_exposed) {
            cx.warn("This leaves so little margin that a small move in the price can liquidate the account.");
        }
        if before.has_wallet() && before.funds.eth.is_zero() {
            cx.warn(
                "The wallet has no ETH on this network. Unless it is a Safe or is sponsored, it needs some for gas.",
            );
        }
    }
}

fn is_bare(margins: MarginSummary) -> bool {
    !margins.balance.is_zero() && margins.balance == margins.initial_margin
}

async fn first_verdict(cx: &Context, portfolio: &Portfolio, first: Option<&Action>) -> ToolResult<Option<Verdict>> {
    let Some(action) = first.filter(|_| portfolio.has_wallet()) else { return Ok(None) };
    ask_chain(cx, portfolio.wallet, action, Some(portfolio.head.number)).await.map(Some)
}

/// The parts of a change to resting orders that is too large for one transaction, as `build_modify_tx` makes them.
fn parts_for_gas(
    cx: &Context,
    portfolio: &Portfolio,
    goal: &Goal,
    actions: &[Action],
    verdict: Option<Verdict>,
) -> ToolResult<Option<Vec<Action>>> {
    let (Goal::Trade(_), [whole @ Action::Update { cancels, .. }]) = (goal, actions) else { return Ok(None) };
    if cancels.is_empty() {
        return Ok(None);
    }
    Ok(Preview::of(cx, portfolio, &proposal(goal, whole), verdict)?.take_parts())
}

fn proposal(goal: &Goal, action: &Action) -> Proposal {
    match goal {
        Goal::Trade(asked) => asked.with_action(action.clone()),
        _ => Proposal::plain(action.clone()),
    }
}
