//! `get_transaction`.

use alloy_primitives::{Address, B256, U64, U256};
use alloy_sol_types::{SolEvent, sol};
use hashpower_core::*;
use hashpower_mcp::upstream::Sharing;
use serde_json::{Value, json};

use crate::support::{Fault, Rig};
use crate::world::*;

const RELAYER: Address = Address::repeat_byte(0x99);

sol! {
    event ExecutionFailure(bytes32 indexed txHash, uint256 payment);
    event UserOperationEvent(
        bytes32 indexed userOpHash, address indexed sender, address indexed paymaster,
        uint256 nonce, bool success, uint256 actualGasCost, uint256 actualGasUsed
    );
}

async fn send_with_gas(rig: &Rig, action: &Action, gas: u64) -> B256 {
    let contracts = Contracts::TESTNET;
    let transaction = json!({ "from": ALICE, "to": action.to(&contracts), "data": action.calldata(&contracts), "gas": U64::from(gas) });
    rig.context().rpc("eth_sendTransaction", [transaction], Sharing::Fresh).await.unwrap()
}

fn edit_receipt(rig: &Rig, edit: impl Fn(&mut Value) + Clone + Send + Sync + 'static) {
    rig.host.intercept(move |seen| {
        let edit = edit.clone();
        (seen.body["method"] == "eth_getTransactionReceipt")
            .then(|| Fault::edit_json(move |reply| edit(&mut reply["result"])))
    });
}

/// Makes a transaction look as if a relayer had sent it to a contract wallet, whose logs `edit` may change.
fn relay(rig: &Rig, edit: impl Fn(&mut Vec<Value>) + Clone + Send + Sync + 'static) {
    rig.host.intercept(move |_| {
        let edit = edit.clone();
        Some(Fault::edit_json(move |reply| {
            let Some(result) = reply["result"].as_object_mut() else { return };
            result.extend([("from".into(), json!(RELAYER)), ("to".into(), json!(ALICE))]);
            result.get_mut("logs").and_then(Value::as_array_mut).map(&edit);
        }))
    });
}

fn log_of(address: Address, event: &impl SolEvent) -> Value {
    let log = event.encode_log_data();
    json!({ "address": address, "topics": log.topics(), "data": log.data })
}

fn operation(sender: Address, success: bool) -> Value {
    let zero = U256::ZERO;
    let event = UserOperationEvent {
        userOpHash: B256::ZERO,
        sender,
        paymaster: Address::ZERO,
        nonce: zero,
        success,
        actualGasCost: zero,
        actualGasUsed: zero,
    };
    log_of(Address::repeat_byte(0xee), &event)
}

fn deposited() -> (Rig, Value) {
    let rig = small(1);
    rig.sandbox.fund(ALICE, dollars(500)).unwrap();
    rig.sandbox.act(ALICE, &Action::Approve { amount: dollars(500) }).unwrap();
    let hash = rig.sandbox.act(ALICE, &Action::Deposit { amount: dollars(500) }).unwrap().hash;
    (rig, json!({ "hash": hash }))
}

#[tokio::test]
async fn a_relayed_deposit_is_told_for_the_wallet_that_its_events_name() {
    let (rig, hash) = deposited();
    relay(&rig, |logs| logs.push(operation(ALICE, true)));
    let report = rig.call("get_transaction", hash).await;
    assert_eq!((&report["wallet"], int(&report["deposited"])), (&json!(ALICE), 500_000_000));
    assert!(says(&report, "deposited $500.00") && says(&report, &format!("{ALICE:#x}")), "{report}");
}

#[tokio::test]
async fn a_failed_inner_call_is_not_a_success() {
    for failure in
        [log_of(ALICE, &ExecutionFailure { txHash: B256::ZERO, payment: U256::ZERO }), operation(ALICE, false)]
    {
        let (rig, hash) = deposited();
        relay(&rig, move |logs| *logs = vec![failure.clone()]);
        let report = rig.call("get_transaction", hash).await;
        assert!(report["status"] == "reverted" && says(&report, &format!("{ALICE:#x}")), "{report}");
    }
}

#[tokio::test]
async fn each_wallet_of_a_bundle_has_its_own_outcome() {
    let (rig, hash) = deposited();
    relay(&rig, |logs| logs.extend([operation(ALICE, true), operation(MAKER, false)]));
    let whole = rig.call("get_transaction", hash.clone()).await;
    assert!(whole["status"] == "succeeded" && warns(&whole, &format!("{MAKER:#x}")), "{whole}");
    assert_eq!(rig.call("get_transaction", with(hash, json!({ "wallet": MAKER }))).await["status"], "reverted");
}

