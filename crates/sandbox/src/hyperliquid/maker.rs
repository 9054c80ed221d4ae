//! The quotes of everyone else on the venue, as one maker with no account.

use hashpower_core::{BPS, Side};
use hashpower_hyperliquid::{CoinPrice, Size};

use super::terms::GRID;

/// This many levels are one tick apart, and each is worth `NEAR_DOLLARS`.
const NEAR_LEVELS: i128 = 20;
const NEAR_DOLLARS: i128 = 100_000;
/// Behind them, this many are one basis point apart.
const FAR_LEVELS: i128 = 200;
const FAR_DOLLARS: i128 = 500_000;

/// Whatever the feed is told, the price stays within these dollars.
const PRICE_RANGE: (i128, i128) = (1, 100_000_000);

#[derive(Debug, Clone)]
pub(super) struct Maker {
    /// The best bid, while nothing is taken.
    pub price: CoinPrice,
    /// Of its usual sizes.
    pub depth_percent: u32,
    taken_from_bids: i128,
    taken_from_asks: i128,
}

impl Default for Maker {
    fn default() -> Self {
        Self { price: CoinPrice::ONE, depth_percent: 100, taken_from_bids: 0, taken_from_asks: 0 }
    }
}

impl Maker {
    /// The price that it quotes around when bitcoin is at `oracle`. The feed's rounding must not cost a tick.
    pub(super) fn price_for(oracle: CoinPrice) -> CoinPrice {
        let one = CoinPrice::ONE.get();
        let price = CoinPrice::new(oracle.get().clamp(PRICE_RANGE.0 * one, PRICE_RANGE.1 * one));
        GRID.price_below(CoinPrice::new(price.get() + GRID.tick_at(price).get() / 2))
    }

    pub(super) fn requote(&mut self, price: CoinPrice) {
        *self = Self { price, depth_percent: self.depth_percent, ..Self::default() };
    }

    pub(super) fn take(&mut self, side: Side, size: Size) {
        match side {
            Side::Buy => self.taken_from_bids += size.get(),
            Side::Sell => self.taken_from_asks += size.get(),
        }
    }

    /// What is left of its quotes on `side`, best first.
    pub(super) fn levels(&self, side: Side) -> impl Iterator<Item = (CoinPrice, Size)> {
        let mut taken = if side == Side::Buy { self.taken_from_bids } else { self.taken_from_asks };
        self.ladder(side).filter_map(move |(price, size)| {
            let gone = taken.min(size.get());
            taken -= gone;
            (gone < size.get()).then_some((price, Size::new(size.get() - gone)))
        })
    }

    fn ladder(&self, side: Side) -> impl Iterator<Item = (CoinPrice, Size)> {
        let away = move |price: CoinPrice, distance: i128| match side {
            Side::Buy => GRID.price_below(CoinPrice::new(price.get() - distance)),
            Side::Sell => GRID.price_above(CoinPrice::new(price.get() + distance)),
        };
        let mut price = if side == Side::Buy { self.price } else { away(self.price, 1) };
        (0..NEAR_LEVELS + FAR_LEVELS).map_while(move |level| {
            let is_near = level < NEAR_LEVELS;
            let dollars = if is_near { NEAR_DOLLARS } else { FAR_DOLLARS };
            let value = dollars * CoinPrice::ONE.get() * i128::from(self.depth_percent) / 100;
            let size = GRID.size_toward_zero(Size::new((value * Size::ONE.get()).checked_div(price.get())?));
            let next = away(price, if is_near { 1 } else { self.price.get() / BPS });
            Some((std::mem::replace(&mut price, next), size))
        })
    }
}
