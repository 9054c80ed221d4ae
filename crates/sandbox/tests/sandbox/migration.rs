//! State files that earlier releases wrote, beside the answers that those releases gave.

use std::path::Path;

use flate2::read::GzDecoder;
use hashpower_core::{INSURANCE_FUND, Market, Price, Usdc};
use hashpower_sandbox::{Genesis, Options, Origin, Reorg, Sandbox, Version};
use serde_json::Value;

use crate::support::{ALICE, BOB, genesis, order, rpc};

/// Each has signed transactions with the gas limits of its day, one that ran out of gas, an order over the price
/// cap, a liquidation, gains above the insurance fund and a settlement.
const SAMPLES: [(&str, Version); 3] =
    [("state-1-contracts-6.5", Version::V6_5), ("state-1-contracts-6.7", Version::V6_7), ("state-2", Version::V6_19)];

fn sample(name: &str) -> String {
    std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/samples").join(name)).unwrap()
}

fn copy_of(name: &str, version: Version, folder: &Path) -> Options {
    let path = folder.join(name);
    std::fs::write(&path, sample(&format!("{name}.jsonl"))).unwrap();
    let genesis = Genesis { insurance_fund: Usdc::new(100_000_000), ..genesis() };
    Options { origin: Origin::Genesis(genesis.into()), version, state: Some(path), ..Options::default() }
}

#[tokio::test]
async fn a_saved_state_gives_the_balances_receipts_and_hashes_that_it_gave_when_it_was_written() {
    let folder = tempfile::tempdir().unwrap();
    for (name, version) in SAMPLES {
        let options = copy_of(name, version, folder.path());
        for start in ["first", "second"] {
            let sandbox = Sandbox::start(options.clone()).unwrap();
            for line in sample(&format!("{name}.answers.jsonl")).lines() {
                let recorded: Value = serde_json::from_str(line).unwrap();
                let answer = rpc(&sandbox, recorded["method"].as_str().unwrap(), recorded["params"].clone()).await;
                assert_eq!(answer, recorded["result"], "{name}, {start} start: {}", recorded["method"]);
            }
        }
        let rewritten = std::fs::read_to_string(options.state.unwrap()).unwrap();
        assert!(rewritten.starts_with(r#"{"hashpowerSandboxState":3,"#));
    }
}

#[test]
fn an_upgraded_chain_goes_on_under_its_contracts_own_rules() {
    let folder = tempfile::tempdir().unwrap();
    let [(name, version), ..] = SAMPLES;
    let options = copy_of(name, version, folder.path());
    let sandbox = Sandbox::start(options.clone()).unwrap();
    assert!(sandbox.reorg(Reorg { depth: 1, ..Reorg::default() }).is_err());
    // 6.5 has no price cap, which the first release gave it.
    sandbox.act(ALICE, &order(Market::Perps, Price::MAX.get() * 2, -1)).unwrap();
    sandbox.deposit(INSURANCE_FUND, Usdc::new(5)).unwrap();
    let before = sandbox.exchange().unwrap();
    assert_eq!((before.insurance_fund(), before.account(BOB).balance), (Usdc::new(5), Usdc::new(217_000_000)));
    drop(sandbox);
    assert!(Sandbox::start(options).unwrap().exchange().unwrap() == before);
}

#[test]
fn a_file_that_cannot_be_rewritten_stays_in_its_format() {
    let folder = tempfile::tempdir().unwrap();
    let [(name, version), ..] = SAMPLES;
    let options = copy_of(name, version, folder.path());
    std::fs::create_dir(folder.path().join(format!("{name}.tmp"))).unwrap();
    assert!(Sandbox::start(options.clone()).unwrap_err().to_string().contains("cannot rewrite it"));
    assert_eq!(std::fs::read_to_string(options.state.unwrap()).unwrap(), sample(&format!("{name}.jsonl")));
}

#[test]
fn a_saved_thin_market_goes_on_along_the_same_path() {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    std::io::copy(&mut GzDecoder::new(&include_bytes!("../samples/thin-2.jsonl.gz")[..]), &mut file).unwrap();
    let state = Some(file.path().into());
    let options = Options { origin: Origin::Thin { seed: 2 }, frozen: true, state, ..Options::default() };
    let sandbox = Sandbox::start(options).unwrap();
    assert_eq!((sandbox.head().unwrap(), sandbox.exchange().unwrap().oracle.answer), (24_638, 3_808_673_715));
    sandbox.advance(86_400).unwrap();
    assert_eq!(sandbox.exchange().unwrap().oracle.answer, 3_731_861_987);
}
