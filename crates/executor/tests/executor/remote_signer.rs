//! `--key-store remote`, with anvil as the signer: it holds keys and offers `eth_signTransaction`.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use alloy_primitives::Address;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::rig::*;

const SECRET: &str = "token-1234567890";
const SIGN: &str = "eth_signTransaction";

struct Remote {
    desk: Desk,
    /// In front of anvil.
    signer: Proxy,
    _anvil: AnvilNode,
}

impl Remote {
    fn new() -> Self {
        Self::behind(Passing::forward)
    }

    fn behind(hook: impl Fn(&Passing) -> Option<Value> + Send + Sync + 'static) -> Self {
        let anvil = AnvilNode::start(&["--accounts", "1"]);
        let signer = Proxy::to(&anvil.url);
        signer.hook(hook);
        let desk = Desk::with_remote_signer(exchange(), &format!("{}/?key={SECRET}", signer.url));
        desk.sandbox.deposit(desk.wallet, usdc(1_000)).unwrap();
        Self { desk, signer, _anvil: anvil }
    }

    /// Has anvil sign the transaction with one field changed.
    fn alter(&self, field: &'static str, value: Value) {
        self.signer.hook(move |request| {
            let mut request = request.clone();
            if request.is(SIGN) {
                request.body["params"][0][field] = value.clone();
            }
            request.forward()
        });
    }
}

#[test]
fn it_trades_with_no_key_in_the_home() {
    let Remote { desk, signer, _anvil } = Remote::new();
    let mut client = desk.client();
    client.ok("deposit", json!({ "amount": usdc(100) }));
    desk.open(&mut client, PERPS, 2, 4_000);
    assert_eq!((desk.position(PERPS), desk.collateral() > usdc(1_090)), (2, true));
    assert_eq!(
        signer.seen().iter().filter(|request| request["method"] == SIGN).count() as u64,
        desk.proxy.offered().len() as u64
    );
    assert!(!desk.home().join("key").exists());
    assert!(desk.run(&["backup", "copy.json"]).unwrap_err().contains("remote signer"));
}

#[test]
fn it_speaks_clefs_names_and_takes_its_answer() {
    let Remote { desk, signer: _signer, _anvil } = Remote::behind(|request| {
        let mut renamed = request.clone();
        renamed.body["method"] = match request.body["method"].as_str().unwrap() {
            "account_version" => return request.answer(json!("6.1.0")),
            "account_list" => "eth_accounts".into(),
            "account_signTransaction" => SIGN.into(),
            _ => return request.refuse(-32601, "the method does not exist/is not available"),
        };
        let result = renamed.forward()?["result"].take();
        let to = request.body["params"][0]["to"].as_str();
        match to.map(|to| Address::parse_checksummed(to, None)) {
            Some(Ok(_)) => request.answer(json!({ "raw": result, "tx": {} })),
            Some(Err(_)) => request.refuse(-32000, "validation failed: Invalid checksum on recipient address"),
            None => request.answer(result),
        }
    });
    desk.hold(PERPS, 2, 4_000);
    let _watcher = desk.protect(PERPS, 3_800);
    desk.other_trades(PERPS, 2, 3_790);
    desk.set_mark(3_790);
    desk.expect_prompt_close(PERPS);
    assert_eq!(desk.events("signer_unavailable"), [""; 0]);
}

#[test]
fn bytes_that_are_not_what_was_asked_for_are_never_sent() {
    let remote = Remote::new();
    let mut client = remote.desk.client();
    let changes = [
        ("to", json!(OTHER)),
        ("value", json!("0x1")),
        ("data", json!("0x")),
        ("nonce", json!("0x9")),
        ("gas", json!("0xffffff")),
        ("maxFeePerGas", json!("0xffffffffff")),
        ("accessList", json!([{ "address": OTHER, "storageKeys": [] }])),
    ];
    for (field, value) in changes {
        remote.alter(field, value);
        let error = client.error("place_order", bid("once"));
        assert!(error["code"] == "signer_mismatch" && says(&error, "another transaction"), "{field}: {error}");
    }

    let stranger = AnvilNode::start(&["--mnemonic-seed-unsafe", "7"]);
    remote.signer.redirect(&stranger.url);
    remote.alter("from", rpc(&stranger.url, "eth_accounts", json!([]))[0].take());
    assert!(says(&client.error("place_order", bid("once")), "another key"));

    let other_chain = AnvilNode::start(&["--chain-id", "1"]);
    remote.signer.redirect(&other_chain.url);
    remote.alter("chainId", json!("0x1"));
    assert!(says(&client.error("place_order", bid("once")), "signed for chain 1,"));
    assert_eq!(remote.desk.proxy.offered(), [""; 0]);
}

