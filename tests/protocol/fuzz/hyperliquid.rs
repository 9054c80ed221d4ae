//! What Hyperliquid answers, and what the sandbox's Hyperliquid is asked.

use std::sync::{Arc, Mutex};

use alloy_primitives::{Address, B256};
use alloy_signer::SignerSync;
use alloy_signer_local::PrivateKeySigner;
use hashpower_core::Usdc;
use hashpower_hyperliquid::{Answer, Millis, Network, Oid, OrderRef, Pages, Query, Request, Size, Status, info};
use hashpower_sandbox::{HyperliquidFaults, Sandbox};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::is_sound;
use crate::client::WALLET;
use crate::support::fuzzer::Fuzzer;
use crate::support::{Fault, Rig};

const ACCOUNT: Address = Address::repeat_byte(0xa1);
const CLOID: &str = "0x11111111111111111111111111111111";

/// An account that is short, with a resting order, a stop and two hours of funding.
struct Venue {
    sandbox: Arc<Sandbox>,
    key: PrivateKeySigner,
    http: reqwest::Client,
    last_nonce: Millis,
}

impl Venue {
    async fn new() -> Self {
        let sandbox = Arc::new(Sandbox::seeded().unwrap());
        let key = PrivateKeySigner::from_bytes(&B256::repeat_byte(7)).unwrap();
        let venue = sandbox.hyperliquid();
        venue.set_faults(HyperliquidFaults { weight_limit: Some(u32::MAX), ..Default::default() }).unwrap();
        venue.fund(ACCOUNT, Usdc::new(1_000_000_000_000)).unwrap();
        venue.approve(ACCOUNT, key.address(), "test", None).unwrap();
        venue.trade(ACCOUNT, Size::new(-50_000_000)).unwrap();
        sandbox.advance(7_200).unwrap();
        let last_nonce = venue.ask(&info::book()).unwrap().time;
        let http = reqwest::Client::builder().no_proxy().tls_certs_only([]).build().unwrap();
        let mut venue = Self { sandbox, key, http, last_nonce };
        for action in &venue.actions()[..2] {
            let request = venue.request(action);
            let (_, answer) = venue.post("exchange", venue.signed(&request).unwrap()).await;
            assert!(!answer.contains("err"), "{answer}");
        }
        venue
    }

    fn actions(&self) -> Vec<Value> {
        let book = self.sandbox.hyperliquid().ask(&info::market()).unwrap();
        let mark = book.mark.get() / hashpower_hyperliquid::CoinPrice::ONE.get();
        let price = |percent: i128| (mark * percent / 10_000 * 100).to_string();
        let order = |percent, kind: Value| json!({ "a": 3, "b": true, "p": price(percent), "s": "0.01", "r": false, "t": kind });
        let placing = |order: Value, grouping| json!({ "type": "order", "orders": [order], "grouping": grouping });
        let mut named = order(90, json!({ "limit": { "tif": "Gtc" } }));
        named["c"] = CLOID.into();
        let mut stop = order(120, json!({ "trigger": { "isMarket": true, "triggerPx": price(115), "tpsl": "sl" } }));
        stop["r"] = true.into();
        vec![
            placing(named, "na"),
            placing(stop, "positionTpsl"),
            placing(order(101, json!({ "limit": { "tif": "Ioc" } })), "na"),
            json!({ "type": "cancel", "cancels": [{ "a": 3, "o": 2 }] }),
            json!({ "type": "cancelByCloid", "cancels": [{ "asset": 3, "cloid": CLOID }] }),
            json!({ "type": "updateLeverage", "asset": 3, "isCross": true, "leverage": 5 }),
            json!({ "type": "scheduleCancel", "time": self.last_nonce.plus(60_000) }),
        ]
    }

    fn request(&mut self, action: &Value) -> Value {
        self.last_nonce = self.last_nonce.plus(1);
        json!({ "action": action, "nonce": self.last_nonce, "expiresAfter": self.last_nonce.plus(3_600_000) })
    }

    /// Only a request that is well formed can be signed.
    fn signed(&self, request: &Value) -> Option<String> {
        let request: Request = serde_json::from_str(&request.to_string()).ok()?;
        let signature = self.key.sign_hash_sync(&request.digest(Network::Testnet).ok()?).unwrap();
        Some(request.signed(signature).body())
    }

    async fn post(&self, route: &str, body: String) -> (u16, String) {
        let request = self.http.post(format!("{}/{route}", self.sandbox.hyperliquid().url()));
        let response = request.header("content-type", "application/json").body(body).send().await.unwrap();
        (response.status().as_u16(), response.text().await.unwrap())
    }
}

/// A request to `/info`, and whether a reply to it can be read.
type Reader = (String, Box<dyn Fn(&[u8]) -> bool>);

fn one<T: 'static>(query: Query<T>) -> Reader {
    (query.body(), Box::new(move |reply| query.read(reply).is_ok()))
}

fn paged<T: DeserializeOwned + 'static>(start: impl Fn() -> Pages<T> + 'static) -> Reader {
    let query = start().next_query().unwrap();
    (query.body(), Box::new(move |reply| query.read(reply).map(|page| start().add(page)).is_ok()))
}

