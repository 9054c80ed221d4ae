//! What really happened, noted as it happens, and the checks that any complete statement must pass.

use std::collections::BTreeMap;

use alloy_primitives::Address;
use hashpower_core::*;
use serde_json::{Value, json};

use crate::support::Rig;
use crate::world::{int, list, with};

/// The exchange just before each edge, and every event with its time.
#[derive(Default)]
pub struct Truth {
    pub edges: BTreeMap<u64, Exchange>,
    pub events: Vec<(u64, Event)>,
}

impl Truth {
    /// Moves the clock, noting the state at each of `edges` that it passes.
    pub fn move_to(&mut self, rig: &Rig, time: u64, edges: &[u64]) {
        let exchange = rig.sandbox.exchange().unwrap();
        for edge in edges.iter().filter(|edge| (exchange.now.get() + 1..=time).contains(edge)) {
            self.edges.insert(*edge, exchange.clone());
        }
        rig.sandbox.mine_at(Timestamp::new(time)).unwrap();
    }

    pub fn note(&mut self, time: u64, events: Vec<Event>) {
        self.events.extend(events.into_iter().map(|event| (time, event)));
    }

    /// Checks a statement, with its whole ledger, against the states at its ends and the events between them.
    pub fn check(&self, rig: &Rig, wallet: Address, statement: &Value) {
        let start = int(&statement["opening"]["timestamp"]) as u64;
        let end = int(&statement["closing"]["timestamp"]) as u64;
        assert_adds_up(statement);
        assert_eq!(statement["opening"], past_edge(&self.edges[&start], wallet, start), "{statement}");
        let (closing, end) = match self.edges.get(&end) {
            Some(exchange) => (past_edge(exchange, wallet, end), end),
            None => (present_edge(&rig.sandbox.exchange().unwrap(), wallet), end + 1),
        };
        assert_eq!(statement["closing"], closing, "{statement}");

        let mut due = BTreeMap::<&str, i128>::new();
        for (_, event) in self.events.iter().filter(|(time, _)| (start..end).contains(time)) {
            let (part, amount) = match *event {
                Event::Deposited { user, amount, .. } if user == wallet => ("deposits", amount.get()),
                Event::Withdrawn { user, amount, .. } if user == wallet => ("withdrawals", -amount.get()),
                Event::OrderMatched(trade) if trade.maker == wallet => ("fees", -trade.maker_fee.get()),
                Event::OrderMatched(trade) if trade.taker == wallet => ("fees", -trade.taker_fee.get()),
                Event::FundingSettled { user, amount } if user == wallet => ("funding", -amount.get()),
                Event::PositionSettled { user, pnl, .. } if user == wallet => ("settlements", pnl.get()),
                Event::OrderLiquidated { user, fee, .. } if user == wallet => ("liquidations", -fee.get()),
                Event::PositionLiquidated { user, pnl, fee, .. } if user == wallet => {
                    ("liquidations", pnl.get() - fee.get())
                }
                _ => continue,
            };
            *due.entry(part).or_default() += amount;
        }
        let pending = int(&closing["pendingFunding"]) - int(&statement["opening"]["pendingFunding"]);
        *due.entry("funding").or_default() += pending;
        *due.entry("liquidations").or_default() += total_of(statement, "liquidatorReward");
        for name in ["deposits", "withdrawals", "fees", "funding", "settlements", "liquidations"] {
            let stated = statement.get(name).unwrap_or(&statement["parts"][name]);
            assert_eq!(int(stated), due.get(name).copied().unwrap_or_default(), "{name} of {statement}");
        }
    }
}

/// A past edge is valued at the last index, with funding as of the last checkpoint.
fn past_edge(exchange: &Exchange, wallet: Address, time: u64) -> Value {
    let account = exchange.account(wallet);
    let value = |(market, position): (Market, Position)| {
        let mark = exchange.settlement_price(market).unwrap_or(exchange.oracle.last_index().unwrap());
        position.pnl_at(market.venue(), mark).unwrap().get()
    };
    let mut at_checkpoint = exchange.clone();
    at_checkpoint.now = exchange.funding.updated_at;
    let owed = at_checkpoint.pending_funding(wallet).unwrap();
    edge(time, exchange, wallet, account.positions().map(value).sum(), -owed.get())
}

