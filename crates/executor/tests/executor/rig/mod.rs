//! A wallet with its home, on a sandbox whose books the test makes.

mod client;
mod journal;
mod proxy;

use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::{Duration, Instant};

use alloy_primitives::Address;
use hashpower_core::{Action, Exchange, Expiry, Intent, Market, Order, Price, Quantity, TimeInForce, Timestamp, Usdc};
use hashpower_sandbox::{Genesis, Sandbox};
use serde_json::{Value, json};
use tempfile::TempDir;

pub use self::client::{Client, Process, program, run};
pub use self::journal::Journal;
pub use self::proxy::{Proxy, post, rpc};

pub const DAY: u64 = 86_400;
pub const OTHER: Address = Address::repeat_byte(0x11);
pub const PERPS: Market = Market::Perps;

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
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < Duration::from_secs(90), "still waiting until {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// An empty exchange with the mark at $40, where `OTHER` has collateral.
pub fn exchange() -> Sandbox {
    let now = now();
    let genesis =
        Genesis { hashprice: 4_000_000_000, ..Genesis::new(Timestamp::new(now), Expiry::new(now + 10 * DAY)) };
    let sandbox = Sandbox::from_genesis(genesis).unwrap();
    sandbox.deposit(OTHER, usdc(10_000_000)).unwrap();
    sandbox
}

/// Someone else places an order.
pub fn other_trades(sandbox: &Sandbox, market: Market, count: i128, cents: u64) {
    trades_elsewhere(sandbox, OTHER, market, count, cents);
}

/// Places an order without the executor.
pub fn trades_elsewhere(sandbox: &Sandbox, trader: Address, market: Market, count: i128, cents: u64) {
    let intent =
        Intent { market, price: price(cents), quantity: contracts(market, count), time_in_force: TimeInForce::Gtc };
    sandbox.act(trader, &Action::Place(intent)).unwrap();
}

pub struct Desk {
    pub sandbox: Arc<Sandbox>,
    pub proxy: Proxy,
    pub wallet: Address,
    folder: TempDir,
}

impl Desk {
    /// 10,000 USDC in the wallet, 1,000 in the vault, and no confirmations.
    pub fn new() -> Self {
        let desk = Self::on(Arc::new(exchange()));
        desk.sandbox.deposit(desk.wallet, usdc(1_000)).unwrap();
        desk
    }

    /// As `new`, with an empty vault.
    pub fn on(sandbox: Arc<Sandbox>) -> Self {
        let proxy = Proxy::to(sandbox.url());
        let mut desk = Self { sandbox, proxy, wallet: Address::ZERO, folder: TempDir::new().unwrap() };
        desk.wallet = desk.run(&["init", "--network", "sandbox"]).unwrap().lines().next().unwrap().parse().unwrap();
        desk.set("confirm", "\"never\"");
        desk
    }

    pub fn home(&self) -> PathBuf {
        self.folder.path().join("home")
    }

    pub fn command(&self) -> Command {
        program(&self.home(), &self.proxy.url)
    }

    pub fn run(&self, arguments: &[&str]) -> Result<String, String> {
        run(self.command().args(arguments), "")
    }

    pub fn client(&self) -> Client {
        Client::start(self.command())
    }

    /// Sets a key of the policy, or with an empty value removes it.
    pub fn set(&self, key: &str, value: &str) {
        let (path, draft) = (self.home().join("policy.toml"), self.home().join("draft"));
        let text = std::fs::read_to_string(&path).unwrap();
        let others = text.lines().filter(|line| !line.starts_with(&format!("{key} =")));
        let line = (!value.is_empty()).then(|| format!("{key} = {value}"));
        std::fs::write(&draft, others.chain(line.as_deref()).collect::<Vec<_>>().join("\n")).unwrap();
        std::fs::rename(draft, path).unwrap();
    }

    pub fn other_trades(&self, market: Market, count: i128, cents: u64) {
        other_trades(&self.sandbox, market, count, cents);
    }

    /// Opens a position against `OTHER`.
    #[track_caller]
    pub fn open(&self, client: &mut Client, market: Market, count: i128, cents: u64) -> Value {
        self.other_trades(market, -count, cents);
        client.ok("place_order", order(market, count, cents, "IOC"))
    }

    /// Moves the clock, and keeps the oracle fresh.
    pub fn pass(&self, seconds: u64) {
        let index = self.sandbox.exchange().unwrap().oracle.last_index().unwrap();
        self.sandbox.advance(seconds).unwrap();
        self.sandbox.set_price(index).unwrap();
    }

    pub fn future(&self, index: usize) -> Market {
        Market::Futures(self.sandbox.exchange().unwrap().expiries()[index])
    }

    /// In whole contracts.
    pub fn position(&self, market: Market) -> i128 {
        self.sandbox.exchange().unwrap().account(self.wallet).position(market).quantity.get()
            / contracts(market, 1).get()
    }

    pub fn orders(&self) -> Vec<Order> {
        self.sandbox.exchange().unwrap().orders_of(self.wallet).copied().collect()
    }

    pub fn collateral(&self) -> Usdc {
        self.sandbox.exchange().unwrap().account(self.wallet).balance
    }

    /// How many of the wallet's transactions the chain has mined.
    pub fn mined(&self) -> u64 {
        number(&rpc(self.sandbox.url(), "eth_getTransactionCount", json!([self.wallet, "latest"])))
    }

    pub fn journal(&self) -> Journal {
        Journal::in_home(&self.home())
    }

    /// The messages of the watcher's events of one kind.
    pub fn events(&self, kind: &str) -> Vec<String> {
        let events = self.journal().events().into_iter();
        events.filter(|event| event.kind == kind).map(|event| event.message).collect()
    }

    pub fn spawn_watcher(&self) -> Process {
        Process(self.command().args(["watch", "--interval-ms", "100"]).stderr(Stdio::null()).spawn().unwrap())
    }

    pub fn watch(&self) -> Process {
        let watcher = self.spawn_watcher();
        self.let_watcher_act();
        watcher
    }

    /// Waits until the watcher has done what the chain's present state calls for.
    #[track_caller]
    pub fn let_watcher_act(&self) {
        let head = || number(&rpc(self.sandbox.url(), "eth_blockNumber", json!([])));
        self.sandbox.advance(0).unwrap();
        eventually("the watcher has caught up", || self.journal().watched_block().is_some_and(|block| block >= head()));
    }
}

pub fn number(hex: &Value) -> u64 {
    u64::from_str_radix(hex.as_str().unwrap().trim_start_matches("0x"), 16).unwrap()
}
