//! Questions, results and events say what is so: a forecast beforehand, and afterwards what the chain shows.

use std::fs::File;
use std::sync::Arc;

use alloy_primitives::Address;
use hashpower_core::{Market, Usdc};
use hashpower_sandbox::{Options, Reorg, Version};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::rig::*;

const STRANGER: Address = Address::repeat_byte(0x55);

/// Confirms a write in the client. Returns the question and the result.
fn confirmed(desk: &Desk, tool: &str, arguments: Value) -> (String, Value) {
    desk.set("confirm", "\"ask\"");
    let mut client = Client::start_with_user(desk.command());
    client.begin(tool, arguments);
    let question = client.question();
    let text = question.text.clone();
    client.confirm(question);
    (text, client.finish().unwrap())
}

fn with_liquidator() -> Desk {
    Desk::funded(exchange_with(Options { liquidate: true, ..Options::default() }), 1_000)
}

/// On 6.5, short 20 futures at $40 against `OTHER`, with the mark at $30 and $50 in the fund.
fn winner_of_200() -> (Desk, Market) {
    let desk = Desk::funded(exchange_with(Options { version: Version::V6_5, ..Options::default() }), 1_000);
    let future = desk.future(0);
    desk.hold(future, -20, 4_000);
    desk.set_mark(3_000);
    desk.sandbox.set_insurance_fund(usdc(50)).unwrap();
    (desk, future)
}

#[test]
fn the_cost_at_the_limit_is_in_the_question_and_not_in_the_outcome() {
    let desk = Desk::new();
    desk.hold(PERPS, -5, 4_000);
    desk.other_trades(PERPS, -5, 4_000);
    let (question, result) = confirmed(&desk, "place_order", order(PERPS, 5, 4_100, "IOC"));
    assert!(question.contains("loses up to $5.10") && says(&result["description"], "loses up to"), "{question}");
    assert_eq!(result["summary"], "Done: bought 5 at $40.00; fees $0.10.");
}

#[test]
fn a_stops_event_has_no_forecast() {
    let desk = Desk::new();
    desk.hold(PERPS, 5, 4_000);
    let _watcher = desk.protect(PERPS, 3_800);
    desk.other_trades(PERPS, 5, 3_800);
    desk.set_mark(3_800);
    let event = desk.reported("trigger");
    assert!(event.contains("sold 5 at $38.00") && !event.contains("loses up to"), "{event}");
    assert!(desk.reported("trigger_completed").contains("after its stop-loss fired"));
}

#[test]
fn a_gain_that_the_makers_loss_pays_is_not_reported_as_lost() {
    let (desk, future) = winner_of_200();
    desk.other_trades(future, -20, 3_000);
    let (question, result) = confirmed(&desk, "close_position", json!({}));
    assert!(question.contains("up to $150.00 would not be paid"), "{question}");
    assert!(desk.collateral() > usdc(1_190));
    assert!(!says(&result["summary"], "fund") && result["unpaidGain"].is_null(), "{result}");
}

#[test]
fn a_gain_that_went_unpaid_is_reported_from_the_receipt() {
    let (desk, future) = winner_of_200();
    desk.sandbox.deposit(STRANGER, usdc(1_000)).unwrap();
    trades_elsewhere(&desk.sandbox, STRANGER, future, -20, 3_000);
    let result = desk.client().ok("close_position", json!({}));
    assert_eq!(result["unpaidGain"], json!(usdc(150)));
    assert!(says(&result["summary"], "insurance fund: $150.00") && !says(&result["summary"], "would"), "{result}");
}

#[test]
fn a_shortfall_that_either_side_may_have_borne_is_reported_as_such() {
    let (desk, future) = winner_of_200();
    desk.sandbox.deposit(STRANGER, usdc(1_000)).unwrap();
    desk.other_trades(future, -20, 3_100);
    trades_elsewhere(&desk.sandbox, STRANGER, future, 20, 3_100);
    desk.sandbox.set_insurance_fund(usdc(50)).unwrap();
    trades_elsewhere(&desk.sandbox, STRANGER, future, -20, 3_000);
    let summary = desk.client().ok("close_position", json!({}))["summary"].clone();
    assert!(says(&summary, "could not pay $130.00") && says(&summary, "if it closed at a gain"), "{summary}");
}

#[test]
fn a_stop_that_sold_nothing_does_not_take_credit_for_a_liquidation() {
    let desk = with_liquidator();
    desk.set("margin_guard", "false");
    desk.hold(PERPS, -60, 4_000);
    let _watcher = desk.protect(PERPS, 4_200);
    desk.set_mark(4_200);
    desk.reported("trigger_blocked");
    desk.set_mark(7_000);
    let event = desk.reported("trigger_completed");
    assert!(event.contains("did not close it: it was liquidated"), "{event}");
}

#[test]
fn a_stop_that_sold_nothing_does_not_take_credit_for_a_settlement() {
    let desk = Desk::new();
    let future = desk.future(0);
    desk.hold(future, -5, 4_000);
    let _watcher = desk.protect(future, 4_200);
    desk.set_mark(4_200);
    desk.reported("trigger_blocked");
    desk.pass(10 * DAY + 60);
    let event = desk.reported("trigger_completed");
    assert!(event.contains("fired, but") && event.contains("expiry"), "{event}");
}

