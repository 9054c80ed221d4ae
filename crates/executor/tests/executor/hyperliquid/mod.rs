//! Trading the sandbox's Hyperliquid through the real program.

mod formats;
mod limits;
mod never_twice;
mod orders;
mod promises;
mod setup;
mod stops;
mod watching;

use alloy_primitives::Address;
use hashpower_hyperliquid::{Account, CoinPrice, Fill, Millis, Order, info};
use hashpower_sandbox::{Hyperliquid, HyperliquidFaults};
use serde_json::{Value, json};

use crate::rig::*;

/// Bitcoin's price at the start, in dollars.
const MARK: i128 = 100_000;
const VENUES: &str = r#"["perps", "futures", "hyperliquid"]"#;

/// In USDC base units, as the tools take a price.
fn dollars(whole: i128) -> String {
    usdc(whole).to_string()
}

/// An IOC order near the mark.
fn take(btc: &str) -> Value {
    json!({ "venue": "hyperliquid", "quantityBtc": btc })
}

/// A GTC order.
fn rest(btc: &str, price: i128) -> Value {
    with(take(btc), "price", dollars(price))
}

fn stop_at(price: i128) -> Value {
    json!({ "venue": "hyperliquid", "stopLoss": dollars(price) })
}

fn there() -> Value {
    json!({ "venue": "hyperliquid" })
}

/// A desk with 10,000 USDC on Hyperliquid.
fn trading() -> Desk {
    let desk = Desk::new();
    desk.link();
    desk
}

impl Desk {
    /// Runs `hyperliquid init`, and pastes the lines that it prints into the policy. Returns the API wallet.
    fn link(&self) -> Address {
        self.set_bitcoin(MARK);
        self.venue_faults(HyperliquidFaults::default());
        let printed = self.run(&["hyperliquid", "init"]).unwrap();
        printed.lines().filter_map(|line| line.split_once(" = ")).for_each(|(key, value)| self.set(key, value));
        first_address(&printed)
    }

    fn venue(&self) -> Hyperliquid<'_> {
        self.sandbox.hyperliquid()
    }

    /// A test packs more into a minute than the venue's rate limit allows, so that is off unless it is named.
    fn venue_faults(&self, faults: HyperliquidFaults) {
        let weight_limit = faults.weight_limit.or(Some(u32::MAX / 2));
        self.venue().set_faults(HyperliquidFaults { weight_limit, ..faults }).unwrap();
    }

    fn set_bitcoin(&self, price: i128) {
        self.venue().set_bitcoin_price(CoinPrice::new(usdc(price).get())).unwrap();
    }

    fn venue_account(&self) -> Account {
        self.venue().account(self.wallet).unwrap()
    }

    /// The position there, in bitcoin.
    fn bitcoin(&self) -> String {
        self.venue_account().size().to_string()
    }

    fn venue_fills(&self) -> Vec<Fill> {
        self.venue().all(info::fills(self.wallet, Millis(0), self.venue_account().time)).unwrap()
    }

    fn venue_orders(&self) -> Vec<Order> {
        self.venue().ask(&info::open_orders(self.wallet)).unwrap()
    }

    /// The levels of the triggers that the venue holds, in dollars and sorted.
    fn venue_stops(&self) -> Vec<String> {
        let stops = self.venue_orders().into_iter().filter(|order| order.is_trigger);
        let mut levels: Vec<_> = stops.map(|order| order.trigger_px.to_string()).collect();
        levels.sort();
        levels
    }

    fn venue_resting(&self) -> usize {
        self.venue_orders().iter().filter(|order| !order.is_trigger).count()
    }

    /// How often the venue has been sent an action or a query of this type.
    fn venue_asked(&self, kind: &str) -> u64 {
        self.venue().traffic().methods.get(kind).copied().unwrap_or(0)
    }
}

fn first_address(printed: &str) -> Address {
    printed.lines().next().unwrap().parse().unwrap()
}

fn is_order(request: &Value) -> bool {
    request["action"]["type"] == "order"
}
