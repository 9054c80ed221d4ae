//! `sweep`: the only way that funds leave the wallet. No tool reaches it.

use alloy_primitives::{Address, Bytes, U256};
use alloy_sol_types::SolCall;
use hashpower_core::abi::IToken;
use hashpower_core::{Action, Usdc};
use hashpower_mcp::{ToolError, ToolResult};

use super::errors::{self, conclude};
use super::terminal::{answer, ask, note, say};
use crate::engine::{Books, Error, Executor, Submission, View};
use crate::model::{Call, Caller, Lane, Plan, Request, Step};
use crate::policy::parse_amount;

const MEANWHILE: &str = "Meanwhile, --usdc-only sends the USDC that is in the wallet itself.";

#[derive(Debug, clap::Args)]
pub struct Options {
    address: String,
    /// Send only this much USDC: the wallet's own first, and the rest from the vault. Positions and the ETH stay
    #[arg(long, value_name = "USDC", value_parser = parse_amount)]
    amount: Option<Usdc>,
    /// Send only the wallet's own USDC, and leave the vault and the ETH
    #[arg(long)]
    usdc_only: bool,
    /// Do not ask
    #[arg(long)]
    yes: bool,
}

/// An address in one case, or with a right checksum. The text is never repeated, in case it is a key.
fn recipient(text: &str) -> ToolResult<Address> {
    let digits = text.trim().trim_start_matches("0x");
    let is_mixed = digits != digits.to_lowercase() && digits != digits.to_uppercase();
    let address = if is_mixed { Address::parse_checksummed(text.trim(), None).ok() } else { digits.parse().ok() };
    address.ok_or_else(|| errors::setup("That is not an address, or its checksum is wrong.", "Copy it again."))
}

pub async fn run(executor: &Executor, options: &Options) -> ToolResult<()> {
    let contracts = executor.contracts();
    let wallet = executor.wallet();
    let to = recipient(&options.address)?;
    if [Address::ZERO, wallet, contracts.token, contracts.vault, contracts.engine, contracts.perps, contracts.futures]
        .contains(&to)
    {
        return Err(errors::setup(format!("{to} is no place to send funds."), "Give a wallet of your own."));
    }
    let view = executor.view(Books::None).await?;
    let is_everything = options.amount.is_none() && !options.usdc_only;
    let withdrawal = options.withdrawal(&view)?;
    let total = options.amount.unwrap_or(withdrawal.checked_add(view.wallet_usdc())?).exact_dollars();
    let eth = if is_everything { " and all ETH" } else { "" };
    let network = executor.network();
    let held = view.exchange().account(wallet).balance.checked_sub(withdrawal)?;
    if is_everything && !held.is_zero() {
        note(format_args!("{} stays in the vault, where the account's debt holds it as margin.", held.dollars()));
    } else if !is_everything && !withdrawal.is_zero() {
        note(what_is_left(&view, withdrawal, held));
    }
    if !options.yes && ask(format_args!("Send {total} of USDC{eth} on {network} to {to}?")) != Some(true) {
        return Err(errors::setup("Nothing was sent.", "Answer y, or pass --yes."));
    }

    let withdraw = |view: &View| {
        let amount = options.withdrawal(view)?;
        let words = format!("withdraw {} from the vault.", amount.dollars());
        Ok((!amount.is_zero()).then(|| (Call::of(&Action::Withdraw { amount }, &contracts), words)))
    };
    let send_usdc = |view: &View| {
        let amount = options.amount.unwrap_or(view.wallet_usdc());
        let data = IToken::transferCall { to, value: amount.uint() }.abi_encode().into();
        let words = format!("send {} of USDC to {to}.", amount.dollars());
        Ok((!amount.is_zero()).then_some((Call { to: contracts.token, data, value: U256::ZERO }, words)))
    };
    // ETH goes last, since the other two need it for gas.
    let send_eth = |view: &View| {
        whole_collateral(view)?;
        Ok(Some((Call { to, data: Bytes::new(), value: U256::MAX }, format!("send all ETH to {to}."))))
    };
    let transfers: &[&Transfer] =
        if is_everything { &[&withdraw, &send_usdc, &send_eth] } else { &[&withdraw, &send_usdc] };
    for transfer in transfers {
        let planner = |view: &View| {
            let plan = |(call, note)| Plan { steps: vec![Step::Transfer(call)], note, ..Plan::default() };
            Ok(transfer(view)?.map(plan).unwrap_or_default())
        };
        let submission =
            Submission::new(Request::internal(Caller::Terminal, "sweep", Lane::Ordinary), Books::None, &planner);
        let outcome = executor.submit(&executor.node.context(), submission).await?;
        let report = conclude(executor, &outcome)?;
        if report.signed {
            answer(report, |report| say(format_args!("Done: {}", report.description)))?;
        }
    }
    Ok(())
}

