//! The requests under way, so that a cancellation can find the one it names.

use std::sync::Mutex;

use alloy_primitives::{B256, keccak256};
use serde_json::Value;

use crate::Cancellation;
use crate::memory::lock;

#[derive(Debug, Default)]
pub(crate) struct RunningCalls(Mutex<Vec<Call>>);

#[derive(Debug)]
struct Call {
    /// Ids are unique only within one client, which is known by the hash of its credential.
    client: B256,
    id: Value,
    cancellation: Cancellation,
}

/// A request's place among those under way, which it leaves when this is dropped.
pub(super) struct Running<'a> {
    calls: &'a RunningCalls,
    pub(super) cancellation: Cancellation,
}

impl RunningCalls {
    pub(super) fn start(&self, client: &str, id: &Value) -> Running<'_> {
        let cancellation = Cancellation::default();
        lock(&self.0).push(Call { client: keccak256(client), id: id.clone(), cancellation: cancellation.clone() });
        Running { calls: self, cancellation }
    }

    pub(super) fn cancel(&self, client: &str, id: &Value) {
        let client = keccak256(client);
        for call in lock(&self.0).iter().filter(|call| call.client == client && call.id == *id) {
            call.cancellation.cancel();
        }
    }
}

impl Drop for Running<'_> {
    fn drop(&mut self) {
        lock(&self.calls.0).retain(|call| !call.cancellation.is_same(&self.cancellation));
    }
}
