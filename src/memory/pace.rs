//! Keeping to the rate that an RPC allows, which is learnt from its refusals.

use std::collections::VecDeque;

/// A provider's second, and a margin for requests that take unequal times to reach it.
const WINDOW_MS: u64 = 1_100;
/// Fewer refusals in a row than this are taken for strays, which delay only the requests that met them.
const REFUSALS_THAT_SHOW_A_LIMIT: usize = 3;
/// The least rate assumed when a limit first shows, so that a short outage does not bring a quiet instance to a crawl.
const FIRST_GUESS: usize = 5;
/// However low the rate has fallen, exits try this many. An exit takes about ten requests.
const LEAST_URGENT_RATE: usize = 4;
/// The rate is raised by a quarter for each such time without a refusal.
const RECOVERY_STEP_MS: u64 = 10_000;
const FORGET_MS: u64 = 60_000;
/// Refusals can be false. So once this many windows' worth of requests have been sent since the last, a request that
/// would have to wait doubles the rate instead, and again after each window's worth.
const FIRST_PATIENCE: usize = 4;
/// How many times as many it takes after a doubling has been refused, which makes trials rare against a real limit.
const PATIENCE_GROWTH: usize = 4;
/// The pause after a refusal that names none. Three tries then span a whole second.
pub(crate) const DEFAULT_PAUSE_MS: u64 = 550;
const MAX_PAUSE_MS: u64 = 300_000;
/// An exit tries again after this long, whatever pause the provider asked for.
const MAX_URGENT_PAUSE_MS: u64 = 10_000;
/// How long ordinary requests stand aside once an urgent one has had to wait, so that its next step goes first too.
const RIGHT_OF_WAY_MS: u64 = 300;

/// Which requests go first when an RPC is rationed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Lane {
    #[default]
    Ordinary,
    Urgent,
}

#[derive(Debug, Default)]
pub(crate) struct Pace {
    /// When the requests of the last window were sent, oldest first, without those that were refused.
    sent_ms: VecDeque<u64>,
    refusals_in_a_row: usize,
    /// The last one that showed a limit.
    refusal: Option<Refusal>,
    urgent_until_ms: u64,
}

#[derive(Clone, Copy, Debug)]
struct Refusal {
    at_ms: u64,
    pause_ms: u64,
    /// Requests in a window.
    rate: usize,
    /// In windows' worth of requests.
    patience: usize,
    requests_until_doubling: usize,
    was_doubled: bool,
}

impl Pace {
    /// Books a request to be sent now, or says how many milliseconds to wait before asking again.
    pub(crate) fn take_turn(&mut self, lane: Lane, now_ms: u64) -> Result<(), u64> {
        self.forget_old(now_ms);
        if lane == Lane::Ordinary {
            self.double_if_due(now_ms);
        }
        let wait_ms = self.pause_left_ms(lane, now_ms).max(self.wait_for_room_ms(lane, now_ms));
        if wait_ms == 0 {
            self.sent_ms.push_back(now_ms);
            if let Some(refusal) = &mut self.refusal {
                refusal.requests_until_doubling = refusal.requests_until_doubling.saturating_sub(1);
            }
            return Ok(());
        }
        if lane == Lane::Urgent {
            self.urgent_until_ms = now_ms + wait_ms + RIGHT_OF_WAY_MS;
        }
        Err(wait_ms)
    }

    fn double_if_due(&mut self, now_ms: u64) {
        // No trial is made at the expense of an exit that is waiting.
        let is_wanted = now_ms >= self.urgent_until_ms && self.wait_for_room_ms(Lane::Ordinary, now_ms) > 0;
        if let Some(refusal) = self.refusal.as_mut().filter(|it| is_wanted && it.requests_until_doubling == 0) {
            refusal.rate *= 2;
            refusal.requests_until_doubling = refusal.rate;
            refusal.was_doubled = true;
        }
    }

