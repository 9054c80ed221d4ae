//! Markets to test on, and ways to trade in them and to tamper with their answers.

use std::sync::{Arc, LazyLock};

use alloy_primitives::Address;
use alloy_sol_types::SolCall;
use hashpower_core::abi::IMulticall3::Call3;
use hashpower_core::{Action, Event, Expiry, Intent, Market, OrderId, Price, Quantity, TimeInForce, Timestamp, Usdc};
use hashpower_sandbox::{DEMO_WALLET, Genesis, Options, Sandbox};
use serde_json::{Value, json};

use crate::support::Rig;
pub use crate::support::damage::edit_views;

pub const ALICE: Address = Address::repeat_byte(0x1a);
pub const BOB: Address = Address::repeat_byte(0x2b);
pub const CAROL: Address = Address::repeat_byte(0x3c);
/// Years from any real clock, so that a tool that took its time from the host would show it.
pub const START: Timestamp = Timestamp::new(4_000_000_000);
pub const FRONT: Expiry = Expiry::new(START.get() + 10 * 86_400);
pub const SECOND: Expiry = Expiry::new(FRONT.get() + 30 * 86_400);
/// One perpetual contract.
pub const ONE: i128 = 1_000_000;

/// A cold server on the seeded market that all tests share and none may change.
pub fn seeded() -> Rig {
    static MARKET: LazyLock<Arc<Sandbox>> = LazyLock::new(|| Arc::new(frozen(Options::default())));
    Rig::on(MARKET.clone())
}

pub fn frozen(options: Options) -> Sandbox {
    Sandbox::start(Options { frozen: true, ..options }).unwrap()
}

/// Empty books at an index of $37.66, and three traders with $100,000 each.
pub fn empty() -> Rig {
    let sandbox = Sandbox::from_genesis(Genesis::new(START, FRONT)).unwrap();
    for trader in [ALICE, BOB, CAROL] {
        sandbox.deposit(trader, Usdc::new(100_000_000_000)).unwrap();
    }
    Rig::on(sandbox)
}

pub fn cents(cents: u64) -> Price {
    Price::new(cents * Price::TICK.get())
}

/// Places a GTC order at a price in cents.
pub fn place(sandbox: &Sandbox, trader: Address, market: Market, price: u64, quantity: i128) -> OrderId {
    let intent =
        Intent { market, price: cents(price), quantity: Quantity::new(quantity), time_in_force: TimeInForce::Gtc };
    let events = sandbox.act(trader, &Action::Place(intent)).unwrap().events;
    events.iter().find_map(|event| if let Event::OrderCreated(order) = event { Some(order.id) } else { None }).unwrap()
}

pub fn front(rig: &Rig) -> Expiry {
    rig.sandbox.exchange().unwrap().expiries()[0]
}

/// A call of every tool that reads the chain, on the seeded market.
pub fn reads(front: Expiry) -> Vec<(&'static str, Value)> {
    vec![
        ("get_market_snapshot", json!({})),
        ("get_hashprice", json!({})),
        ("get_hashprice", json!({"pair": "btc"})),
        ("get_orderbook", json!({"venue": "perps"})),
        ("get_orderbook", json!({"venue": "futures", "expirationAt": front})),
        ("get_trades", json!({"venue": "perps"})),
        ("get_trades", json!({"venue": "futures", "wallet": DEMO_WALLET, "perMatch": true})),
        ("get_funding", json!({"wallet": DEMO_WALLET})),
        ("get_expirations", json!({})),
        ("get_market_stats", json!({})),
        ("get_oracle_history", json!({})),
        ("get_positions", json!({"wallet": DEMO_WALLET})),
        ("get_margin_status", json!({"wallet": DEMO_WALLET})),
        ("check_can_place_order", json!({"wallet": DEMO_WALLET, "additionalIm": "1"})),
        ("simulate_order", json!({"venue": "perps", "price": "38000000", "quantity": "5000000"})),
        ("get_status", json!({})),
        ("get_outlook", json!({})),
        ("get_points", json!({"wallet": DEMO_WALLET})),
    ]
}

pub fn warnings(result: &Value) -> String {
    result["warnings"].as_array().into_iter().flatten().map(|warning| warning.as_str().unwrap()).collect()
}

/// One field of every row.
pub fn column(rows: &Value, field: &str) -> Vec<Value> {
    rows.as_array().unwrap().iter().map(|row| row[field].clone()).collect()
}

pub fn integer(value: &Value) -> i128 {
    value.as_str().unwrap().parse().unwrap()
}

pub fn is<C: SolCall>(call: &Call3) -> bool {
    call.callData.starts_with(&C::SELECTOR)
}
