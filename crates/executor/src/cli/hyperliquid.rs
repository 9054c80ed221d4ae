//! `hyperliquid init`. It contacts nobody but a sandbox.

use alloy_primitives::Address;
use alloy_signer_local::PrivateKeySigner;
use hashpower_core::Usdc;
use hashpower_mcp::{Network, ToolResult};
use serde_json::{Value, json};

use super::errors;
use super::opening::open;
use super::setup::PAPER_USDC;
use super::terminal::{answer, note, say};
use crate::engine::Executor;
use crate::home::keys::{self, KeyStore};
use crate::home::{API_KEY_VARIABLE, Home, Link, Settings};
use crate::hyperliquid::network;

const POLICY_LINES: &str = "\
venues = [\"perps\", \"futures\", \"hyperliquid\"]
hyperliquid_max_leverage = 2
hyperliquid_max_order_usdc = 10000
hyperliquid_max_daily_usdc = 20000
hyperliquid_max_position_usdc = 20000";

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Make an API wallet, which can trade for your Hyperliquid account and cannot withdraw
    Init(Init),
}

#[derive(Debug, clap::Args)]
pub struct Init {
    /// The account's address, never its key [default on the sandbox: a paper account]
    #[arg(long, value_name = "ADDRESS")]
    account: Option<String>,
    /// It must be the home's. Mainnet is used only when it is named here
    #[arg(long)]
    network: Option<Network>,
    /// Replace the API wallet with a new one, as when it has expired
    #[arg(long)]
    renew: bool,
    /// Where to keep its key; env reads HASHPOWER_HYPERLIQUID_KEY [default: as the wallet's]
    #[arg(long, ignore_case = true)]
    key_store: Option<KeyStore>,
}

pub async fn run(home: &Home, Command::Init(init): &Command) -> ToolResult<()> {
    let settings = home.require_settings()?;
    check_network(settings.network, init.network)?;
    let earlier = if init.renew { home.link().ok().flatten() } else { home.link()? };
    if let Some(Link { account, api_wallet, .. }) = earlier.filter(|_| !init.renew) {
        let cause = format!("This home already has the API wallet {api_wallet}, for {account}.");
        return Err(errors::setup(cause, "To replace it with a new one, add --renew."));
    }
    let is_sandbox = settings.network == Network::Sandbox;
    let account = init.account.as_deref().map(account_address).transpose()?.or(earlier.map(|earlier| earlier.account));
    let account = account.or(is_sandbox.then_some(settings.address)).ok_or_else(|| {
        errors::setup("No account is named.", "Pass --account with the address that you use on Hyperliquid.")
    })?;
    let key_store = init.key_store.or(earlier.map(|earlier| earlier.key_store)).unwrap_or(usual_store(&settings));
    let key = new_key(key_store)?;
    if [Some(account), Some(settings.address), earlier.map(|earlier| earlier.api_wallet)].contains(&Some(key.address()))
    {
        let cause =
            format!("{API_KEY_VARIABLE} holds the key of the account, of the wallet or of the last API wallet.");
        return Err(errors::setup(cause, "An API wallet needs a new key, which has never been used for anything."));
    }
    let executor = open(home, &settings, None)?;
    let link = home.set_link(account, &key, key_store)?;
    answer(json!({ "apiWallet": link.api_wallet.to_string(), "account": account.to_string() }), |_| {
        say(link.api_wallet)
    })?;
    if is_sandbox {
        approve_on_sandbox(&executor, link, earlier.is_none()).await;
    } else {
        say(format_args!(
            "\nApprove that address at {}, connected as {account}. Give it a name, such as hashpower, and the longest \
             validity. Under the same name, it replaces the last one.",
            network(&executor).approval_page()
        ));
    }
    if !executor.policy()?.policy.hyperliquid.is_allowed {
        say(format_args!("\nThen set these in {}, with your own limits:\n\n{POLICY_LINES}", home.policy().display()));
    }
    Ok(())
}

fn check_network(own: Network, named: Option<Network>) -> ToolResult<()> {
    match named {
        Some(named) if named != own => Err(errors::setup(
            format!("This home is on {own}, and Hyperliquid's {named} does not go with that."),
            "Give each network its own --home.",
        )),
        None if own == Network::Mainnet => Err(errors::setup(
            "This home is on mainnet, so it would trade real money on Hyperliquid.",
            "If you mean that, add --network mainnet.",
        )),
        _ => Ok(()),
    }
}

/// The error does not quote it, since it may be the account's key.
fn account_address(text: &str) -> ToolResult<Address> {
    let text = text.trim();
    let is_one_case = text == text.to_lowercase();
    let address = if is_one_case { text.parse().ok() } else { Address::parse_checksummed(text, None).ok() };
    address.filter(|address: &Address| !address.is_zero()).ok_or_else(|| {
        errors::setup(
            "--account is not an address, or a letter of it is mistyped.",
            "Give the 40 hex digits after 0x. The account's key is never needed.",
        )
    })
}

/// A remote signer signs only transactions, so beside one the API wallet is kept as `init` would keep a key.
fn usual_store(settings: &Settings) -> KeyStore {
    match (settings.key_store, settings.network) {
        (KeyStore::Remote, Network::Sandbox) => KeyStore::File,
        (KeyStore::Remote, _) => KeyStore::Keychain,
        (store, _) => store,
    }
}

fn new_key(store: KeyStore) -> ToolResult<PrivateKeySigner> {
    if store != KeyStore::Env {
        return Ok(PrivateKeySigner::random());
    }
    let unset = || errors::setup(format!("{API_KEY_VARIABLE} is not set."), "Set it, or choose another --key-store.");
    keys::from_variable(API_KEY_VARIABLE)?.ok_or_else(unset)
}

/// The paper account is funded and approves the wallet at once. Any other is left to its owner, as on the real venue.
async fn approve_on_sandbox(executor: &Executor, link: Link, is_first: bool) {
    let Link { account, api_wallet, .. } = link;
    let by_hand = format!("`hashpower-sandbox hyperliquid fund {account} --api-wallet {api_wallet}`");
    if account != executor.wallet() {
        return say(format_args!("\nApprove that address with {by_hand}."));
    }
    let amount = if is_first { PAPER_USDC } else { Usdc::ZERO };
    match executor.node.ask::<Value>("sandbox_hyperliquidFund", json!([account, amount, api_wallet])).await {
        Ok(_) => say(format_args!("\nThe paper account {account} has approved that address.")),
        Err(error) => {
            note(format_args!("It is not approved yet. {error} Start hashpower-sandbox, then run {by_hand}."))
        }
    }
}
