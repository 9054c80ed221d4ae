//! Reads the followed network, all at one block.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use alloy_primitives::{Address, U64, U256};
use alloy_rpc_types_eth::Log;
use alloy_sol_types::{SolCall, SolEvent};
use hashpower_core::abi::{IEngine, IFeed, IFutures, IMulticall3, IPerps, IVault, IVenue};
use hashpower_core::{
    Contracts, Event, Expiry, Fees, MULTICALL3, MarkRange, Market, Match, Oracle, Price, Quantity, Release, Shocks,
    Side, Timestamp, Venue, Wide,
};
use serde_json::json;

use super::reads::{Reads, Rpc};
use super::tickets::{BitcoinTickets, FeeTickets};
use crate::bitcoin::Tip;
use crate::contracts::CONTRACTS;
use crate::{CHAIN_ID, Error, Genesis, Network, Version};

pub(crate) const POLL_INTERVAL: Duration = Duration::from_secs(1);
/// Nodes behind one URL lag each other, so this many failed reads in a row are not yet an outage.
pub(crate) const PASSING_FAILURES: u64 = 3;
/// The widest `eth_getLogs` range that Base's public node serves.
const MAX_LOG_BLOCKS: u64 = 500;

/// Unsigned sizes.
pub(super) type Levels = BTreeMap<(Market, Side, Price), Quantity>;

/// The followed network at one block.
pub(crate) struct Snapshot {
    pub time: Timestamp,
    pub version: Version,
    /// When its block was first read. A frozen node gives the same one again and again.
    pub(super) seen_at: Instant,
    pub(super) oracle: Oracle,
    pub(super) bitcoin: Option<Tip>,
    pub(super) shocks: Shocks,
    pub(super) fees: [(Venue, Fees); 2],
    /// The cap in basis points, and the period.
    pub(super) funding: (u64, u64),
    pub(super) halted: bool,
    pub(super) expiries: Vec<Expiry>,
    pub(super) settlements: Vec<(Expiry, Price)>,
    pub(super) levels: Levels,
    /// Since the last snapshot.
    pub(super) trades: Vec<Match>,
}

impl Snapshot {
    pub(crate) fn genesis(&self) -> Genesis {
        let first = self.expiries.first().copied().unwrap_or(Expiry::new(self.time.get()));
        Genesis { hashprice: self.oracle.answer, ..Genesis::new(self.time, first) }
    }
}

#[derive(Debug)]
pub(crate) struct Source {
    rpc: Rpc,
    contracts: Contracts,
    /// The block last read, and when it was first.
    block: Option<(u64, Instant)>,
    /// The reads in a row that showed no newer one.
    idle_reads: u64,
    /// Whether trades could be read last time. Many public nodes refuse log queries.
    has_trades: bool,
}

impl Source {
    /// Returns the network as it stands too.
    pub(crate) async fn connect(network: Network, urls: &[String]) -> Result<(Self, Snapshot), Error> {
        let (chain, contracts, public_url) = match network {
            Network::Testnet => (84_532, Contracts::TESTNET, "https://sepolia.base.org"),
            Network::Mainnet => (8_453, Contracts::MAINNET, "https://mainnet.base.org"),
        };
        let mut urls: Vec<_> = urls.iter().map(|url| url.trim()).filter(|url| !url.is_empty()).collect();
        // The executor's watcher shares the setting, and its sockets are of no use here.
        let is_socket = |url: &&str| url.starts_with("ws");
        if !urls.iter().all(is_socket) {
            urls.retain(|url| !is_socket(url));
        }
        let rpc = Rpc::connect(if urls.is_empty() { std::slice::from_ref(&public_url) } else { &urls }).await?;
        let contracts = match rpc.chain {
            // Another sandbox may stand in for either network.
            CHAIN_ID => CONTRACTS,
            served if served == chain => contracts,
            served => return Err(Error::Source(format!("the RPC URL serves chain {served}, not {chain}"))),
        };
        let mut source = Self { rpc, contracts, block: None, idle_reads: 0, has_trades: true };
        let mut failures = 0;
        loop {
            match source.read(&BTreeSet::new()).await {
                Err(_) if failures < PASSING_FAILURES => failures += 1,
                snapshot => return Ok((source, snapshot?)),
            }
            tokio::time::sleep(POLL_INTERVAL).await;
        }
    }

