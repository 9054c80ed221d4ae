//! `get_points`.

use alloy_primitives::{Address, U256};
use alloy_sol_types::SolValue;
use hashpower_core::abi::IToken;
use hashpower_core::{Market, Usdc};
use hashpower_mcp::trade::DefaultWallet;
use hashpower_sandbox::{DEMO_WALLET, SubgraphFaults};
use serde_json::{Value, json};

use crate::support::damage::{mangled_subgraphs, survive};
use crate::support::{Fault, Rig};
use crate::world::{ALICE, BOB, CAROL, FRONT, column, edit_views, empty, is, place, seeded, warnings};

const NEWCOMER: Address = Address::repeat_byte(0x4d);

/// Carol makes and the others take: $80 for Alice, $80 for Bob, and $40 for a newcomer.
fn traded() -> Rig {
    let rig = empty();
    rig.sandbox.deposit(NEWCOMER, Usdc::new(1_000_000_000)).unwrap();
    place(&rig.sandbox, CAROL, Market::Futures(FRONT), 4000, -5);
    for (taker, contracts) in [(ALICE, 2), (BOB, 2), (NEWCOMER, 1)] {
        place(&rig.sandbox, taker, Market::Futures(FRONT), 4000, contracts);
    }
    rig
}

async fn points_of(rig: &Rig, wallet: Address) -> Value {
    rig.call("get_points", json!({"wallet": wallet})).await
}

/// Answers as a subgraph would whose wallets hold `balances`, most first, and whose asking wallet holds `own`.
fn crowd(rig: &Rig, balances: Vec<u64>, own: u64) {
    let holder = |total: &u64| {
        let total = total.to_string();
        json!({"address": BOB, "total": total, "totalEarned": total, "redeemedPoints": "0", "mintCount": 1})
    };
    rig.host.intercept(move |seen| {
        seen.subgraph()?;
        let mut lists = vec![("own".to_owned(), vec![holder(&own)])];
        lists.push(("leaders".to_owned(), balances.iter().take(10).map(holder).collect()));
        // Each page is cut where its own selection says.
        for selection in seen.body["query"].as_str().unwrap().split(" page").skip(1) {
            let number = |name: &str| selection.split(name).nth(1)?.split(',').next()?.parse::<usize>().ok();
            let rows = balances.iter().skip(number("skip: ")?).take(number("first: ")?);
            let alias = format!("page{}", selection.split(':').next()?);
            lists.push((alias, rows.map(|total| json!({"total": total.to_string()})).collect()));
        }
        Some(Fault::edit_json(move |reply| {
            lists.iter().for_each(|(alias, rows)| reply["data"][alias] = json!(rows));
        }))
    });
}

#[tokio::test]
async fn equal_balances_share_a_rank_and_the_next_skips_one() {
    let rig = traded();
    let alice = points_of(&rig, ALICE).await;
    assert_eq!(column(&alice["leaderboard"], "rank"), [1, 1, 3]);
    assert_eq!(column(&alice["leaderboard"], "points"), ["80000000", "80000000", "40000000"]);
    assert_eq!(
        alice["summary"],
        "The wallet has 80 points and shares rank 1 with 1 other. The leader has 80 points, of 200 points held in \
         all; 3 wallets ever earned any."
    );
    assert_eq!(points_of(&rig, BOB).await["wallet"]["rank"], 1);

    let last = rig.call("get_points", json!({"wallet": NEWCOMER, "first": 1})).await;
    let expected = json!({
        "address": NEWCOMER, "points": "40000000", "rank": 3, "tiedWith": 0, "pointsBehindNext": "40000000",
        "totalEarned": "40000000", "redeemedPoints": "0", "mintCount": 1,
    });
    assert_eq!(last["wallet"], expected);
    assert_eq!(column(&last["leaderboard"], "rank"), [1]);
}

#[tokio::test]
async fn a_wallet_without_points_has_zero_and_no_rank() {
    let stranger = points_of(&traded(), Address::repeat_byte(0x77)).await;
    assert_eq!((&stranger["wallet"]["points"], &stranger["wallet"]["rank"]), (&json!("0"), &Value::Null));
    assert_eq!(warnings(&stranger), "");

    // The real subgraph has no row for the program until the first award.
    let rig = empty();
    let no_program = Fault::edit_json(|reply| reply["data"]["programs"] = json!([]));
    rig.host.intercept(move |seen| seen.subgraph().map(|_| no_program.clone()));
    let unstarted = points_of(&rig, ALICE).await;
    assert_eq!(unstarted["summary"], "The wallet has 0 points and no rank. No wallet holds points.");
    assert_eq!(unstarted["leaderboard"], json!([]));
}

