//! Keeping a transaction under the chain's cap on gas.
//!
//! [`Execution::gas`](crate::Execution::gas) estimates what an action needs, [`limit`] turns an estimate into a gas
//! limit, and [`split`] divides an action that is too large.

mod split;

use alloy_sol_types::SolCall;

pub use split::{Split, split};

use crate::Action;
use crate::abi::{IEngine, IVenue};
use crate::exchange::gas_of_further_trade;

/// The most gas that one transaction may use on Base ([EIP-7825](https://eips.ethereum.org/EIPS/eip-7825)).
pub const TRANSACTION_CAP: u64 = 16_777_216;
/// What any transaction or `eth_call` costs before it does anything.
pub const INTRINSIC: u64 = 21_000;

/// How many small orders may arrive between the estimate and the block without running an order out of gas.
const LATE_ORDERS: u64 = 20;
/// The model is within a few percent of the measurements near the cap, which is where its error matters.
const ERROR_MARGIN_PERCENT: u64 = 10;
/// A small transaction varies by more than its percentage: a first balance, a funding checkpoint.
const LEAST_MARGIN: u64 = 50_000;

/// Whether a transaction that is estimated at this much gas is safely under the cap.
pub fn fits(estimate: u64) -> bool {
    with_margin(estimate) <= TRANSACTION_CAP
}

/// The gas limit to sign, given the model's estimate or a node's. It never exceeds the cap.
///
/// An order gets room for 20 small orders of new makers to arrive before it is mined. Unused gas is not charged.
///
/// ```
/// # use hashpower_core::{Action, gas};
/// assert_eq!(gas::limit(100_000, &Action::UpdateFunding), 150_000);
/// assert_eq!(gas::limit(16_000_000, &Action::UpdateFunding), gas::TRANSACTION_CAP);
/// ```
pub fn limit(estimate: u64, action: &Action) -> u64 {
    with_margin(estimate).saturating_add(room_for_late_orders(action)).min(TRANSACTION_CAP)
}

/// Roughly what one view adds to an `eth_call`, given its calldata and how many bytes it returns.
///
/// Each word returned is taken for a cold read of storage, which is what makes a deep book expensive.
pub fn of_view(calldata: &[u8], returned_bytes: usize) -> u64 {
    const CALL_THROUGH_PROXY: u64 = 18_000;
    const WALLET_VALUATION: u64 = 120_000;
    const WORD_RETURNED: u64 = 2_500;
    const VALUING_A_WALLET: [[u8; 4]; 11] = [
        IEngine::computePortfolioIMCall::SELECTOR,
        IEngine::computePortfolioMMCall::SELECTOR,
        IEngine::computePortfolioMarginsCall::SELECTOR,
        IEngine::isHealthyCall::SELECTOR,
        IEngine::isLiquidatableCall::SELECTOR,
        IEngine::canPlaceOrderCall::SELECTOR,
        IEngine::reduceLimitsCall::SELECTOR,
        IEngine::meetsTradeMarginCall::SELECTOR,
        IEngine::orderMarginOfCall::SELECTOR,
        IVenue::getExposureViewCall::SELECTOR,
        IVenue::getRiskViewCall::SELECTOR,
    ];
    let values_a_wallet = VALUING_A_WALLET.iter().any(|selector| calldata.starts_with(selector));
    let words = returned_bytes.div_ceil(32) as u64;
    words.saturating_mul(WORD_RETURNED).saturating_add(if values_a_wallet {
        WALLET_VALUATION
    } else {
        CALL_THROUGH_PROXY
    })
}

fn with_margin(estimate: u64) -> u64 {
    estimate.saturating_add((estimate / 100 * ERROR_MARGIN_PERCENT).max(LEAST_MARGIN))
}

fn room_for_late_orders(action: &Action) -> u64 {
    action.intents().first().map_or(0, |intent| LATE_ORDERS * gas_of_further_trade(intent.market.venue()))
}
