//! The `hashpower-mcp` program itself.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Output, Stdio};

use hashpower_mcp::mcp::MAX_MESSAGE_BYTES;
use serde_json::{Value, json};

use crate::client::{MARKET, request};

/// Only a server that never acts takes this long.
const PATIENCE: std::time::Duration = std::time::Duration::from_secs(60);
const HALF_A_HEADER: &str = "POST /mcp HTTP/1.1\r\nHost: loc";

fn program(variables: &[(&str, &str)]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_hashpower-mcp"));
    command.env_clear().env("HASHPOWER_ENV", "sandbox").env("HASHPOWER_SANDBOX_URL", MARKET.url());
    command.env("HASHPOWER_DOCS_URL", MARKET.url()).envs(variables.iter().copied());
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

struct Listening {
    child: Child,
    url: String,
}

impl Listening {
    fn start(variables: &[(&str, &str)]) -> Self {
        let mut child = program(variables)
            .envs([("HASHPOWER_TRANSPORT", " HTTP "), ("PORT", ""), ("HASHPOWER_PORT", "0")])
            .spawn()
            .unwrap();
        let mut line = String::new();
        BufReader::new(child.stderr.as_mut().unwrap()).read_line(&mut line).unwrap();
        let url = line.split_whitespace().last().unwrap().to_owned();
        assert!(url.starts_with("http://127.0.0.1:"), "{line}");
        Self { child, url }
    }

    /// A connection that has had one answer, and has then sent `unfinished`.
    fn connect(&self, unfinished: &str) -> TcpStream {
        let mut stream = TcpStream::connect(self.url.trim_start_matches("http://")).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        write!(stream, "OPTIONS / HTTP/1.1\r\nHost: localhost\r\n\r\n{unfinished}").unwrap();
        stream.read_exact(&mut [0]).unwrap();
        stream
    }

    /// A new connection that has sent `unfinished`, and has been accepted.
    fn begin(&self, unfinished: &str) -> TcpStream {
        let mut stream = TcpStream::connect(self.url.trim_start_matches("http://")).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        stream.write_all(unfinished.as_bytes()).unwrap();
        self.connect("");
        stream
    }
}

impl Drop for Listening {
    fn drop(&mut self) {
        self.child.kill().and_then(|()| self.child.wait()).unwrap();
    }
}

fn printed(output: &Output) -> String {
    String::from_utf8_lossy(&[&output.stdout[..], &output.stderr].concat()).into_owned()
}

#[test]
fn stdout_holds_only_answers_even_when_the_rpc_fails_and_input_ends_first() {
    let rpc = format!("{}/nothing/hunter22", MARKET.url());
    let mut child =
        program(&[("HASHPOWER_RPC_URL", &rpc), ("RUST_LOG", "trace"), ("PORT", "not ours")]).spawn().unwrap();
    let calls = [request("initialize", json!({})), request("tools/call", json!({ "name": "get_hashprice" }))];
    write!(child.stdin.take().unwrap(), "{}\n{}", calls[0], calls[1]).unwrap();
    let output = child.wait_with_output().unwrap();

    let replies: Vec<Value> = output.stdout.lines().map(|line| serde_json::from_str(&line.unwrap()).unwrap()).collect();
    assert!(output.status.success() && replies.len() == 2 && replies[1]["result"]["isError"] == true, "{replies:?}");
    let log: Value = serde_json::from_slice(&output.stderr).unwrap();
    assert_eq!((&log["tool"], &log["code"]), (&json!("get_hashprice"), &json!("rpc_unavailable")));
    assert!(!printed(&output).contains("hunter22"));
}

#[test]
fn a_log_that_nobody_reads_blocks_no_call() {
    let mut child = program(&[]).spawn().unwrap();
    let mut input = child.stdin.take().unwrap();
    let mut replies = BufReader::new(child.stdout.take().unwrap()).lines();
    // Enough lines to fill a pipe's 64 KiB twice.
    for _ in 0..1_200 {
        input.write_all(format!("{}\n", request("tools/call", json!({ "name": "get_trades" }))).as_bytes()).unwrap();
        assert!(replies.next().unwrap().unwrap().contains("is required"));
    }
    drop(input);
    assert!(child.wait().unwrap().success());
}

#[test]
fn a_bad_setting_stops_start_up() {
    for variables in [
        &[("HASHPOWER_ENV", "prod")][..],
        &[("HASHPOWER_TRANSPORT", "sse")],
        &[("PORT", "70000"), ("HASHPOWER_TRANSPORT", "http")],
    ] {
        let output = program(variables).output().unwrap();
        assert!(!output.status.success() && printed(&output).contains(variables[0].0), "{}", printed(&output));
    }
}

#[tokio::test]
async fn a_body_is_refused_just_past_its_limit() {
    let server = Listening::start(&[]);
    let client = reqwest::Client::builder().no_proxy().build().unwrap();
    for (length, status) in [(MAX_MESSAGE_BYTES + 1, 413), (40 * MAX_MESSAGE_BYTES, 413), (MAX_MESSAGE_BYTES, 200)] {
        let ping = request("ping", json!({})).to_string();
        let body = " ".repeat(length - ping.len()) + &ping;
        assert_eq!(client.post(format!("{}/mcp", server.url)).body(body).send().await.unwrap().status(), status);
    }
}

#[test]
fn connections_that_say_nothing_are_closed() {
    let server = Listening::start(&[]);
    for mut stream in [server.begin(""), server.begin(HALF_A_HEADER), server.connect(""), server.connect(HALF_A_HEADER)]
    {
        stream.read_to_end(&mut Vec::new()).unwrap();
    }
}

#[cfg(unix)]
#[test]
fn sigterm_finishes_a_request_and_does_not_wait_for_half_a_header() {
    let mut server = Listening::start(&[]);
    let mut stalled = server.begin(HALF_A_HEADER);
    let mut slow =
        server.begin("POST /api/v1/get_deployments HTTP/1.1\r\nHost: localhost\r\nContent-Length: 2\r\n\r\n{");
    let mut idle = server.connect("");
    assert!(Command::new("sh").args(["-c", &format!("kill -TERM {}", server.child.id())]).status().unwrap().success());
    idle.read_to_end(&mut Vec::new()).unwrap();

    slow.write_all(b"}").unwrap();
    let mut answer = String::new();
    slow.read_to_string(&mut answer).unwrap();
    assert!(answer.starts_with("HTTP/1.1 200") && answer.contains("chainId"), "{answer}");
    assert_eq!(stalled.read(&mut [0]).unwrap(), 0);
    assert!(server.child.wait().unwrap().success());
}

#[test]
fn smoke_passes_a_sound_deployment_and_names_what_a_broken_one_lacks() {
    let sound = Listening::start(&[]);
    let broken = Listening::start(&[("HASHPOWER_FUTURES_SUBGRAPH_URL", &format!("{}/nothing", MARKET.url()))]);
    let smoke = |arguments: &[&str]| program(&[]).arg("smoke").args(arguments).output().unwrap();

    let output = smoke(&[&sound.url, "--compare", &format!("{}/mcp", sound.url)]);
    let report = printed(&output);
    assert!(output.status.success() && !report.contains("skip "), "{report}");
    for tool in hashpower_mcp::tools::all().iter().filter(|tool| !tool.name.starts_with("build_")) {
        assert!(report.contains(tool.name), "{} is not in {report}", tool.name);
    }

    let output = smoke(&[&broken.url]);
    assert!(!output.status.success() && printed(&output).contains("FAIL  get_trades futures"), "{}", printed(&output));
}
