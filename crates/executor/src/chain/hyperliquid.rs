//! What the executor reads on Hyperliquid.

use std::time::{Duration, Instant};

use alloy_primitives::Address;
use hashpower_hyperliquid::{Account, AccountMode, Pages, Query, info};
use hashpower_mcp::upstream::Sharing;
use hashpower_mcp::{ToolError, read};
use serde::de::DeserializeOwned;

use super::{ChainResult, Node};

/// The mode weighs five times what the account does, and seldom changes.
const MODE_LASTS: Duration = Duration::from_secs(300);

#[derive(Debug)]
struct KnownMode {
    mode: AccountMode,
    read: Instant,
}

impl Node {
    pub async fn ask_hyperliquid<T>(&self, query: Query<T>) -> ChainResult<T> {
        Ok(self.context().ask_hyperliquid(&query, Sharing::Fresh).await?)
    }

    pub async fn hyperliquid_account(&self, account: Address) -> ChainResult<Account> {
        let cx = self.context();
        let known = cx.recall::<KnownMode>(account).filter(|known| known.read.elapsed() < MODE_LASTS);
        let mode = async {
            match known {
                Some(known) => Ok(known.mode.clone()),
                None => self.read_mode(account).await.map_err(|error| error.0),
            }
        };
        Ok(read::hyperliquid::account_in_mode(&cx, account, mode).await?)
    }

    /// Reads the mode anew, and fails if the account was just read in another, which shows another balance.
    pub async fn confirm_hyperliquid_mode(&self, account: Address) -> ChainResult<AccountMode> {
        let assumed = self.context().recall::<KnownMode>(account);
        let mode = self.read_mode(account).await?;
        if assumed.is_some_and(|assumed| assumed.mode != mode) {
            let cause = "The Hyperliquid account has just changed its mode.";
            return Err(ToolError::new(ToolError::HYPERLIQUID_UNAVAILABLE, cause, "Retry.").retryable().into());
        }
        Ok(mode)
    }

    pub async fn hyperliquid_history<T: DeserializeOwned>(&self, mut pages: Pages<T>) -> ChainResult<Vec<T>> {
        while let Some(query) = pages.next_query() {
            pages.add(self.ask_hyperliquid(query).await?);
        }
        Ok(pages.items)
    }

    async fn read_mode(&self, account: Address) -> ChainResult<AccountMode> {
        let mode = self.ask_hyperliquid(info::account_mode(account)).await?;
        self.context().remember(account, KnownMode { mode: mode.clone(), read: Instant::now() });
        Ok(mode)
    }
}
