//! How far an account is from liquidation, and the transfers that put it at a given distance.

use alloy_primitives::Address;

use super::measures::{after, resting_notional};
use crate::search::last_passing;
use crate::{Action, BPS, DAY, Exchange, LiquidationPrices, Market, Revert, Usdc, Wide};

/// The distance that each day of a [`Cushion`] counts as. With funding capped at 1% a day, the liquidation price of a
/// one-sided account is the nearer, unless it is a long that is far in profit.
const BPS_PER_DAY: u64 = 250;
/// Rounding can move the margin of positions that pay no funding, so they count as losing this much of their value a day.
const ROUNDING_BPS: u64 = 1;
/// Margin moves between planning and signing, so the largest withdrawal leaves this much of what is at stake.
const WITHDRAWAL_LEEWAY_BPS: u64 = 10;

/// What an account holds above maintenance margin, and how long that is sure to last with no move in the price.
///
/// Offsetting positions need next to no margin and have no liquidation price, yet funding wears their balance down.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Cushion {
    /// The balance less maintenance margin, or zero.
    pub spare: Usdc,
    /// How long it lasts if funding runs at its cap against the account.
    pub seconds: u64,
    /// If not, only rounding can use it up, and `seconds` is nominal.
    pub pays_funding: bool,
}

impl Cushion {
    /// The wallet's cushion, if it has positions and that is nearer than its liquidation `prices`.
    pub fn if_nearer(exchange: &Exchange, wallet: Address, prices: LiquidationPrices) -> Result<Option<Self>, Revert> {
        let by_price = prices.distance_bps(exchange.index()?)?;
        Ok(Self::of(exchange, wallet)?.filter(|cushion| is_nearer(Some(cushion.distance_bps()), by_price)))
    }

    fn of(exchange: &Exchange, wallet: Address) -> Result<Option<Self>, Revert> {
        let mut funding = Usdc::ZERO;
        if exchange.funding.is_on() {
            let perps = Wide::of(open_value(exchange, wallet, |market| market == Market::Perps)?);
            funding = (perps * exchange.funding.max_rate_bps * DAY / exchange.funding.period / BPS).get()?;
        }
        let rounding: Usdc = (Wide::of(open_value(exchange, wallet, |_| true)?) * ROUNDING_BPS / BPS).get()?;
        let daily = funding.max(rounding);
        if daily.is_zero() {
            return Ok(None);
        }
        let balance = exchange.account(wallet).balance;
        let spare = balance.checked_sub(exchange.margins(wallet)?.maintenance)?.max(Usdc::ZERO);
        let seconds = (Wide::of(spare) * DAY / daily).get().unwrap_or(u64::MAX);
        Ok(Some(Self { spare, seconds, pays_funding: funding >= rounding }))
    }

    /// Whether it lasts less than a week.
    pub fn is_thin(&self) -> bool {
        self.seconds < 7 * DAY
    }

    fn distance_bps(&self) -> u64 {
        self.seconds.saturating_mul(BPS_PER_DAY) / DAY
    }
}

/// The unsigned value of the positions that `include` picks, less those whose settlement price is fixed.
fn open_value(exchange: &Exchange, wallet: Address, include: impl Fn(Market) -> bool) -> Result<Usdc, Revert> {
    let mut total = Usdc::ZERO;
    for (market, position) in exchange.account(wallet).positions() {
        let is_fixed = market.expiry().is_some_and(|expiry| exchange.settlement_prices.contains_key(&expiry));
        if include(market) && !is_fixed {
            let mark = exchange.position_mark(market, position.quantity.side())?;
            total = total.checked_add(market.venue().value(mark, position.quantity.abs())?)?;
        }
    }
    Ok(total)
}

/// How far the nearer liquidation price is from the index, or what the [`Cushion`] counts as if that is less.
///
/// It is `None` if neither a price nor time liquidates the account.
pub fn liquidation_distance_bps(exchange: &Exchange, wallet: Address) -> Result<Option<u64>, Revert> {
    let by_price = exchange.liquidation_prices(wallet)?.distance_bps(exchange.index()?)?;
    let by_time = Cushion::of(exchange, wallet)?.map(|cushion| cushion.distance_bps());
    Ok(by_price.into_iter().chain(by_time).min())
}

/// Whether one distance to liquidation is less than another, where `None` is out of reach.
pub fn is_nearer(distance: Option<u64>, other: Option<u64>) -> bool {
    distance.unwrap_or(u64::MAX) < other.unwrap_or(u64::MAX)
}

/// The least deposit that puts liquidation `target_bps` away, or `most` if that is not enough.
pub fn deposit_for_distance(exchange: &Exchange, wallet: Address, target_bps: u64, most: Usdc) -> Result<Usdc, Revert> {
    let is_enough =
        |amount| keeps_distance(exchange, wallet, Action::Deposit { amount: Usdc::new(amount) }, target_bps);
    if !is_enough(most.get())? {
        return Ok(most);
    }
    last_passing(most.get(), 0, is_enough).map(Usdc::new)
}

/// The largest part of `most` whose withdrawal keeps liquidation `least_bps` away, if any does.
///
/// `most` is the exchange's limit, so a little of it is left for as long as anything is at stake.
pub fn withdrawal_within_distance(
    exchange: &Exchange,
    wallet: Address,
    least_bps: u64,
    most: Usdc,
) -> Result<Option<Usdc>, Revert> {
    let at_stake = Wide::of(open_value(exchange, wallet, |_| true)?) + resting_notional(exchange, wallet, |_| true)?;
    let leeway: Usdc = (at_stake * WITHDRAWAL_LEEWAY_BPS / BPS).get()?;
    let most = most.checked_sub(leeway.min(Usdc::new(most.get() / 2)))?;
    let passes = |amount| keeps_distance(exchange, wallet, Action::Withdraw { amount: Usdc::new(amount) }, least_bps);
    if passes(most.get())? {
        return Ok(Some(most));
    }
    passes(1)?.then(|| last_passing(1, most.get(), passes).map(Usdc::new)).transpose()
}

fn keeps_distance(exchange: &Exchange, wallet: Address, action: Action, least_bps: u64) -> Result<bool, Revert> {
    let distance = liquidation_distance_bps(&after(exchange, wallet, &[action]), wallet)?;
    Ok(!is_nearer(distance, Some(least_bps)))
}
