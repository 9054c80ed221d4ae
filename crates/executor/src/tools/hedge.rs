//! `execute_hedge`.

use std::collections::BTreeSet;

use hashpower_core::hedge::{Collateral, Ratio, collateral_for, rise_for_orders};
use hashpower_core::{Action, Intent, Market, Price, Revert, Side, TimeInForce, Timestamp, Usdc, Venue, plan};
use hashpower_mcp::args::{self, ExpiryArg, PriceArg, QuantityArg, Text, TimestampArg};
use hashpower_mcp::tools::hedge::PlanTerms;
use hashpower_mcp::trade::check_form;
use hashpower_mcp::{Context, ToolError, ToolResult, wording};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::plan_ids;
use super::write::{Submission, Write, unsigned};
use crate::engine::{self, Books, Error, Executor, Likely, Refusal, Staleness, View, check_hedge_is_current};
use crate::model::{HedgeTerms, Plan, utc};
use crate::report::OperationReport;

const MAX_LEGS: usize = 32;
/// By the time of signing, funding may have taken a little off the price that is survived.
const LEEWAY_BPS: u32 = 10;
const LEG_FIELDS: [&str; 5] = ["venue", "expirationAt", "quantity", "price", "timeInForce"];

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct HedgeArgs {
    /// More: From this executor's `plan_hedge`. It stands for all the other arguments.
    plan_id: Option<Text>,
    /// More: Without a `planId`: from `plan_hedge`, as they come.
    #[schemars(with = "Option<Vec<LegArgs>>")]
    legs: Option<Vec<Value>>,
    /// More: The price rise that the collateral must survive: the plan's. Default: the legs' own, or else history's
    /// 95th percentile.
    rise_percent: Option<Text>,
    /// More: The plan's.
    #[serde(default, deserialize_with = "args::zero_as_absent")]
    valid_until: Option<TimestampArg>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct LegArgs {
    venue: Venue,
    expiration_at: Option<ExpiryArg>,
    quantity: QuantityArg,
    price: PriceArg,
    time_in_force: Option<TimeInForce>,
}

/// What goes into the vault before the legs, and what that buys.
struct Funding {
    deposit: Usdc,
    risen_index: Price,
    terms: HedgeTerms,
}

pub async fn execute_hedge(cx: &Context, write: Write<HedgeArgs>) -> ToolResult<OperationReport> {
    let (submission, args) = write.open(cx, "execute_hedge")?;
    let legs = args.legs.as_deref().unwrap_or_default();
    let Some(Text(id)) = &args.plan_id else { return send_legs(&submission, legs, &args).await };
    if !legs.is_empty() || args.rise_percent.is_some() || args.valid_until.is_some() {
        let problem = "cannot go with legs, risePercent or validUntil, which are the plan's.";
        return Err(unsigned(ToolError::argument("planId", problem, "Send it alone. To change a plan, plan again.")));
    }
    let kept = submission.executor.journal.kept_plan(&submission.request.caller, &id.to_lowercase());
    match kept.map_err(|error| submission.failed(error.into()))? {
        Some(plan) => {
            let planner = |view: &View| plan_kept(submission.executor, view, &plan);
            submission.run(books_of_kept(&plan), Likely::Unknown, &planner).await
        }
        // A repeated request is still answered from the journal.
        None => submission.run(Books::None, Likely::Unknown, &|_| Err(plan_ids::unknown_plan())).await,
    }
}

/// The steps of a plan that this executor showed: its orders, with no more than its deposit.
pub(super) fn plan_kept(executor: &Executor, view: &View, plan: &PlanTerms) -> engine::Result<Plan> {
    let orders = orders_of_kept(plan);
    let survives = survived(view, plan.risen_index)?;
    let terms = HedgeTerms { valid_until: Some(plan.valid_until), survives, held: Some(plan.held.clone()) };
    plan_ids::check_no_hedge_is_open(executor, view)?;
    check_hedge_is_current(view, &terms, &orders)?;
    let needs = collateral(view, &checked_legs(view, &orders)?, Ratio::ZERO)?;
    let deposit = plan_ids::deposit_for(view, plan, &needs, survives)?;
    plan_of(executor, view, &orders, Funding { deposit, risen_index: plan.risen_index, terms })
}

pub(super) fn books_of_kept(plan: &PlanTerms) -> Books {
    Books::for_actions(&orders_of_kept(plan))
}

fn orders_of_kept(plan: &PlanTerms) -> Vec<Action> {
    [batches(&plan.roll), batches(&plan.legs)].concat()
}

/// Sends legs that were copied from any plan, with the deposit that they need now.
async fn send_legs(submission: &Submission<'_>, legs: &[Value], args: &HedgeArgs) -> ToolResult<OperationReport> {
    let orders = orders_for(legs).map_err(unsigned)?;
    let of_legs = || legs.iter().find_map(|leg| leg.get("risePercent")?.as_str());
    let rise = args.rise_percent.as_ref().map(|text| text.0.as_str()).or_else(of_legs);
    let rise = rise.map(rise_of).transpose().map_err(unsigned)?;
    let reserve = reserve_of(legs).map_err(unsigned)?;

    let planner = |view: &View| {
        let legs = checked_legs(view, &orders)?;
        let rise = rise.map_or_else(|| rise_for_orders(view.exchange(), view.wallet(), &legs), Ok)?;
        let needs = collateral(view, &legs, rise)?.with_reserve(reserve)?;
        let survives = survived(view, needs.risen_index)?;
        let funding = Funding {
            deposit: needs.deposit(view.portfolio.balance())?,
            risen_index: needs.risen_index,
            terms: HedgeTerms { valid_until: args.valid_until.map(|time| time.0), survives, held: None },
        };
        plan_of(submission.executor, view, &orders, funding)
    };
    submission.run(Books::for_actions(&orders), Likely::Unknown, &planner).await
}

fn checked_legs(view: &View, orders: &[Action]) -> engine::Result<Vec<Intent>> {
    let legs: Vec<Intent> = orders.iter().flat_map(Action::intents).copied().collect();
    legs.iter().try_for_each(|leg| check_form(view.exchange(), leg))?;
    Ok(legs)
}

fn collateral(view: &View, legs: &[Intent], rise: Ratio) -> engine::Result<Collateral> {
    collateral_for(view.exchange(), view.wallet(), legs, rise).map_err(|revert| match revert {
        Revert::TimeInForceNotFilled => Refusal::PlanStale(Staleness::LegCannotFill).into(),
        _ => Error::from(revert),
    })
}

/// The index at which the account must be healthy when each step is signed.
fn survived(view: &View, risen_index: Price) -> engine::Result<Price> {
    Ok(risen_index.slipped(Side::Sell, LEEWAY_BPS)?.max(view.exchange().index()?))
}

fn plan_of(executor: &Executor, view: &View, orders: &[Action], funding: Funding) -> engine::Result<Plan> {
    let Funding { deposit, risen_index, terms } = funding;
    let legs: Vec<Intent> = orders.iter().flat_map(Action::intents).copied().collect();
    let deposits = if deposit.is_zero() { Vec::new() } else { view.deposit_actions(deposit)? };
    let mut plan = Plan { hedge: Some(terms), ..Plan::of([&deposits, orders].concat()) };
    let risen = risen_index.dollars();
    plan.add_notes([format!("The collateral survives a rise to {risen}, and little further without more.")]);
    plan.add_notes(view.held_by_debt(deposit));
    plan.add_notes(outlasts_policy(&legs, view.policy().expires));
    plan.add_forecasts(already_short(view, &legs));
    plan.add_forecasts((orders.len() > 1).then(|| later_steps(&legs).to_owned()));
    executor.add_trims(view, &mut plan)?;
    executor.add_outlook(view, &mut plan)?;
    Ok(plan)
}

/// A sentence for a hedge whose orders take several transactions.
fn later_steps(legs: &[Intent]) -> &'static str {
    if legs.iter().any(|leg| leg.market == Market::Perps) {
        "The perpetual leg goes last, and if it fails the futures stand."
    } else {
        "The roll goes first, and stands if the legs then fail."
    }
}

