//! `build_modify_tx`.

use hashpower_core::Action;
use hashpower_core::preview::Proposal;
use schemars::JsonSchema;
use serde::Serialize;

use super::look::{Judged, Look};
use crate::args::Both;
use crate::read::{Request, Sweep, guess_orders};
use crate::tools::link::{Goal, Signable, sign_url};
use crate::tools::{Fields, Report, Tool, omissions};
use crate::trade::{ModifyArgs, Preview, Step, UNSIGNED, WalletArg, ask_chain};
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
    const BRIEF: Option<fn(&mut Fields)> = Some(omissions::modification);

    fn summary(&self) -> String {
        match self.steps.len() {
            1 => self.preview.summary(),
            steps => format!("In {steps} transactions. {}", self.preview.summary()),
        }
    }
}

pub(super) fn tool() -> Tool {
    Tool::new(
        "build_modify_tx",
        "Build an order change",
        "Unsigned steps that change an order or a ladder, in one transaction if gas allows: it shrinks in place, else \
         cancels and replaces.",
        build_modify_tx,
    )
}

async fn build_modify_tx(
    cx: &Context,
    Both(who, args): Both<WalletArg, ModifyArgs>,
) -> ToolResult<Signable<Modification>> {
    let named: Vec<_> = args.changes()?.iter().map(|change| change.id).collect();
    let wallet = who.address(cx)?;
    let look_for = |action: Option<Action>| {
        let sweeps = action.iter().flat_map(Action::intents).map(Sweep::of).collect();
        Look::take(cx, Request { sweeps, ..Request::wallet(wallet) }, async { action })
    };
    // Which books the new orders could cross depends on where the old ones rest.
    let guess = args.action_on(&guess_orders(cx, wallet, &named).await?, wallet).ok();
    let mut look = look_for(guess.clone()).await?;
    let action = args.action(&look.portfolio)?;
    if guess.as_ref() != Some(&action) {
        look = look_for(Some(action.clone())).await?;
    }
    let Judged { mut preview, proposal, portfolio } = look.judge(cx, |_| Ok(Proposal::plain(action.clone()))).await?;

    let steps = match (preview.transaction.take(), preview.take_parts()) {
        (Some(step), _) => vec![step],
        (None, Some(parts)) => {
            if let Some(first) = parts.first() {
                ask_chain(cx, wallet, first, Some(portfolio.head.number)).await??;
            }
            cx.warn("The change needs more gas than one transaction has. Until the last step, some orders are off the book.");
            Step::all(cx, &parts)
        }
        (None, None) => return Err(preview.refusal()),
    };
    let chain_id = cx.config().network.chain_id();
    let keeps_queue_position = action.intents().is_empty();
    let report = Modification { warning: UNSIGNED, chain_id, steps, keeps_queue_position, preview };
    Ok(Signable { sign_url: sign_url(cx, &portfolio, &Goal::Trade(proposal)), report })
}
