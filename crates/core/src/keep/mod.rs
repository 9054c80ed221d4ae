//! Keeping a fleet hedged.