#[test]
fn a_liquidation_noticed_before_the_watcher_started_reaches_the_owner_with_its_true_size() {
    let desk = with_liquidator();
    let webhook = desk.webhook();
    let mut client = desk.client();
    for _ in 0..3 {
        desk.open(&mut client, PERPS, -15, 4_000);
    }
    desk.set_mark(8_000);
    client.ok("get_limits", json!({}));
    assert!(desk.reported("liquidated").contains("from short 45 to flat"), "{}", desk.latest_events());

    let folder = TempDir::new().unwrap();
    let log = folder.path().join("log");
    let _watcher = Process(desk.command().arg("watch").stderr(File::create(&log).unwrap()).spawn().unwrap());
    webhook.posted("liquidated");
    eventually("it is logged", || std::fs::read_to_string(&log).unwrap().contains("from short 45 to flat"));
}

#[test]
fn a_deposit_says_what_debt_holds_and_sweep_takes_the_rest() {
    let desk = with_liquidator();
    desk.hold(PERPS, -60, 4_000);
    desk.set_mark(7_000);
    let debt = desk.account().debt;
    assert!(debt > Usdc::ZERO && desk.collateral().is_zero());
    let (question, result) = confirmed(&desk, "deposit", json!({ "amount": usdc(2_000) }));
    let held = format!("{} of this deposit cannot be withdrawn", debt.dollars());
    assert!(question.contains(&held) && says(&result["summary"], &held), "{question} {result}");

    desk.run(&["sweep", &STRANGER.to_string(), "--yes"]).unwrap();
    assert_eq!(desk.collateral(), debt);
    assert_eq!(Usdc::new(usdc_of(&desk.sandbox, STRANGER).into()), usdc(10_000).checked_sub(debt).unwrap());
}

#[test]
fn a_withdrawal_says_where_it_brings_liquidation_and_when_it_strips_a_hedge() {
    let desk = Desk::funded(exchange(), 2_000);
    desk.hold(desk.future(2), -20, 4_000);
    let liquidation =
        || desk.sandbox.exchange().unwrap().liquidation_prices(desk.wallet).unwrap().above.unwrap().dollars();
    for (amount, strips) in [(json!(usdc(100)), false), (json!("max"), true)] {
        let before = liquidation();
        let (question, _) = confirmed(&desk, "withdraw", json!({ "amount": amount }));
        let parts = [format!("on a rise from {before} ("), format!("% away) to {} (", liquidation())];
        assert!(parts.iter().all(|part| question.contains(part)), "{question}");
        assert_eq!(question.contains("does not keep the hedge safe"), strips, "{question}");
    }
}

#[test]
fn a_question_that_the_client_is_asking_is_no_alert() {
    let desk = Desk::new();
    desk.set("confirm", "\"ask\"");
    let _watcher = desk.watch();
    let mut asking = Client::start_with_user(desk.command());
    asking.begin("place_order", bid("asked"));
    let _question = asking.question();
    desk.client().ok("place_order", order(PERPS, 1, 3_850, "GTC"));
    let first = desk.reported("awaiting_approval");
    assert!(first.contains("$38.50"), "{first}");
}

#[test]
fn writes_and_dry_runs_warn_of_a_stop_with_no_watcher() {
    let desk = Desk::new();
    desk.hold(PERPS, 5, 4_000);
    let watcher = desk.protect(PERPS, 3_800);
    let mut client = desk.client();
    let mut is_warned = |dry_run: bool| {
        let result = client.ok("withdraw", json!({ "amount": usdc(1), "dryRun": dry_run }));
        says(&result["warnings"], "depend on it: triggers")
    };
    assert!(!is_warned(true));
    drop(watcher);
    assert_eq!([true, false].map(is_warned), [true, true]);
}

#[test]
fn an_operation_that_a_reorg_undid_says_so() {
    let desk = Desk::new();
    let mut client = desk.client();
    let block = desk.head();
    client.ok("place_order", with(bid("undone"), "validForSeconds", 5));
    desk.proxy.hook(|request| if request.is("eth_sendRawTransaction") { None } else { request.forward() });
    desk.sandbox.reorg(Reorg { depth: desk.head() - block, requeue: false, shorten: false }).unwrap();
    let answer = client.call("get_operation", json!({ "requestId": "undone" })).unwrap_or_else(|error| error);
    assert!(says(&answer, "undone by a reorg"), "{answer}");
}

#[test]
fn a_hedge_says_what_is_already_short_and_that_it_outlasts_the_policy() {
    let desk = Desk::on(Arc::new(exchange()));
    let future = desk.future(0);
    desk.other_trades(future, 20, 3_950);
    let hedge = json!({ "legs": [order(future, -10, 3_950, "IOC")], "risePercent": "50" });
    let (first, _) = confirmed(&desk, "execute_hedge", hedge.clone());
    assert!(!first.contains("already short") && !first.contains("policy expires"), "{first}");
    desk.set("expires", &utc(now() + 5 * DAY));
    let (second, _) = confirmed(&desk, "execute_hedge", hedge);
    assert!(second.contains("already short 10 of") && second.contains("policy expires"), "{second}");
}

#[test]
fn init_keeps_the_sandboxs_url_in_the_configuration() {
    let desk = Desk::new();
    let home = TempDir::new().unwrap();
    let printed = run(program(home.path(), &desk.proxy.url).args(["init", "--network", "sandbox"]), "").unwrap();
    let configuration: Value = printed.split_once('\n').unwrap().1.parse().unwrap();
    let server = configuration["mcpServers"].as_object().unwrap().values().next().unwrap();
    assert_eq!(server["env"]["HASHPOWER_SANDBOX_URL"], desk.proxy.url);
}
