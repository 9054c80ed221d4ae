//! `hashpower-mcp smoke`: calls every read tool of a deployment, and reports what is not as this release expects.

mod compare;
mod findings;
mod remote;

use std::io::Write;
use std::time::Instant;

use alloy_primitives::Address;
use futures_util::future::{OptionFuture, join};
use hashpower_core::Venue;
use hashpower_mcp::tools;
use serde_json::{Map, Value, json};

use self::findings::Findings;
use self::remote::Remote;

/// The builders that the public server has too. They need no account, and their calldata must agree to the byte.
const PURE_BUILDERS: [&str; 2] = ["build_deposit_tx", "build_order_tx"];

#[derive(Debug, clap::Args)]
pub struct Smoke {
    /// The deployment, such as https://mcp.example.com
    #[arg(value_parser = Remote::new)]
    url: Remote,
    /// Also ask this server, and report how its answers differ
    #[arg(long, value_name = "URL", value_parser = Remote::new)]
    compare: Option<Remote>,
    /// The wallet to read [default: that of the latest trade]
    #[arg(long)]
    wallet: Option<Address>,
}

impl Smoke {
    /// Whether nothing failed.
    pub async fn run(&self) -> Result<bool, Box<dyn std::error::Error>> {
        self.url.tool_names().await?;
        let theirs = OptionFuture::from(self.compare.as_ref().map(Remote::tool_names)).await.transpose()?;
        let facts = self.gather_facts().await;
        let mut calls = 0;
        let mut failures = 0;
        let mut out = std::io::stdout();
        for tool in
            tools::all().iter().filter(|tool| !tool.name.starts_with("build_") || PURE_BUILDERS.contains(&tool.name))
        {
            let listing: Value = serde_json::from_str(&tool.listing())?;
            let other = self.compare.as_ref().filter(|_| theirs.iter().flatten().any(|name| name == tool.name));
            for (venue, arguments) in facts.arguments(tool.name, listing.get("inputSchema").unwrap_or(&Value::Null)) {
                let label = venue.map_or_else(|| tool.name.to_owned(), |venue| format!("{} {venue}", tool.name));
                let arguments = match arguments {
                    Ok(arguments) => arguments,
                    Err(missing) => {
                        writeln!(out, "skip  {label}: the market gave no {missing} to ask about")?;
                        continue;
                    }
                };
                let started = Instant::now();
                let ours = async { (self.url.call(tool.name, &arguments).await, started.elapsed().as_millis()) };
                let ((ours, ms), theirs) =
                    join(ours, OptionFuture::from(other.map(|other| other.call(tool.name, &arguments)))).await;
                let mut findings = Findings::of(&ours, listing.get("outputSchema"));
                if let (Ok(ours), Some(theirs)) = (&ours, &theirs) {
                    findings.compare_answers(ours, theirs);
                }
                calls += 1;
                failures += usize::from(findings.has_failure());
                write!(out, "{}  {label} ({ms} ms)\n{findings}", findings.verdict())?;
            }
        }
        writeln!(out, "\n{calls} calls, {failures} failed")?;
        Ok(failures == 0)
    }

    /// Real values to ask about. What cannot be read stays null, and the call that failed is reported in its turn.
    async fn gather_facts(&self) -> Facts {
        let read = async |tool: &str, arguments: Value, pointer: &str| {
            self.url
                .call(tool, &arguments)
                .await
                .ok()
                .and_then(|result| result.pointer(pointer).cloned())
                .unwrap_or_default()
        };
        let mut trade = Value::Null;
        for venue in Venue::ALL {
            if trade.is_null() {
                trade = read("get_trades", json!({ "venue": venue, "first": 1 }), "/trades/0").await;
            }
        }
        let mark = read("get_market_stats", json!({ "venue": "perps" }), "/perps/marketPrice").await;
        let mark = serde_json::from_value(mark).ok().map(hashpower_core::Price::nearest_tick);
        let wallet = self.wallet.map(|wallet| json!(wallet)).or_else(|| trade.get("user").cloned());
        Facts(json!({
            "wallet": wallet.unwrap_or_else(|| json!(hashpower_core::BACKSTOP)),
            "hash": trade.get("transactionHash"),
            "expirationAt": read("get_expirations", json!({}), "/tradable/0/expirationAt").await,
            "price": mark,
            "amount": "1000000",
            "additionalIm": "1000000",
            "hashrate": "1 PH/s",
            "days": 30,
        }))
    }
}

/// A value for each argument that some tool needs.
struct Facts(Value);

impl Facts {
    /// The calls to make of a tool: one for each venue if it works on one at a time. An error names a missing fact.
    fn arguments(&self, tool: &str, schema: &Value) -> Vec<(Option<Venue>, Result<Value, String>)> {
        let takes = |name: &str| schema.get("properties").is_some_and(|properties| properties.get(name).is_some());
        let required = schema.get("required").and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_str);
        let mut names: Vec<&str> = required.collect();
        // Optional in the schema only because they have alternatives, or because without them nothing is compared.
        match tool {
            "preview_order" => names.extend(["venue", "wallet", "price", "quantity"]),
            "plan_hedge" => names.extend(["hashrate", "days"]),
            "get_points" => names.push("wallet"),
            _ => {}
        }
        let venues = if names.contains(&"venue") { Venue::ALL.map(Some).to_vec() } else { vec![None] };
        let fill = |venue: Option<Venue>| {
            // The public server cannot filter its tape by expiry, and would answer with another tape.
            let needs_expiry = venue == Some(Venue::Futures) && takes("expirationAt") && tool != "get_trades";
            let expiry = needs_expiry.then_some("expirationAt");
            let value = |name: &str| match name {
                "venue" => Some(json!(venue)),
                "quantity" => venue.map(|venue| json!(venue.one_contract().negated())),
                _ => self.0.get(name).filter(|value| !value.is_null()).cloned(),
            };
            let members =
                names.iter().copied().chain(expiry).map(|name| Ok((name.to_owned(), value(name).ok_or(name)?)));
            members.collect::<Result<Map<_, _>, String>>().map(Value::Object)
        };
        venues.into_iter().map(|venue| (venue, fill(venue))).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_servers_are_asked_for_the_same_tape() {
        let facts = Facts(json!({ "expirationAt": "1800705600" }));
        let schema = json!({ "required": ["venue"], "properties": { "venue": {}, "expirationAt": {} } });
        let on_futures =
            |tool: &str| facts.arguments(tool, &schema).into_iter().find(|(venue, _)| *venue == Some(Venue::Futures));
        assert_eq!(on_futures("get_trades").map(|(_, arguments)| arguments), Some(Ok(json!({ "venue": "futures" }))));
        let book = json!({ "venue": "futures", "expirationAt": "1800705600" });
        assert_eq!(on_futures("get_orderbook").map(|(_, arguments)| arguments), Some(Ok(book)));
    }
}
