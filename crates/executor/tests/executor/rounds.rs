//! What a write costs in rounds and requests, and that no guess reaches a signature unchecked.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use alloy_consensus::{Transaction, TxEnvelope};
use alloy_eips::Decodable2718;
use alloy_primitives::{U256, hex};
use alloy_sol_types::SolCall;
use hashpower_core::abi::IMulticall3::getBasefeeCall;
use hashpower_core::{Action, Contracts, Market};
use hashpower_sandbox::{Faults, Options, Origin, Reorg, Sandbox};
use serde_json::{Value, json};

use crate::rig::*;

const READ: &str = "eth_call";
const RUN: &str = "eth_estimateGas";
const NONCE: &str = "eth_getTransactionCount";
const PRICE: &str = "eth_gasPrice";
const TIP: &str = "eth_maxPriorityFeePerGas";
const SEND: &str = "eth_sendRawTransaction";
const RECEIPT: &str = "eth_getTransactionReceipt";
const ONE_ROUND: [&str; 3] = [READ, RUN, NONCE];

struct Trader {
    desk: Desk,
    client: Client,
}

fn at_market(market: Market, count: i128) -> Value {
    json!({ "venue": market.venue(), "expirationAt": market.expiry(), "quantity": contracts(market, count) })
}

impl Trader {
    /// With 50 bid at $39.95 and 50 offered at $40.05, in the perpetual and the first future.
    fn new() -> Self {
        let desk = Desk::new();
        for market in [PERPS, desk.future(0)] {
            desk.other_trades(market, 50, 3_995);
            desk.other_trades(market, -50, 4_005);
        }
        Self::at(desk)
    }

    fn at(desk: Desk) -> Self {
        let mut client = desk.client();
        for _ in 0..2 {
            client.ok("get_limits", json!({}));
        }
        Self { desk, client }
    }

    /// Expects a call to ask for all of `together` before any is answered, and after that for just `then`, in any order.
    /// It must end by sending one transaction, which the node has run, and asking once for its receipt.
    #[track_caller]
    fn costs(&mut self, tool: &str, arguments: Value, together: &[&str], then: &[&str]) -> TxEnvelope {
        let before = self.desk.proxy.seen().len();
        let arrived = AtomicUsize::new(0);
        let answered_early = Arc::new(AtomicUsize::new(0));
        let early = Arc::clone(&answered_early);
        let count = together.len();
        self.desk.proxy.hook(move |request| {
            arrived.fetch_add(1, SeqCst);
            early.fetch_add(usize::from(!holds_within(PROMPTLY, || arrived.load(SeqCst) >= count)), SeqCst);
            request.forward()
        });
        assert_eq!(self.client.ok(tool, arguments)["status"], "confirmed");
        self.desk.proxy.heal();

        let seen = self.desk.proxy.seen().split_off(before);
        let mut methods: Vec<_> = seen.iter().map(|it| it["method"].as_str().unwrap_or("subgraph")).collect();
        let mut expected = [together, then, &[SEND, RECEIPT]].concat();
        assert_eq!((methods.len(), answered_early.load(SeqCst)), (expected.len(), 0), "{methods:?}");
        for list in [&mut methods, &mut expected] {
            list[..count].sort_unstable();
            list[count..count + then.len()].sort_unstable();
        }
        assert_eq!(methods, expected);
        let sent = self.last_sent();
        let last_run = seen.iter().rfind(|it| it["method"] == RUN).unwrap();
        assert_eq!(last_run["params"][0]["data"], json!(sent.input()), "the node ran something else");
        sent
    }

    #[track_caller]
    fn costs_five(&mut self, tool: &str, arguments: Value) -> TxEnvelope {
        self.costs(tool, arguments, &ONE_ROUND, &[])
    }

    fn last_sent(&self) -> TxEnvelope {
        TxEnvelope::decode_2718_exact(&hex::decode(self.desk.proxy.offered().pop().unwrap()).unwrap()).unwrap()
    }
}

fn limit_of(sent: &TxEnvelope) -> u64 {
    Action::decode(&Contracts::TESTNET, sent.to().unwrap(), sent.input()).unwrap().intents()[0].price.get()
}

#[test]
fn an_order_takes_one_round_and_five_requests() {
    let mut trader = Trader::new();
    let future = trader.desk.future(0);
    trader.costs_five("place_order", at_market(PERPS, 1));
    trader.costs_five("place_order", at_market(PERPS, -2));
    trader.costs_five("place_order", order(PERPS, 1, 3_900, "GTC"));
    trader.costs_five("place_order", batch([order(PERPS, 1, 3_890, "GTC"), order(PERPS, -1, 4_100, "GTC")]));
    trader.costs_five("place_order", with(order(PERPS, 1, 3_880, "GTC"), "replace", true));
    assert_eq!((trader.desk.position(PERPS), trader.desk.resting()), (-1, vec![(1, 3_880)]));

    trader.client.ok("place_order", at_market(future, -1));
    trader.costs_five("place_order", at_market(future, -1));
    assert_eq!(trader.desk.position(future), -2);
}

