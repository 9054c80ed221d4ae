//! What a transaction did that costs gas, and what each part costs.
//!
//! The prices of orders, trades and cancels are fitted to runs of the 6.7 contracts on a local chain. The rest were not
//! measured, and are set high.

use std::collections::BTreeSet;

use crate::compact::CollectTree;
use crate::{Action, Event, Venue};

/// A first trade's price was measured with about this many makers, so only further ones add to it.
const MAKERS_INCLUDED: u64 = 3;
/// Reading one better price, on the way to a new level's place in the book.
const LEVEL_PASSED: u64 = 800;
/// An order placed beside a cancel finds the wallet's and the book's storage already warm.
const REPLACEMENT_DISCOUNT: u64 = 15_000;
const REDUCTION: u64 = 40_000;
const SETTLEMENT: u64 = 120_000;
const SETTLEMENT_PRICE: u64 = 70_000;
/// Each includes a margin check.
const ORDER_LIQUIDATION: u64 = 150_000;
const POSITION_LIQUIDATION: u64 = 500_000;

/// The gas of each step that differs between the venues.
struct Prices {
    /// A transaction that places orders: validation and the margin check.
    placing: u64,
    /// Writing the taker's position and the fee pot for the first time.
    first_trade: u64,
    trade: u64,
    further_maker: u64,
    resting_order: u64,
    cancel: u64,
}

impl Prices {
    fn of(venue: Venue) -> Self {
        match venue {
            Venue::Perps => Self {
                placing: 255_000,
                first_trade: 130_000,
                trade: 96_700,
                further_maker: 54_000,
                resting_order: 241_400,
                cancel: 63_000,
            },
            Venue::Futures => Self {
                placing: 265_000,
                first_trade: 220_000,
                trade: 106_000,
                further_maker: 129_000,
                resting_order: 265_500,
                cancel: 70_700,
            },
        }
    }
}

/// The work that a transaction's events do not show.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Work {
    venue: Option<Venue>,
    base_gas: u64,
    pub orders_rested: u64,
    pub levels_passed: u64,
    pub reductions: u64,
}

impl Work {
    pub(super) fn starting(action: &Action) -> Self {
        let base_gas = match (action, action.venue()) {
            (Action::Approve { .. }, _) => 75_000,
            (Action::Deposit { .. }, _) => 150_000,
            (Action::Withdraw { .. }, _) => 280_000,
            (_, Some(venue)) if !action.intents().is_empty() => Prices::of(venue).placing,
            _ => 90_000,
        };
        Self { venue: action.venue(), base_gas, ..Self::default() }
    }

    pub(super) fn gas(self, events: &[Event]) -> u64 {
        let Work { venue, base_gas, orders_rested, levels_passed, reductions } = self;
        let Some(prices) = venue.map(Prices::of) else { return base_gas };
        let logged = events.iter().map(|event| match event {
            Event::OrderMatched(_) => prices.trade,
            Event::OrderCancelled { .. } => prices.cancel,
            Event::PositionSettled { .. } => SETTLEMENT,
            Event::SettlementPriceRecorded { .. } => SETTLEMENT_PRICE,
            Event::OrderLiquidated { .. } => ORDER_LIQUIDATION,
            Event::PositionLiquidated { .. } => POSITION_LIQUIDATION,
            _ => 0,
        });
        let cancels = events.iter().filter(|event| matches!(event, Event::OrderCancelled { .. })).count() as u64;
        let makers =
            events.iter().filter_map(Event::as_match).map(|trade| trade.maker).collect_tree::<BTreeSet<_>>().len()
                as u64;
        base_gas
            + logged.sum::<u64>()
            + if makers > 0 { prices.first_trade } else { 0 }
            + makers.saturating_sub(MAKERS_INCLUDED) * prices.further_maker
            + orders_rested * prices.resting_order
            + levels_passed * LEVEL_PASSED
            + reductions * REDUCTION
            - cancels.min(orders_rested) * REPLACEMENT_DISCOUNT
    }
}

/// What one more resting order adds to a transaction that trades with it, if its maker is new too.
pub(crate) fn gas_of_further_trade(venue: Venue) -> u64 {
    let prices = Prices::of(venue);
    prices.trade + prices.further_maker
}
