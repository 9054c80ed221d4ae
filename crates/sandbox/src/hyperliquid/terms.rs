//! The perpetual's terms, and the venue's units of time.

use hashpower_hyperliquid::Grid;

/// Bitcoin's place in the list of assets, as on the testnet. On mainnet it is 0.
pub(super) const ASSET: u32 = 3;
pub(super) const GRID: Grid = Grid::BITCOIN;

pub(super) const HOUR_MS: u64 = 3_600_000;
pub(super) const DAY_MS: u64 = 24 * HOUR_MS;