fn readers(now: Millis) -> Vec<Reader> {
    let earlier = Millis(now.0 - 3 * 86_400_000);
    vec![
        one(info::market()),
        one(info::book()),
        one(info::perps_state(ACCOUNT)),
        one(info::spot_state(ACCOUNT)),
        one(info::account_mode(ACCOUNT)),
        one(info::leverage(ACCOUNT)),
        one(info::open_orders(ACCOUNT)),
        one(info::order_status(ACCOUNT, OrderRef::Venue(Oid(2)))),
        one(info::api_wallets(ACCOUNT)),
        one(info::role(ACCOUNT)),
        one(info::fees(ACCOUNT)),
        one(info::days(earlier, now)),
        paged(move || info::fills(ACCOUNT, earlier, now)),
        paged(move || info::funding_payments(ACCOUNT, earlier, now)),
        paged(move || info::ledger(ACCOUNT, earlier, now)),
        paged(move || info::funding_rates(earlier, now)),
    ]
}

#[tokio::test]
async fn any_reply_is_read_or_called_unreadable() {
    let mut venue = Venue::new().await;
    let mut samples = Vec::new();
    for (body, read) in readers(venue.last_nonce) {
        let (_, reply) = venue.post("info", body).await;
        assert!(read(reply.as_bytes()), "{reply}");
        samples.push((reply, read));
    }
    for action in venue.actions() {
        let request = venue.request(&action);
        let (_, reply) = venue.post("exchange", venue.signed(&request).unwrap()).await;
        let is_known = |reply: &[u8]| !matches!(Answer::read(200, reply).statuses(1)[..], [Status::Unknown]);
        samples.push((reply, Box::new(is_known)));
    }
    let mut fuzzer = Fuzzer::new("Hyperliquid's replies", 3_000);
    while fuzzer.goes_on() {
        let (reply, read) = fuzzer.pick(&samples);
        let reply = fuzzer.document(&serde_json::from_str(reply).unwrap());
        fuzzer.count(read(reply.as_bytes()));
    }
}

#[tokio::test]
async fn a_tool_survives_any_reply() {
    let venue = Venue::new().await;
    let both = json!({ "wallet": WALLET, "hyperliquidAccount": ACCOUNT });
    let calls = [
        ("get_account", both.clone()),
        ("stress_account", both.clone()),
        ("get_statement", both),
        (
            "plan_hedge",
            json!({ "hashrate": "500 PH/s", "days": 300, "remainder": "bitcoin", "hyperliquidAccount": ACCOUNT }),
        ),
    ];
    let fuzzer = Arc::new(Mutex::new(Fuzzer::new("Hyperliquid's replies to tools", 40)));
    while fuzzer.lock().unwrap().goes_on() {
        // A server shares replies and counts their weight, and would stop asking.
        let rig = Rig::on(venue.sandbox.clone());
        let (tool, arguments) = fuzzer.lock().unwrap().pick(&calls).clone();
        let shared = Arc::clone(&fuzzer);
        rig.host.intercept(move |seen| {
            let fuzzer = Arc::clone(&shared);
            let is_chosen = seen.url.contains("/hyperliquid/") && fuzzer.lock().unwrap().below(2) == 0;
            is_chosen.then(|| Fault::edit_json(move |reply| *reply = fuzzer.lock().unwrap().json(reply)))
        });
        let outcome = rig.try_call(tool, arguments).await;
        let is_whole = is_sound(&rig, &outcome) && !outcome.unwrap().to_string().contains("could not");
        fuzzer.lock().unwrap().count(is_whole);
    }
}

#[tokio::test]
async fn the_sandbox_answers_any_request_and_its_account_stays_readable() {
    let mut venue = Venue::new().await;
    let actions = venue.actions();
    let questions: Vec<Value> =
        readers(venue.last_nonce).iter().map(|(body, _)| serde_json::from_str(body).unwrap()).collect();
    let mut fuzzer = Fuzzer::new("requests to the sandbox's Hyperliquid", 600);
    while fuzzer.goes_on() {
        let (route, body) = if fuzzer.below(2) == 0 {
            let question = fuzzer.pick(&questions);
            ("info", fuzzer.document(question))
        } else {
            let sound = venue.request(fuzzer.pick(&actions));
            let mut signed: Value = serde_json::from_str(&venue.signed(&sound).unwrap()).unwrap();
            if fuzzer.below(3) == 0 {
                signed["action"] = json!({
                    "type": "approveAgent", "signatureChainId": "0x66eee", "hyperliquidChain": "Testnet",
                    "agentAddress": ACCOUNT, "agentName": "desk valid_until 1800000000000", "nonce": sound["nonce"],
                });
            }
            // Signed after the change where that can be done, so that it gets past the signature's check.
            ("exchange", venue.signed(&fuzzer.json(&sound)).unwrap_or_else(|| fuzzer.document(&signed)))
        };
        let (status, answer) = venue.post(route, body).await;
        assert!(matches!(status, 200 | 400 | 413 | 422), "{status} {answer}");
        venue.sandbox.hyperliquid().account(ACCOUNT).unwrap();
        fuzzer.count(status == 200 && !answer.contains("err"));
    }
    venue.sandbox.advance(7_200).unwrap();
}
