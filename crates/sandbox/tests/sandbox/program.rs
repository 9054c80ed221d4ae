//! The program and its commands.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use serde_json::json;

use crate::replay::write_history;
use crate::support::{ALICE, ask, genesis};

struct Running {
    process: Child,
    url: String,
}

impl Drop for Running {
    fn drop(&mut self) {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
    }
}

fn program(arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_hashpower-sandbox"));
    command.args(arguments);
    command
}

fn start(arguments: &[&str]) -> Running {
    let process = program(arguments).args(["--port", "0"]).stdout(Stdio::piped()).stderr(Stdio::null()).spawn();
    let mut running = Running { process: process.unwrap(), url: String::new() };
    let line = BufReader::new(running.process.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    running.url = line.rsplit(' ').next().unwrap().to_owned();
    running
}

/// What it printed, as an error if it failed.
fn finish(command: &mut Command) -> Result<String, String> {
    let output = command.output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    if output.status.success() { Ok(text(output.stdout)) } else { Err(text(output.stderr)) }
}

fn command(sandbox: &Running, line: &str) -> Result<String, String> {
    finish(program(&line.split(' ').collect::<Vec<_>>()).env("HASHPOWER_SANDBOX_URL", &sandbox.url))
}

#[test]
fn commands_rehearse_a_crash_and_an_expiry_and_outlast_a_kill() {
    let folder = tempfile::tempdir().unwrap();
    let state = folder.path().join("paper.jsonl");
    let arguments = ["--frozen", "--state", state.to_str().unwrap()];
    let sandbox = start(&arguments);
    let expiries = |status: String| status.lines().last().unwrap().to_owned();
    let listed = expiries(command(&sandbox, "status").unwrap());
    for (line, printed) in [
        (format!("fund {ALICE} 2500.50 --deposit").as_str(), "Added $2,500.50 to the vault balance"),
        ("price $40", "hashprice is $40.00,"),
        ("shock -30%", "hashprice is $28.00,"),
        ("advance expiry", "hashprice is $28.00,"),
        ("shock 12.5", "hashprice is $31.50,"),
        ("feed pause", "set 0 s ago"),
        ("advance 3h", "set 10800 s ago"),
        ("halt", "Trading is halted"),
    ] {
        let output = command(&sandbox, line).unwrap();
        assert!(output.contains(printed), "{line}: {output}");
    }
    for (line, reason) in [
        ("price 37680000", "outside $0.01 to $10000"),
        ("shock -100", "outside $0.01 to $10000"),
        ("--state other.jsonl halt", "takes only --port"),
        ("advance 3", "such as 3h"),
        (format!("fund {ALICE} 1,000").as_str(), "not a plain decimal"),
    ] {
        let output = command(&sandbox, line).unwrap_err();
        assert!(output.contains(reason), "{line}: {output}");
    }
    let status = command(&sandbox, "status").unwrap();
    assert_ne!(expiries(status.clone()), listed);
    drop(sandbox);
    assert_eq!(command(&start(&arguments), "status").unwrap(), status);
}

#[test]
fn a_start_that_fails_says_why() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let path = file.path().to_str().unwrap();
    let text = serde_json::to_string(&genesis()).unwrap();
    std::fs::write(path, format!("\u{feff}{text}")).unwrap();
    let running = start(&["--genesis", path]);
    let port = running.url.rsplit(':').next().unwrap();
    assert!(finish(&mut program(&["--port", port])).unwrap_err().contains("Choose another port"));
    std::fs::write(path, text.replace("imSpotShock", "imShock")).unwrap();
    assert!(finish(&mut program(&["--genesis", path])).unwrap_err().contains("unknown field `imShock`"));
}

#[test]
fn a_reader_that_has_gone_is_no_failure() {
    let sandbox = start(&["--frozen"]);
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let outcome = finish(program(&["status"]).env("HASHPOWER_SANDBOX_URL", &sandbox.url).stdout(writer));
    assert_eq!(outcome, Ok(String::new()));
}

