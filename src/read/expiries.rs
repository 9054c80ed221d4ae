//! The futures dates that the contract lists.

use hashpower_core::abi::IFutures;
use hashpower_core::{Expiry, Market, Timestamp};

use super::{Batch, Reply, ViewError, ViewSlot};
use crate::{Context, wording};

/// The contract's window of dates, earliest first.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Listed(pub Vec<Expiry>);

#[derive(Clone, Copy, Debug)]
pub struct ExpiriesSlot(ViewSlot<IFutures::getExpirationDatesCall>);

impl Listed {
    /// The dates last read, or none. A guess for planning views that take a date.
    pub fn guess(cx: &Context) -> Self {
        cx.recall::<Self>(()).as_deref().cloned().unwrap_or_default()
    }

    pub(super) fn remember(self, cx: &Context) {
        cx.remember((), self);
    }

    pub fn plan(cx: &Context, batch: &mut Batch) -> ExpiriesSlot {
        ExpiriesSlot(batch.add(cx.config().contracts.futures, IFutures::getExpirationDatesCall {}))
    }

    /// The dates that take orders at `now`. The very first date is still listed in the second that it expires.
    pub fn tradable(&self, now: Timestamp) -> impl Iterator<Item = Expiry> {
        self.0.iter().copied().filter(move |expiry| !expiry.has_passed(now))
    }

    /// An expired or unlisted date has a book all the same, and it takes no orders.
    pub fn warn_unless_tradable(&self, cx: &Context, market: Market, now: Timestamp) {
        let Some(expiry) = market.expiry().filter(|expiry| !self.tradable(now).any(|date| date == *expiry)) else {
            return;
        };
        let why = if expiry.has_passed(now) { "has passed" } else { "is not a listed expiry" };
        cx.warn(format!(
            "The expirationAt given, on {}, {why}, so no order can trade there. The tradable dates, which can be sent as \
             written, are {}.",
            expiry.date(),
            wording::expiry_dates(self.tradable(now))
        ));
    }
}

impl ExpiriesSlot {
    pub fn read(self, cx: &Context, reply: &Reply) -> Result<Listed, ViewError> {
        let dates = reply.get(self.0)?.into_iter().map(|date| self.0.narrow(date));
        let listed = Listed(dates.collect::<Result<_, _>>()?);
        listed.clone().remember(cx);
        Ok(listed)
    }
}
