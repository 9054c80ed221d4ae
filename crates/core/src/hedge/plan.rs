//! Sizing a hedge: to its target, to the books' depth, then to the budget.

use std::collections::BTreeMap;

use alloy_primitives::Address;
use serde::{Deserialize, Serialize};

use super::collateral::{Collateral, collateral_for};
use super::fleet::Fleet;
use super::leg::{Leg, Quote};
use super::measures::{HashDays, MILLION, Period, Ratio};
use super::payoff::Short;
use super::strip::{Month, Strip, apportion};
use crate::search::last_passing;
use crate::{Exchange, Market, Overflow, Revert, TimeInForce, Usdc, Wide};

/// How much to hedge.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Target {
    /// This share of the exposure.
    Share(Ratio),
    /// Enough to fix revenue equal to the period's costs.
    Costs,
    /// Enough to fix this much revenue.
    Floor(Usdc),
}

/// A way to hedge the days past the last listed expiry.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Extension {
    Stack,
    Perp,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Request {
    pub fleet: Fleet,
    pub period: Period,
    pub target: Target,
    /// How far below the mid a leg may sell.
    pub slippage_bps: u32,
    /// GTC rests what the bids cannot take. The others are cut to the bids.
    pub time_in_force: TimeInForce,
    pub extension: Option<Extension>,
    /// The rise in hashprice that the collateral must survive.
    pub rise: Ratio,
    /// The most that the vault should hold, counting what it holds already.
    pub budget: Option<Usdc>,
}

/// The part of the target that stays open. Each cause is in whole contracts, and the rest of `total` is rounding.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Uncovered {
    pub total: HashDays,
    pub calendar: i128,
    pub depth: i128,
    pub budget: i128,
}

#[derive(Debug, Clone)]
pub struct Plan {
    pub exposure: HashDays,
    pub costs: Usdc,
    pub target: HashDays,
    /// False if selling the whole exposure would still not fix the costs or the floor.
    pub target_in_reach: bool,
    /// What the wallet has sold for this period already.
    pub held: Short,
    /// What it is short in expiries that hedge other days, and that was not counted.
    pub held_elsewhere: HashDays,
    /// `held` and the legs together.
    pub short: Short,
    pub months: Vec<Month>,
    /// Of each book that the plan wanted to sell into.
    pub quotes: Vec<Quote>,
    /// Futures by date, then the perpetual.
    pub legs: Vec<Leg>,
    pub uncovered: Uncovered,
    pub collateral: Collateral,
}

/// Plans a hedge that, with what the wallet holds, comes to the target. The wallet's balance plays no part.
pub fn plan(exchange: &Exchange, wallet: Address, request: &Request) -> Result<Plan, Revert> {
    let planner = Planner::new(exchange, wallet, request)?;
    let (exposure, costs) = (request.fleet.exposure(request.period.days)?, request.fleet.costs(request.period.days)?);
    let reachable = match request.target {
        Target::Share(share) => Some(HashDays(share.of(exposure.0).get()?)),
        Target::Costs => planner.least_that_fixes(costs, exposure)?,
        Target::Floor(revenue) => planner.least_that_fixes(revenue, exposure)?,
    };
    let target = reachable.unwrap_or(exposure);

    let mut months = planner.sell_into_books(target.floor())?;
    let (sellable, unlisted): (Vec<_>, Vec<_>) = months.iter().partition(|month| planner.market_for(month).is_some());
    let calendar = total(unlisted.into_iter().map(Month::uncovered))?;
    let depth = total(sellable.iter().copied().map(Month::uncovered))?;
    let wanted_in =
        |market| sellable.iter().any(|month| month.needed() > 0 && planner.market_for(month) == Some(market));
    let quotes = planner.quotes.values().filter(|quote| wanted_in(quote.market)).copied().collect();

    let fillable = sold(&months)?;
    let Trial { legs, collateral } = planner.fit_budget(&mut months)?;
    let Strip { held, held_elsewhere, .. } = planner.strip;
    let short = held.with_legs(&legs)?;
    let open = HashDays((Wide::of(target.0) - short.size.0).positive_part().get()?);
    Ok(Plan {
        exposure,
        costs,
        target,
        target_in_reach: reachable.is_some(),
        held,
        held_elsewhere,
        short,
        uncovered: Uncovered { total: open, calendar, depth, budget: fillable - sold(&months)? },
        months,
        quotes,
        legs,
        collateral,
    })
}

struct Planner<'a> {
    exchange: &'a Exchange,
    wallet: Address,
    request: &'a Request,
    strip: Strip,
    quotes: BTreeMap<Market, Quote>,
}

struct Trial {
    legs: Vec<Leg>,
    collateral: Collateral,
}

