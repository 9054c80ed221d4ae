//! A backtest's outcomes, as tables and as CSV.

use chrono::Datelike;
use hashpower_core::hedge::{Ratio, USUAL_DIFFICULTY_GROWTH};
use hashpower_core::{Overflow, Usdc, decimal};
use hashpower_hyperliquid::{Fees, Rate};

use super::outcome::MAINTENANCE;
use super::statistics::Sample;
use super::table::{percent, row, share, table, whole_dollars};
use super::{Arguments, LegOutcome, Outcome};
use crate::daily::{Day, calendar_day};

type Amount = fn(&Outcome) -> Usdc;

const PROFITS: [(&str, Amount); 3] = [
    ("Open", |outcome| outcome.open_profit),
    ("Hedged", |outcome| outcome.hedged_profit),
    ("Hedged and topped up", |outcome| outcome.topped_up_profit),
];

pub(super) fn sections(
    arguments: &Arguments,
    source: &str,
    days: &[Day],
    outcomes: &[Outcome],
) -> Result<Vec<String>, Overflow> {
    let mut sections = vec![
        assumptions(arguments, source, days, outcomes),
        profits(outcomes)?,
        surprises(outcomes)?,
        collateral(outcomes)?,
        liquidations(outcomes)?,
    ];
    sections.extend(arguments.remainder.map(|_| bitcoin_leg(outcomes)).transpose()?);
    Ok(sections)
}

fn assumptions(arguments: &Arguments, source: &str, days: &[Day], outcomes: &[Outcome]) -> String {
    let [first, last] = [days.first(), days.last()].map(|day| day.map(|day| day.start.date()).unwrap_or_default());
    let forward = match arguments.discount {
        Ratio::ZERO => "at the start day's hashprice. Real ones usually sell below it, since\n  difficulty grows, so this flatters the hedge: see --discount".to_owned(),
        discount => format!("{}% below the start day's hashprice for each 30 days to its expiry", discount.percent_text()),
    };
    let rise = arguments
        .rise
        .map_or("as plan_hedge advises".to_owned(), |rise| format!("for a rise of {}%", rise.percent_text()));
    let depth = arguments.limited_depth().map_or("any size".to_owned(), |depth| format!("{depth} contracts"));
    let bitcoin = arguments.remainder.map(|_| bitcoin_assumptions(arguments)).unwrap_or_default();
    let unhedged = match outcomes.iter().filter(|outcome| outcome.sold_nothing()).count() {
        0 => String::new(),
        count => format!(
            "\n- From {count} start days the machines were off or the target came to less than one contract, so nothing was sold."
        ),
    };
    format!(
        "A hedge of {} PH/s for {} days, from each of {} start days.\n\
         Hashprice is {source}, from {first} to {last}.\n\n\
         Assumed, since no history of the exchange's own prices is used:\n\
         - Every future sells {forward}.\n\
         - Expiries fall {} days after the start and then every 30. The books take {depth}, with no spread or fee.\n\
         - The deposit is {rise}, and maintenance margin is {}%. Only one price a day is seen.\n\
         - A hedge that is liquidated ends at that day's price, and the mining goes on.{bitcoin}{unhedged}",
        decimal::grouped(arguments.hashrate),
        arguments.days,
        decimal::grouped(outcomes.len()),
        arguments.first_expiry,
        MAINTENANCE.percent_text(),
    )
}

fn bitcoin_assumptions(arguments: &Arguments) -> String {
    format!(
        "\n- The rest is sold in bitcoin, allowing for {}% more difficulty at each retarget and for the halving.\n  \
         It is bought back daily, and sized again at each retarget and expiry.\n\
         - Each trade in bitcoin is at the day's price and costs {}%. The short {} funding of {}% a year: see --funding.",
        arguments.difficulty_growth.unwrap_or(USUAL_DIFFICULTY_GROWTH).percent_text(),
        decimal::format(Fees::BASE.taker.get(), Rate::DECIMALS - 2),
        if arguments.funding < Ratio::ZERO { "pays" } else { "receives" },
        arguments.funding.abs().percent_text(),
    )
}

fn profits(outcomes: &[Outcome]) -> Result<String, Overflow> {
    let mut rows = vec![row("", ["Mean", "Median", "Worst 5%", "Worst", "Its start"])];
    for (name, profit) in PROFITS {
        let sample: Sample = outcomes.iter().map(|outcome| profit(outcome).get()).collect();
        let worst = outcomes.iter().min_by_key(|outcome| profit(outcome)).map(|worst| worst.start.start.date());
        rows.push(row(name, downside(&sample)?.map(whole_dollars).into_iter().chain(worst)));
    }
    Ok(table("Profit over the period", &rows))
}

fn surprises(outcomes: &[Outcome]) -> Result<String, Overflow> {
    let mut rows = vec![row("", ["Mean", "Median", "Worst 5%", "Worst", "Standard deviation"])];
    for (name, profit) in PROFITS {
        let sample = shares(outcomes, |outcome| outcome.surprise(profit(outcome)))?;
        rows.push(row(name, downside(&sample)?.into_iter().chain([sample.standard_deviation()?]).map(percent)));
    }
    Ok(table("Profit against what the start day's hashprice promised, as a share of that revenue", &rows))
}

