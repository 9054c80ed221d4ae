//! A client for the sandbox, and short forms of common values.

use std::sync::LazyLock;

use alloy_primitives::{Address, Bytes};
use alloy_sol_types::SolCall;
use hashpower_core::{
    Action, Contracts, Exchange, Expiry, Intent, Market, Price, Quantity, Revert, Side, TimeInForce, Timestamp, Usdc,
};
use hashpower_sandbox::{Genesis, Options, Sandbox};
use serde_json::{Value, json};

pub const CONTRACTS: Contracts = Contracts::TESTNET;
pub const START: Timestamp = Timestamp::new(1_799_110_800);
pub const FIRST_EXPIRY: Expiry = Expiry::new(1_800_878_400);
pub const FRONT: Market = Market::Futures(FIRST_EXPIRY);
pub const ALICE: Address = Address::repeat_byte(0xa1);
pub const BOB: Address = Address::repeat_byte(0xb0);
pub const CAROL: Address = Address::repeat_byte(0xca);
pub const THOUSAND_DOLLARS: Usdc = Usdc::new(1_000_000_000);

/// Making one loads the system's certificates, so it is made once. Connections belong to one test's runtime.
pub static HTTP: LazyLock<reqwest::Client> =
    LazyLock::new(|| reqwest::Client::builder().no_proxy().pool_max_idle_per_host(0).build().unwrap());

pub async fn post(url: &str, body: &Value) -> Value {
    HTTP.post(url).json(body).send().await.unwrap().json().await.unwrap()
}

/// The whole reply.
pub async fn ask(url: &str, method: &str, params: Value) -> Value {
    post(url, &json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params })).await
}

pub async fn rpc(sandbox: &Sandbox, method: &str, params: Value) -> Value {
    let mut reply = ask(sandbox.url(), method, params).await;
    assert!(reply.get("error").is_none(), "{method}: {reply}");
    reply["result"].take()
}

pub async fn refusal(sandbox: &Sandbox, method: &str, params: Value) -> String {
    let reply = ask(sandbox.url(), method, params).await;
    reply["error"]["message"].as_str().unwrap_or_else(|| panic!("{method} was not refused: {reply}")).to_owned()
}

pub async fn view<C: SolCall>(sandbox: &Sandbox, to: Address, call: C) -> Result<C::Return, Revert> {
    let reply = ask(sandbox.url(), "eth_call", json!([{ "to": to, "data": Bytes::from(call.abi_encode()) }])).await;
    let bytes = |value: &Value| serde_json::from_value::<Bytes>(value.clone()).unwrap();
    match reply.get("result") {
        Some(output) => Ok(C::abi_decode_returns(&bytes(output)).unwrap()),
        None => Err(Revert::decode(&bytes(&reply["error"]["data"]))),
    }
}

/// The whole reply.
pub async fn graphql(sandbox: &Sandbox, subgraph: &str, query: &str, variables: Value) -> Value {
    post(&format!("{}/subgraphs/{subgraph}", sandbox.url()), &json!({ "query": query, "variables": variables })).await
}

pub async fn data(sandbox: &Sandbox, subgraph: &str, query: &str) -> Value {
    let mut reply = graphql(sandbox, subgraph, query, Value::Null).await;
    assert!(reply.get("errors").is_none(), "{query}: {reply}");
    reply["data"].take()
}

/// An integer that a subgraph sent as a string.
pub fn number(value: &Value) -> i128 {
    value.as_str().unwrap().parse().unwrap()
}

pub fn genesis() -> Genesis {
    Genesis::new(START, FIRST_EXPIRY)
}

/// Empty books, and three traders with collateral.
pub fn empty() -> Sandbox {
    let sandbox = Sandbox::from_genesis(genesis()).unwrap();
    for trader in [ALICE, BOB, CAROL] {
        sandbox.deposit(trader, THOUSAND_DOLLARS).unwrap();
    }
    sandbox
}

pub fn frozen() -> Sandbox {
    Sandbox::start(Options { frozen: true, ..Options::default() }).unwrap()
}

pub fn order(market: Market, price: u64, quantity: i128) -> Action {
    Action::Place(Intent {
        market,
        price: Price::new(price),
        quantity: Quantity::new(quantity),
        time_in_force: TimeInForce::Gtc,
    })
}

/// Every level of every open market.
pub fn levels(exchange: &Exchange) -> Vec<(Market, Side, Price, Quantity)> {
    let sides = exchange.open_markets().into_iter().flat_map(|market| Side::BOTH.map(|side| (market, side)));
    sides
        .flat_map(|(market, side)| exchange.book(market).levels(side).map(move |(at, it)| (market, side, at, it.size)))
        .collect()
}
