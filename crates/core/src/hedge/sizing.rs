//! Sizing a hedge: to its target, to the books' depth, to one transaction's gas, then to the budget.

use std::collections::BTreeMap;

use alloy_primitives::Address;

use super::collateral::{Collateral, collateral_for};
use super::cover::{Deferred, Drawn, HALF};
use super::extension::PerpFunding;
use super::history;
use super::leg::{Leg, Quote, fits_in_gas};
use super::measures::{HashDays, Ratio, apportion, total};
use super::payoff::Short;
use super::request::{Extension, Request};
use super::roll::Roll;
use super::strip::{Month, Spread, Strip, market_for};
use super::tranche::{Tranche, holding_times};
use crate::compact::CollectTree;
use crate::search::last_passing;
use crate::{Exchange, Market, Overflow, Price, Revert, Side, TimeInForce, Usdc, Venue, Wide};

/// Why no hedge fixes the costs or the floor.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum OutOfReach {
    /// All of the production is worth less at today's prices.
    Prices,
    /// It is worth enough, but the part that is still needed is less than one contract.
    WholeContracts,
}

pub(super) struct Sizer<'a> {
    exchange: &'a Exchange,
    wallet: Address,
    request: &'a Request,
    pub strip: Strip<'a>,
    /// The bids of every open market.
    pub quotes: BTreeMap<Market, Quote>,
}

/// A hedge while its size is being settled.
#[derive(Debug, Clone)]
pub(super) struct Draft {
    pub spread: Spread,
    pub roll: Option<Roll>,
}

/// A draft, priced and run.
pub(super) struct Trial {
    pub legs: Vec<Leg>,
    pub tranches: Vec<Tranche>,
    /// The tranches, and the wallet's shorts for other days.
    pub at_risk: Vec<history::Held>,
    pub collateral: Collateral,
}

impl Draft {
    pub fn sold(&self) -> Result<i128, Overflow> {
        total(self.spread.months.iter().map(Month::sold))
    }

    fn rolled_into(&self, market: Market) -> i128 {
        self.roll.as_ref().map_or(0, |roll| roll.sold_in(market))
    }
}

impl<'a> Sizer<'a> {
    pub fn new(exchange: &'a Exchange, wallet: Address, request: &'a Request) -> Result<Self, Revert> {
        let quote =
            |market| Quote::read(exchange, wallet, market, Side::Sell, request.slippage_bps).map(|it| (market, it));
        let quotes = exchange.open_markets().into_iter().map(quote).try_collect_tree()?;
        Ok(Self { exchange, wallet, request, strip: Strip::new(exchange, wallet, request)?, quotes })
    }

    pub fn market_for(&self, month: &Month) -> Option<Market> {
        market_for(month.expiry, self.request.extension, self.strip.last_expiry)
    }

    /// The smallest hedge within the exposure that fixes `revenue` after fees, and after the roll that is due.
    pub fn least_that_fixes(&self, revenue: Usdc, exposure: HashDays) -> Result<Result<HashDays, OutOfReach>, Revert> {
        let is_enough =
            |contracts| Ok::<_, Revert>(self.revenue_fixed_by(HashDays::of_contracts(contracts)?)? >= revenue);
        if is_enough(exposure.floor())? {
            return Ok(Ok(HashDays::of_contracts(last_passing(exposure.floor(), -1, is_enough)?)?));
        }
        let would_cover = self.revenue_fixed_by(exposure)? >= revenue;
        Ok(Err(if would_cover { OutOfReach::WholeContracts } else { OutOfReach::Prices }))
    }

    /// What cannot be sold yet is valued at the index, so that the months in reach are not oversold to make up for it.
    fn revenue_fixed_by(&self, size: HashDays) -> Result<Usdc, Revert> {
        let draft = self.draft(size.floor())?;
        let short = self.short(&draft, &self.legs(&draft)?)?.at_most(size)?;
        // What is left of a day or two after a halving is less than a contract, and will never be sold.
        let odd = draft.spread.months.iter().filter(|month| month.contracts_uncovered() == 0).map(Month::uncovered);
        let deferred = self.deferred(&draft)?.total()?;
        let odd = Wide::of(HashDays::of_contracts(total(odd.chain([deferred.ceil()]))?)?) - deferred;
        let unsold: HashDays = (Wide::of(size) - short.size - odd).positive_part().get()?;
        let at_todays_level: HashDays =
            (Wide::of(unsold) - HALF.of(self.unsold_after_halving(&draft)?.min(unsold))).get()?;
        Ok(at_todays_level.value(self.exchange.index()?)?.checked_add(short.proceeds)?)
    }

    /// Of the production that the draft leaves open, what will be mined at half the index.
    fn unsold_after_halving(&self, draft: &Draft) -> Result<HashDays, Overflow> {
        let Some(halving) = self.request.halving else { return Ok(HashDays::ZERO) };
        let mut unsold = Wide::ZERO;
        for month in draft.spread.months.iter().filter(|month| month.exposure > HashDays::ZERO) {
            let later = self.request.fleet.exposure(month.period.after(halving.at))?;
            unsold = unsold + Wide::of(HashDays::of_contracts(month.uncovered())?) * later / month.exposure;
        }
        unsold.get()
    }

