//! The subgraphs. Each indexes the blocks that it has not seen when it is next queried.

mod engine;
mod oracles;
mod points;
mod stamp;
mod vault;
mod venue;

use std::sync::{Arc, LazyLock, Mutex};

use async_graphql::Request;
use hashpower_core::Venue;

use crate::chain::View;
use crate::lock;
use crate::node::{Node, SUBGRAPH_NAMES};
use engine::{Api, Head, Store};
use oracles::OracleIndexer;

type LazyApi = LazyLock<Result<Api, String>>;

static ORACLES: LazyApi = LazyLock::new(|| Api::new(include_str!("schemas/oracles.graphql")));
static PERPS: LazyApi =
    LazyLock::new(|| Api::new(concat!(include_str!("schemas/venue.graphql"), include_str!("schemas/perps.graphql"))));
static FUTURES: LazyApi =
    LazyLock::new(|| Api::new(concat!(include_str!("schemas/venue.graphql"), include_str!("schemas/futures.graphql"))));
static VAULT: LazyApi = LazyLock::new(|| Api::new(include_str!("schemas/vault.graphql")));
static POINTS: LazyApi = LazyLock::new(|| Api::new(include_str!("schemas/points.graphql")));

#[derive(Debug)]
pub(crate) struct Subgraphs([Subgraph; SUBGRAPH_NAMES.len()]);

#[derive(Debug)]
pub(crate) struct Subgraph {
    name: &'static str,
    api: &'static LazyApi,
    /// Held for a whole query, so that all its fields see one block.
    progress: Mutex<Progress>,
}

/// Why a subgraph does not answer.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Outage {
    #[error("the subgraph has been taken down")]
    Down,
    #[error("{0}")]
    Broken(String),
}

#[derive(Debug)]
struct Progress {
    indexer: Indexer,
    store: Option<Arc<Mutex<Store>>>,
    next_block: u64,
    /// The chain's, when indexing began. It moves when the chain is thinned, and the rows are then made again.
    whole_from: u64,
}

#[derive(Debug)]
enum Indexer {
    Oracles(OracleIndexer),
    Venue(Venue),
    Vault,
    Points,
}

impl Default for Subgraphs {
    fn default() -> Self {
        let subgraph = |name, api, indexer| Subgraph {
            name,
            api,
            progress: Mutex::new(Progress { indexer, store: None, next_block: 0, whole_from: 0 }),
        };
        let [oracles, perps, futures, vault, points] = SUBGRAPH_NAMES;
        Self([
            subgraph(oracles, &ORACLES, Indexer::Oracles(OracleIndexer::default())),
            subgraph(perps, &PERPS, Indexer::Venue(Venue::Perps)),
            subgraph(futures, &FUTURES, Indexer::Venue(Venue::Futures)),
            subgraph(vault, &VAULT, Indexer::Vault),
            subgraph(points, &POINTS, Indexer::Points),
        ])
    }
}

impl Subgraphs {
    pub(crate) fn named(&self, name: &str) -> Option<&Subgraph> {
        self.0.iter().find(|subgraph| subgraph.name == name)
    }

    pub(crate) fn index(&self, node: &Mutex<Node>) -> Result<(), Outage> {
        self.0.iter().try_for_each(|subgraph| subgraph.catch_up(&mut lock(&subgraph.progress), node).map(drop))
    }
}

impl Subgraph {
    /// The JSON reply. Call it from a runtime's blocking thread.
    pub(crate) fn answer(&self, node: &Mutex<Node>, request: Request) -> Result<Vec<u8>, Outage> {
        let mut progress = lock(&self.progress);
        let store = self.catch_up(&mut progress, node)?;
        let reply = tokio::runtime::Handle::current().block_on(self.api()?.answer(store, request));
        reply.map_err(|error| Outage::Broken(error.to_string()))
    }

    fn api(&self) -> Result<&'static Api, Outage> {
        self.api.as_ref().map_err(|error| Outage::Broken(error.clone()))
    }

    fn catch_up(&self, progress: &mut Progress, node: &Mutex<Node>) -> Result<Arc<Mutex<Store>>, Outage> {
        let api = self.api()?;
        let mut node = lock(node);
        let health = node.endpoints.subgraph(self.name);
        if health.is_down {
            return Err(Outage::Down);
        }
        let store = progress.store.get_or_insert_with(|| Arc::new(Mutex::new(api.new_store()))).clone();
        let indexed = node.serve(|node| progress.index(api, &mut lock(&store), node.chain.view(&health.delay)));
        indexed.map_err(|error| Outage::Broken(error.to_string()))?;
        Ok(store)
    }
}

impl Progress {
    fn index(&mut self, api: &Api, store: &mut Store, view: View<'_>) {
        let went_back = self.forget_lost_blocks(api, store, view);
        let chain = view.chain;
        store.set_head(Head { number: view.head, time: view.world.exchange.now.get(), hashes: chain.hashes.clone() });
        let mined = view.mined_in(self.next_block, view.head);
        let is_first = std::mem::replace(&mut self.next_block, view.head + 1) == 0;
        if mined.is_empty() && !is_first && !went_back {
            return;
        }
        if is_first {
            match &mut self.indexer {
                Indexer::Oracles(indexer) => indexer.begin(store, chain),
                Indexer::Venue(_) => {}
                Indexer::Vault => vault::begin(store, view),
                Indexer::Points => points::begin(store),
            }
        }
        match &mut self.indexer {
            Indexer::Oracles(indexer) => mined.iter().for_each(|mined| indexer.index(store, mined)),
            Indexer::Venue(venue) => venue::index(store, *venue, chain, mined),
            Indexer::Vault => vault::index(store, view, mined),
            Indexer::Points => mined.iter().for_each(|mined| points::index(store, mined)),
        }
    }

    /// Undoes the blocks that a reorg replaced or a lag now hides, and says whether there were any.
    fn forget_lost_blocks(&mut self, api: &Api, store: &mut Store, view: View<'_>) -> bool {
        let was_thinned = std::mem::replace(&mut self.whole_from, view.chain.whole_from) != view.chain.whole_from;
        let last_kept = view.chain.hashes.last_shared_with(&store.head().hashes).unwrap_or(u64::MAX).min(view.head);
        if !was_thinned && last_kept + 1 >= self.next_block {
            return false;
        }
        if was_thinned || last_kept < store.oldest_block() {
            *store = api.new_store();
            self.next_block = 0;
        } else {
            store.rewind_to(last_kept);
            self.next_block = last_kept + 1;
        }
        if let Indexer::Oracles(indexer) = &mut self.indexer {
            indexer.forget_height();
        }
        true
    }
}
