//! A transaction that someone asks about.

use crate::{Action, TimeInForce, Usdc, plan};

/// A transaction, and the conditions on it that the contracts do not know.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Proposal {
    /// What would be sent.
    pub action: Action,
    /// No order may grow or flip a position.
    pub reduce_only: bool,
    /// Every order must rest without trading.
    pub post_only: bool,
    /// For an order sized by its value, the part of that value too small to trade.
    pub dust: Option<Usdc>,
    /// The orders must all trade, at a [`net_price`](plan::net_price) no higher than this.
    pub max_net_price: Option<Usdc>,
}

impl Proposal {
    /// The action with no conditions.
    pub fn plain(action: Action) -> Self {
        Self { action, reduce_only: false, post_only: false, dust: None, max_net_price: None }
    }

    /// Another action under the same conditions.
    #[must_use]
    pub fn with_action(&self, action: Action) -> Self {
        Self { action, ..*self }
    }

    /// Whether the action can only trade whole and within the net price, if there is one.
    pub(super) fn keeps_net_price(&self) -> bool {
        let legs = self.action.intents();
        self.max_net_price.is_none_or(|most| {
            legs.iter().all(|leg| leg.time_in_force == TimeInForce::Fok)
                && plan::net_price(legs).is_ok_and(|net| net <= most)
        })
    }
}
