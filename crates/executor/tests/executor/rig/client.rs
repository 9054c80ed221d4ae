//! Running the program: as a command, as a service, and as an MCP server over stdio.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};

use serde_json::{Value, json};

use super::PATIENCE;

/// The tools that take a `requestId`.
const WRITES: &[&str] = &[
    "work_order",
    "keep_hedge",
    "deposit",
    "withdraw",
    "place_order",
    "modify_order",
    "cancel_orders",
    "close_position",
    "execute_hedge",
    "set_tpsl",
];

/// The program, with nothing of the tester's environment and every URL on loopback.
pub fn program(home: &Path, node: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_hashpower-executor"));
    command.env_clear().arg("--home").arg(home).stdin(Stdio::null());
    command.envs(["HASHPOWER_SANDBOX_URL", "HASHPOWER_RPC_URL", "HASHPOWER_DOCS_URL"].map(|name| (name, node)));
    for name in ["oracles", "perps", "futures", "vault", "points"] {
        command.env(format!("HASHPOWER_{}_SUBGRAPH_URL", name.to_uppercase()), format!("{node}/subgraphs/{name}"));
    }
    command
}

/// Standard output if the command succeeds, and otherwise standard error.
pub fn run(command: &mut Command, input: &str) -> Result<String, String> {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let _ = child.stdin.take().unwrap().write_all(input.as_bytes());
    let output = child.wait_with_output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    if output.status.success() { Ok(text(output.stdout)) } else { Err(text(output.stderr)) }
}

/// Killed without warning when dropped.
pub struct Process(pub Child);

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// What the program asks the client's user.
pub struct Question {
    id: Value,
    pub text: String,
}

pub struct Client {
    pub process: Process,
    messages: Receiver<Value>,
    last_id: u64,
    cancelled: Vec<Value>,
}

impl Client {
    /// A client that cannot ask its user.
    pub fn start(command: Command) -> Self {
        Self::with_capabilities(command, json!({}))
    }

    /// A client that can, through [`Self::question`] and [`Self::answer`].
    pub fn start_with_user(command: Command) -> Self {
        Self::with_capabilities(command, json!({ "elicitation": {} }))
    }

    fn with_capabilities(mut command: Command, capabilities: Value) -> Self {
        let mut child =
            command.arg("serve").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let lines = BufReader::new(child.stdout.take().unwrap()).lines().map_while(Result::ok);
        let (sender, messages) = channel();
        std::thread::spawn(move || {
            lines.map_while(|line| serde_json::from_str(&line).ok()).try_for_each(|message| sender.send(message))
        });
        let mut client = Self { process: Process(child), messages, last_id: 0, cancelled: Vec::new() };
        let hello = json!({ "protocolVersion": "2025-11-25", "capabilities": capabilities, "clientInfo": { "name": "test", "version": "0" } });
        client.request("initialize", hello);
        client
    }

    pub fn request(&mut self, method: &str, params: Value) -> Value {
        self.send_request(method, params);
        self.next_result()
    }

    /// Calls a tool without waiting for its answer.
    pub fn begin(&mut self, tool: &str, mut arguments: Value) {
        if WRITES.contains(&tool) {
            let fresh = format!("{}-{}", self.process.0.id(), self.last_id);
            arguments.as_object_mut().unwrap().entry("requestId").or_insert(fresh.into());
        }
        self.send_request("tools/call", json!({ "name": tool, "arguments": arguments }));
    }

    /// The next answer: a result, or an error's object.
    #[track_caller]
    pub fn finish(&mut self) -> Result<Value, Value> {
        let result = self.next_result();
        let text: Value = serde_json::from_str(result["content"][0]["text"].as_str().unwrap()).unwrap();
        if result["isError"] == true { Err(text["error"].clone()) } else { Ok(text) }
    }

    /// Withdraws the call that was begun last, and returns once the program has read that.
    pub fn cancel(&mut self) {
        self.cancelled.push(self.last_id.into());
        self.send(
            &json!({ "jsonrpc": "2.0", "method": "notifications/cancelled", "params": { "requestId": self.last_id } }),
        );
        self.request("ping", json!({}));
    }

    /// Waits for the program to ask the user.
    #[track_caller]
    pub fn question(&mut self) -> Question {
        let message = self.next_message();
        assert_eq!(message["method"], "elicitation/create", "{message}");
        Question { id: message["id"].clone(), text: message["params"]["message"].as_str().unwrap().to_owned() }
    }

    pub fn answer(&mut self, question: Question, result: Value) {
        self.send(&json!({ "jsonrpc": "2.0", "id": question.id, "result": result }));
    }

    pub fn confirm(&mut self, question: Question) {
        self.answer(question, json!({ "action": "accept", "content": { "confirm": true } }));
    }

    /// A write gets a fresh `requestId` unless it has one.
    #[track_caller]
    pub fn call(&mut self, tool: &str, arguments: Value) -> Result<Value, Value> {
        self.begin(tool, arguments);
        self.finish()
    }

    #[track_caller]
    pub fn ok(&mut self, tool: &str, arguments: Value) -> Value {
        match self.call(tool, arguments) {
            Ok(result) => result,
            Err(error) => panic!("{tool} failed: {error}"),
        }
    }

    /// Expects an error, and returns its object.
    #[track_caller]
    pub fn error(&mut self, tool: &str, arguments: Value) -> Value {
        match self.call(tool, arguments) {
            Ok(result) => panic!("{tool} passed: {}", result["summary"]),
            Err(error) => error,
        }
    }

    /// Expects a refusal by exactly this limit, with nothing signed.
    #[track_caller]
    pub fn refused_by(&mut self, limit: &str, tool: &str, arguments: Value) -> Value {
        let error = self.error(tool, arguments);
        assert_eq!(
            (&error["details"]["limits"], &error["details"]["signed"]),
            (&json!([limit]), &json!(false)),
            "{error}"
        );
        error
    }

    /// How much of a budget is used, in the policy's units.
    #[track_caller]
    pub fn used(&mut self, budget: &str) -> String {
        self.ok("get_limits", json!({}))["budgets"][budget]["used"].as_str().unwrap().to_owned()
    }

    #[track_caller]
    pub fn triggers(&mut self) -> Value {
        self.ok("get_limits", json!({}))["triggers"].clone()
    }

    fn send_request(&mut self, method: &str, params: Value) {
        self.last_id += 1;
        self.send(&json!({ "jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params }));
    }

    fn send(&self, message: &Value) {
        self.process.0.stdin.as_ref().unwrap().write_all(format!("{message}\n").as_bytes()).unwrap();
    }

    #[track_caller]
    fn next_result(&mut self) -> Value {
        let reply = self.next_message();
        assert!(reply["result"].is_object(), "{reply}");
        reply["result"].clone()
    }

    /// Skips notifications, and replies to calls that were withdrawn.
    #[track_caller]
    fn next_message(&mut self) -> Value {
        loop {
            let message = self.messages.recv_timeout(2 * PATIENCE).expect("the program answers");
            let is_withdrawn = message["method"].is_null() && self.cancelled.contains(&message["id"]);
            if !message["id"].is_null() && !is_withdrawn {
                return message;
            }
        }
    }
}
