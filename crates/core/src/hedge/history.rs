//! How far hashprice has risen in the past, and what that means for a short.
//!
//! The table summarises [`SOURCE`] from [`FIRST_DAY`] to [`LAST_DAY`], with a window starting on every day. These are
//! frequencies in the past, not probabilities. `hashpower-sandbox backtest` prints the table for any daily file.

use super::measures::{MILLION, Ratio};
use crate::compact::sort_by_key;
use crate::{DAY, Overflow, Wide};

/// Whose daily figures the table summarises.
pub const SOURCE: &str = "Coin Metrics";
/// The first day of those figures.
pub const FIRST_DAY: &str = "2020-01-01";
/// The last day of those figures.
pub const LAST_DAY: &str = "2026-06-01";

/// The lengths of the windows, in days.
pub const WINDOWS: [u16; 13] = [1, 3, 7, 14, 30, 60, 90, 120, 180, 270, 365, 730, 1_830];

/// For each percentile, the highest rise within each of [`WINDOWS`], in tenths of a percent.
#[rustfmt::skip]
pub const RISES: [(u8, [u16; 13]); 16] = [
    (0,   [  0,   0,   0,   0,    0,    0,    0,    0,    0,    0,    0,    0,   17]),
    (10,  [  0,   0,   0,   0,    0,    4,   12,   15,   24,   40,   67,   89,  202]),
    (20,  [  0,   0,   0,   7,   23,   34,   44,   53,   73,  116,  164,  258,  619]),
    (30,  [  0,   0,  10,  25,   43,   66,   85,  100,  139,  199,  290,  652, 1259]),
    (40,  [  0,   6,  23,  42,   69,  110,  133,  152,  224,  317,  439,  922, 1811]),
    (50,  [  0,  15,  36,  61,  103,  167,  205,  243,  338,  508,  630, 1284, 2099]),
    (60,  [  5,  26,  52,  83,  142,  236,  310,  364,  552,  664,  830, 1479, 2490]),
    (70,  [ 12,  39,  73, 116,  202,  331,  418,  525,  717,  832, 1153, 1732, 3392]),
    (75,  [ 17,  47,  85, 133,  234,  386,  515,  621,  804, 1001, 1391, 1926, 3598]),
    (80,  [ 23,  56, 103, 159,  287,  490,  616,  721,  979, 1220, 1612, 2069, 3859]),
    (85,  [ 32,  71, 123, 205,  355,  613,  724,  860, 1102, 1610, 2017, 2239, 4209]),
    (90,  [ 45,  94, 161, 269,  468,  735,  869, 1053, 1356, 2116, 2438, 3314, 4395]),
    (95,  [ 71, 136, 241, 405,  644,  912, 1266, 1415, 2248, 3481, 3821, 4180, 4564]),
    (97,  [ 89, 169, 296, 482,  728, 1048, 1534, 2060, 3204, 4193, 4262, 4421, 4697]),
    (99,  [141, 266, 428, 644,  888, 1329, 2102, 3093, 4161, 4480, 4541, 4695, 4811]),
    (100, [716, 839, 853, 853, 1463, 1642, 3175, 3567, 4582, 4749, 4876, 4976, 4976]),
];

/// The percentile that collateral survives by default.
pub const DEFAULT_PERCENTILE: u8 = 95;

const TENTH_OF_A_PERCENT: i128 = MILLION / 1_000;
// The table says nothing of paths, so these two were fitted to backtests of strips from 10 days to a year.
/// A leg settles at about this share of the highest rise before its expiry.
const SETTLED_SHARE_OF_RISE: Ratio = Ratio::percent(80);
/// How much of the risk at another expiry falls on other start days, if it is far from the riskiest one.
const SEPARATE_SHARE_OF_RISK: Ratio = Ratio::percent(60);

/// A part of a short.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Held {
    /// More than zero.
    pub contracts: i128,
    /// Until it settles or is bought back.
    pub seconds: u64,
}

/// The 95th-percentile rise over the time that each part is held, weighted by size and rounded up to 0.1%.
pub fn rise_to_survive(short: &[Held]) -> Result<Ratio, Overflow> {
    let rises = RISES.iter().find(|(percentile, _)| *percentile == DEFAULT_PERCENTILE).ok_or(Overflow)?;
    weighted_rise(&rises.1, short)
}

