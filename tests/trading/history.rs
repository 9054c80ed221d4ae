//! The reads that stand in for log queries, and the other holders of an expiry.

use hashpower_core::*;
use hashpower_mcp::read::Request;
use hashpower_mcp::read::subgraphs::history::{fills_since, transfers_since};
use hashpower_sandbox::{Lag, SubgraphFaults};

use crate::world::*;

#[tokio::test]
async fn fills_since_a_block_are_the_chains_matches_with_a_flip_as_one() {
    let rig = small(10_000);
    place(&rig, Market::Perps, 3_770, 2_000_000);
    let start = rig.sandbox.head().unwrap();
    let flip = rig.sandbox.act(ALICE, &Action::Place(intent(Market::Perps, 3_760, -15_000_000))).unwrap();
    let trades =
        flip.events.iter().filter_map(|event| if let Event::OrderMatched(trade) = event { Some(trade) } else { None });

    let since = fills_since(&rig.context(), ALICE, Venue::Perps, start).await.unwrap();
    let told: Vec<_> = since.rows.iter().map(|fill| (fill.price, fill.quantity, fill.fee)).collect();
    assert_eq!(told, trades.map(|trade| (trade.price, trade.quantity, trade.taker_fee)).collect::<Vec<_>>());
    assert!(since.rows.iter().all(|fill| fill.transaction_hash == flip.hash && !fill.is_maker));
    assert_eq!((told.len(), since.complete_to), (2, flip.block));
}

#[tokio::test]
async fn more_fills_than_a_page_are_neither_lost_nor_repeated() {
    let rig = bare(1_000_000);
    for _ in 0..12 {
        quote(&rig, FRONT, [(3_760, 1); 90]);
        place(&rig, FRONT, 3_760, -90);
    }
    let since = fills_since(&rig.context(), MAKER, Venue::Futures, 0).await.unwrap();
    let ids: std::collections::BTreeSet<_> = since.rows.iter().map(|fill| fill.order_id).collect();
    assert_eq!((since.rows.len(), ids.len(), since.complete_to), (1_080, 1_080, rig.sandbox.head().unwrap()));
    assert!(since.rows.iter().all(|fill| fill.is_maker && fill.market == FRONT));
}

#[tokio::test]
async fn transfers_say_how_far_a_lagging_subgraph_has_got() {
    let rig = bare(100);
    let start = rig.sandbox.head().unwrap();
    rig.sandbox.act(ALICE, &Action::Withdraw { amount: dollars(30) }).unwrap();
    rig.sandbox.deposit(ALICE, dollars(5)).unwrap();
    let indexed = rig.sandbox.head().unwrap();
    rig.sandbox.set_subgraph_faults(Some("vault"), SubgraphFaults { down: false, lag: Some(Lag::Frozen) }).unwrap();
    rig.sandbox.act(ALICE, &Action::Withdraw { amount: dollars(1) }).unwrap();

    let since = transfers_since(&rig.context(), ALICE, start).await.unwrap();
    let amounts: Vec<_> = since.rows.iter().map(|transfer| transfer.amount).collect();
    assert_eq!((amounts, since.complete_to), (vec![dollars(-30), dollars(5)], indexed));
    subgraphs_down(&rig);
    assert!(transfers_since(&rig.context(), ALICE, start).await.unwrap_err().retryable);
}

#[tokio::test]
async fn an_expirys_other_holders_are_loaded_or_said_to_be_unknown() {
    let rig = small(1_000);
    place(&rig, FRONT, 3_760, -20);
    let request = Request { holders_of: vec![FIRST_DATE], ..Request::wallet(ALICE) };
    let portfolio = request.load(&rig.context()).await.unwrap();
    let chain = rig.sandbox.exchange().unwrap();
    let [loaded, real] = [&portfolio.exchange, &chain].map(|exchange| exchange.account(MAKER));
    assert_eq!((loaded.position(FRONT), loaded.balance), (real.position(FRONT), real.balance));
    assert!(portfolio.has_all_holders);
    subgraphs_down(&rig);
    assert!(!request.load(&rig.context()).await.unwrap().has_all_holders);
}
