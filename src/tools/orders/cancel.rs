//! `build_cancel_tx`.

use hashpower_core::plan;
use schemars::JsonSchema;
use serde::Serialize;

use crate::args::Both;
use crate::read::Request;
use crate::tools::link::{Goal, Signable, sign_url};
use crate::tools::{Fields, Report, Tool, omissions};
use crate::trade::{CancelArgs, Resting, Step, UNSIGNED, WalletArg};
use crate::wording::counted;
use crate::{Context, ToolResult};

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Cancellation {
    pub warning: &'static str,
    pub chain_id: u64,
    pub steps: Vec<Step>,
    pub orders: Vec<Resting>,
    pub note: &'static str,
    pub chain_head: String,
}

impl Report for Cancellation {
    const BRIEF: Option<fn(&mut Fields)> = Some(omissions::built);

    fn summary(&self) -> String {
        match self.orders.len() {
            0 => "No order rests there, so there is nothing to send.".to_owned(),
            count => format!("Cancels {} in {}.", counted(count, "order"), counted(self.steps.len(), "transaction")),
        }
    }
}

pub(super) fn tool() -> Tool {
    Tool::new(
        "build_cancel_tx",
        "Build cancels",
        "Unsigned steps that cancel the given orders, else all of one market, one venue or the wallet.",
        build_cancel_tx,
    )
}

async fn build_cancel_tx(
    cx: &Context,
    Both(who, args): Both<WalletArg, CancelArgs>,
) -> ToolResult<Signable<Cancellation>> {
    let portfolio =
        Request { expired_orders: args.covers_futures()?, ..Request::wallet(who.address(cx)?) }.load(cx).await?;
    let orders = args.select(cx, &portfolio)?;
    let report = Cancellation {
        warning: UNSIGNED,
        chain_id: cx.config().network.chain_id(),
        steps: Step::all(cx, &plan::cancel(&orders)),
        orders: orders.iter().map(Resting::from).collect(),
        note: "A batch reverts whole if one of its orders fills first. Then build it again.",
        chain_head: portfolio.head.number.to_string(),
    };
    Ok(Signable { sign_url: sign_url(cx, &portfolio, &Goal::Cancel(args)).filter(|_| !orders.is_empty()), report })
}
