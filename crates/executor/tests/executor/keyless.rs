//! `watch --wallet`, which has no key and no home of its own, and the heartbeat.

use std::io::{BufRead, BufReader, Write};
use std::net::{SocketAddr, TcpListener};
use std::process::{Command, Stdio};
use std::sync::Arc;

use alloy_primitives::Address;
use hashpower_core::{Action, Market};
use hashpower_sandbox::{Faults, Lag, Options, Sandbox};
use parking_lot::Mutex;
use serde_json::json;
use tempfile::TempDir;
use tokio::net::TcpSocket;

use crate::rig::*;

const MINER: Address = Address::repeat_byte(0x33);
const SECRET: &str = "s3cr3t-t0k3n";

/// It refuses connections, and no other test can take it while the socket is held.
fn closed_port() -> (TcpSocket, SocketAddr) {
    let socket = TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let address = socket.local_addr().unwrap();
    (socket, address)
}

/// Someone who trades from their own wallet: short 60 futures at $40 on $1,000, liquidated at about $51.50.
struct Miner {
    sandbox: Sandbox,
    node: Proxy,
    webhook: Proxy,
    folder: TempDir,
    future: Market,
}

impl Miner {
    fn new() -> Self {
        let sandbox = exchange_with(Options { liquidate: true, ..Options::default() });
        sandbox.deposit(MINER, usdc(1_000)).unwrap();
        let future = Market::Futures(sandbox.exchange().unwrap().expiries()[0]);
        other_trades(&sandbox, future, 60, 4_000);
        trades_elsewhere(&sandbox, MINER, future, -60, 4_000);
        let webhook = Proxy::to("");
        webhook.hook(|_| Some(json!({})));
        Self { node: Proxy::to(sandbox.url()), sandbox, webhook, folder: TempDir::new().unwrap(), future }
    }

    fn command(&self) -> Command {
        let mut command = program(&self.folder.path().join("home"), &self.node.url);
        command.args(["watch", "--wallet", &MINER.to_string()]).env("HASHPOWER_WEBHOOK_URL", &self.webhook.url);
        command
    }

    /// Returns once the watcher has read the account as it now is.
    fn watch(&self, adjust: impl FnOnce(&mut Command) -> &mut Command) -> Process {
        let mut command = self.command();
        let watcher = Process(adjust(command.args(["--network", "sandbox"]).stderr(Stdio::null())).spawn().unwrap());
        let journal = Journal::in_home(&self.folder.path().join(format!("home/watched/sandbox-{MINER:#x}")));
        eventually("the account is read", || journal.watched_block() >= self.sandbox.head().ok());
        watcher
    }

    fn set_mark(&self, cents: u64) {
        self.sandbox.set_price(price(cents)).unwrap();
    }

    fn was_asked_to_sign(&self) -> bool {
        let signs = |method: &str| method.starts_with("eth_send") || method.starts_with("eth_estimate");
        self.node.seen().iter().any(|request| request["method"].as_str().is_some_and(signs))
    }
}

/// A monitor that answers every request with `status`, and keeps each one's first line.
struct Monitor {
    url: String,
    calls: Arc<Mutex<Vec<String>>>,
}

impl Monitor {
    fn answering(status: u16) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}/ping/{SECRET}", listener.local_addr().unwrap());
        let calls = Arc::new(Mutex::new(Vec::new()));
        let kept = Arc::clone(&calls);
        std::thread::spawn(move || {
            for mut stream in listener.incoming().map_while(Result::ok) {
                let head = BufReader::new(&stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty());
                kept.lock().extend(head.collect::<Vec<_>>().into_iter().take(1));
                let _ = write!(stream, "HTTP/1.1 {status} Status\r\ncontent-length: 0\r\n\r\n");
            }
        });
        Self { url, calls }
    }

    fn count(&self) -> usize {
        self.calls.lock().len()
    }

    #[track_caller]
    fn expect_calls(&self) {
        let before = self.count();
        eventually("the heartbeat is called again and again", || self.count() >= before + 2);
    }

    /// Over sixty requests to the node, which take several periods. One call may have been under way.
    #[track_caller]
    fn expect_silence(&self, node: &Proxy) {
        let before = self.count();
        let requests = node.seen().len();
        eventually("the watcher has gone on reading", || node.seen().len() > requests + 60);
        assert!(self.count() <= before + 1, "{} calls", self.count() - before);
    }
}

