//! `detail: "brief"` on the keyless server.

#[path = "../support/briefs.rs"]
mod briefs;

use hashpower_core::*;
use hashpower_mcp::trade::WriteTools;
use hashpower_sandbox::{DEMO_WALLET, Options, Origin, Sandbox, Version};
use serde_json::{Value, json};

use self::briefs::{Pair, assert_a_third, assert_brief_of};
use crate::support::Rig;
use crate::world::*;

/// A server that has a signing page, on the same sandbox.
fn with_page(rig: &Rig) -> Rig {
    Rig::with_variables(rig.sandbox.clone(), &[("HASHPOWER_PUBLIC_URL", "https://hashpower.example")])
}

async fn both(rig: &Rig, tool: &str, arguments: Value) -> Pair {
    let full = rig.call(tool, arguments.clone()).await;
    let brief = rig.call(tool, with(arguments, json!({ "detail": "brief" }))).await;
    let listing: Value = serde_json::from_str(&rig.server.tool(tool).unwrap().listing()).unwrap();
    assert_eq!(listing["inputSchema"]["properties"]["detail"]["enum"], json!(["full", "brief"]), "{tool}");
    assert_brief_of(&brief, &full, &listing["outputSchema"]);
    Pair { brief, full }
}

/// Ten perpetual orders for Alice, `cents` further out than at first.
fn ladder(rig: &Rig, cents: u64) -> Value {
    let index = rig.sandbox.exchange().unwrap().index().unwrap().nearest_tick().get();
    let orders = (20 + cents..25 + cents).flat_map(|ticks| {
        [(index - ticks * 10_000, "1000000"), (index + ticks * 10_000, "-1000000")]
            .map(|(price, quantity)| json!({ "price": price.to_string(), "quantity": quantity }))
    });
    on(Market::Perps, json!({ "orders": Vec::from_iter(orders), "replace": true }))
}

#[tokio::test]
async fn on_the_thin_and_the_large_market_a_brief_result_is_a_third_of_the_full_one() {
    for origin in [Origin::Thin { seed: 3 }, Origin::Seeded { seed: 3, scale: 10 }] {
        let rig = Rig::on(Sandbox::start(Options { origin, frozen: true, ..Options::default() }).unwrap());
        let hosted = with_page(&rig);
        rig.sandbox.deposit(ALICE, dollars(5_000)).unwrap();

        let fleet = with(alice(), json!({ "hashrate": "0.5 PH/s", "days": 90 }));
        let plan = both(&hosted, "plan_hedge", fleet).await;
        assert_a_third([&plan]);
        assert_eq!(plan.brief["signUrl"], plan.full["signUrl"]);
        assert_eq!(plan.brief["uncovered"], plan.full["uncovered"]);
        assert_eq!(plan.brief["legs"][0].get("expiry"), Some(&plan.full["legs"][0]["expiry"]));
        assert!(plan.brief["assumptions"].to_string().contains("until you plan anew"), "{}", plan.brief);
        send(&rig, ALICE, &plan.full["futuresTx"]).unwrap();
        send(&rig, ALICE, &rig.call("preview_order", ladder(&rig, 0)).await["transaction"]).unwrap();

        let preview = both(&hosted, "preview_order", ladder(&rig, 1)).await;
        assert_a_third([&preview]);
        let hash = send(&rig, ALICE, &preview.full["transaction"]).unwrap().hash;
        let sent = both(&hosted, "get_transaction", json!({ "hash": hash })).await;
        let ids = |result: &Value| Vec::from_iter(list(&result["orders"]).iter().map(|it| it["orderId"].clone()));
        assert_eq!((ids(&sent.brief).len(), ids(&sent.brief)), (10, ids(&sent.full)));
        assert_a_third([&preview, &sent]);

        for wallet in [ALICE, DEMO_WALLET] {
            let account = both(&hosted, "get_account", json!({ "wallet": wallet })).await;
            assert_eq!(list(&account.brief["positions"]).len(), list(&account.full["positions"]).len());
            assert_a_third([&account, &both(&hosted, "stress_account", json!({ "wallet": wallet })).await]);
        }
        assert_a_third([&both(&hosted, "build_close_tx", alice()).await]);
        let moved = list(&sent.full["orders"]).iter().map(|it| json!({ "orderId": it["orderId"], "quantity": "0" }));
        let changes = with(alice(), json!({ "venue": "perps", "orders": Vec::from_iter(moved) }));
        for (tool, arguments) in [
            ("build_modify_tx", changes),
            ("build_cancel_tx", alice()),
            ("build_withdraw_tx", alice()),
            ("get_outlook", json!({})),
        ] {
            let brief = both(&hosted, tool, arguments).await.brief;
            assert!(!brief.to_string().contains("\"data\""), "{brief}");
        }
    }
}

