//! Sockets that are dropped, refused or silent.

use super::*;

#[test]
fn a_dropped_socket_is_opened_again_and_pushes_the_crossing() {
    let listener = Listener::armed(DEFAULT_PACE);
    let before = listener.connections();
    listener.spoil(Some(SocketFault::Dropped));
    listener.expect_soon("reconnected", || listener.connections() > before);
    listener.await_state("live");
    listener.cross_and_expect_close();
    assert!(listener.log().contains("was dropped"));
}

#[test]
fn what_happened_before_a_socket_was_dropped_is_caught_up_with() {
    let listener = Listener::armed(DEFAULT_PACE);
    listener.spoil(Some(SocketFault::Unsubscribed));
    listener.move_mark(-250);
    listener.spoil(Some(SocketFault::Dropped));
    listener.expect_soon("closed", || listener.desk.is_flat(PERPS));
}

#[test]
fn with_a_refused_socket_it_polls_says_so_and_never_shows_the_key() {
    let desk = thin_desk();
    desk.set_faults(SOCKET_NODE, Faults { socket: Some(SocketFault::Refused), ..Faults::default() });
    let listener = Listener::spawn(desk, DEFAULT_PACE);
    listener.await_state("refused");
    listener.arm();
    let (is_healthy, status) = listener.desk.status();
    assert!(is_healthy && status.contains("so it polls"), "{status}");
    listener.cross_and_expect_close();
    assert!(listener.desk.reported("socket_down").contains("was refused with HTTP 503"));

    listener.spoil(None);
    listener.await_state("live");
    listener.desk.reported("socket_down_cleared");
    let shown = [listener.log(), listener.desk.status().1, listener.status().to_string()].concat();
    assert!(shown.contains("ws://127.0.0.1") && !shown.contains(SOCKET_NODE), "{shown}");
}

#[test]
fn a_socket_that_answers_no_ping_is_given_up_and_the_crossing_is_found() {
    let listener = Listener::armed(DEFAULT_PACE);
    listener.spoil(Some(SocketFault::Silent));
    listener.cross_and_expect_close();
    listener.await_state("silent");
    listener.spoil(None);
    listener.await_state("live");
}

#[test]
fn a_socket_that_has_lost_its_subscriptions_is_not_relied_on_until_it_pushes_a_price() {
    let listener = Listener::armed(QUICK_PACE);
    listener.spoil(Some(SocketFault::Unsubscribed));
    let before = listener.connections();
    listener.cross_and_expect_close();
    listener.await_state("unreliable");
    eventually("it has subscribed anew", || listener.connections() > before);
    listener.desk.reported("socket_down");
    assert!(listener.desk.status().1.contains("missed a change"));

    listener.spoil(Some(SocketFault::Dropped));
    let before = listener.desk.asked(SOCKET_NODE, "eth_blockNumber");
    eventually("a sound socket is open", || listener.desk.asked(SOCKET_NODE, "eth_blockNumber") > before);
    assert_ne!(listener.status()["watcherSocket"], "live");
    eventually("a pushed price has restored it", || {
        listener.move_mark(1);
        listener.status()["watcherSocket"] == "live"
    });
}

#[test]
fn a_second_socket_takes_over_from_one_that_is_refused() {
    let desk = thin_desk();
    desk.set_faults("first", Faults { socket: Some(SocketFault::Refused), ..Faults::default() });
    let first = desk.sandbox.node_url("first").replace("http", "ws");
    let urls = [first, socket_url(&desk.sandbox), desk.sandbox.node_url(READ_NODE)].join(",");
    let listener = Listener::spawn_with(desk, &urls, DEFAULT_PACE);
    listener.await_state("live");
    listener.arm();
    listener.cross_and_expect_close();
}

#[test]
fn a_socket_on_another_chain_is_not_used() {
    let anvil = AnvilNode::start(&["--chain-id", "1"]);
    let desk = Desk::new();
    let urls = [anvil.url.replace("http", "ws"), desk.sandbox.node_url(READ_NODE)].join(",");
    let listener = Listener::spawn_with(desk, &urls, QUICK_PACE);
    assert!(listener.desk.reported("socket_down").contains("is on chain 1,"));
}
