//! Nonces, gas, receipts and sending.

use std::sync::Arc;

use alloy_primitives::{Address, B256, Bytes, U64, U128};
use alloy_sol_types::SolCall;
use futures_util::future::{try_join, try_join3};
use hashpower_core::{Revert, Timestamp, gas};
use hashpower_mcp::read::{self, FailureCause};
use hashpower_mcp::upstream::{CallOutcome, EthCall, LaterChainCheck, Sharing};
use hashpower_mcp::{App, Context, Network, Rejection, ToolError, UpstreamFailure};
use parking_lot::{Mutex, MutexGuard};
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::{Value, json};

use super::extras::{FEE_ORACLE, getL1FeeUpperBoundCall, l1_fee_view};
use super::gas_prices::{GasPrices, LastPrices};
use crate::model::{Call, Lane, MinedLog, Receipt, Wei};

/// The most gas that [`gas::fits`] passes.
const SAFE_GAS: u64 = gas::TRANSACTION_CAP / 11 * 10;

pub type ChainResult<T> = Result<T, ChainError>;

/// A read or a send that failed. The transport has already put it into words, with no secret in them.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{}", .0.cause)]
pub struct ChainError(#[from] pub ToolError);

impl ChainError {
    /// Whether every node was behind a block that is known to be mined.
    pub fn is_behind(&self) -> bool {
        self.0.upstream() == Some(&UpstreamFailure::Behind)
    }

    fn rejection(&self) -> Option<Rejection> {
        match self.0.upstream()? {
            UpstreamFailure::Rejected { reason, .. } => Some(*reason),
            _ => None,
        }
    }

    fn is_out_of_gas(&self) -> bool {
        self.0.upstream() == Some(&UpstreamFailure::OutOfGas) || self.rejection() == Some(Rejection::GasLimit)
    }
}

/// What is read before each signature, beside the account.
#[derive(Debug, Clone, Copy)]
pub struct WalletState {
    /// How many of its transactions the node has seen mined.
    pub mined: u64,
    pub prices: GasPrices,
}

#[derive(Debug, Clone, Copy)]
pub struct Estimate {
    pub gas: u64,
    /// Base's charge for publishing the transaction, which comes on top of its gas.
    pub l1_fee: Wei,
}

/// What the node makes of a call from the wallet.
#[derive(Debug, Clone)]
pub enum GasVerdict {
    /// It passes with this much gas.
    Needs(u64),
    Reverts(Revert),
    /// It needs more gas than the node will try.
    TooLarge,
}

#[derive(Debug, Clone)]
pub struct Node {
    app: Arc<App>,
    wallet: Address,
    lane: Lane,
    last_prices: Arc<Mutex<LastPrices>>,
    later_check: Option<LaterChainCheck>,
}

#[derive(Deserialize)]
struct Header {
    hash: B256,
}

impl Node {
    pub fn new(app: Arc<App>, wallet: Address) -> Self {
        Self { app, wallet, lane: Lane::Ordinary, last_prices: Arc::default(), later_check: None }
    }

    #[must_use]
    pub fn in_lane(&self, lane: Lane) -> Self {
        Self { lane, ..self.clone() }
    }

    pub(super) fn checking_chain_later(self) -> Self {
        Self { later_check: Some(LaterChainCheck::default()), ..self }
    }

    pub(super) fn last_prices(&self) -> MutexGuard<'_, LastPrices> {
        self.last_prices.lock()
    }

    pub fn app(&self) -> &Arc<App> {
        &self.app
    }

    pub fn wallet(&self) -> Address {
        self.wallet
    }

    /// A new deadline and request budget, in this node's lane.
    pub fn context(&self) -> Context {
        let mut cx = Context::new(&self.app);
        if let Some(later) = &self.later_check {
            cx = cx.with(later.clone());
        }
        if self.lane == Lane::Exit { cx.urgent() } else { cx }
    }

    pub async fn ask<T: DeserializeOwned>(&self, method: &str, params: Value) -> ChainResult<T> {
        Ok(self.context().rpc(method, params, Sharing::Fresh).await?)
    }

    /// Names the chain and the wallet. Every sandbox has the same chain id, so there it includes the first block.
    pub async fn identity(&self) -> ChainResult<String> {
        self.identity_given(None).await
    }

    /// As [`Self::identity`], with no request if the first block's hash was just read.
    pub async fn identity_given(&self, genesis_hash: Option<B256>) -> ChainResult<String> {
        let network = self.app.config.network;
        let name = format!("{}:{}", network.chain_id(), self.wallet);
        if network != Network::Sandbox {
            return Ok(name);
        }
        let genesis_hash = match genesis_hash {
            Some(hash) => hash,
            None => self.ask::<Header>("eth_getBlockByNumber", json!(["0x0", false])).await?.hash,
        };
        Ok(format!("{name}:{genesis_hash}"))
    }

    /// Fails unless the node is on the configured chain.
    pub async fn wallet_state(&self) -> ChainResult<WalletState> {
        let chain_id = self.ask::<U64>("eth_chainId", json!([]));
        let (chain_id, mined, prices) = try_join3(chain_id, self.mined(), self.gas_prices()).await?;
        let network = self.app.config.network;
        if chain_id != U64::from(network.chain_id()) {
            return Err(ToolError::wrong_chain(network, chain_id).into());
        }
        Ok(WalletState { mined, prices })
    }

    /// Reads the newest header. Receipts and nonces name no block, so only this lets the transport leave a frozen node.
    pub async fn check_head(&self) -> ChainResult<()> {
        Ok(self.context().latest_block().await.map(drop)?)
    }

    pub async fn gas_price(&self) -> ChainResult<Wei> {
        Ok(Wei::new(self.ask::<U128>("eth_gasPrice", json!([])).await?.to()))
    }

    /// Whether the wallet is a contract, such as a Safe. A key's account that delegates under EIP-7702 is not.
    pub async fn is_contract(&self) -> ChainResult<bool> {
        const DELEGATION: [u8; 3] = [0xef, 0x01, 0x00];
        let code: Bytes = self.ask("eth_getCode", json!([self.wallet, "latest"])).await?;
        Ok(!code.is_empty() && !code.starts_with(&DELEGATION))
    }

    pub async fn balance(&self) -> ChainResult<Wei> {
        self.ask("eth_getBalance", json!([self.wallet, "latest"])).await.map(Wei::saturating_from)
    }

    /// Has the node run `call` at `block`, or with `None` at the latest.
    pub async fn try_out(&self, call: &Call, block: Option<u64>) -> ChainResult<GasVerdict> {
        let request = json!({ "from": self.wallet, "to": call.to, "data": call.data, "value": call.value });
        let block = block.map_or(json!("latest"), |number| json!(U64::from(number)));
        match self.ask::<U64>("eth_estimateGas", json!([request, block])).await {
            Ok(gas) => Ok(GasVerdict::Needs(gas.to())),
            Err(error) if error.is_out_of_gas() => Ok(GasVerdict::TooLarge),
            Err(error) => match error.0.upstream() {
                Some(UpstreamFailure::Reverted(data)) => Ok(GasVerdict::Reverts(Revert::decode(data))),
                _ => Err(error),
            },
        }
    }

    /// Whether a call gets to its end within the gas of one transaction. The contracts check margin last, so this
    /// can be known before the collateral is there.
    pub async fn fits_in_a_transaction(&self, call: &Call) -> ChainResult<bool> {
        let call = EthCall { from: Some(self.wallet), ..EthCall::new(call.to, &call.data) };
        match self.context().eth_call_with_gas(call, SAFE_GAS, Sharing::Fresh).await.map_err(ChainError) {
            // A proxy passes on its contract's running out of gas as a revert with no data.
            Ok(CallOutcome::Reverted(data)) => Ok(!data.is_empty()),
            Ok(CallOutcome::Returned(_)) => Ok(true),
            Err(error) if error.is_out_of_gas() => Ok(false),
            Err(error) => Err(error),
        }
    }

    /// Offers signed bytes. A node that has them already, in its pool or in a block, counts as taking them.
    pub async fn send(&self, raw: &Bytes) -> ChainResult<()> {
        match self.ask::<B256>("eth_sendRawTransaction", json!([raw])).await {
            Err(error) if !matches!(error.rejection(), Some(Rejection::AlreadyKnown | Rejection::NonceTooLow)) => {
                Err(error)
            }
            _ => Ok(()),
        }
    }

    pub async fn has_transaction(&self, hash: B256) -> ChainResult<bool> {
        Ok(self.ask::<Option<IgnoredAny>>("eth_getTransactionByHash", json!([hash])).await?.is_some())
    }

    /// The receipt of the transaction `hash`, which made `call` with `gas_limit`.
    pub async fn receipt(&self, hash: B256, call: &Call, gas_limit: u64) -> ChainResult<Option<Receipt>> {
        let cx = self.context();
        let Some(receipt) = read::Receipt::read(&cx, hash).await? else { return Ok(None) };
        let mut failure = None;
        if !receipt.succeeded {
            failure = receipt.failure_cause(&cx, EthCall::new(call.to, &call.data), gas_limit).await.ok();
        }
        let logs: Option<Vec<_>> = receipt.logs.into_iter().map(mined_log).collect();
        let logs = logs.ok_or_else(|| ToolError::bad_rpc_reply("a receipt's log lacks its place in the chain"))?;
        Ok(Some(Receipt {
            transaction_hash: hash,
            block_hash: receipt.block_hash,
            block: receipt.block_number,
            succeeded: receipt.succeeded,
            gas_used: receipt.gas_used,
            gas_price: Wei::new(receipt.gas_price),
            l1_fee: Wei::new(receipt.l1_fee),
            logs,
            ran_out_of_gas: failure == Some(FailureCause::OutOfGas),
            revert_data: match failure {
                Some(FailureCause::Reverted(revert)) => Some(revert.encode()),
                _ => None,
            },
        }))
    }

    /// `None` if the node has not reached that block.
    pub async fn block_hash(&self, number: u64) -> ChainResult<Option<B256>> {
        let header: Option<Header> = self.ask("eth_getBlockByNumber", json!([U64::from(number), false])).await?;
        Ok(header.map(|header| header.hash))
    }

    /// The hash of the mined transaction with this nonce, found by bisecting the wallet's transaction count.
    pub async fn find_by_nonce(&self, nonce: u64) -> ChainResult<Option<B256>> {
        #[derive(Deserialize)]
        struct Block {
            transactions: Vec<Mined>,
        }
        #[derive(Deserialize)]
        struct Mined {
            hash: B256,
            from: Address,
            nonce: Option<U64>,
        }
        let is_used_by = async |block: u64| ChainResult::Ok(self.count_at(json!(U64::from(block))).await? > nonce);
        // Nodes keep only recent state, so the search widens from the head.
        let mut used: u64 = self.ask::<U64>("eth_blockNumber", json!([])).await?.to();
        let mut stride = 1_u64;
        while used > stride && is_used_by(used - stride).await? {
            used -= stride;
            stride = stride.saturating_mul(2);
        }
        let mut unused = used.saturating_sub(stride);
        while used - unused > 1 {
            let middle = unused.midpoint(used);
            if is_used_by(middle).await? {
                used = middle;
            } else {
                unused = middle;
            }
        }
        let block: Block = self.ask("eth_getBlockByNumber", json!([U64::from(used), true])).await?;
        let is_it = |mined: &Mined| mined.from == self.wallet && mined.nonce == Some(U64::from(nonce));
        Ok(block.transactions.into_iter().find(is_it).map(|mined| mined.hash))
    }

    /// The wallet's transactions, with those that the node is about to mine.
    pub async fn count_with_pending(&self) -> ChainResult<u64> {
        self.count_at(json!("pending")).await
    }

    pub(super) async fn mined(&self) -> ChainResult<u64> {
        self.count_at(json!("latest")).await
    }

    async fn count_at(&self, block: Value) -> ChainResult<u64> {
        Ok(self.ask::<U64>("eth_getTransactionCount", json!([self.wallet, block])).await?.to())
    }

    pub(super) async fn gas_prices(&self) -> ChainResult<GasPrices> {
        let (total, tip) = try_join(self.gas_price(), self.ask::<U128>("eth_maxPriorityFeePerGas", json!([]))).await?;
        let prices = GasPrices { total, tip: Wei::new(tip.to()).min(total) };
        self.last_prices().note(prices);
        Ok(prices)
    }

    /// Zero on a chain without the fee oracle, which charges no such fee.
    pub async fn l1_fee(&self, call: &Call) -> ChainResult<Wei> {
        let data = l1_fee_view(call.data.len() as u64).abi_encode();
        let outcome = self.context().eth_call(EthCall::new(FEE_ORACLE, &data), Sharing::Fresh).await?;
        let CallOutcome::Returned(fee) = outcome else { return Ok(Wei::ZERO) };
        Ok(getL1FeeUpperBoundCall::abi_decode_returns(&fee).map_or(Wei::ZERO, Wei::saturating_from))
    }
}

/// `None` for a log that is in no block.
pub(super) fn mined_log(log: read::MinedLog) -> Option<MinedLog> {
    Some(MinedLog {
        block: log.block_number?,
        time: log.block_timestamp.filter(|time| *time > 0).map(Timestamp::new),
        transaction_hash: log.transaction_hash?,
        index: log.log_index?,
        log: log.inner,
    })
}