#[test]
fn a_failure_signs_nothing_keeps_the_url_secret_and_can_be_tried_again() {
    let Remote { desk, signer, _anvil } = Remote::new();
    let mut client = desk.client();
    signer.hook(|request| request.refuse(-32000, &format!("Request denied for {SECRET}")));
    let refused = client.error("place_order", bid("once"));
    assert!(refused["code"] == "signer_refused" && says(&refused, "Request denied"), "{refused}");
    signer.hook(|_| None);
    let absent = client.error("place_order", bid("once"));
    assert_eq!((&absent["code"], &absent["retryable"]), (&json!("signer_unavailable"), &json!(true)));
    assert!(!says(&refused, SECRET) && !says(&absent, SECRET));

    signer.heal();
    client.ok("place_order", bid("once"));
    client.ok("place_order", bid("once"));
    assert_eq!(desk.resting(), [(1, 3_900)]);
}

#[test]
fn an_absent_signer_is_reported_before_a_stop_needs_it_and_the_stop_fires_when_it_is_back() {
    let Remote { desk, signer, _anvil } = Remote::new();
    desk.hold(PERPS, 2, 4_000);
    let _watcher = desk.protect(PERPS, 3_800);
    signer.hook(|_| None);
    assert!(desk.reported("signer_unavailable").contains("no stop"));
    eventually("status fails", || matches!(desk.status(), (false, shown) if shown.contains("signer is unavailable")));
    desk.other_trades(PERPS, 2, 3_790);
    desk.set_mark(3_790);
    assert!(desk.reported("trigger_blocked").contains("The signer at"));

    signer.heal();
    desk.until("the position is closed", || desk.is_flat(PERPS));
    desk.reported("signer_unavailable_cleared");
    assert!(!desk.latest_events().contains(SECRET));
}

#[test]
fn an_order_that_waits_for_its_signature_does_not_hold_up_a_stop() {
    let Remote { desk, signer, _anvil } = Remote::new();
    desk.hold(PERPS, 2, 4_000);
    let _watcher = desk.protect(PERPS, 3_800);
    let is_waiting = Arc::new(AtomicBool::new(false));
    let waiting = Arc::clone(&is_waiting);
    signer.before_first(SIGN, move || {
        waiting.store(true, SeqCst);
        eventually("the stop has fired", || !waiting.load(SeqCst));
    });
    let mut client = desk.client();
    client.begin("place_order", order(PERPS, 1, 3_700, "GTC"));
    eventually("the order is with the signer", || is_waiting.load(SeqCst));
    desk.other_trades(PERPS, 2, 3_790);
    desk.set_mark(3_790);
    desk.expect_prompt_close(PERPS);

    // Its signature is for the nonce that the stop took, so it is planned and signed again.
    is_waiting.store(false, SeqCst);
    client.finish().unwrap();
    assert_eq!((desk.resting(), desk.proxy.offered().len()), (vec![(1, 3_700)], 2));
}

#[test]
fn setting_up_names_what_is_missing() {
    let anvil = AnvilNode::start(&["--accounts", "2"]);
    let sandbox = exchange();
    let folder = TempDir::new().unwrap();
    let attempt = |command: &str, url: &str, more: &[&str]| {
        let mut program = program(&folder.path().join("home"), sandbox.url());
        program.env("HASHPOWER_SIGNER_URL", url).args([command, "--network", "sandbox", "--key-store", "remote"]);
        run(program.args(more), &format!("{:064x}", 1))
    };
    assert!(attempt("init", "", &[]).unwrap_err().contains("HASHPOWER_SIGNER_URL is not set"));
    assert!(attempt("init", "localhost:9000", &[]).unwrap_err().contains("not an http or https URL"));
    assert!(attempt("init", &anvil.url, &[]).unwrap_err().contains("--address"));
    assert!(attempt("init", &anvil.url, &["--address", &OTHER.to_string()]).unwrap_err().contains("does not hold"));
    assert!(attempt("import", &anvil.url, &[]).unwrap_err().contains("remote signer"));
    assert!(!folder.path().join("home/settings.toml").exists());

    let second = rpc(&anvil.url, "eth_accounts", json!([]))[1].as_str().unwrap().to_owned();
    let printed = attempt("init", &format!("{}/?key={SECRET}", anvil.url), &["--address", &second]).unwrap();
    assert!(printed.to_lowercase().starts_with(&second) && printed.contains("HASHPOWER_SIGNER_URL"), "{printed}");
    assert!(!printed.contains(SECRET));
}
