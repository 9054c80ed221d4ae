//! The gains of a trade that the insurance fund did not pay, as its receipt shows them.

use alloy_primitives::Address;
use hashpower_core::{Event, INSURANCE_FUND, Overflow, Quantity, Usdc};

/// The log of an unpaid gain does not name the winner, so it is told from the trade that follows the log.
#[derive(Debug, Default)]
pub struct UnpaidGains {
    pub own: Usdc,
    /// From trades in which both sides reduced a position, and only one went unpaid.
    either_sides: Usdc,
}

impl UnpaidGains {
    pub fn of(wallet: Address, events: &[Event]) -> Result<Self, Overflow> {
        let mut unpaid = Self::default();
        let mut shortfalls = Vec::new();
        for event in events {
            match *event {
                Event::BadDebt { payer: INSURANCE_FUND, amount, .. } => shortfalls.push(amount),
                Event::PositionSettled { .. } => shortfalls.clear(),
                Event::OrderMatched(trade) => {
                    // The maker is paid first, so of two shortfalls the last is the taker's.
                    if let Some(&last) = shortfalls.last()
                        && trade.taker == wallet
                        && reduces(trade.quantity, trade.taker_position)?
                    {
                        let is_own = shortfalls.len() > 1 || !reduces(trade.quantity.negated(), trade.maker_position)?;
                        let total = if is_own { &mut unpaid.own } else { &mut unpaid.either_sides };
                        *total = total.checked_add(last)?;
                    }
                    shortfalls.clear();
                }
                _ => {}
            }
        }
        Ok(unpaid)
    }

    /// A sentence on what may be the wallet's loss or the maker's, if there is any.
    pub fn doubt(&self) -> Option<String> {
        (!self.either_sides.is_zero()).then(|| {
            format!(
                "The insurance fund could not pay {} of gains, which is lost for good. It was this wallet's if it \
                 closed at a gain, and otherwise the other side's.",
                self.either_sides.dollars()
            )
        })
    }
}

fn reduces(traded: Quantity, position_after: Quantity) -> Result<bool, Overflow> {
    Ok(traded.opposes(position_after.checked_sub(traded)?))
}
