//! The size at each price. A view gives one at a time, so the prices to ask about are a guess.

use std::collections::{BTreeMap, BTreeSet};

use alloy_sol_types::SolCall;
use hashpower_core::abi::{IFutures, IPerps};
use hashpower_core::compact::CollectTree;
use hashpower_core::{Market, Price, Quantity, Side};

use super::prices::{Prices, PricesSlot};
use crate::Context;
use crate::read::{Batch, Reply, ViewError, ViewSlot};

/// Levels past the wanted depth whose sizes are asked for, since they move up when the top is taken.
pub(super) const SPARE_LEVELS: usize = 4;
/// Empty ticks whose sizes are asked for on each side, in case an order has come to rest there.
const SPARE_TICKS: usize = 32;
/// How far inside the spread those ticks begin.
const TICKS_INSIDE: usize = 10;
/// The same, each way, when only the best level is wanted.
const GLANCE_TICKS: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Level {
    pub price: Price,
    /// Unsigned.
    pub size: Quantity,
}

/// One side of a book, best first.
#[derive(Clone, Debug, Default)]
pub(crate) struct BookSide {
    pub prices: Vec<Price>,
    /// The first of those prices, as far as their sizes are known.
    pub levels: Vec<Level>,
}

/// A book's prices, and the sizes at the ones that were guessed.
#[derive(Debug)]
pub struct BookSlots {
    prices: PricesSlot,
    /// For the bids and for the asks.
    sizes: [BTreeMap<Price, SizeSlot>; 2],
}

#[derive(Clone, Copy, Debug)]
enum SizeSlot {
    Perps(ViewSlot<IPerps::getQuantityAtPriceCall>),
    Futures(ViewSlot<IFutures::getQuantityAtPriceCall>),
}

impl BookSlots {
    /// Lists `listed` prices a side, and asks for the sizes likely to be the best `depths`, given the prices `known`.
    pub(super) fn plan(
        cx: &Context,
        batch: &mut Batch,
        market: Market,
        listed: usize,
        known: &Prices,
        depths: [usize; 2],
    ) -> Self {
        let prices = PricesSlot::plan(cx, batch, market, listed);
        let venue = cx.config().contracts.venue(market.venue());
        let mut plan_side = |side: Side, known: &[Price], depth: usize| {
            let is_bid = side == Side::Buy;
            let mut plan = |price: Price| match market {
                Market::Perps => {
                    SizeSlot::Perps(batch.add(venue, IPerps::getQuantityAtPriceCall::new((price.uint(), is_bid))))
                }
                Market::Futures(expiry) => SizeSlot::Futures(
                    batch.add(venue, IFutures::getQuantityAtPriceCall::new((expiry.uint(), price.uint(), is_bid))),
                ),
            };
            likely_prices(side, known, depth).into_iter().map(|price| (price, plan(price))).collect_tree()
        };
        Self {
            prices,
            sizes: [plan_side(Side::Buy, &known[0], depths[0]), plan_side(Side::Sell, &known[1], depths[1])],
        }
    }

    /// Each side, with its levels down to the first price whose size was not asked for.
    pub(super) fn read(&self, reply: &Reply) -> Result<[BookSide; 2], ViewError> {
        let [bids, asks] = self.prices.read(reply)?;
        let side = |slots: &BTreeMap<Price, SizeSlot>, prices: Vec<Price>| {
            let asked = prices.iter().map_while(|price| Some((*price, *slots.get(price)?)));
            let levels = asked.map(|(price, slot)| Ok(Level { price, size: slot.read(reply)? }));
            Ok(BookSide { levels: levels.collect::<Result<_, ViewError>>()?, prices })
        };
        Ok([side(&self.sizes[0], bids)?, side(&self.sizes[1], asks)?])
    }
}

impl SizeSlot {
    fn read(self, reply: &Reply) -> Result<Quantity, ViewError> {
        match self {
            Self::Perps(slot) => reply.number(slot),
            Self::Futures(slot) => reply.number(slot),
        }
    }
}

impl BookSide {
    /// A side of which every price has its size.
    pub(crate) fn of(levels: Vec<Level>) -> Self {
        Self { prices: levels.iter().map(|level| level.price).collect(), levels }
    }
}

pub(super) fn prices_of(sides: &[BookSide; 2]) -> Prices {
    sides.each_ref().map(|side| side.prices.clone())
}

/// The `known` prices that can reach the top `depth`, and the empty ticks nearest the top.
fn likely_prices(side: Side, known: &[Price], depth: usize) -> BTreeSet<Price> {
    let Some(best) = known.first().filter(|_| depth > 0) else { return BTreeSet::new() };
    // A glance at the top is taken of many books at once, so it hedges against less movement.
    let (spare_levels, inside, spare_ticks) =
        if depth == 1 { (1, GLANCE_TICKS, GLANCE_TICKS * 2) } else { (SPARE_LEVELS, TICKS_INSIDE, SPARE_TICKS) };
    let mut prices: BTreeSet<Price> = known.iter().take(depth + spare_levels).copied().collect_tree();
    let outward = if side == Side::Buy { -i128::from(Price::TICK.get()) } else { i128::from(Price::TICK.get()) };
    let tick = |steps: i128| Price::try_from(i128::from(*best).checked_add(steps * outward)?).ok();
    // No tick beyond the last spare level can be among the best.
    let edge = known.get(depth + SPARE_LEVELS - 1).copied();
    let spares: Vec<Price> = (-(inside as i128)..)
        .take(depth + spare_levels + spare_ticks)
        .filter_map(tick)
        .filter(|price| !prices.contains(price) && edge.is_none_or(|edge| side.opposite().accepts(edge, *price)))
        .take(spare_ticks)
        .collect();
    prices.extend(spares);
    prices
}
