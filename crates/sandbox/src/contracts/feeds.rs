//! The three price feeds.
//!
//! Anyone sets the USD hashprice. The BTC hashprice follows from Bitcoin's difficulty and fees, and BTC/USD is
//! whatever makes the two agree. All three update together.

use alloy_primitives::aliases::U80;
use alloy_primitives::{Address, I256, Log, U256};
use alloy_sol_types::SolEvent;
use hashpower_core::abi::{IBitcoinFeed, IFeed};
use hashpower_core::{Oracle, Revert, Timestamp, Usdc, Wide};
use serde::{Deserialize, Serialize};

use super::abi::{AnswerUpdated, ISandbox};
use super::{BTC_USD_FEED, Emitted, Frame, HASHPRICE_BTC_FEED, HASHPRICE_USD_FEED, Outcome};
use crate::bitcoin::{self, BLOCK_SECONDS, IRelay, KNOWN_BLOCK, Tip};

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Feeds {
    /// A Bitcoin height and when it was reached. One more comes every ten minutes.
    bitcoin_block: (u64, Timestamp),
    difficulty: i128,
    /// Satoshis a block.
    average_fees: i128,
    /// Takes the place of the three fields above, and moves only when it is relayed again.
    #[serde(default)]
    relayed: Option<Tip>,
    rounds: u64,
    /// When a round was last set, whatever time that round claimed.
    pub published_at: Timestamp,
}

/// What the feeds answer at one moment.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Round {
    number: u64,
    /// With 8 decimals.
    pub hashprice_usd: i128,
    pub updated_at: Timestamp,
    pub height: u64,
    pub difficulty: i128,
    pub average_fees: i128,
}

impl Feeds {
    pub(super) fn new(now: Timestamp) -> Self {
        Self {
            bitcoin_block: KNOWN_BLOCK,
            difficulty: 130_000_000_000_000,
            average_fees: 2_500_000,
            relayed: None,
            rounds: 1,
            published_at: now,
        }
    }

    /// Whether no round has been set since genesis.
    pub(crate) fn is_untouched(&self) -> bool {
        self.rounds == 1
    }

    /// Bitcoin's newest block, as of the oracle's last round.
    pub(super) fn bitcoin(&self, oracle: &Oracle) -> Tip {
        let Self { bitcoin_block: (height, reached_at), difficulty, average_fees, relayed, .. } = *self;
        relayed.unwrap_or_else(|| {
            let blocks = oracle.updated_at.seconds_since(reached_at) / BLOCK_SECONDS;
            let time = Timestamp::new(reached_at.get() + blocks * BLOCK_SECONDS);
            Tip::steady((height + blocks).min(u32::MAX.into()), time, difficulty, average_fees)
        })
    }

    pub(super) fn round(&self, oracle: &Oracle) -> Round {
        let Tip { height, difficulty, average_fees, .. } = self.bitcoin(oracle);
        Round {
            number: self.rounds,
            hashprice_usd: oracle.answer,
            updated_at: oracle.updated_at,
            height,
            difficulty,
            average_fees,
        }
    }
}

impl Round {
    /// The hashes that one block is expected to take.
    pub(crate) fn work(&self) -> Wide {
        bitcoin::work(self.difficulty)
    }

    /// With 16 decimals.
    pub(crate) fn hashprice_btc(&self) -> i128 {
        bitcoin::hashprice(self.height, self.difficulty, self.average_fees).unwrap_or_default()
    }

    /// With 8 decimals.
    pub(crate) fn btc_usd(&self) -> i128 {
        (Wide::of(self.hashprice_usd) * 10_u64.pow(16) / self.hashprice_btc()).get().unwrap_or_default()
    }

    fn usd_round_id(&self) -> U80 {
        (U80::from(self.height) << 40) | U80::from(self.number % (1 << 40))
    }

    pub(super) fn log(&self) -> Log {
        let current = word(self.hashprice_usd);
        let round_id = U256::from(self.usd_round_id());
        let event = AnswerUpdated { current, roundId: round_id, updatedAt: self.updated_at.uint() };
        Log { address: HASHPRICE_USD_FEED, data: event.encode_log_data() }
    }
}

fn word(answer: i128) -> I256 {
    Usdc::new(answer).int()
}

impl Frame {
    pub(super) fn feed(&mut self, feed: Address, data: &[u8]) -> Outcome {
        let round = self.world.round();
        let usd = feed == HASHPRICE_USD_FEED;
        let btc = feed == HASHPRICE_BTC_FEED;
        dispatch!(data, {
            IFeed::latestRoundDataCall => {
                let (id, answer) = match feed {
                    HASHPRICE_USD_FEED => (round.usd_round_id(), round.hashprice_usd),
                    HASHPRICE_BTC_FEED => (U80::from(round.height), round.hashprice_btc()),
                    _ => (U80::from(round.number), round.btc_usd()),
                };
                let started_at = if btc { self.world.bitcoin().time } else { round.updated_at };
                (id, word(answer), started_at.uint(), round.updated_at.uint(), id)
            },
            IFeed::decimalsCall => if btc { 16_u8 } else { 8 },
            IFeed::descriptionCall => match feed {
                HASHPRICE_USD_FEED => "Hashprice of 1 PH/s for a day, in USD",
                HASHPRICE_BTC_FEED => "Hashprice of 1 PH/s for a day, in BTC",
                _ => "BTC / USD",
            },
            IFeed::hashpriceOracleCall if usd => HASHPRICE_BTC_FEED,
            IFeed::btcUsdOracleCall if usd => BTC_USD_FEED,
            IBitcoinFeed::getRoundDataCall => Err::<U80, _>(Revert::NotImplemented)?,
            IBitcoinFeed::difficultyCall if btc => U256::saturating_from(round.difficulty),
            IBitcoinFeed::avgFeesCall if btc => U256::saturating_from(round.average_fees),
            IBitcoinFeed::subsidyCall if btc => bitcoin::subsidy(round.height),
            IBitcoinFeed::confirmedHeightCall if btc => u32::try_from(round.height).unwrap_or(u32::MAX),
            IRelay::CONFIRMATION_DEPTHCall if btc => 0_u32,
            IBitcoinFeed::stateCall if btc => self.world.bitcoin().state(round.updated_at),
            IRelay::relayCall[call] if btc => {
                self.world_mut().feeds.relayed = Some(Tip::from(&call));
                self.set_round(call.answer, Timestamp::new(call.updatedAt))
            },
            IFeed::setRoundCall[call] if usd => {
                let answer = Usdc::saturating_from_signed(call.answer).get();
                self.set_round(answer, Timestamp::saturating_from(call.updatedAt))
            },
            ISandbox::setBitcoinCall[call] if btc => {
                let world = self.world_mut();
                world.feeds.relayed = None;
                world.feeds.bitcoin_block = (call.height.into(), world.exchange.now);
                world.feeds.difficulty = call.difficulty.saturating_to();
                world.feeds.average_fees = call.avgFees.saturating_to()
            },
        } else Err(Revert::Empty))
    }

    fn set_round(&mut self, answer: i128, updated_at: Timestamp) {
        let world = self.world_mut();
        world.exchange.oracle.answer = answer;
        world.exchange.oracle.updated_at = updated_at;
        world.feeds.rounds += 1;
        world.feeds.published_at = world.exchange.now;
        self.logs.push(Emitted::Round(self.world.round()));
    }
}
