//! A worked order's progress, as a result and in words.

use hashpower_core::preview::MarketName;
use hashpower_core::{Price, Quantity, Side, Wide};
use hashpower_mcp::wording;
use schemars::JsonSchema;
use serde::Serialize;

use crate::engine::Result;
use crate::model::{JobRecord, OrderTask};

/// How far a worked order has got. Quantities are signed like the order.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct OrderProgress {
    #[serde(flatten)]
    market: MarketName,
    quantity: Quantity,
    price: Price,
    display_quantity: Quantity,
    filled_quantity: Quantity,
    resting_quantity: Quantity,
    /// It left the book by another's doing, and may have traded. It counts against the size.
    #[serde(skip_serializing_if = "Option::is_none")]
    unconfirmed_quantity: Option<Quantity>,
    /// Before fees.
    average_price: Option<Price>,
    start_mark: Price,
    /// Negative is worse than the mark at the start.
    better_than_start_bps: Option<i64>,
}

impl OrderProgress {
    pub fn of(task: &OrderTask, record: &JobRecord) -> Result<Self> {
        let fills = |is_certain| record.fills.iter().find(move |fill| fill.is_certain == is_certain);
        let average = fills(true).map(|it| task.market.venue().average_price(it.value, it.quantity)).transpose()?;
        let above = average.map(|price| price.bps_above(task.first_mark)).transpose()?;
        Ok(Self {
            market: task.market.into(),
            quantity: task.quantity,
            price: task.worst,
            display_quantity: task.display,
            filled_quantity: fills(true).map_or(Quantity::ZERO, |fill| fill.quantity),
            resting_quantity: record.resting.iter().map(|order| Wide::of(order.quantity)).sum::<Wide>().get()?,
            unconfirmed_quantity: fills(false).map(|fill| fill.quantity),
            average_price: average,
            start_mark: task.first_mark,
            better_than_start_bps: above.map(|bps| if task.quantity.side() == Side::Sell { bps } else { -bps }),
        })
    }

    pub fn in_words(&self, task: &OrderTask) -> String {
        let size = |quantity| wording::size(task.market.venue(), quantity);
        let verb = if task.quantity.side() == Side::Sell { "Sold" } else { "Bought" };
        let mut words = format!("{verb} {} of {} in {}", size(self.filled_quantity), size(task.quantity), task.market);
        if let Some((average, bps)) = self.average_price.zip(self.better_than_start_bps) {
            words.push_str(&format!(
                " at an average of {}, {} bps {} than the mark of {} at the start",
                average.dollars(),
                bps.unsigned_abs(),
                if bps < 0 { "worse" } else { "better" },
                self.start_mark.dollars()
            ));
        }
        let doubt = self.unconfirmed_quantity.map(|quantity| format!(" Another {} may have traded.", size(quantity)));
        format!("{words}.{}", doubt.unwrap_or_default())
    }
}