    /// What the wallet holds, the roll and `legs` together, by the production that they hedge.
    pub fn short(&self, draft: &Draft, legs: &[Leg]) -> Result<Short, Overflow> {
        let roll_legs = draft.roll.iter().flat_map(|roll| &roll.legs);
        self.strip.held.with_legs(roll_legs.chain(legs))?.stretched(self.deferred(draft)?.total()?)
    }

    /// Once the draft is traded.
    pub fn deferred(&self, draft: &Draft) -> Result<Deferred, Overflow> {
        let mut deferred = draft.spread.deferred;
        let grown = HashDays::of_contracts(draft.roll.as_ref().map_or(Ok(0), Roll::growth)?)?;
        deferred.in_futures = (Wide::of(deferred.in_futures) - grown).positive_part().get()?;
        for month in &draft.spread.months {
            let own = self.market_for(month).map(|market| (market, month.rate, month.sell));
            for (market, rate, contracts) in own.into_iter().chain([(Market::Perps, month.perp_rate, month.sell_perp)])
            {
                let contracts = HashDays::of_contracts(contracts)?;
                deferred.add(market, Drawn { contracts, production: rate.production_of(contracts)? })?;
            }
        }
        Ok(deferred)
    }

    /// A hedge of `contracts` in all: the roll that is due, and what the books then take.
    pub fn draft(&self, contracts: i128) -> Result<Draft, Revert> {
        let spread = self.strip.spread(contracts)?;
        let roll = Roll::due(self.exchange, self.wallet, &spread.moves, self.request.slippage_bps)?;
        let mut draft = Draft { spread, roll };
        self.sell_into_books(&mut draft);
        Ok(draft)
    }

    fn sell_into_books(&self, draft: &mut Draft) {
        let rests = self.request.time_in_force == TimeInForce::Gtc;
        let left_by_roll = |(market, quote): (&Market, &Quote)| (*market, quote.depth - draft.rolled_into(*market));
        let mut depths: BTreeMap<Market, i128> = self.quotes.iter().map(left_by_roll).collect_tree();
        let mut take = |market: Option<Market>, wanted: i128| match market.and_then(|market| depths.get_mut(&market)) {
            None => 0,
            Some(_) if rests => wanted,
            Some(depth) => {
                let taken = wanted.min(*depth);
                *depth -= taken;
                taken
            }
        };
        for month in &mut draft.spread.months {
            month.sell = take(self.market_for(month), month.contracts_needed());
        }
        // The last months first, as a short in the perpetual is counted when the wallet plans again.
        if self.request.extension == Some(Extension::Perp) {
            for month in draft.spread.months.iter_mut().rev() {
                month.sell_perp = take(Some(Market::Perps), month.perp_rate.whole_contracts_for(month.uncovered()));
            }
        }
    }

    /// Shrinks each venue's sales in proportion until they fit in one transaction.
    pub fn fit_gas(&self, mut draft: Draft) -> Result<Draft, Overflow> {
        for venue in Venue::ALL {
            let fits = |draft: &Draft| Ok(fits_in_gas(self.exchange, self.wallet, venue, &self.legs(draft)?));
            if !fits(&draft)? {
                let is_shrunk = |market: Market| market.venue() == venue;
                let sold =
                    total(self.sales(&mut draft).filter(|(market, _)| is_shrunk(*market)).map(|(_, size)| *size))?;
                let largest = last_passing(0, sold, |contracts| fits(&self.shrunk(&draft, contracts, is_shrunk)?))?;
                draft = self.shrunk(&draft, largest, is_shrunk)?;
            }
        }
        Ok(draft)
    }

    /// Shrinks every sale in proportion until the advised collateral is within the budget.
    pub fn fit_budget(&self, whole: Draft) -> Result<(Draft, Trial), Revert> {
        let mut trial = self.try_out(&whole)?;
        let Some(budget) = self.request.budget.filter(|budget| *budget < trial.collateral.advised) else {
            return Ok((whole, trial));
        };
        let committed = self.try_out(&self.shrunk(&whole, 0, |_| true)?)?.collateral.advised;
        let mut draft = whole.clone();
        // Collateral is close to linear in size, so scaling lands in a step or two where bisection would take twenty.
        while draft.sold()? > 0 && trial.collateral.advised > budget {
            let free = Wide::of(budget) - committed;
            let used = Wide::of(trial.collateral.advised) - committed;
            let contracts = if committed < budget { (free * draft.sold()? / used).get()? } else { 0 };
            draft = self.shrunk(&whole, contracts, |_| true)?;
            trial = self.try_out(&draft)?;
        }
        Ok((draft, trial))
    }

