//! The statement's figures.

use std::collections::BTreeSet;

use serde::Serialize;

use super::parts::{change, sum};
use super::{Books, Parts, Standing};
use crate::compact::CollectTree;
use crate::preview::MarketName;
use crate::{Expiry, Market, Overflow, Quantity, Timestamp, Usdc, Venue};

/// Which histories hold the whole period.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Coverage {
    /// The vault's.
    pub vault: bool,
    /// The venues'.
    pub venues: BTreeSet<Venue>,
}

/// One end of a period. An unknown figure is null.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Edge {
    /// Unix seconds.
    pub timestamp: Timestamp,
    /// In the vault.
    pub balance: Option<Usdc>,
    /// Losses not yet paid.
    pub debt: Option<Usdc>,
    /// Of open positions.
    pub unrealized_pnl: Option<Usdc>,
    /// Negative when owed.
    pub pending_funding: Option<Usdc>,
    /// Balance less debt, plus unrealised PnL and pending funding.
    pub equity: Option<Usdc>,
}

/// One market's share of a statement.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct MarketStatement {
    /// The market.
    #[serde(flatten)]
    pub market: MarketName,
    /// The position at the start.
    pub opening_quantity: Option<Quantity>,
    /// The position at the end.
    pub closing_quantity: Option<Quantity>,
    /// The sum of its parts.
    pub net_pnl: Option<Usdc>,
    /// As the statement's.
    pub parts: Parts,
}

/// An account over a period. An unknown figure is null.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Statement {
    /// At the start.
    pub opening: Edge,
    /// At the end, or now if that is earlier.
    pub closing: Edge,
    /// Deposits plus withdrawals.
    pub transfers: Option<Usdc>,
    /// Positive.
    pub deposits: Option<Usdc>,
    /// Negative.
    pub withdrawals: Option<Usdc>,
    /// Closing equity less opening equity less transfers.
    pub net_pnl: Option<Usdc>,
    /// The causes of netPnl, each from its own records.
    pub parts: Parts,
    /// netPnl less the parts that are known.
    pub gap: Option<Usdc>,
    /// Those held or traded in the period.
    pub markets: Vec<MarketStatement>,
}

impl Edge {
    fn of(standing: &Standing) -> Result<Self, Overflow> {
        let unrealized_pnl = sum(standing.positions.values().map(|position| position.unrealized))?;
        let unrealized_pnl = unrealized_pnl.filter(|_| standing.unknown.is_empty());
        let pending_funding = standing.position(Market::Perps).and_then(|position| position.pending_funding);
        let balance = standing.cash.map(|cash| cash.balance);
        let debt = standing.cash.map(|cash| cash.debt);
        let equity = sum([change(debt, balance)?, unrealized_pnl, pending_funding])?;
        Ok(Self { timestamp: standing.time, balance, debt, unrealized_pnl, pending_funding, equity })
    }
}

impl Statement {
    /// The statement of books in which everything has been posted.
    pub fn new(books: &Books, opening: &Standing, closing: &Standing, covered: &Coverage) -> Result<Self, Overflow> {
        let totals = books.totals.clone().unwrap_or_default();
        let of_market = |market: Market| -> Result<MarketStatement, Overflow> {
            let flows = totals.flows.get(&market).copied().unwrap_or_default();
            let from_venue = |amount| covered.venues.contains(&market.venue()).then_some(amount);
            let from_both = |amount| from_venue(amount).filter(|_| covered.vault);
            let [start, end] = [opening, closing].map(|standing| standing.position(market));
            let pending = change(start.and_then(|it| it.pending_funding), end.and_then(|it| it.pending_funding))?;
            let is_perpetual = market == Market::Perps;
            let parts = Parts {
                realized: from_venue(flows.realized),
                unrealized: change(start.and_then(|it| it.unrealized), end.and_then(|it| it.unrealized))?,
                settlements: if is_perpetual { Some(Usdc::ZERO) } else { from_venue(flows.settlements) },
                fees: from_venue(flows.fees),
                funding: if is_perpetual { sum([from_venue(flows.funding), pending])? } else { Some(Usdc::ZERO) },
                liquidations: from_venue(flows.liquidations),
                unpaid_gains: from_both(flows.unpaid_gains),
                unpaid_losses: from_both(flows.unpaid_losses),
            };
            Ok(MarketStatement {
                market: market.into(),
                opening_quantity: start.map(|it| it.quantity),
                closing_quantity: end.map(|it| it.quantity),
                net_pnl: parts.total()?,
                parts,
            })
        };
        let seen: BTreeSet<_> = (totals.flows.keys().chain(opening.positions.keys()).chain(closing.positions.keys()))
            .copied()
            .collect_tree();
        let markets = seen.iter().copied().map(of_market).collect::<Result<Vec<_>, _>>()?;

        // A venue whose history is missing may have markets that nothing here names. One with no entries stands for them.
        let unseen = [Market::Futures(Expiry::ZERO), Market::Perps].into_iter().filter(|it| !seen.contains(it));
        let unseen = unseen.map(of_market).collect::<Result<Vec<_>, _>>()?;
        let parts = Parts::sum_of(&Vec::from_iter(markets.iter().chain(&unseen).map(|market| market.parts)))?;

        let opening = Edge::of(opening)?;
        let closing = Edge::of(closing)?;
        let deposits = covered.vault.then_some(totals.deposits);
        let withdrawals = covered.vault.then_some(totals.withdrawals);
        let transfers = sum([deposits, withdrawals])?;
        let net_pnl = change(transfers, change(opening.equity, closing.equity)?)?;
        let gap = change(Some(parts.known_total()?), net_pnl)?;
        Ok(Self { opening, closing, transfers, deposits, withdrawals, net_pnl, parts, gap, markets })
    }
}
