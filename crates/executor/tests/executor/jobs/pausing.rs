//! A reduction that a job did not make pauses it until the owner confirms again.

use hashpower_core::Action;
use hashpower_sandbox::Options;

use super::*;

/// A job that has sold 10 of 20, with 5 more resting.
fn half_sold(desk: Desk) -> (Worker, Value) {
    let mut worker = Worker::at(desk);
    let id = worker.start(work(PERPS, -20, 3_950));
    worker.fill(5);
    worker.fill(5);
    (worker, id)
}

/// It stays out of the market, however long there are buyers.
#[track_caller]
fn expect_paused(worker: &mut Worker, id: &Value, words: &str) {
    worker.expect(id, "paused", words);
    let held = worker.desk.position(PERPS);
    worker.desk.other_trades(PERPS, 50, 3_990);
    worker.pass(8 * HOUR);
    assert_eq!((worker.desk.position(PERPS), worker.desk.resting()), (held, vec![]));
    assert_eq!(worker.desk.events("job_paused").len(), 1);
}

#[test]
fn it_does_not_sell_again_what_a_stop_closed_until_it_is_confirmed_again() {
    let (mut worker, id) = half_sold(Desk::new());
    worker.client.ok("set_tpsl", stop_loss(PERPS, 4_100));
    worker.desk.other_trades(PERPS, -10, 4_120);
    worker.desk.set_mark(4_110);
    worker.desk.expect_prompt_close(PERPS);
    worker.desk.set_mark(4_000);
    expect_paused(&mut worker, &id, "perps");
    assert!(worker.desk.is_flat(PERPS));

    worker.desk.set("confirm", "\"terminal\"");
    let again = with(with(work(PERPS, -20, 3_950), "jobId", id.clone()), "requestId", "again");
    assert_eq!(worker.client.ok("work_order", again)["status"], "awaiting_approval");
    worker.expect(&id, "paused", "perps");
    worker.desk.run(&["approve", "again"]).unwrap();
    worker.pass(9 * HOUR);
    let job = worker.expect(&id, "finished", "all of it");
    assert_eq!((worker.desk.position(PERPS), &job["order"]["startMark"]), (-10, &json!("40000000")));
}

#[test]
fn a_stop_that_has_fired_and_finds_no_seller_pauses_it_too() {
    let (mut worker, id) = half_sold(Desk::new());
    worker.client.ok("set_tpsl", stop_loss(PERPS, 4_100));
    worker.desk.set_mark(4_110);
    worker.desk.reported("job_paused");
    worker.expect(&id, "paused", "stop-loss on perps has fired");
    assert_eq!((worker.desk.position(PERPS), worker.desk.resting()), (-10, vec![]));
}

#[test]
fn a_partial_close_pauses_it_and_the_terminal_resumes_it() {
    let (mut worker, id) = half_sold(Desk::new());
    assert!(worker.desk.run(&["resume-job", &id.to_string()]).unwrap_err().contains("is running"));
    worker.desk.other_trades(PERPS, -1, 3_995);
    worker.client.ok("place_order", order(PERPS, 1, 3_995, "IOC"));
    expect_paused(&mut worker, &id, "the client's place_order");
    worker.desk.run(&["resume-job", &id.to_string()]).unwrap();
    worker.pass(HOUR);
    worker.expect(&id, "finished", "all of it");
    assert_eq!(worker.desk.position(PERPS), -19);
}

#[test]
fn another_programs_reduction_pauses_it_even_if_a_fill_hides_it_and_the_watcher_was_down() {
    let (mut worker, id) = half_sold(Desk::new());
    worker.watcher = None;
    worker.is_taken(5);
    worker.desk.hold(PERPS, 5, 4_000);
    worker.watcher = Some(worker.desk.watch());
    expect_paused(&mut worker, &id, "another program");
    // The readings cannot tell that from a cancel, so it is not reported as sold, and is not sold again either.
    let order = worker.job(&id)["order"].clone();
    assert_eq!([&order["filledQuantity"], &order["unconfirmedQuantity"]], ["-10000000", "-5000000"]);
    worker.desk.run(&["resume-job", &id.to_string()]).unwrap();
    worker.pass(HOUR);
    worker.expect(&id, "finished", "");
    assert_eq!(worker.desk.position(PERPS), -15);
}

#[test]
fn a_liquidation_pauses_it() {
    let desk = Desk::funded(exchange_with(Options { liquidate: true, ..Options::default() }), 400);
    desk.set("margin_guard", "false");
    let (mut worker, id) = half_sold(desk);
    worker.desk.set_mark(7_500);
    worker.desk.reported("liquidated");
    worker.desk.set_mark(4_000);
    worker.desk.sandbox.deposit(worker.desk.wallet, usdc(1_000)).unwrap();
    expect_paused(&mut worker, &id, "a liquidation");
    assert_eq!(worker.job(&id)["order"]["filledQuantity"], "-10000000");
}

#[test]
fn an_increase_a_reduction_elsewhere_and_a_cancel_by_the_owner_do_not_pause_it() {
    let desk = Desk::new();
    let future = desk.future(0);
    desk.hold(future, -3, 4_000);
    let (mut worker, id) = half_sold(desk);
    worker.desk.hold(PERPS, -2, 3_900);
    worker.desk.hold(future, 3, 4_000);
    worker.client.ok("cancel_orders", json!({}));
    assert_eq!(worker.expect(&id, "running", "on schedule")["order"]["filledQuantity"], "-10000000");
    assert_eq!(worker.desk.resting(), [(-5, 4_001)]);
}

#[test]
fn a_cancel_by_another_program_pauses_it_and_is_not_reported_as_a_sale() {
    let (mut worker, id) = half_sold(Desk::new());
    let cancel = Action::Cancel { venue: PERPS.venue(), id: worker.desk.orders()[0].id };
    worker.desk.sandbox.act(worker.desk.wallet, &cancel).unwrap();
    expect_paused(&mut worker, &id, "was removed");
    assert_eq!(worker.job(&id)["order"]["filledQuantity"], "-10000000");
}

#[test]
fn settlement_while_the_watcher_was_down_does_not_pause_it() {
    let mut worker = Worker::new();
    let market = worker.desk.future(0);
    let id = worker.start(work(market, -20, 3_950));
    worker.fill(5);
    worker.watcher = None;
    worker.desk.pass(11 * DAY);
    let settle = Action::Settle { positions: vec![(worker.desk.wallet, market.expiry().unwrap())] };
    worker.desk.sandbox.act(OTHER, &settle).unwrap();
    worker.watcher = Some(worker.desk.watch());
    assert_eq!(worker.expect(&id, "expired", "time ran out")["order"]["filledQuantity"], "-5");
    assert_eq!(worker.desk.events("job_paused"), Vec::<String>::new());
}
