//! `get_market_stats`. Settings come from the chain, and only the totals from the subgraph.

use futures_util::future::{join, join_all};
use hashpower_core::abi::{IFutures, IPerps, IVenue};
use hashpower_core::{Price, Usdc, Venue};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::funding::{ParameterSlots, Parameters, read_mark};
use crate::read::subgraphs::Integer;
use crate::read::subgraphs::venue::{Totals, VenueQuery, VenueRows};
use crate::read::{Batch, Plain, Reply, ViewSlot};
use crate::tools::freshness::{Freshness, or_gap, read_chain};
use crate::tools::venues::Venues;
use crate::tools::{Report, Tool};
use crate::upstream::Sharing;
use crate::{Context, ToolResult};

#[derive(Debug, Deserialize, JsonSchema)]
pub(super) struct StatsArgs {
    #[serde(default)]
    venue: Venues,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Stats {
    chain_head: Integer,
    #[serde(skip_serializing_if = "Option::is_none")]
    futures: Option<VenueStats>,
    #[serde(skip_serializing_if = "Option::is_none")]
    perps: Option<VenueStats>,
    note: &'static str,
}

/// A setting is null on a deployment that does not show it.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct VenueStats {
    address: String,
    pub(super) market_price: Option<Price>,
    quantity_decimals: u8,
    minimum_price_increment: Price,
    pub(super) maker_fee_bps: i16,
    pub(super) taker_fee_bps: i16,
    #[serde(flatten)]
    own: OwnSettings,
    collected_fees_balance: Option<Integer>,
    #[serde(flatten)]
    totals: Option<Totals>,
    #[serde(flatten)]
    freshness: Freshness,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(untagged, rename_all_fields = "camelCase")]
enum OwnSettings {
    Perps {
        #[serde(flatten)]
        funding: Parameters,
        minimum_margin_per_order: Option<Integer>,
    },
    Futures {
        contract_size_hps_day: Option<Integer>,
        expiration_interval_days: Option<u8>,
        future_expiration_dates_count: Option<u8>,
        first_future_expiration_date: Option<Integer>,
    },
}

#[derive(Clone, Copy, Debug)]
pub(super) struct StatsSlots {
    venue: Venue,
    mark: ViewSlot<IVenue::getMarketPriceCall>,
    maker_fee: ViewSlot<IVenue::makerFeeBpsCall>,
    taker_fee: ViewSlot<IVenue::takerFeeBpsCall>,
    fee_pot: ViewSlot<IVenue::collectedFeesBalanceCall>,
    own: OwnSlots,
}

#[derive(Clone, Copy, Debug)]
enum OwnSlots {
    Perps(ParameterSlots, ViewSlot<IPerps::minimumMarginPerOrderCall>),
    Futures {
        size: ViewSlot<IVenue::CONTRACT_SIZE_HPS_DAYCall>,
        interval: ViewSlot<IFutures::expirationIntervalDaysCall>,
        count: ViewSlot<IFutures::futureExpirationDatesCountCall>,
        first: ViewSlot<IFutures::firstFutureExpirationDateCall>,
    },
}

pub(super) fn tool() -> Tool {
    Tool::new(
        "get_market_stats",
        "Market statistics",
        "Each venue's mark price, fees, tick and lifetime totals.",
        get_market_stats,
    )
}

async fn get_market_stats(cx: &Context, args: StatsArgs) -> ToolResult<Stats> {
    let (venues, query) = (args.venue.list(), VenueQuery { totals: true, ..VenueQuery::default() });
    let views = Plain::new(|batch| venues.iter().map(|venue| StatsSlots::plan(cx, batch, *venue)).collect::<Vec<_>>());
    let totals: Vec<_> = venues.iter().map(|venue| query.send(cx, *venue)).collect();
    let (chain, rows) = join(read_chain(cx, Sharing::Shared, views), join_all(totals)).await;
    let chain = chain?;
    Stats::new(cx, &chain.reply, chain.value.1.into_iter().zip(&rows))
}

