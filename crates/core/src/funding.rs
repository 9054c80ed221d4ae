//! The perpetual's funding, which accrues by the second into one index.

use alloy_primitives::I256;

use crate::{BPS, DAY, Overflow, Price, Quantity, Timestamp, Usdc, Venue, WAD, Wide};

/// The terms of funding, and the index as of its last checkpoint.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Funding {
    /// The cap on the rate, per period.
    pub max_rate_bps: u64,
    /// Seconds.
    pub period: u64,
    /// USDC base units paid by one long contract since the start, times 10^18.
    pub index: I256,
    /// The last checkpoint, or zero if funding was never started.
    pub updated_at: Timestamp,
}

impl Funding {
    /// Whether the owner has started funding.
    pub fn is_on(&self) -> bool {
        self.period != 0 && !self.updated_at.is_zero()
    }

    /// The rate per period, 10^18 being 100%. Longs pay when it is positive.
    pub fn rate(&self, mid: Price, mark: Price) -> Result<i128, Overflow> {
        let cap: i128 = (Wide::of(self.max_rate_bps) * WAD / BPS).get()?;
        let premium = ((Wide::of(mid) - mark) * WAD / mark).full()?;
        // Only a mid far above the mark can be too large, since no price is negative.
        Ok(i128::try_from(premium).unwrap_or(cap).clamp(-cap, cap))
    }

    /// The rate per day, in the scale of [`Self::rate`]. It is zero while funding is off.
    pub fn daily_rate(&self, mid: Price, mark: Price) -> Result<i128, Overflow> {
        if self.is_on() { (Wide::of(self.rate(mid, mark)?) * DAY / self.period).get() } else { Ok(0) }
    }

    /// How far the index moves in `seconds` at `rate`.
    pub fn accrual(&self, rate: i128, mark: Price, seconds: u64) -> Result<I256, Overflow> {
        (Wide::of(rate) * mark * seconds / self.period).full()
    }

    /// What a position pays when the index moves by `change`.
    pub fn owed(quantity: Quantity, change: Wide) -> Result<Usdc, Overflow> {
        (change * quantity / (Wide::of(WAD) * Venue::Perps.one_contract())).get()
    }
}
