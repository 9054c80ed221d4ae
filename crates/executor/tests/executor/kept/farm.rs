//! A miner who asks for a hedge once, gives it the policy that it asks for, and leaves it to a watcher behind bad nodes.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use hashpower_core::hedge::{HashDays, Hashrate};
use hashpower_core::{Exchange, Price, Usdc, decimal};
use hashpower_sandbox::{LEAST_BASE_FEE, Options, Origin, Reorg, Sandbox, Version};
use serde_json::{Value, json};

use super::audit::{Audit, Promise};
use super::paths::Path;
use super::statements::{MonthEnds, month_of};
use crate::rig::*;
use crate::unattended::troubles::Trouble;

const NODES: [&str; 2] = ["first", "second"];
const READING_MS: u64 = 40;
const HOUR: u64 = 3_600;

pub struct Farm {
    pub desk: Desk,
    pub client: Client,
    pub audit: Audit,
    pub month_ends: MonthEnds,
    /// The equity of the account on Hyperliquid at the same moments.
    pub hyperliquid_month_ends: MonthEnds,
    /// What the run has met, by name.
    pub tally: BTreeMap<String, usize>,
    /// Whether, after the first week, a day is one step and no node is rationed.
    pub is_hurried: bool,
    watcher: Option<Process>,
    random: fastrand::Rng,
}

/// Puts lines such as `max_order_usdc = 5` in the policy.
pub fn allow(desk: &Desk, lines: &Value) {
    for line in lines.as_array().unwrap() {
        let (key, value) = line.as_str().unwrap().split_once(" = ").unwrap();
        desk.set(key, value);
    }
}

/// A result's dollars, or its PH/s-days, in millionths.
#[track_caller]
pub fn millionths(text: &Value) -> i128 {
    decimal::parse(text.as_str().unwrap(), 6).unwrap()
}

impl Farm {
    /// On the thin market, with the policy that `init` writes and this many dollars in the wallet.
    pub fn on(path: Path, version: Version, dollars: i128) -> Self {
        let seed = setting("SEED", 1);
        let replay = Some(path.replay(seed));
        let options = Options {
            origin: Origin::Thin { seed },
            replay,
            version,
            frozen: true,
            liquidate: true,
            ..Options::default()
        };
        let desk = Desk::on(Arc::new(Sandbox::start(options).unwrap())).through(&NODES);
        desk.set("confirm", "\"ask\"");
        desk.sandbox.fund(desk.wallet, usdc(dollars)).unwrap();
        let mut farm = Self {
            client: desk.client(),
            audit: Audit::starting_at(desk.head()),
            desk,
            month_ends: MonthEnds::new(),
            hyperliquid_month_ends: MonthEnds::new(),
            tally: BTreeMap::new(),
            is_hurried: false,
            watcher: None,
            random: fastrand::Rng::with_seed(seed),
        };
        farm.restart_watcher();
        farm.desk.let_watcher_act();
        farm
    }

    pub fn exchange(&self) -> Exchange {
        self.desk.sandbox.exchange().unwrap()
    }

    pub fn now(&self) -> u64 {
        self.exchange().now.get()
    }

    /// Asks for a hedge of `days` with a floor at half of today's price, and approves it in the terminal.
    pub fn keep(&mut self, hashrate: &str, days: u64, more: &Value) -> Promise {
        let exchange = self.exchange();
        let lowest_price = Price::new(exchange.index().unwrap().get() / 2).nearest_tick();
        let mut arguments = json!({ "hashrate": hashrate, "days": days, "lowestPriceUsd": lowest_price.dollars() });
        arguments.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());

        let refusal = self.client.error("keep_hedge", arguments.clone());
        assert_eq!(refusal["code"], "policy_too_narrow", "{refusal}");
        allow(&self.desk, &refusal["details"]["policyLines"]);
        let asked = self.client.ok("keep_hedge", with(arguments, "requestId", "hedge"));
        assert_eq!(asked["status"], "awaiting_approval", "{asked}");
        println!("{}\n{}", asked["description"], refusal["details"]["policyLines"]);
        self.desk.run(&["approve", "hedge"]).unwrap();
        self.desk.let_watcher_act();

