//! Reading the account: in full before a signature, and in one request for the watcher.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::{join, try_join};
use hashpower_core::plan::Scope;
use hashpower_core::{Expiry, Market, Side, Venue};
use hashpower_mcp::read::{self, Markets, Portfolio, Sweep, SweepLimit};
use hashpower_mcp::{Context, ToolError, UpstreamFailure};
use tokio::time::{sleep, timeout};

use super::error::{Error, Result};
use super::executor::Executor;
use super::guessing::Likely;
use super::view::{Books, View};
use crate::chain::{ChainError, ExtraSlots, Extras, Round};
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
enum ReorgCheck {
    /// Only if the account is not as expected, and the reading does without the answer if none comes.
    IfSurprised,
    /// The reading fails without the answer.
    Required,
}

impl Executor {
    pub async fn view(&self, books: Books) -> Result<View> {
        self.view_to_sign(Lane::Ordinary, &books, &Likely::Unknown).await
    }

    /// Reads all that signing needs at once, with the node's verdict on the `likely` transaction beside it.
    pub(super) async fn view_to_sign(&self, lane: Lane, books: &Books, likely: &Likely) -> Result<View> {
        for reading in 0..MAX_READINGS {
            // What cannot be settled stays pending, and must not stand in the way of a cancel.
            within_patience(lane, self.follow_in(lane)).await;
            let round = Round::new(&self.node, lane);
            let expected = self.expected_view();
            let guess = async {
                let action = self.guess(&self.node.in_lane(lane).context(), likely, expected.as_ref()).await?;
                let call = Call::of(&action, &self.contracts());
                round.try_out(&call).await.ok().map(|verdict| (call, verdict))
            };
            let cx = round.multicall_context();
            let account = async { Ok(self.load_account(&cx, lane, books, expected.as_ref()).await) };
            let (reads, guessed) = join(try_join(account, round.wallet_state()), guess).await;
            let (account, mut wallet_state) = reads?;
            match account {
                Ok((_, extras)) => wallet_state = round.confirm(wallet_state, &extras).await?,
                // A reorg may be why.
                Err(Error::Chain(ref error)) if error.is_behind() => {}
                Err(Error::Chain(ref error)) if round.note_failure(error) => continue,
                Err(error) => return Err(error),
            }
            let genesis_hash = account.as_ref().ok().and_then(|(_, extras)| extras.genesis_hash);
            let ledger = self.served_ledger(lane, genesis_hash).await?;
            if let Ok((portfolio, _)) = &account {
                let Portfolio { exchange, head, .. } = portfolio;
                let checked = self.tracker(ledger).check_copy(wallet_state.mined, exchange, head.number);
                // If the journal cannot be written, nothing can be signed, but alerts must still go out.
                checked.or_else(|error| if lane == Lane::Exit { Ok(()) } else { Err(error) })?;
            }
            let last_mined = self.journal.last_mined(ledger)?;
            let is_uncounted = last_mined.is_some_and(|mined| mined.nonce >= wallet_state.mined);
            // If the node's count lacks a transaction that was mined, even an exit must know why. After a reorg that one
            // could be mined again, and a second close behind it would flip the position.
            let check = if is_uncounted { ReorgCheck::Required } else { ReorgCheck::IfSurprised };
            let view = match self.line_up(lane, ledger, books, account, check).await? {
                // After a cancel or a settlement, it is harder to tell what had changed before it.
                Some(view) if lane == Lane::Ordinary => self.follow_any_jobs(view).await?,
                view => view,
            };
            if let Some(view) = view {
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
            let cx = self.node.in_lane(lane).context();
            let account = self.load_account(&cx, lane, books, self.expected_view().as_ref()).await;
            // The transport goes back only on proof of a reorg or of a restarted sandbox.
            match account.as_ref().map(|(portfolio, _)| portfolio.head.number) {
                Ok(block) if block < last_block => {
                    if self.served_ledger(lane, None).await? == ledger {
                        self.journal.without_fsync(|| self.tracker(ledger).note_lower_head(block))?;
                    }
                }
                // Only a full reading counts the wallet's transactions.
                Ok(_) if self.may_postdate_copy(ledger, &account)? => {}
                _ => {
                    if let Some(view) = self.line_up(lane, ledger, books, account, ReorgCheck::IfSurprised).await? {
                        return Ok(view);
                    }
                }
            }
        }
        self.view_to_sign(lane, books, &Likely::Unknown).await
    }

    fn may_postdate_copy(&self, ledger: Ledger, account: &Result<(Portfolio, Extras)>) -> JournalResult<bool> {
        let Ok((Portfolio { exchange, head, .. }, _)) = account else { return Ok(false) };
        self.tracker(ledger).may_postdate_copy(exchange, head.number)
    }

    /// Reads the account and a book once, so that the first order takes one round, then follows what is pending.
    pub async fn keep_following(self: Arc<Self>) {
        let _ = self.policy();
        let markets = Markets::One(Market::Perps, Side::Buy);
        let any_order = Sweep { markets, limit: SweepLimit::Slippage(1), size: None };
        let _ = self.view(Books::Orders(vec![any_order])).await;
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

    async fn load_account(
        &self,
        cx: &Context,
        lane: Lane,
        books: &Books,
        expected: Option<&View>,
    ) -> Result<(Portfolio, Extras)> {
        self.require_own_transactions()?;
        // The chain cannot list orders left at an expired date, so those last seen are named.
        let snapshot = self.journal.current_ledger()?.map(|ledger| self.journal.snapshot(ledger)).transpose()?;
        let seen = snapshot.flatten().into_iter().flat_map(|snapshot| snapshot.orders);
        let expected = expected.map(View::exchange);
        let placed = expected.iter().flat_map(|exchange| exchange.orders_of(self.wallet())).copied();
        let request = read::Request {
            sweeps: books.sweeps(),
            scouted: self.books_that_a_stop_would_read(lane)?,
            known_orders: seen.chain(placed).map(|order| (order.market, order.id)).collect(),
            known_positions: expected.iter().flat_map(|exchange| exchange.account(self.wallet()).positions()).collect(),
            known_dates: self.dates_that_jobs_held(lane)?,
            holders_of: if let Books::Holders(expiry) = books { vec![*expiry] } else { Vec::new() },
            ..read::Request::wallet(self.wallet())
        };
        let (mut portfolio, extras) = request.load_with(cx, ExtraSlots::plan).await.map_err(ChainError)?;
        if matches!(books, Books::Closing(scope) if *scope != Scope::Venue(Venue::Perps)) {
            portfolio.load_losers(cx).await.map_err(ChainError)?;
        }
        Ok((portfolio, extras.value.read(&extras.reply)))
    }

    /// The reading that fires a trigger lists their prices, since makers quote anew when the mark moves.
    fn books_that_a_stop_would_read(&self, lane: Lane) -> JournalResult<Vec<Market>> {
        match self.journal.current_ledger()? {
            Some(ledger) if lane == Lane::Exit && !self.journal.triggers(ledger)?.is_empty() => {
                let positions = self.journal.snapshot(ledger)?.into_iter().flat_map(|snapshot| snapshot.positions);
                Ok(positions.map(|(market, _)| market).collect())
            }
            _ => Ok(Vec::new()),
        }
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
        account: Result<(Portfolio, Extras)>,
        check: ReorgCheck,
    ) -> Result<Option<View>> {
        let tracker = self.tracker(ledger);
        let last_own_block =
            || JournalResult::Ok(self.journal.last_mined(ledger)?.and_then(|it| Some(it.receipt?.block)));
        let suspects_reorg = match &account {
            Ok((Portfolio { exchange, head, .. }, _)) => {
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
        let (portfolio, extras) = account?;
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
        let view = listed.map(|(next_nonce, pending, observation)| View {
            ledger,
            portfolio,
            books: books.clone(),
            pending,
            observation,
            in_force,
            may_follow_reorg: false,
            next_nonce,
            wallet_state: None,
            l1_fees: extras.l1_fees,
            guessed: None,
        });
        if view.is_some() {
            self.last_view.lock().clone_from(&view);
        }
        Ok(view)
    }
}

/// For work that a reading can do without. `None` if it failed, or took longer than an exit may wait.
async fn within_patience<T, E>(lane: Lane, work: impl Future<Output = std::result::Result<T, E>>) -> Option<T> {
    match lane {
        Lane::Exit => timeout(EXIT_PATIENCE, work).await.ok()?.ok(),
        Lane::Ordinary => work.await.ok(),
    }
}
