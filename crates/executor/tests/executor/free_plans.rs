//! What the watcher asks of an RPC plan on a live network, with its defaults.
//!
//! `WATCH_SECONDS=300` measures for longer, which counts what it does only now and then.

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use alloy_primitives::Address;
use hashpower_core::Timestamp;
use hashpower_sandbox::{CHAIN_ID, Sandbox};
use serde_json::json;
use tempfile::TempDir;

use crate::rig::*;

const TESTNET_CHAIN_ID: u64 = 84_532;
/// The real index has changed up to 479 times a day.
const SECONDS_BETWEEN_PRICES: u64 = 180;

/// A testnet home, whose node is a sandbox that gives the testnet's chain id.
struct Testnet {
    sandbox: Sandbox,
    proxy: Proxy,
    home: TempDir,
}

impl Testnet {
    fn new() -> (Self, Address) {
        let sandbox = exchange();
        let proxy = Proxy::to(sandbox.url());
        proxy.hook(|request| match request.is("eth_chainId") {
            true => request.answer(json!(format!("{TESTNET_CHAIN_ID:#x}"))),
            false => {
                let reply = request.forward()?.to_string();
                reply.replace(&format!("{CHAIN_ID:064x}"), &format!("{TESTNET_CHAIN_ID:064x}")).parse().ok()
            }
        });
        let testnet = Self { sandbox, proxy, home: TempDir::new().unwrap() };
        let printed = run(testnet.command().args(["init", "--network", "testnet", "--key-store", "file"]), "").unwrap();
        let wallet = printed.lines().next().unwrap().parse().unwrap();
        testnet.sandbox.deposit(wallet, usdc(1_000)).unwrap();
        (testnet, wallet)
    }

    fn command(&self) -> Command {
        program(self.home.path(), &self.proxy.url)
    }

    fn watch(&self) -> Process {
        let watcher = Process(self.command().arg("watch").stderr(Stdio::null()).spawn().unwrap());
        let journal = Journal::in_home(self.home.path());
        eventually("it has read the account", || journal.watched_block() >= self.sandbox.head().ok());
        watcher
    }

    fn requests(&self) -> u64 {
        self.proxy.seen().iter().filter(|request| request["method"].is_string()).count() as u64
    }

    /// Makes blocks as a live chain does, and expects no more requests meanwhile than `daily` allows.
    fn expect_at_most(&self, daily: u64, state: &str) {
        let seconds = setting("WATCH_SECONDS", 12);
        let mut second = 0;
        let mut pass = |seconds| {
            for _ in 0..seconds {
                std::thread::sleep(Duration::from_secs(1));
                second += 1;
                let time = now().max(self.sandbox.exchange().unwrap().now.get());
                self.sandbox.mine_at(Timestamp::new(time)).unwrap();
                if second % SECONDS_BETWEEN_PRICES == 0 {
                    self.sandbox.set_price(price(4_000 + second / SECONDS_BETWEEN_PRICES)).unwrap();
                }
            }
        };
        // What it reads once, at its start, is not part of the rate.
        pass(4);
        let start = Instant::now();
        let before = self.requests();
        pass(seconds);
        let made = self.requests() - before;
        let elapsed = start.elapsed().as_secs();
        println!("{state}: {made} requests in {elapsed} s, or {} a day", made * DAY / elapsed);
        // One more can fall on the window's edge.
        assert!(made <= daily * (elapsed + 1) / DAY + 1, "{made} requests in {elapsed} s");
    }
}

#[test]
fn with_a_stop_armed_the_watcher_makes_at_most_30000_requests_a_day() {
    let (testnet, wallet) = Testnet::new();
    other_trades(&testnet.sandbox, PERPS, -5, 4_000);
    trades_elsewhere(&testnet.sandbox, wallet, PERPS, 5, 4_000);
    let _watcher = testnet.watch();
    Client::start(testnet.command()).ok("set_tpsl", with(stop_loss(PERPS, 3_800), "requestId", "stop"));
    run(testnet.command().args(["approve", "stop"]), "").unwrap();
    testnet.expect_at_most(30_000, "armed");
}

