//! A cancelled write is told so, and still runs to its end.

use std::sync::Arc;

use hashpower_mcp::args::NoArgs;
use hashpower_mcp::entry::listen;
use hashpower_mcp::mcp::{Server, stdio};
use hashpower_mcp::tools::{Effect, Markdown, Tool};
use hashpower_mcp::{Context, ToolResult, http};
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Notify;

use crate::client::{build, request, rig};

/// Lets a test hold the tool just before it would sign.
#[derive(Default)]
struct Gate {
    reached: Notify,
    opened: Notify,
    finished: Notify,
    saw_cancellation: std::sync::OnceLock<bool>,
}

async fn write(cx: &Context, _: NoArgs) -> ToolResult<Markdown> {
    let gate = cx.extension::<Arc<Gate>>().unwrap();
    gate.reached.notify_one();
    gate.opened.notified().await;
    gate.saw_cancellation.set(cx.renewed().is_cancelled()).unwrap();
    gate.finished.notify_one();
    Ok(Markdown("finished".to_owned()))
}

fn server() -> Server {
    let tool = Tool::new("write", "Write", "Writes.", write).effect(Effect::Write { destructive: true });
    Server::new("writer", "", vec![tool])
}

fn call() -> Value {
    request("tools/call", json!({ "name": "write" }))
}

fn cancel(id: u64) -> Value {
    json!({ "jsonrpc": "2.0", "method": "notifications/cancelled", "params": { "requestId": id } })
}

#[tokio::test]
async fn over_stdio_the_tool_sees_a_cancellation_of_its_own_id() {
    for (id, is_cancelled) in [(1, true), (2, false)] {
        let rig = rig();
        let gate = Arc::new(Gate::default());
        let server = server();
        let input = format!("{}\n{}\n{}\n", call(), cancel(id), request("ping", json!({})));
        let (output, mut from_server) = tokio::io::duplex(4096);
        let serving = stdio::serve_on(&server, || rig.context().with(gate.clone()), input.as_bytes(), output);
        let open_after_the_ping = async {
            from_server.read_u8().await.unwrap();
            gate.opened.notify_one();
        };
        tokio::join!(serving, open_after_the_ping).0.unwrap();
        assert_eq!(gate.saw_cancellation.get(), Some(&is_cancelled));
    }
}

#[tokio::test]
async fn over_http_only_the_same_client_can_cancel() {
    for (token, id, is_cancelled) in [("Bearer a", 1, true), ("Bearer b", 1, false), ("Bearer a", 2, false)] {
        let rig = rig();
        let gate = Arc::new(Gate::default());
        let server = server();
        let post = async |token: &str, message: Value| {
            let request = build("POST", "/mcp", &[("authorization", token)], message.to_string());
            http::respond(&server, &rig.context().with(gate.clone()), request).await
        };
        let cancelling = async {
            gate.reached.notified().await;
            assert_eq!(post(token, cancel(id)).await.status(), 202);
            gate.opened.notify_one();
        };
        let (answer, ()) = tokio::join!(post("Bearer a", call()), cancelling);
        assert!(answer.body().contains("finished"), "{answer:?}");
        assert_eq!(gate.saw_cancellation.get(), Some(&is_cancelled));
    }
}

#[tokio::test]
async fn a_dropped_connection_cancels() {
    for (path, body) in [("/mcp", call()), ("/api/v1/write", json!({}))] {
        let gate = Arc::new(Gate::default());
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let mut stream = TcpStream::connect(listener.local_addr().unwrap()).await.unwrap();
        let shared = Arc::new((server(), rig().app, gate.clone()));
        tokio::spawn(listen(listener, move |request| {
            let shared = shared.clone();
            async move {
                let (server, app, gate) = &*shared;
                http::respond(server, &Context::new(app).with(gate.clone()), request).await
            }
        }));
        let body = body.to_string();
        let head = format!("POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {}\r\n\r\n", body.len());
        stream.write_all((head + &body).as_bytes()).await.unwrap();
        gate.reached.notified().await;

        stream.shutdown().await.unwrap();
        // The server closes its end once it has noticed.
        assert_eq!(stream.read(&mut [0]).await.unwrap(), 0);
        gate.opened.notify_one();
        gate.finished.notified().await;
        assert_eq!(gate.saw_cancellation.get(), Some(&true), "{path}");
    }
}
