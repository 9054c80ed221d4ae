//! What the terminal reports: statements, the history's amounts, JSON for scripts, and sweeping an amount.

use std::collections::BTreeMap;

use alloy_primitives::Address;
use hashpower_core::{DAY, Timestamp};
use hashpower_sandbox::SubgraphFaults;
use serde_json::{Value, json};

use crate::rig::*;

const TREASURY: Address = Address::repeat_byte(0x5e);

/// Whether a command succeeds with `--json`, and each line that it prints, all of which must be JSON objects.
fn with_json(desk: &Desk, arguments: &[&str]) -> (bool, Vec<Value>) {
    let output = desk.command().args(arguments).arg("--json").output().unwrap();
    let object =
        |line: &str| Value::Object(serde_json::from_str(line).unwrap_or_else(|_| panic!("{arguments:?}: {line}")));
    (output.status.success(), String::from_utf8(output.stdout).unwrap().lines().map(object).collect())
}

fn one(desk: &Desk, arguments: &[&str]) -> Value {
    let (succeeded, mut lines) = with_json(desk, arguments);
    assert!(succeeded && lines.len() == 1, "{arguments:?}: {lines:?}");
    lines.remove(0)
}

fn rows(csv: &str) -> Vec<BTreeMap<String, String>> {
    csv::Reader::from_reader(csv.as_bytes()).deserialize().map(Result::unwrap).collect()
}

fn day(seconds: u64) -> String {
    Timestamp::new(seconds).date()
}

/// Deposits $100, sells 10 futures at $40, and is settled by the executor at $45.
fn settled_at_a_loss() -> Desk {
    let desk = Desk::new();
    let mut client = desk.client();
    client.ok("deposit", json!({ "amount": "100000000" }));
    let future = desk.future(0);
    desk.open(&mut client, future, -10, 4_000);
    desk.sandbox.advance(10 * DAY + 1).unwrap();
    desk.set_mark(4_500);
    desk.run(&["close"]).unwrap();
    assert!(desk.is_flat(future));
    desk
}

#[test]
fn history_shows_what_was_settled_and_moved_and_takes_dates() {
    let started = now();
    let desk = settled_at_a_loss();
    let all = rows(&desk.run(&["history", "--csv"]).unwrap());
    let amounts = |column: &str| Vec::from_iter(all.iter().map(|row| row[column].as_str()));
    assert_eq!(amounts("settledUsdc"), ["-50", "0", "0"]);
    assert_eq!(amounts("depositedUsdc"), ["0", "0", "100"]);
    assert!(desk.run(&["history"]).unwrap().contains(" -50 "));

    let between = |from, to| rows(&desk.run(&["history", "--csv", "--from", &day(from), "--to", &day(to)]).unwrap());
    assert_eq!(between(started, now()), all);
    assert_eq!([between(started - 9 * DAY, started - DAY), between(now() + DAY, now() + 2 * DAY)], [vec![], vec![]]);
    assert_eq!(with_json(&desk, &["history", "--from", &day(started), "--limit", "2"]).1.len(), 2);
    assert!(desk.run(&["history", "--from", "yesterday"]).unwrap_err().contains("2027-01-15"));
}

#[test]
fn a_statement_comes_as_tables_csv_or_json_however_many_calls_it_takes() {
    let from = day(now());
    let desk = settled_at_a_loss();
    (0..30).for_each(|_| desk.hold(PERPS, 1, 4_500));
    let words = desk.run(&["statement", "--from", &from]).unwrap();
    assert!(
        words.contains("net PnL was -$51.08 (settlements -$50.00, fees -$1.08)") && words.contains("closing"),
        "{words}"
    );

    let statement = one(&desk, &["statement", "--from", &from]);
    assert_eq!(statement["closing"]["balance"], json!(desk.collateral()));
    assert_eq!(statement["ledger"].as_array().unwrap().len(), 34);
    let csv = desk.run(&["statement", "--from", &from, "--csv"]).unwrap();
    assert_eq!(rows(&csv).iter().find(|row| row["type"] == "settlement").unwrap()["amountUsd"], "-50");
    let in_short_calls =
        run(desk.command().env("HASHPOWER_STATEMENT_ROWS", "10").args(["statement", "--from", &from, "--csv"]), "");
    assert_eq!(in_short_calls.unwrap(), csv);

    // An accountant has the address, and no home.
    let elsewhere = tempfile::tempdir().unwrap();
    let wallet = desk.wallet.to_string();
    let mut command = program(&elsewhere.path().join("none"), desk.sandbox.url());
    assert!(
        run(command.args(["statement", "--from", &from, "--csv", "--wallet", &wallet]), "")
            .unwrap_err()
            .contains("--network")
    );
    assert_eq!(run(command.args(["--network", "sandbox"]), "").unwrap(), csv);
    // The executor's own tool needs no wallet.
    assert_eq!(desk.client().ok("get_statement", json!({ "from": from }))["netPnl"], statement["netPnl"]);
}

