//! A hedge plan that was shown to a caller.

use alloy_primitives::Address;
use hashpower_core::{Price, Timestamp, Usdc};
use hashpower_mcp::tools::hedge::PlanTerms;
use serde::{Deserialize, Serialize};

use super::convert;
use super::plan::StoredIntent;

#[derive(Debug, Serialize, Deserialize)]
pub struct StoredKeptPlan {
    wallet: Address,
    roll: Vec<StoredIntent>,
    legs: Vec<StoredIntent>,
    deposit: Usdc,
    after_deposit: Usdc,
    risen_index: Price,
    reserve: Usdc,
    valid_until: Timestamp,
    held: String,
}

impl From<PlanTerms> for StoredKeptPlan {
    fn from(plan: PlanTerms) -> Self {
        let PlanTerms { wallet, deposit, after_deposit, risen_index, reserve, valid_until, held, .. } = plan;
        let roll = convert(plan.roll);
        let legs = convert(plan.legs);
        Self { wallet, roll, legs, deposit, after_deposit, risen_index, reserve, valid_until, held }
    }
}

impl From<StoredKeptPlan> for PlanTerms {
    fn from(stored: StoredKeptPlan) -> Self {
        Self {
            wallet: stored.wallet,
            roll: convert(stored.roll),
            legs: convert(stored.legs),
            deposit: stored.deposit,
            after_deposit: stored.after_deposit,
            risen_index: stored.risen_index,
            reserve: stored.reserve,
            valid_until: stored.valid_until,
            held: stored.held,
        }
    }
}
