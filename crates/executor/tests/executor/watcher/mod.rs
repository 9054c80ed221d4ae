//! The watcher's duties, one at a time.

mod socket;

use std::io::{Read, Write};
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::SeqCst};

use hashpower_core::{Action, Market, Usdc, Venue};
use serde_json::{Value, json};

use crate::rig::*;

fn tpsl(take_profit: Option<u64>, stop_loss: Option<u64>) -> Value {
    json!({ "venue": "perps", "takeProfit": take_profit.map(price), "stopLoss": stop_loss.map(price) })
}

/// Long 4 perps at $40, with a watcher.
fn long() -> (Desk, Client, Process) {
    let desk = Desk::new();
    let mut client = desk.client();
    desk.open(&mut client, PERPS, 4, 4_000);
    let watcher = desk.watch();
    (desk, client, watcher)
}

#[test]
fn a_trigger_needs_a_watcher_a_position_and_a_price_not_yet_reached() {
    let (desk, mut client, watcher) = long();
    assert!(desk.run(&["watch"]).unwrap_err().contains("already running"));
    let code = |client: &mut Client, arguments| client.call("set_tpsl", arguments).unwrap_err()["code"].clone();
    assert_eq!(code(&mut client, tpsl(None, Some(4_000))), "invalid_argument");
    let future = json!({ "venue": "futures", "expirationAt": desk.future(0).expiry(), "stopLoss": price(3_000) });
    assert_eq!(code(&mut client, future), "no_position");
    client.ok("set_tpsl", tpsl(None, Some(3_800)));

    drop(watcher);
    assert_eq!(code(&mut client, tpsl(Some(4_400), None)), "no_watcher");
    assert!(client.ok("get_limits", json!({}))["warnings"].to_string().contains("went quiet"));
    assert!(desk.run(&["status"]).unwrap_err().contains("went quiet"));
}

#[test]
fn a_leg_that_is_not_named_stays() {
    let (_desk, mut client, _watcher) = long();
    client.ok("set_tpsl", tpsl(Some(4_400), Some(3_800)));
    client.ok("set_tpsl", tpsl(None, Some(3_900)));
    let levels = |client: &mut Client| ["takeProfit", "stopLoss"].map(|leg| client.triggers()[0][leg].clone());
    assert_eq!(levels(&mut client), [json!("44000000"), json!("39000000")]);
    client.ok("set_tpsl", json!({ "venue": "perps", "remove": "takeProfit" }));
    assert_eq!(levels(&mut client), [Value::Null, json!("39000000")]);
    client.ok("set_tpsl", json!({ "venue": "perps", "remove": true }));
    assert_eq!(client.triggers(), json!([]));
}

#[test]
fn a_stop_loss_outlives_a_stop_and_retries_until_the_position_is_closed() {
    let (desk, mut client, watcher) = long();
    desk.set("confirm", "\"ask\"");
    client.ok("set_tpsl", with(tpsl(Some(4_400), Some(3_800)), "requestId", "guard"));
    assert_eq!(client.triggers(), json!([]));
    desk.run(&["approve", "guard"]).unwrap();
    client.ok("stop_all", json!({}));
    desk.set("expires", "2020-01-01");

    desk.other_trades(PERPS, 1, 3_790);
    desk.other_trades(PERPS, 9, 3_600);
    desk.sandbox.set_price(price(3_801)).unwrap();
    desk.let_watcher_act();
    assert_eq!(desk.position(PERPS), 4);
    desk.sandbox.set_price(price(3_800)).unwrap();
    eventually("the rest is blocked", || !desk.events("trigger_blocked").is_empty());
    assert_eq!((desk.position(PERPS), &client.triggers()[0]["takeProfit"]), (3, &Value::Null));

    drop(watcher);
    desk.sandbox.set_price(price(3_900)).unwrap();
    desk.other_trades(PERPS, 9, 3_890);
    let _watcher = desk.watch();
    assert_eq!((desk.position(PERPS), client.triggers()), (0, json!([])));
    assert_eq!((desk.events("trigger_fired").len(), desk.events("trigger_completed").len()), (1, 1));
}

#[test]
fn a_trigger_dies_with_its_position_even_unwatched() {
    let (desk, mut client, watcher) = long();
    client.ok("set_tpsl", tpsl(None, Some(3_800)));
    drop(watcher);
    desk.open(&mut client, PERPS, -4, 4_000);
    desk.open(&mut client, PERPS, 4, 4_000);
    desk.other_trades(PERPS, 9, 3_700);
    desk.sandbox.set_price(price(3_700)).unwrap();
    let _watcher = desk.watch();
    assert_eq!((desk.position(PERPS), desk.events("trigger_ended").len()), (4, 1));
}

