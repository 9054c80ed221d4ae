//! Rolls, buy-backs and regrowth: the trades that sell no new production. None is sent unless a gain would be paid.

use super::hedge::{Allowance, Hedge, quantity_of};
use super::layout::Move;
use super::waiting::Obstacle;
use crate::exposure::cost_against_mark;
use crate::hedge::{HashDays, Quote};
use crate::plan::{NetPriceError, meet_net_price};
use crate::search::last_passing;
use crate::{Action, BPS, Intent, Market, Quantity, Revert, Schedule, Side, TimeInForce, Usdc, Venue, Wide, gas};

/// A transaction, or why there can be none now.
pub(super) type Slice = Result<Action, Obstacle>;

impl Hedge<'_> {
    /// The largest part of a roll that trades whole within the net price.
    pub(super) fn roll(&self, due: Move, allowance: &Allowance) -> Result<Slice, Revert> {
        let [from, to] = [due.from, due.to].map(Market::Futures);
        let asks = self.quote(from, Side::Buy, allowance)?;
        let bids = self.quote(to, Side::Sell, allowance)?;
        let most_paid = self.net_price(due)?;
        let sold_at = (Wide::of(bids.reference) * due.sold_for_each).get()?;
        let slice = |contracts: i128| {
            let legs = [(asks, contracts), (bids, -contracts * due.sold_for_each)].map(|(quote, size)| Intent {
                market: quote.market,
                price: quote.limit,
                quantity: Quantity::new(size),
                time_in_force: TimeInForce::Fok,
            });
            // Both legs count against the day's notional.
            if (Wide::of(asks.limit.max(sold_at)) * contracts * 2).get::<Usdc>()? > allowance.most_order {
                return Ok(Err(Obstacle::Limits));
            }
            match meet_net_price(self.exchange, self.wallet, &legs, most_paid) {
                Ok(intents) if self.costs_too_much(&intents, allowance)? => Ok(Err(Obstacle::Limits)),
                Ok(intents) => self.check(Action::PlaceBatch { venue: Venue::Futures, intents }),
                Err(NetPriceError::TooThin { market, .. }) => {
                    self.why_thin(if market == from { asks } else { bids }).map(Err)
                }
                Err(NetPriceError::OwnOrder(order)) => Ok(Err(Obstacle::ThinBook(order.market))),
                Err(NetPriceError::TooDear { least }) => Ok(Err(Obstacle::NetPrice { least, most: most_paid })),
                Err(NetPriceError::Overflow(overflow)) => Err(overflow.into()),
            }
        };
        largest(1, self.reducible(from, HashDays::of_contracts(due.contracts)?)?.get(), slice)
    }

    /// As much of a short that has no production behind it as is offered within the slippage.
    pub(super) fn buy_back(&self, market: Market, size: HashDays, allowance: &Allowance) -> Result<Slice, Revert> {
        let price = self.quote(market, Side::Buy, allowance)?.limit;
        let offered = self.offered(market, Side::Buy, price, self.reducible(market, size)?)?;
        if offered.is_zero() {
            return Ok(Err(Obstacle::ThinBook(market)));
        }
        let slice = |size| {
            let quantity = Quantity::new(size);
            self.check(Action::Place(Intent { market, price, quantity, time_in_force: TimeInForce::Ioc }))
        };
        largest(offered.min(market.venue().one_contract()).get(), offered.get(), slice)
    }

    /// As much of what the perpetual must add for a halving as is bid within the slippage. Like a roll, it keeps a
    /// price that was locked, so the lowest price does not apply.
    pub(super) fn regrow(&self, allowance: &Allowance) -> Result<Slice, Revert> {
        let market = Market::Perps;
        let bids = self.quote(market, Side::Sell, allowance)?;
        let offered = self.offered(market, Side::Sell, bids.limit, quantity_of(market, self.layout.regrowth)?)?;
        let one = market.venue().one_contract();
        if offered < one {
            return Ok(Err(Obstacle::ThinBook(market)));
        }
        let slice = |size| {
            let quantity = Quantity::new(size);
            if market.venue().value(bids.reference, quantity)? > allowance.most_order {
                return Ok(Err(Obstacle::Limits));
            }
            let quantity = quantity.negated();
            self.check(Action::Place(Intent { market, price: bids.limit, quantity, time_in_force: TimeInForce::Ioc }))
        };
        largest(one.get(), offered.get(), slice)
    }

    /// The most that a roll may give up on each contract that it sells: its share of the index, and the gap in the marks.
    fn net_price(&self, due: Move) -> Result<Usdc, Revert> {
        let mark = |expiry| self.exchange.mark(Market::Futures(expiry)).map(|mark| Wide::of(mark.high));
        let months = due.to.get().saturating_sub(due.from.get()).max(Schedule::INTERVAL_SECONDS);
        let cost = Wide::of(self.exchange.index()?) * self.terms.roll_cost_bps * months / Schedule::INTERVAL_SECONDS;
        let in_marks = (mark(due.from)? - mark(due.to)? * due.sold_for_each).positive_part();
        Ok(((cost / BPS + in_marks) / due.sold_for_each).get()?)
    }

    /// Where a mark does not show a halving, every contract sold beyond it costs half that mark.
    fn costs_too_much(&self, legs: &[Intent], allowance: &Allowance) -> Result<bool, Revert> {
        let mut cost = Usdc::ZERO;
        for leg in legs {
            cost = cost.checked_add(cost_against_mark(self.exchange, leg)?)?;
        }
        Ok(allowance.most_roll_cost.is_some_and(|most| cost > most))
    }

    /// Tells a book that offers nothing from one whose offers are beyond what the allowance made of `quote`.
    fn why_thin(&self, quote: Quote) -> Result<Obstacle, Revert> {
        let Quote { market, side, limit, .. } = quote;
        let one = market.venue().one_contract();
        let unbounded = self.quote(market, side, &Allowance::default())?.limit;
        let is_barred = self.offered(market, side, limit, one)? < self.offered(market, side, unbounded, one)?;
        Ok(if is_barred { Obstacle::FarFromMark(market) } else { Obstacle::ThinBook(market) })
    }

    fn check(&self, action: Action) -> Result<Slice, Revert> {
        let run = self.exchange.attempt(self.wallet, &action);
        // The other side is paid first, and what it will take from the fund is not known, so half is left for it.
        let with_others = (Wide::of(run.realized_pnl) * 2).get()?;
        let payout = self.exchange.payout_of(with_others)?;
        let is_paid = run.unpaid_gain().is_zero() && payout.lost.is_zero();
        Ok(if !is_paid || run.halts_vault() || payout.halts_vault {
            Err(Obstacle::Fund(self.exchange.insurance_fund()))
        } else if !gas::fits(run.gas()) {
            Err(Obstacle::Gas)
        } else {
            run.verdict.map(|()| action).map_err(Obstacle::Reverts)
        })
    }
}

/// The largest slice from `least` to `most` that has no obstacle, or else the obstacle of the least.
fn largest(least: i128, most: i128, slice: impl Fn(i128) -> Result<Slice, Revert>) -> Result<Slice, Revert> {
    if most < least {
        return Ok(Err(Obstacle::NotHeld));
    }
    if let Err(obstacle) = slice(least)? {
        return Ok(Err(obstacle));
    }
    slice(last_passing(least, most.saturating_add(1), |size| slice(size).map(|slice| slice.is_ok()))?)
}
