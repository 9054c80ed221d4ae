//! Giving each day of production to the expiry nearest it.

use alloy_primitives::Address;

use super::measures::{DAY, HashDays, Period};
use super::payoff::Short;
use super::plan::{Extension, Request};
use crate::{Exchange, Expiry, Market, Overflow, Schedule, Timestamp, Wide};

/// How far past the last expiry a day is still nearer to it than to the one not yet listed.
const REACH: u64 = Schedule::INTERVAL_SECONDS / 2;

impl Period {
    /// The days that no expiry would hedge if `last` were the last one listed.
    pub fn days_past_reach_of(self, last: Expiry) -> u16 {
        self.days_after(Timestamp::new(last.get().saturating_add(REACH)))
    }

    pub fn days_after(self, time: Timestamp) -> u16 {
        self.middays().map(|midday| u16::from(midday > time)).sum()
    }
}

/// The days given to one expiry, and their hedge in whole contracts.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Month {
    /// `None` for the days past the reach of the last listed expiry.
    pub expiry: Option<Expiry>,
    pub days: u16,
    /// Its share of the target.
    pub wanted: i128,
    /// What the wallet's hedges cover of that. Negative for a long, which has to be sold as well.
    pub held: i128,
    pub sell: i128,
}

impl Month {
    pub fn needed(&self) -> i128 {
        self.wanted.saturating_sub(self.held)
    }

    pub fn uncovered(&self) -> i128 {
        self.needed().saturating_sub(self.sell)
    }
}

/// A period laid over the listed expiries, with what the wallet has sold for it.
#[derive(Debug)]
pub(super) struct Strip {
    /// Nothing is wanted or sold yet, and `held` is the wallet's short in that expiry.
    months: Vec<Month>,
    /// Contracts short that count for the period but belong to no one month of it.
    pooled: i128,
    pub held: Short,
    /// Short in expiries that hedge other days.
    pub held_elsewhere: HashDays,
    pub last_expiry: Option<Expiry>,
}

impl Strip {
    pub fn new(exchange: &Exchange, wallet: Address, request: &Request) -> Result<Self, Overflow> {
        let period = request.period;
        let markets = exchange.open_markets();
        let listed: Vec<Expiry> = markets.iter().filter_map(|market| market.expiry()).collect();
        // A contract that settles within a day would cost a fee and fix nothing.
        let sellable: Vec<Expiry> =
            listed.iter().copied().filter(|expiry| expiry.get() - exchange.now.get() > DAY).collect();
        let months = divide(period, &sellable);
        let last_expiry = sellable.last().copied();
        let nearest_listed = divide(period, &listed);
        let last_used = months.last().and_then(|month| month.expiry.or(last_expiry));
        let has_tail = months.iter().any(|month| month.expiry.is_none());
        // A stack sits on the last expiry, or on any earlier one until it is rolled.
        let may_hold_stack = |market: Market| match request.extension {
            Some(Extension::Stack) => market.expiry() <= last_used,
            _ => has_tail && market.expiry() == last_expiry,
        };
        // The first expiry of a period that has yet to start hedges the days before it too, so it counts only for its
        // own days. A long is sold there as well, though, and that sale must count.
        let is_long = exchange.account(wallet).positions().any(|(_, position)| position.quantity.get() > 0);
        let shared = months.first().and_then(|month| month.expiry).filter(|_| period.start > exchange.now && !is_long);

        let mut strip = Self { months, pooled: 0, held: Short::default(), held_elsewhere: HashDays::ZERO, last_expiry };
        for market in markets {
            let whole = Short::held(exchange, wallet, market)?;
            let is_for = |month: &Month| month.expiry.map(Market::Futures) == Some(market);
            let counted = if let Some(month) = strip.months.iter_mut().find(|month| is_for(month)) {
                let own_days = HashDays::of_contracts(request.fleet.exposure(month.days)?.ceil())?;
                let is_shared = month.expiry == shared && !may_hold_stack(market);
                let counted = if is_shared { whole.at_most(own_days)? } else { whole };
                month.held = counted.size.ceil();
                counted
            } else if market == Market::Perps || may_hold_stack(market) || nearest_listed.iter().any(is_for) {
                strip.pooled = (Wide::of(strip.pooled) + whole.size.ceil()).get()?;
                whole
            } else {
                Short::default()
            };
            strip.held = strip.held.plus(counted)?;
            strip.held_elsewhere = HashDays((Wide::of(strip.held_elsewhere.0) + whole.size.0 - counted.size.0).get()?);
        }
        Ok(strip)
    }

    /// Spreads a target over the months by their days. A surplus in one month covers the others, so the wallet is
    /// never told to sell past the target, wherever its hedges sit.
    pub fn spread(&self, contracts: i128) -> Result<Vec<Month>, Overflow> {
        let mut months = self.months.clone();
        let shares = apportion(contracts, months.iter().map(|month| month.days.into()))?;
        let mut surplus = Wide::of(self.pooled);
        for (month, wanted) in months.iter_mut().zip(shares) {
            surplus = surplus + (Wide::of(month.held) - wanted).positive_part();
            (month.wanted, month.held) = (wanted, month.held.min(wanted));
        }
        let mut surplus: i128 = surplus.get()?;
        for month in &mut months {
            let credit = surplus.min(month.needed());
            month.held = month.held.saturating_add(credit);
            surplus -= credit;
        }
        Ok(months)
    }
}

fn divide(period: Period, expiries: &[Expiry]) -> Vec<Month> {
    let nearest = |time: Timestamp| {
        let in_reach = time.get() <= expiries.last()?.get().saturating_add(REACH);
        expiries.iter().copied().min_by_key(|expiry| expiry.get().abs_diff(time.get())).filter(|_| in_reach)
    };
    let mut months: Vec<Month> = Vec::new();
    for expiry in period.middays().map(nearest) {
        match months.last_mut() {
            Some(month) if month.expiry == expiry => month.days += 1,
            _ => months.push(Month { expiry, days: 1, wanted: 0, held: 0, sell: 0 }),
        }
    }
    months
}

/// Whole shares in proportion to `weights`. Rounding the running total, not each share, makes them add up.
pub(super) fn apportion(total: i128, weights: impl Iterator<Item = i128> + Clone) -> Result<Vec<i128>, Overflow> {
    let all: Wide = weights.clone().map(Wide::of).sum();
    let (mut weighed, mut given) = (Wide::ZERO, 0);
    let share = |weight: i128| {
        weighed = weighed + weight;
        let due: i128 = ((weighed * total * 2 + all) / (all * 2)).get()?;
        Ok(due - std::mem::replace(&mut given, due))
    };
    weights.map(share).collect()
}
