//! `init`, `import`, `restore` and `backup`.

use std::collections::BTreeMap;
use std::path::Path;

use alloy_primitives::Address;
use alloy_signer_local::PrivateKeySigner;
use hashpower_core::Usdc;
use hashpower_mcp::{Network, ToolResult};
use serde_json::{Value, json};

use super::opening::open;
use super::terminal::{answer, note, say};
use super::{errors, remote};
use crate::home::keys::{self, KEY_VARIABLE, KeyError, KeyStore, PASSWORD_VARIABLE};
use crate::home::{Home, Settings, write_new};
use crate::policy;
use crate::sender::SIGNER_VARIABLE;

pub const PAPER_USDC: Usdc = Usdc::new(10_000_000_000);
const NOT_IN_A_BACKUP: &str = "the policy, or the journal with its triggers, jobs, agents, budgets and request ids";

#[derive(Debug, clap::Args)]
pub struct Options {
    /// sandbox, testnet or mainnet
    #[arg(long)]
    network: Option<Network>,
    /// Where to keep the key [default: env if HASHPOWER_PRIVATE_KEY is set, file on the sandbox, otherwise keychain]
    #[arg(long, ignore_case = true)]
    key_store: Option<KeyStore>,
}

#[derive(Debug, clap::Args)]
pub struct Init {
    #[command(flatten)]
    options: Options,
    /// With --key-store remote, which of the signer's accounts [default: its only one]
    #[arg(long)]
    address: Option<Address>,
}

/// The wallet that a home is for.
pub enum Wallet {
    Key(PrivateKeySigner),
    /// Its key is with a remote signer.
    Remote(Address),
}

impl Wallet {
    fn address(&self) -> Address {
        match self {
            Self::Key(key) => key.address(),
            Self::Remote(address) => *address,
        }
    }

    fn save(&self, store: KeyStore, home: &Home) -> Result<(), KeyError> {
        match self {
            Self::Key(key) => store.save(home.path(), key),
            Self::Remote(_) => Ok(()),
        }
    }
}

pub async fn init(home: &Home, Init { options, address }: &Init) -> ToolResult<()> {
    let wallet = match (options.key_store, keys::from_environment()?) {
        (Some(KeyStore::Remote), _) => Wallet::Remote(remote::wallet(*address).await?),
        _ if address.is_some() => {
            return Err(errors::setup(
                "--address goes with --key-store remote.",
                "For a key of your own, use `import`.",
            ));
        }
        (_, Some(key)) => Wallet::Key(key),
        (Some(KeyStore::Env), None) => {
            return Err(errors::setup(format!("{KEY_VARIABLE} is not set."), "Set it, or choose another --key-store."));
        }
        (_, None) => Wallet::Key(PrivateKeySigner::random()),
    };
    let settings = install(home, options, || Ok(wallet))?;
    if settings.network == Network::Sandbox {
        let node = open(home, &settings, None)?.node.clone();
        if let Err(error) = node.ask::<Value>("sandbox_fund", json!([settings.address, PAPER_USDC])).await {
            let fix = format!("Start hashpower-sandbox, then run `hashpower-sandbox fund {}`.", settings.address);
            note(format_args!("The wallet has no paper money yet. {error} {fix}"));
        }
    }
    Ok(())
}

pub fn restore(home: &Home, file: &Path, options: &Options) -> ToolResult<()> {
    let had_journal = home.journal().exists();
    let settings = install(home, options, || Ok(Wallet::Key(keys::decrypt(file)?)))?;
    if !had_journal {
        open(home, &settings, None)?.journal.doubt()?;
        note(format_args!(
            "Only the key is restored, and not {NOT_IN_A_BACKUP}. Run `hashpower-executor status` next."
        ));
    }
    Ok(())
}

