//! Sources that are absent, behind or short. What they would have said is null, and the rest stays right.

use hashpower_core::*;
use hashpower_sandbox::{Lag, SubgraphFaults};
use serde_json::{Value, json};

use super::story::{FEBRUARY, JANUARY, hedger, month, move_to, types};
use super::truth::assert_adds_up;
use crate::support::{Fault, Rig};
use crate::world::*;

const FIGURES: [&str; 15] = [
    "/opening/balance",
    "/opening/equity",
    "/closing/balance",
    "/closing/equity",
    "/transfers",
    "/netPnl",
    "/parts/realized",
    "/parts/unrealized",
    "/parts/settlements",
    "/parts/fees",
    "/parts/funding",
    "/parts/liquidations",
    "/parts/unpaidGains",
    "/parts/unpaidLosses",
    "/opening/unrealizedPnl",
];

/// Every figure is null or as in the `whole` statement, and `source` is said to be missing. Returns those not null.
fn known(statement: &Value, whole: &Value, source: &str, reason: &str) -> Vec<&'static str> {
    assert_eq!(statement["missing"], json!([{ "source": source, "reason": reason }]), "{statement}");
    assert!(statement["complete"] == false && says(statement, "incomplete") && warns(statement, source), "{statement}");
    let known: Vec<_> = FIGURES.into_iter().filter(|path| !statement.pointer(path).unwrap().is_null()).collect();
    known.iter().for_each(|path| assert_eq!(statement.pointer(path), whole.pointer(path), "{path} of {statement}"));
    known.into_iter().map(|path| path.trim_start_matches("/parts").trim_start_matches('/')).collect()
}

fn set(rig: &Rig, subgraph: &str, down: bool, lag: Option<Lag>) {
    rig.sandbox.set_subgraph_faults(Some(subgraph), SubgraphFaults { down, lag }).unwrap();
}

/// Makes a subgraph one that began at `start`. `edit` changes what else it would then say.
fn begin_at(rig: &Rig, subgraph: &'static str, start: u64, edit: fn(&mut Value, u64)) {
    rig.host.intercept(move |request| {
        (request.subgraph()? == subgraph).then(|| {
            Fault::edit_json(move |reply| {
                let lists =
                    reply["data"].as_object_mut().unwrap().iter_mut().filter(|(alias, _)| alias.starts_with("list"));
                for (_, rows) in lists {
                    rows.as_array_mut().unwrap().retain(|row| int(&row["time"]) >= start.into());
                }
                edit(&mut reply["data"], start);
            })
        })
    });
}

const FROM_THE_VENUES: [&str; 7] =
    ["realized", "unrealized", "settlements", "fees", "funding", "liquidations", "opening/unrealizedPnl"];

#[tokio::test]
async fn without_the_vault_subgraph_the_venues_parts_and_the_present_are_still_known() {
    let rig = hedger();
    let whole = [month(&rig, "2027-01").await, month(&rig, "2027-02").await];
    let not_deployed = json!({ "statusCode": 404, "message": "Subgraph not found" }).to_string();
    rig.host
        .intercept(move |request| (request.subgraph()? == "vault").then(|| Fault::Reply(404, not_deployed.clone())));

    let january = month(&rig, "2027-01").await;
    assert_eq!(known(&january, &whole[0], "vault", "unavailable"), FROM_THE_VENUES);
    assert!(january["gap"].is_null() && list(&january["ledger"]).iter().all(|entry| entry["balance"].is_null()));
    let february = known(&month(&rig, "2027-02").await, &whole[1], "vault", "unavailable");
    assert_eq!(february, [&["closing/balance", "closing/equity"], &FROM_THE_VENUES[..]].concat());
}

#[tokio::test]
async fn without_a_venue_the_vaults_payments_are_shown_as_unexplained() {
    let rig = hedger();
    let whole = month(&rig, "2027-01").await;
    set(&rig, "futures", true, None);
    let statement = month(&rig, "2027-01").await;
    assert_eq!(
        known(&statement, &whole, "futures", "unavailable"),
        ["opening/balance", "closing/balance", "transfers", "funding"]
    );
    assert_eq!(types(&statement), ["deposit", "unexplained", "unexplained", "unexplained"]);
    assert_eq!(statement["ledger"][3]["balance"], whole["closing"]["balance"]);
}

