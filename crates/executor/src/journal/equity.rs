//! What the loss limit is measured from: readings of equity, and the transfers between them.

use hashpower_core::{Timestamp, Usdc};
use rusqlite::{Row, params};

use super::stored::{time_column, time_from, usdc_column, usdc_from};
use super::{Journal, JournalResult};
use crate::model::{BlockSpan, EquitySample, Ledger, Transfer};

impl Journal {
    /// Adds a transfer. One that is news takes the place of a deposit inferred for its block.
    pub fn add_transfer(&self, ledger: Ledger, transfer: &Transfer) -> JournalResult<()> {
        let Transfer { source, block, amount } = transfer;
        let row = params![ledger, source, block, usdc_column(*amount)];
        if self.run("INSERT OR IGNORE INTO transfers VALUES (?, ?, ?, ?)", row)? > 0 {
            let sql = "DELETE FROM transfers INDEXED BY transfers_by_block
                       WHERE ledger = ?1 AND block >= ?2 AND source GLOB 'after:*' AND substr(source, 7) + 0 < ?2";
            self.run(sql, params![ledger, block])?;
        }
        Ok(())
    }

    /// Adds money that came from outside, somewhere in `span`.
    pub fn add_inferred_deposit(&self, ledger: Ledger, span: BlockSpan, amount: Usdc) -> JournalResult<()> {
        let row = params![ledger, inferred_source(span), span.until, usdc_column(amount)];
        self.run("INSERT OR REPLACE INTO transfers VALUES (?, ?, ?, ?)", row).map(drop)
    }

    pub fn remove_transfer(&self, ledger: Ledger, source: &str) -> JournalResult<()> {
        self.run("DELETE FROM transfers WHERE ledger = ? AND source = ?", params![ledger, source]).map(drop)
    }

    /// Takes back what [`Self::add_inferred_deposit`] added for `span`, now that the real transfers are known.
    pub fn remove_inferred_deposit(&self, ledger: Ledger, span: BlockSpan) -> JournalResult<()> {
        self.remove_transfer(ledger, &inferred_source(span))
    }

    /// Oldest first.
    pub fn transfers(&self, ledger: Ledger, span: BlockSpan) -> JournalResult<Vec<Transfer>> {
        let sql = "SELECT * FROM transfers WHERE ledger = ? AND block > ? AND block <= ? ORDER BY block";
        self.all(sql, params![ledger, span.after, span.until], |row| {
            let amount = row.get("amount").map(usdc_from)?;
            Ok(Transfer { source: row.get("source")?, block: row.get("block")?, amount })
        })
    }

    /// Adds a sample, and forgets those before the last one at or before `since`.
    pub fn add_equity(&self, ledger: Ledger, sample: EquitySample, since: Timestamp) -> JournalResult<()> {
        let row = params![ledger, time_column(sample.time), sample.block, usdc_column(sample.equity)];
        self.run("INSERT OR IGNORE INTO equity VALUES (?, ?, ?, ?)", row)?;
        let sql = "DELETE FROM equity
                   WHERE ledger = ?1 AND time < (SELECT max(time) FROM equity WHERE ledger = ?1 AND time <= ?2)";
        self.run(sql, params![ledger, time_column(since)]).map(drop)
    }

    /// For a reorg.
    pub fn forget_equity_from(&self, ledger: Ledger, block: u64) -> JournalResult<()> {
        self.run("DELETE FROM equity WHERE ledger = ? AND block >= ?", params![ledger, block]).map(drop)
    }

    /// The last sample at or before `time`.
    pub fn equity_at(&self, ledger: Ledger, time: Timestamp) -> JournalResult<Option<EquitySample>> {
        let sql = "SELECT time, block, amount FROM equity WHERE ledger = ? AND time <= ?
                   ORDER BY time DESC, block DESC LIMIT 1";
        self.one(sql, params![ledger, time_column(time)], read_sample)
    }

    /// The sample that stood at `since`, and all after it, oldest first.
    pub fn equity_since(&self, ledger: Ledger, since: Timestamp) -> JournalResult<Vec<EquitySample>> {
        let sql = "SELECT time, block, amount FROM equity WHERE ledger = ? AND time > ? ORDER BY time, block";
        let later = self.all(sql, params![ledger, time_column(since)], read_sample)?;
        Ok(self.equity_at(ledger, since)?.into_iter().chain(later).collect())
    }
}

fn read_sample(row: &Row) -> rusqlite::Result<EquitySample> {
    Ok(EquitySample { time: row.get(0).map(time_from)?, block: row.get(1)?, equity: row.get(2).map(usdc_from)? })
}

fn inferred_source(span: BlockSpan) -> String {
    format!("after:{}", span.after)
}
