//! What to deposit for a plan, and where it is liquidated with and without that.

use hashpower_core::hedge::{Plan, Ratio, history};
use hashpower_core::{Exchange, LiquidationPrices, Overflow, Price, Revert, Usdc, decimal};
use schemars::JsonSchema;
use serde::Serialize;

use super::dollars::Dollars;
use crate::trade::{Step, deposit_actions};
use crate::{Context, ToolResult};

/// A plan's collateral against what the wallet has.
#[derive(Debug)]
pub(super) struct Backing {
    pub index: Price,
    pub balance: Usdc,
    pub deposit: Usdc,
    pub after_deposit: Usdc,
    pub liquidation: LiquidationPrices,
    /// The upper liquidation price once the plan's reserve has been paid.
    pub liquidation_after_reserve: Option<Price>,
    pub liquidated_in_history: Ratio,
    /// The least with which the legs go through, or the present balance if that is more.
    pub least: Usdc,
    /// The upper liquidation price with only `least`.
    pub liquidation_with_least: Option<Price>,
}

impl Backing {
    pub(super) fn new(exchange: &Exchange, plan: &Plan, balance: Usdc) -> Result<Self, Revert> {
        let deposit = plan.collateral.deposit(balance)?;
        let after_deposit = balance.checked_add(deposit)?;
        let liquidation = plan.collateral.liquidation_prices(after_deposit)?;
        let liquidation_after_reserve = match plan.collateral.reserve {
            Usdc::ZERO => liquidation.above,
            reserve => plan.collateral.liquidation_prices(after_deposit.checked_sub(reserve)?)?.above,
        };
        let least = balance.max(plan.collateral.to_open);
        Ok(Self {
            index: exchange.index()?,
            balance,
            deposit,
            after_deposit,
            liquidation,
            liquidation_after_reserve,
            liquidated_in_history: plan.liquidated_in_history(exchange, liquidation_after_reserve)?,
            least,
            liquidation_with_least: plan.collateral.liquidation_prices(least)?.above,
        })
    }

    /// Rounded up to a tenth, so that a small risk never reads as none.
    pub(super) fn liquidated_in_history_percent(&self) -> String {
        decimal::format(self.liquidated_in_history.get().unsigned_abs().div_ceil(1_000), 1)
    }

    /// For prose: `$56.64 (+50.39%)`.
    pub(super) fn rise_to(&self, price: Price) -> Result<String, Overflow> {
        Ok(format!("{} (+{}%)", price.dollars(), Ratio::change(self.index, price)?.short_percent_text()))
    }
}

#[derive(Debug, Serialize, JsonSchema)]
struct History {
    source: &'static str,
    from: &'static str,
    to: &'static str,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct CollateralReport {
    to_open_usd: Dollars,
    to_survive_rise_usd: Dollars,
    /// The part of that which funding and the halving are expected to take.
    #[serde(skip_serializing_if = "Option::is_none")]
    reserve_usd: Option<Dollars>,
    risen_hashprice_usd: Dollars,
    advised_usd: Dollars,
    balance_usd: Dollars,
    deposit_usd: Dollars,
    after_deposit_usd: Dollars,
    liquidation_price_usd: Option<Dollars>,
    /// Only for an account that is also long, or bids, elsewhere.
    #[serde(skip_serializing_if = "Option::is_none")]
    liquidation_below_usd: Option<Dollars>,
    liquidation_with_least_collateral_usd: Option<Dollars>,
    /// Of past start days, with the deposit made and no top-up. It is estimated from percentiles.
    liquidated_in_history_percent: String,
    history: History,
    /// What pays the hedge's gains.
    insurance_fund_usd: Dollars,
    /// In base units.
    deposit: Usdc,
    deposit_steps: Vec<Step>,
}

impl CollateralReport {
    pub(super) fn new(cx: &Context, exchange: &Exchange, plan: &Plan, backing: &Backing) -> ToolResult<Self> {
        let amount = backing.deposit;
        let actions = if amount.is_zero() { Vec::new() } else { deposit_actions(amount, None)? };
        Ok(Self {
            to_open_usd: plan.collateral.to_open.into(),
            to_survive_rise_usd: plan.collateral.to_survive.into(),
            reserve_usd: Some(plan.collateral.reserve).filter(|reserve| !reserve.is_zero()).map(Dollars::from),
            risen_hashprice_usd: plan.collateral.risen_index.into(),
            advised_usd: plan.collateral.advised.into(),
            balance_usd: backing.balance.into(),
            deposit_usd: amount.into(),
            after_deposit_usd: backing.after_deposit.into(),
            liquidation_price_usd: backing.liquidation.above.map(Dollars::from),
            liquidation_below_usd: backing.liquidation.below.map(Dollars::from),
            liquidation_with_least_collateral_usd: backing.liquidation_with_least.map(Dollars::from),
            liquidated_in_history_percent: backing.liquidated_in_history_percent(),
            history: History { source: history::SOURCE, from: history::FIRST_DAY, to: history::LAST_DAY },
            insurance_fund_usd: exchange.insurance_fund().into(),
            deposit: amount,
            deposit_steps: Step::all(cx, &actions),
        })
    }
}
