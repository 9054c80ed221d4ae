//! `plan_hedge`: from a fleet in the miner's units to orders that can be signed.

mod advice;
mod alternatives;
mod arguments;
mod basis;
mod collateral;
mod depth;
mod dollars;
mod report;
mod span;

use alloy_primitives::Address;
use futures_util::future::join;
use hashpower_core::hedge::{self, Forecast, Plan, Request};
use hashpower_core::{Exchange, TimeInForce, Timestamp};

use self::alternatives::Alternative;
pub use self::arguments::PlanHedgeArgs;
use self::basis::BasisReport;
use self::collateral::{Backing, CollateralReport};
use self::depth::{Depth, sweeps};
pub use self::report::HedgePlan;
use self::report::{Coverage, CurvePoint, Economics, LegRow, MonthRow, Payoff};
use self::span::Span;
use super::Tool;
use crate::read::portfolio::{self, Portfolio};
use crate::{Context, ToolResult, views};

/// How long the books are trusted to have stayed as they were read.
const VALID_SECONDS: u64 = 600;

const DESCRIPTION: &str = "Plan a hedge of mining revenue: sell orders over the listed expiries, unsigned, with the \
    locked price, break-even, payoff, collateral and liquidation price. Takes the miner's units, not base units. One \
    contract is 1 PH/s for one day, so N PH/s-days in the front month is hashrate \"N PH/s\", days 1. Always tell the \
    user the deposit and the liquidation price.";

const UNITS: &str = "exposure, target, alreadyHedged and uncovered are PH/s-days, one contract each. Names ending in \
    Usd are dollars. A leg's price and quantity are base units. Sign collateral.depositSteps, then each leg's tx.";

pub(super) fn tools() -> Vec<Tool> {
    vec![Tool::new("plan_hedge", "Plan a mining hedge", DESCRIPTION, plan_hedge).view(views::HEDGE)]
}

pub async fn plan_hedge(cx: &Context, args: PlanHedgeArgs) -> ToolResult<HedgePlan> {
    let (request, span, growth) = (args.request()?, args.span()?, args.difficulty_growth()?);
    let planning = Planned::read(cx, args.wallet.map(|wallet| wallet.0), request, span);
    let (planned, basis_risk) = join(planning, BasisReport::read(cx)).await;
    let Planned { portfolio, exchange, request, plan } = planned?;
    let index = exchange.index()?;
    let backing = Backing::new(&plan, index, portfolio.balance())?;
    let alternatives = Alternative::offer(&exchange, portfolio.wallet, &request, &plan)?;
    let expected =
        growth.map(|growth| Forecast::new(exchange.now, index, None, growth)?.average(request.period)).transpose()?;

    let chosen = alternatives.iter().filter(|alternative| alternative.chosen);
    let warnings = advice::warnings(&request, &plan, &backing, exchange.now)?.into_iter();
    let warnings = warnings.chain(chosen.map(|chosen| chosen.summary.clone())).chain(shortfall(&portfolio, &backing));
    warnings.for_each(|warning| cx.warn(warning));
    let exact = portfolio.warn_of_estimates(cx);

    Ok(HedgePlan {
        headline: advice::headline(&plan, &backing, &portfolio.conditions)?,
        fleet: request.fleet.into(),
        period: request.period.into(),
        coverage: Coverage::new(&plan)?,
        index_usd: index.into(),
        economics: Economics::new(&request, index)?,
        rise_percent: request.rise.percent_text(),
        collateral: CollateralReport::new(cx, &plan, &backing)?,
        legs: plan.legs.iter().map(|leg| LegRow::new(cx, leg)).collect::<Result<_, _>>()?,
        valid_until: Timestamp::new(exchange.now.get().saturating_add(VALID_SECONDS)),
        strip: plan.months.iter().map(MonthRow::from).collect(),
        payoff: Payoff::new(&plan, &backing, request.rise, expected)?,
        alternatives,
        forward_curve: CurvePoint::all(&exchange, index)?,
        basis_risk,
        assumptions: args.defaults().into_iter().chain(advice::METHOD.map(str::to_owned)).collect(),
        exact,
        chain_head: portfolio.head.number.to_string(),
        units: UNITS,
    })
}

/// A plan, and the block that it was made from.
struct Planned {
    portfolio: Portfolio,
    /// As it will be when trading resumes, if a halt or a stale oracle has been warned of.
    exchange: Exchange,
    request: Request,
    plan: Plan,
}

impl Planned {
    async fn read(cx: &Context, wallet: Option<Address>, mut request: Request, span: Span) -> ToolResult<Self> {
        // The chain's clock has the last word on the period, so the server's only guides the read.
        let mut depth = Depth::expect(cx, wallet, &request, span.period(Timestamp::new(cx.now())).ok())?;
        loop {
            let sweeps = sweeps(depth, request.slippage_bps)?;
            let counts_levels = request.time_in_force == TimeInForce::Gtc;
            let portfolio = portfolio::Request { wallet, sweeps, counts_levels, ..Default::default() }.load(cx).await?;
            request.period = span.period(portfolio.head.time)?;
            let mut exchange = portfolio.at_last_price();
            exchange.vault.halted = false;
            let plan = hedge::plan(&exchange, portfolio.wallet, &request)?;
            if depth.take().is_none_or(|depth| depth.is_enough_for(&plan, exchange.expiries().pop())) {
                Depth::learn(cx, wallet, &plan);
                return Ok(Self { portfolio, exchange, request, plan });
            }
        }
    }
}

fn shortfall(portfolio: &Portfolio, backing: &Backing) -> Option<String> {
    let (held, deposit) = (portfolio.funds.usdc, backing.deposit);
    (portfolio.has_wallet() && held < deposit).then(|| {
        let (held, deposit) = (held.dollars(), deposit.dollars());
        format!("The wallet holds {held} of USDC and the deposit is {deposit}. Add USDC, or plan with a budgetUsd.")
    })
}
