//! An order that is mined again after a reorg gets another id. Its job must not take the old one for another's cancel.

use hashpower_sandbox::Reorg;

use super::*;

/// A job with an order resting, and the block before that order's.
fn with_an_order() -> (Worker, Value, u64) {
    let mut worker = Worker::new();
    let before = worker.desk.head();
    let id = worker.start(work(PERPS, -20, 3_950));
    (worker, id, before)
}

fn bid_elsewhere(worker: &mut Worker) {
    let bid = order(worker.desk.future(0), 1, 3_900, "GTC");
    worker.client.ok("place_order", bid);
}

/// Has all that came after `block` mined again, behind another's order, which takes the next id.
fn reorganise_after(desk: &Desk, block: u64) {
    let offer = || desk.orders().into_iter().find(|order| order.market == PERPS).unwrap().id;
    let old_id = offer();
    desk.sandbox.hold_transactions(true).unwrap();
    desk.sandbox.reorg(Reorg { depth: desk.head() - block, requeue: true, shorten: false }).unwrap();
    desk.other_trades(PERPS, 1, 3_000);
    desk.sandbox.hold_transactions(false).unwrap();
    assert_ne!(offer(), old_id);
}

/// The node answers as one that has yet to get the blocks after `last`, when they are asked for by number.
fn withhold_blocks(desk: &Desk, last: u64) {
    desk.proxy.hook(move |call| {
        let block = &call.body["params"][0];
        let is_numbered = block.as_str().is_some_and(|block| block.starts_with("0x"));
        if call.is("eth_getBlockByNumber") && is_numbered && number(block) > last {
            call.answer(Value::Null)
        } else {
            call.forward()
        }
    });
}

#[track_caller]
fn expect_its_order_followed(worker: &mut Worker, id: &Value) {
    worker.desk.other_trades(PERPS, 5, 4_001);
    let order = worker.expect(id, "running", "")["order"].clone();
    assert_eq!(order["filledQuantity"], "-5000000", "{order}");
    assert_eq!(worker.desk.events("job_paused"), [""; 0]);
}

#[test]
fn a_reorg_of_two_transactions_is_followed_back_to_the_older() {
    let (mut worker, id, before) = with_an_order();
    bid_elsewhere(&mut worker);
    worker.watcher = None;
    reorganise_after(&worker.desk, before);
    worker.watcher = Some(worker.desk.watch());
    expect_its_order_followed(&mut worker, &id);
}

#[test]
fn nobody_is_blamed_while_the_node_cannot_say_whether_a_receipt_stands() {
    let (mut worker, id, before) = with_an_order();
    worker.watcher = None;
    reorganise_after(&worker.desk, before);
    withhold_blocks(&worker.desk, before);
    worker.watcher = Some(worker.desk.watch());
    worker.expect(&id, "running", "");
    worker.desk.proxy.heal();
    expect_its_order_followed(&mut worker, &id);
}

#[test]
fn a_transaction_on_the_new_fork_does_not_hide_one_that_was_on_the_old() {
    let (mut worker, id, before) = with_an_order();
    worker.watcher = None;
    reorganise_after(&worker.desk, before);
    withhold_blocks(&worker.desk, before);
    bid_elsewhere(&mut worker);
    worker.desk.proxy.heal();
    worker.watcher = Some(worker.desk.watch());
    expect_its_order_followed(&mut worker, &id);
}
