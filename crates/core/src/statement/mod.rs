//! A wallet's account over a period: what it was worth at each end, and every cause of the change.
//!
//! Two histories are read side by side, as [`Record`]s. The venues say what was due and why, and the vault says what
//! moved. [`Books`] posts both, block by block, and writes the ledger's [`Entry`]s. Balances come from the vault alone
//! and the parts of the PnL from the venues, so a [`Statement`] whose gap is zero has been checked by both.

mod books;
mod cash;
mod entry;
mod matching;
mod parts;
mod period;
mod record;
mod running;
mod standing;
mod terms;
mod totals;

pub use books::Books;
pub use cash::Cash;
pub use entry::{Entry, EntryKind};
pub use parts::Parts;
pub use period::{Days, NotADate, Period};
pub use record::{Change, ChangeKind, Fact, Place, Record};
pub use standing::{PastPrices, Standing, Valued};
pub use terms::Terms;
pub use totals::{Coverage, Edge, MarketStatement, Statement};
