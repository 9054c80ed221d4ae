//! On the deep market, each duty is done exactly once. Of two hedged wallets, the guarded one outlasts a climb.

use std::sync::Arc;
use std::time::Duration;

use hashpower_core::{Market, Price, Side, Usdc};
use hashpower_sandbox::{Options, Origin, Sandbox};
use serde_json::json;

use crate::rig::*;

const MAX_DAILY_DEPOSIT: i128 = 900;
const MAX_DAILY_NOTIONAL: i128 = 6_000;

struct Trader {
    desk: Desk,
    watcher: Option<Process>,
}

impl Trader {
    fn on(sandbox: &Arc<Sandbox>, collateral: i128, days: u64) -> Self {
        let desk = Desk::on(Arc::clone(sandbox));
        sandbox.deposit(desk.wallet, usdc(collateral)).unwrap();
        desk.set("expires", &utc(sandbox.exchange().unwrap().now.get() + (days + 5) * DAY));
        desk.set("max_order_usdc", "5000");
        desk.set("max_orders_per_minute", "1000");
        desk.set("max_daily_usdc", &MAX_DAILY_NOTIONAL.to_string());
        desk.set("max_daily_deposit_usdc", &MAX_DAILY_DEPOSIT.to_string());
        Self { desk, watcher: None }
    }

    fn take(&self, client: &mut Client, market: Market, count: i128) {
        let arguments = with(order(market, count, 0, "FOK"), "price", serde_json::Value::Null);
        client.ok("place_order", arguments);
    }

    fn restart_watcher(&mut self) {
        self.watcher = None;
        self.watcher = Some(self.desk.spawn_watcher());
    }

    fn has_matured(&self) -> bool {
        let exchange = self.desk.sandbox.exchange().unwrap();
        let is_over = |market: Market| market.expiry().is_some_and(|expiry| expiry.has_passed(exchange.now));
        exchange.account(self.desk.wallet).holdings().any(|(market, _)| is_over(market))
    }
}

#[test]
fn triggers_fire_once_expiries_settle_and_the_guard_outlasts_a_climb() {
    let (days, seed) = (setting("DAYS", 60), setting("SEED", 1));
    let mut random = fastrand::Rng::with_seed(seed);
    let options =
        Options { origin: Origin::Seeded { seed, scale: 1 }, frozen: true, liquidate: true, ..Options::default() };
    let sandbox = Arc::new(Sandbox::start(options).unwrap());
    let index = || sandbox.exchange().unwrap().index().unwrap();
    let moved = |bps: i64| Price::new(index().get() * (10_000 + bps).unsigned_abs() / 10_000).nearest_tick();

    let [mut guarded, twin] = [(); 2].map(|()| Trader::on(&sandbox, 1_500, days));
    let hedge = guarded.desk.future(3);
    for miner in [&guarded, &twin] {
        miner.take(&mut miner.desk.client(), hedge, -80);
    }
    guarded.desk.set("margin_guard", "true");
    let mut trader = Trader::on(&sandbox, 5_000, days);
    let mut client = trader.desk.client();
    let (mut armed, mut fired, mut expiries) = (None, 0, std::collections::BTreeSet::new());
    trader.restart_watcher();
    guarded.restart_watcher();

    for day in 0..days {
        trader.desk.let_watcher_act();
        if armed.is_none() {
            let side = if random.bool() { Side::Buy } else { Side::Sell };
            trader.take(&mut client, PERPS, if side == Side::Buy { 5 } else { -5 });
            let (below, above) = (moved(-300), moved(300));
            let (profit, loss) = if side == Side::Buy { (above, below) } else { (below, above) };
            client.ok("set_tpsl", json!({ "venue": "perps", "takeProfit": profit, "stopLoss": loss }));
            armed = Some(below..above);
        }
        let front = trader.desk.future(0);
        if expiries.insert(front) {
            trader.take(&mut client, front, -3);
            client.ok("place_order", order(front, 1, 500, "GTC"));
        }

        // A climb of 60% in the first twelve days, and then a walk with shocks.
        let step = match random.u8(..10) {
            _ if day < 12 => 400,
            0 => random.i64(-800..700),
            _ => random.i64(-200..200),
        };
        let (next, collateral) = (moved(step), guarded.desk.collateral());
        let trouble = if day < 4 { day } else { random.u64(..12) };
        match trouble {
            0 => sandbox.halt(true).unwrap(),
            1 => [&trader, &guarded].iter().for_each(|each| each.desk.proxy.hook(|_| None)),
            2 => sandbox.pause_feed(true).unwrap(),
            _ => {}
        }
        sandbox.advance(DAY).unwrap();
        if trouble == 2 {
            trader.desk.let_watcher_act();
            sandbox.pause_feed(false).unwrap();
        }
        sandbox.set_price(next).unwrap();
        for each in [&mut trader, &mut guarded] {
            std::thread::sleep(Duration::from_millis(random.u64(..if trouble < 2 { 900 } else { 150 })));
            if random.bool() {
                each.restart_watcher();
            }
            each.desk.proxy.heal();
        }
        if trouble == 0 {
            trader.desk.let_watcher_act();
            sandbox.halt(false).unwrap();
        }

        if armed.take_if(|band| next <= band.start || next >= band.end).is_some() {
            fired += 1;
        }
        eventually("the day's duties are done", || {
            let is_closed = armed.is_some() || trader.desk.position(PERPS) == 0;
            is_closed
                && !trader.has_matured()
                && !guarded.has_matured()
                && trader.desk.events("trigger_completed").len() == fired
        });
        guarded.desk.let_watcher_act();
        trader.desk.let_watcher_act();
        assert_eq!(trader.desk.position(PERPS).abs(), if armed.is_some() { 5 } else { 0 }, "day {day}");
        assert_eq!(trader.desk.events("trigger_fired").len(), fired, "day {day}");
        let is_live = hedge.expiry().is_some_and(|expiry| !expiry.has_passed(sandbox.exchange().unwrap().now));
        if is_live {
            assert_eq!(guarded.desk.position(hedge), -80, "day {day}");
            assert!(
                guarded.desk.collateral() <= Usdc::new(collateral.get() + usdc(MAX_DAILY_DEPOSIT).get()),
                "day {day}"
            );
        }
        let used = hashpower_core::decimal::parse(&client.used("max_daily_usdc"), 6).unwrap();
        assert!(used <= usdc(MAX_DAILY_NOTIONAL).get(), "day {day}");
        if day == 12 {
            assert!(twin.desk.position(hedge) > -80, "the unguarded twin was liquidated");
        }
    }

    let settled = trader.desk.sandbox.exchange().unwrap().now;
    let matured = expiries.iter().filter(|market| market.expiry().unwrap().has_passed(settled)).count();
    // Each transaction is an entry, a resting bid, one close for each trigger, or the tidying of an expiry.
    let entries = fired + usize::from(armed.is_some());
    assert_eq!(trader.desk.mined(), (entries + fired + 2 * expiries.len() + 2 * matured) as u64);
    assert!(fired > 0 && matured > 0);
    let top_ups = guarded.desk.mined() / 2;
    println!("seed {seed}, {days} days: {fired} triggers, {matured} expiries, about {top_ups} top-ups");
}