#[test]
fn so_do_a_change_a_cancel_and_a_close() {
    let mut trader = Trader::new();
    let newest = |desk: &Desk| desk.orders().iter().map(|order| order.id).max().unwrap();
    trader.client.ok("place_order", batch([3_900, 3_890, 3_880].map(|cents| order(PERPS, 1, cents, "GTC"))));
    trader.costs_five("modify_order", json!({ "orderId": newest(&trader.desk), "price": price(3_870) }));
    trader.costs_five("cancel_orders", json!({ "orderIds": [newest(&trader.desk)] }));
    trader.costs_five("cancel_orders", json!({}));
    assert_eq!(trader.desk.resting(), []);

    trader.client.ok("place_order", at_market(PERPS, 4));
    trader.costs_five("close_position", json!({ "venue": "perps", "fractionBps": 5_000 }));
    trader.costs_five("close_position", json!({ "venue": "perps" }));
    assert!(trader.desk.is_flat(PERPS));
}

#[test]
fn the_thin_market_costs_the_same() {
    for seed in [1, 2, 3] {
        let options = Options { origin: Origin::Thin { seed }, frozen: true, flow: Some(0), ..Options::default() };
        let mut trader = Trader::at(Desk::funded(Sandbox::start(options).unwrap(), 1_000));
        let mark = trader.desk.sandbox.exchange().unwrap().index().unwrap().get() / price(1).get();
        let small = json!({ "venue": "perps", "quantity": "100000", "slippageBps": 90 });
        trader.costs_five("place_order", small.clone());
        trader.costs_five("place_order", small);
        trader.costs_five("place_order", order(PERPS, 1, mark * 9 / 10, "GTC"));
        trader.costs_five("cancel_orders", json!({}));
        trader.costs_five("close_position", json!({ "venue": "perps" }));
        assert!(trader.desk.is_flat(PERPS));
    }
}

#[test]
fn a_book_that_has_moved_costs_a_round_and_the_order_follows_it() {
    let mut trader = Trader::new();
    let before = trader.costs_five("place_order", at_market(PERPS, 1));
    trader.desk.other_trades(PERPS, 5, 4_001);
    let after = trader.costs("place_order", at_market(PERPS, 1), &ONE_ROUND, &[RUN]);
    assert_eq!(limit_of(&after) - limit_of(&before), price(3).get(), "the mid rose by three cents");

    // A look at the book with any tool mends the guess.
    trader.desk.other_trades(PERPS, 5, 4_003);
    trader.client.ok("get_orderbook", json!({ "venue": "perps" }));
    trader.costs_five("place_order", at_market(PERPS, 1));
}

#[test]
fn a_close_is_for_what_is_held_and_not_for_what_was_guessed() {
    let mut trader = Trader::new();
    trader.client.ok("place_order", at_market(PERPS, 5));
    trades_elsewhere(&trader.desk.sandbox, trader.desk.wallet, PERPS, -2, 3_995);
    // The surprise also has the last transaction's block checked.
    let sent = trader.costs("close_position", json!({ "venue": "perps" }), &ONE_ROUND, &["eth_getBlockByNumber", RUN]);
    assert!(trader.desk.is_flat(PERPS));
    assert_eq!(sent.nonce(), trader.desk.mined() - 1);
}

#[test]
fn a_guess_that_passes_does_not_excuse_a_transaction_that_the_node_refuses() {
    let mut trader = Trader::new();
    let guessed = json!(trader.costs_five("place_order", at_market(PERPS, 1)).input());
    trader.desk.other_trades(PERPS, 5, 4_001);
    trader.desk.proxy.hook(move |request| match request.is(RUN) && request.body["params"][0]["data"] != guessed {
        true => request.refuse(3, "execution reverted"),
        false => request.forward(),
    });
    assert_eq!(trader.client.error("place_order", at_market(PERPS, 1))["details"]["signed"], false);
    assert_eq!(trader.desk.proxy.offered().len(), 1);
}

#[test]
fn a_reorg_spoils_the_guess_and_not_the_cancel() {
    let mut trader = Trader::new();
    trader.client.ok("place_order", bid("kept"));
    trader.client.ok("place_order", order(PERPS, 1, 3_890, "GTC"));
    trader.desk.sandbox.reorg(Reorg { depth: 1, requeue: false, shorten: false }).unwrap();
    // The order that was undone is sent again, and now gets another id.
    trader.desk.other_trades(PERPS, 1, 3_000);
    trader.client.ok("cancel_orders", json!({}));
    trader.client.ok("cancel_orders", json!({}));
    assert_eq!((trader.desk.resting(), trader.desk.reverts_from(1)), (vec![], 0));
}

