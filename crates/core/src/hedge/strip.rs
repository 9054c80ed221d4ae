//! Giving each day of production to the expiry nearest it, and counting what the wallet has sold for it.

use std::collections::BTreeMap;

use alloy_primitives::Address;

use super::cover::{Cover, Deferred, Drawn, Rate};
use super::fleet::Fleet;
use super::measures::{HashDays, apportion};
use super::payoff::Short;
use super::period::Period;
use super::request::{Extension, Request};
use crate::compact::sort_by_key;
use crate::{DAY, Exchange, Expiry, Market, Overflow, Usdc, Wide};

/// The days given to one expiry, and their hedge in whole PH/s-days.
///
/// Its sales are in contracts, which are fewer where a market that has yet to fall for a halving hedges days after it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Month {
    /// `None` for the days past the reach of the last listed expiry.
    pub expiry: Option<Expiry>,
    /// Its days.
    pub period: Period,
    /// What is mined on them.
    pub exposure: HashDays,
    /// Its share of the target.
    pub wanted: i128,
    /// The wallet's short in this expiry. Negative for a long, which has to be sold as well.
    pub held: i128,
    /// What shorts in other markets cover. Negative where this expiry covers other months, or a long elsewhere.
    pub held_elsewhere: i128,
    /// The part of `held_elsewhere` that is in the perpetual.
    pub held_in_perp: i128,
    /// To sell in its own market.
    pub sell: i128,
    /// To sell on the perpetual, for want of bids in its own market.
    pub sell_perp: i128,
    /// The contracts behind `held_in_perp`.
    pub(super) perp_contracts: i128,
    /// Of its own market.
    pub(super) rate: Rate,
    pub(super) perp_rate: Rate,
}

impl Month {
    /// What the wallet's hedges leave of its share.
    pub fn needed(&self) -> i128 {
        self.wanted.saturating_sub(self.held).saturating_sub(self.held_elsewhere).max(0)
    }

    /// The contracts of its own market that would hedge that.
    pub fn contracts_needed(&self) -> i128 {
        self.rate.whole_contracts_for(self.needed())
    }

    /// The contracts that the plan sells for it, in any market.
    pub fn sold(&self) -> i128 {
        self.sell.saturating_add(self.sell_perp)
    }

    /// What those hedge.
    pub fn covered(&self) -> i128 {
        self.rate.whole_days_of(self.sell).saturating_add(self.perp_rate.whole_days_of(self.sell_perp))
    }

    /// What stays open after the plan.
    pub fn uncovered(&self) -> i128 {
        self.needed().saturating_sub(self.covered())
    }

    /// The contracts of its own market that would hedge that.
    pub fn contracts_uncovered(&self) -> i128 {
        self.rate.whole_contracts_for(self.uncovered())
    }
}

/// Contracts short in one market, or long if negative.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Holding {
    pub market: Market,
    pub contracts: i128,
}

/// Contracts short in one expiry that hedge the days of a later one, and so belong there.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Move {
    pub from: Expiry,
    pub to: Expiry,
    pub contracts: i128,
    /// Two across a halving, and otherwise one.
    pub sold_for_each: i128,
}

/// A period laid over the listed expiries, with what the wallet has sold for it.
#[derive(Debug)]
pub(super) struct Strip<'a> {
    fleet: &'a Fleet,
    pub cover: Cover,
    /// Nothing is wanted or sold yet.
    months: Vec<Month>,
    /// What counts for the period but belongs to no one month of it.
    pooled: Vec<Holding>,
    is_stacked: bool,
    pub held: Short,
    /// `held`, by market.
    pub held_in: BTreeMap<Market, Short>,
    /// The part of `held`'s proceeds that past rolls have realised.
    pub realized: Usdc,
    /// Whether `held` has a short whose past rolls are unknown.
    pub lacks_history: bool,
    /// Shorts that hedge other days.
    pub uncounted: Vec<Holding>,
    /// Longs that were set against the shorts, each as a positive size.
    pub longs: Vec<(Market, HashDays)>,
    pub last_expiry: Option<Expiry>,
}

/// A target spread over a strip.
#[derive(Debug, Clone)]
pub(super) struct Spread {
    pub months: Vec<Month>,
    /// Pooled shorts that no month needs.
    pub spare: Vec<Holding>,
    pub moves: Vec<Move>,
    /// Of what the wallet holds.
    pub deferred: Deferred,
}

