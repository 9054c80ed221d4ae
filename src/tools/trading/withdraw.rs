//! `build_withdraw_tx`.

use hashpower_core::{Action, Usdc};
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, de};
use serde_json::Value;

use super::{Standing, Step, UNSIGNED};
use crate::args::{UsdcArg, Wallet};
use crate::read::portfolio::{Portfolio, Request};
use crate::tools::Report;
use crate::{Context, ToolError, ToolResult};

#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct WithdrawArgs {
    pub wallet: Wallet,
    /// USDC base units (6 decimals). Default, or "max": the most allowed.
    #[serde(default, deserialize_with = "amount_or_max")]
    pub amount: Option<UsdcArg>,
}

/// Reads `"max"` as no amount.
pub fn amount_or_max<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<UsdcArg>, D::Error> {
    let value = Value::deserialize(deserializer)?;
    if value.as_str().is_some_and(|text| text.trim().eq_ignore_ascii_case("max")) {
        return Ok(None);
    }
    UsdcArg::deserialize(value).map(Some).map_err(de::Error::custom)
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Withdrawal {
    pub warning: &'static str,
    pub chain_id: u64,
    pub steps: Vec<Step>,
    pub amount: Usdc,
    pub withdrawable: Usdc,
    pub after: Standing,
    pub chain_head: String,
}

impl Report for Withdrawal {
    fn summary(&self) -> String {
        let (amount, left) = (self.amount.dollars(), self.after.balance.dollars());
        format!("Withdraws {amount} and leaves {left} of collateral; {}.", self.after.liquidation())
    }
}

pub async fn build_withdraw_tx(cx: &Context, args: WithdrawArgs) -> ToolResult<Withdrawal> {
    let portfolio = Request::wallet(args.wallet.0).load(cx).await?;
    let amount = checked_amount(&portfolio, args.amount.map(|amount| amount.0))?;
    portfolio.doubts.iter().for_each(|doubt| cx.warn(doubt));
    let (exchange, action) = (&portfolio.exchange, Action::Withdraw { amount });
    let after = Standing::of(&exchange.attempt(portfolio.wallet, &action).after, portfolio.wallet)?;
    if after.balance == after.initial_margin && !after.balance.is_zero() {
        cx.warn(
            "This leaves exactly initial margin, so it reverts if the price or funding raises that before it lands.",
        );
    }
    Ok(Withdrawal {
        warning: UNSIGNED,
        chain_id: cx.config().network.chain_id(),
        steps: vec![Step::new(cx, &action)],
        amount,
        withdrawable: exchange.withdrawable(portfolio.wallet)?,
        after,
        chain_head: portfolio.head.number.to_string(),
    })
}

/// `wanted` if the vault would pay it, or with `None` the most that it would.
pub fn checked_amount(portfolio: &Portfolio, wanted: Option<Usdc>) -> ToolResult<Usdc> {
    let (exchange, wallet) = (&portfolio.exchange, portfolio.wallet);
    if wanted == Some(Usdc::ZERO) {
        return Err(ToolError::argument(
            "amount",
            "is zero.",
            "Send a positive amount, or \"max\" for the most allowed.",
        ));
    }
    let most = exchange.withdrawable(wallet)?;
    let amount = wanted.unwrap_or(most);
    let Err(revert) = exchange.attempt(wallet, &Action::Withdraw { amount }).verdict else { return Ok(amount) };
    let (balance, initial) = (portfolio.balance().dollars(), exchange.margins(wallet)?.initial.dollars());
    let cause = format!(
        "At most {} can be withdrawn: the balance is {balance} and initial margin is {initial}.",
        most.dollars()
    );
    let account = exchange.account(wallet);
    let fix = match most {
        _ if account.balance.is_zero() => {
            "Check the wallet and the network: the vault holds nothing for it.".to_owned()
        }
        _ if !account.debt.is_zero() && account.holdings().next().is_none() => format!(
            "Withdraw only what exceeds the debt of {}, which counts as margin until trading gains repay it.",
            account.debt.dollars()
        ),
        Usdc::ZERO => "Cancel orders or close positions to free collateral.".to_owned(),
        _ => format!("Withdraw \"{most}\" or less, or free collateral by cancelling orders or closing positions."),
    };
    Err(ToolError::new("would_revert", cause, fix)
        .with_detail("revert", revert.name())
        .with_detail("withdrawable", most.to_string()))
}
