//! What a push prompts, and what prompts a reading with none. Each is at the default pace, and must not wait for the
//! reading that comes anyway.

use std::net::TcpListener;

use alloy_primitives::hex;
use alloy_sol_types::SolCall;
use hashpower_core::Timestamp;
use hashpower_core::abi::IPerps::getQuantityAtPriceCall;
use hashpower_sandbox::{Lag, Reorg};

use super::*;

/// A request that is refused for rate is sent again, and would be counted as a second guess.
fn lift_rate_limit(desk: &Desk) {
    desk.set_faults(READ_NODE, Faults { rate_limit: None, ..rationed() });
}

#[test]
fn a_pushed_crossing_fires_the_stop_and_its_order_is_guessed() {
    let listener = Listener::armed(DEFAULT_PACE);
    lift_rate_limit(&listener.desk);
    listener.cross_and_expect_close();
    let desk = &listener.desk;
    assert!(desk.sandbox.traffic(SOCKET_NODE).unwrap().pushes > 0);
    assert_eq!(desk.asked(READ_NODE, "eth_estimateGas"), 1, "a wrong guess costs the stop a round");
    eventually("the status says so", || desk.status().1.contains("Its socket is live."));
}

#[test]
fn a_partial_stop_is_guessed_too_with_the_cancel_of_an_order_in_its_way() {
    for (has_order_in_the_way, transactions) in [(false, 1), (true, 2)] {
        let desk = Desk::new();
        desk.hold(PERPS, 7, 4_000);
        desk.other_trades(PERPS, 7, 3_890);
        if has_order_in_the_way {
            trades_elsewhere(&desk.sandbox, desk.wallet, PERPS, -7, 4_500);
        }
        let listener = Listener::live(desk, DEFAULT_PACE);
        let desk = &listener.desk;
        lift_rate_limit(desk);
        desk.client().ok("set_tpsl", with(stop_loss(PERPS, 3_920), "fractionBps", 3_333));
        listener.move_mark(-250);
        listener.expect_soon("reduced", || desk.position(PERPS) == 4);
        assert_eq!(desk.asked(READ_NODE, "eth_estimateGas"), transactions, "a wrong guess costs the stop a round");
    }
}

#[test]
fn the_reading_that_fires_a_stop_has_listed_the_prices_whose_sizes_the_exit_asks_for() {
    let desk = thin_desk();
    let node = Proxy::to(desk.sandbox.url());
    let home = desk.home();
    node.hook(move |request| {
        let has_fired = Journal::in_home(&home).events().iter().any(|event| event.kind == "trigger_fired");
        let asks_for_sizes = request.body.to_string().contains(&hex::encode(getQuantityAtPriceCall::SELECTOR));
        // An exit that needed a round to find the prices would never get past it.
        if has_fired && request.is("eth_call") && !asks_for_sizes { None } else { request.forward() }
    });
    let urls = format!("{},{}", socket_url(&desk.sandbox), node.url);
    let listener = Listener::spawn_with(desk, &urls, DEFAULT_PACE);
    listener.await_state("live");
    listener.set_stop(-200);
    listener.cross_and_expect_close();
}

#[test]
fn a_socket_alone_serves_the_reads_and_the_orders_too() {
    let desk = thin_desk();
    let url = socket_url(&desk.sandbox);
    let listener = Listener::spawn_with(desk, &url, DEFAULT_PACE);
    listener.await_state("live");
    listener.set_stop(-200);
    listener.cross_and_expect_close();
    assert_eq!(listener.desk.asked(SOCKET_NODE, "eth_sendRawTransaction"), 1);
}

#[test]
fn a_node_that_is_behind_the_push_is_read_until_it_has_caught_up() {
    let listener = Listener::armed(DEFAULT_PACE);
    listener.desk.set_faults(READ_NODE, Faults { lag: Some(Lag::Frozen), ..rationed() });
    let before = listener.readings();
    listener.move_mark(-250);
    listener.expect_soon("read again and again", || listener.readings() >= before + 4);
    assert_eq!(listener.desk.position(PERPS), 5);
    listener.desk.set_faults(READ_NODE, rationed());
    listener.expect_soon("closed", || listener.desk.is_flat(PERPS));
}

