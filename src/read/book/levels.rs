//! One market's book. A view lists its prices, and another gives the size at one price.

use std::collections::{BTreeMap, BTreeSet};

use alloy_primitives::U256;
use alloy_sol_types::SolCall;
use hashpower_core::abi::{IFutures, IPerps};
use hashpower_core::{Market, Price, Quantity, Side, Venue};

use crate::read::{Batch, Reader, Reply, ViewError, ViewSlot};
use crate::{Context, ToolResult};

/// Levels past the wanted depth whose sizes are asked for, since they move up when the top is taken.
const SPARE_LEVELS: usize = 4;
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
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Ladder {
    pub levels: Vec<Level>,
    /// The next few prices. It is empty only if `levels` is the whole side.
    pub deeper: Vec<Price>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Depth {
    pub market: Market,
    pub bids: Ladder,
    pub asks: Ladder,
}

/// A book's best prices.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Quote {
    pub bid: Option<Price>,
    pub ask: Option<Price>,
}

impl Depth {
    pub fn quote(&self) -> Quote {
        let best = |ladder: &Ladder| ladder.levels.first().map(|level| level.price).or(ladder.deeper.first().copied());
        Quote { bid: best(&self.bids), ask: best(&self.asks) }
    }
}

impl Quote {
    /// Rounded down, and only if both sides are quoted.
    pub fn mid(self) -> Option<Price> {
        Some(Price::new(self.bid?.get().midpoint(self.ask?.get())))
    }

    pub fn spread(self) -> Option<Price> {
        self.ask?.get().checked_sub(self.bid?.get()).map(Price::new)
    }
}

/// A book's prices without their sizes, which takes no guess.
#[derive(Clone, Copy, Debug)]
pub enum PricesSlot {
    Perps(ViewSlot<IPerps::getOrderBookPricesCall>),
    Futures(ViewSlot<IFutures::getOrderBookPricesCall>),
}

impl PricesSlot {
    pub fn plan(cx: &Context, batch: &mut Batch, market: Market, levels: usize) -> Self {
        let (venue, max_levels) = (cx.config().contracts.venue(market.venue()), U256::from(levels));
        match market {
            Market::Perps => Self::Perps(batch.add(venue, IPerps::getOrderBookPricesCall::new((max_levels,)))),
            Market::Futures(expiry) => {
                Self::Futures(batch.add(venue, IFutures::getOrderBookPricesCall::new((expiry.uint(), max_levels))))
            }
        }
    }

    pub fn quote(self, reply: &Reply) -> Result<Quote, ViewError> {
        let [bids, asks] = self.read(reply)?;
        Ok(Quote { bid: bids.first().copied(), ask: asks.first().copied() })
    }

    pub fn read(self, reply: &Reply) -> Result<Prices, ViewError> {
        let (sides, malformed) = match self {
            Self::Perps(slot) => (reply.get(slot).map(|book| [book.bids, book.asks])?, slot.malformed()),
            Self::Futures(slot) => (reply.get(slot).map(|book| [book.bids, book.asks])?, slot.malformed()),
        };
        let is_sorted = sides[0].is_sorted_by(|a, b| a > b) && sides[1].is_sorted_by(|a, b| a < b);
        // Early contracts have no price ceiling, and one ask above $18 trillion must not make a book unreadable.
        let prices = sides.map(|side| side.into_iter().filter_map(|price| Price::try_from(price).ok()).collect());
        if is_sorted { Ok(prices) } else { Err(malformed) }
    }
}

/// Bids and then asks, each best first.
pub type Prices = [Vec<Price>; 2];

#[derive(Debug, Default)]
struct Remembered {
    /// The guess that last held, and when it was first used.
    held: Prices,
    since_ms: u64,
    latest: Prices,
}

/// Reads the best `depth` levels of each side.
#[derive(Debug)]
pub struct BookReader {
    market: Market,
    /// Of the bids and of the asks.
    depths: [usize; 2],
    guess: Prices,
    guessed_at_ms: u64,
}

#[derive(Debug)]
pub struct BookSlots {
    prices: PricesSlot,
    sizes: [BTreeMap<Price, SizeSlot>; 2],
}

#[derive(Clone, Copy, Debug)]
enum SizeSlot {
    Perps(ViewSlot<IPerps::getQuantityAtPriceCall>),
    Futures(ViewSlot<IFutures::getQuantityAtPriceCall>),
}

impl BookReader {
    /// Guesses are remembered by market and depth, so keep to a few depths.
    pub fn new(cx: &Context, market: Market, depth: usize) -> Self {
        Self::with_depths(cx, market, [depth; 2])
    }

