//! Subgraphs that fail, lag or differ, and the docs site.

use hashpower_core::Market;
use hashpower_mcp::Host;
use hashpower_sandbox::{Options, Origin};
use serde_json::{Value, json};

use crate::support::{Fault, Rig};
use crate::world::{column, front, frozen, reads, seeded, warnings};

fn errors(message: &str) -> Fault {
    Fault::json(json!({"data": null, "errors": [{"message": message}]}))
}

fn outages() -> [Fault; 5] {
    let hollow = Fault::edit_json(|reply| reply["data"] = json!({"_meta": reply["data"]["_meta"]}));
    [
        errors("indexing_error"),
        Fault::Reply(429, String::new()),
        Fault::Reply(502, "<html>".into()),
        Fault::Stall,
        hollow,
    ]
}

fn fail_subgraphs(rig: &Rig, fault: Fault) {
    rig.host.intercept(move |seen| seen.subgraph().map(|_| fault.clone()));
}

#[tokio::test]
async fn a_history_is_unavailable_and_never_empty() {
    let rig = seeded();
    for fault in outages() {
        fail_subgraphs(&rig, fault);
        for (tool, arguments) in [("get_trades", json!({"venue": "perps"})), ("get_oracle_history", json!({}))] {
            let error = rig.call_err(tool, arguments).await;
            assert!(error.cause.contains("unavailable") && error.retryable, "{error}");
        }
    }
}

#[tokio::test]
async fn chain_figures_survive_an_outage_and_the_gap_is_marked() {
    let rig = seeded();
    fail_subgraphs(&rig, errors("indexing_error"));
    for (tool, arguments, kept, gap) in [
        ("get_hashprice", json!({}), "/answer", "/subgraphHead"),
        ("get_orderbook", json!({"venue": "perps"}), "/bids/0/quantity", "/bids/0/orderCount"),
        ("get_funding", json!({}), "/currentRate/percentPerDay", "/updates"),
        ("get_expirations", json!({}), "/tradable/0/expirationAt", "/subgraphExpirations"),
        ("get_market_stats", json!({}), "/futures/marketPrice", "/futures/lagBlocks"),
    ] {
        let result = rig.call(tool, arguments).await;
        assert!(result.pointer(kept).unwrap().is_string() && result.pointer(gap).unwrap().is_null(), "{result}");
        assert!(warnings(&result).contains("indexing_error"), "{result}");
    }
    assert!(rig.call("get_hashprice", json!({})).await["subgraph"]["error"].is_string());
    let status = rig.call("get_status", json!({})).await;
    assert_eq!((&status["down"], &status["degraded"]), (&Value::Null, &json!(["subgraph_unavailable"])));
}

