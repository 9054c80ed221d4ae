//! The stream transport: concurrency, progress, confirmation and the end of input.

use hashpower_mcp::args::NoArgs;
use hashpower_mcp::mcp::{Confirmation, MAX_MESSAGE_BYTES, Server, stdio};
use hashpower_mcp::tools::{Markdown, Tool};
use hashpower_mcp::{Context, ToolError, ToolResult};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, DuplexStream, Lines, duplex};

use crate::client::{request, rig, stateless};
use crate::support::Fault;

async fn ask(cx: &Context, _: NoArgs) -> ToolResult<Markdown> {
    cx.progress("asking");
    match cx.confirm("Sell 16?", "operation-1").await {
        Confirmation::Deferred => Err(ToolError::internal("Not shown.")),
        answer => Ok(Markdown(format!("{answer:?}"))),
    }
}

struct Client {
    to_server: DuplexStream,
    from_server: Lines<BufReader<DuplexStream>>,
}

impl Client {
    async fn send(&mut self, message: impl ToString) {
        self.to_server.write_all(format!("{}\r\n", message.to_string()).as_bytes()).await.unwrap();
    }

    async fn receive(&mut self) -> Value {
        self.from_server.next_line().await.unwrap().map_or(Value::Null, |line| serde_json::from_str(&line).unwrap())
    }

    async fn exchange(&mut self, message: impl ToString) -> Value {
        self.send(message).await;
        self.receive().await
    }

    /// Opens a session that can show forms, calls the tool, and gives the question that comes back.
    async fn be_asked(&mut self) -> Value {
        self.exchange(request("initialize", json!({ "capabilities": { "elicitation": {} } }))).await;
        self.exchange(json!({ "jsonrpc": "2.0", "id": "call", "method": "tools/call", "params": { "name": "ask" } }))
            .await
    }
}

async fn session(script: impl AsyncFnOnce(Client)) {
    let rig = rig();
    let server = Server::new("asker", "", vec![Tool::new("ask", "Ask", "Asks.", ask)]);
    let (to_server, input) = duplex(4096);
    let (output, from_server) = duplex(4096);
    let client = Client { to_server, from_server: BufReader::new(from_server).lines() };
    tokio::join!(stdio::serve_on(&server, || rig.context(), input, output), script(client)).0.unwrap();
}

fn text(reply: &Value) -> &Value {
    &reply["result"]["content"][0]["text"]
}

#[tokio::test]
async fn a_pushed_question_waits_while_other_calls_go_on() {
    let answers = [
        (json!({ "result": { "action": "accept", "content": { "confirm": true } } }), "Accepted"),
        (json!({ "result": { "action": "accept", "content": { "confirm": false } } }), "Declined"),
        (json!({ "result": { "action": "accept", "content": {} } }), "Cancelled"),
        (json!({ "result": { "action": "accept" } }), "Cancelled"),
        (json!({ "result": { "action": "accept", "content": { "confirm": null } } }), "Cancelled"),
        (json!({ "result": { "action": "decline" } }), "Declined"),
        (json!({ "result": { "action": "cancel" } }), "Cancelled"),
        (json!({ "error": { "code": -32603, "message": "no screen" } }), "Cancelled"),
    ];
    for (mut answer, expected) in answers {
        session(async |mut client| {
            let question = client.be_asked().await;
            assert_eq!(
                (&question["method"], &question["params"]["message"]),
                (&json!("elicitation/create"), &json!("Sell 16?"))
            );
            let form = &question["params"]["requestedSchema"];
            assert!(form["required"] == json!(["confirm"]) && form["properties"]["confirm"].get("default").is_none());
            assert_eq!(client.exchange(request("ping", json!({}))).await["result"], json!({}));
            answer["jsonrpc"] = json!("2.0");
            answer["id"] = question["id"].clone();
            assert_eq!(text(&client.exchange(&answer).await), expected);
        })
        .await;
    }
}

