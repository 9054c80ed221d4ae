//! What the traces do not cover: permits, the feeds, Multicall3, owner calls and older versions.

use alloy_primitives::{Address, U256};
use alloy_signer::SignerSync;
use alloy_sol_types::{SolCall, SolStruct, eip712_domain};
use hashpower_core::abi::IMulticall3::{self, Call3};
use hashpower_core::abi::{IEngine, IFeed, IPerps, IToken, IVault, IVenue, Permit};
use hashpower_core::{Action, MULTICALL3, OrderId, Price, Quantity, Revert, Usdc, Venue};
use hashpower_sandbox::{CHAIN_ID, Error, HASHPRICE_USD_FEED, Options, Origin, Sandbox, Version};

use crate::rpc::signer;
use crate::support::{ALICE, BOB, CONTRACTS, START, THOUSAND_DOLLARS, data, empty, genesis, view};

fn revert_data(outcome: Result<hashpower_sandbox::Receipt, Error>) -> String {
    let Err(Error::Reverted(revert)) = outcome else { panic!("it did not revert: {outcome:?}") };
    revert.encode().to_string()
}

#[tokio::test]
async fn a_permit_deposits_once() {
    let (sandbox, owner, value) = (empty(), signer().address(), U256::from(400_000_000));
    sandbox.fund(owner, THOUSAND_DOLLARS).unwrap();
    let domain =
        eip712_domain! { name: "USDC Titan", version: "1", chain_id: CHAIN_ID, verifying_contract: CONTRACTS.token, };
    assert_eq!(view(&sandbox, CONTRACTS.token, IToken::DOMAIN_SEPARATORCall).await, Ok(domain.separator()));
    let deadline = START.uint();
    let permit = Permit { owner, spender: CONTRACTS.vault, value, nonce: U256::ZERO, deadline };
    let signature = signer().sign_hash_sync(&permit.eip712_signing_hash(&domain)).unwrap();
    let (v, r, s) = (27 + u8::from(signature.v()), signature.r().into(), signature.s().into());
    let call = IVault::depositForPermitCall { recipient: owner, amount: value, deadline, v, r, s }.abi_encode();

    sandbox.send(owner, CONTRACTS.vault, call.clone()).unwrap();
    assert_eq!(sandbox.exchange().unwrap().account(owner).balance, Usdc::new(400_000_000));
    let left = view(&sandbox, CONTRACTS.token, IToken::balanceOfCall { account: owner }).await;
    assert_eq!(left, Ok(U256::from(600_000_000)));
    let (invalid_signer, expired) = ("0x4b800e46", "0x62791302");
    assert!(revert_data(sandbox.send(owner, CONTRACTS.vault, call.clone())).starts_with(invalid_signer));
    sandbox.advance(1).unwrap();
    assert!(revert_data(sandbox.send(owner, CONTRACTS.vault, call)).starts_with(expired));
}

#[tokio::test]
async fn the_usd_hashprice_is_the_product_of_its_inputs() {
    let sandbox = empty();
    sandbox.set_price(Price::new(41_250_000)).unwrap();
    let answer =
        async |feed| i128::try_from(view(&sandbox, feed, IFeed::latestRoundDataCall).await.unwrap().answer).unwrap();
    let in_bitcoin = answer(view(&sandbox, HASHPRICE_USD_FEED, IFeed::hashpriceOracleCall).await.unwrap()).await;
    let bitcoin = answer(view(&sandbox, HASHPRICE_USD_FEED, IFeed::btcUsdOracleCall).await.unwrap()).await;
    assert_eq!(in_bitcoin, 4_874_399_075_141);
    assert!((answer(HASHPRICE_USD_FEED).await - in_bitcoin * bitcoin / 10_i128.pow(16)).abs() <= 1);
}

#[tokio::test]
async fn a_failed_inner_call_is_undone_and_fails_the_rest_only_if_it_may_not_fail() {
    let sandbox = empty();
    let inner = |target, data: Vec<u8>| Call3 { target, allowFailure: true, callData: data.into() };
    let (five, six) = (U256::from(5), U256::from(6));
    let mut calls = vec![
        inner(CONTRACTS.token, IToken::mintCall { to: MULTICALL3, value: five }.abi_encode()),
        inner(CONTRACTS.token, IToken::approveCall { spender: CONTRACTS.vault, value: six }.abi_encode()),
        inner(CONTRACTS.vault, IVault::depositCall { amount: six }.abi_encode()),
        inner(CONTRACTS.token, IToken::allowanceCall { owner: MULTICALL3, spender: CONTRACTS.vault }.abi_encode()),
    ];
    let results = view(&sandbox, MULTICALL3, IMulticall3::aggregate3Call { calls: calls.clone() }).await.unwrap();
    assert_eq!(results.iter().map(|result| result.success).collect::<Vec<_>>(), [true, true, false, true]);
    assert_eq!(Revert::decode(&results[2].returnData).name(), "ERC20InsufficientBalance");
    assert_eq!(U256::from_be_slice(&results[3].returnData), six);
    calls[2].allowFailure = false;
    let outcome = view(&sandbox, MULTICALL3, IMulticall3::aggregate3Call { calls }).await;
    assert_eq!(outcome.err(), Some(Revert::Message("Multicall3: call failed".into())));
}

