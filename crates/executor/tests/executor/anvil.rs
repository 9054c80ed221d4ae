//! Nonces, fees, replacement, dropped transactions and reorgs, on a real node.

use std::sync::Arc;
use std::time::Duration;

use alloy_primitives::{Bytes, U256, keccak256};
use alloy_signer_local::PrivateKeySigner;
use hashpower_core::Timestamp;
use hashpower_executor::chain::{GasVerdict, Node};
use hashpower_executor::journal::Journal;
use hashpower_executor::model::{
    Call, Caller, Clock, Lane, Ledger, Operation, Plan, Request, Reserved, Status, Step, TransactionState, WallTime,
    Wei,
};
use hashpower_executor::policy::{Limit, Policy};
use hashpower_executor::sender::{GasLimits, GasOffer, Sender};
use hashpower_mcp::entry::NativeHost;
use hashpower_mcp::{App, Config};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::rig::*;

const LIMITS: GasLimits = GasLimits { price: Wei::from_gwei(100), exit_price: Wei::from_gwei(100), daily: Wei::MAX };

struct Anvil {
    url: String,
    node: Node,
    journal: Arc<Journal>,
    clock: Clock,
    sender: Sender,
    ledger: Ledger,
    _held: (AnvilNode, TempDir),
}

impl Anvil {
    /// Mines only when told.
    async fn start() -> Self {
        let anvil = AnvilNode::start(&["--no-mining"]);
        let url = anvil.url.clone();
        let folder = TempDir::new().unwrap();
        let config = Config::from_pairs(&[("HASHPOWER_ENV", "sandbox"), ("HASHPOWER_SANDBOX_URL", &url)]).unwrap();
        let key = PrivateKeySigner::random();
        let node = Node::new(App::new(config, Arc::new(NativeHost::default())), key.address());
        rpc(&url, "anvil_setBalance", json!([node.wallet(), "0xde0b6b3a7640000"]));
        let journal = Arc::new(Journal::open(&folder.path().join("journal")).unwrap());
        let clock = Clock::new(Arc::clone(&node.app().host));
        let sender = Sender::new(node.clone(), Arc::clone(&journal), clock.clone(), Some(key.into()));
        let ledger = journal.enter_ledger(&node.identity().await.unwrap()).unwrap();
        Self { url, node, journal, clock, sender, ledger, _held: (anvil, folder) }
    }

    fn rpc(&self, method: &str, params: Value) -> Value {
        rpc(&self.url, method, params)
    }

    fn mine(&self) {
        self.rpc("evm_mine", json!([]));
    }

    /// Signs and sends one wei to `OTHER`.
    async fn pay(&self) -> i64 {
        let call = Call { to: OTHER, data: Bytes::new(), value: U256::ONE };
        let plan = Plan { steps: vec![Step::Transfer(call.clone())], ..Plan::default() };
        let validity = Duration::from_secs(120);
        let request = Request { validity, ..Request::internal(Caller::Terminal, "pay", Lane::Ordinary) };
        let now = self.clock.now();
        let id = self.journal.add_operation(self.ledger, &request, &plan, None, now + validity, now).unwrap();
        let wallet = self.node.wallet_state().await.unwrap();
        let GasVerdict::Needs(gas) = self.node.try_out(&call, None).await.unwrap() else { panic!("no estimate") };
        let fees = GasOffer::offer(wallet.prices, gas, self.node.l1_fee(&call).await.unwrap(), LIMITS.price);
        let nonce = wallet.mined.max(self.journal.next_nonce(self.ledger).unwrap());
        let signed = self.sender.sign(self.ledger, nonce, &call, fees).await.unwrap();
        let reserved = Reserved { chain_time: now.seconds(), ..Reserved::default() };
        self.sender.record_step(&self.operation(id), &signed, reserved).unwrap();
        self.sender.send(&signed, WallTime::END).await;
        id
    }

    fn operation(&self, id: i64) -> Operation {
        self.journal.operation(id).unwrap()
    }

    fn status(&self, id: i64) -> Status {
        self.operation(id).status(self.clock.now())
    }

    fn expire(&self, id: i64) {
        self.journal.cut_operation_short(id, self.clock.now()).unwrap();
    }

    async fn follow(&self) {
        self.sender.follow(self.ledger, LIMITS).await.unwrap();
    }

