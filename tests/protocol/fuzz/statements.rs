//! A statement's cursors. Their checksum is no secret, so the books inside one can be anything.

use std::ops::Range;

use alloy_primitives::{Address, keccak256};
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use hashpower_mcp::VERSION;
use serde_json::{Value, json};

use super::is_sound;
use crate::client::{WALLET, rig_with};
use crate::support::Rig;
use crate::support::fuzzer::Fuzzer;

const CHECK_BYTES: usize = 6;

fn arguments(cursor: Option<&str>) -> Value {
    let from = cursor.is_none().then_some("2020-01-01");
    json!({ "wallet": WALLET, "from": from, "limit": 2, "cursor": cursor })
}

/// A server that reads so little at a time that both the totals and the ledger need cursors, and some of each.
async fn cursors() -> (Rig, Vec<String>) {
    let rig = rig_with(&[("HASHPOWER_STATEMENT_ROWS", "4")]);
    let mut of_totals = Vec::new();
    let mut of_ledger = Vec::new();
    let mut cursor = None;
    while of_ledger.len() < 2 {
        let page = rig.call("get_statement", arguments(cursor.as_deref())).await;
        cursor = page["nextCursor"].as_str().map(str::to_owned);
        let kind = if page.get("ledger").is_some() { &mut of_ledger } else { &mut of_totals };
        kind.push(cursor.clone().unwrap());
    }
    assert!(!of_totals.is_empty());
    of_ledger.extend(of_totals.into_iter().rev().take(3));
    rig.host.take_requests();
    (rig, of_ledger)
}

/// Where the payload has an amount or a time, which is its length and then its digits.
fn figures(payload: &[u8]) -> Vec<Range<usize>> {
    let spans = payload.iter().enumerate().map(|(at, length)| at..at + 1 + usize::from(*length));
    let is_figure = |bytes: &[u8]| str::from_utf8(&bytes[1..]).is_ok_and(|text| text.parse::<i128>().is_ok());
    spans.filter(|span| payload.get(span.clone()).is_some_and(is_figure)).collect()
}

/// The cursor with some of its figures, tags or lengths changed, and a checksum to match.
fn resealed(fuzzer: &mut Fuzzer, cursor: &str) -> String {
    let mut payload = BASE64_URL_SAFE_NO_PAD.decode(cursor).unwrap();
    payload.truncate(payload.len() - CHECK_BYTES);
    for _ in 0..=fuzzer.below(3) {
        let integer = fuzzer.integer();
        if fuzzer.below(5) == 0 {
            let at = fuzzer.below(payload.len());
            payload.splice(at..=at, postcard::to_allocvec(&integer).unwrap());
        } else {
            let span = fuzzer.pick(&figures(&payload)).clone();
            let figure = format!("{}{integer}", fuzzer.pick(&["", "", "-"]));
            payload.splice(span, postcard::to_allocvec(&figure).unwrap());
        }
    }
    let wallet: Address = WALLET.parse().unwrap();
    payload.extend(&keccak256([VERSION.as_bytes(), wallet.as_slice(), &payload].concat())[..CHECK_BYTES]);
    fuzzer.made(BASE64_URL_SAFE_NO_PAD.encode(payload))
}

#[tokio::test]
async fn a_miscopied_cursor_is_refused_and_a_made_up_one_does_no_harm() {
    let (rig, cursors) = cursors().await;
    let mut fuzzer = Fuzzer::new("statement cursors", 200);
    while fuzzer.goes_on() {
        let sample = fuzzer.pick(&cursors);
        let miscopied = fuzzer.text(sample);
        // Some clients send nothing, or a zero, for no cursor.
        if miscopied.trim() != sample && miscopied.contains(char::is_alphabetic) {
            assert!(rig.call_err("get_statement", arguments(Some(&miscopied))).await.cause.contains("cursor"));
        }
        let mut arguments = arguments(Some(&resealed(&mut fuzzer, sample)));
        arguments["format"] = json!(fuzzer.pick(&["json", "csv"]));
        fuzzer.count(is_sound(&rig, &rig.try_call("get_statement", arguments).await));
    }
}
