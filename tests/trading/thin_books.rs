//! Stray quotes, full books, and levels that the wallet shares with others.

use hashpower_core::*;
use hashpower_mcp::read::{Markets, Request, Sweep};
use hashpower_sandbox::{Options, Origin, Sandbox, Version};
use serde_json::{Value, json};

use crate::support::Rig;
use crate::world::*;

/// Sends the previewed order, and checks that the preview told what it then did.
async fn assert_foretold(rig: &Rig, market: Market, order: Value) -> Value {
    let preview = rig.call("preview_order", on(market, order)).await;
    let before = position(rig, market);
    send(rig, ALICE, &preview["transaction"]).unwrap();
    assert_eq!(int(&preview["filledQuantity"]), position(rig, market) - before, "{preview}");
    preview
}

#[tokio::test]
async fn the_wallets_place_in_a_queue_is_known_without_the_subgraph() {
    for (ahead, behind) in [(0, 60), (10, 50), (60, 0)] {
        for market in [FRONT, Market::Perps] {
            let rig = bare(10_000);
            let one = market.venue().one_contract().get();
            let others = |size: i128| (size > 0).then(|| quote(&rig, market, [(3_760, size * one)]));
            others(ahead);
            place(&rig, market, 3_760, 40 * one);
            others(behind);
            subgraphs_down(&rig);
            let preview = assert_foretold(&rig, market, json!({ "quantity": -40 * one, "price": "37600000" })).await;
            assert_eq!(preview["exact"], true, "{preview}");
        }
    }
}

#[tokio::test]
async fn an_old_order_is_known_to_be_first_however_many_came_after() {
    for is_first in [true, false] {
        let rig = bare(10_000);
        if !is_first {
            quote(&rig, FRONT, [(3_760, 10)]);
        }
        place(&rig, FRONT, 3_760, 40);
        for maker in 0x50..0x53 {
            quote_from(&rig, maker, SECOND, [(3_000, 1); 100]);
        }
        quote(&rig, FRONT, [(3_760, 60)]);
        subgraphs_down(&rig);
        let order = json!({ "quantity": -40, "price": "37600000" });
        if is_first {
            assert_eq!(assert_foretold(&rig, FRONT, order).await["exact"], true);
        } else {
            let preview = rig.call("preview_order", on(FRONT, order)).await;
            assert!(preview["exact"] == false && says(&preview, "own order"), "{preview}");
        }
    }
}

#[tokio::test]
async fn a_stray_quote_does_not_set_the_default_limit() {
    let rig = bare(1_000);
    quote(&rig, FRONT, [(3_770, -10)]);
    place(&rig, FRONT, 3_770, 10);
    quote(&rig, FRONT, [(500, 10)]);
    let sale = rig.call("preview_order", on(FRONT, json!({ "quantity": -10 }))).await;
    assert_eq!((&sale["willSucceed"], rules(&sale)), (&json!(false), vec!["TimeInForceNotFilled"]));
    let close = rig.call("build_close_tx", alice()).await;
    assert_eq!((&close["complete"], list(&close["steps"]).len()), (&json!(false), 0));

    // Whoever means it can still sell there, with the allowance that the result names.
    assert!(says(&close, "$5.00") && says(&close, "slippageBps"), "{close}");
    let meant = json!({ "wallet": ALICE, "slippageBps": close["unclosed"][0]["slippageBpsNeeded"] });
    send_steps(&rig, ALICE, &rig.call("build_close_tx", meant).await);
    assert_eq!(position(&rig, FRONT), 0);
}

#[tokio::test]
async fn the_largest_size_allows_for_a_side_with_no_room_for_another_price() {
    let rig = bare(10_000);
    quote(&rig, FRONT, [(3_770, -7)]);
    quote_from(&rig, 0x50, FRONT, (0..100).map(|step| (3_700 - step, 1)));
    quote_from(&rig, 0x51, FRONT, (100..200).map(|step| (3_700 - step, 1)));
    let account = rig.call("get_account", alice()).await;
    assert_eq!(account["largest"][0]["long"], json!({ "price": "37700000", "quantity": "7" }));
}

