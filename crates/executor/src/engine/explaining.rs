//! Each error as a caller sees it: a stable code, the cause with real numbers, and the fix.

use std::fmt;

use hashpower_core::exposure::Purpose;
use hashpower_core::{Market, Quantity, Revert, decimal, gas};
use hashpower_mcp::{ToolError, wording};
use serde_json::json;

use super::error::{Error, Obstacle, Refusal, Staleness};
use crate::home::FileError;
use crate::journal::JournalError;
use crate::model::{AnyVenue, Wei};
use crate::policy::{Breach, Limit};
use crate::sender::{SIGNER_VARIABLE, SendError, SignerError, SignerProblem};

const POLICY_REFUSED: &str = "policy_refused";
const SAME_ID: &str = "Retry with the same requestId.";
const READ_AGAIN: &str = "Read the account and the book again, and send a new request.";
const PLAN_AGAIN: &str = "Call plan_hedge again.";

impl From<Error> for ToolError {
    fn from(error: Error) -> Self {
        let passing = |code, cause: &str, fix: &str| Self::new(code, cause, fix).retryable();
        match error {
            Error::Refused(refusal) => refusal.into(),
            Error::ExchangeClosed(revert) => revert.into(),
            Error::Chain(error) => error.0,
            Error::Journal(error) => error.into(),
            Error::File(error) => error.into(),
            Error::Sender(SendError::Signer(error)) => error.into(),
            Error::Sender(error) => Self::internal(error.to_string()),
            Error::Busy => passing("busy", "Another operation has held the signing lock for too long.", SAME_ID),
            Error::DepositUnderWay => passing("deposit_under_way", "Another deposit has not finished.", SAME_ID),
            Error::OrderInFlight => passing(
                "order_in_flight",
                "An order of this wallet is signed and not yet mined, so what there is to close or replace is not known.",
                SAME_ID,
            ),
            Error::DiskFull => passing(
                "disk_full",
                "The disk with the executor's home is full, and the space that it keeps back is only for getting out.",
                "The owner must free some space. Cancels and exits still pass.",
            ),
            Error::TooManyAwaitApproval => passing(
                "too_many_waiting",
                "Too many of this caller's operations await approval.",
                "Wait until the owner has answered them, or they lapse after 10 minutes.",
            ),
            Error::Cancelled => passing("cancelled", "The client cancelled the call.", SAME_ID),
            Error::Conflict { tool, status } => Self::new(
                "request_conflict",
                format!("This requestId conflicts with an earlier {tool} that had other arguments ({status})."),
                "To repeat that operation, send the same arguments. For a new one, use a new requestId.",
            ),
            Error::Unanswered => Self::new(
                "unanswered",
                "The question to the owner was closed without a yes, so the operation still awaits approval.",
                "If the owner wants it, repeat this call unchanged to ask again, or have them run \
                 `hashpower-executor approve` in a terminal.",
            ),
            Error::BeingAsked => Self::new("awaiting_approval", "The owner is being asked.", "Answer the question."),
            Error::StopUnfinished { resting, pending, why } => {
                let cause = format!("{resting} orders still rest, and {pending} transactions are pending. {why}");
                passing("stop_unfinished", cause.trim_end(), "Stop again shortly.")
            }
        }
    }
}