#[test]
fn a_reorg_that_takes_a_rise_back_fires_the_stop() {
    // The thin market would publish its index again, so that the removed log were not the only push.
    let desk = Desk::new();
    desk.hold(PERPS, 5, 4_000);
    desk.other_trades(PERPS, 5, 3_990);
    let listener = Listener::live(desk, DEFAULT_PACE);
    let before_the_rise = listener.desk.head();
    listener.move_mark(300);
    listener.arm();
    let depth = listener.desk.head() - before_the_rise;
    listener.desk.sandbox.reorg(Reorg { depth, ..Reorg::default() }).unwrap();
    listener.expect_soon("closed", || listener.desk.is_flat(PERPS));
}

#[test]
fn a_stop_on_an_empty_book_is_tried_until_a_buyer_comes_whose_order_is_not_pushed() {
    let desk = Desk::new();
    desk.hold(PERPS, 5, 4_000);
    let listener = Listener::live(desk, DEFAULT_PACE);
    listener.arm();
    listener.move_mark(-250);
    listener.desk.reported("trigger_blocked");
    listener.desk.other_trades(PERPS, 5, 3_890);
    listener.expect_soon("closed", || listener.desk.is_flat(PERPS));
}

#[test]
fn a_future_is_settled_when_it_expires_though_nothing_is_logged() {
    let desk = Desk::new();
    let future = desk.future(0);
    desk.hold(future, 5, 4_000);
    let listener = Listener::live(desk, DEFAULT_PACE);
    let desk = &listener.desk;
    let expiry = future.expiry().unwrap().get();
    desk.pass(expiry - 2 - desk.sandbox.exchange().unwrap().now.get());
    desk.await_watcher();
    desk.sandbox.mine_at(Timestamp::new(expiry + 1)).unwrap();
    listener.expect_soon("settled", || desk.is_flat(future));
}

#[test]
fn the_orders_of_a_client_that_falls_quiet_are_cancelled() {
    let listener = Listener::live(Desk::new(), DEFAULT_PACE);
    let desk = &listener.desk;
    desk.set("heartbeat_seconds", "5");
    desk.client().ok("place_order", bid("bid"));
    listener.expect_soon("cancelled", || !desk.events("heartbeat_cancel").is_empty());
    assert_eq!(desk.resting(), []);
}

#[test]
fn a_job_begins_and_follows_each_fill_with_its_next_order() {
    let listener = Listener::live(Desk::new(), DEFAULT_PACE);
    let desk = &listener.desk;
    let job = json!({
        "venue": "perps", "quantity": contracts(PERPS, 10), "price": price(4_000), "overSeconds": 36_000,
        "displayQuantity": contracts(PERPS, 5),
    });
    desk.client().ok("work_order", job);
    for held in [5, 10] {
        listener.expect_soon("resting", || desk.resting().len() == 1);
        desk.other_trades(PERPS, -5, desk.resting()[0].1);
        assert_eq!(desk.position(PERPS), held);
    }
    listener.expect_soon("ended", || !desk.events("job_ended").is_empty());
}

#[test]
fn a_watcher_with_no_key_hears_of_a_fill_calls_its_heartbeat_and_has_metrics() {
    let desk = Desk::new();
    desk.other_trades(PERPS, 5, 3_900);
    let webhook = desk.webhook();
    let monitor = TcpListener::bind("127.0.0.1:0").unwrap();
    monitor.set_nonblocking(true).unwrap();
    let heartbeat = format!("http://{}", monitor.local_addr().unwrap());
    let wallet = OTHER.to_string();
    let arguments =
        ["--wallet", &wallet, "--webhook-url", &webhook.url, "--heartbeat-url", &heartbeat, "--metrics-port", "0"];
    let listener = Listener::spawn(desk, &arguments);

    let address = || Some(listener.log().split_once("on http://")?.1.split_once("/metrics")?.0.to_owned());
    eventually("metrics are served", || address().is_some());
    eventually("the socket is live", || scrape(&address().unwrap()).contains("hashpower_watcher_socket_live 1"));
    eventually("the heartbeat is called", || monitor.accept().is_ok());
    trades_elsewhere(&listener.desk.sandbox, listener.desk.wallet, PERPS, -5, 3_900);
    listener.expect_soon("told", || webhook.seen().iter().any(|event| event["kind"] == "order_filled"));
    assert!(scrape(&address().unwrap()).contains("hashpower_watcher_socket_messages_total"));
}

fn scrape(address: &str) -> String {
    use std::io::Write;
    let mut stream = std::net::TcpStream::connect(address).unwrap();
    write!(stream, "GET /metrics HTTP/1.1\r\nhost: {address}\r\nconnection: close\r\n\r\n").unwrap();
    std::io::read_to_string(stream).unwrap()
}