#[tokio::test]
async fn a_client_without_forms_is_not_asked_and_hears_progress_if_it_wants_to() {
    session(async |mut client| {
        client.exchange(request("initialize", json!({ "capabilities": { "elicitation": { "url": {} } } }))).await;
        let progress =
            client.exchange(request("tools/call", json!({ "name": "ask", "_meta": { "progressToken": 7 } }))).await;
        assert_eq!(progress["params"], json!({ "progressToken": 7, "progress": 1, "message": "asking" }));
        assert_eq!(text(&client.receive().await), "Unsupported");
    })
    .await;
}

#[tokio::test]
async fn a_stateless_client_answers_by_repeating_the_call_with_the_same_state() {
    session(async |mut client| {
        let call = |state: &str, content: Value| {
            let answer = json!({ "action": "accept", "content": content });
            let params = json!({ "name": "ask", "requestState": state, "inputResponses": { "confirm": answer } });
            stateless("tools/call", params, json!({ "elicitation": {} }))
        };
        let asked = client.exchange(call("another operation", json!({ "confirm": true }))).await["result"].take();
        assert_eq!((&asked["resultType"], &asked["requestState"]), (&json!("input_required"), &json!("operation-1")));
        assert_eq!(asked["inputRequests"]["confirm"]["params"]["message"], "Sell 16?");
        assert_eq!(text(&client.exchange(call("operation-1", json!({}))).await), "Cancelled");
        assert_eq!(text(&client.exchange(call("operation-1", json!({ "confirm": true }))).await), "Accepted");
    })
    .await;
}

#[tokio::test]
async fn cancelling_a_call_withdraws_its_question_and_its_answer() {
    session(async |mut client| {
        let question = client.be_asked().await;
        let cancel =
            json!({ "jsonrpc": "2.0", "method": "notifications/cancelled", "params": { "requestId": "call" } });
        assert_eq!(client.exchange(cancel).await["params"]["requestId"], question["id"]);
        client.to_server.shutdown().await.unwrap();
        assert_eq!(client.receive().await, Value::Null);
    })
    .await;
}

#[tokio::test]
async fn a_cancelled_completion_gets_no_answer() {
    let rig = rig();
    rig.host.intercept(|_| Some(Fault::Delay(100)));
    let prompt = json!({ "type": "ref/prompt", "name": "scan_market" });
    let completion = request("completion/complete", json!({ "ref": prompt, "argument": { "name": "expirationAt" } }));
    for (cancelled_id, answers) in [(1, 0), (2, 1)] {
        let params = json!({ "requestId": cancelled_id });
        let cancel = json!({ "jsonrpc": "2.0", "method": "notifications/cancelled", "params": params });
        let input = format!("{completion}\n{cancel}\n");
        let mut output = Vec::new();
        stdio::serve_on(&rig.server, || rig.context(), input.as_bytes(), &mut output).await.unwrap();
        assert_eq!(String::from_utf8(output).unwrap().lines().count(), answers);
    }
}

#[tokio::test]
async fn the_end_of_input_dismisses_a_question_and_still_answers_the_call() {
    session(async |mut client| {
        client.be_asked().await;
        client.to_server.shutdown().await.unwrap();
        assert_eq!(client.receive().await["method"], "notifications/cancelled");
        assert_eq!(text(&client.receive().await), "Cancelled");
    })
    .await;
}

#[tokio::test]
async fn a_bad_or_endless_line_is_refused_and_the_next_is_served() {
    session(async |mut client| {
        assert_eq!(client.exchange("\n\nnot json").await["error"]["code"], -32700);
        for length in [MAX_MESSAGE_BYTES, 2 * MAX_MESSAGE_BYTES, 5 * MAX_MESSAGE_BYTES] {
            assert_eq!(client.exchange("x".repeat(length)).await["error"]["code"], -32600);
            assert_eq!(client.exchange(request("ping", json!({}))).await["result"], json!({}));
        }
    })
    .await;
}