#[tokio::test]
async fn every_refused_ioc_and_fok_gets_a_fix_that_passes() {
    let order = |cents: u64, quantity: i128, kind: &str| json!({ "price": cents * 10_000, "quantity": quantity, "timeInForce": kind });
    let cases = [
        (Usdc::new(1), order(3_700, 20, "IOC")),
        (Usdc::new(1), order(3_770, 50, "FOK")),
        (dollars(1_000), with(order(3_770, 5, "IOC"), json!({ "postOnly": true }))),
    ];
    for (collateral, asked) in cases {
        let rig = small(1);
        rig.sandbox.act(ALICE, &Action::Withdraw { amount: dollars(1) }).unwrap();
        rig.sandbox.deposit(ALICE, collateral).unwrap();
        let preview = rig.call("preview_order", on(FRONT, asked.clone())).await;
        let Some(fix) = list(&preview["fixes"]).first() else { panic!("{asked} has no fix") };
        if let Some(deposit) = fix.get("deposit") {
            rig.sandbox.deposit(ALICE, Usdc::new(int(deposit))).unwrap();
        }
        let mut changed = asked;
        for key in ["price", "quantity", "timeInForce"].into_iter().filter(|key| fix.get(key).is_some()) {
            changed[key] = fix[key].clone();
        }
        assert_eq!(rig.call("preview_order", on(FRONT, changed)).await["willSucceed"], true, "{fix}");
    }
}

#[tokio::test]
async fn a_batch_whose_fok_cannot_fill_gets_a_fix() {
    let rig = small(10_000);
    let orders =
        json!([{ "price": "37700000", "quantity": 50, "timeInForce": "FOK" }, { "price": "37000000", "quantity": 1 }]);
    let preview = rig.call("preview_order", on(FRONT, json!({ "orders": orders }))).await;
    send_steps(&rig, ALICE, &preview["fixes"][0]);
    assert_eq!(position(&rig, FRONT), 30);
}

#[tokio::test]
async fn a_round_trip_on_the_thin_market_is_exact_under_default_settings() {
    for version in [Version::V6_5, Version::V6_19] {
        let options =
            Options { origin: Origin::Thin { seed: 1 }, version, frozen: true, flow: Some(0), ..Options::default() };
        let rig = Rig::on(Sandbox::start(options).unwrap());
        rig.sandbox.deposit(ALICE, dollars(2_000)).unwrap();
        let front = rig.sandbox.exchange().unwrap().open_markets()[0];
        for market in [front, Market::Perps] {
            let order = json!({ "quantity": -20 * market.venue().one_contract().get() });
            let preview = assert_foretold(&rig, market, order).await;
            assert_eq!((standing(&preview["after"]), &preview["exact"]), (real_standing(&rig, ALICE), &json!(true)));
        }
        let close = rig.call("build_close_tx", alice()).await;
        send_steps(&rig, ALICE, &close);
        assert_eq!((standing(&close["after"]), &close["complete"]), (real_standing(&rig, ALICE), &json!(true)));
    }
}

#[tokio::test]
async fn a_sweep_that_asks_no_subgraph_for_its_queue_still_finds_the_wallets_place() {
    let rig = bare(10_000);
    place(&rig, FRONT, 3_760, 40);
    quote(&rig, FRONT, [(3_760, 60)]);
    let sale = intent(FRONT, 3_760, -40);
    let sweep = Sweep { markets: Markets::Open(plan::Scope::Market(FRONT), Side::Sell), ..Sweep::of(&sale) };
    let portfolio = Request { sweeps: vec![sweep], ..Request::wallet(ALICE) }.load(&rig.context()).await.unwrap();
    let run = portfolio.exchange.attempt(ALICE, &Action::Place(sale));
    assert_eq!((&run.verdict, run.matches().count()), (&Ok(()), 0));
}
