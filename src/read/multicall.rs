//! One Multicall3 call: typed views in, typed answers out, all from the same block.

use std::fmt;
use std::marker::PhantomData;

use alloy_primitives::{Address, B256, U256};
use alloy_sol_types::SolCall;
use futures_util::future::try_join_all;
use hashpower_core::abi::IMulticall3::{self, Call3, CallResult};
use hashpower_core::abi::within_its_size;
use hashpower_core::{MULTICALL3, Revert, Timestamp};

use crate::upstream::{BlockStamp, CallOutcome, EthCall, Sharing};
use crate::wording::duration;
use crate::{Context, Network, ToolError, ToolResult, UpstreamFailure};

/// A node that cannot serve this many views in one call is of no use.
const SMALLEST_PART: usize = 8;
/// How long a part size is kept before whole batches are tried again.
const PART_SIZE_MS: u64 = 600_000;

/// The views in one call that the node's gas cap was last found to allow.
struct PartSize {
    views: usize,
    until_ms: u64,
}

/// The block that an answer describes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Head {
    pub number: u64,
    pub time: Timestamp,
}

/// Views to be read together.
#[derive(Default)]
pub struct Batch {
    calls: Vec<Call3>,
}

/// Where the answer to a view of type `C` will be.
pub struct ViewSlot<C> {
    index: usize,
    call: PhantomData<fn() -> C>,
}

/// The answers to a [`Batch`].
pub struct Reply {
    pub head: Head,
    parent_hash: Option<B256>,
    results: Vec<CallResult>,
}

/// Why one view has no value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ViewError {
    /// The view's signature.
    pub view: &'static str,
    pub fault: ViewFault,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ViewFault {
    /// It answered nothing at all, as a deployment that lacks the view does.
    Absent,
    Reverted(Revert),
    /// The data does not decode, or is out of any range that the exchange can reach.
    Malformed,
}

impl Batch {
    pub fn add<C: SolCall>(&mut self, target: Address, call: C) -> ViewSlot<C> {
        self.calls.push(Call3 { target, allowFailure: true, callData: call.abi_encode().into() });
        ViewSlot { index: self.calls.len() - 1, call: PhantomData }
    }

    /// Reads every view at `block`, or at the latest one, which is never older than any block seen before.
    ///
    /// A batch that needs more gas than the node allows is sent in parts, all at one block.
    pub async fn send(self, cx: &Context, block: Option<u64>, sharing: Sharing) -> ToolResult<Reply> {
        let now_ms = cx.host().now_ms();
        let known = cx.recall::<PartSize>(()).filter(|known| now_ms < known.until_ms);
        let mut views = known.map_or(usize::MAX, |known| known.views).min(self.calls.len());
        let reply = loop {
            match send_in_parts(cx, &self.calls, views, block, sharing).await {
                Err(error) if error.upstream() == Some(&UpstreamFailure::OutOfGas) && views > SMALLEST_PART => {
                    views = views.div_ceil(2);
                    cx.remember((), PartSize { views, until_ms: now_ms.saturating_add(PART_SIZE_MS) });
                }
                reply => break reply?,
            }
        };
        let age = Timestamp::new(cx.now()).seconds_since(reply.head.time);
        if block.is_none() && cx.config().network.is_behind(age) {
            cx.warn(format!("The RPC's latest block is {} old, and so is every chain figure here.", duration(age)));
        }
        Ok(reply)
    }
}

/// The first part finds the block, and the rest are pinned to it.
async fn send_in_parts(
    cx: &Context,
    calls: &[Call3],
    views_per_part: usize,
    block: Option<u64>,
    sharing: Sharing,
) -> ToolResult<Reply> {
    let mut parts = calls.chunks(views_per_part.max(1));
    let mut whole = send_part(cx, parts.next().unwrap_or_default(), block, sharing).await?;
    let pinned: Vec<_> = parts.map(|part| send_part(cx, part, Some(whole.head.number), sharing)).collect();
    for part in try_join_all(pinned).await? {
        if (part.head, part.parent_hash) != (whole.head, whole.parent_hash) {
            return Err(ToolError::bad_rpc_reply("its block was replaced during the read"));
        }
        whole.results.extend(part.results);
    }
    Ok(whole)
}

async fn send_part(cx: &Context, calls: &[Call3], block: Option<u64>, sharing: Sharing) -> ToolResult<Reply> {
    let mut batch = Batch { calls: calls.to_vec() };
    let stamp = StampSlots::plan(&mut batch);
    let count = batch.calls.len();
    let data = IMulticall3::aggregate3Call { calls: batch.calls }.abi_encode();
    let decode = |outcome| {
        let mut reply = Reply { head: Head::default(), parent_hash: None, results: results_of(outcome, count)? };
        let block = stamp.read(&reply, cx.config().network)?;
        reply.head = Head { number: block.number, time: Timestamp::new(block.time) };
        reply.parent_hash = block.parent_hash;
        reply.results.truncate(calls.len());
        Ok((reply, block))
    };
    cx.eth_call_dated(EthCall { block, ..EthCall::new(MULTICALL3, &data) }, sharing, decode).await
}

