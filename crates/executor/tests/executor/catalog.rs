//! The executor's list of tools, and the reference of its own, which is generated from their declarations.

#[path = "../../../../tests/support/listings.rs"]
mod listings;

use futures_util::FutureExt;
use hashpower_executor::tools::{is_in_set, own_tools};
use serde_json::{Value, json};

use self::listings::{Shown, assert_house_style, assert_read_in_under, hold_to, reference_page};
use crate::rig::*;

const UPDATE: &str = "HASHPOWER_UPDATE=1 cargo test --workspace --test executor catalog";

const CONVENTIONS: &str = "\
[The executor](executor.md) serves these beside [the keyless server's tools](tools.md), less those that start with
`build_`. The units, the reading of arguments and the form of an error are [the same](tools.md#conventions). Wherever a
tool takes a `wallet`, the executor's is the default.

A write needs a `requestId` that you make up. Repeating the call with the same id and arguments never runs it twice, and a
new id is a new order.
";

#[test]
fn tool_reference_matches_the_declarations() {
    let page = reference_page("The executor's tools", UPDATE, CONVENTIONS, &own_tools(), is_in_set);
    hold_to("../../docs/executor-tools.md", &page, UPDATE);
}

#[test]
fn the_list_is_plain_and_what_a_model_reads_stays_under_24_000_characters() {
    let listed = Desk::new().client().request("tools/list", json!({}));
    let tools = listed["tools"].as_array().unwrap();
    assert_eq!(tools.len(), 42);
    tools.iter().for_each(assert_house_style);
    assert_read_in_under(24_000, tools);
}

fn client_with(desk: &Desk, set: &str) -> Client {
    let mut command = desk.command();
    command.env("HASHPOWER_TOOLS", set);
    Client::start(command)
}

#[test]
fn each_set_lists_its_users_tools_and_leads_to_no_other() {
    let desk = Desk::new();
    for (set, count, has, lacks) in [
        ("miner", 23, "keep_hedge", "place_order"),
        ("trader", 28, "place_order", "keep_hedge"),
        ("reader", 21, "get_limits", "deposit"),
        ("all", 42, "set_tpsl", "build_order_tx"),
    ] {
        let mut client = client_with(&desk, set);
        let shown =
            Shown::to(async |method: &str, params: Value| client.request(method, params)).now_or_never().unwrap();
        println!("{set}: {}", shown.instructions);
        assert_eq!((shown.tools.len(), shown.has(has), shown.has(lacks)), (count, true, false), "{set}");
        assert_eq!(shown.prompts.contains(&"exit_safely".to_owned()), set != "reader");
        assert_eq!(shown.has("stop_all"), set != "reader");
        assert_eq!(shown.instructions.contains("requestId"), set != "reader");
        shown.assert_leads_only_to_its_tools();
    }
}

#[test]
fn a_write_outside_the_set_is_refused_and_an_unknown_set_stops_the_program() {
    let desk = Desk::new();
    let mut reader = client_with(&desk, "reader");
    let listed = reader.request("tools/list", json!({}));
    assert!(listed["tools"].as_array().unwrap().iter().all(|tool| tool["annotations"]["readOnlyHint"] == true));
    let refusal = reader.error("place_order", bid("once"));
    assert!(says(&refusal["cause"], "reader set") && says(&refusal["fix"], "HASHPOWER_TOOLS"), "{refusal}");
    assert_eq!(desk.proxy.offered(), [""; 0]);
    client_with(&desk, "trader").ok("place_order", bid("once"));

    let refusal = run(desk.command().env("HASHPOWER_TOOLS", "miners").arg("serve"), "").unwrap_err();
    assert!(refusal.contains("HASHPOWER_TOOLS must be all, miner, trader or reader"), "{refusal}");
}

#[test]
fn an_agents_url_narrows_what_it_may_write() {
    let office = Office::new();
    let token = office.hire("bot", &[]);
    let call = json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": { "name": "place_order", "arguments": bid("once") } });
    let (_, reply) = post(&format!("{}/mcp?tools=miner", office.url), &[("authorization", &token)], &call).unwrap();
    assert!(reply["result"]["isError"] == true && says(&reply, "not in the miner set"), "{reply}");
    assert_eq!(office.desk.proxy.offered(), [""; 0]);
}
