//! `preview_order`: the contract's verdict on an order, and the core's figures for it.

use super::look::{Judged, Look};
use crate::args::Both;
use crate::read::{Quote, Request};
use crate::tools::link::{Goal, Signable, sign_url};
use crate::tools::{Fields, Report, Tool, omissions};
use crate::trade::{OptionalWallet, OrderArgs, Preview};
use crate::{Context, ToolResult};

impl Report for Preview {
    const BRIEF: Option<fn(&mut Fields)> = Some(omissions::preview);

    fn summary(&self) -> String {
        self.in_words()
    }
}

pub(super) fn tool() -> Tool {
    Tool::new(
        "preview_order",
        "Preview an order",
        "Call before every order: the contract's verdict, fills, fees, margin, liquidation prices and fixes. \
         Without a wallet, a quote. More: The fills are exact and the fixes checked, and the unsigned transaction \
         comes with them.",
        preview_order,
    )
}

async fn preview_order(
    cx: &Context,
    Both(args, who): Both<OrderArgs, OptionalWallet>,
) -> ToolResult<Signable<Preview>> {
    let wallet = who.address(cx);
    let request =
        Request { wallet, sweeps: args.sweeps()?, expired_orders: args.names_futures_orders(), ..Request::default() };
    // With the best prices last seen, the verdict can travel beside the portfolio's first round.
    let last_seen = args.quoted_markets().into_iter().filter_map(|market| Some((market, *cx.recall::<Quote>(market)?)));
    let last_seen = last_seen.collect();
    let guess = async {
        wallet?;
        args.guess(cx, last_seen).await
    };
    let look = Look::take(cx, request, guess).await?;
    args.quotes(&look.portfolio).into_iter().for_each(|(market, quote)| cx.remember(market, quote));
    let Judged { preview, proposal, portfolio } = look.judge(cx, |portfolio| args.proposal(portfolio)).await?;
    let goal = (preview.will_succeed != Some(false)).then_some(Goal::Trade(proposal));
    let sign_url = goal.and_then(|goal| sign_url(cx, &portfolio, &goal));
    Ok(Signable { sign_url, report: preview })
}
