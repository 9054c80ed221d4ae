//! Every trader of every recorded run, over stretches that end in the thick of it.

use std::collections::BTreeSet;

use hashpower_core::Timestamp;
use hashpower_core::statement::Period;
use hashpower_mcp::read::statement::StatementRequest;
use hashpower_mcp::tools::statement::{Format, StatementReport};
use hashpower_sandbox::trace::Trace;
use hashpower_sandbox::{Options, Origin, Sandbox, Version};

use super::truth::Truth;
use crate::support::Rig;
use crate::world::list;

const STRETCHES: usize = 3;

async fn check_trace(name: &str, version: Version) {
    let trace = Trace::read(format!("{}/tests/traces/{name}.jsonl.gz", env!("CARGO_MANIFEST_DIR"))).unwrap();
    let origin = Origin::Genesis(Box::new(trace.genesis.clone()));
    let rig = Rig::on(Sandbox::start(Options { origin, version, ..Options::default() }).unwrap());
    let starts = trace.steps.chunks(trace.steps.len().div_ceil(STRETCHES)).map(|stretch| stretch[0].time);
    let edges = Vec::from_iter(BTreeSet::from_iter(starts.skip(1).chain([trace.genesis.time])));
    let mut truth = Truth::default();
    truth.edges.insert(trace.genesis.time, rig.sandbox.exchange().unwrap());
    for step in trace.steps.iter().filter(|step| step.error.is_none()) {
        truth.move_to(&rig, step.time, &edges);
        truth.note(step.time, rig.sandbox.send(step.from, step.to, step.data.clone()).unwrap().events);
    }

    let mut entries = 0;
    let edges = Vec::from_iter(truth.edges.keys().copied().map(Timestamp::new));
    for wallet in BTreeSet::from_iter(trace.steps.iter().map(|step| step.from)) {
        for (at, start) in edges.iter().enumerate() {
            let period = Some(Period { start: *start, end: edges.get(at + 1).copied() });
            let page = StatementRequest { wallet, hyperliquid: None, period, limit: usize::MAX, cursor: None }
                .read(&rig.context())
                .await;
            let statement = serde_json::json!(StatementReport::new(wallet, page.unwrap(), Format::Json).unwrap());
            truth.check(&rig, wallet, &statement);
            entries += list(&statement["ledger"]).len();
        }
    }
    assert!(entries > 0);
}

include!("../../traces/each.rs");
