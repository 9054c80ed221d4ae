//! One start day: the plan that the core makes on it, and what the days after it did to that plan.

use alloy_primitives::Address;
use hashpower_core::hedge::{self, Period, Plan, Ratio, after_retargets};
use hashpower_core::{
    Contracts, DAY, Exchange, Expiry, Market, Order, OrderId, Overflow, Price, Quantity, Revert, Schedule, Shocks,
    Side, Timestamp, Usdc, Venue, WAD, Wide,
};

use super::Arguments;
use super::bitcoin_leg::{BitcoinSale, LegOutcome};
use crate::daily::Day;

/// The exchange's usual maintenance margin.
pub(super) const MAINTENANCE: Ratio = Ratio::percent(10);
const INITIAL_MARGIN: Ratio = Ratio::percent(15);
/// How a limited depth falls on the first expiries, as the real market's maker spreads its bids.
const DEPTH_SHARES: [Ratio; 3] = [Ratio::percent(51), Ratio::percent(31), Ratio::percent(18)];
const MINER: Address = Address::repeat_byte(1);
const BUYER: Address = Address::repeat_byte(2);

/// What a hedge made on one day came to. With a bitcoin leg, its profits and collateral are those of both accounts.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Outcome {
    /// The hedge is sold at this day's hashprice, and mining starts on the next.
    pub start: Day,
    /// Sold in all.
    pub contracts: i128,
    /// What the period's production is worth at the start day's hashprice.
    pub revenue_at_start: Usdc,
    /// The profit if that hashprice had held.
    pub profit_at_start: Usdc,
    /// From mining alone.
    pub open_profit: Usdc,
    /// With the hedge, which ends on the day that it is liquidated.
    pub hedged_profit: Usdc,
    /// With the hedge, had collateral always been added in time.
    pub topped_up_profit: Usdc,
    /// What the plan advised.
    pub deposit: Usdc,
    /// The least deposit that would have survived.
    pub collateral_needed: Usdc,
    /// The day on which the plan's deposit ran out, if it did.
    pub liquidated_on: Option<Timestamp>,
    /// How often the plan itself said that such a hedge had been liquidated.
    pub estimate: Ratio,
    /// The bitcoin leg's part, if the remainder was sold.
    pub bitcoin: Option<LegOutcome>,
}

/// A short that settles `days` after the start.
#[derive(Debug, Clone, Copy)]
pub(super) struct Short {
    pub days: usize,
    pub contracts: i128,
    pub sold_at: Price,
}

/// The account at the end of one day.
#[derive(Debug, Clone, Copy)]
pub(super) struct DayEnd {
    pub day: Timestamp,
    /// The deposit that is not liquidated on this day.
    pub needed: Usdc,
    /// On what has settled and on what is open.
    pub loss: Usdc,
}

pub(super) fn from_every_day(arguments: &Arguments, days: &[Day]) -> Result<Vec<Outcome>, Revert> {
    let fleet = arguments.request(Timestamp::ZERO).fleet;
    let profit =
        |day: &Day| fleet.output_at(Period { start: day.start, days: 1 }, day.hashprice)?.profit(day.hashprice);
    let daily_profits = days.iter().map(profit).collect::<Result<Vec<_>, _>>()?;
    let mut outcomes = Vec::new();
    for (place, start) in days.iter().enumerate() {
        let later = days.get(place + 1..).unwrap_or_default();
        let Some(mined) = daily_profits.get(place + 1..=place + usize::from(arguments.days)) else { break };
        let open_profit = mined.iter().copied().map(Wide::of).sum::<Wide>().get()?;
        outcomes.extend(Outcome::new(arguments, *start, later, open_profit)?);
    }
    Ok(outcomes)
}

impl Outcome {
    pub(super) fn sold_nothing(&self) -> bool {
        self.contracts == 0 && self.bitcoin.is_none_or(|leg| leg.sold.is_zero())
    }

    /// `None` if the history ends before the last leg settles.
    fn new(arguments: &Arguments, start: Day, later: &[Day], open_profit: Usdc) -> Result<Option<Self>, Revert> {
        let exchange = market(arguments, start)?;
        let request = arguments.request(exchange.now);
        let plan = hedge::plan(&exchange, MINER, &request)?;
        let shorts = shorts(&plan, exchange.now)?;
        let Some(day_ends) = day_ends(&shorts, later)? else { return Ok(None) };
        let deposit = plan.collateral.advised;
        let liquidation = day_ends.iter().find(|end| end.needed > deposit);
        let profit_with = |last: Option<&DayEnd>| open_profit.checked_sub(last.map_or(Usdc::ZERO, |end| end.loss));
        let fatal_price = plan.collateral.liquidation_prices(deposit)?.above;
        let on_hashpower = Self {
            start,
            contracts: plan.sold()?,
            revenue_at_start: plan.output.exposure.value(start.hashprice)?,
            profit_at_start: request.fleet.output_at(request.period, start.hashprice)?.profit(start.hashprice)?,
            open_profit,
            hedged_profit: profit_with(liquidation.or(day_ends.last()))?,
            topped_up_profit: profit_with(day_ends.last())?,
            deposit,
            collateral_needed: most_needed(&day_ends),
            liquidated_on: liquidation.map(|end| end.day),
            estimate: plan.liquidated_in_history(&exchange, fatal_price)?,
            bitcoin: None,
        };
        if arguments.remainder.is_none() {
            return Ok(Some(on_hashpower));
        }
        let mined = later.get(..usize::from(arguments.days)).unwrap_or_default();
        let leg = BitcoinSale { arguments, request: &request, plan: &plan }.follow(start, mined)?;
        Ok(Some(on_hashpower.with(leg)?))
    }

