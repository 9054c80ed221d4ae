//! How an order is worked, and what it reports.

use hashpower_sandbox::Reorg;

use super::*;

#[test]
fn it_rests_its_display_refills_it_and_reports_its_price_against_the_first_mark() {
    for (sign, worst, first, second) in [(-1, 3_950, 4_001, 4_041), (1, 4_050, 3_999, 4_039)] {
        let mut worker = Worker::new();
        let market = worker.desk.future(0);
        let id = worker.start(work(market, sign * 12, worst));
        assert_eq!(worker.desk.resting(), [(sign * 5, first)]);
        worker.fill(3);
        assert_eq!(worker.desk.resting(), [(sign * 2, first)]);
        worker.fill(2);
        assert_eq!(worker.desk.resting(), [(sign * 5, first)]);

        worker.desk.set_mark(4_040);
        worker.pass(HOUR / 2);
        assert_eq!(worker.desk.resting(), [(sign * 5, second)]);
        worker.fill(5);
        worker.fill(2);
        let job = worker.expect(&id, "finished", "all of it");
        let average = (5 * first + 7 * second) * 10_000 / 12;
        let better = -sign * (i128::from(average) - 40_000_000) / 4_000;
        let order = &job["order"];
        assert_eq!(
            [&order["filledQuantity"], &order["averagePrice"], &order["startMark"], &order["betterThanStartBps"]],
            [&json!(contracts(market, sign * 12)), &json!(average.to_string()), &json!("40000000"), &json!(better)]
        );
        assert_eq!((worker.desk.position(market), worker.desk.resting()), (sign * 12, vec![]));
    }
}

#[test]
fn it_follows_the_mark_both_ways_but_never_past_its_worst_price() {
    let mut worker = Worker::new();
    worker.start(work(PERPS, -20, 3_900));
    for (mark, rests_at) in [(4_100, 4_101), (3_950, 3_951), (3_700, 3_900), (4_000, 4_001)] {
        worker.desk.set_mark(mark);
        worker.desk.await_watcher();
        assert_eq!(worker.desk.resting(), [(-5, rests_at)]);
    }
    // Noise costs no gas.
    let mined = worker.desk.mined();
    for mark in [4_003, 3_997, 4_008, 4_000] {
        worker.desk.set_mark(mark);
        worker.pass(1);
    }
    assert_eq!(worker.desk.mined(), mined);
}

#[test]
fn on_a_thin_book_it_takes_what_is_near_reaches_further_as_time_runs_on_and_ends_with_what_it_got() {
    let mut worker = Worker::new();
    let market = worker.desk.future(0);
    for (count, cents) in [(10, 3_999), (10, 3_930), (50, 3_899)] {
        worker.desk.other_trades(market, count, cents);
    }
    let id = worker.start(work(market, -30, 3_900));
    assert_eq!(worker.desk.position(market), -10);
    worker.pass(5 * HOUR);
    worker.expect(&id, "running", "waits for buyers at $39.4");
    worker.pass(2 * HOUR);
    assert_eq!(worker.desk.position(market), -20);
    worker.pass(2 * HOUR + 1_800);
    assert_eq!(worker.desk.resting(), [(-5, 3_900)]);
    worker.pass(HOUR);
    let job = worker.expect(&id, "expired", "time ran out");
    assert_eq!(job["order"]["averagePrice"], "39645000");
    assert_eq!((worker.desk.position(market), worker.desk.resting()), (-20, vec![]));
}

#[test]
fn a_deep_book_is_taken_evenly() {
    let mut worker = Worker::new();
    worker.desk.other_trades(PERPS, 1_000, 3_999);
    let id = worker.start(work(PERPS, -45, 3_900));
    for hour in 1..=9 {
        worker.pass(HOUR + 5);
        assert!((-worker.desk.position(PERPS) - 5 * hour).abs() <= 5, "{} by {hour}", worker.desk.position(PERPS));
    }
    worker.expect(&id, "finished", "all of it");
    assert_eq!(worker.desk.position(PERPS), -45);
}

#[test]
fn it_never_crosses_the_wallets_own_order() {
    let mut worker = Worker::new();
    worker.client.ok("place_order", order(PERPS, 2, 4_010, "GTC"));
    worker.desk.other_trades(PERPS, 20, 3_990);
    let id = worker.start(work(PERPS, -20, 3_970));
    worker.pass(9 * HOUR);
    worker.expect(&id, "running", "wallet's own order");
    assert_eq!((worker.desk.resting(), worker.desk.position(PERPS)), (vec![(-5, 4_011), (2, 4_010)], 0));
}

