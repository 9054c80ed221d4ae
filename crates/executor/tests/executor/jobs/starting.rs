//! The envelope, its one confirmation, and the policy that it needs.

use super::*;

fn lines(value: &Value) -> Vec<(String, String)> {
    let split = |line: &Value| line.as_str().unwrap().split_once(" = ").map(|(key, value)| (key.into(), value.into()));
    value.as_array().unwrap().iter().map(|line| split(line).unwrap()).collect()
}

#[test]
fn a_job_is_refused_with_no_watcher_and_warns_once_that_has_gone() {
    let desk = Desk::new();
    let error = desk.client().error("work_order", work(PERPS, -20, 3_950));
    assert_eq!((&error["code"], &error["details"]["signed"]), (&json!("no_watcher"), &json!(false)));
    assert_eq!(desk.client().ok("get_jobs", json!({}))["jobs"], json!([]));

    let mut worker = Worker::at(desk);
    worker.start(work(PERPS, -20, 3_950));
    worker.watcher = None;
    let listed = worker.client.ok("get_jobs", json!({}));
    assert!(says(&listed["warnings"], "No watcher is running") && says(&listed["warnings"], "jobs"), "{listed}");
}

#[test]
fn the_owner_confirms_the_whole_envelope_once_and_no_order_after_it() {
    let desk = Desk::funded(exchange(), 1);
    desk.set("confirm", "\"ask\"");
    let _watcher = desk.watch();
    let mut client = Client::start_with_user(desk.command());
    client.begin("work_order", with(work(PERPS, -20, 3_950), "maxCollateral", json!(usdc(400))));
    let question = client.question();
    for words in ["sell 20 of perps", "over 10 hours", "$39.50 or better", "until 20", "up to $400.00", "ETH on gas"] {
        assert!(question.text.contains(words), "{}", question.text);
    }
    desk.let_watcher_act();
    assert_eq!(desk.mined(), 0);

    // Its time runs from the answer.
    desk.pass(300);
    client.confirm(question);
    client.finish().unwrap();
    desk.let_watcher_act();
    assert_eq!(desk.resting(), [(-5, 4_001)]);
    let job = &client.ok("get_jobs", json!({}))["jobs"][0];
    assert_eq!(job["endsAt"], utc(desk.sandbox.exchange().unwrap().now.get() + 10 * HOUR));
    assert!(desk.journal().challenges().is_empty());
    let operations = client.ok("list_operations", json!({}))["operations"].clone();
    assert!(operations.as_array().unwrap().iter().all(|it| it["caller"] == "client"), "{operations}");
}

#[test]
fn a_job_is_approved_in_the_terminal_and_a_repeat_or_a_dry_run_starts_none() {
    let mut worker = Worker::new();
    worker.desk.set("confirm", "\"terminal\"");
    let arguments = with(work(PERPS, -20, 3_950), "requestId", "hedge");
    let rehearsed = worker.client.ok("work_order", with(arguments.clone(), "dryRun", true));
    assert_eq!((&rehearsed["status"], &rehearsed["jobId"]), (&json!("dry_run"), &Value::Null));
    assert!(says(&rehearsed["policyLines"], "expires = "));
    assert_eq!(worker.client.ok("work_order", arguments.clone())["status"], "awaiting_approval");
    assert_eq!(worker.client.ok("get_jobs", json!({}))["jobs"], json!([]));

    worker.desk.run(&["approve", "hedge"]).unwrap();
    let repeated = worker.client.ok("work_order", arguments);
    assert_eq!(repeated["replayed"], true);
    worker.expect(&repeated["jobId"], "running", "on schedule");
    assert_eq!(worker.client.ok("get_jobs", json!({}))["jobs"].as_array().unwrap().len(), 1);
    assert_eq!(worker.desk.resting(), [(-5, 4_001)]);
}

#[test]
fn from_an_empty_policy_exactly_the_lines_that_it_prints_let_it_finish() {
    let mut worker = Worker::at(Desk::funded(exchange(), 1));
    let market = worker.desk.future(0);
    std::fs::write(worker.desk.home().join("policy.toml"), "version = 1\nconfirm = \"never\"\n").unwrap();
    let error = worker.client.error("work_order", work(market, -20, 3_950));
    assert_eq!(error["code"], "policy_too_narrow");
    assert!(says(&error["cause"], "expires = 20"), "{error}");
    for (key, value) in lines(&error["details"]["policyLines"]) {
        worker.desk.set(&key, &value);
    }
    let id = worker.start(work(market, -20, 3_950));
    for _ in 0..4 {
        worker.fill(5);
        worker.pass(120);
    }
    worker.expect(&id, "finished", "all of it");
    assert_eq!(worker.desk.position(market), -20);
}

