//! What an account held at one moment, and what that was worth.

use std::collections::{BTreeMap, BTreeSet};

use alloy_primitives::{Address, I256};

use super::running::Positions;
use super::{Books, Cash};
use crate::compact::CollectTree;
use crate::{Exchange, Expiry, Funding, Market, Overflow, Position, Price, Quantity, Timestamp, Usdc, Venue, Wide};

/// A position with its worth. A figure is `None` if its price is not known.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Valued {
    /// Positive when long.
    pub quantity: Quantity,
    /// What closing it would realise.
    pub unrealized: Option<Usdc>,
    /// Negative when owed.
    pub pending_funding: Option<Usdc>,
}

/// An account at one end of a period.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Standing {
    /// The moment.
    pub time: Timestamp,
    /// `None` if the vault's history does not reach here.
    pub cash: Option<Cash>,
    /// None is flat.
    pub positions: BTreeMap<Market, Valued>,
    /// The venues whose positions are not known.
    pub unknown: BTreeSet<Venue>,
}

/// The prices of a past moment.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct PastPrices {
    /// The oracle's last index.
    pub index: Option<Price>,
    /// The settlement prices recorded by then.
    pub settled: BTreeMap<Expiry, Price>,
    /// How far the funding index had moved, at its last checkpoint, since the wallet's funding was settled.
    pub funding_accrued: Option<I256>,
}

impl Standing {
    /// The wallet as the chain has it now.
    pub fn now(exchange: &Exchange, wallet: Address) -> Result<Self, Overflow> {
        let account = exchange.account(wallet);
        let mut positions = BTreeMap::new();
        for (market, position) in account.positions() {
            let (drift, funding) = match market {
                Market::Perps => (account.pending_drift, exchange.pending_funding(wallet)?),
                Market::Futures(_) => (Usdc::ZERO, Usdc::ZERO),
            };
            let mark = exchange.position_mark(market, position.quantity.side()).ok();
            let unrealized = mark.map(|mark| position.pnl_at(market.venue(), mark)?.checked_add(drift)).transpose()?;
            let pending_funding = Some(funding.negated());
            positions.insert(market, Valued { quantity: position.quantity, unrealized, pending_funding });
        }
        let cash = Some(Cash { balance: account.balance, debt: account.debt });
        Ok(Self { time: exchange.now, cash, positions, unknown: BTreeSet::new() })
    }

    fn past(time: Timestamp, cash: Option<Cash>, held: &Positions, prices: &PastPrices) -> Result<Self, Overflow> {
        let value = |market: Market, position: Position| -> Result<Valued, Overflow> {
            let mark = market.expiry().and_then(|expiry| prices.settled.get(&expiry).copied()).or(prices.index);
            let accrued = if market == Market::Perps { prices.funding_accrued } else { Some(I256::ZERO) };
            let owed = accrued.map(|accrued| Funding::owed(position.quantity, Wide::of(accrued))).transpose()?;
            Ok(Valued {
                quantity: position.quantity,
                unrealized: mark.map(|mark| position.pnl_at(market.venue(), mark)).transpose()?,
                pending_funding: owed.map(Usdc::negated),
            })
        };
        let positions =
            held.0.iter().map(|(market, held)| Ok::<_, Overflow>((*market, value(*market, held.position)?)));
        Ok(Self { time, cash, positions: positions.try_collect_tree()?, unknown: BTreeSet::new() })
    }

    /// Makes the positions unknown on each venue whose history is lacking.
    pub fn forget(&mut self, is_lacking: impl Fn(Venue) -> bool) {
        self.unknown.extend(Venue::ALL.into_iter().filter(|venue| is_lacking(*venue)));
        self.positions.retain(|market, _| !is_lacking(market.venue()));
    }

    /// The position in a market, which may be flat, unless it is not known.
    pub(super) fn position(&self, market: Market) -> Option<Valued> {
        let flat = Valued { quantity: Quantity::ZERO, unrealized: Some(Usdc::ZERO), pending_funding: Some(Usdc::ZERO) };
        (!self.unknown.contains(&market.venue())).then(|| self.positions.get(&market).copied().unwrap_or(flat))
    }
}

impl Books {
    /// The account at the period's start. `latest` is the vault's figure after the last record posted.
    pub fn opening(&self, time: Timestamp, latest: Option<Cash>, prices: &PastPrices) -> Result<Standing, Overflow> {
        let totals = self.totals.clone().unwrap_or_default();
        let cash = latest.map(|latest| latest.less(totals.moved_since)?.less(totals.moved_within)).transpose()?;
        Standing::past(time, cash, &totals.opening, prices)
    }

    /// The account at the end of a period that is over.
    pub fn closing(&self, time: Timestamp, latest: Option<Cash>, prices: &PastPrices) -> Result<Standing, Overflow> {
        let moved_since = self.totals.as_ref().map(|totals| totals.moved_since).unwrap_or_default();
        Standing::past(time, latest.map(|latest| latest.less(moved_since)).transpose()?, &self.positions, prices)
    }

    /// Whether the replay has come to the very positions that the chain has on a venue.
    pub fn agree_with(&self, exchange: &Exchange, wallet: Address, venue: Venue) -> bool {
        let is_here = |(market, _): &(Market, Position)| market.venue() == venue;
        let replayed = self.positions.0.iter().map(|(market, held)| (*market, held.position));
        replayed.filter(is_here).eq(exchange.account(wallet).positions().filter(is_here))
    }
}
