//! `get_transaction`: what became of a transaction.

use alloy_primitives::{Address, Bytes, U64};
use futures_util::future::try_join;
use hashpower_core::preview::{Activity, BrokenRule};
use hashpower_core::{Action, Event, INSURANCE_FUND, Usdc};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::relayed::{failed_wallets, named_wallets};
use crate::args::{Hash32, Wallet, zero_as_absent};
use crate::read::{FailureCause, Receipt};
use crate::tools::{Fields, Report, Tool, omissions};
use crate::trade::{DefaultWallet, activity_in_words, explorer_url};
use crate::upstream::{EthCall, Sharing};
use crate::{Context, ToolError, ToolResult};

const OUT_OF_GAS: &str = "it ran out of gas, as an order does when more orders arrive than its gas limit allowed for. \
                          Preview it again, and send it with a higher limit";
const NOT_REPRODUCED: &str = "it passes when run again, so it met a state that held only inside its block";

#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct TransactionArgs {
    pub hash: Hash32,
    /// More: Whose side to report. Default: the one it acted for.
    #[serde(default, deserialize_with = "zero_as_absent")]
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
    /// Whose side is told. It is not the sender where a Safe's signer, a bundler or a keeper sent it.
    pub wallet: Option<Wallet>,
    /// Others that it acted for. Call again with one as `wallet` for its side.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub other_wallets: Vec<Wallet>,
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

impl Report for TransactionReport {
    const BRIEF: Option<fn(&mut Fields)> = Some(omissions::transaction);

    fn summary(&self) -> String {
        let reason = self.reason.as_deref().unwrap_or_default();
        let other_wallet = self.wallet.filter(|wallet| Some(*wallet) != self.from);
        let whose = other_wallet.map(|wallet| format!(" for {:#x}", wallet.0)).unwrap_or_default();
        match (self.status, &self.activity) {
            (Status::Unknown, _) => {
                "This network's RPC knows no such transaction: it was never sent, was dropped, or has not arrived yet."
                    .to_owned()
            }
            (Status::Pending, _) => "The transaction is pending.".to_owned(),
            (_, Some(activity)) => match self.call.as_ref().filter(|_| *activity == Activity::default()) {
                Some(call) => format!("The transaction to {call} succeeded; {}.", activity_in_words(activity)),
                None => format!("The transaction succeeded{whose}: {}.", activity_in_words(activity)),
            },
            (_, None) => format!("The transaction reverted and changed nothing{whose}: {reason}."),
        }
    }
}

pub(super) fn tool() -> Tool {
    Tool::new(
        "get_transaction",
        "Explain a transaction",
        "What a transaction did, or why it failed. More: It tells whether it is pending, unknown or reverted, or \
         else its orders, fills, fees, funding and transfers.",
        get_transaction,
    )
}

async fn get_transaction(cx: &Context, args: TransactionArgs) -> ToolResult<TransactionReport> {
    let hash = args.hash.0;
    let (sent, receipt): (Option<Sent>, _) =
        try_join(cx.rpc("eth_getTransactionByHash", [hash], Sharing::Fresh), Receipt::read(cx, hash)).await?;
    let from = sent.as_ref().map(|sent| sent.from).or(receipt.as_ref().map(|receipt| receipt.from));
    let action = sent.as_ref().and_then(|sent| Action::decode(&cx.config().contracts, sent.to?, &sent.input));
    let mut report = TransactionReport {
        hash: from.and(Some(args.hash)),
        status: if from.is_some() { Status::Pending } else { Status::Unknown },
        from: from.map(Wallet),
        call: action.map(|action| action.to_string()),
        block_number: receipt.as_ref().map(|receipt| receipt.block_number.to_string()),
        gas_cost: receipt.as_ref().map(|receipt| receipt.fee_wei().to_string()),
        revert: None,
        reason: None,
        explorer_url: from.and(explorer_url(cx, hash)),
        wallet: None,
        other_wallets: Vec::new(),
        activity: None,
    };
    match receipt {
        Some(receipt) if receipt.succeeded => report.tell_success(cx, &receipt, args.wallet.map(|wallet| wallet.0))?,
        Some(receipt) => report.tell_failure(cx, &receipt, sent.as_ref()).await,
        None => {}
    }
    Ok(report)
}

impl TransactionReport {
    /// Tells the side of the wallet that was `asked` for, or else of the one that the transaction was for.
    fn tell_success(&mut self, cx: &Context, receipt: &Receipt, asked: Option<Address>) -> ToolResult<()> {
        let events =
            receipt.events(&cx.config().contracts).map_err(|error| ToolError::bad_rpc_reply(error.to_string()))?;
        let named = named_wallets(&events);
        let failed = failed_wallets(&receipt.logs);
        let candidates = || named.iter().chain(&failed).copied();
        let mut own = DefaultWallet::or_named(cx, None).into_iter().chain([receipt.from]);
        let own = own.find(|own| candidates().any(|wallet| wallet == *own));
        let wallet = asked.or(own).or(candidates().next()).unwrap_or(receipt.from);
        self.wallet = Some(Wallet(wallet));
        self.other_wallets = named.iter().copied().filter(|other| *other != wallet).map(Wallet).collect();

        let activity = Activity::of(wallet, &events)?;
        if failed.contains(&wallet) && activity == Activity::default() {
            self.status = Status::Reverted;
            self.reason = Some("it was mined, but the wallet's own call inside it failed".to_owned());
            return Ok(());
        }
        for wallet in &failed {
            cx.warn(format!("A call of {wallet:#x} inside this transaction failed."));
        }
        if let Some(unpaid) = unpaid_by_fund(&events).filter(|unpaid| *unpaid > activity.unpaid_gain) {
            let unpaid = unpaid.dollars();
            cx.warn(format!(
                "The insurance fund could not pay {unpaid} of the gains in this transaction. Check the balance."
            ));
        }
        self.status = Status::Succeeded;
        self.activity = Some(activity);
        Ok(())
    }

    async fn tell_failure(&mut self, cx: &Context, receipt: &Receipt, sent: Option<&Sent>) {
        let cause = match sent {
            Some(Sent { to: Some(to), input, gas, .. }) => {
                receipt.failure_cause(cx, EthCall::new(*to, input), gas.to()).await
            }
            _ => Ok(FailureCause::NotReproduced),
        };
        let (revert, reason) = match cause {
            Ok(FailureCause::Reverted(revert)) => (Some(revert.name()), revert.to_string()),
            Ok(FailureCause::OutOfGas) => (Some(BrokenRule::OUT_OF_GAS), OUT_OF_GAS.to_owned()),
            Ok(FailureCause::NotReproduced) => (None, NOT_REPRODUCED.to_owned()),
            Err(error) => {
                cx.warn(error.cause);
                (None, "the reason is not known, since the RPC could not replay that block".to_owned())
            }
        };
        self.status = Status::Reverted;
        self.revert = revert;
        self.reason = Some(reason);
    }
}

/// The log of an unpaid gain does not say whose it was.
fn unpaid_by_fund(events: &[Event]) -> Option<Usdc> {
    events.iter().try_fold(Usdc::ZERO, |total, event| match *event {
        Event::BadDebt { payer: INSURANCE_FUND, amount, .. } => total.checked_add(amount).ok(),
        _ => Some(total),
    })
}