    /// `unsettled` are the dates whose settlement prices are wanted.
    pub(crate) async fn read(&mut self, unsettled: &BTreeSet<Expiry>) -> Result<Snapshot, Error> {
        let contracts = self.contracts;
        let (block, feed, mut snapshot) = self.settings(&contracts, unsettled).await?;
        match self.block.filter(|(last, _)| block <= *last) {
            None => self.idle_reads = 0,
            Some((last, seen_at)) => {
                self.note_idle_read();
                if block < last {
                    return Err(Error::Source(format!("its node is back at block {block}")));
                }
                snapshot.seen_at = seen_at;
            }
        }
        self.books(&contracts, block, feed, &mut snapshot).await?;
        if let Some((last, _)) = self.block.replace((block, snapshot.seen_at)).filter(|(last, _)| *last < block) {
            let trades = self.trades(&contracts, (last + 1).max(block.saturating_sub(MAX_LOG_BLOCKS - 1)), block).await;
            let had_trades = std::mem::replace(&mut self.has_trades, trades.is_ok());
            if had_trades && let Err(error) = &trades {
                tracing::warn!("{error}. Meanwhile resting orders fill only when the book crosses them");
            }
            snapshot.trades = trades.unwrap_or_default();
        }
        Ok(snapshot)
    }

    /// A frozen node answers without an error, so only its blocks can show that the next URL should be tried.
    fn note_idle_read(&mut self) {
        self.idle_reads += 1;
        if self.idle_reads > PASSING_FAILURES {
            self.idle_reads = 0;
            self.rpc.prefer_next();
        }
    }

    /// The newest block, the feed's address, and a snapshot that lacks the oracle and the books.
    async fn settings(
        &self,
        contracts: &Contracts,
        unsettled: &BTreeSet<Expiry>,
    ) -> Result<(u64, Address, Snapshot), Error> {
        let Contracts { vault, engine, perps, futures, .. } = *contracts;
        let mut reads = Reads::default();
        let block = reads.add(MULTICALL3, IMulticall3::getBlockNumberCall);
        let time = reads.add(MULTICALL3, IMulticall3::getCurrentBlockTimestampCall);
        let feed = reads.add(engine, IEngine::priceOracleCall);
        let shocks = (reads.add(engine, IEngine::imSpotShockCall), reads.add(engine, IEngine::mmSpotShockCall));
        let funding = (reads.add(perps, IPerps::fundingRateMaxBpsCall), reads.add(perps, IPerps::fundingPeriodCall));
        let halted = reads.add(vault, IVault::haltedCall);
        let exposure = reads.add(perps, IVenue::getExposureViewCall { user: Address::ZERO });
        let dates = reads.add(futures, IFutures::getExpirationDatesCall);
        let release = reads.add(futures, IVenue::VERSIONCall);
        let fees = Venue::ALL.map(|venue| FeeTickets::ask(&mut reads, contracts, venue));
        let settlements: Vec<_> = (unsettled.iter())
            .map(|date| (*date, reads.add(futures, IFutures::settlementPriceCall { expirationAt: date.uint() })))
            .collect();
        let answers = reads.run(&self.rpc, None).await?;

        let [first_fees, second_fees] = fees.map(|tickets| tickets.read(&answers));
        let halted = answers.optional(&halted);
        let release = answers.optional(&release).and_then(|text| Release::parse(&text));
        let snapshot = Snapshot {
            time: answers.get(&time)?.try_into()?,
            version: match (answers.optional(&exposure), halted) {
                (Some(_), _) => Version::V6_19,
                (None, Some(_)) if release >= Some(Release::new(6, 8)) => Version::V6_8,
                (None, Some(_)) => Version::V6_7,
                (None, None) => Version::V6_5,
            },
            seen_at: Instant::now(),
            oracle: Oracle::default(),
            bitcoin: None,
            shocks: Shocks {
                initial: Wide::of(answers.get(&shocks.0)?).get()?,
                maintenance: Wide::of(answers.get(&shocks.1)?).get()?,
            },
            fees: [first_fees?, second_fees?],
            funding: (answers.get(&funding.0)?.saturating_to(), answers.get(&funding.1)?.saturating_to()),
            halted: halted.unwrap_or_default(),
            expiries: answers.get(&dates)?.into_iter().map(Expiry::saturating_from).collect(),
            settlements: (settlements.iter())
                .filter_map(|(date, price)| Some((*date, Price::saturating_from(answers.optional(price)?))))
                .filter(|(_, price)| !price.is_zero())
                .collect(),
            levels: Levels::new(),
            trades: Vec::new(),
        };
        Ok((answers.get(&block)?.saturating_to(), answers.get(&feed)?, snapshot))
    }

