//! What the owner sets and the venues report: fees, shocks, funding, marks and versions.

use std::collections::BTreeMap;

use alloy_primitives::Address;
use alloy_sol_types::SolCall;
use hashpower_core::abi::{IEngine, IFutures, IPerps, IVenue};
use hashpower_core::{Exchange, Expiry, Fees, Funding, MarkRange, Market, Price, Rules, Shocks, Venue};

use crate::read::{Batch, Reply, ViewError, ViewSlot};
use crate::{Context, ToolResult};

#[derive(Debug)]
pub(super) struct ParameterSlots {
    shocks: (ViewSlot<IEngine::imSpotShockCall>, ViewSlot<IEngine::mmSpotShockCall>),
    funding: FundingSlots,
    venues: [VenueSlots; 2],
    ranges: BTreeMap<Expiry, ViewSlot<IFutures::getMarkRangeCall>>,
}

#[derive(Debug)]
struct FundingSlots {
    cap: ViewSlot<IPerps::fundingRateMaxBpsCall>,
    period: ViewSlot<IPerps::fundingPeriodCall>,
    updated_at: ViewSlot<IPerps::lastFundingUpdateTimeCall>,
}

#[derive(Debug)]
struct VenueSlots {
    venue: Venue,
    version: ViewSlot<IVenue::VERSIONCall>,
    exposure_view: ViewSlot<IVenue::getExposureViewCall>,
    mark: ViewSlot<IVenue::getMarketPriceCall>,
    taker_fee: ViewSlot<IVenue::takerFeeBpsCall>,
    maker_fee: ViewSlot<IVenue::makerFeeBpsCall>,
    liquidation_fee: ViewSlot<IVenue::liquidationFeeBpsCall>,
    fee_pot: ViewSlot<IVenue::collectedFeesBalanceCall>,
}

impl ParameterSlots {
    pub(super) fn plan(cx: &Context, batch: &mut Batch, expiries: impl Iterator<Item = Expiry>) -> Self {
        let contracts = &cx.config().contracts;
        Self {
            shocks: (
                batch.add(contracts.engine, IEngine::imSpotShockCall {}),
                batch.add(contracts.engine, IEngine::mmSpotShockCall {}),
            ),
            funding: FundingSlots {
                cap: batch.add(contracts.perps, IPerps::fundingRateMaxBpsCall {}),
                period: batch.add(contracts.perps, IPerps::fundingPeriodCall {}),
                updated_at: batch.add(contracts.perps, IPerps::lastFundingUpdateTimeCall {}),
            },
            venues: Venue::ALL.map(|venue| VenueSlots::plan(batch, venue, contracts.venue(venue))),
            ranges: expiries
                .map(|date| (date, batch.add(contracts.futures, IFutures::getMarkRangeCall::new((date.uint(),)))))
                .collect(),
        }
    }

    pub(super) fn has_mark(&self, expiry: Expiry) -> bool {
        self.ranges.contains_key(&expiry)
    }

    /// Fills in `exchange`, whose oracle is already set, with the rules that the contracts' versions suggest.
    pub(super) fn read(&self, reply: &Reply, exchange: &mut Exchange) -> ToolResult<()> {
        exchange.shocks = Shocks { initial: reply.number(self.shocks.0)?, maintenance: reply.number(self.shocks.1)? };
        // Only the index's movement from here on matters, so it starts at zero.
        exchange.funding = Funding {
            max_rate_bps: reply.number(self.funding.cap)?,
            period: reply.number(self.funding.period)?,
            updated_at: reply.number(self.funding.updated_at)?,
            ..Funding::default()
        };
        exchange.rules = self.rules(reply)?;
        for slots in &self.venues {
            slots.read(reply, exchange)?;
            let Some(mark) = priced(reply.optional(slots.mark))? else { continue };
            let at_mark = MarkRange::at(slots.mark.narrow(mark)?);
            let mut marks = vec![(Market::Perps, at_mark)];
            if slots.venue == Venue::Futures {
                let mark = |(&date, &slot)| Ok((Market::Futures(date), read_range(reply, slot)?.unwrap_or(at_mark)));
                marks = self.ranges.iter().map(mark).collect::<Result<_, ViewError>>()?;
            }
            let at_index = exchange.oracle.last_index().ok().map(MarkRange::at);
            exchange.oracle.marks.extend(marks.into_iter().filter(|(_, range)| Some(*range) != at_index));
        }
        Ok(())
    }

    /// Those of the older venue.
    fn rules(&self, reply: &Reply) -> Result<Rules, ViewError> {
        let (mut releases, mut exposure_views) = (Vec::new(), true);
        for slots in &self.venues {
            releases.extend(reply.optional(slots.version)?.as_deref().and_then(release));
            let has_view = priced(reply.optional(slots.exposure_view).map(|view| Some(view.is_some())))?;
            exposure_views &= has_view != Some(false);
        }
        Ok(Rules::of_venues(releases.into_iter().min(), exposure_views))
    }
}

impl VenueSlots {
    fn plan(batch: &mut Batch, venue: Venue, to: Address) -> Self {
        Self {
            venue,
            version: batch.add(to, IVenue::VERSIONCall {}),
            exposure_view: batch.add(to, IVenue::getExposureViewCall { user: Address::ZERO }),
            mark: batch.add(to, IVenue::getMarketPriceCall {}),
            taker_fee: batch.add(to, IVenue::takerFeeBpsCall {}),
            maker_fee: batch.add(to, IVenue::makerFeeBpsCall {}),
            liquidation_fee: batch.add(to, IVenue::liquidationFeeBpsCall {}),
            fee_pot: batch.add(to, IVenue::collectedFeesBalanceCall {}),
        }
    }

    fn read(&self, reply: &Reply, exchange: &mut Exchange) -> ToolResult<()> {
        *exchange.fees_mut(self.venue) = Fees {
            taker_bps: reply.get(self.taker_fee)?,
            maker_bps: reply.get(self.maker_fee)?,
            liquidation_bps: reply.optional(self.liquidation_fee)?.unwrap_or_default(),
            ..Fees::default()
        };
        // The pot only limits a taker's rebate.
        if let Some(pot) = reply.optional(self.fee_pot)? {
            exchange.credit(exchange.contracts.venue(self.venue), self.fee_pot.narrow(pot)?)?;
        }
        Ok(())
    }
}

fn read_range(reply: &Reply, slot: ViewSlot<IFutures::getMarkRangeCall>) -> Result<Option<MarkRange>, ViewError> {
    let range = priced(reply.optional(slot))?;
    range
        .map(|range| Ok(MarkRange { low: slot.narrow::<Price, _>(range.low)?, high: slot.narrow(range.high)? }))
        .transpose()
}

/// `None` also for a view that the oracle's state keeps from answering.
pub(super) fn priced<T>(answer: Result<Option<T>, ViewError>) -> Result<Option<T>, ViewError> {
    match answer {
        Err(error) if error.revert().is_some_and(|revert| revert.is_oracle_fault()) => Ok(None),
        answer => answer,
    }
}

fn release(version: &str) -> Option<(u32, u32)> {
    let mut parts = version.split('.').map(str::parse);
    parts.next()?.ok().zip(parts.next()?.ok())
}
