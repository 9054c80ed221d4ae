//! Learning from a reading which of the jobs' resting orders have traded, and what else has changed the positions.
//!
//! An order that shrank by itself has traded, if the position bears that out. A cancel's log has no size, so only the
//! position says how much traded just before it. An order that has grown again had a fill undone by a reorg. Whatever
//! change of position is then left over was another's doing.

use std::collections::BTreeSet;

use hashpower_core::{Exchange, Market, Overflow, Quantity, Shortfall};

use super::Tracker;
use super::job_states::OUTSIDER;
use crate::journal::JournalResult;
use crate::model::{BlockSpan, ExpectedPositions, JobOrder, UnseenClose};

impl Tracker<'_> {
    /// Brings the jobs' fills up to a reading. Returns `false`, and does nothing, if that reading is out of date or a
    /// transaction is pending, since it may then hold more or less than the receipts do.
    pub fn follow_jobs(&self, exchange: &Exchange, block: u64) -> JournalResult<bool> {
        let journal = self.journal;
        journal.without_fsync(|| {
            let expected = journal.expected_positions(self.ledger)?;
            let last_own = journal.last_mined(self.ledger)?.and_then(|mined| mined.receipt).map(|it| it.block);
            let newest = last_own.max(expected.as_ref().map(|expected| expected.block));
            if newest > Some(block) || !journal.pending_transactions(self.ledger)?.is_empty() {
                return Ok(false);
            }
            let positions = exchange.account(self.owner.wallet).positions();
            let held = positions.map(|(market, position)| (market, position.quantity)).collect();
            let now = ExpectedPositions { block, held, funding_owed: exchange.pending_funding(self.owner.wallet)? };
            let expected = expected.unwrap_or_else(|| now.clone());
            if now.of(Market::Perps) != expected.of(Market::Perps) {
                self.note_unseen_funding(exchange.now, expected.funding_owed)?;
            }
            let orders = self.job_orders_in(exchange)?;
            let mut markets: BTreeSet<Market> = expected.held.keys().chain(now.held.keys()).copied().collect();
            markets.extend(orders.iter().map(|placed| placed.order.market));
            let span = BlockSpan { after: expected.block, until: block };
            for market in markets {
                let orders = orders.iter().filter(|placed| placed.order.market == market).cloned().collect();
                self.follow_market(exchange, market, orders, expected.of(market), span)?;
            }
            journal.set_expected_positions(self.ledger, Some(now)).map(|()| true)
        })
    }

    /// Whether a reading shows a position or a job's order otherwise than the wallet's own transactions left it.
    pub fn has_news_for_jobs(&self, exchange: &Exchange) -> JournalResult<bool> {
        let Some(expected) = self.journal.expected_positions(self.ledger)? else { return Ok(true) };
        let account = exchange.account(self.owner.wallet);
        let mut markets = expected.held.keys().copied().chain(account.positions().map(|(market, _)| market));
        let has_changed = |placed: &JobOrder| {
            let left = exchange.order(placed.order.market.venue(), placed.order.id).map(|order| order.quantity.abs());
            if placed.is_touched { left.is_some() } else { left != Some(placed.left) }
        };
        Ok(markets.any(|market| account.position(market).quantity != expected.of(market))
            || self.job_orders_in(exchange)?.iter().any(has_changed))
    }

    /// The jobs' orders that rest now, or did when they were last seen.
    fn job_orders_in(&self, exchange: &Exchange) -> JournalResult<Vec<JobOrder>> {
        let mut orders = self.journal.open_job_orders(self.ledger)?;
        for order in exchange.orders_of(self.owner.wallet) {
            let placed = self.journal.job_order(self.ledger, order.market.venue(), order.id)?;
            orders.extend(placed.filter(|placed| placed.left.is_zero()));
        }
        Ok(orders)
    }

    fn follow_market(
        &self,
        exchange: &Exchange,
        market: Market,
        orders: Vec<JobOrder>,
        expected: Quantity,
        span: BlockSpan,
    ) -> JournalResult<()> {
        let wallet = self.owner.wallet;
        let held = exchange.account(wallet).position(market).quantity;
        // Past its date anyone may clear an order.
        let has_matured = market.expiry().is_some_and(|expiry| expiry.has_passed(exchange.now));
        let left_of = |placed: &JobOrder| {
            let order = exchange.order(market.venue(), placed.order.id).filter(|it| it.owner == wallet && !has_matured);
            order.map_or(Quantity::ZERO, |order| order.quantity.abs())
        };
        let mut changes: Vec<Change> =
            orders.into_iter().map(|old| Change::of(left_of(&old), old, has_matured)).collect();
        let unexplained = explain(held.checked_sub(expected)?, &mut changes)?;

        for Change { old, new, .. } in changes.iter().filter(|change| change.new != change.old) {
            self.journal.put_job_order(self.ledger, new)?;
            self.note_maker_trade(exchange, old, new)?;
            if new.doubtful > old.doubtful {
                self.pause_job(
                    new.job,
                    &format!("Its order in {market} was removed, or its fill reversed, by {OUTSIDER}."),
                )?;
            }
            let filled = new.filled.checked_sub(old.filled)?.max(Quantity::ZERO).on(new.side());
            self.pause_for_reduction(market, expected, filled, Some(new.job), &format!("job {}", new.job))?;
        }
        if unexplained.is_zero() {
            return Ok(());
        }
        // A settlement closes all of a position, at a price that it records. Anything else came before the expiry.
        if let Some((expiry, price)) = market.expiry().zip(exchange.settlement_price(market)).filter(|_| held.is_zero())
        {
            let may_be_unpaid = exchange.rules.shortfall == Shortfall::Lost;
            let close =
                UnseenClose { expiry, span, quantity: unexplained, price, seen_at: exchange.now, may_be_unpaid };
            return self.note_unseen_close(close);
        }
        self.note_outside_trade(exchange, market, unexplained)?;
        self.pause_for_reduction(market, held.checked_sub(unexplained)?, unexplained, None, OUTSIDER)
    }
}

