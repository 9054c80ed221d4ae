//! The prices and sizes that an order may have.

use hashpower_core::{BPS, Overflow, Side, Wide};

use crate::units::{CoinPrice, Size};

const SIGNIFICANT_FIGURES: u32 = 5;

/// A perpetual's tick and lot rules.
///
/// A size has at most `szDecimals` decimals. A price is a whole number of dollars, or else has at most five significant
/// figures and `6 - szDecimals` decimals.
///
/// ```
/// # use hashpower_hyperliquid::Grid;
/// assert!(Grid::BITCOIN.is_price("123456".parse()?));
/// assert_eq!(Grid::BITCOIN.price_below("12345.6".parse()?).to_string(), "12345");
/// assert_eq!(Grid::BITCOIN.price_above("1234.56".parse()?).to_string(), "1234.6");
/// # Ok::<(), hashpower_core::decimal::ParseError>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Grid {
    size_decimals: u8,
}

impl Grid {
    /// Bitcoin's today. Orders should follow [`Market::grid`](crate::Market::grid), which is read from the venue.
    pub const BITCOIN: Self = Self { size_decimals: 5 };

    /// The grid for an asset's `szDecimals`, unless that leaves no room for a price.
    pub const fn new(size_decimals: u8) -> Option<Self> {
        if size_decimals <= CoinPrice::DECIMALS { Some(Self { size_decimals }) } else { None }
    }

    /// The smallest size, of which every size is a multiple.
    pub fn lot(self) -> Size {
        Size::new(10_i128.pow((Size::DECIMALS - self.size_decimals).into()))
    }

    /// Whether `size` is a whole number of lots.
    pub fn is_size(self, size: Size) -> bool {
        self.size_toward_zero(size) == size
    }

    /// The whole lots in `size`, with its sign.
    pub fn size_toward_zero(self, size: Size) -> Size {
        Size::new(size.get() - size.get() % self.lot().get())
    }

    /// The step from `price` to the next one above it.
    pub fn tick_at(self, price: CoinPrice) -> CoinPrice {
        let digits = price.get().checked_ilog10().map_or(0, |exponent| exponent + 1);
        let zeros =
            digits.saturating_sub(SIGNIFICANT_FIGURES).clamp(self.size_decimals.into(), CoinPrice::DECIMALS.into());
        CoinPrice::new(10_i128.pow(zeros))
    }

    /// Whether an order may have this price.
    pub fn is_price(self, price: CoinPrice) -> bool {
        price > CoinPrice::ZERO && self.price_below(price) == price
    }

    /// The highest price at or below `price`, or zero if there is none.
    pub fn price_below(self, price: CoinPrice) -> CoinPrice {
        let price = price.max(CoinPrice::ZERO);
        CoinPrice::new(price.get() - price.get() % self.tick_at(price).get())
    }

    /// The lowest price at or above `price`.
    pub fn price_above(self, price: CoinPrice) -> CoinPrice {
        if self.is_price(price) {
            return price;
        }
        let below = self.price_below(price);
        CoinPrice::new(below.get().saturating_add(self.tick_at(below).get()))
    }

    /// The worst price within `bps` of `price` for an order on `side`.
    pub fn slipped(self, price: CoinPrice, side: Side, bps: u32) -> Result<CoinPrice, Overflow> {
        let offset = Wide::of(price) * bps / BPS;
        Ok(match side {
            Side::Buy => self.price_below((offset + price).get()?),
            Side::Sell => self.price_above((-offset + price).get()?),
        })
    }
}
