//! Reads never go back in time.

use std::sync::{Arc, Mutex};

use alloy_primitives::{B256, U64};
use hashpower_mcp::{Host, Network, ToolResult, UpstreamFailure};
use serde_json::json;

use crate::client::rig_with;
use crate::support::{Fault, Rig};

const NOON: u64 = 1_800_000_000;

#[derive(Clone, Copy)]
struct Block {
    number: u64,
    time: u64,
    fork: u8,
}

fn block(number: u64) -> Block {
    Block { number, time: NOON, fork: 1 }
}

fn hash(number: u64, fork: u8) -> B256 {
    B256::left_padding_from(&[&[fork][..], &number.to_be_bytes()].concat())
}

/// The times from which one node serves each of its blocks.
type Timeline = Vec<(u64, Block)>;

/// Nodes that answer from whichever block the test last gave each.
struct Nodes {
    rig: Rig,
    heads: Arc<Mutex<Vec<Timeline>>>,
}

impl Nodes {
    fn new(network: Network, heads: &[Block]) -> Self {
        let urls: Vec<_> = (0..heads.len()).map(|node| format!("http://127.0.0.1:1/{node}")).collect();
        let rig = rig_with(&[("HASHPOWER_ENV", network.env()), ("HASHPOWER_RPC_URL", &urls.join(","))]);
        rig.host.set_time(NOON);
        let heads = Arc::new(Mutex::new(heads.iter().map(|head| vec![(0, *head)]).collect::<Vec<_>>()));
        let served = Arc::clone(&heads);
        rig.host.intercept(move |seen| {
            let node = urls.iter().position(|url| *url == seen.url).unwrap();
            let (_, head) = *served.lock().unwrap()[node].iter().rfind(|(from_ms, _)| *from_ms <= seen.at_ms).unwrap();
            Some(Fault::rpc_result(match seen.body["method"].as_str().unwrap() {
                "eth_chainId" => json!(U64::from(network.chain_id())),
                _ => json!({
                    "number": U64::from(head.number),
                    "timestamp": U64::from(head.time),
                    "parentHash": hash(head.number - 1, head.fork),
                }),
            }))
        });
        Self { rig, heads }
    }

    fn set(&self, node: usize, head: Block) {
        self.set_after(0, node, head);
    }

    fn set_after(&self, ms: u64, node: usize, head: Block) {
        self.heads.lock().unwrap()[node].push((self.rig.host.now_ms() + ms, head));
    }

    async fn try_read(&self) -> ToolResult<u64> {
        Ok(self.rig.context().latest_block().await?.number)
    }

    async fn read(&self) -> u64 {
        self.try_read().await.unwrap()
    }

    async fn assert_behind(&self) {
        let error = self.try_read().await.unwrap_err();
        assert!(error.upstream() == Some(&UpstreamFailure::Behind) && error.retryable, "{error}");
    }

    /// The nodes that were asked for their head since this was last called.
    fn take_asked(&self) -> String {
        let requests = self.rig.host.take_requests();
        let reads = requests.iter().filter(|seen| seen.body["method"] != "eth_chainId");
        reads.map(|seen| seen.url.chars().last().unwrap()).collect()
    }
}

#[tokio::test]
async fn a_node_that_is_late_for_two_seconds_is_waited_for() {
    let nodes = Nodes::new(Network::Sandbox, &[block(100)]);
    nodes.read().await;
    nodes.set(0, block(99));
    nodes.set_after(2_000, 0, block(100));
    assert_eq!(nodes.read().await, 100);
}

#[tokio::test]
async fn lag_is_never_taken_for_a_reorg_however_long_it_lasts() {
    let nodes = Nodes::new(Network::Sandbox, &[block(99)]);
    nodes.read().await;
    nodes.set(0, block(100));
    nodes.read().await;
    for late in [99, 60] {
        nodes.set(0, block(late));
        nodes.assert_behind().await;
        nodes.rig.host.advance_ms(3_600_000);
        nodes.assert_behind().await;
    }
}

#[tokio::test]
async fn the_next_url_answers_for_one_that_is_below_the_floor() {
    let nodes = Nodes::new(Network::Mainnet, &[block(99), block(100)]);
    nodes.rig.app.raise_floor(100, hash(100, 1));
    assert_eq!(nodes.read().await, 100);
    assert_eq!(nodes.rig.host.now_ms(), NOON * 1_000, "without waiting");
}

