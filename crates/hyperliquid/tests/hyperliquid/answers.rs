//! What `/exchange` answers.

use hashpower_hyperliquid::*;
use serde_json::{Value, json};

use crate::of;

fn statuses(statuses: Value, count: usize) -> Vec<Status> {
    let body = json!({ "status": "ok", "response": { "type": "order", "data": { "statuses": statuses } } });
    Answer::read(200, body.to_string().as_bytes()).statuses(count)
}

fn reason(status: &Status) -> Option<Reason> {
    if let Status::Refused(refusal) = status { Some(refusal.reason) } else { None }
}

#[test]
fn each_order_of_a_batch_has_its_own_outcome() {
    let sent = json!([
        { "resting": { "oid": 7, "new": true } },
        { "filled": { "totalSz": "0.02", "avgPx": "90000.4", "oid": 8 } },
        "waitingForTrigger",
        "success",
        { "error": "Insufficient margin to place order. asset=0" },
        { "queued": { "oid": 9 } },
        { "filled": { "oid": 10 } },
    ]);
    let read = statuses(sent, 7);
    let filled = Status::Filled { oid: Oid(8), size: of("0.02"), average: of("90000.4") };
    assert_eq!(read[..4], [Status::Resting { oid: Oid(7) }, filled, Status::Waiting, Status::Success]);
    assert_eq!(reason(&read[4]), Some(Reason::Margin));
    assert_eq!(read[5..], [Status::Unknown, Status::Unknown]);
}

#[test]
fn one_error_stands_for_a_whole_batch_and_one_success_does_not() {
    let refused = statuses(json!([{ "error": "Order has invalid size." }]), 2);
    assert_eq!(Vec::from_iter(refused.iter().map(reason)), [Some(Reason::Other); 2]);
    assert_eq!(statuses(json!([{ "resting": { "oid": 7 } }]), 2), [Status::Unknown, Status::Unknown]);
    assert_eq!(statuses(json!([]), 1), [Status::Unknown]);
}

#[test]
fn a_200_with_an_error_inside_is_a_refusal() {
    let body = br#"{"status":"err","response":"Invalid nonce: duplicate nonce 5"}"#;
    let refusal = Refusal { reason: Reason::Nonce, message: "Invalid nonce: duplicate nonce 5".into() };
    assert_eq!(Answer::read(200, body), Answer::Refused(refusal));
    assert_eq!(Answer::read(200, br#"{"status":"ok","response":{"type":"default"}}"#), Answer::Done);
    assert_eq!(reason(&Answer::read(429, b"null").statuses(1)[0]), Some(Reason::RateLimited));
    assert_eq!(reason(&Answer::read(422, b"Failed to deserialize").statuses(1)[0]), Some(Reason::Other));
}

#[test]
fn what_is_neither_a_success_nor_a_refusal_is_unknown() {
    for (status, body) in [
        (200, ""),
        (200, "null"),
        (200, "<html>"),
        (200, r#"{"status":"ok"}"#),
        (200, r#"{"status":"pending","response":"wait"}"#),
        (200, r#"{"status":"ok","response":{"type":"order","data":{"stat"#),
        (408, ""),
        (500, "null"),
        (502, r#"{"status":"err","response":"upstream"}"#),
    ] {
        assert_eq!(Answer::read(status, body.as_bytes()), Answer::Unknown, "{status} {body}");
    }
}
