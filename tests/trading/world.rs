//! Markets whose clock stands still, and sending what the tools build.

use alloy_primitives::{Address, Bytes};
use hashpower_core::*;
use hashpower_sandbox::{Error, Genesis, Options, Origin, Receipt, Sandbox, SubgraphFaults, Version};
use serde_json::{Value, json};

use crate::support::Rig;

pub const ALICE: Address = Address::repeat_byte(0x11);
pub const MAKER: Address = Address::repeat_byte(0x77);
pub const START: u64 = 1_799_125_200;
pub const FIRST_DATE: Expiry = Expiry::new(1_800_878_400);
pub const FRONT: Market = Market::Futures(FIRST_DATE);
pub const SECOND: Market = Market::Futures(Expiry::new(FIRST_DATE.get() + Schedule::INTERVAL_SECONDS));

pub fn seeded(version: Version, scale: u8) -> Rig {
    let origin = Origin::Seeded { seed: 5, scale };
    Rig::on(Sandbox::start(Options { origin, version, frozen: true, ..Options::default() }).unwrap())
}

/// Empty books, marked at 37.66. Alice has `collateral` dollars in the vault.
pub fn bare(collateral: i128) -> Rig {
    bare_on(Version::default(), collateral)
}

pub fn bare_on(version: Version, collateral: i128) -> Rig {
    let origin = Origin::Genesis(Genesis::new(Timestamp::new(START), FIRST_DATE).into());
    let rig = Rig::on(Sandbox::start(Options { origin, version, ..Options::default() }).unwrap());
    rig.sandbox.deposit(MAKER, dollars(1_000_000)).unwrap();
    rig.sandbox.deposit(ALICE, dollars(collateral)).unwrap();
    rig
}

/// The maker's orders, each as a price in cents and a signed size.
pub fn quote(rig: &Rig, market: Market, orders: impl IntoIterator<Item = (u64, i128)>) {
    quote_as(rig, MAKER, market, orders);
}

/// The same from another maker, who is given the collateral for them.
pub fn quote_from(rig: &Rig, maker: u8, market: Market, orders: impl IntoIterator<Item = (u64, i128)>) {
    rig.sandbox.deposit(Address::repeat_byte(maker), dollars(100_000)).unwrap();
    quote_as(rig, Address::repeat_byte(maker), market, orders);
}

fn quote_as(rig: &Rig, maker: Address, market: Market, orders: impl IntoIterator<Item = (u64, i128)>) {
    let intents = orders.into_iter().map(|(cents, size)| intent(market, cents, size)).collect();
    rig.sandbox.act(maker, &Action::PlaceBatch { venue: market.venue(), intents }).unwrap();
}

pub fn alice() -> Value {
    json!({ "wallet": ALICE })
}

pub fn subgraphs_down(rig: &Rig) {
    rig.sandbox.set_subgraph_faults(None, SubgraphFaults { down: true, lag: None }).unwrap();
}

/// Marked at 37.66, with three orders of 10 contracts at each of five prices a side, from 37.60 and 37.70 outward.
/// Alice has `collateral` dollars in the vault.
pub fn small(collateral: i128) -> Rig {
    let rig = bare(collateral);
    for market in [Market::Perps, FRONT, SECOND] {
        let size = market.venue().one_contract().get() * 10 + if market == Market::Perps { 333 } else { 0 };
        let level = |step: u64| [(3_760 - step * 2, size), (3_770 + step * 2, -size)];
        let intents =
            (0..15).flat_map(|order| level(order / 3)).map(|(cents, size)| intent(market, cents, size)).collect();
        rig.sandbox.act(MAKER, &Action::PlaceBatch { venue: market.venue(), intents }).unwrap();
    }
    rig
}

pub fn dollars(amount: i128) -> Usdc {
    Usdc::new(amount * 1_000_000)
}

pub fn intent(market: Market, cents: u64, quantity: i128) -> Intent {
    Intent {
        market,
        price: Price::new(cents * 10_000),
        quantity: Quantity::new(quantity),
        time_in_force: TimeInForce::Gtc,
    }
}

pub fn place(rig: &Rig, market: Market, cents: u64, quantity: i128) -> OrderId {
    let receipt = rig.sandbox.act(ALICE, &Action::Place(intent(market, cents, quantity))).unwrap();
    let created = |event: &Event| if let Event::OrderCreated(order) = event { Some(order.id) } else { None };
    receipt.events.iter().find_map(created).unwrap()
}

/// Alice's arguments for a market, with `more`.
pub fn on(market: Market, more: Value) -> Value {
    with(json!({ "wallet": ALICE, "venue": market.venue(), "expirationAt": market.expiry() }), more)
}

pub fn order_arguments(wallet: Address, intent: &Intent) -> Value {
    let Intent { market, price, quantity, time_in_force } = *intent;
    on(market, json!({ "wallet": wallet, "price": price, "quantity": quantity, "timeInForce": time_in_force }))
}

pub fn with(mut base: Value, more: Value) -> Value {
    base.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    base
}

/// Mines a step that was built, which must fit under the cap on gas.
pub fn send(rig: &Rig, from: Address, step: &Value) -> Result<Receipt, Error> {
    let data: Bytes = step["data"].as_str().unwrap().parse().unwrap();
    let to = step["to"].as_str().unwrap().parse().unwrap();
    let exchange = rig.sandbox.exchange().unwrap();
    if let Some(action) = Action::decode(&exchange.contracts, to, &data) {
        let needed = exchange.attempt(from, &action).gas();
        assert!(needed <= gas::TRANSACTION_CAP, "a step needs {needed} gas");
    }
    rig.sandbox.send(from, to, data)
}

pub fn send_steps(rig: &Rig, from: Address, built: &Value) {
    for step in list(&built["steps"]) {
        send(rig, from, step).unwrap_or_else(|error| panic!("{error}: {step} of {built}"));
    }
}

pub fn int(value: &Value) -> i128 {
    value.as_str().unwrap_or_else(|| panic!("{value} is not a string")).parse().unwrap()
}

pub fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

pub fn rules(preview: &Value) -> Vec<&str> {
    list(&preview["rulesBroken"]).iter().map(|rule| rule["rule"].as_str().unwrap()).collect()
}

pub fn warns(result: &Value, phrase: &str) -> bool {
    result["warnings"].to_string().contains(phrase)
}

pub fn says(result: &Value, phrase: &str) -> bool {
    result["summary"].as_str().unwrap().contains(phrase)
}

/// Balance, initial margin and maintenance margin.
pub fn standing(figures: &Value) -> [i128; 3] {
    ["balance", "initialMargin", "maintenanceMargin"].map(|key| int(&figures[key]))
}

pub fn real_standing(rig: &Rig, wallet: Address) -> [i128; 3] {
    let exchange = rig.sandbox.exchange().unwrap();
    let margins = exchange.margins(wallet).unwrap();
    [exchange.account(wallet).balance.get(), margins.initial.get(), margins.maintenance.get()]
}

pub fn position(rig: &Rig, market: Market) -> i128 {
    rig.sandbox.exchange().unwrap().account(ALICE).position(market).quantity.get()
}
