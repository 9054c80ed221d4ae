//! Keeping within the weight that Hyperliquid allows one address in a minute.

use std::collections::VecDeque;

use hashpower_hyperliquid::WEIGHT_PER_MINUTE;

use super::Lane;

const MINUTE_MS: u64 = 60_000;
/// A quarter is kept for exits.
const ORDINARY_WEIGHT: u32 = WEIGHT_PER_MINUTE / 4 * 3;
/// A refusal means that others at this address have spent the rest. Exits go on trying.
const PAUSE_MS: u64 = 10_000;

#[derive(Debug, Default)]
pub(crate) struct Weight {
    /// The time and weight of the last minute's requests, oldest first.
    spent: VecDeque<(u64, u32)>,
    refused_at_ms: Option<u64>,
}

impl Weight {
    /// Books a request to be sent now, or says how many milliseconds it would have to wait.
    pub(crate) fn spend(&mut self, weight: u32, lane: Lane, now_ms: u64) -> Result<(), u64> {
        let left_of = |span_ms: u64, from_ms: u64| span_ms.saturating_sub(now_ms.abs_diff(from_ms));
        self.spent.retain(|(at_ms, _)| left_of(MINUTE_MS, *at_ms) > 0);
        let (allowed, pause_ms) = match lane {
            Lane::Urgent => (WEIGHT_PER_MINUTE, 0),
            Lane::Ordinary => (ORDINARY_WEIGHT, self.refused_at_ms.map_or(0, |at_ms| left_of(PAUSE_MS, at_ms))),
        };
        let mut newer = weight;
        let must_lapse = self.spent.iter().rev().find(|(_, spent)| {
            newer = newer.saturating_add(*spent);
            newer > allowed
        });
        match must_lapse.map_or(0, |(at_ms, _)| left_of(MINUTE_MS, *at_ms)).max(pause_ms) {
            0 => {
                self.spent.push_back((now_ms, weight));
                Ok(())
            }
            wait_ms => Err(wait_ms),
        }
    }

    /// Books what a reply has already cost.
    pub(crate) fn note_spent(&mut self, weight: u32, now_ms: u64) {
        self.spent.extend((weight > 0).then_some((now_ms, weight)));
    }

    pub(crate) fn note_refusal(&mut self, now_ms: u64) {
        self.refused_at_ms = Some(now_ms);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn exits_have_the_last_quarter_and_weight_returns_after_a_minute() {
        let mut weight = Weight::default();
        assert!((0..45).all(|second| weight.spend(20, Lane::Ordinary, second * 1_000).is_ok()));
        assert_eq!(weight.spend(40, Lane::Ordinary, 45_000), Err(16_000));
        assert_eq!(weight.spend(300, Lane::Urgent, 45_000), Ok(()));
        assert_eq!(weight.spend(2, Lane::Urgent, 45_000), Err(15_000));
        assert_eq!(weight.spend(20, Lane::Urgent, 60_000), Ok(()));
    }

    #[test]
    fn long_replies_count_against_later_requests() {
        let mut weight = Weight::default();
        weight.note_spent(890, 0);
        assert_eq!(weight.spend(20, Lane::Ordinary, 1_000), Err(59_000));
    }

    #[test]
    fn a_refusal_pauses_all_but_exits() {
        let mut weight = Weight::default();
        weight.note_refusal(1_000);
        assert_eq!(weight.spend(2, Lane::Ordinary, 4_000), Err(7_000));
        assert_eq!(weight.spend(2, Lane::Urgent, 4_000), Ok(()));
        assert_eq!(weight.spend(2, Lane::Ordinary, 11_000), Ok(()));
    }
}