#[test]
fn calls_that_share_their_bytes_are_refused() {
    let (sandbox, word) = (empty(), |number: usize| U256::from(number).to_be_bytes_vec());
    let batch = |count: usize| {
        let (selector, offsets) = (IMulticall3::aggregate3Call::SELECTOR.to_vec(), word(32 * count).repeat(count));
        [selector, word(32), word(count), offsets, word(0), word(1), word(96), word(32_000), vec![0; 32_000]].concat()
    };
    assert!(sandbox.send(ALICE, MULTICALL3, batch(1)).is_ok());
    assert!(matches!(sandbox.send(ALICE, MULTICALL3, batch(100)), Err(Error::Reverted(Revert::Empty))));
}

#[test]
fn only_the_owner_sets_fees_and_only_within_bounds() {
    let sandbox = empty();
    let set = |sender, bps| sandbox.send(sender, CONTRACTS.perps, IVenue::setTakerFeeBpsCall { bps }.abi_encode());
    assert!(revert_data(set(BOB, 20)).starts_with("0x118cdaa7"));
    set(genesis().owner, 20).unwrap();
    for bps in [101, 0, i16::MIN] {
        assert!(matches!(set(genesis().owner, bps), Err(Error::Reverted(Revert::InvalidFee))));
    }
    assert_eq!(sandbox.exchange().unwrap().fees(Venue::Perps).taker_bps, 20);
}

#[tokio::test]
async fn an_older_version_lacks_the_newer_views_and_goes_stale_sooner() {
    for (version, name, halted) in [(Version::V6_7, "6.7.0", Ok(false)), (Version::V6_5, "6.5.0", Err(Revert::Empty))] {
        let origin = Origin::Genesis(genesis().into());
        let sandbox = Sandbox::start(Options { origin, version, ..Options::default() }).unwrap();
        assert_eq!(view(&sandbox, CONTRACTS.futures, IVenue::VERSIONCall).await.unwrap(), name);
        assert_eq!(view(&sandbox, CONTRACTS.vault, IVault::haltedCall).await, halted);
        let exposure = view(&sandbox, CONTRACTS.perps, IVenue::getExposureViewCall { user: ALICE }).await;
        assert_eq!(exposure.err(), Some(Revert::Empty));
        sandbox.advance(3_601).unwrap();
        let margin = view(&sandbox, CONTRACTS.engine, IEngine::computePortfolioIMCall { user: Address::ZERO }).await;
        assert_eq!(margin, Err(Revert::OracleStale));
    }
}

fn on(version: Version) -> Sandbox {
    Sandbox::start(Options { origin: Origin::Genesis(Box::new(genesis())), version, ..Options::default() }).unwrap()
}

#[tokio::test]
async fn an_ask_in_the_wrong_scale_is_shown_and_cancelled_where_prices_have_no_cap() {
    let price = U256::from(37_660_000_000_000_000_000_u128);
    let ask = IPerps::createOrderCall { price, quantity: Quantity::new(-1_000_000).int(), timeInForce: 0 }.abi_encode();
    for version in [Version::V6_5, Version::V6_7, Version::V6_8] {
        let sandbox = on(version);
        sandbox.deposit(ALICE, THOUSAND_DOLLARS).unwrap();
        sandbox.send(ALICE, CONTRACTS.perps, ask.clone()).unwrap();
        let id = OrderId::numbered(1);
        let order = view(&sandbox, CONTRACTS.perps, IPerps::getOrderCall { orderId: id.0 }).await.unwrap();
        assert_eq!((order.participant, order.price), (ALICE, price));
        let size = view(&sandbox, CONTRACTS.perps, IPerps::getQuantityAtPriceCall { price, isBid: false }).await;
        assert_eq!(size, Ok(U256::from(1_000_000)));
        let indexed = data(&sandbox, "perps", "{ orders { price } }").await;
        assert_eq!(indexed["orders"][0]["price"], price.to_string());
        sandbox.act(ALICE, &Action::Cancel { venue: Venue::Perps, id }).unwrap();
        assert_eq!(sandbox.exchange().unwrap().orders_of(ALICE).count(), 0);
    }
    let refused = on(Version::V6_19).send(ALICE, CONTRACTS.perps, ask);
    assert_eq!(revert_data(refused), Revert::InvalidPrice.encode().to_string());
}

#[tokio::test]
async fn version_6_8_has_the_newer_trade_check_and_no_exposure_views() {
    let sandbox = on(Version::V6_8);
    assert_eq!(view(&sandbox, CONTRACTS.futures, IVenue::VERSIONCall).await.as_deref(), Ok("6.8.0"));
    assert_eq!(view(&sandbox, CONTRACTS.engine, IEngine::VERSIONCall).await.as_deref(), Ok("2.2.0"));
    assert!(view(&sandbox, CONTRACTS.engine, IEngine::reduceLimitsCall { user: ALICE }).await.is_ok());
    let exposure = view(&sandbox, CONTRACTS.futures, IVenue::getExposureViewCall { user: ALICE }).await;
    assert_eq!(exposure.err(), Some(Revert::Empty));
}
