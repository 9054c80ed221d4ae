//! The one thing that a leg should do now.

use std::fmt;

use alloy_primitives::Address;

use super::Leg;
use super::prices::Prices;
use crate::{Action, Exchange, Intent, Order, Overflow, Price, Quantity, Revert, Side, TimeInForce, Usdc, Wide, plan};

/// A resting order that gives away more than this is moved at once, before somebody takes it.
const STALE_BPS: i64 = 25;
/// One that asks this much too much is moved at once too.
const LEFT_BEHIND_BPS: i64 = 100;
/// One that asks this much too much only misses trades, so it is moved when its turn comes.
const LAGGING_BPS: i64 = 10;
/// How many such turns a leg has in all, which bounds the gas that it spends on them.
const TURNS: u64 = 200;

/// What a leg should do now.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Move {
    /// Send this, and ask again once it is mined.
    Send(Action),
    /// Nothing, until the market or the time has moved.
    Wait(Wait),
    /// It has no order resting, and what is left is too small for one.
    Done,
}

/// What a leg is waiting for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Wait {
    /// Its order rests, and it is not behind its schedule.
    OnSchedule(Order),
    /// Its order rests, and nothing is offered at `reach` or better.
    NothingOffered {
        /// The resting order.
        order: Order,
        /// The limit that it would take at now.
        reach: Price,
    },
    /// Its order rests, and it could take only by crossing another order of the wallet.
    OwnOrderInTheWay(Order),
    /// Its bounds leave no room for an order.
    NoRoom,
}

impl fmt::Display for Wait {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rests = |order: &Order| {
            let size = order.market.venue().contracts(order.quantity.abs());
            format!(
                "Its order to {} {size} of {} rests at {}",
                order.quantity.side(),
                order.market,
                order.price.dollars()
            )
        };
        match self {
            Self::OnSchedule(order) => write!(formatter, "{}, and it is on schedule.", rests(order)),
            Self::NothingOffered { order, reach } => {
                let others = if order.quantity.side() == Side::Sell { "buyers" } else { "sellers" };
                write!(formatter, "{}, and it waits for {others} at {} or better.", rests(order), reach.dollars())
            }
            Self::OwnOrderInTheWay(order) => {
                write!(formatter, "{}, and it cannot take without crossing the wallet's own order.", rests(order))
            }
            Self::NoRoom => formatter.write_str("It waits for room under max_order_usdc and max_daily_usdc."),
        }
    }
}

/// The next move of `leg`, whose resting orders are `own`.
///
/// The exchange must hold what the other side offers up to the worst price, and the best order of anyone else on the
/// leg's own side. An order may fill just before its cancel lands, so a new one never counts on what it replaces.
pub fn next(exchange: &Exchange, wallet: Address, leg: &Leg, own: &[Order]) -> Result<Move, Revert> {
    decide(exchange, wallet, leg, own, true)
}

/// As [`next`], for a leg that may not take just now.
pub fn next_resting(exchange: &Exchange, wallet: Address, leg: &Leg, own: &[Order]) -> Result<Move, Revert> {
    decide(exchange, wallet, leg, own, false)
}

