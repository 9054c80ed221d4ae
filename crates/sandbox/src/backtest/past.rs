//! What a history says of hedging in general, whatever the fleet.

use hashpower_core::hedge::Ratio;
use hashpower_core::hedge::history::{self, Held};
use hashpower_core::{DAY, Overflow, Wide, decimal};

use super::halvings::HALVINGS;
use super::outcome::{MAINTENANCE, Short, day_ends, most_needed};
use super::statistics::{Sample, covariance, mean};
use super::table::{percent, row, share, table, tenths};
use crate::daily::Day;

/// Each leg's days to expiry and share in percent: a month, 90 days, 180 days, and those with most held to the end.
const STRIPS: [&[(usize, i128)]; 4] = [
    &[(21, 100)],
    &[(21, 41), (51, 33), (81, 26)],
    &[(21, 20), (51, 17), (81, 17), (111, 16), (141, 17), (171, 13)],
    &[(21, 20), (51, 17), (171, 63)],
];
const MONTH_DAYS: usize = 30;
const STAND_IN_DAYS: [usize; 3] = [30, 90, 180];

/// The tables that the history is long enough for.
pub(super) fn sections(days: &[Day]) -> Result<Vec<String>, Overflow> {
    let hashprices: Vec<i128> = days.iter().map(|day| day.hashprice.into()).collect();
    let bitcoin: Option<Vec<i128>> =
        days.iter().map(|day| day.bitcoin.map(|price| price.get()).filter(|price| *price > 0)).collect();
    let mut sections = vec![rises("hashprice", &hashprices)?];
    sections.extend(bitcoin.as_deref().map(|prices| rises("bitcoin", prices)).transpose()?);
    sections.extend(strips(days)?);
    sections.extend(readings(days, &hashprices)?);
    match bitcoin {
        Some(bitcoin) => sections.extend(stand_in(days, &hashprices, &bitcoin)?),
        None => {
            sections.push("The file lacks a bitcoin price for some or all days, so its tables are left out.".to_owned())
        }
    }
    Ok(sections)
}

/// In the planner's own windows and percentiles, so that its table can be renewed from this one.
fn rises(name: &str, prices: &[i128]) -> Result<String, Overflow> {
    let windows = history::WINDOWS.into_iter().map(usize::from).filter(|days| *days < prices.len());
    let samples = windows.clone().map(|days| highest_rises(prices, days)).collect::<Result<Vec<_>, _>>()?;
    let mut rows = vec![row("Days", windows)];
    for (percentile, _) in history::RISES {
        let cells = samples.iter().map(|sample| sample.percentile(percentile).map(tenths));
        rows.push(row(format!("Percentile {percentile}"), cells.collect::<Result<Vec<_>, _>>()?));
    }
    Ok(table(&format!("The highest rise in {name} within a window, in percent"), &rows))
}

fn highest_rises(prices: &[i128], days: usize) -> Result<Sample, Overflow> {
    let rise =
        |window: &[i128]| change(window.first().copied(), Wide::of(window.iter().copied().max().unwrap_or_default()));
    prices.windows(days + 1).map(rise).collect()
}

fn strips(days: &[Day]) -> Result<Option<String>, Overflow> {
    let mut rows = vec![row(
        "Days to expiry: share",
        ["For a 50% rise", "(estimated)", "By default", "(estimated)", "Its share of notional"],
    )];
    for legs in STRIPS {
        let needs = needs_of_strip(legs, days)?;
        if needs.is_empty() {
            continue;
        }
        let held: Vec<Held> =
            legs.iter().map(|&(days, contracts)| Held { contracts, seconds: days as u64 * DAY }).collect();
        let default_rise = history::rise_to_survive(&held)?;
        let mut cells = Vec::new();
        for rise in [Ratio::percent(50), default_rise] {
            let deposit = deposit_for(rise)?;
            cells.push(share(needs.iter().filter(|need| **need > deposit).count(), needs.len()));
            cells.push(percent(history::liquidated_share(&held, rise, MAINTENANCE)?.get()));
        }
        cells.push(percent(deposit_for(default_rise)?.get()));
        let name: Vec<String> = legs.iter().map(|(days, share)| format!("{days}: {share}%")).collect();
        rows.push(row(name.join(", "), cells));
    }
    Ok((rows.len() > 1).then(|| table("How often a strip sold at the index was liquidated, by its deposit", &rows)))
}

/// The loss and the margin after `rise`, as a share of notional.
fn deposit_for(rise: Ratio) -> Result<Ratio, Overflow> {
    (MAINTENANCE.of(Wide::of(rise) + Ratio::WHOLE) + rise).get()
}