#[test]
fn a_trigger_dies_if_its_position_was_closed_and_opened_again_between_two_readings() {
    // The same two resting orders fill either way round, and only the first passes through no position.
    let (sale, purchase) = ((4, 4_010), (-4, 3_990));
    for (fills, left) in [([sale, purchase], 0), ([purchase, sale], 1)] {
        let (desk, mut client, watcher) = long();
        client.ok("set_tpsl", tpsl(None, Some(3_800)));
        drop(watcher);
        fills.iter().for_each(|(count, cents)| drop(client.ok("place_order", order(PERPS, -count, *cents, "GTC"))));
        fills.iter().for_each(|(count, cents)| desk.other_trades(PERPS, *count, *cents));
        assert_eq!((desk.position(PERPS), client.triggers().as_array().unwrap().len()), (4, left));
    }
}

#[test]
fn a_trigger_dies_if_its_position_was_closed_and_opened_again_elsewhere() {
    let (desk, mut client, watcher) = long();
    client.ok("set_tpsl", tpsl(None, Some(3_800)));
    drop(watcher);
    for count in [-4, 4] {
        desk.other_trades(PERPS, -count, 4_000);
        trades_elsewhere(&desk.sandbox, desk.wallet, PERPS, count, 4_000);
    }
    assert_eq!((desk.position(PERPS), client.triggers()), (4, json!([])));
}

#[test]
fn a_halt_a_stale_oracle_and_a_dead_node_reach_the_webhook_and_are_waited_out() {
    let (desk, mut client, _watcher) = long();
    let webhook = Proxy::to("");
    let is_first = AtomicBool::new(true);
    webhook.hook(move |_| (!is_first.swap(false, SeqCst)).then(|| json!({})));
    desk.set("webhook_url", &format!("\"{}/secret\"", webhook.url));
    client.ok("set_tpsl", tpsl(Some(4_100), None));
    let posted = |kind: &str| eventually(kind, || webhook.seen().iter().any(|event| event["kind"] == kind));

    desk.sandbox.advance(3 * 3_600).unwrap();
    posted("oracle_fault");
    desk.proxy.hook(|_| None);
    posted("unreachable");
    desk.sandbox.set_price(price(4_100)).unwrap();
    desk.other_trades(PERPS, 4, 4_100);
    desk.sandbox.halt(true).unwrap();
    desk.proxy.heal();
    ["unreachable_cleared", "halted", "trigger_blocked"].into_iter().for_each(posted);
    desk.sandbox.halt(false).unwrap();
    posted("trigger_completed");
    assert_eq!((desk.position(PERPS), desk.events("halted").len()), (0, 1));
    assert!(!client.ok("get_limits", json!({})).to_string().contains("secret"));
}

#[test]
fn the_guard_cancels_what_adds_risk_and_tops_up_within_the_limit_but_does_not_sell() {
    let desk = Desk::new();
    desk.set("max_order_usdc", "5000");
    desk.set("margin_guard", "true");
    desk.set("max_daily_deposit_usdc", "600");
    let mut client = desk.client();
    desk.open(&mut client, PERPS, -60, 4_000);
    client.ok("place_order", order(PERPS, -1, 6_000, "GTC"));
    client.ok("place_order", order(PERPS, 1, 3_000, "GTC"));
    desk.other_trades(PERPS, -100, 5_800);
    let _watcher = desk.watch();
    assert_eq!(desk.orders().len(), 2);

    desk.sandbox.set_price(price(4_800)).unwrap();
    desk.let_watcher_act();
    assert_eq!(desk.orders().iter().map(|order| order.price).collect::<Vec<_>>(), [price(3_000)]);
    assert!((2_000..2_010).contains(&desk.distance()), "{}", desk.distance());
    assert_eq!(desk.events("margin_low").len(), 1);

    desk.sandbox.set_price(price(5_750)).unwrap();
    eventually("the limit is reached", || !desk.events("guard_top_up_blocked").is_empty());
    assert_eq!((client.used("max_daily_deposit_usdc").as_str(), desk.position(PERPS)), ("600", -60));

    desk.set("margin_guard_reduce", "true");
    eventually("the guard has reduced", || desk.distance() >= 1_000);
    assert!((-59..0).contains(&desk.position(PERPS)), "{}", desk.position(PERPS));
}