#[test]
fn an_incomplete_statement_is_shown_and_fails() {
    let desk = Desk::new().through(&["main"]);
    desk.sandbox.set_subgraph_faults(Some("vault"), SubgraphFaults { down: true, lag: None }).unwrap();
    let (succeeded, lines) = with_json(&desk, &["statement"]);
    assert_eq!(
        (succeeded, &lines[0]["netPnl"], &lines[1]["error"]["code"]),
        (false, &Value::Null, &json!("incomplete_statement"))
    );
    assert!(desk.run(&["statement", "--csv"]).unwrap_err().contains("The vault subgraph could not be read"));
}

#[test]
fn every_command_that_reports_takes_json() {
    let desk = Desk::new();
    let mut client = desk.client();
    desk.open(&mut client, PERPS, 2, 4_000);
    let (succeeded, lines) = with_json(&desk, &["status"]);
    assert_eq!((succeeded, &lines[1]["error"]["code"]), (false, &json!("no_watcher")));
    desk.set("margin_guard", "false");
    let status = one(&desk, &["status"]);
    assert_eq!(status["account"], lines[0]["account"]);
    assert_eq!(status["account"]["positions"][0]["quantity"], "2000000");
    assert_eq!(
        (&status["account"]["balance"], &status["limits"]["stopped"]),
        (&json!(desk.collateral()), &json!(false))
    );
    assert_eq!(one(&desk, &["check"])["confirm"], "never");
    assert_eq!(one(&desk, &["history"])["filledNotional"], "80000000");
    assert_eq!(one(&desk, &["jobs"])["jobs"], json!([]));
    assert!(with_json(&desk, &["events"]).0);

    assert!(one(&desk, &["agent", "add", "bot", "--max-order-usdc", "12.5"])["token"].is_string());
    assert_eq!(one(&desk, &["agent", "list"])["maxOrderUsdc"], "12.5");
    assert_eq!(one(&desk, &["agent", "set", "bot", "--max-daily-usdc", "99"])["maxDailyUsdc"], "99");
    assert!(one(&desk, &["agent", "revoke", "bot"])["lapsed"].is_string());

    desk.set("confirm", "\"ask\"");
    for id in ["yes", "no"] {
        drop(client.call("place_order", bid(id)));
    }
    assert_eq!(one(&desk, &["status"])["awaitingApproval"].as_array().unwrap().len(), 2);
    assert_eq!(one(&desk, &["approve", "yes"])["status"], "confirmed");
    assert_eq!(one(&desk, &["approve", "no", "--decline"])["status"], "declined");
    assert_eq!(one(&desk, &["stop"])["cancelledOrders"], 1);
    assert_eq!(one(&desk, &["resume"])["stopped"], false);
    desk.other_trades(PERPS, 2, 3_990);
    assert_eq!(one(&desk, &["close"])["status"], "confirmed");

    for (arguments, code) in
        [(&["agent", "revoke", "nobody"][..], "not_found"), (&["history", "--csv"], "invalid_argument")]
    {
        let (succeeded, lines) = with_json(&desk, arguments);
        assert_eq!((succeeded, &lines[0]["error"]["code"]), (false, &json!(code)));
    }
    let fresh = tempfile::tempdir().unwrap();
    let made =
        run(program(fresh.path(), desk.sandbox.url()).args(["--json", "init", "--network", "sandbox"]), "").unwrap();
    assert_eq!(serde_json::from_str::<Value>(&made).unwrap()["network"], "sandbox");
}

#[test]
fn sweep_sends_an_amount_from_the_wallet_and_then_from_what_margin_leaves_free() {
    let desk = Desk::new();
    desk.hold(PERPS, -100, 4_000);
    let to = TREASURY.to_string();
    let sweep = |amount: &str, more: &[&str]| desk.run(&[&["sweep", &to, "--amount", amount], more].concat());
    let holdings = || (desk.usdc(), desk.collateral(), usdc_of(&desk.sandbox, TREASURY));

    assert_eq!(one(&desk, &["sweep", &to, "--amount", "9900", "--yes"])["status"], "confirmed");
    assert_eq!(holdings(), (usdc(100), usdc(998), 9_900_000_000));
    // Initial margin is $600.
    assert!(sweep("498.01", &["--yes"]).unwrap_err().contains("At most $498.00"));
    assert!(sweep("101", &["--yes", "--usdc-only"]).unwrap_err().contains("At most $100.00"));
    assert!(sweep("0", &["--yes"]).is_err() && sweep("1.500", &["--yes"]).unwrap_err().contains("ambiguous"));
    let unanswered = sweep("300", &[]).unwrap_err();
    assert!(
        unanswered.contains("$200.00 of it comes from the vault")
            && unanswered.contains("Liquidation would be at or above")
    );
    assert_eq!(holdings(), (usdc(100), usdc(998), 9_900_000_000));

    sweep("300", &["--yes"]).unwrap();
    assert_eq!(holdings(), (usdc(0), usdc(798), 10_200_000_000));
    // The ETH is still there to pay for this.
    sweep("0.5", &["--yes"]).unwrap();
    assert_eq!(desk.position(PERPS), -100);
}
