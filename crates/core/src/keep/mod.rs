//! Keeping a fleet hedged for months: selling what is missing, rolling, buying back and topping up.
//!
//! A [`Hedge`] is worked out anew from its [`Terms`], its past [`Trade`]s and one reading of the exchange, so it can
//! be asked again after any interruption. Its [`Agenda`] is what to send now, and its [`Standing`] is how it has done.

mod agenda;
mod backing;
mod bitcoin;
mod calendar;
mod halving;
mod hedge;
mod layout;
mod record;
mod reducing;
mod regrown;
mod selling;
mod standing;
mod terms;
mod waiting;

pub use self::agenda::{Agenda, Step};
pub use self::bitcoin::{BitcoinShort, BitcoinTrade, Sizing};
pub use self::hedge::{Allowance, Hedge, adoptable};
pub use self::layout::{Leg, Move};
pub use self::record::Trade;
pub use self::standing::Standing;
pub use self::terms::{Stage, Terms};
pub use self::waiting::{Obstacle, Wait};
