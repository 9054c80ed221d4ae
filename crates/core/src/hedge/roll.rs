//! Moving shorts to the later expiries whose days they hedge.

use std::collections::BTreeMap;

use alloy_primitives::Address;

use super::leg::{Leg, Quote, batch, fits_in_gas};
use super::measures::{apportion, total};
use super::strip::Move;
use crate::search::last_passing;
use crate::{Action, Exchange, Market, Overflow, Revert, Side, TimeInForce, Usdc, Venue, Wide};

/// A buy-back and a sale, which trade together or not at all. The sale is as large, or twice so across a halving.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Roll {
    /// The contracts that sit in an earlier expiry than their days.
    pub due: i128,
    /// As many of them as both books, and one transaction, take now.
    pub contracts: i128,
    /// The buy-backs and then the sales, all FOK. There are none if nothing can be rolled now.
    pub legs: Vec<Leg>,
    /// Spread and fees. The gap between the expiries' mids is not a part of it.
    pub cost: Usdc,
}

impl Roll {
    /// The one transaction.
    pub fn action(&self) -> Action {
        batch(Venue::Futures, &self.legs)
    }

    /// `None` if nothing is due.
    pub(super) fn due(
        exchange: &Exchange,
        wallet: Address,
        moves: &[Move],
        slippage_bps: u32,
    ) -> Result<Option<Self>, Revert> {
        let mut books = Books { exchange, quotes: BTreeMap::new() };
        // A resting ask is not a position, so it cannot be bought back.
        let mut positions = BTreeMap::new();
        let mut depths = BTreeMap::new();
        let mut due = Vec::new();
        let mut possible = Vec::new();
        for wanted in moves {
            let sides = wanted.sides();
            let reducible = exchange.account(wallet).reducible(Market::Futures(wanted.from)).get().max(0);
            let position = positions.entry(wanted.from).or_insert(reducible);
            let mut contracts = wanted.contracts.min(*position);
            *position -= contracts;
            due.push(contracts);
            for (side, market, each) in sides {
                let quote = Quote::read(exchange, wallet, market, side, slippage_bps)?;
                books.quotes.insert((side, market), quote);
                contracts = contracts.min(*depths.entry((side, market)).or_insert(quote.depth) / each);
            }
            for (side, market, each) in sides {
                depths.entry((side, market)).and_modify(|depth| *depth -= contracts * each);
            }
            possible.push(Move { contracts, ..*wanted });
        }
        let due = total(due)?;
        if due == 0 {
            return Ok(None);
        }

        let mut contracts = total(possible.iter().map(|part| part.contracts))?;
        let fits = |contracts| {
            books.legs(&possible, contracts).map(|legs| fits_in_gas(exchange, wallet, Venue::Futures, &legs))
        };
        if !fits(contracts)? {
            contracts = last_passing(0, contracts, fits)?;
        }
        let legs = books.legs(&possible, contracts)?;
        Ok(Some(Self { due, contracts, cost: books.cost(&legs)?, legs }))
    }

    /// How many more contracts it sells than it buys back.
    pub fn growth(&self) -> Result<i128, Overflow> {
        total(self.legs.iter().map(|leg| -leg.order.quantity.get()))
    }

    /// What it takes from the bids of `market`.
    pub(super) fn sold_in(&self, market: Market) -> i128 {
        let is_sale = |leg: &&Leg| leg.order.market == market && leg.order.quantity.side() == Side::Sell;
        self.legs.iter().find(is_sale).map_or(0, |leg| leg.contracts)
    }
}

impl Move {
    /// Each book that it trades in, with the contracts that it takes there for each one that is moved.
    fn sides(&self) -> [(Side, Market, i128); 2] {
        [(Side::Buy, Market::Futures(self.from), 1), (Side::Sell, Market::Futures(self.to), self.sold_for_each)]
    }
}

struct Books<'a> {
    exchange: &'a Exchange,
    quotes: BTreeMap<(Side, Market), Quote>,
}

impl Books<'_> {
    /// The legs of `moves`, shrunk in proportion to `contracts` in all.
    fn legs(&self, moves: &[Move], contracts: i128) -> Result<Vec<Leg>, Overflow> {
        let shares = apportion(contracts, moves.iter().map(|part| part.contracts))?;
        let mut legs = Vec::new();
        for quote in self.quotes.values() {
            let taken_here = |(part, share): (&Move, &i128)| {
                let here =
                    part.sides().into_iter().find(|(side, market, _)| (*side, *market) == (quote.side, quote.market));
                here.map_or(0, |(.., each)| share.saturating_mul(each))
            };
            let size = total(moves.iter().zip(&shares).map(taken_here))?;
            if size > 0 {
                legs.push(Leg::price(self.exchange, quote, 0, size, TimeInForce::Fok)?);
            }
        }
        Ok(legs)
    }

    fn cost(&self, legs: &[Leg]) -> Result<Usdc, Overflow> {
        let mut cost = Wide::ZERO;
        for leg in legs {
            let quote = self.quotes.get(&(leg.order.quantity.side(), leg.order.market));
            cost = cost + leg.cost_against(quote.map_or(leg.order.price, |quote| quote.reference))?;
        }
        cost.get()
    }
}
