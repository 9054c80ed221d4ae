//! `plan_hedge`: from a fleet in the miner's units to orders that can be signed.

mod alternatives;
mod arguments;
mod basis;
mod bitcoin_leg;
mod collateral;
mod crowding;
mod depth;
mod dollars;
mod expected;
mod fields;
mod legs;
mod payoff;
mod perpetual;
mod reading;
mod remainder;
mod report;
mod signing;
mod sites;
mod span;
mod summary;
mod terms;
mod warnings;

use futures_util::future::{OptionFuture, join3};
use hashpower_core::Timestamp;
use hashpower_core::hedge::{Forecast, cash_flow};

use self::alternatives::Alternative;
pub use self::arguments::{PlanHedgeArgs, Remainder};
use self::basis::BasisReport;
use self::bitcoin_leg::Hyperliquid;
use self::collateral::{Backing, CollateralReport};
use self::expected::{CashFlowRow, Expected};
use self::legs::{LegRow, RollReport};
use self::payoff::Payoff;
use self::perpetual::Perpetual;
use self::reading::Planned;
pub use self::reading::history;
use self::remainder::Uncovered;
pub use self::report::HedgePlan;
use self::report::{Coverage, CurvePoint, Economics, FleetRow, LongRow, METHOD, MonthRow};
use self::sites::SiteRow;
pub use self::terms::PlanTerms;
use super::Tool;
use crate::trade::{DefaultHyperliquidAccount, DefaultWallet, WriteTools};
use crate::{Context, ToolResult, views};

/// How long the books are trusted to have stayed as they were read.
const VALID_SECONDS: u64 = 600;

const DESCRIPTION: &str = "Plans a hedge of mining revenue, in the miner's units, not base units. N PH/s-days is \
    hashrate \"N PH/s\", days 1. Always tell the user the deposit and the liquidation price. More: It gives unsigned \
    sell orders over the listed expiries and any roll that is due, with the locked price, break-even, payoff and \
    collateral. One contract is 1 PH/s for one day.";

const UNITS: &str = "exposure, target, alreadyHedged and uncovered are PH/s-days. Names ending in \
    Usd are dollars. A leg's price and quantity are base units.";
const TO_LINK: &str = "Give the user signUrl.";
const TO_SIGN: &str = "Sign collateral.depositSteps, roll.tx, futuresTx and then a perps leg's tx.";
const TO_EXECUTE: &str = "Give execute_hedge the planId: it sends the deposit, any roll and the legs.";
const TO_EXECUTE_BOTH: &str =
    "Give execute_hedge the planId, for the Hashpower part only, and give place_order any bitcoinLeg.order.";
const TOLD_IN_WARNINGS: &str = "The chosen one is explained among the warnings.";

pub(super) fn tools() -> Vec<Tool> {
    vec![Tool::new("plan_hedge", "Plan a mining hedge", DESCRIPTION, plan_hedge).view(views::HEDGE)]
}

