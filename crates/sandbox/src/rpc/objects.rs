//! Blocks, transactions, receipts and logs as JSON-RPC shows them.

use alloy_consensus::{Receipt, ReceiptEnvelope, Transaction as _};
use alloy_primitives::{U256, logs_bloom};
use alloy_rpc_types_eth::{Block, BlockTransactions, Header, Log, Transaction, TransactionReceipt};

use crate::chain::{self, Chain, GAS_LIMIT, Mined};
use crate::contracts::Emitted;

pub(super) fn block(chain: &Chain, number: u64, full: bool) -> Block {
    let mined = chain.mined_in(number, number);
    let logs: Vec<_> = mined.iter().flat_map(Mined::logs).map(Emitted::log).collect();
    let inner = alloy_consensus::Header {
        number,
        parent_hash: chain.hashes.of_parent(number),
        timestamp: chain.time_of(number).unwrap_or_default().get(),
        gas_limit: GAS_LIMIT,
        gas_used: mined.iter().map(|mined| mined.gas_used).sum(),
        base_fee_per_gas: Some(chain.base_fee_at(number)),
        logs_bloom: logs_bloom(&logs),
        ..Default::default()
    };
    let header =
        Header { hash: chain.hashes.of(number), inner, total_difficulty: Some(U256::ZERO), size: Some(U256::ZERO) };
    let transactions = match full {
        true => BlockTransactions::Full(mined.iter().map(|mined| transaction(chain, mined)).collect()),
        false => BlockTransactions::Hashes(mined.iter().map(Mined::hash).collect()),
    };
    Block::new(header, transactions)
}

pub(super) fn unmined(transaction: &chain::Transaction) -> Transaction {
    Transaction {
        inner: transaction.clone(),
        block_hash: None,
        block_number: None,
        block_timestamp: None,
        transaction_index: None,
        effective_gas_price: None,
    }
}

pub(super) fn transaction(chain: &Chain, mined: &Mined) -> Transaction {
    Transaction {
        inner: mined.transaction.clone(),
        block_hash: Some(chain.hashes.of(mined.block)),
        block_number: Some(mined.block),
        block_timestamp: Some(mined.time.get()),
        transaction_index: Some(0),
        effective_gas_price: Some(mined.gas_price()),
    }
}

pub(super) fn logs<'a>(chain: &'a Chain, mined: &'a Mined) -> impl Iterator<Item = Log> + 'a {
    mined.indexed_logs().map(|(index, emitted)| Log {
        inner: emitted.log(),
        block_hash: Some(chain.hashes.of(mined.block)),
        block_number: Some(mined.block),
        block_timestamp: Some(mined.time.get()),
        transaction_hash: Some(mined.hash()),
        transaction_index: Some(0),
        log_index: Some(index.into()),
        removed: false,
    })
}

pub(super) fn receipt(chain: &Chain, mined: &Mined) -> TransactionReceipt {
    let status = mined.verdict.is_ok().into();
    let receipt = Receipt { status, cumulative_gas_used: mined.gas_used, logs: logs(chain, mined).collect() };
    TransactionReceipt {
        inner: ReceiptEnvelope::from_typed(mined.transaction.tx_type(), receipt.with_bloom()),
        transaction_hash: mined.hash(),
        transaction_index: Some(0),
        block_hash: Some(chain.hashes.of(mined.block)),
        block_number: Some(mined.block),
        gas_used: mined.gas_used,
        effective_gas_price: mined.gas_price(),
        blob_gas_used: None,
        blob_gas_price: None,
        from: mined.transaction.signer(),
        to: mined.transaction.to(),
        contract_address: None,
    }
}