#[test]
fn a_fill_that_races_the_cancel_is_counted_and_never_sold_twice() {
    for (size, raced) in [(12, 3), (12, 5), (6, 3)] {
        let mut worker = Worker::new();
        let id = worker.start(work(PERPS, -size, 3_950));
        let sandbox = worker.desk.sandbox.clone();
        worker.desk.proxy.before_first("eth_sendRawTransaction", move || other_trades(&sandbox, PERPS, raced, 4_001));
        worker.desk.set_mark(4_020);
        worker.desk.until("it has moved", || worker.desk.resting().first().is_some_and(|(_, cents)| *cents == 4_021));
        assert_eq!(worker.job(&id)["order"]["filledQuantity"], json!(contracts(PERPS, -raced)));
        while let [(count, _)] = worker.desk.resting()[..] {
            worker.fill(-count);
        }
        worker.expect(&id, "finished", "all of it");
        assert_eq!(worker.desk.position(PERPS), -size);
    }
}

#[test]
fn a_reorg_that_undoes_a_fill_or_an_order_neither_pauses_it_nor_miscounts() {
    let mut worker = Worker::new();
    let id = worker.start(work(PERPS, -12, 3_950));
    for (count, requeue) in [(2, false), (5, false), (5, true)] {
        let before = worker.desk.head();
        worker.fill(count);
        worker.desk.sandbox.reorg(Reorg { depth: worker.desk.head() - before, requeue, shorten: false }).unwrap();
        worker.desk.sandbox.advance(1).unwrap();
        let desk = &worker.desk;
        desk.until("the job agrees with the chain", || {
            let job = &worker.client.ok("get_jobs", json!({}))["jobs"][0];
            let filled = json!(desk.account().position(PERPS).quantity);
            job["order"]["filledQuantity"] == filled && desk.resting() == [(-5, 4_001)] && says(job, "on schedule")
        });
    }
    while let [(count, _)] = worker.desk.resting()[..] {
        worker.fill(-count);
    }
    worker.expect(&id, "finished", "all of it");
    assert_eq!((worker.desk.position(PERPS), worker.desk.events("job_paused")), (-12, vec![]));
}

#[test]
fn a_halt_or_a_stale_oracle_takes_its_order_off_the_book_until_it_is_over() {
    let mut worker = Worker::new();
    let market = worker.desk.future(0);
    let id = worker.start(with(work(market, -20, 3_950), "overSeconds", 9 * DAY));
    worker.desk.sandbox.halt(true).unwrap();
    worker.expect(&id, "running", "halted");
    assert_eq!(worker.desk.resting(), []);
    worker.desk.sandbox.halt(false).unwrap();
    worker.expect(&id, "running", "on schedule");

    worker.desk.sandbox.advance(worker.desk.sandbox.exchange().unwrap().rules.oracle_max_age + 1).unwrap();
    worker.expect(&id, "running", "oracle");
    assert_eq!(worker.desk.resting(), []);
    worker.desk.set_mark(4_100);
    worker.desk.await_watcher();
    assert_eq!(worker.desk.resting(), [(-5, 4_101)]);
}

#[test]
fn two_jobs_in_one_market_each_count_their_own_fills() {
    let mut worker = Worker::new();
    // Together they close a long, and neither takes the other's fills for an outside reduction.
    worker.desk.hold(PERPS, 12, 4_000);
    let first = worker.start(work(PERPS, -5, 3_950));
    let second = worker.start(work(PERPS, -7, 3_950));
    worker.desk.other_trades(PERPS, 8, 4_001);
    worker.expect(&first, "finished", "all of it");
    assert_eq!(worker.expect(&second, "running", "rests")["order"]["filledQuantity"], "-3000000");
    worker.fill(2);
    worker.fill(2);
    worker.expect(&second, "finished", "all of it");
    assert!(worker.desk.is_flat(PERPS));
}

#[test]
fn a_look_that_finds_nothing_to_do_only_reads_the_books() {
    let mut worker = Worker::new();
    worker.start(work(PERPS, -20, 3_950));
    let seen = worker.desk.proxy.seen().len();
    worker.pass(HOUR);
    worker.pass(HOUR);
    let requests = worker.desk.proxy.seen().split_off(seen);
    let readings = ["eth_call", "eth_gasPrice"];
    assert!(requests.iter().all(|it| readings.iter().any(|method| it["method"] == *method)), "{requests:?}");
}
