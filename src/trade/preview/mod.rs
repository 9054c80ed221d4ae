//! A preview's result.

mod fixes;
mod rules;
mod warnings;

use hashpower_core::preview::{self, Activity, BrokenRule, MarketName, Outcome, Proposal};
use hashpower_core::{
    Action, Exchange, Execution, Intent, Overflow, Price, Quantity, Revert, Side, TimeInForce, Usdc, Wide,
};
use schemars::JsonSchema;
use serde::Serialize;

pub use self::fixes::FixReport;
pub use self::rules::RuleReport;
pub use self::warnings::far_from_mark;
use super::{MarginSummary, Step, Verdict, activity_in_words};
use crate::read::Portfolio;
use crate::{Context, ToolError, ToolResult, wording};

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
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dust: Option<Usdc>,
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
}

/// One order and what would become of it. Quantities are signed like it.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Leg {
    #[serde(flatten)]
    pub market: MarketName,
    pub price: Price,
    pub quantity: Quantity,
    pub time_in_force: TimeInForce,
    #[serde(flatten)]
    pub outcome: Outcome,
    /// How much worse than the mid the average price is.
    pub slippage_bps: Option<i64>,
    /// What would only cancel the wallet's own orders.
    pub self_cancelled_quantity: Quantity,
}

impl Preview {
    /// The verdict and its main figures, in a sentence or two.
    pub fn in_words(&self) -> String {
        let caveat = if self.exact { "" } else { " The figures are estimates: see inexactBecause." };
        let sentence = match (self.will_succeed, self.rules_broken.first(), self.after) {
            (Some(false), Some(rule), _) => format!("Would fail with {}. {}", rule.rule, rule.detail),
            (Some(true), _, Some(after)) => {
                let (initial, balance) = (after.initial_margin.dollars(), after.balance.dollars());
                format!(
                    "Would succeed: {}; then initial margin is {initial} of {balance}, and {}.",
                    self.story,
                    after.liquidation()
                )
            }
            (Some(true), ..) => format!("Would succeed: {}.", self.story),
            _ => format!("Only a quote, not checked against a wallet: {}.", self.story),
        };
        sentence + caveat
    }

    /// `verdict` is the chain's, at the portfolio's block. Without one, the model's stands.
    pub fn of(cx: &Context, portfolio: &Portfolio, proposal: &Proposal, verdict: Option<Verdict>) -> ToolResult<Self> {
        let (exchange, wallet, action) = (&portfolio.exchange, portfolio.wallet, &proposal.action);
        if !portfolio.has_wallet() && (proposal.reduce_only || changes_orders(action)) {
            return Err(ToolError::argument(
                "wallet",
                "is required for `reduceOnly`, `cancels` and `reductions`.",
                "Add it.",
            ));
        }
        let modelled = exchange.attempt(wallet, action);
        let mut inexact_because = portfolio.doubts_about(&modelled);
        let judged = judged_exchange(portfolio);
        let agrees = verdict.as_ref().is_none_or(|verdict| *verdict == modelled.verdict);
        let verdict = verdict.unwrap_or_else(|| modelled.verdict.clone());
        let rules_broken = if agrees {
            preview::broken_rules(&judged, wallet, proposal)?
        } else {
            let word = |verdict: &Verdict| verdict.as_ref().err().map_or("success", Revert::name);
            inexact_because.push(format!(
                "The chain's verdict is {} where the model's is {}.",
                word(&verdict),
                word(&modelled.verdict)
            ));
            let chains = verdict.clone().err().map(BrokenRule::Other);
            chains.into_iter().chain(preview::unmet_conditions(exchange, wallet, proposal)).collect()
        };
        let is_quote = !portfolio.has_wallet();
        let revert = verdict.err().filter(|revert| !(is_quote && *revert == Revert::InsufficientMarginBalance));
        let passes = rules_broken.is_empty();

        let run = as_if_funded(portfolio, action, modelled)?.filter(|_| agrees || revert.is_none());
        let activity = Activity::of(wallet, run.as_ref().map_or(&[], |run| &run.events))?;
        let mut legs = legs(portfolio, action, run.as_ref(), &activity)?;
        let story = match run {
            Some(_) => activity_in_words(&activity) + &dropped(&legs)?,
            None => "what it would do is not known".to_owned(),
        };
        let initial = |exchange: &Exchange| exchange.margins(wallet).ok().map(|margins| margins.initial);
        let fixes = if passes || !agrees {
            Vec::new()
        } else {
            preview::fixes(&judged, wallet, proposal, |intent| portfolio.covers(intent))?
        };
        let preview = Self {
            will_succeed: if passes && is_quote { None } else { Some(passes) },
            revert: revert.as_ref().map(Revert::name),
            exact: inexact_because.is_empty(),
            inexact_because,
            order: matches!(action, Action::Place(_)).then(|| legs.pop()).flatten(),
            orders: legs,
            fee: activity.fee,
            realized_pnl: run.as_ref().map(|run| run.realized_pnl).unwrap_or_default(),
            funding: activity.funding,
            dust: proposal.dust,
            before: MarginSummary::of(exchange, wallet).ok().filter(|_| !is_quote),
            after: run.as_ref().filter(|_| !is_quote).and_then(|run| MarginSummary::of(&run.after, wallet).ok()),
            additional_im: run.as_ref().and_then(|run| initial(&run.after)?.checked_sub(initial(exchange)?).ok()),
            fixes: fixes.iter().map(|fix| FixReport::new(portfolio, action, fix)).collect(),
            rules_broken: rules_broken.iter().map(|rule| RuleReport::new(portfolio, rule)).collect(),
            transaction: (passes && !is_quote).then(|| Step::new(cx, action)),
            chain_head: portfolio.head.number.to_string(),
            story,
        };
        warnings::give(cx, exchange, run.as_ref(), proposal, &preview);
        Ok(preview)
    }

