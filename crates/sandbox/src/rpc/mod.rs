//! JSON-RPC: the envelope, batches, and the faults that a whole request meets.

mod answer;
mod eth;
mod hyperliquid;
mod objects;
mod params;
mod providers;
mod rehearsal;
mod subscriptions;

use std::sync::Mutex;
use std::time::{Duration, Instant};

use axum::http::StatusCode;
use serde_json::{Value, json};

use crate::chain::Delay;
use crate::node::{Denial, Node};
use crate::{Error, Faults, lock};
use answer::{Answer, Failure};
use params::Params;
pub(crate) use subscriptions::Subscriptions;

const MAX_BATCH: usize = 5_000;

/// What to send back over HTTP.
#[derive(Debug, Default)]
pub(crate) struct Reply {
    /// `None` if the request held only notifications.
    pub body: Option<Value>,
    pub status: StatusCode,
    pub retry_after_seconds: Option<u32>,
    /// How long to hold it back.
    pub stall: Duration,
}

/// How the node that was asked treats one request.
struct Treatment {
    faults: Faults,
    delay: Delay,
    denial: Option<Denial>,
}

/// Answers `body` as the node called `name`. Only a socket has `subscriptions`.
pub(crate) fn answer(node: &Mutex<Node>, name: &str, body: &[u8], subscriptions: Option<&mut Subscriptions>) -> Reply {
    let refusal = |failure: Failure| Reply {
        status: failure.status,
        body: Some(envelope(&Value::Null, Err(failure))),
        ..Reply::default()
    };
    let request: Value = match serde_json::from_slice(body) {
        Ok(request) => request,
        Err(error) => return refusal(Failure::new(-32700, format!("the body is not JSON: {error}"))),
    };
    let calls = request.as_array().map_or(std::slice::from_ref(&request), Vec::as_slice);
    if calls.is_empty() || calls.len() > MAX_BATCH {
        return refusal(Failure::new(-32600, format!("a batch must hold 1 to {MAX_BATCH} requests")));
    }
    answer_calls(&mut lock(node), name, calls, request.is_array(), subscriptions)
        .unwrap_or_else(|error| refusal(Failure::from(error).with_status(StatusCode::NOT_FOUND)))
}

fn answer_calls(
    node: &mut Node,
    name: &str,
    calls: &[Value],
    is_batch: bool,
    mut subscriptions: Option<&mut Subscriptions>,
) -> Result<Reply, Error> {
    let metered: Vec<_> = calls.iter().filter_map(method_of).filter(|method| !rehearsal::handles(method)).collect();
    let endpoint = node.endpoints.node(name)?;
    let denial = endpoint.admit(&metered, Instant::now()).err();
    let treatment = Treatment { faults: endpoint.faults, delay: endpoint.delay.clone(), denial };

    let answers: Vec<_> =
        calls.iter().map(|call| answer_one(node, call, &treatment, subscriptions.as_deref_mut())).collect();
    let status_of = |answer: &Answer| answer.as_ref().err().map_or(StatusCode::OK, |failure| failure.status);
    let shared_status =
        answers.iter().map(status_of).reduce(|all, next| if all == next { all } else { StatusCode::OK });
    // Only a well-formed call can be a notification.
    let id_of = |call: &Value| call.get("id").cloned().or_else(|| method_of(call).is_none().then_some(Value::Null));
    let mut replies: Vec<_> =
        calls.iter().zip(answers).filter_map(|(call, answer)| Some(envelope(&id_of(call)?, answer))).collect();
    let stalls = denial.is_none() && metered.contains(&"eth_getLogs");
    Ok(Reply {
        body: if is_batch && !replies.is_empty() { Some(replies.into()) } else { replies.pop() },
        status: shared_status.unwrap_or_default(),
        retry_after_seconds: (denial == Some(Denial::OverRate)).then_some(1),
        stall: Duration::from_secs(if stalls { treatment.faults.log_stall_seconds } else { 0 }),
    })
}

fn method_of(call: &Value) -> Option<&str> {
    call.get("method")?.as_str()
}

fn answer_one(
    node: &mut Node,
    call: &Value,
    treatment: &Treatment,
    subscriptions: Option<&mut Subscriptions>,
) -> Answer {
    let method = method_of(call).ok_or_else(|| Failure::new(-32600, "a request is an object with a method"))?;
    let params = Params::of(call)?;
    if rehearsal::handles(method) {
        return node.serve(|node| rehearsal::answer(node, method, params))?;
    }
    if let Some(denial) = treatment.denial {
        return Err(providers::denied(denial, &treatment.faults));
    }
    let no_socket = || Failure::new(-32601, "notifications not supported: open a WebSocket to this URL");
    node.serve(|node| match method {
        "eth_subscribe" => subscriptions.ok_or_else(no_socket)?.add(node.chain.view(&treatment.delay), params),
        "eth_unsubscribe" => subscriptions.ok_or_else(no_socket)?.remove(params),
        "eth_sendRawTransaction" => eth::send_signed(node, params),
        "eth_sendTransaction" => eth::send_unsigned(node, params),
        _ => eth::read(node.chain.view(&treatment.delay), &node.pool, &treatment.faults, method, params),
    })?
}

fn envelope(id: &Value, answer: Answer) -> Value {
    let (key, value) = match answer {
        Ok(result) => ("result", result),
        Err(failure) => ("error", json!(failure)),
    };
    [("jsonrpc", "2.0".into()), ("id", id.clone()), (key, value)].into_iter().collect()
}
