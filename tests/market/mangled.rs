//! The market tools under seeded damage to upstream replies.

use std::cell::RefCell;
use std::collections::BTreeSet;

use proptest::prelude::RngExt;
use serde_json::Value;

use crate::support::damage::{Random, mangled_subgraphs, mangled_views, survive, survive_or_fail};
use crate::support::{Fault, Seen};
use crate::world::{front, reads, seeded};

async fn reads_survive(seed: u8, damage: fn(&Seen, Random) -> Option<Fault>, check: impl Fn(&str, &Value, &Value)) {
    let rig = seeded();
    survive(&rig, reads(front(&rig)), seed, damage, check).await;
}

#[tokio::test]
async fn a_mangled_subgraph_never_changes_a_chain_figure() {
    let figures = [
        ("get_hashprice", "/answer"),
        ("get_orderbook", "/bestBid"),
        ("get_orderbook", "/askDepth"),
        ("get_funding", "/currentRate"),
        ("get_expirations", "/tradable/0/expirationAt"),
        ("get_outlook", "/retarget"),
        ("get_outlook", "/expiries"),
        ("get_market_stats", "/perps/marketPrice"),
        ("get_positions", "/futures/openOrders/3/quantity"),
        ("get_positions", "/perps/openPositions/0/netQuantity"),
        ("get_market_snapshot", "/futures/book/value/bidDepth"),
    ];
    let compared = RefCell::new(BTreeSet::new());
    reads_survive(1, mangled_subgraphs, |tool, honest, answer| {
        for (_, figure) in figures.into_iter().filter(|(of, _)| *of == tool) {
            let expected = honest.pointer(figure).filter(|value| !value.is_null());
            assert!(expected.is_some(), "{tool} has no {figure}");
            assert_eq!(answer.pointer(figure), expected, "{tool} {figure}");
            compared.borrow_mut().insert(figure);
        }
    })
    .await;
    assert_eq!(compared.into_inner().len(), figures.len());
}

#[tokio::test]
async fn mangled_views_cause_no_panic() {
    reads_survive(
        2,
        |seen, random| mangled_views(seen, random, 15),
        |tool, _, answer| assert!(answer["summary"].is_string(), "{tool}"),
    )
    .await;
}

#[tokio::test]
async fn a_reply_cut_short_is_never_taken_for_an_answer() {
    let damage = |seen: &Seen, random: Random| {
        let cut = move |reply: &mut Value| {
            let mut hex = reply["result"].as_str().unwrap().to_owned();
            hex.truncate(random.lock().unwrap().random_range(0..hex.len()));
            reply["result"] = hex.into();
        };
        seen.is_rpc().then(|| Fault::edit_json(cut))
    };
    let rig = seeded();
    let check = |tool: &str, _: &Value, answer: &Value| {
        assert!(answer["chainHead"].is_null() && answer["warnings"].is_array(), "{tool}");
    };
    let calls = reads(front(&rig));
    let needs_chain = |tool: &&str| !["get_trades", "get_oracle_history", "get_status", "get_points"].contains(tool);
    let expected: Vec<_> = calls.iter().map(|(tool, _)| *tool).filter(needs_chain).collect();
    assert_eq!(survive_or_fail(&rig, calls, 3, damage, check).await, expected);
}
