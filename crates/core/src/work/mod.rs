//! Working a large order over time on a thin book.
//!
//! A [`Leg`] rests a small order beside the mark, and takes what is offered at a limit that moves from the mark to
//! its worst price as time runs on: from a deep book only what an even schedule lacks. [`next`] gives the one thing to
//! do now. It keeps no state, so it can be asked again after any interruption.

mod leg;
mod moves;
mod prices;

pub use self::leg::{Bounds, Leg, usual_display};
pub use self::moves::{Move, Wait, next, next_resting};
