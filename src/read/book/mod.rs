//! Order books: their levels from the chain, and the queue at each level from a subgraph.

mod levels;
mod queues;
mod reach;
mod sweep;

pub use levels::{BookReader, BookSlots, Depth, Ladder, Level, Prices, PricesSlot, Quote};
pub(super) use queues::Queues;
pub(super) use reach::{BookProbe, BookRead, BookSide, ProbeSlots, Reach};
pub use sweep::{Limit, Markets, Sweep};
