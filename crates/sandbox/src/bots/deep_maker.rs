//! Where the deep market's maker quotes.

use fastrand::Rng;
use hashpower_core::{DAY, Exchange, Market, Price, Quantity, Side};

use super::Ladder;
use super::quoting::{Quote, Quotes};
use crate::Error;

/// Levels on consecutive ticks. The rest sit on multiples of `FAR_STEP`, so that a small move replaces few of them.
const NEAR_LEVELS: usize = 10;
pub(super) const FAR_STEP: u64 = 5 * Price::TICK.get();
const HALF_SPREAD: u64 = 2 * Price::TICK.get();
/// How far below the previous expiry each later one is centred, since difficulty tends to rise.
const DISCOUNT_BPS_PER_EXPIRY: u64 = 40;
const MAX_DISCOUNT_BPS: u64 = 800;

#[derive(Debug, Clone, Copy)]
pub(super) struct DeepMaker {
    pub seed: u64,
    /// On each side of each book.
    pub levels: usize,
    /// How many ticks above the index the perpetual is centred, which is what makes funding flow.
    pub perps_premium: i64,
}

impl DeepMaker {
    pub(super) fn new(seed: u64, scale: u8) -> Result<Self, Error> {
        if !(1..=10).contains(&scale) {
            return Err(Error::refused(format!("the scale must be from 1 to 10, not {scale}")));
        }
        // Ten levels short of the cap, so that others can still rest orders at new prices.
        Ok(Self { seed, levels: (60 * usize::from(scale)).min(190), perps_premium: 1 })
    }

    pub(super) fn expiries(scale: u8) -> u8 {
        scale.saturating_add(3).min(12)
    }

    /// Quotes for the markets that `include` passes.
    pub(super) fn around(self, exchange: &Exchange, index: Price, include: impl Fn(Market) -> bool) -> Quotes {
        let mut quotes = Quotes::new();
        for (market, slot) in exchange.open_markets().into_iter().zip(0..).filter(|(market, _)| include(*market)) {
            for side in Side::BOTH {
                let ladder = self.ladder(index, market, slot, side);
                quotes.extend(ladder.map(|(price, quote)| ((market, side, price), quote)));
            }
        }
        quotes
    }

    /// `slot` is the market's place among the open ones, nearest expiry first.
    pub(super) fn ladder(self, index: Price, market: Market, slot: u32, side: Side) -> Ladder {
        let discount = (u64::from(slot) * DISCOUNT_BPS_PER_EXPIRY).min(MAX_DISCOUNT_BPS);
        let centre = match market {
            Market::Perps => index.get().saturating_add_signed(self.perps_premium * Price::TICK.get().cast_signed()),
            Market::Futures(_) => Price::new(index.get() - index.get() * discount / 10_000).nearest_tick().get(),
        };
        Box::new(prices(centre, side).take(self.levels).map(move |price| (price, self.quote(market, slot, price))))
    }

    /// The size depends on the price and not on the level's rank, so a level that stays needs no change.
    fn quote(&self, market: Market, slot: u32, price: Price) -> Quote {
        let salt = market.expiry().map_or(slot.into(), |expiry| expiry.get() / DAY % 7);
        let mut rng = Rng::with_seed(self.seed.rotate_left(40) ^ price.get() ^ (salt << 36));
        let hundredths = rng.i128(2_000..13_000);
        let orders = if rng.u8(..6) == 0 { rng.u8(2..=3) } else { 1 };
        Quote { size: Quantity::new(hundredths * market.venue().one_contract().get() / 100), orders }
    }
}

/// Best first, for as long as they are valid.
fn prices(centre: u64, side: Side) -> impl Iterator<Item = Price> {
    let outward = move |price: u64, step| match side {
        Side::Buy => price.checked_sub(step),
        Side::Sell => price.checked_add(step),
    };
    std::iter::successors(outward(centre, HALF_SPREAD), move |price| outward(*price, Price::TICK.get()))
        .enumerate()
        .filter(|(rank, price)| *rank < NEAR_LEVELS || price % FAR_STEP == 0)
        .map(|(_, price)| Price::new(price))
        .take_while(|price| price.is_valid())
}
