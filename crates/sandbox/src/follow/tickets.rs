//! Groups of views that are asked together and make one value.

use alloy_primitives::Address;
use hashpower_core::abi::{IBitcoinFeed, IFeed, IVenue};
use hashpower_core::{Contracts, Fees, Timestamp, Venue};

use super::reads::{Answers, Reads, Ticket};
use crate::Error;
use crate::bitcoin::{Tip, difficulty_of};

pub(super) struct FeeTickets {
    venue: Venue,
    taker: Ticket<IVenue::takerFeeBpsCall>,
    maker: Ticket<IVenue::makerFeeBpsCall>,
    liquidation: Ticket<IVenue::liquidationFeeBpsCall>,
    liquidator_share: Ticket<IVenue::liquidatorShareBpsCall>,
}

impl FeeTickets {
    pub(super) fn ask(reads: &mut Reads, contracts: &Contracts, venue: Venue) -> Self {
        let address = contracts.venue(venue);
        Self {
            venue,
            taker: reads.add(address, IVenue::takerFeeBpsCall),
            maker: reads.add(address, IVenue::makerFeeBpsCall),
            liquidation: reads.add(address, IVenue::liquidationFeeBpsCall),
            liquidator_share: reads.add(address, IVenue::liquidatorShareBpsCall),
        }
    }

    pub(super) fn read(&self, answers: &Answers) -> Result<(Venue, Fees), Error> {
        let fees = Fees {
            taker_bps: answers.get(&self.taker)?,
            maker_bps: answers.get(&self.maker)?,
            liquidation_bps: answers.get(&self.liquidation)?,
            liquidator_share_bps: answers.get(&self.liquidator_share)?,
        };
        Ok((self.venue, fees))
    }
}

pub(super) struct BitcoinTickets {
    round: Ticket<IFeed::latestRoundDataCall>,
    state: Ticket<IBitcoinFeed::stateCall>,
    difficulty: Ticket<IBitcoinFeed::difficultyCall>,
    average_fees: Ticket<IBitcoinFeed::avgFeesCall>,
}

impl BitcoinTickets {
    pub(super) fn ask(reads: &mut Reads, feed: Address) -> Self {
        Self {
            round: reads.add(feed, IFeed::latestRoundDataCall),
            state: reads.add(feed, IBitcoinFeed::stateCall),
            difficulty: reads.add(feed, IBitcoinFeed::difficultyCall),
            average_fees: reads.add(feed, IBitcoinFeed::avgFeesCall),
        }
    }

    /// `None` if the feed lacks one of the views.
    pub(super) fn read(&self, answers: &Answers) -> Option<Tip> {
        let round = answers.optional(&self.round)?;
        let state = answers.optional(&self.state)?;
        let difficulty = answers.optional(&self.difficulty)?.saturating_to();
        Some(Tip {
            height: round.roundId.saturating_to(),
            time: Timestamp::saturating_from(round.startedAt),
            difficulty,
            average_fees: answers.optional(&self.average_fees)?.saturating_to(),
            epoch_started_at: Timestamp::new(state.epochStartTimestamp.into()),
            previous_epoch_started_at: Timestamp::new(state.prevEpochStartTimestamp.into()),
            // A new feed has seen no earlier epoch.
            previous_difficulty: difficulty_of(state.prevEpochStartNBits).unwrap_or(difficulty),
        })
    }
}
