//! Before every recorded `createOrder`, the preview must give the contracts' verdict and figures.

use alloy_sol_types::SolCall;
use hashpower_core::abi::{IEngine, IVault};
use hashpower_core::{Action, Contracts, Timestamp};
use hashpower_sandbox::trace::{Step, Trace};
use hashpower_sandbox::{Options, Origin, Sandbox, Version};

use crate::support::Rig;
use crate::world::{order_arguments, standing};

fn recorded<C: SolCall>(step: &Step, to: alloy_primitives::Address, call: &C) -> Option<C::Return> {
    let view = step.views.iter().find(|view| view.to == to && view.data == call.abi_encode())?;
    Some(C::abi_decode_returns(view.returns.as_ref()?).unwrap())
}

async fn check_trace(name: &str, version: Version) {
    let trace = Trace::read(format!("{}/tests/traces/{name}.jsonl.gz", env!("CARGO_MANIFEST_DIR"))).unwrap();
    let origin = Origin::Genesis(Box::new(trace.genesis.clone()));
    let rig = Rig::on(Sandbox::start(Options { origin, version, ..Options::default() }).unwrap());
    let contracts = Contracts::TESTNET;
    let mut figures_compared = 0;
    for step in &trace.steps {
        rig.sandbox.mine_at(Timestamp::new(step.time)).unwrap();
        if let Some(Action::Place(intent)) = Action::decode(&contracts, step.to, &step.data) {
            let at = format!("line {}: {}", step.line, step.call);
            match rig.try_call("preview_order", order_arguments(step.from, &intent)).await {
                Err(error) => assert!(error.code == "invalid_argument" && step.error.is_some(), "{at}: {error}"),
                Ok(preview) => {
                    assert_eq!(preview["revert"].as_str(), step.error.as_deref(), "{at}: {preview}");
                    assert_eq!(preview["willSucceed"], step.error.is_none(), "{at}");
                    assert_eq!(preview["exact"], true, "{at}: {preview}");
                    if step.error.is_none() {
                        let balance = recorded(step, contracts.vault, &IVault::balanceOfCall { account: step.from });
                        let margins = IEngine::computePortfolioMarginsCall { user: step.from };
                        let margins = recorded(step, contracts.engine, &margins).unwrap();
                        let expected = [balance.unwrap(), margins.im, margins.mm].map(|word| word.to::<i128>());
                        assert_eq!(standing(&preview["after"]), expected, "{at}: {preview}");
                        assert_eq!(preview["transaction"]["data"], step.data.to_string(), "{at}");
                        figures_compared += 1;
                    }
                }
            }
        }
        if step.error.is_none() {
            rig.sandbox.send(step.from, step.to, step.data.clone()).unwrap();
        }
    }
    assert!(figures_compared > 0);
}

include!("../traces/each.rs");
