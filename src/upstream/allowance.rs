//! How many queries a subgraph is asked for single calls, before all calls must make do with the same reply.

use crate::{Context, Subgraph};

/// This many are allowed at once, and then one in each interval.
const AT_ONCE: u64 = 4;
const INTERVAL_MS: u64 = 2_500;
const CACHE_NAME: &str = "backlog";

/// Each has its own allowance.
#[derive(Clone, Copy, Hash)]
enum Demand {
    /// Queries that no other call can use.
    Own(Subgraph),
    /// Queries that only calls with the same arguments can.
    Market(Subgraph),
}

/// When the queries that were wanted will all have had their interval.
struct Backlog {
    until_ms: u64,
}

impl Context {
    /// Counts a query that one call wants of a subgraph for itself, and says whether there are too many such.
    ///
    /// The caller should then use a reply that all calls share. Instances with a cache across them have one allowance
    /// between them, as nearly as a cache without locks can keep it.
    pub async fn is_busy(&self, subgraph: Subgraph) -> bool {
        let demand = Demand::Own(subgraph);
        let may_ask = self.config().share_ms > 0 && has_room(self.backlog_ms(demand));
        let shelf = may_ask.then(|| self.shelf(self.config().subgraph_url(subgraph), CACHE_NAME)).flatten();
        let Some(shelf) = shelf else { return self.exceeds(demand, 0) };

        let everyones = shelf.get().await.and_then(|entry| entry.body.try_into().ok()).map_or(0, u64::from_be_bytes);
        let now_ms = self.host().now_ms();
        let is_busy = self.exceeds(demand, everyones.saturating_sub(now_ms));
        if !is_busy && shelf.is_affordable() {
            shelf.put(&now_ms.saturating_add(self.backlog_ms(demand)).to_be_bytes());
        }
        is_busy
    }

    /// Counts a market-wide query, and says whether this instance has so many that they should all be the same one.
    pub(crate) fn is_crowded(&self, subgraph: Subgraph) -> bool {
        self.exceeds(Demand::Market(subgraph), 0)
    }

    /// Counts a query. Refused ones count too, so the answer holds for as long as the traffic does.
    fn exceeds(&self, demand: Demand, least_backlog_ms: u64) -> bool {
        let backlog_ms = self.backlog_ms(demand).max(least_backlog_ms).min(AT_ONCE * INTERVAL_MS);
        self.remember(demand, Backlog { until_ms: self.host().now_ms().saturating_add(backlog_ms + INTERVAL_MS) });
        self.config().share_ms > 0 && !has_room(backlog_ms)
    }

    fn backlog_ms(&self, demand: Demand) -> u64 {
        self.recall::<Backlog>(demand).map_or(0, |backlog| backlog.until_ms.saturating_sub(self.host().now_ms()))
    }
}

fn has_room(backlog_ms: u64) -> bool {
    backlog_ms <= (AT_ONCE - 1) * INTERVAL_MS
}
