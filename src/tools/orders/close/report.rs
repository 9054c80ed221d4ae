//! A planned close as a result.

use std::collections::BTreeMap;

use alloy_primitives::Address;
use hashpower_core::plan::{self, ClosePlan};
use hashpower_core::preview::{Activity, MarketName};
use hashpower_core::{Action, Exchange, Execution, Intent, Market, Match, Quantity, Side, TimeInForce, Usdc};
use schemars::JsonSchema;
use serde::Serialize;

use crate::read::Portfolio;
use crate::tools::{Fields, Report, omissions};
use crate::trade::{MarginSummary, PaymentFault, Step, UNSIGNED, far_against_wallet, harms};
use crate::wording::{self, counted};
use crate::{Context, ToolResult};

const SIZED_FOR_NOW: &str = "The orders are sized for the positions as they are now. If a step fails or an order fills \
                             meanwhile, build the rest again.";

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
    pub fee: Usdc,
    pub realized_pnl: Usdc,
    #[serde(flatten)]
    pub payment: PaymentFault,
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
    /// The least `slippageBps` that reaches the next price, where the price limit is in the way.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub slippage_bps_needed: Option<u32>,
}

impl Report for Closing {
    const BRIEF: Option<fn(&mut Fields)> = Some(omissions::close);

    fn summary(&self) -> String {
        let steps = counted(self.steps.len(), "transaction");
        let outcome = match (self.unclosed.first(), self.steps.is_empty()) {
            (None, true) => "There is nothing to close, or too little for an order.".to_owned(),
            (None, false) if self.only_cancels => format!("Cancels orders in {steps}; there is no position to close."),
            (None, false) => format!(
                "Closes in {steps}, realising about {} before {} of fees.",
                self.realized_pnl.dollars(),
                self.fee.dollars()
            ),
            (Some(left), true) => format!("Nothing can be closed now: {}", left.reason),
            (Some(left), false) => {
                format!("After {steps}, {} would stay open: {}", counted(self.unclosed.len(), "position"), left.reason)
            }
        };
        outcome + &self.payment.in_brief()
    }
}

impl Closing {
    pub fn of(cx: &Context, portfolio: &Portfolio, plan: &ClosePlan) -> ToolResult<Self> {
        let mut runs: Vec<Execution> = Vec::new();
        let mut fee = Usdc::ZERO;
        let mut realized_pnl = Usdc::ZERO;
        for step in &plan.steps {
            let run = runs.last().map_or(&portfolio.exchange, |last| &last.after).attempt(portfolio.wallet, step);
            fee = fee.checked_add(Activity::of(portfolio.wallet, &run.events)?.fee)?;
            realized_pnl = realized_pnl.checked_add(run.realized_pnl)?;
            runs.push(run);
        }
        let closing = Self {
            warning: UNSIGNED,
            chain_id: cx.config().network.chain_id(),
            steps: Step::all(cx, &plan.steps),
            complete: plan.unclosed.is_empty(),
            unclosed: plan
                .unclosed
                .iter()
                .map(|(market, left)| Unclosed::new(portfolio, plan, *market, *left))
                .collect(),
            deposit_needed: plan.deposit_needed,
            fee,
            realized_pnl,
            payment: PaymentFault::of(&runs)?,
            after: MarginSummary::of(&plan.after, portfolio.wallet).ok(),
            chain_head: portfolio.head.number.to_string(),
            only_cancels: plan.steps.iter().all(|step| matches!(step, Action::Cancel { .. } | Action::Update { .. })),
        };
        closing.warnings(portfolio, plan, &runs).into_iter().for_each(|warning| cx.warn(warning));
        Ok(closing)
    }

