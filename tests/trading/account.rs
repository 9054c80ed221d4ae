use hashpower_core::*;
use hashpower_sandbox::{DEMO_WALLET, Version};
use serde_json::{Value, json};

use crate::support::Fault;
use crate::world::*;

fn actions(account: &Value) -> Vec<&str> {
    list(&account["nextSteps"]).iter().map(|step| step["action"].as_str().unwrap()).collect()
}

#[tokio::test]
async fn the_account_is_the_chains_with_or_without_the_subgraphs() {
    let rig = seeded(Version::V6_19, 1);
    rig.host.intercept(|seen| seen.subgraph().map(|_| Fault::Refuse));
    let alone = rig.call("get_account", json!({ "wallet": DEMO_WALLET })).await;
    rig.host.heal();
    let whole = rig.call("get_account", json!({ "wallet": DEMO_WALLET })).await;
    assert!(warns(&alone, "expired dates") && whole.get("warnings").is_none(), "{whole}");
    assert!(["positions", "orders", "withdrawable"].iter().all(|key| alone[key] == whole[key]));
    let [(guessed, futures), (checked, same_futures)] =
        [&alone, &whole].map(|account| list(&account["largest"]).split_last().unwrap());
    assert_eq!(futures, same_futures);
    // The perpetual's fees round per resting order, which only the subgraph lists.
    assert!(warns(&alone, "largest sizes"));
    for side in ["long", "short"] {
        assert!((int(&guessed[side]["quantity"]) - int(&checked[side]["quantity"])).abs() <= 3, "{guessed} {checked}");
    }

    let exchange = rig.sandbox.exchange().unwrap();
    assert_eq!(standing(&whole), real_standing(&rig, DEMO_WALLET));
    assert_eq!(list(&whole["orders"]).len(), exchange.orders_of(DEMO_WALLET).count());
    let positions = list(&whole["positions"]);
    let net: i128 = positions.iter().map(|held| int(&held["unrealizedPnl"]) - int(&held["pendingFunding"])).sum();
    assert_eq!((positions.len(), int(&whole["balance"]) + net), (3, exchange.equity(DEMO_WALLET).unwrap().get()));
}

#[tokio::test]
async fn a_stale_oracle_leaves_the_figures_at_its_last_price() {
    let rig = small(1_000);
    place(&rig, FRONT, 3_760, -16);
    let fresh = rig.call("get_account", json!({ "wallet": ALICE })).await;
    rig.sandbox.advance(3 * 3_600).unwrap();
    let stale = rig.call("get_account", json!({ "wallet": ALICE })).await;
    assert_eq!((standing(&stale), &stale["positions"]), (standing(&fresh), &fresh["positions"]));
    assert_eq!((&stale["oracleStale"], &stale["exact"], int(&stale["withdrawable"])), (&json!(true), &json!(false), 0));
    assert!(warns(&stale, "3 hours") && list(&stale["largest"]).is_empty(), "{stale}");
}

#[tokio::test]
async fn it_says_what_to_do_next() {
    let rig = small(120);
    let stranger = rig.call("get_account", json!({ "wallet": alloy_primitives::Address::repeat_byte(5) })).await;
    assert_eq!(actions(&stranger), ["fund", "fund"]);

    place(&rig, FRONT, 3_760, -16);
    place(&rig, FRONT, 3_000, 1);
    rig.sandbox.mine_at(Timestamp::new(FIRST_DATE.get() + 60)).unwrap();
    rig.sandbox.set_price(Price::new(40_000_000)).unwrap();
    let account = rig.call("get_account", json!({ "wallet": ALICE })).await;
    assert_eq!(actions(&account), ["deposit", "settle", "cancel"]);
    send(&rig, ALICE, &account["nextSteps"][1]["transaction"]).unwrap();
    assert_eq!(position(&rig, FRONT), 0);
}

#[tokio::test]
async fn a_stress_row_is_what_the_chain_then_asks() {
    let rig = small(300);
    place(&rig, FRONT, 3_760, -30);
    place(&rig, Market::Perps, 3_700, 4_000_000);
    let stress = rig
        .call("stress_account", json!({ "wallet": ALICE, "priceMovesBps": [0, 5_000], "difficultyBps": -500 }))
        .await;
    let row = &stress["scenarios"][1];
    assert_eq!((int(&row["indexPrice"]), &row["liquidatable"]), (59_460_000, &json!(true)));
    assert_eq!(int(&row["pnl"]), -30 * (59_460_000 - 37_660_000));
    rig.sandbox.set_price(Price::new(59_460_000)).unwrap();
    let [balance, initial, maintenance] = real_standing(&rig, ALICE);
    assert_eq!((int(&row["topUp"]), int(&row["topUpToInitial"])), (maintenance - balance, initial - balance));
}

