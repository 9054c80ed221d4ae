//! The causes of a gain or a loss.

use serde::{Deserialize, Serialize};

use super::{Entry, EntryKind};
use crate::{Overflow, Usdc, Wide};

/// Each is positive where it raised equity, and `None` where a source that it needs is missing.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Parts {
    /// Of trades that reduced a position.
    pub realized: Option<Usdc>,
    /// The change in open positions' PnL.
    pub unrealized: Option<Usdc>,
    /// Of futures closed at expiry.
    pub settlements: Option<Usdc>,
    /// Trading fees and rebates.
    pub fees: Option<Usdc>,
    /// Settled, plus the change in what is pending.
    pub funding: Option<Usdc>,
    /// PnL and fees of forced closes, and a liquidator's rewards.
    pub liquidations: Option<Usdc>,
    /// Gains above that were never paid.
    pub unpaid_gains: Option<Usdc>,
    /// Losses above that were written off.
    pub unpaid_losses: Option<Usdc>,
}

impl Parts {
    /// In the order of the fields.
    pub fn list(&self) -> [Option<Usdc>; 8] {
        let Self { realized, unrealized, settlements, fees, funding, liquidations, unpaid_gains, unpaid_losses } =
            *self;
        [realized, unrealized, settlements, fees, funding, liquidations, unpaid_gains, unpaid_losses]
    }

    /// The sum of those that are known.
    pub fn known_total(&self) -> Result<Usdc, Overflow> {
        self.list().into_iter().flatten().map(Wide::of).sum::<Wide>().get()
    }

    /// The sum, if all are known.
    pub fn total(&self) -> Result<Option<Usdc>, Overflow> {
        sum(self.list())
    }

    /// Part by part.
    pub(super) fn sum_of(all: &[Self]) -> Result<Self, Overflow> {
        let total = |part: fn(&Self) -> Option<Usdc>| sum(all.iter().map(part));
        Ok(Self {
            realized: total(|parts| parts.realized)?,
            unrealized: total(|parts| parts.unrealized)?,
            settlements: total(|parts| parts.settlements)?,
            fees: total(|parts| parts.fees)?,
            funding: total(|parts| parts.funding)?,
            liquidations: total(|parts| parts.liquidations)?,
            unpaid_gains: total(|parts| parts.unpaid_gains)?,
            unpaid_losses: total(|parts| parts.unpaid_losses)?,
        })
    }
}

/// Unknown if any term is.
pub(super) fn sum(terms: impl IntoIterator<Item = Option<Usdc>>) -> Result<Option<Usdc>, Overflow> {
    terms.into_iter().map(|term| term.map(Wide::of)).sum::<Option<Wide>>().map(Wide::get).transpose()
}

/// `to` less `from`.
pub(super) fn change(from: Option<Usdc>, to: Option<Usdc>) -> Result<Option<Usdc>, Overflow> {
    sum([to, from.map(Usdc::negated)])
}

pub(super) fn add(total: &mut Usdc, amount: Usdc) -> Result<(), Overflow> {
    *total = total.checked_add(amount)?;
    Ok(())
}

/// The totals of one market's entries.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Flows {
    pub realized: Usdc,
    pub settlements: Usdc,
    pub fees: Usdc,
    pub funding: Usdc,
    pub liquidations: Usdc,
    pub unpaid_gains: Usdc,
    pub unpaid_losses: Usdc,
}

impl Flows {
    pub(super) fn count(&mut self, entry: &Entry) -> Result<(), Overflow> {
        let amount = entry.amount.unwrap_or_default();
        match entry.kind {
            EntryKind::TakerFill | EntryKind::MakerFill => {
                add(&mut self.realized, amount)?;
                add(&mut self.fees, entry.fee)
            }
            EntryKind::Liquidation | EntryKind::OrderLiquidation | EntryKind::LiquidatorReward => {
                add(&mut self.liquidations, amount.checked_add(entry.fee)?)
            }
            EntryKind::Settlement => add(&mut self.settlements, amount),
            EntryKind::Funding => add(&mut self.funding, amount),
            EntryKind::UnpaidGain => add(&mut self.unpaid_gains, amount),
            EntryKind::UnpaidLoss => add(&mut self.unpaid_losses, amount),
            EntryKind::Deposit | EntryKind::Withdrawal | EntryKind::Unexplained => Ok(()),
        }
    }
}
