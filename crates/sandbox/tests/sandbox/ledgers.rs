//! The vault and points subgraphs.

use hashpower_core::{Action, Market, Price, Usdc};
use hashpower_sandbox::Reorg;
use serde_json::json;

use crate::support::{ALICE, BOB, CAROL, FRONT, START, data, empty, number, order};

#[tokio::test]
async fn the_vault_subgraph_has_each_deposit_and_withdrawal_and_the_balances_after_fees() {
    let sandbox = empty();
    sandbox.set_insurance_fund(Usdc::new(100_000_000)).unwrap();
    let withdrawal = sandbox.act(ALICE, &Action::Withdraw { amount: Usdc::new(250_000_000) }).unwrap();
    sandbox.act(BOB, &order(FRONT, 40_000_000, -5)).unwrap();
    sandbox.act(ALICE, &order(FRONT, 40_000_000, 5)).unwrap();
    let query = format!(
        "{{ vaultDeposits(where: {{ user: \"{ALICE:#x}\" }}) {{ amount isInsuranceFund }}
            vaultWithdrawals(where: {{ isInsuranceFund: false }}) {{
                user {{ id }} recipient amount timestamp blockNumber transactionHash }}
            now: vaultUser(id: \"{ALICE:#x}\") {{ balance totalDeposited totalWithdrawn }}
            then: vaultUser(id: \"{ALICE:#x}\", block: {{ number: {} }}) {{ balance }}
            vault(id: 0) {{ totalDeposited totalWithdrawn insuranceFundBalance insuranceDebt uncoveredLoss halted }} }}",
        withdrawal.block
    );
    let expected = json!({
        "vaultDeposits": [{ "amount": "1000000000", "isInsuranceFund": false }],
        "vaultWithdrawals": [{
            "user": { "id": format!("{ALICE:#x}") }, "recipient": format!("{ALICE:#x}"), "amount": "250000000",
            "timestamp": START.to_string(), "blockNumber": withdrawal.block.to_string(), "transactionHash": withdrawal.hash,
        }],
        "now": { "balance": "749800000", "totalDeposited": "1000000000", "totalWithdrawn": "250000000" },
        "then": { "balance": "750000000" },
        "vault": {
            "totalDeposited": "3000000000", "totalWithdrawn": "250000000", "insuranceFundBalance": "100000000",
            "insuranceDebt": "0", "uncoveredLoss": "0", "halted": false,
        },
    });
    assert_eq!(data(&sandbox, "vault", &query).await, expected);
    sandbox.reorg(Reorg { depth: 3, ..Reorg::default() }).unwrap();
    let undone = data(&sandbox, "vault", &query).await;
    assert_eq!((&undone["vaultWithdrawals"], number(&undone["now"]["balance"])), (&json!([]), 1_000_000_000));
}

#[tokio::test]
async fn a_loss_that_neither_the_trader_nor_the_funds_capital_pays_is_uncovered() {
    let sandbox = empty();
    sandbox.set_insurance_fund(Usdc::new(100_000_000)).unwrap();
    sandbox.act(BOB, &order(FRONT, 37_660_000, -100)).unwrap();
    sandbox.act(ALICE, &order(FRONT, 37_660_000, 100)).unwrap();
    let expiry = FRONT.expiry().unwrap();
    sandbox.advance(expiry.get() - START.get() + 1).unwrap();
    sandbox.set_price(Price::new(52_660_000)).unwrap();
    sandbox.act(CAROL, &Action::Settle { positions: vec![(BOB, expiry)] }).unwrap();
    let vault = data(&sandbox, "vault", "{ vault(id: 0) { uncoveredLoss } }").await;
    assert_eq!(number(&vault["vault"]["uncoveredLoss"]), 400_000_000);
}

#[tokio::test]
async fn takers_earn_a_point_for_each_dollar_and_are_ranked() {
    let sandbox = empty();
    sandbox.act(CAROL, &order(Market::Perps, 40_000_000, -9_000_000)).unwrap();
    for (taker, size) in [(ALICE, 1_000_000), (BOB, 2_500_000), (ALICE, 500_000)] {
        sandbox.act(taker, &order(Market::Perps, 40_000_000, size)).unwrap();
    }
    let query = "{ userPoints_collection(orderBy: total, orderDirection: desc) { address total mintCount }
        pointsMints(orderBy: blockNumber) { amount } pointsProgram(id: \"0\") { totalPoints totalUsers finalized } }";
    let expected = json!({
        "userPoints_collection": [
            { "address": format!("{BOB:#x}"), "total": "100000000", "mintCount": 1 },
            { "address": format!("{ALICE:#x}"), "total": "60000000", "mintCount": 2 },
        ],
        "pointsMints": [{ "amount": "40000000" }, { "amount": "100000000" }, { "amount": "20000000" }],
        "pointsProgram": { "totalPoints": "160000000", "totalUsers": 2, "finalized": false },
    });
    assert_eq!(data(&sandbox, "points", query).await, expected);
}
