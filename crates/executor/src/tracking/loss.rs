//! The day's loss: how far equity is below its best reading in 24 hours, net of transfers.

use hashpower_core::{Timestamp, Usdc};

use super::Tracker;
use crate::journal::JournalResult;
use crate::model::{BlockSpan, EquitySample, day_before};

/// Equity is sampled again once it has moved a cent, or after this long.
const SAMPLE_SECONDS: u64 = 60;

impl Tracker<'_> {
    /// Never negative, since the present reading is one of the day's.
    pub fn daily_loss(&self, present: EquitySample) -> JournalResult<Usdc> {
        let samples = self.journal.equity_since(self.ledger, day_before(present.time))?;
        let Some(first) = samples.first() else { return Ok(Usdc::ZERO) };
        let mut transfers =
            self.journal.transfers(self.ledger, BlockSpan { after: first.block, until: present.block })?;
        let mut moved_since = Usdc::ZERO;
        let mut best = present.equity;
        for sample in samples.iter().rev().filter(|sample| sample.block <= present.block) {
            while let Some(transfer) = transfers.pop_if(|transfer| transfer.block > sample.block) {
                moved_since = moved_since.checked_add(transfer.amount)?;
            }
            best = best.max(sample.equity.checked_add(moved_since)?);
        }
        Ok(best.checked_sub(present.equity)?)
    }

    /// The block from which transfers bear on the loss at `time`.
    pub(super) fn first_block_of_day(&self, time: Timestamp) -> JournalResult<u64> {
        Ok(self.journal.equity_at(self.ledger, day_before(time))?.map_or(0, |sample| sample.block))
    }

    pub(super) fn sample_equity(&self, sample: EquitySample) -> JournalResult<()> {
        if let Some(last) = self.journal.equity_at(self.ledger, sample.time)?
            && sample.time.seconds_since(last.time) < SAMPLE_SECONDS
            && sample.equity.checked_sub(last.equity)?.abs() < Usdc::CENT
        {
            return Ok(());
        }
        self.journal.add_equity(self.ledger, sample, day_before(sample.time))
    }
}