#[test]
fn matured_futures_are_settled_and_expired_orders_cleared_even_after_a_restart() {
    let desk = Desk::new();
    let (mut client, first, second) = (desk.client(), desk.future(0), desk.future(1));
    desk.open(&mut client, first, -5, 4_000);
    client.ok("place_order", order(second, 1, 3_000, "GTC"));
    let before = desk.collateral();
    desk.sandbox.advance(41 * DAY).unwrap();
    let _watcher = desk.watch();
    assert_eq!((desk.position(first), desk.orders(), desk.events("settlement_blocked").len()), (-5, vec![], 1));

    desk.sandbox.set_price(price(3_500)).unwrap();
    eventually("it is settled", || desk.position(first) == 0);
    assert_eq!(desk.collateral(), Usdc::new(before.get() + usdc(25).get()));
}

#[test]
fn the_heartbeat_cancels_only_the_quiet_callers_orders() {
    let desk = Desk::new();
    let mut client = desk.client();
    client.ok("place_order", order(PERPS, 1, 3_900, "GTC"));
    let intent = hashpower_core::Intent {
        market: desk.future(0),
        price: price(3_000),
        quantity: contracts(desk.future(0), 1),
        time_in_force: Default::default(),
    };
    desk.sandbox.act(desk.wallet, &Action::Place(intent)).unwrap();
    desk.set("heartbeat_seconds", "3600");
    let _watcher = desk.watch();
    assert_eq!(desk.orders().len(), 2);
    desk.set("heartbeat_seconds", "1");
    eventually("its order is cancelled", || desk.orders().len() == 1);
    assert_eq!(desk.orders()[0].market.venue(), Venue::Futures);
}

#[test]
fn a_stop_made_while_the_node_is_down_is_finished_later() {
    let desk = Desk::new();
    let mut client = desk.client();
    client.ok("place_order", order(PERPS, 1, 3_900, "GTC"));
    desk.proxy.hook(|_| None);
    let error = client.call("stop_all", json!({})).unwrap_err();
    assert_eq!(error["details"]["stopped"], true);
    desk.proxy.heal();
    let _watcher = desk.watch();
    assert_eq!(desk.orders(), vec![]);
}

#[test]
fn an_idle_watcher_makes_one_request_for_each_reading() {
    let (desk, client, _watcher) = long();
    drop(client);
    desk.let_watcher_act();
    let start = desk.proxy.seen().len();
    eventually("it has read a few times", || desk.proxy.seen().len() > start + 5);
    assert!(desk.proxy.seen()[start..].iter().all(|request| request["method"] == "eth_call"));
}

#[test]
fn a_level_in_the_wrong_scale_is_refused() {
    let (_desk, mut client, _watcher) = long();
    for levels in [tpsl(None, Some(38)), tpsl(Some(420_000), None)] {
        let error = client.call("set_tpsl", levels).unwrap_err();
        assert!(error["cause"].as_str().unwrap().contains("tenfold or more from the mark"), "{error}");
    }
}

#[test]
fn a_stop_on_one_leg_of_a_hedge_is_flagged_and_passes_a_spent_budget() {
    let (desk, mut client, _watcher) = long();
    desk.open(&mut client, desk.future(0), -4, 4_000);
    let result = client.ok("set_tpsl", tpsl(None, Some(3_800)));
    assert!(result["summary"].as_str().unwrap().contains("hedges others"), "{result}");
    desk.set("max_daily_usdc", "0");
    desk.other_trades(PERPS, 4, 3_790);
    desk.sandbox.set_price(price(3_800)).unwrap();
    eventually("it is closed", || desk.position(PERPS) == 0);
    assert_eq!(desk.events("trigger_blocked").len(), 0);
}

#[test]
fn a_fired_trigger_leaves_alone_a_position_opened_right_behind_its_close() {
    let (desk, mut client, _watcher) = long();
    client.ok("set_tpsl", tpsl(None, Some(3_800)));
    desk.other_trades(PERPS, 9, 3_790);
    desk.other_trades(PERPS, -2, 3_810);
    let sent = desk.proxy.offered().len();
    desk.proxy.hook(|request| if request.is("eth_sendRawTransaction") { None } else { request.forward() });
    desk.sandbox.set_price(price(3_800)).unwrap();
    eventually("the close is signed", || desk.proxy.offered().len() == sent + 1);
    client.begin("place_order", order(PERPS, 2, 3_810, "IOC"));
    eventually("the purchase is signed", || desk.proxy.offered().len() == sent + 2);
    // The later nonce waits for the earlier, so that no reading falls between them.
    for raw in desk.proxy.offered()[sent..].iter().rev() {
        rpc(desk.sandbox.url(), "eth_sendRawTransaction", json!([raw]));
    }
    desk.proxy.heal();
    client.finish().unwrap();
    eventually("the trigger has ended", || desk.events("trigger_completed").len() == 1);
    assert_eq!(desk.position(PERPS), 2);
}

