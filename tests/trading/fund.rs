//! Gains that the insurance fund cannot pay.

use hashpower_core::*;
use hashpower_sandbox::Version;
use serde_json::{Value, json};

use crate::support::Rig;
use crate::world::*;

/// Alice is short 2,000 futures at $37.66 to the maker, the index is $30, and the fund holds $100.
fn winning_short(version: Version) -> Rig {
    let rig = bare_on(version, 20_000);
    quote(&rig, FRONT, [(3_766, 2_000)]);
    place(&rig, FRONT, 3_766, -2_000);
    rig.sandbox.set_insurance_fund(dollars(100)).unwrap();
    rig.sandbox.set_price(Price::new(30_000_000)).unwrap();
    rig
}

fn buy_back() -> Value {
    on(FRONT, json!({ "quantity": 2_000, "price": "30000000" }))
}

#[tokio::test]
async fn on_6_5_a_gain_beyond_the_fund_is_previewed_as_lost() {
    let rig = winning_short(Version::V6_5);
    quote_from(&rig, 0x50, FRONT, [(3_000, -2_000)]);
    let account = rig.call("get_account", alice()).await;
    let close = rig.call("build_close_tx", alice()).await;
    let preview = rig.call("preview_order", buy_back()).await;
    assert_eq!(int(&account["insuranceFund"]["balance"]), 100_000_000);
    for result in [&account, &close, &preview] {
        assert!(warns(result, "$15,220.00") && warns(result, "insurance fund"), "{result}");
    }
    for result in [&close, &preview] {
        assert!(says(result, "$15,220.00") && int(&result["unpaidGain"]) == 15_220_000_000, "{result}");
    }
    let hash = send(&rig, ALICE, &preview["transaction"]).unwrap().hash;
    assert_eq!((standing(&preview["after"]), &preview["exact"]), (real_standing(&rig, ALICE), &json!(true)));
    assert!(warns(&rig.call("get_transaction", json!({ "hash": hash })).await, "$15,220.00"));
}

#[tokio::test]
async fn a_maker_who_realises_the_loss_pays_for_the_gain() {
    for version in [Version::V6_5, Version::V6_7] {
        let rig = winning_short(version);
        quote(&rig, FRONT, [(3_000, -2_000)]);
        let close = rig.call("build_close_tx", alice()).await;
        let preview = rig.call("preview_order", buy_back()).await;
        send(&rig, ALICE, &preview["transaction"]).unwrap();
        for result in [close, preview] {
            assert_eq!((standing(&result["after"]), warns(&result, "fund")), (real_standing(&rig, ALICE), false));
        }
    }
}

#[tokio::test]
async fn on_6_5_unknown_makers_make_a_doubtful_gain_inexact() {
    let rig = winning_short(Version::V6_5);
    quote(&rig, FRONT, [(3_000, -2_000)]);
    subgraphs_down(&rig);
    let preview = rig.call("preview_order", buy_back()).await;
    assert!(preview["inexactBecause"].to_string().contains("insurance fund"), "{preview}");
}

#[tokio::test]
async fn on_6_7_a_close_that_would_halt_the_vault_says_so_first() {
    let rig = winning_short(Version::V6_7);
    quote_from(&rig, 0x50, FRONT, [(3_000, -2_000)]);
    let close = rig.call("build_close_tx", alice()).await;
    let preview = rig.call("preview_order", buy_back()).await;
    assert!(warns(&rig.call("get_account", alice()).await, "halt"));
    for result in [&close, &preview] {
        assert!(warns(result, "halt") && says(result, "halt"), "{result}");
    }
    send_steps(&rig, ALICE, &close);
    assert!(rig.sandbox.exchange().unwrap().vault.halted);
}

#[tokio::test]
async fn a_matured_gain_is_settled_after_the_losers_who_pay_for_it() {
    for (version, tool) in
        [(Version::V6_5, "get_account"), (Version::V6_5, "build_close_tx"), (Version::V6_7, "build_close_tx")]
    {
        let rig = winning_short(version);
        rig.sandbox.mine_at(Timestamp::new(FIRST_DATE.get() + 60)).unwrap();
        rig.sandbox.set_price(Price::new(30_000_000)).unwrap();
        let before = real_standing(&rig, ALICE)[0];
        let result = rig.call(tool, alice()).await;
        let step = result.pointer("/steps/0").or(result.pointer("/nextSteps/0/transaction")).unwrap();
        send(&rig, ALICE, step).unwrap();
        assert_eq!(real_standing(&rig, ALICE)[0] - before, 15_320_000_000, "{result}");
        assert!(!rig.sandbox.exchange().unwrap().vault.halted);
    }
}

#[tokio::test]
async fn a_settlement_that_the_fund_cut_short_reports_what_was_lost() {
    let rig = winning_short(Version::V6_5);
    rig.sandbox.mine_at(Timestamp::new(FIRST_DATE.get() + 60)).unwrap();
    rig.sandbox.set_price(Price::new(30_000_000)).unwrap();
    let hash = rig.sandbox.act(ALICE, &Action::Settle { positions: vec![(ALICE, FIRST_DATE)] }).unwrap().hash;
    let report = rig.call("get_transaction", json!({ "hash": hash })).await;
    assert!(says(&report, "$15,220.00") && int(&report["unpaidGain"]) == 15_220_000_000, "{report}");
}

#[tokio::test]
async fn a_seller_hears_of_a_small_fund_before_selling() {
    for (fund, is_warned) in [(100, true), (1_000_000, false)] {
        let rig = bare_on(Version::V6_5, 20_000);
        rig.sandbox.set_insurance_fund(dollars(fund)).unwrap();
        quote(&rig, FRONT, [(3_766, 2_000)]);
        let preview = rig.call("preview_order", on(FRONT, json!({ "quantity": -2_000 }))).await;
        assert_eq!(warns(&preview, "insurance fund"), is_warned, "{preview}");
    }
}

#[tokio::test]
async fn the_statistics_give_the_vaults_fund_for_the_subgraphs_empty_pool() {
    let rig = small(1);
    rig.sandbox.set_insurance_fund(dollars(1_234)).unwrap();
    let stats = rig.call("get_market_stats", json!({})).await;
    assert_eq!(stats["perps"]["reservePoolBalance"], "1234000000");
    assert_eq!(stats["insuranceFund"]["balance"], "1234000000");
    assert!(stats["note"].as_str().unwrap().contains("reservePoolBalance"));
}
