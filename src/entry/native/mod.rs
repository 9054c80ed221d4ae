//! The host for an ordinary process, on tokio.

mod listener;
mod log;
mod measured;

use std::sync::{Arc, OnceLock};
use std::time::{Duration, SystemTime};

use futures_util::future::BoxFuture;
use futures_util::stream;
use http::header::{CONTENT_TYPE, RETRY_AFTER};
pub use listener::listen;
pub use log::{Logging, start_logging};
pub use measured::MeasuredHost;

use crate::config::SecretUrl;
use crate::host::{Fetch, FetchError, Fetched, Host, MAX_REPLY_BYTES, USER_AGENT, read_capped};

/// Fetches with reqwest and logs through `tracing`, which [`start_logging`] sends to standard error.
#[derive(Debug, Default)]
pub struct NativeHost {
    // Built on first use, since loading the system's certificates takes longer than the rest of start-up.
    secure: Arc<OnceLock<Option<reqwest::Client>>>,
    plain: OnceLock<Option<reqwest::Client>>,
    spawns: bool,
}

fn client_builder() -> reqwest::ClientBuilder {
    reqwest::Client::builder().user_agent(USER_AGENT)
}

impl NativeHost {
    /// A host that also runs the work given to [`Host::spawn`]. The default one drops it.
    pub fn reading_ahead() -> Self {
        Self { spawns: true, ..Self::default() }
    }

    async fn client(&self, url: &SecretUrl) -> Option<&reqwest::Client> {
        if url.origin().starts_with("http://") {
            // Plain HTTP means the sandbox or a node nearby, which a proxy could not reach.
            return self.plain.get_or_init(|| client_builder().no_proxy().tls_certs_only([]).build().ok()).as_ref();
        }
        if self.secure.get().is_none() {
            // On another thread, so that messages are answered meanwhile.
            let secure = Arc::clone(&self.secure);
            let build = move || secure.get_or_init(|| client_builder().build().ok()).is_some();
            tokio::task::spawn_blocking(build).await.ok()?;
        }
        self.secure.get()?.as_ref()
    }

    async fn send(&self, request: Fetch<'_>) -> Result<Fetched, FetchError> {
        let url = request.url.expose();
        let client = self.client(request.url).await.ok_or(FetchError::Connection)?;
        let builder = match request.body {
            Some(body) => client.post(url).header(CONTENT_TYPE, "application/json").body(body.to_owned()),
            None => client.get(url),
        };
        let failed =
            |error: reqwest::Error| if error.is_timeout() { FetchError::Timeout } else { FetchError::Connection };
        let response = builder.timeout(Duration::from_millis(request.timeout_ms)).send().await.map_err(failed)?;
        let status = response.status().as_u16();
        let retry_after_seconds =
            response.headers().get(RETRY_AFTER).and_then(|value| value.to_str().ok()?.parse().ok());
        let chunks = stream::try_unfold(response, |mut response| async move {
            Ok(response.chunk().await.map_err(failed)?.map(|chunk| (chunk, response)))
        });
        Ok(Fetched { status, retry_after_seconds, body: read_capped(std::pin::pin!(chunks), MAX_REPLY_BYTES).await? })
    }
}

impl Host for NativeHost {
    fn fetch<'a>(&'a self, request: Fetch<'a>) -> BoxFuture<'a, Result<Fetched, FetchError>> {
        Box::pin(self.send(request))
    }

    #[expect(clippy::disallowed_methods, reason = "this host never runs on wasm32")]
    fn now_ms(&self) -> u64 {
        let elapsed = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        u64::try_from(elapsed.as_millis()).unwrap_or(u64::MAX)
    }

    fn sleep(&self, ms: u64) -> BoxFuture<'_, ()> {
        Box::pin(tokio::time::sleep(Duration::from_millis(ms)))
    }

    fn log(&self, line: &str) {
        tracing::info!("{line}");
    }

    fn spawn(&self, work: BoxFuture<'static, ()>) {
        if self.spawns {
            tokio::spawn(work);
        }
    }
}
