//! Holds a hedge to its terms and its policy, from the sandbox's logs alone.

use std::collections::BTreeMap;

use alloy_primitives::{Address, Log};
use hashpower_core::hedge::HashDays;
use hashpower_core::{
    Contracts, Event, Exchange, Expiry, Market, Match, Order, OrderId, Price, Quantity, Side, Usdc, Venue,
};
use serde_json::{Value, json};

use crate::rig::*;

/// What the owner asked for, as the test knows it.
#[derive(Debug, Clone)]
pub struct Promise {
    /// The midnight of the first day.
    pub start: u64,
    pub days: u64,
    pub daily: HashDays,
    /// The first expiry that was more than a day away.
    pub first_expiry: u64,
    pub lowest_price: Price,
    pub budget: Usdc,
    pub uses_perpetual: bool,
    /// The limits in dollars of `policy.toml`.
    pub limits: BTreeMap<String, Usdc>,
    /// Its `max_daily_gas_eth`, in wei.
    pub daily_gas: i128,
}

/// The wallet's past, transaction by transaction.
#[derive(Debug, Default)]
pub struct Audit {
    next_block: u64,
    positions: BTreeMap<Market, Quantity>,
    offers: BTreeMap<(Venue, OrderId), Quantity>,
    /// With their times.
    traded: Vec<(u64, Usdc)>,
    deposits: Vec<(u64, Usdc)>,
    /// In wei, for the wallet's own transactions that left a log.
    gas: Vec<(u64, u64)>,
    /// Contracts rolled out of each expiry.
    pub rolled: BTreeMap<Expiry, i128>,
    /// Contracts that settled in each expiry.
    pub settled: BTreeMap<Expiry, i128>,
    /// Production sold, and what it fetched after all fees, funding and rolls.
    pub sold: HashDays,
    pub proceeds: Usdc,
    pub transactions: usize,
}

impl Promise {
    /// The expiry nearest to the middle of a day.
    fn expiry_of(&self, day: u64) -> u64 {
        let months = (self.start + day * DAY + DAY / 2 + 15 * DAY).saturating_sub(self.first_expiry + 1) / (30 * DAY);
        self.first_expiry + months * 30 * DAY
    }

    pub fn production(&self, is_counted: impl Fn(u64) -> bool) -> HashDays {
        HashDays::new(self.daily.get() * (0..self.days).filter(|day| is_counted(*day)).count() as i128)
    }

    pub fn production_for(&self, expiry: Expiry) -> HashDays {
        self.production(|day| self.expiry_of(day) == expiry.get())
    }
}

impl Audit {
    pub fn starting_at(block: u64) -> Self {
        Self { next_block: block, ..Self::default() }
    }

    pub fn deposited(&self) -> Usdc {
        total(&self.deposits, 0)
    }

    /// Reads what has happened since the last call.
    pub fn catch_up(&mut self, desk: &Desk, promise: &Promise) {
        let head = desk.head();
        let logs = logs_naming(desk, self.next_block, head);
        self.next_block = head + 1;
        for logs in logs.chunk_by(|one, next| one["transactionHash"] == next["transactionHash"]) {
            let decode = |log: &Value| {
                Event::decode(&Contracts::TESTNET, &serde_json::from_value::<Log>(log.clone()).unwrap()).unwrap()
            };
            let events: Vec<Event> = logs.iter().filter_map(decode).collect();
            let time = number(&logs[0]["blockTimestamp"]);
            self.add(desk.wallet, promise, time, &events);
            self.add_gas(desk, promise, time, &logs[0]["transactionHash"]);
        }
    }

    fn add_gas(&mut self, desk: &Desk, promise: &Promise, time: u64, hash: &Value) {
        let receipt = rpc(desk.sandbox.url(), "eth_getTransactionReceipt", json!([hash]));
        if receipt["from"] != json!(desk.wallet) {
            return;
        }
        self.gas.push((time, number(&receipt["effectiveGasPrice"]) * number(&receipt["gasUsed"])));
        let today: u64 = self.gas.iter().filter(|(at, _)| at + DAY > time).map(|(_, wei)| wei).sum();
        assert!(i128::from(today) <= promise.daily_gas, "{today} wei of gas in the day to {}", utc(time));
    }

    /// Positions and resting sales, in production.
    fn short(&self) -> HashDays {
        let positions = self.positions.iter().map(|(market, held)| (market.venue(), *held));
        let offers = self.offers.iter().map(|((venue, _), left)| (*venue, *left));
        HashDays::new(positions.chain(offers).map(|(venue, size)| -size_of(venue, size).get()).sum())
    }

    /// Net short plus resting sales, against the production that is assigned to unsettled legs.
    #[track_caller]
    pub fn check_not_over_hedged(&self, promise: &Promise, time: u64) {
        let is_unsettled = |expiry: u64| {
            expiry > time || self.positions.get(&Market::Futures(Expiry::new(expiry))).is_some_and(|it| !it.is_zero())
        };
        let is_to_come = |day: u64| promise.uses_perpetual && promise.start + (day + 1) * DAY > time;
        let most = promise.production(|day| is_unsettled(promise.expiry_of(day)) || is_to_come(day));
        assert!(self.short() <= most, "over {most} at {}: {:?} {:?}", utc(time), self.positions, self.offers);
    }

    #[track_caller]
    pub fn check_agrees_with(&self, exchange: &Exchange, wallet: Address) {
        let held = self.positions.iter().filter(|(_, held)| !held.is_zero()).map(|(market, held)| (*market, *held));
        let on_chain = exchange.account(wallet).positions().map(|(market, position)| (market, position.quantity));
        assert_eq!(Vec::from_iter(held), Vec::from_iter(on_chain), "the audit has missed a log");
    }

