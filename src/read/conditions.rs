//! Whether the exchange can trade: the oracle that the margin engine uses, its age, and the vault's halt.

use alloy_primitives::Address;
use alloy_sol_types::SolCall;
use hashpower_core::abi::{IEngine, IFeed, IVault};
use hashpower_core::hedge::Bitcoin;
use hashpower_core::{Oracle, Price, Revert, Rules, Timestamp};
use serde::{Deserialize, Serialize};

use super::bitcoin::BitcoinSlots;
use super::{Batch, Head, Reader, Reply, ViewError, ViewSlot};
use crate::wording::duration;
use crate::{Context, ToolError, ToolResult};

const INDEX_DECIMALS: u32 = 8;

/// A price feed's latest round.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Feed {
    pub address: Address,
    pub decimals: u8,
    pub round_id: u128,
    pub answer: i128,
    pub started_at: Timestamp,
    pub updated_at: Timestamp,
    pub answered_in_round: u128,
}

#[derive(Clone, Debug)]
pub struct Conditions {
    pub head: Head,
    /// The trading index.
    pub usd: Result<Feed, ViewError>,
    /// Only from [`ConditionsReader::with_btc`].
    pub btc: Option<Result<Feed, ViewError>>,
    /// Only from [`ConditionsReader::with_bitcoin`]. An error is a gap to mark, and fails no read.
    pub bitcoin: Option<Result<Bitcoin, ViewError>>,
    /// The engine's limit on the oracle's age. Early engines do not show theirs.
    pub stated_max_age: Option<u64>,
    /// Why the engine will not price anything now.
    pub oracle_fault: Option<Revert>,
    pub halted: bool,
}

impl Conditions {
    /// The index in the core's form, however old it is.
    pub fn oracle(&self) -> ToolResult<Oracle> {
        let Feed { answer, decimals, updated_at, .. } = self.usd.clone()?;
        let rescaled = match u32::from(decimals).checked_sub(INDEX_DECIMALS) {
            Some(surplus) => 10_i128.checked_pow(surplus).map(|divisor| answer / divisor),
            None => answer.checked_mul(10_i128.pow(INDEX_DECIMALS - u32::from(decimals))),
        };
        let answer = rescaled.ok_or_else(|| ToolError::bad_rpc_reply("the oracle's answer is out of range"))?;
        Ok(Oracle { answer, updated_at, ..Oracle::default() })
    }

    /// The last index on the tick, if there is one.
    pub fn index(&self) -> Option<Price> {
        self.oracle().ok()?.last_index().ok()
    }

    pub fn oracle_age(&self) -> Option<u64> {
        self.usd.as_ref().ok().map(|feed| self.head.time.seconds_since(feed.updated_at))
    }

    pub fn max_age(&self) -> u64 {
        self.stated_max_age.unwrap_or(Rules::EARLY.oracle_max_age)
    }

    /// A fault that no version of the engine would accept, for when it names none: it passes a feed's own error on.
    fn evident_fault(&self) -> Option<Revert> {
        let max_age = self.stated_max_age.unwrap_or(Rules::CURRENT.oracle_max_age);
        match &self.usd {
            Err(error) => error.revert().map(|_| Revert::InvalidOracle),
            Ok(_) => self.oracle().ok()?.check(self.head.time, max_age).err(),
        }
    }

    /// A sentence on what the oracle blocks, if it does.
    pub fn oracle_block(&self) -> Option<String> {
        let why = match (self.oracle_fault.as_ref()?, self.oracle_age()) {
            (Revert::OracleStale, Some(age)) => {
                format!(
                    "the oracle is stale: its price is {} old, past the limit of {}",
                    duration(age),
                    duration(self.max_age())
                )
            }
            (fault, _) => fault.to_string(),
        };
        Some(format!("Orders and withdrawals are blocked because {why}. Cancels and deposits still work."))
    }

    /// A sentence on what the halt blocks, if there is one.
    pub fn halt_block(&self) -> Option<String> {
        let why = "Orders, closing ones included, and withdrawals are blocked because the vault is halted.";
        self.halted.then(|| format!("{why} Cancels and deposits still work."))
    }

    /// Warns of whatever blocks trading.
    pub fn warn(&self, cx: &Context) {
        self.halt_block().into_iter().chain(self.oracle_block()).for_each(|block| cx.warn(block));
    }
}

/// Oracles get replaced, so their addresses are a guess that the engine confirms.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Feeds {
    usd: Address,
    btc: Address,
}

impl Feeds {
    pub(super) fn guess(cx: &Context) -> Self {
        let published = &cx.config().addresses;
        let published = Self { usd: published.hashprice_usd, btc: published.hashprice_btc };
        cx.recall::<Self>(()).map_or(published, |feeds| *feeds)
    }

    pub(super) fn remember(self, cx: &Context) {
        cx.remember((), self);
    }
}

#[derive(Debug)]
pub struct ConditionsReader {
    guess: Feeds,
    wants_btc: bool,
    wants_bitcoin: bool,
}

