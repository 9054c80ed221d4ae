//! `plan_hedge`'s arguments, read into a request with every default written down.

use hashpower_core::hedge::{
    Efficiency, Extension, Fleet, Hashrate, Period, Ratio, Request, Target, Unreadable, parse_dollars,
    parse_power_price,
};
use hashpower_core::{TimeInForce, Timestamp, Usdc};
use schemars::JsonSchema;
use serde::Deserialize;

use super::span::{MAX_DAYS, Span};
use crate::args::{Count, Text, Wallet};
use crate::{ToolError, ToolResult};

const MAX_SLIPPAGE_BPS: u32 = 1_000;
const DEFAULT_SLIPPAGE_BPS: u32 = 50;
const DEFAULT_RISE: Ratio = Ratio::percent(50);
/// 10,000 EH/s, about ten times the whole network.
const MAX_HASHRATE: Hashrate = Hashrate::new(10_i128.pow(13));
const MAX_EFFICIENCY: Efficiency = Efficiency::new(1_000_000_000);
/// A trillion dollars.
const MAX_DOLLARS: Usdc = Usdc::new(10_i128.pow(18));
/// A bare `0.02` is more likely 2% than 0.02%.
const SMALLEST_PLAIN_PERCENT: Ratio = Ratio::new(999);

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PlanHedgeArgs {
    /// With its unit: "2.4 PH/s", "2,400 TH/s", "1 EH"
    pub hashrate: Text,
    /// Days of production; or give endDate
    pub days: Option<Count<1, { MAX_DAYS as u32 }>>,
    /// First day, YYYY-MM-DD. Default today
    pub start_date: Option<Text>,
    /// Last day, YYYY-MM-DD
    pub end_date: Option<Text>,
    /// "21 J/TH"
    pub efficiency: Option<Text>,
    /// "5.5 cents/kWh" or "$55/MWh"
    pub power_price: Option<Text>,
    /// Default 100
    pub uptime_percent: Option<Text>,
    /// Default 0
    pub pool_fee_percent: Option<Text>,
    /// Costs besides power, in dollars
    pub daily_costs_usd: Option<Text>,
    /// Expected per retarget
    pub difficulty_growth_percent: Option<Text>,
    /// A share ("80%", default "100%"), "costs", or a revenue floor for the period ("$9000")
    pub target: Option<Text>,
    /// Below the mid. Default 50
    pub slippage_bps: Option<Count<0, MAX_SLIPPAGE_BPS>>,
    /// FOK (default) takes the bids. GTC also rests the remainder at the limit
    pub time_in_force: Option<TimeInForce>,
    /// Hedge days past the last expiry on it, or with the perpetual
    pub extend: Option<Extension>,
    /// Rise in hashprice that collateral must survive. Default 50
    pub rise_percent: Option<Text>,
    /// Most collateral to hold, in dollars
    pub budget_usd: Option<Text>,
    /// Counts its positions and orders, so nothing is hedged twice
    pub wallet: Option<Wallet>,
}

impl PlanHedgeArgs {
    /// The request, for one day until [`Span::period`] gives its period.
    pub(super) fn request(&self) -> ToolResult<Request> {
        let fleet = self.fleet()?;
        let period = Period { start: Timestamp::ZERO, days: 1 };
        let target = read("target", &self.target, str::parse)?.unwrap_or(Target::Share(Ratio::WHOLE));
        if target == Target::Costs && fleet.costs(period.days).is_ok_and(Usdc::is_zero) {
            let fix = "Give efficiency and powerPrice, or dailyCostsUsd.";
            return Err(ToolError::argument("target", "is to cover costs, but there are none.", fix));
        }
        Ok(Request {
            fleet,
            period,
            target,
            slippage_bps: self.slippage_bps.map_or(DEFAULT_SLIPPAGE_BPS, |bps| bps.0),
            time_in_force: self.time_in_force.unwrap_or(TimeInForce::Fok),
            extension: self.extend,
            rise: percent("risePercent", &self.rise_percent, Ratio::percent(1), 0, 1_000)?.unwrap_or(DEFAULT_RISE),
            budget: dollars("budgetUsd", &self.budget_usd)?,
        })
    }

    pub(super) fn difficulty_growth(&self) -> ToolResult<Option<Ratio>> {
        percent("difficultyGrowthPercent", &self.difficulty_growth_percent, SMALLEST_PLAIN_PERCENT, -25, 50)
    }

    pub(super) fn span(&self) -> ToolResult<Span> {
        let days = self.days.and_then(|days| days.0.try_into().ok());
        Span::new(self.start_date.as_ref(), self.end_date.as_ref(), days)
    }

