//! The standard methods that wallet libraries use.

use alloy_eips::BlockId;
use alloy_primitives::{Address, B256, Bytes, U64, U256};
use alloy_rpc_types_eth::{FeeHistory, Filter, FilterBlockOption, TransactionRequest};
use hashpower_core::gas::TRANSACTION_CAP;
use serde_json::Value;

use super::answer::{Answer, Failure, result};
use super::params::{Params, block_number};
use super::{objects, providers};
use crate::chain::{Unsigned, View, decode_signed};
use crate::contracts::is_contract;
use crate::genesis::DEV_ACCOUNTS;
use crate::node::{Node, Pool};
use crate::{CHAIN_ID, Error, Faults};

/// 0.001 gwei.
const SUGGESTED_TIP: u64 = 1_000_000;
const MAX_LOGS: usize = 10_000;
const MAX_FEE_HISTORY: u64 = 1_024;
const MAX_PERCENTILES: usize = 100;

pub(super) fn read(view: View<'_>, pool: &Pool, faults: &Faults, method: &str, params: Params<'_>) -> Answer {
    let chain = view.chain;
    match method {
        "eth_call" => call(view, params, faults.call_gas_cap),
        "eth_estimateGas" => estimate(view, params),
        "eth_blockNumber" => result(U64::from(view.head)),
        "eth_chainId" => result(U64::from(CHAIN_ID)),
        "net_version" => result(CHAIN_ID.to_string()),
        "net_listening" => result(true),
        "eth_syncing" => result(false),
        "web3_clientVersion" => result(concat!("hashpower-sandbox/", env!("CARGO_PKG_VERSION"))),
        "eth_accounts" => result(DEV_ACCOUNTS),
        "eth_gasPrice" => result(U64::from(chain.base_fee_at(view.head) + SUGGESTED_TIP)),
        "eth_maxPriorityFeePerGas" => result(U64::from(SUGGESTED_TIP)),
        "eth_feeHistory" => result(fee_history(view, params)?),
        "eth_getBalance" => result(view.world_at(params.block(1, view)?)?.eth_balance(params.get(0)?)),
        "eth_getTransactionCount" => {
            let account = params.get(0)?;
            let mined = chain.nonce(account, params.block(1, view)?);
            let counts_pool = params.get::<Option<BlockId>>(1)?.is_some_and(|block| block.is_pending());
            result(U64::from(if counts_pool { pool.next_nonce(account, mined) } else { mined }))
        }
        // There is no bytecode. One byte is enough for a client that asks whether a contract is there.
        "eth_getCode" => result(if is_contract(params.get(0)?) { "0xfe" } else { "0x" }),
        "eth_getBlockByNumber" | "eth_getBlockByHash" => {
            let full = params.get::<Option<bool>>(1)?.unwrap_or_default();
            result(params.find_block(0, view)?.map(|number| objects::block(chain, number, full)))
        }
        "eth_getBlockReceipts" => result(params.find_block(0, view)?.map(|number| {
            view.mined_in(number, number).iter().map(|mined| objects::receipt(chain, mined)).collect::<Vec<_>>()
        })),
        "eth_getBlockTransactionCountByNumber" | "eth_getBlockTransactionCountByHash" => {
            result(params.find_block(0, view)?.map(|number| U64::from(view.mined_in(number, number).len())))
        }
        "eth_getTransactionByHash" => {
            let hash: B256 = params.get(0)?;
            let mined = view.find(hash).map(|mined| objects::transaction(chain, mined));
            result(mined.or_else(|| pool.find(hash).map(objects::unmined)))
        }
        "eth_getTransactionReceipt" => result(view.find(params.get(0)?).map(|mined| objects::receipt(chain, mined))),
        "eth_getLogs" => logs(view, &params.get(0)?, faults),
        _ => Err(Failure::no_such_method(method)),
    }
}

pub(super) fn send_signed(node: &mut Node, params: Params<'_>) -> Answer {
    result(node.send_signed(decode_signed(&params.get::<Bytes>(0)?)?)?)
}

pub(super) fn send_unsigned(node: &mut Node, params: Params<'_>) -> Answer {
    let request: TransactionRequest = params.get(0)?;
    let from = request.from.ok_or_else(|| Failure::invalid_params("the transaction needs a `from`"))?;
    let next = node.chain.nonce(from, node.chain.head());
    if let Some(nonce) = request.nonce.filter(|nonce| *nonce != next) {
        let fault = if nonce < next { "low" } else { "high" };
        return Err(Error::refused(format!("nonce too {fault}: next nonce {next}, tx nonce {nonce}")).into());
    }
    // As on anvil, a limit that is named may pass the cap.
    result(node.send_unsigned(unsigned(request, TRANSACTION_CAP)?)?.hash())
}

