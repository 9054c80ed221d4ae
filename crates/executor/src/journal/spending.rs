//! What the rolling budgets count: fills, deposits, gas and orders.

use hashpower_core::{Timestamp, Usdc};
use rusqlite::params;

use super::stored::{Json, StoredShrunkOrder, load_optional, time_column, time_from, usdc_column, usdc_from};
use super::{Journal, JournalResult};
use crate::model::{Caller, Ledger, RecentOrders, Spend, Spent, WallTime, Wei};

const NOTIONAL: &str = "notional";
pub(super) const DEPOSIT: &str = "deposit";
const WITHDRAWAL: &str = "withdrawal";
pub(super) const GAS_IN_GWEI: &str = "gas";
const ORDERS: &str = "orders";

/// In each total, `only` picks one caller, and `None` all of them.
impl Journal {
    pub fn add_spend(&self, ledger: Ledger, spend: &Spend) -> JournalResult<()> {
        let (kind, amount) = match spend.amount {
            Spent::Notional(amount) => (NOTIONAL, usdc_column(amount)),
            Spent::Deposit(amount) => (DEPOSIT, usdc_column(amount)),
            Spent::Withdrawal(amount) => (WITHDRAWAL, usdc_column(amount)),
            Spent::Gas(amount) => (GAS_IN_GWEI, amount.gwei_rounded_up().try_into().unwrap_or(i64::MAX / 1024)),
            Spent::Orders(count) => (ORDERS, count.into()),
        };
        if amount != 0 {
            let inferred_from = spend.inferred_from.map(|order| Json(StoredShrunkOrder::from(order)));
            let row = params![ledger, kind, spend.source, spend.caller, time_column(spend.time), amount, inferred_from];
            self.run("INSERT OR IGNORE INTO usage VALUES (?, ?, ?, ?, ?, ?, ?)", row)?;
        }
        Ok(())
    }

    /// Returns whether there were any.
    pub fn remove_spends(&self, ledger: Ledger, source: &str) -> JournalResult<bool> {
        Ok(self.run("DELETE FROM usage WHERE ledger = ? AND source = ?", params![ledger, source])? > 0)
    }

    pub fn filled_since(&self, ledger: Ledger, only: Option<&Caller>, since: Timestamp) -> JournalResult<Usdc> {
        self.total(ledger, NOTIONAL, only, since).map(usdc_from)
    }

    pub fn deposited_since(&self, ledger: Ledger, only: Option<&Caller>, since: Timestamp) -> JournalResult<Usdc> {
        self.total(ledger, DEPOSIT, only, since).map(usdc_from)
    }

    pub fn withdrawn_since(&self, ledger: Ledger, since: Timestamp) -> JournalResult<Usdc> {
        self.total(ledger, WITHDRAWAL, None, since).map(usdc_from)
    }

    pub fn gas_since(&self, ledger: Ledger, only: Option<&Caller>, since: Timestamp) -> JournalResult<Wei> {
        Ok(Wei::from_gwei(self.total(ledger, GAS_IN_GWEI, only, since)?.unsigned_abs()))
    }

    /// Times are whole seconds, so it reaches a second further each way.
    ///
    /// Jobs follow the chain's clock, which on a sandbox can run fast. So an order also stops counting once the last
    /// reading is a minute later than its signing by both clocks. A late node cannot bring that about early.
    pub fn orders_in_the_last_minute(
        &self,
        ledger: Ledger,
        only: Option<&Caller>,
        now: WallTime,
    ) -> JournalResult<RecentOrders> {
        let sql = "SELECT amount, time + 61 - ?4 FROM usage
                   LEFT JOIN transactions AS signed ON signed.ledger = ?1 AND source LIKE 'signed:%'
                       AND nonce = CAST(substr(source, 8) AS INTEGER)
                   WHERE usage.ledger = ?1 AND kind = ?2 AND time BETWEEN ?4 - 60 AND ?4 + 1
                       AND (?3 IS NULL OR caller = ?3)
                       AND coalesce(max(time, coalesce(reserved ->> 'chain_time', (
                           SELECT sent.nonce / 1000 FROM dispatches AS sent
                           WHERE source LIKE 'dispatch:%' AND sent.id = CAST(substr(source, 10) AS INTEGER)
                       ))) >= ?5 - 60, TRUE)";
        let chain_time = self.snapshot(ledger)?.map_or(Timestamp::ZERO, |snapshot| snapshot.time);
        let parameters = params![ledger, ORDERS, only, time_column(now.seconds()), time_column(chain_time)];
        let rows = self.all(sql, parameters, |row| row.try_into())?;
        let mut recent = RecentOrders::default();
        rows.into_iter().for_each(|(count, seconds_left)| recent.add(count, seconds_left));
        Ok(recent)
    }

    /// Fills after `since` that were inferred and not yet found in the order's history. An RPC may refuse a wide range
    /// of blocks for good, so the narrowest come first.
    pub fn inferred_fills(&self, ledger: Ledger, since: Timestamp, limit: u32) -> JournalResult<Vec<Spend>> {
        let sql = "SELECT * FROM usage WHERE ledger = ? AND doubt IS NOT NULL AND time > ?
                   ORDER BY (doubt ->> 'until') - (doubt ->> 'after'), time LIMIT ?";
        self.all(sql, params![ledger, time_column(since), limit], |row| {
            Ok(Spend {
                amount: Spent::Notional(row.get("amount").map(usdc_from)?),
                source: row.get("source")?,
                caller: row.get("caller")?,
                time: row.get("time").map(time_from)?,
                inferred_from: load_optional::<StoredShrunkOrder, _>(row, "doubt")?,
            })
        })
    }

    /// Whole hours come from their totals, and only the first hour from its rows.
    fn total(&self, ledger: Ledger, kind: &str, only: Option<&Caller>, since: Timestamp) -> JournalResult<i64> {
        self.number(
            "SELECT (SELECT coalesce(sum(amount), 0) FROM usage_hours
                     WHERE ledger = ?1 AND kind = ?2 AND hour > ?4 / 3600 AND (?3 IS NULL OR caller = ?3))
                  + (SELECT coalesce(sum(amount), 0) FROM usage
                     WHERE ledger = ?1 AND kind = ?2 AND time > ?4 AND time < (?4 / 3600 + 1) * 3600
                       AND (?3 IS NULL OR caller = ?3))",
            params![ledger, kind, only, time_column(since)],
        )
    }
}
