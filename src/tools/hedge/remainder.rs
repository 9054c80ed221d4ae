//! What Hashpower leaves uncovered, as coins to sell on any exchange.

use hashpower_core::hedge::{BitcoinLeg, CoinForecast, Coins, HashDays, Plan, StandIn, history};
use hashpower_core::{Overflow, Timestamp, Wide};
use schemars::JsonSchema;
use serde::Serialize;

use super::arguments::Question;
use super::dollars::Dollars;
use super::reading::Planned;
use crate::Context;
use crate::wording::counted;

/// A year from today touches this many. The rest of a longer schedule is one row.
const MONTHS_LISTED: usize = 13;

/// The short in bitcoin that would stand in for what a plan leaves uncovered.
#[derive(Debug)]
pub(super) struct Uncovered {
    pub leg: BitcoinLeg,
    forecast: CoinForecast,
    days: u16,
    halving_at: Option<Timestamp>,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct BitcoinAlternative {
    sell_btc: String,
    value_usd: Dollars,
    /// In PH/s-days.
    stands_for: String,
    /// Of the whole fleet.
    expected_btc: String,
    difficulty_growth_percent: String,
    /// A day's part at the end of each day.
    buy_back: Vec<BuyBack>,
    stays_open: String,
    history: History,
}

#[derive(Debug, Serialize, JsonSchema)]
struct BuyBack {
    month: String,
    btc: String,
}

/// Of past periods of this many days with no halving. The worst is the 5th percentile of revenue against the first day's.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct History {
    days: u16,
    variance_removed_percent: String,
    worst_open_percent: String,
    worst_hedged_percent: String,
}

/// Whether a plan leaves enough open to speak of. A fraction of a contract counts only if nothing else is hedged.
pub(super) fn is_left_open(plan: &Plan) -> bool {
    let open = plan.uncovered.total;
    open.floor() > 0 || (open > HashDays::ZERO && plan.short.size <= HashDays::ZERO)
}

impl Uncovered {
    /// `None`, with a warning, if it cannot be sized. The rest of the plan stands without it.
    pub(super) fn size(cx: &Context, question: &Question, planned: &Planned) -> Result<Option<Self>, Overflow> {
        let Planned { portfolio, plan, .. } = planned;
        if plan.is_unsized {
            cx.warn("No sale of bitcoin is sized, since the target is not.");
            return Ok(None);
        }
        let Some(forecast) = portfolio.conditions.coin_forecast(question.difficulty_growth) else {
            cx.warn(
                "No sale of bitcoin is sized: the oracle did not give Bitcoin's state and the hashprice in bitcoin.",
            );
            return Ok(None);
        };
        let period = question.request.period;
        Ok(Some(Self {
            leg: BitcoinLeg::new(&question.request.fleet, period, plan.share()?, &plan.tranches, &forecast)?,
            forecast,
            days: period.days,
            halving_at: forecast.hashprices.halving_before(period.end()).map(|halving| halving.at),
        }))
    }

    pub(super) fn report(&self) -> Result<BitcoinAlternative, Overflow> {
        let coins = self.leg.size()?;
        let past = StandIn::nearest(self.days);
        let halving = match self.halving_at {
            Some(time) => format!("The size allows for the halving of {}, but its loss is not made up.", time.date()),
            None => "No halving is due in the period.".to_owned(),
        };
        Ok(BitcoinAlternative {
            sell_btc: coins.to_string(),
            value_usd: Dollars::in_cents(coins.value(self.forecast.bitcoin_price)?),
            stands_for: self.leg.production.to_string(),
            expected_btc: self.leg.expected.to_string(),
            difficulty_growth_percent: self.forecast.growth.percent_text(),
            buy_back: self.buy_backs()?,
            stays_open: format!("Difficulty, transaction fees and funding. {halving}"),
            history: History {
                days: past.days,
                variance_removed_percent: past.variance_removed.to_string(),
                worst_open_percent: past.worst_open.to_string(),
                worst_hedged_percent: past.worst_hedged.to_string(),
            },
        })
    }

    fn buy_backs(&self) -> Result<Vec<BuyBack>, Overflow> {
        let mut months = self.leg.buy_backs()?.into_iter();
        let row = |month: String, coins: Coins| BuyBack { month, btc: coins.to_string() };
        let mut rows: Vec<_> =
            months.by_ref().take(MONTHS_LISTED).map(|(month, coins)| row(month.to_string(), coins)).collect();
        let later: Coins = months.map(|(_, coins)| Wide::of(coins)).sum::<Wide>().get()?;
        rows.extend((later > Coins::ZERO).then(|| row("later".to_owned(), later)));
        Ok(rows)
    }

    /// The advice for any exchange, if there are coins to sell.
    pub(super) fn sale_sentences(&self, was_price_asked: bool) -> Result<Option<String>, Overflow> {
        let coins = self.leg.size()?;
        let price = if was_price_asked { "" } else { " (remainder \"bitcoin\" prices that on Hyperliquid)" };
        Ok((coins > Coins::ZERO).then(|| {
            format!(
                "For the rest you can instead sell {coins} BTC forward on any exchange, and buy it back as you \
                 mine{price}. {}",
                self.caveat()
            )
        }))
    }

    pub(super) fn caveat(&self) -> String {
        let past = StandIn::nearest(self.days);
        format!(
            "That fixes the bitcoin price and locks no hashprice: over {} it has removed {}% of revenue's variance ({} \
             data).",
            counted(past.days, "day"),
            past.variance_removed,
            history::SOURCE,
        )
    }
}