    fn add(&mut self, wallet: Address, promise: &Promise, time: u64, events: &[Event]) {
        let mut placed = Vec::new();
        let mut fills = Vec::new();
        for event in events {
            match *event {
                Event::OrderCreated(order) => {
                    self.offers.insert((order.market.venue(), order.id), order.quantity);
                    placed.push(order);
                }
                Event::OrderUpdated { venue, id, quantity, .. } => drop(self.offers.insert((venue, id), quantity)),
                Event::OrderCancelled { venue, id, .. } => drop(self.offers.remove(&(venue, id))),
                Event::OrderMatched(fill) => fills.push(self.add_fill(wallet, time, &fill)),
                Event::FundingSettled { amount, .. } => self.proceeds = self.proceeds.checked_sub(amount).unwrap(),
                Event::PositionSettled { expiry, user, closed, .. } if user == wallet => {
                    self.positions.remove(&Market::Futures(expiry));
                    self.settled.insert(expiry, -closed.get());
                }
                Event::Deposited { amount, .. } => self.deposits.push((time, amount)),
                Event::BadDebt { .. } | Event::PositionLiquidated { .. } | Event::OrderLiquidated { .. } => {
                    panic!("at {}: {event:?}", utc(time));
                }
                _ => {}
            }
        }
        self.offers.retain(|_, left| !left.is_zero());
        self.add_sales_and_rolls(promise, &placed, &fills);

        let limit = |key: &str| promise.limits[key];
        let day_before = time.saturating_sub(DAY - 1);
        assert!(self.deposited() <= promise.budget, "{} deposited", self.deposited().dollars());
        assert!(total(&self.deposits, day_before) <= limit("max_daily_deposit_usdc"));
        for order in placed.iter().filter(|order| order.quantity.side() == Side::Sell) {
            assert!(order.market.venue().value(order.price, order.quantity.abs()).unwrap() <= limit("max_order_usdc"));
            assert!(total(&self.traded, day_before) <= limit("max_daily_usdc"));
            // A sale's limit is within a few percent of the mark, at which the policy values a position.
            let position = Venue::Perps.value(order.price, Quantity::new(self.short().get())).unwrap();
            assert!(position <= limit("max_position_usdc"), "{} short at {}", position.dollars(), utc(time));
            self.check_not_over_hedged(promise, time);
        }
        self.transactions += usize::from(!placed.is_empty());
    }

    /// Returns the wallet's side of it, with its value.
    fn add_fill(&mut self, wallet: Address, time: u64, fill: &Match) -> (Market, Quantity, Usdc) {
        assert_ne!(fill.maker, fill.taker);
        let (quantity, fee, position) = if fill.taker == wallet {
            (fill.quantity, fill.taker_fee, fill.taker_position)
        } else {
            (fill.quantity.negated(), fill.maker_fee, fill.maker_position)
        };
        assert!(position <= Quantity::ZERO, "it went long: {fill:?}");
        self.positions.insert(fill.market, position);
        let value = fill.market.venue().value(fill.price, quantity).unwrap();
        self.traded.push((time, value.abs()));
        self.proceeds = self.proceeds.checked_sub(fee).unwrap();
        (fill.market, quantity, value)
    }

    fn add_sales_and_rolls(&mut self, promise: &Promise, placed: &[Order], fills: &[(Market, Quantity, Usdc)]) {
        let is_roll = Side::BOTH.iter().all(|side| placed.iter().any(|order| order.quantity.side() == *side));
        for &(market, quantity, value) in fills.iter().filter(|(_, quantity, _)| is_roll || quantity.get() < 0) {
            self.proceeds = self.proceeds.checked_sub(value).unwrap();
            self.sold = self.sold.checked_sub(size_of(market.venue(), quantity)).unwrap();
            if let Some(expiry) = market.expiry().filter(|_| quantity.get() > 0) {
                *self.rolled.entry(expiry).or_default() += quantity.get();
            }
        }
        if is_roll {
            assert_eq!(fills.iter().map(|(_, quantity, _)| quantity.get()).sum::<i128>(), 0, "unmatched: {placed:?}");
            let [bought, sold] = placed else { panic!("{placed:?}") };
            assert!(sold.price.get() * 100 >= bought.price.get() * 93, "beyond the net price: {placed:?}");
        } else {
            let mut sales = placed.iter().filter(|order| order.quantity.side() == Side::Sell);
            assert!(sales.all(|order| order.price >= promise.lowest_price), "{placed:?}");
        }
    }
}

fn size_of(venue: Venue, quantity: Quantity) -> HashDays {
    HashDays::of_quantity(venue, quantity).unwrap()
}

fn total(amounts: &[(u64, Usdc)], since: u64) -> Usdc {
    Usdc::new(amounts.iter().filter(|(time, _)| *time >= since).map(|(_, amount)| amount.get()).sum())
}

/// In order, every log that has the wallet as one of its topics.
fn logs_naming(desk: &Desk, from: u64, to: u64) -> Vec<Value> {
    let mut logs = BTreeMap::new();
    for place in (1..=3).filter(|_| from <= to) {
        let mut topics = vec![Value::Null; place];
        topics.push(json!(desk.wallet.into_word()));
        let filter = json!({ "fromBlock": format!("{from:#x}"), "toBlock": format!("{to:#x}"), "topics": topics });
        for log in rpc(desk.sandbox.url(), "eth_getLogs", json!([filter])).as_array().unwrap() {
            logs.insert((number(&log["blockNumber"]), number(&log["logIndex"])), log.clone());
        }
    }
    logs.into_values().collect()
}
