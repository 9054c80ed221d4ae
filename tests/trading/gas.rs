//! Transactions that would pass every rule of the contracts and not fit in a block.

use hashpower_core::*;
use serde_json::{Value, json};

use crate::support::Rig;
use crate::world::*;

const ONE: i128 = 1_000_000;

/// 200 bids of one contract each, from four makers, at five prices from 37.60 down.
fn small_bids(rig: &Rig, market: Market) {
    for maker in 0x50..0x54 {
        quote_from(rig, maker, market, (0..50).map(|order| (3_760 - order / 10, market.venue().one_contract().get())));
    }
}

fn long_200(market: Market) -> Rig {
    let rig = bare(100_000);
    let size = 200 * market.venue().one_contract().get();
    quote(&rig, market, [(3_770, -size - 1)]);
    place(&rig, market, 3_770, size);
    small_bids(&rig, market);
    rig
}

fn fix_with<'a>(preview: &'a Value, key: &str) -> Option<&'a Value> {
    list(&preview["fixes"]).iter().find(|fix| fix.get(key).is_some())
}

fn resting(rig: &Rig) -> Vec<Order> {
    rig.sandbox.exchange().unwrap().orders_of(ALICE).copied().collect()
}

#[tokio::test]
async fn a_batch_of_70_new_orders_is_refused_and_offered_in_parts() {
    let rig = bare(100_000);
    let orders: Vec<_> = (0..70).map(|step| json!({ "price": (3_700 - step) * 10_000, "quantity": ONE })).collect();
    let preview = rig.call("preview_order", on(Market::Perps, json!({ "orders": orders }))).await;
    assert_eq!((&preview["willSucceed"], rules(&preview)), (&json!(false), vec!["OutOfGas"]));
    assert!(preview["transaction"].is_null() && preview["exact"] == true && says(&preview, "gas"), "{preview}");

    let most = fix_with(&preview, "orderCount").unwrap()["orderCount"].as_u64().unwrap() as usize;
    for (count, passes) in [(most, true), (most + 1, false)] {
        let fewer = rig.call("preview_order", on(Market::Perps, json!({ "orders": orders[..count] }))).await;
        assert_eq!(fewer["willSucceed"], passes, "{count} orders");
    }
    send_steps(&rig, ALICE, fix_with(&preview, "steps").unwrap());
    assert_eq!(resting(&rig).len(), 70);
}

#[tokio::test]
async fn repricing_50_futures_is_split() {
    let rig = bare(100_000);
    let intents = (0..50).map(|step| intent(FRONT, 3_700 - step, 1)).collect();
    rig.sandbox.act(ALICE, &Action::PlaceBatch { venue: Venue::Futures, intents }).unwrap();
    let edit = |order: &Order| json!({ "orderId": order.id, "price": order.price.get() - 1_000_000 });
    let orders: Vec<_> = resting(&rig).iter().map(edit).collect();
    let built = rig.call("build_modify_tx", json!({ "wallet": ALICE, "orders": orders })).await;
    send_steps(&rig, ALICE, &built);
    let prices: Vec<u64> = resting(&rig).iter().map(|order| order.price.get() / 10_000).collect();
    assert_eq!(prices, (0..50).map(|step| 3_600 - step).collect::<Vec<_>>());
    assert_eq!(standing(&built["preview"]["after"]), real_standing(&rig, ALICE));
    assert!(says(&built, "2 transactions"), "{built}");
}

#[tokio::test]
async fn a_close_into_200_small_bids_is_split_with_or_without_the_subgraphs() {
    for (market, has_subgraphs) in [(Market::Perps, true), (FRONT, true), (Market::Perps, false), (FRONT, false)] {
        let rig = long_200(market);
        if !has_subgraphs {
            subgraphs_down(&rig);
        }
        let built = rig.call("build_close_tx", alice()).await;
        send_steps(&rig, ALICE, &built);
        assert_eq!((position(&rig, market), &built["complete"]), (0, &json!(true)));
    }
}

#[tokio::test]
async fn an_all_or_none_order_is_refused_with_the_largest_that_fits() {
    for has_subgraphs in [true, false] {
        let rig = long_200(FRONT);
        if !has_subgraphs {
            subgraphs_down(&rig);
        }
        let order =
            |quantity: &Value| on(FRONT, json!({ "quantity": quantity, "price": "37000000", "timeInForce": "FOK" }));
        let preview = rig.call("preview_order", order(&json!(-200))).await;
        assert_eq!((&preview["willSucceed"], rules(&preview)), (&json!(false), vec!["OutOfGas"]));
        assert_eq!(fix_with(&preview, "steps"), None);
        let largest = &fix_with(&preview, "quantity").unwrap()["quantity"];
        send(&rig, ALICE, &rig.call("preview_order", order(largest)).await["transaction"]).unwrap();
        assert!(position(&rig, FRONT) <= 150, "{largest}");
    }
}

#[tokio::test]
async fn the_cap_is_known_before_the_deposit_that_an_order_needs() {
    let rig = bare(1);
    small_bids(&rig, FRONT);
    let preview = rig.call("preview_order", on(FRONT, json!({ "quantity": -200, "price": "37000000" }))).await;
    assert_eq!(rules(&preview), ["OutOfGas", "InsufficientMarginBalance"]);
    let fix = fix_with(&preview, "deposit").unwrap();
    rig.sandbox.deposit(ALICE, Usdc::new(int(&fix["deposit"]))).unwrap();
    send_steps(&rig, ALICE, fix);
    assert_eq!(position(&rig, FRONT), -200);
}
