//! The executor's list of tools, and the reference of its own, which is generated from their declarations.

#[path = "../../../../tests/support/listings.rs"]
mod listings;

use hashpower_executor::tools::own_tools;
use serde_json::json;

use self::listings::{assert_house_style, assert_read_in_under, hold_to, reference_page};
use crate::rig::Desk;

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
    let page = reference_page("The executor's tools", UPDATE, CONVENTIONS, &own_tools());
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
