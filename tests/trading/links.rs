//! Signing links, and what the signing page is told of them.

use alloy_primitives::Address;
use hashpower_core::*;
use hashpower_mcp::http::{self, Exposure, Request};
use hashpower_mcp::trade::WriteTools;
use hashpower_sandbox::Version;
use serde_json::{Value, json};

use crate::support::Rig;
use crate::world::*;

const ORIGIN: &str = "https://hashpower.example";
const BOB: Address = Address::repeat_byte(0x22);

pub async fn post(rig: &Rig, path: &str, arguments: Value) -> Value {
    let request = Request::post(format!("{ORIGIN}{path}")).extension(Exposure::Public);
    let response =
        http::respond(&rig.server, &rig.context(), request.body(arguments.to_string().into()).unwrap()).await;
    serde_json::from_str(response.body()).unwrap()
}

pub async fn hosted(rig: &Rig, tool: &str, arguments: Value) -> Value {
    post(rig, &format!("/api/v1/{tool}"), arguments).await
}

pub fn fragment(result: &Value) -> &str {
    let url = result["signUrl"].as_str().unwrap_or_else(|| panic!("no link in {result}"));
    url.strip_prefix(&format!("{ORIGIN}/sign#")).unwrap()
}

pub async fn review(rig: &Rig, link: &str, wallet: Address) -> Value {
    post(rig, "/sign/review", json!({ "link": link, "wallet": wallet })).await
}

pub fn calls(steps: &Value) -> Vec<Value> {
    list(steps).iter().map(|step| json!({ "to": step["to"], "data": step["data"] })).collect()
}

/// A hedge of two expiries, planned without a wallet. Bob has the USDC for it.
async fn hedge(rig: &Rig) -> Value {
    rig.sandbox.fund(BOB, dollars(100_000)).unwrap();
    hosted(rig, "plan_hedge", json!({ "hashrate": "1 PH/s", "days": 60 })).await
}

#[tokio::test]
async fn each_link_rebuilds_the_steps_of_the_tool_that_gave_it() {
    let rig = small(5_000);
    place(&rig, FRONT, 3_770, 6);
    let id = place(&rig, SECOND, 3_700, 4);
    let ladder = json!([{ "price": "37000000", "quantity": "1" }, { "price": "36900000", "quantity": "2" }]);
    for (tool, arguments) in [
        ("preview_order", on(Market::Perps, json!({ "quantity": "-2500000" }))),
        ("preview_order", on(FRONT, json!({ "quantity": "-2", "price": "37600000", "reduceOnly": true }))),
        ("preview_order", on(SECOND, json!({ "orders": ladder, "cancels": [id] }))),
        ("build_modify_tx", with(alice(), json!({ "orderId": id, "price": "37100000" }))),
        ("build_modify_tx", with(alice(), json!({ "orderId": id, "quantity": "1" }))),
        ("build_cancel_tx", with(alice(), json!({ "orderIds": [id] }))),
        ("build_cancel_tx", alice()),
        ("build_close_tx", alice()),
        ("build_close_tx", on(FRONT, json!({ "fractionBps": 5000 }))),
        ("build_withdraw_tx", with(alice(), json!({ "amount": "1000000" }))),
        ("build_withdraw_tx", alice()),
    ] {
        let built = hosted(&rig, tool, arguments).await;
        let steps = built.get("steps").cloned().unwrap_or_else(|| json!([built["transaction"]]));
        let link = fragment(&built);
        let reviewed = review(&rig, link, ALICE).await;
        assert_eq!(reviewed["stops"], json!([]), "{link}: {reviewed}");
        assert_eq!(calls(&reviewed["steps"]), calls(&steps), "{link}");
        for step in list(&steps) {
            let target = step["to"].as_str().unwrap().to_lowercase();
            assert!(!link.contains(&target) && !link.contains(step["data"].as_str().unwrap()), "{link}");
        }
    }
}

