//! Hyperliquid's bitcoin perpetual, and an account there. Each is read in one round.

use alloy_primitives::Address;
use futures_util::future::{try_join, try_join3};
use hashpower_hyperliquid::{Account, AccountMode, Book, Market, info};

use crate::upstream::Sharing;
use crate::{Context, ToolError, ToolResult};

/// Its terms and prices, and the top of its book.
pub async fn market(cx: &Context, sharing: Sharing) -> ToolResult<(Market, Book)> {
    try_join(cx.ask_hyperliquid(&info::market(), sharing), cx.ask_hyperliquid(&info::book(), sharing)).await
}

/// The account's equity, margin and positions, wherever its mode keeps them.
pub async fn account(cx: &Context, user: Address) -> ToolResult<Account> {
    account_in_mode(cx, user, cx.ask_hyperliquid(&info::account_mode(user), Sharing::Fresh)).await
}

/// As [`account`], for a caller that may know the mode already.
pub async fn account_in_mode(
    cx: &Context,
    user: Address,
    mode: impl Future<Output = ToolResult<AccountMode>>,
) -> ToolResult<Account> {
    let (mode, perps, spot) = try_join3(
        mode,
        cx.ask_hyperliquid(&info::perps_state(user), Sharing::Fresh),
        cx.ask_hyperliquid(&info::spot_state(user), Sharing::Fresh),
    )
    .await?;
    Account::of(mode, &perps, &spot).map_err(|error| {
        let cause = format!("The account's margin is unknown: {error}.");
        ToolError::new("hyperliquid_account_unsupported", cause, "Change the account's mode on Hyperliquid.")
    })
}