fn decide(exchange: &Exchange, wallet: Address, leg: &Leg, own: &[Order], may_take: bool) -> Result<Move, Revert> {
    let prices = Prices::of(exchange, wallet, leg)?;
    let left = leg.left()?;
    let resting: Quantity = own.iter().map(|order| Wide::of(order.quantity.abs())).sum::<Wide>().get()?;
    let withdraw = |otherwise| plan::cancel(own).into_iter().next().map_or(otherwise, Move::Send);
    if resting > left || (own.is_empty() && left < leg.least_size(prices.rest)?) {
        return Ok(withdraw(Move::Done));
    }
    let room = left.checked_sub(resting)?;
    let order = |price, size: Quantity, time_in_force| Intent {
        market: leg.market,
        price,
        quantity: size.on(leg.side()),
        time_in_force,
    };

    let is_behind = may_take && leg.behind(exchange.now)? >= leg.display.min(left);
    let wanted = if may_take { worth_taking(exchange, leg, &prices, is_behind)? } else { Quantity::ZERO };
    let least = leg.least_size(prices.reach)?;
    if wanted.min(room) >= least {
        return Ok(Move::Send(Action::Place(order(prices.reach, wanted.min(room), TimeInForce::Ioc))));
    }
    if wanted >= least {
        return Ok(withdraw(Move::Wait(Wait::NoRoom)));
    }

    if let [kept] = *own
        && !should_move(exchange, leg, &prices, &kept)?
    {
        let is_blocked = prices.furthest != leg.bounds.worst && prices.reach == prices.furthest;
        return Ok(Move::Wait(match (is_behind, is_blocked) {
            (false, _) => Wait::OnSchedule(kept),
            (true, true) => Wait::OwnOrderInTheWay(kept),
            (true, false) if offered(exchange, leg, prices.reach)? >= least => Wait::NoRoom,
            (true, false) => Wait::NothingOffered { order: kept, reach: prices.reach },
        }));
    }
    let size = size_to_rest(leg, own, prices.rest)?;
    if size > room || size < leg.least_size(prices.rest)? {
        return Ok(withdraw(Move::Wait(Wait::NoRoom)));
    }
    let intent = order(prices.rest, size, TimeInForce::Gtc);
    if own.is_empty() {
        return Ok(Move::Send(Action::Place(intent)));
    }
    let cancels = own.iter().map(|order| order.id).collect();
    Ok(Move::Send(Action::Update { venue: leg.market.venue(), cancels, reductions: Vec::new(), intents: vec![intent] }))
}

/// What the schedule lacks. Where the book could not fill the rest anyway, waiting saves nothing, so all that is offered.
fn worth_taking(exchange: &Exchange, leg: &Leg, prices: &Prices, is_behind: bool) -> Result<Quantity, Overflow> {
    let left = leg.left()?;
    let is_scarce = offered(exchange, leg, prices.furthest)? < left;
    let lacking = if is_behind { leg.behind(exchange.now)? } else { Quantity::ZERO };
    let wanted = if is_scarce { left } else { lacking };
    // A sale counts at what it would fetch, and a purchase at its limit.
    let affordable = leg.size_worth(leg.bounds.most, prices.anchor.max(prices.reach))?;
    Ok(wanted.min(offered(exchange, leg, prices.reach)?).min(affordable))
}

/// How much of what is left could trade at once within `limit`.
fn offered(exchange: &Exchange, leg: &Leg, limit: Price) -> Result<Quantity, Overflow> {
    let met = exchange.walk(leg.market, limit, leg.left()?.on(leg.side()));
    met.map(|(_, size)| Wide::of(size.abs())).sum::<Wide>().get()
}

/// The display, as far as the bounds allow. It leaves no remainder that is too small for an order.
fn size_to_rest(leg: &Leg, own: &[Order], price: Price) -> Result<Quantity, Overflow> {
    let left = leg.left()?;
    let least = leg.least_size(price)?;
    let shown = leg.display.max(least).min(left);
    let shown = if left.checked_sub(shown)? < least { left } else { shown };
    let mut freed = Usdc::ZERO;
    for order in own {
        freed = freed.checked_add(leg.market.venue().value(order.price, order.quantity.abs())?)?;
    }
    Ok(shown.min(leg.size_worth(leg.bounds.most.max(freed), price)?))
}

fn should_move(exchange: &Exchange, leg: &Leg, prices: &Prices, order: &Order) -> Result<bool, Overflow> {
    let side = leg.side();
    if order.quantity.opposes(leg.size) || !side.accepts(leg.bounds.worst, order.price) {
        return Ok(true);
    }
    let above = order.price.bps_above(prices.rest)?;
    let asks_more = if side == Side::Sell { above } else { above.saturating_neg() };
    let turn = leg.ends.seconds_since(leg.starts) / TURNS;
    let has_turn = leg.last_sent.is_none_or(|sent| exchange.now.seconds_since(sent) >= turn);
    Ok(!(-STALE_BPS..=LEFT_BEHIND_BPS).contains(&asks_more) || (asks_more > LAGGING_BPS && has_turn))
}
