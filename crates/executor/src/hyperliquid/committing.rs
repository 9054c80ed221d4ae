//! Signing a step that has been decided, and journaling it before it may be sent.
//!
//! Nonces and expiries follow the venue's clock, so a step in this machine's can neither reuse one nor extend the other.

use hashpower_hyperliquid::{Cloid, Request};

use super::deciding::NextStep;
use super::reading::Reading;
use super::signing::{action, open_key, plus, sign};
use crate::engine::{Executor, Result};
use crate::home::Link;
use crate::model::{Dispatch, Operation, SignedStep, Spend, Spent};

/// Signs and journals `next`. `None` if the operation or the account has moved on, in which case nothing may be sent.
pub(super) async fn commit(
    executor: &Executor,
    reading: &Reading,
    seen: &Operation,
    next: &NextStep,
) -> Result<Option<Dispatch>> {
    let key = open_key(executor, reading.link).await?;
    let journal = &executor.journal;
    let (last_dispatch, last_nonce) = journal.last_dispatch(reading.ledger)?;
    // The venue keeps what only reduces within the position, whatever else was sent. New risk was judged without that.
    if next.adds_risk && last_dispatch != reading.last_dispatch {
        return Ok(None);
    }
    let venue_now = plus(reading.account.time, reading.taken.elapsed());
    let cloid = next.step.order().map(|_| Cloid(rand::random()));
    let nonce = venue_now.max(last_nonce.plus(1));
    let expires = plus(venue_now, seen.deadline.since(executor.now()).min(seen.request.validity));
    let request = Request { action: action(&reading.market, &next.step, cloid), nonce, expires_after: Some(expires) };
    let Link { account, api_wallet, .. } = reading.link;
    let payload = sign(executor, &key, request)?;
    let signed = SignedStep { step: next.step.clone(), account, api_wallet, cloid, nonce, expires, payload };

    // One database transaction, so that a stop or the deadline comes either before the signature or after it.
    Ok(journal.atomically(|| {
        executor.mind_the_clock()?;
        let operation = journal.operation(seen.id)?;
        let is_current =
            operation.next_step == seen.next_step && journal.last_dispatch(reading.ledger)?.0 == last_dispatch;
        if !is_current || !executor.may_go_on(&operation)? {
            return Ok(None);
        }
        let now = executor.now();
        let id = journal.add_dispatch(operation.id, next.index, &signed, now)?;
        let orders = Spend {
            amount: Spent::Orders(cloid.is_some().into()),
            source: format!("dispatch:{id}"),
            caller: operation.request.caller,
            time: now.seconds(),
            inferred_from: None,
        };
        journal.add_spend(operation.ledger, &orders)?;
        journal.dispatch(id).map(Some)
    })?)
}
