//! Where the executor trades, as the owner names it.

use std::fmt;
use std::str::FromStr;

use hashpower_core::Venue;

/// The core's [`Venue`] is a contract on Hashpower's vault, which Hyperliquid is not.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum AnyVenue {
    Hashpower(Venue),
    Hyperliquid,
}

impl AnyVenue {
    /// Hashpower's among `venues`, and whether Hyperliquid is among them.
    pub fn split(venues: Vec<Self>) -> (Vec<Venue>, bool) {
        (venues.iter().filter_map(|venue| venue.on_hashpower()).collect(), venues.contains(&Self::Hyperliquid))
    }

    /// The names of what [`Self::split`] gives.
    pub fn names(venues: &[Venue], on_hyperliquid: bool) -> Vec<String> {
        let all = venues.iter().copied().map(Self::Hashpower).chain(on_hyperliquid.then_some(Self::Hyperliquid));
        all.map(|venue| venue.to_string()).collect()
    }

    pub fn on_hashpower(self) -> Option<Venue> {
        match self {
            Self::Hashpower(venue) => Some(venue),
            Self::Hyperliquid => None,
        }
    }
}

impl FromStr for AnyVenue {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let mut all = Venue::ALL.into_iter().map(Self::Hashpower).chain([Self::Hyperliquid]);
        all.find(|venue| venue.to_string().eq_ignore_ascii_case(text.trim()))
            .ok_or("write perps, futures or hyperliquid")
    }
}

impl fmt::Display for AnyVenue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Hashpower(venue) => venue.fmt(f),
            Self::Hyperliquid => f.write_str("hyperliquid"),
        }
    }
}
