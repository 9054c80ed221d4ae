//! A desk that serves agents over HTTP.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::Value;

use super::{Desk, PERPS, Process, order, post, with};

pub struct Office {
    pub desk: Desk,
    pub url: String,
    pub server: Process,
}

impl Office {
    pub fn new() -> Self {
        let desk = Desk::new();
        let mut server =
            Process(desk.command().args(["serve", "--http", "--port", "0"]).stderr(Stdio::piped()).spawn().unwrap());
        let mut lines = BufReader::new(server.0.stderr.take().unwrap()).lines().map_while(Result::ok);
        let url = lines.next().unwrap().rsplit(' ').next().unwrap().trim_end_matches("/mcp").to_owned();
        std::thread::spawn(move || lines.count());
        Self { desk, url, server }
    }

    /// Returns the value of its `Authorization` header.
    pub fn hire(&self, name: &str, limits: &[&str]) -> String {
        format!("Bearer {}", self.desk.run(&[&["agent", "add", name], limits].concat()).unwrap().trim())
    }

    pub fn call(&self, token: &str, tool: &str, arguments: Value) -> (u16, Value) {
        post(&format!("{}/api/v1/{tool}", self.url), &[("authorization", token)], &arguments).unwrap()
    }

    /// `confirmed`, or the error's code.
    pub fn outcome(&self, token: &str, tool: &str, id: &str, arguments: Value) -> Value {
        let (_, reply) = self.call(token, tool, with(arguments, "requestId", id));
        reply.get("status").unwrap_or(&reply["error"]["code"]).clone()
    }

    pub fn bid(&self, token: &str, id: &str, cents: u64) -> Value {
        self.outcome(token, "place_order", id, order(PERPS, 1, cents, "GTC"))
    }
}
