//! Hyperliquid's bitcoin perpetual, and an account there. Each is read in one round.

use alloy_primitives::Address;
use futures_util::future::{try_join, try_join3};
use hashpower_hyperliquid::{Account, Book, Market, info};

use crate::upstream::Sharing;
use crate::{Context, ToolError, ToolResult};

/// Its terms and prices, and the top of its book.
pub async fn market(cx: &Context, sharing: Sharing) -> ToolResult<(Market, Book)> {
    try_join(cx.ask_hyperliquid(&info::market(), sharing), cx.ask_hyperliquid(&info::book(), sharing)).await
}

/// The account's equity, margin and positions, wherever its mode keeps them.
pub async fn account(cx: &Context, user: Address) -> ToolResult<Account> {
    let (mode, perps, spot) = try_join3(
        cx.ask_hyperliquid(&info::account_mode(user), Sharing::Fresh),
        cx.ask_hyperliquid(&info::perps_state(user), Sharing::Fresh),
        cx.ask_hyperliquid(&info::spot_state(user), Sharing::Fresh),
    )
    .await?;
    Account::of(mode, &perps, &spot).map_err(|error| {
        let cause = format!("The account's margin is unknown: {error}.");
        ToolError::new("hyperliquid_account_unsupported", cause, "Change the account's mode on Hyperliquid.")
    })
}
