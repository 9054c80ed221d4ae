//! `build_modify_tx`.

use hashpower_core::preview::Proposal;
use schemars::JsonSchema;
use serde::Serialize;

use super::preview;
use crate::args::Both;
use crate::read::guess_orders;
use crate::tools::{Report, Tool};
use crate::trade::{ModifyArgs, Preview, Step, UNSIGNED, WalletArg};
use crate::{Context, ToolResult};

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Modification {
    pub warning: &'static str,
    pub chain_id: u64,
    pub steps: Vec<Step>,
    /// False if any order is replaced, which gives it a new id and the back of its level.
    pub keeps_queue_position: bool,
    pub preview: Preview,
}

impl Report for Modification {
    fn summary(&self) -> String {
        self.preview.summary()
    }
}

pub(super) fn tool() -> Tool {
    Tool::new(
        "build_modify_tx",
        "Build an order change",
        "One unsigned transaction that changes an order or a ladder: it shrinks in place, else cancels and replaces.",
        build_modify_tx,
    )
}

async fn build_modify_tx(cx: &Context, Both(who, args): Both<WalletArg, ModifyArgs>) -> ToolResult<Modification> {
    args.changes()?;
    let wallet = who.address(cx)?;
    let guess = args.action_on(&guess_orders(cx, wallet).await?, wallet).ok().map(Proposal::plain);
    let (mut portfolio, mut verdict) = preview::load_and_ask(cx, wallet, guess.as_ref()).await?;
    let proposal = Proposal::plain(args.action(&portfolio)?);
    if guess.as_ref() != Some(&proposal) {
        (portfolio, verdict) = preview::load_and_ask(cx, wallet, Some(&proposal)).await?;
    }
    let mut preview = preview::conclude(cx, &portfolio, &proposal, verdict).await?;
    let step = preview.transaction.take().ok_or_else(|| preview.refusal())?;
    Ok(Modification {
        warning: UNSIGNED,
        chain_id: step.chain_id,
        steps: vec![step],
        keeps_queue_position: proposal.action.intents().is_empty(),
        preview,
    })
}
