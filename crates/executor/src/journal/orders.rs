//! Who placed each order that came to rest, and on what terms.

use hashpower_core::{OrderId, Venue};
use rusqlite::params;

use super::{Journal, JournalResult};
use crate::model::{Caller, Ledger};

impl Journal {
    pub fn add_order(
        &self,
        ledger: Ledger,
        venue: Venue,
        id: OrderId,
        caller: &Caller,
        is_reduce_only: bool,
    ) -> JournalResult<()> {
        let row = params![ledger, key(venue, id), caller, is_reduce_only];
        self.run("INSERT OR REPLACE INTO order_owners VALUES (?, ?, ?, ?)", row).map(drop)
    }

    /// An order placed outside the executor is the owner's.
    pub fn order_owner(&self, ledger: Ledger, venue: Venue, id: OrderId) -> JournalResult<Caller> {
        let sql = "SELECT caller FROM order_owners WHERE ledger = ? AND order_id = ?";
        Ok(self.one(sql, params![ledger, key(venue, id)], |row| row.get(0))?.unwrap_or(Caller::Terminal))
    }

    pub fn is_reduce_only(&self, ledger: Ledger, venue: Venue, id: OrderId) -> JournalResult<bool> {
        let sql = "SELECT is_reduce_only FROM order_owners WHERE ledger = ? AND order_id = ?";
        Ok(self.number(sql, params![ledger, key(venue, id)])? != 0)
    }
}

/// Order ids repeat across venues.
pub(super) fn key(venue: Venue, id: OrderId) -> String {
    format!("{venue}:{id}")
}
