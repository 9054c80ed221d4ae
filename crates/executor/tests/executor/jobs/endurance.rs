//! The compared order through the real watcher, on the thin market, with a bad node and kills at random.
//!
//! `SEEDS` runs more of them, and `STEP_HOURS=1` moves the clock in smaller steps.

use std::time::Duration;

use hashpower_sandbox::{Faults, Lag, Reorg};

use super::comparison::{Flow, HOURS, Outcome, SIZE, Scene, Way, report, rises};
use super::*;

const NODES: [&str; 2] = ["first", "second"];

fn trouble(desk: &Desk, random: &mut fastrand::Rng, since: u64) {
    let mut faults = [Faults { log_range: Some(10), ..Faults::default() }; 2];
    match random.u8(..12) {
        0 => faults[0].lag = Some(Lag::Frozen),
        1 => faults[0].down = true,
        2 => faults.iter_mut().for_each(|node| node.lag = Some(Lag::Seconds(1))),
        // This watcher's readings alone take 10 a second, and go before the job's requests.
        3 => faults.iter_mut().for_each(|node| node.rate_limit = Some(25)),
        4 if desk.head() > since => {
            let depth = (desk.head() - since).min(2);
            desk.sandbox.reorg(Reorg { depth, requeue: true, shorten: false }).unwrap();
        }
        _ => {}
    }
    NODES.into_iter().zip(faults).for_each(|(node, faults)| desk.set_faults(node, faults));
}

fn through_the_watcher(seed: u64, scene: &Scene) -> Outcome {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut worker = Worker::at(Desk::on(scene.sandbox.clone()).through(&NODES));
    let terms = json!({
        "venue": "futures", "expirationAt": scene.market.expiry(), "quantity": (-SIZE).to_string(),
        "price": scene.worst, "overSeconds": HOURS * HOUR,
    });
    let error = worker.client.error("work_order", terms.clone());
    for line in error["details"]["missing"].as_array().unwrap_or_else(|| panic!("{error}")) {
        let (key, value) = line.as_str().unwrap().split_once(" = ").unwrap();
        worker.desk.set(key, value);
    }
    let id = worker.start(terms);
    let step = setting("STEP_HOURS", 6);
    let mut kills = 0;
    for hour in (0..HOURS).step_by(step.try_into().unwrap()) {
        let desk = &worker.desk;
        scene.let_informed_buy(hour);
        desk.sandbox.advance(step * HOUR).unwrap();
        let since = desk.head();
        if random.u8(..3) == 0 {
            // Somewhere in the pass that the new time calls for.
            std::thread::sleep(Duration::from_millis(random.u64(..300)));
            worker.watcher = None;
            worker.watcher = Some(desk.spawn_watcher());
            kills += 1;
        }
        desk.await_watcher();
        trouble(desk, &mut random, since);
        let resting: i128 = desk.resting().iter().map(|(count, _)| count).sum();
        assert!(desk.position(scene.market) + resting >= -SIZE && resting >= -7, "seed {seed}, hour {hour}: {resting}");
        assert!(desk.orders().iter().all(|order| order.price >= scene.worst));
    }
    NODES.into_iter().for_each(|node| worker.desk.set_faults(node, Faults::default()));
    worker.desk.reported("job_ended");
    let job = worker.job(&id);
    let desk = &worker.desk;
    let position = desk.account().position(scene.market);
    let average = scene.market.venue().average_price(position.entry_value, position.quantity).unwrap();
    assert_eq!(
        [&job["order"]["filledQuantity"], &job["order"]["averagePrice"]],
        [&json!(position.quantity), &json!(average)]
    );
    assert_eq!((desk.events("job_paused"), desk.resting()), (vec![], vec![]), "seed {seed}");
    assert!(kills > 0 && average >= scene.worst);
    let deposited = usdc(10_000).checked_sub(desk.usdc()).unwrap();
    println!("seed {seed}: {kills} kills. {}", desk.reported("job_ended"));
    Outcome { transactions: desk.mined(), ..scene.outcome(desk.wallet, deposited) }
}

#[test]
fn under_kills_and_a_bad_node_it_keeps_to_its_size_and_reports_what_the_chain_holds() {
    let first = setting("FIRST_SEED", 1);
    let flows = [Flow::Usual, Flow::Busy, Flow::BeforeRises, Flow::NoBuyers];
    for flow in flows.into_iter().take(setting("FLOWS", 2).try_into().unwrap()) {
        let mut one = Vec::new();
        let mut worked = Vec::new();
        for seed in first..first + setting("SEEDS", 1) {
            let rises = if flow == Flow::BeforeRises { rises(seed) } else { Vec::new() };
            one.push(Scene::new(seed, flow, &rises).run(Way::OneIoc));
            worked.push(through_the_watcher(seed, &Scene::new(seed, flow, &rises)));
        }
        assert!(report(&format!("{flow:?}, through the watcher"), &worked, &one) > 0.0);
    }
}
