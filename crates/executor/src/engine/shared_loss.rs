//! The one loss limit over two accounts: each one's fall from its own best, added together.

use std::time::Duration;

use hashpower_core::{Timestamp, Usdc};
use hashpower_hyperliquid::Account;
use hashpower_mcp::ToolError;
use tokio::time::timeout;

use super::error::{Error, Result};
use super::executor::Executor;
use super::view::{Books, View};
use crate::home::Link;
use crate::model::{HyperliquidSnapshot, Lane, Ledger, day_before};
use crate::policy::Policy;
use crate::tracking::HyperliquidTracker;

/// New risk on Hashpower holds the signing turn while it waits for Hyperliquid, so it waits no longer than this.
const PATIENCE: Duration = Duration::from_secs(3);
/// A reading of Hyperliquid that is younger than this stands in for one that failed.
const STILL_GOOD: Duration = Duration::from_secs(30);

impl Executor {
    /// The link, if the policy allows Hyperliquid or something has been sent there. Otherwise it is not contacted.
    pub fn link_in_use(&self, policy: &Policy) -> Result<Option<Link>> {
        let has_sent = |ledger| self.journal.last_dispatch(ledger).map(|(id, _)| id > 0);
        let is_in_use =
            policy.hyperliquid.is_allowed || self.journal.current_ledger()?.map(has_sent).transpose()?.unwrap_or(false);
        Ok(if is_in_use { self.home.link()? } else { None })
    }

    /// Brings the journal up to a reading of the Hyperliquid account.
    pub async fn track_hyperliquid(
        &self,
        tracker: HyperliquidTracker<'_>,
        account: &Account,
        lane: Lane,
    ) -> Result<HyperliquidSnapshot> {
        let mut history = None;
        if tracker.needs_history(account)? {
            history = Some(tracker.read_history(&self.node.in_lane(lane), tracker.snapshot()?, account.time).await?);
        }
        Ok(self.journal.without_fsync(|| tracker.observe(account, history.as_ref()))?)
    }

    /// The Hyperliquid account as the journal last saw it, if it is in use. A damaged link must not block an exit.
    pub fn last_on_hyperliquid(&self, ledger: Ledger, policy: &Policy) -> Result<Option<HyperliquidSnapshot>> {
        let Ok(Some(link)) = self.link_in_use(policy) else { return Ok(None) };
        Ok(self.tracker(ledger).hyperliquid(link.account)?.snapshot()?)
    }

    /// Hyperliquid's part of the day's loss, by its last reading.
    pub(super) fn last_loss_on_hyperliquid(&self, view: &View) -> Result<Usdc> {
        let last = self.last_on_hyperliquid(view.ledger, view.policy())?;
        Ok(last.filter(|last| last.time.timestamp() > day_before(view.time())).map_or(Usdc::ZERO, |last| last.loss))
    }

    /// Reads Hyperliquid ahead of new risk on Hashpower. It fails if a position there could hide a loss.
    pub(super) async fn refresh_loss_on_hyperliquid(&self, view: &View) -> Result<()> {
        let Some(link) = self.link_in_use(view.policy())? else { return Ok(()) };
        let tracker = self.tracker(view.ledger).hyperliquid(link.account)?;
        let reading = async {
            let account = self.node.hyperliquid_account(link.account).await?;
            self.track_hyperliquid(tracker, &account, Lane::Ordinary).await
        };
        let why = match timeout(PATIENCE, reading).await {
            Ok(Ok(_)) => return Ok(()),
            Ok(Err(error)) => error.cause(),
            Err(_) => "Hyperliquid is slow to answer.".to_owned(),
        };
        let is_blind =
            |last: HyperliquidSnapshot| !last.size.is_zero() && self.now().distance(last.read_at) > STILL_GOOD;
        if !view.policy().hyperliquid.is_allowed || !tracker.snapshot()?.is_some_and(is_blind) {
            return Ok(());
        }
        let fix = "Retry with the same requestId. To trade on Hashpower without it, the owner can take \"hyperliquid\" \
                   out of `venues`.";
        Err(loss_unknown("Hyperliquid", &why, fix))
    }

    /// Hashpower's part of the day's loss, ahead of new risk on Hyperliquid. It fails if a position could hide one.
    pub async fn loss_on_hashpower(&self, ledger: Ledger) -> Result<Usdc> {
        match self.view(Books::None).await {
            Ok(view) => {
                if self.is_audit_due(&view, false)? {
                    self.await_audit(&view).await?;
                }
                if let Some(loss) = self.own_daily_loss(&view)? {
                    return Ok(loss);
                }
            }
            Err(error) if self.journal.snapshot(ledger)?.is_some_and(|last| !last.positions.is_empty()) => {
                return Err(loss_unknown("Hashpower", &error.cause(), "Retry with the same requestId."));
            }
            Err(_) => {}
        }
        // Without a position, or without a price, equity is where it was last seen.
        let last = self.journal.equity_at(ledger, Timestamp::new(u64::MAX))?;
        let last = last.filter(|last| last.time > day_before(self.now().seconds()));
        Ok(last.map(|last| self.tracker(ledger).daily_loss(last)).transpose()?.unwrap_or_default())
    }
}

fn loss_unknown(venue: &str, why: &str, fix: &str) -> Error {
    let cause = format!("The loss limit covers both accounts, and the position on {venue} cannot be valued. {why}");
    Error::Chain(ToolError::new("loss_unknown", cause, fix).retryable().into())
}
