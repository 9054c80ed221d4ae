//! The watcher with a WebSocket among its RPCs.

mod faults;
mod pushes;
mod quiet;
mod rules;
mod wire;

use std::fs::File;
use std::time::Duration;

use alloy_primitives::{Address, B256, hex};
use hashpower_core::Price;
use hashpower_sandbox::{Faults, Options, Origin, Sandbox, SocketFault};
use serde_json::{Value, json};

use crate::rig::*;

/// The sandbox's nodes that only the watcher uses. The socket's name stands for an API key.
const READ_NODE: &str = "reads";
const SOCKET_NODE: &str = "s3cr3t-k3y";
/// Less than the 30 s after which the watcher reads unprompted.
const SOONER_THAN_UNPROMPTED: Duration = Duration::from_secs(22);
const DEFAULT_PACE: &[&str] = &[];
/// It reads unprompted once a second.
const QUICK_PACE: &[&str] = &["--interval-ms", "100"];

fn socket_url(sandbox: &Sandbox) -> String {
    sandbox.node_url(SOCKET_NODE).replace("http", "ws")
}

/// As a free plan is.
fn rationed() -> Faults {
    Faults { rate_limit: Some(25), log_range: Some(10), ..Faults::default() }
}

/// Has `contract` log these topics on anvil.
fn emit(url: &str, contract: Address, topics: &[B256]) {
    let pushes: String = topics.iter().rev().map(|topic| format!("7f{}", hex::encode(topic))).collect();
    rpc(url, "anvil_setCode", json!([contract, format!("0x{pushes}60006000a{}00", topics.len())]));
    let sender = rpc(url, "eth_accounts", json!([]))[0].clone();
    let hash = rpc(url, "eth_sendTransaction", json!([{ "from": sender, "to": contract }]));
    // Until then, other code could take this one's place.
    eventually("it is mined", || !rpc(url, "eth_getTransactionReceipt", json!([hash])).is_null());
}

/// Long five perps on the thin market.
fn thin_desk() -> Desk {
    let options = Options { origin: Origin::Thin { seed: 1 }, frozen: true, ..Options::default() };
    let desk = Desk::funded(Sandbox::start(options).unwrap(), 1_000);
    desk.client().ok("place_order", json!({ "venue": "perps", "quantity": contracts(PERPS, 5) }));
    assert_eq!(desk.position(PERPS), 5);
    desk
}

/// A desk whose watcher reads from one node and listens to another.
struct Listener {
    _watcher: Process,
    desk: Desk,
}

impl Listener {
    fn spawn(desk: Desk, arguments: &[&str]) -> Self {
        let urls = format!("{},{}", socket_url(&desk.sandbox), desk.sandbox.node_url(READ_NODE));
        Self::spawn_with(desk, &urls, arguments)
    }

    fn spawn_with(desk: Desk, urls: &str, arguments: &[&str]) -> Self {
        desk.set_faults(READ_NODE, rationed());
        let mut command = desk.command();
        command.env("HASHPOWER_RPC_URL", urls).arg("watch").args(arguments);
        let watcher = command.stderr(File::create(desk.home().join("log")).unwrap()).spawn().unwrap();
        Self { _watcher: Process(watcher), desk }
    }

    fn live(desk: Desk, arguments: &[&str]) -> Self {
        let listener = Self::spawn(desk, arguments);
        listener.await_state("live");
        listener
    }

    /// On the thin market, with a stop 2% below the mark.
    fn armed(arguments: &[&str]) -> Self {
        let listener = Self::live(thin_desk(), arguments);
        listener.arm();
        listener
    }

    /// Returns once the watcher has answered the new stop with a reading.
    fn arm(&self) {
        self.desk.await_watcher();
        let before = self.readings();
        self.set_stop(-200);
        assert!(holds_within(SOONER_THAN_UNPROMPTED, || self.readings() > before), "a new stop prompted no reading");
    }

    fn set_stop(&self, bps: i64) {
        self.desk.client().ok("set_tpsl", stop_loss(PERPS, self.mark_moved_by(bps).get() / price(1).get()));
    }

    fn mark_moved_by(&self, bps: i64) -> Price {
        let mark = self.desk.sandbox.exchange().unwrap().index().unwrap().get();
        Price::new(mark * 10_000_u64.saturating_add_signed(bps) / 10_000)
    }

    fn move_mark(&self, bps: i64) {
        self.desk.sandbox.set_price(self.mark_moved_by(bps)).unwrap();
    }

    #[track_caller]
    fn expect_soon(&self, what: &str, holds: impl FnMut() -> bool) {
        assert!(holds_within(SOONER_THAN_UNPROMPTED, holds), "not yet {what}{}", self.log());
    }

    #[track_caller]
    fn cross_and_expect_close(&self) {
        self.move_mark(-250);
        self.expect_soon("closed", || self.desk.is_flat(PERPS));
    }

    fn readings(&self) -> u64 {
        self.desk.asked(READ_NODE, "eth_call")
    }

    fn connections(&self) -> u64 {
        self.desk.asked(SOCKET_NODE, "eth_chainId")
    }

    fn spoil(&self, fault: Option<SocketFault>) {
        self.desk.set_faults(SOCKET_NODE, Faults { socket: fault, ..Faults::default() });
    }

    fn status(&self) -> Value {
        let output = self.desk.command().args(["status", "--json"]).output().unwrap();
        serde_json::from_slice(&output.stdout).unwrap()
    }

    #[track_caller]
    fn await_state(&self, state: &str) {
        assert!(holds_within(PATIENCE, || self.status()["watcherSocket"] == state), "never {state}{}", self.log());
    }

    fn log(&self) -> String {
        format!("\n{}", std::fs::read_to_string(self.desk.home().join("log")).unwrap())
    }
}
