//! Dependent network rounds, cold and repeated.

use hashpower_sandbox::{DEMO_WALLET, Version};
use serde_json::json;

use crate::support::{Fault, Rig};
use crate::world::*;

#[tokio::test]
async fn a_cold_call_takes_two_rounds_and_a_repeated_one_takes_one() {
    for scale in [1, 10] {
        let sandbox = seeded(Version::V6_19, scale).sandbox;
        let front = sandbox.exchange().unwrap().open_markets()[0];
        let order = |more| with(on(front, more), json!({ "wallet": DEMO_WALLET }));
        let own = *sandbox.exchange().unwrap().orders_of(DEMO_WALLET).last().unwrap();
        let future = *sandbox.exchange().unwrap().orders_of(DEMO_WALLET).next().unwrap();
        let farther = future.price.slipped(future.quantity.side().opposite(), 100).unwrap();
        let wallet = || json!({ "wallet": DEMO_WALLET });
        for (tool, arguments, cold) in [
            ("preview_order", order(json!({ "quantity": -16 })), 2),
            ("preview_order", order(json!({ "quantity": 900, "price": "39000000" })), 2),
            ("get_account", wallet(), 2),
            ("stress_account", wallet(), 2),
            ("build_cancel_tx", wallet(), 2),
            ("build_withdraw_tx", wallet(), 2),
            (
                "build_modify_tx",
                json!({ "wallet": DEMO_WALLET, "venue": "perps", "orderId": own.id, "quantity": own.quantity.get().signum() }),
                2,
            ),
            (
                "build_modify_tx",
                json!({ "wallet": DEMO_WALLET, "orderId": future.id, "venue": "futures", "price": farther }),
                2,
            ),
            ("build_close_tx", wallet(), 2),
        ] {
            let rig = Rig::on(sandbox.clone());
            rig.host.intercept(|_| Some(Fault::Delay(50)));
            let mut rounds = Vec::new();
            for _ in 0..3 {
                rig.call(tool, arguments.clone()).await;
                rounds.push(rig.host.take_cost().1);
            }
            assert_eq!(rounds, [cold, 1, 1], "{tool} {arguments} at scale {scale}");
        }
    }
}

#[tokio::test]
async fn a_cold_close_asks_for_each_venues_digest_and_the_unlisted_orders_in_its_first_round() {
    let rig = seeded(Version::V6_19, 1);
    rig.call("build_close_tx", json!({ "wallet": DEMO_WALLET })).await;
    let requests = rig.host.take_requests();
    let mut asked: Vec<&str> = requests.iter().filter_map(|seen| seen.subgraph()).collect();
    assert!(requests.iter().all(|seen| seen.is_rpc() || seen.round == 1));
    asked.sort_unstable();
    assert_eq!(asked, ["futures", "futures", "perps"]);
}
