//! The watcher's metrics, for Prometheus. They hold no address, amount or agent's name.

use std::io;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::time::Duration;

use hashpower_core::exposure::liquidation_distance_bps;
use hashpower_mcp::entry::listen;
use hashpower_mcp::http::scrape;
use parking_lot::Mutex;
use prometheus_client::metrics::counter::{ConstCounter, Counter};
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::{ConstGauge, Gauge};
use prometheus_client::metrics::histogram::Histogram;
use prometheus_client::registry::Registry;
use strum::VariantArray;
use tokio::net::TcpListener;

use super::alerts::Alerts;
use super::subscription::Subscription;
use crate::engine::{Executor, View};
use crate::model::{Condition, JobState, SocketState};

type Label = [(&'static str, String); 1];

#[derive(Debug)]
pub(super) struct Metrics {
    executor: Arc<Executor>,
    alerts: Arc<Alerts>,
    subscription: Option<Arc<Subscription>>,
    failed_readings: Counter,
    reading_seconds: Histogram,
    /// When a reading last succeeded, in Unix seconds.
    read_at: Gauge<u64, AtomicU64>,
    events: Family<Label, Counter>,
    /// `None` after a reading that failed, so that an old figure never passes for a fresh one.
    view: Mutex<Option<Arc<View>>>,
}

impl Metrics {
    pub fn new(executor: Arc<Executor>, alerts: Arc<Alerts>, subscription: Option<Arc<Subscription>>) -> Self {
        Self {
            executor,
            alerts,
            subscription,
            failed_readings: Counter::default(),
            reading_seconds: scrape::durations(),
            read_at: Gauge::default(),
            events: Family::default(),
            view: Mutex::default(),
        }
    }

    /// `view` is `None` if the reading failed.
    pub fn count_reading(&self, view: Option<&Arc<View>>, took: Duration) {
        self.reading_seconds.observe(took.as_secs_f64());
        match view {
            Some(_) => self.read_at.set(self.executor.now().seconds().get()),
            None => self.failed_readings.inc(),
        };
        *self.view.lock() = view.cloned();
    }

    pub fn count_event(&self, kind: &str) {
        self.events.get_or_create(&[("kind", kind.to_owned())]).inc();
    }

    /// Answers scrapes until the process is asked to stop. None of them asks the RPC.
    pub async fn serve(self: Arc<Self>, listener: TcpListener) -> io::Result<()> {
        listen(listener, move |request| {
            let response = scrape::respond(&self.executor.node.app().config, &request, |registry| {
                let registry = registry.sub_registry_with_prefix("watcher");
                self.register_health(registry);
                if let Some(view) = self.view.lock().as_deref() {
                    self.register_account(registry, view);
                }
            });
            std::future::ready(response)
        })
        .await
    }

    fn register_health(&self, registry: &mut Registry) {
        let conditions = Family::<Label, Gauge>::default();
        for condition in Condition::VARIANTS {
            let holds = self.alerts.is_active_for_anyone(*condition);
            conditions.get_or_create(&[("condition", condition.to_string())]).set(holds.into());
        }
        let is_webhook_failing = ConstGauge::new(i64::from(self.alerts.is_webhook_failing()));
        let rpc_calls = ConstCounter::new(self.executor.node.app().rpc_calls());
        registry.register("condition", "1 while a condition lasts", conditions);
        registry.register("events", "Events logged by this watcher", self.events.clone());
        registry.register("webhook_failing", "1 while the webhook leaves an event untaken", is_webhook_failing);
        registry.register("rpc_calls", "JSON-RPC calls sent by this watcher", rpc_calls);
        registry.register("reading_duration_seconds", "How long readings took", self.reading_seconds.clone());
        registry.register("failed_readings", "Readings of the account that failed", self.failed_readings.clone());
        registry.register("last_reading_timestamp_seconds", "When a reading last succeeded", self.read_at.clone());
        if let Some(subscription) = &self.subscription {
            let state = self.executor.journal.watcher().ok().flatten().and_then(|record| record.socket);
            let is_live = ConstGauge::new(i64::from(state == Some(SocketState::Live)));
            registry.register("socket_live", "1 while pushes stand in for polling", is_live);
            let messages = ConstCounter::new(subscription.messages());
            registry.register("socket_messages", "Calls and pushes on the socket", messages);
        }
    }

    /// A figure that cannot be had is left out.
    fn register_account(&self, registry: &mut Registry, view: &View) {
        let journal = &self.executor.journal;
        let distance = liquidation_distance_bps(view.exchange(), view.wallet()).ok().flatten();
        let triggers = journal.triggers(view.ledger).ok().map(|triggers| triggers.len() as u64);
        let jobs = journal.open_jobs(view.ledger).ok();
        let count_jobs = |state| Some(jobs.as_ref()?.iter().filter(|job| job.state == state).count() as u64);
        let figures = [
            ("block", "The block of the last reading", Some(view.block())),
            ("liquidation_distance_bps", "How far the account is from liquidation", distance),
            ("pending_transactions", "Transactions signed and not yet mined", Some(view.pending.len() as u64)),
            ("triggers", "Positions on Hashpower with a take-profit or a stop-loss", triggers),
            ("running_jobs", "Jobs that the watcher carries on", count_jobs(JobState::Running)),
            ("paused_jobs", "Jobs that wait for the owner", count_jobs(JobState::Paused)),
        ];
        for (name, help, figure) in figures {
            if let Some(figure) = figure {
                registry.register(name, help, ConstGauge::new(figure));
            }
        }
    }
}
