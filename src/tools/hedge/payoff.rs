//! Profit with and without the hedge, at a range of hashprices.

use hashpower_core::compact::sort;
use hashpower_core::hedge::{Forecast, Ratio, Scenario};
use hashpower_core::{Price, Revert};
use schemars::JsonSchema;
use serde::Serialize;

use super::arguments::Question;
use super::collateral::Backing;
use super::dollars::Dollars;
use super::reading::Planned;

/// Moves in hashprice that every payoff shows, in percent.
const MOVES: [i32; 7] = [-50, -25, -10, 0, 10, 25, 50];
/// The payoff goes this far past the rise that is survived, so that the liquidation shows.
const PAST_THE_RISE: Ratio = Ratio::percent(25);

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Payoff {
    /// `revenue` if no costs were given, and otherwise `profit`.
    measure: &'static str,
    rows: Vec<PayoffRow>,
    /// At the expected hashprice, if difficulty growth was given or the halving comes first.
    #[serde(skip_serializing_if = "Option::is_none")]
    with_difficulty_growth: Option<PayoffRow>,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct PayoffRow {
    hashprice_usd: Dollars,
    change_percent: String,
    unhedged_usd: Dollars,
    hedged_usd: Dollars,
    collateral_usd: Dollars,
    /// With the deposit made. The hedged figure then holds only if more is deposited in time.
    liquidated: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    switched_off: Vec<String>,
    /// The part of the hedged figure that today's insurance fund could not pay.
    #[serde(skip_serializing_if = "Option::is_none")]
    unpaid_usd: Option<Dollars>,
}

impl Payoff {
    pub(super) fn new(
        question: &Question,
        planned: &Planned,
        backing: &Backing,
        forecast: &Forecast,
    ) -> Result<Self, Revert> {
        let period = question.request.period;
        let rise = planned.plan.collateral.rise;
        let mut moves = MOVES.map(Ratio::percent).to_vec();
        moves.extend([rise, rise.checked_add(PAST_THE_RISE)?]);
        sort(&mut moves);
        moves.dedup();
        let row = |change, hashprice| PayoffRow::new(question, planned, backing, change, hashprice);
        let is_forecast = question.difficulty_growth.is_some() || forecast.halving_before(period.end()).is_some();
        let expected = is_forecast.then(|| forecast.average(period)).transpose()?;
        Ok(Self {
            measure: if planned.plan.output.costs()?.is_zero() { "revenue" } else { "profit" },
            rows: moves
                .into_iter()
                .map(|change| row(change, change.move_price(backing.index)?))
                .collect::<Result<_, _>>()?,
            with_difficulty_growth: expected
                .map(|price| row(Ratio::change(backing.index, price)?, price))
                .transpose()?,
        })
    }
}

impl PayoffRow {
    fn new(
        question: &Question,
        planned: &Planned,
        backing: &Backing,
        change: Ratio,
        hashprice: Price,
    ) -> Result<Self, Revert> {
        let Planned { exchange, plan, .. } = planned;
        let scenario = Scenario::at(hashprice, &question.request.fleet, question.request.period, plan.short)?;
        let collateral = plan.collateral.needed_to_hold_at(hashprice.nearest_tick().max(Price::TICK))?;
        let unpaid = exchange.payout_of(plan.gain_to_come(hashprice)?)?.lost;
        let mut switched_off = Vec::new();
        for (name, site) in question.machines() {
            switched_off.extend(site.is_off_at(hashprice)?.then(|| name.to_owned()));
        }
        Ok(Self {
            hashprice_usd: hashprice.into(),
            change_percent: change.short_percent_text(),
            unhedged_usd: scenario.unhedged.into(),
            hedged_usd: scenario.hedged.into(),
            collateral_usd: collateral.into(),
            liquidated: collateral > backing.after_deposit,
            switched_off,
            unpaid_usd: (!unpaid.is_zero()).then(|| unpaid.into()),
        })
    }
}
