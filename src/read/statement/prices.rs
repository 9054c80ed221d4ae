//! The index and the funding at a period's past ends.

use alloy_primitives::I256;
use futures_util::future::{OptionFuture, join};
use hashpower_core::{Oracle, Price, Timestamp, Venue};

use super::outlines::Outlines;
use crate::read::subgraphs::oracle::OracleQuery;
use crate::read::subgraphs::outline::funding_accrued;
use crate::read::subgraphs::{Indexed, Window};
use crate::{Context, ToolResult};

#[derive(Debug)]
pub(super) struct Prices {
    pub opening: PricesAt,
    /// Unless the period is still running.
    pub closing: Option<PricesAt>,
}

#[derive(Debug)]
pub(super) struct PricesAt {
    pub time: Timestamp,
    pub index: ToolResult<LastIndex>,
    /// How far the funding index had moved since the wallet's funding was settled.
    pub funding: ToolResult<I256>,
}

/// The oracle's last price before a time, if its history goes back that far.
#[derive(Clone, Copy, Debug)]
pub(super) struct LastIndex {
    pub indexed: Indexed,
    pub price: Option<Price>,
}

impl LastIndex {
    async fn before(cx: &Context, time: Timestamp) -> ToolResult<Self> {
        let window = Window { until: Some(Timestamp::new(time.get().saturating_sub(1))), ..Window::newest(1) };
        let rows = OracleQuery { ticks: Some(window), ..OracleQuery::default() }.send(cx).await?;
        let answer = rows.ticks.rows.first().and_then(|tick| tick.value.parse());
        let price = answer.and_then(|answer| Oracle { answer, ..Oracle::default() }.last_index().ok());
        Ok(Self { indexed: rows.indexed, price })
    }
}

impl Prices {
    /// For each end, two for the funding, and one for the index with two more for the shared cache.
    pub(super) const MOST_REQUESTS: u32 = 10;

    pub(super) async fn read(cx: &Context, outlines: &Outlines) -> Self {
        let before = |time| PricesAt::read(cx, outlines, time);
        let closing = OptionFuture::from(outlines.past_end().map(before));
        let (opening, closing) = join(before(outlines.period.start), closing).await;
        Self { opening, closing }
    }
}

impl PricesAt {
    async fn read(cx: &Context, outlines: &Outlines, time: Timestamp) -> Self {
        let since = outlines.venue(Venue::Perps).ok().and_then(|perps| perps.wallet_since());
        let funding = async {
            match since {
                Some(since) if since < time => funding_accrued(cx, outlines.chain.wallet, time).await,
                _ => Ok(I256::ZERO),
            }
        };
        let (index, funding) = join(LastIndex::before(cx, time), funding).await;
        Self { time, index, funding }
    }
}