#[tokio::test]
async fn a_link_is_given_only_where_there_is_a_page_and_something_to_sign() {
    let rig = small(1_000);
    let order = on(FRONT, json!({ "quantity": "1" }));
    assert_eq!(rig.call("preview_order", order.clone()).await.get("signUrl"), None);
    let named = Rig::with_variables(rig.sandbox.clone(), &[("HASHPOWER_PUBLIC_URL", "https://hashpower.example/mcp")]);
    assert!(fragment(&named.call("preview_order", order.clone()).await).starts_with("do=trade&"));

    let signer = named.context().with(WriteTools { cancel: "a", close: "b", deposit: "c" });
    assert!(!named.server.call(&signer, "preview_order", order).await.unwrap().text().contains("signUrl"));
    for (tool, arguments) in [
        ("preview_order", on(FRONT, json!({ "quantity": "100000", "price": "37000000" }))),
        ("build_cancel_tx", alice()),
        ("build_close_tx", alice()),
        ("build_deposit_tx", json!({ "amount": "1000000" })),
        ("build_order_tx", json!({ "venue": "perps", "quantity": "1000000", "price": "37000000" })),
    ] {
        assert_eq!(named.call(tool, arguments).await.get("signUrl"), None, "{tool}");
    }
}

#[tokio::test]
async fn a_link_that_the_page_would_refuse_is_not_given_and_a_brief_result_keeps_its_transactions() {
    let rig = small(5_000);
    place(&rig, Market::Perps, 3_770, 2_000_000);
    let fleet = json!({ "wallet": ALICE, "hashrate": "1 PH/s", "days": 200, "extend": "perp" });
    for (tool, arguments) in [
        ("preview_order", on(Market::Perps, json!({ "quantity": "-1000000" }))),
        ("build_close_tx", alice()),
        ("plan_hedge", fleet),
    ] {
        let allowing = |bps: u32| with(arguments.clone(), json!({ "slippageBps": bps, "detail": "brief" }));
        let near = hosted(&rig, tool, allowing(250)).await;
        assert_eq!(review(&rig, fragment(&near), ALICE).await.get("error"), None, "{tool}");

        let far = hosted(&rig, tool, allowing(500)).await;
        assert!(far.get("signUrl").is_none() && warns(&far, "no link to sign"), "{far}");
        assert!(far.to_string().contains("\"data\""), "{far}");
    }
    let patient = on(Market::Perps, json!({ "quantity": "-1000000", "price": "45000000" }));
    assert!(fragment(&hosted(&rig, "preview_order", patient).await).starts_with("do=trade&"));
}

#[tokio::test]
async fn a_hedge_is_one_batch_that_does_what_its_review_says_and_only_once() {
    let rig = small(1_000);
    let plan = hedge(&rig).await;
    let reviewed = review(&rig, fragment(&plan), BOB).await;
    assert_eq!(list(&plan["legs"]).len(), 2);
    assert_eq!(calls(&reviewed["steps"])[2..], calls(&json!([plan["futuresTx"]])));
    assert_eq!(reviewed["deposited"], plan["collateral"]["deposit"]);

    send_steps(&rig, BOB, &reviewed);
    assert_eq!(standing(&reviewed["after"]), real_standing(&rig, BOB));
    assert_eq!(review(&rig, fragment(&plan), BOB).await["error"]["code"], "account_changed");
}

#[tokio::test]
async fn a_hedge_with_a_perpetual_leg_or_a_roll_is_signed_whole_on_old_contracts_too() {
    for (version, extend) in [(Version::V6_5, "perp"), (Version::V6_7, "stack"), (Version::V6_19, "stack")] {
        let rig = seeded(version, 1);
        rig.sandbox.fund(BOB, dollars(100_000)).unwrap();
        let mut fleet = json!({ "hashrate": "1 PH/s", "days": 190, "extend": extend, "wallet": BOB });
        for round in 0..2 {
            let plan = hosted(&rig, "plan_hedge", fleet.clone()).await;
            let reviewed = review(&rig, fragment(&plan), BOB).await;
            assert_eq!(reviewed["deposited"], plan["collateral"]["deposit"], "{reviewed}");
            assert_eq!(fragment(&plan).contains("&roll="), round == 1);
            send_steps(&rig, BOB, &reviewed);
            assert_eq!(hosted(&rig, "plan_hedge", fleet.clone()).await.get("signUrl"), None);
            assert_eq!(review(&rig, fragment(&plan), BOB).await["error"]["code"], "account_changed");
            if extend == "perp" {
                break;
            }
            let front = rig.sandbox.exchange().unwrap().expiries()[0];
            rig.sandbox.mine_at(Timestamp::new(front.get() + 60)).unwrap();
            rig.sandbox.advance(600).unwrap();
            fleet = with(fleet, json!({ "days": null, "endDate": plan["period"]["endDate"] }));
        }
    }
}

