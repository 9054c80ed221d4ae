//! From the bytes of a message to the bytes of its answer.

use futures_util::future::join_all;
use http::StatusCode;
use serde_json::{Value, json};

use super::jsonrpc::{MAX_BATCH, Message, Reply, Request, RpcError, parse_json, required_text, text_at, to_json};
use super::menu::Menu;
use super::peer::Peer;
use super::revision::{self, Era, SUPPORTED, claims_stateless};
use super::running::{Running, RunningCalls};
use super::transport::Transport;
use super::{Server, completion, prompts, resources};
use crate::args::quotable;
use crate::read::ahead;
use crate::tools::Effect;
use crate::{Context, VERSION};

/// Lists and documents change only with a release.
const CACHE_HINTS: &str = r#","ttlMs":300000,"cacheScope":"public""#;
const LOG_LEVELS: [&str; 8] = ["debug", "info", "notice", "warning", "error", "critical", "alert", "emergency"];

impl Server {
    /// Answers a message or a batch. `None` if it held no request.
    pub(crate) async fn answer(&self, cx: &Context, body: &[u8], transport: Transport<'_>) -> Option<Reply> {
        let reply = self.answer_all(cx, body, transport).await?;
        Some(if claims_stateless(transport) { reply.without_null_id() } else { reply })
    }

    async fn answer_all(&self, cx: &Context, body: &[u8], transport: Transport<'_>) -> Option<Reply> {
        let refuse = |why: String| Some(RpcError::invalid_request(why).reply(&Value::Null));
        let batch = match parse_json(body) {
            Ok(Value::Array(batch)) => batch,
            Ok(message) => return self.answer_one(cx, message, transport, false).await,
            Err(error) => return Some(error.reply(&Value::Null)),
        };
        if claims_stateless(transport) {
            return refuse("This protocol version has no batches.".to_owned());
        }
        if batch.is_empty() || batch.len() > MAX_BATCH {
            return refuse(format!("A batch must hold from 1 message to the limit of {MAX_BATCH}."));
        }
        let replies = join_all(batch.into_iter().map(|message| self.answer_one(cx, message, transport, true))).await;
        let bodies: Vec<String> = replies.into_iter().flatten().map(|reply| reply.body).collect();
        (!bodies.is_empty()).then(|| Reply { status: StatusCode::OK, body: format!("[{}]", bodies.join(",")) })
    }

    async fn answer_one(&self, cx: &Context, message: Value, transport: Transport<'_>, batched: bool) -> Option<Reply> {
        let mut request = match (Message::read(message), transport) {
            (Ok(Message::Request(request)), _) => request,
            (Err(refusal), _) => return Some(refusal),
            (Ok(Message::Response { id, result }), Transport::Stream(connection)) => {
                connection.handle_response(&id, result);
                return None;
            }
            (Ok(Message::Notification { method, params }), _) => {
                if let ("notifications/cancelled", Some(id)) = (method.as_str(), params.get("requestId")) {
                    self.cancel(id, transport);
                }
                return None;
            }
            (Ok(Message::Response { .. }), Transport::Http(_)) => return None,
        };
        let running = self.track(&request, transport);
        let cancellation = running.as_ref().map(|running| running.cancellation.clone()).unwrap_or_default();
        let cx = cx.sibling().cancelled_by(cancellation);
        let answer = match revision::era(&request, transport) {
            Ok(era) if batched && (era == Era::Stateless || request.method == "initialize") => {
                Err(RpcError::invalid_request("This request may not be part of a batch."))
            }
            Ok(era) if request.method == "tools/call" => self.call_tool(&cx, &mut request, era, transport).await,
            Ok(era) => self.dispatch(&cx, &request, era, transport).await,
            Err(error) => Err(error),
        };
        // On a stream, a client expects no answer to what it cancelled. An HTTP request must have one.
        let is_wanted = !cx.is_cancelled() || transport.connection().is_none();
        is_wanted.then(|| answer.unwrap_or_else(|error| error.reply(&request.id)))
    }

    /// Makes a request cancellable. Over HTTP only writes are, since anonymous readers could cancel each other's ids.
    fn track<'a>(&'a self, request: &Request, transport: Transport<'a>) -> Option<Running<'a>> {
        let is_write = || {
            let name = text_at(&request.params, "/name");
            self.tools().any(|tool| Some(tool.name) == name && matches!(tool.effect, Effect::Write { .. }))
        };
        let (calls, client) = self.running_calls(transport);
        (transport.connection().is_some() || is_write()).then(|| calls.start(client, &request.id))
    }

    fn cancel(&self, id: &Value, transport: Transport<'_>) {
        let (calls, client) = self.running_calls(transport);
        calls.cancel(client, id);
        if let Some(connection) = transport.connection() {
            connection.withdraw_questions(id);
        }
    }