/// A sentence, if legs sell where the wallet is short already, as when a hedge is sent twice.
fn already_short(view: &View, legs: &[Intent]) -> Option<String> {
    let sold: BTreeSet<Market> =
        legs.iter().filter(|leg| leg.quantity.side() == Side::Sell).map(|leg| leg.market).collect();
    let in_words = |market: Market| {
        let held = view.held(market);
        let is_short = !held.is_zero() && held.side() == Side::Sell;
        is_short.then(|| format!("{} of {market}", wording::size(market.venue(), held)))
    };
    let shorts: Vec<_> = sold.into_iter().filter_map(in_words).collect();
    (!shorts.is_empty()).then(|| format!("The wallet is already short {}, and this adds to that.", shorts.join(", ")))
}

/// A sentence, if a leg expires after the policy does.
fn outlasts_policy(legs: &[Intent], expires: Option<Timestamp>) -> Option<String> {
    let expires = expires?;
    let last = legs.iter().filter_map(|leg| leg.market.expiry()).max().filter(|last| !last.has_passed(expires))?;
    Some(format!(
        "The policy expires at {}, before the leg of {}: renew `expires` by then, or rolls and deposits are refused.",
        utc(expires),
        wording::expiry_dates([last])
    ))
}

fn rise_of(percent: &str) -> ToolResult<Ratio> {
    let ratio = Ratio::from_percent(percent).ok().filter(|ratio| *ratio >= Ratio::ZERO);
    ratio
        .ok_or_else(|| ToolError::argument("risePercent", "is not a percentage of 0 or more.", "Send one like \"50\"."))
}

