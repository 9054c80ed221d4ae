//! What the executor adds to the account's Multicall, so that none of it takes a request of its own.

use alloy_primitives::{Address, B256, U256, address};
use alloy_sol_types::sol;
use hashpower_core::MULTICALL3;
use hashpower_core::abi::IMulticall3::{getBasefeeCall, getBlockHashCall};
use hashpower_mcp::read::{Batch, Reply, ViewSlot};

use crate::model::{Call, Wei};

/// The OP Stack's GasPriceOracle.
pub(super) const FEE_ORACLE: Address = address!("0x420000000000000000000000000000000000000F");
/// More than an unsigned transaction takes beside its data.
const ENVELOPE_BYTES: u64 = 80;
/// Nodes take no larger transaction.
const MOST_DATA_BYTES: u64 = 128 * 1024;

sol!(function getL1FeeUpperBound(uint256 size) returns (uint256););

#[derive(Debug, Clone, Copy)]
pub struct Extras {
    /// Zero unless the Multicall offered a price for gas.
    pub base_fee: Wei,
    /// Only a short chain, such as a sandbox, gives it.
    pub genesis_hash: Option<B256>,
    pub l1_fees: L1Fees,
}

#[derive(Debug, Clone, Copy)]
pub struct ExtraSlots {
    base_fee: ViewSlot<getBasefeeCall>,
    genesis_hash: ViewSlot<getBlockHashCall>,
    l1_fees: [ViewSlot<getL1FeeUpperBoundCall>; 2],
}

/// Base's charge for publishing a transaction with no data, and one with the most.
#[derive(Debug, Clone, Copy)]
pub struct L1Fees {
    smallest: Wei,
    largest: Wei,
}

impl ExtraSlots {
    pub fn plan(batch: &mut Batch) -> Self {
        Self {
            base_fee: batch.add(MULTICALL3, getBasefeeCall {}),
            genesis_hash: batch.add(MULTICALL3, getBlockHashCall { blockNumber: U256::ZERO }),
            l1_fees: [0, MOST_DATA_BYTES].map(|bytes| batch.add(FEE_ORACLE, l1_fee_view(bytes))),
        }
    }

    /// A chain without the fee oracle charges no such fee.
    pub fn read(self, reply: &Reply) -> Extras {
        let [smallest, largest] = self.l1_fees.map(|slot| reply.get(slot).map_or(Wei::ZERO, Wei::saturating_from));
        Extras {
            base_fee: reply.get(self.base_fee).map_or(Wei::ZERO, Wei::saturating_from),
            genesis_hash: reply.get(self.genesis_hash).ok().filter(|hash| !hash.is_zero()),
            l1_fees: L1Fees { smallest, largest },
        }
    }
}

impl L1Fees {
    /// The charge has a floor and above it grows evenly with size, so the line between the two is a bound.
    pub fn of(self, call: &Call) -> Wei {
        let for_each_byte = self.largest.saturating_sub(self.smallest).get().div_ceil(MOST_DATA_BYTES.into());
        self.smallest.saturating_add(Wei::new(for_each_byte).times(call.data.len() as u64))
    }
}

pub(super) fn l1_fee_view(data_bytes: u64) -> getL1FeeUpperBoundCall {
    getL1FeeUpperBoundCall { size: U256::from(data_bytes.saturating_add(ENVELOPE_BYTES)) }
}
