//! A group of machines: its arguments, and how they were read.

use hashpower_core::Overflow;
use hashpower_core::hedge::{Hashrate, Period, Ratio, Site, parse_power_price};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::dollars::Dollars;
use super::fields::{Field, SMALLEST_PLAIN_PERCENT};
use crate::args::Text;
use crate::{ToolError, ToolResult};

const MAX_NAME_CHARS: usize = 40;

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SiteArgs {
    pub name: Option<Text>,
    #[schemars(required)]
    pub hashrate: Option<Text>,
    pub efficiency: Option<Text>,
    pub power_price: Option<Text>,
    pub uptime_percent: Option<Text>,
    /// 12 percentages. More: They start with January.
    pub uptime_by_month: Option<Vec<Text>>,
    pub pool_fee_percent: Option<Text>,
    pub daily_costs_usd: Option<Text>,
    pub monthly_costs_usd: Option<Text>,
    pub start_date: Option<Text>,
    pub end_date: Option<Text>,
    pub must_run: Option<bool>,
}

impl SiteArgs {
    /// `path` comes before each argument's name in an error. What is left out is as in `defaults`.
    pub(super) fn read(&self, path: &str, defaults: Site) -> ToolResult<Site> {
        let field = |name: &str, text| Field::new(format!("{path}{name}"), Option::as_ref(text));
        let efficiency_field = field("efficiency", &self.efficiency).unless_zero();
        let efficiency = efficiency_field.read(str::parse)?;
        if efficiency.is_some_and(|joules| !Site::EFFICIENCIES.contains(&joules)) {
            return Err(efficiency_field.refuse("must be from 1 to 1,000 J/TH.", "Check its unit."));
        }
        let daily_costs = field("dailyCostsUsd", &self.daily_costs_usd).without_suffix(&["/day", "per day", "a day"]);
        let monthly_costs =
            field("monthlyCostsUsd", &self.monthly_costs_usd).without_suffix(&["/month", "per month", "a month"]);
        let pool_fee =
            field("poolFeePercent", &self.pool_fee_percent).unless_zero().percent(SMALLEST_PLAIN_PERCENT, 0, 50)?;
        let power_price = field("powerPrice", &self.power_price).unless_zero().read(parse_power_price)?;
        // Some clients send `false` for whatever they would leave out, so it cannot be trusted to mean an exception.
        if defaults.must_run && self.must_run == Some(false) {
            let fix = "Leave out the outer one, and give it to each site that must run.";
            return Err(field("mustRun", &None).refuse("is false, but the outer mustRun is true.", fix));
        }
        let site = Site {
            hashrate: defaults.hashrate,
            efficiency: efficiency.or(defaults.efficiency),
            power_price: power_price.or(defaults.power_price),
            uptime: self.uptime(path)?.unwrap_or(defaults.uptime),
            pool_fee: pool_fee.unwrap_or(defaults.pool_fee),
            daily_costs: daily_costs.dollars()?.unwrap_or_default(),
            monthly_costs: monthly_costs.dollars()?.unwrap_or_default(),
            first_day: field("startDate", &self.start_date).date()?,
            last_day: field("endDate", &self.end_date).date()?,
            must_run: self.must_run.unwrap_or(defaults.must_run),
        };
        if site.first_day.zip(site.last_day).is_some_and(|(first, last)| last < first) {
            return Err(
                field("endDate", &None).refuse("is before the site's start.", "Give its last day of production.")
            );
        }
        // A site with no machines only holds what the others share, and each of those may give its own efficiency.
        let has_machines = site.hashrate > Hashrate::ZERO;
        if has_machines && site.efficiency.is_none() && site.power_price.is_some_and(|price| !price.is_zero()) {
            return Err(efficiency_field.refuse("is needed to price power.", "Give it, such as \"21 J/TH\"."));
        }
        Ok(site)
    }

