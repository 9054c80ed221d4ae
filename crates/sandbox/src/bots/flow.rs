//! The buyers and sellers who arrive at a moving market. Nothing is known of the real ones: all this is assumed.

use hashpower_core::{BPS, DAY, Intent, Market, Overflow, Price, Quantity, Side, TimeInForce};

use crate::economy::{Draw, Economy, STEP_SECONDS, dice};

/// Orders a day in the thin market, unless it is set.
pub(crate) const DEFAULT_FLOW: u32 = 12;
/// One at every step.
pub(crate) const MAX_FLOW: u32 = (DAY / STEP_SECONDS) as u32;
/// Of 100 orders, how many go to each of the nearest expiries. The rest go to the perpetual.
const EXPIRY_SHARES: [u32; 3] = [25, 15, 10];
const MOST_CONTRACTS: i128 = 8;
/// The furthest from the index that anyone trades: 1%.
const MOST_CONCESSION_BPS: u32 = (BPS / 100) as u32;

/// Somebody who wants to trade at once.
#[derive(Debug, Clone, Copy)]
pub(super) struct Arrival {
    /// Which of the open expiries, or `None` for the perpetual.
    slot: Option<usize>,
    side: Side,
    hundredths: i128,
    concession_bps: u32,
    /// Picks the account.
    pub lot: usize,
}

impl Arrival {
    /// Whoever arrives at the economy's latest step, if `flow` arrive on an average day.
    pub(super) fn at(economy: &Economy, flow: u32) -> Option<Self> {
        let mut chance = dice(economy.seed, Draw::Arrival, economy.steps);
        if chance.u32(..MAX_FLOW) >= flow {
            return None;
        }
        let mut share = chance.u32(..100);
        let slot = EXPIRY_SHARES.into_iter().position(|size| {
            let is_chosen = share < size;
            share = share.saturating_sub(size);
            is_chosen
        });
        Some(Self {
            slot,
            side: if chance.bool() { Side::Buy } else { Side::Sell },
            hundredths: chance.i128(100..=MOST_CONTRACTS * 100),
            concession_bps: chance.u32(..=MOST_CONCESSION_BPS),
            lot: chance.u8(..).into(),
        })
    }

    /// `markets` are the open ones, nearest expiry first.
    pub(super) fn order(&self, markets: &[Market], index: Price) -> Result<Intent, Overflow> {
        let market = self.slot.and_then(|slot| markets.get(slot).copied()).unwrap_or(Market::Perps);
        Ok(Intent {
            market,
            price: index.slipped(self.side, self.concession_bps)?,
            quantity: Quantity::new(self.hundredths * market.venue().one_contract().get() / 100).on(self.side),
            time_in_force: TimeInForce::Ioc,
        })
    }
}
