//! The three subgraphs. Each indexes the blocks that it has not seen when it is next queried.

mod engine;
mod oracles;
mod venue;

use std::sync::{Arc, LazyLock, Mutex};

use async_graphql::Request;
use hashpower_core::Venue;

use crate::chain::Chain;
use crate::lock;
use crate::node::Node;
use engine::{Api, Head, Store};
use oracles::OracleIndexer;

type LazyApi = LazyLock<Result<Api, String>>;

static ORACLES: LazyApi = LazyLock::new(|| Api::new(include_str!("schemas/oracles.graphql")));
static PERPS: LazyApi =
    LazyLock::new(|| Api::new(concat!(include_str!("schemas/venue.graphql"), include_str!("schemas/perps.graphql"))));
static FUTURES: LazyApi =
    LazyLock::new(|| Api::new(concat!(include_str!("schemas/venue.graphql"), include_str!("schemas/futures.graphql"))));

#[derive(Debug)]
pub(crate) struct Subgraphs([(&'static str, Subgraph); 3]);

#[derive(Debug)]
pub(crate) struct Subgraph {
    api: &'static LazyApi,
    /// Held for a whole query, so that all its fields see one block.
    progress: Mutex<Progress>,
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
}

impl Default for Subgraphs {
    fn default() -> Self {
        let subgraph = |api, indexer| Subgraph {
            api,
            progress: Mutex::new(Progress { indexer, store: None, next_block: 0, whole_from: 0 }),
        };
        Self([
            ("oracles", subgraph(&ORACLES, Indexer::Oracles(OracleIndexer::default()))),
            ("perps", subgraph(&PERPS, Indexer::Venue(Venue::Perps))),
            ("futures", subgraph(&FUTURES, Indexer::Venue(Venue::Futures))),
        ])
    }
}

impl Subgraphs {
    pub(crate) fn named(&self, name: &str) -> Option<&Subgraph> {
        self.0.iter().find(|(known, _)| *known == name).map(|(_, subgraph)| subgraph)
    }

    pub(crate) fn index(&self, node: &Mutex<Node>) -> Result<(), String> {
        self.0.iter().try_for_each(|(_, it)| lock(&it.progress).catch_up(it.api.as_ref()?, node).map(drop))
    }
}

impl Subgraph {
    /// The JSON reply. Call it from a runtime's blocking thread.
    pub(crate) fn answer(&self, node: &Mutex<Node>, request: Request) -> Result<Vec<u8>, String> {
        let (api, mut progress) = (self.api.as_ref()?, lock(&self.progress));
        let store = progress.catch_up(api, node)?;
        tokio::runtime::Handle::current().block_on(api.answer(store, request)).map_err(|error| error.to_string())
    }
}

impl Progress {
    fn catch_up(&mut self, api: &Api, node: &Mutex<Node>) -> Result<Arc<Mutex<Store>>, String> {
        let store = self.store.get_or_insert_with(|| Arc::new(Mutex::new(api.new_store()))).clone();
        lock(node).serve(|node| self.index(api, &mut lock(&store), &node.chain)).map_err(|error| error.to_string())?;
        Ok(store)
    }

    fn index(&mut self, api: &Api, store: &mut Store, chain: &Chain) {
        if std::mem::replace(&mut self.whole_from, chain.whole_from) != chain.whole_from {
            (*store, self.next_block) = (api.new_store(), 0);
        }
        let number = chain.head();
        let (hash, parent_hash) = (chain.hash_of(number), chain.parent_hash_of(number));
        store.head = Head { number, time: chain.now().get(), hash, parent_hash };
        let mined = chain.mined_in(self.next_block, number);
        let is_first = std::mem::replace(&mut self.next_block, number + 1) == 0;
        match &mut self.indexer {
            Indexer::Oracles(indexer) => {
                if is_first {
                    *indexer = OracleIndexer::default();
                    indexer.begin(store, chain);
                }
                mined.iter().for_each(|mined| indexer.index(store, mined));
            }
            Indexer::Venue(venue) => {
                if is_first || !mined.is_empty() {
                    venue::index(store, *venue, chain, mined);
                }
            }
        }
    }
}
