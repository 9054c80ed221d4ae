//! Gas: estimates, receipts, running out, and the cap on one transaction.

use alloy_consensus::TxEip1559;
use alloy_primitives::U64;
use hashpower_core::gas::TRANSACTION_CAP;
use hashpower_core::{Action, Intent, Market, Price, Quantity, TimeInForce, Usdc, Venue};
use hashpower_sandbox::Sandbox;
use serde_json::{Value, json};

use crate::rpc::{mine, signed, signer, transaction};
use crate::support::{ALICE, BOB, CONTRACTS, empty, order, refusal, rpc};

const ONE_CONTRACT: i128 = 1_000_000;

/// Two makers bid for one contract at each of 200 prices.
fn with_small_bids() -> Sandbox {
    let sandbox = empty();
    for wallet in [ALICE, BOB, signer().address()] {
        sandbox.deposit(wallet, Usdc::new(100_000_000_000)).unwrap();
    }
    for (maker, ranks) in [(ALICE, 0..100), (BOB, 100..200)] {
        let bid = |rank: u64| Intent {
            market: Market::Perps,
            price: Price::new(37_600_000 - rank * 10_000),
            quantity: Quantity::new(ONE_CONTRACT),
            time_in_force: TimeInForce::Gtc,
        };
        sandbox.act(maker, &Action::PlaceBatch { venue: Venue::Perps, intents: ranks.map(bid).collect() }).unwrap();
    }
    sandbox
}

fn sale(contracts: i128) -> Action {
    order(Market::Perps, 30_000_000, -contracts * ONE_CONTRACT)
}

fn call(action: &Action) -> Value {
    json!([{ "from": signer().address(), "to": action.to(&CONTRACTS), "data": action.calldata(&CONTRACTS) }])
}

#[tokio::test]
async fn the_estimate_is_the_least_gas_that_passes_and_what_the_receipt_shows() {
    let sandbox = with_small_bids();
    let estimate: u64 =
        serde_json::from_value::<U64>(rpc(&sandbox, "eth_estimateGas", call(&sale(50))).await).unwrap().to();
    // Crossing 50 orders took 5.19 million on the real contracts.
    assert!(estimate.abs_diff(5_190_000) < 5_190_000 / 5, "{estimate}");
    let short = mine(&sandbox, TxEip1559 { gas_limit: estimate - 1, ..transaction(0, &sale(50)) }).await;
    assert_eq!((short.status(), short.gas_used, short.logs().len()), (false, estimate - 1, 0));
    let enough = mine(&sandbox, TxEip1559 { gas_limit: estimate + 1_000, ..transaction(1, &sale(50)) }).await;
    assert_eq!((enough.status(), enough.gas_used), (true, estimate));
}

#[tokio::test]
async fn what_needs_more_than_the_cap_passes_as_a_call_but_cannot_be_estimated_or_mined() {
    let sandbox = with_small_bids();
    let everything = sale(200);
    rpc(&sandbox, "eth_call", call(&everything)).await;
    assert_eq!(
        refusal(&sandbox, "eth_estimateGas", call(&everything)).await,
        "gas required exceeds allowance (16777216)"
    );
    let with_gas = |gas_limit| TxEip1559 { gas_limit, ..transaction(0, &everything) };
    let over = refusal(&sandbox, "eth_sendRawTransaction", signed(with_gas(TRANSACTION_CAP + 1))).await;
    assert!(over.starts_with("transaction gas limit too high"), "{over}");
    assert!(!mine(&sandbox, with_gas(TRANSACTION_CAP)).await.status());
    let unsigned = rpc(&sandbox, "eth_sendTransaction", call(&everything)).await;
    assert_eq!(rpc(&sandbox, "eth_getTransactionReceipt", json!([unsigned])).await["status"], "0x0");
}
