//! Going along the RPC list until one gives a current answer.

use futures_util::future::join;

use super::node_error;
use super::reply::Answer;
use crate::context::Rpc;
use crate::memory::{BlockStamp, DEFAULT_PAUSE_MS, Lane, Verdict, lock};
use crate::upstream::{Accepted, FIRST_TIMEOUT_MS};
use crate::{Context, ToolError, ToolResult, UpstreamFailure};

const RETRY_TIMEOUT_MS: u64 = 4_000;
/// A second opinion delays an answer that is already in hand, so it gets less time.
const COMPARISON_TIMEOUT_MS: u64 = 1_500;
/// Every RPC is tried once, and a short list is gone through again until this many tries have been made.
const MIN_ATTEMPTS: usize = 3;
/// How long a node that is behind is waited for.
const LAG_PATIENCE_MS: u64 = 5_000;
/// An RPC that has asked for a longer pause than this is tried last.
const LONG_PAUSE_MS: u64 = 1_500;

/// How a read learns that the RPC serves the configured chain.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ChainCheck {
    InReply,
    Beside,
}

pub(super) struct Read<'a, D> {
    pub(super) request: &'a str,
    pub(super) chain_check: ChainCheck,
    /// Gives the value, and the latest block if the reply names it.
    pub(super) decode: &'a D,
}

#[derive(Clone, Copy)]
struct Attempt {
    timeout_ms: u64,
    /// A block number that is too high to be true is refused at first. If no RPC does better, ours was the false one.
    doubt_leaps: bool,
}

impl Attempt {
    const FIRST: Self = Self { timeout_ms: FIRST_TIMEOUT_MS, doubt_leaps: true };
    const RETRY: Self = Self { timeout_ms: RETRY_TIMEOUT_MS, doubt_leaps: false };
    const COMPARISON: Self = Self { timeout_ms: COMPARISON_TIMEOUT_MS, doubt_leaps: true };
}

/// A reply that is not behind, as far as this instance knows.
struct Current<'a, T> {
    rpc: &'a Rpc,
    value: T,
    body: Vec<u8>,
    block: Option<BlockStamp>,
}

impl Context {
    /// The operator's order, with those that failed lately last.
    pub(super) fn rpcs_in_order(&self) -> Vec<&Rpc> {
        let now_ms = self.host().now_ms();
        let mut rpcs: Vec<&Rpc> = self.app().rpcs.iter().collect();
        rpcs.sort_by_cached_key(|rpc| {
            let endpoint = lock(&rpc.endpoint);
            (endpoint.pace.pause_left_ms(self.lane(), now_ms) > LONG_PAUSE_MS, endpoint.is_demoted(now_ms))
        });
        rpcs
    }

