//! What the signing page asks before each signature: a link's steps for one wallet, built and previewed now.
//!
//! It runs the builders' and the preview's own code. No client lists it, so it costs a chat no tokens.

mod building;
mod guards;
mod rehearsal;
mod repeats;
mod safe;
mod summary;

use alloy_primitives::{Address, Bytes, U64};
use futures_util::future::{join, try_join};
use hashpower_core::{Action, Price};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use self::building::Draft;
use self::rehearsal::Rehearsal;
use self::repeats::Past;
use super::Rendered;
use super::link::{Goal, Link};
use crate::args::{self, Wallet};
use crate::trade::{MAX_BATCH, limit_list};
use crate::upstream::Sharing;
use crate::{Context, ToolError, ToolResult};

#[derive(Debug, Deserialize)]
struct ReviewArgs {
    /// The link's fragment.
    link: String,
    wallet: Option<Wallet>,
    /// Once some steps are done, those that are left. They are checked again, in place of building all anew.
    #[serde(default)]
    remaining: Vec<Call>,
    /// The block of the last step that is done.
    since: Option<u64>,
    /// The [`Review::repeats`] that the owner saw, and chose to go on from.
    despite: Option<usize>,
}

#[derive(Debug, Deserialize)]
struct Call {
    to: Address,
    data: Bytes,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
struct Review {
    title: &'static str,
    summary: String,
    warnings: Vec<String>,
    /// With its checksum.
    wallet: Option<String>,
    /// The wallet's next one.
    nonce: Option<u64>,
    block: u64,
    index_price: Option<Price>,
    /// If the link is stopped as one that may have been signed: how often it was, or 0 if that is not known.
    repeats: Option<usize>,
    #[serde(flatten)]
    rehearsal: Rehearsal,
    /// For Safe's Transaction Builder. Only for a wallet, and only if nothing stops the steps.
    safe_file: Option<Value>,
}

pub(crate) async fn review(cx: &Context, arguments: Value) -> ToolResult<Rendered> {
    let args: ReviewArgs = args::parse(&arguments)?;
    let link = Link::read(cx, &args.link)?;
    let wallet = guards::signer(&link, args.wallet.map(|wallet| wallet.0))?;
    let remaining = decode(cx, &args.remaining)?;
    let building = Draft::build(cx, &link, wallet, remaining, args.since);
    let (built, past) = join(try_join(building, next_nonce(cx, wallet)), Past::read(cx, &link, wallet)).await;
    let (mut draft, nonce) = built?;
    let repeat = match past {
        Some(past) => past.repeat(cx, &draft.portfolio).await.filter(|repeat| Some(repeat.times) > args.despite),
        None => None,
    };
    let repeats = repeat.as_ref().map(|repeat| repeat.times);
    draft.stops.extend(repeat.map(|repeat| repeat.reason));
    guards::warn_of_age(cx, &link, &draft.portfolio);
    let rehearsal = Rehearsal::of(cx, &link.goal, &mut draft).await?;

    let title = title(&link.goal);
    let signer = wallet.filter(|_| rehearsal.stops.is_empty());
    let review = Review {
        title,
        summary: summary::of(&rehearsal)?,
        warnings: cx.take_warnings(),
        wallet: wallet.map(|wallet| wallet.to_checksum(None)),
        nonce,
        block: draft.portfolio.head.number,
        index_price: draft.portfolio.exchange.index().ok(),
        repeats,
        safe_file: signer.map(|safe| safe::file(cx, safe, title, rehearsal.steps.iter().map(|it| &it.step))),
        rehearsal,
    };
    let json = serde_json::to_string(&review).map_err(|error| ToolError::internal(error.to_string()))?;
    Ok(Rendered { json: Some(json), markdown: None })
}

fn decode(cx: &Context, calls: &[Call]) -> ToolResult<Vec<Action>> {
    limit_list("remaining", calls, MAX_BATCH)?;
    let actions = calls.iter().map(|call| Action::decode(&cx.config().contracts, call.to, &call.data));
    let unknown = || ToolError::argument("remaining", "holds a call that is not the exchange's.", "Use a new link.");
    actions.collect::<Option<_>>().ok_or_else(unknown)
}

async fn next_nonce(cx: &Context, wallet: Option<Address>) -> ToolResult<Option<u64>> {
    let Some(wallet) = wallet else { return Ok(None) };
    let count: U64 = cx.rpc("eth_getTransactionCount", (wallet, "latest"), Sharing::Fresh).await?;
    Ok(Some(count.to()))
}

fn title(goal: &Goal) -> &'static str {
    match goal {
        Goal::Deposit(_) => "Deposit collateral",
        Goal::Withdraw(_) => "Withdraw collateral",
        Goal::Cancel(_) => "Cancel orders",
        Goal::Close { .. } => "Close positions",
        Goal::Trade(proposal) => match &proposal.action {
            Action::Place(_) => "Place an order",
            Action::Update { cancels, reductions, .. } if cancels.is_empty() && reductions.is_empty() => "Place orders",
            _ => "Change orders",
        },
        Goal::Hedge { .. } => "Hedge your mining",
    }
}