#[derive(Debug)]
pub struct ConditionsSlots {
    usd_address: ViewSlot<IEngine::priceOracleCall>,
    usd: FeedSlots,
    btc: Option<(ViewSlot<IFeed::hashpriceOracleCall>, FeedSlots)>,
    bitcoin: Option<BitcoinSlots>,
    max_age: ViewSlot<IEngine::MAX_ORACLE_STALENESSCall>,
    probe: ViewSlot<IEngine::computePortfolioIMCall>,
    halted: ViewSlot<IVault::haltedCall>,
}

impl ConditionsReader {
    pub fn new(cx: &Context) -> Self {
        Self { guess: Feeds::guess(cx), wants_btc: false, wants_bitcoin: false }
    }

    /// Also reads the hashprice in bitcoin.
    #[must_use]
    pub fn with_btc(self) -> Self {
        Self { wants_btc: true, ..self }
    }

    /// Also reads Bitcoin's height, epoch and fees.
    #[must_use]
    pub fn with_bitcoin(self) -> Self {
        Self { wants_bitcoin: true, ..self.with_btc() }
    }

    /// The bitcoin hashprice feed that the next plan reads, for further views of it.
    pub fn btc_feed(&self) -> Address {
        self.guess.btc
    }
}

impl Reader for ConditionsReader {
    type Slots = ConditionsSlots;
    type Output = Conditions;

    fn plan(&self, cx: &Context, batch: &mut Batch) -> ConditionsSlots {
        let contracts = &cx.config().contracts;
        let Feeds { usd, btc } = self.guess;
        ConditionsSlots {
            usd_address: batch.add(contracts.engine, IEngine::priceOracleCall {}),
            usd: FeedSlots::plan(batch, usd),
            btc: self.wants_btc.then(|| (batch.add(usd, IFeed::hashpriceOracleCall {}), FeedSlots::plan(batch, btc))),
            bitcoin: self.wants_bitcoin.then(|| BitcoinSlots::plan(batch, btc)),
            max_age: batch.add(contracts.engine, IEngine::MAX_ORACLE_STALENESSCall {}),
            // Every version checks its oracle before it margins even an empty account, so this is its own verdict.
            probe: batch.add(contracts.engine, IEngine::computePortfolioIMCall::new((Address::ZERO,))),
            halted: batch.add(contracts.vault, IVault::haltedCall {}),
        }
    }

    fn read(&mut self, cx: &Context, slots: ConditionsSlots, reply: &Reply) -> ToolResult<Option<Conditions>> {
        let usd = reply.optional(slots.usd_address)?.filter(|address| !address.is_zero()).unwrap_or(self.guess.usd);
        let btc = match &slots.btc {
            Some((address, _)) if usd == self.guess.usd => reply.optional(*address)?.unwrap_or(self.guess.btc),
            _ => self.guess.btc,
        };
        if (usd, btc) != (self.guess.usd, self.guess.btc) {
            self.guess = Feeds { usd, btc };
            self.guess.remember(cx);
            return Ok(None);
        }

        let verdict = reply.get(slots.probe).err();
        let mut conditions = Conditions {
            head: reply.head,
            usd: slots.usd.read(reply),
            btc: slots.btc.map(|(_, feed)| feed.read(reply)),
            bitcoin: slots.bitcoin.map(|bitcoin| bitcoin.read(reply)),
            stated_max_age: reply.optional(slots.max_age)?.map(|age| slots.max_age.narrow(age)).transpose()?,
            oracle_fault: verdict.as_ref().and_then(ViewError::revert).filter(|fault| fault.is_oracle_fault()).cloned(),
            // A vault without the view has no halt.
            halted: reply.optional(slots.halted)? == Some(true),
        };
        conditions.oracle_fault = conditions.oracle_fault.take().or_else(|| conditions.evident_fault());
        Ok(Some(conditions))
    }
}

#[derive(Debug)]
struct FeedSlots {
    address: Address,
    round: ViewSlot<IFeed::latestRoundDataCall>,
    decimals: ViewSlot<IFeed::decimalsCall>,
}

impl FeedSlots {
    fn plan(batch: &mut Batch, address: Address) -> Self {
        let round = batch.add(address, IFeed::latestRoundDataCall {});
        Self { address, round, decimals: batch.add(address, IFeed::decimalsCall {}) }
    }

    fn read(&self, reply: &Reply) -> Result<Feed, ViewError> {
        let slot = self.round;
        let round = reply.get(slot)?;
        Ok(Feed {
            address: self.address,
            decimals: reply.get(self.decimals)?,
            round_id: slot.narrow(round.roundId)?,
            answer: slot.narrow(round.answer)?,
            started_at: slot.narrow(round.startedAt)?,
            updated_at: slot.narrow(round.updatedAt)?,
            answered_in_round: slot.narrow(round.answeredInRound)?,
        })
    }
}
