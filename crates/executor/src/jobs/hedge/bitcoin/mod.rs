//! A kept hedge's short in bitcoin, on Hyperliquid. Its size is the core's to say.

mod deciding;
mod progress;
mod proposal;
mod sizing;
mod working;

pub use self::progress::BitcoinProgress;
pub use self::proposal::BitcoinArguments;
pub(super) use self::proposal::propose;
pub use self::sizing::cushion;
pub use self::working::{buy_back_on_schedule, work};
