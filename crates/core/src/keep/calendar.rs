//! Which days each expiry hedges, for as long as the hedge lasts.
//!
//! A day stays with its expiry once that has settled. The leg settled midway through its days and stands for their
//! average, so selling the later ones again would hedge them twice.

use std::collections::BTreeSet;

use super::terms::Terms;
use crate::hedge::Period;
use crate::{DAY, Exchange, Expiry, Schedule};

/// The days of each expiry, past or listed, and then with `None` those that no listed one reaches.
pub(super) type Calendar = Vec<(Option<Expiry>, Period)>;

/// The chain does not list past dates. Those that were `traded` are known, and the rest are taken to be on the grid.
pub(super) fn calendar(exchange: &Exchange, terms: &Terms, traded: impl Iterator<Item = Expiry>) -> Calendar {
    let mut dates: BTreeSet<Expiry> = traded.chain(exchange.expiries()).collect();
    let first_listed = exchange.expiries().first().map_or(0, |first| first.get());
    let earlier = |time: &u64| time.checked_sub(Schedule::INTERVAL_SECONDS);
    let is_used = |time: &u64| *time > terms.since.get().saturating_add(DAY);
    for time in std::iter::successors(earlier(&first_listed), earlier).take_while(is_used) {
        let is_known = dates.iter().any(|date| date.get().abs_diff(time) < Schedule::INTERVAL_SECONDS / 2);
        if !is_known && time <= exchange.now.get() {
            dates.insert(Expiry::new(time));
        }
    }
    dates.retain(|date| is_used(&date.get()));
    terms.period.by_expiry(&Vec::from_iter(dates))
}
