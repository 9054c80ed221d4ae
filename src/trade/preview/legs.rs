//! Each order of a preview, and what would become of it.

use hashpower_core::preview::{self, Activity, MarketName, Outcome};
use hashpower_core::{Action, Execution, Intent, Overflow, Price, Quantity, Side, TimeInForce, Wide, plan};
use schemars::JsonSchema;
use serde::Serialize;

use crate::read::Portfolio;
use crate::{ToolResult, wording};

/// One order and what would become of it. Quantities are signed like it.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Leg {
    #[serde(flatten)]
    pub market: MarketName,
    pub price: Price,
    pub quantity: Quantity,
    pub time_in_force: TimeInForce,
    #[serde(flatten)]
    pub outcome: Outcome,
    /// How much worse than the mid the average price is.
    pub slippage_bps: Option<i64>,
    /// What would only cancel the wallet's own orders.
    pub self_cancelled_quantity: Quantity,
}

pub(super) fn legs(
    portfolio: &Portfolio,
    action: &Action,
    run: Option<&Execution>,
    activity: &Activity,
) -> ToolResult<Vec<Leg>> {
    let mut self_cancelled =
        preview::self_cancelled(&portfolio.exchange, portfolio.wallet, run.map_or(&[], |run| &run.events))?.into_iter();
    let mut outcomes = activity.orders.iter().map(|placed| placed.outcome.clone());
    let leg = |intent: &Intent| {
        let Intent { market, price, quantity, time_in_force } = *intent;
        let outcome = outcomes.next().unwrap_or_default();
        let side = quantity.side();
        let book = portfolio.exchange.book(market);
        let reference = plan::reference_price(side, book.best(Side::Buy), book.best(Side::Sell));
        let above_mid = outcome.average_price.zip(reference).and_then(|(average, mid)| average.bps_above(mid).ok());
        Leg {
            market: market.into(),
            price,
            quantity,
            time_in_force,
            outcome,
            slippage_bps: above_mid.map(|bps| if side == Side::Buy { bps } else { bps.saturating_neg() }),
            self_cancelled_quantity: self_cancelled.next().unwrap_or_default().on(side),
        }
    };
    Ok(action.intents().iter().map(leg).collect())
}

/// For prose: what IOC orders would leave undone, which no other figure states.
pub(super) fn dropped(legs: &[Leg]) -> Result<String, Overflow> {
    let left = |leg: &Leg| {
        let Outcome { filled_quantity, resting_quantity, .. } = leg.outcome;
        Wide::of(leg.quantity.abs())
            - filled_quantity.abs()
            - resting_quantity.abs()
            - leg.self_cancelled_quantity.abs()
    };
    let left: Quantity = legs.iter().map(left).sum::<Wide>().get()?;
    Ok(match legs.first().filter(|_| !left.is_zero()) {
        Some(leg) => format!("; the other {} would not fill or rest", wording::size(leg.market.venue, left)),
        None => String::new(),
    })
}
