//! Tools that explain one wallet: its positions, its margin and its transactions.

mod hyperliquid;
mod liquidations;
mod margin;
mod next_steps;
mod order_fate;
mod overview;
mod positions;
mod relayed;
mod risk;
pub mod statement;
mod stress;
mod transaction;

use super::Tool;

pub(super) fn tools() -> Vec<Tool> {
    vec![
        positions::tool(),
        margin::margin_status_tool(),
        margin::can_place_order_tool(),
        overview::tool(),
        transaction::tool(),
        stress::tool(),
        statement::tool(),
    ]
}
