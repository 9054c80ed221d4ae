//! `get_market_stats`. Settings come from the chain, and only the totals from the subgraph.

use futures_util::future::{join, join_all};
use hashpower_core::abi::{IFutures, IPerps, IVenue};
use hashpower_core::{Price, Usdc, Venue};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::funding::{Parameters, read_mark};
use crate::read::subgraphs::Integer;
use crate::read::subgraphs::venue::{Totals, VenueQuery, VenueRows};
use crate::read::{Batch, FeeSlots, FundingSlots, InsuranceFund, InsuranceSlots, MarkSlot, Plain, Reply, ViewSlot};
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
    /// The venues share it. A snapshot leaves it out of its sections.
    #[serde(skip_serializing_if = "Option::is_none")]
    insurance_fund: Option<InsuranceFund>,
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
    collected_fees_balance: Option<Usdc>,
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
        /// The insurance fund's balance, under the subgraph's name for it.
        reserve_pool_balance: Usdc,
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
    mark: MarkSlot,
    fees: FeeSlots,
    insurance: InsuranceSlots,
    own: OwnSlots,
}

#[derive(Clone, Copy, Debug)]
enum OwnSlots {
    Perps(FundingSlots, ViewSlot<IPerps::minimumMarginPerOrderCall>),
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
        "Mark prices, fees, ticks and totals. More: The totals are over each venue's lifetime.",
        get_market_stats,
    )
}

async fn get_market_stats(cx: &Context, args: StatsArgs) -> ToolResult<Stats> {
    let venues = args.venue.list();
    let query = VenueQuery { totals: true, ..VenueQuery::default() };
    let views = Plain::new(|batch| venues.iter().map(|venue| StatsSlots::plan(cx, batch, *venue)).collect::<Vec<_>>());
    let totals: Vec<_> = venues.iter().map(|venue| query.send(cx, *venue)).collect();
    let (chain, rows) = join(read_chain(cx, Sharing::Shared, views), join_all(totals)).await;
    let chain = chain?;
    let (_, slots) = chain.value;
    Ok(Stats {
        insurance_fund: slots.first().map(|slots| slots.insurance.read(&chain.reply)).transpose()?,
        note: "marketPrice is the oracle's mark. Totals can lag. reservePoolBalance is the vault's insurance fund, which \
               pays all gains: the subgraph's own figure for it is always 0.",
        ..Stats::new(cx, &chain.reply, slots.into_iter().zip(&rows))?
    })
}

impl StatsSlots {
    pub(super) fn plan(cx: &Context, batch: &mut Batch, venue: Venue) -> Self {
        let to = cx.config().contracts.venue(venue);
        Self {
            venue,
            mark: MarkSlot::plan(cx, batch, venue),
            fees: FeeSlots::plan(cx, batch, venue),
            insurance: InsuranceSlots::plan(cx, batch),
            own: match venue {
                Venue::Perps => {
                    OwnSlots::Perps(FundingSlots::plan(cx, batch), batch.add(to, IPerps::minimumMarginPerOrderCall {}))
                }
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
        let fees = self.fees.rates(reply)?;
        Ok(VenueStats {
            address: cx.config().contracts.venue(self.venue).to_string(),
            market_price: read_mark(cx, self.mark, reply)?,
            quantity_decimals: self.venue.quantity_decimals(),
            minimum_price_increment: Price::TICK,
            maker_fee_bps: fees.maker_bps,
            taker_fee_bps: fees.taker_bps,
            own: match self.own {
                OwnSlots::Perps(funding, minimum_margin) => OwnSettings::Perps {
                    funding: funding.read(reply)?.into(),
                    minimum_margin_per_order: reply.optional(minimum_margin)?.map(Integer::of),
                    reserve_pool_balance: self.insurance.read(reply)?.balance,
                },
                OwnSlots::Futures { size, interval, count, first } => OwnSettings::Futures {
                    contract_size_hps_day: reply.optional(size)?.map(Integer::of),
                    expiration_interval_days: reply.optional(interval)?,
                    future_expiration_dates_count: reply.optional(count)?,
                    first_future_expiration_date: reply.optional(first)?.map(Integer::of),
                },
            },
            collected_fees_balance: self.fees.collected(reply)?,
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
        let mut stats =
            Self { chain_head: Integer::of(reply.head.number), futures: None, perps: None, insurance_fund: None, note };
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
