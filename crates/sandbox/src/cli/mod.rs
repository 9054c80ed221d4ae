//! The program's command line.

mod client;
mod command;
mod hyperliquid;
mod serve;
mod values;

pub(crate) use command::Command;
pub(crate) use hyperliquid::HyperliquidCommand;
pub(crate) use serve::ServeArguments;
