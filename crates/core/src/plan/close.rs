//! Closing positions in an order that margin allows.

use alloy_primitives::Address;

use super::sizing::trial_of;
use super::{cancel, crosses, deposit_needed, largest_quantity};
use crate::compact::sort;
use crate::gas::{self, Split};
use crate::{
    Action, BPS, Exchange, Execution, Intent, Market, Order, Price, Quantity, Revert, Side, TimeInForce, Usdc, Venue,
    Wide,
};

/// A hedge with little spare margin unwinds in alternating slices. Past this many, a deposit is the better advice.
const MAX_SLICES: usize = 16;
/// The most gas to spend on one settlement, which is enough to settle some forty losers ahead of the wallet.
pub const SETTLEMENT_GAS: u64 = 5_000_000;

/// Which markets a request is about.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Scope {
    /// Every market.
    Account,
    /// The perpetual, or every future.
    Venue(Venue),
    /// One book.
    Market(Market),
}

impl Scope {
    /// Whether `market` is among these.
    pub fn covers(self, market: Market) -> bool {
        match self {
            Self::Account => true,
            Self::Venue(venue) => market.venue() == venue,
            Self::Market(only) => market == only,
        }
    }
}

/// What to close.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct CloseRequest {
    /// Where the positions are.
    pub scope: Scope,
    /// The share of each position to close, rounded down. Closing all also cancels every order in scope.
    pub fraction_bps: u16,
}

/// The transactions that close, and what they leave.
#[derive(Debug, Clone)]
pub struct ClosePlan {
    /// Cancels, then settlement, then IOC orders. Each fits under the cap on gas, and succeeds after those before it.
    pub steps: Vec<Action>,
    /// The exchange once every step has run.
    pub after: Exchange,
    /// What was to be closed and is not, signed like the position.
    pub unclosed: Vec<(Market, Quantity)>,
    /// The whole order wanted in each live market that has a limit price.
    pub legs: Vec<Intent>,
    /// Where the share asked for rounds down to nothing.
    pub too_small: Vec<Market>,
    /// The deposit with which margin would no longer be in the way.
    pub deposit_needed: Option<Usdc>,
    /// A halt or an oracle fault that blocks settlement or the orders.
    pub blocked_by: Option<Revert>,
}

/// Plans a close that never flips a position.
///
/// `limit` gives the worst price for closing on a side of a market, or `None` if there is none. It sees the books
/// without the wallet's orders in scope.
///
/// Gas is judged by the orders that `exchange` holds, so load each level as its real queue. Other holders of a matured
/// future that are loaded are settled first where the wallet's gain needs their losses.
pub fn close(
    exchange: &Exchange,
    wallet: Address,
    request: CloseRequest,
    limit: impl Fn(&Exchange, Market, Side) -> Option<Price>,
) -> Result<ClosePlan, Revert> {
    let in_scope: Vec<&Order> = exchange.orders_of(wallet).filter(|order| request.scope.covers(order.market)).collect();
    let mut cleared = Walk::from(exchange, wallet);
    cleared.take_all(cancel(in_scope.iter().copied()))?;

    // The size that each position should have afterwards.
    let mut goals = Vec::new();
    let mut legs = Vec::new();
    let mut matured = Vec::new();
    let mut too_small = Vec::new();
    for (market, position) in exchange.account(wallet).positions().filter(|(market, _)| request.scope.covers(*market)) {
        let held = position.quantity;
        if let Some(expiry) = market.expiry().filter(|expiry| expiry.has_passed(exchange.now)) {
            let mark = exchange.position_mark(market, held.side());
            matured.push((mark.and_then(|mark| Ok(position.pnl_at(Venue::Futures, mark)?)).ok(), expiry));
            goals.push((market, Quantity::ZERO));
            continue;
        }
        let quantity: Quantity = (-Wide::of(held) * request.fraction_bps / BPS).get()?;
        goals.push((market, held.checked_add(quantity)?));
        if quantity.is_zero() {
            too_small.push(market);
        } else if let Some(price) = limit(&cleared.state, market, quantity.side()) {
            legs.push(Intent { market, price, quantity, time_in_force: TimeInForce::Ioc });
        }
    }

    let mut walk = cleared;
    if i128::from(request.fraction_bps) < BPS {
        walk = Walk::from(exchange, wallet);
        walk.take_all(cancel(in_scope.into_iter().filter(|order| is_in_the_way(exchange, order, &legs))))?;
    }
    let mut blocked_by = None;
    // Losses go first, since they fill the fund that pays the gains.
    sort(&mut matured);
    for (_, expiry) in matured {
        let settlement = walk.state.settlement_for(wallet, expiry, SETTLEMENT_GAS);
        blocked_by = settlement.and_then(|settlement| walk.take_all([settlement.action])).err().or(blocked_by);
    }
    let has_live_goal =
        goals.iter().any(|(market, _)| market.expiry().is_none_or(|date| !date.has_passed(exchange.now)));
    let trading = if exchange.vault.halted { Err(Revert::TradingHalted) } else { exchange.index().map(drop) };
    let mut deposit = None;
    match trading {
        Ok(()) => deposit = walk.trade(&legs)?,
        Err(revert) if has_live_goal => blocked_by = Some(revert),
        Err(_) => {}
    }

    let mut unclosed = Vec::new();
    for (market, goal) in goals {
        let left = walk.state.account(wallet).position(market).quantity.checked_sub(goal)?;
        unclosed.extend((!left.is_zero()).then_some((market, left)));
    }
    Ok(ClosePlan {
        steps: walk.steps,
        after: walk.state,
        unclosed,
        legs,
        too_small,
        deposit_needed: deposit,
        blocked_by,
    })
}

