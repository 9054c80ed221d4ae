//! Where a request enters: the Cloudflare Worker, or a native process.

#[cfg(not(target_arch = "wasm32"))]
mod native;
pub mod rehearsal;
#[cfg(target_arch = "wasm32")]
mod worker;

#[cfg(not(target_arch = "wasm32"))]
pub use native::{Logging, MeasuredHost, NativeHost, listen, start_logging};
