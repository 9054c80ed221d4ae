//! A job's orders are its caller's: budgets, scope, the stop and expiry all apply.

use super::*;

#[test]
fn it_waits_for_the_days_budget_and_goes_on_when_that_has_room() {
    let mut worker = Worker::new();
    worker.desk.set("max_daily_usdc", "450");
    let id = worker.start(with(work(PERPS, -20, 3_950), "overSeconds", 3 * DAY));
    for count in [5, 5, 1] {
        worker.fill(count);
    }
    worker.desk.other_trades(PERPS, 50, 4_001);
    worker.pass(20 * HOUR);
    worker.expect(&id, "running", "max_daily_usdc");
    assert_eq!(worker.desk.position(PERPS), -11);
    assert!(worker.client.used("max_daily_usdc").parse::<f64>().unwrap() <= 450.0);
    worker.pass(2 * DAY);
    worker.expect(&id, "finished", "all of it");
}

#[test]
fn a_refused_order_is_reported_once_and_the_one_it_would_replace_does_not_stay_stale() {
    let mut worker = Worker::new();
    let id = worker.start(work(PERPS, -20, 3_950));
    worker.desk.set("max_position_usdc", "100");
    for mark in [4_100, 4_200] {
        worker.desk.set_mark(mark);
        worker.expect(&id, "running", "max_position_usdc");
        assert_eq!(worker.desk.resting(), []);
    }
    assert_eq!(worker.desk.events("job_blocked").len(), 1);
    let operations = worker.client.ok("list_operations", json!({}));
    assert!(!says(&operations, "refused"), "{operations}");
    worker.desk.set("max_position_usdc", "5000");
    worker.desk.until("it goes on", || worker.desk.resting() == [(-5, 4_201)]);
}

#[test]
fn a_worst_price_beyond_the_policys_bound_is_held_to_that_bound() {
    let mut worker = Worker::new();
    worker.desk.other_trades(PERPS, 20, 3_950);
    worker.start(work(PERPS, -20, 3_000));
    worker.pass(9 * HOUR + 1_800);
    assert_eq!((worker.desk.position(PERPS), worker.desk.resting()), (0, vec![(-5, 3_961)]));
}

#[test]
fn stop_all_holds_it_until_the_owner_resumes() {
    let mut worker = Worker::new();
    let id = worker.start(work(PERPS, -20, 3_950));
    worker.client.ok("stop_all", json!({}));
    worker.desk.other_trades(PERPS, 50, 3_999);
    worker.pass(5 * HOUR);
    worker.expect(&id, "running", "hashpower-executor resume");
    assert_eq!((worker.desk.position(PERPS), worker.desk.resting()), (0, vec![]));
    assert_eq!(worker.client.error("work_order", work(PERPS, -20, 3_950))["code"], "stopped");
    assert!(worker.desk.status().1.contains(&format!("Job {id} (work_order) is running")));
    let resumed = worker.desk.command().arg("resume").output().unwrap();
    assert!(String::from_utf8(resumed.stderr).unwrap().contains(&format!("Job {id} (work_order) goes on too")));
    worker.desk.until("it goes on", || worker.desk.position(PERPS) < 0);
}

#[test]
fn a_policy_that_expires_takes_its_orders_off_the_book() {
    let mut worker = Worker::new();
    let id = worker.start(work(PERPS, -20, 3_950));
    worker.desk.set("expires", &utc(now() + DAY + HOUR));
    worker.expect(&id, "running", "on schedule");
    worker.desk.other_trades(PERPS, 50, 3_999);
    worker.pass(5 * HOUR);
    worker.expect(&id, "running", "The policy expires");
    assert_eq!((worker.desk.position(PERPS), worker.desk.resting()), (0, vec![]));
}

#[test]
fn it_deposits_within_its_envelope_and_leaves_the_guard_half_of_the_days_deposits() {
    let mut worker = Worker::at(Desk::funded(exchange(), 1));
    worker.desk.set("max_daily_deposit_usdc", "240");
    let terms = with(with(work(PERPS, -20, 3_950), "overSeconds", 3 * DAY), "maxCollateral", json!(usdc(300)));
    let id = worker.start(terms);
    worker.fill(5);
    let job = worker.expect(&id, "running", "waits for collateral");
    assert_eq!(job["deposited"], json!(usdc(120)));

    // The guard finds its half.
    worker.desk.set_mark(5_500);
    worker.desk.reported("guard_top_up");
    worker.desk.set_mark(4_000);
    for _ in 0..2 {
        worker.pass(DAY + 60);
        while let [(count, _)] = worker.desk.resting()[..] {
            worker.fill(-count);
        }
    }
    let job = worker.expect(&id, "finished", "all of it");
    assert!(job["deposited"].as_str().unwrap().parse::<i128>().unwrap() <= usdc(300).get(), "{job}");
}

