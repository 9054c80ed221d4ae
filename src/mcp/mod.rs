//! The Model Context Protocol, in its handshake revisions and the stateless one, over any set of tools.

mod calling;
mod completion;
mod jsonrpc;
mod menu;
mod methods;
mod peer;
mod prompts;
mod resources;
mod revision;
mod running;
mod server;
#[cfg(not(target_arch = "wasm32"))]
pub mod stdio;
mod transport;

pub use jsonrpc::{MAX_BATCH, MAX_MESSAGE_BYTES, MAX_NESTING};
pub(crate) use jsonrpc::{RpcError, parse_json};
pub use peer::Confirmation;
pub use prompts::{Completer, Prompt, PromptArgument};
pub use server::Server;
pub(crate) use server::{Counts, Lookups, Offer, Probe};
pub(crate) use transport::{Headers, Transport};
