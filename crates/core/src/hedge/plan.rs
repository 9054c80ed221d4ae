//! A hedge from start to finish: what to sell, what stays open, and what it risks.

use std::collections::BTreeMap;

use alloy_primitives::Address;

use super::collateral::Collateral;
use super::fleet::Output;
use super::history;
use super::leg::{Leg, Quote};
use super::measures::{HashDays, Ratio, total};
use super::payoff::Short;
use super::request::{Request, Target};
use super::roll::Roll;
use super::sizing::{OutOfReach, Sizer, Trial};
use super::strip::Month;
use super::tranche::Tranche;
use crate::{Exchange, Market, Overflow, Price, Revert, Usdc, WAD};

/// The part of the target that stays open. Each cause is in whole contracts, and the rest of `total` is rounding.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Uncovered {
    /// For every cause.
    pub total: HashDays,
    /// No expiry is listed for those days.
    pub calendar: i128,
    /// The bids within the slippage take no more.
    pub depth: i128,
    /// One transaction cannot trade with so many resting orders.
    pub gas: i128,
    /// The collateral would be over the budget.
    pub budget: i128,
}

impl Uncovered {
    /// The contracts of every cause.
    pub fn contracts(&self) -> Result<i128, Overflow> {
        total([self.calendar, self.depth, self.gas, self.budget])
    }
}

/// The orders that bring a wallet's hedge to its target, as far as they can.
#[derive(Debug, Clone)]
pub struct Plan {
    /// Of the whole fleet, with every site running.
    pub output: Output,
    /// Of the sites that run at today's hashprice, with the fixed costs of them all. Only this is hedged.
    pub running: Output,
    /// What was asked for, within the exposure of `running`.
    pub target: HashDays,
    /// Set if even the whole exposure does not fix the costs or the floor.
    pub out_of_reach: Option<OutOfReach>,
    /// What the wallet has sold for this period already, less its longs, with what its rolls gained or lost.
    pub held: Short,
    /// Those longs, each as a positive size.
    pub longs: Vec<(Market, HashDays)>,
    /// The contracts that it is short in expiries that hedge other days, and that were not counted.
    pub held_for_other_days: i128,
    /// The whole contracts that it is short in the perpetual beyond what the target needs.
    pub spare_perps: i128,
    /// `held`, the roll and the legs together.
    pub short: Short,
    /// How much more production that hedges than it has contracts, since days after a halving need only half of one.
    pub deferred: HashDays,
    /// Whether `held` has a short whose past rolls are unknown. `short` then lacks what they gained or lost.
    pub lacks_history: bool,
    /// Whether the target is in dollars and could not be sized for that reason. `target` is then what is held.
    pub is_unsized: bool,
    /// `short` by the days that it hedges.
    pub months: Vec<Month>,
    /// `short` by how long it is held.
    pub tranches: Vec<Tranche>,
    /// Of each book that the plan wanted to sell into.
    pub quotes: Vec<Quote>,
    /// The whole contracts that the perpetual's bids would still take after the legs.
    pub perp_depth_left: i128,
    /// What the days past the last expiry are sold at on average, if the bids take them all.
    pub tail_price: Option<Price>,
    /// The roll that is due, which is traded before the legs.
    pub roll: Option<Roll>,
    /// The sales: futures by date, then the perpetual.
    pub legs: Vec<Leg>,
    /// What they leave open.
    pub uncovered: Uncovered,
    /// For the whole account, after the roll and the legs.
    pub collateral: Collateral,
    /// `held`, by market.
    pub(super) held_in: BTreeMap<Market, Short>,
    /// The part of `held`'s proceeds that past rolls have paid into the balance.
    realized: Usdc,
    at_risk: Vec<history::Held>,
}

