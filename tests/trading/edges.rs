//! Thin books, full books, blocked exchanges and mistyped arguments.

use hashpower_core::*;
use serde_json::json;

use crate::world::*;

#[tokio::test]
async fn a_sale_by_notional_is_sized_at_the_bid_that_it_would_hit() {
    let rig = small(10_000);
    let preview = rig.call("preview_order", on(FRONT, json!({ "notional": "-400000000", "price": "20000000" }))).await;
    assert_eq!((int(&preview["filledQuantity"]), int(&preview["dust"])), (-10, 24_000_000));
}

#[tokio::test]
async fn a_post_only_batch_may_not_cross_itself() {
    let orders = json!([{ "price": "37650000", "quantity": 1 }, { "price": "37650000", "quantity": -1 }]);
    let preview = small(100).call("preview_order", on(FRONT, json!({ "orders": orders, "postOnly": true }))).await;
    assert_eq!((&preview["willSucceed"], rules(&preview)), (&json!(false), vec!["PostOnly"]));
}

#[tokio::test]
async fn a_batch_names_each_entry_that_fails() {
    let rig = small(1_000);
    let ([first, second], gone) = ([3_700, 3_690].map(|cents| place(&rig, FRONT, cents, 5)), OrderId::numbered(999));
    let batch = json!({
        "cancels": [gone, first, gone],
        "reductions": [{ "orderId": second, "quantity": 7 }],
        "orders": [{ "price": "37005000", "quantity": 1 }],
    });
    let preview = rig.call("preview_order", on(FRONT, batch)).await;
    let expected = ["`cancels[0]`", "`cancels[2]`", "`reductions[0]` would keep 7 of 5", "$37.00 and $37.01"];
    assert_eq!(rules(&preview).len(), expected.len(), "{preview}");
    for (rule, phrase) in list(&preview["rulesBroken"]).iter().zip(expected) {
        assert!(rule["detail"].as_str().unwrap().contains(phrase), "{rule}");
    }
}

#[tokio::test]
async fn a_full_book_hides_no_other_rule_and_a_shared_level_is_no_fix() {
    let rig = bare(30);
    quote(&rig, FRONT, (0..100).map(|step| (3_700 - step, 1)));
    let other = alloy_primitives::Address::repeat_byte(0x78);
    rig.sandbox.deposit(other, dollars(10_000)).unwrap();
    let intents = (100..200).map(|step| intent(FRONT, 3_700 - step, 1)).collect();
    rig.sandbox.act(other, &Action::PlaceBatch { venue: Venue::Futures, intents }).unwrap();
    place(&rig, FRONT, 3_650, 1);

    let large = rig.call("preview_order", on(FRONT, json!({ "price": "37100000", "quantity": 50 }))).await;
    assert_eq!(rules(&large), ["MaxPriceLevelsReached", "InsufficientMarginBalance"]);
    let small = rig.call("preview_order", on(FRONT, json!({ "price": "37100000", "quantity": 1 }))).await;
    assert_eq!(small["fixes"].as_array().map(Vec::len), Some(1), "{small}");
    assert_eq!(small["fixes"][0]["price"], "37000000");
}

#[tokio::test]
async fn an_expired_order_can_be_previewed_and_a_blocked_settlement_is_not_offered() {
    let rig = small(1_000);
    place(&rig, FRONT, 3_770, 3);
    let id = place(&rig, FRONT, 3_000, 1);
    rig.sandbox.mine_at(Timestamp::new(FIRST_DATE.get() + 60)).unwrap();
    let account = rig.call("get_account", json!({ "wallet": ALICE })).await;
    let settle = &account["nextSteps"][0];
    assert!(settle["action"] == "settle" && settle.get("transaction").is_none(), "{account}");
    assert!(account["summary"].as_str().unwrap().contains("stale"));
    let preview = rig.call("preview_order", json!({ "wallet": ALICE, "venue": "futures", "cancels": [id] })).await;
    assert!(preview["summary"].as_str().unwrap().contains("cancelled 1 order"), "{preview}");
}

#[tokio::test]
async fn a_take_profit_does_not_hold_a_close_out_of_the_books_reach() {
    let rig = bare(1_000);
    quote(&rig, FRONT, [(3_770, -10), (3_760, 4), (3_758, 4), (3_756, 4)]);
    place(&rig, FRONT, 3_770, 10);
    place(&rig, FRONT, 4_500, -10);
    send_steps(&rig, ALICE, &rig.call("build_close_tx", json!({ "wallet": ALICE })).await);
    assert_eq!(position(&rig, FRONT), 0);
}

