//! Transactions: one row for each nonce, written before its bytes leave the process.

use alloy_primitives::Bytes;
use rusqlite::types::FromSqlError;
use rusqlite::{Row, params};

use super::stored::{Json, StoredReceipt, StoredReserved, load, load_optional};
use super::{Journal, JournalResult};
use crate::model::{
    BlockSpan, Ledger, Operation, OperationId, Receipt, Reserved, Transaction, TransactionState, WallTime,
};

const SELECT: &str =
    "SELECT own.*, caller, deadline_ms FROM transactions own JOIN operations ON operations.id = operation";

impl Journal {
    /// Adds the transaction of an operation's next step. It fails if the nonce is taken, so no two can share one.
    pub fn add_transaction(
        &self,
        operation: &Operation,
        nonce: u64,
        raw: &[u8],
        reserved: Reserved,
        now: WallTime,
    ) -> JournalResult<()> {
        let Operation { id, ledger, next_step, .. } = *operation;
        self.atomically(|| {
            self.run(
                "INSERT INTO transactions (ledger, nonce, operation, step, raw, reserved, signed_ms)
                 VALUES (?, ?, ?, ?, ?, ?, ?)",
                params![ledger, nonce, id, next_step, raw, Json(StoredReserved::from(reserved)), now],
            )?;
            self.renew_seal()?;
            self.note_step_signed(id, next_step)
        })
    }

    /// Returns `false` if another process added one first.
    pub fn add_replacement(
        &self,
        pending: &Transaction,
        raw: &Bytes,
        reserved: Reserved,
        now: WallTime,
    ) -> JournalResult<bool> {
        let replacements: Vec<_> = pending.replacements.iter().chain([raw]).collect();
        let reserved = Json(StoredReserved::from(reserved));
        let changed = self.run(
            "UPDATE transactions SET replacements = ?, reserved = ?, replaced_ms = ?
             WHERE ledger = ? AND nonce = ? AND state = 'pending' AND json_array_length(replacements) = ?",
            params![Json(replacements), reserved, now, pending.ledger, pending.nonce, pending.replacements.len()],
        )?;
        Ok(changed == 1)
    }

    pub fn note_send_failure(&self, ledger: Ledger, nonce: u64, cause: &str) -> JournalResult<()> {
        let sql = "UPDATE transactions SET send_failure = ? WHERE ledger = ? AND nonce = ? AND state = 'pending'";
        self.run(sql, params![cause, ledger, nonce]).map(drop)
    }

    /// Moves a transaction on from the state it was read in. Returns `false` if another process moved it first.
    pub fn move_transaction(
        &self,
        seen: &Transaction,
        state: TransactionState,
        receipt: Option<&Receipt>,
    ) -> JournalResult<bool> {
        let block = receipt.map(|receipt| receipt.block);
        let receipt = receipt.map(|receipt| Json(StoredReceipt::from(receipt.clone())));
        let changed = self.run(
            "UPDATE transactions SET state = ?, block = ?, receipt = ? WHERE ledger = ? AND nonce = ? AND state = ?",
            params![state.to_string(), block, receipt, seen.ledger, seen.nonce, seen.state.to_string()],
        )?;
        if changed == 1 && seen.state == TransactionState::Succeeded && state != TransactionState::Succeeded {
            self.add_undone_nonce(seen.ledger, seen.nonce)?;
        }
        Ok(changed == 1)
    }

    /// Whether a reorg has removed one of an operation's transactions, which has not succeeded again.
    pub fn was_undone(&self, operation: &Operation) -> JournalResult<bool> {
        let undone = self.undone_nonces(operation.ledger)?;
        let mut unsuccessful = operation.transactions.iter().filter(|it| it.state != TransactionState::Succeeded);
        Ok(unsuccessful.any(|transaction| undone.contains(&transaction.nonce)))
    }

    pub fn next_nonce(&self, ledger: Ledger) -> JournalResult<u64> {
        Ok(self.number("SELECT max(nonce) + 1 FROM transactions WHERE ledger = ?", params![ledger])?.unsigned_abs())
    }

    /// The transaction in the newest block that is known to hold one.
    pub fn last_mined(&self, ledger: Ledger) -> JournalResult<Option<Transaction>> {
        let sql = format!("{SELECT} WHERE own.ledger = ? AND block IS NOT NULL ORDER BY block DESC LIMIT 1");
        self.one(&sql, params![ledger], read)
    }

    /// The mined transaction with the highest nonce below this one.
    pub fn mined_before(&self, ledger: Ledger, nonce: u64) -> JournalResult<Option<Transaction>> {
        let sql =
            format!("{SELECT} WHERE own.ledger = ? AND nonce < ? AND block IS NOT NULL ORDER BY nonce DESC LIMIT 1");
        self.one(&sql, params![ledger, nonce], read)
    }

    pub fn pending_transactions(&self, ledger: Ledger) -> JournalResult<Vec<Transaction>> {
        self.all(&format!("{SELECT} WHERE own.ledger = ? AND state = 'pending' ORDER BY nonce"), params![ledger], read)
    }

    pub fn transaction(&self, ledger: Ledger, nonce: u64) -> JournalResult<Option<Transaction>> {
        self.one(&format!("{SELECT} WHERE own.ledger = ? AND nonce = ?"), params![ledger, nonce], read)
    }

    /// In the order in which they were mined.
    pub fn transactions_mined(&self, ledger: Ledger, span: BlockSpan) -> JournalResult<Vec<Transaction>> {
        let sql = format!("{SELECT} WHERE own.ledger = ? AND block > ? AND block <= ? ORDER BY block, nonce");
        self.all(&sql, params![ledger, span.after, span.until], read)
    }

    pub(super) fn transactions_of(&self, operation: OperationId) -> JournalResult<Vec<Transaction>> {
        self.all(&format!("{SELECT} WHERE operation = ? ORDER BY nonce"), params![operation], read)
    }
}

fn read(row: &Row) -> rusqlite::Result<Transaction> {
    let signed = row.get("signed_ms")?;
    Ok(Transaction {
        ledger: row.get("ledger")?,
        nonce: row.get("nonce")?,
        operation: row.get("operation")?,
        caller: row.get("caller")?,
        step: row.get("step")?,
        raw: row.get::<_, Vec<u8>>("raw")?.into(),
        replacements: row.get("replacements").map(|Json(replacements)| replacements)?,
        reserved: load::<StoredReserved, _>(row, "reserved")?,
        signed,
        last_signed: row.get::<_, Option<_>>("replaced_ms")?.unwrap_or(signed),
        deadline: row.get("deadline_ms")?,
        state: row.get::<_, String>("state")?.parse().map_err(FromSqlError::other)?,
        receipt: load_optional::<StoredReceipt, _>(row, "receipt")?,
        send_failure: row.get("send_failure")?,
    })
}
