//! What to deposit for a plan, and where it is liquidated with and without that.

use hashpower_core::hedge::Plan;
use hashpower_core::{LiquidationPrices, Price, Revert, Usdc};
use schemars::JsonSchema;
use serde::Serialize;

use super::dollars::Dollars;
use crate::tools::trading::{Step, deposit};
use crate::{Context, ToolResult};

/// A plan's collateral against what the wallet has.
#[derive(Debug)]
pub(super) struct Backing {
    pub index: Price,
    pub balance: Usdc,
    pub deposit: Usdc,
    pub after_deposit: Usdc,
    pub liquidation: LiquidationPrices,
    /// The least with which the legs go through, or the present balance if that is more.
    pub least: Usdc,
    /// The upper liquidation price with only `least`.
    pub liquidation_with_least: Option<Price>,
}

impl Backing {
    pub(super) fn new(plan: &Plan, index: Price, balance: Usdc) -> Result<Self, Revert> {
        let (after_deposit, least) = (balance.max(plan.collateral.advised), balance.max(plan.collateral.to_open));
        Ok(Self {
            index,
            balance,
            deposit: after_deposit.checked_sub(balance)?,
            after_deposit,
            liquidation: plan.collateral.liquidation_prices(after_deposit)?,
            least,
            liquidation_with_least: plan.collateral.liquidation_prices(least)?.above,
        })
    }
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct CollateralReport {
    to_open_usd: Dollars,
    to_survive_rise_usd: Dollars,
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
    /// In base units, as `build_deposit_tx` takes it.
    deposit: Usdc,
    deposit_steps: Vec<Step>,
}

impl CollateralReport {
    pub(super) fn new(cx: &Context, plan: &Plan, backing: &Backing) -> ToolResult<Self> {
        let amount = backing.deposit;
        let actions = if amount.is_zero() { Vec::new() } else { deposit::actions(amount, None)? };
        Ok(Self {
            to_open_usd: plan.collateral.to_open.into(),
            to_survive_rise_usd: plan.collateral.to_survive.into(),
            risen_hashprice_usd: plan.collateral.risen_index.into(),
            advised_usd: plan.collateral.advised.into(),
            balance_usd: backing.balance.into(),
            deposit_usd: amount.into(),
            after_deposit_usd: backing.after_deposit.into(),
            liquidation_price_usd: backing.liquidation.above.map(Dollars::from),
            liquidation_below_usd: backing.liquidation.below.map(Dollars::from),
            liquidation_with_least_collateral_usd: backing.liquidation_with_least.map(Dollars::from),
            deposit: amount,
            deposit_steps: Step::all(cx, &actions),
        })
    }
}
