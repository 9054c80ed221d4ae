//! A preview's result.

mod fixes;
mod judgement;
mod legs;
mod rules;
mod warnings;

use hashpower_core::preview::{Activity, BrokenRule, Proposal};
use hashpower_core::{Action, Exchange, Execution, Overflow, Revert, Usdc, plan};
use schemars::JsonSchema;
use serde::Serialize;

use self::judgement::Judgement;
use self::legs::{dropped, legs};
use super::{MarginSummary, PaymentFault, Step, Verdict, activity_in_words};
use crate::read::Portfolio;
use crate::{Context, ToolError, ToolResult};

pub use self::fixes::FixReport;
pub use self::judgement::agrees;
pub use self::legs::Leg;
pub use self::rules::RuleReport;
pub use self::warnings::{far_against_wallet, is_near_liquidation};

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Preview {
    /// Null for a quote that nothing rules out, since that takes a wallet to tell.
    pub will_succeed: Option<bool>,
    /// Null where only `reduceOnly` or `postOnly` stands in the way.
    pub revert: Option<&'static str>,
    pub exact: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub inexact_because: Vec<String>,
    /// A single order. A batch has `orders` instead.
    #[serde(flatten)]
    pub order: Option<Leg>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub orders: Vec<Leg>,
    pub fee: Usdc,
    pub realized_pnl: Usdc,
    /// Settled into the balance by this transaction. Positive is paid.
    pub funding: Usdc,
    #[serde(flatten)]
    pub payment: PaymentFault,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dust: Option<Usdc>,
    /// With `maxNetPrice`: the net price if every leg fills at its limit.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub worst_net_price: Option<Usdc>,
    pub before: Option<MarginSummary>,
    /// For an order that lacks only margin, what it would lead to. Null after any other revert.
    pub after: Option<MarginSummary>,
    /// For a quote, what an empty account would need.
    pub additional_im: Option<Usdc>,
    pub rules_broken: Vec<RuleReport>,
    pub fixes: Vec<FixReport>,
    pub transaction: Option<Step>,
    pub chain_head: String,
    #[serde(skip)]
    story: String,
    /// The action in several transactions, if it passes so and not in one.
    #[serde(skip)]
    parts: Vec<Action>,
    #[serde(skip)]
    blocked_by: Option<Revert>,
}

impl Preview {
    /// `verdict` is the chain's, at the portfolio's block. Without one, the model's stands.
    pub fn of(cx: &Context, portfolio: &Portfolio, proposal: &Proposal, verdict: Option<Verdict>) -> ToolResult<Self> {
        let Portfolio { exchange, wallet, .. } = portfolio;
        let action = &proposal.action;
        let is_quote = !portfolio.has_wallet();
        if is_quote && (proposal.reduce_only || changes_orders(action)) {
            let problem = "is required for `reduceOnly`, `cancels` and `reductions`.";
            return Err(ToolError::argument("wallet", problem, "Add it."));
        }
        let modelled = exchange.attempt(*wallet, action);
        let Judgement { rules_broken, fixes, revert, disagreement } =
            Judgement::of(portfolio, proposal, &modelled, verdict)?;
        let passes = rules_broken.is_empty();
        let is_foreseen = disagreement.is_none() || revert.is_none();
        let mut inexact_because = portfolio.doubts_about(&modelled);
        inexact_because.extend(disagreement);

        let run = as_if_funded(portfolio, action, modelled)?.filter(|_| is_foreseen);
        let run = run.as_ref();
        let activity = Activity::of(*wallet, run.map_or(&[], |run| &run.events))?;
        let mut legs = legs(portfolio, action, run, &activity)?;
        let initial = |exchange: &Exchange| exchange.margins(*wallet).ok().map(|margins| margins.initial);
        let whole_in_parts = fixes.iter().find(|fix| fix.first.is_none() && fix.action == *action);
        let preview = Self {
            story: story(portfolio, run, &activity, &legs)?,
            will_succeed: if passes && is_quote { None } else { Some(passes) },
            revert,
            exact: inexact_because.is_empty(),
            inexact_because,
            order: matches!(action, Action::Place(_)).then(|| legs.pop()).flatten(),
            orders: legs,
            fee: activity.fee,
            realized_pnl: run.map(|run| run.realized_pnl).unwrap_or_default(),
            funding: activity.funding,
            payment: PaymentFault::of(run)?,
            dust: proposal.dust,
            worst_net_price: proposal.max_net_price.map(|_| plan::net_price(action.intents())).transpose()?,
            before: MarginSummary::of(exchange, *wallet).ok().filter(|_| !is_quote),
            after: run.filter(|_| !is_quote).and_then(|run| MarginSummary::of(&run.after, *wallet).ok()),
            additional_im: run.and_then(|run| initial(&run.after)?.checked_sub(initial(exchange)?).ok()),
            rules_broken: rules_broken.iter().map(|rule| RuleReport::new(portfolio, rule)).collect(),
            fixes: fixes.iter().map(|fix| FixReport::new(cx, portfolio, action, fix)).collect(),
            transaction: (passes && !is_quote).then(|| Step::new(cx, action)),
            chain_head: portfolio.head.number.to_string(),
            parts: whole_in_parts.map(|fix| fix.parts.clone()).unwrap_or_default(),
            blocked_by: rules_broken.iter().find_map(blocks_exchange),
        };
        warnings::give(cx, portfolio, run, proposal, &preview);
        Ok(preview)
    }

