//! `build_withdraw_tx`.

use hashpower_core::{Action, Usdc};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::args::{Both, UsdcArg};
use crate::read::Request;
use crate::tools::link::{Goal, Signable, sign_url};
use crate::tools::{Fields, Report, Tool, omissions};
use crate::trade::{MarginSummary, Step, UNSIGNED, WalletArg, amount_or_max, warn_of_small_amount, withdrawal_amount};
use crate::{Context, ToolResult};

#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct WithdrawArgs {
    /// Default, or "max": the most allowed.
    #[serde(default, deserialize_with = "amount_or_max")]
    pub amount: Option<UsdcArg>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Withdrawal {
    pub warning: &'static str,
    pub chain_id: u64,
    pub steps: Vec<Step>,
    pub amount: Usdc,
    pub withdrawable: Usdc,
    pub after: MarginSummary,
    pub chain_head: String,
}

impl Report for Withdrawal {
    const BRIEF: Option<fn(&mut Fields)> = Some(omissions::built);

    fn summary(&self) -> String {
        let amount = self.amount.dollars();
        let left = self.after.balance.dollars();
        format!("Withdraws {amount} and leaves {left} of collateral; {}.", self.after.liquidation())
    }
}

pub(super) fn tool() -> Tool {
    Tool::new(
        "build_withdraw_tx",
        "Build a withdrawal",
        "An unsigned withdrawal of collateral, checked against initial margin.",
        build_withdraw_tx,
    )
}

async fn build_withdraw_tx(
    cx: &Context,
    Both(who, args): Both<WalletArg, WithdrawArgs>,
) -> ToolResult<Signable<Withdrawal>> {
    let portfolio = Request::wallet(who.address(cx)?).load(cx).await?;
    let amount = withdrawal_amount(&portfolio, args.amount.map(|amount| amount.0))?;
    if args.amount.is_some() {
        warn_of_small_amount(cx, "withdraws", amount);
    }
    portfolio.doubts.iter().for_each(|doubt| cx.warn(doubt));
    let exchange = &portfolio.exchange;
    let action = Action::Withdraw { amount };
    let after = MarginSummary::of(&exchange.attempt(portfolio.wallet, &action).after, portfolio.wallet)?;
    if after.balance == after.initial_margin && !after.balance.is_zero() {
        cx.warn(
            "This leaves exactly initial margin, so it reverts if the price or funding raises that before it lands.",
        );
    }
    if let Some(cushion) = after.thin_cushion() {
        cx.warn(format!("Afterwards the account can be liquidated with no move in the price: {cushion}. Take less."));
    }
    let report = Withdrawal {
        warning: UNSIGNED,
        chain_id: cx.config().network.chain_id(),
        steps: vec![Step::new(cx, &action)],
        amount,
        withdrawable: exchange.withdrawable(portfolio.wallet)?,
        after,
        chain_head: portfolio.head.number.to_string(),
    };
    Ok(Signable { sign_url: sign_url(cx, &portfolio, &Goal::Withdraw(args.amount.map(|_| amount))), report })
}
