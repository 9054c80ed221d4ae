//! Judging an answer against another server's. Whatever that one gives, ours must give too, with the same type.

use serde_json::{Map, Value};

use super::findings::{Findings, join, type_name};

/// How the paths end whose values two servers must agree on, whenever they are asked: the network, the contracts that
/// hold money, calldata, and a trade that both have.
const FIXED: &[&str] = &[
    "chainId",
    "network",
    "env",
    "to",
    "data",
    "CollateralVault",
    "PortfolioMarginEngine",
    "CollateralToken",
    "Futures",
    "HashPowerFutures",
    "HashPowerPerpsDEX",
    "vault",
    "engine",
    "trades[].price",
    "trades[].quantity",
    "trades[].side",
    "trades[].user",
];
/// Wording, clocks and settings, which may differ freely.
const FREE: &[&str] = &[
    "summary",
    "warnings",
    "note",
    "hint",
    "warning",
    "description",
    "units",
    "priceUnits",
    "quantityUnits",
    "title",
    "blurb",
    "topic",
    "chainHead",
    "subgraphHead",
    "lagBlocks",
    "scannedAt",
    "now",
    "rpcUrl",
    "ref",
    "generatedAt",
];
/// Lists that hold other rows here on purpose, as docs/compatibility.md says. Rows that both have are still compared.
const OWN_ROWS: &[&str] = &["futures.trades.value.trades", "subgraphExpirations", "documents"];
/// What shares only its shape with the public server's. There, the reserve pool is always 0.
const OWN_CONTENT: &[&str] = &["subgraphExtra.bids", "subgraphExtra.asks", "reservePoolBalance"];
/// Null on the public server, whose subgraph has retired the entity that gave the decimals.
const ONLY_HERE: &[&str] = &["decimals", "scaled", "openScaled", "highScaled", "lowScaled", "closeScaled"];
/// What tells a row from the others in its list. The first that the row has counts.
const ROW_KEYS: &[&str] = &["id", "slug", "timestampRaw", "price", "expirationAt"];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Depth {
    /// Keys and types.
    Shape,
    Values,
}

impl Findings {
    /// Markets move between two calls, so most differences in value are only notes.
    pub(super) fn compare_answers(&mut self, ours: &Value, theirs: &Result<Value, String>) {
        match theirs {
            // A document is in each server's own words.
            Ok(Value::String(_)) => {}
            Ok(theirs) => self.compare("", ours, theirs, Depth::Values),
            Err(error) => self.note("", format!("the other server failed: {error}")),
        }
    }

    fn compare(&mut self, path: &str, ours: &Value, theirs: &Value, depth: Depth) {
        let depth = if ends_in(path, OWN_CONTENT) { Depth::Shape } else { depth };
        let values = || format!("is {ours} here and {theirs} there");
        match (ours, theirs) {
            (Value::Object(ours), Value::Object(theirs)) => self.compare_members(path, ours, theirs, depth),
            (Value::Array(ours), Value::Array(theirs)) => self.compare_rows(path, ours, theirs, depth),
            _ if type_name(ours) != type_name(theirs) && !ours.is_null() && !theirs.is_null() => {
                self.fail(path, values())
            }
            _ if depth == Depth::Shape || ends_in(path, FREE) || (theirs.is_null() && ends_in(path, ONLY_HERE)) => {}
            // Addresses may differ in case.
            _ if ours.to_string().eq_ignore_ascii_case(&theirs.to_string()) => {}
            // An operator may run subgraphs of its own, and one is called `vault`.
            _ if ends_in(path, FIXED) && !path.starts_with("environment.subgraphs.") => self.fail(path, values()),
            _ => self.note(path, values()),
        }
    }

    fn compare_members(&mut self, path: &str, ours: &Map<String, Value>, theirs: &Map<String, Value>, depth: Depth) {
        for (key, theirs) in theirs.iter().filter(|(key, _)| *key != "warnings") {
            match ours.get(key) {
                Some(ours) => self.compare(&join(path, key), ours, theirs, depth),
                None if key == "error" => self.note(path, format!("the other server has a gap: {theirs}")),
                None => self.fail(&join(path, key), "is only on the other server"),
            }
        }
    }