impl From<Refusal> for ToolError {
    fn from(refusal: Refusal) -> Self {
        match refusal {
            Refusal::Policy { purpose, breaches } => policy_refusal(purpose, &breaches),
            Refusal::PolicyUnreadable(problem) => Self::new(
                "policy_unreadable",
                problem,
                "The owner must correct the file. Cancels, reducing orders and withdrawals still pass.",
            ),
            Refusal::Stopped => Self::new(
                "stopped",
                "Trading is stopped, and only cancels pass.",
                "Only the owner can lift the stop, with `hashpower-executor resume` in a terminal.",
            ),
            Refusal::UnknownAgent => out_of_scope("This agent is not known.".to_owned()),
            Refusal::TokenLapsed(lapse) => out_of_scope(format!("This agent's token {lapse}.")),
            Refusal::ActionNotAllowed(tool) => out_of_scope(format!("{tool} is not among this agent's actions.")),
            Refusal::VenueNotAllowed(venue) => venue_not_allowed(AnyVenue::Hashpower(venue)),
            Refusal::HyperliquidNotAllowed => venue_not_allowed(AnyVenue::Hyperliquid),
            Refusal::OutsideHours(hours) => out_of_scope(format!("This agent may add risk only during {hours} UTC.")),
            Refusal::AnothersOrder(id) => anothers_order(id),
            Refusal::AnothersOnHyperliquid(id) => anothers_order(id),
            Refusal::AnothersTriggers(market) => {
                out_of_scope(format!("The triggers on {market} were set by someone else."))
            }
            Refusal::WouldRevert(revert) => would_revert(revert),
            Refusal::NotReducing => Self::new(
                "not_reducing",
                "The order would not only reduce the position, counting resting orders and those in flight.",
                READ_AGAIN,
            ),
            Refusal::WouldTake(price) => Self::new(
                "would_take",
                format!("The post-only order would meet an order at {}.", price.dollars()),
                READ_AGAIN,
            ),
            Refusal::SelfCross(order) => Self::new(
                "self_cross",
                format!(
                    "The {} leg would cross the wallet's own order at {}, and not trade.",
                    order.market,
                    order.price.dollars()
                ),
                format!("Cancel order {} first.", order.id),
            ),
            Refusal::PlanStale(staleness) => Self::new("plan_stale", staleness.to_string(), PLAN_AGAIN),
            Refusal::HedgeUnderWay => Self::new(
                "hedge_under_way",
                "Another hedge, or an order in this plan's markets, awaits the owner or is not yet mined.",
                "Wait for its outcome, which get_operation gives if it is yours. Then call plan_hedge again.",
            ),
            Refusal::NoWatcher { problem, leg } => Self::new(
                "no_watcher",
                format!("{problem} Nothing would fire this {leg}."),
                "The owner must start `hashpower-executor watch`, and leave it running.",
            ),
            Refusal::NoPosition { market, leg } => Self::new(
                "no_position",
                format!("The wallet has no {market} position for this {leg} to close."),
                "Open the position first; get_account lists them.",
            ),
            Refusal::AlreadyReached { mark, leg, level } => Self::new(
                Self::INVALID_ARGUMENT,
                format!("The mark of {} is already at or past a {leg} of {}.", mark.dollars(), level.dollars()),
                "To close now, use close_position.",
            ),
            Refusal::CannotClose { left, obstacle } => Self::new(
                "cannot_close",
                format!("Nothing of {} can be closed now: {obstacle}.", positions_in_words(&left)),
                "Put that right or wait, and use a new requestId.",
            ),
            Refusal::InsufficientGas { wallet, held, needed, kept_back } => {
                let reserve = match kept_back {
                    Wei::ZERO => String::new(),
                    _ => format!(" Another {} is kept back for cancelling and closing.", kept_back.eth()),
                };
                let cause = format!("The wallet holds {} ETH, and gas may cost {}.{reserve}", held.eth(), needed.eth());
                Self::new("insufficient_gas", cause, format!("The owner must send ETH to {wallet}."))
            }
            Refusal::TooMuchGas { largest } => {
                let cause = format!(
                    "It trades whole or not at all, and needs more gas than one transaction may use ({}).",
                    decimal::grouped(gas::TRANSACTION_CAP)
                );
                let fix = match &largest {
                    Some(action) => format!("The largest that fits is: {action}. Send that, and the rest afterwards."),
                    None => "Send it in several smaller requests.".to_owned(),
                };
                let quantities = largest.iter().flat_map(|action| action.intents()).map(|intent| intent.quantity);
                Self::new("too_much_gas", cause, fix)
                    .with_detail("largestQuantities", json!(quantities.collect::<Vec<_>>()))
            }
            Refusal::DepositInFlight => Self::new(
                "deposit_under_way",
                "Another deposit is still in flight.",
                "Once list_operations shows how that one ended, send this under a new requestId if it is still wanted.",
            ),
            Refusal::FundTooSmall { gain, unpaid } => {
                let harm = if unpaid.is_zero() {
                    "paying it would halt the exchange".to_owned()
                } else {
                    format!("{} of it would be lost for good", unpaid.dollars())
                };
                let cause = format!("The insurance fund cannot cover the gain of {}: {harm}.", gain.dollars());
                Self::new("fund_too_small", cause, "Wait until more losers have paid in, or the fund is topped up.")
            }
            Refusal::ChainChanged => Self::new(
                "chain_changed",
                "The sandbox was restarted after this operation was planned.",
                "Send the request again.",
            ),
            Refusal::Shared(error) => error,
        }
    }
}

impl From<SignerError> for ToolError {
    fn from(error: SignerError) -> Self {
        let cause = error.to_string();
        match error.problem {
            SignerProblem::Slow(_) | SignerProblem::Unreachable(_) | SignerProblem::Garbled(_) => {
                let fix = format!("The owner checks the signer and {SIGNER_VARIABLE}. Then try again.");
                Self::new("signer_unavailable", cause, fix).retryable()
            }
            SignerProblem::Refused(_) | SignerProblem::NoSuchMethod(_) | SignerProblem::LacksKey(_) => {
                Self::new("signer_refused", cause, "The owner checks the signer's keys and rules.")
            }
            SignerProblem::OtherChain { .. } | SignerProblem::OtherTransaction | SignerProblem::OtherKey(_) => {
                let fix = "Those bytes were not sent. The owner checks the signer's chain id and key, and whether it can be trusted.";
                Self::new("signer_mismatch", cause, fix)
            }
        }
    }
}