/// Plans a hedge that, with what the wallet holds, comes to the target. The wallet's balance plays no part.
pub fn plan(exchange: &Exchange, wallet: Address, request: &Request) -> Result<Plan, Revert> {
    let output = request.fleet.output(request.period)?;
    // A short with no mining behind it would be a bet on a fall.
    let request = &Request { fleet: request.fleet.running_at(exchange.index()?)?, ..request.clone() };
    let running = request.fleet.output(request.period)?;
    let sizer = Sizer::new(exchange, wallet, request)?;
    let is_unsized = sizer.strip.lacks_history && matches!(request.target, Target::Costs | Target::Floor(_));
    let reachable = match request.target {
        _ if is_unsized => {
            let held = sizer.strip.held.stretched(sizer.strip.spread(running.exposure.floor())?.deferred.total()?)?;
            Ok(held.size.min(running.exposure).max(HashDays::ZERO))
        }
        Target::Share(share) => Ok(share.of(running.exposure).get()?),
        Target::Size(size) => Ok(size.min(running.exposure)),
        Target::Costs => sizer.least_that_fixes(running.costs()?, running.exposure)?,
        Target::Floor(revenue) => sizer.least_that_fixes(revenue, running.exposure)?,
    };
    let target = reachable.unwrap_or(running.exposure);

    let draft = sizer.draft(target.floor())?;
    let (listed, unlisted): (Vec<&Month>, Vec<_>) =
        draft.spread.months.iter().partition(|month| sizer.market_for(month).is_some());
    let calendar = total(unlisted.iter().map(|month| month.uncovered()))?;
    let depth = total(listed.iter().map(|month| month.contracts_uncovered()))?;
    let wants = |month: &&Month, market| {
        (month.contracts_needed() > 0 && sizer.market_for(month) == Some(market))
            || (month.sell_perp > 0 && market == Market::Perps)
    };
    let is_wanted = |quote: &Quote| listed.iter().any(|month| wants(month, quote.market));
    let quotes = sizer.quotes.values().copied().filter(is_wanted).collect();

    let within_depth = draft.sold()?;
    let draft = sizer.fit_gas(draft)?;
    let within_gas = draft.sold()?;
    let (draft, Trial { legs, tranches, at_risk, collateral }) = sizer.fit_budget(draft)?;
    let short = sizer.short(&draft, &legs)?;
    let uncovered = Uncovered {
        total: target.checked_sub(short.size)?.max(HashDays::ZERO),
        calendar,
        depth,
        gas: within_depth - within_gas,
        budget: within_gas - draft.sold()?,
    };
    let perp_depth = sizer.quotes.get(&Market::Perps).map_or(0, |quote| quote.depth);
    let perp_sold = legs.iter().find(|leg| leg.order.market == Market::Perps).map_or(0, |leg| leg.contracts);
    let spare_perps = draft.spread.spare.iter().filter(|spare| spare.market == Market::Perps);
    Ok(Plan {
        output,
        running,
        target,
        tail_price: sizer.tail_price(&draft)?,
        deferred: sizer.deferred(&draft)?.total()?,
        out_of_reach: reachable.err(),
        held: sizer.strip.held.stretched(draft.spread.deferred.total()?)?,
        longs: sizer.strip.longs,
        held_for_other_days: total(sizer.strip.uncounted.iter().map(|holding| holding.contracts))?,
        spare_perps: total(spare_perps.map(|spare| spare.contracts))?,
        short,
        lacks_history: sizer.strip.lacks_history,
        is_unsized,
        held_in: sizer.strip.held_in,
        realized: sizer.strip.realized,
        months: draft.spread.months,
        tranches,
        quotes,
        perp_depth_left: (perp_depth - perp_sold).max(0),
        roll: draft.roll,
        legs,
        uncovered,
        collateral,
        at_risk,
    })
}

impl Plan {
    /// The hedge's average price, unless it has none or its past rolls are unknown.
    pub fn locked_price(&self) -> Option<Price> {
        self.short.price().filter(|_| !self.lacks_history)
    }

    /// What the exchange has yet to pay if the hedge settles at `hashprice`. Past rolls have been paid already.
    pub fn gain_to_come(&self, hashprice: Price) -> Result<Usdc, Overflow> {
        self.short.gain_at(hashprice)?.checked_sub(self.realized)
    }

    /// The target as a share of what the running machines mine.
    pub fn share(&self) -> Result<Ratio, Overflow> {
        Ratio::between(self.target, self.running.exposure.max(HashDays::new(1)))
    }

    /// The contracts that the legs sell, whether at once or by resting.
    pub fn sold(&self) -> Result<i128, Overflow> {
        total(self.legs.iter().map(|leg| leg.contracts))
    }

    /// The contracts that the bids take at once.
    pub fn sold_now(&self) -> Result<i128, Overflow> {
        total(self.legs.iter().map(Leg::taken_now).collect::<Result<Vec<_>, _>>()?)
    }

    /// Estimates the share of past start days from which the account would have been liquidated by a rise, given the
    /// price above the index that liquidates it today. See [`history::liquidated_share`].
    pub fn liquidated_in_history(&self, exchange: &Exchange, liquidation: Option<Price>) -> Result<Ratio, Revert> {
        let Some(liquidation) = liquidation else { return Ok(Ratio::ZERO) };
        let maintenance = Ratio::between(exchange.shocks.maintenance, WAD)?;
        Ok(history::liquidated_share(&self.at_risk, Ratio::change(exchange.index()?, liquidation)?, maintenance)?)
    }
}
