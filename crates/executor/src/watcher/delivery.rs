//! Following the journal's events to the log and to the webhook.

use std::convert::Infallible;
use std::time::Duration;

use hashpower_mcp::config::SecretUrl;
use hashpower_mcp::host::FetchError;
use reqwest::StatusCode;
use serde_json::json;
use tokio::time::sleep;

use super::alerts::Alerts;
use super::metrics::Metrics;
use crate::engine::Executor;
use crate::journal::JournalResult;
use crate::model::{EventKind, RecordedNotice, WallTime};

const POLL: Duration = Duration::from_millis(200);
const WEBHOOK_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_WEBHOOK_PAUSE: Duration = Duration::from_secs(60);
/// An event that the webhook has not taken after this long is given up, so that it cannot hold back the rest for ever.
const WEBHOOK_PATIENCE: Duration = Duration::from_secs(3_600);
/// These would be the answer again, while more urgent events waited.
const REFUSALS_OF_ONE_EVENT: [StatusCode; 3] =
    [StatusCode::BAD_REQUEST, StatusCode::PAYLOAD_TOO_LARGE, StatusCode::UNPROCESSABLE_ENTITY];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Answer {
    Taken,
    /// This event will never be taken.
    Refused,
    Failed,
}

/// How far the webhook has got.
#[derive(Debug)]
struct Progress {
    /// The journal's copy of this outlasts a restart, but cannot be written on a full disk.
    posted: i64,
    has_taken_any: bool,
}

/// Logs the events that no watcher has delivered, or if that cannot be told, those after the one with id `newest`.
pub(super) async fn keep_logging(executor: &Executor, metrics: &Metrics, newest: i64) -> Infallible {
    let mut logged = executor.journal.last_posted_event().unwrap_or(newest);
    loop {
        while let Ok(Some(event)) = executor.journal.event_after(logged) {
            tracing::info!("{event}");
            metrics.count_event(&event.kind);
            logged = event.id.unwrap_or(i64::MAX);
        }
        sleep(POLL).await;
    }
}

/// Posts the events after the last that the webhook took. Without a `webhook` of its own, it uses the policy's.
pub(super) async fn keep_posting(executor: &Executor, alerts: &Alerts, webhook: Option<&SecretUrl>) -> Infallible {
    let mut progress = Progress { posted: executor.journal.last_posted_event().unwrap_or(0), has_taken_any: false };
    let started = executor.now();
    let mut pause = POLL;
    loop {
        let has_all = post_waiting(executor, alerts, webhook, started, &mut progress).await.unwrap_or(false);
        pause = if has_all { POLL } else { (pause * 2).min(MAX_WEBHOOK_PAUSE) };
        sleep(pause).await;
    }
}

/// Returns whether the webhook has every event.
async fn post_waiting(
    executor: &Executor,
    alerts: &Alerts,
    webhook: Option<&SecretUrl>,
    started: WallTime,
    Progress { posted, has_taken_any }: &mut Progress,
) -> JournalResult<bool> {
    let journal = &executor.journal;
    loop {
        let unrecorded = || alerts.unrecorded.lock().front().cloned();
        let Some(event) = journal.event_after(*posted).ok().flatten().or_else(unrecorded) else { return Ok(true) };
        // A liquidation is still news, however long before this watcher another process noticed it.
        let is_liquidation = event.kind == EventKind::Liquidated.to_string();
        let due = if is_liquidation { event.time.max(started) } else { event.time };
        let url = match webhook {
            Some(url) => Some(url.expose().to_owned()),
            None => executor.policy()?.policy.webhook_url,
        };
        match url {
            // Giving an event up does not show that the webhook works again.
            Some(_) if executor.now().since(due) >= WEBHOOK_PATIENCE => {}
            Some(url) => {
                let answer = offer(executor, &url, &event).await;
                *has_taken_any |= answer == Answer::Taken;
                // A receiver that wants another format refuses every event.
                alerts.set_webhook_failing(answer == Answer::Failed || !*has_taken_any);
                if answer == Answer::Failed {
                    return Ok(false);
                }
            }
            None => alerts.set_webhook_failing(false),
        }
        match event.id {
            Some(id) => {
                *posted = id;
                let _ = journal.without_fsync(|| journal.set_last_posted_event(id));
            }
            None => drop(alerts.unrecorded.lock().pop_front()),
        }
    }
}

async fn offer(executor: &Executor, url: &str, event: &RecordedNotice) -> Answer {
    let network = executor.network();
    // Slack shows `text`, and Discord `content`.
    let text = format!("Hashpower {network}: {}", event.message);
    let body = json!({
        "id": event.id, "time": event.time.to_string(), "kind": event.kind, "message": event.message,
        "network": network, "wallet": executor.wallet(), "text": text, "content": text,
    });
    let (why, is_final) = match post(url, &body).await {
        Ok(status) if status.is_success() => return Answer::Taken,
        Ok(status) => (format!("HTTP {status}"), REFUSALS_OF_ONE_EVENT.contains(&status)),
        Err(error) => (cause(&error).to_string(), false),
    };
    tracing::warn!("The webhook did not take a {} event: {why}.", event.kind);
    if is_final { Answer::Refused } else { Answer::Failed }
}

/// The library's own words hold the URL, and are the same for every failure.
pub(super) fn cause(error: &reqwest::Error) -> FetchError {
    if error.is_timeout() { FetchError::Timeout } else { FetchError::Connection }
}

async fn post(url: &str, body: &serde_json::Value) -> reqwest::Result<StatusCode> {
    Ok(client()?.post(url).json(body).send().await?.status())
}

/// It follows no redirect, which could carry a secret URL to another host.
pub(super) fn client() -> reqwest::Result<reqwest::Client> {
    reqwest::Client::builder().redirect(reqwest::redirect::Policy::none()).timeout(WEBHOOK_TIMEOUT).build()
}