#[tokio::test]
async fn a_subgraph_that_fails_after_its_outline_is_done_without_too() {
    let rig = hedger();
    let whole = month(&rig, "2027-01").await;
    rig.host
        .intercept(|it| (it.subgraph()? == "vault" && it.body.to_string().contains("list0")).then_some(Fault::Stall));
    assert_eq!(known(&month(&rig, "2027-01").await, &whole, "vault", "unavailable"), FROM_THE_VENUES);
}

#[tokio::test]
async fn a_subgraph_that_throttles_is_an_error_to_retry_and_spoils_no_statement() {
    let rig = hedger();
    for subgraph in ["vault", "futures", "oracles"] {
        rig.host.intercept(move |request| (request.subgraph()? == subgraph).then_some(Fault::RetryAfter(10)));
        let error = rig.call_err("get_statement", with(alice(), json!({ "from": "2027-01" }))).await;
        assert_eq!((&*error.code, error.retryable), ("rate_limited", true));
    }
}

#[tokio::test]
async fn a_lagging_subgraph_spoils_only_a_period_that_it_has_not_passed() {
    for (subgraph, lost, kept) in [("futures", "realized", "transfers"), ("vault", "transfers", "realized")] {
        // A few seconds behind, and then days.
        for seconds in [2, 3 * DAY] {
            let rig = hedger();
            let january = month(&rig, "2027-01").await;
            set(&rig, subgraph, false, Some(Lag::Frozen));
            rig.sandbox.advance(2).unwrap();
            assert_adds_up(&month(&rig, "2027-02").await);
            quote(&rig, SECOND, [(3_200, -5)]);
            place(&rig, SECOND, 3_200, 5);
            move_to(&rig, rig.sandbox.exchange().unwrap().now.get() + seconds, 3_100);
            // Long enough that the node no longer has the state at the subgraph's block.
            (0..if seconds > 2 { 1_100 } else { 0 }).for_each(|_| rig.sandbox.advance(1).unwrap());

            assert_eq!(month(&rig, "2027-01").await, january, "{subgraph}");
            let february = month(&rig, "2027-02").await;
            set(&rig, subgraph, false, None);
            let known = known(&february, &month(&rig, "2027-02").await, subgraph, "lagging");
            assert!(
                !known.contains(&lost)
                    && [kept, "opening/equity", "closing/equity"].iter().all(|it| known.contains(it))
            );
            assert!(!types(&february).contains(&"unpaidGain"));
            if subgraph == "futures" {
                // The gain of 5 × (39 - 32) less its fee, and February's earlier 30.
                assert_eq!(february["gap"], "64840000");
            }
        }
    }
}

#[tokio::test]
async fn an_oracle_history_that_is_too_short_leaves_equity_unknown_only_where_a_position_was_held() {
    let rig = hedger();
    let whole = [month(&rig, "2027-01").await, month(&rig, "2027-02").await];
    begin_at(&rig, "oracles", FEBRUARY, |data, _| data["ticks"] = json!([]));
    let january = known(&month(&rig, "2027-01").await, &whole[0], "oracles", "startsLate");
    assert_eq!(january.len(), FIGURES.len() - ["closing/equity", "netPnl", "unrealized"].len());
    assert!(january.contains(&"opening/equity") && !january.contains(&"closing/equity"));
    assert!(!known(&month(&rig, "2027-02").await, &whole[1], "oracles", "startsLate").contains(&"opening/equity"));

    rig.host.heal();
    set(&rig, "oracles", false, Some(Lag::FrozenAt(5)));
    known(&month(&rig, "2027-01").await, &whole[0], "oracles", "lagging");
    set(&rig, "oracles", true, None);
    known(&month(&rig, "2027-01").await, &whole[0], "oracles", "unavailable");
}