fn unsigned(request: TransactionRequest, default_gas: u64) -> Result<Unsigned, Failure> {
    let to = request.to.and_then(|kind| kind.into_to());
    Ok(Unsigned {
        from: request.from.unwrap_or(Address::ZERO),
        to: to.ok_or_else(|| Failure::invalid_params("the call needs a `to`: the sandbox cannot create contracts"))?,
        value: request.value.unwrap_or(U256::ZERO),
        gas: request.gas.unwrap_or(default_gas),
        data: request.input.into_input().unwrap_or_default(),
    })
}

/// A call that was run and not kept.
struct Trial {
    output: Result<Vec<u8>, Error>,
    gas: u64,
    /// What the caller allowed.
    gas_limit: u64,
}

fn try_out(view: View<'_>, params: Params<'_>) -> Result<Trial, Failure> {
    if params.get::<Option<serde_json::Map<String, Value>>>(2)?.is_some_and(|overrides| !overrides.is_empty()) {
        return Err(Failure::invalid_params("state overrides are not supported"));
    }
    let request: TransactionRequest = params.get(0)?;
    let offers_nothing = request.fee_cap().unwrap_or(0) == 0;
    let Unsigned { from, to, data, value, gas: gas_limit } = unsigned(request, u64::MAX)?;
    let block = params.block(1, view)?;
    let mut frame = view.chain.frame(view.world_at(block)?.clone(), block);
    // As in reth and geth.
    if offers_nothing {
        frame.base_fee = 0;
    }
    let balance = frame.world.eth_balance(from);
    if value > balance {
        return Err(Error::refused(format!("insufficient funds for transfer: have {balance} want {value}")).into());
    }
    let output = frame.run(from, to, value, &data).map_err(Error::from);
    Ok(Trial { output, gas: frame.gas, gas_limit })
}

fn call(view: View<'_>, params: Params<'_>, cap: Option<u64>) -> Answer {
    let trial = try_out(view, params)?;
    let allowed = trial.gas_limit.min(cap.unwrap_or(u64::MAX));
    if trial.gas > allowed {
        return Err(providers::out_of_gas(allowed));
    }
    result(Bytes::from(trial.output?))
}

fn estimate(view: View<'_>, params: Params<'_>) -> Answer {
    let trial = try_out(view, params)?;
    let allowed = trial.gas_limit.min(TRANSACTION_CAP);
    if trial.gas > allowed {
        return Err(Error::refused(format!("gas required exceeds allowance ({allowed})")).into());
    }
    trial.output?;
    result(U64::from(trial.gas))
}

fn logs(view: View<'_>, filter: &Filter, faults: &Faults) -> Answer {
    let (first, last) = match filter.block_option {
        FilterBlockOption::AtBlockHash(hash) => {
            view.number_of(hash).map(|number| (number, number)).ok_or_else(|| Error::refused("unknown block"))?
        }
        FilterBlockOption::Range { from_block, to_block } => {
            [from_block, to_block].map(|tag| block_number(tag.unwrap_or_default(), view)).into()
        }
    };
    providers::check_log_range(first, last, faults)?;
    let all = view.mined_in(first, last).iter().flat_map(|mined| objects::logs(view.chain, mined));
    let found: Vec<_> = all.filter(|log| filter.matches(&log.inner)).take(MAX_LOGS + 1).collect();
    if found.len() > MAX_LOGS {
        return Err(Failure::new(-32005, format!("query returned more than {MAX_LOGS} results. Narrow the range")));
    }
    result(found)
}

fn fee_history(view: View<'_>, params: Params<'_>) -> Result<FeeHistory, Failure> {
    let newest = params.block(1, view)?;
    let count = params.number(0)?.min(MAX_FEE_HISTORY).min(newest + 1);
    let percentiles = params.get::<Option<Vec<f64>>>(2)?;
    if percentiles.as_ref().is_some_and(|list| list.len() > MAX_PERCENTILES) {
        return Err(Failure::invalid_params(format!("at most {MAX_PERCENTILES} reward percentiles")));
    }
    let oldest_block = newest + 1 - count;
    let blocks = count as usize;
    Ok(FeeHistory {
        oldest_block,
        base_fee_per_gas: (oldest_block..=newest + 1).map(|block| view.chain.base_fee_at(block).into()).collect(),
        gas_used_ratio: vec![0.0; blocks],
        reward: percentiles.map(|list| vec![vec![SUGGESTED_TIP.into(); list.len()]; blocks]),
        ..FeeHistory::default()
    })
}
