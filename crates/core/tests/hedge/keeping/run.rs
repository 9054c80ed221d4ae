//! A miner whose hedge does all that its agenda says, beside a maker whom the test moves.

use std::collections::BTreeMap;

use alloy_primitives::Address;
use hashpower_core::hedge::{Extension, Halving, HashDays, Ratio};
use hashpower_core::keep::{Agenda, Allowance, Hedge, Stage, Standing, Step, Terms, Trade};
use hashpower_core::preview::Activity;
use hashpower_core::*;

use crate::{DAY, MAKER, MINER, NOW, empty_exchange, place, price, request, usd};

pub struct Run {
    pub exchange: Exchange,
    pub terms: Terms,
    pub trades: Vec<Trade>,
    pub deposited: Usdc,
    pub sent: Vec<Step>,
    pub halving: Option<Halving>,
    pub worst_prices: BTreeMap<(Market, Side), Price>,
}

pub fn stage(hashrate: &str) -> Stage {
    Stage::of(&request(hashrate, 1), price("1")).unwrap()
}

pub fn contracts(count: i128) -> HashDays {
    HashDays::of_contracts(count).unwrap()
}

impl Run {
    /// 1 PH/s for 180 days, from an empty account. The expiries are 15, 45 and 75 days away.
    pub fn new(extension: Extension) -> Self {
        let mut exchange = empty_exchange();
        exchange.account_mut(MINER).balance = Usdc::ZERO;
        // The first date there ever was stays listed for a second longer than the others.
        exchange.schedule = Schedule::Grid { first: Expiry::new(NOW.get() - 15 * DAY), count: 3 };
        let terms = Terms {
            since: NOW,
            period: request("1 PH/s", 180).period,
            stages: vec![stage("1 PH/s")],
            horizon_days: None,
            extension,
            lowest_price: price("1"),
            slippage_bps: 50,
            roll_cost_bps: 300,
            rise: None,
            budget: usd("1000000"),
            carried: Usdc::ZERO,
        };
        Self {
            exchange,
            terms,
            trades: Vec::new(),
            deposited: Usdc::ZERO,
            sent: Vec::new(),
            halving: None,
            worst_prices: BTreeMap::new(),
        }
    }

    pub fn day(&self) -> u64 {
        self.exchange.now.seconds_since(NOW) / DAY
    }

    pub fn short(&self, market: Market) -> i128 {
        -self.exchange.account(MINER).position(market).quantity.get() / market.venue().one_contract().get()
    }

    /// Shorts and offers in every market.
    pub fn sold_and_offered(&self) -> HashDays {
        let account = self.exchange.account(MINER);
        let sizes = account.holdings().map(|(market, holding)| {
            let size = holding.resting(Side::Sell).size.checked_sub(holding.position.quantity).unwrap();
            HashDays::of_quantity(market.venue(), size).unwrap().get()
        });
        HashDays::new(sizes.sum())
    }

    pub fn agenda(&self) -> Agenda {
        self.ask(|hedge, allowance| hedge.agenda(allowance).unwrap())
    }

    pub fn standing(&self) -> Standing {
        self.ask(|hedge, allowance| hedge.standing(allowance).unwrap())
    }

    /// Moves on by whole days, with the maker's orders gone, and settles what has matured.
    pub fn pass(&mut self, days: u64, index: Price) {
        self.withdraw_maker();
        self.exchange.now = Timestamp::new(self.exchange.now.get() + days * DAY);
        self.exchange = self.exchange.at_index(index).unwrap();
        for wallet in [MAKER, MINER] {
            let dates = self.exchange.account(wallet).active_expiries().to_vec();
            for expiry in dates.into_iter().filter(|date| date.has_passed(self.exchange.now)).collect::<Vec<_>>() {
                self.apply(MAKER, &Action::Settle { positions: vec![(wallet, expiry)] });
            }
        }
    }

    pub fn withdraw_maker(&mut self) {
        for cancel in plan::cancel(self.exchange.clone().orders_of(MAKER)) {
            self.apply(MAKER, &cancel);
        }
    }

    /// The maker bids at the index and offers a tick above it, in every market.
    pub fn quote(&mut self, size: i128) {
        for market in self.exchange.open_markets() {
            self.quote_in(market, size, size);
        }
    }

    pub fn quote_in(&mut self, market: Market, bid: i128, ask: i128) {
        self.quote_at(market, self.exchange.index().unwrap(), bid, ask);
    }

