//! A host for tests. Requests are real, and time is simulated: it stands still while any request is on the wire, and
//! otherwise jumps to the next sleeper. So a stall costs no waiting, and a busy machine causes no timeout.

use std::collections::HashMap;
use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use futures_util::future::{BoxFuture, join_all};
use hashpower_mcp::Host;
use hashpower_mcp::config::SecretUrl;
use hashpower_mcp::entry::NativeHost;
use hashpower_mcp::host::{CacheEntry, Fetch, FetchError, Fetched, SharedCache};
use serde_json::{Value, json};

const REAL_TIMEOUT_MS: u64 = 120_000;

/// An upstream request.
#[derive(Clone, Debug)]
pub struct Seen {
    pub url: String,
    /// Null for a GET.
    pub body: Value,
    /// One more than the deepest request that had ended when this one began.
    pub round: u32,
    /// When it was sent, in simulated time.
    pub at_ms: u64,
}

impl Seen {
    pub fn is_rpc(&self) -> bool {
        self.body.get("jsonrpc").is_some()
    }

    /// The name of the subgraph asked, such as `perps`.
    pub fn subgraph(&self) -> Option<&str> {
        self.url.split_once("/subgraphs/").map(|(_, name)| name)
    }
}

type Edit = dyn Fn(&mut Vec<u8>) + Send + Sync;
type Rule = dyn Fn(&Seen) -> Option<Fault> + Send + Sync;

/// What happens to a request in place of an honest answer.
#[derive(Clone)]
pub enum Fault {
    Reply(u16, String),
    /// HTTP 429, with a `Retry-After` of this many seconds.
    RetryAfter(u64),
    /// Nothing comes before the timeout.
    Stall,
    /// The connection fails.
    Refuse,
    /// The real answer, after this many simulated milliseconds.
    Delay(u64),
    /// The answer of the server at this URL.
    Reroute(String),
    /// The real answer, altered.
    Edit(Arc<Edit>),
}

impl Fault {
    pub fn json(body: Value) -> Self {
        Self::Reply(200, body.to_string())
    }

    pub fn rpc_result(result: Value) -> Self {
        Self::json(json!({ "jsonrpc": "2.0", "id": 1, "result": result }))
    }

    pub fn rpc_error(status: u16, code: i64, message: &str) -> Self {
        Self::Reply(
            status,
            json!({ "jsonrpc": "2.0", "id": 1, "error": { "code": code, "message": message } }).to_string(),
        )
    }

    pub fn edit_json(edit: impl Fn(&mut Value) + Send + Sync + 'static) -> Self {
        Self::Edit(Arc::new(move |body| {
            let mut reply = serde_json::from_slice(body).unwrap();
            edit(&mut reply);
            *body = reply.to_string().into_bytes();
        }))
    }
}

#[derive(Default)]
struct State {
    now_ms: u64,
    sleepers: Vec<u64>,
    on_the_wire: usize,
    deepest_ended: u32,
    requests: Vec<Seen>,
    logs: Vec<String>,
    rule: Option<Arc<Rule>>,
    cache: Option<HashMap<String, CacheEntry>>,
    background: Vec<BoxFuture<'static, ()>>,
}

pub struct TestHost {
    network: NativeHost,
    state: Mutex<State>,
}

impl Default for TestHost {
    fn default() -> Self {
        let network = NativeHost::default();
        Self { state: Mutex::new(State { now_ms: network.now_ms(), ..State::default() }), network }
    }
}

/// Runs a closure when dropped, so that a cancelled future leaves the clock free to move.
struct Finally<F: FnMut()>(F);

impl<F: FnMut()> Drop for Finally<F> {
    fn drop(&mut self) {
        self.0();
    }
}

impl TestHost {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    /// Consults `rule` before each request, in place of any earlier rule. It may also act on the sandbox.
    pub fn intercept(&self, rule: impl Fn(&Seen) -> Option<Fault> + Send + Sync + 'static) {
        self.state().rule = Some(Arc::new(rule));
    }

    pub fn heal(&self) {
        self.state().rule = None;
    }

    /// The requests since this was last called. Rounds count from 1 again.
    pub fn take_requests(&self) -> Vec<Seen> {
        let mut state = self.state();
        state.deepest_ended = 0;
        std::mem::take(&mut state.requests)
    }

    /// How many requests, and how many dependent rounds, since requests were last taken.
    pub fn take_cost(&self) -> (usize, u32) {
        let requests = self.take_requests();
        (requests.len(), requests.iter().map(|seen| seen.round).max().unwrap_or(0))
    }

    pub fn logs(&self) -> Vec<String> {
        self.state().logs.clone()
    }

    pub fn advance_ms(&self, ms: u64) {
        self.state().now_ms += ms;
    }

