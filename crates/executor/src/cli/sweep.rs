//! `sweep`: the only way that funds leave the wallet. No tool reaches it.

use alloy_primitives::{Address, Bytes, U256};
use alloy_sol_types::SolCall;
use hashpower_core::abi::IToken;
use hashpower_core::{Action, Usdc};
use hashpower_mcp::{ToolError, ToolResult};

use super::errors::{self, conclude};
use super::terminal::{ask, note, say};
use crate::engine::{Books, Error, Executor, Submission, View};
use crate::model::{Call, Caller, Lane, Plan, Request, Step};

const MEANWHILE: &str = "Meanwhile, --usdc-only sends the USDC that is in the wallet itself.";

#[derive(Debug, clap::Args)]
pub struct Options {
    address: String,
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
    let collateral = |view: &View| if options.usdc_only { Ok(Usdc::ZERO) } else { whole_collateral(view) };
    let total = collateral(&view)?.checked_add(view.wallet_usdc())?.exact_dollars();
    let eth = if options.usdc_only { "" } else { " and all ETH" };
    let network = executor.network();
    let held = view.exchange().account(wallet).balance.checked_sub(collateral(&view)?)?;
    if !options.usdc_only && !held.is_zero() {
        note(format_args!("{} stays in the vault, where the account's debt holds it as margin.", held.dollars()));
    }
    if !options.yes && ask(format_args!("Send {total} of USDC{eth} on {network} to {to}?")) != Some(true) {
        return Err(errors::setup("Nothing was sent.", "Answer y, or pass --yes."));
    }

    let withdraw = |_: &View, amount: Usdc| {
        let words = format!("withdraw {} from the vault.", amount.dollars());
        (!amount.is_zero()).then(|| (Call::of(&Action::Withdraw { amount }, &contracts), words))
    };
    let send_usdc = |view: &View, _| {
        let data = IToken::transferCall { to, value: view.wallet_usdc().uint() }.abi_encode().into();
        let words = format!("send {} of USDC to {to}.", view.wallet_usdc().dollars());
        (!view.wallet_usdc().is_zero()).then_some((Call { to: contracts.token, data, value: U256::ZERO }, words))
    };
    // ETH goes last, since the other two need it for gas.
    let send_eth =
        |_: &View, _| Some((Call { to, data: Bytes::new(), value: U256::MAX }, format!("send all ETH to {to}.")));
    let transfers: &[&Transfer] = if options.usdc_only { &[&send_usdc] } else { &[&withdraw, &send_usdc, &send_eth] };
    for transfer in transfers {
        let planner = |view: &View| {
            let plan = |(call, note)| Plan { steps: vec![Step::Transfer(call)], note, ..Plan::default() };
            Ok(transfer(view, collateral(view)?).map(plan).unwrap_or_default())
        };
        let submission =
            Submission::new(Request::internal(Caller::Terminal, "sweep", Lane::Ordinary), Books::None, &planner);
        let outcome = executor.submit(&executor.node.context(), submission).await?;
        let report = conclude(executor, &outcome)?;
        if report.signed {
            say(format_args!("Done: {}", report.description));
        }
    }
    Ok(())
}

/// Given the account and its collateral, the call to make and its words, unless there is nothing to send.
type Transfer<'a> = dyn Fn(&View, Usdc) -> Option<(Call, String)> + Sync + 'a;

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
