//! `keep_hedge` with its remainder in bitcoin, on the thin market and the sandbox's Hyperliquid.

mod audit;
mod cases;
mod deposits;
mod leftovers;
mod long_runs;
mod outages;

use hashpower_core::decimal;
use hashpower_hyperliquid::{Fill, Millis, info};
use hashpower_sandbox::{Hyperliquid, Version};
use serde_json::{Value, json};

use super::audit::Promise;
use super::farm::Farm;
use super::paths::Path;
use crate::rig::*;

/// `hyperliquid init` gives an account on the sandbox this much.
const OPENING_DOLLARS: i128 = 10_000;
const AMPLE_DOLLARS: i128 = 200_000;

/// With no buyers on Hashpower but its maker.
fn linked(dollars: i128) -> Farm {
    let farm = Farm::linked(Path::Crash, dollars);
    farm.desk.sandbox.set_flow(0).unwrap();
    farm
}

fn hedged(dollars: i128) -> (Farm, Promise) {
    let mut farm = linked(dollars);
    let promise = farm.keep("40 PH/s", 60, &in_bitcoin());
    (farm, promise)
}

fn in_bitcoin() -> Value {
    json!({ "remainder": "bitcoin" })
}

#[track_caller]
fn satoshis(text: &Value) -> i128 {
    decimal::parse(text.as_str().unwrap(), 8).unwrap()
}

impl Farm {
    /// With an account on Hyperliquid that holds `dollars`, and a policy that does not yet allow it.
    fn linked(path: Path, dollars: i128) -> Self {
        let farm = Self::on(path, Version::V6_19, 1_000_000);
        farm.desk.run(&["hyperliquid", "init"]).unwrap();
        farm.add_collateral(dollars - OPENING_DOLLARS);
        farm
    }

    fn venue(&self) -> Hyperliquid<'_> {
        self.desk.sandbox.hyperliquid()
    }

    fn add_collateral(&self, dollars: i128) {
        self.venue().fund(self.desk.wallet, usdc(dollars)).unwrap();
    }

    /// In satoshis.
    fn short(&self) -> i128 {
        -self.venue().account(self.desk.wallet).unwrap().size().get()
    }

    fn fills(&self) -> Vec<Fill> {
        self.venue().all(info::fills(self.desk.wallet, Millis(0), Millis(u64::MAX / 2))).unwrap()
    }

    /// As `get_jobs` shows it.
    fn leg(&mut self) -> Value {
        self.job()["bitcoinLeg"].clone()
    }

    /// The PH/s-days that are sold or offered on Hashpower, in millionths.
    fn on_hashpower(&self) -> i128 {
        let exchange = self.exchange();
        let held = exchange.account(self.desk.wallet).positions().map(|(market, held)| (market, held.quantity));
        let offered = exchange.orders_of(self.desk.wallet).map(|order| (order.market, order.quantity));
        let open =
            held.chain(offered).filter(|(market, _)| market.expiry().is_none_or(|it| !it.has_passed(exchange.now)));
        open.map(|(market, size)| -size.get() * 1_000_000 / market.venue().one_contract().get()).sum()
    }

    /// What a PH/s-day mines today, in satoshis.
    fn daily_satoshis(&self) -> i128 {
        let bitcoin = self.venue().ask(&info::market()).unwrap().oracle;
        i128::from(self.exchange().index().unwrap()) * 100_000_000 / bitcoin.get()
    }

    fn wait_hours(&self, hours: u64) {
        self.desk.sandbox.advance(hours * 3_600).unwrap();
        self.desk.let_watcher_act();
    }
}
