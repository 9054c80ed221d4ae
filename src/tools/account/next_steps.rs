//! What an account's owner should do next, most urgent first.

use hashpower_core::{Action, Expiry, Market, Usdc, plan};
use schemars::JsonSchema;
use serde::Serialize;

use super::risk::Risk;
use crate::Context;
use crate::read::Portfolio;
use crate::trade::{PaymentFault, Step, WriteTools, harms};
use crate::wording::counted;

/// The exchange's own interface warns from this margin use.
const HIGH_MARGIN_USE_BPS: u64 = 8_000;

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct NextStep {
    pub action: &'static str,
    pub description: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub amount: Option<Usdc>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub transaction: Option<Step>,
}

impl NextStep {
    fn new(action: &'static str, description: impl Into<String>) -> Self {
        Self { action, description: description.into(), amount: None, transaction: None }
    }
}

pub(super) fn next_steps(cx: &Context, portfolio: &Portfolio, risk: Option<&Risk>) -> Vec<NextStep> {
    let exchange = &portfolio.exchange;
    let wallet = portfolio.wallet;
    let tools = WriteTools::of(cx);
    let passed = |market: Market| market.expiry().filter(|expiry| expiry.has_passed(exchange.now));
    let mut steps = Vec::from_iter(risk.and_then(|risk| top_up(portfolio.balance(), risk, tools)));

    let matured = exchange.account(wallet).positions().filter_map(|(market, _)| passed(market));
    steps.extend(matured.map(|expiry| settle(cx, portfolio, expiry)));
    let expired = exchange.orders_of(wallet).filter(|order| passed(order.market).is_some()).count();
    if expired > 0 {
        let orders = counted(expired, "order");
        let description =
            format!("Cancel {orders} past expiry with {}: a liquidator could charge a fee on each.", tools.cancel);
        steps.push(NextStep::new("cancel", description));
    }
    if portfolio.funds.eth.is_zero() {
        steps.push(NextStep::new("fund", "Send the wallet some ETH on this network: every transaction needs gas."));
    }
    if portfolio.balance().is_zero() && steps.iter().all(|step| step.action != "deposit") {
        steps.push(match portfolio.funds.usdc {
            Usdc::ZERO => {
                NextStep::new("fund", "Send the wallet USDC (the CollateralToken of get_deployments), then deposit it.")
            }
            held => NextStep::new(
                "deposit",
                format!(
                    "Deposit some of the wallet's {} with {} to trade.",
                    held.dollars_rounded_down(),
                    tools.deposit
                ),
            ),
        });
    }
    steps
}

fn settle(cx: &Context, portfolio: &Portfolio, expiry: Expiry) -> NextStep {
    let Portfolio { exchange, wallet, .. } = portfolio;
    let date = expiry.date();
    let price = match exchange.settlement_prices.get(&expiry) {
        Some(price) => format!("It settles at {}", price.dollars()),
        None => "Its price keeps moving until the first settlement call".to_owned(),
    };
    let mut description = format!("Settle the matured {date} future. {price}, and a gain cannot be withdrawn before.");
    let action = match exchange.settlement_for(*wallet, expiry, plan::SETTLEMENT_GAS) {
        Ok(settlement) => settlement.action,
        Err(revert) => return NextStep::new("settle", format!("{description} That must wait: {revert}.")),
    };
    if matches!(&action, Action::Settle { positions } if positions.len() > 1) {
        description += " This settles losers first, so that the insurance fund can pay the gain. Send it soon: anyone may \
                        settle the wallet alone.";
    }
    let run = exchange.attempt(*wallet, &action);
    let mut harms = harms(exchange, &run.after, *wallet);
    harms.extend(PaymentFault::of([&run]).ok().and_then(|fault| fault.in_words(exchange)));
    if !harms.is_empty() {
        let harms = harms.join(" ");
        cx.warn(format!("Anyone may settle the matured {date} future at any time. {harms}"));
        description = format!("{description} {harms}");
    }
    NextStep { transaction: Some(Step::new(cx, &action)), ..NextStep::new("settle", description) }
}

fn top_up(balance: Usdc, risk: &Risk, WriteTools { deposit, close, .. }: WriteTools) -> Option<NextStep> {
    let shortfall = risk.initial_margin.checked_sub(balance).ok().filter(|shortfall| *shortfall > Usdc::ZERO);
    let description = match shortfall.map(Usdc::dollars_rounded_up) {
        Some(amount) if risk.liquidatable => {
            format!(
                "The account can be liquidated now. Add {amount} with {deposit} to restore initial margin, or reduce with {close}."
            )
        }
        Some(amount) => {
            format!(
                "The account is under initial margin, so it can only reduce. Add {amount} with {deposit} to restore it."
            )
        }
        None if risk.thin_cushion.is_some() => {
            format!(
                "Little collateral is spare: {}. Add some with {deposit}, or reduce with {close}.",
                risk.liquidation
            )
        }
        None if risk.margin_use_bps? >= HIGH_MARGIN_USE_BPS => {
            format!("Margin use is high; {}. Add collateral with {deposit}, or reduce with {close}.", risk.liquidation)
        }
        None => return None,
    };
    Some(NextStep { amount: shortfall, ..NextStep::new("deposit", description) })
}
