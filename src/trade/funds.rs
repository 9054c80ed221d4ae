//! Moving collateral in and out of the vault.

use hashpower_core::{Action, Revert, Usdc};
use serde::{Deserialize, Deserializer, de};
use serde_json::Value;

use crate::args::UsdcArg;
use crate::read::{Funds, Portfolio};
use crate::{Context, ToolError, ToolResult};

/// Reads `"max"` as no amount.
pub fn amount_or_max<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<UsdcArg>, D::Error> {
    let value = Value::deserialize(deserializer)?;
    if value.as_str().is_some_and(|text| text.trim().eq_ignore_ascii_case("max")) {
        return Ok(None);
    }
    UsdcArg::deserialize(value).map(Some).map_err(de::Error::custom)
}

/// Warns of an amount under a dollar, which was probably meant in whole dollars. `verb` is `deposits` or `withdraws`.
pub fn warn_of_small_amount(cx: &Context, verb: &str, amount: Usdc) {
    if amount < Usdc::DOLLAR {
        let amount = amount.exact_dollars();
        cx.warn(format!("This {verb} only {amount}: amounts are in base units, 1000000 to the dollar."));
    }
}

/// An approval of exactly `amount`, unless `funds` show that none is needed, and then the deposit.
pub fn deposit_actions(amount: Usdc, funds: Option<&Funds>) -> ToolResult<Vec<Action>> {
    if amount.is_zero() {
        return Err(ToolError::argument("amount", "is zero.", "Send a positive amount: $1 is \"1000000\"."));
    }
    if let Some(funds) = funds.filter(|funds| funds.usdc < amount) {
        let cause = format!(
            "The wallet holds {} of USDC, and the deposit is {}.",
            funds.usdc.dollars_rounded_down(),
            amount.dollars_rounded_up()
        );
        let less =
            if funds.usdc.is_zero() { String::new() } else { format!(", or deposit \"{}\" or less", funds.usdc) };
        let fix = format!("First send the wallet the CollateralToken of get_deployments{less}.");
        return Err(ToolError::new("insufficient_usdc", cause, fix));
    }
    let approval = funds.is_none_or(|funds| funds.allowance < amount.uint()).then_some(Action::Approve { amount });
    Ok(approval.into_iter().chain([Action::Deposit { amount }]).collect())
}

/// Why the vault would not pay a withdrawal.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum WithdrawalError {
    /// The amount asked for is zero.
    Zero,
    /// A halt or the oracle blocks every withdrawal.
    Blocked(Revert),
    /// The amount is more than `most`, or that is zero.
    TooMuch {
        /// The contract's word for it.
        revert: &'static str,
        most: Usdc,
        balance: Usdc,
        initial_margin: Usdc,
        /// The wallet's debt, if it holds nothing else that needs margin.
        only_debt: Option<Usdc>,
    },
}

/// `wanted` if the vault would pay it, or with `None` the most that it would.
pub fn withdrawal_amount(portfolio: &Portfolio, wanted: Option<Usdc>) -> Result<Usdc, WithdrawalError> {
    let Portfolio { exchange, wallet, .. } = portfolio;
    if wanted == Some(Usdc::ZERO) {
        return Err(WithdrawalError::Zero);
    }
    let most = exchange.withdrawable(*wallet).map_err(WithdrawalError::Blocked)?;
    let amount = wanted.unwrap_or(most);
    let Err(revert) = exchange.attempt(*wallet, &Action::Withdraw { amount }).verdict else { return Ok(amount) };
    let account = exchange.account(*wallet);
    Err(WithdrawalError::TooMuch {
        revert: revert.name(),
        most,
        balance: account.balance,
        initial_margin: exchange.margins(*wallet).map_err(WithdrawalError::Blocked)?.initial,
        only_debt: Some(account.debt).filter(|debt| !debt.is_zero() && account.holdings().next().is_none()),
    })
}

impl From<WithdrawalError> for ToolError {
    fn from(error: WithdrawalError) -> Self {
        match error {
            WithdrawalError::Zero => {
                Self::argument("amount", "is zero.", "Send a positive amount, or \"max\" for the most allowed.")
            }
            WithdrawalError::Blocked(revert) => revert.into(),
            WithdrawalError::TooMuch { revert, most, balance, initial_margin, only_debt } => {
                let cause = format!(
                    "At most {} can be withdrawn: the balance is {} and initial margin is {}.",
                    most.dollars_rounded_down(),
                    balance.dollars(),
                    initial_margin.dollars()
                );
                Self::new("would_revert", cause, way_to_withdraw(most, balance, only_debt))
                    .with_detail("revert", revert)
                    .with_detail("withdrawable", most.to_string())
            }
        }
    }
}

fn way_to_withdraw(most: Usdc, balance: Usdc, only_debt: Option<Usdc>) -> String {
    match only_debt {
        _ if balance.is_zero() => "Check the wallet and the network: the vault holds nothing for it.".to_owned(),
        Some(debt) => format!(
            "Withdraw only what exceeds the debt of {}, which counts as margin until trading gains repay it.",
            debt.dollars()
        ),
        None if most.is_zero() => "Cancel orders or close positions to free collateral.".to_owned(),
        None => format!("Withdraw \"{most}\" or less, or free collateral by cancelling orders or closing positions."),
    }
}