/// The call to make and its words, unless there is nothing to send.
type Transfer<'a> = dyn Fn(&View) -> ToolResult<Option<(Call, String)>> + Sync + 'a;

impl Options {
    /// What must leave the vault first.
    fn withdrawal(&self, view: &View) -> ToolResult<Usdc> {
        let Some(amount) = self.amount else {
            return if self.usdc_only { Ok(Usdc::ZERO) } else { whole_collateral(view) };
        };
        if amount.is_zero() {
            return Err(ToolError::argument("--amount", "must be above zero.", "Give it in USDC, such as 250.50."));
        }
        let lacking = amount.checked_sub(view.wallet_usdc())?;
        if lacking <= Usdc::ZERO {
            return Ok(Usdc::ZERO);
        }
        let free = if self.usdc_only { Usdc::ZERO } else { free_collateral(view)? };
        if lacking > free {
            let most = view.wallet_usdc().checked_add(free)?.dollars_rounded_down();
            let cause = format!(
                "At most {most} can be sent, of which the vault would release {}.",
                free.dollars_rounded_down()
            );
            return Err(ToolError::new("insufficient_funds", cause, "Send less, or free margin by closing positions."));
        }
        Ok(lacking)
    }
}

/// The balance beyond initial margin.
fn free_collateral(view: &View) -> ToolResult<Usdc> {
    let margins = view.exchange().margins(view.wallet())?;
    Ok(view.exchange().account(view.wallet()).balance.checked_sub(margins.initial)?.max(Usdc::ZERO))
}

/// No limit of the policy guards a sweep, so the owner is told how near liquidation it leaves the account.
fn what_is_left(view: &View, amount: Usdc, left: Usdc) -> String {
    let after = view.exchange().attempt(view.wallet(), &Action::Withdraw { amount }).after;
    let is_flat = after.account(view.wallet()).holdings().next().is_none();
    let prices = after.liquidation_prices(view.wallet()).ok().filter(|_| !is_flat);
    let bounds = prices.iter().flat_map(|prices| [("below", prices.below), ("above", prices.above)]);
    let risks =
        bounds.filter_map(|(side, price)| Some(format!(" Liquidation would be at or {side} {}.", price?.dollars())));
    format!(
        "{} of it comes from the vault, which keeps {}.{}",
        amount.dollars(),
        left.dollars(),
        String::from_iter(risks)
    )
}

/// The vault balance beyond any debt, if all of that can be withdrawn. Otherwise the ETH must stay, to get it out later.
fn whole_collateral(view: &View) -> ToolResult<Usdc> {
    let exchange = view.exchange();
    let wallet = view.wallet();
    if exchange.account(wallet).holdings().next().is_some() || !view.pending.is_empty() {
        let cause = "The wallet still has positions, orders or pending transactions.";
        let fix = format!("Run `hashpower-executor stop` and `close` first. {MEANWHILE}");
        return Err(ToolError::new("not_flat", cause, fix));
    }
    let account = exchange.account(wallet);
    let amount = account.balance.checked_sub(account.debt)?.max(Usdc::ZERO);
    match exchange.attempt(wallet, &Action::Withdraw { amount }).verdict {
        Err(revert) if !amount.is_zero() => {
            let mut error = ToolError::from(Error::from(revert));
            error.fix = format!("{} {MEANWHILE}", error.fix);
            Err(error)
        }
        _ => Ok(amount),
    }
}
