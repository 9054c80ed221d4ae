//! A miner on books that the test makes. The expiries are 10, 40, 70 and 100 days away, and the mark is $40.

use hashpower_core::plan;
use hashpower_sandbox::Sandbox;
use serde_json::{Value, json};

use super::farm::{allow, millionths};
use crate::rig::*;

pub struct Miner {
    pub desk: Desk,
    pub client: Client,
    pub watcher: Option<Process>,
}

/// 1 PH/s, sold at $35 or better.
pub fn fleet(days: u64) -> Value {
    json!({ "hashrate": "1 PH/s", "days": days, "lowestPriceUsd": "$35" })
}

impl Miner {
    pub fn new() -> Self {
        Self::on(exchange())
    }

    pub fn on(sandbox: Sandbox) -> Self {
        let desk = Desk::on(sandbox.into());
        desk.sandbox.fund(desk.wallet, usdc(90_000)).unwrap();
        let miner = Self { client: desk.client(), watcher: Some(desk.watch()), desk };
        miner.quote(4_000, 500);
        miner
    }

    /// Replaces `OTHER`'s orders with a bid at `cents` and an ask a cent above, in every market.
    pub fn quote(&self, cents: u64, size: i128) {
        self.clear_books();
        for market in self.desk.sandbox.exchange().unwrap().open_markets() {
            self.desk.other_trades(market, size, cents);
            self.desk.other_trades(market, -size, cents + 1);
        }
    }

    pub fn clear_books(&self) {
        for cancel in plan::cancel(self.desk.sandbox.exchange().unwrap().orders_of(OTHER)) {
            self.desk.sandbox.act(OTHER, &cancel).unwrap();
        }
    }

    /// Gives the job the lines that it asks for, starts it, and lets it work.
    #[track_caller]
    pub fn keep(&mut self, arguments: Value) -> Value {
        if let Err(refusal) = self.client.call("keep_hedge", with(arguments.clone(), "dryRun", true)) {
            assert_eq!(refusal["code"], "policy_too_narrow", "{refusal}");
            allow(&self.desk, &refusal["details"]["policyLines"]);
        }
        let started = self.client.ok("keep_hedge", arguments);
        self.desk.let_watcher_act();
        started
    }

    /// Moves the clock and the mark with the books empty.
    pub fn pass(&self, days: u64, cents: u64) {
        self.clear_books();
        self.desk.set_mark(cents);
        self.desk.pass(days * DAY + 1);
        self.desk.let_watcher_act();
    }

    /// Quotes, and waits for the job's next look.
    pub fn open_books(&self, cents: u64, size: i128) {
        self.quote(cents, size);
        self.desk.pass(1_000);
        self.desk.let_watcher_act();
    }

    pub fn shorts(&self) -> Vec<i128> {
        let markets = self.desk.sandbox.exchange().unwrap().open_markets();
        markets.into_iter().map(|market| -self.desk.position(market)).collect()
    }

    pub fn total_short(&self) -> i128 {
        self.shorts().iter().sum()
    }

    pub fn job(&mut self) -> Value {
        self.client.ok("get_jobs", json!({}))["jobs"][0].clone()
    }

    pub fn cents(&mut self, key: &str) -> i128 {
        (millionths(&self.job()["hedge"][key]) + 5_000).div_euclid(10_000)
    }
}
