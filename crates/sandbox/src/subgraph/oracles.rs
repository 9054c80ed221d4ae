//! Turns the feeds' rounds into ticks and candles.

use hashpower_core::Timestamp;

use super::engine::{INTERVALS, Row, Store, Value};
use crate::chain::{Chain, Mined};
use crate::contracts::{BTC_USD_FEED, Emitted, HASHPRICE_BTC_FEED, HASHPRICE_USD_FEED, Round};

const MICROSECONDS: i128 = 1_000_000;

/// One series' entity, its candle tables in the order of `INTERVALS`, and its value's field.
struct Series(&'static str, [&'static str; 2], &'static str);

macro_rules! series {
    ($entity:literal, $field:literal) => {
        Series($entity, [concat!($entity, "Candle/hour"), concat!($entity, "Candle/day")], $field)
    };
}

/// Each with its name in `LatestRates`, its window in blocks, and how far luck moves it, in basis points.
const HASHRATES: [(Series, &str, i128, i128); 2] = [
    (series!("NetworkHashrate1d", "hashrateHpS"), "networkHashrate1d", 144, 800),
    (series!("NetworkHashrate7d", "hashrateHpS"), "networkHashrate7d", 1_008, 300),
];

#[derive(Debug, Default)]
pub(super) struct OracleIndexer {
    ticks: i128,
    height: u64,
}

impl OracleIndexer {
    pub(super) fn begin(&mut self, store: &mut Store, chain: &Chain) {
        *self = Self::default();
        for table in ["HashpriceMeta", "HashpriceMetaV2"] {
            store.edit(table, &0.into(), |meta| {
                meta.set("hashpriceUsdAddress", HASHPRICE_USD_FEED).set("hashpriceUsdDecimals", 8);
                meta.set("hashpriceBtcAddress", HASHPRICE_BTC_FEED).set("hashpriceBtcDecimals", 16);
                meta.set("btcUsdAddress", BTC_USD_FEED).set("btcUsdDecimals", 8);
            });
        }
        self.round(store, &chain.first_round, chain.time_of(0).unwrap_or_default());
    }

    /// Has the next round tick Bitcoin's series too, whose last ticks may have been undone.
    pub(super) fn forget_height(&mut self) {
        self.height = 0;
    }

    pub(super) fn index(&mut self, store: &mut Store, mined: &Mined) {
        store.block = mined.block;
        for log in mined.logs() {
            if let Emitted::Round(round) = log
                && round.hashprice_usd > 0
            {
                self.round(store, round, mined.time);
            }
        }
    }

    fn round(&mut self, store: &mut Store, round: &Round, time: Timestamp) {
        // The real mapping stores seconds here too.
        let oldest_input = |tick: &mut Row| {
            tick.set("minTimestamp", round.updated_at.get());
        };
        self.tick(store, &series!("HashpriceUsd", "price"), round.hashprice_usd, time, oldest_input);
        let btc_usd = round.btc_usd();
        let mut latest =
            vec![("btcUsd", "Price", btc_usd, self.tick(store, &series!("BtcUsd", "price"), btc_usd, time, |_| ()))];
        if std::mem::replace(&mut self.height, round.height) != round.height {
            let price = round.hashprice_btc();
            let id = self.tick(store, &series!("HashpriceBtc", "price"), price, time, |tick| {
                tick.set("confirmedHeight", round.height).set("avgFees", round.average_fees);
            });
            latest.push(("hashpriceBtc", "Price", price, id));
            for (series, name, blocks, swing) in &HASHRATES {
                // Luck is a triangle wave over four windows: made up, but smooth and repeatable.
                let luck = swing * ((i128::from(round.height) % (4 * blocks) - 2 * blocks).abs() - blocks) / blocks;
                let seconds = blocks * 600 * (10_000 + luck) / 10_000;
                let hashrate = (round.work() * *blocks / seconds).get().unwrap_or_default();
                let id = self.tick(store, series, hashrate, time, |tick| {
                    tick.set("confirmedHeight", round.height).set("elapsedSeconds", seconds).set("exact", true);
                });
                latest.push((name, "HpS", hashrate, id));
            }
        }
        let block = store.block;
        store.edit("LatestRates", &0.into(), |rates| {
            rates.set("btcUsdAggregator", BTC_USD_FEED);
            rates.set("networkHashrate1dExact", true).set("networkHashrate7dExact", true);
            for (name, unit, value, id) in latest {
                rates.set(&format!("{name}{unit}"), value).set(&format!("{name}Id"), id);
                rates
                    .set(&format!("{name}UpdatedAt"), round.updated_at.get())
                    .set(&format!("{name}BlockNumber"), block);
            }
        });
    }

    /// Returns the tick's id.
    fn tick(
        &mut self,
        store: &mut Store,
        Series(entity, candle_tables, field): &Series,
        value: i128,
        time: Timestamp,
        complete: impl FnOnce(&mut Row),
    ) -> Value {
        self.ticks += 1;
        let block = store.block;
        // graph-node puts the block in an id's upper half.
        let id = Value::from((i128::from(block) << 32) + self.ticks);
        store.edit(entity, &id, |tick| {
            complete(
                tick.set("timestamp", i128::from(time.get()) * MICROSECONDS)
                    .set("blockNumber", block)
                    .set(field, value),
            );
        });
        for (table, (_, seconds)) in candle_tables.iter().zip(INTERVALS) {
            let start = time.get() / seconds * seconds;
            store.edit(table, &start.into(), |candle| {
                if candle.is_new {
                    candle.set("timestamp", i128::from(start) * MICROSECONDS).set("open", value).set("low", value);
                }
                let low = candle.int("low").min(value);
                candle.raise("high", value).set("low", low).set("close", value).add("sum", value).add("count", 1);
            });
        }
        id
    }
}