/// From each start day, the collateral needed as a share of notional.
fn needs_of_strip(legs: &[(usize, i128)], days: &[Day]) -> Result<Vec<Ratio>, Overflow> {
    let mut needs = Vec::new();
    let mut rest = days;
    while let Some((start, later)) = rest.split_first() {
        let sold_at = start.hashprice.nearest_tick();
        let shorts: Vec<Short> = legs.iter().map(|&(days, contracts)| Short { days, contracts, sold_at }).collect();
        let Some(ends) = day_ends(&shorts, later)? else { break };
        needs.push(Ratio::between(most_needed(&ends), Wide::of(sold_at) * 100)?);
        rest = later;
    }
    Ok(needs)
}

fn readings(days: &[Day], hashprices: &[i128]) -> Result<Option<String>, Overflow> {
    let mut rows = vec![row("Reading", ["Standard deviation", "95% are within"])];
    for (name, place) in [("In the middle", MONTH_DAYS / 2), ("On the last day", MONTH_DAYS - 1)] {
        let gap =
            |window: &[i128]| change(average(window).get().ok(), window.get(place).copied().unwrap_or_default().into());
        let gaps = without_halvings(days, hashprices, MONTH_DAYS).map(gap).collect::<Result<Vec<_>, _>>()?;
        let sizes: Sample = gaps.iter().map(|gap| gap.abs()).collect();
        if sizes.is_empty() {
            return Ok(None);
        }
        rows.push(row(name, [Sample::from_iter(gaps).standard_deviation()?, sizes.percentile(95)?].map(percent)));
    }
    Ok(Some(table("One reading against the average of 30 days, leaving out halvings", &rows)))
}

/// Selling forward the bitcoin that will be mined fixes its price, and leaves difficulty and fees open.
fn stand_in(days: &[Day], hashprices: &[i128], bitcoin: &[i128]) -> Result<Option<String>, Overflow> {
    let headings = [
        "Best ratio",
        "Variance removed",
        "Deviation: open",
        "hedged",
        "Worst 5%: open",
        "hedged",
        "Mean left at a ratio of 1",
    ];
    let mut rows = vec![row("Days", headings)];
    for length in STAND_IN_DAYS {
        let changes = |prices| {
            let against_start =
                |window: &[i128]| change(window.first().copied(), average(window.get(1..).unwrap_or_default()));
            without_halvings(days, prices, length + 1).map(against_start).collect::<Result<Vec<_>, _>>()
        };
        let revenue = changes(hashprices)?;
        let price = changes(bitcoin)?;
        // With no windows, or a price that never moved, there is no ratio.
        let Ok(ratio) = Ratio::between(covariance(&revenue, &price), covariance(&price, &price)) else { continue };
        let left_at = |ratio: Ratio| -> Result<Vec<i128>, Overflow> {
            revenue.iter().zip(&price).map(|(revenue, price)| (Wide::of(*revenue) - ratio.of(*price)).get()).collect()
        };
        let hedged = left_at(ratio)?;
        let Ok(variance_left) = Ratio::between(covariance(&hedged, &hedged), covariance(&revenue, &revenue)) else {
            continue;
        };
        let mean_left = Sample::from_iter(left_at(Ratio::WHOLE)?).mean()?;
        let [open, hedged] = [revenue, hedged].map(Sample::from_iter);
        let shares = [
            Ratio::WHOLE.checked_sub(variance_left)?.get(),
            open.standard_deviation()?,
            hedged.standard_deviation()?,
            open.percentile(5)?,
            hedged.percentile(5)?,
            mean_left,
        ];
        rows.push(row(length, [decimal::format(ratio.get() / 1_000, 3)].into_iter().chain(shares.map(percent))));
    }
    let title = "Bitcoin as a stand-in: average revenue against the start day's, leaving out halvings";
    Ok((rows.len() > 1).then(|| table(title, &rows)))
}

/// Every window of `length` days that holds no halving.
fn without_halvings<'a>(days: &'a [Day], prices: &'a [i128], length: usize) -> impl Iterator<Item = &'a [i128]> {
    let has_halving = |window: &[Day]| {
        window
            .first()
            .zip(window.last())
            .is_some_and(|(first, last)| HALVINGS.iter().any(|day| (first.start..=last.start).contains(day)))
    };
    days.windows(length)
        .zip(prices.windows(length))
        .filter(move |(days, _)| !has_halving(days))
        .map(|(_, prices)| prices)
}

fn average(prices: &[i128]) -> Wide {
    mean(prices.iter().copied().map(Wide::of))
}

/// In millionths.
fn change(from: Option<i128>, to: Wide) -> Result<i128, Overflow> {
    let from = from.ok_or(Overflow)?;
    Ratio::between(to - from, from).map(Ratio::get)
}
