//! Opening a home, with or without its key.

use std::sync::Arc;

use alloy_primitives::Address;
use hashpower_mcp::args::{self, Wallet};
use hashpower_mcp::entry::NativeHost;
use hashpower_mcp::{App, Config, Network, ToolResult};

use super::variables::variable;
use super::{errors, remote};
use crate::engine::Executor;
use crate::home::keys::{KeyError, KeyStore};
use crate::home::{Home, Settings};
use crate::sender::Signer;

/// The server's configuration. A home fixes the network, whatever the environment says.
pub fn app(settings: Option<&Settings>) -> ToolResult<Arc<App>> {
    if let Some((settings, named)) = settings.zip(variable("HASHPOWER_ENV"))
        && named.parse().ok() != Some(settings.network)
    {
        let cause = format!("HASHPOWER_ENV names another network than this home's, which is {}.", settings.network);
        return Err(errors::setup(cause, "Unset it, or give each network its own --home."));
    }
    let config = Config::from_vars(|name| match (name, settings) {
        ("HASHPOWER_ENV", Some(settings)) => Some(settings.network.to_string()),
        ("HASHPOWER_SANDBOX_URL", Some(settings)) => variable(name).or_else(|| settings.sandbox_url.clone()),
        _ => variable(name),
    });
    let config = config.map_err(|error| errors::setup(format!("{error}."), "Correct the variable."))?;
    Ok(App::new(config, Arc::new(NativeHost::default())))
}

pub fn open(home: &Home, settings: &Settings, signer: Option<Signer>) -> ToolResult<Executor> {
    let executor = Executor::open(home.clone(), app(Some(settings))?, settings.address, signer)?;
    // A journal that cannot be written signs nothing, and can still be shown.
    let _ = executor.journal.check_seal();
    Ok(executor)
}

pub fn open_to_look(home: &Home) -> ToolResult<Executor> {
    open(home, &home.require_settings()?, None)
}

pub fn open_to_sign(home: &Home) -> ToolResult<Executor> {
    let settings = home.require_settings()?;
    let signer = signer(home, &settings)?.ok_or(KeyError::Missing(settings.address))?;
    open(home, &settings, Some(signer))
}

/// `None` if the home has lost its key.
pub fn signer(home: &Home, settings: &Settings) -> ToolResult<Option<Signer>> {
    Ok(match settings.key_store.load(home.path(), settings.address)? {
        None if settings.key_store == KeyStore::Remote => Some(Signer::Remote(remote::signer()?)),
        key => key.map(Signer::from),
    })
}

/// For looking at a wallet that is not the home's, which needs no home.
pub fn settings_of_another(home: &Home, wallet: Address, named: Option<Network>) -> ToolResult<Settings> {
    let own = home.settings()?;
    let from_variable = std::env::var("HASHPOWER_ENV").ok().and_then(|name| name.parse().ok());
    // On the wrong network the wallet would only look empty.
    let network = named.or(from_variable).or(own.as_ref().map(|own| own.network)).ok_or_else(|| {
        errors::setup("The wallet's network is not known.", "Add --network mainnet, testnet or sandbox.")
    })?;
    Ok(Settings::new(network, wallet, KeyStore::Env, own.and_then(|own| own.sandbox_url)))
}

/// It is read as the tools read one, which never repeat what may be a key.
pub fn address(text: &str) -> ToolResult<Address> {
    #[derive(serde::Deserialize)]
    struct Named {
        wallet: Wallet,
    }
    Ok(args::parse::<Named>(&serde_json::json!({ "wallet": text }))?.wallet.0)
}
