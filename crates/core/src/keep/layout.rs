//! Setting what a hedge holds against the days that it is for: what is missing, what must move and what is too much.

use std::collections::BTreeMap;

use super::calendar::Calendar;
use super::record::Record;
use super::regrown::Regrown;
use super::terms::{Terms, not_begun};
use crate::compact::sort_by_key;
use crate::hedge::{Cover, Deferred, HashDays, Period, Ratio};
use crate::{DAY, Exchange, Expiry, Market, Overflow, Revert, Timestamp, Wide};

/// A leg takes days to sell, so a day's production may still be sold this long after it was mined.
const GRACE_SECONDS: u64 = 7 * DAY;
/// More than truncation takes from a whole contract.
const ROUNDING: HashDays = HashDays::new(1_000);

/// The days of one expiry, and how much of their production is hedged where.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Leg {
    /// `None` for the days that no listed expiry reaches.
    pub expiry: Option<Expiry>,
    /// Its days.
    pub days: Period,
    /// Its share of the target.
    pub wanted: HashDays,
    /// Held for it, or settled, in its own expiry.
    pub own: HashDays,
    /// Held for it in other expiries.
    pub stacked: HashDays,
    /// Held for it in the perpetual.
    pub in_perpetual: HashDays,
    /// What can still be sold for it.
    pub missing: HashDays,
}

/// Whole contracts that sit in an earlier expiry than their days.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Move {
    /// Where they are.
    pub from: Expiry,
    /// The listed expiry that is nearest to their days.
    pub to: Expiry,
    /// More than zero.
    pub contracts: i128,
    /// Two across a halving, and otherwise one.
    pub sold_for_each: i128,
}

#[derive(Debug, Clone, Default)]
pub(super) struct Layout {
    pub legs: Vec<Leg>,
    /// The contracts that are stacked for the days that no listed expiry reaches.
    pub unlisted_stack: HashDays,
    /// With `regrowth` sold.
    pub deferred: Deferred,
    /// What the perpetual must add, now that its mark has fallen for a halving.
    pub regrowth: HashDays,
    /// The earliest expiry first.
    pub moves: Vec<Move>,
    /// Shorts that no production is left for.
    pub excess: BTreeMap<Market, HashDays>,
    /// How much more the perpetual could hold.
    pub perpetual_room: HashDays,
    /// A stack that has expired and is not yet settled.
    pub lapsed: Vec<(Market, HashDays)>,
}

impl Leg {
    /// Whether its expiry has passed.
    pub fn has_expired(&self, now: Timestamp) -> bool {
        self.expiry.is_some_and(|expiry| expiry.has_passed(now))
    }

    /// What its futures leave of its share.
    fn beyond_futures(&self) -> Result<HashDays, Overflow> {
        (Wide::of(self.wanted) - self.own - self.stacked).positive_part().get()
    }
}

impl Layout {
    pub fn of(
        exchange: &Exchange,
        terms: &Terms,
        calendar: &Calendar,
        record: &Record,
        cover: &Cover,
        regrown: Option<Regrown>,
    ) -> Result<Self, Revert> {
        let now = exchange.now;
        let mut layout = Self::default();
        for &(expiry, days) in calendar {
            let wanted = HashDays::of_contracts(terms.contracts_for(days, now)?)?;
            let sold = |market| record.short_in(market)?.checked_add(record.delivered_in(market));
            let own = expiry.map(Market::Futures).map(sold).transpose()?.unwrap_or_default().min(wanted);
            let none = HashDays::ZERO;
            layout.legs.push(Leg { expiry, days, wanted, own, stacked: none, in_perpetual: none, missing: none });
        }
        // The latest first, so that no short is rolled into an expiry that has too many, only to be bought back there.
        for expiry in record.positions.keys().rev().filter_map(|market| market.expiry()) {
            let own = layout.legs.iter().find(|leg| leg.expiry == Some(expiry)).map(|leg| leg.own);
            let surplus = record.short_in(Market::Futures(expiry))?.checked_sub(own.unwrap_or_default())?;
            if expiry.has_passed(now) {
                layout.lapsed.push((Market::Futures(expiry), surplus.max(HashDays::ZERO)));
            } else if surplus > HashDays::ZERO {
                layout.spread_stack(exchange, terms, cover, expiry, surplus)?;
            }
        }
        sort_by_key(&mut layout.moves, |due| due.from);
        let held = record.short_in(Market::Perps)?;
        match regrown.filter(|regrown| regrown.contracts > held) {
            Some(regrown) => {
                let spare = layout.spread_perpetual(terms, cover, regrown.contracts, now)?;
                layout.regrow(held, regrown, spare, record.due_in_perpetual(terms, calendar, now)?)?;
            }
            None => {
                let spare = layout.spread_perpetual(terms, cover, held, now)?;
                layout.excess.insert(Market::Perps, spare);
            }
        }
        layout.excess.retain(|_, size| *size > HashDays::ZERO);

        // What the perpetual has delivered cannot be told from what was never sold, so it leaves no days of grace.
        let has_delivered = record.delivered_in(Market::Perps) > HashDays::ZERO;
        let grace_from = Timestamp::new(now.get().saturating_sub(GRACE_SECONDS));
        // A contract that settles within a day would cost a fee and fix nothing.
        let is_sellable = |leg: &&mut Leg| !leg.has_expired(Timestamp::new(now.get().saturating_add(DAY)));
        for leg in layout.legs.iter_mut().filter(is_sellable) {
            let days = if has_delivered { not_begun(leg.days, now) } else { leg.days.after(grace_from) };
            let running = HashDays::of_contracts(terms.running_target(days, exchange.index()?)?.ceil())?;
            let sellable = HashDays::of_contracts(terms.contracts_for(days, now)?)?.min(running);
            leg.missing = (Wide::of(sellable) - leg.own - leg.stacked - leg.in_perpetual).positive_part().get()?;
        }
        Ok(layout)
    }

