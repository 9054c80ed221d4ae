//! A hedge's two accounts in `get_account` and `stress_account`.

use hashpower_hyperliquid::{CoinPrice, Size};
use hashpower_mcp::trade::{DefaultHyperliquidAccount, DefaultWallet};
use support::Fault;

use super::bitcoin::ACCOUNT;
use super::*;

const BITCOIN_PRICE: CoinPrice = CoinPrice::new(80_000_000_000);

/// A strip on Hashpower with its advised deposit, and a short of one bitcoin against $30,000.
pub async fn hedged() -> Rig {
    let rig = thin_market();
    let venue = rig.sandbox.hyperliquid();
    venue.set_bitcoin_price(BITCOIN_PRICE).unwrap();
    rig.sandbox.advance(10).unwrap();
    sign(&rig, MINER, &rig.call("plan_hedge", json!({"hashrate": "0.5 PH", "days": 60})).await);
    venue.fund(ACCOUNT, Usdc::new(30_000_000_000)).unwrap();
    venue.trade(ACCOUNT, Size::ONE.negated()).unwrap();
    rig
}

pub fn units(value: &Value) -> i128 {
    value.as_str().unwrap_or_else(|| panic!("{value} is not a string")).parse().unwrap()
}

pub fn both() -> Value {
    json!({"wallet": MINER, "hyperliquidAccount": ACCOUNT})
}

#[tokio::test]
async fn each_account_is_shown_and_the_total_in_one_round_whatever_its_mode() {
    let rig = hedged().await;
    let venue = rig.sandbox.hyperliquid();
    let alone = rig.call("get_account", json!({"wallet": MINER})).await;
    rig.call("stress_account", json!({"wallet": MINER})).await;
    assert!(alone.get("hyperliquid").is_none() && alone.get("totalEquity").is_none() && venue.traffic().requests == 0);

    for mode in ["default", "unifiedAccount"] {
        venue.set_mode(ACCOUNT, mode).unwrap();
        rig.host.take_cost();
        let account = rig.call("get_account", both()).await;
        assert_eq!(rig.host.take_cost().1, 1);
        let second = &account["hyperliquid"];
        // The sale paid 0.045% of $80,000.
        assert_eq!((units(&second["equity"]), &second["quantityBtc"]), (29_964_000_000, &json!("-1")));
        assert_eq!(units(&second["maintenanceMargin"]), 1_000_000_000);
        assert_eq!(units(&account["totalEquity"]), units(&alone["equity"]) + 29_964_000_000);
        assert_eq!([&account["equity"], &account["marginUseBps"]], [&alone["equity"], &alone["marginUseBps"]]);
        assert!(summary(&account).contains("liquidated if bitcoin reaches $108,606."), "{account}");
    }
}

#[tokio::test]
async fn a_rally_can_liquidate_one_account_while_the_other_is_safe() {
    let rig = hedged().await;
    let mut moves = both();
    moves["priceMovesBps"] = json!([3_500, 3_600]);
    let stress = rig.call("stress_account", moves).await;
    let [safe, fatal] = [0, 1].map(|row| &stress["scenarios"][row]);
    assert_eq!([&safe["hyperliquid"]["liquidatable"], &fatal["liquidatable"]], [false, false]);
    // At $108,800 the short has lost $28,800 and needs $1,360 of margin.
    assert_eq!([&fatal["hyperliquid"]["topUp"], &fatal["totalTopUp"]].map(units), [196_000_000; 2]);
    assert_eq!(units(&fatal["totalPnl"]), units(&fatal["pnl"]) - 28_800_000_000);
    assert!(summary(&stress).contains("is liquidatable in 1"), "{stress}");

    let venue = rig.sandbox.hyperliquid();
    for (row, is_whole) in [(safe, true), (fatal, false)] {
        venue.set_bitcoin_price(CoinPrice::new(units(&row["hyperliquid"]["bitcoinPrice"]))).unwrap();
        assert_eq!(venue.account(ACCOUNT).unwrap().size() == Size::ONE.negated(), is_whole);
    }
}

#[tokio::test]
async fn difficulty_moves_only_hashpower_and_funding_runs_on_both() {
    let rig = hedged().await;
    let mut step = both();
    step.as_object_mut()
        .unwrap()
        .extend(json!({"priceMovesBps": [0], "difficultyBps": 1_000, "fundingDays": 10}).as_object().unwrap().clone());
    let row = rig.call("stress_account", step).await["scenarios"][0].clone();
    // Shorts receive 0.03% a day.
    assert_eq!(
        [&row["hyperliquid"]["pnl"], &row["hyperliquid"]["fundingPaid"]].map(units),
        [240_000_000, -240_000_000]
    );
    assert!(units(&row["pnl"]) > 0 && units(&row["hyperliquid"]["bitcoinPrice"]) == BITCOIN_PRICE.get());
}

#[tokio::test]
async fn an_account_that_cannot_be_read_is_null_and_so_is_the_total() {
    let rig = hedged().await;
    let is_marked = async |cause: &str| {
        let account = rig.call("get_account", both()).await;
        assert_eq!([account.get("hyperliquid"), account.get("totalEquity")], [Some(&Value::Null); 2]);
        assert!(account["equity"].is_string() && warns(&account, cause), "{account}");
        let stress = rig.call("stress_account", both()).await;
        assert_eq!(stress["scenarios"][0].get("totalTopUp"), Some(&Value::Null));
        assert!(summary(&stress).contains("could not be read"), "{stress}");
    };
    rig.host.intercept(|seen| (seen.body["type"] == "spotClearinghouseState").then_some(Fault::Refuse));
    is_marked("connection failed").await;
    rig.host.intercept(|seen| (seen.body["type"] == "userAbstraction").then(|| Fault::json(json!("portfolioMargin"))));
    is_marked("portfolioMargin").await;
}

#[tokio::test]
async fn an_embedding_programs_account_goes_only_with_its_own_wallet() {
    let rig = hedged().await;
    let call = async |tool, arguments| {
        let cx = rig.context().with(DefaultWallet(MINER)).with(DefaultHyperliquidAccount(ACCOUNT));
        serde_json::from_str::<Value>(rig.server.call(&cx, tool, arguments).await.unwrap().text()).unwrap()
    };
    assert_eq!(call("get_account", json!({})).await["hyperliquid"]["quantityBtc"], "-1");
    assert!(call("stress_account", json!({"wallet": MINER})).await["scenarios"][0]["totalPnl"].is_string());
    let fleet = json!({"hashrate": "40 PH", "days": 180, "remainder": "bitcoin"});
    assert_eq!(call("plan_hedge", fleet).await["bitcoinLeg"]["heldBtc"], "1");
    assert!(call("get_account", json!({"wallet": Address::repeat_byte(9)})).await.get("hyperliquid").is_none());
}
