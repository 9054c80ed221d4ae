//! One request a second for each distinct market read.

use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::join_all;
use hashpower_mcp::upstream::Sharing::{self, Fresh, Shared};
use hashpower_mcp::{App, Context, Host, Subgraph, ToolError, ToolResult};
use hashpower_sandbox::{Options, Sandbox};
use serde_json::{Value, json};

use crate::client::{WALLET, rig_with};
use crate::support::{Fault, Rig};

fn sharing_rig() -> Rig {
    rig_with(&[("HASHPOWER_SHARE_MS", "")])
}

async fn read(app: &Arc<App>, first: u32, sharing: Sharing) -> ToolResult<Value> {
    let query = "query($first:Int!){trades(first:$first){id}}";
    Context::new(app).graphql(Subgraph::Perps, query, json!({ "first": first }), sharing).await
}

async fn crowd(rig: &Rig) -> Vec<ToolResult<Value>> {
    join_all((0..50).map(|_| read(&rig.app, 1, Shared))).await
}

#[tokio::test]
async fn a_reply_is_shared_for_a_second_with_the_same_read_only() {
    let rig = sharing_rig();
    let requests_for = async |first, sharing| {
        let trades = read(&rig.app, first, sharing).await.unwrap()["trades"].take();
        assert_eq!(trades.as_array().unwrap().len(), first as usize);
        rig.host.take_requests().len()
    };
    assert_eq!(requests_for(1, Shared).await, 1);
    rig.host.advance_ms(999);
    assert_eq!([requests_for(1, Shared).await, requests_for(2, Shared).await, requests_for(1, Fresh).await], [0, 1, 1]);
    rig.host.advance_ms(1);
    assert_eq!(requests_for(1, Shared).await, 1);
}

#[tokio::test]
async fn reads_in_flight_collapse() {
    let rig = sharing_rig();
    rig.host.intercept(|_| Some(Fault::Delay(1_500)));
    assert!(crowd(&rig).await.iter().all(Result::is_ok));
    assert_eq!(rig.host.take_requests().len(), 1);
}

#[tokio::test]
async fn a_failure_reaches_those_who_waited_and_nobody_later() {
    for fault in [Fault::Reply(200, "rubbish".to_owned()), Fault::Stall] {
        let rig = sharing_rig();
        rig.host.intercept(move |_| Some(fault.clone()));
        assert!(crowd(&rig).await.iter().all(|result| result.as_ref().is_err_and(|error| error.retryable)));
        assert_eq!(rig.host.take_requests().len(), 2, "one try and one retry");
        rig.host.heal();
        read(&rig.app, 1, Shared).await.unwrap();
    }
}

#[tokio::test]
async fn an_upstream_that_throttles_or_rejects_a_read_is_left_alone_for_a_second() {
    let empty_candle = json!({ "errors": [{ "message": "Null value resolved for non-null field `open`" }] });
    for (fault, code) in [
        (Fault::Reply(429, String::new()), ToolError::RATE_LIMITED),
        (Fault::json(empty_candle), ToolError::SUBGRAPH_REJECTED),
    ] {
        let rig = sharing_rig();
        rig.host.intercept(move |_| Some(fault.clone()));
        for _ in 0..3 {
            assert_eq!(read(&rig.app, 1, Shared).await.unwrap_err().code, code);
        }
        assert_eq!(rig.host.take_requests().len(), 1, "{code}");
        rig.host.heal();
        rig.host.advance_ms(1_000);
        read(&rig.app, 1, Shared).await.unwrap();
    }
}

#[tokio::test]
async fn a_read_whose_owner_vanishes_is_taken_over() {
    let rig = sharing_rig();
    assert!(read(&rig.app, 1, Shared).now_or_never().is_none());
    let started_ms = rig.host.now_ms();
    read(&rig.app, 1, Shared).await.unwrap();
    assert_eq!(rig.host.now_ms(), started_ms, "a dropped claim is released at once");

    // A Worker abandons a request without dropping it.
    let mut abandoned = Box::pin(read(&rig.app, 2, Shared));
    rig.host.intercept(|_| Some(Fault::Stall));
    assert!((&mut abandoned).now_or_never().is_none());
    rig.host.heal();
    rig.host.advance_ms(5_500);
    read(&rig.app, 2, Shared).await.unwrap();
}

#[tokio::test]
async fn isolates_share_through_the_cache_without_extending_the_second() {
    let rig = sharing_rig();
    rig.host.enable_shared_cache();
    let neighbour = App::new(rig.app.config.clone(), rig.host.clone());
    let first = read(&rig.app, 1, Shared).await;
    rig.host.advance_ms(600);
    assert_eq!(read(&neighbour, 1, Shared).await, first);
    assert_eq!(rig.host.take_requests().len(), 1);
    rig.host.advance_ms(400);
    read(&neighbour, 1, Shared).await.unwrap();
    assert_eq!(rig.host.take_requests().len(), 1);
}