#[test]
fn with_nothing_to_protect_the_watcher_makes_at_most_3000_requests_a_day() {
    let (testnet, _) = Testnet::new();
    let _watcher = testnet.watch();
    testnet.expect_at_most(3_000, "idle");
}

#[test]
fn status_counts_the_days_requests_of_every_process() {
    let desk = Desk::new().through(&["counted"]);
    let _watcher = desk.watch();
    let served = || desk.sandbox.traffic("counted").unwrap().calls;
    eventually("the watcher has made many", || served() > 60);
    let mut counted = 0;
    eventually("they are counted", || {
        let (_, printed) = desk.status();
        let (_, rest) = printed.split_once("RPC requests today: ").expect("a count");
        counted = rest.split(|c: char| !c.is_ascii_digit()).next().unwrap().parse().unwrap();
        counted > 60
    });
    // `init` made a few through another URL.
    assert!(counted <= served() + desk.proxy.seen().len() as u64, "{counted} of {}", served());
}

/// The sandbox takes nothing that is signed for the testnet, so these jobs spend their requests on being refused.
#[test]
fn jobs_that_use_up_their_share_of_requests_stand_back_and_the_readings_keep_their_pace() {
    let (testnet, _) = Testnet::new();
    let policy = testnet.home.path().join("policy.toml");
    let text = std::fs::read_to_string(&policy).unwrap();
    let lines = ["confirm = \"never\"", "max_gas_gwei = 0.000001"];
    let is_replaced = |old: &str| lines.iter().any(|line| old.split(" = ").next() == line.split(" = ").next());
    std::fs::write(policy, text.lines().filter(|old| !is_replaced(old)).chain(lines).collect::<Vec<_>>().join("\n"))
        .unwrap();
    let _watcher = testnet.watch();
    let mut client = Client::start(testnet.command());
    let sale = json!({ "venue": "perps", "quantity": "-2000000", "price": "39000000", "overSeconds": DAY });
    for _ in 0..10 {
        client.ok("work_order", sale.clone());
    }
    let before = testnet.requests();
    let start = Instant::now();
    eventually("they have used their share", || {
        testnet.sandbox.set_price(price(4_000 + start.elapsed().as_secs() * 20)).unwrap();
        std::thread::sleep(Duration::from_secs(1));
        let jobs = client.ok("get_jobs", json!({}))["jobs"].clone();
        jobs.as_array().unwrap().iter().all(|job| says(&job["reason"], "share of the day's requests"))
    });
    let spent = testnet.requests() - before;
    println!("ten jobs: {spent} requests until they stood back");
    assert!(spent < 400, "{spent}");
    testnet.expect_at_most(30_000, "rationed");
    // A watcher that had run too far ahead would read a third as often.
    let before = testnet.requests();
    assert!(holds_within(Duration::from_secs(24), || testnet.requests() >= before + 4));
}

#[test]
fn no_receipt_is_asked_for_before_a_block_can_have_been_made() {
    let (testnet, _) = Testnet::new();
    let policy = testnet.home.path().join("policy.toml");
    let text = std::fs::read_to_string(&policy).unwrap();
    std::fs::write(policy, text.replace("\nconfirm = \"ask\"", "\nconfirm = \"never\"")).unwrap();
    let mut client = Client::start(testnet.command());
    client.ok("get_limits", json!({}));
    let start = Instant::now();
    client.begin("place_order", bid("patient"));
    let has_asked = || testnet.proxy.seen().iter().any(|request| request["method"] == "eth_getTransactionReceipt");
    eventually("it asks for the receipt", has_asked);
    assert!(start.elapsed() >= Duration::from_millis(200));
}
