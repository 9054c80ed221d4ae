//! Getting a journaled payload to act at most once, and finding out whether it did.
//!
//! The venue takes a nonce once, so sending the same bytes again is safe. But its answer is only about that sending: a
//! refusal is final only if no other can have gone before. Whatever is unsure is settled by asking for the order.

use std::time::Duration;

use futures_util::future::try_join_all;
use hashpower_hyperliquid::{
    Action, Answer, Leverage, Millis, Oid, OrderRecord, OrderRef, OrderState, Reason, Refusal, Request, SignedRequest,
    Status, Tif, info,
};

use super::errors::venue_refusal;
use super::signing::{plus, sign};
use crate::chain::Node;
use crate::engine::{Executor, Result};
use crate::journal::JournalResult;
use crate::model::{
    Approval, BitcoinOrderKind, Dispatch, DispatchEffect, DispatchState, Ending, HyperliquidStep, Lane, Ledger,
    Operation, SignedStep,
};

/// A payload that was sent more recently than this may still be answered, and is left to whoever sent it.
const RESEND_AFTER: Duration = Duration::from_secs(2);
/// How far the server that tells of orders may trail the one that tells the time.
pub(super) const SERVER_LAG: Duration = Duration::from_secs(5);

/// Tries once to settle each pending dispatch that nobody is waiting on.
pub async fn follow(executor: &Executor, ledger: Ledger, lane: Lane) -> Result<()> {
    executor.mind_the_clock()?;
    for dispatch in executor.journal.pending_dispatches(ledger)? {
        if executor.now().distance(dispatch.last_sent) >= RESEND_AFTER || executor.now() > dispatch.deadline {
            Courier::new(executor, ledger, lane).chase(&dispatch).await?;
        }
    }
    Ok(())
}

/// Brings what the journal holds of one operation up to date with the venue, later fills included.
pub async fn recheck(executor: &Executor, operation: &Operation) -> Result<()> {
    follow(executor, operation.ledger, Lane::Ordinary).await?;
    let may_have_more = |it: &&Dispatch| it.effect.rests || it.traded().is_ok_and(|traded| traded.fee.is_none());
    let Some(dispatch) = operation.dispatches.iter().find(may_have_more) else { return Ok(()) };
    let account = executor.node.hyperliquid_account(dispatch.signed.account).await?;
    let tracker = executor.tracker(operation.ledger).hyperliquid(dispatch.signed.account)?;
    executor.track_hyperliquid(tracker, &account, Lane::Ordinary).await.map(drop)
}

#[derive(Debug)]
pub(super) struct Courier<'a> {
    executor: &'a Executor,
    /// The operations'.
    ledger: Ledger,
    node: Node,
}

impl<'a> Courier<'a> {
    pub fn new(executor: &'a Executor, ledger: Ledger, lane: Lane) -> Self {
        Self { executor, ledger, node: executor.node.in_lane(lane) }
    }

    /// Posts a payload whose sending the journal has counted, and records the answer if that settles it.
    pub async fn send(&self, dispatch: &Dispatch) -> Result<()> {
        let journal = &self.executor.journal;
        let answer = match self.post(&dispatch.signed.payload).await {
            Ok(answer) => answer,
            Err(why) => return Ok(journal.note_dispatch_failure(dispatch.id, &why)?),
        };
        let statuses = answer.statuses(dispatch.signed.step.cancels().len().max(1));
        if let Some(effect) = effect_of(&dispatch.signed.step, &statuses) {
            journal.settle_dispatch(dispatch.id, DispatchState::Accepted, effect)?;
            if dispatch
                .order()
                .is_some_and(|order| order.stop().is_none() && order.kind != BitcoinOrderKind::Limit(Tif::Alo))
            {
                // For the fee, and for what an order traded before it came to rest. The next reading tries again.
                let _ = self.read_fills(&dispatch.signed).await;
            }
            return Ok(());
        }
        let Some(Status::Refused(refusal)) = statuses.first() else { return Ok(()) };
        journal.note_dispatch_failure(dispatch.id, &refusal.message)?;
        let is_whole = statuses.iter().all(|status| matches!(status, Status::Refused(_)));
        if is_whole && !matches!(refusal.reason, Reason::RateLimited | Reason::NotOpen) {
            journal.atomically(|| {
                let is_only_sending = journal.dispatch(dispatch.id)?.sends == 1;
                if is_only_sending { self.refuse(dispatch, refusal) } else { Ok(()) }
            })?;
        }
        Ok(())
    }

