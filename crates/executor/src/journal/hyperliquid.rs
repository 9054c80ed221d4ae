//! What is known of the Hyperliquid account: its ledger, its fills, its last reading and its API wallet.

use alloy_primitives::Address;
use hashpower_core::Overflow;
use hashpower_hyperliquid::{CoinPrice, Fill, Millis, Oid, Size};
use rusqlite::params;

use super::facts::Fact;
use super::stored::{StoredApproval, StoredHyperliquidSnapshot, usdc_column, usdc_from};
use super::{Journal, JournalResult};
use crate::model::{Approval, BitcoinFill, Dispatch, DispatchId, HyperliquidSnapshot, Ledger};

impl Journal {
    /// The ledger in which `account`'s fills, equity and transfers are kept, beside the wallet's `ledger`.
    pub fn hyperliquid_ledger(&self, ledger: Ledger, account: Address) -> JournalResult<Ledger> {
        self.ledger_named(&format!("hyperliquid:{account}:{}", ledger.row()))
    }

    /// Returns whether the fill is news.
    pub fn add_bitcoin_fill(
        &self,
        ledger: Ledger,
        source: &str,
        fill: &Fill,
        dispatch: Option<DispatchId>,
    ) -> JournalResult<bool> {
        let column = |units: i128| i64::try_from(units).map_err(|_| Overflow);
        let satoshis = column(fill.signed_size().get())?;
        let price = column(fill.price.get())?;
        let row = params![ledger, source, dispatch, fill.time.0, satoshis, price, usdc_column(fill.fee)];
        Ok(self.run("INSERT OR IGNORE INTO bitcoin_fills VALUES (?, ?, ?, ?, ?, ?, ?)", row)? == 1)
    }

    pub(super) fn bitcoin_fills_of(&self, dispatch: DispatchId) -> JournalResult<Vec<BitcoinFill>> {
        self.all("SELECT * FROM bitcoin_fills WHERE dispatch = ? ORDER BY time_ms", params![dispatch], |row| {
            Ok(BitcoinFill {
                size: Size::new(row.get::<_, i64>("satoshis")?.into()),
                price: CoinPrice::new(row.get::<_, i64>("price")?.into()),
                fee: usdc_from(row.get("fee")?),
            })
        })
    }

    /// The size of each fill from `since` on. Negative sold.
    pub fn bitcoin_traded_since(&self, ledger: Ledger, since: Millis) -> JournalResult<Vec<Size>> {
        let sql = "SELECT satoshis FROM bitcoin_fills WHERE ledger = ? AND time_ms >= ?";
        self.all(sql, params![ledger, since.0], |row| Ok(Size::new(row.get::<_, i64>(0)?.into())))
    }

    /// The stops that operations in `ledger` gave the venue, and that have not been seen to end.
    pub fn standing_stops(&self, ledger: Ledger, account: Address) -> JournalResult<Vec<Dispatch>> {
        let sql = "SELECT own.id FROM dispatches own JOIN operations ON operations.id = operation
                   WHERE step ->> 'Stop' IS NOT NULL AND effect ->> 'rests' AND +ledger = ? AND account = ?";
        let ids = self.all(sql, params![ledger, account.to_string()], |row| row.get(0))?;
        ids.into_iter().map(|id| self.dispatch(id)).collect()
    }

    /// Whether a later operation asked for the removal of this stop, which the venue knows as `oid`.
    pub fn was_stop_removed(&self, stop: DispatchId, oid: Oid) -> JournalResult<bool> {
        let sql = "SELECT count(*) FROM dispatches own, json_each(step, '$.RemoveStops')
                   WHERE own.id > ? AND value = ? AND state IN ('pending', 'accepted')";
        Ok(self.number(sql, params![stop, oid.0])? > 0)
    }

    pub fn note_stop_ended(&self, stop: DispatchId) -> JournalResult<()> {
        let sql = "UPDATE dispatches SET effect = json_set(effect, '$.rests', json('false')) WHERE id = ?";
        self.run(sql, params![stop]).map(drop)
    }

    pub fn hyperliquid_snapshot(&self, ledger: Ledger) -> JournalResult<Option<HyperliquidSnapshot>> {
        Ok(self.get::<StoredHyperliquidSnapshot>(Fact::HyperliquidSnapshot(ledger))?.map(Into::into))
    }

    pub fn set_hyperliquid_snapshot(&self, ledger: Ledger, snapshot: HyperliquidSnapshot) -> JournalResult<()> {
        self.set(Fact::HyperliquidSnapshot(ledger), StoredHyperliquidSnapshot::from(snapshot))
    }

    /// `None` if the venue has never been seen to hold `api_wallet`.
    pub fn approval(&self, ledger: Ledger, api_wallet: Address) -> JournalResult<Option<Approval>> {
        Ok(self.get::<StoredApproval>(Fact::Approval(ledger, api_wallet))?.map(Into::into))
    }

    pub fn set_approval(&self, ledger: Ledger, approval: Approval) -> JournalResult<()> {
        self.set(Fact::Approval(ledger, approval.api_wallet), StoredApproval::from(approval))
    }
}