#[tokio::test]
async fn a_frozen_url_gives_way_within_seconds() {
    let nodes = Nodes::new(Network::Sandbox, &[block(100), block(100), block(105)]);
    assert_eq!(nodes.read().await, 100);
    nodes.rig.host.advance_ms(2_000);
    assert_eq!(nodes.read().await, 105);
    assert_eq!(nodes.take_asked(), "0012");
    nodes.rig.host.advance_ms(10_000);
    assert_eq!(nodes.read().await, 105, "the frozen URL is tried again, but not believed");
}

#[tokio::test]
async fn an_old_first_answer_on_a_live_network_is_checked_at_once() {
    let frozen = Block { time: NOON - 60, ..block(700) };
    let nodes = Nodes::new(Network::Mainnet, &[frozen, block(1_000)]);
    assert_eq!(nodes.read().await, 1_000);
}

#[tokio::test]
async fn an_idle_chain_is_not_frozen_and_a_moving_one_is_not_checked() {
    let nodes = Nodes::new(Network::Sandbox, &[block(100), block(100)]);
    for _ in 0..5 {
        let cx = nodes.rig.context();
        assert_eq!(cx.latest_block().await.unwrap().number, 100);
        assert!(!cx.used_fallback_rpc());
        nodes.rig.host.advance_ms(1_000);
    }
    assert_eq!(nodes.take_asked(), "0001001");
    for number in 101..104 {
        nodes.set(0, block(number));
        nodes.read().await;
        nodes.rig.host.advance_ms(5_000);
    }
    assert_eq!(nodes.take_asked(), "000");
}

#[tokio::test]
async fn a_new_hash_at_a_known_height_lowers_the_head_and_the_old_fork_cannot_lower_it_again() {
    let nodes = Nodes::new(Network::Sandbox, &[block(98)]);
    nodes.read().await;
    nodes.rig.app.raise_floor(100, hash(100, 1));
    nodes.set(0, Block { fork: 2, ..block(98) });
    assert_eq!(nodes.read().await, 98);
    nodes.rig.app.raise_floor(100, hash(100, 1));
    assert_eq!(nodes.rig.app.newest_block(), Some(98), "an orphaned block is no floor");

    nodes.set(0, Block { fork: 2, ..block(99) });
    nodes.read().await;
    nodes.set(0, block(98));
    nodes.assert_behind().await;
}

#[tokio::test]
async fn a_lower_block_that_was_mined_later_lowers_the_head() {
    let nodes = Nodes::new(Network::Sandbox, &[block(100)]);
    nodes.read().await;
    nodes.set(0, Block { time: NOON + 1, fork: 2, number: 90 });
    assert_eq!(nodes.read().await, 90);
}

#[tokio::test]
async fn a_caller_with_proof_can_lower_the_head() {
    let nodes = Nodes::new(Network::Sandbox, &[block(99)]);
    nodes.rig.app.raise_floor(100, hash(100, 1));
    nodes.assert_behind().await;
    nodes.rig.app.rewind_to(99);
    assert_eq!(nodes.read().await, 99);
}

#[tokio::test]
async fn a_huge_block_number_does_not_poison_the_instance() {
    let lies = [block(u64::MAX), block(1_000_000)];
    let far_future = Block { time: NOON + 1_000_000, ..block(1_000_000) };
    let cases = lies.map(|lie| (Network::Sandbox, lie)).into_iter().chain([(Network::Mainnet, far_future)]);
    for (network, lie) in cases {
        // Told to an instance that knows better, it is passed over.
        let nodes = Nodes::new(network, &[block(100), block(100)]);
        nodes.read().await;
        nodes.set(0, lie);
        assert_eq!(nodes.read().await, 100);

        // Told first, it lasts until the next honest answer, and the floor outlasts it.
        let nodes = Nodes::new(network, &[lie]);
        nodes.rig.app.raise_floor(100, hash(100, 1));
        nodes.read().await;
        nodes.set(0, block(99));
        nodes.assert_behind().await;
        nodes.set(0, block(100));
        assert_eq!(nodes.read().await, 100);
    }
}

#[tokio::test]
async fn a_chain_that_really_leapt_is_believed_on_the_second_try() {
    let nodes = Nodes::new(Network::Sandbox, &[block(100)]);
    nodes.read().await;
    nodes.set(0, block(1_000_000));
    assert_eq!(nodes.read().await, 1_000_000);
}
