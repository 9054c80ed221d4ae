//! `plan_hedge`'s result. Names that end in `Usd` are dollars; a leg's `price` and `quantity` are as the contracts
//! take them.

use hashpower_core::hedge::{Fleet, HashDays, Leg, Month, Plan, Ratio, Request, Scenario};
use hashpower_core::{
    Action, Exchange, Expiry, Market, Overflow, Price, Quantity, Revert, Side, TimeInForce, Timestamp, Usdc, Venue,
    Wide,
};
use schemars::JsonSchema;
use serde::Serialize;

use super::alternatives::Alternative;
use super::basis::BasisReport;
use super::collateral::{Backing, CollateralReport};
use super::dollars::Dollars;
use super::span::PeriodRow;
use crate::Context;
use crate::tools::Report;
use crate::tools::trading::Step;
use crate::wording::expiry_date;

/// Moves in hashprice that every payoff shows, in percent.
const MOVES: [i32; 7] = [-50, -25, -10, 0, 10, 25, 50];
/// The payoff goes this far past the stated rise, so that the liquidation shows.
const PAST_THE_RISE: Ratio = Ratio::percent(25);

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct HedgePlan {
    #[serde(skip)]
    pub(super) headline: String,
    pub(super) fleet: FleetRow,
    pub(super) period: PeriodRow,
    #[serde(flatten)]
    pub(super) coverage: Coverage,
    pub(super) index_usd: Dollars,
    pub(super) economics: Economics,
    pub(super) rise_percent: String,
    pub(super) collateral: CollateralReport,
    pub(super) legs: Vec<LegRow>,
    pub(super) valid_until: Timestamp,
    pub(super) strip: Vec<MonthRow>,
    pub(super) payoff: Payoff,
    pub(super) alternatives: Vec<Alternative>,
    pub(super) forward_curve: Vec<CurvePoint>,
    pub(super) basis_risk: BasisReport,
    pub(super) assumptions: Vec<String>,
    pub(super) exact: bool,
    pub(super) chain_head: String,
    pub(super) units: &'static str,
}

impl Report for HedgePlan {
    fn summary(&self) -> String {
        self.headline.clone()
    }
}

/// The miner's text as it was read, so that a slip of unit shows.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct FleetRow {
    hashrate_phs: String,
    power_per_kwh_usd: Option<Dollars>,
}

impl From<Fleet> for FleetRow {
    fn from(fleet: Fleet) -> Self {
        Self { hashrate_phs: fleet.hashrate.to_string(), power_per_kwh_usd: fleet.power_price.map(Dollars::from) }
    }
}

/// `target` is `already_hedged`, the legs and `uncovered` together, unless the wallet has hedged more.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Coverage {
    exposure: String,
    target: String,
    already_hedged: String,
    /// The part of `already_hedged` and the legs that is only offered.
    resting: String,
    uncovered: String,
    uncovered_by: UncoveredBy,
    hedged_percent: String,
    locked_price_usd: Option<Dollars>,
    fees_usd: Dollars,
}

#[derive(Debug, Serialize, JsonSchema)]
struct UncoveredBy {
    calendar: String,
    depth: String,
    budget: String,
}

impl Coverage {
    pub(super) fn new(plan: &Plan) -> Result<Self, Overflow> {
        let open = plan.uncovered;
        Ok(Self {
            exposure: plan.exposure.to_string(),
            target: plan.target.to_string(),
            already_hedged: plan.held.size.to_string(),
            resting: plan.short.resting.to_string(),
            uncovered: open.total.to_string(),
            uncovered_by: UncoveredBy {
                calendar: open.calendar.to_string(),
                depth: open.depth.to_string(),
                budget: open.budget.to_string(),
            },
            hedged_percent: hedged_percent(plan)?,
            locked_price_usd: plan.short.price().map(Dollars::from),
            fees_usd: plan.legs.iter().map(|leg| Wide::of(leg.fee)).sum::<Wide>().get::<Usdc>()?.into(),
        })
    }
}

