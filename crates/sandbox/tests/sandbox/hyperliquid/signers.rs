//! Signatures, nonces, expiry and API wallets.

use super::*;
use crate::support::{BOB, CAROL};

fn selling() -> Action {
    placing(named(limit("-0.01", "99000", Tif::Ioc), 1))
}

#[tokio::test]
async fn only_what_an_approved_key_signed_for_the_testnet_acts() {
    let sandbox = sandbox();
    let alice = Trader::funded(&sandbox, ALICE, "10000");
    let signed = |network| alice.sign(alice.request(selling()), network);
    let stranger = Trader::of(&sandbox, BOB);
    for body in [
        signed(Network::Mainnet),
        signed(Network::Testnet).replace("0.01", "0.02"),
        stranger.sign(stranger.request(selling()), Network::Testnet),
    ] {
        assert_eq!(refused(send(&sandbox, &body).await).reason, Reason::UnknownSigner);
    }
    assert_eq!(alice.fills(), []);
    assert_eq!(alice.ask(info::role(alice.key.address())), Role::Agent(ALICE));
    assert_eq!(sandbox.hyperliquid().account(alice.key.address()).unwrap().equity, Usdc::ZERO);
}

#[tokio::test]
async fn the_same_bytes_act_once_but_the_same_client_id_acts_again() {
    let sandbox = sandbox();
    let alice = Trader::funded(&sandbox, ALICE, "10000");
    let request = alice.request(selling());
    assert!(matches!(alice.send(request.clone()).await, Status::Filled { .. }));
    assert_eq!(refused(alice.send(request).await).reason, Reason::Nonce);
    assert_eq!(alice.read().size(), of("-0.01"));
    alice.act(selling()).await;
    assert_eq!(alice.read().size(), of("-0.02"));
}

#[tokio::test]
async fn nonces_are_a_set_of_the_highest_hundred_within_a_window() {
    let sandbox = sandbox();
    let alice = Trader::funded(&sandbox, ALICE, "10000");
    let now = alice.now().0;
    let is_taken = async |nonce| {
        alice.send(Request { action: Action::Noop, nonce: Millis(nonce), expires_after: None }).await == Status::Success
    };
    assert!(!is_taken(now - 2_000 * DAY).await && !is_taken(now + 1_000 * DAY).await);
    for step in (1..=100).rev() {
        assert!(is_taken(now + 2 * step).await);
    }
    assert!(!is_taken(now + 1).await);
    assert!(is_taken(now + 3).await);
    assert!(!is_taken(now + 2).await);
}

#[tokio::test]
async fn a_request_is_refused_once_its_expiry_has_passed() {
    let sandbox = sandbox();
    let alice = Trader::funded(&sandbox, ALICE, "10000");
    let expiring = || Request { expires_after: Some(alice.now().plus(10_000)), ..alice.request(selling()) };
    let [first, second] = [expiring(), expiring()];
    sandbox.advance(10).unwrap();
    assert!(matches!(alice.send(first).await, Status::Filled { .. }));
    sandbox.advance(1).unwrap();
    assert_eq!(refused(alice.send(second).await).reason, Reason::Expired);
}

#[tokio::test]
async fn an_api_wallet_ends_when_it_expires_or_is_replaced_and_its_nonces_are_forgotten() {
    let sandbox = sandbox();
    let venue = sandbox.hyperliquid();
    let alice = Trader::funded(&sandbox, ALICE, "10000");
    let request = alice.request(Action::Noop);
    assert_eq!(alice.send(request.clone()).await, Status::Success);
    venue.approve(ALICE, CAROL, "test", None).unwrap();
    assert_eq!(refused(alice.act(Action::Noop).await).reason, Reason::UnknownSigner);

    let end = alice.now().plus(1_000 * HOUR);
    venue.approve(ALICE, alice.key.address(), "test", Some(end)).unwrap();
    let listed = ApiWallet { address: alice.key.address(), name: "test".into(), valid_until: Some(end) };
    assert_eq!(alice.ask(info::api_wallets(ALICE)), [listed]);
    assert_eq!(alice.send(request).await, Status::Success);
    sandbox.advance(HOUR).unwrap();
    assert_eq!(refused(alice.act(Action::Noop).await).reason, Reason::UnknownSigner);
    assert_eq!(alice.ask(info::api_wallets(ALICE)), []);
}

#[test]
fn an_approval_needs_funds_a_new_key_a_free_name_and_an_end_within_180_days() {
    let sandbox = sandbox();
    let venue = sandbox.hyperliquid();
    let alice = Trader::funded(&sandbox, ALICE, "10000");
    venue.approve(ALICE, Address::repeat_byte(1), "second", None).unwrap();
    venue.approve(ALICE, Address::repeat_byte(2), "third", None).unwrap();
    for (account, key, name, end, words) in [
        (BOB, CAROL, "test", None, "Must deposit"),
        (ALICE, ALICE, "test", None, "existing user"),
        (ALICE, alice.key.address(), "second", None, "already used"),
        (ALICE, CAROL, "fourth", None, "Too many"),
        (ALICE, CAROL, "test", Some(alice.now().plus(181_000 * DAY)), "180 days"),
    ] {
        let refusal = venue.approve(account, key, name, end).unwrap_err().to_string();
        assert!(refusal.contains(words), "{refusal}");
    }
}

#[tokio::test]
async fn an_account_that_only_sends_runs_out_of_requests_but_can_still_cancel() {
    let sandbox = sandbox();
    let alice = Trader::funded(&sandbox, ALICE, "10000");
    let cancels = |count| Action::Cancel { cancels: vec![Cancel { asset: ASSET, oid: Oid(0) }; count] };
    alice.act(cancels(10_000)).await;
    assert_eq!(refused(alice.act(Action::Noop).await).reason, Reason::RateLimited);
    assert_eq!(refused(alice.act(cancels(1)).await).reason, Reason::NotOpen);
    sandbox.advance(10).unwrap();
    assert!(matches!(alice.act(selling()).await, Status::Filled { .. }));
    assert_eq!(alice.act(Action::Noop).await, Status::Success);
}
