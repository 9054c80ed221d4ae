//! What the owner sets, and what differs between versions of the contracts.

use crate::{BPS, Overflow, Price, Release, Usdc, Venue, Wide};

/// One venue's fees, in basis points of notional. A negative trading fee is a rebate.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Fees {
    /// Paid by the incoming order.
    pub taker_bps: i16,
    /// Paid by the resting order.
    pub maker_bps: i16,
    /// Paid by a liquidated account, on orders as well as positions.
    pub liquidation_bps: u16,
    /// Of the liquidation fee.
    pub liquidator_share_bps: u16,
}

impl Fees {
    /// `bps` of `amount`, truncated toward zero.
    pub fn portion(amount: Usdc, bps: impl Into<Wide>) -> Result<Usdc, Overflow> {
        (Wide::of(amount) * bps / BPS).get()
    }
}

/// How much may rest in one market.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Caps {
    /// Of one wallet.
    pub orders: usize,
    /// Distinct prices on one side.
    pub levels: usize,
}

impl Default for Caps {
    fn default() -> Self {
        Self { orders: Venue::MAX_ORDERS, levels: Venue::MAX_LEVELS }
    }
}

/// What happens to a gain that is larger than the insurance fund.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Shortfall {
    /// The winner gets what the fund holds and has no claim to the rest. The vault cannot halt.
    Lost,
    /// The vault mints the rest as the fund's debt, and halts when that passes its cap.
    Borrowed,
}

/// The behaviour that changed between the oldest deployments known to be live and the newest contracts.
///
/// Stored rules that lack a field take it from [`Rules::CURRENT`], as every exchange did before the field existed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(default)]
pub struct Rules {
    /// Seconds after which the oracle is stale.
    pub oracle_max_age: u64,
    /// Stress is on exposure at each venue's marks. Before, it was on size at the unrounded index.
    pub exposure_views: bool,
    /// Fill loss is bounded per market. Before, a side's orders offset each other across the venue.
    pub fill_loss_bound: bool,
    /// A reducing order may not widen a maintenance shortfall, and a taker must pay a realised loss in full.
    pub strict_reductions: bool,
    /// A loss that a wallet cannot pay stays on it as debt. Before, it was written off.
    pub account_debt: bool,
    /// What a winner gets from an empty insurance fund.
    pub shortfall: Shortfall,
    /// Liquidated positions pass to the backstop. Before, they vanished, and matured ones could be liquidated too.
    pub backstop: bool,
    /// The highest price that an order may carry.
    pub max_price: Price,
    /// An order may not exceed [`Venue::max_quantity`].
    pub quantity_cap: bool,
}

impl Rules {
    /// Perps 6.17, futures 6.19, vault 1.4 and engine 2.6.
    pub const CURRENT: Self = Self {
        oracle_max_age: 7_200,
        exposure_views: true,
        fill_loss_bound: true,
        strict_reductions: true,
        account_debt: true,
        shortfall: Shortfall::Borrowed,
        backstop: true,
        max_price: Price::MAX,
        quantity_cap: true,
    };
    /// Venues 6.7, with vault 1.3 and engine 2.1.
    pub const EARLY: Self = Self {
        oracle_max_age: 3_600,
        exposure_views: false,
        fill_loss_bound: false,
        strict_reductions: false,
        account_debt: false,
        shortfall: Shortfall::Borrowed,
        backstop: true,
        max_price: Price::UNCAPPED,
        quantity_cap: false,
    };

    /// The rules of venues at `release`, with the vault and engine that were published beside them.
    ///
    /// ```
    /// # use hashpower_core::{Release, Rules, Shortfall};
    /// assert_eq!(Rules::of(Release::new(6, 5)).shortfall, Shortfall::Lost);
    /// assert_eq!(Rules::of(Release::new(6, 7)).shortfall, Shortfall::Borrowed);
    /// ```
    pub fn of(release: Release) -> Self {
        Self::of_venues(Some(release), release >= Release::new(6, 17))
    }

    /// As [`Self::of`], for a chain that shows whether it has exposure views. If it states no release, those date it.
    pub fn of_venues(release: Option<Release>, exposure_views: bool) -> Self {
        let base = if exposure_views { Self::CURRENT } else { Self::EARLY };
        let Some(release) = release else { return base };
        let since = |minor| release >= Release::new(6, minor);
        Self {
            shortfall: if since(6) { Shortfall::Borrowed } else { Shortfall::Lost },
            backstop: since(7),
            strict_reductions: since(8),
            fill_loss_bound: since(10),
            max_price: if since(12) { base.max_price.min(Price::new(10_u64.pow(18))) } else { base.max_price },
            quantity_cap: since(12),
            ..base
        }
    }
}

impl Default for Rules {
    fn default() -> Self {
        Self::CURRENT
    }
}