    /// Sets the server's clock, as a test must after moving the sandbox's far.
    pub fn set_time(&self, unix_seconds: u64) {
        self.state().now_ms = unix_seconds * 1000;
    }

    /// Gives this host a cache across instances, as a Worker has.
    pub fn enable_shared_cache(&self) {
        self.state().cache = Some(HashMap::new());
    }

    /// Does the work that the server has left for the background, none of which starts before.
    pub async fn run_background(&self) {
        let work = std::mem::take(&mut self.state().background);
        join_all(work).await;
    }

    fn hold_clock(&self) -> impl Drop + Send {
        self.state().on_the_wire += 1;
        Finally(|| self.state().on_the_wire -= 1)
    }

    async fn send(&self, request: Fetch<'_>) -> Result<Fetched, FetchError> {
        let _landed = self.hold_clock();
        self.network.fetch(Fetch { timeout_ms: REAL_TIMEOUT_MS, ..request }).await
    }

    async fn answer(&self, request: Fetch<'_>, fault: Option<Fault>) -> Result<Fetched, FetchError> {
        match fault {
            None => self.send(request).await,
            Some(Fault::Reply(status, body)) => {
                Ok(Fetched { status, retry_after_seconds: None, body: body.into_bytes() })
            }
            Some(Fault::RetryAfter(seconds)) => {
                Ok(Fetched { status: 429, retry_after_seconds: Some(seconds), body: Vec::new() })
            }
            Some(Fault::Refuse) => Err(FetchError::Connection),
            Some(Fault::Delay(ms)) if ms < request.timeout_ms => {
                self.sleep(ms).await;
                self.send(request).await
            }
            Some(Fault::Stall | Fault::Delay(_)) => {
                self.sleep(request.timeout_ms).await;
                Err(FetchError::Timeout)
            }
            Some(Fault::Reroute(url)) => self.send(Fetch { url: &SecretUrl::parse(&url).unwrap(), ..request }).await,
            Some(Fault::Edit(edit)) => {
                let mut reply = self.send(request).await?;
                edit(&mut reply.body);
                Ok(reply)
            }
        }
    }
}

impl Host for TestHost {
    fn fetch<'a>(&'a self, request: Fetch<'a>) -> BoxFuture<'a, Result<Fetched, FetchError>> {
        Box::pin(async move {
            let body = request.body.map_or(Value::Null, |body| serde_json::from_str(body).unwrap());
            let round = self.state().deepest_ended + 1;
            let seen = Seen { url: request.url.expose().to_owned(), body, round, at_ms: self.now_ms() };
            self.state().requests.push(seen.clone());
            {
                // Lets the requests that start with this one be seen before an injected reply ends it.
                let _landed = self.hold_clock();
                tokio::task::yield_now().await;
            }
            let rule = self.state().rule.clone();
            let reply = self.answer(request, rule.and_then(|rule| rule(&seen))).await;
            let mut state = self.state();
            state.deepest_ended = state.deepest_ended.max(seen.round);
            reply
        })
    }

    fn now_ms(&self) -> u64 {
        self.state().now_ms
    }

    fn sleep(&self, ms: u64) -> BoxFuture<'_, ()> {
        Box::pin(async move {
            let wake_ms = self.now_ms() + ms;
            self.state().sleepers.push(wake_ms);
            let _awake = Finally(|| {
                let sleepers = &mut self.state().sleepers;
                sleepers.swap_remove(sleepers.iter().position(|at| *at == wake_ms).unwrap());
            });
            while self.now_ms() < wake_ms {
                tokio::time::sleep(Duration::from_millis(1)).await;
                let mut state = self.state();
                if state.on_the_wire == 0 && state.sleepers.iter().all(|at| *at >= wake_ms) {
                    state.now_ms = state.now_ms.max(wake_ms);
                }
            }
        })
    }

    fn log(&self, line: &str) {
        self.state().logs.push(line.to_owned());
    }

    fn spawn(&self, work: BoxFuture<'static, ()>) {
        self.state().background.push(work);
    }

    fn shared_cache(&self) -> Option<&dyn SharedCache> {
        self.state().cache.is_some().then_some(self)
    }
}

impl SharedCache for TestHost {
    fn get<'a>(&'a self, key: &'a str) -> BoxFuture<'a, Option<CacheEntry>> {
        Box::pin(async move { self.state().cache.as_ref()?.get(key).cloned() })
    }

    fn put(&self, key: &str, stored_at_ms: u64, body: &[u8]) {
        self.state().cache.as_mut().unwrap().insert(key.to_owned(), CacheEntry { stored_at_ms, body: body.to_vec() });
    }
}

impl fmt::Debug for TestHost {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("TestHost")
    }
}
