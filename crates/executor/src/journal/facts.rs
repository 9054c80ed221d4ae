//! Single values, each with a name that appears only here.

use std::collections::BTreeSet;

use alloy_primitives::Address;
use hashpower_core::Expiry;
use rusqlite::params;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::stored::{
    Json, StoredBitcoinLook, StoredEndedTrigger, StoredExpectedPositions, StoredHedgeLook, StoredSnapshot,
    StoredTrigger, StoredUnseenClose, StoredWatcher, caller_column, caller_from,
};
use super::{Journal, JournalResult};
use crate::model::{
    AccountSnapshot, BitcoinLook, BlockSpan, Caller, EndedTrigger, ExpectedPositions, HedgeLook, Job, Ledger, Trigger,
    UnseenClose, WallTime, WatcherRecord,
};

#[derive(Clone, Copy)]
pub(super) enum Fact<'a> {
    CurrentLedger,
    LastGoodPolicy,
    /// For everyone, or for one agent.
    Stopped(Option<&'a Caller>),
    UnfinishedStops,
    LastHeard(&'a Caller),
    KeptPlans(&'a Caller),
    Watcher,
    WatcherHandicap,
    LastPostedEvent,
    LeftToTerminal,
    Seal,
    DoubtedFrom,
    MissingTransactions,
    UndoneNonces(Ledger),
    Snapshot(Ledger),
    UnauditedSpans(Ledger),
    Triggers(Ledger),
    EndedTriggers(Ledger),
    HedgeEnds(Ledger),
    UnfinishedHyperliquidStops,
    HyperliquidSnapshot(Ledger),
    Approval(Ledger, Address),
    ExpectedPositions(Ledger),
    UnseenCloses(Ledger),
    HedgeLook(&'a Job),
    BitcoinLook(&'a Job),
}

impl Fact<'_> {
    /// Its ledger and name. Ledger 0 holds the facts of the whole home.
    fn key(&self) -> (i64, String) {
        match *self {
            Self::CurrentLedger => (0, "ledger".into()),
            Self::LastGoodPolicy => (0, "policy".into()),
            Self::Stopped(None) => (0, "stopped".into()),
            Self::Stopped(Some(agent)) => (0, format!("stopped:{}", caller_column(agent))),
            Self::UnfinishedStops => (0, "unfinished_stops".into()),
            Self::LastHeard(caller) => (0, format!("heard:{}", caller_column(caller))),
            Self::KeptPlans(caller) => (0, format!("plans:{}", caller_column(caller))),
            Self::Watcher => (0, "watcher".into()),
            Self::WatcherHandicap => (0, "watcher_handicap".into()),
            Self::LastPostedEvent => (0, "posted_event".into()),
            Self::LeftToTerminal => (0, "left_to_terminal".into()),
            Self::Seal => (0, "seal".into()),
            Self::DoubtedFrom => (0, "doubted_from".into()),
            Self::MissingTransactions => (0, "missing_transactions".into()),
            Self::UndoneNonces(ledger) => (ledger.row(), "undone_nonces".into()),
            // These names are the format on disk, and so do not follow the types'.
            Self::Snapshot(ledger) => (ledger.row(), "sight".into()),
            Self::UnauditedSpans(ledger) => (ledger.row(), "unseen".into()),
            Self::Triggers(ledger) => (ledger.row(), "triggers".into()),
            Self::EndedTriggers(ledger) => (ledger.row(), "ended_triggers".into()),
            Self::HedgeEnds(ledger) => (ledger.row(), "hedge_ends".into()),
            Self::UnfinishedHyperliquidStops => (0, "unfinished_hyperliquid_stops".into()),
            Self::HyperliquidSnapshot(ledger) => (ledger.row(), "hyperliquid_snapshot".into()),
            Self::Approval(ledger, api_wallet) => (ledger.row(), format!("approval:{api_wallet}")),
            Self::ExpectedPositions(ledger) => (ledger.row(), "expected_positions".into()),
            Self::UnseenCloses(ledger) => (ledger.row(), "unseen_closes".into()),
            Self::BitcoinLook(job) => (job.ledger.row(), format!("bitcoin_leg:{}", job.id)),
            Self::HedgeLook(job) => (job.ledger.row(), format!("hedge:{}", job.id)),
        }
    }
}

impl Journal {
    /// The ledger with this identity, which becomes the current one.
    pub fn enter_ledger(&self, identity: &str) -> JournalResult<Ledger> {
        let ledger = self.ledger_named(identity)?;
        if self.current_ledger()? != Some(ledger) {
            self.set(Fact::CurrentLedger, ledger.row())?;
        }
        Ok(ledger)
    }

    pub(super) fn ledger_named(&self, identity: &str) -> JournalResult<Ledger> {
        let find = || self.one("SELECT id FROM ledgers WHERE identity = ?", params![identity], |row| row.get(0));
        if let Some(ledger) = find()? {
            return Ok(ledger);
        }
        self.run("INSERT OR IGNORE INTO ledgers (identity) VALUES (?)", params![identity])?;
        Ok(find()?.ok_or(rusqlite::Error::QueryReturnedNoRows)?)
    }

    /// The ledger last entered.
    pub fn current_ledger(&self) -> JournalResult<Option<Ledger>> {
        Ok(self.get(Fact::CurrentLedger)?.map(Ledger::new))
    }

    /// The text of the last policy file that could be read.
    pub fn last_good_policy(&self) -> JournalResult<Option<String>> {
        self.get(Fact::LastGoodPolicy)
    }

    pub fn set_last_good_policy(&self, text: &str) -> JournalResult<()> {
        self.set(Fact::LastGoodPolicy, text)
    }

    /// Whether one agent has stopped itself, or with `None`, whether every client and agent is stopped.
    pub fn is_stopped(&self, agent: Option<&Caller>) -> JournalResult<bool> {
        Ok(self.get(Fact::Stopped(agent))?.unwrap_or(false))
    }

    pub fn set_stopped(&self, agent: Option<&Caller>, is_stopped: bool) -> JournalResult<()> {
        self.set(Fact::Stopped(agent), is_stopped)
    }

    /// Who asked for a stop that may have left orders on the books.
    pub fn unfinished_stops(&self) -> JournalResult<Vec<Caller>> {
        self.callers_in(Fact::UnfinishedStops)
    }

    pub fn set_stop_unfinished(&self, caller: &Caller, is_unfinished: bool) -> JournalResult<()> {
        self.set_caller_in(Fact::UnfinishedStops, caller, is_unfinished)
    }

    /// The same on Hyperliquid. Neither venue waits for the other.
    pub fn unfinished_hyperliquid_stops(&self) -> JournalResult<Vec<Caller>> {
        self.callers_in(Fact::UnfinishedHyperliquidStops)
    }

    pub fn set_hyperliquid_stop_unfinished(&self, caller: &Caller, is_unfinished: bool) -> JournalResult<()> {
        self.set_caller_in(Fact::UnfinishedHyperliquidStops, caller, is_unfinished)
    }

    fn callers_in(&self, fact: Fact) -> JournalResult<Vec<Caller>> {
        let names: Vec<String> = self.get(fact)?.unwrap_or_default();
        Ok(names.iter().map(|name| caller_from(name)).collect())
    }

    fn set_caller_in(&self, fact: Fact, caller: &Caller, is_in: bool) -> JournalResult<()> {
        self.atomically(|| {
            let mut callers = self.callers_in(fact)?;
            callers.retain(|other| other != caller);
            callers.extend(is_in.then(|| caller.clone()));
            self.set(fact, callers.iter().map(caller_column).collect::<Vec<_>>())
        })
    }

    /// When a request last came from `caller`.
    pub fn last_heard(&self, caller: &Caller) -> JournalResult<Option<WallTime>> {
        Ok(self.get(Fact::LastHeard(caller))?.map(WallTime::from_unix_ms))
    }

    pub fn set_last_heard(&self, caller: &Caller, now: WallTime) -> JournalResult<()> {
        self.set(Fact::LastHeard(caller), now.unix_ms())
    }

    /// `None` if no watcher ever ran here.
    pub fn watcher(&self) -> JournalResult<Option<WatcherRecord>> {
        Ok(self.get::<StoredWatcher>(Fact::Watcher)?.map(Into::into))
    }

    pub fn set_watcher(&self, record: WatcherRecord) -> JournalResult<()> {
        self.set(Fact::Watcher, StoredWatcher::from(record))
    }

    /// What last kept a watcher from signing or alerting, in words.
    pub fn watcher_handicap(&self) -> JournalResult<Option<String>> {
        Ok(self.get(Fact::WatcherHandicap)?.flatten())
    }

    pub fn set_watcher_handicap(&self, handicap: Option<&str>) -> JournalResult<()> {
        self.set(Fact::WatcherHandicap, handicap)
    }

    /// The id of the last event that the webhook took.
    pub fn last_posted_event(&self) -> JournalResult<i64> {
        Ok(self.get(Fact::LastPostedEvent)?.unwrap_or(0))
    }

    pub fn set_last_posted_event(&self, id: i64) -> JournalResult<()> {
        self.set(Fact::LastPostedEvent, id)
    }

    /// The challenges of the operations that no client is asking about.
    pub(super) fn left_to_terminal(&self) -> JournalResult<BTreeSet<String>> {
        Ok(self.get(Fact::LeftToTerminal)?.unwrap_or_default())
    }

    /// Records that only the terminal can answer `challenge`, and forgets the questions that are over.
    pub fn leave_to_terminal(&self, challenge: &str, now: WallTime) -> JournalResult<()> {
        self.atomically(|| {
            let others = self.awaiting_terminal(now)?.into_iter().filter_map(|operation| operation.challenge);
            self.set(Fact::LeftToTerminal, others.chain([challenge.to_owned()]).collect::<BTreeSet<_>>())
        })
    }

    /// If the journal may be a copy, the first nonce that the copy did not hold.
    pub fn doubted_from(&self) -> JournalResult<Option<u64>> {
        Ok(self.get(Fact::DoubtedFrom)?.flatten())
    }

    pub fn set_doubted_from(&self, nonce: Option<u64>) -> JournalResult<()> {
        self.set(Fact::DoubtedFrom, nonce)
    }

    /// How many transactions a copied journal was found to lack, until the owner resumes.
    pub fn missing_transactions(&self) -> JournalResult<Option<u64>> {
        Ok(self.get(Fact::MissingTransactions)?.flatten())
    }

    pub fn set_missing_transactions(&self, count: Option<u64>) -> JournalResult<()> {
        self.set(Fact::MissingTransactions, count)
    }

    /// The nonces whose transaction had succeeded when a reorg removed it.
    pub(super) fn undone_nonces(&self, ledger: Ledger) -> JournalResult<BTreeSet<u64>> {
        Ok(self.get(Fact::UndoneNonces(ledger))?.unwrap_or_default())
    }

    pub(super) fn add_undone_nonce(&self, ledger: Ledger, nonce: u64) -> JournalResult<()> {
        let mut nonces = self.undone_nonces(ledger)?;
        nonces.insert(nonce);
        self.set(Fact::UndoneNonces(ledger), nonces)
    }

    /// The account as it was last read.
    pub fn snapshot(&self, ledger: Ledger) -> JournalResult<Option<AccountSnapshot>> {
        Ok(self.get::<Option<StoredSnapshot>>(Fact::Snapshot(ledger))?.flatten().map(Into::into))
    }

    pub fn set_snapshot(&self, ledger: Ledger, snapshot: Option<AccountSnapshot>) -> JournalResult<()> {
        self.set(Fact::Snapshot(ledger), snapshot.map(StoredSnapshot::from))
    }

    /// The spans in which something happened to the account that its own receipts do not show, oldest first.
    pub fn unaudited_spans(&self, ledger: Ledger) -> JournalResult<Vec<BlockSpan>> {
        let spans: Vec<(u64, u64)> = self.get(Fact::UnauditedSpans(ledger))?.unwrap_or_default();
        Ok(spans.into_iter().map(|(after, until)| BlockSpan { after, until }).collect())
    }

    pub fn set_unaudited_spans(&self, ledger: Ledger, spans: &[BlockSpan]) -> JournalResult<()> {
        let spans: Vec<_> = spans.iter().map(|span| (span.after, span.until)).collect();
        self.set(Fact::UnauditedSpans(ledger), spans)
    }

    pub fn triggers(&self, ledger: Ledger) -> JournalResult<Vec<Trigger>> {
        self.get_list::<StoredTrigger, _>(Fact::Triggers(ledger))
    }

    pub fn set_triggers(&self, ledger: Ledger, triggers: Vec<Trigger>) -> JournalResult<()> {
        self.set(Fact::Triggers(ledger), triggers.into_iter().map(StoredTrigger::from).collect::<Vec<_>>())
    }

    pub fn ended_triggers(&self, ledger: Ledger) -> JournalResult<Vec<EndedTrigger>> {
        self.get_list::<StoredEndedTrigger, _>(Fact::EndedTriggers(ledger))
    }

    pub fn set_ended_triggers(&self, ledger: Ledger, ended: Vec<EndedTrigger>) -> JournalResult<()> {
        self.set(Fact::EndedTriggers(ledger), ended.into_iter().map(StoredEndedTrigger::from).collect::<Vec<_>>())
    }

    /// The last expiry of each executed hedge that has not yet been reported as due to roll.
    pub fn hedge_ends(&self, ledger: Ledger) -> JournalResult<BTreeSet<Expiry>> {
        Ok(self.get(Fact::HedgeEnds(ledger))?.unwrap_or_default())
    }

    pub fn set_hedge_ends(&self, ledger: Ledger, ends: &BTreeSet<Expiry>) -> JournalResult<()> {
        self.set(Fact::HedgeEnds(ledger), ends)
    }

    /// `None` until a job has looked at the account.
    pub fn expected_positions(&self, ledger: Ledger) -> JournalResult<Option<ExpectedPositions>> {
        Ok(self.get::<Option<StoredExpectedPositions>>(Fact::ExpectedPositions(ledger))?.flatten().map(Into::into))
    }

    pub fn set_expected_positions(&self, ledger: Ledger, expected: Option<ExpectedPositions>) -> JournalResult<()> {
        self.set(Fact::ExpectedPositions(ledger), expected.map(StoredExpectedPositions::from))
    }

    /// Those that the wallet's history has yet to explain.
    pub fn unseen_closes(&self, ledger: Ledger) -> JournalResult<Vec<UnseenClose>> {
        self.get_list::<StoredUnseenClose, _>(Fact::UnseenCloses(ledger))
    }

    pub fn set_unseen_closes(&self, ledger: Ledger, closes: Vec<UnseenClose>) -> JournalResult<()> {
        self.set(Fact::UnseenCloses(ledger), closes.into_iter().map(StoredUnseenClose::from).collect::<Vec<_>>())
    }

    /// The default until the watcher has looked at it.
    pub fn bitcoin_look(&self, job: &Job) -> JournalResult<BitcoinLook> {
        Ok(self.get::<StoredBitcoinLook>(Fact::BitcoinLook(job))?.map(Into::into).unwrap_or_default())
    }

    pub fn set_bitcoin_look(&self, job: &Job, look: BitcoinLook) -> JournalResult<()> {
        self.set(Fact::BitcoinLook(job), StoredBitcoinLook::from(look))
    }

    pub fn hedge_look(&self, job: &Job) -> JournalResult<HedgeLook> {
        Ok(self.get::<StoredHedgeLook>(Fact::HedgeLook(job))?.map(Into::into).unwrap_or_default())
    }

    pub fn set_hedge_look(&self, job: &Job, look: HedgeLook) -> JournalResult<()> {
        self.set(Fact::HedgeLook(job), StoredHedgeLook::from(look))
    }

    pub(super) fn get<T: DeserializeOwned>(&self, fact: Fact) -> JournalResult<Option<T>> {
        let (ledger, name) = fact.key();
        let sql = "SELECT value FROM facts WHERE ledger = ? AND name = ?";
        self.one(sql, params![ledger, name], |row| row.get(0).map(|Json(value)| value))
    }

    fn get_list<S: DeserializeOwned, T: From<S>>(&self, fact: Fact) -> JournalResult<Vec<T>> {
        Ok(self.get::<Vec<S>>(fact)?.into_iter().flatten().map(T::from).collect())
    }

    pub(super) fn set(&self, fact: Fact, value: impl Serialize) -> JournalResult<()> {
        let (ledger, name) = fact.key();
        self.run("INSERT OR REPLACE INTO facts VALUES (?, ?, ?)", params![ledger, name, Json(value)]).map(drop)
    }
}
