//! Everything that the venue holds, what a state file keeps of it, and what its operator can change.

use std::collections::BTreeMap;

use alloy_primitives::Address;
use hashpower_core::{Overflow, Usdc};
use hashpower_hyperliquid::{CoinPrice, MarginTiers, Millis, Oid, Rate};
use serde::{Deserialize, Serialize};

use super::account::{Account, Mode};
use super::history::{Candle, Happening, Record};
use super::maker::Maker;
use crate::Error;

/// A trillion dollars, so that no sum overflows.
const LARGEST_TRANSFER: Usdc = Usdc::new(1_000_000_000_000_000_000);
/// 4% an hour.
const FUNDING_CAP: Rate = Rate::new(40_000_000_000);

#[derive(Debug, Clone)]
pub(crate) struct Venue {
    pub(super) state: State,
    /// Oldest first, and only ever added to.
    pub(super) history: Vec<Record>,
    pub(super) now: Millis,
    pub(super) maker: Maker,
    pub(super) tiers: MarginTiers,
    /// The state, and how much of the history, that the state file has.
    saved: (State, usize),
}

/// What changes in place. It is small, so the state file gets all of it whenever any of it changes.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct State {
    pub accounts: BTreeMap<Address, Account>,
    /// Orders and trades draw their ids from one count.
    last_id: u64,
    /// Each hourly rate that was set, by when.
    funding_rates: Vec<(Millis, Rate)>,
    /// Prices are kept only once there is an account.
    pub today: Option<Candle>,
}

/// The state, and the history since the last of these.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Saved {
    state: State,
    history: Vec<Record>,
}

impl Default for Venue {
    fn default() -> Self {
        Self {
            state: State::default(),
            history: Vec::new(),
            now: Millis::default(),
            maker: Maker::default(),
            tiers: MarginTiers::bitcoin(),
            saved: Default::default(),
        }
    }
}

impl Venue {
    /// What has changed since this was last called, if anything.
    pub(crate) fn take_changes(&mut self) -> Option<Saved> {
        let history = self.history.get(self.saved.1..).unwrap_or_default().to_vec();
        if history.is_empty() && self.state == self.saved.0 {
            return None;
        }
        self.saved = (self.state.clone(), self.history.len());
        Some(Saved { state: self.state.clone(), history })
    }

    /// All of it, for a checkpoint, unless it was never used.
    pub(crate) fn save(&self) -> Option<Saved> {
        (self.state != State::default()).then(|| Saved { state: self.state.clone(), history: self.history.clone() })
    }

    pub(crate) fn restore(&mut self, saved: Saved) {
        self.history.extend(saved.history);
        // A reorg can take the chain's clock back, and no hour may be paid twice.
        self.now = self.history.last().map(|record| record.time).unwrap_or_default();
        self.saved = (saved.state.clone(), self.history.len());
        self.state = saved.state;
    }

    pub(crate) fn has_accounts(&self) -> bool {
        !self.state.accounts.is_empty()
    }

    /// Deposits, or withdraws a negative amount.
    pub(crate) fn fund(&mut self, address: Address, amount: Usdc) -> Result<(), Error> {
        if amount.abs() > LARGEST_TRANSFER {
            return Err(Error::refused(format!("at most {} can move at once", LARGEST_TRANSFER.dollars())));
        }
        let free = self.account(address).withdrawable(self.mark())?;
        if amount.negated() > free {
            return Err(Error::refused(format!("only {} can be withdrawn", free.dollars_rounded_down())));
        }
        if !amount.is_zero() {
            let account = self.account_mut(address);
            account.cash = account.cash.checked_add(amount)?;
            self.record(address, Happening::Transfer(amount));
        }
        Ok(())
    }

    /// `mode` is in the venue's words.
    pub(crate) fn set_mode(&mut self, address: Address, mode: &str) -> Result<(), Error> {
        let mode: Mode = serde_json::from_value(mode.into()).map_err(|error| Error::refused(error.to_string()))?;
        let account = self.state.accounts.get_mut(&address);
        account.ok_or_else(|| Error::refused(format!("{address} has no account. Fund it first")))?.mode = mode;
        Ok(())
    }

    /// From the next payment on.
    pub(crate) fn set_funding(&mut self, hourly: Rate) -> Result<(), Error> {
        if hourly.get().saturating_abs() > FUNDING_CAP.get() {
            return Err(Error::refused("funding is at most 4% an hour either way"));
        }
        self.state.funding_rates.push((self.now, hourly));
        Ok(())
    }

    /// The rate that is paid at `time`.
    pub(super) fn funding_at(&self, time: Millis) -> Rate {
        let set = self.state.funding_rates.iter().rfind(|(set_at, _)| *set_at < time);
        set.map_or(Rate::NEUTRAL_FUNDING, |(_, rate)| *rate)
    }

    /// The oracle's price and the mark, which here are one.
    pub(crate) fn mark(&self) -> CoinPrice {
        self.maker.price
    }

    /// An address with no account reads as an empty one.
    pub(super) fn account(&self, address: Address) -> &Account {
        static NOBODY: Account = Account::EMPTY;
        self.state.accounts.get(&address).unwrap_or(&NOBODY)
    }

    pub(super) fn account_mut(&mut self, address: Address) -> &mut Account {
        self.state.accounts.entry(address).or_insert(Account::EMPTY)
    }

    pub(super) fn addresses(&self) -> Vec<Address> {
        self.state.accounts.keys().copied().collect()
    }

    pub(super) fn next_id(&mut self) -> Oid {
        self.state.last_id = self.state.last_id.saturating_add(1);
        Oid(self.state.last_id)
    }

    pub(super) fn record(&mut self, account: Address, what: Happening) {
        self.history.push(Record { account, time: self.now, what });
    }

    /// The account's records, oldest first, each with its place in the whole history.
    pub(super) fn records_of(&self, account: Address) -> impl DoubleEndedIterator<Item = (usize, &Record)> {
        self.history.iter().enumerate().filter(move |(_, record)| record.account == account)
    }

    pub(super) fn maintenance(&self, address: Address) -> Result<Usdc, Overflow> {
        self.account(address).cross().maintenance_at(&self.tiers, self.mark())
    }
}
