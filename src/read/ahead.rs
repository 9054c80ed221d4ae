//! Reading ahead: a client's handshake sets off a survey of the books, so that its first read takes one round.
//!
//! A survey is only ever a guess. No result holds any of it, and when it fails the first read takes two rounds.

use serde::{Deserialize, Serialize};

use super::book::{Survey, SurveySlots};
use super::conditions::Feeds;
use super::{Batch, ConditionsReader, Listed, Reader};
use crate::upstream::Sharing;
use crate::{Context, ToolResult};

/// The least time between surveys.
const INTERVAL_MS: u64 = 60_000;
/// The same if no tool has been called since the last, so that handshakes alone cost 144 requests a day.
const IDLE_INTERVAL_MS: u64 = 600_000;
/// After this long without a call, an instance may know less of the books than one that has just met a client.
const REST_MS: u64 = 30_000;
/// The dates, and then their books.
const MAX_ROUNDS: usize = 2;
const CACHE_NAME: &str = "survey";

/// When this instance last began a survey.
struct LastSurvey(u64);
/// When it last began a tool's call.
struct LastCall(u64);

/// What one instance leaves for the others.
#[derive(Serialize, Deserialize)]
struct Findings(Feeds, Survey);

/// Starts a survey in the background, unless there is a recent one or an RPC's quota is spent.
pub fn on_handshake(cx: &Context) {
    let now_ms = cx.host().now_ms();
    let last_ms = cx.recall::<LastSurvey>(()).map(|last| last.0);
    let is_in_use = cx.recall::<LastCall>(()).is_some_and(|call| Some(call.0) >= last_ms);
    let interval_ms = if is_in_use { INTERVAL_MS } else { IDLE_INTERVAL_MS };
    if last_ms.is_some_and(|last_ms| now_ms.abs_diff(last_ms) < interval_ms) || !cx.app().spent_quotas().is_empty() {
        return;
    }
    cx.remember((), LastSurvey(now_ms));
    let own = Context::new(cx.app());
    cx.host().spawn(Box::pin(async move {
        if adopt(&own, interval_ms).await.is_none() {
            // The read that would have gained from it meets the same failure, and reports it.
            let _ = survey(&own).await;
        }
    }));
}

/// Takes up another instance's survey if this one has been at rest, since the handshake may have gone there.
pub async fn before_call(cx: &Context) {
    let now_ms = cx.host().now_ms();
    let is_at_rest = cx.recall::<LastCall>(()).is_none_or(|call| now_ms.abs_diff(call.0) >= REST_MS);
    cx.remember((), LastCall(now_ms));
    if is_at_rest {
        adopt(cx, IDLE_INTERVAL_MS).await;
    }
}

async fn adopt(cx: &Context, max_age_ms: u64) -> Option<()> {
    let entry = cx.published(CACHE_NAME).await?;
    let now_ms = cx.host().now_ms();
    let is_recent = now_ms.abs_diff(entry.stored_at_ms) < max_age_ms;
    let text = std::str::from_utf8(&entry.body).ok().filter(|_| is_recent)?;
    let Findings(feeds, survey) = serde_json::from_str(text).ok()?;
    if Listed::guess(cx).0.is_empty() {
        feeds.remember(cx);
        survey.dates().remember(cx);
    }
    survey.remember(cx, entry.stored_at_ms.min(now_ms));
    Some(())
}

async fn survey(cx: &Context) -> ToolResult<()> {
    let mut conditions = ConditionsReader::new(cx).with_btc();
    for _ in 0..MAX_ROUNDS {
        let mut batch = Batch::default();
        let conditions_slots = conditions.plan(cx, &mut batch);
        let slots = SurveySlots::plan(cx, &mut batch);
        let reply = batch.send(cx, None, Sharing::Fresh).await?;
        conditions.read(cx, conditions_slots, &reply)?;
        let survey = slots.read(cx, &reply)?;
        survey.remember(cx, cx.host().now_ms());
        if survey.dates() == Listed::guess(cx) {
            cx.publish(CACHE_NAME, &serde_json::to_vec(&Findings(Feeds::guess(cx), survey)).unwrap_or_default());
            break;
        }
    }
    Ok(())
}