    /// The verdict and its main figures, in a sentence or two.
    pub fn in_words(&self) -> String {
        let story = &self.story;
        let sentence = match (self.will_succeed, self.rules_broken.first(), self.after) {
            (Some(false), Some(rule), _) => format!("Would fail with {}. {}", rule.rule, rule.detail),
            (Some(true), _, Some(after)) => format!(
                "Would succeed: {story}; then initial margin is {} of {}, and {}.",
                after.initial_margin.dollars(),
                after.balance.dollars(),
                after.liquidation()
            ),
            (Some(true), ..) => format!("Would succeed: {story}."),
            _ => format!("Only a quote, not checked against a wallet: {story}."),
        };
        let caveat = if self.exact { "" } else { " The figures are estimates: see inexactBecause." };
        sentence + &self.payment.in_brief() + caveat
    }

    pub fn legs(&self) -> impl Iterator<Item = &Leg> {
        self.order.iter().chain(&self.orders)
    }

    /// If gas alone stands in the way, the transactions that do the same in turn. This becomes the preview of those.
    pub fn take_parts(&mut self) -> Option<Vec<Action>> {
        if self.parts.is_empty() {
            return None;
        }
        self.will_succeed = Some(true);
        self.revert = None;
        self.rules_broken.clear();
        self.fixes.clear();
        Some(std::mem::take(&mut self.parts))
    }

    /// A failing preview as the error of a tool that would have built or sent the transaction.
    pub fn refusal(&self) -> ToolError {
        let cause = self.rules_broken.iter().map(|rule| rule.detail.as_str()).collect::<Vec<_>>().join(" ");
        let fixes = self.fixes.iter().map(|fix| fix.description.as_str()).collect::<Vec<_>>().join(" ");
        let error = match self.blocked_by.clone() {
            Some(revert) => ToolError { cause, ..revert.into() },
            None if fixes.is_empty() => {
                ToolError::new("would_revert", cause, "Change the order; preview_order shows each rule.")
            }
            None => ToolError::new("would_revert", cause, format!("Any one of these passes. {fixes}")),
        };
        error
            .with_detail("revert", self.revert)
            .with_detail("rulesBroken", serde_json::json!(self.rules_broken))
            .with_detail("fixes", serde_json::json!(self.fixes))
    }
}

/// The revert, if this rule stops every order and not only this one.
fn blocks_exchange(rule: &BrokenRule) -> Option<Revert> {
    let BrokenRule::Other(revert) = rule else { return None };
    (revert.is_oracle_fault() || *revert == Revert::TradingHalted).then(|| revert.clone())
}

/// Clauses on what would happen.
fn story(portfolio: &Portfolio, run: Option<&Execution>, activity: &Activity, legs: &[Leg]) -> ToolResult<String> {
    let Some(run) = run else { return Ok("what it would do is not known".to_owned()) };
    let mut story = activity_in_words(activity) + &dropped(legs)?;
    if let Some(price) = portfolio.uncertain_self_cross(run) {
        story += &format!("; but part of that may only cancel the wallet's own order at {}", price.dollars());
    }
    Ok(story)
}

fn changes_orders(action: &Action) -> bool {
    matches!(action, Action::Update { cancels, reductions, .. } if cancels.len() + reductions.len() > 0)
}

/// The run to show: the real one, or for want of margin alone one with a loan that is taken back afterwards.
fn as_if_funded(portfolio: &Portfolio, action: &Action, modelled: Execution) -> Result<Option<Execution>, Overflow> {
    if modelled.verdict != Err(Revert::InsufficientMarginBalance) {
        return Ok(modelled.verdict.is_ok().then_some(modelled));
    }
    let mut funded = portfolio.exchange.clone();
    funded.credit(portfolio.wallet, Usdc::AMPLE)?;
    let mut run = funded.attempt(portfolio.wallet, action);
    run.after.credit(portfolio.wallet, Usdc::AMPLE.negated())?;
    let passed = std::mem::replace(&mut run.verdict, modelled.verdict).is_ok();
    Ok(passed.then_some(run))
}