fn downside(sample: &Sample) -> Result<[i128; 4], Overflow> {
    Ok([sample.mean()?, sample.percentile(50)?, sample.percentile(5)?, sample.percentile(0)?])
}

fn collateral(outcomes: &[Outcome]) -> Result<String, Overflow> {
    let amounts: [(&str, Amount); 2] =
        [("Deposited", |outcome| outcome.deposit), ("Needed", |outcome| outcome.collateral_needed)];
    let mut rows = vec![row("", ["Median", "95th percentile", "Most", "Median in dollars"])];
    for (name, amount) in amounts {
        let sample = shares(outcomes, |outcome| outcome.share(amount(outcome)))?;
        let dollars: Sample = outcomes.iter().map(|outcome| amount(outcome).get()).collect();
        let cells = [sample.percentile(50)?, sample.percentile(95)?, sample.percentile(100)?].map(percent);
        rows.push(row(name, cells.into_iter().chain([whole_dollars(dollars.percentile(50)?)])));
    }
    Ok(table("Collateral, as a share of the same revenue", &rows))
}

fn liquidations(outcomes: &[Outcome]) -> Result<String, Overflow> {
    let count = |outcomes: &[Outcome]| outcomes.iter().filter(|outcome| outcome.liquidated_on.is_some()).count();
    let year = |outcome: &Outcome| calendar_day(outcome.start.start).year();
    let mut rows = vec![row("Start year", ["Start days", "Liquidated", "Share"])];
    for starts in outcomes.chunk_by(|one, next| year(one) == year(next)) {
        let cells = [starts.len().to_string(), count(starts).to_string(), share(count(starts), starts.len())];
        rows.push(row(starts.first().map_or(0, year), cells));
    }
    let remark = if outcomes.iter().any(|outcome| outcome.bitcoin.is_some()) {
        "in either account".to_owned()
    } else {
        format!("where the plans had estimated {}", percent(shares(outcomes, |outcome| Ok(outcome.estimate))?.mean()?))
    };
    Ok(table(&format!("Liquidated from {} of start days, {remark}", share(count(outcomes), outcomes.len())), &rows))
}

fn bitcoin_leg(outcomes: &[Outcome]) -> Result<String, Overflow> {
    type OfLeg = fn(LegOutcome) -> Usdc;
    let amounts: [(&str, OfLeg); 4] = [
        ("Fees", |leg| leg.fees),
        ("Funding received", |leg| leg.funding),
        ("Deposited", |leg| leg.deposit),
        ("Needed", |leg| leg.collateral_needed),
    ];
    let mut rows = vec![row("", ["Mean", "Median", "95th percentile"])];
    for (name, amount) in amounts {
        let sample = shares(outcomes, |outcome| outcome.share(outcome.bitcoin.map(amount).unwrap_or_default()))?;
        rows.push(row(name, [sample.mean()?, sample.percentile(50)?, sample.percentile(95)?].map(percent)));
    }
    let liquidated = outcomes.iter().filter_map(|outcome| outcome.bitcoin?.liquidated_on).count();
    let title = format!(
        "The bitcoin leg by itself, as a share of the same revenue. It was liquidated from {} of start days",
        share(liquidated, outcomes.len())
    );
    Ok(table(&title, &rows))
}

fn shares(outcomes: &[Outcome], share: impl Fn(&Outcome) -> Result<Ratio, Overflow>) -> Result<Sample, Overflow> {
    outcomes.iter().map(|outcome| share(outcome).map(Ratio::get)).collect()
}

/// A row for each start day, with amounts in dollars.
pub(super) fn csv(outcomes: &[Outcome]) -> Result<Vec<u8>, csv::Error> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record([
        "start",
        "hashprice_usd",
        "contracts",
        "profit_at_start_usd",
        "open_profit_usd",
        "hedged_profit_usd",
        "topped_up_profit_usd",
        "deposit_usd",
        "collateral_needed_usd",
        "liquidated_on",
        "bitcoin_sold",
    ])?;
    for outcome in outcomes {
        let dollars = |amount: Usdc| decimal::format(amount, Usdc::DECIMALS);
        writer.write_record([
            outcome.start.start.date(),
            decimal::format(outcome.start.hashprice, Usdc::DECIMALS),
            outcome.contracts.to_string(),
            dollars(outcome.profit_at_start),
            dollars(outcome.open_profit),
            dollars(outcome.hedged_profit),
            dollars(outcome.topped_up_profit),
            dollars(outcome.deposit),
            dollars(outcome.collateral_needed),
            outcome.liquidated_on.map(|day| day.date()).unwrap_or_default(),
            outcome.bitcoin.map(|leg| leg.sold.to_string()).unwrap_or_default(),
        ])?;
    }
    writer.into_inner().map_err(|error| error.into_error().into())
}