impl StatsSlots {
    pub(super) fn plan(cx: &Context, batch: &mut Batch, venue: Venue) -> Self {
        let to = cx.config().contracts.venue(venue);
        Self {
            venue,
            mark: batch.add(to, IVenue::getMarketPriceCall {}),
            maker_fee: batch.add(to, IVenue::makerFeeBpsCall {}),
            taker_fee: batch.add(to, IVenue::takerFeeBpsCall {}),
            fee_pot: batch.add(to, IVenue::collectedFeesBalanceCall {}),
            own: match venue {
                Venue::Perps => OwnSlots::Perps(
                    ParameterSlots::plan(cx, batch),
                    batch.add(to, IPerps::minimumMarginPerOrderCall {}),
                ),
                Venue::Futures => OwnSlots::Futures {
                    size: batch.add(to, IVenue::CONTRACT_SIZE_HPS_DAYCall {}),
                    interval: batch.add(to, IFutures::expirationIntervalDaysCall {}),
                    count: batch.add(to, IFutures::futureExpirationDatesCountCall {}),
                    first: batch.add(to, IFutures::firstFutureExpirationDateCall {}),
                },
            },
        }
    }

    fn read(self, cx: &Context, reply: &Reply, rows: Option<&VenueRows>) -> ToolResult<VenueStats> {
        Ok(VenueStats {
            address: cx.config().contracts.venue(self.venue).to_string(),
            market_price: read_mark(cx, self.mark, reply)?,
            quantity_decimals: self.venue.quantity_decimals(),
            minimum_price_increment: Price::TICK,
            maker_fee_bps: reply.get(self.maker_fee)?,
            taker_fee_bps: reply.get(self.taker_fee)?,
            own: match self.own {
                OwnSlots::Perps(funding, minimum_margin) => OwnSettings::Perps {
                    funding: funding.read(reply)?.into(),
                    minimum_margin_per_order: reply.optional(minimum_margin)?.map(Integer::of),
                },
                OwnSlots::Futures { size, interval, count, first } => OwnSettings::Futures {
                    contract_size_hps_day: reply.optional(size)?.map(Integer::of),
                    expiration_interval_days: reply.optional(interval)?,
                    future_expiration_dates_count: reply.optional(count)?,
                    first_future_expiration_date: reply.optional(first)?.map(Integer::of),
                },
            },
            collected_fees_balance: reply.optional(self.fee_pot)?.map(Integer::of),
            totals: rows.and_then(|rows| rows.totals.clone()),
            freshness: Freshness::new(cx, self.venue, Some(reply.head), rows.map(|rows| rows.indexed)),
        })
    }
}

impl Stats {
    pub(super) fn new<'a>(
        cx: &Context,
        reply: &Reply,
        venues: impl IntoIterator<Item = (StatsSlots, &'a ToolResult<VenueRows>)>,
    ) -> ToolResult<Self> {
        let note = "marketPrice is the oracle's mark. Totals can lag.";
        let mut stats = Self { chain_head: Integer::of(reply.head.number), futures: None, perps: None, note };
        for (slots, rows) in venues {
            let read = Some(slots.read(cx, reply, or_gap(cx, rows))?);
            match slots.venue {
                Venue::Futures => stats.futures = read,
                Venue::Perps => stats.perps = read,
            }
        }
        Ok(stats)
    }

    pub(super) fn of(&self, venue: Venue) -> Option<&VenueStats> {
        if venue == Venue::Futures { self.futures.as_ref() } else { self.perps.as_ref() }
    }
}

impl Report for Stats {
    fn summary(&self) -> String {
        let describe = |venue: Venue| {
            let stats = self.of(venue)?;
            let mark = stats.market_price.map_or("unknown".to_owned(), Price::dollars);
            let volume =
                stats.totals.as_ref().map(|totals| totals.total_volume).map_or("unknown".to_owned(), Usdc::dollars);
            Some(format!("{venue} mark {mark}, taker fee {} bps, lifetime volume {volume}", stats.taker_fee_bps))
        };
        format!("Now: {}.", Venue::ALL.into_iter().filter_map(describe).collect::<Vec<_>>().join("; "))
    }
}
