//! `execute_hedge` with a `planId`.

use std::sync::{Arc, Once};

use hashpower_core::{Action, Timestamp, Usdc, plan};
use hashpower_sandbox::{Options, Sandbox};
use serde_json::{Value, json};

use crate::rig::*;

/// Bids at two expiries, enough for the [`fleet`] twice over.
fn add_bids(desk: &Desk) {
    for index in 0..2 {
        desk.other_trades(desk.future(index), 20, 3_990);
    }
}

fn fleet() -> Value {
    json!({ "hashrate": "0.2 PH/s", "days": 50, "risePercent": "50", "detail": "brief" })
}

/// An empty vault, and a plan that sells 5 at each of two expiries.
fn miner() -> (Desk, Client, Value) {
    let desk = Desk::on(Arc::new(exchange()));
    add_bids(&desk);
    let mut client = desk.client();
    let plan = client.ok("plan_hedge", fleet());
    (desk, client, plan)
}

fn by_id(plan: &Value, request_id: &str) -> Value {
    json!({ "requestId": request_id, "planId": plan["planId"] })
}

fn sold(desk: &Desk) -> i128 {
    -(0..2).map(|index| desk.position(desk.future(index))).sum::<i128>()
}

fn terms(orders: &Value) -> Vec<[&Value; 3]> {
    orders
        .as_array()
        .unwrap()
        .iter()
        .map(|order| ["expirationAt", "quantity", "price"].map(|key| &order[key]))
        .collect()
}

#[track_caller]
fn assert_stale(client: &mut Client, arguments: Value, cause: &str) {
    let error = client.error("execute_hedge", arguments);
    assert!(error["code"] == "plan_stale" && says(&error["cause"], cause), "{error}");
    assert_eq!(error["details"]["signed"], false);
}

#[test]
fn after_a_restart_and_a_rise_it_sends_the_legs_and_the_deposit_that_were_shown() {
    let (desk, client, plan) = miner();
    drop(client);
    desk.set_mark(4_010);
    let mut client = desk.client();
    let done = client.ok("execute_hedge", by_id(&plan, "hedge"));
    assert_eq!((terms(&done["orders"]), sold(&desk)), (terms(&plan["legs"]), 10));
    assert_eq!(client.used("max_daily_deposit_usdc"), plan["collateral"]["depositUsd"]);
    assert_eq!(desk.sandbox.exchange().unwrap().at_index(price(6_000)).unwrap().is_healthy(desk.wallet), Ok(true));
}

#[test]
fn a_plan_is_sent_once_and_so_is_one_of_two_for_the_same_fleet() {
    let (desk, mut client, plan) = miner();
    let twin = client.ok("plan_hedge", fleet());
    assert_eq!(client.ok("execute_hedge", with(by_id(&plan, "hedge"), "dryRun", true))["status"], "dry_run");
    client.ok("execute_hedge", by_id(&plan, "hedge"));
    assert_stale(&mut client, by_id(&plan, "again"), "positions or offers have changed");
    assert_stale(&mut client, by_id(&twin, "twin"), "positions or offers have changed");

    for _ in 0..20 {
        client.ok("plan_hedge", with(fleet(), "hashrate", "0.4 PH/s"));
    }
    assert_eq!(client.error("execute_hedge", by_id(&plan, "forgotten"))["code"], "not_found");
    assert_eq!((&client.ok("execute_hedge", by_id(&plan, "hedge"))["replayed"], sold(&desk)), (&json!(true), 10));
}

#[test]
fn while_the_owner_is_asked_no_second_plan_starts_and_a_moved_market_is_refused() {
    let (desk, mut client, plan) = miner();
    desk.set("confirm", "\"ask\"");
    let question = client.ok("execute_hedge", by_id(&plan, "hedge"));
    let deposit = format!("deposit ${}.00", plan["collateral"]["depositUsd"].as_str().unwrap());
    assert!(says(&question["summary"], &deposit) && says(&question["summary"], "sell 5 of futures"), "{question}");
    assert_eq!(desk.client().error("execute_hedge", by_id(&plan, "second"))["code"], "hedge_under_way");

    desk.sandbox.act(OTHER, &plan::cancel(desk.sandbox.exchange().unwrap().orders_of(OTHER))[0]).unwrap();
    desk.other_trades(desk.future(0), 20, 3_900);
    desk.run(&["approve", "hedge"]).unwrap_err();
    assert_stale(&mut client, by_id(&plan, "moved"), "moved beyond the plan");
    assert_eq!((desk.mined(), desk.collateral()), (0, Usdc::ZERO));
}

#[test]
fn a_plan_is_refused_if_the_wallet_sold_while_the_owner_was_asked() {
    let (desk, mut client, _) = miner();
    desk.sandbox.deposit(desk.wallet, usdc(2_000)).unwrap();
    let plan = client.ok("plan_hedge", fleet());
    desk.set("confirm", "\"ask\"");
    assert_eq!(client.ok("execute_hedge", by_id(&plan, "hedge"))["status"], "awaiting_approval");
    trades_elsewhere(&desk.sandbox, desk.wallet, desk.future(0), -5, 3_990);

    let refusal = desk.run(&["approve", "hedge"]).unwrap_err();
    assert!(refusal.contains("positions or offers have changed"), "{refusal}");
    assert_eq!(sold(&desk), 5);
}

