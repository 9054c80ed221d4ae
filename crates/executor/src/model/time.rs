//! Two kinds of time. Deadlines and rates follow the wall clock, a [`WallTime`]. The 24-hour limits follow the chain's
//! clock, the core's [`Timestamp`].

use std::fmt;
use std::ops::{Add, Sub};
use std::sync::Arc;
use std::time::{Duration, Instant};

use hashpower_core::{DAY, Timestamp};
use hashpower_mcp::Host;
use parking_lot::Mutex;

/// Clocks drift and are corrected by less than this.
const LEAST_STEP: Duration = Duration::from_secs(1);

/// A moment on this machine's clock, to the millisecond.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct WallTime(i64);

impl WallTime {
    pub const END: Self = Self(i64::MAX);

    pub const fn from_unix_ms(ms: i64) -> Self {
        Self(ms)
    }

    pub const fn unix_ms(self) -> i64 {
        self.0
    }

    /// The same moment in whole seconds, to compare with the chain's time.
    pub fn seconds(self) -> Timestamp {
        Timestamp::new(self.0.max(0).unsigned_abs() / 1000)
    }

    /// How long after `earlier` this is. Zero if it is not after it.
    pub fn since(self, earlier: Self) -> Duration {
        Duration::from_millis(self.0.saturating_sub(earlier.0).max(0).unsigned_abs())
    }

    /// The gap either way, so that a clock that was set back does not make an old moment look recent.
    pub fn distance(self, other: Self) -> Duration {
        Duration::from_millis(self.0.abs_diff(other.0))
    }
}

impl Add<Duration> for WallTime {
    type Output = Self;

    fn add(self, duration: Duration) -> Self {
        Self(self.0.saturating_add(duration.as_millis().try_into().unwrap_or(i64::MAX)))
    }
}

impl Sub<Duration> for WallTime {
    type Output = Self;

    fn sub(self, duration: Duration) -> Self {
        Self(self.0.saturating_sub(duration.as_millis().try_into().unwrap_or(i64::MAX)))
    }
}

impl fmt::Display for WallTime {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&utc(self.seconds()))
    }
}

/// The wall clock. The layers that wait are given one, and the others are given the time.
#[derive(Debug, Clone)]
pub struct Clock {
    host: Arc<dyn Host>,
    last_check: Arc<Mutex<Option<(WallTime, Instant)>>>,
}

impl Clock {
    pub fn new(host: Arc<dyn Host>) -> Self {
        Self { host, last_check: Arc::default() }
    }

    pub fn now(&self) -> WallTime {
        WallTime(self.host.now_ms().try_into().unwrap_or(i64::MAX))
    }

    /// How far the clock has been set back since this was last asked.
    pub fn step_back(&self) -> Option<Duration> {
        let mut last_check = self.last_check.lock();
        let instant = Instant::now();
        let now = self.now();
        let (then, instant_then) = last_check.replace((now, instant))?;
        let expected = then + instant.duration_since(instant_then);
        Some(expected.since(now)).filter(|step| *step > LEAST_STEP)
    }
}

/// Where the 24 hours that end at `time` begin.
pub fn day_before(time: Timestamp) -> Timestamp {
    Timestamp::new(time.get().saturating_sub(DAY))
}

/// As `2027-01-31T12:00:00Z`.
pub fn utc(time: Timestamp) -> String {
    let moment = time.get().try_into().ok().and_then(|seconds| jiff::Timestamp::from_second(seconds).ok());
    moment.map_or_else(|| time.to_string(), |moment| moment.to_string())
}
