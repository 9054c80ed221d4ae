//! Contract views, read at one block in one Multicall3 call.
//!
//! Some reads depend on others: sizes need prices, and orders need ids. A [`Reader`] guesses the first from the last
//! answer and asks for both, so a right guess costs one round. A wrong one costs another round, never a wrong answer.

mod batch;
mod book;
mod conditions;
mod expiries;
mod holdings;
mod rounds;

pub use batch::{Batch, Head, Reply, Slot, ViewError, ViewFault, oracle_fault_code};
pub use book::{BookReader, BookSlots, Depth, Ladder, Level, Prices, PricesSlot, Quote};
pub use conditions::{Conditions, ConditionsReader, ConditionsSlots, Feed};
pub use expiries::{ExpiriesSlot, Listed};
pub use holdings::{Holdings, HoldingsReader, HoldingsSlots};
pub use rounds::{Confirmed, Plain, Reader, confirm, confirm_beside};