#[tokio::test]
async fn stress_takes_hypothetical_trades_shocks_and_funding() {
    let rig = small(1_000);
    let trade = json!([{ "venue": "perps", "quantity": "-100000000" }]);
    let arguments =
        json!({ "wallet": ALICE, "priceMovesBps": [0], "orders": trade, "mmShockBps": 5_000, "fundingDays": 10 });
    let row = rig.call("stress_account", arguments).await["scenarios"][0].clone();
    // The mid is a cent under the mark, so 100 short contracts pay a dollar a day.
    let funding = int(&row["fundingPaid"]);
    assert!((9_999_990..=10_000_000).contains(&funding), "{row}");
    assert_eq!(int(&row["maintenanceMargin"]), 3_766_000_000 / 2 + funding);
}

#[tokio::test]
async fn stress_warns_of_a_hypothetical_trade_in_the_other_venues_scale() {
    let rig = small(1_000);
    for (quantity, is_slip) in [("-100", true), ("-100000000", false)] {
        let arguments = json!({ "wallet": ALICE, "orders": [{ "venue": "perps", "quantity": quantity }] });
        let stress = rig.call("stress_account", arguments).await;
        assert_eq!(warns(&stress, "1000000 is one contract"), is_slip, "{stress}");
    }
}

#[tokio::test]
async fn it_tells_of_a_past_liquidation_and_of_the_debt_that_it_left() {
    let rig = small(120);
    place(&rig, FRONT, 3_760, -16);
    assert_eq!(rig.call("get_account", alice()).await["liquidations"], json!([]));
    rig.sandbox.set_price(Price::new(60_000_000)).unwrap();
    let liquidation = Action::LiquidatePosition { market: FRONT, user: ALICE, size: Quantity::new(16) };
    let hash = rig.sandbox.act(MAKER, &liquidation).unwrap().hash;

    let account = rig.call("get_account", alice()).await;
    let told = &account["liquidations"][0];
    assert_eq!((&told["transactionHash"], int(&told["closedQuantity"])), (&json!(hash), -16));
    assert!(says(&account, &format!("liquidated on {}", Timestamp::new(START).date())), "{account}");
    assert!(int(&account["debt"]) > 0 && warns(&account, "debt"), "{account}");

    subgraphs_down(&rig);
    let blind = rig.call("get_account", alice()).await;
    assert!(blind["liquidations"].is_null() && warns(&blind, "liquidations"), "{blind}");
}

#[tokio::test]
async fn a_stale_oracle_or_a_halt_is_the_same_retryable_error_from_every_builder() {
    for code in ["oracle_stale", "halted"] {
        let rig = small(1_000);
        let id = place(&rig, FRONT, 3_000, 1);
        if code == "halted" { rig.sandbox.halt(true) } else { rig.sandbox.advance(3 * 3_600) }.unwrap();
        let change = json!({ "orderId": id, "price": "31000000" });
        for (tool, arguments) in [("build_withdraw_tx", json!({})), ("build_modify_tx", change)] {
            let error = rig.call_err(tool, with(alice(), arguments)).await;
            assert_eq!((&*error.code, error.retryable), (code, true), "{tool}");
        }
    }
}

#[tokio::test]
async fn offsetting_positions_are_told_that_funding_can_liquidate_them() {
    let rig = small(1_000);
    place(&rig, FRONT, 3_760, -20);
    place(&rig, Market::Perps, 3_770, 20_000_000);
    let funded = rig.call("get_account", alice()).await;
    assert!(says(&funded, "funding at its cap") && !warns(&funded, "no move in the price"), "{funded}");

    let withdrawal = rig.call("build_withdraw_tx", with(alice(), json!({ "amount": "max" }))).await;
    send_steps(&rig, ALICE, &withdrawal);
    let account = rig.call("get_account", alice()).await;
    for result in [&withdrawal, &account] {
        assert!(warns(result, "no move in the price") && !says(result, "no price liquidates"), "{result}");
    }
    assert_eq!(actions(&account), ["deposit"]);

    rig.sandbox.deposit(ALICE, dollars(20)).unwrap();
    let stress = rig.call("stress_account", alice()).await;
    assert!(says(&stress, "not safe") && says(&stress, "in 2 days"), "{stress}");
}

#[tokio::test]
async fn a_preview_warns_of_an_offset_that_leaves_little_for_funding() {
    let rig = small(1_000);
    place(&rig, FRONT, 3_760, -20);
    place(&rig, Market::Perps, 3_770, 19_000_000);
    let last_leg = order_arguments(ALICE, &intent(Market::Perps, 3_770, 1_000_000));
    assert!(!warns(&rig.call("preview_order", last_leg.clone()).await, "no move in the price"));
    rig.sandbox.act(ALICE, &Action::Withdraw { amount: dollars(970) }).unwrap();
    let preview = rig.call("preview_order", last_leg).await;
    assert!(warns(&preview, "no move in the price"), "{preview}");
}
