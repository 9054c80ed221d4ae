//! `plan_hedge`'s arguments, read into a request with every default written down.

use hashpower_core::hedge::{Extension, Fleet, Hashrate, Period, Ratio, Request, Site, Target};
use hashpower_core::{TimeInForce, Timestamp};
use schemars::JsonSchema;
use serde::Deserialize;

use super::fields::{Field, SMALLEST_PLAIN_PERCENT};
use super::sites::SiteArgs;
use super::span::{MAX_DAYS, Span};
use crate::args::{Count, Text, Wallet, zero_as_absent};
use crate::{ToolError, ToolResult};

const MAX_SLIPPAGE_BPS: u32 = 1_000;
const MAX_SITES: usize = 20;

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PlanHedgeArgs {
    /// With unit: "2.4 PH/s". More: "2,400 TH/s" and "1 EH" are read too. Or give `sites`.
    pub hashrate: Option<Text>,
    /// More: Days of production. Or give `endDate`.
    #[serde(default, deserialize_with = "zero_as_absent")]
    pub days: Option<Count<1, { MAX_DAYS as u32 }>>,
    /// More: First day, YYYY-MM-DD. Default today.
    pub start_date: Option<Text>,
    /// YYYY-MM-DD. More: The last day.
    pub end_date: Option<Text>,
    /// "21 J/TH"
    pub efficiency: Option<Text>,
    /// "5.5 cents/kWh". More: Or "$55/MWh".
    pub power_price: Option<Text>,
    /// More: Default 100.
    pub uptime_percent: Option<Text>,
    /// More: Default 0.
    pub pool_fee_percent: Option<Text>,
    /// Besides power. More: In dollars.
    pub daily_costs_usd: Option<Text>,
    pub monthly_costs_usd: Option<Text>,
    /// Keeps mining at a loss.
    pub must_run: Option<bool>,
    /// Groups of machines that differ. More: The other arguments are their defaults, and shared costs.
    pub sites: Option<Vec<SiteArgs>>,
    /// Per retarget. More: It is the growth that you expect.
    pub difficulty_growth_percent: Option<Text>,
    /// "80%", "costs" or a revenue floor: "$9000". More: The floor is for the whole period. Default "100%".
    pub target: Option<Text>,
    /// More: Below the mid. Default 50.
    pub slippage_bps: Option<Count<0, MAX_SLIPPAGE_BPS>>,
    /// More: FOK (default) takes the bids. GTC also rests the remainder at the limit.
    pub time_in_force: Option<TimeInForce>,
    /// Where days past the last expiry go. More: `stack` sells them on that expiry. `perp` sells all that futures
    /// cannot take on the perpetual.
    pub extend: Option<Extension>,
    /// bitcoin: short the rest on Hyperliquid. More: It prices a short for what stays uncovered.
    pub remainder: Option<Remainder>,
    /// Hashprice rise to survive. More: The collateral is sized for it. Default: history's 95th percentile.
    pub rise_percent: Option<Text>,
    /// Most collateral, in dollars.
    pub budget_usd: Option<Text>,
    /// More: Counts its positions and orders, so nothing is hedged twice.
    #[serde(default, deserialize_with = "zero_as_absent")]
    pub wallet: Option<Wallet>,
    /// More: Counts its bitcoin short likewise.
    #[serde(default, deserialize_with = "zero_as_absent")]
    pub hyperliquid_account: Option<Wallet>,
}

// What to do with the production that Hashpower cannot take. Doc comments here would lengthen the tool's schema.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Remainder {
    Open,
    Bitcoin,
}

/// The arguments, once read.
#[derive(Debug)]
pub(super) struct Question {
    /// Its period is one day until the chain's clock gives `span` its meaning.
    pub request: Request,
    pub span: Span,
    pub difficulty_growth: Option<Ratio>,
    /// Of the fleet's first sites, if `sites` was given. One more site, with no machines, holds the costs they share.
    pub site_names: Vec<String>,
}

