//! The commands that steer the sandbox's Hyperliquid.

use std::error::Error;

use alloy_primitives::Address;
use clap::Subcommand;
use hashpower_core::{Usdc, decimal};
use hashpower_hyperliquid::{CoinPrice, Rate};
use hashpower_sandbox::{HyperliquidFaults, Traffic};
use serde::Deserialize;
use serde_json::json;

use super::client::Client;
use super::command::describe_traffic;
use super::values;

#[derive(Debug, Subcommand)]
pub(crate) enum HyperliquidCommand {
    /// Give an account USDC, and approve an API wallet for it
    Fund {
        account: Address,
        /// In USDC, such as 2500.50. A negative amount is withdrawn
        #[arg(default_value = "10000", allow_negative_numbers = true, value_parser = values::usdc)]
        amount: Usdc,
        /// Let this key trade for the account for 180 days, in place of the last one approved here
        #[arg(long, value_name = "ADDRESS")]
        api_wallet: Option<Address>,
    },
    /// Set the bitcoin price. The hashprice moves with it
    Price {
        /// Such as 95000
        #[arg(value_parser = values::usdc)]
        dollars: Usdc,
    },
    /// Set what longs pay shorts each hour
    Funding {
        /// It starts at 0.00125%
        #[arg(allow_hyphen_values = true, value_parser = hourly_rate)]
        percent: Rate,
    },
    /// Set where an account keeps its balance
    Mode {
        account: Address,
        #[arg(value_parser = ["default", "disabled", "unifiedAccount", "portfolioMargin"])]
        mode: String,
    },
    /// Replace its faults. With no option it is healthy again
    Faults(HyperliquidFaults),
    /// Count what it has been asked
    Traffic,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Status {
    bitcoin_price: CoinPrice,
    traffic: Traffic,
}

fn hourly_rate(percent: &str) -> Result<Rate, decimal::ParseError> {
    decimal::parse(percent.trim_end_matches('%'), Rate::DECIMALS - 2).map(Rate::new)
}

impl HyperliquidCommand {
    /// Sends the command, and returns what to print.
    pub(crate) fn run(&self, port: Option<u16>) -> Result<String, Box<dyn Error>> {
        let (method, params) = match self {
            Self::Fund { account, amount, api_wallet } => {
                ("sandbox_hyperliquidFund", json!([account, amount, api_wallet]))
            }
            Self::Price { dollars } => ("sandbox_hyperliquidPrice", json!([dollars])),
            Self::Funding { percent } => ("sandbox_hyperliquidFunding", json!([percent])),
            Self::Mode { account, mode } => ("sandbox_hyperliquidMode", json!([account, mode])),
            Self::Faults(faults) => ("sandbox_hyperliquidFaults", json!([faults])),
            Self::Traffic => ("sandbox_hyperliquidStatus", json!([])),
        };
        let client = Client::new(port)?;
        let Status { bitcoin_price, traffic } = client.ask(method, params)?;
        let preface = match self {
            Self::Traffic => return Ok(describe_traffic(&traffic)),
            Self::Fund { account, amount, api_wallet } => {
                let verb = if *amount < Usdc::ZERO { "withdrew" } else { "deposited" };
                let approved =
                    api_wallet.map(|wallet| format!(" The API wallet {wallet} may trade for it for 180 days."));
                format!("{account} {verb} {}.{}\n", amount.abs().exact_dollars(), approved.unwrap_or_default())
            }
            _ => String::new(),
        };
        Ok(format!("{preface}Hyperliquid is at {}/hyperliquid. Bitcoin is {}.", client.url, bitcoin_price.dollars()))
    }
}
