//! Figures worked out on paper, and what the tool asks of its user and its upstreams.

use hashpower_core::*;
use hashpower_sandbox::{DEMO_WALLET, Faults, MAIN_NODE, Options, Origin, Sandbox, Version};
use serde_json::json;

use super::story::{FEBRUARY, JANUARY, hedger, month, move_to, types};
use super::truth::{assert_adds_up, whole};
use crate::support::{Fault, Rig};
use crate::world::*;

#[tokio::test]
async fn a_month_is_split_by_cause_and_market() {
    let rig = hedger();
    let january = month(&rig, "2027-01").await;
    assert_adds_up(&january);
    // 5 × (39 - 36), 15 × (39 - 34), 10 × (38 - 35), and 0.1% of 380 + 780 + 180.
    let parts = json!({
        "realized": "15000000", "unrealized": "75000000", "settlements": "30000000", "fees": "-1340000",
        "funding": "0", "liquidations": "0", "unpaidGains": "0", "unpaidLosses": "0",
    });
    assert_eq!(january["parts"], parts);
    assert_eq!(
        january["summary"],
        "From 2027-01-01 to 2027-01-31, net PnL was $118.66 (realised $15.00, unrealised $75.00, settlements $30.00, \
         fees -$1.34), transfers were $1,000.00, and equity went from $0.00 to $1,118.66."
    );
    assert_eq!(types(&january), ["deposit", "takerFill", "takerFill", "takerFill", "settlement"]);
    let by_market = list(&january["markets"]).iter().map(|it| (int(&it["netPnl"]), int(&it["closingQuantity"])));
    assert_eq!(Vec::from_iter(by_market), [(29_620_000, 0), (89_040_000, -15)]);
    assert!(january.get("warnings").is_none() && january.get("nextCursor").is_none(), "{january}");

    // What happens in the first second of February is February's. Unrealised is the change: 10 × (39 - 32) - 75.
    let february = rig.call("get_statement", alice()).await;
    assert_adds_up(&february);
    assert_eq!([&february["from"], &february["to"]], ["2027-02-01", "2027-02-10"]);
    assert_eq!(february["opening"], january["closing"]);
    assert_eq!([&february["parts"]["realized"], &february["parts"]["unrealized"]], ["30000000", "-5000000"]);
    assert_eq!(types(&february), ["withdrawal", "makerFill"]);
    assert_eq!(february["closing"]["equity"], rig.call("get_account", alice()).await["equity"]);
}

#[tokio::test]
async fn a_gain_that_the_fund_cannot_pay_is_lost_on_6_5_and_borrowed_later() {
    for (version, unpaid) in [(Version::V6_5, -60), (Version::V6_7, 0), (Version::V6_19, 0)] {
        let rig = bare_on(version, 1_000);
        rig.sandbox.set_insurance_fund(dollars(20)).unwrap();
        quote(&rig, FRONT, [(3_800, 10)]);
        place(&rig, FRONT, 3_800, -10);
        move_to(&rig, FIRST_DATE.get(), 3_000);
        rig.sandbox.act(MAKER, &Action::Settle { positions: vec![(ALICE, FIRST_DATE)] }).unwrap();

        let statement = month(&rig, "2027-01").await;
        assert_adds_up(&statement);
        let parts = ["settlements", "unpaidGains", "realized"].map(|part| int(&statement["parts"][part]));
        assert_eq!(parts, [80_000_000, dollars(unpaid).get(), 0], "{version:?}");
    }
}

#[tokio::test]
async fn a_loss_beyond_the_balance_is_a_debt_on_the_newest_contracts_and_written_off_before() {
    for (version, debt, written_off) in
        [(Version::V6_5, 0, 20_380_000), (Version::V6_7, 0, 20_380_000), (Version::V6_19, 20_380_000, 0)]
    {
        let rig = bare_on(version, 100);
        quote(&rig, FRONT, [(3_800, 10)]);
        place(&rig, FRONT, 3_800, -10);
        move_to(&rig, FIRST_DATE.get(), 5_000);
        rig.sandbox.act(MAKER, &Action::Settle { positions: vec![(ALICE, FIRST_DATE)] }).unwrap();
        move_to(&rig, FEBRUARY, 5_000);

        let statement = month(&rig, "2027-01").await;
        assert_adds_up(&statement);
        assert_eq!(statement["parts"]["settlements"], "-120000000");
        let figures =
            [&statement["closing"]["debt"], &statement["parts"]["unpaidLosses"], &statement["closing"]["equity"]];
        assert_eq!(figures.map(int), [debt, written_off, -debt], "{version:?}");
    }
}

/// Alice is long 10 with the mid far above the mark, so she pays the cap of 1% a day on $376.60.
fn funding_payer() -> Rig {
    let rig = bare(1_000);
    quote(&rig, Market::Perps, [(3_900, 1_000_000), (4_000, -11_000_000)]);
    move_to(&rig, FEBRUARY - 2 * DAY, 3_766);
    place(&rig, Market::Perps, 4_000, 10_000_000);
    move_to(&rig, FEBRUARY - DAY, 3_766);
    rig.sandbox.act(MAKER, &Action::UpdateFunding).unwrap();
    move_to(&rig, FEBRUARY + DAY, 3_766);
    place(&rig, Market::Perps, 3_000, 1);
    move_to(&rig, FEBRUARY + 2 * DAY, 3_766);
    rig
}

