//! Whatever puts the wallet's signature on a transaction.

use std::sync::Arc;

use alloy_consensus::{SignableTransaction, TxEip1559, TxEnvelope};
use alloy_primitives::Address;
use alloy_signer::SignerSync;
use alloy_signer_local::PrivateKeySigner;

use super::error::{SendError, SendResult};
use super::remote::RemoteSigner;

#[derive(Debug, Clone)]
pub enum Signer {
    Local(Arc<PrivateKeySigner>),
    Remote(RemoteSigner),
}

impl From<PrivateKeySigner> for Signer {
    fn from(key: PrivateKeySigner) -> Self {
        Self::Local(Arc::new(key))
    }
}

impl Signer {
    pub(super) async fn sign(&self, wallet: Address, transaction: TxEip1559) -> SendResult<TxEnvelope> {
        match self {
            Self::Local(key) => {
                let signature = key.sign_hash_sync(&transaction.signature_hash()).map_err(|_| SendError::NoKey)?;
                Ok(transaction.into_signed(signature).into())
            }
            Self::Remote(signer) => Ok(signer.sign(wallet, &transaction).await?),
        }
    }
}
