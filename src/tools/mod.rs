//! The tools. Each is declared once, as a [`Tool`]; its schemas, dispatch and reference page derive from that.

mod declaration;
pub mod hedge;
pub mod market;
mod output;
#[cfg(not(target_arch = "wasm32"))]
mod schema;
pub mod trading;

pub use declaration::{Effect, Handler, Tool};
pub use output::{Markdown, Output, Rendered, Report};

/// Every tool's [`Tool::listing`], one a line. A test holds it to the declarations, and says how to rewrite it.
pub(crate) const CATALOG: &str = include_str!("catalog.jsonl");

/// The public server's tools, in its order. They lead the list.
const ORIGINAL: [&str; 18] = [
    "get_deployments",
    "get_market_rules",
    "get_margin_model",
    "get_units_and_scaling",
    "get_market_snapshot",
    "get_hashprice",
    "get_orderbook",
    "get_trades",
    "get_funding",
    "get_expirations",
    "get_market_stats",
    "get_oracle_history",
    "get_positions",
    "get_margin_status",
    "check_can_place_order",
    "simulate_order",
    "build_deposit_tx",
    "build_order_tx",
];

/// Every tool of the server, in the order it is listed.
pub fn all() -> Vec<Tool> {
    let mut tools: Vec<Tool> = [market::tools(), trading::tools(), hedge::tools()].into_iter().flatten().collect();
    tools.sort_by_key(|tool| ORIGINAL.iter().position(|name| *name == tool.name).unwrap_or(ORIGINAL.len()));
    tools
}