fn results_of(outcome: CallOutcome, count: usize) -> ToolResult<Vec<CallResult>> {
    match outcome {
        CallOutcome::Returned(data) if !data.is_empty() => {
            IMulticall3::aggregate3Call::abi_decode_returns_with_config(&data, within_its_size(&data))
                .ok()
                .filter(|results| results.len() == count)
                .ok_or_else(|| ToolError::bad_rpc_reply("its Multicall3 data is cut short or malformed"))
        }
        // Every view may fail, so only a lack of gas can fail the whole.
        CallOutcome::Reverted(data) if data.is_empty() => Err(ToolError::out_of_gas()),
        _ => Err(ToolError::bad_rpc_reply("Multicall3 gave no answer")),
    }
}

/// The views that end every call, and say which chain and block answered.
struct StampSlots {
    chain_id: ViewSlot<IMulticall3::getChainIdCall>,
    parent_hash: ViewSlot<IMulticall3::getLastBlockHashCall>,
    genesis_hash: ViewSlot<IMulticall3::getBlockHashCall>,
    number: ViewSlot<IMulticall3::getBlockNumberCall>,
    time: ViewSlot<IMulticall3::getCurrentBlockTimestampCall>,
}

impl StampSlots {
    fn plan(batch: &mut Batch) -> Self {
        Self {
            chain_id: batch.add(MULTICALL3, IMulticall3::getChainIdCall {}),
            parent_hash: batch.add(MULTICALL3, IMulticall3::getLastBlockHashCall {}),
            genesis_hash: batch.add(MULTICALL3, IMulticall3::getBlockHashCall { blockNumber: U256::ZERO }),
            number: batch.add(MULTICALL3, IMulticall3::getBlockNumberCall {}),
            time: batch.add(MULTICALL3, IMulticall3::getCurrentBlockTimestampCall {}),
        }
    }

    fn read(&self, reply: &Reply, network: Network) -> ToolResult<BlockStamp> {
        // These cannot revert. If the last one failed, gas ran out, and earlier views only look absent.
        if reply.results.last().is_some_and(|last| !last.success && last.returnData.is_empty()) {
            return Err(ToolError::out_of_gas());
        }
        let undated = |_| ToolError::bad_rpc_reply("it names no chain or block");
        let chain_id = reply.get(self.chain_id).map_err(undated)?;
        if chain_id != U256::from(network.chain_id()) {
            return Err(ToolError::wrong_chain(network, chain_id));
        }
        Ok(BlockStamp {
            number: reply.number(self.number).map_err(undated)?,
            time: reply.number(self.time).map_err(undated)?,
            parent_hash: reply.get(self.parent_hash).ok(),
            genesis_hash: reply.get(self.genesis_hash).ok(),
        })
    }
}

impl Reply {
    pub fn get<C: SolCall>(&self, slot: ViewSlot<C>) -> Result<C::Return, ViewError> {
        let data = self.data(slot.index).map_err(|fault| ViewError { view: C::SIGNATURE, fault })?;
        C::abi_decode_returns_validate(data).map_err(|_| slot.malformed())
    }

    /// A view that returns one integer, as a unit or a narrower integer.
    pub fn number<T: TryFrom<C::Return>, C: SolCall>(&self, slot: ViewSlot<C>) -> Result<T, ViewError> {
        slot.narrow(self.get(slot)?)
    }

    /// `None` if this deployment lacks the view.
    pub fn optional<C: SolCall>(&self, slot: ViewSlot<C>) -> Result<Option<C::Return>, ViewError> {
        match self.get(slot) {
            Err(ViewError { fault: ViewFault::Absent, .. }) => Ok(None),
            answer => answer.map(Some),
        }
    }

    fn data(&self, index: usize) -> Result<&[u8], ViewFault> {
        match self.results.get(index).ok_or(ViewFault::Malformed)? {
            CallResult { returnData: data, .. } if data.is_empty() => Err(ViewFault::Absent),
            CallResult { success: true, returnData: data } => Ok(data),
            CallResult { returnData: data, .. } => Err(ViewFault::Reverted(Revert::decode(data))),
        }
    }
}

impl<C: SolCall> ViewSlot<C> {
    /// Converts one word of this view's answer.
    pub fn narrow<T: TryFrom<W>, W>(self, word: W) -> Result<T, ViewError> {
        T::try_from(word).map_err(|_| self.malformed())
    }

    pub fn malformed(self) -> ViewError {
        ViewError { view: C::SIGNATURE, fault: ViewFault::Malformed }
    }
}

impl ViewError {
    /// Whether the view reverted only because the oracle is stale or invalid.
    pub fn is_unpriced(&self) -> bool {
        self.revert().is_some_and(Revert::is_oracle_fault)
    }

    pub fn revert(&self) -> Option<&Revert> {
        if let ViewFault::Reverted(revert) = &self.fault { Some(revert) } else { None }
    }
}

/// `None` also for a view that the oracle's state keeps from answering.
pub(super) fn priced<T>(answer: Result<Option<T>, ViewError>) -> Result<Option<T>, ViewError> {
    answer.or_else(|error| if error.is_unpriced() { Ok(None) } else { Err(error) })
}

impl<C> Clone for ViewSlot<C> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<C> Copy for ViewSlot<C> {}

impl<C> fmt::Debug for ViewSlot<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("ViewSlot").field(&self.index).finish()
    }
}

impl fmt::Debug for Batch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Batch").field("calls", &self.calls.len()).finish()
    }
}

impl fmt::Debug for Reply {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Reply").field("head", &self.head).finish_non_exhaustive()
    }
}
