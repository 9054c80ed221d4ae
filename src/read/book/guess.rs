//! A book as it was last seen, from which its next read is planned.

use std::sync::Arc;

use hashpower_core::Market;

use super::prices::{Prices, Quote};
use super::sizes::{BookSide, prices_of};
use crate::Context;

/// What saw the book. Each keeps its own guess, so that a glance at the top spoils no deep read's.
#[derive(Clone, Copy, Hash)]
enum Source {
    /// A read that lists this many prices a side.
    Read(usize),
    Survey,
}

#[derive(Debug)]
pub(crate) struct BookGuess {
    /// Bids, then asks.
    pub sides: [BookSide; 2],
    /// The prices that the last read was planned from, and when it was first planned so.
    pub planned: Option<(Prices, u64)>,
    pub seen_at_ms: u64,
}

impl Quote {
    /// A book's best prices when it was last read, to whatever depth. It is a guess, of any age.
    pub fn last_seen(cx: &Context, market: Market) -> Option<Self> {
        cx.recall(market).map(|quote| *quote)
    }
}

impl BookGuess {
    /// The newer of this kind of read's last answer and the last survey.
    pub(crate) fn recall(cx: &Context, market: Market, listed: usize) -> Option<Arc<Self>> {
        let [own, surveyed] = [Source::Read(listed), Source::Survey].map(|source| cx.recall::<Self>((market, source)));
        let time = |guess: &Option<Arc<Self>>| guess.as_ref().map(|guess| guess.seen_at_ms);
        if time(&own) >= time(&surveyed) { own } else { surveyed }
    }

    pub(crate) fn remember(self, cx: &Context, market: Market, listed: usize) {
        self.keep(cx, market, Source::Read(listed));
    }

    fn keep(self, cx: &Context, market: Market, source: Source) {
        let [bid, ask] = self.sides.each_ref().map(|side| side.prices.first().copied());
        cx.remember(market, Quote { bid, ask });
        cx.remember((market, source), self);
    }

    /// Offers these prices to every kind of read.
    pub(crate) fn remember_surveyed(cx: &Context, market: Market, sides: [BookSide; 2], seen_at_ms: u64) {
        Self { sides, planned: None, seen_at_ms }.keep(cx, market, Source::Survey);
    }

    /// The prices to plan a shared read from, and since when they have been.
    ///
    /// Only equal requests share a reply, so a plan that held is repeated for as long as replies are shared.
    pub(super) fn for_sharing(&self, cx: &Context) -> (Prices, u64) {
        let now_ms = cx.host().now_ms();
        let is_shared = |(_, since_ms): &&(Prices, u64)| now_ms.saturating_sub(*since_ms) < cx.config().share_ms;
        self.planned.as_ref().filter(is_shared).cloned().unwrap_or_else(|| (prices_of(&self.sides), now_ms))
    }
}