/// Short 60 at $40 with $1,000, which $48 puts inside the guard's distance.
fn guarded(market: impl Fn(&Desk) -> Market) -> Desk {
    let desk = Desk::new();
    desk.set("max_order_usdc", "5000");
    desk.set("margin_guard", "true");
    desk.open(&mut desk.client(), market(&desk), -60, 4_000);
    desk
}

#[test]
fn the_guard_does_not_sell_because_a_top_up_met_a_failing_node() {
    let desk = guarded(|_| PERPS);
    desk.set("margin_guard_reduce", "true");
    desk.other_trades(PERPS, -100, 4_800);
    let token = json!(hashpower_core::Contracts::TESTNET.token);
    desk.proxy.hook(move |request| if request.body["params"][0]["to"] == token { None } else { request.forward() });
    desk.sandbox.set_price(price(4_800)).unwrap();
    let _watcher = desk.watch();
    desk.let_watcher_act();
    assert_eq!((desk.position(PERPS), desk.events("guard_top_up_blocked").len()), (-60, 1));
    desk.proxy.heal();
    eventually("it has topped up", || desk.distance() >= 2_000);
    assert_eq!(desk.position(PERPS), -60);
}

#[test]
fn the_guard_pays_neither_for_a_matured_future_nor_into_an_account_that_is_lost() {
    let matured = guarded(|desk| desk.future(0));
    matured.sandbox.advance(11 * DAY).unwrap();
    matured.sandbox.set_price(price(4_800)).unwrap();

    let lost = guarded(|_| PERPS);
    lost.sandbox.set_price(price(7_000)).unwrap();
    let liquidation = Action::LiquidatePosition { market: PERPS, user: lost.wallet, size: contracts(PERPS, 60) };
    lost.sandbox.act(OTHER, &liquidation).unwrap();
    assert!(lost.sandbox.exchange().unwrap().account(lost.wallet).debt > Usdc::ZERO);

    for desk in [matured, lost] {
        let _watcher = desk.watch();
        assert_eq!(desk.sandbox.exchange().unwrap().account(desk.wallet).positions().count(), 0);
        assert_eq!(desk.client().used("max_daily_deposit_usdc"), "0");
    }
}

#[test]
fn the_guards_alerts_end_when_the_policy_changes() {
    let desk = guarded(|_| PERPS);
    desk.set("margin_guard_distance_bps", "");
    desk.set("max_daily_deposit_usdc", "0");
    let _watcher = desk.watch();
    let reported = |kind| eventually(kind, || desk.events(kind).len() == 1);
    reported("guard_unset");
    desk.set("margin_guard_distance_bps", "5000");
    ["guard_unset_cleared", "margin_low"].into_iter().for_each(reported);
    desk.set("margin_guard", "false");
    reported("margin_low_cleared");
}

#[test]
fn one_failed_reading_is_not_an_outage_but_a_transaction_that_is_never_mined_is_reported() {
    let desk = Desk::new();
    let (_watcher, requests) = (desk.watch(), AtomicU32::new(0));
    desk.proxy.hook(move |request| {
        let fails = requests.fetch_add(1, SeqCst) < 3 || request.is("eth_sendRawTransaction");
        if fails { None } else { request.forward() }
    });
    (0..2).for_each(|_| desk.let_watcher_act());
    assert_eq!(desk.events("unreachable").len(), 0);

    let mut client = desk.client();
    client.begin("place_order", with(order(PERPS, 1, 3_900, "GTC"), "validForSeconds", 5));
    eventually("it is reported", || desk.events("transaction_stuck").len() == 1);
    desk.proxy.heal();
    eventually("it is over", || desk.events("transaction_stuck_cleared").len() == 1);
}

#[test]
fn a_redirected_event_is_sent_again_and_a_refused_one_holds_nothing_back() {
    let (desk, webhook) = (Desk::new(), std::net::TcpListener::bind("127.0.0.1:0").unwrap());
    desk.set("webhook_url", &format!("\"http://{}\"", webhook.local_addr().unwrap()));
    desk.sandbox.halt(true).unwrap();
    desk.sandbox.advance(DAY).unwrap();
    let _watcher = desk.watch();
    let answer = |status: u16| {
        let (mut stream, mut request) = (webhook.accept().unwrap().0, Vec::new());
        while !request.ends_with(b"}") {
            let mut byte = [0];
            stream.read_exact(&mut byte).unwrap();
            request.extend(byte);
        }
        write!(stream, "HTTP/1.1 {status} \r\ncontent-length: 0\r\nconnection: close\r\n\r\n").unwrap();
        let body = &request[request.iter().position(|byte| *byte == b'{').unwrap()..];
        serde_json::from_slice::<Value>(body).unwrap()["id"].clone()
    };
    assert_eq!([301, 400, 200].map(answer), [1, 1, 2]);
}