impl From<JournalError> for ToolError {
    fn from(error: JournalError) -> Self {
        if let JournalError::NewerFormat { .. } = error {
            return Self::new("setup_needed", error.to_string(), "Upgrade hashpower-executor.");
        }
        let fix = "Check the disk's free space and the permissions of the home folder. Do not delete the journal.";
        Self::new("journal_unavailable", error.to_string(), fix).retryable()
    }
}

impl From<FileError> for ToolError {
    fn from(error: FileError) -> Self {
        Self::new("setup_needed", error.to_string(), "Check the path and its permissions.")
    }
}

impl Error {
    /// What happened, as a sentence.
    pub fn cause(self) -> String {
        ToolError::from(self).cause
    }
}

impl fmt::Display for Staleness {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::PastValidUntil => "The plan's validUntil has passed.",
            Self::LegCannotFill => {
                "The market has moved beyond the plan: a leg can no longer be filled whole at its price."
            }
            Self::HoldingsChanged => {
                "The wallet's positions or offers have changed since this plan was made, as they do once it is sent."
            }
            Self::CollateralTooSmall => {
                "The account or the book has changed, and the collateral would no longer survive the stated rise."
            }
        })
    }
}

impl fmt::Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::ThinBook => f.write_str("the book holds no more within the price limit (slippageBps, max_exit_slippage_bps)"),
            Self::NeedsCollateral(deposit) => write!(f, "closing it needs {} more collateral", deposit.dollars_rounded_up()),
            Self::LiquidationDistance => f.write_str(
                "closing more would bring liquidation nearer than min_liquidation_distance_bps allows, so add collateral \
                 or close the other positions too",
            ),
        }
    }
}

/// As `3 of perps and -2 of futures 2027-01-25`.
pub(super) fn positions_in_words(positions: &[(Market, Quantity)]) -> String {
    positions.iter().map(|&(market, held)| position_in_words(market, held)).collect::<Vec<_>>().join(" and ")
}

/// As `-2 of futures 2027-01-25`.
pub fn position_in_words(market: Market, held: Quantity) -> String {
    format!("{} of {market}", market.venue().contracts(held))
}

fn policy_refusal(purpose: Purpose, breaches: &[Breach]) -> ToolError {
    let reasons: Vec<_> = breaches.iter().map(|breach| breach.reason.as_str()).collect();
    let limits: Vec<_> = breaches.iter().map(|breach| breach.limit).collect();
    let fix = match (purpose, limits.as_slice()) {
        (Purpose::Withdrawal, [Limit::MinLiquidationDistanceBps]) => TAKE_LESS,
        (_, [Limit::MaxGasGwei]) => "Wait for gas to fall, or ask the owner to raise the limit in policy.toml.",
        _ => "Stay within what get_limits shows, under a new requestId. Only the owner can change a limit.",
    };
    let names: Vec<_> = limits.iter().map(Limit::to_string).collect();
    let error = ToolError::new(POLICY_REFUSED, reasons.join(" "), fix).with_detail("limits", names);
    // Waiting is the fix only if it puts every breach right.
    let waits: Option<Vec<_>> = breaches.iter().map(|breach| breach.retry_after).collect();
    let Some(seconds) = waits.into_iter().flatten().max().map(|wait| wait.as_secs()) else { return error };
    let fix = format!("Retry in {}, under a new requestId.", wording::counted(seconds, "second"));
    ToolError { fix, ..error }.retry_after(seconds)
}

/// The fix for a withdrawal that is too large. It names no figure, because the policy may allow less than the exchange.
pub(super) const TAKE_LESS: &str = "Under a new requestId, withdraw \"max\", which is the most that the exchange and the \
                                    policy allow; dryRun shows how much. Cancelling orders or closing positions frees more.";

fn out_of_scope(cause: String) -> ToolError {
    ToolError::new("out_of_scope", cause, "get_limits shows this agent's scope. Only the owner can change it.")
}

fn venue_not_allowed(venue: AnyVenue) -> ToolError {
    out_of_scope(format!("{venue} is not among this agent's venues."))
}

fn anothers_order(id: impl fmt::Display) -> ToolError {
    out_of_scope(format!("Order {id} is in the way, and is not this agent's."))
}

fn would_revert(revert: Revert) -> ToolError {
    let fix = match revert {
        Revert::InsufficientMarginBalance => Some("Deposit more or trade less; preview_order gives both amounts."),
        Revert::TimeInForceNotFilled => Some("The book holds too little at this price. Read it again, and price anew."),
        _ => None,
    };
    let mut error = ToolError::from(revert);
    error.cause = format!("The exchange would revert with {}", error.cause);
    error.fix = fix.map_or(error.fix, str::to_owned);
    error
}
