//! Seeded damage to upstream replies. A tool may fail or mark a gap, but never panics and is well again afterwards.

use std::sync::{Arc, Mutex};

use alloy_primitives::Bytes;
use alloy_sol_types::SolCall;
use hashpower_core::abi::IMulticall3::{Call3, CallResult, aggregate3Call};
use hashpower_mcp::{ToolError, ToolResult};
use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};
use serde_json::{Value, json};

use super::fuzzer::mangle_json;
use super::{Fault, Rig, Seen};

const TRIES: usize = 12;
/// For a tool that has not answered yet.
const MAX_TRIES: usize = 36;

pub type Random = Arc<Mutex<TestRng>>;

/// Cuts ABI data short, or makes one word extreme.
fn mangle_abi(data: &mut Vec<u8>, random: &mut TestRng) {
    let at = random.random_range(0..=data.len());
    let (width, fill) = [(32, 0), (32, 0xff), (16, 0x7f), (8, 0xff), (1, 0xff), (0, 0)][random.random_range(0..6)];
    match data.get_mut(at / 32 * 32..at / 32 * 32 + 32) {
        Some(word) if width > 0 => word[32 - width..].fill(fill),
        _ => data.truncate(at),
    }
}

/// Calls each tool under `damage`, and has `check` compare each answer with the honest one.
///
/// Each tool must answer at least once, or `check` would have checked nothing of it.
pub async fn survive(
    rig: &Rig,
    calls: Vec<(&str, Value)>,
    seed: u8,
    damage: fn(&Seen, Random) -> Option<Fault>,
    check: impl Fn(&str, &Value, &Value),
) {
    let never_answered = survive_or_fail(rig, calls, seed, damage, check).await;
    assert!(never_answered.is_empty(), "{never_answered:?} never answered, so nothing of theirs was checked");
}

/// [`survive`] for damage that leaves some tools no answer to give. Gives their names, for the caller to assert on.
#[must_use]
pub async fn survive_or_fail<'a>(
    rig: &Rig,
    calls: Vec<(&'a str, Value)>,
    seed: u8,
    damage: fn(&Seen, Random) -> Option<Fault>,
    check: impl Fn(&str, &Value, &Value),
) -> Vec<&'a str> {
    let random: Random = Arc::new(Mutex::new(TestRng::from_seed(RngAlgorithm::ChaCha, &[seed; 32])));
    let mut changed = 0;
    let mut never_answered = Vec::new();
    for (tool, arguments) in calls {
        let call = async || {
            let mut answer = rig.try_call(tool, arguments.clone()).await?;
            answer["scannedAt"].take();
            ToolResult::Ok(answer)
        };
        let honest = call().await.unwrap();
        let mut has_answered = false;
        for tries in 1..=MAX_TRIES {
            let random = random.clone();
            rig.host.intercept(move |seen| damage(seen, random.clone()));
            let outcome = call().await;
            match &outcome {
                Ok(answer) => check(tool, &honest, answer),
                Err(error) => assert_ne!(error.code, ToolError::INTERNAL, "{tool}: {error}"),
            }
            has_answered |= outcome.is_ok();
            changed += usize::from(outcome.as_ref() != Ok(&honest));
            if has_answered && tries >= TRIES {
                break;
            }
        }
        rig.host.heal();
        assert_eq!(call().await, Ok(honest), "{tool} remembers the damage");
        never_answered.extend((!has_answered).then_some(tool));
    }
    assert!(changed > TRIES, "the damage reached almost no answer");
    never_answered
}

/// The Multicall's honest answer, after `edit` has seen each inner call with its result.
pub fn edit_views(seen: &Seen, edit: impl Fn(&Call3, &mut CallResult) + Send + Sync + 'static) -> Option<Fault> {
    let data: Bytes = serde_json::from_value(seen.body.pointer("/params/0/data")?.clone()).ok()?;
    let calls = aggregate3Call::abi_decode(&data).ok()?.calls;
    Some(Fault::edit_json(move |reply| {
        let data: Bytes = serde_json::from_value(reply["result"].clone()).unwrap();
        let mut results = aggregate3Call::abi_decode_returns(&data).unwrap();
        calls.iter().zip(&mut results).for_each(|(call, result)| edit(call, result));
        reply["result"] = json!(Bytes::from(aggregate3Call::abi_encode_returns(&results)));
    }))
}

pub fn mangled_subgraphs(seen: &Seen, random: Random) -> Option<Fault> {
    seen.subgraph().map(|_| Fault::edit_json(move |reply| mangle_json(&mut reply["data"], &mut random.lock().unwrap())))
}

/// Damages one view in every `odds`.
pub fn mangled_views(seen: &Seen, random: Random, odds: u32) -> Option<Fault> {
    edit_views(seen, move |_, result| {
        let random = &mut *random.lock().unwrap();
        if random.random_range(0..odds) == 0 {
            let mut data = result.returnData.to_vec();
            mangle_abi(&mut data, random);
            result.returnData = data.into();
            result.success = random.random_range(0..8) > 0;
        }
    })
}
