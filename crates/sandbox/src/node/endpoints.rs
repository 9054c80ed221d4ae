//! The URLs onto the chain, each with its own faults and its own count of requests.

use std::collections::{BTreeMap, VecDeque};
use std::time::{Duration, Instant};

use crate::chain::{Chain, Delay};
use crate::{Error, Faults, SocketFault, SubgraphFaults, Traffic};

pub(crate) const SUBGRAPH_NAMES: [&str; 5] = ["oracles", "perps", "futures", "vault", "points"];
const MAX_NODES: usize = 64;
const MAX_NAME_LENGTH: usize = 32;
const MAX_STALL_SECONDS: u64 = 3_600;
/// Further methods are counted in the total alone.
const MAX_METHODS_COUNTED: usize = 100;
const MAX_METHOD_LENGTH: usize = 64;

#[derive(Debug, Default)]
pub(crate) struct Endpoints {
    nodes: BTreeMap<String, Endpoint>,
    subgraphs: BTreeMap<&'static str, SubgraphHealth>,
}

#[derive(Debug, Default)]
pub(crate) struct Endpoint {
    pub faults: Faults,
    pub delay: Delay,
    pub traffic: Traffic,
    /// How often its open sockets have been cut.
    pub socket_cuts: u64,
    /// When each call of the last second was let through, while there is a rate limit.
    recent_calls: VecDeque<Instant>,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct SubgraphHealth {
    pub is_down: bool,
    pub delay: Delay,
}

/// Why a node turns a whole request away.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Denial {
    Down,
    OutOfQuota,
    OverRate,
}

impl Endpoints {
    /// A node begins, healthy, when it is first named.
    pub(crate) fn node(&mut self, name: &str) -> Result<&mut Endpoint, Error> {
        let is_plain = |letter: char| letter.is_ascii_alphanumeric() || matches!(letter, '-' | '_');
        if !(1..=MAX_NAME_LENGTH).contains(&name.len()) || !name.chars().all(is_plain) {
            return Err(Error::refused(format!("a node's name is 1 to {MAX_NAME_LENGTH} letters, digits, - or _")));
        }
        if self.nodes.len() >= MAX_NODES && !self.nodes.contains_key(name) {
            return Err(Error::refused(format!("there are {MAX_NODES} nodes already. Use one of their names")));
        }
        Ok(self.nodes.entry(name.to_owned()).or_default())
    }

    pub(crate) fn set_faults(&mut self, name: &str, faults: Faults, chain: &Chain) -> Result<(), Error> {
        if faults.log_stall_seconds > MAX_STALL_SECONDS {
            return Err(Error::refused(format!("logs can stall for at most {MAX_STALL_SECONDS} seconds")));
        }
        let delay = Delay::new(faults.lag, chain)?;
        let node = self.node(name)?;
        node.faults = faults;
        node.delay = delay;
        node.socket_cuts += u64::from(faults.refuses_sockets() || faults.socket == Some(SocketFault::Dropped));
        Ok(())
    }

    pub(crate) fn subgraph(&self, name: &str) -> SubgraphHealth {
        self.subgraphs.get(name).cloned().unwrap_or_default()
    }

    /// Of every subgraph, unless one is named.
    pub(crate) fn set_subgraph_faults(
        &mut self,
        name: Option<&str>,
        faults: SubgraphFaults,
        chain: &Chain,
    ) -> Result<(), Error> {
        if let Some(unknown) = name.filter(|name| !SUBGRAPH_NAMES.contains(name)) {
            return Err(Error::refused(format!("no subgraph is named {unknown}: use {}", SUBGRAPH_NAMES.join(", "))));
        }
        let health = SubgraphHealth { is_down: faults.down, delay: Delay::new(faults.lag, chain)? };
        let chosen = SUBGRAPH_NAMES.into_iter().filter(|known| name.is_none_or(|name| name == *known));
        self.subgraphs.extend(chosen.map(|known| (known, health.clone())));
        Ok(())
    }
}

impl Endpoint {
    /// Counts one request, which calls `methods`, and says whether the node serves it.
    pub(crate) fn admit(&mut self, methods: &[&str], now: Instant) -> Result<(), Denial> {
        if methods.is_empty() {
            return Ok(());
        }
        self.count(methods);
        let verdict = match self.faults {
            Faults { down: true, .. } => Err(Denial::Down),
            Faults { out_of_quota: true, .. } => Err(Denial::OutOfQuota),
            Faults { rate_limit: Some(limit), .. } => self.take_from_rate(methods.len(), limit, now),
            _ => Ok(()),
        };
        verdict.inspect_err(|_| self.traffic.refused += methods.len() as u64)
    }

    fn count(&mut self, methods: &[&str]) {
        self.traffic.requests += 1;
        self.traffic.calls += methods.len() as u64;
        let counts = &mut self.traffic.methods;
        for method in methods.iter().filter(|method| method.len() <= MAX_METHOD_LENGTH) {
            if counts.len() < MAX_METHODS_COUNTED || counts.contains_key(*method) {
                *counts.entry((*method).to_owned()).or_default() += 1;
            }
        }
    }

    fn take_from_rate(&mut self, calls: usize, limit: u32, now: Instant) -> Result<(), Denial> {
        self.recent_calls.retain(|called| now.duration_since(*called) < Duration::from_secs(1));
        if self.recent_calls.len() + calls > limit as usize {
            return Err(Denial::OverRate);
        }
        self.recent_calls.extend(std::iter::repeat_n(now, calls));
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_rate_counts_the_calls_served_in_the_last_second() {
        let mut node = Endpoint { faults: Faults { rate_limit: Some(5), ..Faults::default() }, ..Endpoint::default() };
        let start = Instant::now();
        let mut admits =
            |calls, after_ms| node.admit(&vec!["eth_call"; calls], start + Duration::from_millis(after_ms)).is_ok();
        let verdicts =
            [admits(3, 0), admits(3, 100), admits(2, 500), admits(1, 999), admits(3, 1_000), admits(1, 1_400)];
        assert_eq!(verdicts, [true, false, true, false, true, false]);
    }
}
