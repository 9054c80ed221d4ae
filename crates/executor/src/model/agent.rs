//! Agents that reach the executor over HTTP, each with a token and a scope inside the owner's policy.

use std::fmt;
use std::str::FromStr;

use alloy_primitives::{B256, hex, keccak256};
use hashpower_core::{Timestamp, Usdc, Venue};
use jiff::civil::Time;
use jiff::tz::TimeZone;

use super::{WallTime, utc};

/// The tools that an agent may be given. Reading, cancelling its own orders and stopping itself are always open.
pub const ACTIONS: [&str; 9] = [
    "place_order",
    "modify_order",
    "close_position",
    "set_tpsl",
    "execute_hedge",
    "work_order",
    "keep_hedge",
    "deposit",
    "withdraw",
];

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Agent {
    pub name: String,
    pub scope: AgentScope,
    pub revoked: bool,
}

/// A limit that is `None` leaves only the owner's.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct AgentScope {
    pub venues: Vec<Venue>,
    /// Whether Hyperliquid is among its venues too.
    pub on_hyperliquid: bool,
    pub actions: Vec<String>,
    pub hours: Option<Hours>,
    pub expires: Timestamp,
    pub heartbeat_seconds: u32,
    pub caps: Caps,
}

/// The limits that both the owner's policy and an agent's scope can set.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Caps {
    pub order: Option<Usdc>,
    pub daily: Option<Usdc>,
    pub position: Option<Usdc>,
    pub daily_deposit: Option<Usdc>,
    pub orders_per_minute: Option<u32>,
}

/// Why a token no longer works.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Lapse {
    Revoked,
    Expired(Timestamp),
}

impl fmt::Display for Lapse {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Revoked => f.write_str("was revoked"),
            Self::Expired(time) => write!(f, "expired at {}", utc(*time)),
        }
    }
}

impl Agent {
    pub fn lapse(&self, now: WallTime) -> Option<Lapse> {
        if self.revoked {
            return Some(Lapse::Revoked);
        }
        (now.seconds() >= self.scope.expires).then_some(Lapse::Expired(self.scope.expires))
    }
}

/// A new bearer token, of 256 random bits.
pub fn new_token() -> String {
    format!("hpx_{}", hex::encode(rand::random::<[u8; 32]>()))
}

/// A token is too long to guess, so a plain hash keeps it safe.
pub fn token_hash(token: &str) -> B256 {
    keccak256(token)
}

/// A daily span in UTC, which may pass midnight.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Hours {
    from: Time,
    until: Time,
}

impl Hours {
    pub fn contain(self, time: Timestamp) -> bool {
        let Ok(moment) = jiff::Timestamp::from_second(time.get().cast_signed()) else { return false };
        let time = TimeZone::UTC.to_datetime(moment).time();
        let started = time >= self.from;
        let not_ended = time < self.until;
        if self.from < self.until { started && not_ended } else { started || not_ended }
    }
}

impl FromStr for Hours {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let time = |text: &str| Time::strptime("%H:%M", text.trim().replace("24:00", "00:00")).ok();
        let span = text.split_once('-').and_then(|(from, until)| Some(Self { from: time(from)?, until: time(until)? }));
        span.ok_or_else(|| "write UTC hours like 09:00-17:30".to_owned())
    }
}

impl fmt::Display for Hours {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{}", self.from.strftime("%H:%M"), self.until.strftime("%H:%M"))
    }
}