pub(super) fn hedged_percent(plan: &Plan) -> Result<String, Overflow> {
    Ratio::between(plan.short.size, plan.exposure.max(HashDays::new(1))).map(Ratio::short_percent_text)
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Economics {
    costs_usd: Dollars,
    break_even_usd: Option<Dollars>,
    switch_off_usd: Option<Dollars>,
    power_per_ph_day_usd: Option<Dollars>,
    revenue_per_mwh_usd: Option<Dollars>,
}

impl Economics {
    pub(super) fn new(Request { fleet, period, .. }: &Request, index: Price) -> Result<Self, Overflow> {
        Ok(Self {
            costs_usd: fleet.costs(period.days)?.into(),
            break_even_usd: fleet.break_even(period.days)?.map(Dollars::from),
            switch_off_usd: fleet.switch_off()?.map(Dollars::from),
            power_per_ph_day_usd: fleet.hashcost()?.map(Dollars::from),
            revenue_per_mwh_usd: fleet.revenue_per_mwh(index)?.map(Dollars::from),
        })
    }
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct LegRow {
    venue: Venue,
    #[serde(skip_serializing_if = "Option::is_none")]
    expiration_at: Option<Expiry>,
    #[serde(skip_serializing_if = "Option::is_none")]
    expiry: Option<String>,
    quantity: Quantity,
    price: Price,
    time_in_force: TimeInForce,
    contracts: String,
    resting: String,
    average_price_usd: Dollars,
    fee_usd: Dollars,
    tx: Step,
}

impl LegRow {
    pub(super) fn new(cx: &Context, leg: &Leg) -> Result<Self, Overflow> {
        let (order, venue) = (leg.order, leg.order.market.venue());
        Ok(Self {
            venue,
            expiration_at: order.market.expiry(),
            expiry: order.market.expiry().map(expiry_date),
            quantity: order.quantity,
            price: order.price,
            time_in_force: order.time_in_force,
            contracts: leg.contracts.to_string(),
            resting: venue.contracts(leg.resting),
            average_price_usd: leg.average_price()?.into(),
            fee_usd: leg.fee.into(),
            tx: Step::new(cx, &Action::Place(order)),
        })
    }
}

/// With no expiry, the days past the reach of the last one.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct MonthRow {
    expiration_at: Option<Expiry>,
    days: u16,
    held: String,
    sell: String,
    uncovered: String,
}

impl From<&Month> for MonthRow {
    fn from(month: &Month) -> Self {
        Self {
            expiration_at: month.expiry,
            days: month.days,
            held: month.held.to_string(),
            sell: month.sell.to_string(),
            uncovered: month.uncovered().to_string(),
        }
    }
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Payoff {
    /// `revenue` if no costs were given, and otherwise `profit`.
    measure: &'static str,
    rows: Vec<PayoffRow>,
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
}

impl Payoff {
    pub(super) fn new(plan: &Plan, backing: &Backing, rise: Ratio, expected: Option<Price>) -> Result<Self, Revert> {
        let row = |change: Ratio, hashprice: Price| -> Result<PayoffRow, Revert> {
            let scenario = Scenario::at(hashprice, plan.exposure, plan.costs, plan.short)?;
            let collateral = plan.collateral.needed_at(hashprice.nearest_tick().max(Price::TICK))?;
            Ok(PayoffRow {
                hashprice_usd: hashprice.into(),
                change_percent: change.short_percent_text(),
                unhedged_usd: scenario.unhedged.into(),
                hedged_usd: scenario.hedged.into(),
                collateral_usd: collateral.into(),
                liquidated: collateral > backing.after_deposit,
            })
        };
        let mut moves = MOVES.map(Ratio::percent).to_vec();
        moves.extend([rise, rise.checked_add(PAST_THE_RISE)?]);
        moves.sort_unstable();
        moves.dedup();
        let index = backing.index;
        Ok(Self {
            measure: if plan.costs.is_zero() { "revenue" } else { "profit" },
            rows: moves.into_iter().map(|change| row(change, change.move_price(index)?)).collect::<Result<_, _>>()?,
            with_difficulty_growth: expected.map(|price| row(Ratio::change(index, price)?, price)).transpose()?,
        })
    }
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct CurvePoint {
    expiration_at: Expiry,
    expiry: String,
    bid_usd: Option<Dollars>,
    ask_usd: Option<Dollars>,
    /// Of the mid to the index.
    premium_percent: Option<String>,
}

impl CurvePoint {
    pub(super) fn all(exchange: &Exchange, index: Price) -> Result<Vec<Self>, Overflow> {
        let point = |expiry| {
            let book = exchange.book(Market::Futures(expiry));
            Ok(Self {
                expiration_at: expiry,
                expiry: expiry_date(expiry),
                bid_usd: book.best(Side::Buy).map(Dollars::from),
                ask_usd: book.best(Side::Sell).map(Dollars::from),
                premium_percent: book
                    .mid()
                    .map(|mid| Ratio::change(index, mid))
                    .transpose()?
                    .map(Ratio::short_percent_text),
            })
        };
        exchange.open_markets().into_iter().filter_map(Market::expiry).map(point).collect()
    }
}