/// Puts a key in a new home, or back in one that has lost it.
pub fn install(home: &Home, options: &Options, wallet: impl FnOnce() -> ToolResult<Wallet>) -> ToolResult<Settings> {
    let occupied = || {
        let cause = format!("{} already holds a wallet, and a key is never overwritten.", home.path().display());
        errors::setup(cause, "Give another wallet its own folder with --home DIR.")
    };
    if keys::has_key_file(home.path()) {
        return Err(occupied());
    }
    let settings = match home.settings()? {
        Some(mut settings) => {
            let wallet = wallet()?;
            let is_same =
                wallet.address() == settings.address && options.network.is_none_or(|named| named == settings.network);
            settings.key_store = options.key_store.unwrap_or(settings.key_store);
            if !is_same || settings.key_store == KeyStore::Env {
                return Err(occupied());
            }
            wallet.save(settings.key_store, home)?;
            home.replace_settings(&settings).map(|()| settings)?
        }
        None => create(home, options, wallet)?,
    };
    let configuration = client_configuration(home, &settings);
    let installed =
        json!({ "wallet": settings.address.to_string(), "network": settings.network, "client": configuration });
    answer(installed, |_| say(format_args!("{}\n{configuration:#}", settings.address)))?;
    Ok(settings)
}

fn create(home: &Home, options: &Options, wallet: impl FnOnce() -> ToolResult<Wallet>) -> ToolResult<Settings> {
    let unnamed = || errors::setup("No network is named.", "Pass --network sandbox, testnet or mainnet.");
    let network = options.network.ok_or_else(unnamed)?;
    let wallet = wallet()?;
    let is_in_environment = keys::from_environment()?.is_some_and(|key| key.address() == wallet.address());
    let key_store = match (options.key_store, network) {
        (Some(KeyStore::Env), _) if !is_in_environment => {
            return Err(errors::setup(
                format!("{KEY_VARIABLE} does not hold this key."),
                "Choose another --key-store.",
            ));
        }
        (Some(chosen), _) => chosen,
        (None, _) if is_in_environment => KeyStore::Env,
        (None, Network::Sandbox) => KeyStore::File,
        (None, _) => KeyStore::Keychain,
    };
    let sandbox_url = std::env::var("HASHPOWER_SANDBOX_URL").ok().filter(|_| network == Network::Sandbox);
    let settings = Settings::new(network, wallet.address(), key_store, sandbox_url);
    home.create()?;
    let executor = open(home, &settings, None)?;
    wallet.save(key_store, home)?;
    home.write_new_settings(&settings)?;
    if !home.policy().exists() {
        write_new(&home.policy(), policy::template(network, executor.now().seconds()).as_bytes())?;
    }
    // Reading it keeps a copy, to govern the way out should the file be spoilt.
    executor.policy()?;
    Ok(settings)
}

fn client_configuration(home: &Home, settings: &Settings) -> Value {
    let command =
        std::env::current_exe().map_or_else(|_| "hashpower-executor".into(), |path| path.display().to_string());
    let secret = match settings.key_store {
        KeyStore::Keystore => Some((PASSWORD_VARIABLE, "YOUR PASSWORD")),
        KeyStore::Env => Some((KEY_VARIABLE, "YOUR KEY")),
        KeyStore::Remote => Some((SIGNER_VARIABLE, "YOUR SIGNER URL")),
        KeyStore::Keychain | KeyStore::File => None,
    };
    // The URL holds an API key, so it is never printed, even if it is set now.
    let rpc = (settings.network != Network::Sandbox).then_some(("HASHPOWER_RPC_URL", "YOUR RPC URL"));
    let sandbox = settings.sandbox_url.as_deref().map(|url| ("HASHPOWER_SANDBOX_URL", url));
    let environment: BTreeMap<_, _> = secret.into_iter().chain(rpc).chain(sandbox).collect();
    let server = json!({ "command": command, "args": ["--home", home.path().display().to_string(), "serve"], "env": environment });
    json!({ "mcpServers": { settings.network.server_name(): server } })
}

pub fn back_up(home: &Home, file: &Path) -> ToolResult<()> {
    let settings = home.require_settings()?;
    if file.exists() {
        let cause = format!("{} exists, and a backup never replaces anything.", file.display());
        return Err(errors::setup(cause, "Name a new file."));
    }
    keys::encrypt(file, &settings.key_store.require(home.path(), settings.address)?)?;
    say(format_args!(
        "The key of {} is in {}. Keep its password: nothing can recover it. It does not hold {NOT_IN_A_BACKUP}.",
        settings.address,
        file.display()
    ));
    Ok(())
}
