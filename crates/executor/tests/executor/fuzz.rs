//! Changed samples of what the executor reads from outside. Each is taken or refused in words, and the program lives on.

#[path = "../../../../tests/support/fuzzer.rs"]
#[allow(dead_code, reason = "the server's tests use the rest")]
mod fuzzer;

use std::sync::{Arc, Mutex};

use hashpower_executor::home::Home;
use serde_json::{Value, json};

use self::fuzzer::Fuzzer;
use crate::rig::*;

/// Whether a call succeeded. A refusal is short, and gives a cause and a fix.
#[track_caller]
fn is_sound(outcome: &Result<Value, Value>) -> bool {
    if let Err(error) = outcome {
        assert!(error["code"] != "internal_error" && error["cause"] != "" && error["fix"] != "", "{error}");
        assert!(error.to_string().len() < 8_000, "{error}");
    }
    outcome.is_ok()
}

#[test]
fn any_hyperliquid_toml_is_read_or_refused_by_name() {
    let folder = tempfile::tempdir().unwrap();
    let home = Home::locate(Some(folder.path().into())).unwrap();
    let mut fuzzer = Fuzzer::new("hyperliquid.toml", 2_000);
    while fuzzer.goes_on() {
        let text = fuzzer.text(include_str!("../samples/3/hyperliquid.toml"));
        std::fs::write(folder.path().join("hyperliquid.toml"), text).unwrap();
        let link = home.link();
        match &link {
            Ok(link) => assert!(link.is_some(), "a damaged file passed for none"),
            Err(error) => assert!(error.to_string().contains("hyperliquid.toml"), "{error}"),
        }
        fuzzer.count(link.is_ok());
    }
}

#[test]
fn any_job_is_proposed_or_refused_and_a_dry_run_signs_nothing() {
    let desk = Desk::new();
    desk.allow_any_size();
    let _watcher = desk.watch();
    let future = desk.future(1);
    desk.other_trades(future, 50, 3_990);
    let order = json!({
        "venue": "futures", "expirationAt": future.expiry().unwrap().date(), "quantity": "-20", "price": price(3_900),
        "overSeconds": 36_000, "displayQuantity": "5", "maxCollateral": usdc(900),
    });
    let perpetual = json!({ "venue": "perps", "quantity": "3000000", "price": price(4_100), "overSeconds": 600 });
    let hedge = json!({
        "sites": [{ "hashrate": "0.5 PH/s", "uptimePercent": "95" }], "days": 120, "lowestPriceUsd": "$35",
        "horizonDays": 60, "maxRollCostBps": 200, "budgetUsd": "2000", "risePercent": "40", "target": "80%",
    });
    let calls = [("work_order", order), ("work_order", perpetual), ("keep_hedge", hedge)];
    let mut client = desk.client();
    let mut fuzzer = Fuzzer::new("job arguments", 120);
    while fuzzer.goes_on() {
        let (tool, sample) = fuzzer.pick(&calls);
        let arguments = Some(fuzzer.json(sample)).filter(Value::is_object).unwrap_or_else(|| json!({}));
        let outcome = client.call(tool, with(arguments, "dryRun", true));
        let id = fuzzer.text("1");
        let by_id = fuzzer.pick(&["get_jobs", "stop_job"]);
        is_sound(&client.call(by_id, json!({ "jobId": id })));
        fuzzer.count(is_sound(&outcome) || outcome.is_err_and(|error| error["code"] == "policy_too_narrow"));
    }
    assert_eq!(desk.proxy.offered(), [""; 0]);
}

#[test]
fn any_cursor_gives_a_page_or_a_refusal() {
    let desk = Desk::new();
    let mut client = desk.client();
    desk.open(&mut client, PERPS, 1, 4_000);
    client.ok("stop_all", json!({}));
    let mut fuzzer = Fuzzer::new("cursors of events and operations", 300);
    while fuzzer.goes_on() {
        let page = fuzzer.json(&json!({ "cursor": "1", "limit": 2 }));
        let tool = fuzzer.pick(&["get_events", "list_operations"]);
        fuzzer.count(is_sound(&client.call(tool, page)));
    }
}

#[test]
fn whatever_a_remote_signer_answers_only_the_transaction_asked_for_is_sent() {
    let anvil = AnvilNode::start(&["--accounts", "1"]);
    let signer = Proxy::to(&anvil.url);
    let desk = Desk::with_remote_signer(exchange(), &signer.url);
    desk.sandbox.deposit(desk.wallet, usdc(1_000)).unwrap();
    desk.allow_any_size();
    let mut client = desk.client();
    let fuzzer = Arc::new(Mutex::new(Fuzzer::new("a remote signer's replies", 40)));
    let honest = Arc::new(Mutex::new(Vec::new()));
    let shared = Arc::clone(&fuzzer);
    let signed = Arc::clone(&honest);
    signer.hook(move |request| {
        let reply = request.forward()?;
        signed.lock().unwrap().push(reply["result"].clone());
        let clefs = json!({ "jsonrpc": "2.0", "id": 1, "result": { "raw": reply["result"] } });
        let refusal = request.refuse(-32000, "Request denied")?;
        let mut fuzzer = shared.lock().unwrap();
        let sample = fuzzer.pick(&[reply, clefs, refusal]).clone();
        Some(fuzzer.json(&sample))
    });
    while fuzzer.lock().unwrap().goes_on() {
        let sent_before = desk.mined();
        let outcome = client.call("withdraw", json!({ "amount": "1000" }));
        assert_eq!(desk.mined() - sent_before, u64::from(is_sound(&outcome)), "{outcome:?}");
        assert!(outcome.as_ref().err().is_none_or(|error| says(&error["code"], "signer")));
        fuzzer.lock().unwrap().count(outcome.is_ok());
    }
    let honest = honest.lock().unwrap();
    assert!(desk.proxy.offered().into_iter().all(|raw| honest.contains(&raw.into())));
}
