//! A backtest's outcomes by start day, as one SVG picture of two panels.

use chrono::Datelike;
use hashpower_core::Overflow;
use hashpower_core::hedge::Ratio;

use super::Outcome;
use crate::daily::calendar_day;

const WIDTH: i128 = 960;
const HEIGHT: i128 = 660;
const LEFT: i128 = 64;
const PLOT_WIDTH: i128 = WIDTH - LEFT - 24;
const PLOT_HEIGHT: i128 = 220;
/// Points are placed in tenths of a pixel, since several start days share one.
const FINE: i128 = 10;
const MOST_TICKS: usize = 8;
const GRID: &str = "#e3e6ea";
const LIQUIDATED: &str = "#f6d3cf";

struct Line {
    name: &'static str,
    colour: &'static str,
    values: Vec<i128>,
}

/// A plot of percentages against the start days.
struct Panel<'a> {
    outcomes: &'a [Outcome],
    title: String,
    top: i128,
    lines: [Line; 2],
}

/// Round values, in millionths, that span a panel's lines.
struct Scale {
    lowest: i128,
    highest: i128,
    step: i128,
}

pub(super) fn svg(outcomes: &[Outcome], days: u16) -> Result<String, Overflow> {
    let line = |name, colour, value: fn(&Outcome) -> Result<Ratio, Overflow>| -> Result<Line, Overflow> {
        let values = outcomes.iter().map(|outcome| value(outcome).map(Ratio::get)).collect::<Result<_, _>>()?;
        Ok(Line { name, colour, values })
    };
    let profit = Panel {
        outcomes,
        title: format!(
            "Profit over {days} days against what the start day's hashprice promised, in percent of that revenue"
        ),
        top: 64,
        lines: [
            line("Open", "#8a929c", |outcome| outcome.surprise(outcome.open_profit))?,
            line("Hedged", "#1565c0", |outcome| outcome.surprise(outcome.hedged_profit))?,
        ],
    };
    let collateral = Panel {
        outcomes,
        title: "Collateral, in percent of the same revenue".to_owned(),
        top: 388,
        lines: [
            line("Needed", "#b45309", |outcome| outcome.share(outcome.collateral_needed))?,
            line("Deposited", "#1565c0", |outcome| outcome.share(outcome.deposit))?,
        ],
    };
    let axis_name = text(LEFT + PLOT_WIDTH / 2, HEIGHT - 12, "middle", "The day on which the hedge was sold");
    Ok(format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{WIDTH}\" height=\"{HEIGHT}\" viewBox=\"0 0 {WIDTH} {HEIGHT}\" \
         font-family=\"sans-serif\" font-size=\"13\" role=\"img\">\n\
         <title>A hedge of {days} days from each start day</title>\n\
         <rect width=\"100%\" height=\"100%\" fill=\"white\"/>\n{}{}{axis_name}</svg>\n",
        profit.draw(),
        collateral.draw(),
    ))
}

