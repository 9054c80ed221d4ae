//! Tools that read the market: its rules, prices, books and history.

mod deployments;
mod documents;
mod expirations;
mod funding;
mod hashprice;
mod history;
mod orderbook;
mod outlook;
mod paging;
mod points;
mod snapshot;
mod stats;
mod status;
mod trades;

pub use status::{Health, health};

use super::Tool;

pub(super) fn tools() -> Vec<Tool> {
    vec![
        deployments::tool(),
        documents::market_rules_tool(),
        documents::margin_model_tool(),
        documents::units_and_scaling_tool(),
        snapshot::tool(),
        hashprice::tool(),
        orderbook::tool(),
        trades::tool(),
        funding::tool(),
        expirations::tool(),
        stats::tool(),
        history::tool(),
        status::tool(),
        outlook::tool(),
        points::tool(),
    ]
}
