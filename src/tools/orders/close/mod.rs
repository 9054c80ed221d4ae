//! `build_close_tx`.

mod report;

use alloy_primitives::Address;
use futures_util::future::try_join_all;
use hashpower_core::plan::{self, ClosePlan, CloseRequest, Scope};
use hashpower_core::{Action, Intent, Market, Price, Side, Venue};

use self::report::Closing;
use crate::args::Both;
use crate::read::{Markets, Portfolio, Request, Sweep, SweepLimit};
use crate::tools::Tool;
use crate::tools::link::{Goal, Signable, sign_url};
use crate::trade::{CloseArgs, OUT_OF_GAS, WalletArg, ask_chain, check_scope};
use crate::{Context, ToolError, ToolResult};

/// So many contracts fit in one transaction even if each is a separate order of a new maker.
const CONTRACTS_THAT_ALWAYS_FIT: i128 = 40;

pub(super) fn tool() -> Tool {
    Tool::new(
        "build_close_tx",
        "Build a close",
        "Unsigned steps that close one market, one venue or the whole account: cancels, settlement, then IOC orders \
             in an order that margin allows. Never flips.",
        build_close_tx,
    )
}

async fn build_close_tx(cx: &Context, Both(who, args): Both<WalletArg, CloseArgs>) -> ToolResult<Signable<Closing>> {
    let (portfolio, plan) = plan_close(cx, who.address(cx)?, args, None).await?;
    let report = Closing::of(cx, &portfolio, &plan)?;
    let sign_url = sign_url(cx, &portfolio, &Goal::Close { args, worst: plan.legs }).filter(|_| !plan.steps.is_empty());
    Ok(Signable { sign_url, report })
}

/// With `worst`, it trades only in the markets and on the sides of those orders, and never beyond their prices.
pub(in crate::tools) async fn plan_close(
    cx: &Context,
    wallet: Address,
    args: CloseArgs,
    worst: Option<&[Intent]>,
) -> ToolResult<(Portfolio, ClosePlan)> {
    let request = args.request()?;
    let slippage_bps = args.slippage_bps.0;
    let reads = Request {
        sweeps: vec![Sweep {
            markets: Markets::Held(request.scope),
            limit: SweepLimit::Slippage(slippage_bps),
            size: None,
        }],
        expired_orders: request.scope != Scope::Venue(Venue::Perps),
        held_queues: true,
        ..Request::wallet(wallet)
    };
    let mut planner = Planner { request, slippage_bps, worst, reads };
    let (mut portfolio, mut plan) = planner.plan(cx).await?;
    if planner.reach_behind_own_orders(&portfolio, &plan) {
        (portfolio, plan) = planner.plan(cx).await?;
    }
    if lacks_gas(cx, &portfolio, &plan).await? {
        planner.reads.assumes_small_orders = true;
        (portfolio, plan) = planner.plan(cx).await?;
        if lacks_gas(cx, &portfolio, &plan).await? {
            let cause = "The close meets too many small orders for one transaction, and the subgraph cannot list them.";
            let fix = "Close a smaller fractionBps, or retry once the subgraph has caught up.";
            return Err(ToolError::new("would_revert", cause, fix).retryable());
        }
    }
    Ok((portfolio, plan))
}

struct Planner<'a> {
    request: CloseRequest,
    slippage_bps: u32,
    worst: Option<&'a [Intent]>,
    reads: Request,
}

impl Planner<'_> {
    async fn plan(&self, cx: &Context) -> ToolResult<(Portfolio, ClosePlan)> {
        let mut portfolio = self.reads.load(cx).await?;
        check_scope(&portfolio, self.request.scope)?;
        portfolio.load_losers(cx).await?;
        let mut plan = self.plan_on(&portfolio)?;
        if portfolio.load_makers(cx, &plan.steps).await? {
            plan = self.plan_on(&portfolio)?;
        }
        Ok((portfolio, plan))
    }

    fn plan_on(&self, portfolio: &Portfolio) -> ToolResult<ClosePlan> {
        let shown = &portfolio.exchange;
        let limit = |cleared: &_, market, side| {
            self.no_worse(market, side, plan::close_limit(shown, cleared, market, side, self.slippage_bps)?)
        };
        Ok(plan::close(shown, portfolio.wallet, self.request, limit)?)
    }

    fn no_worse(&self, market: Market, side: Side, limit: Price) -> Option<Price> {
        let Some(worst) = self.worst else { return Some(limit) };
        let agreed = worst.iter().find(|order| order.market == market && order.quantity.side() == side)?;
        Some(plan::within(side, limit, Some(agreed.price)))
    }

    /// A limit taken from the book without the wallet's own orders can lie beyond the part that was read. This widens
    /// the reads for each leg that was cut short so, and returns whether there is any.
    fn reach_behind_own_orders(&mut self, portfolio: &Portfolio, plan: &ClosePlan) -> bool {
        let is_open = |market| plan.unclosed.iter().any(|(unclosed, _)| *unclosed == market);
        let has_orders = |market| !portfolio.exchange.account(portfolio.wallet).order_ids(market).is_empty();
        let short = plan.legs.iter().filter(|leg| is_open(leg.market) && has_orders(leg.market));
        let deeper: Vec<Sweep> = short
            .map(|leg| Sweep {
                markets: Markets::Open(Scope::Market(leg.market), leg.quantity.side()),
                ..Sweep::of(leg)
            })
            .collect();
        self.reads.sweeps.extend(&deeper);
        plan.blocked_by.is_none() && !deeper.is_empty()
    }
}

/// The model's gas is right only where queues are known, so the chain is asked about the first large order that meets
/// any other level in each market.
async fn lacks_gas(cx: &Context, portfolio: &Portfolio, plan: &ClosePlan) -> ToolResult<bool> {
    let mut doubtful: Vec<&Action> = Vec::new();
    for step in &plan.steps {
        let Some(market) = step.intents().first().map(|intent| intent.market) else { continue };
        if doubtful.iter().flat_map(|earlier| earlier.intents()).any(|earlier| earlier.market == market) {
            continue;
        }
        let run = portfolio.exchange.attempt(portfolio.wallet, step);
        let sizes = portfolio.unverified_trades(&run).map(|trade| trade.quantity.abs().get());
        if sizes.fold(0, i128::saturating_add) > CONTRACTS_THAT_ALWAYS_FIT * market.venue().one_contract().get() {
            doubtful.push(step);
        }
    }
    let ask = |step| ask_chain(cx, portfolio.wallet, step, Some(portfolio.head.number));
    let asked: Vec<_> = doubtful.into_iter().map(ask).collect();
    Ok(try_join_all(asked).await?.contains(&OUT_OF_GAS))
}