impl Panel<'_> {
    fn draw(&self) -> String {
        let scale = Scale::spanning(self.lines.iter().flat_map(|line| &line.values).copied());
        let title = format!(
            "<g font-weight=\"bold\" font-size=\"14\">{}</g>\n",
            text(LEFT, self.top - 38, "start", &self.title)
        );
        let lines = self.lines.iter().map(|line| self.polyline(line, &scale)).collect();
        [title, self.legend(), self.liquidations(), self.value_grid(&scale), self.date_grid(), lines].concat()
    }

    fn legend(&self) -> String {
        let entries = self.lines.iter().map(|line| (line.name, line.colour, 3)).chain([("Liquidated", LIQUIDATED, 12)]);
        let entry = |(place, (name, colour, height)): (i128, (&str, &str, i128))| {
            let x = LEFT + place * 120;
            rectangle(x, self.top - 18 - height / 2, 20, height, colour) + &text(x + 26, self.top - 13, "start", name)
        };
        (0..).zip(entries).map(entry).collect()
    }

    /// A band behind each run of start days that were liquidated.
    fn liquidations(&self) -> String {
        let mut bands = String::new();
        let mut place = 0;
        for run in self.outcomes.chunk_by(|one, next| one.liquidated_on.is_some() == next.liquidated_on.is_some()) {
            let left = self.x(place) / FINE;
            place += run.len();
            if run.iter().any(|outcome| outcome.liquidated_on.is_some()) {
                bands += &rectangle(left, self.top, (self.x(place - 1) / FINE - left).max(1), PLOT_HEIGHT, LIQUIDATED);
            }
        }
        bands
    }

    fn value_grid(&self, scale: &Scale) -> String {
        let tick = |step: i128| {
            let value = step * scale.step;
            let y = self.y(value, scale) / FINE;
            let label = format!("{}%", Ratio::new(value).percent_text());
            rectangle(LEFT, y, PLOT_WIDTH, 1, if value == 0 { "#555" } else { GRID })
                + &text(LEFT - 8, y + 4, "end", &label)
        };
        (scale.lowest / scale.step..=scale.highest / scale.step).map(tick).collect()
    }

    /// Marks years if there are several, and otherwise months or days.
    fn date_grid(&self) -> String {
        let dates: Vec<_> = self.outcomes.iter().map(|outcome| calendar_day(outcome.start.start)).enumerate().collect();
        let years: Vec<_> = dates
            .iter()
            .filter(|(_, date)| date.ordinal() == 1)
            .map(|(place, date)| (*place, date.year().to_string()))
            .collect();
        let by_month = dates.iter().filter(|(_, date)| date.day() == 1 || dates.len() < 62);
        let ticks =
            if years.len() > 2 { years } else { by_month.map(|(place, date)| (*place, date.to_string())).collect() };
        let tick = |(place, label): &(usize, String)| {
            let x = self.x(*place) / FINE;
            // The last label would otherwise run off the picture.
            let anchor = if x > WIDTH - 48 { "end" } else { "middle" };
            rectangle(x, self.top, 1, PLOT_HEIGHT, GRID) + &text(x, self.top + PLOT_HEIGHT + 18, anchor, label)
        };
        ticks.iter().step_by(ticks.len().div_ceil(MOST_TICKS).max(1)).map(tick).collect()
    }

    fn polyline(&self, line: &Line, scale: &Scale) -> String {
        let point = |(place, value): (usize, &i128)| format!("{},{}", self.x(place), self.y(*value, scale));
        let points: Vec<String> = line.values.iter().enumerate().map(point).collect();
        format!(
            "<polyline transform=\"scale(0.1)\" fill=\"none\" stroke=\"{}\" stroke-width=\"13\" stroke-linejoin=\"round\" \
             points=\"{}\"/>\n",
            line.colour,
            points.join(" ")
        )
    }

    fn x(&self, place: usize) -> i128 {
        FINE * LEFT + FINE * PLOT_WIDTH * place as i128 / (self.outcomes.len() as i128 - 1).max(1)
    }

    fn y(&self, value: i128, scale: &Scale) -> i128 {
        FINE * self.top + FINE * PLOT_HEIGHT * (scale.highest - value) / (scale.highest - scale.lowest)
    }
}

impl Scale {
    /// It always holds zero.
    fn spanning(values: impl Iterator<Item = i128> + Clone) -> Self {
        let least = values.clone().fold(0, i128::min);
        let most = values.fold(1, i128::max);
        let mut steps = (4..30).flat_map(|power| [1, 2, 5].map(|digit| digit * 10_i128.pow(power)));
        let step = steps.find(|step| (most - least) / step < MOST_TICKS as i128 - 1).unwrap_or(most - least);
        Self { lowest: least.div_euclid(step) * step, highest: (most + step - 1) / step * step, step }
    }
}

fn rectangle(x: i128, y: i128, width: i128, height: i128, colour: &str) -> String {
    format!("<rect x=\"{x}\" y=\"{y}\" width=\"{width}\" height=\"{height}\" fill=\"{colour}\"/>\n")
}

/// Nothing drawn comes from the file but dates and figures, so no text needs escaping.
fn text(x: i128, y: i128, anchor: &str, words: &str) -> String {
    format!("<text x=\"{x}\" y=\"{y}\" text-anchor=\"{anchor}\" fill=\"#222\">{words}</text>\n")
}
