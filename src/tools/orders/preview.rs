//! `preview_order`: the contract's verdict on an order, and the core's figures for it.

use alloy_primitives::Address;
use futures_util::future::join;
use hashpower_core::preview::Proposal;

use crate::args::Both;
use crate::read::{Batch, Portfolio, PricesSlot, Quote, Request, Sweep};
use crate::tools::{Report, Tool};
use crate::trade::{OptionalWallet, OrderArgs, Preview, Verdict, ask_chain};
use crate::upstream::Sharing;
use crate::{Context, ToolResult};

impl Report for Preview {
    fn summary(&self) -> String {
        self.in_words()
    }
}

pub(super) fn tool() -> Tool {
    Tool::new(
        "preview_order",
        "Preview an order",
        "Call before every order: the contract's verdict, exact fills, fees, margin and liquidation prices, checked \
             fixes, and the unsigned transaction. Without `wallet`, a quote.",
        preview_order,
    )
}

async fn preview_order(cx: &Context, Both(args, who): Both<OrderArgs, OptionalWallet>) -> ToolResult<Preview> {
    let wallet = who.address(cx);
    let request =
        Request { wallet, sweeps: args.sweeps()?, expired_orders: args.names_futures_orders(), ..Request::default() };
    let early = async {
        let wallet = wallet?;
        let action = args.resolve(guess_quote(cx, &args).await?).ok()?.action;
        let verdict = ask_chain(cx, wallet, &action, None).await.ok()?;
        Some((action, verdict))
    };
    let (portfolio, early) = join(request.load(cx), early).await;
    let mut portfolio = portfolio?;
    let proposal = args.proposal(&portfolio)?;
    portfolio.load_makers(cx, std::slice::from_ref(&proposal.action)).await?;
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
    let request = Request {
        sweeps: proposal.iter().flat_map(|proposal| proposal.action.intents()).map(Sweep::of).collect(),
        ..Request::wallet(wallet)
    };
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
