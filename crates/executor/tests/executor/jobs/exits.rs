//! Jobs never delay an exit. It is counted in requests, which a loaded machine does not change.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use alloy_primitives::hex;
use hashpower_core::Action;

use super::*;

/// What the watcher asks of the node, from the reading that shows a stop reached until the position is closed.
fn calls_until_closed(jobs: usize, market_of: fn(&Desk) -> Market) -> (usize, u64) {
    let desk = Desk::funded(exchange(), 5_000);
    desk.allow_any_size();
    desk.hold(PERPS, -10, 4_000);
    let mut worker = Worker::at(desk);
    for _ in 0..jobs {
        worker.start(work(market_of(&worker.desk), -20, 3_950));
    }
    assert_eq!(worker.desk.orders().len(), jobs);
    worker.client.ok("set_tpsl", stop_loss(PERPS, 4_100));
    let Worker { desk, client, watcher } = worker;
    drop(client);
    desk.other_trades(PERPS, -10, 4_120);
    desk.let_watcher_act();
    drop(watcher);
    // Slow enough that no further reading falls between the price and the close.
    let _watcher = desk.spawn_watcher_every(3_000);
    desk.let_watcher_act();

    // The price moves just ahead of a reading. It also leaves every job's order stale, so all ten want to send.
    let mined = desk.mined();
    let sandbox = desk.sandbox.clone();
    let wallet = desk.wallet;
    let calls = Arc::new(parking_lot::Mutex::new(Vec::new()));
    let counted = calls.clone();
    desk.proxy.hook(move |request| {
        let mut calls = counted.lock();
        if calls.is_empty() {
            sandbox.set_price(price(4_110)).unwrap();
        }
        if sandbox.exchange().unwrap().account(wallet).position(PERPS).quantity.get() != 0 {
            calls.push(request.body["method"].clone());
        }
        drop(calls);
        request.forward()
    });
    desk.expect_prompt_close(PERPS);
    let calls = calls.lock().clone();
    let sent = calls.iter().filter(|method| *method == "eth_sendRawTransaction").count() as u64;
    assert!(desk.mined() >= mined + sent);
    println!("{jobs} jobs: {} calls: {}", calls.len(), json!(calls));
    (calls.len(), sent)
}

#[test]
fn a_stop_takes_no_more_requests_with_ten_jobs_than_with_none() {
    let alone = calls_until_closed(0, |_| PERPS);
    assert_eq!(alone.1, 1);
    for busy in [calls_until_closed(10, |desk| desk.future(0)), calls_until_closed(10, |_| PERPS)] {
        assert!(busy.0 <= alone.0 && busy.1 == 1, "{busy:?} against {alone:?}");
    }
}

#[test]
fn a_stop_does_not_wait_for_a_job_whose_request_hangs() {
    let mut worker = Worker::new();
    worker.desk.hold(PERPS, -10, 4_000);
    worker.desk.other_trades(PERPS, -10, 4_120);
    worker.client.ok("set_tpsl", stop_loss(PERPS, 4_100));
    let future = worker.desk.future(0);
    worker.start(work(future, -20, 3_950));

    let contracts = worker.desk.sandbox.exchange().unwrap().contracts;
    let futures = hex::encode(Action::Cancel { venue: future.venue(), id: Default::default() }.to(&contracts));
    let is_hanging = Arc::new(AtomicBool::new(false));
    let flag = is_hanging.clone();
    let sandbox = worker.desk.sandbox.clone();
    let wallet = worker.desk.wallet;
    worker.desk.proxy.hook(move |request| {
        if request.is("eth_estimateGas") && says(&request.body["params"][0]["to"], &futures) {
            flag.store(true, Ordering::Relaxed);
            holds_within(PATIENCE, || sandbox.exchange().unwrap().account(wallet).position(PERPS).quantity.is_zero());
        }
        request.forward()
    });
    worker.desk.set_mark(4_050);
    eventually("the job's request hangs", || is_hanging.load(Ordering::Relaxed));
    let mined = worker.desk.mined();
    worker.desk.set_mark(4_110);
    worker.desk.expect_prompt_close(PERPS);
    assert_eq!(worker.desk.receipts_from(mined)[0]["to"], json!(contracts.perps));
}

#[test]
fn a_stop_is_planned_again_at_once_if_a_jobs_order_fills_just_ahead_of_it() {
    let mut worker = Worker::new();
    worker.start(work(PERPS, -20, 3_950));
    worker.fill(5);
    worker.client.ok("set_tpsl", stop_loss(PERPS, 4_100));
    worker.desk.other_trades(PERPS, -10, 4_120);
    worker.desk.let_watcher_act();
    let sandbox = worker.desk.sandbox.clone();
    worker.desk.proxy.before_first("eth_sendRawTransaction", move || other_trades(&sandbox, PERPS, 5, 4_001));
    let mined = worker.desk.mined();
    worker.desk.set_mark(4_110);
    worker.desk.reported("trigger_completed");
    assert_eq!((worker.desk.reverts_from(mined), worker.desk.events("trigger_blocked")), (1, vec![]));
    assert_eq!((worker.desk.is_flat(PERPS), worker.desk.resting()), (true, vec![]));
}