#[test]
fn a_plan_is_refused_if_an_order_in_its_markets_is_in_flight_once_the_owner_has_answered() {
    let (desk, mut client, _) = miner();
    desk.sandbox.deposit(desk.wallet, usdc(2_000)).unwrap();
    let plan = client.ok("plan_hedge", fleet());
    desk.set("confirm", "\"ask\"");
    assert_eq!(client.ok("execute_hedge", by_id(&plan, "hedge"))["status"], "awaiting_approval");
    desk.set("confirm", "\"never\"");
    desk.sandbox.hold_transactions(true).unwrap();
    client.begin("place_order", with(order(desk.future(0), -5, 3_990, "IOC"), "validForSeconds", 120));
    eventually("the order is in flight", || !desk.proxy.offered().is_empty());

    let refusal = desk.run(&["approve", "hedge"]).unwrap_err();
    assert!(refusal.contains("is not yet mined"), "{refusal}");
    desk.sandbox.hold_transactions(false).unwrap();
    client.finish().unwrap();
    assert_eq!(sold(&desk), 5);
}

#[test]
fn the_legs_are_not_sent_if_the_wallet_sold_while_the_deposit_was_made() {
    let (desk, mut client, _) = miner();
    desk.sandbox.deposit(desk.wallet, usdc(100)).unwrap();
    let plan = client.ok("plan_hedge", fleet());
    let (sandbox, wallet, front) = (Arc::clone(&desk.sandbox), desk.wallet, desk.future(0));
    let once = Once::new();
    desk.proxy.hook(move |request| {
        let reply = request.forward();
        if request.is("eth_sendRawTransaction") {
            once.call_once(|| {
                sandbox.deposit(wallet, usdc(2_000)).unwrap();
                trades_elsewhere(&sandbox, wallet, front, -5, 3_990);
            });
        }
        reply
    });
    let error = client.error("execute_hedge", by_id(&plan, "hedge"));
    assert_eq!((&error["code"], sold(&desk)), (&json!("plan_stale"), 5), "{error}");
}

#[test]
fn a_plan_that_the_policy_would_refuse_says_so_with_the_limit_and_the_fix() {
    let (desk, mut client, small) = miner();
    assert!(small["executable"] == true && !says(&small, "would refuse"), "{small}");
    desk.other_trades(desk.future(0), 20, 3_990);
    let plan = client.ok("plan_hedge", with(with(fleet(), "hashrate", "1.5 PH/s"), "days", 20));
    let refusal = client.refused_by("max_order_usdc", "execute_hedge", by_id(&plan, "refused"));
    let (cause, _) = refusal["cause"].as_str().unwrap().split_once("). ").unwrap();
    assert_eq!(plan["executable"], false, "{plan}");
    for words in [cause, "a smaller hedge", "change max_order_usdc"] {
        assert!(says(&plan["warnings"], words), "{words}: {}", plan["warnings"]);
    }
    assert!(says(&plan["summary"], "execute_hedge would refuse"), "{}", plan["summary"]);
    assert_eq!(desk.journal().next_steps().len(), 1, "planning is no operation");

    desk.set("max_order_usdc", "2000");
    assert_eq!(client.ok("execute_hedge", by_id(&plan, "allowed"))["status"], "confirmed");
}

#[test]
fn a_plan_that_could_not_be_tried_is_still_given_and_says_that() {
    let (desk, mut client, _) = miner();
    desk.proxy.hook(|call| if call.is("eth_getTransactionCount") { None } else { call.forward() });
    let plan = client.ok("plan_hedge", fleet());
    assert!(plan.get("executable").is_none() && says(&plan["warnings"], "could not be checked"), "{plan}");
    desk.proxy.heal();
    client.ok("execute_hedge", by_id(&plan, "hedge"));
}

#[test]
fn an_agents_plan_is_held_to_its_own_scope() {
    let office = Office::new();
    add_bids(&office.desk);
    let capped = office.hire("capped", &["--actions", "execute_hedge", "--max-order-usdc", "50"]);
    let trader = office.hire("trader", &[]);
    for (token, words) in [(capped, "this agent's max_order_usdc"), (trader, "not among this agent's actions")] {
        let (_, plan) = office.call(&token, "plan_hedge", fleet());
        assert!(plan["executable"] == false && says(&plan["warnings"], words), "{words}: {plan}");
    }
}

#[test]
fn two_programs_that_send_one_plan_at_once_hedge_once() {
    let (desk, client, plan) = miner();
    let mut clients = [client, desk.client()];
    for (client, id) in clients.iter_mut().zip(["first", "second"]) {
        client.begin("execute_hedge", by_id(&plan, id));
    }
    let outcomes = clients.each_mut().map(Client::finish);
    assert_eq!((outcomes.iter().flatten().count(), sold(&desk), desk.mined()), (1, 10, 3), "{outcomes:?}");
}