    pub fn quote_at(&mut self, market: Market, at: Price, bid: i128, ask: i128) {
        let above = Price::new(at.get() + Price::TICK.get());
        for (price, size) in [(at, bid), (above, -ask)].into_iter().filter(|(_, size)| *size != 0) {
            let quantity = Quantity::new(size * market.venue().one_contract().get());
            self.apply(MAKER, &Action::Place(Intent { market, price, quantity, time_in_force: TimeInForce::Gtc }));
        }
    }

    pub fn maker_places(&mut self, market: Market, at: &str, size: i128) {
        place(&mut self.exchange, MAKER, market, at, size);
    }

    /// As the contract does when it lowers the perpetual's mark ahead of a halving.
    pub fn owe_drift(&mut self, amount: Usdc) {
        let account = self.exchange.account_mut(MINER);
        account.pending_drift = account.pending_drift.checked_sub(amount).unwrap();
    }

    pub fn pay_funding(&mut self, cost: Usdc) {
        self.exchange.credit(MINER, cost.negated()).unwrap();
        self.trades.push(Trade { cost, ..self.no_trade() });
    }

    fn no_trade(&self) -> Trade {
        Trade {
            time: self.exchange.now,
            market: Market::Perps,
            price: Price::ZERO,
            quantity: Quantity::ZERO,
            cost: Usdc::ZERO,
            is_settlement: false,
        }
    }

    /// Sends steps until there are none, and shows each to `check` once it has run.
    pub fn work_checking(&mut self, check: impl Fn(&Self, &Step)) {
        for _ in 0..60 {
            let Some(step) = self.agenda().steps.into_iter().next() else { return };
            let action = match &step {
                Step::TopUp(amount) => {
                    self.deposited = self.deposited.checked_add(*amount).unwrap();
                    Action::Deposit { amount: *amount }
                }
                Step::Cancel(action) | Step::BuyBack(action) | Step::Roll(action) | Step::Sell(action) => {
                    action.clone()
                }
            };
            let run = self.exchange.attempt(MINER, &action);
            assert!(run.unpaid_gain().is_zero() && !run.halts_vault(), "{step:?}");
            self.apply(MINER, &action);
            check(self, &step);
            self.sent.push(step);
        }
        panic!("it never rests on day {}: {:?}", self.day(), self.sent.last_chunk::<4>());
    }

    pub fn work(&mut self) {
        self.work_checking(|_, _| {});
    }

    /// A day at a time in a deep market, with the index that `on_day` gives.
    pub fn work_until(&mut self, day: u64, on_day: impl Fn(u64) -> Price) {
        while self.day() < day {
            self.pass(1, on_day(self.day() + 1));
            self.quote(1_000);
            self.work();
        }
    }

    fn ask<T>(&self, question: impl Fn(&Hedge, &Allowance) -> T) -> T {
        let orders: Vec<Order> = self.exchange.orders_of(MINER).copied().collect();
        let allowance = Allowance {
            least_order: Usdc::DOLLAR,
            most_order: Usdc::AMPLE,
            deposit: self.terms.budget.checked_sub(self.deposited).unwrap(),
            least_rise: Ratio::percent(25),
            worst_prices: self.worst_prices.clone(),
            ..Allowance::default()
        };
        question(
            &Hedge::new(&self.exchange, MINER, &self.terms, &self.trades, &orders, self.halving.map(|it| it.at))
                .unwrap(),
            &allowance,
        )
    }

    fn apply(&mut self, sender: Address, action: &Action) {
        let events = self.exchange.apply(sender, action).unwrap();
        let time = self.exchange.now;
        let mut funding = Activity::of(MINER, &events).unwrap().funding;
        for event in events {
            let (market, price, quantity, fee) = match event {
                Event::OrderMatched(it) if it.taker == MINER => (it.market, it.price, it.quantity, it.taker_fee),
                Event::OrderMatched(it) if it.maker == MINER => {
                    (it.market, it.price, it.quantity.negated(), it.maker_fee)
                }
                Event::PositionSettled { expiry, user: MINER, closed, price, .. } => {
                    (Market::Futures(expiry), price, closed.negated(), Usdc::ZERO)
                }
                Event::DriftSettled { user: MINER, amount } => {
                    self.trades.push(Trade { cost: amount.negated(), ..self.no_trade() });
                    continue;
                }
                _ => continue,
            };
            let cost = fee.checked_add(std::mem::take(&mut funding)).unwrap();
            let is_settlement = matches!(event, Event::PositionSettled { .. });
            self.trades.push(Trade { time, market, price, quantity, cost, is_settlement });
        }
    }
}
