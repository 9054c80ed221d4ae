//! What lives as long as the process or isolate ([`App`]), and what lives for one call ([`Context`]).

use std::any::Any;
use std::hash::Hash;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use alloy_primitives::B256;
use http::Extensions;

use crate::config::SecretUrl;
use crate::memory::{Endpoint, Guesses, Head, Lane, SharedReads, Weight, lock};
use crate::{Config, Host, ToolError, ToolResult, UpstreamFailure};

/// Time for a call's reads. It leaves room to write the answer within ten seconds.
const DEADLINE_MS: u64 = 9_500;
/// Cloudflare's free plan allows this many subrequests, Cache API calls included.
const MAX_SUBREQUESTS: u32 = 50;

/// Configuration, the host, and the state that calls share.
#[derive(Debug)]
pub struct App {
    pub config: Config,
    pub host: Arc<dyn Host>,
    /// In the operator's order.
    pub(crate) rpcs: Vec<Rpc>,
    pub(crate) head: Mutex<Head>,
    pub(crate) shared_reads: SharedReads,
    pub(crate) hyperliquid_weight: Mutex<Weight>,
    guesses: Mutex<Guesses>,
    rpc_calls: AtomicU64,
}

/// One RPC of the list, and what is known of it.
#[derive(Debug)]
pub(crate) struct Rpc {
    pub(crate) url: SecretUrl,
    pub(crate) is_fallback: bool,
    pub(crate) endpoint: Mutex<Endpoint>,
}

impl App {
    pub fn new(config: Config, host: Arc<dyn Host>) -> Arc<Self> {
        let rpcs = (config.rpc_urls.iter().enumerate())
            .map(|(index, url)| Rpc { url: url.clone(), is_fallback: index > 0, endpoint: Mutex::default() })
            .collect();
        Arc::new(Self {
            rpcs,
            head: Mutex::new(Head::new(config.network)),
            shared_reads: SharedReads::default(),
            hyperliquid_weight: Mutex::default(),
            guesses: Mutex::default(),
            rpc_calls: AtomicU64::new(0),
            config,
            host,
        })
    }

    /// The newest block seen, or the floor if that is higher. No later read of the latest block is older.
    pub fn newest_block(&self) -> Option<u64> {
        lock(&self.head).number()
    }

    /// Says that this block is mined, as a receipt shows. One that is known to have left the chain is ignored.
    pub fn raise_floor(&self, number: u64, hash: B256) {
        lock(&self.head).raise_floor(number, hash);
    }

    /// Forgets every block above `number`, for a caller with proof that they have left the chain.
    pub fn rewind_to(&self, number: u64) {
        lock(&self.head).rewind_to(number);
    }

    /// JSON-RPC calls sent since this instance started, refused ones included.
    pub fn rpc_calls(&self) -> u64 {
        self.rpc_calls.load(Ordering::Relaxed)
    }

    pub(crate) fn count_rpc_call(&self) {
        self.rpc_calls.fetch_add(1, Ordering::Relaxed);
    }

    /// The origins of the RPCs whose quota was spent when they were last asked.
    pub fn spent_quotas(&self) -> Vec<&str> {
        self.rpcs.iter().filter(|rpc| lock(&rpc.endpoint).is_quota_spent()).map(|rpc| rpc.url.origin()).collect()
    }
}

/// Set when the caller no longer wants a call's answer. Clones share the flag.
#[derive(Clone, Debug, Default)]
pub struct Cancellation(Arc<AtomicBool>);

