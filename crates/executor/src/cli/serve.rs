//! `serve`: MCP over stdio for the owner's client, or MCP and `/api/v1` on loopback for agents with tokens.

use std::net::Ipv4Addr;
use std::sync::Arc;
use std::time::Duration;

use ::http::header::{AUTHORIZATION, WWW_AUTHENTICATE};
use ::http::{HeaderValue, StatusCode};
use hashpower_mcp::entry::listen;
use hashpower_mcp::http::{self, Request, Response};
use hashpower_mcp::mcp::{Server, stdio};
use hashpower_mcp::{Context, ToolError, ToolResult};
use serde_json::Value;
use tokio::net::TcpListener;

use super::errors;
use super::opening::{app, open, open_to_sign, signer};
use super::terminal::note;
use crate::engine::{Books, Executor};
use crate::home::{FileError, Home};
use crate::model::{Caller, token_hash};
use crate::tools;

/// Long enough for a local sandbox to say which one it is.
const LEDGER_PATIENCE: Duration = Duration::from_millis(500);

#[derive(Debug, clap::Args)]
pub struct Options {
    /// Serve agents on loopback, each with a token from `agent add`
    #[arg(long)]
    http: bool,
    /// 0 takes a free one
    #[arg(long, default_value_t = 8788, requires = "http")]
    port: u16,
}

/// A home that the owner named must have a wallet: serving without one would hide a mistyped path.
pub async fn run(home: &Home, is_named: bool, options: &Options) -> ToolResult<()> {
    if options.http {
        return serve_agents(Arc::new(open_to_sign(home)?), options.port).await;
    }
    let settings = if is_named { Some(home.require_settings()?) } else { home.settings()? };
    let signer = settings.as_ref().map(|settings| signer(home, settings)).transpose()?.flatten();
    let served = match (&settings, signer) {
        (Some(settings), Some(signer)) => {
            let executor = Arc::new(open(home, settings, Some(signer))?);
            start_background_work(&executor).await;
            let served = stdio::serve(&tools::server(&executor), || tools::context(&executor, Caller::Client)).await;
            executor.count_requests();
            served
        }
        _ => {
            note(format_args!("{} holds no key, so only the read tools are offered.", home.path().display()));
            let app = app(settings.as_ref())?;
            stdio::serve(&tools::reading_server(app.config.network), || Context::new(&app)).await
        }
    };
    Ok(served.map_err(FileError::at("standard input"))?)
}

async fn start_background_work(executor: &Arc<Executor>) {
    // Until the ledger is known, a read tool cannot be held to the wallet's last transaction.
    let _ = tokio::time::timeout(LEDGER_PATIENCE, executor.ledger()).await;
    tokio::spawn(Arc::clone(executor).keep_following());
}

async fn serve_agents(executor: Arc<Executor>, port: u16) -> ToolResult<()> {
    let cannot_listen =
        |error| errors::setup(format!("Cannot listen on port {port}: {error}."), "Choose another --port.");
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await.map_err(cannot_listen)?;
    note(format_args!("Serving agents on http://{}/mcp", listener.local_addr().map_err(cannot_listen)?));
    let server = Arc::new(tools::server(&executor));
    start_background_work(&executor).await;
    let answer = move |request| {
        let server = Arc::clone(&server);
        let executor = Arc::clone(&executor);
        async move { respond(&server, &executor, request).await }
    };
    listen(listener, answer).await.map_err(cannot_listen)
}

async fn respond(server: &Server, executor: &Arc<Executor>, request: Request<Vec<u8>>) -> Response<String> {
    let path = request.uri().path();
    match authenticate(executor, &request) {
        Ok(Some(agent)) => {
            let is_health = path == "/health";
            let response = http::respond(server, &tools::context(executor, agent), request).await;
            if is_health { with_watcher_health(executor, response).await } else { response }
        }
        Ok(None) => {
            let cause = "The bearer token is missing, unknown, expired or revoked.";
            let error =
                ToolError::new("unauthorized", cause, "The owner makes one with `hashpower-executor agent add`.");
            let mut response = http::refuse(path, StatusCode::UNAUTHORIZED, &error);
            response.headers_mut().insert(WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
            response
        }
        Err(error) => http::refuse(path, StatusCode::SERVICE_UNAVAILABLE, &error),
    }
}

/// A deep health check also fails while something depends on a watcher that is not running.
async fn with_watcher_health(executor: &Executor, mut response: Response<String>) -> Response<String> {
    let Ok(Value::Object(mut health)) = serde_json::from_str(response.body()) else { return response };
    if !health.contains_key("status") {
        return response;
    }
    // If the account cannot be read, the last reading says what depends on the watcher.
    let _ = executor.view(Books::None).await;
    if let Some(problem) = executor.unwatched().unwrap_or_else(|error| Some(error.cause())) {
        health.entry("code").or_insert("no_watcher".into());
        health.extend(
            [("ok", false.into()), ("status", "down".into()), ("watcher", problem.into())]
                .map(|(key, value)| (key.to_owned(), value)),
        );
        *response.body_mut() = Value::from(health).to_string();
        *response.status_mut() = StatusCode::SERVICE_UNAVAILABLE;
    }
    response
}

fn authenticate(executor: &Executor, request: &Request<Vec<u8>>) -> ToolResult<Option<Caller>> {
    let header = request.headers().get(AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
    let Some((_, token)) = header.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")) else { return Ok(None) };
    let agent = executor.journal.agent_with_token(token_hash(token.trim()))?;
    Ok(agent.filter(|agent| agent.lapse(executor.now()).is_none()).map(|agent| Caller::Agent(agent.name)))
}
