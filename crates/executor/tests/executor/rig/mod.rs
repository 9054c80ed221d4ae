//! A wallet with its home, on a sandbox whose books the test makes.

mod anvil;
mod client;
mod desk;
mod journal;
mod office;
mod proxy;
mod views;

use std::time::{Duration, Instant};

use alloy_primitives::Address;
use hashpower_core::{
    Action, Contracts, Exchange, Expiry, Intent, Market, Price, Quantity, TimeInForce, Timestamp, Usdc,
};
use hashpower_sandbox::{Genesis, Options, Origin, Sandbox};
use serde_json::{Value, json};

pub use self::anvil::AnvilNode;
pub use self::client::{Client, Process, Question, program, run};
pub use self::desk::Desk;
pub use self::journal::Journal;
pub use self::office::Office;
pub use self::proxy::{Passing, Proxy, get, post, rpc};
pub use self::views::FEE_ORACLE;

pub const DAY: u64 = 86_400;
pub const OTHER: Address = Address::repeat_byte(0x11);
pub const PERPS: Market = Market::Perps;
pub const GWEI: u64 = 1_000_000_000;

/// How long anything may take on a loaded machine.
pub const PATIENCE: Duration = Duration::from_secs(90);
/// A stop is to act within 15 s. As much again is slack for a loaded machine.
pub const PROMPTLY: Duration = Duration::from_secs(30);

pub fn usdc(dollars: i128) -> Usdc {
    Usdc::new(dollars * 1_000_000)
}

pub fn price(cents: u64) -> Price {
    Price::new(cents * 10_000)
}

pub fn contracts(market: Market, count: i128) -> Quantity {
    Quantity::new(count * market.venue().one_contract().get())
}

/// The arguments of `place_order`.
pub fn order(market: Market, count: i128, cents: u64, time_in_force: &str) -> Value {
    json!({
        "venue": market.venue(), "expirationAt": market.expiry(),
        "quantity": contracts(market, count), "price": price(cents), "timeInForce": time_in_force,
    })
}

/// The arguments of `place_order` for several orders on one venue.
pub fn batch(orders: impl IntoIterator<Item = Value>) -> Value {
    let mut orders: Vec<_> = orders.into_iter().collect();
    let venue = orders[0]["venue"].clone();
    for order in &mut orders {
        order.as_object_mut().unwrap().remove("venue");
    }
    json!({ "venue": venue, "orders": orders })
}

/// The arguments of `set_tpsl`.
pub fn stop_loss(market: Market, cents: u64) -> Value {
    json!({ "venue": market.venue(), "expirationAt": market.expiry(), "stopLoss": price(cents) })
}

/// Whether a result's text holds these words, in any case.
pub fn says(text: &Value, words: &str) -> bool {
    text.to_string().to_lowercase().contains(&words.to_lowercase())
}

pub fn with(mut arguments: Value, name: &str, value: impl Into<Value>) -> Value {
    arguments[name] = value.into();
    arguments
}

/// An order for one perp that rests below the mark.
pub fn bid(id: &str) -> Value {
    with(order(PERPS, 1, 3_900, "GTC"), "requestId", id)
}

/// The wall clock, in Unix seconds.
pub fn now() -> u64 {
    jiff::Timestamp::now().as_second().unsigned_abs()
}

/// Unix seconds as a policy writes them, such as `2027-01-31T12:00:00Z`.
pub fn utc(seconds: u64) -> String {
    jiff::Timestamp::from_second(seconds.cast_signed()).unwrap().to_string()
}

/// How far the nearer liquidation price is from the mark, if there is one.
pub fn liquidation_distance_bps(exchange: &Exchange, wallet: Address) -> Option<u64> {
    exchange.liquidation_prices(wallet).unwrap().distance_bps(exchange.index().unwrap()).unwrap()
}

/// The size of a long run: `variable`, or what CI runs.
pub fn setting(variable: &str, usual: u64) -> u64 {
    std::env::var(variable).map_or(usual, |text| text.parse().unwrap())
}

#[track_caller]
pub fn eventually(what: &str, holds: impl FnMut() -> bool) {
    assert!(holds_within(PATIENCE, holds), "still waiting until {what}");
}

pub fn holds_within(limit: Duration, mut holds: impl FnMut() -> bool) -> bool {
    let start = Instant::now();
    while !holds() {
        if start.elapsed() > limit {
            return false;
        }
        std::thread::sleep(Duration::from_millis(40));
    }
    true
}

/// An empty exchange with the mark at $40, where `OTHER` has collateral.
pub fn exchange() -> Sandbox {
    exchange_with(Options::default())
}

/// As [`exchange`], with other contracts or a liquidator.
pub fn exchange_with(options: Options) -> Sandbox {
    let now = now();
    let genesis =
        Genesis { hashprice: 4_000_000_000, ..Genesis::new(Timestamp::new(now), Expiry::new(now + 10 * DAY)) };
    let sandbox = Sandbox::start(Options { origin: Origin::Genesis(genesis.into()), ..options }).unwrap();
    sandbox.deposit(OTHER, usdc(10_000_000)).unwrap();
    sandbox
}

/// Someone else places an order.
pub fn other_trades(sandbox: &Sandbox, market: Market, count: i128, cents: u64) {
    trades_elsewhere(sandbox, OTHER, market, count, cents);
}

/// Makers other than `OTHER` rest `count` orders of this size, as few makers as the limit on a wallet's orders allows.
pub fn crowd_rests(sandbox: &Sandbox, market: Market, count: usize, quantity: Quantity, cents: u64) {
    let intent = Intent { market, price: price(cents), quantity, time_in_force: TimeInForce::Gtc };
    for (index, orders) in vec![intent; count].chunks(100).enumerate() {
        let maker = Address::repeat_byte(0x40 + u8::try_from(index).unwrap());
        sandbox.deposit(maker, usdc(100_000)).unwrap();
        sandbox.act(maker, &Action::PlaceBatch { venue: market.venue(), intents: orders.to_vec() }).unwrap();
    }
}

/// Places an order without the executor.
pub fn trades_elsewhere(sandbox: &Sandbox, trader: Address, market: Market, count: i128, cents: u64) {
    let intent =
        Intent { market, price: price(cents), quantity: contracts(market, count), time_in_force: TimeInForce::Gtc };
    sandbox.act(trader, &Action::Place(intent)).unwrap();
}

/// In base units.
pub fn usdc_of(sandbox: &Sandbox, holder: Address) -> u64 {
    let call = json!({ "to": Contracts::TESTNET.token, "data": format!("0x70a08231{:x}", holder.into_word()) });
    number(&rpc(sandbox.url(), "eth_call", json!([call, "latest"])))
}

pub fn number(hex: &Value) -> u64 {
    u64::from_str_radix(hex.as_str().unwrap().trim_start_matches("0x"), 16).unwrap()
}
