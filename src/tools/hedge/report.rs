//! `plan_hedge`'s result. Names that end in `Usd` are dollars.

use hashpower_core::hedge::{HashDays, Hashrate, Month, Plan, Ratio, Site};
use hashpower_core::{Exchange, Expiry, Market, Overflow, Price, Side, Timestamp, Usdc, Venue, Wide};
use schemars::JsonSchema;
use serde::Serialize;

use super::alternatives::Alternative;
use super::arguments::Question;
use super::basis::BasisReport;
use super::bitcoin_leg::BitcoinLegReport;
use super::collateral::CollateralReport;
use super::dollars::Dollars;
use super::expected::{CashFlowRow, Expected};
use super::legs::{LegRow, RollReport};
use super::payoff::Payoff;
use super::perpetual::PerpetualReport;
use super::remainder::BitcoinAlternative;
use super::sites::SiteRow;
use super::span::PeriodRow;
use super::terms::PlanTerms;
use crate::tools::{Fields, Report, omissions};
use crate::trade::Step;

/// The one part of the method that the miner must act on, so a brief plan keeps it.
const PLAN_ANEW: &str = "Days mined after their leg has settled are exposed again until you plan anew.";

/// How every plan is made, whatever its arguments.
pub(super) const METHOD: [&str; 4] = [
    "Each day is hedged on the nearest expiry, up to 15 days past the last.",
    PLAN_ANEW,
    "A payoff row supposes that hashprice stays at that price and every leg settles at it, with resting orders \
     filled and no funding. Forward prices already allow for difficulty growth and the halving.",
    "Collateral is for today's margin rates, which the exchange can raise at once.",
];

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct HedgePlan {
    #[serde(skip)]
    pub(super) headline: String,
    #[serde(skip)]
    pub terms: PlanTerms,
    /// A page where the user signs the deposit and the Hashpower orders in their own wallet.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) sign_url: Option<String>,
    pub(super) fleet: FleetRow,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) sites: Vec<SiteRow>,
    pub(super) period: PeriodRow,
    #[serde(flatten)]
    pub(super) coverage: Coverage,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) longs_netted: Vec<LongRow>,
    pub(super) index_usd: Dollars,
    pub(super) economics: Economics,
    pub(super) rise_percent: String,
    pub(super) collateral: CollateralReport,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) roll: Option<RollReport>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) perpetual: Option<PerpetualReport>,
    pub(super) legs: Vec<LegRow>,
    /// Every futures leg in one transaction, all or none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) futures_tx: Option<Step>,
    pub(super) valid_until: Timestamp,
    pub(super) strip: Vec<MonthRow>,
    pub(super) payoff: Payoff,
    pub(super) expected: Expected,
    pub(super) cash_flow: Vec<CashFlowRow>,
    pub(super) alternatives: Vec<Alternative>,
    /// Only if something is uncovered. Null if it could not be sized.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) bitcoin_alternative: Option<Option<BitcoinAlternative>>,
    /// Only if it was asked for. Null if it could not be priced.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) bitcoin_leg: Option<Option<BitcoinLegReport>>,
    pub(super) forward_curve: Vec<CurvePoint>,
    pub(super) basis_risk: BasisReport,
    pub(super) assumptions: Vec<String>,
    pub(super) exact: bool,
    pub(super) chain_head: String,
    pub(super) units: String,
}

impl Report for HedgePlan {
    const BRIEF: Option<fn(&mut Fields)> = Some(omissions::plan);

    fn summary(&self) -> String {
        self.headline.clone()
    }

    fn abridged(mut self) -> Self {
        self.assumptions.retain(|assumption| assumption == PLAN_ANEW || !METHOD.contains(&assumption.as_str()));
        self
    }
}

/// The miner's text as it was read, so that a slip of unit shows.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct FleetRow {
    hashrate_phs: String,
    power_per_kwh_usd: Option<Dollars>,
}