    fn warnings(&self, portfolio: &Portfolio, plan: &ClosePlan, runs: &[Execution]) -> Vec<String> {
        let before = &portfolio.exchange;
        let mut warnings = Vec::from_iter(self.payment.in_words(before));
        warnings.extend(runs.iter().find_map(|run| portfolio.doubt_about_payment(run)));
        let last_trades: BTreeMap<Market, &Match> =
            runs.iter().flat_map(Execution::matches).map(|trade| (trade.market, trade)).collect();
        warnings.extend(last_trades.values().filter_map(|trade| poor_price(before, trade)));
        warnings.extend(harms(before, &plan.after, portfolio.wallet));
        warnings.extend(portfolio.doubts.iter().cloned());
        if let (Ok(old), Some(new)) = (before.margins(portfolio.wallet), self.after)
            && new.initial_margin > old.initial
        {
            warnings.push(format!(
                "This breaks a hedge: initial margin rises from {} to {}, and {}.",
                old.initial.dollars(),
                new.initial_margin.dollars(),
                new.liquidation()
            ));
        }
        if plan.steps.iter().any(|step| !step.intents().is_empty()) {
            warnings.push(SIZED_FOR_NOW.to_owned());
        }
        warnings.extend(plan.too_small.iter().map(|market| {
            let market = wording::market(*market);
            format!("That share of the position in {market} is less than the smallest order, so none of it closes.")
        }));
        warnings
    }
}

/// For a trade far on the losing side of the mark, which only a wide `slippageBps` allows.
fn poor_price(exchange: &Exchange, &Match { market, price, quantity, .. }: &Match) -> Option<String> {
    let fill = Intent { market, price, quantity, time_in_force: TimeInForce::Ioc };
    let distance = far_against_wallet(exchange, &fill)?;
    let market = wording::market(market);
    Some(format!("The close in {market} trades at a poor price: {distance}. Consider resting a GTC order."))
}

impl Unclosed {
    /// `left` is signed like the position, so it has the side of the orders that would close it.
    fn new(portfolio: &Portfolio, plan: &ClosePlan, market: Market, left: Quantity) -> Self {
        let mut unclosed =
            Self { market: market.into(), quantity: left, reason: String::new(), slippage_bps_needed: None };
        let leg = plan.legs.iter().find(|leg| leg.market == market);
        let inside_limit =
            leg.and_then(|leg| plan.after.simulate(Address::ZERO, market, leg.price, left.negated()).ok());
        let on_offer = inside_limit.map(|rest| rest.filled.abs()).unwrap_or_default();
        unclosed.reason = match (&plan.blocked_by, plan.deposit_needed.filter(|_| !on_offer.is_zero()), leg) {
            (Some(revert), ..) => format!("{revert}."),
            (None, Some(deposit), _) => format!(
                "margin does not allow it until {} (\"{deposit}\") is deposited.{}",
                deposit.dollars_rounded_up(),
                if on_offer < left.abs() {
                    " Even then, the book holds too little inside the price limit."
                } else {
                    ""
                }
            ),
            (None, None, None) => {
                let side = if left.side() == Side::Buy { "bids" } else { "asks" };
                format!("the book shows no {side} from anyone else. Rest a GTC order, or build the close again later.")
            }
            (None, None, Some(leg)) => {
                let side = leg.quantity.side();
                let mut prices = plan.after.book(market).levels(left.side()).map(|(price, _)| price);
                let next = prices.find(|price| !side.accepts(leg.price, *price));
                unclosed.slippage_bps_needed = next.and_then(|next| {
                    plan::slippage_to_reach(&portfolio.exchange, portfolio.wallet, market, side, next)
                });
                let way_on = match next.zip(unclosed.slippage_bps_needed) {
                    Some((next, bps)) => {
                        format!("slippageBps {bps} would reach the next price, {}; or rest", next.dollars())
                    }
                    None => "Build the close again later, or rest".to_owned(),
                };
                format!(
                    "the book holds too little inside the price limit of {}. {way_on} a GTC order.",
                    leg.price.dollars()
                )
            }
        };
        unclosed
    }
}
