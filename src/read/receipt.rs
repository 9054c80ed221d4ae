//! A mined transaction: its receipt, and why it failed if it did.

use alloy_primitives::{Address, B256, U64, U128};
pub use alloy_rpc_types_eth::Log as MinedLog;
use alloy_rpc_types_eth::TransactionReceipt;
use hashpower_core::{Contracts, Event, MalformedLog, Revert};
use serde::Deserialize;

use crate::upstream::{CallOutcome, EthCall, Sharing};
use crate::{Context, ToolError, ToolResult};

/// Each call keeps back a 64th of its gas, so one that runs out behind proxies leaves up to this share unused.
const UNUSED_SHARE_WHEN_OUT_OF_GAS: u64 = 16;

/// What a node says of a mined transaction.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Receipt {
    pub hash: B256,
    pub block_number: u64,
    pub block_hash: B256,
    pub from: Address,
    pub succeeded: bool,
    pub gas_used: u64,
    /// In wei for each unit of gas.
    pub gas_price: u128,
    /// Base's charge in wei for publishing the transaction. A deposit from Ethereum pays none.
    pub l1_fee: u128,
    pub logs: Vec<MinedLog>,
}

/// Why a mined transaction failed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum FailureCause {
    Reverted(Revert),
    OutOfGas,
    /// It passes when run again, so it met a state that held only inside its block.
    NotReproduced,
}

/// Stands in for the library's envelope, which refuses Base's deposit type, 0x7e, and drops `l1Fee`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct BaseFields {
    status: U64,
    logs: Vec<MinedLog>,
    l1_fee: Option<U128>,
}

impl Receipt {
    /// `None` until the transaction is in a sealed block. Base gives a receipt with a zero block hash before that.
    ///
    /// No later read of the latest block is older than the receipt.
    pub async fn read(cx: &Context, hash: B256) -> ToolResult<Option<Self>> {
        let reply: Option<TransactionReceipt<BaseFields>> =
            cx.rpc("eth_getTransactionReceipt", [hash], Sharing::Fresh).await?;
        let Some(receipt) = reply else { return Ok(None) };
        if receipt.transaction_hash != hash {
            return Err(ToolError::bad_rpc_reply("it is the receipt of another transaction"));
        }
        let block = receipt.block_number.zip(receipt.block_hash.filter(|block_hash| !block_hash.is_zero()));
        let Some((block_number, block_hash)) = block else { return Ok(None) };
        cx.app().raise_floor(block_number, block_hash);
        Ok(Some(Self {
            hash,
            block_number,
            block_hash,
            from: receipt.from,
            succeeded: !receipt.inner.status.is_zero(),
            gas_used: receipt.gas_used,
            gas_price: receipt.effective_gas_price,
            l1_fee: receipt.inner.l1_fee.unwrap_or_default().to(),
            logs: receipt.inner.logs,
        }))
    }

    /// All that the sender paid, in wei.
    pub fn fee_wei(&self) -> u128 {
        u128::from(self.gas_used).saturating_mul(self.gas_price).saturating_add(self.l1_fee)
    }

    /// The exchange's events among the logs, in order.
    pub fn events(&self, contracts: &Contracts) -> Result<Vec<Event>, MalformedLog> {
        self.logs.iter().filter_map(|log| Event::decode(contracts, &log.inner).transpose()).collect()
    }

    /// Why this transaction, which made `call` with `gas_limit`, failed.
    ///
    /// A receipt holds no reason, so the call is run again: after its block, which has whatever got in ahead of it, and
    /// then before. It is an error if the node no longer has those blocks, since today's state could give another reason.
    pub async fn failure_cause(&self, cx: &Context, call: EthCall<'_>, gas_limit: u64) -> ToolResult<FailureCause> {
        let used_its_gas = self.gas_used >= gas_limit - gas_limit / UNUSED_SHARE_WHEN_OUT_OF_GAS;
        match self.replay(cx, call).await {
            Ok(None | Some(Revert::Empty)) | Err(_) if used_its_gas => Ok(FailureCause::OutOfGas),
            replayed => Ok(replayed?.map_or(FailureCause::NotReproduced, FailureCause::Reverted)),
        }
    }

    async fn replay(&self, cx: &Context, call: EthCall<'_>) -> ToolResult<Option<Revert>> {
        for block in [self.block_number, self.block_number.saturating_sub(1)] {
            let call = EthCall { from: Some(self.from), block: Some(block), ..call };
            if let CallOutcome::Reverted(data) = cx.eth_call(call, Sharing::Fresh).await? {
                return Ok(Some(Revert::decode(&data)));
            }
        }
        Ok(None)
    }
}
