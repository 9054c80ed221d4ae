//! Fills, the trades that sum them, and the sessions in which a position runs from flat to flat.

use alloy_primitives::{Address, B256};
use hashpower_core::{BACKSTOP, Event, Market, Match, Venue};

use super::super::engine::{Row, Value};
use super::{Indexing, date, running_average};

/// One wallet's change of position.
#[derive(Clone, Copy)]
struct Change<'a> {
    user: Address,
    market: Market,
    price: i128,
    /// Signed.
    quantity: i128,
    fee: i128,
    /// Where the event gives them. Otherwise they are estimated from the average entry price.
    pnl: Option<i128>,
    entry_after: Option<i128>,
    cause: Cause<'a>,
}

#[derive(Clone, Copy)]
enum Cause<'a> {
    Match { is_taker: bool, order: &'a Value, counterparty: Address, counterparty_order: &'a Value },
    Liquidation { liquidator: Address, fee: i128 },
    Backstop { from: Address },
    Settlement,
}

/// A position as the indexer last saw it.
#[derive(Clone, Default)]
struct Held {
    quantity: i128,
    entry: i128,
    /// Empty when flat.
    session: String,
}

impl Indexing<'_> {
    pub(super) fn matched(&mut self, trade: &Match) {
        let taker_order = self.incoming.clone();
        let maker_order = Value::from(trade.maker_order.0);
        let size = trade.quantity.abs();
        let taker = (trade.taker, &taker_order, trade.quantity, trade.taker_fee, trade.taker_entry);
        let maker = (trade.maker, &maker_order, trade.quantity.negated(), trade.maker_fee, trade.maker_entry);
        for (is_taker, (user, order, quantity, fee, entry), other) in [(true, taker, maker), (false, maker, taker)] {
            let cause = Cause::Match { is_taker, order, counterparty: other.0, counterparty_order: other.1 };
            let entry_after = Some(entry.into());
            self.change(Change {
                user,
                market: trade.market,
                price: trade.price.into(),
                quantity: quantity.get(),
                fee: fee.get(),
                pnl: None,
                entry_after,
                cause,
            });
            self.order_filled(order, trade.price, size.get());
        }
        let volume = self.venue.value(trade.price, size).unwrap_or_default();
        self.root(|root| root.add("totalVolume", volume.get()));
    }

    /// A liquidation, the backstop's side of one, or a settlement: each a trade with no fill.
    pub(super) fn moved_off_book(&mut self, event: &Event) {
        let (user, market, price, quantity, pnl, cause) = match *event {
            Event::PositionLiquidated { market, user, liquidator, closed, pnl, fee } => {
                // The event has no price, so the real indexer works back to one.
                let gain = pnl.get().saturating_mul(self.unit()).checked_div(closed.get()).unwrap_or_default();
                let price = self.holding(user, market, |held| held.entry.saturating_add(gain));
                self.count_liquidation(price.saturating_mul(closed.abs().get()) / self.unit());
                (
                    user,
                    market,
                    price,
                    closed.negated(),
                    Some(pnl.get()),
                    Cause::Liquidation { liquidator, fee: fee.get() },
                )
            }
            Event::BackstopAssigned { market, user, quantity, price } => {
                (BACKSTOP, market, price.into(), quantity, None, Cause::Backstop { from: user })
            }
            Event::PositionSettled { expiry, user, closed, pnl, price, .. } => {
                (user, Market::Futures(expiry), price.into(), closed.negated(), Some(pnl.get()), Cause::Settlement)
            }
            _ => return,
        };
        self.change(Change { user, market, price, quantity: quantity.get(), fee: 0, pnl, entry_after: None, cause });
    }

    fn unit(&self) -> i128 {
        self.venue.one_contract().get()
    }

    /// A flip is two legs: one closes the session and bears the fee, and one opens the next.
    fn change(&mut self, change: Change<'_>) {
        let held = self.holding(change.user, change.market, |held| held.clone());
        let leg = u32::from(matches!(change.cause, Cause::Match { is_taker: false, .. }));
        let after = held.quantity + change.quantity;
        if after.signum() * held.quantity.signum() < 0 {
            self.leg(&Change { quantity: -held.quantity, ..change }, &held, leg);
            self.leg(&Change { quantity: after, fee: 0, ..change }, &Held::default(), leg + 2);
        } else {
            self.leg(&change, &held, leg);
        }
    }

    fn leg(&mut self, change: &Change<'_>, before: &Held, leg: u32) {
        let Change { user, market, price, quantity, fee, cause, .. } = *change;
        let size = quantity.abs();
        let net = before.quantity + quantity;
        let stamp = self.stamp();
        let closes = quantity.signum() == -before.quantity.signum();
        let estimate = if closes { (price - before.entry).saturating_mul(-quantity) / self.unit() } else { 0 };
        let pnl = change.pnl.unwrap_or(estimate);
        let entry = match change.entry_after {
            _ if net == 0 => 0,
            Some(entry) => entry,
            None if closes => before.entry,
            None => running_average(before.entry, before.quantity.abs(), price, size),
        };
        let session = match before.quantity {
            0 => format!("{:012}{:06}{leg:02}", stamp.block, self.log_index),
            _ => before.session.clone(),
        };
        let open_session = if net == 0 { String::new() } else { session.clone() };
        self.holding(user, market, |held| *held = Held { quantity: net, entry, session: open_session });

        let session_id = Value::from(session.as_str());
        self.store.edit("PositionSession", &session_id, |row| {
            if row.is_new {
                date(row.set("user", user).set("openedAt", stamp.time), market);
            }
            if net != 0 {
                row.set("entryPrice", entry);
            }
            if closes {
                let average = running_average(row.int("closePrice"), row.int("closedQuantity"), price, size);
                row.set("closePrice", average).add("closedQuantity", size);
            }
            if matches!(cause, Cause::Liquidation { .. }) {
                row.add("liquidatedQuantity", size);
            }
            row.set("status", if net == 0 { "CLOSE" } else { "OPEN" }).set("lastTradeAt", stamp.time);
            row.set("netQuantity", net).raise("maxQuantity", net.abs()).add("realizedPnl", pnl).add("tradingFees", fee);
        });

        let fills = i128::from(matches!(cause, Cause::Match { .. }));
        let lifetime_pnl =
            self.user(user, |row| row.add("realizedPnl", pnl).add("fillCount", fills).int("realizedPnl"));
        let outcome = |row: &mut Row| {
            stamp.apply(row).set("user", user).set("positionSession", &session_id);
            row.set("netQuantityAfter", net).set("aggregatedEntryPriceAfter", entry);
            date(row.add("realizedPnl", pnl).add("tradingFee", fee), market);
        };
        let hash = self.mined.hash();
        let trade_id = Value::bytes([hash.as_slice(), &[0xff], user.as_slice(), &[0xff], session.as_bytes()].concat());
        let is_new_trade = self.store.edit("Trade", &trade_id, |row| {
            outcome(row);
            let average = running_average(row.int("tradePrice"), row.int("tradeQuantity").abs(), price, size);
            row.set("tradePrice", average).add("tradeQuantity", quantity).add("fillCount", fills);
            row.set("cumulativeRealizedPnl", lifetime_pnl);
            match cause {
                Cause::Liquidation { liquidator, fee } => {
                    row.set("isLiquidation", true).set("liquidator", liquidator).add("liquidationFee", fee);
                }
                Cause::Backstop { from } => {
                    row.set("isBackstopAssignment", true).set("backstopFromUser", from);
                }
                Cause::Match { .. } | Cause::Settlement => {}
            }
            row.is_new
        });
        if let Cause::Match { is_taker, order, counterparty, counterparty_order } = cause {
            self.store.edit("Fill", &stamp.id(&leg.to_le_bytes()), |row| {
                outcome(row);
                row.set("trade", &trade_id).set("side", if is_taker { "TAKER" } else { "MAKER" });
                row.set("order", order).set("counterparty", counterparty).set("counterpartyOrder", counterparty_order);
                row.set("fillPrice", price).set("fillQuantity", quantity);
            });
        }
        self.user(user, |row| {
            row.add("tradeCount", is_new_trade.into());
        });
        self.root(|root| root.add("totalTrades", is_new_trade.into()).add("totalFills", fills));
    }

    /// Reads or changes the running position, which perps keep on the user and futures on a row for each date.
    fn holding<T: Default>(&mut self, user: Address, market: Market, work: impl FnOnce(&mut Held) -> T) -> T {
        let venue = self.venue;
        let edit = |row: &mut Row| {
            let session = row.get("currentSessionId").text().to_owned();
            let mut held = Held {
                quantity: row.int("netQuantity"),
                entry: row.int("aggregatedEntryPrice"),
                session: session.clone(),
            };
            let result = work(&mut held);
            if venue == Venue::Futures && !session.is_empty() && held.session.is_empty() {
                row.set("lastClosedSessionId", session);
            }
            row.set("netQuantity", held.quantity).set("aggregatedEntryPrice", held.entry);
            row.set("currentSessionId", held.session);
            result
        };
        let Market::Futures(expiry) = market else { return self.user(user, edit) };
        let id = Value::bytes([user.as_slice(), B256::from(expiry.uint()).as_slice()].concat());
        self.store.edit("UserDeliverySessionPointer", &id, |row| {
            edit(row.set("user", user).set("expirationAt", expiry.get()))
        })
    }
}