impl PlanHedgeArgs {
    /// What is asked for, if it is asked at `now`.
    pub fn request_at(&self, now: Timestamp) -> ToolResult<Request> {
        let Question { request, span, .. } = self.read()?;
        Ok(Request { period: span.period(now)?, ..request })
    }

    pub(super) fn read(&self) -> ToolResult<Question> {
        let (fleet, site_names) = self.fleet()?;
        let target_field = Field::new("target", self.target.as_ref());
        let target = target_field.read(str::parse)?;
        if target == Some(Target::Costs)
            && !fleet.sites.iter().any(|site| pays_for_power(site) || has_fixed_costs(site))
        {
            let fix = "Give efficiency and powerPrice, or dailyCostsUsd.";
            return Err(target_field.refuse("is to cover costs, but there are none.", fix));
        }
        let defaults = Request::new(fleet, Period { start: Timestamp::ZERO, days: 1 });
        let request = Request {
            target: target.unwrap_or(defaults.target),
            slippage_bps: self.slippage_bps.map_or(defaults.slippage_bps, |bps| bps.0),
            time_in_force: self.time_in_force.unwrap_or(defaults.time_in_force),
            extension: self.extend,
            rise: Field::new("risePercent", self.rise_percent.as_ref()).unless_zero().percent(
                Ratio::percent(1),
                0,
                1_000,
            )?,
            budget: Field::new("budgetUsd", self.budget_usd.as_ref()).dollars()?,
            ..defaults
        };
        let span = Span::new(
            Field::new("startDate", self.start_date.as_ref()).date()?,
            Field::new("endDate", self.end_date.as_ref()).date()?,
            self.days.and_then(|days| days.0.try_into().ok()),
        )?;
        Ok(Question { request, span, difficulty_growth: self.difficulty_growth()?, site_names })
    }

    /// At each retarget, if it was given.
    pub fn difficulty_growth(&self) -> ToolResult<Option<Ratio>> {
        let growth = Field::new("difficultyGrowthPercent", self.difficulty_growth_percent.as_ref());
        growth.percent(SMALLEST_PLAIN_PERCENT, -25, 50)
    }

    /// Whether what Hashpower cannot take is to be sold in bitcoin.
    pub fn sells_bitcoin(&self) -> bool {
        self.remainder == Some(Remainder::Bitcoin)
    }

    /// A sentence for each default that was used.
    pub(super) fn defaults(&self, question: &Question, has_wallet: bool) -> Vec<String> {
        let sites = || question.request.fleet.sites.iter();
        let machines = || sites().filter(|site| site.hashrate > Hashrate::ZERO);
        let defaults = [
            (question.span.starts_today(), "Production starts today (startDate)."),
            (machines().all(|site| site.uptime == [Ratio::WHOLE; 12]), "Uptime is 100% (uptimePercent)."),
            (machines().all(|site| site.pool_fee == Ratio::ZERO), "There is no pool fee (poolFeePercent)."),
            (!machines().any(pays_for_power), "Power costs are left out (efficiency and powerPrice)."),
            (!sites().any(has_fixed_costs), "There are no other costs (dailyCostsUsd, monthlyCostsUsd)."),
            (
                machines().any(|site| pays_for_power(site) && !site.must_run),
                "Machines stop below their switch-off price (mustRun).",
            ),
            (
                question.difficulty_growth.is_none(),
                "Expected revenue forecasts no difficulty past the next retarget (difficultyGrowthPercent).",
            ),
            (self.target.is_none(), "All of the exposure is hedged (target)."),
            (self.slippage_bps.is_none(), "No leg sells more than 50 bps below its mid (slippageBps)."),
            (self.time_in_force.is_none(), "Each leg takes the bids at once, whole or not at all (timeInForce FOK)."),
            (self.extend.is_none(), "What the listed expiries cannot take stays uncovered (extend)."),
            (
                question.request.rise.is_none(),
                "Collateral must survive the 95th-percentile past rise for as long as each short is held (risePercent).",
            ),
            (self.budget_usd.is_none(), "Collateral is not limited (budgetUsd)."),
            (!has_wallet, "The account is empty, with no hedge yet (wallet)."),
        ];
        defaults.into_iter().filter(|(used, _)| *used).map(|(_, sentence)| sentence.to_owned()).collect()
    }