impl<'a> Strip<'a> {
    pub fn new(exchange: &Exchange, wallet: Address, request: &'a Request) -> Result<Self, Overflow> {
        let period = request.period;
        let markets = exchange.open_markets();
        let listed: Vec<Expiry> = markets.iter().filter_map(|market| market.expiry()).collect();
        // A contract that settles within a day would cost a fee and fix nothing.
        let is_sellable = |expiry: &Expiry| expiry.get().saturating_sub(exchange.now.get()) > DAY;
        let sellable: Vec<Expiry> = listed.iter().copied().filter(is_sellable).collect();
        let last_expiry = sellable.last().copied();
        let cover = request.cover(exchange)?;
        let month = |(expiry, period)| {
            let exposure = request.fleet.exposure(period)?;
            let rate = |market| cover.rate(market, expiry, period, |days| request.fleet.exposure(days));
            Ok(Month {
                expiry,
                period,
                exposure,
                wanted: 0,
                held: 0,
                held_elsewhere: 0,
                held_in_perp: 0,
                sell: 0,
                sell_perp: 0,
                perp_contracts: 0,
                rate: market_for(expiry, request.extension, last_expiry).map_or(Ok(Rate::ONE), rate)?,
                perp_rate: rate(Market::Perps)?,
            })
        };
        let months = period.by_expiry(&sellable).into_iter().map(month).collect::<Result<Vec<_>, Overflow>>()?;
        let nearest_listed = period.by_expiry(&listed);
        let last_used = months.last().and_then(|month| month.expiry.or(last_expiry));
        let has_tail = months.iter().any(|month| month.expiry.is_none());
        let is_stacked = request.extension == Some(Extension::Stack);
        // A stack sits on the last expiry, or on any earlier one until it is rolled.
        let may_hold_stack = |expiry| if is_stacked { expiry <= last_used } else { has_tail && expiry == last_expiry };
        // The first expiry of a period that has yet to start hedges the days before it too, so it counts only for its
        // own days. A long is sold there as well, though, and that sale must count.
        let is_long = exchange.account(wallet).positions().any(|(_, position)| position.quantity.get() > 0);
        let shared = months.first().and_then(|month| month.expiry).filter(|_| period.start > exchange.now && !is_long);

        let mut strip = Self {
            fleet: &request.fleet,
            cover,
            months,
            pooled: Vec::new(),
            is_stacked,
            held: Short::default(),
            held_in: BTreeMap::new(),
            realized: Usdc::ZERO,
            lacks_history: false,
            uncounted: Vec::new(),
            longs: Vec::new(),
            last_expiry,
        };
        for market in markets {
            let expiry = market.expiry();
            let whole = Short::held(exchange, wallet, market)?;
            let counted = match strip.months.iter_mut().find(|month| expiry.is_some() && month.expiry == expiry) {
                Some(month) => {
                    let is_shared = expiry == shared && !may_hold_stack(expiry);
                    let own_days = HashDays::of_contracts(month.exposure.ceil())?;
                    let counted = if is_shared { whole.at_most(own_days)? } else { whole };
                    month.held = counted.size.ceil();
                    counted
                }
                None if expiry.is_none()
                    || may_hold_stack(expiry)
                    || nearest_listed.iter().any(|(near, _)| *near == expiry) =>
                {
                    strip.pooled.push(Holding { market, contracts: whole.size.ceil() });
                    whole
                }
                None => Short::default(),
            };
            let carried = request.carried.result_in(market);
            let mut realized = Usdc::ZERO;
            if counted.size > HashDays::ZERO {
                strip.lacks_history |= carried.is_none();
                realized = (Wide::of(carried.unwrap_or_default()) * counted.size / whole.size).get()?;
            }
            let counted = counted.plus(Short { proceeds: realized, ..Short::default() })?;
            strip.realized = strip.realized.checked_add(realized)?;
            strip.held = strip.held.plus(counted)?;
            strip.held_in.insert(market, counted);
            strip.longs.extend((counted.size < HashDays::ZERO).then_some((market, counted.size.abs())));
            let contracts = whole.size.checked_sub(counted.size)?.floor();
            strip.uncounted.extend((contracts > 0).then_some(Holding { market, contracts }));
        }
        Ok(strip)
    }