/// One percentile's `rises` over the time that each part is held, weighted by size and rounded up to 0.1%.
pub(super) fn weighted_rise(rises: &[u16; 13], short: &[Held]) -> Result<Ratio, Overflow> {
    let weighted: Wide = short.iter().map(|part| rise_within(rises, part.seconds) * part.contracts).sum();
    let contracts: i128 = short.iter().map(|part| Wide::of(part.contracts)).sum::<Wide>().get()?;
    (weighted.div_ceil(Wide::of(contracts.max(1)) * TENTH_OF_A_PERCENT) * TENTH_OF_A_PERCENT).get()
}

/// Estimates the share of start days from which a short would have been liquidated, with no top-up.
///
/// `fatal_rise` is the rise that would liquidate it today. Each part that settles frees its margin and keeps its loss,
/// so the rise that is fatal differs between one settlement and the next.
pub fn liquidated_share(short: &[Held], fatal_rise: Ratio, maintenance: Ratio) -> Result<Ratio, Overflow> {
    if fatal_rise <= Ratio::ZERO {
        return Ok(Ratio::WHOLE);
    }
    let mut parts = short.to_vec();
    sort_by_key(&mut parts, |part| part.seconds);
    // Amounts are in millionths of what one contract is worth today.
    let loss_and_margin = |rise: Wide| (rise + MILLION) * (Wide::of(maintenance) + MILLION) / MILLION - MILLION;
    let mut open: Wide = parts.iter().map(|part| Wide::of(part.contracts)).sum();
    let collateral = (loss_and_margin(fatal_rise.into()) * open).get()?;
    let mut settled_losses = [Wide::ZERO; RISES.len()];
    let mut risks = Vec::new();
    for part in parts {
        let mut needs = Vec::new();
        for ((percentile, rises), settled) in RISES.iter().zip(&mut settled_losses) {
            let rise = rise_within(rises, part.seconds);
            needs.push((*percentile, (*settled + loss_and_margin(rise) * open).get()?));
            *settled = *settled + SETTLED_SHARE_OF_RISE.of(rise * part.contracts);
        }
        risks.push((share_needing_more(&needs, collateral)?, part.seconds));
        open = open - part.contracts;
    }
    combined(&risks)
}

/// In millionths, between the two nearest windows.
fn rise_within(rises: &[u16; 13], seconds: u64) -> Wide {
    let mut before = (0, Wide::ZERO);
    for (days, rise) in WINDOWS.iter().zip(rises) {
        let (shorter, lower) = before;
        let window = u64::from(*days) * DAY;
        let rise = Wide::of(*rise) * TENTH_OF_A_PERCENT;
        if seconds <= window {
            return lower + (rise - lower) * (seconds - shorter) / (window - shorter);
        }
        before = (window, rise);
    }
    before.1
}

/// The share of start days that need more than `collateral`, given what each percentile needs.
fn share_needing_more(needs: &[(u8, i128)], collateral: i128) -> Result<Ratio, Overflow> {
    let covered = needs.partition_point(|(_, need)| *need <= collateral);
    match (covered.checked_sub(1).and_then(|last| needs.get(last)), needs.get(covered)) {
        (_, None) => Ok(Ratio::ZERO),
        (None, _) => Ok(Ratio::WHOLE),
        (Some(&(lower, lower_need)), Some(&(upper, upper_need))) => {
            let step = Ratio::percent((upper - lower).into());
            let part_of_step =
                Wide::of(step) * (Wide::of(collateral) - lower_need) / (Wide::of(upper_need) - lower_need);
            (Wide::of(Ratio::percent(100 - i32::from(lower))) - part_of_step).get()
        }
    }
}

/// The same rallies threaten every expiry, so the risks do not add up: the largest counts whole, and one other in part.
fn combined(risks: &[(Ratio, u64)]) -> Result<Ratio, Overflow> {
    let Some(&(largest, riskiest)) = risks.iter().max() else { return Ok(Ratio::ZERO) };
    let mut separate = Ratio::ZERO;
    for &(risk, seconds) in risks {
        let distance = Ratio::between(seconds.abs_diff(riskiest), seconds.max(riskiest).max(1))?;
        separate = separate.max(distance.of(risk).get()?);
    }
    (Ratio::WHOLE.checked_sub(largest)?.of(SEPARATE_SHARE_OF_RISK.of(separate)) + largest).get()
}
