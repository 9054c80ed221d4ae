//! Which lists there are to read, and on what terms. It is settled once for all of a statement's ledger.

use hashpower_core::Timestamp;
use hashpower_core::statement::{Place, Terms};
use serde::{Deserialize, Serialize};

use super::missing::Source;
use crate::read::subgraphs::Indexed;
use crate::read::subgraphs::records::List;

/// No chain that the exchange runs on is slower.
const SLOWEST_BLOCK_SECONDS: u64 = 2;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Layout {
    pub terms: Terms,
    /// The chain's latest block when the figures were read.
    pub head: Place,
    pub has_futures: bool,
    pub perps: Option<PerpsSchema>,
    pub vault: Option<VaultSchema>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct PerpsSchema {
    pub has_drift: bool,
    pub counts_funding_as_received: bool,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct VaultSchema {
    pub lists_mints: bool,
    pub lists_debts: bool,
    pub lists_shortfalls: bool,
}

impl Layout {
    /// Whether the period ends at the chain's latest block.
    pub(super) fn is_running(&self) -> bool {
        self.terms.end.block > 0
    }

    pub(super) fn last_second(&self) -> Timestamp {
        Timestamp::new(self.terms.end.time.get().saturating_sub((!self.is_running()).into()))
    }

    /// The place after the chain's latest block.
    pub(super) fn after_head(&self) -> Place {
        Place { block: self.head.block.saturating_add(1), ..self.head }
    }

    /// A time no later than that of the subgraph's last block.
    pub(super) fn time_of(&self, indexed: Indexed) -> Timestamp {
        let lag = self.head.block.saturating_sub(indexed.number).saturating_mul(SLOWEST_BLOCK_SECONDS);
        indexed.time.unwrap_or(Timestamp::new(self.head.time.get().saturating_sub(lag)))
    }

    /// Whether the subgraph has every block before `place`.
    pub(super) fn reaches(&self, indexed: Indexed, place: Place) -> bool {
        indexed.number >= self.head.block
            || if place.block > 0 { indexed.number >= place.block - 1 } else { self.time_of(indexed) >= place.time }
    }

    pub(super) fn leave_out(&mut self, source: Source) {
        match source {
            Source::Vault => {
                self.vault = None;
                self.terms.vault_from = None;
            }
            Source::Futures => self.has_futures = false,
            Source::Perps => self.perps = None,
            Source::Oracles => {}
        }
    }

    pub(super) fn lists(&self) -> Vec<(Source, List)> {
        use List::*;
        let of_a_venue = [Fills, OffBook, OwnOrdersLiquidated, OthersLiquidated, OthersOrdersLiquidated];
        let mut lists = Vec::new();
        if self.has_futures {
            lists.extend(of_a_venue.map(|list| (Source::Futures, list)));
        }
        if let Some(schema) = self.perps {
            let funding = if schema.counts_funding_as_received { FundingReceived } else { FundingPaid };
            let all = of_a_venue.into_iter().chain([funding]).chain(schema.has_drift.then_some(Drift));
            lists.extend(all.map(|list| (Source::Perps, list)));
        }
        if let Some(VaultSchema { lists_mints, lists_debts, lists_shortfalls }) = self.vault {
            let newer =
                [lists_mints.then_some(Minted), lists_debts.then_some(Debts), lists_shortfalls.then_some(Shortfalls)];
            let all = [Deposits, Withdrawals, Received, Paid].into_iter().chain(newer.into_iter().flatten());
            lists.extend(all.map(|list| (Source::Vault, list)));
        }
        lists
    }
}
