//! How often to read the account.
//!
//! On a live network the defaults fit the free plans of Alchemy and Infura: under 30,000 requests a day with something
//! to protect, and under 3,000 without. A spent quota would block cancels and exits too. While a socket pushes
//! each change, requests and pushes together stay under 5,000.

use std::time::{Duration, Instant};

use hashpower_mcp::Network;

/// 27,000 readings a day, which leaves a tenth of the allowance for duties and for readings that take two requests.
const LIVE_INTERVAL: Duration = Duration::from_millis(3_200);
/// 2,160 readings a day.
const LIVE_IDLE_INTERVAL: Duration = Duration::from_secs(40);
const SANDBOX_INTERVAL: Duration = Duration::from_millis(1_100);
/// The longest between readings while changes are pushed, for what has no log: 2,880 readings a day.
const QUIET_INTERVAL: Duration = Duration::from_secs(30);
/// A chosen interval that is short makes that shorter too.
const QUIET_FACTOR: u32 = 10;
/// One request in this time is 29,288 a day.
const TIME_PER_REQUEST: Duration = Duration::from_millis(2_950);
/// How many requests may run ahead of that before readings slow down.
const BURST: u32 = 500;
/// Even then a stop is seen within ten seconds.
const SLOWEST_FACTOR: u32 = 3;
/// The jobs' share of what the readings leave: 1,800 requests a day.
const TIME_PER_JOB_REQUEST: Duration = Duration::from_secs(48);
/// Less than [`BURST`] by what cancelling all their orders takes, so that jobs stop before they slow the readings.
const JOB_BURST: u64 = 250;
/// Jobs that have used up their share wait until this many requests have been earned.
const JOB_REFILL: u64 = 60;
/// While the jobs have their turn, readings take one part in this many of a rationed node's rate.
const PARTS_OF_RATE: u32 = 4;

#[derive(Debug)]
pub(super) struct Pace {
    interval: Duration,
    quiet_interval: Duration,
    /// `None` unless the interval is the live networks' default.
    ration: Option<Ration>,
}

#[derive(Debug)]
struct Ration {
    requests_seen: u64,
    /// When the requests made so far will have been earned.
    earned_at: Instant,
}

impl Pace {
    pub fn new(network: Network, chosen: Option<Duration>, now: Instant) -> Self {
        let (interval, ration) = match (chosen, network) {
            (Some(interval), _) => (interval, None),
            (None, Network::Sandbox) => (SANDBOX_INTERVAL, None),
            (None, _) => (LIVE_INTERVAL, Some(Ration { requests_seen: 0, earned_at: now })),
        };
        let quiet_interval = chosen.map_or(QUIET_INTERVAL, |interval| QUIET_INTERVAL.min(interval * QUIET_FACTOR));
        Self { interval, quiet_interval, ration }
    }

    /// The jobs are held to a share only where the readings are.
    pub fn job_ration(&self) -> JobRation {
        JobRation { earned_at: self.ration.as_ref().map(|ration| ration.earned_at), is_spent: false }
    }

    /// The usual time between readings, by which retries are timed.
    pub fn interval(&self) -> Duration {
        self.interval
    }

    /// The longest time between readings while changes are pushed.
    pub fn quiet_interval(&self) -> Duration {
        self.quiet_interval
    }

    /// Whether requests have run so far ahead of the allowance that the wallet's own logs prompt no reading.
    pub fn is_overdrawn(&self, now: Instant) -> bool {
        self.ration.as_ref().is_some_and(|ration| ration.earned_at > now + TIME_PER_REQUEST * BURST)
    }

    /// The time until the next reading, given the usual pause and the one that a socket calls for, if any.
    ///
    /// Pushes that are not heeded cannot stand in for polling.
    pub fn with_pushes(&self, polling: Duration, pushed: Option<Duration>, now: Instant) -> Duration {
        pushed.filter(|_| !self.is_overdrawn(now)).unwrap_or(polling)
    }