#[tokio::test]
async fn a_closes_deposit_is_enough_where_each_resting_order_rounds() {
    let rig = bare(70);
    quote(&rig, Market::Perps, [(3_770, -10_000_000)]);
    place(&rig, Market::Perps, 3_770, 10_000_000);
    quote(&rig, Market::Perps, [(2_001, 333_399); 31]);
    rig.sandbox.set_price(Price::new(20_010_000)).unwrap();
    let built = rig.call("build_close_tx", json!({ "wallet": ALICE })).await;
    send_steps(&rig, ALICE, &built);
    rig.sandbox.deposit(ALICE, Usdc::new(int(&built["depositNeeded"]))).unwrap();
    send_steps(&rig, ALICE, &rig.call("build_close_tx", json!({ "wallet": ALICE })).await);
    assert_eq!(position(&rig, Market::Perps), 0);
}

#[tokio::test]
async fn each_open_position_gets_its_own_reason() {
    let rig = bare(70);
    quote(&rig, FRONT, [(3_770, -10)]);
    quote(&rig, SECOND, [(3_770, -1)]);
    place(&rig, FRONT, 3_770, 10);
    place(&rig, SECOND, 3_770, 1);
    quote(&rig, FRONT, [(2_000, 10)]);
    let built = rig.call("build_close_tx", json!({ "wallet": ALICE, "slippageBps": 5_000 })).await;
    let reasons: Vec<_> = list(&built["unclosed"]).iter().map(|left| left["reason"].as_str().unwrap()).collect();
    assert!(reasons[0].starts_with("margin") && reasons[1].starts_with("the book"), "{built}");
}

#[tokio::test]
async fn a_mistyped_date_or_a_tiny_share_does_not_pass_for_done() {
    let rig = small(1_000);
    place(&rig, FRONT, 3_770, 1);
    for tool in ["build_close_tx", "build_cancel_tx"] {
        let error = rig.call_err(tool, json!({ "wallet": ALICE, "expirationAt": FIRST_DATE.get() + 5 })).await;
        assert!(error.cause.contains(&FIRST_DATE.date()), "{error}");
    }
    let half = rig.call("build_close_tx", on(FRONT, json!({ "fractionBps": 5_000 }))).await;
    assert!(warns(&half, "less than the smallest order"), "{half}");
}

#[tokio::test]
async fn a_hypothetical_trades_top_up_covers_a_fee_above_the_balance() {
    let (rig, orders) = (small(1), json!([{ "venue": "perps", "quantity": "1000000000" }]));
    let stress = rig.call("stress_account", json!({ "wallet": ALICE, "priceMovesBps": [0], "orders": orders })).await;
    let fee = 3_766_000 * i128::from(rig.sandbox.exchange().unwrap().fees(Venue::Perps).taker_bps);
    assert_eq!(int(&stress["scenarios"][0]["topUp"]), 3_766_000_000 + fee - 1_000_000);
}

#[tokio::test]
async fn a_close_into_a_stray_bid_is_questioned_and_a_fair_one_is_not() {
    for (bid, is_poor) in [(3_100, true), (3_760, false), (4_500, false)] {
        let rig = bare(1_000);
        quote(&rig, FRONT, [(3_770, -10)]);
        place(&rig, FRONT, 3_770, 10);
        quote(&rig, FRONT, [(bid, 10)]);
        let built = rig.call("build_close_tx", json!({ "wallet": ALICE, "slippageBps": 2_000 })).await;
        assert_eq!(warns(&built, "poor price"), is_poor, "{built}");
    }
}

#[tokio::test]
async fn a_close_says_when_it_only_cancels_or_finds_no_bids() {
    let (rig, alice) = (bare(1_000), json!({ "wallet": ALICE }));
    place(&rig, FRONT, 3_770, 10);
    assert!(says(&rig.call("build_close_tx", alice.clone()).await, "no position to close"));
    quote(&rig, FRONT, [(3_770, -10)]);
    let built = rig.call("build_close_tx", alice).await;
    assert!(says(&built, "no bids") && !says(&built, "slippage"), "{built}");
}

