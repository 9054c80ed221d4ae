//! A net position and the PnL that a fill realises.

use crate::{Overflow, Price, Quantity, Usdc, Venue, Wide};

/// No entry price is stored. PnL comes from `entry_value`, the signed total cost.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Position {
    /// Positive when long.
    pub quantity: Quantity,
    /// What the position cost, with the quantity's sign.
    pub entry_value: Usdc,
}

impl Position {
    /// For display only: it is truncated twice.
    pub fn entry_price(&self, venue: Venue) -> Result<Price, Overflow> {
        venue.average_price(self.entry_value, self.quantity)
    }

    /// What closing the whole position at `price` would realise, before fees.
    pub fn pnl_at(&self, venue: Venue, price: Price) -> Result<Usdc, Overflow> {
        venue.value(price, self.quantity)?.checked_sub(self.entry_value)
    }

    /// Applies a signed fill and returns the realised PnL.
    ///
    /// ```
    /// # use hashpower_core::{Overflow, Position, Price, Quantity, Venue};
    /// let mut position = Position::default();
    /// position.fill(Venue::Futures, Price::new(37_680_000), Quantity::new(-30))?;
    /// let pnl = position.fill(Venue::Futures, Price::new(35_000_000), Quantity::new(30))?;
    /// assert_eq!(pnl.dollars(), "$80.40");
    /// # Ok::<(), Overflow>(())
    /// ```
    pub fn fill(&mut self, venue: Venue, price: Price, quantity: Quantity) -> Result<Usdc, Overflow> {
        let net = self.quantity.checked_add(quantity)?;
        let (entry_value, pnl) = if !quantity.opposes(self.quantity) {
            (self.entry_value.checked_add(venue.value(price, quantity)?)?, Usdc::ZERO)
        } else if quantity.abs() < self.quantity.abs() {
            let kept = Wide::of(self.entry_value) * net.abs() / self.quantity.abs();
            (kept.get()?, (kept - self.entry_value - venue.value(price, quantity)?).get()?)
        } else {
            (venue.value(price, net)?, self.pnl_at(venue, price)?)
        };
        *self = Self { quantity: net, entry_value };
        Ok(pnl)
    }
}
