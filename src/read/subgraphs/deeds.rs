//! When a wallet did one particular thing.

use alloy_primitives::Address;
use hashpower_core::{Intent, Side, Timestamp, Usdc};

use super::Indexed;
use super::query::{Filter, MAX_ROWS, Query, Sort, if_time_allows, unreadable};
use super::queue::ORDERS;
use super::records::{DEPOSITS, Lists, WITHDRAWALS};
use crate::upstream::Sharing;
use crate::{Context, Subgraph, ToolResult};

/// Something that the exchange lets a wallet do twice.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Deed {
    Deposit(Usdc),
    /// Without an amount, of any.
    Withdrawal(Option<Usdc>),
    /// Of any time in force, which no log gives.
    Order(Intent),
}

/// Each time that a wallet did a [`Deed`], newest first.
#[derive(Debug)]
pub(crate) struct Done {
    pub indexed: Indexed,
    pub times: Vec<Timestamp>,
}

impl Deed {
    pub(crate) async fn done_after(self, cx: &Context, wallet: Address, block: u64) -> ToolResult<Done> {
        let own = Filter::default().with("user", wallet).with("blockNumber_gt", block.to_string());
        let (subgraph, entity, filter, fields) = match self {
            Self::Deposit(amount) => (Subgraph::Vault, DEPOSITS, own.with("amount", amount), "time: timestamp"),
            Self::Withdrawal(amount) => (Subgraph::Vault, WITHDRAWALS, own.maybe("amount", amount), "time: timestamp"),
            Self::Order(Intent { market, price, quantity, .. }) => {
                let terms = own
                    .maybe("expirationAt", market.expiry())
                    .with("price", price)
                    .with("isBuy", quantity.side() == Side::Buy)
                    .with("originalQuantity", quantity.abs());
                (market.venue().into(), ORDERS, terms, "time: createdAt")
            }
        };
        let mut query = Query::default();
        query.list("list0", entity, Sort::Descending("blockNumber"), MAX_ROWS, filter, fields);
        let Lists { indexed, list0, .. } = if_time_allows(cx, query.send(cx, subgraph, Sharing::Fresh)).await?;
        let rows = list0.filter(|_| !indexed.has_errors).ok_or_else(|| unreadable(subgraph))?;
        Ok(Done { indexed, times: rows.iter().map(|row| row.time).collect() })
    }
}
