//! Revenue and cash flow if the bitcoin price and fees stand still, through the retargets and the halving.

use hashpower_core::hedge::{Bitcoin, CalendarMonth, CashFlow, Forecast, Period};
use hashpower_core::{Overflow, Usdc, Wide};
use schemars::JsonSchema;
use serde::Serialize;

use super::dollars::Dollars;
use crate::Context;
use crate::read::Conditions;

/// Bitcoin's state. A plan stands without it, so a failure is a warning and a null.
pub(super) fn bitcoin<'a>(cx: &Context, conditions: &'a Conditions) -> Option<&'a Bitcoin> {
    let is_usable = |bitcoin: &&Bitcoin| bitcoin.next_retarget().is_ok() && bitcoin.next_halving().is_ok();
    let bitcoin = conditions.bitcoin.as_ref().and_then(|read| read.as_ref().ok()).filter(is_usable);
    if bitcoin.is_none() {
        cx.warn(
            "Bitcoin's state could not be read from the oracle, so the expected revenue and the cash flow know nothing of the next \
             retarget or the halving. A stack or a perpetual for days after a halving would be twice the right size.",
        );
    }
    bitcoin
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Expected {
    hashprice_usd: Dollars,
    revenue_usd: Dollars,
    /// Null if Bitcoin's state could not be read.
    next_retarget: Option<NextRetarget>,
    /// Only if it comes before the period ends.
    #[serde(skip_serializing_if = "Option::is_none")]
    halving_date: Option<String>,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct NextRetarget {
    date: String,
    /// The change of difficulty that these figures allow for.
    change_percent: String,
    /// False while too little of the epoch is mined to tell.
    estimated: bool,
}

impl Expected {
    pub(super) fn new<'a>(
        period: Period,
        forecast: &Forecast,
        flows: impl Iterator<Item = &'a CashFlow>,
    ) -> Result<Self, Overflow> {
        let revenue: Usdc = flows.map(|flow| Wide::of(flow.revenue)).sum::<Wide>().get()?;
        let change_percent = forecast.first_change.short_percent_text();
        Ok(Self {
            hashprice_usd: forecast.average(period)?.into(),
            revenue_usd: revenue.into(),
            next_retarget: forecast.retarget.map(|retarget| NextRetarget {
                date: retarget.at.date(),
                change_percent,
                estimated: forecast.is_first_estimated,
            }),
            halving_date: forecast.halving_before(period.end()).map(|halving| halving.at.date()),
        })
    }
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct CashFlowRow {
    month: String,
    /// Null for a month in which a leg settles after production has ended.
    hashprice_usd: Option<Dollars>,
    revenue_usd: Dollars,
    costs_usd: Dollars,
    hedge_usd: Dollars,
    net_usd: Dollars,
}

impl CashFlowRow {
    pub(super) fn new((month, flow): (&CalendarMonth, &CashFlow)) -> Result<Self, Overflow> {
        Ok(Self {
            month: month.to_string(),
            hashprice_usd: flow.hashprice.map(|price| price.nearest_tick().into()),
            revenue_usd: Dollars::in_cents(flow.revenue),
            costs_usd: Dollars::in_cents(flow.costs),
            hedge_usd: Dollars::in_cents(flow.hedge),
            net_usd: Dollars::in_cents(flow.net()?),
        })
    }
}
