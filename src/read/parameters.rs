//! What the owner sets and the venues report: fees, shocks, funding, marks and the rules of their versions.

use std::collections::BTreeMap;

use alloy_primitives::{Address, I256};
use alloy_sol_types::SolCall;
use hashpower_core::abi::{IEngine, IFutures, IPerps, IVenue};
use hashpower_core::compact::CollectTree;
use hashpower_core::{Exchange, Expiry, Fees, Funding, MarkRange, Market, Price, Rules, Shocks, Usdc, Venue};

use super::insurance::InsuranceSlots;
use super::multicall::priced;
use super::versions::{Deployed, VersionSlots};
use super::{Batch, Reply, ViewError, ViewSlot};
use crate::{Context, ToolResult};

/// The perpetual's funding settings and its last checkpoint.
#[derive(Clone, Copy, Debug)]
pub struct FundingSlots {
    max_rate: ViewSlot<IPerps::fundingRateMaxBpsCall>,
    period: ViewSlot<IPerps::fundingPeriodCall>,
    index: ViewSlot<IPerps::cumulativeFundingPerUnitCall>,
    updated_at: ViewSlot<IPerps::lastFundingUpdateTimeCall>,
}

impl FundingSlots {
    pub fn plan(cx: &Context, batch: &mut Batch) -> Self {
        let perps = cx.config().contracts.perps;
        Self {
            max_rate: batch.add(perps, IPerps::fundingRateMaxBpsCall {}),
            period: batch.add(perps, IPerps::fundingPeriodCall {}),
            index: batch.add(perps, IPerps::cumulativeFundingPerUnitCall {}),
            updated_at: batch.add(perps, IPerps::lastFundingUpdateTimeCall {}),
        }
    }

    pub fn read(self, reply: &Reply) -> Result<Funding, ViewError> {
        Ok(Funding {
            max_rate_bps: reply.number(self.max_rate)?,
            period: reply.number(self.period)?,
            index: reply.get(self.index)?,
            updated_at: reply.number(self.updated_at)?,
        })
    }
}

/// The price moves that the engine's margins allow for.
#[derive(Clone, Copy, Debug)]
pub struct ShockSlots {
    initial: ViewSlot<IEngine::imSpotShockCall>,
    maintenance: ViewSlot<IEngine::mmSpotShockCall>,
}

impl ShockSlots {
    pub fn plan(cx: &Context, batch: &mut Batch) -> Self {
        let engine = cx.config().contracts.engine;
        Self {
            initial: batch.add(engine, IEngine::imSpotShockCall {}),
            maintenance: batch.add(engine, IEngine::mmSpotShockCall {}),
        }
    }

    pub fn read(self, reply: &Reply) -> Result<Shocks, ViewError> {
        Ok(Shocks { initial: reply.number(self.initial)?, maintenance: reply.number(self.maintenance)? })
    }
}

/// A venue's mark price.
#[derive(Clone, Copy, Debug)]
pub struct MarkSlot(ViewSlot<IVenue::getMarketPriceCall>);

impl MarkSlot {
    pub fn plan(cx: &Context, batch: &mut Batch, venue: Venue) -> Self {
        Self(batch.add(cx.config().contracts.venue(venue), IVenue::getMarketPriceCall {}))
    }

    /// `None` while the oracle is stale or invalid.
    pub fn read(self, reply: &Reply) -> Result<Option<Price>, ViewError> {
        priced(reply.number(self.0).map(Some))
    }
}

/// A venue's fee rates, and what they have brought in.
#[derive(Clone, Copy, Debug)]
pub struct FeeSlots {
    taker: ViewSlot<IVenue::takerFeeBpsCall>,
    maker: ViewSlot<IVenue::makerFeeBpsCall>,
    liquidation: ViewSlot<IVenue::liquidationFeeBpsCall>,
    collected: ViewSlot<IVenue::collectedFeesBalanceCall>,
}

impl FeeSlots {
    pub fn plan(cx: &Context, batch: &mut Batch, venue: Venue) -> Self {
        let to = cx.config().contracts.venue(venue);
        Self {
            taker: batch.add(to, IVenue::takerFeeBpsCall {}),
            maker: batch.add(to, IVenue::makerFeeBpsCall {}),
            liquidation: batch.add(to, IVenue::liquidationFeeBpsCall {}),
            collected: batch.add(to, IVenue::collectedFeesBalanceCall {}),
        }
    }

    pub fn rates(self, reply: &Reply) -> Result<Fees, ViewError> {
        Ok(Fees {
            taker_bps: reply.get(self.taker)?,
            maker_bps: reply.get(self.maker)?,
            liquidation_bps: reply.optional(self.liquidation)?.unwrap_or_default(),
            ..Fees::default()
        })
    }

    /// `None` on a deployment that does not show it.
    pub fn collected(self, reply: &Reply) -> Result<Option<Usdc>, ViewError> {
        reply.optional(self.collected)?.map(|collected| self.collected.narrow(collected)).transpose()
    }
}

