//! Where the thin market's maker quotes. The figures are those of the exchange's own maker.

use hashpower_core::{DAY, Exchange, Market, Price, Quantity, Side, Usdc, Venue};

use super::quoting::Quote;
use super::{FIRST_MAKER, Ladder};
use crate::chain::DayStart;
use crate::economy::PPM;

/// How long it takes to notice a fill, which is also how long its spread must cover a move of the index.
pub(super) const REQUOTE_SECONDS: u64 = 3;
pub(super) const EXPIRIES: u8 = 3;
const LEVELS: u32 = 10;
/// Each level, and each later expiry, has this fraction of the size of the one before.
const TAPER: (i128, i128) = (3, 5);
const PERPS_CONTRACTS: i128 = 100;
const FRONT_CONTRACTS: i128 = 40;
const PERPS_LEAST_SPREAD_PPM: i128 = 1_000;
const FUTURES_LEAST_SPREAD_PPM: i128 = 1_500;
/// How far the perpetual's quotes lean away from a position at the cap.
const MAX_LEAN_TICKS: i128 = 10;
const PERPS_CAP: Usdc = Usdc::new(3_000_000_000);
const EXPIRY_CAP: Usdc = Usdc::new(1_000_000_000);
const MAX_DAILY_LOSS: Usdc = Usdc::new(300_000_000);

/// The maker at one moment.
#[derive(Debug, Clone, Copy)]
pub(super) struct ThinMaker<'a> {
    pub exchange: &'a Exchange,
    pub index: Price,
    /// Over `REQUOTE_SECONDS`, in ppm.
    pub volatility: i128,
    pub day_start: DayStart,
}

/// The maker's balance as of now, from which a day's loss is measured.
pub(super) fn day_start(exchange: &Exchange) -> DayStart {
    DayStart { day: exchange.now.get() / DAY, balance: exchange.account(FIRST_MAKER).balance }
}

impl ThinMaker<'_> {
    /// `slot` is the market's place among the open ones, nearest expiry first.
    pub(super) fn ladder(&self, market: Market, slot: u32, side: Side) -> Ladder {
        let fullness = self.fullness(market);
        let is_capped = if side == Side::Buy { fullness == PPM } else { fullness == -PPM };
        let is_quoted = market == Market::Perps || slot < EXPIRIES.into();
        if is_capped || !is_quoted || self.has_lost_too_much() {
            return Box::new(std::iter::empty());
        }
        let outward = if side == Side::Buy { -1 } else { 1 };
        let touch = self.touch(market, side, fullness);
        let levels = (0..LEVELS).map_while(move |rank| {
            let price = Price::try_from(touch + outward * i128::from(rank) * tick()).ok()?;
            let size = level_size(market, slot, rank);
            (price.is_valid() && !size.is_zero()).then_some((price, Quote { size, orders: 1 }))
        });
        Box::new(levels)
    }

    /// Realised losses and fees count, as they do in its balance.
    fn has_lost_too_much(&self) -> bool {
        let loss = self.day_start.balance.checked_sub(self.exchange.account(FIRST_MAKER).balance);
        loss.is_ok_and(|loss| loss > MAX_DAILY_LOSS)
    }

    /// Its position's worth as a share of the cap, in ppm: from -100% when short to 100% when long.
    fn fullness(&self, market: Market) -> i128 {
        let position = self.exchange.account(FIRST_MAKER).position(market).quantity;
        let cap = if market == Market::Perps { PERPS_CAP } else { EXPIRY_CAP };
        let worth = market.venue().value(self.index, position.abs()).unwrap_or(cap).min(cap);
        position.get().signum() * worth.get() * PPM / cap.get()
    }

    /// The best price that it shows, rounded outward to a tick.
    fn touch(&self, market: Market, side: Side, fullness: i128) -> i128 {
        let (spread, lean_ticks) = match market.venue() {
            Venue::Perps => {
                let for_position = PERPS_LEAST_SPREAD_PPM * fullness.abs() / PPM / 2;
                (PERPS_LEAST_SPREAD_PPM + 2 * self.volatility + for_position, MAX_LEAN_TICKS * fullness / PPM)
            }
            Venue::Futures => (FUTURES_LEAST_SPREAD_PPM.max(self.volatility * 5 / 2), 0),
        };
        let index = i128::from(self.index.get());
        let half_spread = index * spread / PPM / 2;
        let ticks = match side {
            Side::Buy => (index - half_spread).div_euclid(tick()),
            Side::Sell => (index + half_spread + tick() - 1) / tick(),
        };
        (ticks - lean_ticks) * tick()
    }
}

fn tick() -> i128 {
    Price::TICK.get().into()
}

/// A side's size is spread over the levels in a geometric series, and each is rounded down.
fn level_size(market: Market, slot: u32, rank: u32) -> Quantity {
    let (part, whole) = TAPER;
    let side_size = match market {
        Market::Perps => PERPS_CONTRACTS * Venue::Perps.one_contract().get(),
        Market::Futures(_) => FRONT_CONTRACTS * part.pow(slot) / whole.pow(slot),
    };
    let weight = |rank: u32| part.pow(rank) * whole.pow(LEVELS - 1 - rank);
    let all_weights = (whole.pow(LEVELS) - part.pow(LEVELS)) / (whole - part);
    Quantity::new(side_size * weight(rank) / all_weights)
}
