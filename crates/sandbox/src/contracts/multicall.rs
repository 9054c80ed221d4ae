//! Multicall3. Inner calls see it as their sender.

use alloy_primitives::{Address, B256, Bytes, U256};
use hashpower_core::abi::IMulticall3::{self, CallResult};
use hashpower_core::{MULTICALL3, Revert};

use super::{Frame, Outcome};
use crate::network::CHAIN_ID;

impl Frame {
    pub(super) fn multicall(&mut self, data: &[u8]) -> Outcome {
        dispatch!(data, {
            IMulticall3::aggregate3Call[call] => {
                self.aggregate(call.calls.into_iter().map(|it| (it.target, it.callData, it.allowFailure)))?
            },
            IMulticall3::tryAggregateCall[call] => {
                self.aggregate(call.calls.into_iter().map(|it| (it.target, it.callData, !call.requireSuccess)))?
            },
            IMulticall3::aggregateCall[call] => {
                let results = self.aggregate(call.calls.into_iter().map(|it| (it.target, it.callData, false)))?;
                (U256::from(self.block), results.into_iter().map(|result| result.returnData).collect::<Vec<_>>())
            },
            IMulticall3::getBlockNumberCall => U256::from(self.block),
            IMulticall3::getCurrentBlockTimestampCall => self.exchange().now.uint(),
            IMulticall3::getLastBlockHashCall => self.parent_hash,
            IMulticall3::getBlockHashCall[call] => match call.blockNumber.saturating_to::<u64>() {
                0 => self.genesis_hash,
                number if Some(number) == self.block.checked_sub(1) => self.parent_hash,
                _ => B256::ZERO,
            },
            IMulticall3::getChainIdCall => U256::from(CHAIN_ID),
            IMulticall3::getBasefeeCall => U256::from(self.base_fee),
            IMulticall3::getEthBalanceCall[call] => self.world.eth_balance(call.account),
        } else Err(Revert::Empty))
    }

    /// Each call is its target, its data and whether it may fail.
    fn aggregate(&mut self, calls: impl Iterator<Item = (Address, Bytes, bool)>) -> Result<Vec<CallResult>, Revert> {
        let run = |(target, data, may_fail): (Address, Bytes, bool)| match self.call(MULTICALL3, target, &data) {
            Ok(output) => Ok(CallResult { success: true, returnData: output.into() }),
            // Running out of calls must not pass for one contract's answer.
            Err(revert) if self.calls > super::MAX_CALLS => Err(revert),
            Err(revert) if may_fail => Ok(CallResult { success: false, returnData: revert.encode() }),
            Err(_) => Err(Revert::Message("Multicall3: call failed".into())),
        };
        calls.map(run).collect()
    }
}