#[tokio::test]
async fn one_subgraph_down_leaves_the_rest_of_a_cold_snapshot_whole() {
    let healthy = seeded().call("get_market_snapshot", json!({})).await;
    for (down, lost, label) in [
        ("oracles", "/oracleHourly", "oracle: "),
        ("perps", "/perps/trades", "perpsTrades: "),
        ("futures", "/futures/trades", "futuresTrades: "),
    ] {
        for fault in outages() {
            let rig = seeded();
            rig.host.intercept(move |seen| (seen.subgraph() == Some(down)).then(|| fault.clone()));
            let snapshot = rig.call("get_market_snapshot", json!({})).await;
            assert!(snapshot.pointer(lost).unwrap()["error"].as_str().unwrap().starts_with(label));
            assert_eq!(snapshot.to_string().matches(r#""ok":false"#).count(), 1);
            for (part, source) in
                [("hashprice", "oracles"), ("oracleHourly", "oracles"), ("perps", "perps"), ("futures", "futures")]
            {
                assert!(source == down || snapshot[part] == healthy[part], "{part} with {down} down");
            }
            let sizes = |snapshot: &Value| column(&snapshot["futures"]["book"]["value"]["asks"], "quantity");
            assert_eq!(sizes(&snapshot), sizes(&healthy));
        }
    }
}

#[tokio::test]
async fn a_subgraph_an_hour_behind_is_warned_of() {
    let rig = seeded();
    fail_subgraphs(
        &rig,
        Fault::edit_json(|reply| {
            let time = &mut reply["data"]["_meta"]["block"]["timestamp"];
            *time = json!(time.as_u64().unwrap() - 3_600);
        }),
    );
    for (tool, arguments) in reads(front(&rig)) {
        rig.host.take_requests();
        let result = rig.call(tool, arguments).await;
        let asked_one = rig.host.take_requests().iter().any(|seen| seen.subgraph().is_some());
        assert_eq!(warnings(&result).contains("60 minutes behind"), asked_one, "{tool}");
    }
    assert_eq!(rig.call("get_status", json!({})).await["degraded"], json!(["subgraph_lag"]));
}

#[tokio::test]
async fn an_rpc_an_hour_behind_the_subgraphs_is_warned_of() {
    let rig = seeded();
    let now = rig.sandbox.exchange().unwrap().now.get();
    fail_subgraphs(
        &rig,
        Fault::edit_json(move |reply| reply["data"]["_meta"]["block"]["timestamp"] = json!(now + 3_600)),
    );
    let book = rig.call("get_orderbook", json!({"venue": "perps"})).await;
    assert!(warnings(&book).contains("The RPC is 60 minutes behind"), "{book}");
    assert_eq!(rig.call("get_status", json!({})).await["degraded"], json!(["rpc_lag"]));
}

#[tokio::test]
async fn a_cold_snapshot_waits_once_for_a_stalled_subgraph() {
    let rig = seeded();
    rig.host.intercept(|seen| (seen.subgraph() == Some("futures")).then_some(Fault::Stall));
    let started_ms = rig.host.now_ms();
    rig.call("get_market_snapshot", json!({})).await;
    assert!(rig.host.now_ms() - started_ms < 6_000);
}

#[tokio::test]
async fn the_largest_snapshot_stays_under_its_limit_with_every_warning() {
    let rig = Rig::on(frozen(Options { origin: Origin::Seeded { seed: 1, scale: 10 }, ..Options::default() }));
    rig.sandbox.pause_feed(true).unwrap();
    rig.sandbox.halt(true).unwrap();
    rig.sandbox.advance(3 * 3_600).unwrap();
    let ailing = Fault::edit_json(|reply| {
        reply["data"]["_meta"] = json!({"block": {"number": 123_456_789, "timestamp": 1}, "hasIndexingErrors": true});
    });
    fail_subgraphs(&rig, ailing);
    let snapshot = rig.call("get_market_snapshot", json!({})).await;
    assert_eq!(snapshot["warnings"].as_array().unwrap().len(), 9);
    assert!(snapshot.to_string().len() < 39_500, "{}", snapshot.to_string().len());
}

#[tokio::test]
async fn no_query_needs_a_field_that_some_published_schema_lacks() {
    let rig = seeded();
    let newer = ["isBackstopAssignment", "backstopFromUser", "cumulativeRealizedPnl", "hashpriceMeta", "Drift"];
    rig.host.intercept(move |seen| {
        let field = newer.iter().find(|field| seen.body.to_string().contains(*field))?;
        Some(errors(&format!("Type `Trade` has no field `{field}`")))
    });
    for (tool, arguments) in reads(front(&rig)) {
        assert_eq!(warnings(&rig.call(tool, arguments).await), "", "{tool}");
    }
}

#[tokio::test]
async fn an_unfinished_candle_of_nulls_costs_only_that_candle() {
    let rig = seeded();
    let healthy = rig.call("get_oracle_history", json!({"first": 25})).await["candles"].take();
    let finished = Value::from(&healthy.as_array().unwrap()[1..]);
    let null_row = Fault::edit_json(|reply| reply["data"]["candles"][0] = json!({"timestamp": null, "open": null}));
    for fault in [errors("Null value resolved for non-null field `timestamp`"), null_row] {
        rig.host.intercept(move |seen| seen.body.to_string().contains("current: include").then(|| fault.clone()));
        assert_eq!(rig.call("get_oracle_history", json!({"first": 24})).await["candles"], finished);
        let snapshot = rig.call("get_market_snapshot", json!({})).await;
        assert_eq!(snapshot["oracleHourly"]["value"]["candles"], finished);
        assert!(snapshot["hashprice"]["value"]["subgraph"]["latestTick"].is_object());
    }
}

#[tokio::test]
async fn a_cut_queue_ends_on_a_whole_level() {
    use hashpower_core::Side;
    use hashpower_mcp::read::subgraphs::queue::QueueQuery;

    let rig = seeded();
    let exchange = rig.sandbox.exchange().unwrap();
    for (side, first) in [(Side::Buy, 12), (Side::Sell, 13), (Side::Buy, 1_000)] {
        let queue = QueueQuery { market: Market::Perps, side, worst: None, first }.send(&rig.context()).await.unwrap();
        let worst = queue.orders.last().unwrap().price;
        let expected: Vec<_> = exchange.book(Market::Perps).crossed_by(side.opposite(), worst).collect();
        assert_eq!(queue.orders.iter().map(|order| order.id).collect::<Vec<_>>(), expected);
        assert_eq!(queue.is_whole, first == 1_000);
    }
}

#[tokio::test]
async fn other_slugs_come_from_the_docs_site() {
    let (rig, arguments) = (seeded(), json!({"slug": "points"}));
    rig.host.intercept(|seen| seen.url.ends_with("/semantics/points.md").then(|| Fault::Reply(200, "# Points".into())));
    assert_eq!(
        rig.server.call(&rig.context(), "get_market_rules", arguments.clone()).await.unwrap().text(),
        "# Points"
    );
    for (status, page, code) in
        [(404, "", "not_found"), (200, "<!DOCTYPE html>", "not_found"), (503, "", "docs_unavailable")]
    {
        rig.host.intercept(move |_| Some(Fault::Reply(status, page.into())));
        let error = rig.call_err("get_market_rules", arguments.clone()).await;
        assert!(error.code == code && error.cause.contains("points") && error.fix.contains("perps-trading"), "{error}");
    }
}

#[tokio::test]
async fn a_snapshot_warns_once_for_each_subgraph_that_is_down() {
    let rig = seeded();
    rig.host.intercept(|seen| seen.subgraph().map(|_| Fault::Refuse));
    let snapshot = rig.call("get_market_snapshot", json!({})).await;
    assert_eq!(snapshot["warnings"].as_array().unwrap().len(), 3, "{}", snapshot["warnings"]);
    assert!(warnings(&snapshot).contains("perpsTrades"));
}
