//! A transaction that someone asks about.

use crate::{Action, Usdc};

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
}

impl Proposal {
    /// The action with no conditions.
    pub fn plain(action: Action) -> Self {
        Self { action, reduce_only: false, post_only: false, dust: None }
    }

    /// Another action under the same conditions.
    #[must_use]
    pub fn with_action(&self, action: Action) -> Self {
        Self { action, ..*self }
    }
}
