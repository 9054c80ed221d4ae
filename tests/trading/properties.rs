//! The tools' advice on seeded random accounts, checked by sending it.

use hashpower_core::*;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use crate::support::Rig;
use crate::world::*;

#[derive(Clone, Debug)]
struct History {
    collateral: i128,
    orders: Vec<Intent>,
    hours: u64,
    cents: u64,
}

fn any_intent(most_contracts: i128) -> impl Strategy<Value = Intent> {
    let size = (most_contracts * 100_000..most_contracts * 1_000_000, any::<bool>());
    (0..3_usize, 3_745..3_785_u64, size, 0..5_u8).prop_map(|(market, cents, (size, buys), code)| {
        let market = [Market::Perps, FRONT, SECOND][market];
        let size = size * market.venue().one_contract().get() / 1_000_000;
        let time_in_force = TimeInForce::from_code(code).unwrap_or_default();
        Intent { time_in_force, ..intent(market, cents, if buys { size } else { -size }) }
    })
}

fn any_history() -> impl Strategy<Value = History> {
    (60..400_i128, prop::collection::vec(any_intent(15), 2..9), 0..72_u64, 3_400..4_200_u64)
        .prop_map(|(collateral, orders, hours, cents)| History { collateral, orders, hours, cents })
}

impl History {
    fn play(&self) -> Rig {
        let rig = small(self.collateral);
        for intent in &self.orders {
            // A refused order is part of the history too.
            rig.sandbox.act(ALICE, &Action::Place(*intent)).ok();
        }
        rig.sandbox.advance(self.hours * 3_600).unwrap();
        rig.sandbox.set_price(Price::new(self.cents * 10_000)).unwrap();
        rig
    }
}

fn run(test: impl Future<Output = ()>) {
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(test);
}

fn passes(rig: &Rig, action: &Action) -> bool {
    rig.sandbox.exchange().unwrap().attempt(ALICE, action).verdict.is_ok()
}

/// Does what a fix says, with `less` taken off its deposit, and sends the order.
fn follow(rig: &Rig, mut intent: Intent, fix: &Value, less: i128) -> bool {
    if let Some(deposit) = fix.get("deposit") {
        rig.sandbox.deposit(ALICE, Usdc::new(int(deposit) - less)).unwrap();
    }
    for id in fix["cancel"]["orderIds"].as_array().into_iter().flatten() {
        let (venue, id) = serde_json::from_value(json!([fix["cancel"]["venue"], id])).unwrap();
        rig.sandbox.act(ALICE, &Action::Cancel { venue, id }).unwrap();
    }
    intent.price = fix.get("price").map_or(intent.price, |price| int(price).try_into().unwrap());
    intent.quantity = fix.get("quantity").map_or(intent.quantity, |quantity| Quantity::new(int(quantity)));
    intent.time_in_force = serde_json::from_value(fix["timeInForce"].clone()).unwrap_or(intent.time_in_force);
    rig.sandbox.act(ALICE, &Action::Place(intent)).is_ok()
}

proptest! {
    #![proptest_config(Config { cases: 24, max_shrink_iters: 0, rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..Config::default() })]

    #[test]
    fn each_fix_passes_when_sent_and_one_unit_beyond_it_fails(history in any_history(), wanted in any_intent(120)) {
        run(async {
            let rig = history.play();
            let preview = rig.call("preview_order", order_arguments(ALICE, &wanted)).await;
            assert_eq!(preview["willSucceed"], passes(&rig, &Action::Place(wanted)));
            assert!(preview["revert"] != "InsufficientMarginBalance" || !list(&preview["fixes"]).is_empty());
            for fix in list(&preview["fixes"]) {
                assert!(follow(&history.play(), wanted, fix, 0), "{fix}");
                assert!(fix.get("deposit").is_none() || !follow(&history.play(), wanted, fix, 1), "{fix}");
                if let Some(largest) = fix.get("quantity").map(int) {
                    let more = with(fix.clone(), json!({ "quantity": Quantity::new(largest + largest.signum()) }));
                    assert!(!follow(&history.play(), wanted, &more, 0), "{fix}");
                }
            }
        });
    }

    #[test]
    fn the_accounts_limits_are_exact(history in any_history()) {
        run(async {
            let rig = history.play();
            let account = rig.call("get_account", json!({ "wallet": ALICE })).await;
            for row in list(&account["largest"]) {
                let market = row.get("expirationAt").map_or(Market::Perps, |date| Market::Futures(int(date).try_into().unwrap()));
                for (size, step) in [(&row["long"], 1), (&row["short"], -1)] {
                    let order = |quantity| Action::Place(intent(market, (int(&size["price"]) / 10_000) as u64, quantity));
                    let largest = int(&size["quantity"]);
                    assert!((largest == 0 || passes(&rig, &order(largest))) && !passes(&rig, &order(largest + step)), "{row}");
                }
            }
            let most = int(&account["withdrawable"]);
            assert!(!passes(&rig, &Action::Withdraw { amount: Usdc::new(most + 1) }));
            let healthy_at = |price: i128| {
                rig.sandbox.set_price(price.try_into().unwrap()).unwrap();
                rig.sandbox.exchange().unwrap().is_healthy(ALICE).unwrap()
            };
            for (key, inward) in [("liquidationPriceBelow", 10_000), ("liquidationPriceAbove", -10_000)] {
                if account["liquidatable"] == false && !account[key].is_null() {
                    let edge = int(&account[key]);
                    assert!(healthy_at(edge + inward) && !healthy_at(edge), "{key}: {account}");
                }
            }
            healthy_at(int(&account["indexPrice"]));
            match rig.try_call("build_withdraw_tx", json!({ "wallet": ALICE, "amount": "max" })).await {
                Ok(built) => {
                    assert_eq!(int(&built["amount"]), most);
                    send_steps(&rig, ALICE, &built);
                }
                Err(error) => assert_eq!((most, &*error.code), (0, "would_revert")),
            }
        });
    }

    #[test]
    fn a_close_leaves_the_account_flat_or_names_a_deposit_that_does(history in any_history(), drain: bool) {
        run(async {
            let rig = history.play();
            let free = rig.sandbox.exchange().unwrap().withdrawable(ALICE).unwrap();
            if drain && !free.is_zero() {
                rig.sandbox.act(ALICE, &Action::Withdraw { amount: free }).unwrap();
            }
            // A history moves the mark by up to 12% and leaves the books where they were.
            let close = json!({ "wallet": ALICE, "slippageBps": 1_500 });
            let mut built = rig.call("build_close_tx", close.clone()).await;
            send_steps(&rig, ALICE, &built);
            if built["complete"] == false {
                rig.sandbox.deposit(ALICE, Usdc::new(int(&built["depositNeeded"]))).unwrap();
                built = rig.call("build_close_tx", close).await;
                send_steps(&rig, ALICE, &built);
            }
            assert_eq!(rig.sandbox.exchange().unwrap().account(ALICE).holdings().count(), 0, "{built}");
        });
    }
}
