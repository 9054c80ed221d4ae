//! Which of the keyless server's tools each kind of user is shown.

use crate::config::ToolSet;

/// In every set.
const COMMON: &[&str] = &[
    "get_market_rules",
    "get_market_snapshot",
    "get_expirations",
    "get_status",
    "get_account",
    "get_transaction",
    "stress_account",
    "get_statement",
];
const MINING: &[&str] = &["get_outlook", "plan_hedge"];
const MARKET_DATA: &[&str] = &["get_orderbook", "get_trades", "get_funding", "get_oracle_history"];
const FUNDS_AND_EXITS: &[&str] = &["build_deposit_tx", "build_withdraw_tx", "build_cancel_tx", "build_close_tx"];
const ORDERS: &[&str] = &["preview_order", "build_order_tx", "build_modify_tx"];
const RESEARCH: &[&str] = &["get_hashprice", "get_market_stats", "get_outlook", "get_points"];

/// Whether `set` has the keyless tool of that name.
pub fn is_in_set(set: ToolSet, name: &str) -> bool {
    let groups: &[&[&str]] = match set {
        ToolSet::All => return true,
        ToolSet::Miner => &[COMMON, MINING, FUNDS_AND_EXITS],
        ToolSet::Trader => &[COMMON, MARKET_DATA, ORDERS, FUNDS_AND_EXITS],
        ToolSet::Reader => &[COMMON, MARKET_DATA, RESEARCH],
    };
    groups.iter().any(|group| group.contains(&name))
}