#[tokio::test]
async fn a_settlement_that_would_sink_a_healthy_account_is_pointed_out() {
    let (rig, alice) = (bare(200), json!({ "wallet": ALICE }));
    quote(&rig, FRONT, [(3_760, 10)]);
    quote(&rig, Market::Perps, [(3_770, -10_000_000)]);
    place(&rig, FRONT, 3_760, -10);
    place(&rig, Market::Perps, 3_770, 10_000_000);
    rig.sandbox.mine_at(Timestamp::new(FIRST_DATE.get() + 60)).unwrap();
    rig.sandbox.set_price(Price::new(38_000_000)).unwrap();
    assert!(!warns(&rig.call("get_account", alice.clone()).await, "Anyone may settle"));

    rig.sandbox.set_price(Price::new(70_000_000)).unwrap();
    let account = rig.call("get_account", alice.clone()).await;
    let built = rig.call("build_close_tx", alice.clone()).await;
    let receipt = send(&rig, ALICE, &built["steps"][0]).unwrap();
    let owed = rig.sandbox.exchange().unwrap().account(ALICE).debt;
    let debt = owed.dollars();
    assert_eq!(account["liquidatable"], false);
    for result in [account, built] {
        assert!(
            warns(&result, &format!("{} of the loss", owed.dollars_rounded_up()))
                && warns(&result, "can be liquidated"),
            "{result}"
        );
    }
    assert!(says(&rig.call("get_account", alice).await, &format!("{debt} of debt")));
    let settled = rig.call("get_transaction", json!({ "hash": receipt.hash })).await;
    assert!(says(&settled, &format!("could not pay {debt}")), "{settled}");
    let trades = rig.call("get_trades", json!({ "wallet": ALICE, "venue": "futures" })).await;
    assert!(says(&trades, "a settlement of 10"), "{trades}");
}

#[tokio::test]
async fn an_ioc_says_what_it_would_leave_unfilled() {
    let rig = bare(1_000);
    quote(&rig, FRONT, [(3_760, 10)]);
    assert!(says(&rig.call("preview_order", on(FRONT, json!({ "quantity": -15 }))).await, "other 5 would not fill"));
    for whole in [json!({ "quantity": -10 }), json!({ "quantity": -15, "price": "37600000" })] {
        assert!(!says(&rig.call("preview_order", on(FRONT, whole)).await, "not fill"));
    }
}

#[tokio::test]
async fn an_order_that_lacks_both_liquidity_and_margin_still_gets_a_fix() {
    let rig = small(30);
    let asked = json!({ "quantity": 20, "price": "37000000", "timeInForce": "IOC" });
    let preview = rig.call("preview_order", on(FRONT, asked)).await;
    assert_eq!(rules(&preview), ["TimeInForceNotFilled", "InsufficientMarginBalance"]);
    assert_eq!((&preview["fixes"][0]["timeInForce"], &preview["fixes"][0]["quantity"]), (&json!("GTC"), &json!("5")));
    place(&rig, FRONT, 3_700, 5);
}

#[tokio::test]
async fn a_quote_and_a_batch_get_fixes_too() {
    let rig = small(1_000);
    let too_large = json!({ "wallet": null, "quantity": 40, "price": "37700000", "timeInForce": "FOK" });
    assert_eq!(rig.call("preview_order", on(FRONT, too_large)).await["fixes"][0]["quantity"], "30");
    let batch =
        json!({ "cancels": [place(&rig, FRONT, 3_700, 1)], "orders": [{ "price": "37015000", "quantity": 1 }] });
    assert_eq!(rig.call("preview_order", on(FRONT, batch)).await["fixes"][0]["price"], "37010000");
}

#[tokio::test]
async fn an_empty_wallet_is_given_no_advice_that_it_cannot_follow() {
    let (rig, wallet) = (bare(1), alloy_primitives::Address::repeat_byte(0x12));
    let deposit = rig.call_err("build_deposit_tx", json!({ "wallet": wallet, "amount": "1000000" })).await;
    assert!(!deposit.fix.contains("or less"), "{deposit}");
    let withdrawal = rig.call_err("build_withdraw_tx", json!({ "wallet": wallet })).await;
    assert!(withdrawal.fix.contains("holds nothing"), "{withdrawal}");
}