/// What the plan set aside for funding and the halving. Each of its legs carries the whole amount.
fn reserve_of(legs: &[Value]) -> ToolResult<Usdc> {
    let Some(given) = legs.iter().find_map(|leg| leg.get("reserve")) else { return Ok(Usdc::ZERO) };
    Usdc::deserialize(given).ok().filter(|reserve| *reserve >= Usdc::ZERO).ok_or_else(|| {
        ToolError::argument("legs", "have a `reserve` that is not an amount.", "Pass plan_hedge's legs unchanged.")
    })
}

/// A leg's own transaction is never signed, but made again.
fn orders_for(legs: &[Value]) -> ToolResult<Vec<Action>> {
    if !(1..=MAX_LEGS).contains(&legs.len()) {
        return Err(ToolError::argument(
            "legs",
            format!("must hold 1 to {MAX_LEGS} legs."),
            "Pass plan_hedge's planId, or its legs.",
        ));
    }
    let legs = legs.iter().map(intent_of).collect::<ToolResult<Vec<_>>>()?;
    if let Some(leg) = legs.iter().find(|leg| legs.iter().any(|other| plan::crosses(leg, *other))) {
        let cause = format!("Two legs on {} would cross each other, and cancel instead of trading.", leg.market);
        return Err(ToolError::new("self_cross", cause, "Pass plan_hedge's legs unchanged."));
    }
    Ok(batches(&legs))
}

/// The futures legs as one batch, then the perpetual's.
fn batches(legs: &[Intent]) -> Vec<Action> {
    // A taking leg fills whole or not at all, so that no half of a hedge is left.
    let whole = |leg: &Intent| match leg.time_in_force {
        TimeInForce::Gtc => *leg,
        _ => Intent { time_in_force: TimeInForce::Fok, ..*leg },
    };
    let (perps, futures): (Vec<_>, Vec<_>) = legs.iter().map(whole).partition(|leg| leg.market == Market::Perps);
    let batches = [(Venue::Futures, futures), (Venue::Perps, perps)].into_iter().filter(|(_, legs)| !legs.is_empty());
    batches.map(|(venue, intents)| Action::PlaceBatch { venue, intents }).collect()
}

fn intent_of(leg: &Value) -> ToolResult<Intent> {
    let fields: Map<_, _> =
        LEG_FIELDS.iter().filter_map(|name| Some(((*name).to_owned(), leg.get(name)?.clone()))).collect();
    let leg: LegArgs = args::parse(&fields.into())?;
    Ok(Intent {
        market: args::market(leg.venue, leg.expiration_at)?,
        price: leg.price.0,
        quantity: leg.quantity.0,
        time_in_force: leg.time_in_force.unwrap_or(TimeInForce::Fok),
    })
}