#[tokio::test]
async fn a_leg_that_cannot_fill_takes_the_whole_batch_with_it() {
    let rig = small(10_000);
    let plan = hedge(&rig).await;
    let steps = calls(&review(&rig, fragment(&plan), BOB).await["steps"]);
    send_steps(&rig, BOB, &json!({ "steps": steps[..2] }));
    place(&rig, SECOND, 3_700, -150);

    let resumed = json!({ "link": fragment(&plan), "wallet": BOB, "remaining": steps[2..] });
    assert_eq!(post(&rig, "/sign/review", resumed).await["error"]["code"], "market_moved");
    assert!(send(&rig, BOB, &plan["futuresTx"]).is_err());
    assert_eq!(rig.sandbox.exchange().unwrap().account(BOB).positions().count(), 0);
}

#[tokio::test]
async fn a_hedge_taken_up_again_asks_for_collateral_that_has_gone() {
    let rig = small(1_000);
    let plan = hedge(&rig).await;
    let steps = calls(&review(&rig, fragment(&plan), BOB).await["steps"]);
    send_steps(&rig, BOB, &json!({ "steps": steps[..2] }));
    let resumed = json!({ "link": fragment(&plan), "wallet": BOB, "remaining": steps[2..] });
    assert_eq!(calls(&post(&rig, "/sign/review", resumed.clone()).await["steps"]), steps[2..]);

    let early = with(resumed.clone(), json!({ "since": 1_000_000 }));
    assert_eq!(post(&rig, "/sign/review", early).await["error"]["code"], "step_not_seen");
    rig.sandbox.act(BOB, &Action::Withdraw { amount: dollars(300) }).unwrap();
    assert_eq!(int(&post(&rig, "/sign/review", resumed).await["deposited"]), dollars(300).get());
}

#[tokio::test]
async fn a_close_keeps_to_the_links_worst_price_and_never_flips() {
    let rig = small(5_000);
    place(&rig, FRONT, 3_770, 6);
    let built = hosted(&rig, "build_close_tx", alice()).await;
    let link = fragment(&built);
    let resumed = json!({ "link": link, "wallet": ALICE, "remaining": calls(&built["steps"]) });
    place(&rig, FRONT, 3_760, -1);
    assert!(post(&rig, "/sign/review", resumed).await["stops"].to_string().contains("would open another"));

    quote_from(&rig, 0x33, FRONT, [(3_752, -149), (3_710, -1), (3_700, 50)]);
    assert_eq!(hosted(&rig, "build_close_tx", alice()).await["complete"], true);
    let reviewed = review(&rig, link, ALICE).await;
    assert_eq!(reviewed["steps"], json!([]));
    assert!(warns(&reviewed, "You would stay long 5"), "{reviewed}");
}