    pub fn legs(&self) -> impl Iterator<Item = &Leg> {
        self.order.iter().chain(&self.orders)
    }

    /// A failing preview as the error of a tool that would have built or sent the transaction.
    pub fn refusal(&self) -> ToolError {
        let join = |sentences: Vec<&str>| sentences.join(" ");
        let cause = join(self.rules_broken.iter().map(|rule| rule.detail.as_str()).collect());
        let fix = match self.fixes.as_slice() {
            [] => "Change the order, or wait if the exchange is blocked; preview_order shows each rule.".to_owned(),
            fixes => {
                format!("Any one of these passes. {}", join(fixes.iter().map(|fix| fix.description.as_str()).collect()))
            }
        };
        ToolError::new("would_revert", cause, fix)
            .with_detail("revert", self.revert)
            .with_detail("rulesBroken", serde_json::json!(self.rules_broken))
            .with_detail("fixes", serde_json::json!(self.fixes))
    }
}

/// The exchange on which rules and fixes are found. A quote has no wallet, so its stand-in lacks no margin there.
fn judged_exchange(portfolio: &Portfolio) -> Exchange {
    let mut exchange = portfolio.exchange.clone();
    if !portfolio.has_wallet() {
        exchange.account_mut(portfolio.wallet).balance = Usdc::AMPLE;
    }
    exchange
}

fn changes_orders(action: &Action) -> bool {
    matches!(action, Action::Update { cancels, reductions, .. } if cancels.len() + reductions.len() > 0)
}

/// For prose: what IOC orders would leave undone, which no other figure states.
fn dropped(legs: &[Leg]) -> Result<String, Overflow> {
    let left = |leg: &Leg| {
        let Outcome { filled_quantity, resting_quantity, .. } = leg.outcome;
        Wide::of(leg.quantity.abs())
            - filled_quantity.abs()
            - resting_quantity.abs()
            - leg.self_cancelled_quantity.abs()
    };
    let left: Quantity = legs.iter().map(left).sum::<Wide>().get()?;
    Ok(match legs.first().filter(|_| !left.is_zero()) {
        Some(leg) => format!("; the other {} would not fill or rest", wording::size(leg.market.venue, left)),
        None => String::new(),
    })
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

fn legs(portfolio: &Portfolio, action: &Action, run: Option<&Execution>, activity: &Activity) -> ToolResult<Vec<Leg>> {
    let mut self_cancelled =
        preview::self_cancelled(&portfolio.exchange, portfolio.wallet, run.map_or(&[], |run| &run.events))?.into_iter();
    let mut outcomes = activity.orders.iter().map(|placed| placed.outcome.clone());
    let leg = |intent: &Intent| {
        let Intent { market, price, quantity, time_in_force } = *intent;
        let (outcome, side) = (outcomes.next().unwrap_or_default(), quantity.side());
        let reference = portfolio.exchange.reference_price(market, side);
        let above_mid = outcome.average_price.zip(reference).and_then(|(average, mid)| average.bps_above(mid).ok());
        Leg {
            market: market.into(),
            price,
            quantity,
            time_in_force,
            outcome,
            slippage_bps: above_mid.map(|bps| if side == Side::Buy { bps } else { bps.saturating_neg() }),
            self_cancelled_quantity: self_cancelled.next().unwrap_or_default().on(side),
        }
    };
    Ok(action.intents().iter().map(leg).collect())
}
