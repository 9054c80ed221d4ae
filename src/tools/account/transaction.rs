//! `get_transaction`: what became of a transaction.

use alloy_primitives::{Address, Bytes, Log, U64, U256};
use futures_util::future::try_join;
use hashpower_core::preview::Activity;
use hashpower_core::{Action, Contracts, Event, Revert};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::args::{Hash32, Wallet};
use crate::tools::{Report, Tool};
use crate::trade::{activity_in_words, explorer_url};
use crate::upstream::{CallOutcome, EthCall, Sharing};
use crate::{Context, ToolError, ToolResult};

#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct TransactionArgs {
    pub hash: Hash32,
    /// Whose side to report. Default: the sender.
    pub wallet: Option<Wallet>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Unknown,
    Pending,
    Reverted,
    Succeeded,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TransactionReport {
    /// Absent when no such transaction is known, in case what was pasted is a key.
    pub hash: Option<Hash32>,
    pub status: Status,
    pub from: Option<Wallet>,
    /// What the transaction asked of the exchange.
    pub call: Option<String>,
    pub block_number: Option<String>,
    /// In wei, with the L1 data fee.
    pub gas_cost: Option<String>,
    pub revert: Option<&'static str>,
    pub reason: Option<String>,
    pub explorer_url: Option<String>,
    #[serde(flatten)]
    pub activity: Option<Activity>,
}

#[derive(Deserialize)]
struct Sent {
    from: Address,
    to: Option<Address>,
    input: Bytes,
    gas: U64,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Receipt {
    status: U64,
    from: Address,
    block_number: U64,
    gas_used: U64,
    effective_gas_price: Option<U256>,
    l1_fee: Option<U256>,
    logs: Vec<Log>,
}

impl Report for TransactionReport {
    fn summary(&self) -> String {
        match (self.status, &self.activity) {
            (Status::Unknown, _) => {
                "This network's RPC knows no such transaction: it was never sent, was dropped, or has not arrived yet."
                    .to_owned()
            }
            (Status::Pending, _) => "The transaction is pending.".to_owned(),
            (_, Some(activity)) => match self.call.as_ref().filter(|_| *activity == Activity::default()) {
                Some(call) => format!("The transaction to {call} succeeded; {}.", activity_in_words(activity)),
                None => format!("The transaction succeeded: {}.", activity_in_words(activity)),
            },
            (_, None) => {
                format!("The transaction reverted and changed nothing: {}.", self.reason.as_deref().unwrap_or_default())
            }
        }
    }
}

pub(super) fn tool() -> Tool {
    Tool::new(
        "get_transaction",
        "Explain a transaction",
        "Whether a transaction is pending, unknown or reverted (and why), or what it did: orders, fills, fees, \
             funding, transfers.",
        get_transaction,
    )
}

async fn get_transaction(cx: &Context, args: TransactionArgs) -> ToolResult<TransactionReport> {
    let hash = args.hash.0;
    let (sent, receipt): (Option<Sent>, Option<Receipt>) = try_join(
        cx.rpc("eth_getTransactionByHash", [hash], Sharing::Fresh),
        cx.rpc("eth_getTransactionReceipt", [hash], Sharing::Fresh),
    )
    .await?;
    let contracts = &cx.config().contracts;
    let from = sent.as_ref().map(|sent| sent.from).or(receipt.as_ref().map(|receipt| receipt.from));
    let action = sent.as_ref().and_then(|sent| Action::decode(contracts, sent.to?, &sent.input));
    let mut report = TransactionReport {
        hash: from.and(Some(args.hash)),
        status: if from.is_some() { Status::Pending } else { Status::Unknown },
        from: from.map(Wallet),
        call: action.map(|action| action.to_string()),
        block_number: None,
        gas_cost: None,
        revert: None,
        reason: None,
        explorer_url: from.and(explorer_url(cx, hash)),
        activity: None,
    };
    let Some(receipt) = receipt else { return Ok(report) };

    let execution_cost = receipt.effective_gas_price.and_then(|price| price.checked_mul(U256::from(receipt.gas_used)));
    let gas_cost = execution_cost.and_then(|cost| cost.checked_add(receipt.l1_fee.unwrap_or_default()));
    (report.block_number, report.gas_cost) =
        (Some(receipt.block_number.to_string()), gas_cost.map(|cost| cost.to_string()));
    if !receipt.status.is_zero() {
        let wallet = args.wallet.map_or(receipt.from, |wallet| wallet.0);
        (report.status, report.activity) = (Status::Succeeded, Some(activity(contracts, wallet, &receipt.logs)?));
        return Ok(report);
    }
    report.status = Status::Reverted;
    let replayed = match &sent {
        Some(Sent { from, to: Some(to), input, .. }) => {
            revert_reason(cx, EthCall { from: Some(*from), ..EthCall::new(*to, input) }, receipt.block_number.to())
                .await
        }
        _ => Ok(None),
    };
    report.revert = replayed.as_ref().ok().and_then(Option::as_ref).map(Revert::name);
    report.reason = Some(match replayed {
        Ok(Some(revert)) => revert.to_string(),
        _ if sent.is_some_and(|sent| sent.gas == receipt.gas_used) => "it ran out of gas".to_owned(),
        Ok(None) => {
            "a replay does not revert, so it lacked gas or met a state that held only inside its block".to_owned()
        }
        Err(error) => {
            cx.warn(error.cause);
            "the reason is not known, since the RPC could not replay that block".to_owned()
        }
    });
    Ok(report)
}

/// What a receipt's logs did to `wallet`.
pub fn activity(contracts: &Contracts, wallet: Address, logs: &[Log]) -> ToolResult<Activity> {
    let events = logs.iter().filter_map(|log| Event::decode(contracts, log).transpose());
    let events: Vec<Event> =
        events.collect::<Result<_, _>>().map_err(|error| ToolError::bad_rpc_reply(error.to_string()))?;
    Ok(Activity::of(wallet, &events)?)
}

/// Why a call mined in `block` reverted. Receipts do not say, so it is run again on that block and then its parent.
pub async fn revert_reason(cx: &Context, call: EthCall<'_>, block: u64) -> ToolResult<Option<Revert>> {
    for block in [block, block.saturating_sub(1)] {
        if let CallOutcome::Reverted(data) = cx.eth_call(EthCall { block: Some(block), ..call }, Sharing::Fresh).await?
        {
            return Ok(Some(Revert::decode(&data)));
        }
    }
    Ok(None)
}
