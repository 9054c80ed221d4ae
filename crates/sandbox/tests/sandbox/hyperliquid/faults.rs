//! The ways in which its API server fails.

use hashpower_sandbox::HyperliquidFaults;

use super::*;

fn set_faults(sandbox: &Sandbox, faults: serde_json::Value) {
    sandbox.hyperliquid().set_faults(serde_json::from_value::<HyperliquidFaults>(faults).unwrap()).unwrap();
}

async fn status_of<T>(sandbox: &Sandbox, query: Query<T>) -> u16 {
    post(sandbox, "info", query.body()).await.unwrap().0
}

#[tokio::test]
async fn a_lost_request_a_lost_reply_and_a_late_request_look_alike_until_the_order_is_asked_for() {
    let sandbox = sandbox();
    let alice = Trader::funded(&sandbox, ALICE, "10000");
    set_faults(
        &sandbox,
        serde_json::json!({ "dropRequests": 1, "dropReplies": 1, "lateRequests": 2, "delaySeconds": 30 }),
    );
    for (id, lifetime_ms) in [(1, 60_000), (2, 60_000), (3, 20_000), (4, 60_000)] {
        let request = alice.request(placing(named(limit("-0.01", "99000", Tif::Ioc), id)));
        let request = Request { expires_after: Some(alice.now().plus(lifetime_ms)), ..request };
        assert_eq!(alice.send(request).await, Status::Unknown);
    }
    let are_filled = || [1, 2, 3, 4].map(|id| alice.state_of(id) == Some(OrderState::Filled));
    assert_eq!(are_filled(), [false, false, false, true]);
    sandbox.advance(HOUR).unwrap();
    assert_eq!(are_filled(), [false, true, false, true]);
    assert_eq!(alice.act(Action::Noop).await, Status::Success);
}

#[tokio::test]
async fn frozen_reads_keep_their_old_time_while_actions_go_on() {
    let sandbox = sandbox();
    let alice = Trader::funded(&sandbox, ALICE, "10000");
    let before = alice.ask(info::perps_state(ALICE));
    set_faults(&sandbox, serde_json::json!({ "freeze": true }));
    sandbox.advance(60).unwrap();
    assert!(matches!(alice.place(limit("-0.01", "99000", Tif::Ioc)).await, Status::Filled { .. }));
    let (_, body) = post(&sandbox, "info", info::perps_state(ALICE).body()).await.unwrap();
    assert_eq!(info::perps_state(ALICE).read(body.as_bytes()), Ok(before));
    set_faults(&sandbox, serde_json::json!({ "down": true }));
    assert_eq!(status_of(&sandbox, info::book()).await, 502);
}

#[tokio::test]
async fn requests_share_a_weight_for_each_minute() {
    let sandbox = sandbox();
    let alice = Trader::funded(&sandbox, ALICE, "10000");
    assert_eq!(sandbox.hyperliquid().traffic().requests, 0);
    set_faults(&sandbox, serde_json::json!({ "weightLimit": 128 }));
    // 60, 20 with 25 for its 500 rows, 20, 2 and 1.
    assert_eq!(status_of(&sandbox, info::role(ALICE)).await, 200);
    assert_eq!(status_of(&sandbox, info::funding_rates(Millis(0), FOREVER).next_query().unwrap()).await, 200);
    assert_eq!(status_of(&sandbox, info::market()).await, 200);
    assert_eq!(status_of(&sandbox, info::market()).await, 429);
    assert_eq!(status_of(&sandbox, info::book()).await, 200);
    assert_eq!(alice.act(Action::Noop).await, Status::Success);
    assert_eq!(refused(alice.act(Action::Noop).await).reason, Reason::RateLimited);
    sandbox.advance(60).unwrap();
    assert_eq!(status_of(&sandbox, info::role(ALICE)).await, 200);
    let traffic = sandbox.hyperliquid().traffic();
    assert_eq!((traffic.requests, traffic.refused, traffic.methods["noop"]), (8, 2, 2));
}

#[tokio::test]
async fn what_it_cannot_read_or_does_not_serve_is_refused() {
    let sandbox = sandbox();
    let alice = Trader::funded(&sandbox, ALICE, "10000");
    for (route, body) in
        [("info", "{"), ("info", r#"{"type":"vaultDetails"}"#), ("exchange", r#"{"action":{"type":"noop"}}"#)]
    {
        assert_eq!(post(&sandbox, route, body.into()).await.unwrap().0, 422);
    }
    assert_eq!(post(&sandbox, "info", r#"{"type":"l2Book","coin":"ETH"}"#.into()).await, Some((200, "null".into())));
    let unlabelled = HTTP.post(sandbox.hyperliquid().url() + "/info").body(info::book().body());
    assert_eq!(unlabelled.send().await.unwrap().status(), 415);
    let isolated = alice.act(Action::UpdateLeverage { asset: ASSET, is_cross: false, leverage: 2 }).await;
    assert_eq!(refused(isolated).message, "The sandbox does not serve isolated margin.");
    let with_builder =
        alice.sign(alice.request(Action::Noop), Network::Testnet).replace(r#""noop""#, r#""noop","builder":1"#);
    assert_eq!(refused(send(&sandbox, &with_builder).await).message, "The sandbox does not serve the field builder.");
}