pub async fn plan_hedge(cx: &Context, args: PlanHedgeArgs) -> ToolResult<HedgePlan> {
    let mut question = args.read()?;
    let wallet = DefaultWallet::or_named(cx, args.wallet);
    let account = DefaultHyperliquidAccount::or_named(cx, args.hyperliquid_account, wallet);
    let hyperliquid = OptionFuture::from(args.sells_bitcoin().then(|| Hyperliquid::read(cx, account)));
    let planning = Planned::read(cx, wallet, &mut question.request, question.span);
    let (planned, basis_risk, hyperliquid) = join3(planning, BasisReport::read(cx), hyperliquid).await;
    let planned = planned?;
    let Planned { portfolio, exchange, plan } = &planned;
    let request = &question.request;
    let index = exchange.index()?;
    let backing = Backing::new(exchange, plan, portfolio.balance())?;
    let mut alternatives = Alternative::offer(exchange, portfolio.wallet, request, plan)?;
    let perpetual = Perpetual::of(request, &planned)?;
    let bitcoin = expected::bitcoin(cx, &portfolio.conditions);
    let forecast = Forecast::new(exchange.now, index, bitcoin, question.difficulty_growth.unwrap_or_default())?;
    let flows = cash_flow(request, plan, &forecast)?;
    let is_left_open = remainder::is_left_open(plan);
    let uncovered = if is_left_open || args.sells_bitcoin() { Uncovered::size(cx, &question, &planned)? } else { None };
    let bitcoin_leg = hyperliquid.map(|read| read?.report(cx, request, plan, uncovered.as_ref()?));
    let in_bitcoin = match (&bitcoin_leg, &uncovered) {
        (Some(Some(leg)), _) => Some(leg.sentences.clone()),
        (_, Some(uncovered)) => uncovered.sale_sentences(args.sells_bitcoin())?,
        (_, None) => None,
    };
    let headline = summary::of(&question, &planned, &backing, perpetual.as_ref(), WriteTools::of(cx))?;

    let chosen = alternatives.iter_mut().find(|alternative| alternative.chosen);
    let chosen = chosen.map(|chosen| std::mem::replace(&mut chosen.summary, TOLD_IN_WARNINGS.to_owned()));
    warnings::all(&question, &planned, &backing, &forecast)?
        .into_iter()
        .chain(chosen)
        .for_each(|warning| cx.warn(warning));
    let exact = portfolio.warn_of_estimates(cx);
    let sign_url = signing::url(cx, portfolio, plan);
    let next_step = match sign_url {
        Some(_) => TO_LINK,
        None if WriteTools::of(cx) == WriteTools::KEYLESS => TO_SIGN,
        None if bitcoin_leg.is_some() => TO_EXECUTE_BOTH,
        None => TO_EXECUTE,
    };
    let valid_until = Timestamp::new(exchange.now.get().saturating_add(VALID_SECONDS));

    Ok(HedgePlan {
        terms: PlanTerms::new(&planned, &backing, valid_until),
        headline: [headline].into_iter().chain(in_bitcoin).collect::<Vec<_>>().join(" "),
        sign_url,
        fleet: FleetRow::new(&question)?,
        sites: question
            .named_sites()
            .map(|(name, site)| SiteRow::new(name, site, request.period))
            .collect::<Result<_, _>>()?,
        period: request.period.into(),
        coverage: Coverage::new(plan)?,
        longs_netted: plan.longs.iter().copied().map(LongRow::from).collect(),
        index_usd: index.into(),
        economics: Economics::new(&question, plan, index)?,
        rise_percent: plan.collateral.rise.percent_text(),
        collateral: CollateralReport::new(cx, exchange, plan, &backing)?,
        roll: plan.roll.as_ref().map(|roll| RollReport::new(cx, roll, &plan.collateral)),
        perpetual: perpetual.as_ref().map(Perpetual::report),
        legs: plan.legs.iter().map(|leg| LegRow::new(cx, leg, &plan.collateral)).collect::<Result<_, _>>()?,
        futures_tx: signing::futures_tx(cx, plan),
        valid_until,
        strip: plan.months.iter().map(MonthRow::from).collect(),
        payoff: Payoff::new(&question, &planned, &backing, &forecast)?,
        expected: Expected::new(request.period, &forecast, flows.values())?,
        cash_flow: flows.iter().map(CashFlowRow::new).collect::<Result<_, _>>()?,
        alternatives,
        bitcoin_alternative: is_left_open.then(|| uncovered.as_ref().map(Uncovered::report).transpose()).transpose()?,
        bitcoin_leg,
        forward_curve: CurvePoint::all(exchange, index)?,
        basis_risk,
        assumptions: args
            .defaults(&question, portfolio.has_wallet())
            .into_iter()
            .chain(METHOD.map(str::to_owned))
            .collect(),
        exact,
        chain_head: portfolio.head.number.to_string(),
        units: format!("{UNITS} {next_step}"),
    })
}
