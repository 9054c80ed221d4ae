//! Dates, periods and a miner's sites.

use hashpower_core::statement::{Days, Period};
use hashpower_sandbox::daily::parse_date;
use serde_json::{Value, json};

use super::is_sound;
use crate::client::{MARKET, WALLET, rig};
use crate::support::fuzzer::Fuzzer;

fn day(from_now: u64) -> String {
    hashpower_core::Timestamp::new(MARKET.exchange().unwrap().now.get() + from_now * 86_400).date()
}

#[test]
fn a_day_or_month_that_is_read_makes_a_period() {
    let mut fuzzer = Fuzzer::new("days and months", 5_000);
    while fuzzer.goes_on() {
        let sample = fuzzer.pick(&["2027-01-15", "2027-01", "2028-02-29", "9999-12", "1970-01-01"]);
        let text = fuzzer.text(sample);
        let days = text.parse::<Days>().ok();
        if let Some(days) = days {
            assert!((1..=31).contains(&(days.end.seconds_since(days.start) / 86_400)));
            assert!(Period::of(Some(days), None).unwrap().contains(days.start));
            assert!(Period::of(None, Some(days)).unwrap().contains(days.start));
        }
        assert!(parse_date(&text).map_or(true, |midnight| midnight.get() % 86_400 == 0));
        fuzzer.count(days.is_some());
    }
}

async fn fuzz_calls(mut fuzzer: Fuzzer, calls: &[(&str, Value, Value)]) {
    let rig = rig();
    let merged = |fixed: &Value, changed: Value| {
        let mut arguments = fixed.clone();
        arguments.as_object_mut().unwrap().extend(changed.as_object().cloned().unwrap_or_default());
        arguments
    };
    for (tool, fixed, sample) in calls {
        rig.call(tool, merged(fixed, sample.clone())).await;
    }
    rig.host.take_requests();
    while fuzzer.goes_on() {
        let (tool, fixed, sample) = fuzzer.pick(calls);
        let arguments = merged(fixed, fuzzer.json(sample));
        fuzzer.count(is_sound(&rig, &rig.try_call(tool, arguments).await));
    }
}

#[tokio::test]
async fn any_date_gets_a_result_or_a_refusal() {
    let expiry = MARKET.exchange().unwrap().open_markets().into_iter().find_map(|market| market.expiry()).unwrap();
    let calls = [
        ("get_statement", json!({ "wallet": WALLET }), json!({ "from": "2020-01", "to": day(0) })),
        ("get_orderbook", json!({ "venue": "futures" }), json!({ "expirationAt": expiry.date() })),
        ("get_trades", json!({ "venue": "futures" }), json!({ "expirationAt": expiry.date(), "since": "1" })),
        ("plan_hedge", json!({ "hashrate": "1 PH/s" }), json!({ "startDate": day(3), "endDate": day(70) })),
    ];
    fuzz_calls(Fuzzer::new("dates in arguments", 150), &calls).await;
}

#[tokio::test]
async fn any_sites_get_a_plan_or_a_refusal() {
    let sites = json!([
        {
            "name": "North", "hashrate": "2,400 TH/s", "efficiency": "21 J/TH", "powerPrice": "5.5 cents/kWh",
            "uptimePercent": "97.5", "poolFeePercent": "2", "dailyCostsUsd": "$10", "mustRun": true,
        },
        {
            "hashrate": "0.001 EH", "efficiency": "29.5", "powerPrice": "$55/MWh", "monthlyCostsUsd": "1,200",
            "uptimeByMonth": vec!["90"; 12], "startDate": day(10), "endDate": day(50),
        },
    ]);
    let calls = ["80%", "costs"]
        .map(|target| ("plan_hedge", json!({ "days": 90, "target": target }), json!({ "sites": sites })));
    fuzz_calls(Fuzzer::new("sites", 100), &calls).await;
}

#[tokio::test]
async fn a_month_in_words_is_refused_with_the_form_to_send() {
    let rig = rig();
    for (tool, mut arguments, name, form) in [
        ("get_statement", json!({ "wallet": WALLET }), "from", "YYYY-MM"),
        ("get_statement", json!({ "wallet": WALLET }), "to", "YYYY-MM"),
        ("plan_hedge", json!({ "hashrate": "1 PH/s" }), "endDate", "YYYY-MM-DD"),
        ("get_orderbook", json!({ "venue": "futures" }), "expirationAt", "YYYY-MM-DD"),
    ] {
        arguments[name] = "January 2027".into();
        let error = rig.call_err(tool, arguments).await;
        assert!(error.cause.contains(name) && error.fix.contains(form), "{error}");
    }
}
