//! Getting a signed call mined exactly once.
//!
//! A nonce gets one call, journaled before it is sent. Until its deadline that call is sent again, at higher fees if it
//! is stuck. After the deadline only a no-op is sent. Whichever of them the chain takes settles the nonce.

mod fees;
mod following;
mod reorgs;
mod replacing;
mod signing;

pub use self::fees::{GasLimits, GasOffer};
pub use self::signing::{SendError, SendResult, Sender, Signed};
