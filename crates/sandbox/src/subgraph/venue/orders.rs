//! Orders and the price levels that they add up to.

use alloy_primitives::Address;
use hashpower_core::{Expiry, Market, Order, OrderId, Price, Quantity, Side};

use super::super::engine::{Row, Value};
use super::{Indexing, date, expiration_id, running_average};

/// Whatever neither rests nor traded counts as cancelled.
fn balance(order: &mut Row) {
    let rest = order.int("originalQuantity") - order.int("quantity") - order.int("filledQuantity");
    order.set("cancelledQuantity", rest.max(0));
}

impl Indexing<'_> {
    /// Even an IOC joins its level here. Later logs of the transaction take it out again.
    pub(super) fn order_created(&mut self, order: &Order) {
        let id = Value::from(order.id.0);
        let stamp = self.stamp();
        let size = order.quantity.abs().get();
        let is_buy = order.quantity.side() == Side::Buy;
        if let Market::Futures(expiry) = order.market {
            self.store.edit("FuturesExpiration", &expiration_id(expiry), |row| {
                row.set("expirationAt", expiry.get());
            });
        }
        self.store.edit("Order", &id, |row| {
            row.set("user", order.owner)
                .set("price", i128::from(order.price))
                .set("isBuy", is_buy)
                .set("status", "ACTIVE");
            row.set("quantity", size).set("originalQuantity", size).set("createdAt", stamp.time);
            row.set("updatedAt", stamp.time).set("blockNumber", stamp.block).set("transactionHash", stamp.hash);
            date(row, order.market);
        });
        self.change_level(order.market, order.price.into(), is_buy, size, 1);
        self.user(order.owner, |user| {
            user.add("orderCount", 1).add("activeOrderCount", 1).set("lastCreatedOrderId", &id);
        });
        self.root(|root| root.add("totalOrders", 1).add("activeOrders", 1));
        self.incoming = id;
    }

    pub(super) fn order_resized(&mut self, id: OrderId, owner: Address, left: Quantity, cancelled: bool) {
        let time = self.mined.time.get();
        let sender = self.mined.transaction.signer();
        let left = left.abs().get();
        let (expiry, price, is_buy, removed) = self.store.edit("Order", &id.0.into(), |order| {
            let expiry =
                order.has("expirationAt").then(|| Expiry::try_from(order.int("expirationAt")).unwrap_or_default());
            let removed = order.int("quantity") - left;
            balance(order.set("quantity", left).set("updatedAt", time));
            if left == 0 {
                let status = match cancelled {
                    true if expiry.is_some_and(|expiry| expiry.get() < time) => "EXPIRED",
                    false if order.int("filledQuantity") > 0 => "FILLED",
                    _ => "CANCELLED",
                };
                order.set("status", status).set("closedAt", time).set("closedByTx", sender);
            }
            (expiry, order.int("price"), *order.get("isBuy") == true.into(), removed)
        });
        self.change_level(
            expiry.map_or(Market::Perps, Market::Futures),
            price,
            is_buy,
            -removed,
            -i128::from(left == 0),
        );
        if left == 0 {
            self.user(owner, |user| {
                user.add("activeOrderCount", -1);
            });
            self.root(|root| root.add("activeOrders", -1));
        }
    }

    /// A maker's order has been resized by now, and a taker's is resized afterwards.
    pub(super) fn order_filled(&mut self, id: &Value, price: Price, size: i128) {
        self.store.edit("Order", id, |order| {
            let average =
                running_average(order.int("averageFillPrice"), order.int("filledQuantity"), price.into(), size);
            let status = if order.int("quantity") == 0 { "FILLED" } else { "PARTIALLY_FILLED" };
            balance(order.set("averageFillPrice", average).add("filledQuantity", size).set("status", status));
        });
    }

    /// An emptied level stays, at zero.
    fn change_level(&mut self, market: Market, price: i128, is_bid: bool, size: i128, orders: i128) {
        let side = if is_bid { "bid" } else { "ask" };
        let id = market.expiry().map_or_else(|| format!("{price}-{side}"), |expiry| format!("{expiry}-{price}-{side}"));
        self.store.edit("PriceLevel", &id.into(), |level| {
            if level.is_new {
                date(level.set("price", price).set("isBid", is_bid), market);
            }
            level.add("totalQuantity", size).add("orderCount", orders);
        });
    }
}
