//! Five thinly funded wallets trade, liquidate and settle at random for three months, over a small insurance fund.

use std::collections::BTreeSet;

use alloy_primitives::Address;
use hashpower_core::*;
use hashpower_sandbox::{Genesis, Options, Origin, Sandbox, Version};
use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};

use super::story::{FEBRUARY, JANUARY, MARCH};
use super::truth::{Truth, total_of, whole};
use crate::support::Rig;
use crate::world::{FIRST_DATE, START, dollars, list};

const STEPS: u64 = 900;
const DAYS: u64 = 80;
const WALLETS: u64 = 5;

pub struct Run {
    pub rig: Rig,
    pub truth: Truth,
    dice: TestRng,
}

pub fn wallet(number: u64) -> Address {
    Address::repeat_byte(0x21 + number as u8)
}

impl Run {
    pub fn new(version: Version, seed: u8) -> Self {
        let genesis = Genesis { insurance_fund: dollars(20), ..Genesis::new(Timestamp::new(START), FIRST_DATE) };
        let options = Options { origin: Origin::Genesis(genesis.into()), version, ..Options::default() };
        let dice = TestRng::from_seed(RngAlgorithm::ChaCha, &[seed; 32]);
        let mut run = Self { rig: Rig::on(Sandbox::start(options).unwrap()), truth: Truth::default(), dice };
        run.truth.edges.insert(JANUARY, run.rig.sandbox.exchange().unwrap());
        for _ in 0..STEPS {
            run.step();
        }
        run
    }

    fn roll(&mut self, sides: u64) -> u64 {
        self.dice.next_u64() % sides
    }

    fn step(&mut self) {
        let exchange = self.rig.sandbox.exchange().unwrap();
        let now = exchange.now.get();
        let index = exchange.oracle.last_index().unwrap().get();
        let sender = wallet(self.roll(WALLETS));
        let user = wallet(self.roll(WALLETS));
        let next_date = (now.saturating_sub(FIRST_DATE.get())).div_ceil(Schedule::INTERVAL_SECONDS) + self.roll(2);
        let future = Market::Futures(Expiry::new(FIRST_DATE.get() + next_date * Schedule::INTERVAL_SECONDS));
        let market = if self.roll(2) == 0 { Market::Perps } else { future };
        let held: Vec<_> = exchange.account(user).positions().collect();
        let actions = match self.roll(20) {
            0 | 1 => return self.wait(now, index),
            2 => return self.deposit(sender, now),
            3 => vec![Action::Withdraw { amount: Usdc::new(1 + self.roll(60_000_000) as i128) }],
            4..=6 => {
                let ids = |venue| exchange.orders_of(user).filter(move |it| it.market.venue() == venue).map(|it| it.id);
                let orders = Venue::ALL.map(|venue| Action::LiquidateOrders { venue, user, ids: ids(venue).collect() });
                let share = 1 + self.roll(2) as i128;
                let positions = held.iter().map(|(market, position)| Action::LiquidatePosition {
                    market: *market,
                    user,
                    size: Quantity::new(position.quantity.abs().get() / share),
                });
                orders.into_iter().chain(positions).collect()
            }
            7 => {
                let matured = held.iter().filter_map(|(market, _)| market.expiry()).filter(|it| it.get() <= now);
                vec![Action::Settle { positions: matured.map(|expiry| (user, expiry)).collect() }]
            }
            8 => {
                held.iter().filter_map(|(it, _)| Some(Action::RecordSettlementPrice { expiry: it.expiry()? })).collect()
            }
            _ => {
                let price = Price::new(index * (970 + self.roll(60)) / 1_000).tick_below();
                let size =
                    (self.roll(24_000_000) as i128 - 12_000_000) * market.venue().one_contract().get() / 1_000_000;
                vec![Action::Place(Intent {
                    market,
                    price,
                    quantity: Quantity::new(size),
                    time_in_force: TimeInForce::Gtc,
                })]
            }
        };
        for action in actions {
            // What the contracts refuse is part of the history too.
            if let Ok(receipt) = self.rig.sandbox.act(sender, &action) {
                self.truth.note(now, receipt.events);
            }
        }
    }

    /// A wait that would pass the end of a month stops at its last second or on the next one's first.
    fn wait(&mut self, now: u64, index: u64) {
        let later = now + 1 + self.roll(DAYS * DAY * 20 / STEPS);
        let edge = [FEBRUARY, MARCH].into_iter().find(|edge| now + 1 < *edge && *edge <= later);
        let time = edge.map_or(later, |edge| edge - self.roll(2));
        self.truth.move_to(&self.rig, time, &[FEBRUARY, MARCH]);
        let price = (index * (80 + self.roll(44)) / 100).clamp(15_000_000, 80_000_000);
        self.rig.sandbox.set_price(Price::new(price)).unwrap();
    }

    fn deposit(&mut self, user: Address, now: u64) {
        let amount = Usdc::new(1 + self.roll(200_000_000) as i128);
        self.rig.sandbox.deposit(user, amount).unwrap();
        self.truth.note(now, vec![Event::Deposited { user, amount, sender: user }]);
    }
}

/// Returns the types of entry that came up, and `debt` if a month ended in debt. `SEEDS` makes it longer.
async fn check_runs(version: Version) -> BTreeSet<String> {
    let mut seen = BTreeSet::new();
    for seed in 0..std::env::var("SEEDS").map_or(2, |seeds| seeds.parse().unwrap()) {
        let mut run = Run::new(version, seed);
        let now = run.rig.sandbox.exchange().unwrap().now.get();
        run.truth.move_to(&run.rig, now.max(MARCH) + 1, &[FEBRUARY, MARCH]);
        for wallet in (0..WALLETS).map(wallet) {
            let mut months = Vec::new();
            for (from, to) in [("2027-01", ""), ("2027-02", ""), ("2027-03-01", "")] {
                let statement = whole(&run.rig, wallet, from, to).await;
                run.truth.check(&run.rig, wallet, &statement);
                seen.extend(list(&statement["ledger"]).iter().map(|entry| entry["type"].as_str().unwrap().to_owned()));
                seen.extend((statement["closing"]["debt"] != "0").then(|| "debt".to_owned()));
                assert!(version == Version::V6_5 || total_of(&statement, "unpaidGain") == 0, "{statement}");
                months.push(statement);
            }
            months.windows(2).for_each(|pair| assert_eq!(pair[0]["closing"], pair[1]["opening"]));
        }
    }
    seen
}

async fn assert_all_came_up(version: Version, special: &[&str]) {
    let seen = check_runs(version).await;
    let usual = ["deposit", "withdrawal", "takerFill", "makerFill", "funding", "settlement", "liquidation"];
    for kind in usual.iter().chain(&["orderLiquidation", "liquidatorReward"]).chain(special) {
        assert!(seen.contains(*kind), "no {kind} among {seen:?}");
    }
}

#[tokio::test]
async fn months_chain_and_equal_the_vault_on_the_newest_contracts() {
    assert_all_came_up(Version::V6_19, &["debt"]).await;
}

#[tokio::test]
async fn months_chain_and_equal_the_vault_on_6_7() {
    assert_all_came_up(Version::V6_7, &["unpaidLoss"]).await;
}

#[tokio::test]
async fn months_chain_and_equal_the_vault_on_6_5() {
    assert_all_came_up(Version::V6_5, &["unpaidGain", "unpaidLoss"]).await;
}
