//! A link that was signed is not offered as new, whoever asks.

use hashpower_core::*;
use hashpower_sandbox::{Lag, SubgraphFaults, Version};
use serde_json::{Value, json};

use crate::links::{calls, fragment, hosted, post, review};
use crate::support::{Fault, Rig};
use crate::world::*;

async fn link(rig: &Rig, tool: &str, arguments: Value) -> String {
    fragment(&hosted(rig, tool, arguments).await).to_owned()
}

/// As the account page writes it.
fn deposit_link(rig: &Rig) -> String {
    rig.sandbox.fund(ALICE, dollars(1_000)).unwrap();
    format!("do=deposit&amount=100000000&network=sandbox&at=-{}-1799125200000", rig.sandbox.head().unwrap())
}

const KINDS: usize = 6;

/// One of each kind that the exchange would let Alice repeat.
async fn repeatable(rig: &Rig, kind: usize) -> String {
    let ladder = json!([{ "price": "37000000", "quantity": "1" }, { "price": "36900000", "quantity": "2" }]);
    match kind {
        0 => link(rig, "preview_order", on(Market::Perps, json!({ "quantity": "-2500000" }))).await,
        1 => link(rig, "preview_order", on(FRONT, json!({ "quantity": "2", "timeInForce": "FOK" }))).await,
        2 => link(rig, "preview_order", on(FRONT, json!({ "quantity": "-2", "price": "38000000" }))).await,
        3 => link(rig, "preview_order", on(SECOND, json!({ "orders": ladder }))).await,
        4 => link(rig, "build_withdraw_tx", with(alice(), json!({ "amount": "1000000" }))).await,
        _ => deposit_link(rig),
    }
}

async fn assert_offered(rig: &Rig, link: &str) -> Value {
    let reviewed = review(rig, link, ALICE).await;
    assert_eq!((&reviewed["stops"], &reviewed["repeats"]), (&json!([]), &Value::Null), "{link}: {reviewed}");
    reviewed
}

async fn sign(rig: &Rig, link: &str) {
    send_steps(rig, ALICE, &assert_offered(rig, link).await);
}

/// `times` is 0 where it is not known.
fn assert_stopped(reviewed: &Value, times: u64) {
    let words = if times == 0 { "may have been signed already" } else { "seems to have been signed already" };
    assert_eq!((&reviewed["repeats"], &reviewed["safeFile"]), (&json!(times), &Value::Null), "{reviewed}");
    assert!(reviewed["stops"].to_string().contains(words), "{reviewed}");
}

fn freeze_subgraphs(rig: &Rig) {
    rig.sandbox.set_subgraph_faults(None, SubgraphFaults { down: false, lag: Some(Lag::Frozen) }).unwrap();
}

#[tokio::test]
async fn a_signed_link_is_stopped_and_a_new_one_for_the_same_is_not() {
    for version in [Version::V6_5, Version::V6_19] {
        let rig = bare_on(version, 5_000);
        for market in [Market::Perps, FRONT] {
            let size = market.venue().one_contract().get() * 50;
            quote(&rig, market, [(3_760, size), (3_770, -size)]);
        }
        for kind in (0..KINDS).chain(0..KINDS) {
            let link = repeatable(&rig, kind).await;
            sign(&rig, &link).await;
            assert_stopped(&review(&rig, &link, ALICE).await, 1);
        }
    }
}

#[tokio::test]
async fn an_order_that_was_since_cancelled_and_a_withdrawal_of_all_still_count() {
    let rig = small(5_000);
    let order = repeatable(&rig, 2).await;
    sign(&rig, &order).await;
    sign(&rig, &link(&rig, "build_cancel_tx", alice()).await).await;
    assert_stopped(&review(&rig, &order, ALICE).await, 1);

    let all = link(&rig, "build_withdraw_tx", alice()).await;
    sign(&rig, &all).await;
    rig.sandbox.deposit(ALICE, dollars(70)).unwrap();
    assert_stopped(&review(&rig, &all, ALICE).await, 1);
}

