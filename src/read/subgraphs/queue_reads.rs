//! Where queues come from: a query of their own, or on a busy instance a reply that all calls share.

use hashpower_core::Venue;

use super::digest::Digest;
use super::query::{if_time_allows, unreadable};
use super::queue::{Queue, QueueQuery, queues};
use crate::upstream::Sharing;
use crate::{Context, ToolResult};

/// A busy instance takes the digest's queues, and for a deeper look shares the whole of each side.
pub(crate) async fn read_queues(
    cx: &Context,
    venue: Venue,
    wanted: &[QueueQuery],
    is_deeper: bool,
) -> ToolResult<Vec<Queue>> {
    let sharing = if cx.is_busy(venue.into()).await { Sharing::Shared } else { Sharing::Fresh };
    if sharing == Sharing::Shared && !is_deeper {
        let digest = Digest::read(cx, venue).await?;
        return Ok(wanted.iter().filter_map(|asked| digest.queue(asked.market, asked.side).cloned()).collect());
    }
    let widened =
        |asked: &QueueQuery| QueueQuery { worst: asked.worst.filter(|_| sharing == Sharing::Fresh), ..*asked };
    queues(cx, venue, &wanted.iter().map(widened).collect::<Vec<_>>(), sharing).await
}

impl QueueQuery {
    /// One side of a book. The digest's will do only if it has all of it.
    pub async fn send(self, cx: &Context) -> ToolResult<Queue> {
        let venue = self.market.venue();
        for is_deeper in [false, true] {
            let queue = read_queues(cx, venue, &[self], is_deeper).await?.pop();
            if let Some(queue) = queue.filter(|queue| queue.is_whole || !queue.is_shared) {
                return Ok(queue);
            }
        }
        Err(unreadable(venue.into()))
    }
}

impl Queue {
    /// For a caller who has found it to differ from the chain: the same side from a newer digest, if it came from one.
    pub async fn renewed(&self, cx: &Context) -> ToolResult<Self> {
        if !self.is_shared {
            return Ok(self.clone());
        }
        let digest = if_time_allows(cx, Digest::read_newer(cx, self.market.venue())).await?;
        Ok(digest.queue(self.market, self.side).unwrap_or(self).clone())
    }
}