    pub(super) async fn fail_over<T, D>(&self, read: &Read<'_, D>) -> ToolResult<Accepted<T>>
    where
        D: Fn(Answer<'_>) -> ToolResult<(T, Option<BlockStamp>)>,
    {
        let Current { rpc, value, body, block } = self.prefer_newer(read, self.first_answer(read).await?).await;
        if rpc.is_fallback {
            self.note_fallback_rpc();
        }
        Ok(Accepted { value, body, block: block.map(|block| block.number) })
    }

    async fn first_answer<T, D>(&self, read: &Read<'_, D>) -> ToolResult<Current<'_, T>>
    where
        D: Fn(Answer<'_>) -> ToolResult<(T, Option<BlockStamp>)>,
    {
        let started_ms = self.host().now_ms();
        let mut candidates = self.rpcs_in_order();
        let mut attempts = 0;
        let mut failure: Option<ToolError> = None;
        for round in 1.. {
            let mut failed = Vec::new();
            for rpc in candidates {
                if failure.is_some() && self.remaining_ms() == 0 {
                    break;
                }
                attempts += 1;
                let error = match self.ask(rpc, read, if round == 1 { Attempt::FIRST } else { Attempt::RETRY }).await {
                    Ok(current) => return Ok(current),
                    Err(error) if no_rpc_can_help(&error) => return Err(error),
                    Err(error) => error,
                };
                if error.retryable {
                    failed.push((rpc, error.upstream().cloned()));
                }
                // While any RPC may recover, the call is worth repeating.
                if error.retryable || failure.is_none() {
                    failure = Some(error);
                }
            }
            let waited_ms = self.host().now_ms().saturating_sub(started_ms);
            failed.retain(|(_, failure)| self.is_worth_retrying(failure.as_ref(), round, attempts, waited_ms));
            if failed.is_empty() {
                break;
            }
            let all_refused = failed.iter().all(|(_, failure)| matches!(failure, Some(UpstreamFailure::Busy { .. })));
            let in_time = if all_refused { self.pause(DEFAULT_PAUSE_MS).await } else { self.back_off(round).await };
            if !in_time {
                break;
            }
            candidates = failed.into_iter().map(|(rpc, _)| rpc).collect();
        }
        Err(failure.unwrap_or_else(|| ToolError::internal("No RPC is configured.")))
    }

    fn is_worth_retrying(
        &self,
        failure: Option<&UpstreamFailure>,
        round: u32,
        attempts: usize,
        waited_ms: u64,
    ) -> bool {
        match failure {
            Some(UpstreamFailure::Behind) => waited_ms < LAG_PATIENCE_MS,
            Some(UpstreamFailure::Busy { .. }) if self.lane() == Lane::Urgent => true,
            Some(UpstreamFailure::Busy { retry_after_ms }) => {
                round < MIN_ATTEMPTS as u32 && retry_after_ms.is_none_or(|pause_ms| pause_ms < self.remaining_ms())
            }
            _ => attempts < MIN_ATTEMPTS,
        }
    }

    /// A frozen node still answers. So when its head stands still or is old, the others are asked whether they are ahead.
    async fn prefer_newer<'a, T, D>(&'a self, read: &Read<'_, D>, first: Current<'a, T>) -> Current<'a, T>
    where
        D: Fn(Answer<'_>) -> ToolResult<(T, Option<BlockStamp>)>,
    {
        let Some(block) = first.block.filter(|_| self.app().rpcs.len() > 1) else { return first };
        let now_ms = self.host().now_ms();
        let is_old = self.config().network.is_late(self.now().saturating_sub(block.time));
        if !lock(&first.rpc.endpoint).claim_comparison(is_old, now_ms) {
            return first;
        }
        for other in &self.app().rpcs {
            if std::ptr::eq(other, first.rpc) || lock(&other.endpoint).is_demoted(now_ms) {
                continue;
            }
            // The time counts too, since a node that stands still may also lie about its height.
            if let Ok(second) = self.ask(other, read, Attempt::COMPARISON).await
                && second.block.is_some_and(|theirs| (theirs.time, theirs.number) > (block.time, block.number))
            {
                lock(&first.rpc.endpoint).note_failure(&UpstreamFailure::Behind, now_ms);
                return second;
            }
        }
        first
    }

    /// One try at one RPC, which is demoted if it fails.
    async fn ask<'a, T, D>(&self, rpc: &'a Rpc, read: &Read<'_, D>, attempt: Attempt) -> ToolResult<Current<'a, T>>
    where
        D: Fn(Answer<'_>) -> ToolResult<(T, Option<BlockStamp>)>,
    {
        let required = self.app().newest_block();
        let is_put_off = self.may_put_off_chain_check(rpc);
        let chain_check = async {
            match read.chain_check {
                ChainCheck::InReply => Ok(()),
                ChainCheck::Beside if is_put_off => Ok(()),
                ChainCheck::Beside => self.check_chain(rpc, attempt.timeout_ms).await,
            }
        };
        let (reply, chain_check) =
            join(self.post(rpc, read.request, attempt.timeout_ms, read.decode), chain_check).await;
        let current = chain_check.and(reply).and_then(|((value, block), body)| {
            if let Some(block) = block {
                self.check_block(rpc, block, required, attempt)?;
            }
            Ok(Current { rpc, value, body, block })
        });
        // A revert is acted on as an answer is.
        if is_put_off && current.as_ref().err().is_none_or(no_rpc_can_help) {
            self.owe_chain_check(rpc);
        }
        self.note_outcome(rpc, read.chain_check, current.as_ref().err());
        current
    }

    fn check_block(&self, rpc: &Rpc, block: BlockStamp, required: Option<u64>, attempt: Attempt) -> ToolResult<()> {
        let verdict = lock(&self.app().head).judge(block, required, attempt.doubt_leaps, self.now());
        let number = block.number;
        if verdict != Verdict::Leap {
            lock(&rpc.endpoint).note_head(number, self.host().now_ms());
        }
        match verdict {
            Verdict::Current => Ok(()),
            Verdict::Behind(needed) => Err(node_error::behind(
                &rpc.url,
                &format!("it is at block {number}, and block {needed} is already known"),
            )),
            Verdict::Leap => {
                Err(node_error::unreachable(&rpc.url, &format!("it claims block {number}, which cannot exist yet")))
            }
        }
    }

    pub(super) fn note_outcome(&self, rpc: &Rpc, chain_check: ChainCheck, error: Option<&ToolError>) {
        let now_ms = self.host().now_ms();
        let mut endpoint = lock(&rpc.endpoint);
        match error {
            Some(error) => endpoint.note_failure(error.upstream().unwrap_or(&UpstreamFailure::Unreachable), now_ms),
            None => {
                endpoint.note_answer();
                if chain_check == ChainCheck::InReply {
                    endpoint.note_right_chain(now_ms);
                }
            }
        }
    }
}

/// Whether the failure lies with the call itself.
fn no_rpc_can_help(error: &ToolError) -> bool {
    matches!(
        error.upstream(),
        Some(UpstreamFailure::TooManyReads | UpstreamFailure::OutOfGas | UpstreamFailure::Reverted(_))
    )
}
