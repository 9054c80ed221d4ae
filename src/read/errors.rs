//! How a failed view, or a revert in the model, is told to a caller.

use hashpower_core::{Overflow, Revert};

use super::{ViewError, ViewFault};
use crate::ToolError;

/// The error code for a revert that is the oracle's fault.
pub fn oracle_fault_code(fault: &Revert) -> &'static str {
    if *fault == Revert::OracleStale { "oracle_stale" } else { "oracle_invalid" }
}

impl From<Overflow> for ToolError {
    fn from(_: Overflow) -> Self {
        Self::new("overflow", "An amount is too large to compute with.", "Check the scale of the arguments.")
    }
}

/// The one mapping from a revert to a code, a fix and whether to retry. What blocks the whole exchange passes by itself,
/// so it is retryable.
impl From<Revert> for ToolError {
    fn from(revert: Revert) -> Self {
        let cause = format!("{}: {revert}.", revert.name());
        let error = match revert {
            Revert::Overflow => return Overflow.into(),
            _ if revert.is_oracle_fault() => {
                let fix = "Retry once the oracle updates; get_status shows its age.";
                Self::new(oracle_fault_code(&revert), cause, fix).retryable()
            }
            Revert::Halted | Revert::TradingHalted => {
                Self::new("halted", cause, "Wait for the exchange to resume; get_status shows when it has.").retryable()
            }
            Revert::MaxOrdersPerParticipantReached | Revert::MaxOrdersPerParticipantPerExpirationReached => {
                Self::new("would_revert", cause, "Cancel an order there, or use FOK or IOC, which never rest.")
            }
            Revert::MaxPriceLevelsReached => {
                Self::new("would_revert", cause, "Rest at a price that is quoted, or use FOK or IOC, which never rest.")
            }
            _ => Self::new("would_revert", cause, "Check the account with get_account."),
        };
        error.with_detail("revert", revert.name())
    }
}

impl From<ViewError> for ToolError {
    fn from(ViewError { view, fault }: ViewError) -> Self {
        match fault {
            ViewFault::Malformed => Self::bad_rpc_reply(format!("the answer to {view} is malformed")),
            ViewFault::Absent => Self::new(
                "view_missing",
                format!("The contract gave no answer to {view}."),
                "Call get_status: the deployed contracts may differ from the ones this server knows.",
            ),
            ViewFault::Reverted(revert) if revert.is_oracle_fault() => revert.into(),
            ViewFault::Reverted(revert) => Self::new(
                "view_reverted",
                format!("{view} reverted with {}: {revert}.", revert.name()),
                "Check the arguments, and get_status for the exchange's state.",
            )
            .with_detail("revert", revert.name()),
        }
    }
}
