//! The commands that steer a running sandbox, over its JSON-RPC.

use alloy_primitives::Address;
use clap::{Subcommand, ValueEnum};
use hashpower_core::{Expiry, Usdc, decimal};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{DEFAULT_PORT, Failure};

#[derive(Debug, Subcommand)]
pub(crate) enum Command {
    /// Show the clock, the hashprice and the expiries
    Status,
    /// Give a wallet USDC, and ETH for gas
    Fund {
        wallet: Address,
        /// In USDC, such as 2500.50
        #[arg(default_value = "10000", value_parser = |text: &str| decimal::parse(text, Usdc::DECIMALS))]
        amount: i128,
        /// Put the USDC straight into the wallet's vault balance
        #[arg(long)]
        deposit: bool,
    },
    /// Set the hashprice
    Price {
        /// In dollars per PH/s-day, such as 41.25
        #[arg(value_parser = |text: &str| decimal::parse(text.trim_start_matches('$'), 8))]
        dollars: i128,
    },
    /// Move the hashprice by a percentage
    Shock {
        /// Such as -30% or 12.5
        #[arg(allow_hyphen_values = true, value_parser = basis_points)]
        percent: i64,
    },
    /// Move the clock forward
    Advance {
        /// A whole number and a unit, such as 90s, 15m, 3h or 30d; or `expiry`, for the next one
        #[arg(value_parser = span)]
        by: Span,
    },
    /// Stop or restart the seeded market's feed, to rehearse a stale oracle
    Feed { switch: Switch },
    /// Halt the vault
    Halt,
    /// Lift a halt
    Resume,
}

#[derive(Debug, Clone, Copy)]
pub(crate) enum Span {
    Seconds(u64),
    ToNextExpiry,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(crate) enum Switch {
    Pause,
    Resume,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Status {
    block: u64,
    time: u64,
    hashprice: String,
    oracle_age: u64,
    halted: bool,
    expiries: Vec<Expiry>,
}

fn basis_points(text: &str) -> Result<i64, decimal::ParseError> {
    let number = text.trim_end_matches('%').trim_start_matches('+');
    decimal::parse(number, 2)?.try_into().map_err(|_| decimal::ParseError::TooLarge)
}

fn span(text: &str) -> Result<Span, &'static str> {
    let units = [("s", 1), ("m", 60), ("h", 3_600), ("d", 86_400)];
    let seconds =
        units.iter().find_map(|(unit, size)| text.strip_suffix(unit)?.parse::<u64>().ok()?.checked_mul(*size));
    match text {
        "expiry" => Ok(Span::ToNextExpiry),
        _ => seconds.map(Span::Seconds).ok_or("give a whole number and s, m, h or d, such as 3h; or `expiry`"),
    }
}

pub(crate) fn run(command: &Command, port: Option<u16>) -> Result<(), Failure> {
    let configured = std::env::var("HASHPOWER_SANDBOX_URL").ok().filter(|url| port.is_none() && !url.trim().is_empty());
    let url = configured.unwrap_or_else(|| format!("http://127.0.0.1:{}", port.unwrap_or(DEFAULT_PORT)));
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let ask = |method: &str, params| runtime.block_on(request(url.trim(), method, params));
    let status = match *command {
        Command::Status => ask("sandbox_status", json!([])),
        Command::Fund { wallet, amount, deposit } => ask("sandbox_fund", json!([wallet, Usdc::new(amount), deposit])),
        Command::Price { dollars } => ask("sandbox_setHashprice", json!([dollars.to_string()])),
        Command::Shock { percent } => ask("sandbox_shock", json!([percent])),
        Command::Advance { by: Span::Seconds(seconds) } => ask("sandbox_advance", json!([seconds])),
        Command::Advance { by: Span::ToNextExpiry } => {
            let Status { time, expiries, .. } = ask("sandbox_status", json!([]))?;
            let next = expiries.iter().find(|expiry| expiry.get() > time).ok_or("no expiry is listed")?;
            ask("sandbox_advance", json!([next.get() - time]))
        }
        Command::Feed { switch } => ask("sandbox_pauseFeed", json!([switch == Switch::Pause])),
        Command::Halt => ask("sandbox_halt", json!([true])),
        Command::Resume => ask("sandbox_halt", json!([false])),
    }?;
    if let Command::Fund { wallet, amount, deposit } = *command {
        let place = if deposit { "vault balance" } else { "wallet" };
        println!("Added {} to the {place} of {wallet}, which has ETH for gas.", Usdc::new(amount).dollars());
    }
    let Status { block, time, hashprice, oracle_age, halted, expiries } = status;
    let (price, trading) = (decimal::format(hashprice, 8), if halted { "halted" } else { "open" });
    println!("Block {block} at {time}. The hashprice is ${price}, set {oracle_age} s ago. Trading is {trading}.");
    println!("Expiries: {}", expiries.iter().map(Expiry::to_string).collect::<Vec<_>>().join(", "));
    Ok(())
}

async fn request(url: &str, method: &str, params: Value) -> Result<Status, Failure> {
    let body = json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params });
    let client = reqwest::Client::builder().no_proxy().timeout(std::time::Duration::from_secs(60)).build()?;
    let reply = async { client.post(url).json(&body).send().await?.json::<Value>().await }.await;
    let reply = reply.map_err(|_| format!("no sandbox answers at {url}. Start one, or give its --port"))?;
    if let Some(message) = reply.pointer("/error/message").and_then(Value::as_str) {
        return Err(message.into());
    }
    Ok(Status::deserialize(reply.get("result").unwrap_or(&Value::Null))?)
}
