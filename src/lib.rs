//! A stateless, keyless MCP server for the Hashpower hashprice exchange.
//!
//! A request goes entry → protocol → tool → read → upstream, then through [`hashpower_core`] and back. Everything that differs
//! between a Cloudflare Worker and a native process is behind [`Host`].

#![warn(clippy::disallowed_methods)]

pub mod args;
pub mod config;
mod context;
pub mod documents;
pub mod entry;
mod error;
pub mod expiry_days;
pub mod host;
pub mod http;
pub mod mcp;
mod memory;
pub mod read;
pub mod service;
pub mod spreadsheet;
pub mod tools;
pub mod trade;
pub mod upstream;
pub mod views;
pub mod wording;

pub use config::{Config, Network, Subgraph};
pub use context::{App, Cancellation, Context};
pub use error::{Rejection, ToolError, ToolResult, UpstreamFailure};
pub use host::Host;

/// This release.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");
