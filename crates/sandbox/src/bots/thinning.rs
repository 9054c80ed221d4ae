//! What is worth keeping of the bots' past, which on a moving market is nearly all of the chain.
//!
//! The subgraphs are indexed again from what is left, so an order's logs stay or go together.

use std::collections::{BTreeMap, HashSet};

use alloy_primitives::Address;
use hashpower_core::{Event, INSURANCE_FUND, Movement, OrderId, Venue};

use super::{KEEPER, is_bot, traders};
use crate::chain::Mined;
use crate::clock::HOUR;
use crate::contracts::{Emitted, World, is_contract};

/// This many of the newest trades, rounds and funding updates stay.
const NEWEST: usize = 1_000;

/// A log's block, and its index there.
type Place = (u64, u32);

/// Leaves everything from `whole_from` on, everything that touches someone's wallet, and the market in outline.
pub(crate) fn thin(history: &mut Vec<Mined>, world: &World, whole_from: u64) {
    let stays_whole = |mined: &Mined| mined.block >= whole_from || !is_upkeep(mined, world.owner);
    let outline = outline(history);
    let is_wanted = |place: Place, log: &Emitted| outline.contains(&place) || concerns_a_wallet(log);

    let resting = traders().flat_map(|trader| world.exchange.orders_of(trader));
    let mut orders: HashSet<_> = resting.map(|order| (order.market.venue(), order.id)).collect();
    for mined in history.iter() {
        let mut incoming = None;
        for (index, log) in mined.indexed_logs() {
            if let Emitted::Exchange(Event::OrderCreated(_)) = log {
                incoming = order_of(log);
            }
            if stays_whole(mined) || is_wanted((mined.block, index), log) {
                orders.extend(order_of(log));
                if let Emitted::Exchange(Event::OrderMatched(trade)) = log {
                    orders.extend(incoming.into_iter().chain([(trade.market.venue(), trade.maker_order)]));
                }
            }
        }
    }

    history.retain_mut(|mined| {
        if stays_whole(mined) {
            return true;
        }
        let block = mined.block;
        mined.keep_only(|index, log| {
            is_wanted((block, index), log) || order_of(log).is_some_and(|order| orders.contains(&order))
        });
        mined.movements.retain(pays_a_wallet);
        !mined.logs().is_empty()
    });
}

/// Whether the sandbox sent it. The owner may be someone's wallet too, but its settings leave no logs.
fn is_upkeep(mined: &Mined, owner: Address) -> bool {
    let sender = mined.transaction.signer();
    let is_setting = sender == owner && mined.verdict.as_ref().is_ok_and(Vec::is_empty) && !mined.is_transfer();
    !mined.is_signed() && (is_bot(sender) || sender == KEEPER || is_setting)
}

fn concerns_a_wallet(log: &Emitted) -> bool {
    let Emitted::Exchange(event) = log else { return matches!(log, Emitted::Token(_)) };
    match *event {
        Event::OrderCreated(order) => !is_bot(order.owner),
        Event::OrderMatched(trade) => !is_bot(trade.maker) || !is_bot(trade.taker),
        Event::OrderUpdated { owner: user, .. }
        | Event::OrderCancelled { owner: user, .. }
        | Event::FundingSettled { user, .. }
        | Event::DriftSettled { user, .. }
        | Event::PositionSettled { user, .. } => !is_bot(user),
        Event::FundingUpdated { .. } => false,
        _ => true,
    }
}

fn pays_a_wallet(movement: &Movement) -> bool {
    let is_wallet = |account| !(is_bot(account) || is_contract(account) || account == INSURANCE_FUND);
    match *movement {
        Movement::Transfer { from, to, .. } => is_wallet(from) || is_wallet(to),
        Movement::Minted { to: account, .. } | Movement::Debt { account, .. } => is_wallet(account),
    }
}

fn order_of(log: &Emitted) -> Option<(Venue, OrderId)> {
    match *log {
        Emitted::Exchange(Event::OrderCreated(order)) => Some((order.market.venue(), order.id)),
        Emitted::Exchange(Event::OrderUpdated { venue, id, .. } | Event::OrderCancelled { venue, id, .. }) => {
            Some((venue, id))
        }
        _ => None,
    }
}

/// The newest trades, rounds and funding updates, and of each hour the rounds that make its candle and its last funding.
/// Also the funding update before anything that a wallet did, from which its pending funding is counted.
fn outline(history: &[Mined]) -> HashSet<Place> {
    let mut trades = Vec::new();
    let mut rounds = Vec::new();
    let mut funding = Vec::new();
    let mut candles = BTreeMap::new();
    let mut hourly_funding = BTreeMap::new();
    let mut settled_at = Vec::new();
    for mined in history {
        for (index, log) in mined.indexed_logs() {
            let place = (mined.block, index);
            let hour = mined.time.get() / HOUR;
            settled_at.extend(funding.last().copied().filter(|_| concerns_a_wallet(log)));
            match log {
                Emitted::Exchange(Event::OrderMatched(_)) => trades.push(place),
                Emitted::Exchange(Event::FundingUpdated { .. }) => {
                    funding.push(place);
                    hourly_funding.insert(hour, place);
                }
                Emitted::Round(round) => {
                    rounds.push(place);
                    let round = (round.hashprice_usd, place);
                    let [_open, high, low, close] = candles.entry(hour).or_insert([round; 4]);
                    *high = round.max(*high);
                    *low = round.min(*low);
                    *close = round;
                }
                _ => {}
            }
        }
    }
    let newest = [trades, rounds, funding].into_iter().flat_map(|places| places.into_iter().rev().take(NEWEST));
    let candles = candles.into_values().flatten().map(|(_, place)| place);
    newest.chain(candles).chain(hourly_funding.into_values()).chain(settled_at).collect()
}
