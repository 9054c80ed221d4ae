use alloy_primitives::{Address, B256, U256};
use alloy_sol_types::{Eip712Domain, SolStruct};
use hashpower_core::*;
use serde_json::json;

use crate::world::*;

fn open_orders(rig: &crate::support::Rig) -> Vec<(u64, i128)> {
    rig.sandbox
        .exchange()
        .unwrap()
        .orders_of(ALICE)
        .map(|order| (order.price.get() / 10_000, order.quantity.get()))
        .collect()
}

#[tokio::test]
async fn a_deposit_checks_the_balance_and_skips_a_needless_approval() {
    let rig = small(1);
    let offline = rig.call("build_deposit_tx", json!({ "amount": "5000000" })).await;
    assert_eq!((list(&offline["steps"]).len(), rig.host.take_cost().0), (2, 0));
    assert_eq!(rig.call_err("build_deposit_tx", json!({ "amount": "0" })).await.code, "invalid_argument");

    let arguments = json!({ "amount": "5000000", "wallet": ALICE });
    assert_eq!(rig.call_err("build_deposit_tx", arguments.clone()).await.code, "insufficient_usdc");
    rig.sandbox.fund(ALICE, dollars(5)).unwrap();
    send(&rig, ALICE, &rig.call("build_deposit_tx", arguments.clone()).await["steps"][0]).unwrap();
    let approved = rig.call("build_deposit_tx", arguments).await;
    assert_eq!(list(&approved["steps"]).len(), 1);
    send_steps(&rig, ALICE, &approved);
    assert_eq!(real_standing(&rig, ALICE)[0], 6_000_000);
}

#[tokio::test]
async fn a_permit_deposits_in_one_transaction() {
    let (rig, signer) = (small(1), alloy_signer_local::PrivateKeySigner::from_bytes(&B256::repeat_byte(9)).unwrap());
    let wallet = signer.address();
    rig.sandbox.fund(wallet, dollars(5)).unwrap();
    let arguments = json!({ "amount": "5000000", "wallet": wallet });
    let permit = rig.call("build_deposit_tx", arguments.clone()).await["permit"].clone();
    let (domain, message) = (&permit["typedData"]["domain"], &permit["typedData"]["message"]);
    let text = |value: &serde_json::Value| value.as_str().unwrap().to_owned();
    let address = |value| text(value).parse::<Address>().unwrap();
    let number = |key: &str| U256::from(int(&message[key]));
    let domain = Eip712Domain::new(
        Some(text(&domain["name"]).into()),
        Some(text(&domain["version"]).into()),
        domain["chainId"].as_u64().map(U256::from),
        Some(address(&domain["verifyingContract"])),
        None,
    );
    let (owner, spender) = (address(&message["owner"]), address(&message["spender"]));
    let typed =
        abi::Permit { owner, spender, value: number("value"), nonce: number("nonce"), deadline: number("deadline") };
    let signature = alloy_signer::SignerSync::sign_hash_sync(&signer, &typed.eip712_signing_hash(&domain)).unwrap();

    let signed =
        with(arguments, json!({ "permitSignature": signature.to_string(), "permitDeadline": permit["deadline"] }));
    let other_amount = with(signed.clone(), json!({ "amount": "4000000" }));
    assert_eq!(rig.call_err("build_deposit_tx", other_amount).await.code, "would_revert");
    let built = rig.call("build_deposit_tx", signed).await;
    send_steps(&rig, wallet, &built);
    assert_eq!((list(&built["steps"]).len(), real_standing(&rig, wallet)[0]), (1, 5_000_000));
}

#[tokio::test]
async fn cancel_all_covers_150_orders_and_an_expired_date() {
    let rig = small(100_000);
    for market in [FRONT, SECOND] {
        let intents = (0..75).map(|step| intent(market, 3_600 - step, 1)).collect();
        rig.sandbox.act(ALICE, &Action::PlaceBatch { venue: Venue::Futures, intents }).unwrap();
    }
    place(&rig, Market::Perps, 3_000, 1);
    rig.sandbox.mine_at(Timestamp::new(FIRST_DATE.get() + 60)).unwrap();
    let built = rig.call("build_cancel_tx", json!({ "wallet": ALICE })).await;
    assert_eq!((list(&built["orders"]).len(), list(&built["steps"]).len()), (151, 3));
    send_steps(&rig, ALICE, &built);
    assert_eq!(open_orders(&rig), []);
}

