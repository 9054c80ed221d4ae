//! Seeded chance that keeps no state, so that a moment comes out the same however it is reached.

use fastrand::Rng;

/// What is being decided. Each gets draws of its own.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Draw {
    BitcoinPrice,
    Blocks,
    FeeLevel,
    BlockFees,
    FirstHeight,
    Arrival,
}

/// The generator for the `occasion`th draw of its kind.
pub(crate) fn dice(seed: u64, draw: Draw, occasion: u64) -> Rng {
    let mixed_seed = Rng::with_seed(seed).u64(..);
    Rng::with_seed(Rng::with_seed(mixed_seed ^ ((draw as u64) << 56) ^ occasion).u64(..))
}