#[test]
fn a_late_node_that_runs_the_guess_on_an_old_block_does_not_spoil_a_close() {
    let mut trader = Trader::new();
    let before = format!("{:#x}", trader.desk.head());
    trader.client.ok("place_order", order(PERPS, 1, 3_900, "GTC"));
    trader.client.ok("place_order", at_market(PERPS, 3));
    // The first run of the cancel, and every count of transactions, come from before the order.
    let runs = AtomicUsize::new(0);
    trader.desk.proxy.hook(move |request| {
        let mut late = request.clone();
        if request.is(NONCE) || (request.is(RUN) && runs.fetch_add(1, SeqCst) == 0) {
            late.body["params"][1] = json!(before);
        }
        late.forward()
    });
    let mined = trader.desk.mined();
    trader.client.ok("close_position", json!({}));
    assert!(trader.desk.is_flat(PERPS) && trader.desk.orders().is_empty());
    assert_eq!((trader.desk.mined() - mined, trader.desk.reverts_from(mined)), (2, 0));
}

#[test]
fn an_order_fits_in_one_second_of_a_node_that_serves_five() {
    let Trader { desk, .. } = Trader::new();
    let mut trader = Trader::at(desk.through(&["rationed"]));
    trader.client.ok("place_order", at_market(PERPS, 1));
    // What was asked so far must have left the node's one-second window.
    std::thread::sleep(Duration::from_millis(1_100));
    trader.desk.set_faults("rationed", Faults { rate_limit: Some(5), ..Faults::default() });
    let requests = |desk: &Desk| desk.sandbox.traffic("rationed").unwrap().requests;
    let before = requests(&trader.desk);
    trader.client.ok("place_order", at_market(PERPS, 1));
    assert_eq!((requests(&trader.desk) - before, trader.desk.position(PERPS)), (5, 2));
}

#[test]
fn a_new_base_fee_costs_a_round_once_and_is_what_is_paid_and_judged() {
    let mut trader = Trader::new();
    let quiet = trader.costs_five("place_order", bid("quiet"));
    trader.desk.sandbox.set_base_fee(GWEI / 10).unwrap();
    let dear = trader.costs("place_order", bid("dear"), &ONE_ROUND, &[PRICE, TIP]);
    assert!(quiet.max_fee_per_gas() < (GWEI / 10).into() && dear.max_fee_per_gas() >= (GWEI / 5).into());

    // While prices move, they are asked for in the first round.
    let asking = [READ, RUN, NONCE, PRICE, TIP];
    trader.desk.sandbox.set_base_fee(GWEI / 20).unwrap();
    trader.costs("place_order", bid("moving"), &asking, &[]);
    trader.costs("place_order", bid("settling"), &asking, &[]);
    trader.costs_five("place_order", bid("steady"));

    trader.desk.sandbox.set_base_fee(6 * GWEI).unwrap();
    trader.client.refused_by("max_gas_gwei", "place_order", bid("too dear"));
}

#[test]
fn a_node_that_refuses_a_priced_call_or_hides_the_base_fee_is_asked_for_prices() {
    let refusing = |request: &Passing| match request.body["params"][0].get("gasPrice") {
        Some(_) => request.refuse(-32000, "max fee per gas less than block base fee"),
        None => request.forward(),
    };
    let hiding = |request: &Passing| {
        request.forward_with_views(|view| view.callData.starts_with(&getBasefeeCall::SELECTOR).then_some(0))
    };
    for node in [refusing as fn(&Passing) -> Option<Value>, hiding] {
        let mut trader = Trader::new();
        trader.desk.proxy.hook(node);
        trader.client.ok("place_order", bid("first"));
        trader.costs("place_order", bid("second"), &[READ, RUN, NONCE, PRICE, TIP], &[]);
    }
}

#[test]
fn the_l1_fee_is_reserved_by_the_size_of_the_transaction() {
    let Trader { desk, mut client } = Trader::new();
    // One order's few hundred bytes cost under half of the day's 0.01 ETH, and ten orders' cost more.
    desk.proxy.hook(|request| {
        request.forward_with_views(|view| {
            (view.target == FEE_ORACLE).then(|| U256::from_be_slice(&view.callData[4..]).to::<u64>() * 10_000 * GWEI)
        })
    });
    client.refused_by("max_daily_gas_eth", "place_order", batch(vec![order(PERPS, 1, 3_900, "GTC"); 10]));
    client.ok("place_order", bid("small"));
}