/// One order, from the last reading to this one.
struct Change {
    old: JobOrder,
    new: JobOrder,
    /// Whether it may have shrunk without trading.
    is_excused: bool,
}

impl Change {
    fn of(left: Quantity, old: JobOrder, has_matured: bool) -> Self {
        Self {
            is_excused: old.is_touched || has_matured,
            new: JobOrder { left, is_touched: false, ..old.clone() },
            old,
        }
    }

    fn gone(&self) -> Result<Quantity, Overflow> {
        Ok(self.old.left.checked_sub(self.new.left)?.max(Quantity::ZERO))
    }
}

/// Shares out a change of position among the orders, and returns what they do not account for.
fn explain(mut moved: Quantity, changes: &mut [Change]) -> Result<Quantity, Overflow> {
    // First everything is taken at its word, so that fills on opposite sides do not hide each other.
    for change in changes.iter_mut() {
        let presumed = if change.is_excused { Quantity::ZERO } else { change.gone()? };
        let Change { old, new, .. } = change;
        let off_the_book = new.rested.checked_sub(new.left)?.max(Quantity::ZERO);
        new.filled = old.filled.checked_add(presumed)?.min(off_the_book);
        new.doubtful = old.doubtful.min(off_the_book.checked_sub(new.filled)?);
        moved = moved.checked_sub(signed_like(new, new.filled.checked_sub(old.filled)?))?;
    }
    for change in changes.iter_mut() {
        let gone = change.gone()?;
        let new = &mut change.new;
        let surplus = signed_like(new, moved);
        let correction = if change.is_excused {
            surplus.clamp(Quantity::ZERO, gone)
        } else {
            let unproven = surplus.negated().clamp(Quantity::ZERO, gone);
            new.doubtful = new.doubtful.checked_add(unproven)?;
            unproven.negated()
        };
        new.filled = new.filled.checked_add(correction)?;
        moved = moved.checked_sub(signed_like(new, correction))?;
    }
    Ok(moved)
}

/// Turns a change in an order's fills into a change of position, or back.
fn signed_like(placed: &JobOrder, quantity: Quantity) -> Quantity {
    if placed.order.quantity < Quantity::ZERO { quantity.negated() } else { quantity }
}
