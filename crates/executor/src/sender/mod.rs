//! Getting a signed call mined exactly once.
//!
//! A nonce gets one call, journaled before it is sent. Until its deadline that call is sent again, at higher fees if it
//! is stuck. After the deadline only a no-op is sent. Whichever of them the chain takes settles the nonce.

mod error;
mod fees;
mod following;
mod remote;
mod reorgs;
mod replacing;
mod signer;
mod signing;

pub use self::error::{SendError, SendResult};
pub use self::fees::{GasLimits, GasOffer};
pub use self::remote::{RemoteSigner, SIGNER_VARIABLE, SignerError, SignerProblem};
pub use self::reorgs::Receipts;
pub use self::signer::Signer;
pub use self::signing::{Sender, Signed};
