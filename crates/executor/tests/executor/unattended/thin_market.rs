//! On the thin market, behind bad nodes and with the policy that `init` writes, nothing is lost in silence.
//!
//! A trader keeps a perpetual between two triggers. Two miners keep a hedge, and one has no USDC to top it up from.
//! Anything may be refused or late, so the checks are invariants against the chain.

use std::collections::BTreeMap;
use std::ops::Range;
use std::process::Stdio;
use std::sync::Arc;
use std::time::{Duration, Instant};

use hashpower_core::{Market, Price, Quantity};
use hashpower_sandbox::{LEAST_BASE_FEE, Options, Origin, Reorg, Sandbox, Version};
use serde_json::json;

use super::audit::Marks;
use super::owner::{Owner, traded};
use super::troubles::Trouble;
use crate::rig::*;

/// A larger move is a jump, which can pass the guard's distance and the liquidation price at once.
const LARGEST_STEP_BPS: u64 = 500;
const RALLY_DAYS: u64 = 8;

#[test]
fn on_contracts_6_5() {
    Run::on(Version::V6_5).go();
}

#[test]
fn on_contracts_6_19() {
    Run::on(Version::V6_19).go();
}

struct Run {
    sandbox: Arc<Sandbox>,
    random: fastrand::Rng,
    trader: Owner,
    funded: Owner,
    unfunded: Owner,
    /// The marks between the trader's triggers, while they are set and neither has been reached.
    band: Option<Range<Price>>,
    /// Whether a trigger has been reached and its position is not yet gone.
    is_closing: bool,
    marks: Marks,
    title: String,
    tally: BTreeMap<String, usize>,
    slowest_stop: Duration,
}

impl Run {
    fn on(version: Version) -> Self {
        let seed = setting("SEED", 1);
        let options =
            Options { origin: Origin::Thin { seed }, version, frozen: true, liquidate: true, ..Options::default() };
        let sandbox = Arc::new(Sandbox::start(options).unwrap());
        let [trader, funded, unfunded] = ["trader", "funded", "unfunded"].map(|name| Owner::on(&sandbox, name));
        Self {
            sandbox,
            random: fastrand::Rng::with_seed(seed),
            trader,
            funded,
            unfunded,
            band: None,
            is_closing: false,
            marks: Marks::new(),
            title: format!("{version:?}, seed {seed}"),
            tally: BTreeMap::new(),
            slowest_stop: Duration::ZERO,
        }
    }

    fn go(mut self) {
        let days = setting("DAYS", 10);
        self.trader.renew_policy();
        self.trader.perform("deposit", json!({ "amount": usdc(2_000) })).unwrap();
        let start = Instant::now();
        for day in 0..days {
            let troubles = Trouble::of_day(day, &mut self.random);
            println!("{}, day {day} at {:.0?}: {troubles:?}", self.title, start.elapsed());
            self.pass_day(day, &troubles);
        }

        let statuses = self.owners().map(|owner| owner.statuses.clone()).concat();
        statuses.iter().for_each(|status| self.count(&format!("operations {status}"), 1));
        for kind in ["guard_top_up", "settlement", "trigger_rearmed"] {
            self.count(&format!("{kind} events"), self.owners().iter().map(|owner| owner.count(kind)).sum());
        }
        println!("{}, {days} days: the slowest stop took {:.1?}. {:#?}", self.title, self.slowest_stop, self.tally);
        for met in ["triggers reached", "liquidations in steps", "guard_top_up events", "operations refused"] {
            assert!(self.tally.get(met).is_some_and(|count| *count > 0), "the run had no {met}");
        }
    }

    fn pass_day(&mut self, day: u64, troubles: &[Trouble]) {
        self.marks.clear();
        self.owners().into_iter().for_each(Owner::renew_policy);
        // A second more than a day, so that yesterday is outside the 24 hours.
        self.move_market(|sandbox| sandbox.advance(DAY + 1).unwrap());
        self.check_settlements();

        self.owners().iter().for_each(|owner| owner.suffer(troubles));
        troubles.iter().for_each(|trouble| self.count(&format!("days with {trouble:?}"), 1));
        self.keep_hedged();
        if day % 15 == 3 {
            self.trade_until_refused();
        }
        self.keep_a_position();
        self.sandbox.empty_books(troubles.contains(&Trouble::EmptyBooks)).unwrap();
        let approval = troubles.contains(&Trouble::GasSpike).then(|| self.strand_an_order());

        for _ in 0..2 {
            let bps = match self.random.u8(..12) {
                _ if day < RALLY_DAYS => 220,
                0 => self.random.i64(-450..450),
                _ => self.random.i64(-200..200),
            };
            let next = self.moved(bps);
            let reached_in = self.move_market(|sandbox| sandbox.set_price(next).unwrap());
            if troubles.contains(&Trouble::Reorg) {
                self.undo_blocks_after(reached_in);
            }
        }
        if self.random.u8(..4) == 0 {
            self.trader.restart_watcher();
            self.funded.restart_watcher();
        }

        self.owners().iter().for_each(|owner| owner.suffer(&[]));
        self.sandbox.empty_books(false).unwrap();
        self.sandbox.set_base_fee(LEAST_BASE_FEE).unwrap();
        if let Some(approval) = approval {
            approval.into_iter().for_each(|mut process| drop(process.0.wait()));
            self.trader.perform("cancel_orders", json!({})).unwrap();
            assert_eq!(self.trader.desk.orders(), []);
        }
        self.end_day();
    }

