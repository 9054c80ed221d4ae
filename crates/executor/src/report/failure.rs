//! Why an operation did not succeed, and what is safe to do next.

use hashpower_core::{Action, Market, Revert};
use hashpower_mcp::ToolError;

use crate::model::{DispatchState, Ending, Operation, Status, TransactionState};

const UNDONE: &str = "A transaction of this operation was mined, and then undone by a reorg of the chain.";
const ANEW: &str = "If it is still wanted, read the account and send it under a new requestId.";

/// Once one step has placed its orders, the usual advice to send the request anew would place them twice.
pub fn error_of(operation: &Operation, status: Status, was_undone: bool) -> Option<ToolError> {
    let mut error = last_word(operation, status)?;
    if was_undone {
        error.cause = format!("{UNDONE} {}", error.cause);
    }
    if !status.is_final() || operation.mined_orders().next().is_none() {
        return Some(error);
    }
    let (fact, fix) = if operation.plan.hedge.is_some() {
        let fact = if has_unsent_futures(operation) {
            "The roll went through and stands, but the legs did not."
        } else {
            "The futures legs went through and stand, but the perpetual leg did not."
        };
        (fact, "Do NOT send these legs again. Call plan_hedge with the wallet, which plans only the rest.")
    } else {
        (
            "The first orders went through and stand, but the rest did not.",
            "Do NOT send the same request anew. Read the account, and ask only for what is left.",
        )
    };
    error.cause = format!("{fact} {}", error.cause);
    error.fix = fix.to_owned();
    Some(error)
}

fn has_unsent_futures(operation: &Operation) -> bool {
    let first_unsent = operation.mined_orders().last().map_or(0, |last| last.step + 1);
    let unsent = operation.plan.actions_from(first_unsent);
    unsent.iter().flat_map(Action::intents).any(|order| order.market != Market::Perps)
}

/// What ended the operation, or keeps it open.
fn last_word(operation: &Operation, status: Status) -> Option<ToolError> {
    let unmined = operation
        .transactions
        .last()
        .filter(|last| last.state.is_unknown() || last.state == TransactionState::Replaced);
    let send_failure = unmined.and_then(|unmined| unmined.send_failure.as_ref());
    let dispatch = operation.dispatches.last().filter(|last| last.state != DispatchState::Accepted);
    let send_failure = send_failure.or(dispatch.and_then(|dispatch| dispatch.send_failure.as_ref()));
    let silence = if dispatch.is_some() {
        "Hyperliquid has not shown what became of a request"
    } else {
        "the chain has not shown what became of a transaction"
    };
    let send_failure =
        send_failure.map(|failure| format!(" An attempt to send it failed: {failure}")).unwrap_or_default();
    Some(match (status, &operation.ending) {
        (Status::Unknown, _) => ToolError::new(
            "outcome_unknown",
            format!("The outcome is unknown: {silence}, and it may yet run.{send_failure}"),
            "Do NOT send it under a new requestId. Repeat this call unchanged, or use get_operation.",
        )
        .retryable(),
        (Status::Reverted, _) => reverted(operation),
        (Status::Dropped, _) => {
            ToolError::new("dropped", "Another program that holds this key took the transaction's nonce.", ANEW)
        }
        (Status::Expired, _) => ToolError::new(
            "expired",
            format!("The operation's time ran out before it could be carried out.{send_failure}"),
            "If it is still wanted, check the price and send it under a new requestId.",
        ),
        (Status::Declined, _) => ToolError::new(
            "declined",
            "The owner declined this operation, or the client did so for them.",
            "Do not send it again unless the owner asks. If the client never showed the question, the owner can set \
             confirm = \"terminal\" in policy.toml and answer with `hashpower-executor approve`.",
        ),
        (Status::Refused, Some(Ending::Refused(answer))) => answer.clone(),
        _ => return None,
    })
}

fn reverted(operation: &Operation) -> ToolError {
    let receipts = operation.transactions.iter().filter_map(|transaction| transaction.receipt.as_ref());
    let failed = receipts.rev().find(|receipt| !receipt.succeeded);
    let revert = failed.and_then(|receipt| receipt.revert_data.as_ref()).map(|data| Revert::decode(data));
    let reason = match &revert {
        Some(revert) => format!(" with {}: {revert}", revert.name()),
        None if failed.is_some_and(|receipt| receipt.ran_out_of_gas) => {
            ": it ran out of gas, as when many small orders reach the book just ahead of it".to_owned()
        }
        None => ", for a reason that running it again does not show".to_owned(),
    };
    ToolError::new("reverted", format!("The transaction was mined and reverted{reason}."), ANEW)
        .with_detail("revert", revert.map(|revert| revert.name()))
}
