//! Thinning a chain that is left running.

use std::path::Path;

use alloy_primitives::Address;
use hashpower_core::{Action, Intent, Market, Price, Quantity, Revert, Side, TimeInForce, Usdc};
use hashpower_sandbox::{Options, Sandbox};
use serde_json::{Value, json};

use crate::follow::{caught_up, following};
use crate::rpc::{signed, signer, transaction};
use crate::support::{ALICE, BOB, CONTRACTS, FRONT, THOUSAND_DOLLARS, data, empty, levels, number, order, rpc};

const MAKER: &str = "0x3a3a3a3a3a3a3a3a3a3a3a3a3a3a3a3a3a3a3a01";

/// Mines enough blocks to bring a checkpoint on.
async fn age(sandbox: &Sandbox) {
    for _ in 0..2 {
        rpc(sandbox, "anvil_mine", json!([10_000])).await;
    }
}

fn size(path: &Path) -> u64 {
    path.metadata().unwrap().len()
}

/// Alice moves a ladder of bids.
fn requote(source: &Sandbox, top: u64) {
    let exchange = source.exchange().unwrap();
    let cancels = exchange.account(ALICE).order_ids(Market::Perps).to_vec();
    let bid = |rank: u64| Intent {
        market: Market::Perps,
        price: Price::new(top - rank * 10_000),
        quantity: Quantity::new(100_000),
        time_in_force: TimeInForce::Gtc,
    };
    let venue = Market::Perps.venue();
    let intents = (0..80).map(bid).collect();
    source.act(ALICE, &Action::Update { venue, cancels, reductions: Vec::new(), intents }).unwrap();
}

/// All that the chain and the subgraphs say of a wallet.
async fn account(sandbox: &Sandbox, wallet: Address, hashes: &[Value]) -> Value {
    let query = |more: &str| {
        format!(
            "{{ user(id: \"{wallet:#x}\") {{ orderCount activeOrderCount realizedPnl {more}
                orders {{ id status quantity filledQuantity averageFillPrice }}
                trades {{ id tradePrice tradeQuantity tradingFee realizedPnl timestamp transactionHash }}
                fills {{ id fillPrice counterpartyOrder {{ id price }} }} positionSessions {{ id status netQuantity }} }} }}"
        )
    };
    let mut facts = vec![
        data(sandbox, "perps", &query("fundingSettlements { id amount }")).await,
        data(sandbox, "futures", &query("")).await,
        rpc(sandbox, "eth_getBalance", json!([wallet])).await,
        rpc(sandbox, "eth_getTransactionCount", json!([wallet])).await,
        rpc(sandbox, "eth_getLogs", json!([{ "fromBlock": "0x0", "address": [CONTRACTS.vault, CONTRACTS.token] }]))
            .await,
        rpc(sandbox, "eth_getBlockByNumber", json!(["0x0"])).await,
    ];
    for hash in hashes {
        let receipt = rpc(sandbox, "eth_getTransactionReceipt", json!([hash])).await;
        facts.push(rpc(sandbox, "eth_getBlockByNumber", json!([receipt["blockNumber"], true])).await);
        facts.push(receipt);
    }
    facts.into()
}

async fn assert_the_indexed_book_is_the_real_one(sandbox: &Sandbox) {
    let query = "{ priceLevels(first: 1000, where: { totalQuantity_not: 0 }, orderBy: price) { price totalQuantity } }";
    let rows = data(sandbox, "perps", query).await["priceLevels"].as_array().unwrap().clone();
    let indexed: Vec<_> = rows.iter().map(|row| (number(&row["price"]), number(&row["totalQuantity"]))).collect();
    let real = levels(&sandbox.exchange().unwrap()).into_iter().filter(|level| level.0 == Market::Perps);
    let mut real: Vec<_> = real.map(|(_, _, price, size)| (i128::from(price.get()), size.get())).collect();
    real.sort_unstable();
    assert_eq!(indexed, real);
}

