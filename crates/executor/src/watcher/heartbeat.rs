//! Calling the owner's monitor while the watcher is healthy. Silence is the alarm, so it also covers a dead host.

use std::time::{Duration, Instant};

use hashpower_mcp::config::SecretUrl;

use super::alerts::Alerts;
use super::chore::Chore;
use super::delivery::{cause, client};
use crate::model::Condition;

/// The time between calls, in the usual time between readings: 48 seconds on a live network.
const READINGS_APART: u32 = 15;
/// While one of these lasts, the watcher is blind or cannot act.
const DISABLING: [Condition; 4] =
    [Condition::Unreachable, Condition::NodeBehind, Condition::SignerUnavailable, Condition::DiskFull];

pub(super) struct Heartbeat {
    url: Option<SecretUrl>,
    period: Duration,
    last_call: Option<Instant>,
    calling: Chore,
}

impl Heartbeat {
    pub fn new(url: Option<SecretUrl>, interval: Duration) -> Self {
        Self { url, period: interval * READINGS_APART, last_call: None, calling: Chore::default() }
    }

    /// Follows each reading that succeeded. It never waits for the monitor.
    pub fn beat(&mut self, alerts: &Alerts) {
        let Some(url) = &self.url else { return };
        let is_healthy = !alerts.is_webhook_failing() && !DISABLING.into_iter().any(|it| alerts.is_active(it));
        let is_due = is_healthy && self.last_call.is_none_or(|last| last.elapsed() >= self.period);
        self.calling.run_if(is_due, 1, || {
            self.last_call = Some(Instant::now());
            call(url.clone())
        });
    }
}

async fn call(url: SecretUrl) {
    let why = match async { client()?.get(url.expose()).send().await }.await {
        Ok(response) if response.status().is_success() => return,
        Ok(response) => format!("HTTP {}", response.status()),
        Err(error) => cause(&error).to_string(),
    };
    tracing::warn!("The heartbeat was not taken: {why}.");
}
