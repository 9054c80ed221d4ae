//! Jobs, by way of `work_order`.

mod comparison;
mod endurance;
mod exits;
mod limits;
mod pausing;
mod reorgs;
mod starting;
mod working;

use hashpower_core::Market;
use serde_json::{Value, json};

use crate::rig::*;

const HOUR: u64 = 3_600;

/// The arguments of `work_order`, for ten hours and showing five contracts.
fn work(market: Market, count: i128, cents: u64) -> Value {
    json!({
        "venue": market.venue(), "expirationAt": market.expiry(), "quantity": contracts(market, count),
        "price": price(cents), "overSeconds": 10 * HOUR, "displayQuantity": contracts(market, 5),
    })
}

/// A desk with a watcher and a client.
struct Worker {
    desk: Desk,
    client: Client,
    watcher: Option<Process>,
}

impl Worker {
    fn new() -> Self {
        Self::at(Desk::new())
    }

    fn at(desk: Desk) -> Self {
        Self { watcher: Some(desk.watch()), client: desk.client(), desk }
    }

    /// Starts a job, and lets the watcher begin it.
    #[track_caller]
    fn start(&mut self, arguments: Value) -> Value {
        let id = self.client.ok("work_order", arguments)["jobId"].clone();
        self.desk.let_watcher_act();
        id
    }

    /// As it is once the watcher has caught up.
    #[track_caller]
    fn job(&mut self, id: &Value) -> Value {
        if self.watcher.is_some() {
            self.desk.let_watcher_act();
        }
        self.client.ok("get_jobs", json!({ "jobId": id }))["jobs"][0].clone()
    }

    #[track_caller]
    fn expect(&mut self, id: &Value, state: &str, words: &str) -> Value {
        let job = self.job(id);
        assert!(job["state"] == state && says(&job["reason"], words), "{job}{}", self.desk.latest_events());
        job
    }

    #[track_caller]
    fn pass(&self, seconds: u64) {
        self.desk.pass(seconds);
        self.desk.await_watcher();
    }

    /// Somebody takes `count` from the wallet's one resting order.
    #[track_caller]
    fn is_taken(&self, count: i128) {
        let [order] = self.desk.orders()[..] else { panic!("{:?} rest", self.desk.resting()) };
        let cents = order.price.get() / price(1).get();
        self.desk.other_trades(order.market, -order.quantity.get().signum() * count, cents);
    }

    #[track_caller]
    fn fill(&self, count: i128) {
        self.is_taken(count);
        self.desk.await_watcher();
    }
}