#[tokio::test]
async fn commands_make_a_node_bad_and_still_reach_it() {
    let sandbox = start(&["--frozen", "--market", "thin", "--flow", "0"]);
    let head = async |path: &str| ask(&format!("{}{path}", sandbox.url), "eth_blockNumber", json!([])).await;
    let frozen_at = head("").await;
    for (line, printed) in [
        ("node first --freeze --log-range 10 --provider base", "/nodes/first has those faults"),
        ("node --out-of-quota", "has those faults"),
        ("subgraph perps --late 5s", "Block"),
        ("insurance 100", "The insurance fund holds $100.00."),
        ("base-fee 0.5", "The base fee is 0.5 gwei"),
        ("reorg 1", "The base fee is 0.5 gwei"),
        ("pool hold", "Transactions waiting: 0"),
        ("books empty", "Block"),
        ("flow 24", "Block"),
    ] {
        let output = command(&sandbox, line).unwrap();
        assert!(output.contains(printed), "{line}: {output}");
    }
    assert_eq!(head("/nodes/first").await, frozen_at);
    assert_eq!(head("").await["error"]["code"], 429);
    assert!(command(&sandbox, "traffic").unwrap().contains("Calls in them: 2. Calls refused: 1."));
    assert!(command(&sandbox, "node").unwrap().contains("is healthy"));
    assert_ne!(head("").await["result"], frozen_at["result"]);
    for (line, reason) in [("node --late soon", "such as 5s"), ("base-fee 0", "outside 0.005"), ("subgraph x", "vault")]
    {
        let output = command(&sandbox, line).unwrap_err();
        assert!(output.contains(reason), "{line}: {output}");
    }
}

#[test]
fn a_replay_starts_at_its_date_and_says_what_is_wrong_with_its_options() {
    let folder = tempfile::tempdir().unwrap();
    let history = write_history(folder.path());
    let history = history.to_str().unwrap();
    let sandbox = start(&["--frozen", "--market", "thin", "--replay", history, "--from", "2024-03-10"]);
    let status = command(&sandbox, "advance 2d").unwrap();
    assert!(status.contains("hashprice is $112.00,") && status.contains("Replaying 2024-03-12."), "{status}");
    for (arguments, reason) in [
        (&["--replay", history, "--from", "2025-01-01"][..], "runs from 2024-03-01 to 2024-03-31"),
        (&["--from", "2024-03-10"], "--replay"),
        (&["--per", "th"], "--replay"),
        (&["--market", "thin", "--scale", "2"], "no --scale"),
        (&["--flow", "5"], "--market thin"),
    ] {
        let message = finish(program(arguments).args(["--port", "0"])).unwrap_err();
        assert!(message.contains(reason), "{arguments:?}: {message}");
    }
}

#[test]
fn a_backtest_needs_no_running_sandbox() {
    let refused = finish(&mut program(&["--frozen", "backtest", "history.csv"])).unwrap_err();
    assert!(refused.contains("after the word backtest"), "{refused}");
    let folder = tempfile::tempdir().unwrap();
    let report = finish(program(&["backtest", "--days", "7"]).arg(write_history(folder.path()))).unwrap();
    assert!(report.contains("2024-03-01"), "{report}");
}

#[test]
fn one_command_funds_a_hyperliquid_account_and_approves_its_api_wallet() {
    let sandbox = start(&["--frozen"]);
    let run = |line: &str| command(&sandbox, &format!("hyperliquid {line}"));
    let wallet = crate::support::BOB;
    for (line, printed) in [
        (format!("fund {ALICE} --api-wallet {wallet}").as_str(), "deposited $10,000.00. The API wallet"),
        (&format!("fund {ALICE} -2500.50"), "withdrew $2,500.50"),
        ("price 95000", "Bitcoin is $95,000.00"),
        ("funding -0.01%", "/hyperliquid."),
        (&format!("mode {ALICE} unifiedAccount"), "/hyperliquid."),
        ("faults --drop-replies 2 --late-requests 1 --delay-seconds 5", "/hyperliquid."),
        ("traffic", "Requests: 0."),
    ] {
        let output = run(line).unwrap();
        assert!(output.contains(printed), "{line}: {output}");
    }
    // The refused approval takes its deposit back with it.
    assert!(run(&format!("fund {ALICE} 5 --api-wallet {ALICE}")).unwrap_err().contains("existing user"));
    assert!(run(&format!("fund {ALICE} -7500")).unwrap_err().contains("only $7,499.50"));
    assert!(run("funding 5%").unwrap_err().contains("at most 4%"));
}
