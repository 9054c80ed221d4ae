//! What an armed watcher costs in a day. `HOURS=24` plays a whole one, in a quarter of an hour.

use std::time::Instant;

use super::*;

/// An interval of 30 ms makes the watcher's 30 s between unprompted readings pass this much faster.
const SPEED: u32 = 100;
/// The real index has changed up to 479 times a day.
const SECONDS_BETWEEN_PRICES: u64 = 180;

#[test]
fn armed_on_a_busy_market_it_takes_at_most_5000_requests_and_pushes_a_day() {
    let listener = Listener::live(thin_desk(), &["--interval-ms", "30"]);
    let desk = &listener.desk;
    // A hundred times as fast, it would pass a free plan's rate.
    desk.set_faults(READ_NODE, Faults { rate_limit: None, ..rationed() });
    desk.sandbox.set_flow(288).unwrap();
    listener.set_stop(-2_000);
    desk.let_watcher_act();
    let traffic = || [READ_NODE, SOCKET_NODE].map(|node| desk.sandbox.traffic(node).unwrap());
    let billed = || traffic().iter().map(|node| node.calls + node.pushes).sum::<u64>();

    let prices = setting("HOURS", 1) * 3_600 / SECONDS_BETWEEN_PRICES;
    let mut random = fastrand::Rng::with_seed(1);
    let first_block = desk.head();
    let pushes_before = traffic()[1].pushes;
    let before = billed();
    let start = Instant::now();
    for _ in 0..prices / 2 {
        let gap = random.u64(1..2 * SECONDS_BETWEEN_PRICES);
        for seconds in [gap, 2 * SECONDS_BETWEEN_PRICES - gap] {
            std::thread::sleep(Duration::from_secs(seconds) / SPEED);
            desk.sandbox.advance(seconds).unwrap();
            listener.move_mark(random.i64(-15..=15));
        }
    }
    desk.await_watcher();
    // A loaded machine stretches the run, and the watcher rightly reads on meanwhile.
    let daily = (billed() - before) * DAY / (start.elapsed() * SPEED).as_secs();
    let pushes = traffic()[1].pushes - pushes_before;
    let range = json!({ "fromBlock": format!("{first_block:#x}") });
    let logs = rpc(desk.sandbox.url(), "eth_getLogs", json!([range])).as_array().unwrap().len() as u64;
    println!("{daily} requests and pushes a day; {pushes} pushes of {logs} logs, for {prices} prices");
    assert!(daily <= 5_000, "{daily}{}", listener.log());
    assert!(pushes >= prices && logs > 5 * pushes, "{pushes} pushes of {logs} logs");
    assert_eq!(desk.position(PERPS), 5);
}