#[test]
fn at_the_default_pace_on_a_bad_node_it_tells_of_fills_danger_and_a_liquidation() {
    let miner = Miner::new();
    trades_elsewhere(&miner.sandbox, MINER, PERPS, 1, 3_900);
    let faults = Faults { lag: Some(Lag::Seconds(1)), rate_limit: Some(5), log_range: Some(10), ..Faults::default() };
    miner.sandbox.set_faults("bad", faults).unwrap();
    let _watcher = miner.watch(|command| command.env("HASHPOWER_RPC_URL", miner.sandbox.node_url("bad")));
    other_trades(&miner.sandbox, PERPS, -1, 3_900);
    assert_eq!(miner.webhook.posted("order_filled")["wallet"], json!(MINER));
    miner.set_mark(4_600);
    miner.webhook.posted("margin_low");
    miner.set_mark(7_000);
    for kind in ["liquidated", "debt"] {
        miner.webhook.posted(kind);
    }
    let about_a_home = ["policy_", "guard_", "_blocked", "exit_gas"];
    let kinds = miner.webhook.seen().iter().map(|event| event["kind"].to_string()).collect::<String>();
    assert!(!about_a_home.iter().any(|part| kinds.contains(part)), "{kinds}");
}

#[test]
fn only_a_wallet_that_pays_its_own_gas_is_told_that_it_has_none() {
    for is_contract in [false, true] {
        let miner = Miner::new();
        rpc(miner.sandbox.url(), "anvil_setBalance", json!([MINER, "0x0"]));
        miner.node.hook(move |call| match is_contract && call.is("eth_getCode") {
            true => call.answer(json!("0x6080")),
            false => call.forward(),
        });
        let _watcher = miner.watch(|command| command.args(["--interval-ms", "50"]));
        if is_contract {
            let requests = miner.node.seen().len();
            eventually("the watcher has gone on reading", || miner.node.seen().len() > requests + 20);
            miner.set_mark(4_600);
            miner.webhook.posted("margin_low");
            assert!(miner.webhook.seen().iter().all(|event| event["kind"] != "low_gas"));
        } else {
            miner.webhook.posted("low_gas");
        }
    }
}

#[test]
fn it_reminds_of_a_roll_and_a_settlement_and_sends_neither() {
    let miner = Miner::new();
    let _watcher = miner.watch(|command| command.args(["--interval-ms", "100"]));
    for (days, kind) in [(8, "hedge_due_to_roll"), (3, "settlement_due")] {
        miner.sandbox.advance(days * DAY).unwrap();
        miner.set_mark(4_000);
        miner.webhook.posted(kind);
    }
    miner.sandbox.act(OTHER, &Action::Settle { positions: vec![(MINER, miner.future.expiry().unwrap())] }).unwrap();
    miner.webhook.posted("settlement_due_cleared");
    assert!(!miner.was_asked_to_sign());
}

#[test]
fn a_restart_tells_what_happened_meanwhile_and_the_home_can_still_get_a_wallet() {
    let miner = Miner::new();
    drop(miner.watch(|command| command));
    miner.set_mark(7_000);
    let _watcher = miner.watch(|command| command);
    miner.webhook.posted("liquidated");
    let mut init = program(&miner.folder.path().join("home"), &miner.node.url);
    run(init.args(["init", "--network", "sandbox"]), "").unwrap();
}

#[test]
fn it_runs_beside_the_homes_own_watcher_on_the_homes_network() {
    let desk = Desk::new();
    let _own = desk.watch();
    let webhook = Proxy::to("");
    webhook.hook(|_| Some(json!({})));
    let mut command = desk.command();
    command.args(["watch", "--wallet", &OTHER.to_string(), "--webhook-url", &webhook.url]).stderr(Stdio::null());
    let _other = Process(command.spawn().unwrap());
    let started = webhook.posted("watcher_started");
    assert_eq!([&started["wallet"], &started["network"]], [&json!(OTHER), &json!("sandbox")]);
    assert_eq!(desk.events("watcher_started").len(), 1);
}