impl FleetRow {
    pub(super) fn new(question: &Question) -> Result<Self, Overflow> {
        let hashrate: Hashrate =
            question.request.fleet.sites.iter().map(|site| Wide::of(site.hashrate)).sum::<Wide>().get()?;
        let power_price = only_site(question).and_then(|site| site.power_price);
        Ok(Self { hashrate_phs: hashrate.to_string(), power_per_kwh_usd: power_price.map(Dollars::from) })
    }
}

/// Figures that belong to one site are null for a fleet of several, whose `sites` give them.
fn only_site(question: &Question) -> Option<Site> {
    if let [(_, site)] = question.machines().as_slice() { Some(**site) } else { None }
}

/// `target` is `already_hedged`, the legs and `uncovered` together, unless the wallet has hedged more.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Coverage {
    exposure: String,
    target: String,
    already_hedged: String,
    /// The part of the legs that the bids take at once.
    sellable_now: String,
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
    gas: String,
    budget: String,
}

impl Coverage {
    pub(super) fn new(plan: &Plan) -> Result<Self, Overflow> {
        let open = plan.uncovered;
        Ok(Self {
            exposure: plan.output.exposure.to_string(),
            target: plan.target.to_string(),
            already_hedged: plan.held.size.to_string(),
            sellable_now: plan.sold_now()?.to_string(),
            resting: plan.short.resting.to_string(),
            uncovered: open.total.to_string(),
            uncovered_by: UncoveredBy {
                calendar: open.calendar.to_string(),
                depth: open.depth.to_string(),
                gas: open.gas.to_string(),
                budget: open.budget.to_string(),
            },
            hedged_percent: hedged_percent(plan)?,
            locked_price_usd: plan.locked_price().map(Dollars::from),
            fees_usd: plan.legs.iter().map(|leg| Wide::of(leg.fee)).sum::<Wide>().get::<Usdc>()?.into(),
        })
    }
}

pub(super) fn hedged_percent(plan: &Plan) -> Result<String, Overflow> {
    Ratio::between(plan.short.size, plan.output.exposure.max(HashDays::new(1))).map(Ratio::short_percent_text)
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
    pub(super) fn new(question: &Question, plan: &Plan, index: Price) -> Result<Self, Overflow> {
        let site = only_site(question).unwrap_or(Site::new(Hashrate::ZERO));
        Ok(Self {
            costs_usd: plan.output.costs()?.into(),
            break_even_usd: plan.output.break_even()?.map(Dollars::from),
            switch_off_usd: site.switch_off()?.map(Dollars::from),
            power_per_ph_day_usd: site.hashcost()?.map(Dollars::from),
            revenue_per_mwh_usd: site.revenue_per_mwh(index)?.map(Dollars::from),
        })
    }
}

/// A long that `alreadyHedged` is net of.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct LongRow {
    venue: Venue,
    #[serde(skip_serializing_if = "Option::is_none")]
    expiration_at: Option<Expiry>,
    contracts: String,
}

impl From<(Market, HashDays)> for LongRow {
    fn from((market, size): (Market, HashDays)) -> Self {
        Self { venue: market.venue(), expiration_at: market.expiry(), contracts: size.to_string() }
    }
}

/// With no expiry, the days past the reach of the last one.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct MonthRow {
    expiration_at: Option<Expiry>,
    days: u16,
    /// The wallet's short in this expiry.
    held: String,
    /// What its shorts in other markets cover, or if negative what this one covers of others.
    held_elsewhere: String,
    sell: String,
    /// The part of `sell` that goes to the perpetual for want of bids.
    #[serde(skip_serializing_if = "Option::is_none")]
    sell_perp: Option<String>,
    uncovered: String,
}

impl From<&Month> for MonthRow {
    fn from(month: &Month) -> Self {
        Self {
            expiration_at: month.expiry,
            days: month.period.days,
            held: month.held.to_string(),
            held_elsewhere: month.held_elsewhere.to_string(),
            sell: month.sold().to_string(),
            sell_perp: (month.sell_perp > 0).then(|| month.sell_perp.to_string()),
            uncovered: month.uncovered().to_string(),
        }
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
                expiry: expiry.date(),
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
