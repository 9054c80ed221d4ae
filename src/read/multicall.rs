//! One Multicall3 call: typed views in, typed answers out, all from the same block.

use std::fmt;
use std::marker::PhantomData;

use alloy_primitives::{Address, U256};
use alloy_sol_types::SolCall;
use hashpower_core::abi::IMulticall3::{self, Call3, CallResult};
use hashpower_core::abi::within_its_size;
use hashpower_core::{MULTICALL3, Revert, Timestamp};

use crate::upstream::{CallOutcome, EthCall, Sharing};
use crate::{Context, ToolError, ToolResult};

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

    /// Reads every view at `block`, or at the latest one. An RPC on another chain is refused.
    pub async fn send(mut self, cx: &Context, block: Option<u64>, sharing: Sharing) -> ToolResult<Reply> {
        let chain_id = self.add(MULTICALL3, IMulticall3::getChainIdCall {});
        let number = self.add(MULTICALL3, IMulticall3::getBlockNumberCall {});
        let time = self.add(MULTICALL3, IMulticall3::getCurrentBlockTimestampCall {});
        let (count, network) = (self.calls.len(), cx.config().network);
        let data = IMulticall3::aggregate3Call { calls: self.calls }.abi_encode();

        let decode = move |outcome| {
            let results = match outcome {
                CallOutcome::Returned(data) if !data.is_empty() => {
                    IMulticall3::aggregate3Call::abi_decode_returns_with_config(&data, within_its_size(&data))
                        .ok()
                        .filter(|results| results.len() == count)
                        .ok_or_else(|| ToolError::bad_rpc_reply("its Multicall3 data is cut short or malformed"))?
                }
                _ => return Err(ToolError::bad_rpc_reply("Multicall3 gave no answer")),
            };
            let mut reply = Reply { head: Head::default(), results };
            let undated = |_| ToolError::bad_rpc_reply("it names no chain or block");
            let actual = reply.get(chain_id).map_err(undated)?;
            if actual != U256::from(network.chain_id()) {
                return Err(ToolError::wrong_chain(network, actual));
            }
            reply.head =
                Head { number: reply.number(number).map_err(undated)?, time: reply.number(time).map_err(undated)? };
            Ok(reply)
        };
        let reply = cx.eth_call_checked(EthCall { block, ..EthCall::new(MULTICALL3, &data) }, sharing, decode).await?;
        let age = Timestamp::new(cx.now()).seconds_since(reply.head.time);
        if block.is_none() && network.is_behind(age) {
            cx.warn(format!("The RPC's latest block is {} minutes old, and so is every chain figure here.", age / 60));
        }
        Ok(reply)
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
    pub fn revert(&self) -> Option<&Revert> {
        if let ViewFault::Reverted(revert) = &self.fault { Some(revert) } else { None }
    }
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
