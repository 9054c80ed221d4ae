//! Keeps a node in step with the network that it follows.

use std::collections::BTreeSet;
use std::sync::Mutex;

use crate::follow::{PASSING_FAILURES, POLL_INTERVAL, Source};
use crate::node::Node;
use crate::{Error, lock};

/// Mirrors the network for as long as the runtime lives, and reports each outage once.
pub(crate) async fn run(mut source: Source, node: &Mutex<Node>) {
    let mut failures = 0_u64;
    loop {
        tokio::time::sleep(POLL_INTERVAL).await;
        let outcome = mirror_once(&mut source, node).await;
        match &outcome {
            Err(error) if failures == PASSING_FAILURES => tracing::warn!("{error}. Still trying"),
            Ok(()) if failures > PASSING_FAILURES => tracing::info!("following again"),
            _ => {}
        }
        failures = if outcome.is_ok() { 0 } else { failures + 1 };
    }
}

pub(crate) async fn mirror_once(source: &mut Source, node: &Mutex<Node>) -> Result<(), Error> {
    let exchange = lock(node).chain.exchange().clone();
    let held = exchange.accounts().flat_map(|(_, account)| account.active_expiries().iter().copied());
    let unsettled: BTreeSet<_> = held.filter(|expiry| !exchange.settlement_prices.contains_key(expiry)).collect();
    let snapshot = source.read(&unsettled).await?;
    lock(node).serve(|node| node.mirror(&snapshot))?
}