    fn end_day(&mut self) {
        if self.is_closing && self.has_liquidity_to_close() {
            self.trader.desk.until("the stop has closed, now that it can", || self.trader.held(PERPS).is_zero());
        }
        self.let_watchers_act();
        self.is_closing &= !self.trader.held(PERPS).is_zero();
        let owners = [&mut self.trader, &mut self.funded, &mut self.unfunded];
        let transactions = owners.into_iter().map(|owner| owner.audit(&self.marks)).sum();
        self.count("transactions audited", transactions);
    }

    /// Moves the mark, and checks what each watcher makes of that. Returns the block that has the new mark.
    fn move_market(&mut self, change: impl FnOnce(&Sandbox)) -> u64 {
        let old_mark = self.mark();
        let before = self.owners().map(|owner| {
            let positions: Vec<_> = owner.desk.account().positions().collect();
            (positions, owner.is_alerted("margin_low"), owner.count("liquidated"))
        });
        let first_block = self.trader.desk.head() + 1;
        change(&self.sandbox);
        let last_block = self.trader.desk.head();
        let exchange = self.sandbox.exchange().unwrap();
        let mark = self.mark();
        self.marks.insert(first_block, mark);

        if self.band.take_if(|band| mark <= band.start || mark >= band.end).is_some() {
            self.is_closing = true;
            self.count("triggers reached", 1);
            self.expect_closed_or_alerted();
        }
        let is_a_step = mark.get().abs_diff(old_mark.get()) * 10_000 <= old_mark.get() * LARGEST_STEP_BPS;
        for (index, (positions, was_alerted, reported)) in before.into_iter().enumerate() {
            let owner = self.owners()[index];
            // Nothing but a liquidation takes from a future that has not matured.
            let was_liquidated = positions.iter().any(|(market, position)| {
                let is_live = market.expiry().is_some_and(|expiry| !expiry.has_passed(exchange.now));
                is_live && owner.held(*market) != position.quantity
            });
            if was_liquidated {
                assert!(was_alerted || !is_a_step, "no alert before a liquidation: {}", owner.desk.latest_events());
                owner.desk.until("the liquidation is reported", || owner.count("liquidated") > reported);
                self.count(if is_a_step { "liquidations in steps" } else { "liquidations in jumps" }, 1);
            }
        }
        self.let_watchers_act();
        assert!(self.band.is_none() || !self.trader.held(PERPS).is_zero(), "closed with no trigger reached");
        last_block
    }

    fn expect_closed_or_alerted(&mut self) {
        let start = Instant::now();
        let is_handled = || self.trader.held(PERPS).is_zero() || self.trader.is_trigger_blocked();
        assert!(holds_within(PROMPTLY, is_handled), "neither closed nor alerted: {}", self.trader.desk.latest_events());
        self.slowest_stop = self.slowest_stop.max(start.elapsed());
        let outcome = if self.trader.held(PERPS).is_zero() { "stops closed at once" } else { "stops alerted" };
        println!("{}: {outcome} in {:.1?}", self.title, start.elapsed());
        self.count(outcome, 1);
    }

    /// Takes back what the watchers did about a mark.
    fn undo_blocks_after(&mut self, block: u64) {
        let depth = self.trader.desk.head() - block;
        self.sandbox.reorg(Reorg { depth, requeue: self.random.bool(), shorten: false }).unwrap();
        if self.is_closing && !self.trader.held(PERPS).is_zero() {
            self.count("stops open after a reorg", 1);
            self.expect_closed_or_alerted();
        }
        self.let_watchers_act();
    }

    fn check_settlements(&self) {
        let now = self.sandbox.exchange().unwrap().now;
        let has_matured = |market: Market| market.expiry().is_some_and(|expiry| expiry.has_passed(now));
        for owner in self.owners() {
            let is_settled = || !owner.desk.account().positions().any(|(market, _)| has_matured(market));
            owner.desk.until("what matured is settled", || is_settled() || owner.is_alerted("settlement_waiting"));
        }
    }

