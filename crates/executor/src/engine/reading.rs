//! Reading the account: in full before a signature, and in one request for the watcher.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::{join, try_join};
use hashpower_core::plan::Scope;
use hashpower_core::{Action, Expiry, Market, Venue};
use hashpower_mcp::read::{self, Portfolio};
use hashpower_mcp::{Context, ToolError, UpstreamFailure};
use tokio::time::{sleep, timeout};

use super::error::{Error, Result};
use super::executor::Executor;
use super::view::{Books, Likely, View};
use crate::chain::ChainError;
use crate::journal::JournalResult;
use crate::model::{Call, Lane, Ledger, Operation};

/// A reading is repeated when a reorg or a newer transaction of the wallet has overtaken it.
const MAX_READINGS: u32 = 8;
const REREAD_PAUSE: Duration = Duration::from_millis(50);
const BACKGROUND_PAUSE: Duration = Duration::from_secs(2);
/// The longest that an exit waits for receipts or a check for reorgs. Without them it is only more cautious.
const EXIT_PATIENCE: Duration = Duration::from_secs(1);

/// Whether a reading asks the node if the wallet's newest transactions still stand.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ReorgCheck {
    /// Only if the account is not as expected, and the reading does without the answer if none comes.
    IfSurprised,
    /// The reading fails without the answer. An order that is mined again may get another id, and surprise nobody.
    Required,
}

impl Executor {
    pub async fn view(&self, books: Books) -> Result<View> {
        self.view_with(books, ReorgCheck::IfSurprised).await
    }

    pub async fn view_with(&self, books: Books, check: ReorgCheck) -> Result<View> {
        self.read_in_full(Lane::Ordinary, &books, &Likely::Unknown, check).await
    }

    /// Reads all that signing needs at once, with the node's verdict on the `likely` transaction beside it.
    pub(super) async fn view_to_sign(&self, lane: Lane, books: &Books, likely: &Likely) -> Result<View> {
        self.read_in_full(lane, books, likely, ReorgCheck::IfSurprised).await
    }

    async fn read_in_full(&self, lane: Lane, books: &Books, likely: &Likely, check: ReorgCheck) -> Result<View> {
        let node = self.node.in_lane(lane);
        for reading in 0..MAX_READINGS {
            // What cannot be settled stays pending, and must not stand in the way of a cancel.
            within_patience(lane, self.follow_in(lane)).await;
            let guess = async {
                let call = Call::of(&likely_action(likely, &node.context()).await?, &self.contracts());
                node.estimate(&call, None).await.ok().map(|verdict| (call, verdict))
            };
            let wallet = try_join(self.served_ledger(lane), async { Ok(node.wallet_state().await?) });
            let portfolio = async { Ok(self.load_portfolio(lane, books).await) };
            let (reads, guessed) = join(try_join(portfolio, wallet), guess).await;
            let (portfolio, (ledger, wallet_state)) = reads?;
            let last_mined = self.journal.last_mined(ledger)?;
            let is_uncounted = last_mined.is_some_and(|mined| mined.nonce >= wallet_state.mined);
            // If the node's count lacks a transaction that was mined, even an exit must know why. After a reorg that one
            // could be mined again, and a second close behind it would flip the position.
            let check = if is_uncounted { ReorgCheck::Required } else { check };
            if let Some(view) = self.line_up(lane, ledger, books, portfolio, check).await? {
                if lane == Lane::Ordinary {
                    // After a cancel or a settlement, it is harder to tell what had changed before it.
                    let _ = self.follow_any_jobs(&view);
                }
                return Ok(View { wallet_state: Some(wallet_state), guessed, ..view });
            }
            sleep(REREAD_PAUSE * reading).await;
        }
        let cause = "The node is behind the block of this wallet's last transaction.";
        let error = ToolError::new(ToolError::RPC_UNAVAILABLE, cause, "Retry shortly with the same requestId.");
        Err(Error::Chain(error.retryable().caused_by(UpstreamFailure::Behind).into()))
    }

    /// The watcher's reading: one request, while the chain goes on from `last_block` and holds no surprise.
    pub async fn glance(&self, books: &Books, last_block: Option<u64>) -> Result<View> {
        self.glance_in(Lane::Exit, books, last_block).await
    }

    /// As [`Self::glance`], for what need not go first.
    pub async fn glance_in(&self, lane: Lane, books: &Books, last_block: Option<u64>) -> Result<View> {
        if let Some((last_block, ledger)) = last_block.zip(self.journal.current_ledger()?) {
            let portfolio = self.load_portfolio(lane, books).await;
            // The transport goes back only on proof of a reorg or of a restarted sandbox.
            match portfolio.as_ref().map(|portfolio| portfolio.head.number) {
                Ok(block) if block < last_block => {
                    if self.served_ledger(lane).await? == ledger {
                        self.journal.without_fsync(|| self.tracker(ledger).note_lower_head(block))?;
                    }
                }
                _ => {
                    if let Some(view) = self.line_up(lane, ledger, books, portfolio, ReorgCheck::IfSurprised).await? {
                        return Ok(view);
                    }
                }
            }
        }
        self.view_to_sign(lane, books, &Likely::Unknown).await
    }

    /// Reads the account once, so that the first order takes one round, then follows every pending transaction.
    pub async fn keep_following(self: Arc<Self>) {
        let _ = self.policy();
        let _ = self.view(Books::None).await;
        loop {
            sleep(BACKGROUND_PAUSE).await;
            let _ = self.follow_unattended().await;
            self.count_requests();
        }
    }

    pub async fn follow_pending(&self) -> Result<()> {
        self.follow_in(Lane::Ordinary).await
    }

