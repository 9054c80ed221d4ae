//! Each market's price against the hashprice that Bitcoin's rules imply.

use hashpower_core::hedge::{Bitcoin, Forecast, Ratio};
use hashpower_core::search::last_passing;
use hashpower_core::{BPS, DAY, Expiry, Overflow, Price, Timestamp, Usdc, Wide};
use schemars::JsonSchema;
use serde::Serialize;

use super::percent::Percent;
use crate::Context;
use crate::read::Quote;
use crate::tools::market::funding::Rate;

/// The perpetual has no expiry, so its carry is given for as long as lies between two futures.
const CARRY_DAYS: u64 = 30;
/// Past this a second halving could come, which a forecast does not know.
const HORIZON_SECONDS: u64 = 3 * 365 * DAY;
/// The range in which the break-even growth is sought.
const LEAST_GROWTH_BPS: i128 = -5_000;
const MOST_GROWTH_BPS: i128 = 10_000;

/// Today's index and Bitcoin's state, from which a later hashprice follows.
#[derive(Clone, Copy, Debug)]
pub(super) struct Baseline<'a> {
    pub(super) now: Timestamp,
    pub(super) index: Price,
    pub(super) bitcoin: &'a Bitcoin,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct ExpiryRow {
    pub(super) expiration_at: Expiry,
    pub(super) bid: Option<Price>,
    ask: Option<Price>,
    implied_hashprice: Option<Price>,
    /// Of the mid over the implied hashprice.
    premium_percent: Option<Percent>,
    /// Of the best bid, which is what a seller gets now.
    pub(super) bid_premium_percent: Option<Percent>,
    /// Null if no uncounted retarget comes before the expiry.
    pub(super) break_even_growth_percent: Option<Percent>,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Perpetual {
    pub(super) bid: Option<Price>,
    ask: Option<Price>,
    /// Shorts receive it when it is positive.
    funding_percent_per_day: Option<String>,
    pub(super) carry_days: u64,
    /// What one short contract receives in those days, if today's rate holds.
    pub(super) funding: Option<Usdc>,
    /// At the end of those days.
    implied_hashprice: Option<Price>,
    /// What a short gains by selling at the bid, taking that funding, and closing at the implied hashprice.
    pub(super) carry_percent: Option<Percent>,
}

impl Baseline<'_> {
    fn forecast(self, growth: Ratio) -> Result<Forecast, Overflow> {
        Forecast::new(self.now, self.index, Some(self.bitcoin), growth)
    }

    fn implied_at(self, time: Timestamp) -> Result<Price, Overflow> {
        Ok(self.forecast(Ratio::ZERO)?.hashprice_at(time)?.nearest_tick().max(Price::TICK))
    }

    /// The growth at each uncounted retarget that makes hashprice `price` at `time`, if any in the range does.
    fn growth_for(self, price: Price, time: Timestamp) -> Result<Option<Ratio>, Overflow> {
        let growth = |bps: i128| Ratio::between(bps, BPS);
        let reaches_price = |bps| Ok(self.forecast(growth(bps)?)?.hashprice_at(time)? >= price);
        if !reaches_price(LEAST_GROWTH_BPS)? || reaches_price(MOST_GROWTH_BPS)? {
            return Ok(None);
        }
        growth(last_passing(LEAST_GROWTH_BPS, MOST_GROWTH_BPS, reaches_price)?).map(Some)
    }
}

impl ExpiryRow {
    pub(super) fn new(expiry: Expiry, quote: Quote, baseline: Option<Baseline<'_>>) -> Result<Self, Overflow> {
        let time = Timestamp::new(expiry.get());
        let baseline = baseline.filter(|baseline| time.seconds_since(baseline.now) <= HORIZON_SECONDS);
        let implied = baseline.map(|baseline| baseline.implied_at(time)).transpose()?;
        // Early venues take any price, and an absurd ask must not spoil the rest.
        let premium = |price: Option<Price>| Ratio::change(implied?, price?).ok().map(Percent);
        let growth = baseline.zip(quote.bid).map(|(baseline, bid)| baseline.growth_for(bid, time)).transpose()?;
        Ok(Self {
            expiration_at: expiry,
            bid: quote.bid,
            ask: quote.ask,
            implied_hashprice: implied,
            premium_percent: premium(quote.mid()),
            bid_premium_percent: premium(quote.bid),
            break_even_growth_percent: growth.flatten().map(Percent),
        })
    }
}

impl Perpetual {
    pub(super) fn new(
        cx: &Context,
        quote: Quote,
        rate: Option<Rate>,
        baseline: Option<Baseline<'_>>,
    ) -> Result<Self, Overflow> {
        let funding = rate.as_ref().map(|rate| (Wide::of(rate.usdc_per_contract_per_day) * CARRY_DAYS).get());
        let mut perpetual = Self {
            bid: quote.bid,
            ask: quote.ask,
            funding_percent_per_day: rate.as_ref().map(|rate| rate.percent_per_day.clone()),
            carry_days: CARRY_DAYS,
            funding: funding.transpose()?,
            implied_hashprice: None,
            carry_percent: None,
        };
        let Some(baseline) = baseline else { return Ok(perpetual) };
        let end = (Wide::of(baseline.now) + CARRY_DAYS * DAY).get()?;
        let implied = baseline.implied_at(end)?;
        perpetual.implied_hashprice = Some(implied);

        if baseline.forecast(Ratio::ZERO)?.halving_before(end).is_some() {
            cx.warn(
                "The perpetual's carry is not given across a halving: the exchange may charge shorts for that fall, \
                 so a short cannot count on gaining it.",
            );
        } else if let (Some(bid), Some(funding), Some(rate)) = (quote.bid, perpetual.funding, rate) {
            // The mark can lie below the index ahead of a halving, and it is the mark that the perpetual follows.
            let closing_price = Wide::of(rate.mark) * implied / baseline.index;
            let gain = Wide::of(bid) + funding - closing_price;
            perpetual.carry_percent = Ratio::between(gain, closing_price).ok().map(Percent);
        }
        Ok(perpetual)
    }
}
