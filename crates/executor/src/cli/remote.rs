//! Setting up and opening a home whose key is with a remote signer.

use std::sync::Arc;

use alloy_primitives::Address;
use hashpower_mcp::ToolResult;
use hashpower_mcp::entry::NativeHost;

use super::errors;
use super::variables::{secret_url, variable};
use crate::sender::{RemoteSigner, SIGNER_VARIABLE};

pub fn signer() -> ToolResult<RemoteSigner> {
    let fix = "Set it to the signer's JSON-RPC URL, such as http://127.0.0.1:9000.";
    let unset = || errors::setup(format!("The key is remote, and {SIGNER_VARIABLE} is not set."), fix);
    let url = secret_url(SIGNER_VARIABLE, variable(SIGNER_VARIABLE).as_deref())?.ok_or_else(unset)?;
    Ok(RemoteSigner::new(Arc::new(NativeHost::default()), url))
}

/// The account that was named, or the signer's only one.
pub async fn wallet(named: Option<Address>) -> ToolResult<Address> {
    let accounts = signer()?.accounts().await?;
    let listed = || accounts.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ");
    match (named, accounts.as_slice()) {
        (_, []) => Err(errors::setup("The signer holds no account.", "Load a key into it.")),
        (None, [only]) => Ok(*only),
        (Some(named), _) if accounts.contains(&named) => Ok(named),
        (Some(named), _) => {
            Err(errors::setup(format!("The signer does not hold {named}."), format!("It holds {}.", listed())))
        }
        (None, _) => Err(errors::setup(format!("The signer holds {}.", listed()), "Choose one with --address.")),
    }
}
