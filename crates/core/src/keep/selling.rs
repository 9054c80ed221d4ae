//! Selling what is missing.

use std::ops::RangeInclusive;

use super::backing::Sales;
use super::hedge::{Allowance, Hedge, quantity_of};
use crate::hedge::{Extension, HashDays, Rate};
use crate::work::{self, Bounds};
use crate::{DAY, Market, Order, Price, Quantity, Revert, Side, Timestamp, Venue, Wide};

/// An offer shows one part in this many of the target, since what rests is sold at a stale price when the oracle jumps.
const DISPLAY_PARTS: i128 = 50;
/// Enough not to miss a usual buyer, and no more than a thin book takes in a day.
const DISPLAY_CONTRACTS: RangeInclusive<i128> = 8..=50;
/// An ask that the reference has passed by no more than this is not worth the gas to move.
const CLOSE_ENOUGH_BPS: u32 = 25;
/// A leg spreads its minor moves over its schedule. With this one they are about an hour apart.
const SCHEDULE_SECONDS: u64 = 8 * DAY;

impl Hedge<'_> {
    /// All that is missing, by the market in which it belongs. Shorts that hedge no leg come off the last days.
    pub(super) fn missing(&self) -> Result<Sales, Revert> {
        let mut sales = Sales::new();
        if self.exchange.now >= self.terms.period.end() {
            return Ok(sales);
        }
        let mut elsewhere = self.sold_by_others()?;
        elsewhere.extend(self.layout.excess.iter().map(|(market, size)| (*market, *size)));
        elsewhere.extend(&self.layout.lapsed);
        for leg in self.layout.legs.iter().rev() {
            let mut open = leg.missing;
            for (market, held) in elsewhere.iter_mut().filter(|(_, held)| *held > HashDays::ZERO) {
                open = open.checked_sub(self.rate(*market, leg)?.draw(held, open)?.production)?;
            }
            let Some(market) = self.market_for(leg) else { continue };
            let mut size = self.rate(market, leg)?.contracts_for(open)?;
            if market == Market::Perps {
                size = size.min(self.layout.perpetual_room);
            }
            let sale = sales.entry(market).or_default();
            *sale = sale.checked_add(quantity_of(market, size)?)?;
        }
        sales.retain(|market, size| *size >= market.venue().one_contract());
        Ok(sales)
    }

    /// Whether a market trades at or above the lowest price.
    pub(super) fn is_high_enough(&self, market: Market, allowance: &Allowance) -> Result<bool, Revert> {
        Ok(self.quote(market, Side::Sell, allowance)?.reference >= self.terms.lowest_price)
    }

    /// Under `Perp`, moves what the futures' bids cannot take to the perpetual, as far as its own bids can.
    pub(super) fn overflow_to_perpetual(&self, sales: &mut Sales, allowance: &Allowance) -> Result<(), Revert> {
        if self.terms.extension != Extension::Perp {
            return Ok(());
        }
        let mut in_perpetual = sales.remove(&Market::Perps).unwrap_or_default();
        let depth = self.bids(Market::Perps, quantity_of(Market::Perps, self.layout.perpetual_room)?, allowance)?;
        for (&market, size) in sales.iter_mut().rev() {
            let leg = self.layout.legs.iter().find(|leg| leg.expiry == market.expiry());
            let rate = leg.map_or(Ok(Rate::ONE), |leg| self.rate(Market::Perps, leg))?;
            let spare = HashDays::of_quantity(Venue::Perps, (Wide::of(depth) - in_perpetual).positive_part().get()?)?;
            let most = quantity_of(market, rate.production_of(spare)?)?;
            let moved = size.checked_sub(self.bids(market, *size, allowance)?)?.min(most);
            let contracts = rate.contracts_for(HashDays::of_quantity(market.venue(), moved)?)?;
            let together = in_perpetual.checked_add(quantity_of(Market::Perps, contracts)?)?;
            // One day after a halving is half a contract, which is too little to sell there by itself.
            if together >= Venue::Perps.one_contract() {
                *size = size.checked_sub(moved)?;
                in_perpetual = together;
            }
        }
        sales.insert(Market::Perps, in_perpetual);
        Ok(())
    }

    /// Cuts each sale to what the bids take and one offer shows. Only that much needs collateral yet.
    pub(super) fn within_reach(&self, sales: &Sales, allowance: &Allowance) -> Result<Sales, Revert> {
        let share = self.terms.target_by(self.exchange.now)? / DISPLAY_PARTS;
        let display = HashDays::of_contracts(share.clamp(*DISPLAY_CONTRACTS.start(), *DISPLAY_CONTRACTS.end()))?;
        let cut = |(&market, &size): (&Market, &Quantity)| {
            let reach = self.bids(market, size, allowance)?.checked_add(quantity_of(market, display)?)?;
            Ok((market, size.min(reach)))
        };
        sales.iter().map(cut).collect()
    }

    /// Takes the bids within the slippage at once, since every day unhedged is a risk. The rest is offered at the mid.
    pub(super) fn sell(&self, market: Market, size: Quantity, allowance: &Allowance) -> Result<work::Move, Revert> {
        let own = self.orders_in(market);
        let lowest = self.lowest(market, allowance)?;
        let one = market.venue().one_contract();
        let bids = self.bids(market, size, allowance)?;
        let worst = if bids >= one {
            lowest
        } else {
            let reference = self.quote(market, Side::Sell, allowance)?.reference.tick_above();
            let close_enough = reference.slipped(Side::Sell, CLOSE_ENOUGH_BPS)?;
            let kept = own.iter().map(|order| order.price).filter(|price| *price >= close_enough);
            kept.fold(reference, Price::min).max(lowest)
        };
        let leg = work::Leg {
            market,
            size: size.negated(),
            filled: Quantity::ZERO,
            display: size.checked_sub(bids)?.max(one),
            starts: Timestamp::new(self.exchange.now.get().saturating_sub(SCHEDULE_SECONDS)),
            ends: self.exchange.now,
            last_sent: allowance.last_sent,
            bounds: Bounds { worst, least: allowance.least_order, most: allowance.most_order },
        };
        work::next(self.exchange, self.wallet, &leg, &own)
    }

    pub(super) fn orders_in(&self, market: Market) -> Vec<Order> {
        self.orders.iter().filter(|order| order.market == market).copied().collect()
    }

    fn lowest(&self, market: Market, allowance: &Allowance) -> Result<Price, Revert> {
        Ok(self.quote(market, Side::Sell, allowance)?.limit.max(self.terms.lowest_price.tick_above()))
    }

    fn bids(&self, market: Market, most: Quantity, allowance: &Allowance) -> Result<Quantity, Revert> {
        Ok(self.offered(market, Side::Sell, self.lowest(market, allowance)?, most)?)
    }
}