#[tokio::test]
async fn running_out_of_gas_is_named_even_when_a_proxy_kept_some_back() {
    let rig = small(1_000);
    let hash = send_with_gas(&rig, &Action::Place(intent(FRONT, 3_770, 30)), 640_000).await;
    edit_receipt(&rig, |receipt| receipt["gasUsed"] = json!(U64::from(630_000)));
    let report = rig.call("get_transaction", json!({ "hash": hash })).await;
    assert!(report["revert"] == "OutOfGas" && says(&report, "ran out of gas"), "{report}");
}

#[tokio::test]
async fn bases_receipts_are_read_with_their_l1_fee_and_only_once_sealed() {
    let (rig, hash) = deposited();
    let plain = rig.call("get_transaction", hash.clone()).await;
    edit_receipt(&rig, |receipt| {
        *receipt = with(receipt.take(), json!({ "type": "0x7e", "depositNonce": "0x5", "l1Fee": "0x10" }))
    });
    let from_ethereum = rig.call("get_transaction", hash.clone()).await;
    edit_receipt(&rig, |receipt| receipt["l1Fee"] = json!(null));
    let without = rig.call("get_transaction", hash.clone()).await;
    assert_eq!(
        (int(&from_ethereum["gasCost"]), &from_ethereum["deposited"]),
        (int(&without["gasCost"]) + 16, &plain["deposited"])
    );
    edit_receipt(&rig, |receipt| receipt["blockHash"] = json!(B256::ZERO));
    assert_eq!(rig.call("get_transaction", hash).await["status"], "pending");
}

#[tokio::test]
async fn funding_that_was_received_is_not_called_paid() {
    let rig = small(1_000);
    place(&rig, Market::Perps, 3_770, 10_000_000);
    rig.sandbox.advance(3_600).unwrap();
    let hash = rig.sandbox.act(ALICE, &Action::Place(intent(Market::Perps, 3_770, 1_000_000))).unwrap().hash;
    let report = rig.call("get_transaction", json!({ "hash": hash })).await;
    assert!(int(&report["funding"]) < 0 && says(&report, "funding received $0.00"), "{report}");
}

#[tokio::test]
async fn a_trade_is_told_from_either_side() {
    let rig = small(1_000);
    let hash = rig.sandbox.act(ALICE, &Action::Place(intent(FRONT, 3_770, 35))).unwrap().hash;
    let taker = rig.call("get_transaction", json!({ "hash": hash })).await;
    let order = &taker["orders"][0];
    assert_eq!(
        (&taker["status"], int(&order["filledQuantity"]), int(&order["restingQuantity"])),
        (&json!("succeeded"), 30, 5)
    );
    assert_eq!(int(&taker["fee"]), 1_000_000_000 - real_standing(&rig, ALICE)[0]);
    let maker = rig.call("get_transaction", json!({ "hash": hash, "wallet": MAKER })).await;
    let fills: Vec<i128> = list(&maker["changes"]).iter().map(|change| int(&change["fill"]["quantity"])).collect();
    assert_eq!(fills, [-10; 3]);

    rig.host.intercept(|seen| {
        (seen.body["method"] == "eth_getTransactionReceipt")
            .then(|| Fault::edit_json(|reply| reply["result"] = json!(null)))
    });
    assert_eq!(rig.call("get_transaction", json!({ "hash": hash })).await["status"], "pending");
}

#[tokio::test]
async fn a_revert_is_explained() {
    let rig = small(1);
    let hash = send_with_gas(&rig, &Action::Place(intent(FRONT, 3_770, 35)), 2_000_000).await;
    let report = rig.call("get_transaction", json!({ "hash": hash })).await;
    assert_eq!((&report["status"], &report["revert"]), (&json!("reverted"), &json!("InsufficientMarginBalance")));
}

#[tokio::test]
async fn an_unknown_hash_is_not_echoed_and_an_outage_is_not_unknown() {
    let (rig, hash) = (small(1), B256::repeat_byte(0xab));
    let report = rig.call("get_transaction", json!({ "hash": hash })).await;
    assert!(report["status"] == "unknown" && !report.to_string().contains("abab"));
    rig.host.intercept(|_| Some(Fault::Refuse));
    assert!(rig.call_err("get_transaction", json!({ "hash": hash })).await.retryable);
}
