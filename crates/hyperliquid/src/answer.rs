//! What `/exchange` says of an action. It answers HTTP 200 to most of those that it refuses.

use serde::Deserialize;
use serde_json::Value;

use crate::order::Oid;
use crate::units::{CoinPrice, Size};

/// The venue's messages are shorter than this. A proxy's page is not.
const LONGEST_MESSAGE: usize = 300;

/// The outcome of one request. It says nothing of an earlier request with the same bytes, which may have acted.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Answer {
    /// An action without orders or cancels took effect.
    Done,
    /// What became of each order or cancel. Use [`Self::statuses`], since one refusal may stand for them all.
    Statuses(Vec<Status>),
    /// This request did nothing.
    Refused(Refusal),
    /// It may have acted or not. Ask for its orders by their client ids.
    Unknown,
}

/// What became of one order or cancel.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Status {
    /// The order is in the book or waits for its trigger. Part of it may have filled first.
    Resting {
        /// Its id.
        oid: Oid,
    },
    /// The order traded and is over.
    Filled {
        /// Its id.
        oid: Oid,
        /// Without a sign. For an IOC or reduce-only order it may be less than was asked.
        size: Size,
        /// The average price, rounded by the venue.
        average: CoinPrice,
    },
    /// The trigger is held, and its id was not given.
    Waiting,
    /// The cancel, or the action, took effect.
    Success,
    /// It did nothing.
    Refused(Refusal),
    /// It may have acted or not.
    Unknown,
}

/// Why the venue did nothing.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Refusal {
    /// For deciding what to do.
    pub reason: Reason,
    /// The venue's words, for a person.
    pub message: String,
}

/// The kinds of refusal that call for different remedies.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reason {
    /// The nonce was used, is below the signer's highest hundred, or is too far from the venue's clock.
    Nonce,
    /// The request's `expires_after` has passed.
    Expired,
    /// The signer is no funded account and no API wallet: unapproved, expired, replaced, or on the other network.
    UnknownSigner,
    /// Too many requests, from this IP address or for this account's volume.
    RateLimited,
    /// The account cannot margin the order.
    Margin,
    /// A reduce-only order has nothing to reduce.
    ReduceOnly,
    /// A post-only order would have traded.
    WouldTake,
    /// An IOC or market order found nothing to trade with.
    NoMatch,
    /// The order is worth less than the minimum.
    TooSmall,
    /// The order to cancel is not open.
    NotOpen,
    /// Anything else.
    Other,
}

/// The venue has no error codes, so this is the one place that reads its prose.
const PHRASES: [(&str, Reason); 12] = [
    ("Invalid nonce", Reason::Nonce),
    ("already expired", Reason::Expired),
    ("User or API Wallet", Reason::UnknownSigner),
    ("Must deposit before", Reason::UnknownSigner),
    ("Too many cumulative requests", Reason::RateLimited),
    ("Insufficient margin", Reason::Margin),
    ("Reduce only order would increase", Reason::ReduceOnly),
    ("Post only order would have", Reason::WouldTake),
    ("could not immediately match", Reason::NoMatch),
    ("No liquidity available", Reason::NoMatch),
    ("must have minimum value", Reason::TooSmall),
    ("never placed, already canceled", Reason::NotOpen),
];

impl Refusal {
    fn saying(message: &str) -> Self {
        let known = PHRASES.iter().find(|(phrase, _)| message.contains(phrase));
        let reason = known.map_or(Reason::Other, |(_, reason)| *reason);
        Self { reason, message: message.chars().take(LONGEST_MESSAGE).collect() }
    }
}

impl Answer {
    /// Reads an HTTP reply. Whatever is not plainly a success or a refusal is [`Self::Unknown`].
    pub fn read(http_status: u16, body: &[u8]) -> Self {
        let turned_away = |reason, message| Self::Refused(Refusal { reason, message });
        match http_status {
            200 => {
                serde_json::from_slice(body).ok().and_then(|reply| Self::from_reply(&reply)).unwrap_or(Self::Unknown)
            }
            429 => turned_away(Reason::RateLimited, "Too many requests from this IP address (HTTP 429).".into()),
            400..=405 | 413 | 415 | 422 | 451 => {
                turned_away(Reason::Other, format!("The request was not accepted (HTTP {http_status})."))
            }
            _ => Self::Unknown,
        }
    }

    fn from_reply(reply: &Value) -> Option<Self> {
        let response = reply.get("response")?;
        match reply.get("status")?.as_str()? {
            "err" => Some(Self::Refused(Refusal::saying(response.as_str()?))),
            "ok" if response.get("type")? == "default" => Some(Self::Done),
            "ok" => {
                let statuses = response.get("data")?.get("statuses")?.as_array()?;
                Some(Self::Statuses(
                    statuses.iter().map(|status| Status::read(status).unwrap_or(Status::Unknown)).collect(),
                ))
            }
            _ => None,
        }
    }

    /// One status for each of the `count` orders or cancels that were sent.
    pub fn statuses(self, count: usize) -> Vec<Status> {
        let for_all = match self {
            Self::Statuses(statuses) if statuses.len() == count => return statuses,
            Self::Statuses(statuses) => match <[Status; 1]>::try_from(statuses) {
                Ok([refused @ Status::Refused(_)]) => refused,
                _ => Status::Unknown,
            },
            Self::Done => Status::Success,
            Self::Refused(refusal) => Status::Refused(refusal),
            Self::Unknown => Status::Unknown,
        };
        vec![for_all; count]
    }
}

impl Status {
    fn read(status: &Value) -> Option<Self> {
        let oid = |details: &Value| details.get("oid")?.as_u64().map(Oid);
        if let Some(filled) = status.get("filled") {
            let size = Size::deserialize(filled.get("totalSz")?).ok()?;
            let average = CoinPrice::deserialize(filled.get("avgPx")?).ok()?;
            return Some(Self::Filled { oid: oid(filled)?, size, average });
        }
        if let Some(resting) = status.get("resting") {
            return Some(Self::Resting { oid: oid(resting)? });
        }
        if let Some(error) = status.get("error") {
            return Some(Self::Refused(Refusal::saying(error.as_str()?)));
        }
        match status.as_str()? {
            "success" => Some(Self::Success),
            "waitingForTrigger" | "waitingForFill" => Some(Self::Waiting),
            _ => None,
        }
    }
}