#[tokio::test]
async fn with_no_signing_page_a_brief_result_can_still_be_signed() {
    let rig = seeded(Version::default(), 1);
    rig.sandbox.fund(ALICE, dollars(50_000)).unwrap();
    let fleet = with(alice(), json!({ "hashrate": "0.5 PH/s", "days": 200, "extend": "perp" }));
    let plan = both(&rig, "plan_hedge", fleet.clone()).await.brief;
    let perpetual = &list(&plan["legs"]).last().unwrap()["tx"];
    for step in list(&plan["collateral"]["depositSteps"]).iter().chain([&plan["futuresTx"], perpetual]) {
        send(&rig, ALICE, step).unwrap();
    }
    assert_eq!(rig.call("plan_hedge", fleet).await["legs"], json!([]));

    let preview = both(&rig, "preview_order", on(Market::Perps, json!({ "quantity": "1000000" }))).await.brief;
    send(&rig, ALICE, &preview["transaction"]).unwrap();
    send_steps(&rig, ALICE, &both(&rig, "build_close_tx", alice()).await.brief);
    assert_eq!(rig.call("get_account", alice()).await["positions"], json!([]));
}

#[tokio::test]
async fn a_program_that_signs_is_told_what_a_plans_id_does_not_send() {
    let rig = seeded(Version::default(), 1);
    let signer = rig.context().with(WriteTools { cancel: "a", close: "b", deposit: "c" });
    let fleet = json!({ "hashrate": "1 PH/s", "days": 200, "remainder": "bitcoin", "detail": "brief" });
    let plan: Value =
        serde_json::from_str(rig.server.call(&signer, "plan_hedge", fleet).await.unwrap().text()).unwrap();
    assert!(plan["units"].as_str().unwrap().contains("bitcoinLeg.order") && plan["bitcoinLeg"]["order"].is_object());
    assert!(!plan.to_string().contains("\"data\""), "{plan}");
}

#[tokio::test]
async fn what_is_refused_or_left_unfilled_stays() {
    let rig = bare(1_000);
    quote(&rig, FRONT, [(3_770, -4)]);
    let order = on(FRONT, json!({ "quantity": "10", "price": "37700000", "timeInForce": "IOC" }));
    let partial = both(&rig, "preview_order", order).await.brief;
    assert_eq!([&partial["quantity"], &partial["filledQuantity"], &partial["averagePrice"]], ["10", "4", "37700000"]);
    send(&rig, ALICE, &partial["transaction"]).unwrap();

    let refused = both(&rig, "preview_order", on(FRONT, json!({ "quantity": "9000", "price": "37000000" }))).await;
    assert_eq!(refused.brief["willSucceed"], false);
    for key in ["revert", "rulesBroken", "fixes", "additionalIm"] {
        assert_eq!(refused.brief.get(key), Some(&refused.full[key]), "{key}");
    }

    let close = both(&rig, "build_close_tx", alice()).await;
    assert_eq!((&close.brief["complete"], &close.brief["unclosed"]), (&json!(false), &close.full["unclosed"]));
}

#[tokio::test]
async fn gaps_and_staleness_stay() {
    let rig = small(1_000);
    place(&rig, FRONT, 3_770, 6);
    let id = place(&rig, SECOND, 3_700, 4);
    let healthy = both(&rig, "get_account", alice()).await.brief;
    assert_eq!((healthy.get("liquidations"), healthy.get("oracleStale")), (None, None));
    assert_eq!(healthy["orders"][0]["orderId"], json!(id));

    subgraphs_down(&rig);
    rig.sandbox.advance(2 * DAY).unwrap();
    rig.sandbox.halt(true).unwrap();
    let account = both(&rig, "get_account", alice()).await.brief;
    assert_eq!(account.get("liquidations"), Some(&Value::Null));
    assert_eq!([&account["oracleStale"], &account["halted"]], [true; 2]);
    assert!(account["oracleAgeSeconds"].as_u64() >= Some(2 * DAY) && list(&account["warnings"]).len() > 1, "{account}");

    let outlook = both(&rig, "get_outlook", json!({})).await.brief;
    assert_eq!((outlook.get("volatility"), &outlook["oracleStale"]), (Some(&Value::Null), &json!(true)));
    let stress = both(
        &rig,
        "stress_account",
        with(
            alice(),
            json!({ "priceMovesBps": [-9_000], "orders": [
        { "venue": "perps", "quantity": "100000000" }
    ] }),
        ),
    )
    .await;
    for key in ["liquidatable", "topUp"] {
        assert_eq!(stress.brief["scenarios"][0].get(key), Some(&stress.full["scenarios"][0][key]), "{key}");
    }
}

#[tokio::test]
async fn every_tool_takes_detail_and_refuses_another_word() {
    let rig = small(1_000);
    let book = json!({ "venue": "perps" });
    let asked = with(book.clone(), json!({ "detail": "brief" }));
    assert_eq!(rig.call("get_orderbook", asked).await, rig.call("get_orderbook", book).await);

    let full = rig.call("get_account", alice()).await;
    for absent in [json!("full"), json!(""), Value::Null] {
        assert_eq!(rig.call("get_account", with(alice(), json!({ "detail": absent }))).await, full);
    }
    let quoted = with(alice(), json!({ "detail": "BRIEF" })).to_string();
    assert_eq!(rig.call("get_account", quoted.into()).await["detail"], "brief");
    let error = rig.call_err("get_account", with(alice(), json!({ "detail": "short" }))).await;
    assert_eq!(error.details["field"], "detail");
}

#[test]
fn the_instructions_and_every_prompt_lead_to_brief_results() {
    let server = hashpower_mcp::mcp::Server::keyless(hashpower_mcp::Network::Mainnet);
    for text in server.prompts().iter().map(|prompt| prompt.text).chain([server.instructions()]) {
        assert!(text.contains("detail \"brief\""), "{text}");
    }
}