    /// Asks what became of a dispatch. If the venue has not seen it, it is sent again, or after its deadline, voided.
    pub async fn chase(&self, dispatch: &Dispatch) -> Result<()> {
        let journal = &self.executor.journal;
        let signed = &dispatch.signed;
        // The time comes first: only an answer that is later than the expiry proves that nothing can still arrive.
        let venue_now = self.node.ask_hyperliquid(info::perps_state(signed.account)).await?.time;
        if self.look_up(dispatch).await? {
            return Ok(());
        }
        let now = self.executor.now();
        if now <= dispatch.deadline && venue_now <= signed.expires {
            if now.distance(dispatch.last_sent) >= RESEND_AFTER && journal.note_dispatch_resent(dispatch, now)? {
                self.send(dispatch).await?;
            }
        } else if venue_now > plus(signed.expires, SERVER_LAG) {
            // The venue forgets old orders sooner than their fills.
            if signed.cloid.is_some() {
                self.read_fills(signed).await?;
            }
            let has_traded = !journal.dispatch(dispatch.id)?.fills.is_empty();
            let state = if has_traded { DispatchState::Accepted } else { DispatchState::Lapsed };
            journal.settle_dispatch(dispatch.id, state, DispatchEffect::default())?;
        } else if venue_now <= signed.expires && self.void(signed, venue_now).await? {
            journal.settle_dispatch(dispatch.id, DispatchState::Lapsed, DispatchEffect::default())?;
        }
        Ok(())
    }

    /// Settles a dispatch that the venue shows the effect of. Returns whether the venue has seen it.
    async fn look_up(&self, dispatch: &Dispatch) -> Result<bool> {
        let signed = &dispatch.signed;
        let status_of = |order| self.node.ask_hyperliquid(info::order_status(signed.account, order));
        let effect = match (&signed.step, signed.cloid) {
            (HyperliquidStep::Leverage(value), _) => {
                let set = self.node.ask_hyperliquid(info::leverage(signed.account)).await?;
                (set == Leverage { is_cross: true, value: *value }).then(DispatchEffect::default)
            }
            (_, Some(cloid)) => {
                let Some(record) = status_of(OrderRef::Client(cloid)).await? else { return Ok(false) };
                return self.settle_order(dispatch, record).await.map(|()| true);
            }
            (step, None) => {
                let records = try_join_all(step.cancels().iter().map(|oid| status_of(OrderRef::Venue(*oid)))).await?;
                let in_state = |is: fn(&OrderState) -> bool| -> Vec<Oid> {
                    records.iter().flatten().filter(|it| is(&it.state)).map(|it| it.order.oid).collect()
                };
                let cancelled = in_state(|state| matches!(state, OrderState::Canceled(_)));
                let open = in_state(|state| matches!(state, OrderState::Open | OrderState::Unknown(_)));
                open.is_empty().then(|| DispatchEffect { cancelled, ..DispatchEffect::default() })
            }
        };
        let Some(effect) = effect else { return Ok(false) };
        self.executor.journal.settle_dispatch(dispatch.id, DispatchState::Accepted, effect)?;
        Ok(true)
    }

