//! What the sandbox's chain has in common with every other start of it.

pub const CHAIN_ID: u64 = 31_337;
/// In wei: 0.005 gwei, Base's floor. The base fee stays there until it is set.
pub const LEAST_BASE_FEE: u64 = 5_000_000;
