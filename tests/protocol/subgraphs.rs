//! What subgraphs answer.

use hashpower_mcp::upstream::Sharing;
use hashpower_mcp::{Host, Subgraph, ToolError};
use serde_json::{Value, json};

use crate::client::{MARKET, rig, rig_with};
use crate::support::Fault;

fn errors(message: &str, data: Value) -> Fault {
    Fault::json(json!({ "errors": [{ "message": message }], "data": data }))
}

#[tokio::test]
async fn a_failure_is_classified_and_never_read_as_empty() {
    let unavailable = ToolError::SUBGRAPH_UNAVAILABLE;
    let rejected = ToolError::SUBGRAPH_REJECTED;
    let cases = [
        (errors("store error at /hunter22", Value::Null), unavailable, 2),
        (errors("indexing_error", json!({ "trades": [] })), unavailable, 2),
        (Fault::json(json!({ "data": null })), unavailable, 2),
        (Fault::Reply(502, "<html>".to_owned()), unavailable, 2),
        (Fault::Stall, unavailable, 2),
        (Fault::Reply(429, String::new()), ToolError::RATE_LIMITED, 1),
        (errors("service is overloaded and can not run the query right now", Value::Null), ToolError::RATE_LIMITED, 1),
        (errors("Variable `tape` must have an input type", Value::Null), rejected, 1),
        (errors("Type `Trade` has no field `isBackstopAssignment`", Value::Null), rejected, 1),
        (errors("Null value resolved for non-null field `open`", Value::Null), rejected, 1),
    ];
    for (fault, code, requests) in cases {
        let rig = rig_with(&[("HASHPOWER_PERPS_SUBGRAPH_URL", &format!("{}/hunter22", MARKET.url()))]);
        rig.host.intercept(move |_| Some(fault.clone()));
        let started_ms = rig.host.now_ms();
        let error =
            rig.context().graphql::<Value>(Subgraph::Perps, "{trades{id}}", (), Sharing::Fresh).await.unwrap_err();
        assert!(
            error.code == code && error.cause.contains("unavailable") && !error.cause.contains("hunter22"),
            "{error}"
        );
        assert_eq!(rig.host.take_requests().len(), requests, "{error}");
        assert!(rig.host.now_ms() - started_ms <= 5_000);
    }
}

#[tokio::test]
async fn the_sandboxs_own_rejection_is_recognised() {
    let error = rig().context().graphql::<Value>(Subgraph::Perps, "{trades{nothing}}", json!({}), Sharing::Fresh).await;
    assert_eq!(error.unwrap_err().code, ToolError::SUBGRAPH_REJECTED);
}

#[tokio::test]
async fn a_missing_page_is_not_an_outage() {
    let rig = rig();
    assert_eq!(rig.context().fetch_doc("/semantics/nothing.md", Sharing::Fresh).await, Ok(None));
    rig.host.intercept(|_| Some(Fault::Reply(503, String::new())));
    let error = rig.context().fetch_doc("/semantics/nothing.md", Sharing::Fresh).await.unwrap_err();
    assert!(error.code == ToolError::DOCS_UNAVAILABLE && error.retryable);
}

#[tokio::test]
async fn all_five_subgraphs_are_reached() {
    let rig = rig();
    for subgraph in Subgraph::ALL {
        let data: Value = rig.context().graphql(subgraph, "{_meta{block{number}}}", (), Sharing::Fresh).await.unwrap();
        assert!(data["_meta"]["block"]["number"].is_u64(), "{subgraph:?}");
        assert_eq!(rig.host.take_requests()[0].subgraph(), Some(subgraph.name()));
    }
}
