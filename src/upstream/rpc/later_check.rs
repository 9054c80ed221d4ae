//! Sparing `eth_chainId` for requests that travel beside a Multicall, whose reply names the chain anyway.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use super::failover::ChainCheck;
use crate::context::Rpc;
use crate::memory::lock;
use crate::upstream::FIRST_TIMEOUT_MS;
use crate::{Context, ToolResult};

/// Attached to a [`Context`], it puts off checking the chain of an RPC that was right when it was last checked.
///
/// Nothing read through that context may be acted on until [`Context::finish_chain_checks`] has passed.
#[derive(Clone, Debug, Default)]
pub struct LaterChainCheck {
    /// Places in the list of RPCs.
    owed: Arc<Mutex<BTreeSet<usize>>>,
}

impl Context {
    /// Checks each RPC whose check was put off. That takes no request if it has named its chain meanwhile.
    pub async fn finish_chain_checks(&self) -> ToolResult<()> {
        let Some(later) = self.extension::<LaterChainCheck>() else { return Ok(()) };
        let owed = std::mem::take(&mut *lock(&later.owed));
        for rpc in owed.into_iter().filter_map(|place| self.app().rpcs.get(place)) {
            let checked = self.check_chain(rpc, FIRST_TIMEOUT_MS).await;
            checked.inspect_err(|error| self.note_outcome(rpc, ChainCheck::Beside, Some(error)))?;
        }
        Ok(())
    }

    pub(super) fn may_put_off_chain_check(&self, rpc: &Rpc) -> bool {
        self.extension::<LaterChainCheck>().is_some() && lock(&rpc.endpoint).was_chain_right()
    }

    /// Leaves this RPC's check to [`Self::finish_chain_checks`].
    pub(super) fn owe_chain_check(&self, rpc: &Rpc) {
        if let Some(later) = self.extension::<LaterChainCheck>() {
            lock(&later.owed).extend(self.app().rpcs.iter().position(|listed| std::ptr::eq(listed, rpc)));
        }
    }
}
