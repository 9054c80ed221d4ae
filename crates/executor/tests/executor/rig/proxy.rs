//! A loopback server that hands each JSON body to a closure: a faulty RPC, or a webhook.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, LazyLock, Mutex};

use axum::extract::State;
use axum::http::{StatusCode, Uri};
use axum::{Json, Router};
use serde_json::{Value, json};
use tokio::runtime::Runtime;
use tokio::task::JoinHandle;

static RUNTIME: LazyLock<Arc<Runtime>> = LazyLock::new(|| {
    let runtime = Arc::new(tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap());
    let driver = Arc::clone(&runtime);
    std::thread::spawn(move || driver.block_on(std::future::pending::<()>()));
    runtime
});
static CLIENT: LazyLock<reqwest::Client> =
    LazyLock::new(|| reqwest::Client::builder().no_proxy().tls_certs_only([]).build().unwrap());

/// Returns the status and the body.
pub fn post(url: &str, headers: &[(&str, &str)], body: &Value) -> Option<(u16, Value)> {
    fetch(CLIENT.post(url).json(body), headers)
}

/// Returns the status and the body.
pub fn get(url: &str, headers: &[(&str, &str)]) -> Option<(u16, Value)> {
    fetch(CLIENT.get(url), headers)
}

fn fetch(request: reqwest::RequestBuilder, headers: &[(&str, &str)]) -> Option<(u16, Value)> {
    let request = headers.iter().fold(request, |request, (name, value)| request.header(*name, *value));
    let (reply, replied) = std::sync::mpsc::channel();
    RUNTIME.spawn(async move {
        let Ok(response) = request.send().await else { return };
        let _ = reply.send((response.status().as_u16(), response.json().await.unwrap_or_default()));
    });
    replied.recv().ok()
}

pub fn rpc(url: &str, method: &str, params: Value) -> Value {
    let (_, reply) = post(url, &[], &json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params })).unwrap();
    assert!(reply["error"].is_null(), "{method}: {reply}");
    reply["result"].clone()
}

/// A request on its way to the node.
#[derive(Clone)]
pub struct Passing {
    pub body: Value,
    url: String,
}

impl Passing {
    pub fn is(&self, method: &str) -> bool {
        self.body["method"] == method
    }

    pub fn forward(&self) -> Option<Value> {
        post(&self.url, &[], &self.body).map(|(_, reply)| reply)
    }

    pub fn answer(&self, result: Value) -> Option<Value> {
        Some(json!({ "jsonrpc": "2.0", "id": self.body["id"], "result": result }))
    }

    pub fn refuse(&self, code: i64, message: &str) -> Option<Value> {
        Some(json!({ "jsonrpc": "2.0", "id": self.body["id"], "error": { "code": code, "message": message } }))
    }
}

/// `None` is a 502.
type Hook = Arc<dyn Fn(&Passing) -> Option<Value> + Send + Sync>;

struct Shared {
    upstream: Mutex<String>,
    hook: Mutex<Hook>,
    seen: Mutex<Vec<Value>>,
}

pub struct Proxy {
    pub url: String,
    shared: Arc<Shared>,
    server: JoinHandle<()>,
}

impl Proxy {
    pub fn to(upstream: &str) -> Self {
        let hook: Hook = Arc::new(Passing::forward);
        let shared =
            Arc::new(Shared { upstream: Mutex::new(upstream.into()), hook: hook.into(), seen: Mutex::default() });
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let router = Router::new().fallback(handle).with_state(Arc::clone(&shared));
        let server = RUNTIME.spawn(async move {
            axum::serve(tokio::net::TcpListener::from_std(listener).unwrap(), router).await.unwrap();
        });
        Self { url, shared, server }
    }

    pub fn hook(&self, hook: impl Fn(&Passing) -> Option<Value> + Send + Sync + 'static) {
        *self.shared.hook.lock().unwrap() = Arc::new(hook);
    }

    /// Runs `meddle` once, just before the first request for `method` reaches the node.
    pub fn before_first(&self, method: &'static str, meddle: impl Fn() + Send + Sync + 'static) {
        let is_first = AtomicBool::new(true);
        self.hook(move |request| {
            if request.is(method) && is_first.swap(false, SeqCst) {
                meddle();
            }
            request.forward()
        });
    }

    pub fn heal(&self) {
        self.hook(Passing::forward);
    }

    pub fn redirect(&self, upstream: &str) {
        *self.shared.upstream.lock().unwrap() = upstream.into();
    }

    pub fn seen(&self) -> Vec<Value> {
        self.shared.seen.lock().unwrap().clone()
    }

    /// For a webhook: waits for an event of this kind, and returns the first.
    #[track_caller]
    pub fn posted(&self, kind: &str) -> Value {
        let first = || self.seen().into_iter().find(|event| event["kind"] == kind);
        super::eventually(&format!("{kind} is posted"), || first().is_some());
        first().unwrap()
    }

    /// The different signed transactions that were offered, in order.
    pub fn offered(&self) -> Vec<String> {
        let mut offered = Vec::new();
        for request in self.seen().iter().filter(|request| request["method"] == "eth_sendRawTransaction") {
            let raw = request["params"][0].as_str().unwrap().to_owned();
            offered.extend((!offered.contains(&raw)).then_some(raw));
        }
        offered
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        self.server.abort();
    }
}

async fn handle(
    State(shared): State<Arc<Shared>>,
    uri: Uri,
    Json(body): Json<Value>,
) -> Result<Json<Value>, StatusCode> {
    shared.seen.lock().unwrap().push(body.clone());
    let passing = Passing { body, url: format!("{}{}", shared.upstream.lock().unwrap(), uri.path()) };
    let hook = Arc::clone(&shared.hook.lock().unwrap());
    tokio::task::spawn_blocking(move || hook(&passing)).await.unwrap().map(Json).ok_or(StatusCode::BAD_GATEWAY)
}
