//! What to ask the chain and the subgraphs, and how to read the answers.
//!
//! Contract views are read at one block in one Multicall3 call, a [`Batch`]. Some depend on others: sizes need prices,
//! and orders need ids. A [`Reader`] guesses the first from the last answer and asks for both, so a right guess costs
//! one round. A wrong one costs another round, never a wrong answer. A [`Portfolio`] is all the readers together,
//! loaded into the core.

pub mod ahead;
mod bitcoin;
mod book;
mod coins;
mod conditions;
mod errors;
mod expiries;
mod holdings;
pub mod hyperliquid;
mod insurance;
mod multicall;
mod parameters;
pub mod past;
mod portfolio;
mod receipt;
mod rounds;
pub mod statement;
pub mod subgraphs;
mod unchanged;
mod venue_views;
mod versions;
mod wallet;

pub use bitcoin::large_retarget;
pub use book::{
    BookReader, BookSlots, Depth, Ladder, Level, Markets, Prices, PricesSlot, Quote, SimulationSlot, Sweep, SweepLimit,
    simulate_as,
};
pub use conditions::{Conditions, ConditionsReader, ConditionsSlots, Feed};
pub use errors::oracle_fault_code;
pub use expiries::{ExpiriesSlot, Listed};
pub use holdings::{Holdings, HoldingsReader, HoldingsSlots};
pub use insurance::{InsuranceFund, InsuranceSlots};
pub use multicall::{Batch, Head, Reply, ViewError, ViewFault, ViewSlot};
pub use parameters::{FeeSlots, FundingSlots, MarkSlot, ShockSlots};
pub use portfolio::{Portfolio, Request, guess_orders};
pub use receipt::{FailureCause, MinedLog, Receipt};
pub use rounds::{Confirmed, Plain, Reader, confirm, confirm_beside};
pub use versions::{Deployed, VersionSlots};
pub use wallet::{Funds, FundsSlots};
