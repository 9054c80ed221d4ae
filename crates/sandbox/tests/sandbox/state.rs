//! The state file.

use std::path::Path;

use hashpower_core::{Market, Price, Quantity, Revert, Usdc};
use hashpower_sandbox::{Options, Origin, Sandbox};
use serde_json::json;

use crate::rpc::{signed, signer, transaction};
use crate::support::{ALICE, BOB, FRONT, THOUSAND_DOLLARS, data, genesis, order, rpc};

const SAMPLE: &str = include_str!("../samples/state-1.jsonl");

fn saved(path: &Path) -> Options {
    Options { origin: Origin::Genesis(genesis().into()), state: Some(path.into()), ..Options::default() }
}

fn start_from(text: &str) -> (Result<Sandbox, hashpower_sandbox::Error>, tempfile::NamedTempFile) {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    (Sandbox::start(saved(file.path())), file)
}

#[tokio::test]
async fn the_seeded_market_resumes_as_the_same_chain() {
    let folder = tempfile::tempdir().unwrap();
    let options = Options { state: Some(folder.path().join("state")), frozen: true, ..Options::default() };
    let sandbox = Sandbox::start(options.clone()).unwrap();
    sandbox.deposit(signer().address(), THOUSAND_DOLLARS).unwrap();
    let purchase = signed(transaction(0, &order(Market::Perps, 38_000_000, 5_000_000)));
    let hash = rpc(&sandbox, "eth_sendRawTransaction", purchase).await;
    sandbox.pause_feed(true).unwrap();
    sandbox.advance(3 * 3_600).unwrap();
    let observe = async |sandbox: &Sandbox| {
        let chain = json!([
            rpc(sandbox, "eth_getTransactionReceipt", json!([hash])).await,
            rpc(sandbox, "eth_getBlockByNumber", json!(["latest", true])).await,
            rpc(sandbox, "eth_getBalance", json!([signer().address()])).await,
            data(sandbox, "perps", "{ trades(orderBy: timestamp, orderDirection: desc) { id } }").await,
        ]);
        (chain, sandbox.exchange().unwrap())
    };
    let before = observe(&sandbox).await;
    assert_eq!(before.1.index(), Err(Revert::OracleStale));
    assert!(Sandbox::start(options.clone()).unwrap_err().to_string().contains("another sandbox"));
    drop(sandbox);
    assert!(observe(&Sandbox::start(options).unwrap()).await == before);
}

#[test]
fn the_stored_sample_opens_however_an_editor_saved_it() {
    for text in
        [SAMPLE, SAMPLE.trim_end(), &format!("{SAMPLE}[\0\0"), &format!("\u{feff}{}\r\n", SAMPLE.replace('\n', "\r\n"))]
    {
        let (sandbox, file) = start_from(text);
        sandbox.unwrap().deposit(BOB, Usdc::new(5)).unwrap();
        let exchange = Sandbox::start(saved(file.path())).unwrap().exchange().unwrap();
        assert_eq!(exchange.index(), Ok(Price::new(39_000_000)));
        assert_eq!(exchange.account(ALICE).position(FRONT).quantity, Quantity::new(-4));
        assert_eq!(exchange.account(signer().address()).balance, Usdc::new(999_849_200));
        assert_eq!(exchange.account(BOB).balance, Usdc::new(5));
    }
}

#[test]
fn a_write_torn_anywhere_loses_only_itself() {
    let (sandbox, file) = start_from("");
    let sandbox = sandbox.unwrap();
    sandbox.deposit(ALICE, THOUSAND_DOLLARS).unwrap();
    sandbox.act(ALICE, &order(FRONT, 37_000_000, 1)).unwrap();
    sandbox.advance(60).unwrap();
    let current = std::fs::read_to_string(&file).unwrap();
    for (text, is_rewritten) in [(current.as_str(), false), (SAMPLE, true)] {
        for length in (text.find('\n').unwrap()..text.len()).step_by(97) {
            let torn = text.get(..length).unwrap();
            let (sandbox, file) = start_from(torn);
            sandbox.unwrap().deposit(BOB, Usdc::new(5)).unwrap();
            let whole_lines = torn.rsplit_once('\n').unwrap_or_default().0;
            assert!(is_rewritten || std::fs::read_to_string(&file).unwrap().starts_with(whole_lines));
            let resumed = Sandbox::start(saved(file.path())).unwrap();
            assert_eq!(resumed.exchange().unwrap().account(BOB).balance, Usdc::new(5));
        }
    }
}

#[test]
fn a_file_cut_inside_its_checkpoint_is_refused_and_left_as_it_is() {
    let checkpoint = include_str!("../samples/checkpoint-1.jsonl").trim_end();
    for length in [1, 30, 500, 800, checkpoint.len() / 2, checkpoint.len() - 1] {
        for padding in ["", "\0\0\0"] {
            let cut = format!("{}{padding}", checkpoint.get(..length).unwrap());
            let (sandbox, file) = start_from(&cut);
            let message = sandbox.unwrap_err().to_string();
            assert!(message.contains("name a new file") || message.contains("Name a new file"), "{message}");
            assert_eq!(std::fs::read_to_string(&file).unwrap(), cut);
        }
    }
}

#[test]
fn a_genesis_with_its_hashprice_in_dollars_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let text = serde_json::to_string(&genesis()).unwrap();
    for (dollars, reason) in [("37", "$0.00000037 is outside"), ("37.66", "8 decimals")] {
        let file = folder.path().join("genesis.json");
        std::fs::write(&file, text.replace("3766413350", dollars)).unwrap();
        let message = hashpower_sandbox::Genesis::read(&file).unwrap_err().to_string();
        assert!(message.contains(reason), "{message}");
    }
}

#[test]
fn a_file_that_cannot_be_resumed_is_explained_and_left_alone() {
    for (text, reason) in [
        ("my notes".to_owned(), "not a sandbox state file"),
        ("{\"hashpowerSandboxState\":4,\"other\":[]}\n".to_owned(), "needs a newer sandbox"),
        (SAMPLE.replace('\n', "\r"), "line 1 cannot be resumed: trailing characters"),
        (SAMPLE.replacen("\n[", "\n?", 1), "line 2 cannot be resumed"),
        (SAMPLE.replacen("\"logs\":1", "\"logs\":null", 1), "came out differently"),
        (SAMPLE.replacen("3766413350", "3766413351", 1), "holds another market"),
    ] {
        let (sandbox, file) = start_from(&text);
        let message = sandbox.unwrap_err().to_string();
        assert!(message.contains(reason), "{message}");
        assert_eq!(std::fs::read_to_string(&file).unwrap(), text);
    }
}