fn present_edge(exchange: &Exchange, wallet: Address) -> Value {
    let mut fresh = exchange.clone();
    let pending = -exchange.pending_funding(wallet).unwrap().get();
    fresh.oracle.updated_at = fresh.now;
    let with_funding: i128 = Venue::ALL.map(|venue| fresh.unrealized_pnl(wallet, venue).unwrap().get()).iter().sum();
    let unrealized = with_funding + fresh.pending_funding(wallet).unwrap().get();
    edge(exchange.now.get(), exchange, wallet, unrealized, pending)
}

fn edge(time: u64, exchange: &Exchange, wallet: Address, unrealized: i128, pending: i128) -> Value {
    let account = exchange.account(wallet);
    json!({
        "timestamp": time.to_string(),
        "balance": account.balance,
        "debt": account.debt,
        "unrealizedPnl": unrealized.to_string(),
        "pendingFunding": pending.to_string(),
        "equity": (account.balance.get() - account.debt.get() + unrealized + pending).to_string(),
    })
}

fn sum_of_parts(parts: &Value) -> i128 {
    parts.as_object().unwrap().values().map(int).sum()
}

/// The amounts of a statement's entries of one type.
pub fn total_of(statement: &Value, kind: &str) -> i128 {
    list(&statement["ledger"]).iter().filter(|entry| entry["type"] == kind).map(|entry| int(&entry["amount"])).sum()
}

/// For a statement with its whole ledger.
pub fn assert_adds_up(statement: &Value) {
    let verdict = [&statement["complete"], &statement["gap"], &statement["missing"]];
    assert_eq!(verdict, [&json!(true), &json!("0"), &json!([])], "{statement}");
    let [opening, closing] = [&statement["opening"], &statement["closing"]];
    let net = int(&statement["netPnl"]);
    assert_eq!(net, int(&closing["equity"]) - int(&opening["equity"]) - int(&statement["transfers"]));
    assert_eq!(net, sum_of_parts(&statement["parts"]));
    let markets = list(&statement["markets"]);
    assert_eq!(net, markets.iter().map(|market| int(&market["netPnl"])).sum::<i128>());
    assert_eq!(net, markets.iter().map(|market| sum_of_parts(&market["parts"])).sum::<i128>());

    let mut cash = int(&opening["balance"]) - int(&opening["debt"]);
    for entry in list(&statement["ledger"]) {
        cash += int(&entry["amount"]) + entry.get("fee").map_or(0, int);
        assert_eq!(int(&entry["balance"]), cash, "{entry}");
    }
    assert_eq!(cash, int(&closing["balance"]) - int(&closing["debt"]), "{statement}");
}

/// Every page that `arguments` lead to.
pub async fn pages(rig: &Rig, arguments: Value) -> Vec<Value> {
    let mut pages = vec![rig.call("get_statement", arguments.clone()).await];
    while let Some(cursor) = pages.last().unwrap().get("nextCursor") {
        pages.push(rig.call("get_statement", with(arguments.clone(), json!({ "cursor": cursor }))).await);
    }
    pages
}

/// The one page that has the figures, given the ledger of all.
pub fn joined(pages: &[Value]) -> Value {
    let figures: Vec<_> = pages.iter().filter(|page| page.get("opening").is_some()).collect();
    assert_eq!(figures.len(), 1);
    let ledger: Vec<_> = pages.iter().filter_map(|page| page.get("ledger")).flat_map(list).collect();
    let mut statement = with(figures[0].clone(), json!({ "ledger": ledger }));
    statement.as_object_mut().unwrap().retain(|key, _| key != "nextCursor" && key != "summary");
    statement
}

pub async fn whole(rig: &Rig, wallet: Address, from: &str, to: &str) -> Value {
    joined(&pages(rig, json!({ "wallet": wallet, "from": from, "to": to, "limit": 100 })).await)
}
