//! The ledger's pages, and histories that are too long for one call.

use hashpower_core::*;
use hashpower_sandbox::Version;
use serde_json::{Value, json};

use super::random::{Run, wallet};
use super::story::{FEBRUARY, hedger, move_to};
use super::truth::{assert_adds_up, joined, pages};
use crate::support::{Fault, Rig};
use crate::world::*;

/// A server on the same chain that reads about `rows` rows in one call.
pub fn reading(rig: &Rig, rows: usize) -> Rig {
    Rig::with_variables(rig.sandbox.clone(), &[("HASHPOWER_STATEMENT_ROWS", &rows.to_string())])
}

/// Alice takes `fills` orders in January, 50 to a transaction, buying and selling in turn.
pub fn busy(fills: u64) -> Rig {
    let rig = bare(100_000);
    for sweep in 0..fills / 50 {
        let side = if sweep % 2 == 0 { 1 } else { -1 };
        quote(
            &rig,
            Market::Perps,
            (0..50).map(|order| (3_700 + order, -side * (1_000_001 + i128::from(sweep % 2 == 0)))),
        );
        place(
            &rig,
            Market::Perps,
            if side > 0 { 3_749 } else { 3_700 },
            side * 50 * (1_000_001 + i128::from(side > 0)),
        );
        move_to(&rig, START + 600 * (sweep + 1), 3_725);
    }
    move_to(&rig, FEBRUARY, 3_725);
    rig
}

fn january(limit: usize) -> Value {
    json!({ "wallet": ALICE, "from": "2027-01", "limit": limit })
}

#[tokio::test]
async fn any_size_of_page_or_call_gives_the_same_statement() {
    let run = Run::new(Version::V6_5, 7);
    let arguments = |limit| json!({ "wallet": wallet(1), "from": "2027-02", "limit": limit });
    let expected = joined(&pages(&run.rig, arguments(100)).await);
    assert_adds_up(&expected);
    assert!(list(&expected["ledger"]).len() > 20);
    for (rows, limit) in [(10_000, 1), (10_000, 7), (40, 100), (40, 3)] {
        let pages = pages(&reading(&run.rig, rows), arguments(limit)).await;
        assert!(pages.iter().filter_map(|page| page.get("ledger")).all(|ledger| list(ledger).len() <= limit));
        assert_eq!(pages[0].get("readTo").is_some(), rows == 40);
        assert_eq!(joined(&pages), expected, "{rows} rows, {limit} entries");
    }
}

#[tokio::test]
async fn a_long_history_is_read_once_within_each_calls_limits() {
    let rig = reading(&busy(1_500), 1_000);
    let mut arguments = january(100);
    let mut calls = 0;
    let totals = loop {
        let page = rig.call("get_statement", arguments.clone()).await;
        assert!(rig.host.take_requests().len() < 25);
        calls += 1;
        if page.get("opening").is_some() {
            break page;
        }
        assert!(
            says(&page, "No figures yet") && page.get("netPnl").is_none() && page.get("ledger").is_none(),
            "{page}"
        );
        arguments["cursor"] = page["nextCursor"].clone();
    };
    assert!((3..=8).contains(&calls), "{calls} calls");
    assert_eq!([&totals["complete"], &totals["gap"]], [&json!(true), &json!("0")]);
    assert_eq!(int(&totals["closing"]["balance"]), rig.sandbox.exchange().unwrap().account(ALICE).balance.get());

    // A page of the ledger starts where its cursor says, and asks the chain nothing.
    arguments["cursor"] = totals["nextCursor"].clone();
    let page = rig.call("get_statement", arguments).await;
    assert_eq!(list(&page["ledger"]).len(), 100);
    assert!(rig.host.take_requests().iter().all(|request| !request.is_rpc()));
    assert!(page["nextCursor"].as_str().unwrap().len() < 250 && page.to_string().len() < 25_000);
}

#[tokio::test]
async fn throttling_halfway_loses_no_work() {
    let rig = reading(&busy(300), 400);
    let expected = joined(&pages(&rig, january(100)).await);
    rig.host.intercept(|it| {
        it.body["variables"]["list0"]["blockNumber_gte"]
            .as_str()
            .filter(|block| *block != "0")
            .map(|_| Fault::RetryAfter(10))
    });
    let first = rig.call("get_statement", january(100)).await;
    let next = with(january(100), json!({ "cursor": first["nextCursor"] }));
    assert_eq!(rig.call_err("get_statement", next.clone()).await.code, "rate_limited");
    rig.host.heal();
    assert_eq!(joined(&pages(&rig, next).await), expected);
}

#[tokio::test]
async fn a_cursor_serves_only_its_own_statement() {
    let rig = hedger();
    let cursor = rig.call("get_statement", january(2)).await["nextCursor"].as_str().unwrap().to_owned();
    let next = rig.call("get_statement", json!({ "wallet": ALICE, "cursor": cursor })).await;
    assert_eq!((list(&next["ledger"]).len(), &next["to"]), (3, &json!("2027-01-31")));

    let miscopied = format!(
        "{}{}{}",
        cursor.get(..30).unwrap(),
        if cursor.as_bytes()[30] == b'A' { 'B' } else { 'A' },
        cursor.get(31..).unwrap()
    );
    let misuses = [
        json!({ "cursor": miscopied }),
        json!({ "cursor": cursor, "wallet": MAKER }),
        json!({ "cursor": cursor, "from": "2027-02" }),
    ];
    for misuse in misuses {
        assert_eq!(rig.call_err("get_statement", with(january(2), misuse)).await.details["field"], "cursor");
    }
}

#[tokio::test]
async fn damaged_replies_give_an_error_or_an_incomplete_statement_and_never_other_figures_called_complete() {
    let rig = hedger();
    let whole = rig.call("get_statement", january(100)).await;
    for subgraph in ["vault", "futures"] {
        for field in ["time", "block", "amount", "price", "quantity", "after", "fee", "id", "kind", "expiry"] {
            for rubbish in [json!(null), json!("-1"), json!(i128::MAX.to_string())] {
                rig.host.intercept(move |request| {
                    let rubbish = rubbish.clone();
                    (request.subgraph()? == subgraph).then(|| {
                        Fault::edit_json(move |reply| {
                            let cell = reply.pointer_mut(&format!("/data/list0/0/{field}"));
                            cell.into_iter().for_each(|cell| *cell = rubbish.clone());
                        })
                    })
                });
                if let Ok(statement) = rig.try_call("get_statement", january(100)).await {
                    assert!(statement["complete"] == false || statement == whole, "{subgraph} {field}: {statement}");
                }
            }
        }
    }
}
