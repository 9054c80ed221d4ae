//! One wallet's executor: its home, journal, node and key.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use alloy_primitives::{Address, B256};
use hashpower_core::Contracts;
use hashpower_mcp::{App, Network};
use parking_lot::Mutex;

use super::error::Result;
use super::view::View;
use crate::chain::Node;
use crate::home::{ApiKey, Home};
use crate::journal::{Journal, JournalResult};
use crate::model::{Clock, Lane, Ledger, WallTime};
use crate::policy::PolicyInForce;
use crate::sender::{GasLimits, RemoteSigner, Sender, Signer};
use crate::tracking::Tracker;

#[derive(Debug)]
pub struct Executor {
    pub home: Home,
    pub journal: Arc<Journal>,
    pub node: Node,
    pub api_key: ApiKey,
    /// Keeps this process's new risk on Hyperliquid in its order of arrival.
    pub hyperliquid_arrivals: tokio::sync::Mutex<()>,
    pub(super) sender: Sender,
    clock: Clock,
    /// Keeps this process's ordinary operations in their order of arrival.
    pub(super) arrivals: tokio::sync::Mutex<()>,
    /// Shared by the operations that wait for a receipt, so that nothing else polls for the same ones.
    pub(super) awaiting_receipts: tokio::sync::RwLock<()>,
    /// The newest block up to which an operation has waited for an audit. One that failed is not waited for twice.
    pub(super) audit_tried_until: AtomicU64,
    /// When this process last read the account for a caller who waits for events.
    pub(super) looked_for_events: Mutex<Option<tokio::time::Instant>>,
    /// This process's newest reading, from which the next is guessed.
    pub(super) last_view: Mutex<Option<View>>,
    /// The ledger that this process last saw the node serve.
    ledger_seen: Mutex<Option<Ledger>>,
    /// How many of this process's requests to the RPC are in the journal's count.
    requests_counted: AtomicU64,
}

impl Executor {
    /// Without a `signer` it can only look.
    pub fn open(home: Home, app: Arc<App>, wallet: Address, signer: Option<Signer>) -> Result<Self> {
        let journal = Arc::new(Journal::open(&home.journal())?);
        home.locks().prepare()?;
        let clock = Clock::new(Arc::clone(&app.host));
        let node = Node::new(app, wallet);
        Ok(Self {
            sender: Sender::new(node.clone(), Arc::clone(&journal), clock.clone(), signer),
            home,
            journal,
            node,
            clock,
            api_key: ApiKey::default(),
            hyperliquid_arrivals: tokio::sync::Mutex::default(),
            arrivals: tokio::sync::Mutex::default(),
            awaiting_receipts: tokio::sync::RwLock::default(),
            audit_tried_until: AtomicU64::default(),
            looked_for_events: Mutex::default(),
            last_view: Mutex::default(),
            ledger_seen: Mutex::default(),
            requests_counted: AtomicU64::default(),
        })
    }

    pub fn wallet(&self) -> Address {
        self.node.wallet()
    }

    pub fn has_key(&self) -> bool {
        self.sender.has_key()
    }

    pub fn remote_signer(&self) -> Option<&RemoteSigner> {
        self.sender.remote_signer()
    }

    pub fn network(&self) -> Network {
        self.node.app().config.network
    }

    pub fn contracts(&self) -> Contracts {
        self.node.app().config.contracts
    }

    pub fn now(&self) -> WallTime {
        self.clock.now()
    }

    /// Ends the validity of whatever a clock that was set back would keep alive.
    pub fn mind_the_clock(&self) -> JournalResult<()> {
        self.sender.mind_the_clock()
    }

    /// Reads the policy file anew. Whatever has a [`View`](super::View) uses the policy that was read with it.
    pub fn policy(&self) -> JournalResult<PolicyInForce> {
        PolicyInForce::read(&self.home.policy(), &self.journal)
    }

    pub fn tracker(&self, ledger: Ledger) -> Tracker<'_> {
        self.sender.tracker(ledger)
    }

    /// The ledger of the chain that the node serves, or if a sandbox does not answer, of the one it last served.
    pub async fn ledger(&self) -> Result<Ledger> {
        match self.served_ledger(Lane::Ordinary, None).await {
            Ok(ledger) => Ok(ledger),
            Err(error) => self.journal.current_ledger()?.ok_or(error),
        }
    }

    /// Has the transport refuse any reading from before the wallet's last mined transaction, whichever process sent it.
    pub fn require_own_transactions(&self) -> JournalResult<()> {
        // A restarted sandbox has none of the old one's blocks, so there the ledger must have been checked.
        let checked = *self.ledger_seen.lock();
        let is_current = |ledger: &Ledger| self.network() != Network::Sandbox || checked == Some(*ledger);
        if let Some(ledger) = self.journal.current_ledger()?.filter(is_current)
            && let Some(receipt) = self.journal.last_mined(ledger)?.and_then(|mined| mined.receipt)
        {
            self.node.app().raise_floor(receipt.block, receipt.block_hash);
        }
        Ok(())
    }

    /// Adds this process's requests since the last call to the day's count.
    pub fn count_requests(&self) {
        let made = self.node.app().rpc_calls();
        let uncounted = made.saturating_sub(self.requests_counted.swap(made, Ordering::Relaxed));
        if uncounted > 0 {
            let _ = self.journal.without_fsync(|| self.journal.add_rpc_requests(uncounted, self.now()));
        }
    }

    /// `genesis_hash` saves a request, if it was just read.
    pub(super) async fn served_ledger(&self, lane: Lane, genesis_hash: Option<B256>) -> Result<Ledger> {
        let ledger = self.journal.enter_ledger(&self.node.in_lane(lane).identity_given(genesis_hash).await?)?;
        if self.ledger_seen.lock().replace(ledger).is_some_and(|earlier| earlier != ledger) {
            self.node.app().rewind_to(0);
        }
        Ok(ledger)
    }

    pub(super) fn gas_limits(&self) -> JournalResult<GasLimits> {
        let policy = self.policy()?.policy;
        Ok(GasLimits {
            price: policy.gas_cap(false),
            exit_price: policy.gas_cap(true),
            daily: policy.max_daily_gas.unwrap_or_default(),
        })
    }
}

impl Drop for Executor {
    fn drop(&mut self) {
        self.count_requests();
    }
}
