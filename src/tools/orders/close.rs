//! `build_close_tx`.

use std::collections::BTreeMap;

use alloy_primitives::Address;
use hashpower_core::plan::{self, ClosePlan, Scope};
use hashpower_core::preview::{Activity, MarketName};
use hashpower_core::{Action, Exchange, Intent, Market, Quantity, Side, Usdc, Venue};
use schemars::JsonSchema;
use serde::Serialize;

use crate::args::Both;
use crate::read::{Limit, Markets, Portfolio, Request, Sweep};
use crate::tools::{Report, Tool};
use crate::trade::{CloseArgs, MarginSummary, Step, UNSIGNED, WalletArg, check_scope, far_from_mark, harms};
use crate::wording::counted;
use crate::{Context, ToolResult};

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Closing {
    pub warning: &'static str,
    pub chain_id: u64,
    pub steps: Vec<Step>,
    /// Whether the steps close all that was asked.
    pub complete: bool,
    pub unclosed: Vec<Unclosed>,
    /// With this much more collateral, margin would allow the rest.
    pub deposit_needed: Option<Usdc>,
    /// Expected: levels are read without their queues, so rounding may move these by a few base units.
    pub fee: Usdc,
    pub realized_pnl: Usdc,
    pub after: Option<MarginSummary>,
    pub chain_head: String,
    #[serde(skip)]
    only_cancels: bool,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Unclosed {
    #[serde(flatten)]
    pub market: MarketName,
    /// Signed like the position.
    pub quantity: Quantity,
    pub reason: String,
}

impl Report for Closing {
    fn summary(&self) -> String {
        let (steps, pnl, fee) =
            (counted(self.steps.len(), "transaction"), self.realized_pnl.dollars(), self.fee.dollars());
        match (self.unclosed.first(), self.steps.is_empty()) {
            (None, true) => "There is nothing to close, or too little for an order.".to_owned(),
            (None, false) if self.only_cancels => format!("Cancels orders in {steps}; there is no position to close."),
            (None, false) => format!("Closes in {steps}, realising about {pnl} before {fee} of fees."),
            (Some(left), _) => {
                format!("After {steps}, {} would stay open: {}", counted(self.unclosed.len(), "position"), left.reason)
            }
        }
    }
}

pub(super) fn tool() -> Tool {
    Tool::new(
        "build_close_tx",
        "Build a close",
        "Unsigned steps that close one market, one venue or the whole account: cancels, settlement, then IOC orders \
             in an order that margin allows. Never flips.",
        build_close_tx,
    )
}

async fn build_close_tx(cx: &Context, Both(who, args): Both<WalletArg, CloseArgs>) -> ToolResult<Closing> {
    let (request, bps) = (args.request()?, args.slippage_bps.0);
    let held = Sweep { markets: Markets::Held(request.scope), limit: Limit::Slippage(bps), size: None };
    let expired_orders = request.scope != Scope::Venue(Venue::Perps);
    let mut reads = Request { sweeps: vec![held], expired_orders, ..Request::wallet(who.address(cx)?) };
    let plan_on = |portfolio: &Portfolio| {
        plan::close(&portfolio.exchange, portfolio.wallet, request, |cleared, market, side| {
            plan::limit_from_mid(&portfolio.exchange, cleared, market, side, bps)
        })
    };
    let mut portfolio = reads.load(cx).await?;
    check_scope(&portfolio, request.scope)?;
    let mut plan = plan_on(&portfolio)?;

    // What stays open gets a second look: at the depth behind the wallet's own orders, and at the perpetual's queue,
    // whose rounding decides a deposit to the unit.
    if plan.blocked_by.is_none() && !plan.unclosed.is_empty() {
        for leg in &plan.legs {
            let markets = match leg.market {
                Market::Perps => Markets::One(leg.market, leg.quantity.side()),
                Market::Futures(_) => Markets::Open(Scope::Market(leg.market), leg.quantity.side()),
            };
            reads.sweeps.push(Sweep { markets, ..Sweep::of(leg) });
        }
        portfolio = reads.load(cx).await?;
        plan = plan_on(&portfolio)?;
    }
    Closing::of(cx, &portfolio, &plan)
}

impl Closing {
    pub fn of(cx: &Context, portfolio: &Portfolio, plan: &ClosePlan) -> ToolResult<Self> {
        let (wallet, mut state) = (portfolio.wallet, portfolio.exchange.clone());
        let (mut fee, mut realized_pnl) = (Usdc::ZERO, Usdc::ZERO);
        let mut last_prices = BTreeMap::new();
        for step in &plan.steps {
            let execution = state.attempt(wallet, step);
            let activity = Activity::of(wallet, &execution.events)?;
            for (intent, placed) in step.intents().iter().zip(&activity.orders) {
                let last_fill = placed.outcome.fills.last();
                last_prices.extend(last_fill.map(|fill| (intent.market, Intent { price: fill.price, ..*intent })));
            }
            fee = fee.checked_add(activity.fee)?;
            realized_pnl = realized_pnl.checked_add(execution.realized_pnl)?;
            state = execution.after;
        }
        last_prices.values().filter_map(|fill| poor_price(&portfolio.exchange, fill)).for_each(|it| cx.warn(it));
        harms(&portfolio.exchange, &plan.after, wallet).into_iter().for_each(|harm| cx.warn(harm));
        portfolio.doubts.iter().for_each(|doubt| cx.warn(doubt));
        let after = MarginSummary::of(&plan.after, wallet).ok();
        let before = portfolio.exchange.margins(wallet).ok();
        if let Some((before, after)) = before.zip(after).filter(|(before, after)| after.initial_margin > before.initial)
        {
            let (from, to) = (before.initial.dollars(), after.initial_margin.dollars());
            cx.warn(format!(
                "This breaks a hedge: initial margin rises from {from} to {to}, and {}.",
                after.liquidation()
            ));
        }
        if plan.steps.iter().any(|step| !Action::intents(step).is_empty()) {
            cx.warn("The orders are sized for the positions as they are now. If a step fails or an order fills meanwhile, build the rest again.");
        }
        for market in &plan.too_small {
            cx.warn(format!(
                "That share of the position in {market} is less than the smallest order, so none of it closes."
            ));
        }
        let unclosed = |&(market, quantity): &(Market, Quantity)| Unclosed {
            market: market.into(),
            quantity,
            reason: reason(plan, market, quantity),
        };
        Ok(Self {
            warning: UNSIGNED,
            chain_id: cx.config().network.chain_id(),
            steps: Step::all(cx, &plan.steps),
            complete: plan.unclosed.is_empty(),
            unclosed: plan.unclosed.iter().map(unclosed).collect(),
            deposit_needed: plan.deposit_needed,
            fee,
            realized_pnl,
            after,
            chain_head: portfolio.head.number.to_string(),
            only_cancels: plan.steps.iter().all(|step| matches!(step, Action::Cancel { .. } | Action::Update { .. })),
        })
    }
}

/// The limit follows the book, so one stray order on a thin book can drag it anywhere.
fn poor_price(exchange: &Exchange, fill: &Intent) -> Option<String> {
    let side = fill.quantity.side();
    let is_adverse = !side.accepts(exchange.mark(fill.market).ok()?.for_side(side), fill.price);
    let distance = far_from_mark(exchange, fill).filter(|_| is_adverse)?;
    Some(format!("The close in {} trades at a poor price: {distance}. Consider resting a GTC order.", fill.market))
}

fn reason(plan: &ClosePlan, market: Market, left: Quantity) -> String {
    const THIN: &str = "the book holds too little inside the price limit. Allow more slippage, or rest a GTC order.";
    let leg = plan.legs.iter().find(|leg| leg.market == market);
    let on_offer = leg.map_or(Quantity::ZERO, |leg| {
        let rest = plan.after.simulate(Address::ZERO, market, leg.price, left.negated());
        rest.map(|rest| rest.filled.abs()).unwrap_or_default()
    });
    match (&plan.blocked_by, plan.deposit_needed.filter(|_| !on_offer.is_zero())) {
        (Some(revert), _) => format!("{revert}."),
        (None, Some(deposit)) => {
            let also = if on_offer < left.abs() { format!(" Even then, {THIN}") } else { String::new() };
            format!(
                "margin does not allow it until {} (\"{deposit}\") is deposited.{also}",
                deposit.dollars_rounded_up()
            )
        }
        (None, None) if leg.is_none() => {
            let side = if left.side() == Side::Buy { "bids" } else { "asks" };
            format!("the book shows no {side} from anyone else. Rest a GTC order, or build the close again later.")
        }
        (None, None) => THIN.to_owned(),
    }
}
