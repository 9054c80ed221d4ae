//! Transactions that act for another wallet than their sender, as a Safe's signer or an ERC-4337 bundler sends.

use alloy_primitives::Address;
use alloy_sol_types::{SolEvent, sol};
use hashpower_core::{BACKSTOP, Event, INSURANCE_FUND};

use crate::read::MinedLog;

sol! {
    // A Safe's. Releases differ in what is indexed, so only the signatures are compared.
    event ExecutionFailure(bytes32 txHash, uint256 payment);
    event ExecutionFromModuleFailure(address indexed module);
    // The ERC-4337 entry point's.
    event UserOperationEvent(
        bytes32 indexed userOpHash,
        address indexed sender,
        address indexed paymaster,
        uint256 nonce,
        bool success,
        uint256 actualGasCost,
        uint256 actualGasUsed
    );
}

/// The contract wallets whose own call failed inside a transaction that succeeded.
pub(super) fn failed_wallets(logs: &[MinedLog]) -> Vec<Address> {
    let failed = |log: &MinedLog| match *log.topic0()? {
        ExecutionFailure::SIGNATURE_HASH | ExecutionFromModuleFailure::SIGNATURE_HASH => Some(log.address()),
        UserOperationEvent::SIGNATURE_HASH => {
            let operation = UserOperationEvent::decode_log_data(log.data()).ok()?;
            (!operation.success).then_some(operation.sender)
        }
        _ => None,
    };
    distinct(logs.iter().filter_map(failed))
}

/// The wallets that acted in `events` or were settled or liquidated, in order. Makers who were only filled are left out.
pub(super) fn named_wallets(events: &[Event]) -> Vec<Address> {
    let is_maker =
        |owner| events.iter().any(|event| matches!(event, Event::OrderMatched(trade) if trade.maker == owner));
    let named = events.iter().filter_map(|event| match *event {
        Event::OrderCreated(order) => Some(order.owner),
        Event::OrderCancelled { owner, .. } => Some(owner),
        Event::OrderUpdated { owner, .. } if !is_maker(owner) => Some(owner),
        Event::Deposited { user, .. }
        | Event::Withdrawn { user, .. }
        | Event::PositionSettled { user, .. }
        | Event::PositionLiquidated { user, .. } => Some(user),
        _ => None,
    });
    distinct(named.filter(|wallet| ![BACKSTOP, INSURANCE_FUND].contains(wallet)))
}

fn distinct(wallets: impl Iterator<Item = Address>) -> Vec<Address> {
    let mut seen = std::collections::BTreeSet::new();
    wallets.filter(|wallet| seen.insert(*wallet)).collect()
}
