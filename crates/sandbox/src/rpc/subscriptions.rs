//! `eth_subscribe` and `eth_unsubscribe`, and what one socket's subscriptions are owed.

use std::collections::{BTreeMap, VecDeque};

use alloy_primitives::B128;
use alloy_rpc_types_eth::{Filter, Log};
use serde::Serialize;
use serde_json::{Value, json};

use super::answer::{Answer, Failure, result};
use super::objects;
use super::params::Params;
use crate::Error;
use crate::chain::{BlockHashes, View};

const MAX_SUBSCRIPTIONS: usize = 100;

#[derive(Debug, Default)]
pub(crate) struct Subscriptions(BTreeMap<B128, Subscription>);

#[derive(Debug)]
struct Subscription {
    subject: Subject,
    /// The last block that it has been told of, and the chain's reorgs at that time.
    told_until: u64,
    hashes: BlockHashes,
}

#[derive(Debug)]
enum Subject {
    NewHeads,
    Logs {
        filter: Box<Filter>,
        /// Those that a reorg could still take back, oldest first.
        pushed: VecDeque<Log>,
    },
}

impl Subscriptions {
    pub(super) fn add(&mut self, view: View<'_>, params: Params<'_>) -> Answer {
        let subject = match params.get::<&str>(0)? {
            "newHeads" => Subject::NewHeads,
            "logs" => {
                let filter = params.get::<Option<Box<Filter>>>(1)?.unwrap_or_default();
                Subject::Logs { filter, pushed: VecDeque::new() }
            }
            _ => return Err(Failure::new(-32601, "no such subscription in the eth namespace: use logs or newHeads")),
        };
        if self.0.len() == MAX_SUBSCRIPTIONS {
            return Err(Error::refused(format!("a socket can hold {MAX_SUBSCRIPTIONS} subscriptions")).into());
        }
        let id = B128::from(fastrand::u128(..));
        self.0.insert(id, Subscription { subject, told_until: view.head, hashes: view.chain.hashes.clone() });
        result(id)
    }

    pub(super) fn remove(&mut self, params: Params<'_>) -> Answer {
        let removed = params.get::<&str>(0)?.parse::<B128>().ok().and_then(|id| self.0.remove(&id));
        removed.map_or_else(|| Err(Error::refused("subscription not found").into()), |_| result(true))
    }

    pub(crate) fn clear(&mut self) {
        self.0.clear();
    }

    /// The notifications for all that has happened since the last call.
    pub(crate) fn catch_up(&mut self, view: View<'_>) -> Vec<Value> {
        let mut notifications = Vec::new();
        for (id, subscription) in &mut self.0 {
            notifications.extend(subscription.catch_up(view).into_iter().map(|result| {
                json!({ "jsonrpc": "2.0", "method": "eth_subscription", "params": { "subscription": id, "result": result } })
            }));
        }
        notifications
    }
}

impl Subscription {
    fn catch_up(&mut self, view: View<'_>) -> Vec<Value> {
        let chain = view.chain;
        let standing = chain.hashes.last_shared_with(&self.hashes).unwrap_or(u64::MAX).min(self.told_until);
        self.hashes = chain.hashes.clone();
        self.told_until = view.head.max(standing);
        match &mut self.subject {
            Subject::NewHeads => {
                to_values((standing + 1..=view.head).map(|number| objects::block(chain, number, false).header))
            }
            Subject::Logs { filter, pushed } => {
                let orphans = pushed.split_off(pushed.partition_point(|log| log.block_number <= Some(standing)));
                let removed = orphans.into_iter().map(|log| Log { removed: true, ..log });
                let mined = view.mined_in(standing + 1, view.head).iter().flat_map(|mined| objects::logs(chain, mined));
                let added: Vec<_> = mined.filter(|log| filter.matches(&log.inner)).collect();
                pushed.extend(added.iter().cloned());
                pushed.retain(|log| log.block_number > Some(chain.oldest_state()));
                to_values(removed.chain(added))
            }
        }
    }
}

fn to_values(results: impl Iterator<Item = impl Serialize>) -> Vec<Value> {
    results.map(|result| json!(result)).collect()
}
