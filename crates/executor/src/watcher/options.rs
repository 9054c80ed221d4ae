//! How a watcher was asked to run.

use std::time::Duration;

use hashpower_mcp::config::SecretUrl;
use tokio::net::TcpListener;

#[derive(Debug, Default)]
pub struct WatchOptions {
    /// Without one, it reads as often as the network's free plans allow.
    pub interval: Option<Duration>,
    /// For a wallet whose key is elsewhere. No duty is run.
    pub only_alerts: bool,
    /// In place of the policy's.
    pub webhook: Option<SecretUrl>,
    /// Called while the watcher is healthy, so that a monitor notices when it is not.
    pub heartbeat: Option<SecretUrl>,
    /// Where to serve `/metrics`. Without it, the watcher listens nowhere.
    pub metrics: Option<TcpListener>,
}
