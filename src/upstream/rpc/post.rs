//! One request to one RPC, at the pace that it allows.

use alloy_primitives::U64;

use super::reply::Answer;
use super::{node_error, request};
use crate::context::Rpc;
use crate::host::Fetched;
use crate::memory::lock;
use crate::{Context, ToolError, ToolResult, UpstreamFailure};

/// The least time worth leaving for a request after waiting for its turn.
const LEAST_REQUEST_MS: u64 = 200;

impl Context {
    /// The milliseconds between requests that would fill the most rationed RPC. `None` while none is known to have a limit.
    pub fn rpc_spacing_ms(&self) -> Option<u64> {
        let now_ms = self.host().now_ms();
        self.app().rpcs.iter().filter_map(|rpc| lock(&rpc.endpoint).pace.spacing_ms(now_ms)).max()
    }

    /// Sends `request` when its turn comes, and learns the RPC's rate if it is refused.
    ///
    /// Gives what `decode` makes of the answer, and the reply's bytes.
    pub(super) async fn post<T>(
        &self,
        rpc: &Rpc,
        request: &str,
        timeout_ms: u64,
        decode: impl Fn(Answer<'_>) -> ToolResult<T>,
    ) -> ToolResult<(T, Vec<u8>)> {
        let sent_ms = self.await_pace(rpc).await?;
        let reply = (self.post_now(rpc, request, timeout_ms).await)
            .and_then(|reply| Ok((decode(Answer::parse(&rpc.url, &reply)?)?, reply.body)));
        let mut endpoint = lock(&rpc.endpoint);
        match reply.as_ref().err().and_then(ToolError::upstream) {
            Some(&UpstreamFailure::Busy { retry_after_ms }) => {
                endpoint.pace.note_refusal(self.lane(), sent_ms, retry_after_ms, self.host().now_ms());
            }
            _ => endpoint.pace.note_admitted(),
        }
        reply
    }

    /// Waits until a request may be sent, and gives that time. Fails at once if it would come after the deadline.
    pub(super) async fn await_pace(&self, rpc: &Rpc) -> ToolResult<u64> {
        loop {
            let now_ms = self.host().now_ms();
            let turn = lock(&rpc.endpoint).pace.take_turn(self.lane(), now_ms);
            match turn {
                Ok(()) => return Ok(now_ms),
                Err(wait_ms) if wait_ms + LEAST_REQUEST_MS < self.remaining_ms() => self.host().sleep(wait_ms).await,
                Err(wait_ms) => return Err(node_error::busy(&rpc.url, Some(wait_ms))),
            }
        }
    }

    pub(super) async fn post_now(&self, rpc: &Rpc, request: &str, timeout_ms: u64) -> ToolResult<Fetched> {
        let had_time = self.remaining_ms() > 0;
        let reply = self.send(&rpc.url, Some(request), timeout_ms).await?;
        if had_time {
            self.app().count_rpc_call();
        }
        reply.map_err(|error| node_error::unreachable(&rpc.url, &error.to_string()))
    }

    /// Asks the RPC for its chain id, unless it gave the right one lately.
    pub(super) async fn check_chain(&self, rpc: &Rpc, timeout_ms: u64) -> ToolResult<()> {
        if lock(&rpc.endpoint).is_chain_trusted(self.host().now_ms()) {
            return Ok(());
        }
        let chain_id = self.ask_number(rpc, "eth_chainId", timeout_ms).await?;
        let network = self.config().network;
        if chain_id != network.chain_id() {
            return Err(ToolError::wrong_chain(network, chain_id));
        }
        lock(&rpc.endpoint).note_right_chain(self.host().now_ms());
        Ok(())
    }

    /// A method that takes nothing and gives a number.
    pub(super) async fn ask_number(&self, rpc: &Rpc, method: &str, timeout_ms: u64) -> ToolResult<u64> {
        let decode = |answer: Answer<'_>| answer.result::<U64>();
        Ok(self.post(rpc, &request(method, "[]"), timeout_ms, decode).await?.0.to())
    }
}