#[tokio::test]
async fn pending_funding_counts_in_the_month_of_its_checkpoint_and_not_again_when_paid() {
    let rig = funding_payer();
    let january = month(&rig, "2027-01").await;
    let february = month(&rig, "2027-02").await;
    [&january, &february].into_iter().for_each(assert_adds_up);
    assert_eq!([&january["closing"]["pendingFunding"], &january["parts"]["funding"]], ["-3766000"; 2]);
    assert_eq!(february["ledger"][0]["amount"], "-11298000");
    assert_eq!([&february["closing"]["pendingFunding"], &february["parts"]["funding"]], ["-3766000", "-11298000"]);
}

#[tokio::test]
async fn older_indexers_give_the_same_statement() {
    let rig = funding_payer();
    let expected = month(&rig, "2027-02").await;
    // One counts funding paid as positive. Nothing is known of when that changed, so the other has only its schema.
    for reverses_funding in [true, false] {
        rig.host.intercept(move |request| {
            let is_perps = request.subgraph()? == "perps";
            Some(Fault::edit_json(move |reply| {
                for (alias, value) in reply["data"].as_object_mut().unwrap() {
                    match alias.as_str() {
                        "funding" => *value = json!({ "fields": [{ "name": "amount" }] }),
                        "minted" | "debts" | "shortfalls" => *value = json!(null),
                        "list5" if is_perps && reverses_funding => {
                            for row in value.as_array_mut().unwrap() {
                                row["amount"] = json!((-int(&row["amount"])).to_string());
                            }
                        }
                        _ => {}
                    }
                }
            }))
        });
        rig.host.take_requests();
        assert_eq!(month(&rig, "2027-02").await, expected);
        assert!(rig.host.take_requests().iter().all(|request| !request.body.to_string().contains("badDebtEvents")));
    }
}

#[tokio::test]
async fn it_needs_no_old_state_and_no_logs() {
    let rig = hedger();
    let expected = month(&rig, "2027-01").await;
    let traded_at = rig.sandbox.head().unwrap();
    (0..1_100).for_each(|_| rig.sandbox.advance(1).unwrap());
    rig.sandbox.set_faults(MAIN_NODE, Faults { log_range: Some(0), ..Faults::default() }).unwrap();
    let old_state = hashpower_mcp::read::Batch::default()
        .send(&rig.context(), Some(traded_at), hashpower_mcp::upstream::Sharing::Fresh)
        .await;
    assert!(old_state.is_err(), "the node still has the period's state");

    rig.host.take_requests();
    assert_eq!(month(&rig, "2027-01").await, expected);
    let requests = rig.host.take_requests();
    let calls: Vec<_> = requests.iter().filter(|request| request.is_rpc()).map(|request| &request.body).collect();
    assert!(calls.iter().all(|call| call["method"] == "eth_call" && call["params"][1] == "latest"), "{calls:?}");
    let rounds = requests.iter().map(|request| request.round).max().unwrap() - requests[0].round + 1;
    assert_eq!((requests.len(), rounds), (9, 2));
}

#[tokio::test]
async fn the_thin_markets_figures_survive_the_forgetting_of_its_bots() {
    let options = Options { origin: Origin::Thin { seed: 3 }, frozen: true, ..Options::default() };
    let rig = Rig::on(Sandbox::start(options).unwrap());
    let today = rig.sandbox.exchange().unwrap().now.date();
    rig.sandbox.deposit(ALICE, dollars(500)).unwrap();
    place(&rig, Market::Perps, 9_000, 500_000);
    rig.sandbox.advance(DAY).unwrap();
    let before = whole(&rig, ALICE, &today, &today).await;
    assert_adds_up(&before);
    assert_ne!(before["closing"]["pendingFunding"], "0");

    (0..12).for_each(|_| rig.sandbox.advance(DAY).unwrap());
    assert_eq!(whole(&rig, ALICE, &today, &today).await, before);
    assert_adds_up(&whole(&rig, DEMO_WALLET, "2020-01-01", "").await);
}

#[tokio::test]
async fn a_wallet_that_never_traded_has_an_empty_statement() {
    let statement = whole(&hedger(), alloy_primitives::Address::repeat_byte(9), "2026-01", "2027-12").await;
    assert_adds_up(&statement);
    assert_eq!([&statement["markets"], &statement["ledger"]], [&json!([]); 2]);
    assert_eq!(int(&statement["opening"]["timestamp"]) as u64, JANUARY - 365 * DAY);
}

#[tokio::test]
async fn bad_dates_are_refused_by_name() {
    let rig = hedger();
    let cases = [
        (json!({ "from": "January" }), "from", "2027-01-15"),
        (json!({ "from": 1_799_125_200 }), "from", "2027-01-15"),
        (json!({ "to": "2027-02-30" }), "to", "must be a month"),
        (json!({ "from": "1969-12" }), "from", "must be a month"),
        (json!({ "from": "2027-02", "to": "2027-01-31" }), "from", "later than `to`"),
        (json!({ "from": "2027-03" }), "from", "2027-02-10"),
        (json!({ "cursor": "abc" }), "cursor", "not one that"),
    ];
    for (arguments, field, phrase) in cases {
        let error = rig.call_err("get_statement", with(alice(), arguments)).await;
        assert_eq!((&*error.code, &error.details["field"]), ("invalid_argument", &json!(field)));
        assert!(error.cause.contains(phrase), "{error}");
    }
}
