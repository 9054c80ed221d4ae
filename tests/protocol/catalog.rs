//! The stored tool list and the tool reference, both generated from the declarations.

use hashpower_mcp::service::is_in_set;
use hashpower_mcp::tools::{self, Tool};
use serde_json::Value;

use crate::support::listings::{assert_house_style, assert_read_in_under, hold_to, reference_page, text};

const UPDATE: &str = "HASHPOWER_UPDATE=1 cargo test --test protocol catalog";

const CONVENTIONS: &str = r#"Amounts are integer strings: prices and USDC have 6 decimals, futures quantities none and perps quantities 6.
Times are Unix seconds, and an `expirationAt` may also be a day, such as `2027-01-23`.

`tools/list` gives shorter descriptions than this page, since a model pays for them in every conversation. The executor
adds [tools of its own](executor-tools.md).

Arguments are read leniently. Integers may be strings or JSON numbers up to 2^53, choices ignore case, and `null` or
`""` means absent. An unknown argument is refused, naming the nearest real one.

Every JSON result also has `summary` (one sentence), `network` and, when there are any, `warnings`. `tools/list` and
`/openapi.json` give the full schemas.

A failed call has `isError: true` and one text block:

```json
{"error":{"code":"invalid_argument","cause":"`price` must be an integer in …","fix":"For $37.68, send \"37680000\".","retryable":false}}
```

| Code | Meaning | Retry |
| --- | --- | --- |
| `invalid_argument`, `unknown_argument` | The cause names the field | no |
| `possible_secret` | An argument looked like a key or recovery phrase, and was not used or logged | no |
| `not_found` | No such document or record | no |
| `rpc_unavailable`, `subgraph_unavailable`, `docs_unavailable` | The upstream failed, stalled or answered with rubbish | yes |
| `rate_limited` | An upstream is throttling the server, or the server the client | yes |
| `too_many_reads` | The request, a whole batch included, needs more than 50 upstream reads | yes, in parts |
| `rpc_rejected`, `subgraph_rejected` | The upstream does not support the request | no |
| `wrong_chain` | The RPC serves another chain than the configured one | no |
| `internal_error` | A fault in the server | no |

Single tools add codes for what the exchange refuses.
"#;

fn listings() -> Vec<Value> {
    tools::all().iter().map(|tool| serde_json::from_str(&tool.listing()).unwrap()).collect()
}

#[test]
fn stored_catalog_matches_the_declarations() {
    let lines: String = tools::all().iter().map(Tool::listing).map(|line| line + "\n").collect();
    hold_to("src/tools/catalog.jsonl", &lines, UPDATE);
}

#[test]
fn tool_reference_matches_the_declarations() {
    hold_to("docs/tools.md", &reference_page("Tools", UPDATE, CONVENTIONS, &tools::all(), is_in_set), UPDATE);
}

#[test]
fn what_a_model_reads_stays_under_twenty_thousand_characters() {
    assert_read_in_under(20_000, &listings());
}

#[test]
fn every_listing_keeps_to_the_house_style() {
    for tool in listings() {
        assert_house_style(&tool);
        assert_eq!(tool["annotations"]["readOnlyHint"], true, "{}", tool["name"]);
    }
}

#[test]
fn the_registry_entry_is_for_this_release() {
    let entry: Value = serde_json::from_str(include_str!("../../server.json")).unwrap();
    assert_eq!(entry["version"], hashpower_mcp::VERSION);
    assert!(text(&entry["description"]).len() <= 100, "the registry's limit");
}