#[test]
fn it_pauses_once_it_has_spent_its_gas() {
    let mut worker = Worker::new();
    let id = worker.start(work(PERPS, -20, 3_950));
    worker.desk.set("max_daily_gas_eth", "1");
    worker.desk.sandbox.set_base_fee(2 * GWEI).unwrap();
    let mut marks = [4_100, 4_000].into_iter().cycle().take(40);
    while worker.job(&id)["state"] == "running" {
        worker.desk.set_mark(marks.next().expect("the gas is bounded"));
    }
    let job = worker.expect(&id, "paused", "gas");
    let [spent, most] = ["gasEth", "maxGasEth"].map(|key| job[key].as_str().unwrap().parse::<f64>().unwrap());
    assert!(spent < most * 1.5, "{job}");
    assert!(worker.desk.run(&["resume-job", &id.to_string()]).unwrap_err().contains("Call work_order with jobId"));
    assert_eq!(worker.desk.resting(), []);
}

/// An office with a watcher, and an agent whose job has an order resting.
fn agents_job(limits: &[&str]) -> (Office, Process, String, Value) {
    let office = Office::new();
    let watcher = office.desk.watch();
    let token = office.hire("ada", &[&["--actions", "work_order"], limits].concat());
    let (_, started) = office.call(&token, "work_order", with(work(PERPS, -20, 3_950), "requestId", "job"));
    office.desk.let_watcher_act();
    assert_eq!(office.desk.resting(), [(-5, 4_001)], "{started}");
    (office, watcher, token, started["jobId"].clone())
}

#[test]
fn an_agents_job_is_held_to_its_scope_and_hidden_from_other_agents() {
    let (office, _watcher, token, id) = agents_job(&["--max-daily-usdc", "300", "--venues", "perps"]);
    let desk = &office.desk;
    desk.other_trades(PERPS, 50, 4_001);
    desk.pass(9 * HOUR);
    desk.await_watcher();
    assert_eq!(desk.position(PERPS), -7);
    assert!(says(&office.call(&token, "get_jobs", json!({})).1["jobs"][0]["reason"], "max_daily_usdc"));

    assert_eq!(office.outcome(&token, "work_order", "venue", work(desk.future(0), -5, 3_950)), "out_of_scope");
    let depositing = with(work(PERPS, -5, 3_950), "maxCollateral", "5000000");
    assert_eq!(office.outcome(&token, "work_order", "deposit", depositing), "out_of_scope");
    let other = office.hire("bob", &[]);
    assert_eq!(office.outcome(&other, "work_order", "leave", work(PERPS, -5, 3_950)), "out_of_scope");
    assert_eq!(office.call(&other, "get_jobs", json!({})).1["jobs"], json!([]));
    assert_eq!(office.call(&other, "stop_job", json!({ "jobId": id })).1["error"]["code"], "not_found");
    assert_eq!(office.call(&token, "stop_job", json!({ "jobId": id })).1["state"], "stopped");
}

#[test]
fn a_job_ends_with_its_agents_token() {
    let soon = || utc(now() + 3);
    for (expires, words) in [(false, "was revoked"), (true, "expired at")] {
        let (office, _watcher, ..) = agents_job(&[]);
        let desk = &office.desk;
        match expires {
            true => desk.run(&["agent", "set", "ada", "--expires", &soon()]).unwrap(),
            false => desk.run(&["agent", "revoke", "ada"]).unwrap(),
        };
        assert!(desk.reported("job_ended").contains(words));
        assert_eq!(desk.resting(), []);
    }
}

#[test]
fn an_agents_own_stop_holds_its_job_and_its_silence_does_not() {
    let (office, _watcher, token, _) = agents_job(&["--heartbeat-seconds", "1"]);
    let desk = &office.desk;
    let order = desk.orders();
    std::thread::sleep(std::time::Duration::from_secs(2));
    desk.let_watcher_act();
    assert_eq!(desk.orders(), order);

    office.call(&token, "stop_all", json!({}));
    desk.let_watcher_act();
    assert_eq!(desk.resting(), []);
    assert!(desk.run(&["jobs"]).unwrap().contains("Trading is stopped"));
}

#[test]
fn on_a_rationed_node_the_watchers_readings_leave_room_for_its_orders() {
    let mut worker = Worker::at(Desk::new().through(&["slow"]));
    let id = worker.start(work(PERPS, -20, 3_950));
    let desk = &worker.desk;
    let traffic = || desk.sandbox.traffic("slow").unwrap();
    desk.set_faults("slow", hashpower_sandbox::Faults { rate_limit: Some(5), ..Default::default() });
    desk.until("the watcher has met the limit", || traffic().refused > 0);
    let before = traffic().calls;
    worker.is_taken(5);
    desk.until("it offers again", || !desk.resting().is_empty());
    let calls = traffic().calls - before;
    println!("{calls} calls from the fill to the next order");
    assert!(calls < 50, "{calls}");
    assert_eq!(worker.job(&id)["order"]["filledQuantity"], "-5000000");
}
