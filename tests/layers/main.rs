//! The layers point one way. These tests read the crates' source, and say which use to remove.

#![allow(clippy::panic, clippy::unwrap_used)]

mod graph;
mod rules;
mod samples;

use std::path::Path;

use graph::Crate;

/// Each top-level module may use only those before it.
const SERVER: [&str; 19] = [
    "wording",
    "spreadsheet",
    "config",
    "host",
    "error",
    "memory",
    "context",
    "upstream",
    "args",
    "documents",
    "views",
    "read",
    "expiry_days",
    "trade",
    "tools",
    "mcp",
    "service",
    "http",
    "entry",
];
const EXECUTOR: [&str; 15] = [
    "model",
    "home",
    "journal",
    "policy",
    "chain",
    "tracking",
    "sender",
    "engine",
    "report",
    "hyperliquid",
    "either_venue",
    "jobs",
    "watcher",
    "tools",
    "cli",
];

const PROTOCOLS: [&str; 2] = ["mcp", "http"];
/// What every tool is made of, which is all that the protocols may know of `tools`.
const GENERIC_TOOL_MODULES: [&str; 2] = ["tools::declaration", "tools::output"];

fn read(folder: &str) -> Crate {
    Crate::read(&Path::new(env!("CARGO_MANIFEST_DIR")).join(folder))
}

#[track_caller]
fn assert_none(breaches: &[String]) {
    assert!(breaches.is_empty(), "\n{}\n", breaches.join("\n"));
}

#[test]
fn no_modules_form_a_cycle() {
    let folders = ["src", "crates/core/src", "crates/executor/src", "crates/hyperliquid/src", "crates/sandbox/src"];
    let cycles_in = |folder| rules::cycles(&read(folder)).into_iter().map(move |cycle| format!("{folder}: {cycle}"));
    assert_none(&Vec::from_iter(folders.into_iter().flat_map(cycles_in)));
}

#[test]
fn the_servers_layers_are_in_order() {
    assert_none(&rules::out_of_order(&read("src"), &SERVER));
}

#[test]
fn the_executors_layers_are_in_order() {
    assert_none(&rules::out_of_order(&read("crates/executor/src"), &EXECUTOR));
}

#[test]
fn the_protocols_know_no_particular_tool() {
    let name = |line| serde_json::from_str::<serde_json::Value>(line).unwrap()["name"].as_str().unwrap().to_owned();
    let tools: Vec<String> = include_str!("../../src/tools/catalog.jsonl").lines().map(name).collect();
    assert!(tools.iter().any(|tool| tool == "plan_hedge"));

    let server = read("src");
    assert_none(&rules::mentions(&server, &PROTOCOLS, &tools));
    assert_none(&rules::reaches_into(&server, &PROTOCOLS, "tools", &GENERIC_TOOL_MODULES));
}