    /// Spreads a target over the months by their production. A surplus in one market covers the others, so the wallet
    /// is never told to sell past the target, wherever its hedges sit.
    pub fn spread(&self, contracts: i128) -> Result<Spread, Overflow> {
        let mut months = self.months.clone();
        let shares = apportion(contracts, months.iter().map(|month| month.exposure.get()))?;
        let mut surpluses: Vec<Holding> = self.pooled.iter().copied().filter(|pooled| pooled.contracts > 0).collect();
        for (month, wanted) in months.iter_mut().zip(shares) {
            month.wanted = wanted;
            let contracts = month.held.saturating_sub(wanted);
            let surplus = month.expiry.map(|expiry| Holding { market: Market::Futures(expiry), contracts });
            surpluses.extend(surplus.filter(|_| contracts > 0));
        }
        sort_by_key(&mut surpluses, |surplus| surplus.market);

        let mut spread = Spread { months, spare: Vec::new(), moves: Vec::new(), deferred: Deferred::default() };
        let mut long = self.pooled.iter().fold(0_i128, |long, pooled| long.saturating_sub(pooled.contracts.min(0)));
        for mut surplus in surpluses {
            long -= spread.draw(&mut surplus, long);
            self.cover_other_months(&mut spread, &mut surplus)?;
            let is_pooled = self.pooled.iter().any(|pooled| pooled.market == surplus.market);
            spread.spare.extend((is_pooled && surplus.contracts > 0).then_some(surplus));
        }
        if let Some(first) = spread.months.first_mut() {
            first.held_elsewhere = first.held_elsewhere.saturating_sub(long);
        }
        Ok(spread)
    }

    /// A future's surplus was most likely sold for the months that follow it, and the perpetual's for the last ones.
    fn cover_other_months(&self, spread: &mut Spread, surplus: &mut Holding) -> Result<(), Overflow> {
        let from = surplus.market.expiry();
        let is_later = |month: &Month| from.is_some() && month.expiry.is_none_or(|expiry| Some(expiry) > from);
        let first_later = self.months.iter().position(is_later).unwrap_or(self.months.len());
        // One contract more than a month's own share is rounding, and not worth a roll.
        let is_rounding = surplus.contracts == 1 && self.months.iter().any(|month| month.expiry == from);
        // Which part of a short that also hedges earlier days is this period's cannot be told, so it stays.
        let is_shared = self.uncounted.iter().any(|other| other.market == surplus.market);
        let may_roll = !is_rounding && !is_shared;
        // Two months may share a contract, which then goes with the first.
        let mut left = HashDays::of_contracts(surplus.contracts)?;
        for place in (first_later..self.months.len()).chain((0..first_later).rev()) {
            let Some(month) = spread.months.get_mut(place) else { continue };
            let rate = self.cover.rate(surplus.market, month.expiry, month.period, |days| self.fleet.exposure(days))?;
            let production = rate.draw(&mut left, HashDays::of_contracts(month.needed())?)?.production;
            let (days, contracts) = (production.ceil(), surplus.contracts - left.floor());
            month.held_elsewhere = month.held_elsewhere.saturating_add(days);
            if surplus.market == Market::Perps {
                (month.held_in_perp, month.perp_contracts) = (days, contracts);
            }
            let to = month.expiry.or(self.last_expiry.filter(|_| self.is_stacked));
            if let Some((from, to)) = from.zip(to).filter(|(from, to)| from < to && contracts > 0 && may_roll) {
                spread.moves.push(Move { from, to, contracts, sold_for_each: self.cover.sold_for_each(from, to) });
            }
            spread.draw(surplus, contracts);
            spread.deferred.add(surplus.market, Drawn { contracts: HashDays::of_contracts(contracts)?, production })?;
        }
        Ok(())
    }
}

/// Where the days of `expiry`, or of no listed one, are sold.
pub(super) fn market_for(expiry: Option<Expiry>, extension: Option<Extension>, last: Option<Expiry>) -> Option<Market> {
    match (expiry, extension) {
        (Some(expiry), _) => Some(Market::Futures(expiry)),
        (None, Some(Extension::Stack)) => last.map(Market::Futures),
        (None, Some(Extension::Perp)) => Some(Market::Perps),
        (None, None) => None,
    }
}

impl Spread {
    /// Takes up to `wanted` from a surplus, and from the month that holds it. Returns what it took.
    fn draw(&mut self, surplus: &mut Holding, wanted: i128) -> i128 {
        let taken = wanted.min(surplus.contracts);
        surplus.contracts -= taken;
        let holds_it = |month: &&mut Month| month.expiry.map(Market::Futures) == Some(surplus.market);
        if let Some(month) = self.months.iter_mut().find(holds_it) {
            month.held_elsewhere = month.held_elsewhere.saturating_sub(taken);
        }
        taken
    }
}