    /// `None` if it is left out. For a period of one day, PH/s-days may stand for PH/s.
    pub(super) fn hashrate(&self, path: &str, is_one_day: bool) -> ToolResult<Option<Hashrate>> {
        let field = Field::new(format!("{path}hashrate"), self.hashrate.as_ref()).unless_zero();
        let is_amount = field.text().is_some_and(|text| rate_of_amount(text).is_some());
        if is_amount && !is_one_day {
            let fix = "Give a rate such as \"2.4 PH/s\" with its days. For N PH/s-days, give \"N PH/s\" and days 1.";
            return Err(field.refuse("is an amount of production, not a rate.", fix));
        }
        let hashrate = field.read(|text| rate_of_amount(text).as_deref().unwrap_or(text).parse())?;
        if hashrate.is_some_and(|hashrate| !Site::HASHRATES.contains(&hashrate)) {
            return Err(field.refuse("must be above 0 and at most 10,000 EH/s.", "Check its unit."));
        }
        Ok(hashrate)
    }

    pub(super) fn name(&self, path: &str) -> ToolResult<Option<String>> {
        let field = Field::new(format!("{path}name"), self.name.as_ref()).unless_zero();
        if field.text().is_some_and(|name| name.chars().count() > MAX_NAME_CHARS || name.contains(char::is_control)) {
            return Err(
                field.refuse(format!("must be one line of at most {MAX_NAME_CHARS} characters."), "Shorten it.")
            );
        }
        Ok(field.text().map(str::to_owned))
    }

    fn uptime(&self, path: &str) -> ToolResult<Option<[Ratio; 12]>> {
        let steady = Field::new(format!("{path}uptimePercent"), self.uptime_percent.as_ref());
        // A site's zero falls back on the outer uptime. The outer one's would fall back on 100%, so it is refused.
        let steady = if path.is_empty() { steady } else { steady.unless_zero() };
        let Some(months) = self.uptime_by_month.as_ref().filter(|months| !months.is_empty()) else {
            return Ok(steady.percent(Ratio::percent(1), 1, 100)?.map(|uptime| [uptime; 12]));
        };
        let name = format!("{path}uptimeByMonth");
        if steady.text().is_some() {
            return Err(ToolError::argument(
                &name,
                "cannot go with the site's uptimePercent.",
                "Give only one of them.",
            ));
        }
        let read =
            |(month, text)| Field::new(format!("{name}[{month}]"), Some(text)).percent(Ratio::percent(1), 0, 100);
        let uptimes: Vec<Option<Ratio>> = months.iter().enumerate().map(read).collect::<ToolResult<_>>()?;
        let wrong_length = |_| ToolError::argument(&name, "must hold 12 percentages.", "Give January to December.");
        Vec::from_iter(uptimes.into_iter().flatten()).try_into().map(Some).map_err(wrong_length)
    }
}

/// `2 ph/s` for `2 PH/s-days`.
fn rate_of_amount(text: &str) -> Option<String> {
    let text = text.to_lowercase();
    let rate = ["days", "day"].iter().find_map(|unit| text.strip_suffix(unit))?;
    Some(rate.trim_end_matches(['-', '/', '·', ' ']).to_owned())
}

/// A site as it was read, so that a slip of unit shows.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct SiteRow {
    name: String,
    hashrate_phs: String,
    power_per_kwh_usd: Option<Dollars>,
    exposure: String,
    costs_usd: Dollars,
    switch_off_usd: Option<Dollars>,
    must_run: bool,
}

impl SiteRow {
    pub(super) fn new(name: &str, site: &Site, period: Period) -> Result<Self, Overflow> {
        let output = site.output(period)?;
        Ok(Self {
            name: name.to_owned(),
            hashrate_phs: site.hashrate.to_string(),
            power_per_kwh_usd: site.power_price.map(Dollars::from),
            exposure: output.exposure.to_string(),
            costs_usd: output.costs()?.into(),
            switch_off_usd: site.switch_off()?.map(Dollars::from),
            must_run: site.must_run,
        })
    }
}
