//! What can go wrong in a day.

use hashpower_sandbox::{Faults, Lag};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Trouble {
    Lag,
    FrozenFirstUrl,
    FiveRequestsASecond,
    TenBlockLogs,
    Reorg,
    GasSpike,
    EmptyBooks,
}

impl Trouble {
    const ALL: [Self; 7] = [
        Self::Lag,
        Self::FrozenFirstUrl,
        Self::FiveRequestsASecond,
        Self::TenBlockLogs,
        Self::Reorg,
        Self::GasSpike,
        Self::EmptyBooks,
    ];

    /// Each comes alone in the first week, so that a short run has them all. After that they mix.
    pub fn of_day(day: u64, random: &mut fastrand::Rng) -> Vec<Self> {
        match Self::ALL.get(usize::try_from(day).unwrap()) {
            Some(trouble) => vec![*trouble],
            None => Self::ALL.into_iter().filter(|_| random.u8(..6) == 0).collect(),
        }
    }

    /// The faults of a wallet's first and second node.
    pub fn faults(troubles: &[Self]) -> [Faults; 2] {
        let second = Faults {
            lag: troubles.contains(&Self::Lag).then_some(Lag::Seconds(1)),
            rate_limit: troubles.contains(&Self::FiveRequestsASecond).then_some(5),
            log_range: troubles.contains(&Self::TenBlockLogs).then_some(10),
            ..Faults::default()
        };
        let lag = if troubles.contains(&Self::FrozenFirstUrl) { Some(Lag::Frozen) } else { second.lag };
        [Faults { lag, ..second }, second]
    }
}
