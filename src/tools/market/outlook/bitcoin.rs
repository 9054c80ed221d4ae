//! Bitcoin's state, its next retarget and its next halving.

use alloy_primitives::U256;
use hashpower_core::hedge::{Bitcoin, DifficultyChange, Forecast, Halving, Ratio, Retarget};
use hashpower_core::{Overflow, Price, Timestamp};
use schemars::JsonSchema;
use serde::Serialize;

use super::percent::Percent;
use crate::Context;
use crate::read::Conditions;
use crate::read::subgraphs::Integer;
use crate::tools::freshness::gap;

/// All null if the oracle does not show Bitcoin's state.
#[derive(Debug, Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct BitcoinReport {
    /// The newest block that the oracle has priced.
    height: Option<u64>,
    difficulty: Option<Integer>,
    /// The part of miners' revenue that comes from fees.
    fee_share_percent: Option<Percent>,
    pub(super) retarget: Option<RetargetReport>,
    pub(super) halving: Option<HalvingReport>,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct RetargetReport {
    pub(super) blocks_left: u64,
    pub(super) at: Timestamp,
    /// Of difficulty, if blocks keep their pace. Null until the epoch has one.
    pub(super) change_percent: Option<Percent>,
    /// One standard error of the change, in percentage points.
    pub(super) error_percent: Option<Percent>,
    pub(super) hashprice_after: Option<Price>,
    /// Whether the estimate is in `impliedHashprice`. Until half the epoch is mined it is mostly noise.
    pub(super) counted: bool,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct HalvingReport {
    height: u64,
    blocks_left: u64,
    pub(super) at: Timestamp,
    /// Today's hashprice with half the subsidy.
    pub(super) hashprice_after: Option<Price>,
}

/// Bitcoin's state, or `None` with a warning. A block a whole epoch from now says nothing of the next retarget.
pub(super) fn usable_state<'a>(cx: &Context, conditions: &'a Conditions) -> Option<&'a Bitcoin> {
    let now = conditions.head.time.get();
    let cause = match &conditions.bitcoin {
        Some(Ok(state)) if state.block_time.get().abs_diff(now) < Bitcoin::EPOCH_SECONDS => return Some(state),
        Some(Ok(_)) => "The oracle's newest Bitcoin block is two weeks or more from now.",
        Some(Err(_)) | None => "Bitcoin's state could not be read from the oracle.",
    };
    cx.warn(gap(cause));
    None
}

impl BitcoinReport {
    pub(super) fn new(
        state: &Bitcoin,
        now: Timestamp,
        index: Option<Price>,
        difficulty: Option<U256>,
    ) -> Result<Self, Overflow> {
        // A forecast that counts the estimate applies it whatever growth it is given.
        let first_change = |growth| Forecast::new(now, Price::ZERO, Some(state), growth).map(|it| it.first_change);
        let counted = first_change(Ratio::ZERO)? == first_change(Ratio::WHOLE)?;
        Ok(Self {
            height: Some(state.height),
            difficulty: difficulty.map(Integer::of),
            fee_share_percent: Some(Percent(state.fee_share()?)),
            retarget: Some(RetargetReport::new(state.next_retarget()?, index, counted)?),
            halving: Some(HalvingReport::new(state.next_halving()?, index)?),
        })
    }
}

impl RetargetReport {
    fn new(retarget: Retarget, index: Option<Price>, counted: bool) -> Result<Self, Overflow> {
        let percent = |part: fn(DifficultyChange) -> Ratio| retarget.estimate.map(part).map(Percent);
        let after = index.map(|index| retarget.hashprice_after(index)).transpose()?.flatten();
        Ok(Self {
            blocks_left: retarget.blocks_left,
            at: retarget.at,
            change_percent: percent(|estimate| estimate.change),
            error_percent: percent(|estimate| estimate.error),
            hashprice_after: after.map(Price::nearest_tick),
            counted,
        })
    }
}

impl HalvingReport {
    fn new(halving: Halving, index: Option<Price>) -> Result<Self, Overflow> {
        let after = index.map(|index| halving.hashprice_after(index)).transpose()?;
        Ok(Self {
            height: halving.height,
            blocks_left: halving.blocks_left,
            at: halving.at,
            hashprice_after: after.map(Price::nearest_tick),
        })
    }
}