impl Cancellation {
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    pub fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }

    pub(crate) fn is_same(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

/// One tool call: its deadline, its budget of upstream requests and the warnings it has gathered.
#[derive(Debug)]
pub struct Context {
    app: Arc<App>,
    deadline_ms: u64,
    lane: Lane,
    cancellations: Vec<Cancellation>,
    subrequests: Arc<AtomicU32>,
    used_fallback_rpc: AtomicBool,
    warnings: Mutex<Vec<String>>,
    extensions: Extensions,
}

impl Context {
    /// Starts the clock on a call.
    pub fn new(app: &Arc<App>) -> Self {
        Self {
            app: Arc::clone(app),
            deadline_ms: app.host.now_ms().saturating_add(DEADLINE_MS),
            lane: Lane::Ordinary,
            cancellations: Vec::new(),
            subrequests: Arc::default(),
            used_fallback_rpc: AtomicBool::new(false),
            warnings: Mutex::default(),
            extensions: Extensions::new(),
        }
    }

    /// Another call under the same deadline and budget, with its own warnings.
    pub fn sibling(&self) -> Self {
        Self { deadline_ms: self.deadline_ms, subrequests: Arc::clone(&self.subrequests), ..self.renewed() }
    }

    /// A new deadline, budget and warnings for the same caller, for work that outlasts one round of reads.
    pub fn renewed(&self) -> Self {
        Self {
            lane: self.lane,
            cancellations: self.cancellations.clone(),
            extensions: self.extensions.clone(),
            ..Self::new(&self.app)
        }
    }

    /// For getting out of a position. On a rationed RPC its requests go first, and are retried until the deadline.
    #[must_use]
    pub fn urgent(self) -> Self {
        Self { lane: Lane::Urgent, ..self }
    }

    pub(crate) fn lane(&self) -> Lane {
        self.lane
    }

    /// Adds a way for the call to be cancelled.
    #[must_use]
    pub fn cancelled_by(mut self, cancellation: Cancellation) -> Self {
        self.cancellations.push(cancellation);
        self
    }

    /// Whether the client has cancelled the call or dropped its connection. Nothing stops the tool: one that signs must
    /// look here first.
    pub fn is_cancelled(&self) -> bool {
        self.cancellations.iter().any(Cancellation::is_cancelled)
    }

    /// Attaches a value that an embedding program's tools can get back by type, such as the caller's identity.
    #[must_use]
    pub fn with<T: Clone + Send + Sync + 'static>(mut self, value: T) -> Self {
        self.extensions.insert(value);
        self
    }

    pub fn extension<T: Send + Sync + 'static>(&self) -> Option<&T> {
        self.extensions.get()
    }

    pub fn app(&self) -> &Arc<App> {
        &self.app
    }

    pub fn config(&self) -> &Config {
        &self.app.config
    }

    pub fn host(&self) -> &dyn Host {
        &*self.app.host
    }

    /// The server's clock in Unix seconds. Prefer the block's time where there is one.
    pub fn now(&self) -> u64 {
        self.host().now_ms() / 1000
    }

    pub fn remaining_ms(&self) -> u64 {
        self.deadline_ms.saturating_sub(self.host().now_ms())
    }

    /// Adds a sentence to the result's `warnings`, once.
    pub fn warn(&self, warning: impl Into<String>) {
        let warning = warning.into();
        let mut warnings = lock(&self.warnings);
        if !warnings.contains(&warning) {
            warnings.push(warning);
        }
    }

    pub fn take_warnings(&self) -> Vec<String> {
        std::mem::take(&mut lock(&self.warnings))
    }

    /// What [`Context::remember`] last stored for this type and key. It may be of any age, so confirm it.
    pub fn recall<T: Any + Send + Sync>(&self, key: impl Hash) -> Option<Arc<T>> {
        lock(&self.app.guesses).get(key)
    }

    /// Keeps a small value as a guess for later calls.
    pub fn remember<T: Any + Send + Sync>(&self, key: impl Hash, value: T) {
        lock(&self.app.guesses).insert(key, value);
    }

    /// Whether an RPC other than the first in the list answered one of this call's requests.
    pub fn used_fallback_rpc(&self) -> bool {
        self.used_fallback_rpc.load(Ordering::Relaxed)
    }

    pub(crate) fn note_fallback_rpc(&self) {
        self.used_fallback_rpc.store(true, Ordering::Relaxed);
    }

    /// Upstream requests and shared-cache calls made so far.
    pub fn subrequests(&self) -> u32 {
        self.subrequests.load(Ordering::Relaxed).min(MAX_SUBREQUESTS)
    }

    pub(crate) fn spend_subrequest(&self) -> ToolResult<()> {
        if self.subrequests.fetch_add(1, Ordering::Relaxed) < MAX_SUBREQUESTS {
            return Ok(());
        }
        let cause = format!("This request needs more than {MAX_SUBREQUESTS} upstream reads.");
        Err(ToolError::new(ToolError::TOO_MANY_READS, cause, "Send calls one at a time, or ask for less.")
            .retryable()
            .caused_by(UpstreamFailure::TooManyReads))
    }
}
