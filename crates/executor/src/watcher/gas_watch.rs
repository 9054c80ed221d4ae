//! The last known price of gas, which the one request of a reading does not give.

use std::sync::Arc;

use parking_lot::Mutex;

use super::stops;
use crate::engine::{Executor, View};
use crate::model::Wei;

/// The price is read once in this many readings, and whenever the wallet's ETH changes.
const READINGS_APART: u32 = 100;
/// While a trigger waits, so that its owner soon hears of gas that it could not pay.
const READINGS_APART_WITH_TRIGGERS: u32 = 30;
/// Readings are about nine times rarer while changes are pushed, so each then counts for this many.
const PUSHED_READING_WEIGHT: u32 = 3;

#[derive(Default)]
pub(super) struct GasWatch {
    price: Arc<Mutex<Option<Wei>>>,
    readings_since: u32,
    eth: Wei,
}

impl GasWatch {
    /// Called at each reading. It never waits for the node.
    pub fn price(&mut self, executor: &Executor, view: &View, is_pushed: bool) -> Option<Wei> {
        let apart = if stops::are_any_set(executor, view) { READINGS_APART_WITH_TRIGGERS } else { READINGS_APART };
        self.readings_since += if is_pushed { PUSHED_READING_WEIGHT } else { 1 };
        let has_eth_changed = std::mem::replace(&mut self.eth, view.wallet_eth()) != view.wallet_eth();
        if let Some(price) = view.gas_price() {
            *self.price.lock() = Some(price);
            self.readings_since = 0;
        } else if has_eth_changed || self.readings_since >= apart {
            self.readings_since = 0;
            let node = executor.node.clone();
            let known = Arc::clone(&self.price);
            tokio::spawn(async move { node.gas_price().await.map(|price| *known.lock() = Some(price)) });
        }
        *self.price.lock()
    }
}
