//! What the books are told before they post anything.

use serde::{Deserialize, Serialize};

use super::Place;
use crate::Timestamp;

/// The period, and how far its sources can be believed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Terms {
    /// The period's first second.
    pub start: Timestamp,
    /// The first place after it.
    pub end: Place,
    /// The vault's history is whole from this time, if there is any.
    pub vault_from: Option<Timestamp>,
    /// And up to and including this block.
    pub vault_through: u64,
    /// Since when the vault has paid every gain and logged every shortfall, if it does.
    pub logs_shortfalls_from: Option<Timestamp>,
}

impl Terms {
    pub(super) fn has_vault_at(&self, place: Place) -> bool {
        self.vault_from.is_some_and(|from| from <= place.time) && place.block <= self.vault_through
    }
}