    /// A sentence for each default that was used.
    pub(super) fn defaults(&self) -> Vec<String> {
        let defaults = [
            (self.start_date.is_none(), "Production starts today (startDate)."),
            (self.uptime_percent.is_none(), "Uptime is 100% (uptimePercent)."),
            (self.pool_fee_percent.is_none(), "There is no pool fee (poolFeePercent)."),
            (self.power_price.is_none(), "Power costs are left out (efficiency and powerPrice)."),
            (self.daily_costs_usd.is_none(), "There are no other costs (dailyCostsUsd)."),
            (self.difficulty_growth_percent.is_none(), "Difficulty is not forecast (difficultyGrowthPercent)."),
            (self.target.is_none(), "All of the exposure is hedged (target)."),
            (self.slippage_bps.is_none(), "No leg sells more than 50 bps below its mid (slippageBps)."),
            (self.time_in_force.is_none(), "Each leg takes the bids at once, whole or not at all (timeInForce FOK)."),
            (self.extend.is_none(), "Days past the reach of the last expiry stay uncovered (extend)."),
            (self.rise_percent.is_none(), "Collateral must survive a rise of 50% (risePercent)."),
            (self.budget_usd.is_none(), "Collateral is not limited (budgetUsd)."),
            (self.wallet.is_none(), "The account is empty, with no hedge yet (wallet)."),
        ];
        defaults.into_iter().filter(|(used, _)| *used).map(|(_, sentence)| sentence.to_owned()).collect()
    }

    fn fleet(&self) -> ToolResult<Fleet> {
        let fleet = Fleet::new(self.hashrate()?);
        let efficiency: Option<Efficiency> = read("efficiency", &self.efficiency, str::parse)?;
        if efficiency.is_some_and(|joules| joules < Efficiency::new(1_000_000) || joules > MAX_EFFICIENCY) {
            return Err(ToolError::argument("efficiency", "must be from 1 to 1,000 J/TH.", "Check its unit."));
        }
        let power_price = read("powerPrice", &self.power_price, parse_power_price)?;
        if power_price.is_some() && efficiency.is_none() {
            return Err(ToolError::argument(
                "efficiency",
                "is needed to price power.",
                "Give it, such as \"21 J/TH\".",
            ));
        }
        let uptime = percent("uptimePercent", &self.uptime_percent, Ratio::percent(1), 1, 100)?;
        let pool_fee = percent("poolFeePercent", &self.pool_fee_percent, SMALLEST_PLAIN_PERCENT, 0, 50)?;
        Ok(Fleet {
            efficiency,
            power_price,
            uptime: uptime.unwrap_or(fleet.uptime),
            pool_fee: pool_fee.unwrap_or(fleet.pool_fee),
            daily_costs: dollars("dailyCostsUsd", &self.daily_costs_usd.as_ref().map(without_per_day))?
                .unwrap_or(fleet.daily_costs),
            ..fleet
        })
    }

    fn hashrate(&self) -> ToolResult<Hashrate> {
        let text = self.hashrate.0.trim().to_lowercase();
        // A number of PH/s-days is that many PH/s for one day, and says nothing of a longer period.
        let per_day = ["days", "day"].iter().find_map(|unit| text.strip_suffix(unit));
        if per_day.is_some() && self.days != Some(Count(1)) {
            let fix = "Give a rate such as \"2.4 PH/s\" with its days. For N PH/s-days, give \"N PH/s\" and days 1.";
            return Err(ToolError::argument("hashrate", "is an amount of production, not a rate.", fix));
        }
        let rate = per_day.map_or(text.as_str(), |rate| rate.trim_end_matches(['-', '/', '·', ' ']));
        let hashrate = rate.parse().map_err(|problem| unreadable("hashrate", problem))?;
        if hashrate <= Hashrate::new(0) || hashrate > MAX_HASHRATE {
            return Err(ToolError::argument("hashrate", "must be above 0 and at most 10,000 EH/s.", "Check its unit."));
        }
        Ok(hashrate)
    }
}

fn without_per_day(text: &Text) -> Text {
    let amount = ["/day", "per day", "a day"].iter().find_map(|unit| text.0.trim().strip_suffix(unit));
    Text(amount.unwrap_or(&text.0).to_owned())
}

fn unreadable(field: &str, problem: Unreadable) -> ToolError {
    match problem {
        Unreadable::Number(why) => ToolError::argument(field, format!("cannot be read: {why}."), "Round it."),
        advice => ToolError::argument(field, "is unclear.", format!("Please {advice}.")),
    }
}

fn read<T>(field: &str, text: &Option<Text>, parse: impl Fn(&str) -> Result<T, Unreadable>) -> ToolResult<Option<T>> {
    text.as_ref().map(|text| parse(&text.0).map_err(|problem| unreadable(field, problem))).transpose()
}

fn percent(field: &str, text: &Option<Text>, doubtful: Ratio, least: i32, most: i32) -> ToolResult<Option<Ratio>> {
    let ratio = read(field, text, |text| Ratio::from_percent_above(text, doubtful))?;
    if ratio.is_some_and(|ratio| ratio < Ratio::percent(least) || ratio > Ratio::percent(most)) {
        return Err(ToolError::argument(field, format!("must be from {least}% to {most}%."), "Send a percentage."));
    }
    Ok(ratio)
}

fn dollars(field: &str, text: &Option<Text>) -> ToolResult<Option<Usdc>> {
    let amount = read(field, text, parse_dollars)?;
    if amount.is_some_and(|amount| amount < Usdc::ZERO || amount > MAX_DOLLARS) {
        return Err(ToolError::argument(field, "must be from 0 to a trillion.", "Send dollars, not base units."));
    }
    Ok(amount)
}