    /// As [`Self::follow_pending`], unless an operation of this process is already waiting for receipts.
    ///
    /// A reorg can leave an exit pending after its operation has ended, and it still goes first.
    pub async fn follow_unattended(&self) -> Result<()> {
        let Some(ledger) = self.journal.current_ledger()?.filter(|_| self.awaiting_receipts.try_write().is_ok()) else {
            return Ok(());
        };
        let mut lane = Lane::Ordinary;
        for pending in self.journal.pending_transactions(ledger)? {
            if self.journal.operation(pending.operation)?.request.lane == Lane::Exit {
                lane = Lane::Exit;
                self.clear_the_way(ledger, 0..pending.nonce)?;
            }
        }
        self.follow_in(lane).await
    }

    /// Brings what the journal holds of one operation up to date with the chain.
    pub async fn recheck(&self, operation: &Operation) -> Result<()> {
        self.sender.recheck_operation(operation).await?;
        self.follow_pending().await
    }

    async fn follow_in(&self, lane: Lane) -> Result<()> {
        match self.journal.current_ledger()? {
            Some(ledger) if !self.journal.pending_transactions(ledger)?.is_empty() => {
                Ok(self.sender.in_lane(lane).follow(ledger, self.gas_limits()?).await?)
            }
            _ => Ok(()),
        }
    }

    async fn load_portfolio(&self, lane: Lane, books: &Books) -> Result<Portfolio> {
        self.require_own_transactions()?;
        // The chain cannot list orders left at an expired date, so those last seen are named.
        let snapshot = self.journal.current_ledger()?.map(|ledger| self.journal.snapshot(ledger)).transpose()?;
        let seen = snapshot.flatten().into_iter().flat_map(|snapshot| snapshot.orders);
        let request = read::Request {
            sweeps: books.sweeps(),
            known_orders: seen.map(|order| (order.market, order.id)).collect(),
            known_dates: self.dates_that_jobs_held(lane)?,
            holders_of: if let Books::Holders(expiry) = books { vec![*expiry] } else { Vec::new() },
            ..read::Request::wallet(self.wallet())
        };
        let cx = self.node.in_lane(lane).context();
        let mut portfolio = request.load(&cx).await.map_err(ChainError)?;
        if matches!(books, Books::Closing(scope) if *scope != Scope::Venue(Venue::Perps)) {
            portfolio.load_losers(&cx).await.map_err(ChainError)?;
        }
        Ok(portfolio)
    }

    /// If somebody else has since settled one of these, its price is still read.
    fn dates_that_jobs_held(&self, lane: Lane) -> JournalResult<Vec<Expiry>> {
        let Some(ledger) = self.journal.current_ledger()?.filter(|_| lane == Lane::Ordinary) else {
            return Ok(Vec::new());
        };
        let expected = self.journal.expected_positions(ledger)?.unwrap_or_default();
        Ok(expected.held.into_keys().filter_map(Market::expiry).collect())
    }

    /// Makes a view of a reading. `None` if a reorg, or a transaction mined since, calls for another.
    async fn line_up(
        &self,
        lane: Lane,
        ledger: Ledger,
        books: &Books,
        portfolio: Result<Portfolio>,
        check: ReorgCheck,
    ) -> Result<Option<View>> {
        let tracker = self.tracker(ledger);
        let last_own_block =
            || JournalResult::Ok(self.journal.last_mined(ledger)?.and_then(|it| Some(it.receipt?.block)));
        let suspects_reorg = match &portfolio {
            Ok(Portfolio { exchange, head, .. }) => {
                last_own_block()? > Some(head.number) || tracker.is_surprising(exchange, head.number)?
            }
            Err(error) => matches!(error, Error::Chain(error) if error.is_behind()),
        };
        let sender = self.sender.in_lane(lane);
        let was_reorganised = match check {
            ReorgCheck::Required => sender.detect_reorg(ledger).await?,
            ReorgCheck::IfSurprised => {
                suspects_reorg && within_patience(lane, sender.detect_reorg(ledger)).await == Some(true)
            }
        };
        if was_reorganised {
            return Ok(None);
        }
        let portfolio = portfolio?;
        let Portfolio { exchange, head, .. } = &portfolio;
        let list = |observe: &dyn Fn() -> JournalResult<_>| {
            if last_own_block()? > Some(head.number) {
                return Ok(None);
            }
            let next_nonce = self.journal.next_nonce(ledger)?;
            Ok(Some((next_nonce, self.journal.pending_transactions(ledger)?, observe()?)))
        };
        let recorded = self.journal.without_fsync(|| list(&|| tracker.observe(exchange, head.number)));
        // If the journal cannot be written, compare without recording, so that alerts still go out.
        let listed = recorded.or_else(|_| list(&|| tracker.observe_without_recording(exchange, head.number)))?;
        let in_force = self.policy()?;
        Ok(listed.map(|(next_nonce, pending, observation)| View {
            ledger,
            portfolio,
            books: books.clone(),
            pending,
            observation,
            in_force,
            next_nonce,
            wallet_state: None,
            guessed: None,
        }))
    }
}

/// For work that a reading can do without. `None` if it failed, or took longer than an exit may wait.
async fn within_patience<T, E>(lane: Lane, work: impl Future<Output = std::result::Result<T, E>>) -> Option<T> {
    match lane {
        Lane::Exit => timeout(EXIT_PATIENCE, work).await.ok()?.ok(),
        Lane::Ordinary => work.await.ok(),
    }
}

async fn likely_action(likely: &Likely, cx: &Context) -> Option<Action> {
    match likely {
        Likely::Unknown => None,
        Likely::Action(action) => Some(action.clone()),
        Likely::Order(order) => order.guess(cx, BTreeMap::new()).await,
    }
}
