//! The margin engine's formula.

use crate::abi::ExposureView;
use crate::{Overflow, Usdc, WAD, Wide};

/// The price moves that each margin must withstand, 10^18 being 100%.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Shocks {
    /// For initial margin.
    pub initial: i128,
    /// For maintenance margin.
    pub maintenance: i128,
}

/// Both are compared with the vault balance: unrealised loss adds to them, and unrealised profit is never credited.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Margins {
    /// Needed to place an order or withdraw.
    pub initial: Usdc,
    /// Below this the account can be liquidated.
    pub maintenance: Usdc,
}

/// What a reducing order may leave behind, taken before it trades.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct ReduceLimits {
    /// The most initial margin that it may leave.
    pub initial: Usdc,
    /// How far under maintenance margin it may leave the balance.
    pub maintenance_deficit: Usdc,
}

/// What one venue reports to the engine for one wallet.
///
/// `net`, `bids` and `asks` are values at the mark in an exposure view, and millionths of a contract in a risk view.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Exposure {
    /// The signed position, summed over the venue's markets.
    pub net: i128,
    /// Funding excluded.
    pub unrealized_pnl: Usdc,
    /// Positive when the wallet owes.
    pub pending_funding: Usdc,
    /// All resting bids.
    pub bids: i128,
    /// All resting asks, unsigned.
    pub asks: i128,
    /// What the bids would lose against the mark by filling.
    pub bid_fill_loss: Usdc,
    /// What the asks would lose against the mark by filling.
    pub ask_fill_loss: Usdc,
}

impl Exposure {
    /// As if no order rested.
    #[must_use]
    pub fn without_orders(self) -> Self {
        Self { bids: 0, asks: 0, bid_fill_loss: Usdc::ZERO, ask_fill_loss: Usdc::ZERO, ..self }
    }
}

impl From<Exposure> for ExposureView {
    fn from(exposure: Exposure) -> Self {
        Self {
            netPosition: Usdc::new(exposure.net).int(),
            unrealizedPnl: exposure.unrealized_pnl.int(),
            pendingFunding: exposure.pending_funding.int(),
            buyOrders: Usdc::new(exposure.bids).uint(),
            sellOrders: Usdc::new(exposure.asks).uint(),
            buyOrderFillLoss: exposure.bid_fill_loss.uint(),
            sellOrderFillLoss: exposure.ask_fill_loss.uint(),
        }
    }
}

impl Margins {
    /// `losses` is what one unit of the exposures loses under each shock, times 10^18.
    pub fn compute(exposures: &[Exposure], losses: Shocks, debt: Usdc) -> Result<Self, Overflow> {
        let sum = |term: fn(&Exposure) -> Wide| exposures.iter().map(term).sum::<Wide>();
        let net = sum(|venue| venue.net.into());
        let all_bids_fill = (net + sum(|venue| venue.bids.into())).get::<Usdc>()?.abs();
        let all_asks_fill = (net - sum(|venue| venue.asks.into())).get::<Usdc>()?.abs();
        let worst = Wide::of(all_bids_fill.max(all_asks_fill));
        let common = sum(|venue| Wide::of(venue.pending_funding).positive_part() + venue.bid_fill_loss)
            + sum(|venue| venue.ask_fill_loss.into())
            + debt;
        // Only for maintenance may one venue's gain cancel the other's loss.
        let each_loss = sum(|venue| (-Wide::of(venue.unrealized_pnl)).positive_part());
        let net_loss = (-sum(|venue| venue.unrealized_pnl.into())).positive_part();
        Ok(Self {
            initial: (worst * losses.initial / WAD + common + each_loss).get()?,
            maintenance: (worst * losses.maintenance / WAD + common + net_loss).get()?,
        })
    }

    /// The engine's `reduceLimits` for an account with these margins and this balance.
    pub fn reduce_limits(self, balance: Usdc) -> Result<ReduceLimits, Overflow> {
        let deficit = if balance < self.initial { self.maintenance.checked_sub(balance)? } else { Usdc::ZERO };
        Ok(ReduceLimits { initial: self.initial, maintenance_deficit: deficit.max(Usdc::ZERO) })
    }
}
