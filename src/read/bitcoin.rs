//! Bitcoin's height, epoch and fees, from the oracle that prices hashrate in bitcoin.

use alloy_primitives::Address;
use hashpower_core::abi::{IBitcoinFeed, IFeed};
use hashpower_core::hedge::{Bitcoin, Ratio};
use hashpower_core::{Shocks, Timestamp};

use super::multicall::{Batch, Reply, ViewError, ViewSlot};
use crate::wording::counted;

#[derive(Debug)]
pub(super) struct BitcoinSlots {
    round: ViewSlot<IFeed::latestRoundDataCall>,
    state: ViewSlot<IBitcoinFeed::stateCall>,
    fees: ViewSlot<IBitcoinFeed::avgFeesCall>,
}

impl BitcoinSlots {
    pub(super) fn plan(batch: &mut Batch, feed: Address) -> Self {
        Self {
            round: batch.add(feed, IFeed::latestRoundDataCall {}),
            state: batch.add(feed, IBitcoinFeed::stateCall {}),
            fees: batch.add(feed, IBitcoinFeed::avgFeesCall {}),
        }
    }

    pub(super) fn read(&self, reply: &Reply) -> Result<Bitcoin, ViewError> {
        let round = reply.get(self.round)?;
        let state = reply.get(self.state)?;
        let height: u32 = self.round.narrow(round.roundId)?;
        let height = u64::from(height);
        // The priced block can trail the tip, and so still lie in the epoch before.
        let epochs_behind =
            (u64::from(state.epochStartHeight) / Bitcoin::EPOCH_BLOCKS).checked_sub(height / Bitcoin::EPOCH_BLOCKS);
        let started_at = match epochs_behind {
            Some(0) => state.epochStartTimestamp,
            Some(1) => state.prevEpochStartTimestamp,
            _ => 0,
        };
        Ok(Bitcoin {
            height,
            block_time: self.round.narrow(round.startedAt)?,
            epoch_started_at: (started_at != 0).then(|| Timestamp::new(started_at.into())),
            average_fees: reply.number(self.fees)?,
        })
    }
}

/// A warning, if a retarget is near that is large enough for the exchange to raise margin.
pub fn large_retarget(bitcoin: &Bitcoin, shocks: Shocks) -> Option<String> {
    let retarget = bitcoin.next_retarget().ok()?;
    let step = retarget.large_step(shocks).ok()??;
    Some(format!(
        "A large difficulty retarget is due in {}, around {}: hashprice should {} by about {}% at once. The exchange \
         may raise margin rates before it, which can liquidate an account that is healthy now. Keep spare collateral.",
        counted(retarget.blocks_left, "block"),
        retarget.at.date(),
        if step > Ratio::ZERO { "rise" } else { "fall" },
        step.abs().short_percent_text(),
    ))
}