    /// Pairs rows by what they are about, so that one new trade or level does not make every other row differ.
    fn compare_rows(&mut self, path: &str, ours: &[Value], theirs: &[Value], depth: Depth) {
        let row_path = format!("{path}[]");
        let mut paired = 0;
        for (position, their_row) in theirs.iter().enumerate() {
            let our_row = match identity(their_row) {
                Some(wanted) => ours.iter().find(|row| row.get(wanted.0) == Some(wanted.1)),
                None => ours.get(position),
            };
            paired += usize::from(our_row.is_some());
            match (our_row, ours.first()) {
                (Some(our_row), _) => self.compare(&row_path, our_row, their_row, depth),
                // Rows of one list differ in their optional keys, so an unpaired one speaks only if it is the first.
                (None, Some(first)) if position == 0 => self.compare(&row_path, first, their_row, Depth::Shape),
                (None, _) => {}
            }
        }
        let only_here = ours.len().saturating_sub(paired);
        let only_there = theirs.len() - paired;
        if only_here + only_there > 0 && depth == Depth::Values && !ends_in(path, OWN_ROWS) {
            self.note(path, format!("has {only_here} rows only here, and {only_there} only there"));
        }
    }
}

fn identity(row: &Value) -> Option<(&'static str, &Value)> {
    ROW_KEYS.iter().find_map(|key| Some((*key, row.get(key)?)))
}

/// Whether the path's last steps are one of `endings`.
fn ends_in(path: &str, endings: &[&str]) -> bool {
    endings.iter().any(|ending| path.strip_suffix(ending).is_some_and(|rest| rest.is_empty() || rest.ends_with('.')))
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use serde_json::json;

    use super::*;

    fn paths(found: &BTreeMap<String, String>) -> Vec<&str> {
        found.keys().map(String::as_str).collect()
    }

    #[test]
    fn lost_keys_types_and_calldata_fail_where_moved_prices_are_notes() {
        let ours = json!({ "to": "0xAB", "data": "0x01", "mid": "2", "count": "1", "note": "a", "extra": 1 });
        let theirs = json!({ "to": "0xab", "data": "0x02", "mid": "3", "count": 1, "note": "b", "spread": null });
        let findings = compared(ours, theirs);
        assert_eq!(paths(&findings.failures), ["count", "data", "spread"]);
        assert_eq!(paths(&findings.notes), ["mid"]);
    }

    fn compared(ours: Value, theirs: Value) -> Findings {
        let mut findings = Findings::default();
        findings.compare_answers(&ours, &Ok(theirs));
        findings
    }

    #[test]
    fn a_subgraphs_url_is_a_note_and_another_vault_fails() {
        let deployment = |vault: &str, url: &str| json!({ "environment": { "contracts": { "CollateralVault": vault }, "subgraphs": { "vault": url } } });
        let findings = compared(deployment("0x01", "https://a.example"), deployment("0x02", "https://b.example"));
        assert_eq!(paths(&findings.failures), ["environment.contracts.CollateralVault"]);
        assert_eq!(paths(&findings.notes), ["environment.subgraphs.vault"]);
    }

    #[test]
    fn tapes_are_compared_trade_by_trade() {
        let tape = |rows: &[(&str, &str)]| {
            let rows: Vec<_> = rows.iter().map(|(id, price)| json!({ "id": id, "price": price })).collect();
            json!({ "futures": { "trades": { "value": { "trades": rows } } } })
        };
        let all_expiries = tape(&[("c", "3"), ("b", "2"), ("a", "1")]);
        assert_eq!(compared(tape(&[("b", "2")]), all_expiries.clone()).verdict(), "ok  ");
        let findings = compared(tape(&[("b", "9")]), all_expiries.clone());
        assert_eq!(paths(&findings.failures), ["futures.trades.value.trades[].price"]);
        let keyless = json!({ "futures": { "trades": { "value": { "trades": [{ "id": "z" }] } } } });
        assert!(compared(keyless, all_expiries).has_failure(), "rows that share no trade still share a shape");
    }

    #[test]
    fn declared_differences_are_silent_and_hide_no_real_one() {
        let level = |price: &str| json!({ "price": price, "quantity": "1" });
        let mut ours = json!({ "subgraphExtra": { "bids": [level("1")] }, "decimals": 8, "reservePoolBalance": "5" });
        let mut theirs = json!({ "subgraphExtra": { "bids": [level("2"), level("3")] }, "decimals": null, "reservePoolBalance": "0" });
        assert_eq!(compared(ours.clone(), theirs.clone()).verdict(), "ok  ");
        for figure in 10..30 {
            ours[format!("figure{figure}")] = json!("1");
            theirs[format!("figure{figure}")] = json!("2");
        }
        assert!(compared(ours, theirs).to_string().contains("figure29"));
    }
}