    async fn settle_order(&self, dispatch: &Dispatch, OrderRecord { order, state, .. }: OrderRecord) -> Result<()> {
        let journal = &self.executor.journal;
        if let OrderState::Rejected(word) = state {
            let refusal = Refusal { reason: Reason::Other, message: format!("Its status is {word}.") };
            return Ok(journal.atomically(|| self.refuse(dispatch, &refusal))?);
        }
        // Only its fills say how much it traded, so it stays unknown until they show.
        if state == OrderState::Filled || order.remaining < order.original {
            self.read_fills(&dispatch.signed).await?;
            if journal.dispatch(dispatch.id)?.fills.is_empty() {
                return Ok(());
            }
        }
        // A status that is new may be a live order's, and the watcher follows every stop to its end.
        let is_stop = dispatch.order().is_some_and(|order| order.stop().is_some());
        let rests = is_stop || matches!(state, OrderState::Open | OrderState::Unknown(_));
        let effect = DispatchEffect { oid: Some(order.oid), rests, ..DispatchEffect::default() };
        journal.settle_dispatch(dispatch.id, DispatchState::Accepted, effect)?;
        Ok(())
    }

    /// Spends a payload's nonce on nothing. Returns whether the venue took that, which proves that the payload lost.
    async fn void(&self, signed: &SignedStep, venue_now: Millis) -> Result<bool> {
        let Some(key) = self.executor.api_key.if_open(signed.api_wallet) else { return Ok(false) };
        let expires_after = Some(plus(signed.expires.max(venue_now), SERVER_LAG));
        let payload = sign(self.executor, &key, Request { action: Action::Noop, nonce: signed.nonce, expires_after })?;
        Ok(self.post(&payload).await == Ok(Answer::Done))
    }

    fn refuse(&self, dispatch: &Dispatch, refusal: &Refusal) -> JournalResult<()> {
        let journal = &self.executor.journal;
        if journal.settle_dispatch(dispatch.id, DispatchState::Refused, DispatchEffect::default())? {
            journal.end_operation(dispatch.operation, &Ending::Refused(venue_refusal(refusal)))?;
        }
        if refusal.reason == Reason::UnknownSigner {
            let SignedStep { account, api_wallet, .. } = dispatch.signed;
            let ledger = journal.hyperliquid_ledger(self.ledger, account)?;
            // A signature for the other network gets the same answer, so this only has the next use ask again.
            let doubted = |known| Approval { valid_until: Some(Millis(0)), ..known };
            journal
                .approval(ledger, api_wallet)?
                .map_or(Ok(()), |known| journal.set_approval(ledger, doubted(known)))?;
        }
        Ok(())
    }

    async fn read_fills(&self, signed: &SignedStep) -> Result<()> {
        let tracker = self.executor.tracker(self.ledger).hyperliquid(signed.account)?;
        let account = self.node.hyperliquid_account(signed.account).await?;
        let history = tracker.read_history(&self.node, tracker.snapshot()?, account.time).await?;
        self.executor.journal.without_fsync(|| tracker.observe(&account, Some(&history)))?;
        Ok(())
    }

    /// The error says why there is no answer.
    async fn post(&self, payload: &str) -> std::result::Result<Answer, String> {
        let weight = serde_json::from_str(payload).map_or(1, |sent: SignedRequest| sent.request.action.weight());
        match self.node.context().hyperliquid_exchange(payload, weight).await {
            Ok(Ok(reply)) => Ok(Answer::read(reply.status, &reply.body)),
            Ok(Err(failure)) => Err(format!("Hyperliquid gave no answer: {failure}.")),
            Err(error) => Err(error.cause),
        }
    }
}

/// What an answer shows that a step did, if it plainly succeeded.
fn effect_of(step: &HyperliquidStep, statuses: &[Status]) -> Option<DispatchEffect> {
    let nothing = DispatchEffect::default();
    match (step.order(), statuses) {
        (Some(_), [Status::Filled { oid, size, average }]) => Some(DispatchEffect {
            oid: Some(*oid),
            filled: *size,
            filled_value: size.value_at(*average).ok()?,
            ..nothing
        }),
        (Some(_), [Status::Resting { oid }]) => Some(DispatchEffect { oid: Some(*oid), rests: true, ..nothing }),
        (Some(_), [Status::Waiting]) => Some(DispatchEffect { rests: true, ..nothing }),
        (None, _) if statuses.iter().all(|status| *status == Status::Success) => {
            Some(DispatchEffect { cancelled: step.cancels().to_vec(), ..nothing })
        }
        _ => None,
    }
}