    /// Adds the oracle, the marks and every level of every book.
    async fn books(&self, contracts: &Contracts, block: u64, feed: Address, into: &mut Snapshot) -> Result<(), Error> {
        let Contracts { perps, futures, .. } = *contracts;
        let most = U256::from(Venue::MAX_LEVELS);
        let mut reads = Reads::default();
        let round = reads.add(feed, IFeed::latestRoundDataCall);
        let decimals = reads.add(feed, IFeed::decimalsCall);
        let bitcoin_feed = reads.add(feed, IFeed::hashpriceOracleCall);
        let perps_mark = reads.add(perps, IVenue::getMarketPriceCall);
        let perps_prices = reads.add(perps, IPerps::getOrderBookPricesCall { maxLevels: most });
        let dated: Vec<_> = (into.expiries.iter())
            .map(|date| {
                let prices = reads.add(futures, IFutures::getOrderBookPricesCall::new((date.uint(), most)));
                (Market::Futures(*date), prices, reads.add(futures, IFutures::getMarkRangeCall::new((date.uint(),))))
            })
            .collect();
        let answers = reads.run(&self.rpc, Some(block)).await?;

        let round = answers.get(&round)?;
        let scale = 10_u64.checked_pow(answers.get(&decimals)?.into()).unwrap_or(0);
        into.oracle.answer = (Wide::of(round.answer) * 100_000_000 / scale).get()?;
        into.oracle.updated_at = Timestamp::saturating_from(round.updatedAt);
        let marks = &mut into.oracle.marks;
        marks
            .extend(answers.optional(&perps_mark).map(|it| (Market::Perps, MarkRange::at(Price::saturating_from(it)))));
        let perps_prices = answers.get(&perps_prices)?;
        let mut books = vec![(Market::Perps, [perps_prices.bids, perps_prices.asks])];
        for (market, prices, range) in &dated {
            let prices = answers.get(prices)?;
            books.push((*market, [prices.bids, prices.asks]));
            let range = answers.optional(range).map(|range| [range.low, range.high].map(Price::saturating_from));
            marks.extend(range.map(|[low, high]| (*market, MarkRange { low, high })));
        }
        let index = into.oracle.last_index().map(MarkRange::at);
        into.oracle.marks.retain(|_, range| Ok(*range) != index);

        let mut reads = Reads::default();
        let bitcoin = BitcoinTickets::ask(&mut reads, answers.optional(&bitcoin_feed).unwrap_or_default());
        let mut perps_sizes = Vec::new();
        let mut futures_sizes = Vec::new();
        for (market, sides) in books {
            for (side, prices) in Side::BOTH.into_iter().zip(sides) {
                for price in prices.into_iter().take(Venue::MAX_LEVELS) {
                    let level = (market, side, Price::saturating_from(price));
                    let is_bid = side == Side::Buy;
                    match market.expiry() {
                        None => perps_sizes
                            .push((level, reads.add(perps, IPerps::getQuantityAtPriceCall::new((price, is_bid))))),
                        Some(date) => {
                            let call = IFutures::getQuantityAtPriceCall::new((date.uint(), price, is_bid));
                            futures_sizes.push((level, reads.add(futures, call)));
                        }
                    }
                }
            }
        }
        let answers = reads.run(&self.rpc, Some(block)).await?;
        let perps_sizes = perps_sizes.iter().map(|(level, size)| (level, answers.get(size)));
        for (level, size) in perps_sizes.chain(futures_sizes.iter().map(|(level, size)| (level, answers.get(size)))) {
            into.levels.insert(*level, Quantity::saturating_from(size?).min(level.0.venue().max_quantity()));
        }
        into.bitcoin = bitcoin.read(&answers);
        Ok(())
    }

    async fn trades(&self, contracts: &Contracts, first: u64, last: u64) -> Result<Vec<Match>, Error> {
        let filter = json!({
            "fromBlock": U64::from(first),
            "toBlock": U64::from(last),
            "address": [contracts.perps, contracts.futures],
            "topics": [[IPerps::OrderMatched::SIGNATURE_HASH, IFutures::OrderMatched::SIGNATURE_HASH]],
        });
        let logs: Vec<Log> = self.rpc.request("eth_getLogs", json!([filter])).await?;
        let trade = |log: &Log| match Event::decode(contracts, &log.inner) {
            Ok(Some(Event::OrderMatched(trade))) => Ok(trade),
            _ => Err(Error::Source("eth_getLogs gave a log that is not a trade".into())),
        };
        logs.iter().map(trade).collect()
    }
}
