//! What it costs to carry a hedge for days that no listed expiry reaches, if the books stay as they are today.

use alloy_primitives::Address;

use super::leg::Quote;
use super::measures::Ratio;
use super::period::Period;
use super::request::Request;
use super::tranche::Tranche;
use crate::{DAY, Exchange, Expiry, Intent, Market, Price, Revert, Schedule, Side, Timestamp, Usdc, WAD, Wide};

/// Buying back a stack and selling it again on the expiry that has just been listed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct LaterRoll {
    /// When that expiry is listed.
    pub on: Timestamp,
    /// That expiry.
    pub into: Expiry,
    /// What is still stacked then.
    pub contracts: i128,
}

/// The rolls that take contracts stacked on the last expiry to the months that they hedge.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct LaterRolls {
    /// Earliest first.
    pub rolls: Vec<LaterRoll>,
    /// How much of the first roll the last expiry's book would take at once.
    pub at_once: i128,
    /// Spread and fees of them all, through that book's depth, or `None` if a side of it is empty.
    pub cost: Option<Usdc>,
    /// What they gain, or lose if negative, should each new expiry be priced one more step along today's curve.
    pub curve_gain: Option<Usdc>,
}

impl LaterRolls {
    /// For a stack that hedges `days`, in PH/s-days, of the request's production past the last expiry.
    pub fn estimate(exchange: &Exchange, wallet: Address, request: &Request, days: i128) -> Result<Self, Revert> {
        let listed: Vec<Expiry> = exchange.open_markets().into_iter().filter_map(Market::expiry).collect();
        let (Some(first), Some(&last)) = (listed.first(), listed.last()) else { return Ok(Self::default()) };
        let fleet = request.fleet.running_at(exchange.index()?)?;
        let mined_past = |expiry| fleet.exposure(request.period.past_reach_of(expiry)).map(|mined| mined.get());
        let stacked = mined_past(last)?.max(1);
        let cover = request.cover(exchange)?;
        let mut rolls = Vec::new();
        for later in (0..).map(|months| months * Schedule::INTERVAL_SECONDS) {
            let from = last.get().saturating_add(later);
            let (held_in, rest) = (Expiry::new(from), request.period.past_reach_of(Expiry::new(from)));
            let rate = cover.rate(Market::Futures(held_in), None, rest, |days| fleet.exposure(days))?;
            let contracts = rate.whole_contracts_for((Wide::of(days) * mined_past(held_in)? / stacked).get()?);
            if contracts <= 0 {
                break;
            }
            // A new date is listed at the second that the front one expires.
            let on = Timestamp::new(first.get().saturating_add(later));
            rolls.push(LaterRoll { on, into: Expiry::new(from.saturating_add(Schedule::INTERVAL_SECONDS)), contracts });
        }

        let mut at_once = rolls.first().map_or(days, |roll| roll.contracts);
        let mut cost = Some(Wide::ZERO);
        for side in Side::BOTH {
            let quote = Quote::read(exchange, wallet, Market::Futures(last), side, request.slippage_bps)?;
            at_once = at_once.min(quote.depth);
            for roll in &rolls {
                cost = cost.zip(quote.cost_of_taking(exchange, roll.contracts)?).map(|(sum, more)| sum + more);
            }
        }
        let rolled: Wide = rolls.iter().map(|roll| Wide::of(roll.contracts)).sum();
        let mid = |expiry: Expiry| exchange.book(Market::Futures(expiry)).mid();
        let step = listed.iter().rev().nth(1).and_then(|previous| Some(Wide::of(mid(last)?) - mid(*previous)?));
        Ok(Self {
            rolls,
            at_once,
            cost: cost.map(Wide::get).transpose()?,
            curve_gain: step.map(|step| (rolled * step).get()).transpose()?,
        })
    }
}

/// The funding of a short in the perpetual, over the time that it will be held.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct PerpFunding {
    /// Shorts receive it when it is positive.
    pub daily_rate: Ratio,
    /// What the short receives, or pays if negative, should today's rate and mark hold.
    pub at_todays_rate: Usdc,
    /// What it pays with the rate at its cap throughout.
    pub worst: Usdc,
}

impl PerpFunding {
    /// For those of `tranches` that are in the perpetual.
    pub fn of_tranches(exchange: &Exchange, tranches: &[Tranche]) -> Result<Self, Revert> {
        Self::after_sale(exchange, tranches, None)
    }

    /// As [`Self::of_tranches`], should the price stay as low as a `sale` takes it. In a thin book, the sale itself is
    /// what makes shorts pay.
    pub(super) fn after_sale(exchange: &Exchange, tranches: &[Tranche], sale: Option<Intent>) -> Result<Self, Revert> {
        let last_fill = sale.and_then(|sale| exchange.walk(sale.market, sale.price, sale.quantity).last());
        let held = |tranche: &Tranche| Wide::of(tranche.contracts) * tranche.ends.seconds_since(exchange.now);
        let contract_seconds = tranches.iter().filter(|tranche| tranche.market == Market::Perps).map(held).sum();
        Self::over(exchange, contract_seconds, last_fill.map(|(bid, _)| bid.price))
    }

    fn over(exchange: &Exchange, contract_seconds: Wide, sold_down_to: Option<Price>) -> Result<Self, Revert> {
        let mark = exchange.mark(Market::Perps)?.high;
        let funding_at = |rate: i128| (contract_seconds * mark * rate / DAY / WAD).get::<Usdc>();
        // Nothing accrues while a side is empty, which a mid at the mark also gives.
        let mid = exchange.book(Market::Perps).mid().unwrap_or(mark);
        let rate = exchange.funding.daily_rate(sold_down_to.map_or(mid, |price| price.min(mid)), mark)?;
        Ok(Self {
            daily_rate: Ratio::between(rate, WAD)?,
            at_todays_rate: funding_at(rate)?,
            worst: funding_at(exchange.funding.daily_rate(Price::ZERO, mark)?)?.negated(),
        })
    }
}

/// A short in the perpetual, bought back day by day as the production that it hedges is delivered.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct PerpCarry {
    /// Until it is all bought back.
    pub funding: PerpFunding,
    /// Spread and fees for buying it back a day's worth at a time, or `None` if nothing is offered.
    pub exit_cost: Option<Usdc>,
}

impl PerpCarry {
    /// For `contracts` that hedge `days`, which have at least one day.
    pub fn estimate(
        exchange: &Exchange,
        wallet: Address,
        request: &Request,
        days: Period,
        contracts: i128,
    ) -> Result<Self, Revert> {
        let fleet = request.fleet.running_at(exchange.index()?)?;
        let mut mined = Wide::ZERO;
        let mut mined_seconds = Wide::ZERO;
        for (_, part) in days.by_month() {
            let exposure = fleet.exposure(part)?;
            mined = mined + exposure;
            mined_seconds = mined_seconds + Wide::of(exposure) * part.middle().seconds_since(exchange.now);
        }
        let mined = mined.get::<i128>()?.max(1);

        let each_day = Wide::of(contracts).div_ceil(days.days).get::<i128>()?.max(1);
        let asks = Quote::read(exchange, wallet, Market::Perps, Side::Buy, request.slippage_bps)?;
        let daily_cost = asks.cost_of_taking(exchange, each_day)?;
        Ok(Self {
            funding: PerpFunding::over(exchange, mined_seconds / mined * contracts, None)?,
            exit_cost: daily_cost.map(|cost| (Wide::of(cost) * contracts / each_day).get()).transpose()?,
        })
    }
}
