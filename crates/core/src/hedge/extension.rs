//! What it costs to carry a hedge for days that no listed expiry reaches, at today's books.

use super::measures::{DAY, Period, Ratio};
use crate::{Exchange, Expiry, Fees, Market, Overflow, Price, Revert, Schedule, Side, Timestamp, Usdc, WAD, Wide};

/// Buying back a stack and selling it again on the expiry that has just been listed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Roll {
    pub on: Timestamp,
    pub into: Expiry,
    pub contracts: i128,
}

/// The rolls that take contracts stacked on the last expiry to the months that they hedge.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Rolls {
    pub rolls: Vec<Roll>,
    /// Spread and fees of them all, or `None` if the last expiry has no spread to go by.
    pub cost: Option<Usdc>,
    /// What they gain, or lose if negative, should each new expiry be priced one more step along today's curve.
    pub curve_gain: Option<Usdc>,
}

impl Rolls {
    pub fn estimate(exchange: &Exchange, period: Period, contracts: i128) -> Result<Self, Overflow> {
        let listed: Vec<Expiry> = exchange.open_markets().into_iter().filter_map(Market::expiry).collect();
        let (Some(first), Some(&last)) = (listed.first(), listed.last()) else {
            return Ok(Self { rolls: Vec::new(), cost: None, curve_gain: None });
        };
        let stacked_days = period.days_past_reach_of(last);
        let mut rolls = Vec::new();
        for later in (0..).map(|months| months * Schedule::INTERVAL_SECONDS) {
            let from = last.get().saturating_add(later);
            let contracts =
                (Wide::of(contracts) * period.days_past_reach_of(Expiry::new(from)) / stacked_days.max(1)).get()?;
            if contracts <= 0 {
                break;
            }
            // A new date is listed at the second that the front one expires.
            let on = Timestamp::new(first.get().saturating_add(later));
            rolls.push(Roll { on, into: Expiry::new(from.saturating_add(Schedule::INTERVAL_SECONDS)), contracts });
        }
        let rolled: Wide = rolls.iter().map(|roll| Wide::of(roll.contracts)).sum();
        let mid = |expiry: Expiry| exchange.book(Market::Futures(expiry)).mid();
        let step = listed.iter().rev().nth(1).and_then(|previous| Some(Wide::of(mid(last)?) - mid(*previous)?));
        Ok(Self {
            rolls,
            cost: round_trip(exchange, Market::Futures(last))?.map(|each| (rolled * each).get()).transpose()?,
            curve_gain: step.map(|step| (rolled * step).get()).transpose()?,
        })
    }
}

/// A short in the perpetual, bought back day by day as the production that it hedges is delivered.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct PerpCarry {
    /// Shorts receive it when it is positive.
    pub daily_rate: Ratio,
    /// What the short receives, or pays if negative, should today's rate and mark hold.
    pub funding: Usdc,
    /// What it pays with the rate at its cap throughout.
    pub worst_funding: Usdc,
    /// Half the spread and the fee for buying it all back.
    pub exit_cost: Option<Usdc>,
}

impl PerpCarry {
    /// For `contracts` that hedge the last `days` of the period.
    pub fn estimate(exchange: &Exchange, period: Period, days: u16, contracts: i128) -> Result<Self, Revert> {
        let mark = exchange.mark(Market::Perps)?.high;
        let hedged_days = period.middays().skip(period.days.saturating_sub(days).into());
        let seconds_held: Wide = hedged_days.map(|day| Wide::of(day.seconds_since(exchange.now))).sum();
        let funding_at = |rate: i128| (seconds_held * contracts * mark * rate / days / DAY / WAD).get::<Usdc>();
        // Nothing accrues while a side is empty, which a mid at the mark also gives.
        let rate = exchange.funding.daily_rate(exchange.book(Market::Perps).mid().unwrap_or(mark), mark)?;
        let exit = round_trip(exchange, Market::Perps)?;
        Ok(Self {
            daily_rate: Ratio::between(rate, WAD)?,
            funding: funding_at(rate)?,
            worst_funding: funding_at(exchange.funding.daily_rate(Price::ZERO, mark)?)?.negated(),
            exit_cost: exit.map(|each| (Wide::of(each) * contracts / 2).get()).transpose()?,
        })
    }
}

/// What buying one contract and selling one costs a taker.
fn round_trip(exchange: &Exchange, market: Market) -> Result<Option<Usdc>, Overflow> {
    let book = exchange.book(market);
    let cost = |(bid, ask): (Price, Price)| {
        let fees = Fees::portion((Wide::of(ask) + bid).get()?, exchange.fees(market.venue()).taker_bps)?;
        (Wide::of(ask) - bid + fees).get()
    };
    book.best(Side::Buy).zip(book.best(Side::Sell)).map(cost).transpose()
}