#[tokio::test]
async fn a_crafted_link_is_stopped() {
    let rig = small(5_000);
    let front = FIRST_DATE.get();
    let sale = format!("do=trade&orders={front}:-1:37600000:IOC");
    let spread = format!("{front}:5:37700000:FOK,{}:-5:37600000:FOK", SECOND.expiry().unwrap().get());
    assert_eq!(review(&rig, &format!("{sale}&network=sandbox"), ALICE).await["stops"], json!([]));
    for (link, code) in [
        (format!("do=trade&orders={front}:-1:5000000:GTC&network=sandbox"), "far_from_mark"),
        ("do=trade&orders=perp:1000000:40000000:IOC&network=sandbox".to_owned(), "far_from_mark"),
        (format!("do=hedge&orders={front}:-1:5000000:FOK&risePercent=50&network=sandbox"), "far_from_mark"),
        (format!("{sale}&network=sandbox&wallet={BOB}"), "other_wallet"),
        (format!("{sale}&network=base"), "other_network"),
        (sale.clone(), "invalid_argument"),
        (format!("{sale}&network=sandbox&to={BOB}&data=0x00"), "invalid_argument"),
        (format!("{sale}&network=sandbox&orders=perp:1:1:GTC"), "invalid_argument"),
        (format!("{sale}&network=sandbox&venue=perps"), "invalid_argument"),
        (format!("do=hedge&orders={front}:1:37700000:FOK&risePercent=50&network=sandbox"), "invalid_argument"),
        (format!("do=hedge&roll={front}:1:37700000:FOK&risePercent=50&network=sandbox"), "invalid_argument"),
        (format!("do=hedge&roll={spread}&risePercent=50&network=sandbox"), "not_a_hedge"),
        ("do=deposit&amount=-1&network=sandbox".to_owned(), "invalid_argument"),
        ("do=deposit&amount=0&network=sandbox".to_owned(), "invalid_argument"),
    ] {
        assert_eq!(review(&rig, &link, ALICE).await["error"]["code"], code, "{link}");
    }
}

#[tokio::test]
async fn a_price_just_inside_the_limit_is_told_with_what_it_can_cost() {
    let rig = small(5_000);
    let order = |terms: &str| format!("do=trade&orders={}:{terms}:GTC&network=sandbox", FIRST_DATE.get());
    // The mark is $37.66.
    for (terms, cost) in [("-100:34000000", "cost you $366.00"), ("10:41000000", "cost you $33.40")] {
        let reviewed = review(&rig, &order(terms), ALICE).await;
        assert!(warns(&reviewed, cost), "{reviewed}");
    }
    for terms in ["-100:37480000", "-100:41000000", "10:34000000"] {
        let reviewed = review(&rig, &order(terms), ALICE).await;
        assert!(list(&reviewed["steps"]).len() == 1 && !warns(&reviewed, "cost you"), "{reviewed}");
    }
}

#[tokio::test]
async fn a_withdrawal_of_nearly_all_that_is_free_warns_of_liquidation() {
    let rig = small(5_000);
    place(&rig, FRONT, 3_760, -20);
    let free = int(&rig.call("get_account", alice()).await["withdrawable"]);
    for (amount, is_risky) in [(free, true), (free - 1_000_000, true), (free / 2, false)] {
        let reviewed = review(&rig, &format!("do=withdraw&amount={amount}&network=sandbox"), ALICE).await;
        assert_eq!(warns(&reviewed, "a small move in the price can liquidate"), is_risky, "{reviewed}");
    }
}

#[tokio::test]
async fn a_close_says_that_it_settles_an_expired_future() {
    let rig = small(5_000);
    place(&rig, FRONT, 3_760, -5);
    rig.sandbox.mine_at(Timestamp::new(FIRST_DATE.get() + 60)).unwrap();
    rig.sandbox.set_price(Price::new(40_000_000)).unwrap();
    let built = hosted(&rig, "build_close_tx", alice()).await;
    assert_eq!(review(&rig, fragment(&built), ALICE).await["summary"], "You settle 1 expired future.");
}

#[tokio::test]
async fn a_link_cut_short_anywhere_is_refused_or_means_the_same() {
    let rig = small(5_000);
    let built = hosted(&rig, "preview_order", on(FRONT, json!({ "quantity": "-12", "price": "37580000" }))).await;
    let link = fragment(&built);
    for end in 0..link.len() {
        let reviewed = review(&rig, link.get(..end).unwrap(), ALICE).await;
        assert!(reviewed.get("error").is_some() || calls(&reviewed["steps"]) == calls(&json!([built["transaction"]])));
    }
}
