//! Contracts 6.5 and 6.7, where a gain depends on the insurance fund and a price has no cap.

use alloy_primitives::{Address, U256};
use hashpower_core::{Action, Contracts, Intent, Market, TimeInForce, Usdc};
use hashpower_sandbox::{Options, Sandbox, Version};
use serde_json::json;

use crate::rig::*;

/// Of 2,000 futures sold at $37.66, with the mark at $30.
const GAIN: i128 = 15_320;
const LOSER: Address = Address::repeat_byte(0x55);

fn exchange_of(version: Version) -> Sandbox {
    exchange_with(Options { version, ..Options::default() })
}

/// Short 2,000 futures at $37.66 against `LOSER`, who has this much collateral. The fund holds $100.
fn short_2000(version: Version, losers_collateral: i128) -> (Desk, Market) {
    let desk = Desk::funded(exchange_of(version), 20_000);
    let future = desk.future(0);
    desk.set_mark(3_766);
    desk.sandbox.deposit(LOSER, usdc(losers_collateral)).unwrap();
    trades_elsewhere(&desk.sandbox, LOSER, future, 2_000, 3_766);
    trades_elsewhere(&desk.sandbox, desk.wallet, future, -2_000, 3_766);
    desk.sandbox.set_insurance_fund(usdc(100)).unwrap();
    (desk, future)
}

/// Asks to close at $30. Returns the client, waiting for its user, and the question.
fn ask_to_close(desk: &Desk, future: Market) -> (Client, Question) {
    desk.set_mark(3_000);
    desk.other_trades(future, -2_000, 3_000);
    desk.set("confirm", "\"ask\"");
    let mut client = Client::start_with_user(desk.command());
    client.begin("close_position", json!({}));
    let question = client.question();
    (client, question)
}

#[test]
fn on_6_5_the_owner_hears_before_a_close_that_most_of_its_gain_will_be_lost() {
    let (desk, future) = short_2000(Version::V6_5, 100_000);
    let (mut client, question) = ask_to_close(&desk, future);
    assert!(question.text.contains("insurance fund") && question.text.contains("$15,"), "{}", question.text);
    client.confirm(question);
    let result = client.finish().unwrap();
    assert!(says(&result["summary"], "insurance fund"), "{}", result["summary"]);
    assert_eq!(desk.collateral(), Usdc::new(19_964_680_000));
}

#[test]
fn on_6_7_the_owner_hears_before_a_close_that_it_will_halt_the_vault() {
    let (desk, future) = short_2000(Version::V6_7, 100_000);
    let (mut client, question) = ask_to_close(&desk, future);
    assert!(question.text.contains("halt"), "{}", question.text);
    client.confirm(question);
    client.finish().unwrap();
    assert!(desk.sandbox.exchange().unwrap().vault.halted);
}

#[test]
fn a_close_that_the_fund_covers_carries_no_warning() {
    for version in [Version::V6_5, Version::V6_7] {
        let (desk, future) = short_2000(version, 100_000);
        desk.sandbox.set_insurance_fund(usdc(20_000)).unwrap();
        let (_client, question) = ask_to_close(&desk, future);
        assert!(!question.text.contains("halt") && !question.text.contains("insurance fund"), "{}", question.text);
    }
}

/// Lets the future mature at $30, and returns the collateral that payment in full would leave.
fn mature(desk: &Desk) -> Usdc {
    desk.sandbox.advance(10 * DAY + 60).unwrap();
    desk.set_mark(3_000);
    desk.collateral().checked_add(usdc(GAIN)).unwrap()
}

#[test]
fn the_watcher_settles_the_loser_first_and_is_paid_in_full() {
    for version in [Version::V6_5, Version::V6_7] {
        let (desk, future) = short_2000(version, 100_000);
        let in_full = mature(&desk);
        let _watcher = desk.spawn_watcher();
        desk.until("it is settled", || desk.is_flat(future));
        assert_eq!((desk.collateral(), desk.sandbox.exchange().unwrap().vault.halted), (in_full, false), "{version:?}");
    }
}

#[test]
fn when_the_loser_cannot_pay_the_price_is_fixed_and_payment_waits_for_the_fund() {
    let (desk, future) = short_2000(Version::V6_5, 12_000);
    let in_full = mature(&desk);
    let _watcher = desk.watch();
    assert_eq!(desk.position(future), -2_000, "{}", desk.latest_events());
    desk.reported("settlement_price");
    assert!(desk.reported("settlement_waiting").contains("fund"));

    desk.set_mark(3_500);
    desk.sandbox.set_insurance_fund(usdc(50_000)).unwrap();
    desk.until("it is settled", || desk.is_flat(future));
    assert_eq!(desk.collateral(), in_full);
}

#[test]
fn when_someone_else_settles_the_wallet_the_watcher_reports_what_arrived() {
    let (desk, future) = short_2000(Version::V6_5, 100_000);
    let before = desk.collateral();
    mature(&desk);
    let settle =
        |wallet| desk.sandbox.act(OTHER, &Action::Settle { positions: vec![(wallet, future.expiry().unwrap())] });
    settle(LOSER).unwrap();
    desk.sandbox.set_insurance_fund(usdc(100)).unwrap();
    let _watcher = desk.watch();
    assert_eq!(desk.position(future), -2_000, "{}", desk.latest_events());
    desk.reported("settlement_waiting");

    let earlier = desk.journal().events().len();
    settle(desk.wallet).unwrap();
    assert_eq!(desk.collateral(), before.checked_add(usdc(100)).unwrap());
    let names_it = || desk.journal().events().iter().skip(earlier).any(|event| event.message.contains("$20,024.68"));
    desk.until("it gives the balance with the $100 that arrived", names_it);
}

/// Rests the wallet's ask at $37.66 with 18 decimals, as a script with the wrong scale would.
fn rest_a_misscaled_ask(desk: &Desk, market: Market) {
    let intent =
        Intent { market, price: price(3_766), quantity: contracts(market, -1), time_in_force: TimeInForce::Gtc };
    let action = Action::Place(intent);
    let mut data = action.calldata(&Contracts::TESTNET).to_vec();
    let word = data[4..].chunks_mut(32).find(|word| U256::from_be_slice(word) == U256::from(37_660_000)).unwrap();
    word.copy_from_slice(&U256::from(37_660_000_000_000_000_000_u128).to_be_bytes::<32>());
    desk.sandbox.send(desk.wallet, action.to(&Contracts::TESTNET), data).unwrap();
}

#[test]
fn an_own_ask_at_a_price_with_18_decimals_can_be_seen_and_cancelled() {
    for version in [Version::V6_5, Version::V6_7] {
        let desk = Desk::funded(exchange_of(version), 1_000);
        rest_a_misscaled_ask(&desk, PERPS);
        rest_a_misscaled_ask(&desk, desk.future(0));
        let mut client = desk.client();
        let account = client.ok("get_account", json!({ "wallet": desk.wallet }));
        assert_eq!(account["orders"].as_array().unwrap().len(), 2);
        client.ok("cancel_orders", json!({}));
        assert_eq!(desk.orders(), []);
    }
}

#[test]
fn an_own_ask_at_a_price_with_18_decimals_does_not_blind_the_watcher() {
    let desk = Desk::funded(exchange_of(Version::V6_5), 1_000);
    desk.hold(PERPS, 5, 4_000);
    let _watcher = desk.protect(PERPS, 3_800);
    rest_a_misscaled_ask(&desk, PERPS);
    desk.other_trades(PERPS, 5, 3_790);
    desk.set_mark(3_800);
    desk.expect_prompt_close(PERPS);
}