#[test]
fn a_policy_that_ends_too_soon_is_the_only_line_missing() {
    let mut worker = Worker::new();
    // New risk ends a day before the policy does.
    worker.desk.set("expires", &utc(now() + DAY + 9 * HOUR));
    let error = worker.client.error("work_order", work(PERPS, -20, 3_950));
    let [(key, value)] = &lines(&error["details"]["missing"])[..] else { panic!("{error}") };
    assert_eq!(key, "expires");
    worker.desk.set(key, value);
    worker.client.ok("work_order", work(PERPS, -20, 3_950));
}

#[test]
fn bad_terms_are_refused_with_their_cause() {
    let mut worker = Worker::new();
    worker.desk.allow_any_size();
    let future = worker.desk.future(0);
    let id = worker.start(work(PERPS, -20, 3_950));
    worker.fill(5);
    let cases = [
        (with(work(PERPS, -20, 3_950), "quantity", "0"), "quantity"),
        (with(work(PERPS, -20, 3_950), "price", "39501234"), "price"),
        (with(work(PERPS, -20, 3_950), "price", "0"), "price"),
        (work(future, -20, 36), "is $0.36, tenfold or more from the mark of $40"),
        (work(PERPS, 20, 40_500), "tenfold or more from the mark"),
        (with(work(PERPS, -20, 3_950), "overSeconds", 0), "overSeconds"),
        (with(work(future, -20, 3_950), "overSeconds", 11 * DAY), "expires on"),
        (with(work(future, -20, 3_950), "expirationAt", Value::Null), "expirationAt"),
        (work(PERPS, -5_000, 3_950), "more in the vault"),
        (with(work(PERPS, -150, 3_950), "maxCollateral", "0"), "more in the vault"),
        (with(work(PERPS, -20, 3_950), "jobId", 999), "no job 999"),
        (with(work(PERPS, 20, 4_050), "jobId", id.clone()), "something else"),
        (with(work(PERPS, -5, 3_950), "jobId", id), "traded 5 contracts already"),
    ];
    for (arguments, words) in cases {
        let error = worker.client.error("work_order", arguments);
        assert!(says(&error["cause"], words) && error["details"]["signed"] == false, "{words}: {error}");
    }
    assert_eq!(worker.client.ok("get_jobs", json!({}))["jobs"].as_array().unwrap().len(), 1);
}

#[test]
fn stopping_cancels_only_that_jobs_orders_and_leaves_its_position() {
    let mut worker = Worker::new();
    let future = worker.desk.future(0);
    let first = worker.start(work(PERPS, -20, 3_950));
    worker.fill(2);
    let second = worker.start(work(future, -20, 3_950));
    worker.client.ok("place_order", bid("own"));

    let stopped = worker.client.ok("stop_job", json!({ "jobId": first }));
    assert_eq!((&stopped["state"], &stopped["order"]["filledQuantity"]), (&json!("stopped"), &json!("-2000000")));
    assert_eq!((worker.desk.resting(), worker.desk.position(PERPS)), (vec![(-5, 4_001), (1, 3_900)], -2));
    assert_eq!(worker.client.ok("stop_job", json!({ "jobId": first }))["state"], "stopped");
    assert!(worker.desk.reported("job_ended").contains("Sold 2 of 20"));
    let again = worker.client.error("work_order", with(work(PERPS, -20, 3_950), "jobId", first));
    assert_eq!(again["code"], "job_ended");

    // The terminal needs no watcher for it.
    worker.watcher = None;
    assert!(worker.desk.run(&["jobs"]).unwrap().contains(&format!("Job {second} (work_order) is running")));
    assert!(worker.desk.run(&["stop-job", &second.to_string()]).unwrap().contains("is stopped"));
    assert_eq!(worker.desk.resting(), [(1, 3_900)]);
    let listed: Value = serde_json::from_str(&worker.desk.run(&["jobs", "--json"]).unwrap()).unwrap();
    assert_eq!(listed["jobs"], worker.client.ok("get_jobs", json!({}))["jobs"]);
    assert!(worker.desk.run(&["stop-job", "999"]).unwrap_err().contains("no job 999"));
}

#[test]
fn a_stop_is_not_done_while_an_order_of_the_job_is_in_flight() {
    let mut worker = Worker::new();
    worker.desk.sandbox.hold_transactions(true).unwrap();
    let id = worker.client.ok("work_order", work(PERPS, -20, 3_950))["jobId"].clone();
    worker.desk.until("its order is sent", || !worker.desk.sandbox.pending_transactions().unwrap().is_empty());
    worker.client.begin("stop_job", json!({ "jobId": id }));
    worker.desk.until("it is stopping", || worker.desk.run(&["jobs"]).unwrap().contains("is stopping"));
    worker.desk.sandbox.hold_transactions(false).unwrap();
    assert_eq!(worker.client.finish().unwrap()["state"], "stopped");
    assert_eq!(worker.desk.resting(), []);
    assert!(worker.desk.mined() > 0);
}