#[tokio::test]
async fn ranks_past_a_thousand_are_exact_in_one_round_and_past_the_limit_are_a_bound() {
    let rig = traded();
    // Threes of equal balances, so that ties straddle the pages.
    let balances = |wallets: u64| (0..wallets).map(|place| 10_000 - place / 3).collect::<Vec<_>>();
    for (wallets, place, rank) in [(2_500, 1_000, 1_000), (2_500, 2_400, 2_401), (7_000, 5_996, 5_995)] {
        crowd(&rig, balances(wallets), 10_000 - place / 3);
        rig.host.take_requests();
        let wallet = points_of(&rig, ALICE).await["wallet"].take();
        assert_eq!((&wallet["rank"], &wallet["tiedWith"]), (&json!(rank), &json!(2)), "place {place}");
        assert_eq!(rig.host.take_cost(), (2, 1));
    }
    crowd(&rig, balances(7_000), 10_000 - 6_500 / 3);
    let far_down = points_of(&rig, ALICE).await;
    assert_eq!((&far_down["wallet"]["rank"], &far_down["wallet"]["rankAtLeast"]), (&Value::Null, &json!(6_001)));
    assert!(far_down["summary"].as_str().unwrap().contains("rank 6,001 or lower"), "{far_down}");
}

#[tokio::test]
async fn the_tokens_balance_outranks_the_subgraphs_and_outlasts_it() {
    let rig = traded();
    rig.host.intercept(|seen| {
        edit_views(seen, |call, result| {
            if is::<IToken::balanceOfCall>(call) {
                result.returnData = U256::from(95_500_000).abi_encode().into();
                result.success = true;
            }
        })
    });
    let ahead = points_of(&rig, ALICE).await;
    assert_eq!((&ahead["wallet"]["points"], &ahead["wallet"]["rank"]), (&json!("95500000"), &json!(1)));
    assert!(warnings(&ahead).contains("has the wallet at 80 points"), "{ahead}");

    rig.sandbox.set_subgraph_faults(None, SubgraphFaults { down: true, lag: None }).unwrap();
    let alone = points_of(&rig, ALICE).await;
    assert_eq!(alone["summary"], "The wallet has 95.5 points and its rank is unknown. The leaderboard is unavailable.");
}

#[tokio::test]
async fn a_missing_subgraph_is_a_gap_and_never_zero_points() {
    let rig = traded();
    rig.sandbox.set_subgraph_faults(Some("points"), SubgraphFaults { down: true, lag: None }).unwrap();
    let result = points_of(&rig, ALICE).await;
    for gap in ["/wallet/points", "/wallet/rank", "/wallet/totalEarned", "/leaderboard", "/program"] {
        assert_eq!(result.pointer(gap), Some(&Value::Null), "{gap}");
    }
    assert!(warnings(&result).contains("points subgraph") && warnings(&result).contains("not zero"), "{result}");

    rig.host.intercept(|_| Some(Fault::Refuse));
    assert_eq!(rig.call_err("get_points", json!({})).await.code, "subgraph_unavailable");
}

#[tokio::test]
async fn a_mangled_subgraph_never_gives_a_better_rank() {
    let rig = traded();
    let calls = vec![("get_points", json!({"wallet": NEWCOMER})); 8];
    survive(&rig, calls, 4, mangled_subgraphs, |_, _, answer| {
        let wallet = &answer["wallet"];
        assert!(wallet["rank"] == 3 || wallet["rank"].is_null(), "{answer}");
        assert!(wallet["points"] == "40000000" || wallet["points"].is_null(), "{answer}");
    })
    .await;

    let lost_row = Fault::edit_json(|reply| reply["data"]["own"] = json!([]));
    rig.host.intercept(move |seen| seen.subgraph().map(|_| lost_row.clone()));
    assert_eq!(points_of(&rig, NEWCOMER).await["wallet"]["points"], Value::Null);
}

#[tokio::test]
async fn the_wallet_defaults_to_the_programs_own_and_the_result_is_short() {
    let rig = seeded();
    let cx = rig.context().with(DefaultWallet(DEMO_WALLET));
    let own = rig.server.call(&cx, "get_points", json!({})).await.unwrap().json.unwrap();
    assert_eq!(serde_json::from_str::<Value>(&own).unwrap(), points_of(&rig, DEMO_WALLET).await);
    assert!(own.len() < 4_000, "{} characters", own.len());
    assert_eq!(rig.call("get_points", json!({})).await["wallet"], Value::Null);
}