#[tokio::test]
async fn a_change_that_cancels_fails_by_itself_the_second_time() {
    let rig = small(5_000);
    let id = place(&rig, SECOND, 3_700, 4);
    let change = link(&rig, "build_modify_tx", with(alice(), json!({ "orderId": id, "price": "37100000" }))).await;
    sign(&rig, &change).await;
    assert_eq!(list(&review(&rig, &change, ALICE).await["stops"]).len(), 1);
}

#[tokio::test]
async fn what_is_only_alike_or_anothers_stops_nothing() {
    let rig = small(5_000);
    let mut links = Vec::new();
    for kind in 0..KINDS {
        links.push(repeatable(&rig, kind).await);
    }
    // The resting sale is of 2 at $38.00 in the front month.
    for (market, cents, quantity) in [(FRONT, 3_801, -2), (FRONT, 3_800, -3), (SECOND, 3_800, -2), (FRONT, 3_800, 2)] {
        place(&rig, market, cents, quantity);
    }
    quote(&rig, FRONT, [(3_800, -2)]);
    rig.sandbox.deposit(MAKER, dollars(100)).unwrap();
    rig.sandbox.deposit(ALICE, dollars(1)).unwrap();
    rig.sandbox.act(ALICE, &Action::Withdraw { amount: dollars(100) }).unwrap();
    for link in &links {
        assert_offered(&rig, link).await;
    }
}

#[tokio::test]
async fn a_deposit_whose_approval_alone_was_mined_is_finished_once_with_or_without_history() {
    for (has_history, times) in [(true, 1), (false, 0)] {
        let rig = small(5_000);
        let link = deposit_link(&rig);
        if !has_history {
            subgraphs_down(&rig);
        }
        let steps = calls(&assert_offered(&rig, &link).await["steps"]);
        send(&rig, ALICE, &steps[0]).unwrap();
        let rest = assert_offered(&rig, &link).await;
        assert_eq!(calls(&rest["steps"]), steps[1..]);
        send_steps(&rig, ALICE, &rest);

        let first_browser = json!({ "link": link, "wallet": ALICE, "remaining": steps[1..] });
        assert_stopped(&post(&rig, "/sign/review", first_browser).await, times);
    }
}

#[tokio::test]
async fn history_that_is_down_or_late_passes_only_an_account_that_stood_still() {
    for spoil in [subgraphs_down, freeze_subgraphs] {
        let rig = small(5_000);
        spoil(&rig);
        for kind in 0..KINDS {
            let link = repeatable(&rig, kind).await;
            rig.sandbox.advance(5).unwrap();
            sign(&rig, &link).await;
            assert_stopped(&review(&rig, &link, ALICE).await, 0);
        }
    }
}

#[tokio::test]
async fn a_node_that_has_forgotten_the_block_or_not_reached_it_vouches_for_nothing() {
    let rig = small(5_000);
    let link = repeatable(&rig, 2).await;
    let made_in = rig.sandbox.head().unwrap();
    assert_stopped(&review(&rig, &format!("{link}0"), ALICE).await, 0);

    freeze_subgraphs(&rig);
    rig.sandbox.advance(5).unwrap();
    assert_offered(&rig, &link).await;
    let pinned = format!("\"{made_in:#x}\"]");
    rig.host.intercept(move |seen| {
        seen.body.to_string().contains(&pinned).then(|| Fault::rpc_error(200, -32000, "missing trie node"))
    });
    assert_stopped(&review(&rig, &link, ALICE).await, 0);
}

#[tokio::test]
async fn the_owner_may_go_on_from_what_was_shown_and_no_further() {
    let rig = small(5_000);
    let link = repeatable(&rig, 0).await;
    let despite = |times: u64| post(&rig, "/sign/review", json!({ "link": link, "wallet": ALICE, "despite": times }));
    sign(&rig, &link).await;
    assert_stopped(&despite(0).await, 1);
    let again = despite(1).await;
    assert_eq!(again["stops"], json!([]));
    send_steps(&rig, ALICE, &again);
    assert_stopped(&despite(1).await, 2);
}

#[tokio::test]
async fn a_deposit_link_without_a_block_is_held_against_all_history() {
    let rig = small(5_000);
    rig.sandbox.fund(ALICE, dollars(1_000)).unwrap();
    let link = "do=deposit&amount=100000000&network=sandbox";
    sign(&rig, link).await;
    assert_stopped(&review(&rig, link, ALICE).await, 1);
}