    fn fleet(&self) -> ToolResult<(Fleet, Vec<String>)> {
        let is_one_day = self.days == Some(Count(1));
        let whole_fleet = self.as_one_site();
        let hashrate = whole_fleet.hashrate("", is_one_day)?;
        let shared = whole_fleet.read("", Site::new(hashrate.unwrap_or_default()))?;
        let listed = self.sites.as_deref().unwrap_or_default();
        match (hashrate, listed.len()) {
            (Some(_), 0) => return Ok((shared.into(), Vec::new())),
            (None, 1..=MAX_SITES) => {}
            (None, 0) => {
                return Err(ToolError::argument(
                    "hashrate",
                    "is required.",
                    "Give one such as \"2.4 PH/s\", or sites.",
                ));
            }
            (Some(_), _) => {
                return Err(ToolError::argument("hashrate", "cannot go with sites.", "Give each site its own."));
            }
            (None, _) => {
                return Err(ToolError::argument(
                    "sites",
                    format!("must hold at most {MAX_SITES}."),
                    "Merge those that are alike.",
                ));
            }
        }
        let mut sites = Vec::new();
        let mut names = Vec::new();
        for (place, site) in listed.iter().enumerate() {
            let path = format!("sites[{place}].");
            let missing =
                || ToolError::argument(&format!("{path}hashrate"), "is required.", "Give one such as \"2.4 PH/s\".");
            let hashrate = site.hashrate(&path, is_one_day)?.ok_or_else(missing)?;
            sites.push(site.read(&path, Site { hashrate, ..shared })?);
            names.push(site.name(&path)?.unwrap_or_else(|| format!("site {}", place + 1)));
        }
        let shared_costs =
            Site { daily_costs: shared.daily_costs, monthly_costs: shared.monthly_costs, ..Site::new(Hashrate::ZERO) };
        sites.extend(has_fixed_costs(&shared).then_some(shared_costs));
        Ok((Fleet { sites }, names))
    }

    fn as_one_site(&self) -> SiteArgs {
        SiteArgs {
            hashrate: self.hashrate.clone(),
            efficiency: self.efficiency.clone(),
            power_price: self.power_price.clone(),
            uptime_percent: self.uptime_percent.clone(),
            pool_fee_percent: self.pool_fee_percent.clone(),
            daily_costs_usd: self.daily_costs_usd.clone(),
            monthly_costs_usd: self.monthly_costs_usd.clone(),
            must_run: self.must_run,
            ..SiteArgs::default()
        }
    }
}

impl Question {
    /// The sites that were listed, with their names.
    pub(super) fn named_sites(&self) -> impl Iterator<Item = (&str, &Site)> {
        self.site_names.iter().map(String::as_str).zip(&self.request.fleet.sites)
    }

    /// The sites that have machines. A fleet given by one hashrate is named as such.
    pub(super) fn machines(&self) -> Vec<(&str, &Site)> {
        match self.request.fleet.sites.first() {
            Some(only) if self.site_names.is_empty() => vec![("the fleet", only)],
            _ => self.named_sites().collect(),
        }
    }
}

pub(super) fn pays_for_power(site: &Site) -> bool {
    site.efficiency.is_some() && site.power_price.is_some_and(|price| !price.is_zero())
}

fn has_fixed_costs(site: &Site) -> bool {
    !site.daily_costs.is_zero() || !site.monthly_costs.is_zero()
}
