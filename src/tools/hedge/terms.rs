//! A plan as a program that signs can keep it, to send later without being told it again.

use alloy_primitives::Address;
use hashpower_core::{Intent, Price, Timestamp, Usdc};

use super::collateral::Backing;
use super::reading::Planned;
use super::signing::orders;
use crate::read::Portfolio;
use crate::tools::link::holdings;

/// What a plan showed, and the account that it was sized for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PlanTerms {
    pub wallet: Address,
    pub roll: Vec<Intent>,
    pub legs: Vec<Intent>,
    pub deposit: Usdc,
    pub after_deposit: Usdc,
    /// The index that the collateral survives, once `reserve` has been paid.
    pub risen_index: Price,
    pub reserve: Usdc,
    pub valid_until: Timestamp,
    /// The wallet's positions less its asks, as text to compare.
    pub held: String,
}

impl PlanTerms {
    pub(super) fn new(Planned { portfolio, plan, .. }: &Planned, backing: &Backing, valid_until: Timestamp) -> Self {
        Self {
            wallet: portfolio.wallet,
            roll: plan.roll.as_ref().map(|roll| orders(&roll.legs)).unwrap_or_default(),
            legs: orders(&plan.legs),
            deposit: backing.deposit,
            after_deposit: backing.after_deposit,
            risen_index: plan.collateral.risen_index,
            reserve: plan.collateral.reserve,
            valid_until,
            held: holdings(portfolio),
        }
    }

    /// What `held` would be now. It differs once the wallet has traded, or has sent the plan.
    pub fn held_in(portfolio: &Portfolio) -> String {
        holdings(portfolio)
    }
}
