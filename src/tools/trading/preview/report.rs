//! A preview's result.

use hashpower_core::{
    Action, Event, Execution, Intent, Overflow, Price, Quantity, Revert, Side, TimeInForce, Usdc, Wide, plan,
};
use schemars::JsonSchema;
use serde::Serialize;

use super::{BrokenRule, Fix, Proposal, Verdict, conditions, fixes, rules, warnings};
use crate::read::portfolio::Portfolio;
use crate::tools::Report;
use crate::tools::trading::activity::{Activity, Outcome};
use crate::tools::trading::{MarketName, Standing, Step};
use crate::{Context, ToolError, ToolResult};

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
    pub before: Option<Standing>,
    /// For an order that lacks only margin, what it would lead to. Null after any other revert.
    pub after: Option<Standing>,
    /// For a quote, what an empty account would need.
    pub additional_im: Option<Usdc>,
    pub rules_broken: Vec<BrokenRule>,
    pub fixes: Vec<Fix>,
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

impl Report for Preview {
    fn summary(&self) -> String {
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
}

impl Preview {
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
        let mut rules_broken = rules::broken(portfolio, proposal)?;
        let agrees = verdict.as_ref().is_none_or(|verdict| *verdict == modelled.verdict);
        let verdict = verdict.unwrap_or_else(|| modelled.verdict.clone());
        if !agrees {
            let word = |verdict: &Verdict| verdict.as_ref().err().map_or("success", Revert::name);
            inexact_because.push(format!(
                "The chain's verdict is {} where the model's is {}.",
                word(&verdict),
                word(&modelled.verdict)
            ));
            rules_broken = Vec::from_iter(
                verdict.as_ref().err().map(|it| BrokenRule { rule: it.name(), detail: rules::in_general(it) }),
            );
            rules_broken.extend(conditions::own_conditions(exchange, wallet, proposal));
        }
        let is_quote = !portfolio.has_wallet();
        let revert = verdict.err().filter(|revert| !(is_quote && *revert == Revert::InsufficientMarginBalance));
        let passes = rules_broken.is_empty();

        let run = as_if_funded(portfolio, action, modelled)?.filter(|_| agrees || revert.is_none());
        let activity = Activity::of(wallet, run.as_ref().map_or(&[], |run| &run.events))?;
        let mut legs = legs(portfolio, action, run.as_ref(), &activity)?;
        let story = match run {
            Some(_) => activity.describe() + &dropped(&legs)?,
            None => "what it would do is not known".to_owned(),
        };
        let initial =
            |exchange: &hashpower_core::Exchange| exchange.margins(wallet).ok().map(|margins| margins.initial);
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
            before: Standing::of(exchange, wallet).ok().filter(|_| !is_quote),
            after: run.as_ref().filter(|_| !is_quote).and_then(|run| Standing::of(&run.after, wallet).ok()),
            additional_im: run.as_ref().and_then(|run| initial(&run.after)?.checked_sub(initial(exchange)?).ok()),
            fixes: if passes || !agrees { Vec::new() } else { fixes::find(portfolio, proposal)? },
            rules_broken,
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
        Some(leg) => format!("; the other {} would not fill or rest", leg.market.venue.contracts(left)),
        None => String::new(),
    })
}

/// The run to show: the real one, or for want of margin alone one with a loan that is taken back afterwards.
fn as_if_funded(portfolio: &Portfolio, action: &Action, modelled: Execution) -> Result<Option<Execution>, Overflow> {
    if modelled.verdict != Err(Revert::InsufficientMarginBalance) {
        return Ok(modelled.verdict.is_ok().then_some(modelled));
    }
    let mut funded = portfolio.exchange.clone();
    funded.credit(portfolio.wallet, plan::AMPLE)?;
    let mut run = funded.attempt(portfolio.wallet, action);
    run.after.credit(portfolio.wallet, plan::AMPLE.negated())?;
    Ok(run.verdict.is_ok().then_some(Execution { verdict: modelled.verdict, ..run }))
}

fn legs(portfolio: &Portfolio, action: &Action, run: Option<&Execution>, activity: &Activity) -> ToolResult<Vec<Leg>> {
    let mut self_cancelled = self_cancelled(portfolio, run.map_or(&[], |run| &run.events))?.into_iter();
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

/// For each new order, the size that it took off the wallet's other orders. Logs give only what each has left.
fn self_cancelled(portfolio: &Portfolio, events: &[Event]) -> Result<Vec<Quantity>, Overflow> {
    let mut sizes = std::collections::BTreeMap::new();
    let mut placed: Vec<(_, Wide)> = Vec::new();
    for event in events {
        let (venue, id, left) = match *event {
            Event::OrderCreated(order) => {
                sizes.insert(order.id, order.quantity);
                placed.push((order.id, Wide::ZERO));
                continue;
            }
            Event::OrderUpdated { venue, id, owner, quantity } if owner == portfolio.wallet => (venue, id, quantity),
            Event::OrderCancelled { venue, id, owner } if owner == portfolio.wallet => (venue, id, Quantity::ZERO),
            _ => continue,
        };
        let had = sizes.insert(id, left).or_else(|| portfolio.exchange.order(venue, id).map(|order| order.quantity));
        if let Some((_, taken)) = placed.last_mut().filter(|(incoming, _)| *incoming != id) {
            *taken = *taken + had.unwrap_or_default().abs() - left.abs();
        }
    }
    placed.into_iter().map(|(_, taken)| taken.get()).collect()
}
