//! Order books: their levels from the chain, and the queue at each level from a subgraph.

mod depth;
mod guess;
mod prices;
mod queues;
mod reach;
mod simulation;
mod sizes;
mod survey;
mod sweep;

pub use depth::{BookReader, Depth, Ladder};
pub(super) use guess::BookGuess;
pub use prices::{Prices, PricesSlot, Quote};
pub(super) use queues::{FIRST_ORDERS, Queues, RestingSide, total_size};
pub(super) use reach::{BookProbe, BookRead, Reach};
pub use simulation::{SimulationSlot, simulate_as};
pub(super) use sizes::BookSide;
pub use sizes::{BookSlots, Level};
pub(super) use survey::{Survey, SurveySlots};
pub use sweep::{Markets, Sweep, SweepLimit};