#[tokio::test]
async fn a_follower_forgets_the_moving_market_and_nothing_of_the_paper_account() {
    let source = empty();
    let folder = tempfile::tempdir().unwrap();
    let wallet = signer().address();
    source.act(BOB, &order(FRONT, 37_700_000, -10)).unwrap();
    source.act(BOB, &order(Market::Perps, 38_000_000, -5_000_000)).unwrap();
    requote(&source, 37_000_000);
    let path = folder.path().join("paper.jsonl");
    let options = Options { state: Some(path.clone()), ..following(&[source.url()]) };
    let paper = Sandbox::start(options.clone()).unwrap();
    paper.deposit(wallet, THOUSAND_DOLLARS).unwrap();
    let mut hashes = Vec::new();
    let actions = [
        order(FRONT, 37_700_000, 4),
        order(Market::Perps, 38_000_000, 2_000_000),
        order(Market::Perps, 37_500_000, -1_000_000),
        order(Market::Perps, 30_000_000, 1_000_000),
        Action::Withdraw { amount: Usdc::new(i64::MAX.into()) },
    ];
    for (nonce, action) in (0..).zip(&actions) {
        hashes.push(rpc(&paper, "eth_sendRawTransaction", signed(transaction(nonce, action))).await);
    }
    source.advance(600).unwrap();
    requote(&source, 37_900_000);
    assert_eq!(caught_up(&paper, &source).account(wallet).position(Market::Perps).quantity, Quantity::new(1_000_000));
    let before = account(&paper, wallet, &hashes).await;
    assert_ne!(before[0]["user"]["fundingSettlements"], json!([]));

    let mut sizes = Vec::new();
    for _ in 0..2 {
        for top in [35_000_000, 36_000_000] {
            requote(&source, top);
            caught_up(&paper, &source);
        }
        let sent = rpc(&paper, "eth_getTransactionCount", json!([MAKER])).await;
        age(&paper).await;
        sizes.push(size(&path));
        assert_eq!(rpc(&paper, "eth_getTransactionCount", json!([MAKER])).await, sent);
        assert_eq!(account(&paper, wallet, &hashes).await, before);
        assert_the_indexed_book_is_the_real_one(&paper).await;
    }
    assert!(sizes[1] < sizes[0] + sizes[0] / 10, "{sizes:?}");
    assert!(Sandbox::start(options.clone()).unwrap_err().to_string().contains("another sandbox"));

    drop(paper);
    let paper = Sandbox::start(options).unwrap();
    assert_eq!(account(&paper, wallet, &hashes).await, before);
    assert_the_indexed_book_is_the_real_one(&paper).await;
    assert_eq!(levels(&paper.exchange().unwrap())[0], (FRONT, Side::Sell, Price::new(37_700_000), Quantity::new(6)));
    rpc(&paper, "eth_sendRawTransaction", signed(transaction(5, &order(FRONT, 37_700_000, 1)))).await;
    assert_eq!(paper.exchange().unwrap().account(wallet).position(FRONT).quantity, Quantity::new(5));
}

#[tokio::test]
async fn the_seeded_market_resumes_from_a_checkpoint_with_its_candles_and_funding() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("state");
    let draft = folder.path().join("state.tmp");
    let options = Options { state: Some(path.clone()), frozen: true, ..Options::default() };
    let sandbox = Sandbox::start(options.clone()).unwrap();
    sandbox.halt(true).unwrap();
    for step in 0..1_200 {
        sandbox.set_price(Price::new(37_000_000 + step * 7_919 % 1_201 * 1_000)).unwrap();
        sandbox.advance(10).unwrap();
    }
    sandbox.pause_feed(true).unwrap();
    let query = "{ hashpriceUsdCandles(interval: hour, first: 1000) { timestamp open high low close } }";
    let candles = data(&sandbox, "oracles", query).await;

    // While the file cannot be replaced, it is added to.
    std::fs::create_dir(&draft).unwrap();
    age(&sandbox).await;
    assert!(!std::fs::read_to_string(&path).unwrap().contains("checkpoint"));
    drop(sandbox);
    std::fs::remove_dir(&draft).unwrap();
    let sandbox = Sandbox::start(options.clone()).unwrap();
    assert_eq!(std::fs::read_to_string(&path).unwrap().lines().count(), 1);

    sandbox.deposit(ALICE, THOUSAND_DOLLARS).unwrap();
    let before = (sandbox.exchange().unwrap(), rpc(&sandbox, "eth_getBlockByNumber", json!(["latest", true])).await);
    drop(sandbox);
    let sandbox = Sandbox::start(options).unwrap();
    assert!(
        before == (sandbox.exchange().unwrap(), rpc(&sandbox, "eth_getBlockByNumber", json!(["latest", true])).await)
    );
    assert_eq!(data(&sandbox, "oracles", query).await, candles);
    assert_the_indexed_book_is_the_real_one(&sandbox).await;
    let funding = data(&sandbox, "perps", "{ fundingUpdates(first: 1000) { fundingRate } }").await;
    let steps = funding["fundingUpdates"].as_array().unwrap().iter().map(|row| number(&row["fundingRate"]));
    assert_eq!(steps.sum::<i128>().to_string(), before.0.funding.index.to_string());
    sandbox.advance(3 * 3_600).unwrap();
    assert_eq!(sandbox.exchange().unwrap().index(), Err(Revert::OracleStale));
}

#[tokio::test]
async fn the_stored_sample_opens() {
    let source = empty();
    let file = tempfile::NamedTempFile::new().unwrap();
    let wallet = signer().address();
    std::fs::write(&file, include_str!("../samples/checkpoint-1.jsonl")).unwrap();
    let paper = Sandbox::start(Options { state: Some(file.path().into()), ..following(&[source.url()]) }).unwrap();
    let exchange = paper.exchange().unwrap();
    let held = exchange.account(wallet);
    assert_eq!((held.balance, held.position(FRONT).quantity), (Usdc::new(999_849_200), Quantity::new(4)));
    assert_eq!(levels(&exchange), [(FRONT, Side::Buy, Price::new(30_000_000), Quantity::new(1))]);
    assert_eq!(rpc(&paper, "eth_getTransactionCount", json!([wallet])).await, "0x2");
    let trades =
        data(&paper, "futures", &format!("{{ user(id: \"{wallet:#x}\") {{ trades {{ tradePrice }} }} }}")).await;
    assert_eq!(trades["user"]["trades"], json!([{ "tradePrice": "37700000" }]));
}