#[tokio::test]
async fn a_vault_history_that_starts_late_is_right_from_then_on() {
    let rig = hedger();
    let whole = [month(&rig, "2027-01").await, month(&rig, "2027-02").await];
    begin_at(&rig, "vault", JANUARY + 10 * DAY, |data, start| {
        if data.get("account").is_some() {
            // It missed the deposit and the first two fees.
            data["account"][0]["amount"] = json!((int(&data["account"][0]["amount"]) - 998_840_000).to_string());
            data["firstUser"][0]["time"] = json!(start.to_string());
            data["firstDeposit"] = json!([]);
        }
    });
    let january = month(&rig, "2027-01").await;
    let known = known(&january, &whole[0], "vault", "startsLate");
    assert_eq!(known, [&["closing/balance", "closing/equity"], &FROM_THE_VENUES[..]].concat());
    assert_eq!(types(&january), ["takerFill", "takerFill", "takerFill", "settlement"]);
    assert_eq!(month(&rig, "2027-02").await, whole[1]);
}

#[tokio::test]
async fn a_position_older_than_its_venues_history_is_not_given_a_cost() {
    let rig = hedger();
    let whole = month(&rig, "2027-02").await;
    begin_at(&rig, "futures", JANUARY + 10 * DAY, |_, _| {});
    let february = month(&rig, "2027-02").await;
    let known = known(&february, &whole, "futures", "incomplete");
    assert_eq!(known, ["opening/balance", "closing/balance", "closing/equity", "transfers", "funding"]);
    assert_eq!(types(&february), ["withdrawal", "makerFill", "unexplained"]);
    assert!(february["ledger"][1]["amount"].is_null());
}

#[tokio::test]
async fn a_period_before_a_venues_start_block_is_not_taken_for_an_idle_one() {
    let rig = hedger();
    let day = json!({ "wallet": ALICE, "from": "2027-01-07", "to": "2027-01-07" });
    let whole = rig.call("get_statement", day.clone()).await;
    begin_at(&rig, "futures", FEBRUARY, |data, start| {
        if data.get("root").is_some() {
            data["root"]["startBlock"] = json!("1000");
            data["firstOrder"][0]["time"] = json!(start.to_string());
        }
    });
    let known = known(&rig.call("get_statement", day).await, &whole, "futures", "startsLate");
    assert_eq!(known, ["opening/balance", "closing/balance", "transfers", "funding"]);
}

#[tokio::test]
async fn a_wrong_row_opens_a_gap_that_no_part_absorbs() {
    let rig = hedger();
    let since_the_10th = json!({ "wallet": ALICE, "from": "2027-01-10" });
    let whole = rig.call("get_statement", since_the_10th.clone()).await;
    // A fee that the venue overstates, and a gain of which the vault shows a dollar too little.
    let cases = [("futures", "/data/list0/2/fee", 7, 7), ("vault", "/data/list2/0/amount", -1_000_000, -1_000_000)];
    for (subgraph, path, error, gap) in cases {
        rig.host.intercept(move |request| {
            (request.subgraph()? == subgraph).then(|| {
                Fault::edit_json(move |reply| {
                    reply.pointer_mut(path).into_iter().for_each(|it| *it = json!((int(it) + error).to_string()));
                })
            })
        });
        let statement = rig.call("get_statement", since_the_10th.clone()).await;
        assert_eq!((int(&statement["gap"]), &statement["complete"]), (gap, &json!(false)), "{statement}");
        for part in ["realized", "unrealized", "unpaidGains", "unpaidLosses"] {
            assert_eq!(statement["parts"][part], whole["parts"][part]);
        }
        assert!(types(&statement).contains(&"unexplained") && warns(&statement, "disagree"), "{statement}");
    }
}

#[tokio::test]
async fn a_deposit_that_an_indexer_took_for_a_loan_counts_once() {
    let rig = hedger();
    let whole = month(&rig, "2027-01").await;
    begin_at(&rig, "vault", 0, |data, _| {
        if let Some(deposits) = data.get("list0").cloned() {
            data["list4"] = deposits;
        }
    });
    assert_eq!(month(&rig, "2027-01").await, whole);
}