#[test]
fn bad_options_name_their_fix_and_repeat_no_secret() {
    let miner = Miner::new();
    assert!(run(&mut miner.command(), "").unwrap_err().contains("Add --network"));
    let bare = || program(&miner.folder.path().join("home"), &miner.node.url);
    let key = "ab".repeat(32);
    let error = run(bare().args(["watch", "--network", "sandbox", "--wallet", &key]), "").unwrap_err();
    assert!(error.contains("key") && !error.contains(&key), "{error}");
    let error = run(miner.command().args(["--heartbeat-url", SECRET]), "").unwrap_err();
    assert!(error.contains("--heartbeat-url") && !error.contains(SECRET), "{error}");
    let help = run(bare().args(["watch", "--help"]).env("HASHPOWER_HEARTBEAT_URL", SECRET), "").unwrap();
    assert!(help.contains("HASHPOWER_HEARTBEAT_URL") && !help.contains(SECRET), "{help}");
}

#[test]
fn the_heartbeat_stops_while_the_account_cannot_be_read_or_alerts_cannot_be_delivered() {
    let miner = Miner::new();
    let monitor = Monitor::answering(200);
    let _watcher =
        miner.watch(|command| command.args(["--interval-ms", "20"]).env("HASHPOWER_HEARTBEAT_URL", &monitor.url));
    monitor.expect_calls();
    assert_eq!(monitor.calls.lock()[0], format!("GET /ping/{SECRET} HTTP/1.1"));

    miner.node.hook(|_| None);
    miner.webhook.posted("unreachable");
    let while_blind = monitor.count();
    let requests = miner.node.seen().len();
    eventually("the watcher has tried again", || miner.node.seen().len() > requests + 8);
    assert_eq!(monitor.count(), while_blind);
    miner.node.heal();
    monitor.expect_calls();

    miner.webhook.hook(|_| None);
    miner.set_mark(4_600);
    eventually("the alert is offered again", || {
        miner.webhook.seen().iter().filter(|event| event["kind"] == "margin_low").count() > 1
    });
    monitor.expect_silence(&miner.node);
    miner.webhook.hook(|_| Some(json!({})));
    monitor.expect_calls();
}

#[test]
fn a_webhook_that_refuses_every_event_stops_the_heartbeat() {
    let (miner, monitor, webhook) = (Miner::new(), Monitor::answering(200), Monitor::answering(400));
    let urls = [("HASHPOWER_HEARTBEAT_URL", &monitor.url), ("HASHPOWER_WEBHOOK_URL", &webhook.url)];
    let _watcher = miner.watch(|command| command.args(["--interval-ms", "20"]).envs(urls));
    eventually("an event is offered", || webhook.count() > 0);
    monitor.expect_silence(&miner.node);
}

#[test]
fn status_fails_while_the_webhook_does_and_the_log_says_why() {
    let (desk, log) = (Desk::new(), tempfile::NamedTempFile::new().unwrap());
    let (_held, closed) = closed_port();
    desk.set("webhook_url", &format!("\"http://{closed}/{SECRET}\""));
    let _watcher = Process(desk.command().arg("watch").stderr(log.reopen().unwrap()).spawn().unwrap());
    eventually("status fails", || matches!(desk.status(), (false, shown) if shown.contains("no alert arrives")));
    let logged = || std::fs::read_to_string(log.path()).unwrap();
    eventually("the cause is logged", || logged().contains("the connection failed"));
    assert!(![logged(), desk.status().1].concat().contains(SECRET));
    let _webhook = desk.webhook();
    eventually("status succeeds", || desk.status().0);
}

#[test]
fn a_heartbeat_that_fails_is_logged_without_its_url_and_holds_up_no_stop() {
    let refusing = Monitor::answering(404);
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let (_held, closed) = closed_port();
    let at = |address| format!("http://{address}/{SECRET}");
    for url in [refusing.url.clone(), at(closed), at(silent.local_addr().unwrap())] {
        let desk = Desk::new();
        desk.hold(PERPS, 5, 4_000);
        desk.other_trades(PERPS, 5, 3_790);
        let log = tempfile::NamedTempFile::new().unwrap();
        let mut command = desk.command();
        command.args(["watch", "--interval-ms", "100", "--heartbeat-url", &url]).stderr(log.reopen().unwrap());
        let _watcher = Process(command.spawn().unwrap());
        desk.let_watcher_act();
        desk.client().ok("set_tpsl", stop_loss(PERPS, 3_800));
        desk.set_mark(3_800);
        desk.expect_prompt_close(PERPS);
        let logged = || std::fs::read_to_string(log.path()).unwrap();
        eventually("the failure is logged", || logged().contains("heartbeat was not taken"));
        let shown = [logged(), desk.status().1, desk.client().ok("get_events", json!({})).to_string()].concat();
        assert!(!shown.contains(SECRET), "{shown}");
    }
}
