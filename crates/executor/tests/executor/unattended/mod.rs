//! Wallets left alone on a fast clock.
//!
//! `DAYS=180` is the full run, and `SEED` chooses another.

mod audit;
mod duties;
mod owner;
mod thin_market;
pub mod troubles;
