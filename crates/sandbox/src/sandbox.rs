//! A running sandbox, and the ways to drive it without HTTP.

use std::future::IntoFuture;
use std::net::{Ipv4Addr, TcpListener};
use std::sync::{Arc, Mutex, mpsc};
use std::thread::JoinHandle;

use alloy_primitives::{Address, B256, Bytes};
use axum::serve::ListenerExt;
use hashpower_core::{Action, Event, Exchange, Oracle, Price, Timestamp, Usdc};
use tokio::sync::oneshot;

use crate::chain::Unsigned;
use crate::contracts::{CONTRACTS, Emitted};
use crate::follow::Source;
use crate::http::{self, Shared};
use crate::node::Node;
use crate::subgraph::Subgraphs;
use crate::{Error, Faults, Genesis, Hyperliquid, Options, Origin, Reorg, SubgraphFaults, Traffic, follower, lock};

/// Serves on loopback from its own thread until it is dropped. Its methods block briefly and need no runtime.
#[derive(Debug)]
pub struct Sandbox {
    url: String,
    shared: Arc<Shared>,
    /// Dropping the sender stops the thread.
    server: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
}

/// A transaction that succeeded.
#[derive(Debug, Clone)]
pub struct Receipt {
    pub hash: B256,
    pub block: u64,
    /// The venues' and the vault's logs.
    pub events: Vec<Event>,
}

impl Sandbox {
    /// The deep market on a free port.
    pub fn seeded() -> Result<Self, Error> {
        Self::start(Options::default())
    }

    /// An empty exchange on a free port, where time moves only when told.
    pub fn from_genesis(genesis: Genesis) -> Result<Self, Error> {
        Self::start(Options { origin: Origin::Genesis(genesis.into()), ..Options::default() })
    }

