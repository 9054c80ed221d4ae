//! Why a transaction could not be signed or followed.

use super::remote::SignerError;
use crate::chain::ChainError;
use crate::journal::JournalError;

pub type SendResult<T> = Result<T, SendError>;

#[derive(Debug, thiserror::Error)]
pub enum SendError {
    #[error(transparent)]
    Chain(#[from] ChainError),
    #[error(transparent)]
    Journal(#[from] JournalError),
    #[error(transparent)]
    Signer(#[from] SignerError),
    #[error("The key is not loaded.")]
    NoKey,
    #[error("The journal holds a transaction that cannot be read.")]
    Unreadable,
}
