//! `preview_order`: the contract's verdict on an order, and the core's figures for it.

mod conditions;
mod fixes;
mod proposal;
mod report;
mod rules;
mod warnings;

use alloy_primitives::Address;
use futures_util::future::join;
use hashpower_core::{Action, Revert};
use schemars::JsonSchema;
use serde::Deserialize;

pub use self::fixes::Fix;
pub use self::proposal::{MAX_BATCH, OrderArgs, Proposal};
pub use self::report::{Leg, Preview};
pub use self::rules::{BrokenRule, check_form, check_listed};
pub(super) use self::warnings::far_from_mark;
use crate::args::{Both, Wallet};
use crate::read::chain::{Batch, PricesSlot, Quote};
use crate::read::portfolio::{Portfolio, Request};
use crate::upstream::{CallOutcome, EthCall, Sharing};
use crate::{Context, ToolResult};

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
pub struct OptionalWallet {
    pub wallet: Option<Wallet>,
}

/// What the chain said of an action, from its sender.
pub type Verdict = Result<(), Revert>;

pub async fn preview_order(cx: &Context, Both(args, who): Both<OrderArgs, OptionalWallet>) -> ToolResult<Preview> {
    let wallet = who.wallet.map(|wallet| wallet.0);
    let request =
        Request { wallet, sweeps: args.sweeps()?, expired_orders: args.names_futures_orders(), ..Request::default() };
    let early = async {
        let wallet = wallet?;
        let action = args.resolve(guess_quote(cx, &args).await?).ok()?.action;
        let verdict = ask_chain(cx, wallet, &action, None).await.ok()?;
        Some((action, verdict))
    };
    let (portfolio, early) = join(request.load(cx), early).await;
    let portfolio = portfolio?;
    let proposal = args.proposal(&portfolio)?;
    if let Some(market) = args.derives_price_from() {
        cx.remember(market, OrderArgs::quote(&portfolio, market));
    }
    let early = early.filter(|(action, _)| *action == proposal.action).map(|(_, verdict)| verdict);
    conclude(cx, &portfolio, &proposal, early).await
}

/// Loads what `proposal` needs and, beside that, asks for the chain's verdict on it.
pub(super) async fn load_and_ask(
    cx: &Context,
    wallet: Address,
    proposal: Option<&Proposal>,
) -> ToolResult<(Portfolio, Option<Verdict>)> {
    let request = Request { sweeps: proposal.map(Proposal::sweeps).unwrap_or_default(), ..Request::wallet(wallet) };
    let early = async { ask_chain(cx, wallet, &proposal?.action, None).await.ok() };
    let (portfolio, early) = join(request.load(cx), early).await;
    Ok((portfolio?, early))
}

/// The early verdict travelled beside the portfolio and may have seen another block. It stands if the model agrees.
pub(super) async fn conclude(
    cx: &Context,
    portfolio: &Portfolio,
    proposal: &Proposal,
    early: Option<Verdict>,
) -> ToolResult<Preview> {
    let modelled = portfolio.exchange.attempt(portfolio.wallet, &proposal.action).verdict;
    let verdict = match early.filter(|verdict| *verdict == modelled) {
        None if portfolio.has_wallet() => {
            Some(ask_chain(cx, portfolio.wallet, &proposal.action, Some(portfolio.head.number)).await?)
        }
        verdict => verdict,
    };
    Preview::of(cx, portfolio, proposal, verdict)
}

/// Runs the action on the chain as the wallet, without a key and changing nothing.
pub async fn ask_chain(cx: &Context, wallet: Address, action: &Action, block: Option<u64>) -> ToolResult<Verdict> {
    let contracts = &cx.config().contracts;
    let call = EthCall { to: action.to(contracts), data: &action.calldata(contracts), from: Some(wallet), block };
    Ok(match cx.eth_call(call, Sharing::Fresh).await? {
        CallOutcome::Returned(_) => Ok(()),
        CallOutcome::Reverted(data) => Err(Revert::decode(&data)),
    })
}

/// The best prices that a derived price would come from: the last ones seen, or else a read of their own, which lets
/// the verdict travel beside the portfolio's second round.
async fn guess_quote(cx: &Context, args: &OrderArgs) -> Option<Quote> {
    let Some(market) = args.derives_price_from() else { return Some(Quote { bid: None, ask: None }) };
    if let Some(quote) = cx.recall::<Quote>(market) {
        return Some(*quote);
    }
    let mut batch = Batch::default();
    let prices = PricesSlot::plan(cx, &mut batch, market, 1);
    prices.quote(&batch.send(cx, None, Sharing::Fresh).await.ok()?).ok()
}