    /// With a depth for the bids and another for the asks. A side of depth zero has only `deeper` prices.
    pub fn with_depths(cx: &Context, market: Market, depths: [usize; 2]) -> Self {
        let (depths, now_ms) = (depths.map(|depth| depth.min(Venue::MAX_LEVELS)), cx.host().now_ms());
        let (guess, guessed_at_ms) = match cx.recall::<Remembered>((market, depths)) {
            // Only equal requests share a reply, so a guess that held is repeated for as long as replies are shared.
            Some(last) if now_ms.saturating_sub(last.since_ms) < cx.config().share_ms => {
                (last.held.clone(), last.since_ms)
            }
            Some(last) => (last.latest.clone(), now_ms),
            None => (Prices::default(), now_ms),
        };
        Self { market, depths, guess, guessed_at_ms }
    }

    pub fn market(&self) -> Market {
        self.market
    }

    /// Takes the guess from elsewhere, such as a subgraph. Each side is best first.
    pub fn suggest(&mut self, bids: Vec<Price>, asks: Vec<Price>) {
        self.guess = [bids, asks];
    }

    fn plan_sizes(
        &self,
        cx: &Context,
        batch: &mut Batch,
        side: Side,
        known: &[Price],
        depth: usize,
    ) -> BTreeMap<Price, SizeSlot> {
        let (venue, is_bid) = (cx.config().contracts.venue(self.market.venue()), side == Side::Buy);
        let mut plan = |price: Price| match self.market {
            Market::Perps => {
                SizeSlot::Perps(batch.add(venue, IPerps::getQuantityAtPriceCall::new((price.uint(), is_bid))))
            }
            Market::Futures(expiry) => SizeSlot::Futures(
                batch.add(venue, IFutures::getQuantityAtPriceCall::new((expiry.uint(), price.uint(), is_bid))),
            ),
        };
        likely_prices(side, known, depth).into_iter().map(|price| (price, plan(price))).collect()
    }

    /// `None` if a size was not asked for.
    fn ladder(
        depth: usize,
        prices: &[Price],
        sizes: &BTreeMap<Price, SizeSlot>,
        reply: &Reply,
    ) -> ToolResult<Option<Ladder>> {
        let mut levels = Vec::with_capacity(depth);
        for &price in prices.iter().take(depth) {
            let size = match sizes.get(&price) {
                Some(SizeSlot::Perps(slot)) => reply.number(*slot)?,
                Some(SizeSlot::Futures(slot)) => reply.number(*slot)?,
                None => return Ok(None),
            };
            levels.push(Level { price, size });
        }
        Ok(Some(Ladder { levels, deeper: prices.iter().skip(depth).take(SPARE_LEVELS).copied().collect() }))
    }
}

impl Reader for BookReader {
    type Slots = BookSlots;
    type Output = Depth;

    fn plan(&self, cx: &Context, batch: &mut Batch) -> BookSlots {
        let ([bids, asks], [bid_depth, ask_depth]) = (&self.guess, self.depths);
        let depth = bid_depth.max(ask_depth);
        BookSlots {
            prices: PricesSlot::plan(cx, batch, self.market, depth + SPARE_LEVELS),
            sizes: [
                self.plan_sizes(cx, batch, Side::Buy, bids, bid_depth),
                self.plan_sizes(cx, batch, Side::Sell, asks, ask_depth),
            ],
        }
    }

    fn read(&mut self, cx: &Context, slots: BookSlots, reply: &Reply) -> ToolResult<Option<Depth>> {
        let latest = slots.prices.read(reply)?;
        let bids = Self::ladder(self.depths[0], &latest[0], &slots.sizes[0], reply)?;
        let asks = Self::ladder(self.depths[1], &latest[1], &slots.sizes[1], reply)?;
        let depth = bids.zip(asks).map(|(bids, asks)| Depth { market: self.market, bids, asks });
        if depth.is_none() {
            (self.guess, self.guessed_at_ms) = (latest.clone(), cx.host().now_ms());
        }
        let remembered = Remembered { held: self.guess.clone(), since_ms: self.guessed_at_ms, latest };
        cx.remember((self.market, self.depths), remembered);
        Ok(depth)
    }
}

/// The `known` prices that can reach the top `depth`, and the empty ticks nearest the top.
fn likely_prices(side: Side, known: &[Price], depth: usize) -> BTreeSet<Price> {
    let Some(best) = known.first().filter(|_| depth > 0) else { return BTreeSet::new() };
    // A glance at the top is taken of many books at once, so it hedges against less movement.
    let (spare_levels, inside, spare_ticks) =
        if depth == 1 { (1, GLANCE_TICKS, GLANCE_TICKS * 2) } else { (SPARE_LEVELS, TICKS_INSIDE, SPARE_TICKS) };
    let mut prices: BTreeSet<Price> = known.iter().take(depth + spare_levels).copied().collect();
    let outward = if side == Side::Buy { -i128::from(Price::TICK.get()) } else { i128::from(Price::TICK.get()) };
    let tick = |steps: i128| Price::try_from(i128::from(best.get()) + steps * outward).ok();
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