    /// Returns once the market is made and requests are served.
    pub fn start(options: Options) -> Result<Self, Error> {
        let port = options.port;
        let cannot_serve = move |source| Error::Listen { port, source };
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).map_err(cannot_serve)?;
        listener.set_nonblocking(true).map_err(cannot_serve)?;
        let url = format!("http://{}", listener.local_addr().map_err(cannot_serve)?);
        let (report, reported) = mpsc::channel();
        let (stop, stopped) = oneshot::channel::<()>();
        let thread = std::thread::spawn(move || {
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(cannot_serve);
            let started = runtime.and_then(|runtime| Ok((runtime.block_on(launch(&options, listener))?, runtime)));
            match started {
                Ok((shared, runtime)) => {
                    report.send(Ok(shared)).ok();
                    runtime.block_on(stopped).ok();
                }
                Err(error) => drop(report.send(Err(error))),
            }
        });
        let shared = reported.recv().map_err(|error| cannot_serve(std::io::Error::other(error)))??;
        Ok(Self { url, shared, server: Some((stop, thread)) })
    }

    /// `http://127.0.0.1:PORT`, which is the RPC URL and the base of the subgraph URLs.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// Another RPC URL onto the same chain, with its own faults. Any name of letters, digits, `-` and `_` will do.
    pub fn node_url(&self, name: &str) -> String {
        format!("{}/nodes/{name}", self.url)
    }

    /// The Hyperliquid that it serves.
    pub fn hyperliquid(&self) -> Hyperliquid<'_> {
        Hyperliquid { sandbox_url: &self.url, node: &self.shared.node }
    }

    /// The number of the newest block.
    pub fn head(&self) -> Result<u64, Error> {
        self.with_node(|node| Ok(node.chain.head()))
    }

    /// The exchange at the newest block.
    pub fn exchange(&self) -> Result<Exchange, Error> {
        self.with_node(|node| Ok(node.chain.exchange().clone()))
    }

    /// Mines a transaction in anyone's name. One that reverts is mined too, and gives [`Error::Reverted`].
    pub fn send(&self, from: Address, to: Address, data: impl Into<Bytes>) -> Result<Receipt, Error> {
        self.with_node(|node| {
            let mined = node.send_unsigned(Unsigned::call(from, to, data.into()))?.succeeded()?;
            let events = mined.logs().iter().filter_map(|log| match log {
                Emitted::Exchange(event) => Some(event.clone()),
                _ => None,
            });
            Ok(Receipt { hash: mined.hash(), block: mined.block, events: events.collect() })
        })
    }

    /// [`Self::send`] for an action.
    pub fn act(&self, from: Address, action: &Action) -> Result<Receipt, Error> {
        self.send(from, action.to(&CONTRACTS), action.calldata(&CONTRACTS))
    }

    /// Gives the wallet USDC, and ETH for gas.
    pub fn fund(&self, wallet: Address, amount: Usdc) -> Result<(), Error> {
        self.with_node(|node| node.fund(wallet, amount, false))
    }

    /// Gives the wallet collateral in the vault, and ETH for gas.
    pub fn deposit(&self, wallet: Address, amount: Usdc) -> Result<(), Error> {
        self.with_node(|node| node.fund(wallet, amount, true))
    }

    /// Publishes a fresh hashprice. A seeded market requotes around it before this returns.
    pub fn set_price(&self, price: Price) -> Result<(), Error> {
        self.with_node(|node| node.set_hashprice(Oracle::answer_for(price)))
    }

    pub fn advance(&self, seconds: u64) -> Result<(), Error> {
        self.with_node(|node| node.advance(seconds))
    }

    /// Moves the clock to `time`, which may be the present, and mines a block.
    pub fn mine_at(&self, time: Timestamp) -> Result<(), Error> {
        self.with_node(|node| node.mine(Some(time)))
    }

    /// Stops or restarts a seeded market's feed. From a genesis the feed never refreshes itself.
    pub fn pause_feed(&self, paused: bool) -> Result<(), Error> {
        self.with_node(|node| node.pause_feed(paused))
    }

    /// Halts or resumes the vault, as its owner.
    pub fn halt(&self, halted: bool) -> Result<(), Error> {
        self.with_node(|node| node.halt(halted))
    }

    /// Has a seeded market's makers withdraw every quote, or quote again.
    pub fn empty_books(&self, emptied: bool) -> Result<(), Error> {
        self.with_node(|node| node.empty_books(emptied))
    }

    /// Sets how many orders a day the buyers and sellers of a thin or replayed market send, from 0 to 288.
    pub fn set_flow(&self, orders_a_day: u32) -> Result<(), Error> {
        self.with_node(|node| node.set_flow(orders_a_day))
    }

    /// Leaves the insurance fund with `amount` and no debt.
    pub fn set_insurance_fund(&self, amount: Usdc) -> Result<(), Error> {
        self.with_node(|node| node.set_insurance_fund(amount))
    }

    /// Replaces the faults of the node at [`Self::node_url`], or of [`MAIN_NODE`](crate::MAIN_NODE).
    pub fn set_faults(&self, name: &str, faults: Faults) -> Result<(), Error> {
        self.with_node(|node| node.endpoints.set_faults(name, faults, &node.chain))
    }

    pub fn traffic(&self, name: &str) -> Result<Traffic, Error> {
        Ok(lock(&self.shared.node).endpoints.node(name)?.traffic.clone())
    }

    /// Replaces the faults of one subgraph, such as `perps`, or of them all.
    pub fn set_subgraph_faults(&self, name: Option<&str>, faults: SubgraphFaults) -> Result<(), Error> {
        self.with_node(|node| node.endpoints.set_subgraph_faults(name, faults, &node.chain))
    }

    pub fn reorg(&self, reorg: Reorg) -> Result<(), Error> {
        self.with_node(|node| node.reorg(reorg))
    }

    /// Signed transactions that offer less than `wei` wait until it falls, or until they are replaced.
    pub fn set_base_fee(&self, wei: u64) -> Result<(), Error> {
        self.with_node(|node| node.set_base_fee(wei))
    }

    /// Keeps signed transactions in the pool whatever they offer, or mines them.
    pub fn hold_transactions(&self, held: bool) -> Result<(), Error> {
        self.with_node(|node| node.hold_transactions(held))
    }

    /// The hashes of the transactions in the pool, oldest first.
    pub fn pending_transactions(&self) -> Result<Vec<B256>, Error> {
        self.with_node(|node| Ok(node.pool.hashes()))
    }

    /// Indexes the history now, so that the first query to each subgraph does not have to.
    pub fn index_subgraphs(&self) -> Result<(), Error> {
        self.shared.subgraphs.index(&self.shared.node).map_err(|outage| Error::refused(outage.to_string()))
    }

    fn with_node<T>(&self, work: impl FnOnce(&mut Node) -> Result<T, Error>) -> Result<T, Error> {
        lock(&self.shared.node).serve(work)?
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.server.take() {
            drop(stop);
            thread.join().ok();
        }
    }
}

/// Makes the node, and leaves the server and the follower running on the current runtime.
async fn launch(options: &Options, listener: TcpListener) -> Result<Arc<Shared>, Error> {
    let (source, followed) = match options.origin {
        Origin::Follow(network) => Some(Source::connect(network, &options.source_urls).await?).unzip(),
        _ => (None, None),
    };
    let node = Arc::new(Mutex::new(Node::start(options, followed.as_ref())?));
    let shared = Arc::new(Shared { node, subgraphs: Subgraphs::default() });
    if let Some(mut source) = source {
        // A resumed chain may hold futures that settled meanwhile. They must have their prices before anyone is served.
        if options.state.is_some() {
            follower::mirror_once(&mut source, &shared.node).await?;
        }
        let shared = shared.clone();
        tokio::spawn(async move { follower::run(source, &shared.node).await });
    }
    let listener = tokio::net::TcpListener::from_std(listener);
    let listener = listener.map_err(|source| Error::Listen { port: options.port, source })?;
    let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
    tokio::spawn(axum::serve(listener, http::router(shared.clone())).into_future());
    Ok(shared)
}