    /// What remains of the pause that the last refusal called for.
    pub(crate) fn pause_left_ms(&self, lane: Lane, now_ms: u64) -> u64 {
        let longest_ms = if lane == Lane::Urgent { MAX_URGENT_PAUSE_MS } else { MAX_PAUSE_MS };
        self.refusal
            .map_or(0, |refusal| refusal.pause_ms.min(longest_ms).saturating_sub(now_ms.abs_diff(refusal.at_ms)))
    }

    /// A request got past the provider's limit, whatever became of it then.
    pub(crate) fn note_admitted(&mut self) {
        self.refusals_in_a_row = 0;
    }

    /// Learns from the refusal of the request sent at `sent_ms`: the rate is what the provider did take.
    pub(crate) fn note_refusal(&mut self, lane: Lane, sent_ms: u64, retry_after_ms: Option<u64>, now_ms: u64) {
        if let Some(position) = self.sent_ms.iter().rposition(|at_ms| *at_ms == sent_ms) {
            self.sent_ms.remove(position);
        }
        self.refusals_in_a_row += 1;
        // An exit cannot wait for proof.
        if lane == Lane::Ordinary && retry_after_ms.is_none() && self.refusals_in_a_row < REFUSALS_THAT_SHOW_A_LIMIT {
            return;
        }
        // Another program may be using the same key, so that little was taken of ours. The rate then halves, no more.
        let least = self.rate(now_ms).map_or(FIRST_GUESS, |rate| rate.div_ceil(2));
        let pause_ms = retry_after_ms.unwrap_or(DEFAULT_PAUSE_MS).max(self.pause_left_ms(Lane::Ordinary, now_ms));
        let rate = self.sent_ms.len().max(least);
        let patience = match self.rate(now_ms).and(self.refusal) {
            Some(last) if last.was_doubled => last.patience.saturating_mul(PATIENCE_GROWTH),
            Some(last) => last.patience,
            None => FIRST_PATIENCE,
        };
        let requests_until_doubling = patience.saturating_mul(rate);
        self.refusal =
            Some(Refusal { at_ms: now_ms, pause_ms, rate, patience, requests_until_doubling, was_doubled: false });
    }

    /// The milliseconds between requests that would use all of the rate. `None` while no limit is known.
    pub(crate) fn spacing_ms(&self, now_ms: u64) -> Option<u64> {
        WINDOW_MS.checked_div(u64::try_from(self.rate(now_ms)?).ok()?)
    }

    /// `None` while no limit is known.
    fn rate(&self, now_ms: u64) -> Option<usize> {
        let refusal = self.refusal?;
        let quiet_ms = Some(now_ms.abs_diff(refusal.at_ms)).filter(|quiet_ms| *quiet_ms < FORGET_MS)?;
        let steps = usize::try_from(quiet_ms / RECOVERY_STEP_MS).ok()?;
        Some(refusal.rate + steps * (refusal.rate / 4).max(1))
    }

    fn wait_for_room_ms(&self, lane: Lane, now_ms: u64) -> u64 {
        let Some(rate) = self.rate(now_ms) else { return 0 };
        // A quarter of the rate is kept for exits.
        let (allowed, standing_aside_ms) = match lane {
            Lane::Urgent => (rate.max(LEAST_URGENT_RATE), 0),
            Lane::Ordinary => (rate - rate / 4, self.urgent_until_ms.saturating_sub(now_ms).min(WINDOW_MS)),
        };
        let next_to_lapse = self.sent_ms.len().checked_sub(allowed).and_then(|position| self.sent_ms.get(position));
        next_to_lapse.map_or(0, |sent_ms| (sent_ms + WINDOW_MS).saturating_sub(now_ms)).max(standing_aside_ms)
    }

    /// Also forgets what lies ahead, since a clock that has been set back would otherwise stop all requests.
    fn forget_old(&mut self, now_ms: u64) {
        while self.sent_ms.front().is_some_and(|sent_ms| now_ms.abs_diff(*sent_ms) >= WINDOW_MS) {
            self.sent_ms.pop_front();
        }
        if self.urgent_until_ms > now_ms + MAX_URGENT_PAUSE_MS + RIGHT_OF_WAY_MS {
            self.urgent_until_ms = 0;
        }
    }
}
