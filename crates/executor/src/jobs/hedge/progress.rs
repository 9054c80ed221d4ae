//! A kept hedge's plan against its outcome, as a result and in words.

use hashpower_core::hedge::{HashDays, Period, Ratio};
use hashpower_core::keep::{Leg, Standing};
use hashpower_core::{DAY, Expiry, Price, Timestamp, Usdc, Wide, decimal};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::engine::{Result, View};
use crate::model::{HedgeTask, utc};

/// Sizes are PH/s-days, and names that end in Usd are dollars.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct HedgeProgress {
    as_of: String,
    start_date: String,
    end_date: String,
    target: String,
    /// Settled, or bought back as it was mined.
    delivered: String,
    open: String,
    to_sell: String,
    to_buy_back: String,
    hedged_percent: String,
    lowest_price_usd: String,
    planned_price_usd: Option<String>,
    /// Of all that was sold, settled legs included, after rolls, fees and funding.
    locked_price_usd: Option<String>,
    realized_usd: String,
    unrealized_usd: String,
    /// False if something closed at a price, or paid a gain, that it could not see.
    exact: bool,
    balance_usd: String,
    advised_usd: String,
    liquidation_price_usd: Option<String>,
    legs: Vec<LegRow>,
    next: Vec<String>,
    /// How it stands, without what comes next.
    #[serde(skip)]
    words: String,
    #[serde(skip)]
    has_shorts: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct LegRow {
    /// Null for the days that no listed expiry reaches.
    expiry_date: Option<String>,
    days: u16,
    target: String,
    /// In its own expiry, or settled there.
    sold: String,
    /// In other expiries or the perpetual.
    held_elsewhere: String,
}

impl HedgeProgress {
    pub(super) fn of(view: &View, task: &HedgeTask, stands: &Standing, exact: bool) -> Result<Self> {
        let Standing { target, delivered, open, deferred, missing, excess, realized, unrealized, .. } = *stands;
        let hedged: HashDays = (Wide::of(delivered) + open + deferred - excess).get()?;
        let hedged_percent = Ratio::between(hedged, target).unwrap_or_default().short_percent_text();
        let balance = view.portfolio.balance();
        let advised = stands.advised;
        let liquidation = view.exchange().liquidation_prices(view.wallet())?.above;
        let next = what_comes_next(view, task, stands);

        let locked = stands.locked_price.map(|price| format!(" at {}", price.dollars()));
        let planned = task.opening.planned_price.filter(|_| locked.is_some());
        let mut words = vec![
            format!(
                "It has hedged {hedged} of {target} PH/s-days ({hedged_percent}%){}{}: {delivered} delivered and {open} open.",
                locked.unwrap_or_default(),
                planned.map(|price| format!(", against a plan of {}", price.dollars())).unwrap_or_default()
            ),
            format!("It has realised {}, and the rest stands at {}.", realized.dollars(), unrealized.dollars()),
        ];
        words.extend((deferred > HashDays::ZERO).then(|| {
            format!("Those that are open hedge {deferred} more, since days after the halving earn about half.")
        }));
        words.extend((!exact).then(|| "These are estimates; get_statement has the wallet's exact figures.".to_owned()));
        words.extend(liquidation.map(|price| format!("The account would be liquidated at {}.", price.dollars())));

        Ok(Self {
            as_of: utc(view.time()),
            start_date: task.terms.period.start.date(),
            end_date: last_day(task.terms.period),
            target: target.to_string(),
            delivered: delivered.to_string(),
            open: open.to_string(),
            to_sell: missing.to_string(),
            to_buy_back: excess.to_string(),
            hedged_percent,
            lowest_price_usd: price_in_dollars(task.terms.lowest_price),
            planned_price_usd: task.opening.planned_price.map(price_in_dollars),
            locked_price_usd: stands.locked_price.map(price_in_dollars),
            realized_usd: in_dollars(realized),
            unrealized_usd: in_dollars(unrealized),
            exact,
            balance_usd: in_dollars(balance),
            advised_usd: in_dollars(advised),
            liquidation_price_usd: liquidation.map(price_in_dollars),
            legs: stands.legs.iter().map(LegRow::of).collect::<Result<_>>()?,
            next,
            words: words.join(" "),
            has_shorts: open > HashDays::ZERO,
        })
    }

    pub(super) fn in_words(&self) -> String {
        self.next.first().map_or_else(|| self.words.clone(), |next| format!("{} {next}", self.words))
    }

    /// For a job that ends as it now stands.
    pub(super) fn in_last_words(&self) -> String {
        let Self { words, open, has_shorts, .. } = self;
        match has_shorts {
            true => format!("{words} Nobody now rolls, buys back or tops up the {open} that are open."),
            false => words.clone(),
        }
    }

    pub(super) fn with_nothing_next(self) -> Self {
        Self { next: Vec::new(), ..self }
    }
}

impl LegRow {
    fn of(leg: &Leg) -> Result<Self> {
        Ok(Self {
            expiry_date: leg.expiry.map(Expiry::date),
            days: leg.days.days,
            target: leg.wanted.to_string(),
            sold: leg.own.to_string(),
            held_elsewhere: leg.stacked.checked_add(leg.in_perpetual)?.to_string(),
        })
    }
}

pub(super) fn last_day(period: Period) -> String {
    Timestamp::new(period.end().get().saturating_sub(DAY)).date()
}

/// What is due now, and then what has a date.
fn what_comes_next(view: &View, task: &HedgeTask, stands: &Standing) -> Vec<String> {
    let is_some = |size: HashDays| size > HashDays::ZERO;
    let mut next = Vec::new();
    next.extend(is_some(stands.excess).then(|| format!("It has {} to buy back.", stands.excess)));
    next.extend(is_some(stands.missing).then(|| format!("It has {} to sell.", stands.missing)));
    for due in &stands.moves {
        next.push(format!("It has {} to roll from {} to {}.", due.contracts, due.from.date(), due.to.date()));
    }
    let open_legs = || stands.legs.iter().filter(|leg| !leg.has_expired(view.time()));
    if let Some((expiry, size)) = open_legs().find_map(|leg| Some((leg.expiry?, leg.own)).filter(|_| is_some(leg.own)))
    {
        next.push(format!("On {}, {size} settle.", expiry.date()));
    }
    // A new expiry is listed at the second that the front one ends.
    if let Some(front) = view.exchange().expiries().first().filter(|_| is_some(stands.unlisted_stack)) {
        next.push(format!("On {} an expiry is listed, and it rolls {} there.", front.date(), stands.unlisted_stack));
    }
    if let Some(leg) = stands.legs.iter().find(|leg| is_some(leg.in_perpetual)) {
        let from = leg.days.start.max(view.time()).date();
        next.push(format!("From {from} it buys back the perpetual as its days are mined."));
    }
    let is_rolling = task
        .terms
        .horizon_days
        .is_some_and(|days| task.terms.period.end().seconds_since(view.time()) > u64::from(days) * DAY);
    next.extend(is_rolling.then(|| "Each day it sells one more day's production.".to_owned()));
    next
}

fn in_dollars(amount: Usdc) -> String {
    decimal::format(amount, Usdc::DECIMALS)
}

fn price_in_dollars(price: Price) -> String {
    in_dollars(Usdc::new(price.into()))
}