#[tokio::test]
async fn when_an_entry_lapses_only_the_isolate_that_stored_it_asks_again() {
    let rig = sharing_rig();
    let isolates = isolates(&rig);
    rig.host.intercept(|_| Some(Fault::Delay(150)));
    read(&isolates[2], 1, Shared).await.unwrap();
    rig.host.take_requests();
    rig.host.advance_ms(1_000);
    assert!(join_all(isolates.iter().map(|app| read(app, 1, Shared))).await.iter().all(Result::is_ok));
    assert_eq!(rig.host.take_requests().len(), 1);
}

#[tokio::test]
async fn wallet_reads_are_never_shared() {
    let rig = sharing_rig();
    for _ in 0..2 {
        rig.call("get_margin_status", json!({ "wallet": WALLET })).await;
        assert_eq!(rig.host.take_requests().len(), 1);
    }
}

/// Four isolates with one cache between them.
fn isolates(rig: &Rig) -> Vec<Arc<App>> {
    rig.host.enable_shared_cache();
    (0..4).map(|_| App::new(rig.app.config.clone(), rig.host.clone())).collect()
}

#[tokio::test]
async fn isolates_wait_for_the_one_that_is_asking_though_it_is_new_or_slow() {
    let rig = sharing_rig();
    let isolates = isolates(&rig);
    rig.host.intercept(|_| Some(Fault::Delay(800)));
    for rest_ms in [0, 1_000, 60_000] {
        rig.host.advance_ms(rest_ms);
        assert!(join_all(isolates.iter().map(|app| read(app, 1, Shared))).await.iter().all(Result::is_ok));
        assert_eq!(rig.host.take_requests().len(), 1, "after {rest_ms} ms");
    }
}

#[tokio::test]
async fn an_isolate_that_never_answers_holds_the_others_for_a_second() {
    let rig = sharing_rig();
    let isolates = isolates(&rig);
    assert!(read(&isolates[0], 1, Shared).now_or_never().is_none());
    let started_ms = rig.host.now_ms();
    read(&isolates[1], 1, Shared).await.unwrap();
    assert_eq!(rig.host.now_ms() - started_ms, 1_000);
}

#[tokio::test]
async fn isolates_have_one_allowance_of_queries_between_them() {
    let rig = sharing_rig();
    let isolates = isolates(&rig);
    for rest_ms in [0, 60_000] {
        rig.host.advance_ms(rest_ms);
        let mut allowed = 0;
        for app in isolates.iter().cycle().take(40) {
            allowed += usize::from(!Context::new(app).is_busy(Subgraph::Perps).await);
        }
        assert_eq!(allowed, 4);
    }
}

#[tokio::test]
async fn a_crowd_of_market_tools_costs_each_venue_one_query_and_gets_the_same_answers() {
    let witness = Rig::on(Sandbox::start(Options { frozen: true, ..Options::default() }).unwrap());
    let dates = witness.call("get_expirations", json!({})).await["tradable"].take();
    let [front, second] = [0, 1].map(|place| &dates[place]["expirationAt"]);
    let usual = [
        ("get_market_snapshot", json!({})),
        ("get_market_stats", json!({})),
        ("get_expirations", json!({})),
        ("get_funding", json!({})),
        ("get_orderbook", json!({ "venue": "perps" })),
        ("get_orderbook", json!({ "venue": "futures", "expirationAt": front, "maxLevels": 2 })),
        ("get_trades", json!({ "venue": "perps", "first": 3 })),
        ("get_trades", json!({ "venue": "futures" })),
        ("get_trades", json!({ "venue": "futures", "expirationAt": front })),
    ];
    let unusual = [
        ("get_market_snapshot", json!({ "expirationAt": second })),
        ("get_funding", json!({ "first": 11 })),
        ("get_funding", json!({ "wallet": WALLET })),
        ("get_orderbook", json!({ "venue": "perps", "maxLevels": 11 })),
        ("get_trades", json!({ "venue": "perps", "first": 26 })),
        ("get_trades", json!({ "venue": "perps", "perMatch": true })),
        ("get_trades", json!({ "venue": "perps", "wallet": WALLET })),
        ("get_trades", json!({ "venue": "perps", "until": 1 })),
        ("get_trades", json!({ "venue": "futures", "expirationAt": second })),
    ];
    let rig = Rig::with_variables(witness.sandbox.clone(), &[("HASHPOWER_SHARE_MS", "")]);
    let compare = async |calls: &[(&str, Value)]| {
        rig.host.advance_ms(1_000);
        witness.host.set_time(rig.host.now_ms() / 1_000);
        for (tool, arguments) in calls {
            let expected = witness.call(tool, arguments.clone()).await;
            assert_eq!(rig.call(tool, arguments.clone()).await, expected, "{tool} {arguments}");
        }
        let requests = rig.host.take_requests();
        ["perps", "futures"].map(|name| requests.iter().filter(|seen| seen.subgraph() == Some(name)).count())
    };
    compare(&usual).await;
    assert_eq!(compare(&usual).await, [1, 1]);
    compare(&unusual).await;
}
