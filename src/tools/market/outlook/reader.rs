//! Everything that an outlook reads from the chain, in one Multicall.

use alloy_primitives::U256;
use hashpower_core::abi::IBitcoinFeed;
use hashpower_core::{Expiry, Market, Shocks};

use crate::read::{
    Batch, Conditions, ConditionsReader, ConditionsSlots, ExpiriesSlot, Listed, PricesSlot, Quote, Reader, Reply,
    ShockSlots, ViewError, ViewSlot,
};
use crate::tools::market::funding::RateSlots;
use crate::{Context, ToolResult};

#[derive(Debug)]
pub(super) struct OutlookReader {
    conditions: ConditionsReader,
    /// A guess, until a reply lists the same dates.
    tradable: Vec<Expiry>,
}

/// The views that are read from the final reply.
pub(super) struct Views {
    pub(super) perpetual: RateSlots,
    futures: Vec<(Expiry, PricesSlot)>,
    difficulty: ViewSlot<IBitcoinFeed::difficultyCall>,
    shocks: ShockSlots,
}

impl OutlookReader {
    pub(super) fn new(cx: &Context) -> Self {
        Self { conditions: ConditionsReader::new(cx).with_bitcoin(), tradable: Listed::guess(cx).0 }
    }
}

impl Reader for OutlookReader {
    type Slots = (ConditionsSlots, ExpiriesSlot, Views);
    type Output = (Conditions, Views);

    fn plan(&self, cx: &Context, batch: &mut Batch) -> Self::Slots {
        let best = |&expiry: &Expiry| (expiry, PricesSlot::plan(cx, batch, Market::Futures(expiry), 1));
        let views = Views {
            futures: self.tradable.iter().map(best).collect(),
            perpetual: RateSlots::plan(cx, batch),
            difficulty: batch.add(self.conditions.btc_feed(), IBitcoinFeed::difficultyCall {}),
            shocks: ShockSlots::plan(cx, batch),
        };
        (self.conditions.plan(cx, batch), Listed::plan(cx, batch), views)
    }

    fn read(&mut self, cx: &Context, slots: Self::Slots, reply: &Reply) -> ToolResult<Option<Self::Output>> {
        let (conditions, dates, views) = slots;
        let conditions = self.conditions.read(cx, conditions, reply)?;
        let tradable = dates.read(cx, reply)?.tradable(reply.head.time).collect();
        let planned = std::mem::replace(&mut self.tradable, tradable);
        Ok(conditions.filter(|_| planned == self.tradable).map(|conditions| (conditions, views)))
    }
}

impl Views {
    /// Each tradable expiry's best prices, earliest first.
    pub(super) fn futures(&self, reply: &Reply) -> Result<Vec<(Expiry, Quote)>, ViewError> {
        self.futures.iter().map(|(expiry, slot)| Ok((*expiry, slot.quote(reply)?))).collect()
    }

    pub(super) fn difficulty(&self, reply: &Reply) -> Result<U256, ViewError> {
        reply.get(self.difficulty)
    }

    pub(super) fn shocks(&self, reply: &Reply) -> Result<Shocks, ViewError> {
        self.shocks.read(reply)
    }
}
