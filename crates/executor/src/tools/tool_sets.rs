//! Which of the executor's tools each kind of user is shown.

use hashpower_mcp::config::ToolSet;
use hashpower_mcp::service;

const RECORDS: &[&str] = &["get_limits", "get_operation", "list_operations", "get_events", "get_jobs"];
/// Whoever can get in can get out.
const FUNDS_AND_EXITS: &[&str] = &["deposit", "withdraw", "cancel_orders", "close_position", "stop_job", "stop_all"];
const HEDGES: &[&str] = &["execute_hedge", "keep_hedge"];
const ORDERS: &[&str] = &["place_order", "modify_order", "set_tpsl", "work_order"];

pub fn is_in_set(set: ToolSet, name: &str) -> bool {
    let groups: &[&[&str]] = match set {
        ToolSet::All => return true,
        ToolSet::Miner => &[RECORDS, FUNDS_AND_EXITS, HEDGES],
        ToolSet::Trader => &[RECORDS, FUNDS_AND_EXITS, ORDERS],
        ToolSet::Reader => &[RECORDS],
    };
    groups.iter().any(|group| group.contains(&name)) || service::is_in_set(set, name)
}
