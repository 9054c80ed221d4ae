//! How much of each limit is used.

use std::sync::atomic::Ordering;

use hashpower_core::exposure::resting_notional;
use hashpower_core::{Order, Timestamp, Usdc, Wide};

use super::error::Result;
use super::executor::Executor;
use super::view::View;
use crate::model::{Caller, EquitySample, Reserved, Spent, Wei, day_before};
use crate::policy::Usage;

impl Executor {
    /// The usage of one caller, or of the whole wallet.
    pub fn usage(&self, view: &View, only: Option<&Caller>) -> Result<Usage> {
        let ledger = view.ledger;
        let since = day_before(view.time());
        let counts = |caller: &Caller| only.is_none_or(|only| only == caller);
        let unrecorded = view.observation.unrecorded_fills.iter().filter(|fill| counts(&fill.caller));
        let unrecorded =
            unrecorded.map(|fill| if let Spent::Notional(value) = fill.amount { Wide::of(value) } else { Wide::ZERO });
        // An order whose owner cannot be read counts against everyone.
        let is_counted = |order: &Order| {
            only.is_none()
                || self.journal.order_owner(ledger, order.market.venue(), order.id).ok().as_ref().is_none_or(counts)
        };
        let notional = in_flight(view, only).map(|reserved| Wide::of(reserved.notional)).sum::<Wide>()
            + self.journal.filled_since(ledger, only, since)?
            + unrecorded.sum::<Wide>()
            + resting_notional(view.exchange(), view.wallet(), is_counted)?;
        Ok(Usage {
            notional: notional.get()?,
            deposited: self.deposited(view, only)?,
            gas: self.gas_used(view, only)?,
            orders_this_minute: self.journal.orders_in_the_last_minute(ledger, only, self.now())?,
            loss: self.daily_loss(view)?.unwrap_or_default(),
        })
    }

    /// On both venues. `None` while the oracle gives no price, when no order can be placed either.
    pub fn daily_loss(&self, view: &View) -> Result<Option<Usdc>> {
        let Some(own) = self.own_daily_loss(view)? else { return Ok(None) };
        Ok(Some(own.checked_add(self.last_loss_on_hyperliquid(view)?)?))
    }

    pub(super) fn own_daily_loss(&self, view: &View) -> Result<Option<Usdc>> {
        let Ok(equity) = view.exchange().equity(view.wallet()) else { return Ok(None) };
        Ok(Some(self.tracker(view.ledger).daily_loss(EquitySample {
            time: view.time(),
            block: view.block(),
            equity,
        })?))
    }

    /// The later of the chain's time and this machine's, for limits that must hold if either clock is behind.
    pub fn later_time(&self, view: &View) -> Timestamp {
        view.time().max(self.now().seconds())
    }

    /// Checks the day's inferred fills, and what was done to the account elsewhere. It takes no lock.
    pub async fn audit(&self, view: &View) -> Result<()> {
        let tracker = self.tracker(view.ledger);
        if !tracker.spans_to_audit(view.time())?.is_empty() {
            // An exit's reading may have given up on its check for reorgs, so check again first.
            let _ = self.sender.detect_reorg(view.ledger).await;
        }
        Ok(tracker.audit(&self.node, view.time()).await?)
    }

    /// An audit that an operation waits for. If it fails, later operations do not wait for the same one.
    pub(super) async fn await_audit(&self, view: &View) -> Result<()> {
        self.audit(view).await?;
        self.audit_tried_until.fetch_max(view.block(), Ordering::Relaxed);
        Ok(())
    }

    /// Whether an operation should wait for an audit: if it `would_refuse` on what may only be inferred, or if something
    /// has happened to the account that could hide a loss.
    pub(super) fn is_audit_due(&self, view: &View, would_refuse: bool) -> Result<bool> {
        let tracker = self.tracker(view.ledger);
        let newest_span = tracker.spans_to_audit(view.time())?.first().map_or(0, |span| span.until);
        Ok(newest_span > self.audit_tried_until.load(Ordering::Relaxed)
            || (would_refuse && tracker.needs_audit(view.time())?))
    }

    /// In 24 hours, with what is in flight.
    fn deposited(&self, view: &View, only: Option<&Caller>) -> Result<Usdc> {
        let coming: Wide = in_flight(view, only).map(|reserved| Wide::of(reserved.deposit)).sum();
        Ok((coming + self.journal.deposited_since(view.ledger, only, day_before(view.time()))?).get()?)
    }

    /// What counts against the margin guard's top-ups: the day's deposits less its withdrawals.
    pub fn deposited_net(&self, view: &View) -> Result<Usdc> {
        let withdrawn = self.journal.withdrawn_since(view.ledger, day_before(view.time()))?;
        Ok(self.deposited(view, None)?.checked_sub(withdrawn)?.max(Usdc::ZERO))
    }

    /// In 24 hours, with the most that what is in flight may cost.
    pub(super) fn gas_used(&self, view: &View, only: Option<&Caller>) -> Result<Wei> {
        let coming: Wei = in_flight(view, only).map(|reserved| reserved.gas).sum();
        Ok(coming.saturating_add(self.journal.gas_since(view.ledger, only, day_before(view.time()))?))
    }
}

fn in_flight(view: &View, only: Option<&Caller>) -> impl Iterator<Item = Reserved> {
    view.pending
        .iter()
        .filter(move |pending| only.is_none_or(|only| *only == pending.caller))
        .map(|pending| pending.reserved)
}
