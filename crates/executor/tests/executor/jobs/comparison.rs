//! A worked order against one IOC and against evenly spaced IOCs, on the terms in `docs/jobs.md`.
//!
//! `SEEDS=100` is the full run, and `FIRST_SEED` moves it. The scheduler drives the sandbox directly here, and
//! `endurance.rs` runs the same order through the watcher.

// Only the statistics of the outcomes are in floats.
#![allow(clippy::float_arithmetic)]

use alloy_primitives::Address;
use hashpower_core::work::{self, Bounds, Leg, Move};
use hashpower_core::{Action, Intent, Price, Quantity, Side, TimeInForce, Timestamp, Usdc};
use hashpower_sandbox::{Options, Origin, Sandbox};

use super::*;

pub const SIZE: i128 = 150;
pub const HOURS: u64 = 7 * 24;
const WORST_BPS: u32 = 300;
const HOURS_BETWEEN_IOCS: u64 = 6;
/// The watcher's longest wait between looks. It also looks whenever the mark moves, which this does not.
const LOOKS_AN_HOUR: u64 = 4;
const RISE_BPS: u32 = 50;
const INFORMED_SIZE: i128 = 8;
const SELLER: Address = Address::repeat_byte(0x21);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Flow {
    NoBuyers,
    Usual,
    Busy,
    BeforeRises,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Way {
    OneIoc,
    EvenIocs,
    Worked,
}

/// One seed's market, at the start.
pub struct Scene {
    pub sandbox: std::sync::Arc<Sandbox>,
    pub market: Market,
    pub mark: Price,
    pub worst: Price,
    starts: Timestamp,
    /// For each hour, whether a buyer comes who knows that the index is about to rise.
    informed: Vec<bool>,
}

/// In contracts, and dollars.
#[derive(Debug, Clone, Copy, Default)]
pub struct Outcome {
    pub filled: f64,
    /// What it sold for, and what that was worth at the first mark.
    pub proceeds: f64,
    pub at_first_mark: f64,
    /// The proceeds less fees, and the rest at the final mark.
    pub value: f64,
    pub transactions: u64,
}

fn thin(seed: u64, flow: Option<u32>) -> Sandbox {
    Sandbox::start(Options { origin: Origin::Thin { seed }, frozen: true, flow, ..Options::default() }).unwrap()
}

/// For each hour, whether the index ends it notably higher.
pub fn rises(seed: u64) -> Vec<bool> {
    let sandbox = thin(seed, Some(0));
    let index = || sandbox.exchange().unwrap().index().unwrap();
    let rises = |_| {
        let before = index();
        sandbox.advance(HOUR).unwrap();
        index().bps_above(before).unwrap() >= RISE_BPS.into()
    };
    (0..HOURS).map(rises).collect()
}

fn dollars(amount: Usdc) -> f64 {
    amount.get() as f64 / 1e6
}

impl Scene {
    pub fn new(seed: u64, flow: Flow, rises: &[bool]) -> Self {
        let orders_a_day = match flow {
            Flow::NoBuyers | Flow::BeforeRises => Some(0),
            Flow::Usual => None,
            Flow::Busy => Some(96),
        };
        let sandbox = thin(seed, orders_a_day);
        sandbox.deposit(OTHER, usdc(1_000_000)).unwrap();
        let exchange = sandbox.exchange().unwrap();
        let expiry = exchange.expiries().into_iter().find(|expiry| expiry.get() >= exchange.now.get() + 8 * DAY);
        let mark = exchange.index().unwrap();
        Self {
            sandbox: sandbox.into(),
            market: Market::Futures(expiry.unwrap()),
            mark,
            worst: mark.slipped(Side::Sell, WORST_BPS).unwrap(),
            starts: exchange.now,
            informed: if flow == Flow::BeforeRises { rises.to_vec() } else { Vec::new() },
        }
    }

    pub fn let_informed_buy(&self, hour: u64) {
        if self.informed.get(usize::try_from(hour).unwrap()) == Some(&true) {
            let price = self.sandbox.exchange().unwrap().index().unwrap().slipped(Side::Buy, RISE_BPS).unwrap();
            self.ioc(OTHER, price, INFORMED_SIZE);
        }
    }

    /// An IOC that finds nothing reverts.
    fn ioc(&self, trader: Address, price: Price, size: i128) {
        let intent =
            Intent { market: self.market, price, quantity: Quantity::new(size), time_in_force: TimeInForce::Ioc };
        let _ = self.sandbox.act(trader, &Action::Place(intent));
    }

    fn sold(&self) -> i128 {
        -self.sandbox.exchange().unwrap().account(SELLER).position(self.market).quantity.get()
    }

    /// Sends whatever the scheduler asks for, until it waits. Returns how many transactions that took.
    fn work(&self, last_sent: &mut Option<Timestamp>) -> u64 {
        let size = Quantity::new(-SIZE);
        for sent in 0..10 {
            let exchange = self.sandbox.exchange().unwrap();
            let own: Vec<_> = exchange.orders_of(SELLER).copied().collect();
            let leg = Leg {
                market: self.market,
                size,
                filled: exchange.account(SELLER).position(self.market).quantity.abs(),
                display: work::usual_display(size, self.market.venue()),
                starts: self.starts,
                ends: Timestamp::new(self.starts.get() + HOURS * HOUR),
                last_sent: *last_sent,
                bounds: Bounds { worst: self.worst, least: Usdc::DOLLAR, most: Usdc::AMPLE },
            };
            let Move::Send(action) = work::next(&exchange, SELLER, &leg, &own).unwrap() else { return sent };
            self.sandbox.act(SELLER, &action).unwrap();
            *last_sent = Some(exchange.now);
        }
        panic!("the scheduler never waits")
    }

    pub fn run(&self, way: Way) -> Outcome {
        let funds = usdc(100_000);
        self.sandbox.deposit(SELLER, funds).unwrap();
        let mut transactions = 0;
        let mut last_sent = None;
        let slices = if way == Way::OneIoc { 1 } else { HOURS / HOURS_BETWEEN_IOCS };
        for hour in 0..HOURS {
            let slice = hour / HOURS_BETWEEN_IOCS;
            if way == Way::Worked {
                transactions += self.work(&mut last_sent);
            } else if hour % HOURS_BETWEEN_IOCS == 0 && slice < slices {
                self.ioc(SELLER, self.worst, self.sold() - SIZE * i128::from(slice + 1) / i128::from(slices));
                transactions += 1;
            }
            self.let_informed_buy(hour);
            if way == Way::Worked {
                for _ in 1..LOOKS_AN_HOUR {
                    self.sandbox.advance(HOUR / LOOKS_AN_HOUR).unwrap();
                    transactions += self.work(&mut last_sent);
                }
                self.sandbox.advance(HOUR / LOOKS_AN_HOUR).unwrap();
            } else if hour % HOURS_BETWEEN_IOCS == HOURS_BETWEEN_IOCS - 1 || !self.informed.is_empty() {
                self.sandbox.mine_at(Timestamp::new(self.starts.get() + (hour + 1) * HOUR)).unwrap();
            }
        }
        Outcome { transactions, ..self.outcome(SELLER, funds) }
    }

    pub fn outcome(&self, seller: Address, deposited: Usdc) -> Outcome {
        let exchange = self.sandbox.exchange().unwrap();
        let account = exchange.account(seller);
        let position = account.position(self.market);
        let filled = -position.quantity.get() as f64;
        let proceeds = -dollars(position.entry_value);
        let fees = dollars(deposited) - dollars(account.balance);
        let per_contract = |price: Price| price.get() as f64 / 1e6;
        let value = proceeds - fees + (SIZE as f64 - filled) * per_contract(exchange.index().unwrap());
        Outcome { filled, proceeds, at_first_mark: filled * per_contract(self.mark), value, transactions: 0 }
    }
}

/// Prints a row of the table, and returns the mean fill.
pub fn report(name: &str, outcomes: &[Outcome], one_ioc: &[Outcome]) -> f64 {
    let count = outcomes.len() as f64;
    let total = |of: fn(&Outcome) -> f64| outcomes.iter().map(of).sum::<f64>();
    let gains: Vec<f64> = outcomes.iter().zip(one_ioc).map(|(this, one)| this.value - one.value).collect();
    let gain = gains.iter().sum::<f64>() / count;
    let error = (gains.iter().map(|it| (it - gain).powi(2)).sum::<f64>() / (count - 1.0).max(1.0) / count).sqrt();
    let least = outcomes.iter().map(|it| it.filled).fold(f64::MAX, f64::min);
    let doubled = outcomes.iter().zip(one_ioc).filter(|(this, one)| this.filled >= 2.0 * one.filled).count();
    let filled = total(|it| it.filled) / count;
    println!(
        "| {name} | {filled:.1} | {least} | {doubled} | {:+.0} | {gain:+.1} ± {error:.1} | {:+.0} | {} | {:.0} |",
        (total(|it| it.proceeds) / total(|it| it.at_first_mark) - 1.0) * 1e4,
        gains.iter().copied().fold(f64::MAX, f64::min),
        gains.iter().filter(|gain| **gain > 0.0).count(),
        total(|it| it.transactions as f64) / count,
    );
    filled
}

#[test]
fn a_worked_order_is_compared_with_one_ioc_and_with_even_iocs() {
    let first = setting("FIRST_SEED", 1);
    let seeds: Vec<_> = (first..first + setting("SEEDS", 1)).map(|seed| (seed, rises(seed))).collect();
    println!(
        "| Case | Sold | Least | Twice one IOC | Price, bps | Value over one IOC | Worst | Ahead | Transactions |"
    );
    let mut one = None;
    for flow in [Flow::NoBuyers, Flow::Usual, Flow::Busy, Flow::BeforeRises] {
        let run = |way| seeds.iter().map(|(seed, rises)| Scene::new(*seed, flow, rises).run(way)).collect::<Vec<_>>();
        // It is over before any flow arrives, and no flow moves the index.
        let one = one.get_or_insert_with(|| run(Way::OneIoc));
        let [even, worked] = [Way::EvenIocs, Way::Worked].map(run);
        let at_once = report(&format!("{flow:?}, one IOC"), one, one);
        report(&format!("{flow:?}, even IOCs"), &even, one);
        let over_time = report(&format!("{flow:?}, worked"), &worked, one);
        for outcome in &worked {
            assert!(outcome.filled <= SIZE as f64 && outcome.proceeds >= outcome.at_first_mark * 0.97, "{outcome:?}");
            assert!(outcome.transactions <= 400, "{outcome:?}");
        }
        assert!(flow != Flow::Busy || over_time >= 2.0 * at_once, "{over_time} against {at_once}");
    }
}