/// Whether a leg would cross this order, or leave too little position for the orders on its side, which could flip it.
fn is_in_the_way(exchange: &Exchange, order: &Order, legs: &[Intent]) -> bool {
    legs.iter().filter(|leg| leg.market == order.market).any(|leg| {
        if order.quantity.opposes(leg.quantity) {
            crosses(leg, *order)
        } else {
            !exchange.account(order.owner).is_reducing(leg.market, leg.quantity)
        }
    })
}

/// The steps taken so far, where they lead, and the legs still to trade.
#[derive(Clone)]
struct Walk {
    wallet: Address,
    state: Exchange,
    steps: Vec<Action>,
    legs: Vec<Intent>,
}

impl Walk {
    fn from(exchange: &Exchange, wallet: Address) -> Self {
        Self { wallet, state: exchange.clone(), steps: Vec::new(), legs: Vec::new() }
    }

    fn take_all(&mut self, actions: impl IntoIterator<Item = Action>) -> Result<(), Revert> {
        for action in actions {
            self.state.apply(self.wallet, &action)?;
            for done in action.intents() {
                for leg in self.legs.iter_mut().filter(|leg| leg.market == done.market) {
                    leg.quantity = leg.quantity.checked_sub(done.quantity)?;
                }
            }
            self.legs.retain(|leg| !leg.quantity.is_zero());
            self.steps.push(action);
        }
        Ok(())
    }

    /// Trades what the books hold of `legs`. If margin forbids, it takes only the legs that do not raise the
    /// requirement, and returns the deposit needed for the rest.
    fn trade(&mut self, legs: &[Intent]) -> Result<Option<Usdc>, Revert> {
        for leg in legs {
            let quantity = self.state.simulate(self.wallet, leg.market, leg.price, leg.quantity)?.filled;
            self.legs.extend((!quantity.is_zero()).then_some(Intent { quantity, ..*leg }));
        }
        let mut whole = self.clone();
        for _ in 0..=MAX_SLICES {
            whole.take_whole_legs(|_| true)?;
            if whole.legs.is_empty() {
                *self = whole;
                return Ok(None);
            }
            let Some(slice) = whole.widest_slice()? else { break };
            whole.take_all([Action::Place(slice)])?;
        }
        // The owner may deposit before these steps or after them, so the amount must serve both ways.
        let before = self.deposit_for_legs()?;
        let initial = self.state.margins(self.wallet)?.initial;
        self.take_whole_legs(|run| run.checked_margins.is_some_and(|margins| margins.initial <= initial))?;
        Ok(before.max(self.deposit_for_legs()?))
    }

    /// As much of `action` as one transaction has gas for, and its run.
    fn first_transaction(&self, action: Action) -> Option<(Action, Execution)> {
        let execution = self.state.attempt(self.wallet, &action);
        if gas::limit(execution.gas(), &action) < gas::TRANSACTION_CAP {
            return Some((action, execution));
        }
        let first = match gas::split(&self.state, self.wallet, &action) {
            Split::Whole => return Some((action, execution)),
            Split::Parts(parts) => parts.into_iter().next()?,
            Split::TooLarge { .. } => return None,
        };
        let execution = self.state.attempt(self.wallet, &first);
        Some((first, execution))
    }

    /// Takes whole legs while any passes, the one that leaves most spare margin first. Gas may cut a leg into several.
    fn take_whole_legs(&mut self, acceptable: impl Fn(&Execution) -> bool) -> Result<(), Revert> {
        loop {
            // Expiries net against each other, so a spread may close together where neither leg can alone.
            let futures: Vec<Intent> = self.legs.iter().filter(|leg| leg.market != Market::Perps).copied().collect();
            let together =
                (futures.len() > 1).then_some(Action::PlaceBatch { venue: Venue::Futures, intents: futures });
            let passing = self.legs.iter().copied().map(Action::Place).chain(together).filter_map(|action| {
                let (action, execution) = self.first_transaction(action)?;
                (execution.verdict.is_ok() && acceptable(&execution)).then(|| (trial_of(&execution).slack, action))
            });
            let Some((_, action)) = passing.max_by_key(|(slack, _)| *slack) else { return Ok(()) };
            self.take_all([action])?;
        }
    }

    /// The most valuable part of a leg that passes, less a tenth so that it still passes a few seconds later.
    fn widest_slice(&self) -> Result<Option<Intent>, Revert> {
        let mut slices = Vec::new();
        for leg in &self.legs {
            let largest = largest_quantity(&self.state, self.wallet, leg)?;
            let slice = Intent { quantity: (Wide::of(largest) - Wide::of(largest) / 10).get()?, ..*leg };
            if self.state.attempt(self.wallet, &Action::Place(slice)).verdict.is_ok() {
                slices.push((leg.market.venue().value(leg.price, slice.quantity.abs())?, slice));
            }
        }
        Ok(slices.into_iter().max_by_key(|(value, _)| *value).map(|(_, slice)| slice))
    }

    fn deposit_for_legs(&self) -> Result<Option<Usdc>, Revert> {
        let mut funded = Self { steps: Vec::new(), ..self.clone() };
        funded.state.credit(self.wallet, Usdc::AMPLE)?;
        funded.take_whole_legs(|_| true)?;
        deposit_needed(&self.state, self.wallet, &funded.steps)
    }
}