    /// What an expiry holds beyond its own share was sold for later days. Failing those, it covers earlier ones.
    fn spread_stack(
        &mut self,
        exchange: &Exchange,
        terms: &Terms,
        cover: &Cover,
        from: Expiry,
        mut surplus: HashDays,
    ) -> Result<(), Overflow> {
        let market = Market::Futures(from);
        let last_listed = exchange.expiries().pop();
        let open = self.legs.iter_mut().filter(|leg| !leg.has_expired(exchange.now));
        let (later, earlier): (Vec<_>, Vec<_>) = open.partition(|leg| leg.expiry.is_none_or(|expiry| expiry > from));
        for leg in later.into_iter().chain(earlier.into_iter().rev()) {
            let whole_before = surplus.floor();
            let drawn = leg.rate(market, cover, terms, exchange.now)?.draw(&mut surplus, leg.beyond_futures()?)?;
            leg.stacked = leg.stacked.checked_add(drawn.production)?;
            self.deferred.add(market, drawn)?;
            // Two legs may share a contract, which then goes with the first.
            let contracts = whole_before - surplus.floor();
            if leg.expiry.is_none() {
                self.unlisted_stack = self.unlisted_stack.checked_add(HashDays::of_contracts(contracts)?)?;
            }
            let Some(to) = leg.expiry.or(last_listed).filter(|to| *to > from && contracts > 0) else { continue };
            match self.moves.last_mut().filter(|last| last.from == from && last.to == to) {
                Some(last) => last.contracts += contracts,
                None => self.moves.push(Move { from, to, contracts, sold_for_each: cover.sold_for_each(from, to) }),
            }
        }
        self.excess.insert(market, HashDays::of_contracts(surplus.floor())?);
        Ok(())
    }

    /// The perpetual hedges the last days first, and only days that have not begun. Returns what is left of `held`.
    fn spread_perpetual(
        &mut self,
        terms: &Terms,
        cover: &Cover,
        mut held: HashDays,
        now: Timestamp,
    ) -> Result<HashDays, Overflow> {
        for leg in self.legs.iter_mut().rev() {
            let to_come = HashDays::of_contracts(terms.contracts_for(not_begun(leg.days, now), now)?)?;
            let room = to_come.min(leg.beyond_futures()?);
            let rate = leg.rate(Market::Perps, cover, terms, now)?;
            let drawn = rate.draw(&mut held, room)?;
            leg.in_perpetual = drawn.production;
            self.deferred.add(Market::Perps, drawn)?;
            self.perpetual_room =
                (Wide::of(self.perpetual_room) + rate.contracts_for(room)? - drawn.contracts).get()?;
        }
        Ok(held)
    }

    /// Sets what is `held` against the regrown perpetual, of which no leg needs `spare`.
    ///
    /// The days that are `due` are bought back all the same, since only a purchase records that they were delivered.
    fn regrow(&mut self, held: HashDays, regrown: Regrown, spare: HashDays, due: HashDays) -> Result<(), Overflow> {
        let needed = regrown.contracts.checked_sub(spare)?;
        let unneeded = Ratio::between(Wide::of(spare) + ROUNDING, regrown.for_each)?;
        let mined = HashDays::of_contracts(due.min(held).min(HashDays::new(unneeded.get())).floor())?;
        let excess = held.checked_sub(needed)?.max(mined).max(HashDays::ZERO);
        self.regrowth = (Wide::of(needed) + excess - held).get()?;
        self.excess.insert(Market::Perps, excess);
        Ok(())
    }
}