    /// The two accounts share no margin, so each needs its own collateral and is liquidated by itself.
    fn with(self, leg: LegOutcome) -> Result<Self, Overflow> {
        Ok(Self {
            hedged_profit: self.hedged_profit.checked_add(leg.gain)?,
            topped_up_profit: self.topped_up_profit.checked_add(leg.topped_up_gain)?,
            deposit: self.deposit.checked_add(leg.deposit)?,
            collateral_needed: self.collateral_needed.checked_add(leg.collateral_needed)?,
            liquidated_on: self.liquidated_on.into_iter().chain(leg.liquidated_on).min(),
            bitcoin: Some(leg),
            ..self
        })
    }

    /// `amount` as a share of what the production was worth at the start.
    pub(super) fn share(&self, amount: Usdc) -> Result<Ratio, Overflow> {
        Ratio::between(amount, self.revenue_at_start.max(Usdc::new(1)))
    }

    /// How far `profit` lies from what the start day promised, in the same measure.
    pub(super) fn surprise(&self, profit: Usdc) -> Result<Ratio, Overflow> {
        self.share(profit.checked_sub(self.profit_at_start)?)
    }
}

/// The exchange at the end of `day`, with an expiry for every month of the period and the bids that were asked for.
fn market(arguments: &Arguments, day: Day) -> Result<Exchange, Revert> {
    let now = Timestamp::new(day.start.get() + DAY);
    let mut exchange = Exchange::new(Contracts::TESTNET, now);
    let first = Expiry::new(now.get() + u64::from(arguments.first_expiry) * DAY);
    let count = (arguments.days / u16::from(Schedule::INTERVAL_DAYS) + 2).try_into().unwrap_or(u8::MAX);
    exchange.schedule = Schedule::Grid { first, count };
    exchange.shocks = Shocks { initial: INITIAL_MARGIN.of(WAD).get()?, maintenance: MAINTENANCE.of(WAD).get()? };
    let mut exchange = exchange.at_index(day.hashprice.nearest_tick())?;
    let mut shares = DEPTH_SHARES.into_iter();
    for (number, expiry) in (1..).zip(exchange.expiries()) {
        let quantity: Quantity = match arguments.limited_depth() {
            Some(depth) => shares.next().unwrap_or_default().of(depth).get()?,
            None => Venue::Futures.max_quantity(),
        };
        if quantity.is_zero() {
            continue;
        }
        let market = Market::Futures(expiry);
        let price = forward_price(exchange.index()?, arguments.discount, expiry.get() - now.get())?;
        let id = OrderId::numbered(number);
        exchange.load_order(Order { id, owner: BUYER, market, price, quantity })?;
        // An ask at the same price puts the mid on the bid.
        exchange.load_price(market, Side::Sell, price);
    }
    Ok(exchange)
}

/// The discount compounds over whole months, and is in proportion for the part of one.
fn forward_price(index: Price, discount: Ratio, seconds: u64) -> Result<Price, Overflow> {
    let as_growth = |discount: Ratio| Ratio::between(discount, Ratio::WHOLE.checked_sub(discount)?);
    let part: Ratio =
        (Wide::of(discount) * (seconds % Schedule::INTERVAL_SECONDS) / Schedule::INTERVAL_SECONDS).get()?;
    let after_months = after_retargets(index, as_growth(discount)?, seconds / Schedule::INTERVAL_SECONDS)?;
    Ok(after_retargets(after_months, as_growth(part)?, 1)?.nearest_tick().clamp(Price::TICK, Price::MAX))
}

fn shorts(plan: &Plan, now: Timestamp) -> Result<Vec<Short>, Overflow> {
    let short = |leg: &hedge::Leg| {
        let expiry = leg.order.market.expiry().map_or(0, Expiry::get);
        let days = (expiry.saturating_sub(now.get()) / DAY) as usize;
        Ok(Short { days, contracts: leg.contracts, sold_at: leg.average_price()? })
    };
    plan.legs.iter().map(short).collect()
}

/// Each of the `later` days until the last short settles, or `None` if they end first. The shorts are in order.
///
/// This is the margin engine's rule for an account that is only short, which is far quicker to run by itself.
pub(super) fn day_ends(shorts: &[Short], later: &[Day]) -> Result<Option<Vec<DayEnd>>, Overflow> {
    let Some(days) = later.get(..shorts.last().map_or(0, |short| short.days)) else { return Ok(None) };
    let mut open_contracts: Wide = shorts.iter().map(|short| Wide::of(short.contracts)).sum();
    let mut open_proceeds: Wide = shorts.iter().map(|short| Wide::of(short.sold_at) * short.contracts).sum();
    let mut settled_loss = Wide::ZERO;
    let mut unsettled = shorts.iter().peekable();
    let mut day_ends = Vec::with_capacity(days.len());
    for (elapsed, day) in (1..).zip(days) {
        let price = day.hashprice.nearest_tick();
        let notional = open_contracts * price;
        let open_loss = notional - open_proceeds;
        day_ends.push(DayEnd {
            day: day.start,
            needed: (settled_loss + open_loss.positive_part() + MAINTENANCE.of(notional)).get()?,
            loss: (settled_loss + open_loss).get()?,
        });
        if let Some(short) = unsettled.next_if(|short| short.days == elapsed) {
            settled_loss = settled_loss + (Wide::of(price) - short.sold_at) * short.contracts;
            open_contracts = open_contracts - short.contracts;
            open_proceeds = open_proceeds - Wide::of(short.sold_at) * short.contracts;
        }
    }
    Ok(Some(day_ends))
}

pub(super) fn most_needed(day_ends: &[DayEnd]) -> Usdc {
    day_ends.iter().map(|end| end.needed).max().unwrap_or_default()
}
