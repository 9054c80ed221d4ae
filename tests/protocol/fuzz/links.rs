//! Signing links, and what else the signing page sends to `/sign/review`.

use alloy_primitives::{Bytes, U256};
use serde_json::{Value, json};

use super::{MAX_ERROR_BYTES, MAX_REQUESTS};
use crate::client::{WALLET, build, rig_with};
use crate::support::Rig;
use crate::support::fuzzer::Fuzzer;

/// A server, and the fragment of one link of each kind, less its wallet.
async fn links() -> (Rig, Vec<String>) {
    let rig = rig_with(&[("HASHPOWER_PUBLIC_URL", "http://127.0.0.1:1")]);
    let expiry = rig.call("get_expirations", json!({})).await["tradable"][1]["expirationAt"].take();
    let id = rig.call("get_positions", json!({ "wallet": WALLET })).await["perps"]["openOrders"][0]["id"].take();
    let ladder = json!([{ "price": "20000000", "quantity": "1" }, { "price": "19000000", "quantity": "2" }]);
    let mut links = vec!["do=deposit&amount=5000000&network=sandbox".to_owned()];
    for (tool, mut arguments) in [
        ("build_withdraw_tx", json!({ "amount": "1000000" })),
        ("preview_order", json!({ "venue": "perps", "quantity": "-2000000" })),
        ("preview_order", json!({ "venue": "futures", "expirationAt": expiry, "orders": ladder })),
        ("build_modify_tx", json!({ "orderId": id, "price": "45000000" })),
        ("build_cancel_tx", json!({ "orderIds": [id] })),
        ("build_close_tx", json!({ "fractionBps": 5000 })),
        ("plan_hedge", json!({ "hashrate": "2 PH/s", "days": 60 })),
    ] {
        arguments["wallet"] = WALLET.into();
        let result = rig.call(tool, arguments).await;
        let url = result["signUrl"].as_str().unwrap_or_else(|| panic!("no link in {result}"));
        // Most of a link's characters are its wallet's, and any change to those ends the reading.
        let fields = url.split_once('#').unwrap().1.split('&').filter(|field| !field.starts_with("wallet="));
        links.push(fields.collect::<Vec<_>>().join("&"));
    }
    (rig, links)
}

fn owned(link: &str) -> String {
    format!("{link}&wallet={WALLET}")
}

/// The review, or the refusal.
async fn review(rig: &Rig, body: &Value) -> Result<Value, String> {
    rig.host.take_requests();
    let answer = rig.send(build("POST", "/sign/review", &[], body.to_string())).await;
    assert!(rig.host.take_requests().len() <= MAX_REQUESTS);
    if answer.status == 200 {
        return Ok(answer.json());
    }
    assert!(answer.status != 500 && answer.text.len() < MAX_ERROR_BYTES, "{answer:?}");
    assert_ne!(answer.json()["error"]["fix"].as_str().unwrap(), "");
    Err(answer.text)
}

#[tokio::test]
async fn any_link_is_reviewed_or_refused() {
    let (rig, links) = links().await;
    let mut fuzzer = Fuzzer::new("signing links", 250);
    while fuzzer.goes_on() {
        let sample = fuzzer.pick(&links);
        let link = if fuzzer.below(4) == 0 { fuzzer.text(&owned(sample)) } else { owned(&fuzzer.text(sample)) };
        let body = json!({ "link": link, "wallet": fuzzer.pick(&[Some(WALLET), Some(WALLET), None]) });
        fuzzer.count(review(&rig, &body).await.is_ok());
    }
}

#[tokio::test]
async fn any_remaining_steps_are_reviewed_or_refused() {
    let (rig, links) = links().await;
    let mut samples = Vec::new();
    for link in links.iter().map(|link| owned(link)) {
        let whole = review(&rig, &json!({ "link": link, "wallet": WALLET })).await.unwrap();
        let steps = whole["steps"].as_array().unwrap().iter();
        let steps: Value = steps.map(|step| json!({ "to": step["to"], "data": step["data"] })).collect();
        samples.push(json!({ "link": link, "wallet": WALLET, "remaining": steps, "since": whole["block"] }));
    }
    let mut fuzzer = Fuzzer::new("remaining steps", 150);
    while fuzzer.goes_on() {
        let mut body = fuzzer.pick(&samples).clone();
        if fuzzer.below(4) == 0 {
            body = fuzzer.json(&body);
        } else {
            let steps = body["remaining"].as_array_mut().unwrap();
            let at = fuzzer.below(steps.len());
            steps[at]["data"] = json!(with_an_extreme_word(&mut fuzzer, &steps[at]["data"]));
        }
        let body = fuzzer.made(body);
        fuzzer.count(review(&rig, &body).await.is_ok());
    }
}

fn with_an_extreme_word(fuzzer: &mut Fuzzer, calldata: &Value) -> Bytes {
    let mut data = serde_json::from_value::<Bytes>(calldata.clone()).unwrap().to_vec();
    let at = 4 + 32 * fuzzer.below(data.len() / 32);
    let word = U256::from(fuzzer.integer());
    let word = if fuzzer.below(3) == 0 { word.wrapping_neg() } else { word };
    data[at..at + 32].copy_from_slice(&word.to_be_bytes::<32>());
    data.into()
}