impl<'a> Planner<'a> {
    fn new(exchange: &'a Exchange, wallet: Address, request: &'a Request) -> Result<Self, Revert> {
        let quote = |market| Ok((market, Quote::read(exchange, wallet, market, request.slippage_bps)?));
        let quotes = exchange.open_markets().into_iter().map(quote).collect::<Result<_, Revert>>()?;
        Ok(Self { exchange, wallet, request, strip: Strip::new(exchange, wallet, request)?, quotes })
    }

    fn market_for(&self, month: &Month) -> Option<Market> {
        match (month.expiry, self.request.extension) {
            (Some(expiry), _) => Some(Market::Futures(expiry)),
            (None, Some(Extension::Stack)) => self.strip.last_expiry.map(Market::Futures),
            (None, Some(Extension::Perp)) => Some(Market::Perps),
            (None, None) => None,
        }
    }

    /// The months of a hedge of `contracts`, each selling what it needs or what its book has left.
    fn sell_into_books(&self, contracts: i128) -> Result<Vec<Month>, Overflow> {
        let mut months = self.strip.spread(contracts)?;
        let mut books = self.quotes.clone();
        for month in &mut months {
            let Some(quote) = self.market_for(month).and_then(|market| books.get_mut(&market)) else { continue };
            month.sell = month.needed();
            if self.request.time_in_force != TimeInForce::Gtc {
                month.sell = month.sell.min(quote.depth);
                quote.depth -= month.sell;
            }
        }
        Ok(months)
    }

    fn legs(&self, months: &[Month]) -> Result<Vec<Leg>, Overflow> {
        let mut legs = Vec::new();
        for quote in self.quotes.values() {
            let in_market = months.iter().filter(|month| self.market_for(month) == Some(quote.market));
            let contracts = total(in_market.map(|month| month.sell))?;
            if contracts > 0 {
                legs.push(Leg::price(self.exchange, quote, contracts, self.request.time_in_force)?);
            }
        }
        Ok(legs)
    }

    /// The smallest hedge within the exposure that fixes `revenue` after fees. What cannot be sold yet is valued at
    /// the index, so that the months in reach are not oversold to make up for it.
    fn least_that_fixes(&self, revenue: Usdc, exposure: HashDays) -> Result<Option<HashDays>, Revert> {
        let index = self.exchange.index()?;
        let is_enough = |contracts: i128| -> Result<bool, Overflow> {
            let size = HashDays::of_contracts(contracts)?;
            let short = self.strip.held.with_legs(&self.legs(&self.sell_into_books(contracts)?)?)?;
            let fixed = if size < short.size {
                Wide::of(short.proceeds) * size.0 / short.size.0
            } else {
                (Wide::of(size.0) - short.size.0) * index / MILLION + short.proceeds
            };
            Ok(fixed.get::<Usdc>()? >= revenue)
        };
        if !is_enough(exposure.floor())? {
            return Ok(None);
        }
        Ok(Some(HashDays::of_contracts(last_passing(exposure.floor(), -1, is_enough)?)?))
    }

    fn try_out(&self, months: &[Month]) -> Result<Trial, Revert> {
        let legs = self.legs(months)?;
        let orders: Vec<_> = legs.iter().map(|leg| leg.order).collect();
        let collateral = collateral_for(self.exchange, self.wallet, &orders, self.request.rise)?;
        Ok(Trial { legs, collateral })
    }

    /// Shrinks every month in proportion until the advised collateral is within the budget.
    fn fit_budget(&self, months: &mut [Month]) -> Result<Trial, Revert> {
        let mut trial = self.try_out(months)?;
        let Some(budget) = self.request.budget.filter(|budget| *budget < trial.collateral.advised) else {
            return Ok(trial);
        };
        let committed = self.try_out(&[])?.collateral.advised;
        let fillable: Vec<i128> = months.iter().map(|month| month.sell).collect();
        let mut contracts = sold(months)?;
        // Collateral is close to linear in size, so scaling lands in a step or two where bisection would take twenty.
        while contracts > 0 && trial.collateral.advised > budget {
            contracts = if committed < budget {
                ((Wide::of(budget) - committed) * contracts / (Wide::of(trial.collateral.advised) - committed)).get()?
            } else {
                0
            };
            for (month, sell) in months.iter_mut().zip(apportion(contracts, fillable.iter().copied())?) {
                month.sell = sell;
            }
            trial = self.try_out(months)?;
        }
        Ok(trial)
    }
}

fn sold(months: &[Month]) -> Result<i128, Overflow> {
    total(months.iter().map(|month| month.sell))
}

fn total(contracts: impl Iterator<Item = i128>) -> Result<i128, Overflow> {
    contracts.map(Wide::of).sum::<Wide>().get()
}