#[test]
fn it_deposits_less_than_the_plan_said_but_never_more() {
    let (desk, mut client, _) = miner();
    desk.sandbox.deposit(desk.wallet, usdc(100)).unwrap();
    let plan = client.ok("plan_hedge", fleet());
    desk.sandbox.act(desk.wallet, &Action::Withdraw { amount: usdc(50) }).unwrap();
    assert_stale(&mut client, by_id(&plan, "poorer"), "no longer survive");

    desk.sandbox.deposit(desk.wallet, usdc(80)).unwrap();
    let planned: i128 = plan["collateral"]["depositUsd"].as_str().unwrap().parse().unwrap();
    assert_eq!(client.ok("execute_hedge", by_id(&plan, "richer"))["deposited"], json!(usdc(planned - 30)));
}

#[test]
fn an_old_mistyped_or_altered_plan_is_refused() {
    let (desk, mut client, plan) = miner();
    let mistyped = client.error("execute_hedge", json!({ "planId": "plan-0" }));
    assert_eq!((&mistyped["code"], &mistyped["details"]["signed"]), (&json!("not_found"), &json!(false)));
    for (name, value) in [("legs", &plan["legs"]), ("risePercent", &json!("5")), ("validUntil", &plan["validUntil"])] {
        let altered = with(by_id(&plan, name), name, value.clone());
        assert_eq!(client.error("execute_hedge", altered)["details"]["field"], "planId");
    }
    assert_eq!(client.error("execute_hedge", json!({}))["details"]["field"], "legs");
    assert_eq!(client.ok("plan_hedge", with(fleet(), "wallet", json!(OTHER))).get("planId"), None);

    desk.pass(601);
    // Some clients send every argument, with an empty value for those that they do not mean.
    assert_stale(&mut client, with(with(by_id(&plan, "old"), "legs", json!([])), "validUntil", 0), "validUntil");
    assert_eq!(desk.mined(), 0);
}

#[test]
fn an_agent_sends_only_the_plans_that_it_was_shown() {
    let office = Office::new();
    add_bids(&office.desk);
    let [planner, other] = ["planner", "other"].map(|name| office.hire(name, &["--actions", "execute_hedge"]));
    let (_, plan) = office.call(&planner, "plan_hedge", fleet());
    assert_eq!(office.outcome(&other, "execute_hedge", "hedge", by_id(&plan, "")), "not_found");
    assert_eq!(office.outcome(&planner, "execute_hedge", "hedge", by_id(&plan, "")), "confirmed");
}

#[test]
fn the_legs_of_a_brief_plan_can_still_be_copied() {
    let (desk, mut client, plan) = miner();
    client.ok("execute_hedge", json!({ "legs": plan["legs"] }));
    assert_eq!(
        (json!(client.used("max_daily_deposit_usdc")), sold(&desk)),
        (plan["collateral"]["depositUsd"].clone(), 10)
    );
}

/// A stack on the deep market whose first expiry has passed, and the arguments of a plan that rolls it and sells more.
fn due_to_roll() -> (Desk, Client, Value) {
    let desk = Desk::on(Arc::new(Sandbox::start(Options { frozen: true, ..Options::default() }).unwrap()));
    desk.allow_any_size();
    desk.set("expires", &utc(now() + 300 * DAY));
    let mut client = desk.client();
    let first = client.ok("plan_hedge", json!({ "hashrate": "0.2 PH/s", "days": 190, "extend": "stack" }));
    client.ok("execute_hedge", by_id(&first, "first"));
    desk.sandbox.mine_at(Timestamp::new(desk.future(0).expiry().unwrap().get() + 60)).unwrap();
    desk.sandbox.advance(600).unwrap();
    (desk, client, json!({ "hashrate": "0.3 PH/s", "endDate": first["period"]["endDate"], "extend": "stack" }))
}

#[test]
fn one_id_sends_the_roll_and_then_the_legs() {
    let (_desk, mut client, fleet) = due_to_roll();
    let plan = client.ok("plan_hedge", fleet.clone());
    let planned = [terms(&plan["roll"]["legs"]), terms(&plan["legs"])];
    assert!(planned.iter().all(|orders| !orders.is_empty()), "{plan}");
    assert_eq!(terms(&client.ok("execute_hedge", by_id(&plan, "roll"))["orders"]), planned.concat());
    assert_eq!(client.ok("plan_hedge", fleet).get("planId"), None);
}

#[test]
fn if_the_legs_fail_after_the_roll_the_error_says_that_it_stands() {
    let (desk, mut client, fleet) = due_to_roll();
    desk.sandbox.deposit(desk.wallet, usdc(9_000)).unwrap();
    let plan = client.ok("plan_hedge", fleet);
    let sandbox = Arc::clone(&desk.sandbox);
    desk.proxy.hook(move |request| {
        let is_send = request.is("eth_sendRawTransaction");
        let reply = request.forward();
        if is_send {
            sandbox.empty_books(true).unwrap();
        }
        reply
    });
    let error = client.error("execute_hedge", by_id(&plan, "roll"));
    assert!(says(&error["cause"], "The roll went through and stands") && says(&error["fix"], "Do NOT"), "{error}");
}
