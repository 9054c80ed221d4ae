//! Signs requests. Each line of input is `{"key", "network", "request"}`, and gives one line to post to `/exchange`.
//!
//! The tests compare what this prints with the official SDK's signatures.

use std::error::Error;
use std::io;

use alloy_primitives::B256;
use alloy_signer::SignerSync;
use alloy_signer_local::PrivateKeySigner;
use hashpower_hyperliquid::{Network, Request};
use serde::Deserialize;

#[derive(Deserialize)]
struct Job {
    key: B256,
    network: Network,
    request: Request,
}

fn main() -> Result<(), Box<dyn Error>> {
    for line in io::stdin().lines() {
        let Job { key, network, request } = serde_json::from_str(&line?)?;
        let signature = PrivateKeySigner::from_bytes(&key)?.sign_hash_sync(&request.digest(network)?)?;
        println!("{}", request.signed(signature).body());
    }
    Ok(())
}