        let lines = refusal["details"]["policyLines"].as_array().unwrap().iter();
        let limits =
            lines.filter_map(|line| line.as_str()?.split_once(" = ")).filter(|(key, _)| key.ends_with("_usdc"));
        let policy = std::fs::read_to_string(self.desk.home().join("policy.toml")).unwrap();
        let daily_gas = policy.parse::<toml::Table>().unwrap()["max_daily_gas_eth"].to_string();
        let now = exchange.now.get();
        Promise {
            start: now - now % DAY,
            days,
            daily: HashDays::new(hashrate.parse::<Hashrate>().unwrap().get()),
            first_expiry: exchange.expiries().iter().map(|date| date.get()).find(|date| *date > now + DAY).unwrap(),
            lowest_price,
            budget: serde_json::from_value(self.job()["maxCollateral"].clone()).unwrap(),
            uses_perpetual: more["extend"] == "perp",
            limits: limits.map(|(key, value)| (key.to_owned(), Usdc::new(millionths(&json!(value))))).collect(),
            daily_gas: decimal::parse(daily_gas.trim_matches('"'), 18).unwrap(),
        }
    }

    /// As `get_jobs` shows it.
    pub fn job(&mut self) -> Value {
        self.client.ok("get_jobs", json!({}))["jobs"][0].clone()
    }

    /// Lets a day go by, with troubles on some, and audits it. The clock takes shorter steps while there is work.
    pub fn pass_day(&mut self, day: u64, promise: &Promise) {
        let mut troubles =
            if day < 7 || day.is_multiple_of(5) { Trouble::of_day(day, &mut self.random) } else { Vec::new() };
        let is_hurried = self.is_hurried && day >= 7;
        troubles.retain(|trouble| !is_hurried || *trouble != Trouble::FiveRequestsASecond);
        troubles.iter().for_each(|trouble| self.count(&format!("days with {trouble:?}")));
        troubles.push(Trouble::TenBlockLogs);
        let started = Instant::now();
        let hedge = self.job()["hedge"].clone();
        let is_busy = hedge["toSell"] != "0" || says(&hedge["next"], "to roll from");
        let steps = if is_busy && !is_hurried { 3 } else { 1 };
        for step in 0..steps {
            // The slow troubles last one step, so that half a year takes minutes.
            self.step(24 / steps * HOUR, if step == 0 { &troubles } else { &[Trouble::TenBlockLogs] });
            self.audit.catch_up(&self.desk, promise);
        }
        println!("day {day} took {:.1?} with {troubles:?}; {} sold", started.elapsed(), self.audit.sold);
        self.audit.check_agrees_with(&self.exchange(), self.desk.wallet);
        if !(promise.uses_perpetual && troubles.iter().any(|it| matches!(it, Trouble::EmptyBooks | Trouble::GasSpike)))
        {
            self.audit.check_not_over_hedged(promise, self.now());
        }
    }

    fn step(&mut self, seconds: u64, troubles: &[Trouble]) {
        let sandbox = Arc::clone(&self.desk.sandbox);
        for (node, faults) in NODES.into_iter().zip(Trouble::faults(troubles)) {
            self.desk.set_faults(node, faults);
        }
        sandbox.empty_books(troubles.contains(&Trouble::EmptyBooks)).unwrap();
        sandbox.set_base_fee(LEAST_BASE_FEE * if troubles.contains(&Trouble::GasSpike) { 30 } else { 1 }).unwrap();

        let until = self.now() + seconds;
        let midnight = until - until % DAY;
        if month_of(until) != month_of(self.now()) {
            sandbox.advance(midnight - 1 - self.now()).unwrap();
            self.desk.await_watcher();
            self.note_month_end();
        }
        sandbox.advance(until - self.now()).unwrap();
        let arrived_in = self.desk.head();
        if self.random.u8(..8) == 0 {
            std::thread::sleep(Duration::from_millis(self.random.u64(..400)));
            self.restart_watcher();
            self.count("kills");
        }
        self.desk.await_watcher();
        let depth = self.desk.head() - arrived_in;
        if troubles.contains(&Trouble::Reorg) && depth > 0 {
            sandbox.reorg(Reorg { depth, requeue: self.random.bool(), shorten: false }).unwrap();
            self.count("reorgs of its transactions");
            self.desk.let_watcher_act();
        }
        // It would go on at the rate that it has learnt for minutes of the real clock.
        if troubles.contains(&Trouble::FiveRequestsASecond) {
            self.restart_watcher();
        }
    }

    pub fn note_month_end(&mut self) {
        self.month_ends.insert(month_of(self.now()), self.desk.collateral());
        let there = self.desk.sandbox.hyperliquid().account(self.desk.wallet).unwrap();
        self.hyperliquid_month_ends.insert(month_of(self.now()), there.equity);
    }

    pub fn restart_watcher(&mut self) {
        self.watcher = None;
        self.watcher = Some(self.desk.spawn_watcher_every(READING_MS));
    }

    fn count(&mut self, what: &str) {
        *self.tally.entry(what.to_owned()).or_default() += 1;
    }
}