    /// The time until the next reading, given how many `requests` the process has made in all.
    pub fn pause(&mut self, has_stakes: bool, requests: u64, now: Instant) -> Duration {
        let Some(ration) = &mut self.ration else { return self.interval };
        let new = u32::try_from(requests.saturating_sub(ration.requests_seen)).unwrap_or(BURST);
        ration.requests_seen = requests;
        ration.earned_at = (ration.earned_at.max(now) + TIME_PER_REQUEST * new).min(now + TIME_PER_REQUEST * 2 * BURST);
        if !has_stakes {
            LIVE_IDLE_INTERVAL
        } else if self.is_overdrawn(now) {
            self.interval * SLOWEST_FACTOR
        } else {
            self.interval
        }
    }
}

/// The least time between readings that leaves the jobs room on a node that takes one request each `spacing`.
///
/// Readings go first there, and could fill it. A stop is still seen as soon as at the live networks' usual pace.
pub(super) fn room_for_jobs(spacing: Duration) -> Duration {
    (spacing * PARTS_OF_RATE).min(LIVE_INTERVAL)
}

/// The jobs' share of the day's requests.
#[derive(Debug)]
pub(super) struct JobRation {
    /// When the requests made so far will have been earned, or `None` if there is no limit.
    earned_at: Option<Instant>,
    is_spent: bool,
}

impl JobRation {
    pub fn spend(&mut self, requests: u64, now: Instant) {
        let requests = u32::try_from(requests).unwrap_or(BURST).min(BURST);
        self.earned_at = self.earned_at.map(|earned_at| earned_at.max(now) + TIME_PER_JOB_REQUEST * requests);
    }

    /// How many requests the jobs may make now.
    pub fn spare(&mut self, now: Instant) -> u64 {
        let Some(earned_at) = self.earned_at else { return u64::MAX };
        let ahead = earned_at.saturating_duration_since(now).as_secs() / TIME_PER_JOB_REQUEST.as_secs();
        let spare = JOB_BURST.saturating_sub(ahead);
        self.is_spent = spare == 0 || (self.is_spent && spare < JOB_REFILL);
        if self.is_spent { 0 } else { spare }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn requests_in_a_day(has_stakes: bool, per_reading: u64) -> u64 {
        let start = Instant::now();
        let mut pace = Pace::new(Network::Mainnet, None, start);
        let mut elapsed = Duration::ZERO;
        let mut requests = 0;
        while elapsed < Duration::from_secs(86_400) {
            requests += per_reading;
            elapsed += pace.pause(has_stakes, requests, start + elapsed);
        }
        requests
    }

    #[test]
    fn jobs_that_want_every_reading_neither_slow_the_readings_nor_pass_the_days_requests() {
        for per_pass in [4, 40, 150] {
            let start = Instant::now();
            let mut pace = Pace::new(Network::Mainnet, None, start);
            let mut ration = pace.job_ration();
            let mut now = start;
            let mut requests = 0;
            while now - start < Duration::from_secs(86_400) {
                requests += 1;
                if ration.spare(now) > 0 {
                    ration.spend(per_pass, now);
                    requests += per_pass;
                }
                assert_eq!(pace.pause(true, requests, now), LIVE_INTERVAL, "{per_pass}");
                now += LIVE_INTERVAL;
            }
            assert!((28_800..30_000).contains(&requests), "{per_pass}: {requests}");
        }
    }

    #[test]
    fn when_pushes_have_overdrawn_the_allowance_readings_are_still_under_ten_seconds_apart() {
        let now = Instant::now();
        let mut pace = Pace::new(Network::Mainnet, None, now);
        let mut pause_after = |requests| {
            let polling = pace.pause(true, requests, now);
            pace.with_pushes(polling, Some(QUIET_INTERVAL), now)
        };
        assert_eq!([pause_after(400), pause_after(600)], [QUIET_INTERVAL, Duration::from_millis(9_600)]);
    }

    #[test]
    fn a_day_stays_within_the_free_plans_even_if_readings_take_more_requests() {
        assert_eq!([requests_in_a_day(true, 1), requests_in_a_day(false, 1)], [27_000, 2_160]);
        for per_reading in [2, 3] {
            assert!((29_000..30_000).contains(&requests_in_a_day(true, per_reading)), "{per_reading}");
        }
    }
}
