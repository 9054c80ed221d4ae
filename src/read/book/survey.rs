//! The dates and every book's prices, read only so that the next read of any book can ask for its sizes at once.

use hashpower_core::{Expiry, Market};
use serde::{Deserialize, Serialize};

use super::guess::BookGuess;
use super::prices::{Prices, PricesSlot};
use super::sizes::{BookSide, SPARE_LEVELS};
use crate::read::{Batch, ExpiriesSlot, Listed, Reply};
use crate::{Context, ToolResult};

/// As many as the deepest view of a book asks about.
const PRICES: usize = 50 + SPARE_LEVELS;

/// Each book's date, which the perpetual's lacks, and its prices.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Survey(pub Vec<(Option<Expiry>, Prices)>);

pub(crate) struct SurveySlots {
    dates: ExpiriesSlot,
    books: Vec<(Option<Expiry>, PricesSlot)>,
}

impl Survey {
    pub(crate) fn dates(&self) -> Listed {
        Listed(self.0.iter().filter_map(|(date, _)| *date).collect())
    }

    /// Makes it the guess for each book that has not been read since `at_ms`.
    pub(crate) fn remember(&self, cx: &Context, at_ms: u64) {
        for (date, prices) in &self.0 {
            let sides = prices.clone().map(|prices| BookSide { prices, levels: Vec::new() });
            BookGuess::remember_surveyed(cx, date.map_or(Market::Perps, Market::Futures), sides, at_ms);
        }
    }
}

impl SurveySlots {
    /// Covers the dates last seen.
    pub(crate) fn plan(cx: &Context, batch: &mut Batch) -> Self {
        let mut books = vec![(None, PricesSlot::plan(cx, batch, Market::Perps, PRICES))];
        for date in Listed::guess(cx).0 {
            books.push((Some(date), PricesSlot::plan(cx, batch, Market::Futures(date), PRICES)));
        }
        Self { dates: Listed::plan(cx, batch), books }
    }

    /// Also renews the guess of the dates.
    pub(crate) fn read(self, cx: &Context, reply: &Reply) -> ToolResult<Survey> {
        self.dates.read(cx, reply)?;
        let mut survey = Survey::default();
        for (date, slot) in self.books {
            survey.0.push((date, slot.read(reply)?));
        }
        Ok(survey)
    }
}
