//! What comes in and goes out in each calendar month, if hashprice follows a forecast.

use std::collections::BTreeMap;

use super::cover::HALF;
use super::forecast::Forecast;
use super::measures::{HashDays, Ratio, apportion, total};
use super::payoff::Short;
use super::period::CalendarMonth;
use super::plan::Plan;
use super::request::Request;
use crate::{Market, Overflow, Price, Usdc, Wide};

/// One calendar month. The deposit and funding are left out.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct CashFlow {
    /// The mean over the month's days of production, if it has any.
    pub hashprice: Option<Price>,
    /// From mining, after the pool's fee.
    pub revenue: Usdc,
    /// Power and fixed costs.
    pub costs: Usdc,
    /// The gain or loss on the shorts that settle in the month, after their fees, with that of the rolls that led to them.
    pub hedge: Usdc,
}

impl CashFlow {
    /// Revenue and the hedge, less costs.
    pub fn net(&self) -> Result<Usdc, Overflow> {
        self.revenue.checked_add(self.hedge)?.checked_sub(self.costs)
    }
}

/// The months in which the fleet mines or a short settles. A site stops on the days when it would run at a loss.
pub fn cash_flow(
    request: &Request,
    plan: &Plan,
    forecast: &Forecast,
) -> Result<BTreeMap<CalendarMonth, CashFlow>, Overflow> {
    let mut flows: BTreeMap<CalendarMonth, CashFlow> = BTreeMap::new();
    let mut daily_prices = forecast.daily(request.period)?.into_iter();
    for (month, mut days) in request.period.by_month() {
        let prices: Vec<Price> = daily_prices.by_ref().take(days.days.into()).collect();
        let flow = flows.entry(month).or_default();
        flow.hashprice = Some((prices.iter().copied().map(Wide::of).sum::<Wide>() / days.days).get()?);
        for run in prices.chunk_by(PartialEq::eq) {
            let Some(&price) = run.first() else { continue };
            let output = request.fleet.output_at(days.take(run.len() as u16), price)?;
            flow.revenue = flow.revenue.checked_add(output.exposure.value(price)?)?;
            flow.costs = flow.costs.checked_add(output.costs()?)?;
            days = days.skip(run.len() as u16);
        }
    }
    for (tranche, short) in plan.tranches.iter().zip(divide_short(plan)?) {
        let flow = flows.entry(CalendarMonth::of(tranche.ends)).or_default();
        // Half a contract fixes half of the price before the halving. The fees that are not halved stay with the miner.
        let price = if tranche.share < Ratio::WHOLE {
            HALF.of(forecast.unhalved_at(tranche.ends)?).get()?
        } else {
            forecast.hashprice_at(tranche.ends)?
        };
        flow.hedge = flow.hedge.checked_add(short.gain_at(price)?)?;
    }
    Ok(flows)
}

/// Each tranche's part of the plan's short, at the price of the market that it is sold in.
fn divide_short(plan: &Plan) -> Result<Vec<Short>, Overflow> {
    let by_market = shorts_by_market(plan)?;
    let (mut values, mut hedged) = (Vec::new(), Vec::new());
    for tranche in &plan.tranches {
        let price = by_market.get(&tranche.market).and_then(|short| short.price()).or(plan.short.price());
        values.push((Wide::of(price.unwrap_or_default()) * tranche.contracts).get::<i128>()?.max(1));
        hedged.push(Ratio::between(HashDays::of_contracts(tranche.contracts)?, tranche.share)?.get());
    }
    let sizes = apportion(plan.short.size.get(), hedged.iter().copied())?;
    let proceeds = apportion(plan.short.proceeds.get(), values.iter().copied())?;
    let part =
        |(size, proceeds)| Short { size: HashDays::new(size), resting: HashDays::ZERO, proceeds: Usdc::new(proceeds) };
    Ok(sizes.into_iter().zip(proceeds).map(part).collect())
}

/// What stands behind each market's tranches. A short that belongs in another market takes its price with it, so the
/// months are the same whether it has been rolled yet or not.
fn shorts_by_market(plan: &Plan) -> Result<BTreeMap<Market, Short>, Overflow> {
    let needed_in = |market: Market| {
        let tranches = plan.tranches.iter().filter(|tranche| tranche.market == market);
        HashDays::of_contracts(total(tranches.map(|tranche| tranche.contracts))?)
    };
    let mut moving = Short::default().with_legs(plan.roll.iter().flat_map(|roll| &roll.legs))?;
    let mut shorts = BTreeMap::new();
    for (&market, held) in &plan.held_in {
        let all = held.with_legs(plan.legs.iter().filter(|leg| leg.order.market == market))?;
        let staying = all.at_most(needed_in(market)?)?;
        if staying.size < all.size {
            moving = moving.plus(all.at_most(all.size.checked_sub(staying.size)?)?)?;
        }
        shorts.insert(market, staying);
    }
    if plan.deferred > HashDays::ZERO && moving.size > HashDays::ZERO {
        // What has yet to be rolled across a halving will be twice the contracts, for the same proceeds.
        let mut missing = Wide::ZERO;
        for (&market, short) in &shorts {
            missing = missing + (Wide::of(needed_in(market)?) - short.size).positive_part();
        }
        moving.size = moving.size.max(missing.get()?);
    }
    for (&market, short) in &mut shorts {
        let missing = needed_in(market)?.checked_sub(short.size)?;
        if missing > HashDays::ZERO {
            *short = short.plus(moving.at_most(missing)?)?;
        }
    }
    Ok(shorts)
}