/// Everything that an [`Exchange`] needs apart from its oracle, books and traders.
#[derive(Debug)]
pub(super) struct ParameterSlots {
    shocks: ShockSlots,
    funding: FundingSlots,
    insurance: InsuranceSlots,
    versions: VersionSlots,
    venues: [VenueSlots; 2],
    ranges: BTreeMap<Expiry, ViewSlot<IFutures::getMarkRangeCall>>,
}

#[derive(Debug)]
struct VenueSlots {
    venue: Venue,
    exposure_view: ViewSlot<IVenue::getExposureViewCall>,
    mark: MarkSlot,
    fees: FeeSlots,
}

impl ParameterSlots {
    pub(super) fn plan(cx: &Context, batch: &mut Batch, expiries: impl Iterator<Item = Expiry>) -> Self {
        let contracts = &cx.config().contracts;
        Self {
            shocks: ShockSlots::plan(cx, batch),
            funding: FundingSlots::plan(cx, batch),
            insurance: InsuranceSlots::plan(cx, batch),
            versions: VersionSlots::plan(cx, batch),
            venues: Venue::ALL.map(|venue| VenueSlots {
                venue,
                exposure_view: batch.add(contracts.venue(venue), IVenue::getExposureViewCall { user: Address::ZERO }),
                mark: MarkSlot::plan(cx, batch, venue),
                fees: FeeSlots::plan(cx, batch, venue),
            }),
            ranges: expiries
                .map(|date| (date, batch.add(contracts.futures, IFutures::getMarkRangeCall::new((date.uint(),)))))
                .collect_tree(),
        }
    }

    pub(super) fn has_mark(&self, expiry: Expiry) -> bool {
        self.ranges.contains_key(&expiry)
    }

    /// Fills in `exchange`, whose oracle is already set. Returns sentences on why its rules may not be the chain's.
    pub(super) fn load(&self, reply: &Reply, exchange: &mut Exchange) -> ToolResult<Vec<String>> {
        exchange.shocks = self.shocks.read(reply)?;
        // Only the index's movement from here on matters, so it starts at zero.
        exchange.funding = Funding { index: I256::ZERO, ..self.funding.read(reply)? };
        self.insurance.read(reply)?.load(exchange);
        for slots in &self.venues {
            *exchange.fees_mut(slots.venue) = slots.fees.rates(reply)?;
            // What was collected only limits a taker's rebate.
            exchange.credit(exchange.contracts.venue(slots.venue), slots.fees.collected(reply)?.unwrap_or_default())?;
            let at_index = exchange.oracle.last_index().ok().map(MarkRange::at);
            let marks = self.marks(reply, slots)?;
            exchange.oracle.marks.extend(marks.into_iter().filter(|(_, range)| Some(*range) != at_index));
        }
        self.load_rules(reply, exchange)
    }

    /// Those of one venue's markets. There are none while the oracle gives no price.
    fn marks(&self, reply: &Reply, venue: &VenueSlots) -> Result<Vec<(Market, MarkRange)>, ViewError> {
        let Some(at_mark) = venue.mark.read(reply)?.map(MarkRange::at) else { return Ok(Vec::new()) };
        if venue.venue == Venue::Perps {
            return Ok(vec![(Market::Perps, at_mark)]);
        }
        let mark = |(&date, &slot)| Ok((Market::Futures(date), read_range(reply, slot)?.unwrap_or(at_mark)));
        self.ranges.iter().map(mark).collect()
    }

    /// An exchange has one set of rules, so it gets those of the older venue.
    fn load_rules(&self, reply: &Reply, exchange: &mut Exchange) -> ToolResult<Vec<String>> {
        let mut has_exposure_views = true;
        for slots in &self.venues {
            let is_present = priced(reply.optional(slots.exposure_view).map(|view| Some(view.is_some())))?;
            has_exposure_views &= is_present != Some(false);
        }
        let deployed = self.versions.read(reply);
        let [perps, futures, ..] = deployed.each_ref().map(Deployed::release);
        let rules_of = |release| Rules::of_venues(release, has_exposure_views);
        exchange.rules = rules_of(perps.into_iter().chain(futures).min());

        let mut doubts: Vec<String> = deployed.iter().filter_map(Deployed::doubt).collect();
        if doubts.is_empty() && rules_of(perps) != rules_of(futures) {
            doubts.push("The venues run versions with different rules, and the older are used for both.".to_owned());
        }
        Ok(doubts)
    }
}

fn read_range(reply: &Reply, slot: ViewSlot<IFutures::getMarkRangeCall>) -> Result<Option<MarkRange>, ViewError> {
    let Some(range) = priced(reply.optional(slot))? else { return Ok(None) };
    Ok(Some(MarkRange { low: slot.narrow(range.low)?, high: slot.narrow(range.high)? }))
}
