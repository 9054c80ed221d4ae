//! `preview_order`: the contract's verdict on an order, and the core's figures for it.

use super::look::Look;
use crate::args::Both;
use crate::read::{Batch, PricesSlot, Quote, Request};
use crate::tools::{Report, Tool};
use crate::trade::{OptionalWallet, OrderArgs, Preview};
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
    let guess = async {
        wallet?;
        Some(args.resolve(guess_quote(cx, &args).await?).ok()?.action)
    };
    let look = Look::take(cx, request, guess).await?;
    if let Some(market) = args.derives_price_from() {
        cx.remember(market, OrderArgs::quote(&look.portfolio, market));
    }
    Ok(look.judge(cx, |portfolio| args.proposal(portfolio)).await?.preview)
}

/// The best prices that a derived price would come from: the last ones seen, or else a read of their own, which lets
/// the verdict travel beside the portfolio's second round.
async fn guess_quote(cx: &Context, args: &OrderArgs) -> Option<Quote> {
    let Some(market) = args.derives_price_from() else { return Some(Quote::default()) };
    if let Some(quote) = cx.recall::<Quote>(market) {
        return Some(*quote);
    }
    let mut batch = Batch::default();
    let prices = PricesSlot::plan(cx, &mut batch, market, 1);
    prices.quote(&batch.send(cx, None, Sharing::Fresh).await.ok()?).ok()
}
