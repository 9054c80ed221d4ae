//! An operation as a result, and as a sentence.

use alloy_primitives::keccak256;
use hashpower_core::preview::{Activity, Fill, Placed};
use hashpower_core::{Event, OrderId, Usdc};
use hashpower_mcp::tools::{Fields, Report};
use hashpower_mcp::trade::{MarginSummary, activity_in_words, explorer_url};
use hashpower_mcp::{ToolError, ToolResult, wording};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;

use super::brief;
use super::failure::error_of;
use super::hyperliquid::HyperliquidReport;
use super::shortfall::shortfall;
use super::unpaid::UnpaidGains;
use crate::engine::{Executor, Outcome, Rehearsal};
use crate::model::{Operation, Request, Status, Transaction, TransactionState, Wei};

pub const NOTHING_SIGNED: &str = "Nothing was signed or sent.";

#[derive(Debug, Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct OperationReport {
    pub request_id: String,
    pub tool: String,
    pub caller: String,
    pub status: Status,
    /// True if this is the stored answer of an earlier call, and nothing was run now.
    pub replayed: bool,
    pub description: String,
    pub signed: bool,
    /// True from the moment the bytes may have left, whether or not the node acknowledged them.
    pub sent: bool,
    pub created_at: String,
    /// While it waits for the owner, when the question lapses.
    pub valid_until: Option<String>,
    pub transactions: Vec<TransactionReport>,
    pub fills: Vec<Fill>,
    pub filled_notional: Usdc,
    /// From the receipts, or for a dry run from the model.
    #[serde(flatten)]
    pub activity: Activity,
    pub gas_eth: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    hyperliquid: Option<HyperliquidReport>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<serde_json::Map<String, serde_json::Value>>")]
    pub error: Option<ToolError>,
    #[serde(flatten)]
    rehearsal: Option<Expectation>,
    /// The description without its forecast.
    #[serde(skip)]
    steps_in_words: String,
    /// What the plan noted, other than its forecast.
    #[serde(skip)]
    caveat: String,
    #[serde(skip)]
    shortfall: String,
    /// For a replay, the sentence that says so.
    #[serde(skip)]
    preface: String,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Expectation {
    needs_confirmation: bool,
    before: Option<MarginSummary>,
    after: Option<MarginSummary>,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TransactionReport {
    pub hash: String,
    nonce: u64,
    state: TransactionState,
    block_number: Option<String>,
    explorer_url: Option<String>,
    /// The no-op that was signed to take its place.
    #[serde(skip_serializing_if = "Option::is_none")]
    replacement_hash: Option<String>,
}

impl OperationReport {
    /// `None` if there was nothing to do, which only the watcher is told.
    pub fn of_outcome(executor: &Executor, outcome: &Outcome) -> Option<Self> {
        Some(match outcome {
            Outcome::Journaled(operation) => Self::of(executor, operation),
            Outcome::Replayed(operation) => {
                let age = wording::duration(executor.now().since(operation.created).as_secs());
                let report = Self::of(executor, operation);
                // After half a hedge or half a close, the error has its own advice, which is not to send it again.
                let is_half_done = report.error.is_some() && operation.mined_orders().next().is_some();
                let advice = if is_half_done { "" } else { " To ask for it anew, use a new requestId." };
                let preface =
                    format!("Replay of the answer to this requestId from {age} ago: nothing was run now.{advice} ");
                Self { replayed: true, preface, ..report }
            }
            Outcome::Rehearsed(rehearsal) => Self::of_rehearsal(executor, rehearsal),
            Outcome::NothingToDo => return None,
        })
    }

    pub fn of(executor: &Executor, operation: &Operation) -> Self {
        let status = operation.status(executor.now());
        let receipts = || operation.transactions.iter().filter_map(|transaction| transaction.receipt.as_ref());
        let events: Vec<_> = receipts().flat_map(|receipt| receipt.events(&executor.contracts())).collect();
        let mut report = Self::of_events(executor, &operation.request, status, &events);
        let unpaid = UnpaidGains::of(executor.wallet(), &events).unwrap_or_default();
        report.activity.unpaid_gain = report.activity.unpaid_gain.checked_add(unpaid.own).unwrap_or(unpaid.own);
        let caveats: Vec<_> = unpaid.doubt().into_iter().chain([operation.plan.note.clone()]).collect();
        let has_signed = operation.has_signed();
        if let Some(done) = HyperliquidReport::of(&operation.dispatches) {
            report.filled_notional = done.filled_notional;
            report.activity.fee = done.fee;
            report.hyperliquid = Some(done);
        }
        Self {
            description: operation.plan.description(),
            signed: has_signed,
            sent: has_signed,
            created_at: operation.created.to_string(),
            valid_until: (!status.is_final()).then(|| operation.deadline.to_string()),
            transactions: operation.transactions.iter().map(|it| TransactionReport::of(executor, it)).collect(),
            gas_eth: receipts().map(|receipt| receipt.fee()).sum::<Wei>().eth(),
            error: error_of(operation, status, executor.journal.was_undone(operation).unwrap_or(false)),
            steps_in_words: operation.plan.without_forecast(),
            caveat: caveats.join(" "),
            shortfall: shortfall(&operation.plan, &report.activity),
            ..report
        }
    }

    fn of_rehearsal(executor: &Executor, Rehearsal { request, plan, before, would_ask }: &Rehearsal) -> Self {
        let wallet = executor.wallet();
        let mut after = before.clone();
        let events: Vec<_> =
            plan.actions_from(0).iter().filter_map(|step| after.as_mut()?.apply(wallet, step).ok()).flatten().collect();
        let [before, after] = [before, &after].map(|state| MarginSummary::of(state.as_ref()?, wallet).ok());
        let mut report = Self::of_events(executor, request, Status::DryRun, &events);
        // The model's ids are not the ones that the chain would give.
        report.activity.orders.iter_mut().for_each(|order| order.order_id = OrderId::default());
        Self {
            description: plan.description(),
            rehearsal: Some(Expectation { needs_confirmation: *would_ask, before, after }),
            ..report
        }
    }

    fn of_events(executor: &Executor, request: &Request, status: Status, events: &[Event]) -> Self {
        let activity = Activity::of(executor.wallet(), events).unwrap_or_default();
        let notional = |event: &Event| match event {
            Event::OrderMatched(trade) => trade.market.venue().value(trade.price, trade.quantity.abs()).ok(),
            _ => None,
        };
        Self {
            request_id: request.id.clone(),
            tool: request.tool.clone(),
            caller: request.caller.to_string(),
            status,
            replayed: false,
            description: String::new(),
            signed: false,
            sent: false,
            created_at: executor.now().to_string(),
            valid_until: None,
            transactions: Vec::new(),
            fills: activity.orders.iter().flat_map(|order| order.outcome.fills.clone()).collect(),
            filled_notional: Usdc::new(
                events.iter().filter_map(notional).fold(0, |sum, value| sum.saturating_add(value.get())),
            ),
            activity,
            gas_eth: "0".to_owned(),
            hyperliquid: None,
            error: None,
            rehearsal: None,
            steps_in_words: String::new(),
            caveat: String::new(),
            shortfall: String::new(),
            preface: String::new(),
        }
    }

    /// An error unless the operation succeeded or can still succeed without more from the caller.
    pub fn into_result(mut self) -> ToolResult<Self> {
        let Some(mut error) = self.error.take() else { return Ok(self) };
        error.cause = format!("{}{} {}", self.preface, error.cause, self.so_far());
        if self.replayed {
            error = error.with_detail("replayed", true);
        }
        let error = error
            .with_detail("signed", self.signed)
            .with_detail("sent", self.sent)
            .with_detail("status", json!(self.status));
        Err(if self.signed { error.with_detail("operation", json!(self)) } else { error })
    }

    /// Sentences on what was signed and done before the operation failed or went out of sight.
    fn so_far(&self) -> String {
        if let Some(done) = &self.hyperliquid {
            return done.so_far();
        }
        let sent = self.transactions.len();
        let deposit = self.activity.deposited;
        let counted = if sent == 1 { "1 transaction was".to_owned() } else { format!("{sent} transactions were") };
        if sent == 0 {
            NOTHING_SIGNED.to_owned()
        } else if self.status == Status::Unknown && self.activity == Activity::default() {
            format!("{counted} signed and sent.")
        } else {
            let remains =
                (!deposit.is_zero()).then(|| format!(" The deposit of {} remains in the vault.", deposit.dollars()));
            format!("{counted} signed and sent. So far: {}{}", self.deeds(), remains.unwrap_or_default())
        }
    }

    /// The activity in words, which by themselves tell what traded only for up to two orders.
    fn deeds(&self) -> String {
        if let Some(done) = &self.hyperliquid {
            return done.deeds.clone();
        }
        let words = activity_in_words(&self.activity);
        let orders = &self.activity.orders;
        if orders.len() <= 2 {
            return format!("{words}.");
        }
        let count = |is: fn(&Placed) -> bool| orders.iter().filter(|order| is(order)).count();
        let whole = count(|order| order.outcome.filled_quantity == order.quantity);
        let part = count(|order| !order.outcome.filled_quantity.is_zero()).saturating_sub(whole);
        let resting = count(|order| !order.outcome.resting_quantity.is_zero());
        let notional = self.filled_notional.dollars();
        format!(
            "{words}. Orders filled in full: {whole}; in part: {part}; resting: {resting}; traded in all: {notional}."
        )
    }
}

impl Report for OperationReport {
    const BRIEF: Option<fn(&mut Fields)> = Some(brief::omit);

    fn summary(&self) -> String {
        let description = &self.description;
        let sentence = match (&self.error, self.status) {
            (Some(error), status) => format!("The operation is {status}: {} {}", error.cause, self.so_far()),
            (_, Status::DryRun) => format!("Dry run, with nothing signed or sent; the policy allows it: {description}"),
            (_, Status::AwaitingApproval) => format!(
                "Not signed yet: the owner must run `hashpower-executor approve` in a terminal within 10 minutes, to \
                 {description} Then check get_operation."
            ),
            (_, Status::InProgress) => {
                format!("Under way; repeat the call with the same requestId to finish: {description}")
            }
            _ if self.hyperliquid.is_some() || (self.signed && self.activity != Activity::default()) => {
                let done = format!("Done: {} {}", self.deeds(), self.shortfall);
                format!("{} {}", done.trim_end(), self.caveat)
            }
            _ if !self.shortfall.is_empty() => format!("Nothing changed. {}", self.shortfall),
            _ if self.signed => format!("Done: {}", self.steps_in_words),
            _ => format!("Done, with no transaction: {}", self.steps_in_words),
        };
        format!("{}{}", self.preface, sentence.trim_end())
    }

    /// Keeps of the description what the summary and the orders do not tell.
    fn abridged(self) -> Self {
        let untold = match self.status {
            _ if self.error.is_some() || !self.shortfall.is_empty() => &self.description,
            Status::Confirmed => self.description.trim_start_matches(&self.steps_in_words).trim_start(),
            _ => "",
        };
        Self { description: untold.to_owned(), ..self }
    }
}

impl TransactionReport {
    fn of(executor: &Executor, transaction: &Transaction) -> Self {
        let (call, no_op) = transaction.latest_call_and_no_op();
        let mined = transaction.receipt.as_ref();
        let mined_call = mined.filter(|_| transaction.state != TransactionState::Replaced);
        let hash = mined_call.map_or_else(|| keccak256(call), |receipt| receipt.transaction_hash);
        Self {
            hash: hash.to_string(),
            nonce: transaction.nonce,
            state: transaction.state,
            block_number: mined.map(|receipt| receipt.block.to_string()),
            explorer_url: explorer_url(
                &executor.node.context(),
                mined.map_or(hash, |receipt| receipt.transaction_hash),
            ),
            replacement_hash: no_op.map(|raw| keccak256(raw).to_string()),
        }
    }
}
