//! The tools. Each is declared once, as a [`Tool`] beside its handler; its schemas, dispatch and reference page derive from that.

mod account;
mod brief;
mod declaration;
mod freshness;
mod funds;
pub mod hedge;
mod link;
#[cfg(not(target_arch = "wasm32"))]
mod listing;
pub mod market;
mod orders;
mod output;
mod review;
#[cfg(not(target_arch = "wasm32"))]
mod schema;
mod venues;

use hashpower_core::Overflow;
use hashpower_core::compact::sort_by_key;

pub use account::statement;
pub use brief::{Fields, omissions};
pub use declaration::{Effect, Handler, OfferedFile, Tool};
pub use output::{Download, Markdown, Output, Rendered, Report};
pub(crate) use review::review;

use crate::ToolError;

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
    let groups = [market::tools(), account::tools(), orders::tools(), funds::tools(), hedge::tools()];
    let mut tools: Vec<Tool> = groups.into_iter().flatten().collect();
    sort_by_key(&mut tools, |tool| ORIGINAL.iter().position(|name| *name == tool.name).unwrap_or(ORIGINAL.len()));
    tools
}

/// Every tool but the builders of unsigned transactions, for a program that signs its own.
pub fn without_builders() -> impl Iterator<Item = Tool> {
    all().into_iter().filter(|tool| !tool.name.starts_with("build_"))
}

/// For arithmetic on figures from the chain, which no true state can overflow.
fn out_of_range(_: Overflow) -> ToolError {
    ToolError::bad_rpc_reply("its figures are too large to be true")
}
