//! Awards points for fills. The real weights are settings, so the sandbox assumes one point for each dollar traded.

use alloy_primitives::Address;
use hashpower_core::{Event, Match, Usdc};

use super::engine::Store;
use super::stamp::Stamp;
use crate::chain::Mined;
use crate::contracts::Emitted;

const PROGRAM_ID: &str = "0";

pub(super) fn begin(store: &mut Store) {
    store.edit("PointsProgram", &PROGRAM_ID.into(), |_| ());
}

pub(super) fn index(store: &mut Store, mined: &Mined) {
    store.block = mined.block;
    for (index, log) in mined.indexed_logs() {
        if let Emitted::Exchange(Event::OrderMatched(trade)) = log {
            award(store, trade, Stamp::new(mined, index));
        }
    }
}

/// As on the real exchange, a maker earns only if it paid a fee.
fn award(store: &mut Store, trade: &Match, stamp: Stamp) {
    let notional = trade.market.venue().value(trade.price, trade.quantity.abs()).unwrap_or_default();
    if notional.is_zero() {
        return;
    }
    mint(store, trade.taker, notional.get(), stamp, 0);
    if trade.maker_fee > Usdc::ZERO {
        mint(store, trade.maker, notional.get(), stamp, 1);
    }
}

fn mint(store: &mut Store, user: Address, amount: i128, stamp: Stamp, leg: u8) {
    store.edit("PointsMint", &stamp.id(&[leg]), |row| {
        stamp.apply(row).set("user", user).set("amount", amount);
    });
    let is_new = store.edit("UserPoints", &user.into(), |row| {
        if row.is_new {
            row.set("address", user).set("firstSeenAt", stamp.time);
        }
        row.add("total", amount).add("totalEarned", amount).add("mintCount", 1).set("lastActivityAt", stamp.time).is_new
    });
    store.edit("PointsProgram", &PROGRAM_ID.into(), |program| {
        program.add("totalPoints", amount).add("totalMinted", amount).add("mintCount", 1);
        program.add("totalUsers", is_new.into()).set("lastUpdatedAt", stamp.time);
    });
}
