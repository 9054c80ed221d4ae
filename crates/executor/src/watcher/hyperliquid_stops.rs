//! Noticing that a stop on Hyperliquid has ended with its position still open.
//!
//! The venue tries a stop once. After a gap beyond its limit, or on an empty book, it is spent and has closed nothing.

use hashpower_core::Wide;
use hashpower_hyperliquid::{OrderRecord, OrderRef, OrderState, Size, info};

use super::alerts::Alerts;
use super::hyperliquid_duty::perform;
use crate::engine::{Executor, Result};
use crate::hyperliquid::{Reading, plan_close, read};
use crate::model::{BitcoinOrder, Dispatch, DutyKind, EventKind, Lane, Level, Notice, Plan, as_price};
use crate::tracking::HyperliquidTracker;

/// What following the stops came to.
#[derive(Debug, Default)]
pub(super) struct StopsFollowed {
    /// Whether the whole account was read.
    pub has_read: bool,
    /// Why a position that a spent stop left is not closed yet.
    pub problem: Option<String>,
}

/// Asks after each stop that the executor set, and deals with those that have ended.
pub(super) async fn follow(
    executor: &Executor,
    alerts: &Alerts,
    tracker: HyperliquidTracker<'_>,
) -> Result<StopsFollowed> {
    let journal = &executor.journal;
    let mut followed = StopsFollowed::default();
    for stop in journal.standing_stops(tracker.operations, tracker.account)? {
        let Some((order, cloid)) = stop.order().zip(stop.signed.cloid) else { continue };
        let status = info::order_status(tracker.account, OrderRef::Client(cloid));
        let Some(record) = executor.node.in_lane(Lane::Exit).ask_hyperliquid(status).await? else { continue };
        if matches!(record.state, OrderState::Open | OrderState::Unknown(_)) {
            continue;
        }
        if !journal.was_stop_removed(stop.id, record.order.oid)? {
            followed.has_read = true;
            if let Some(problem) = deal_with(executor, alerts, &stop, order, &record).await? {
                followed.problem = Some(problem);
                continue;
            }
        }
        journal.note_stop_ended(stop.id)?;
    }
    Ok(followed)
}

/// Closes what a spent stop left, or says that it is gone. Returns why, if that must be tried again.
async fn deal_with(
    executor: &Executor,
    alerts: &Alerts,
    stop: &Dispatch,
    order: &BitcoinOrder,
    record: &OrderRecord,
) -> Result<Option<String>> {
    let Some((leg, level)) = order.stop() else { return Ok(None) };
    let reading = read(executor, Lane::Ordinary).await?;
    reading.require_history()?;
    let traded_since = executor.journal.bitcoin_traded_since(reading.own_ledger, record.at)?;
    let closed: Size = traded_since.iter().map(|size| Wide::of(size.abs())).sum::<Wide>().get()?;
    // A position that has been added to since is no longer the one that the stop was for.
    let is_same_position = traded_since.iter().all(|size| size.side() == order.side);
    let is_replaced = reading.orders.iter().any(|open| open.stop().is_some_and(|(other, _)| other == leg));
    let is_whole = order.size.is_zero();
    let is_done = reading.reducible(order.side).is_zero() || (!is_whole && closed >= order.size);
    if is_done || is_replaced || !is_same_position {
        return Ok(None);
    }

    let [mark, level] = [reading.market.mark, level].map(as_price);
    let has_fired = !matches!(record.state, OrderState::Canceled(_));
    let tell = |kind, message: String| alerts.tell(Notice::new(kind, message).for_caller(&stop.caller));
    let name = format!("The {leg} at {} on Hyperliquid", level.dollars());
    if !(has_fired && is_whole && leg.is_reached(order.side.opposite(), level, mark)) {
        let how = if has_fired { "fired without closing all that it should" } else { "was cancelled there" };
        tell(EventKind::TriggerEnded, format!("{name} {how}, and {} BTC is open without it.", reading.held()));
        return Ok(None);
    }

    let planner = |reading: &Reading| {
        let is_gone = reading.reducible(order.side).is_zero();
        if is_gone { Ok(Plan::default()) } else { plan_close(reading, Level::WHOLE_BPS, u32::MAX) }
    };
    let spent = format!("{name} fired and left {} BTC open.", reading.held());
    match perform(executor, DutyKind::Trigger, &planner).await {
        Ok(Some(summary)) => tell(EventKind::Done(DutyKind::Trigger), format!("{spent} {summary}")),
        Ok(None) => {}
        Err(cause) => return Ok(Some(format!("{spent} The watcher keeps trying to close it. {cause}"))),
    }
    let left = executor.node.in_lane(Lane::Exit).hyperliquid_account(reading.link.account).await?.size();
    Ok(left.opposes(Size::ONE.on(order.side)).then(|| format!("{spent} The watcher keeps trying to close the rest.")))
}
