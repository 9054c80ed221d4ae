//! `serve`: MCP over stdio for the owner's client, or MCP and `/api/v1` on loopback for agents with tokens.

use std::net::Ipv4Addr;
use std::sync::Arc;

use ::http::header::{AUTHORIZATION, WWW_AUTHENTICATE};
use ::http::{HeaderValue, StatusCode};
use hashpower_mcp::entry::listen;
use hashpower_mcp::http::{self, Request, Response};
use hashpower_mcp::mcp::{Server, stdio};
use hashpower_mcp::{Context, ToolError, ToolResult};
use tokio::net::TcpListener;

use super::{app, note, open, open_to_sign};
use crate::agents::token_hash;
use crate::caller::Caller;
use crate::engine::Executor;
use crate::home::Home;
use crate::{errors, keys, tools};

#[derive(Debug, clap::Args)]
pub struct Options {
    /// Serve agents on loopback, each with a token from `agent add`
    #[arg(long)]
    http: bool,
    /// 0 takes a free one
    #[arg(long, default_value_t = 8788, requires = "http")]
    port: u16,
}

pub async fn run(home: &Home, options: &Options) -> ToolResult<()> {
    if options.http {
        return serve_agents(Arc::new(open_to_sign(home)?), options.port).await;
    }
    let settings = home.settings()?;
    let key = settings.as_ref().map(|settings| keys::load(home, settings)).transpose()?.flatten();
    let served = match (&settings, key) {
        (Some(settings), Some(key)) => {
            let executor = Arc::new(open(home, settings, Some(key))?);
            tokio::spawn(Arc::clone(&executor).keep_settling());
            stdio::serve(&tools::server(&executor), || tools::context(&executor, Caller::Client)).await
        }
        _ => {
            note(format_args!("{} holds no key, so only the read tools are offered.", home.path().display()));
            let app = app(settings.as_ref())?;
            stdio::serve(&tools::reading_server(app.config.network), || Context::new(&app)).await
        }
    };
    served.map_err(errors::file("standard input".as_ref()))
}

async fn serve_agents(executor: Arc<Executor>, port: u16) -> ToolResult<()> {
    let cannot_listen =
        |error| errors::setup(format!("Cannot listen on port {port}: {error}."), "Choose another --port.");
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await.map_err(cannot_listen)?;
    note(format_args!("Serving agents on http://{}/mcp", listener.local_addr().map_err(cannot_listen)?));
    let server = Arc::new(tools::server(&executor));
    tokio::spawn(Arc::clone(&executor).keep_settling());
    let answer = move |request| {
        let (server, executor) = (Arc::clone(&server), Arc::clone(&executor));
        async move { respond(&server, &executor, request).await }
    };
    listen(listener, answer).await.map_err(cannot_listen)
}

async fn respond(server: &Server, executor: &Arc<Executor>, request: Request<Vec<u8>>) -> Response<String> {
    let path = request.uri().path();
    match authenticate(executor, &request) {
        Ok(Some(agent)) => http::respond(server, &tools::context(executor, agent), request).await,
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

fn authenticate(executor: &Executor, request: &Request<Vec<u8>>) -> ToolResult<Option<Caller>> {
    let header = request.headers().get(AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
    let Some((_, token)) = header.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")) else { return Ok(None) };
    let agent = executor.journal().agent_with_token(token_hash(token.trim()))?;
    Ok(agent.filter(|agent| agent.lapse().is_none()).map(|agent| Caller::Agent(agent.name)))
}