#[tokio::test]
async fn cancel_by_id_never_guesses_the_venue_and_never_widens_to_everything() {
    let rig = small(1_000);
    let id = place(&rig, Market::Perps, 3_000, 1);
    place(&rig, FRONT, 3_100, 1);
    rig.sandbox
        .act(MAKER, &Action::PlaceBatch { venue: Venue::Perps, intents: vec![intent(Market::Perps, 2_000, 1); 29] })
        .unwrap();
    let shared = place(&rig, Market::Perps, 3_200, 1);
    let cancel = |more| with(json!({ "wallet": ALICE }), more);
    assert!(rig.call_err("build_cancel_tx", cancel(json!({ "orderIds": [shared] }))).await.cause.contains("`venue`"));
    assert!(rig.call_err("build_cancel_tx", cancel(json!({ "orderIds": [] }))).await.cause.contains("empty"));
    assert_eq!(
        rig.call_err("build_cancel_tx", cancel(json!({ "orderIds": [OrderId::numbered(1)] }))).await.code,
        "not_found"
    );
    let built = rig.call("build_cancel_tx", cancel(json!({ "orderIds": [id, OrderId::numbered(1)] }))).await;
    assert!(warns(&built, "Left out 1 id"));
    send_steps(&rig, ALICE, &built);
    assert_eq!(open_orders(&rig), [(3_100, 1), (3_200, 1)]);
}

#[tokio::test]
async fn modify_changes_a_ladder_in_one_transaction_or_refuses() {
    let rig = small(200);
    let ids = [3_700, 3_690, 3_680].map(|cents| place(&rig, FRONT, cents, 5));
    let shrunk = rig.call("build_modify_tx", json!({ "wallet": ALICE, "orderId": ids[0], "quantity": 4 })).await;
    assert_eq!(shrunk["keepsQueuePosition"], true);
    let too_large =
        rig.call_err("build_modify_tx", json!({ "wallet": ALICE, "orderId": ids[0], "quantity": 400 })).await;
    assert!(too_large.code == "would_revert" && too_large.fix.contains("Deposit"), "{too_large}");

    let edits = json!([{ "orderId": ids[0], "quantity": 2 }, { "orderId": ids[1], "price": "37100000" }, { "orderId": ids[2], "quantity": 0 }]);
    let built = rig.call("build_modify_tx", json!({ "wallet": ALICE, "orders": edits })).await;
    send_steps(&rig, ALICE, &built);
    assert_eq!((list(&built["steps"]).len(), open_orders(&rig)), (1, vec![(3_700, 2), (3_710, 5)]));
}

#[tokio::test]
async fn close_buys_back_only_what_is_left_and_settles_what_has_matured() {
    let rig = small(1_000);
    place(&rig, SECOND, 3_760, -16);
    place(&rig, SECOND, 3_765, 12);
    rig.sandbox.act(MAKER, &Action::Place(intent(SECOND, 3_765, -10))).unwrap();
    place(&rig, FRONT, 3_770, 3);
    rig.sandbox.mine_at(Timestamp::new(FIRST_DATE.get() + 60)).unwrap();
    rig.sandbox.set_price(Price::new(37_660_000)).unwrap();

    let half = rig.call("build_close_tx", on(SECOND, json!({ "fractionBps": 5_000 }))).await;
    assert!(half["steps"][0]["description"].as_str().unwrap().starts_with("buy 3 "), "{half}");
    let built = rig.call("build_close_tx", json!({ "wallet": ALICE })).await;
    assert!(built["steps"][2]["description"].as_str().unwrap().starts_with("buy 6 "), "{built}");
    send_steps(&rig, ALICE, &built);
    assert_eq!(rig.sandbox.exchange().unwrap().account(ALICE).holdings().count(), 0);
    assert_eq!(standing(&built["after"]), real_standing(&rig, ALICE));
}

#[tokio::test]
async fn close_says_what_the_book_or_a_halt_leaves_open() {
    let rig = small(10_000);
    place(&rig, FRONT, 3_770, 30);
    place(&rig, FRONT, 3_772, 20);
    let built = rig.call("build_close_tx", on(FRONT, json!({ "slippageBps": 16 }))).await;
    assert_eq!((&built["complete"], int(&built["unclosed"][0]["quantity"])), (&json!(false), 20));
    rig.sandbox.halt(true).unwrap();
    let built = rig.call("build_close_tx", json!({ "wallet": ALICE })).await;
    assert!(list(&built["steps"]).is_empty() && built["summary"].as_str().unwrap().contains("halted"), "{built}");
    assert_eq!(rig.call_err("build_withdraw_tx", json!({ "wallet": ALICE })).await.code, "halted");
}
