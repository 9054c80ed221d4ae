//! Cross margin and liquidation.

use hashpower_core::{Overflow, Usdc, Wide};
use serde::Deserialize;

use crate::units::{CoinPrice, Size, dollars};

/// The most leverage for the part of a position that is worth more than `lower_bound`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Tier {
    /// Where the tier starts.
    #[serde(deserialize_with = "dollars")]
    pub lower_bound: Usdc,
    /// Maintenance margin is half of the initial margin at this leverage.
    pub max_leverage: u32,
}

/// An asset's margin table.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct MarginTiers(Vec<Tier>);

impl MarginTiers {
    /// A table, if its tiers start at zero, rise in value and never rise in leverage.
    pub fn new(tiers: Vec<Tier>) -> Option<Self> {
        let is_ordered =
            tiers.is_sorted_by(|low, high| low.lower_bound < high.lower_bound && low.max_leverage >= high.max_leverage);
        (is_ordered && tiers.first()?.lower_bound.is_zero() && tiers.last()?.max_leverage > 0).then_some(Self(tiers))
    }

    /// Bitcoin's on mainnet today: 40 times up to $150 million, and 20 beyond.
    pub fn bitcoin() -> Self {
        let large = Tier { lower_bound: Usdc::new(150_000_000_000_000), max_leverage: 20 };
        Self(vec![Tier { lower_bound: Usdc::ZERO, max_leverage: 40 }, large])
    }

    /// From the lowest.
    pub fn tiers(&self) -> &[Tier] {
        &self.0
    }

    /// The most leverage for a position worth `value`, of either sign.
    pub fn max_leverage(&self, value: Usdc) -> u32 {
        self.0.iter().rfind(|tier| tier.lower_bound <= value.abs()).map_or(1, |tier| tier.max_leverage)
    }

    /// The maintenance margin of a position worth `value`, of either sign. Each tier's rate applies to the part in it.
    pub fn maintenance(&self, value: Usdc) -> Result<Usdc, Overflow> {
        let mut margin = Wide::ZERO;
        let mut rest = value.abs();
        for tier in self.0.iter().rev() {
            margin = margin + (Wide::of(rest) - tier.lower_bound).positive_part() / tier.max_leverage / 2;
            rest = rest.min(tier.lower_bound);
        }
        margin.get()
    }
}

/// The margin that opening `size` takes, rounded up.
pub fn initial_margin(size: Size, mark: CoinPrice, leverage: u32) -> Result<Usdc, Overflow> {
    Wide::of(size.abs().value_at(mark)?).div_ceil(leverage).get()
}

/// A cross-margined account as a function of the bitcoin price, with every other price held still.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Cross {
    /// The equity if bitcoin were worthless. A sale adds its proceeds, and a purchase takes its cost.
    pub cash: Usdc,
    /// The bitcoin position.
    pub size: Size,
    /// The maintenance margin of every other cross position.
    pub other_maintenance: Usdc,
}

impl Cross {
    /// A billion dollars, beyond which no liquidation price is sought.
    const HIGHEST_PRICE: i128 = 1_000_000_000 * CoinPrice::ONE.get();

    /// An account that holds only `collateral`.
    pub fn funded(collateral: Usdc) -> Self {
        Self { cash: collateral, ..Self::default() }
    }

    /// The account after trading `size`, negative to sell, for `value` in all, as a [`Walk`](crate::Walk) gives them.
    pub fn after_trade(self, size: Size, value: Usdc, fee: Usdc) -> Result<Self, Overflow> {
        let cash = (Wide::of(self.cash) - Wide::of(value.abs()) * size.get().signum() - fee).get()?;
        Ok(Self { cash, size: self.size.checked_add(size)?, ..self })
    }

    /// Collateral and unrealised profit at the mark `price`.
    pub fn equity_at(self, price: CoinPrice) -> Result<Usdc, Overflow> {
        self.cash.checked_add(self.size.value_at(price)?)
    }

    /// The equity below which the account is liquidated, at the mark `price`.
    pub fn maintenance_at(self, tiers: &MarginTiers, price: CoinPrice) -> Result<Usdc, Overflow> {
        tiers.maintenance(self.size.value_at(price)?)?.checked_add(self.other_maintenance)
    }

    /// What must be deposited for the account to survive the mark `price`, or zero.
    pub fn shortfall_at(self, tiers: &MarginTiers, price: CoinPrice) -> Result<Usdc, Overflow> {
        (Wide::of(self.maintenance_at(tiers, price)?) - self.equity_at(price)?).positive_part().get()
    }

    /// The last mark that the account survives as bitcoin moves against it. There is none without a position, or when
    /// no price is bad enough.
    pub fn liquidation_price(self, tiers: &MarginTiers) -> Result<Option<CoinPrice>, Overflow> {
        let survives = |price| self.shortfall_at(tiers, CoinPrice::new(price)).map(Usdc::is_zero);
        let mut safe = if self.size < Size::ZERO { 0 } else { Self::HIGHEST_PRICE };
        let mut fatal = Self::HIGHEST_PRICE - safe;
        if self.size.is_zero() || survives(fatal)? {
            return Ok(None);
        }
        while safe.abs_diff(fatal) > 1 {
            let middle = safe.midpoint(fatal);
            if survives(middle)? {
                safe = middle;
            } else {
                fatal = middle;
            }
        }
        Ok(Some(CoinPrice::new(safe)))
    }
}
