//! Who is calling, and the executor that serves them.

use std::sync::Arc;

use hashpower_hyperliquid::Cushion;
use hashpower_mcp::trade::{DefaultHyperliquidAccount, DefaultWallet};
use hashpower_mcp::{Context, ToolError, ToolResult};

use crate::engine::{Executor, WRITE_TOOLS};
use crate::jobs::cushion;
use crate::model::Caller;

#[derive(Debug, Clone)]
pub(super) struct Session {
    pub executor: Arc<Executor>,
    pub caller: Caller,
}

impl Session {
    pub fn of(cx: &Context) -> ToolResult<&Self> {
        cx.extension().ok_or_else(|| ToolError::internal("The call has no session."))
    }
}

/// The context for one request, which is also the caller's heartbeat.
pub fn context(executor: &Arc<Executor>, caller: Caller) -> Context {
    let journal = &executor.journal;
    // If this fails the caller looks quiet, which errs on the safe side.
    let _ = journal.without_fsync(|| journal.set_last_heard(&caller, executor.now()));
    // The read tools know nothing of the journal, and must not show an account from before its last transaction.
    let _ = executor.require_own_transactions();
    let session = Session { executor: Arc::clone(executor), caller };
    let cx = executor.node.context().with(session).with(DefaultWallet(executor.wallet())).with(WRITE_TOOLS);
    match executor.home.link() {
        Ok(Some(link)) => {
            let cushion = executor.policy().ok().and_then(|in_force| cushion(&in_force.policy).ok());
            cx.with(DefaultHyperliquidAccount(link.account)).with(cushion.unwrap_or(Cushion::USUAL))
        }
        _ => cx,
    }
}
