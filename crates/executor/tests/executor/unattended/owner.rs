//! An owner who keeps the policy that `init` wrote, and approves in a terminal.

use std::sync::Arc;

use hashpower_core::{Market, Quantity};
use hashpower_sandbox::Sandbox;
use serde_json::{Value, json};

use super::audit::{Marks, audit_day};
use super::troubles::Trouble;
use crate::rig::*;

/// Often enough for a quick run, and seldom enough for three watchers to share a slow machine.
const READING_MS: u64 = 300;
const MIN_LIQUIDATION_DISTANCE_BPS: u64 = 2_000;

pub struct Owner {
    pub desk: Desk,
    /// The status of each operation, as it was last told.
    pub statuses: Vec<String>,
    /// The first operation and the first nonce that have not been audited.
    unaudited_operation: usize,
    unaudited_nonce: u64,
    nodes: [String; 2],
    client: Client,
    watcher: Option<Process>,
}

impl Owner {
    pub fn on(sandbox: &Arc<Sandbox>, name: &str) -> Self {
        let nodes = ["first", "second"].map(|rank| format!("{name}-{rank}"));
        let desk = Desk::on(Arc::clone(sandbox)).through(&[&nodes[0], &nodes[1]]);
        desk.set("confirm", "\"ask\"");
        let client = desk.client();
        let watcher = Some(desk.spawn_watcher_every(READING_MS));
        Self { desk, statuses: Vec::new(), unaudited_operation: 0, unaudited_nonce: 0, nodes, client, watcher }
    }

    pub fn renew_policy(&self) {
        self.desk.set("expires", &utc(self.desk.sandbox.exchange().unwrap().now.get().max(now()) + 30 * DAY));
    }

    pub fn suffer(&self, troubles: &[Trouble]) {
        for (node, faults) in self.nodes.iter().zip(Trouble::faults(troubles)) {
            self.desk.set_faults(node, faults);
        }
    }

    pub fn restart_watcher(&mut self) {
        self.watcher = None;
        self.watcher = Some(self.desk.spawn_watcher_every(READING_MS));
    }

    /// Calls a tool, and returns the request's id if it now awaits approval.
    pub fn ask(&mut self, tool: &str, arguments: Value) -> Option<String> {
        let id = self.statuses.len().to_string();
        let status = match self.client.call(tool, with(arguments, "requestId", &*id)) {
            Ok(result) => result["status"].clone(),
            Err(error) => error["code"].clone(),
        };
        self.statuses.push(status.as_str().unwrap().to_owned());
        (status == "awaiting_approval").then_some(id)
    }

    /// Calls a tool and approves it. Returns the result if it says that it is done, having held that against the chain.
    pub fn perform(&mut self, tool: &str, arguments: Value) -> Option<Value> {
        if let Some(id) = self.ask(tool, arguments) {
            let _ = self.desk.run(&["approve", &id]);
        }
        let result = self.check_operation(self.statuses.len() - 1)?;
        if matches!(tool, "place_order" | "execute_hedge" | "withdraw") {
            assert!(self.desk.distance() >= MIN_LIQUIDATION_DISTANCE_BPS, "{result}");
        }
        Some(result)
    }

    /// Holds the day's operations and receipts to the chain and the limits. Returns how many receipts there were.
    pub fn audit(&mut self, marks: &Marks) -> usize {
        // A reorg may have undone what was done.
        (self.unaudited_operation..self.statuses.len()).for_each(|index| drop(self.check_operation(index)));
        self.unaudited_operation = self.statuses.len();
        let count = audit_day(&self.desk, self.unaudited_nonce, marks);
        self.unaudited_nonce += count as u64;
        count
    }

    /// Returns the operation if it says that it is done, which the chain must then agree with.
    fn check_operation(&mut self, index: usize) -> Option<Value> {
        let operation = self.client.call("get_operation", json!({ "requestId": index.to_string() })).ok()?;
        self.statuses[index] = operation["status"].as_str().unwrap().to_owned();
        if operation["status"] != "confirmed" {
            return None;
        }
        let last = operation["transactions"].as_array().unwrap().last();
        if let Some(transaction) = last {
            let receipt = rpc(self.desk.sandbox.url(), "eth_getTransactionReceipt", json!([transaction["hash"]]));
            assert_eq!(receipt["status"], "0x1", "the chain disagrees with {operation}");
        }
        Some(operation)
    }

    pub fn held(&self, market: Market) -> Quantity {
        self.desk.account().position(market).quantity
    }

    pub fn count(&self, kind: &str) -> usize {
        self.desk.events(kind).len()
    }

    /// Whether a condition has been reported and not yet cleared.
    pub fn is_alerted(&self, kind: &str) -> bool {
        self.is_latest(kind, &[&format!("{kind}_cleared")])
    }

    /// Whether the present trigger, and not an earlier one, has been reported as unable to close.
    pub fn is_trigger_blocked(&self) -> bool {
        self.is_latest("trigger_blocked", &["trigger_fired", "trigger_completed", "trigger_ended", "trigger_rearmed"])
    }

    /// Whether there is an event of this kind with none of `others` after it.
    fn is_latest(&self, kind: &str, others: &[&str]) -> bool {
        let mut kinds = self.desk.journal().events().into_iter().map(|event| event.kind);
        kinds.rfind(|each| each == kind || others.contains(&each.as_str())).is_some_and(|latest| latest == kind)
    }
}

/// The signed size that a result says was traded.
pub fn traded(result: &Value) -> i128 {
    let fills = result["fills"].as_array().unwrap();
    fills.iter().map(|fill| fill["quantity"].as_str().unwrap().parse::<i128>().unwrap()).sum()
}
