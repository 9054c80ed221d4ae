//! Whether a plan must read the orders inside each level.
//!
//! The chain gives only a level's total, but gas goes by its orders and by their makers. Most plans meet too few for
//! that to matter, which one small query shows.

use hashpower_core::hedge::{Leg, Plan, Request};
use hashpower_core::{Exchange, Market, Quantity, Wide};

use crate::read::subgraphs::venue::{CrowdedLevel, Crowding, crowding};
use crate::read::{Markets, Sweep, SweepLimit};
use crate::{Context, ToolResult};

/// Trades that surely fit in one transaction, with room for a dozen legs. Each new maker costs about one more.
const TRADES_THAT_FIT: u64 = 100;
/// Past this many, the first orders of a level are no longer taken to be of its average size.
const USUAL_ORDERS_IN_A_LEVEL: u32 = 16;
/// Of levels and of makers. That many makers never surely fit, so more need not be counted.
const ROWS_READ: usize = 51;

/// The queues that a plan for a fleet of the same size last needed.
struct QueuesNeeded(Vec<Sweep>);

pub(super) async fn read(cx: &Context) -> ToolResult<Crowding> {
    crowding(cx, ROWS_READ).await
}

/// A guess that saves a crowded plan its second round.
pub(super) fn queues_last_needed(cx: &Context, request: &Request) -> Vec<Sweep> {
    cx.recall::<QueuesNeeded>(memory_key(request)).map(|queues| queues.0.clone()).unwrap_or_default()
}

/// Sweeps that read the queue of each futures leg, or none if the legs surely fit.
pub(super) fn queues_needed(
    cx: &Context,
    request: &Request,
    exchange: &Exchange,
    plan: &Plan,
    crowding: Option<Crowding>,
) -> Vec<Sweep> {
    let roll = plan.roll.iter().flat_map(|roll| &roll.legs);
    let legs: Vec<&Leg> = roll.chain(&plan.legs).filter(|leg| leg.order.market != Market::Perps).collect();
    let Some(crowding) = crowding else {
        if legs.iter().map(|leg| leg.contracts).sum::<i128>() > (TRADES_THAT_FIT / 2).into() {
            cx.warn(
                "The orders in each bid could not be counted, so the legs may need more gas than one transaction has.",
            );
        }
        return Vec::new();
    };
    let orders: u64 = legs.iter().map(|leg| orders_met(exchange, leg, &crowding.levels)).sum();
    let surely_fits = orders + orders.min(crowding.makers.len() as u64) <= TRADES_THAT_FIT;
    // The plan's other sweeps set how deep each book is read.
    let queue = |leg: &&Leg| Sweep {
        markets: Markets::One(leg.order.market, leg.order.quantity.side()),
        limit: SweepLimit::Price(leg.order.price),
        size: Some(Quantity::ZERO),
    };
    let queues: Vec<Sweep> = if surely_fits { Vec::new() } else { legs.iter().map(queue).collect() };
    cx.remember(memory_key(request), QueuesNeeded(queues.clone()));
    queues
}

fn orders_met(exchange: &Exchange, leg: &Leg, crowded: &[CrowdedLevel]) -> u64 {
    // A level that is not listed holds one order or, if the list was cut short, as many as the last that is.
    let unlisted = crowded.get(ROWS_READ - 1).map_or(1, |level| level.order_count);
    let met = exchange.walk(leg.order.market, leg.order.price, leg.order.quantity).map(|(level, taken)| {
        let is_here =
            |row: &&CrowdedLevel| Market::Futures(row.expiration_at) == level.market && row.price == level.price;
        let orders = crowded.iter().find(is_here).map_or(unlisted, |row| row.order_count);
        let in_proportion = (Wide::of(taken.abs()) * orders).div_ceil(level.quantity.abs()).get().unwrap_or(orders);
        let if_all_are_small = orders.min(taken.abs().get().try_into().unwrap_or(u32::MAX));
        u64::from(if orders > USUAL_ORDERS_IN_A_LEVEL { if_all_are_small } else { in_proportion })
    });
    met.sum()
}

fn memory_key(request: &Request) -> Vec<i128> {
    request.fleet.sites.iter().map(|site| site.hashrate.get()).collect()
}