    /// Each of the draft's sales, with its market.
    fn sales<'d>(&'d self, draft: &'d mut Draft) -> impl Iterator<Item = (Market, &'d mut i128)> {
        draft.spread.months.iter_mut().flat_map(|month| {
            let own = self.market_for(month).map(|market| (market, &mut month.sell));
            own.into_iter().chain([(Market::Perps, &mut month.sell_perp)])
        })
    }

    /// The draft with its sales in some markets cut in proportion, to `contracts` in all.
    fn shrunk(&self, draft: &Draft, contracts: i128, is_shrunk: impl Fn(Market) -> bool) -> Result<Draft, Overflow> {
        let mut shrunk = draft.clone();
        let sizes: Vec<_> =
            self.sales(&mut shrunk).filter(|(market, _)| is_shrunk(*market)).map(|(_, size)| size).collect();
        let shares = apportion(contracts, sizes.iter().map(|size| **size))?;
        sizes.into_iter().zip(shares).for_each(|(size, share)| *size = share);
        Ok(shrunk)
    }

    fn legs(&self, draft: &Draft) -> Result<Vec<Leg>, Overflow> {
        let mut legs = Vec::new();
        for (market, quote) in &self.quotes {
            let sold_here = |month: &Month| match *market {
                own if self.market_for(month) == Some(own) => month.sell,
                Market::Perps => month.sell_perp,
                Market::Futures(_) => 0,
            };
            let contracts = total(draft.spread.months.iter().map(sold_here))?;
            if contracts > 0 {
                let rolled = draft.rolled_into(*market);
                legs.push(Leg::price(self.exchange, quote, rolled, contracts, self.request.time_in_force)?);
            }
        }
        Ok(legs)
    }

    /// The average price for the days past the last expiry, which are sold behind whatever else shares their book.
    /// There is none unless the bids take them all.
    pub fn tail_price(&self, draft: &Draft) -> Result<Option<Price>, Overflow> {
        let Some((tail, earlier)) = draft.spread.months.split_last() else { return Ok(None) };
        let quote = self.market_for(tail).and_then(|market| self.quotes.get(&market));
        let Some(quote) = quote.filter(|_| tail.expiry.is_none() && tail.sell > 0) else { return Ok(None) };
        let ahead = earlier.iter().filter(|month| self.market_for(month) == Some(quote.market)).map(|month| month.sell);
        let ahead = total(ahead.chain([draft.rolled_into(quote.market)]))?;
        let leg = Leg::price(self.exchange, quote, ahead, tail.sell, self.request.time_in_force)?;
        leg.resting.is_zero().then(|| leg.average_price()).transpose()
    }

    fn tranches(&self, draft: &Draft) -> Result<Vec<Tranche>, Overflow> {
        let end = self.request.period.end();
        let mut tranches: Vec<_> = draft.spread.spare.iter().map(|spare| Tranche::of_holding(*spare, end)).collect();
        for month in &draft.spread.months {
            tranches.extend(Tranche::of_month(month, self.request, &self.strip)?);
        }
        tranches.retain(|tranche| tranche.contracts > 0);
        Ok(tranches)
    }

    fn try_out(&self, draft: &Draft) -> Result<Trial, Revert> {
        let period = self.request.period;
        let tranches = self.tranches(draft)?;
        let uncounted: Vec<_> =
            self.strip.uncounted.iter().map(|other| Tranche::of_holding(*other, period.end())).collect();
        let at_risk = holding_times(tranches.iter().chain(&uncounted), self.exchange.now);
        let rise = match self.request.rise {
            Some(rise) => rise,
            // With nothing sold, this is the rise that a hedge of the period would have to survive.
            None if at_risk.is_empty() => history::rise_to_survive(&[history::Held {
                contracts: 1,
                seconds: period.middle().seconds_since(self.exchange.now),
            }])?,
            None => history::rise_to_survive(&at_risk)?,
        };

        let legs = self.legs(draft)?;
        let roll_legs = draft.roll.iter().flat_map(|roll| &roll.legs);
        let orders: Vec<_> = roll_legs.chain(&legs).map(|leg| leg.order).collect();
        let collateral = collateral_for(self.exchange, self.wallet, &orders, rise)?;
        let reserve = self.reserve(draft, &tranches, &legs, rise)?;
        let collateral = if reserve.is_zero() { collateral } else { collateral.with_reserve(reserve)? };
        Ok(Trial { legs, tranches, at_risk, collateral })
    }

    /// Funding and what a halving takes for a while, which both grow with hashprice. Funding that would be received is not counted on.
    fn reserve(&self, draft: &Draft, tranches: &[Tranche], legs: &[Leg], rise: Ratio) -> Result<Usdc, Revert> {
        let sale = legs.iter().map(|leg| leg.order).find(|order| order.market == Market::Perps);
        let funding = if tranches.iter().any(|tranche| tranche.market == Market::Perps) {
            PerpFunding::after_sale(self.exchange, tranches, sale)?.at_todays_rate
        } else {
            Usdc::ZERO
        };
        let halving = self.deferred(draft)?.reserve(self.exchange)?;
        let at_todays_price = Wide::of(funding.negated()).positive_part() + halving;
        Ok((at_todays_price + rise.of(at_todays_price)).get()?)
    }
}