    /// Where this transport's requests are noted, and as which client's.
    fn running_calls<'a>(&'a self, transport: Transport<'a>) -> (&'a RunningCalls, &'a str) {
        match transport {
            Transport::Stream(connection) => (connection.running_calls(), ""),
            Transport::Http(headers) => (&self.http_writes, headers.authorization.unwrap_or_default()),
        }
    }

    async fn dispatch(
        &self,
        cx: &Context,
        request: &Request,
        era: Era,
        transport: Transport<'_>,
    ) -> Result<Reply, RpcError> {
        let Request { id, method, params } = request;
        let menu = Menu::of(self, cx);
        let hints = if era == Era::Stateless { CACHE_HINTS } else { "" };
        let plain = |result: Value| self.complete(id, era, &[members(&result.to_string())]);
        let cacheable = |result: Value| self.complete(id, era, &[members(&result.to_string()), hints]);
        if method.ends_with("/list") && text_at(params, "/cursor").is_some_and(|cursor| !cursor.is_empty()) {
            return Err(RpcError::invalid_params("Unknown cursor. Every list comes whole, so omit it."));
        }
        // A stateless client has no handshake, and opens with either of the others.
        if matches!(method.as_str(), "initialize" | "server/discover" | "tools/list") {
            ahead::on_handshake(cx);
        }
        Ok(match (method.as_str(), era) {
            ("tools/list", _) => self.complete(id, era, &[r#""tools":["#, &menu.listings(), "]", hints]),
            ("initialize", Era::Handshake) => {
                if let Transport::Stream(connection) = transport {
                    connection.handle_initialize(params.get("capabilities").unwrap_or(&Value::Null));
                }
                plain(json!({
                    "protocolVersion": revision::negotiate(text_at(params, "/protocolVersion")),
                    "capabilities": capabilities(),
                    "serverInfo": {
                        "name": self.name(),
                        "title": "Hashpower",
                        "version": VERSION,
                        "description": "Futures and a perpetual on Bitcoin hashprice, margined in USDC on Base",
                    },
                    "instructions": menu.instructions(),
                }))
            }
            ("ping", Era::Handshake) => plain(json!({})),
            // Clients may set a level without looking at capabilities. No log is sent to them, so any level is met.
            ("logging/setLevel", Era::Handshake) if LOG_LEVELS.contains(&required_text(params, "level")?) => {
                plain(json!({}))
            }
            ("logging/setLevel", Era::Handshake) => return Err(RpcError::invalid_params("Unknown log level.")),
            ("server/discover", _) => {
                let result = json!({
                    "supportedVersions": SUPPORTED,
                    "capabilities": capabilities(),
                    "instructions": menu.instructions(),
                });
                self.complete(id, Era::Stateless, &[members(&result.to_string()), CACHE_HINTS])
            }
            ("resources/list", _) => cacheable(resources::list()),
            ("resources/templates/list", _) => cacheable(resources::templates()),
            ("resources/read", _) => cacheable(resources::read(self, cx, required_text(params, "uri")?, era).await?),
            ("prompts/list", _) => cacheable(json!({ "prompts": menu.prompts() })),
            ("prompts/get", _) => plain(prompts::get(&menu.prompts(), params)?),
            ("completion/complete", _) => plain(completion::complete(self, cx, params).await?),
            _ => {
                let error = RpcError::new(RpcError::METHOD_NOT_FOUND, format!("Unknown method: {}.", quotable(method)));
                return Err(if era == Era::Stateless { error.with_status(StatusCode::NOT_FOUND) } else { error });
            }
        })
    }

    async fn call_tool(
        &self,
        cx: &Context,
        request: &mut Request,
        era: Era,
        transport: Transport<'_>,
    ) -> Result<Reply, RpcError> {
        let arguments = request.params.get_mut("arguments").map(Value::take).unwrap_or_default();
        let id = &request.id;
        let name = required_text(&request.params, "name")?;
        // An unknown tool is an error of the protocol, and no result.
        self.tool(name)?;
        let peer = Peer::new(request, era, transport);
        let result = self.call(&cx.sibling().with(peer.clone()), name, arguments).await;
        const TEXT: &str = r#""content":[{"type":"text","text":"#;
        Ok(match (result, peer.input_request()) {
            (Ok(rendered), _) => {
                let text = to_json(rendered.text());
                match &rendered.json {
                    Some(json) => self.complete(id, era, &[TEXT, &text, r#"}],"structuredContent":"#, json]),
                    None => self.complete(id, era, &[TEXT, &text, "}]"]),
                }
            }
            (Err(_), Some(input)) => Reply::result(id, &[members(&input.to_string()), &self.stamp("input_required")]),
            // No structuredContent: the 1.x SDK would check it against the output schema and hide the message.
            (Err(error), _) => self.complete(id, era, &[TEXT, &to_json(&error.to_json()), r#"}],"isError":true"#]),
        })
    }

    fn complete(&self, id: &Value, era: Era, members: &[&str]) -> Reply {
        match era {
            Era::Handshake => Reply::result(id, members),
            Era::Stateless => Reply::result(id, &[members, &[&self.stamp("complete")]].concat()),
        }
    }

    /// The members that end every stateless result.
    fn stamp(&self, result_type: &str) -> String {
        let info = format!(r#"{{"name":{},"version":"{VERSION}"}}"#, to_json(self.name()));
        format!(r#","resultType":"{result_type}","_meta":{{"io.modelcontextprotocol/serverInfo":{info}}}"#)
    }
}

fn capabilities() -> Value {
    json!({
        "tools": {},
        "resources": {},
        "prompts": {},
        "completions": {},
        "extensions": { "io.modelcontextprotocol/ui": {} },
    })
}

/// A serialised object without its braces.
fn members(object: &str) -> &str {
    object.strip_prefix('{').and_then(|rest| rest.strip_suffix('}')).unwrap_or_default()
}