    /// Pushes and mines until the operation's outcome is known.
    async fn outcome(&self, id: i64) -> Status {
        for _ in 0..300 {
            self.follow().await;
            if self.status(id) != Status::Unknown {
                break;
            }
            self.mine();
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
        self.status(id)
    }

    fn paid(&self) -> u64 {
        number(&self.rpc("eth_getBalance", json!([OTHER, "latest"])))
    }

    fn gas_spent(&self) -> u64 {
        self.journal.gas_since(self.ledger, None, Timestamp::ZERO).unwrap().gwei_rounded_up()
    }
}

#[tokio::test]
async fn pending_transactions_take_successive_nonces_and_their_gas_is_counted() {
    let anvil = Anvil::start().await;
    let ids = [anvil.pay().await, anvil.pay().await, anvil.pay().await];
    assert_eq!(ids.map(|id| anvil.operation(id).transactions[0].nonce), [0, 1, 2]);
    assert_eq!(anvil.status(ids[0]), Status::Unknown);
    assert_eq!((anvil.outcome(ids[2]).await, anvil.paid()), (Status::Confirmed, 3));
    let left = number(&anvil.rpc("eth_getBalance", json!([anvil.node.wallet(), "latest"])));
    let spent = (1_000_000_000_000_000_000 - 3 - left) / 1_000_000_000;
    assert!(anvil.gas_spent().abs_diff(spent) <= 3);
}

#[tokio::test]
async fn an_offer_survives_a_doubled_base_fee_and_keeps_to_the_cap() {
    let anvil = Anvil::start().await;
    let prices = anvil.node.wallet_state().await.unwrap().prices;
    let too_low = Policy { max_gas_price: Some(prices.total.saturating_sub(Wei::new(1))), ..Policy::default() };
    assert_eq!(too_low.judge_gas_price(prices.total, false).map(|breach| breach.limit), Some(Limit::MaxGasGwei));
    assert_eq!(GasOffer::offer(prices, 21_000, Wei::ZERO, prices.total).max_fee, prices.total);
    let id = anvil.pay().await;
    let doubled = prices.total.saturating_sub(prices.tip).times(2);
    anvil.rpc("anvil_setNextBlockBaseFeePerGas", json!([format!("{:#x}", doubled.get())]));
    anvil.mine();
    anvil.follow().await;
    assert_eq!(anvil.status(id), Status::Confirmed);
}

#[tokio::test]
async fn a_dropped_transaction_is_sent_again_byte_for_byte() {
    let anvil = Anvil::start().await;
    let (dropped, behind) = (anvil.pay().await, anvil.pay().await);
    let hash = keccak256(&anvil.operation(dropped).transactions[0].raw);
    assert_eq!(anvil.rpc("anvil_dropTransaction", json!([hash])), json!(hash));
    assert_eq!((anvil.outcome(behind).await, anvil.paid()), (Status::Confirmed, 2));
    assert_eq!(anvil.operation(dropped).transactions[0].receipt.as_ref().unwrap().transaction_hash, hash);
}

#[tokio::test]
async fn past_its_deadline_a_pending_transaction_gives_way_to_a_no_op() {
    let anvil = Anvil::start().await;
    let id = anvil.pay().await;
    anvil.expire(id);
    anvil.follow().await;
    anvil.follow().await;
    assert_eq!((anvil.status(id), anvil.operation(id).transactions[0].replacements.len()), (Status::Unknown, 1));
    assert_eq!((anvil.outcome(id).await, anvil.paid()), (Status::Expired, 0));
    assert_eq!(anvil.outcome(anvil.pay().await).await, Status::Confirmed);
}

#[tokio::test]
async fn a_no_op_does_not_release_the_expired_transaction_queued_behind_it() {
    let anvil = Anvil::start().await;
    let ids = [anvil.pay().await, anvil.pay().await];
    anvil.rpc("anvil_dropAllTransactions", json!([]));
    anvil.rpc("eth_sendRawTransaction", json!([anvil.operation(ids[1]).transactions[0].raw]));
    anvil.rpc("evm_setAutomine", json!([true]));
    ids.into_iter().for_each(|id| anvil.expire(id));
    assert_eq!((anvil.outcome(ids[1]).await, anvil.paid()), (Status::Expired, 0));
}

#[tokio::test]
async fn a_no_op_that_gas_has_outrun_is_raised() {
    let anvil = Anvil::start().await;
    let id = anvil.pay().await;
    anvil.expire(id);
    anvil.follow().await;
    anvil.rpc("anvil_dropAllTransactions", json!([]));
    anvil.rpc("anvil_setNextBlockBaseFeePerGas", json!([format!("{:#x}", Wei::from_gwei(30).get())]));
    anvil.mine();
    assert_eq!((anvil.outcome(id).await, anvil.paid()), (Status::Expired, 0));
    assert_eq!(anvil.operation(id).transactions[0].replacements.len(), 2);
}

#[tokio::test]
async fn a_no_op_can_lose_the_race() {
    let anvil = Anvil::start().await;
    let id = anvil.pay().await;
    anvil.expire(id);
    anvil.follow().await;
    // The block's builder had only seen the first transaction.
    anvil.rpc("anvil_dropAllTransactions", json!([]));
    anvil.rpc("eth_sendRawTransaction", json!([anvil.operation(id).transactions[0].raw]));
    anvil.mine();
    assert_eq!((anvil.outcome(id).await, anvil.paid()), (Status::Confirmed, 1));
}

#[tokio::test]
async fn a_nonce_taken_by_another_program_is_traced_to_its_block() {
    let anvil = Anvil::start().await;
    let (id, wallet) = (anvil.pay().await, anvil.node.wallet());
    anvil.rpc("anvil_dropAllTransactions", json!([]));
    anvil.rpc("anvil_mine", json!([5]));
    anvil.rpc("anvil_impersonateAccount", json!([wallet]));
    anvil.rpc("eth_sendTransaction", json!([{ "from": wallet, "to": wallet }]));
    anvil.rpc("anvil_mine", json!([12]));
    assert_eq!((anvil.outcome(id).await, anvil.paid()), (Status::Dropped, 0));
    assert_eq!(anvil.operation(anvil.pay().await).transactions[0].nonce, 1);
}

#[tokio::test]
async fn a_reorg_makes_the_outcome_unknown_until_the_chain_settles_it_again() {
    for (is_late, outcome, paid) in [(false, Status::Confirmed, 1), (true, Status::Expired, 0)] {
        let anvil = Anvil::start().await;
        anvil.mine();
        let id = anvil.pay().await;
        anvil.mine();
        assert_eq!(anvil.outcome(id).await, Status::Confirmed);
        if is_late {
            anvil.expire(id);
        }
        anvil.rpc("anvil_reorg", json!([1, []]));
        assert_eq!(anvil.paid(), 0);

        assert!(anvil.sender.detect_reorg(anvil.ledger).await.unwrap());
        assert_eq!((anvil.operation(id).transactions[0].state, anvil.gas_spent()), (TransactionState::Pending, 0));
        assert_eq!((anvil.outcome(id).await, anvil.paid()), (outcome, paid));
    }
}

#[tokio::test]
async fn a_nonce_that_a_reorg_takes_from_another_program_is_filled_unless_the_node_has_it_again() {
    for is_sent_again in [false, true] {
        let anvil = Anvil::start().await;
        let wallet = anvil.node.wallet();
        anvil.rpc("anvil_impersonateAccount", json!([wallet]));
        let send_elsewhere =
            || anvil.rpc("eth_sendTransaction", json!([{ "from": wallet, "to": wallet, "nonce": "0x0" }]));
        anvil.mine();
        send_elsewhere();
        anvil.mine();
        let id = anvil.pay().await;
        anvil.rpc("anvil_dropAllTransactions", json!([]));
        anvil.rpc("anvil_reorg", json!([1, []]));
        is_sent_again.then(send_elsewhere);
        anvil.expire(id);
        assert_eq!((anvil.outcome(id).await, anvil.paid()), (Status::Expired, 0));
        assert_eq!(anvil.journal.transaction(anvil.ledger, 0).unwrap().is_none(), is_sent_again);
        assert_eq!(anvil.outcome(anvil.pay().await).await, Status::Confirmed);
    }
}

#[tokio::test]
async fn a_call_that_gas_has_outrun_is_signed_again_at_higher_fees_and_runs_once() {
    let anvil = Anvil::start().await;
    let id = anvil.pay().await;
    anvil.rpc("anvil_dropAllTransactions", json!([]));
    anvil.rpc("anvil_setNextBlockBaseFeePerGas", json!([format!("{:#x}", Wei::from_gwei(90).get())]));
    anvil.mine();
    assert_eq!((anvil.outcome(id).await, anvil.paid()), (Status::Confirmed, 1));
    let transaction = &anvil.operation(id).transactions[0];
    assert_eq!(transaction.receipt.as_ref().unwrap().transaction_hash, keccak256(transaction.latest()));
    assert!(!transaction.replacements.is_empty());
}