    fn keep_hedged(&mut self) {
        let exchange = self.sandbox.exchange().unwrap();
        let future = self.funded.desk.future(1);
        let limit = self.moved(-90);
        let leg = with(order(future, -8, 0, "FOK"), "price", json!(limit));
        for (miner, has_spare_usdc) in [(&mut self.unfunded, false), (&mut self.funded, true)] {
            if exchange.account(miner.desk.wallet).positions().next().is_some() {
                continue;
            }
            self.sandbox.fund(miner.desk.wallet, usdc(1_000)).unwrap();
            miner.perform("withdraw", json!({ "amount": "max" }));
            let result = miner.perform("execute_hedge", json!({ "legs": [leg], "risePercent": "25" }));
            if let Some(result) = result {
                assert_eq!(traded(&result), miner.held(future).get(), "{result}");
            }
            if !has_spare_usdc {
                miner.desk.send_usdc_away(miner.desk.usdc());
            }
        }
    }

    /// Buys and closes the most that one order may, until the day's budget ends that.
    fn trade_until_refused(&mut self) {
        let largest = usdc(990).get() / i128::from(self.mark().get());
        self.close();
        self.open(largest + 2);
        for _ in 0..4 {
            self.close();
            self.open(largest);
        }
        self.close();
    }

    fn keep_a_position(&mut self) {
        if self.is_closing || self.band.is_some() {
            return;
        }
        let count = self.random.i128(3..12) * if self.random.bool() { 1 } else { -1 };
        self.open(count);
        let width = self.random.i64(150..400);
        let band = self.moved(-width)..self.moved(width);
        let is_long = self.trader.held(PERPS) > Quantity::ZERO;
        let [loss, profit] = if is_long { [band.start, band.end] } else { [band.end, band.start] };
        let levels = json!({ "venue": "perps", "takeProfit": profit, "stopLoss": loss });
        self.band = self.trader.perform("set_tpsl", levels).map(|_| band);
    }

    fn open(&mut self, count: i128) {
        if self.trader.held(PERPS).is_zero() {
            let result =
                self.trader.perform("place_order", json!({ "venue": "perps", "quantity": contracts(PERPS, count) }));
            result.inspect(|result| assert_eq!(traded(result), self.trader.held(PERPS).get(), "{result}"));
            // Lets the maker quote again.
            self.sandbox.set_price(self.mark()).unwrap();
        }
    }

    fn close(&mut self) {
        let result = self.trader.perform("close_position", json!({ "venue": "perps" }));
        let is_flat = self.trader.held(PERPS).is_zero();
        result.inspect(|result| assert!(is_flat || says(&result["summary"], "open"), "{result}"));
        if is_flat {
            self.band = None;
            self.is_closing = false;
        }
    }

    /// Has gas triple just after an order is signed. Returns the terminal that is approving it, unless it was refused.
    fn strand_an_order(&mut self) -> Option<Process> {
        self.sandbox.set_base_fee(GWEI / 2).unwrap();
        let resting = with(order(self.trader.desk.future(2), 1, 0, "GTC"), "price", json!(self.moved(-3_000)));
        let id = self.trader.ask("place_order", resting)?;
        self.sandbox.hold_transactions(true).unwrap();
        let mut approve = self.trader.desk.command();
        let mut terminal =
            Process(approve.args(["approve", &id]).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap());
        eventually("it is sent or refused", || {
            !self.sandbox.pending_transactions().unwrap().is_empty() || terminal.0.try_wait().unwrap().is_some()
        });
        self.sandbox.set_base_fee(3 * GWEI / 2).unwrap();
        self.sandbox.hold_transactions(false).unwrap();
        Some(terminal)
    }

    /// Whether the book holds the whole of the trader's position well inside the exit limit.
    fn has_liquidity_to_close(&self) -> bool {
        let held = self.trader.held(PERPS).get();
        let limit = self.moved(if held > 0 { -200 } else { 200 });
        let exchange = self.sandbox.exchange().unwrap();
        let available: i128 =
            exchange.walk(PERPS, limit, Quantity::new(-held)).map(|(_, taken)| taken.get().abs()).sum();
        available == held.abs()
    }

    #[track_caller]
    fn let_watchers_act(&self) {
        self.sandbox.advance(0).unwrap();
        for owner in self.owners() {
            owner.desk.await_watcher();
        }
    }

    fn owners(&self) -> [&Owner; 3] {
        [&self.trader, &self.funded, &self.unfunded]
    }

    fn mark(&self) -> Price {
        self.sandbox.exchange().unwrap().index().unwrap()
    }

    fn moved(&self, bps: i64) -> Price {
        Price::new(self.mark().get() * (10_000 + bps).unsigned_abs() / 10_000).nearest_tick()
    }

    fn count(&mut self, what: &str, more: usize) {
        *self.tally.entry(what.to_owned()).or_default() += more;
    }
}
