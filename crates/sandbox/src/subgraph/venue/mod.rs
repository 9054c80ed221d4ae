//! Turns a venue's events into rows, with the real indexers' arithmetic and oddities.

mod orders;
mod positions;

use alloy_primitives::{Address, B256};
use hashpower_core::{Event, Expiry, Market, Price, Schedule, Usdc, Venue};

use super::engine::{Row, Store, Value};
use super::stamp::Stamp;
use crate::bitcoin::HASHES_PER_CONTRACT_SECOND;
use crate::chain::{Chain, Mined};
use crate::contracts::{CONTRACTS, Emitted, HASHPRICE_USD_FEED};

/// The writes for one log.
struct Indexing<'a> {
    store: &'a mut Store,
    venue: Venue,
    mined: &'a Mined,
    hash: Value,
    log_index: u32,
    /// The order last created in this transaction, which is the taker of any match.
    incoming: Value,
}

fn root_table(venue: Venue) -> &'static str {
    match venue {
        Venue::Futures => "Futures",
        Venue::Perps => "Perps",
    }
}

pub(super) fn index(store: &mut Store, venue: Venue, chain: &Chain, transactions: &[Mined]) {
    for mined in transactions {
        store.block = mined.block;
        let mut indexing =
            Indexing { store, venue, mined, hash: mined.hash().into(), log_index: 0, incoming: Value::Null };
        for (index, log) in mined.indexed_logs() {
            indexing.log_index = index;
            if let Emitted::Exchange(event) = log
                && venue_of(event) == Some(venue)
            {
                indexing.event(event);
            }
        }
    }
    store.block = store.head().number;
    store.edit(root_table(venue), &0.into(), |root| copy_settings(root, venue, chain));
}

fn venue_of(event: &Event) -> Option<Venue> {
    match *event {
        Event::OrderCreated(order) => Some(order.market.venue()),
        Event::OrderMatched(trade) => Some(trade.market.venue()),
        Event::OrderUpdated { venue, .. }
        | Event::OrderCancelled { venue, .. }
        | Event::OrderLiquidated { venue, .. } => Some(venue),
        Event::PositionLiquidated { market, .. } | Event::BackstopAssigned { market, .. } => Some(market.venue()),
        Event::FundingUpdated { .. } | Event::FundingSettled { .. } => Some(Venue::Perps),
        Event::PositionSettled { .. } | Event::SettlementPriceRecorded { .. } => Some(Venue::Futures),
        _ => None,
    }
}

/// The real indexers never update the two balances from zero, so neither does this.
fn copy_settings(root: &mut Row, venue: Venue, chain: &Chain) {
    let exchange = chain.exchange();
    let started = chain.header.genesis.time;
    let fees = exchange.fees(venue);
    root.set("contractAddress", CONTRACTS.venue(venue)).set("collateralVault", CONTRACTS.vault);
    root.set("priceOracle", HASHPRICE_USD_FEED).set("portfolioMargin", CONTRACTS.engine);
    root.set("quantityDecimals", i32::from(venue.quantity_decimals())).set("minimumPriceIncrement", Price::TICK.get());
    root.set("takerFeeBps", i32::from(fees.taker_bps)).set("makerFeeBps", i32::from(fees.maker_bps));
    root.set("liquidationFeeBps", i32::from(fees.liquidation_bps));
    root.set("liquidatorShareBps", i32::from(fees.liquidator_share_bps));
    root.set("initializedAt", started).raise("lastUpdatedAt", started.into());
    if venue == Venue::Perps {
        root.set("fundingRateMaxBps", exchange.funding.max_rate_bps).set("fundingPeriod", exchange.funding.period);
        root.raise("lastFundingUpdateTime", started.into());
    } else {
        let (first, count) = chain.world().expiry_grid();
        root.set("firstFutureExpirationDate", first.get()).set("futureExpirationDatesCount", i32::from(count));
        root.set("contractSizeHpsDay", HASHES_PER_CONTRACT_SECOND);
        root.set("expirationIntervalDays", i32::from(Schedule::INTERVAL_DAYS));
    }
}

/// The mean of `old` over `old_size` and `price` over `size`, truncated at each step as the real indexers do.
fn running_average(old: i128, old_size: i128, price: i128, size: i128) -> i128 {
    let total = old.saturating_mul(old_size).saturating_add(price.saturating_mul(size));
    total.checked_div(old_size.saturating_add(size)).unwrap_or_default()
}

fn expiration_id(expiry: Expiry) -> Value {
    B256::from(expiry.uint()).into()
}

/// Fills in whichever of a future's two fields the row has.
fn date(row: &mut Row, market: Market) {
    if let Market::Futures(expiry) = market {
        row.set("expirationAt", expiry.get());
        if row.has("expiration") {
            row.set("expiration", expiration_id(expiry));
        }
    }
}

impl Indexing<'_> {
    fn event(&mut self, event: &Event) {
        match *event {
            Event::OrderCreated(ref order) => self.order_created(order),
            Event::OrderUpdated { id, owner, quantity, .. } => self.order_resized(id, owner, quantity, false),
            Event::OrderCancelled { id, owner, .. } => self.order_resized(id, owner, Default::default(), true),
            Event::OrderLiquidated { id, liquidator, fee, .. } => {
                self.store.edit("Order", &id.0.into(), |order| {
                    order.set("status", "LIQUIDATED").set("liquidator", liquidator).set("liquidationFee", fee.get());
                });
                self.count_liquidation(0);
            }
            Event::OrderMatched(ref trade) => self.matched(trade),
            Event::PositionLiquidated { .. } | Event::BackstopAssigned { .. } | Event::PositionSettled { .. } => {
                self.moved_off_book(event);
            }
            Event::SettlementPriceRecorded { expiry, price, recorded_by } => {
                let Stamp { time, block, hash, .. } = self.stamp();
                self.store.edit("FuturesExpiration", &expiration_id(expiry), |row| {
                    row.set("expirationAt", expiry.get()).set("settlementPrice", price.get()).set("settledAt", time);
                    row.set("recordedBy", recorded_by)
                        .set("recordTransactionHash", hash)
                        .set("recordBlockNumber", block);
                });
            }
            Event::FundingUpdated { index, time, .. } => {
                // Not the event's own step, so that the rows still add up once some updates are forgotten.
                let last = self.store.edit(root_table(self.venue), &0.into(), |it| it.int("cumulativeFundingPerUnit"));
                let index = Usdc::saturating_from_signed(index).get();
                let delta = index.saturating_sub(last);
                let stamp = self.stamp();
                self.store.edit("FundingUpdate", &stamp.id(&[]), |row| {
                    stamp.apply(row).set("fundingRate", delta).set("cumulativeFundingPerUnit", index);
                });
                self.root(|root| root.set("cumulativeFundingPerUnit", index).set("lastFundingUpdateTime", time.get()));
            }
            Event::FundingSettled { user, amount } => self.funding_settled(user, amount.negated().get()),
            _ => {}
        }
    }

    /// Unlike the event, the row counts what was received as positive.
    fn funding_settled(&mut self, user: Address, received: i128) {
        let (session, paid_total, received_total) = self.user(user, |row| {
            row.add(if received > 0 { "totalFundingReceived" } else { "totalFundingPaid" }, received.saturating_abs());
            let session = Some(row.get("currentSessionId").clone()).filter(|id| !id.text().is_empty());
            (session, row.int("totalFundingPaid"), row.int("totalFundingReceived"))
        });
        if let Some(session) = &session {
            self.store.edit("PositionSession", session, |row| {
                row.add("fundingFees", received);
            });
        }
        let stamp = self.stamp();
        self.store.edit("FundingSettlement", &stamp.id(&[]), |row| {
            stamp.apply(row).set("user", user).set("amount", received);
            row.set("positionSession", session.unwrap_or(Value::Null));
            row.set("cumulativeFundingPaid", paid_total).set("cumulativeFundingReceived", received_total);
        });
    }

    /// Liquidations are counted by transaction.
    fn count_liquidation(&mut self, value: i128) {
        let is_first = self.store.edit("LiquidationTx", &self.hash, |row| row.is_new);
        self.root(|root| root.add("totalLiquidations", is_first.into()).add("totalLiquidatedValue", value));
    }

    fn root(&mut self, change: impl FnOnce(&mut Row) -> &mut Row) {
        self.store.edit(root_table(self.venue), &0.into(), |root| {
            change(root).set("lastUpdatedAt", self.mined.time.get());
        });
    }

    fn user<T: Default>(&mut self, address: Address, change: impl FnOnce(&mut Row) -> T) -> T {
        let id = Value::from(address);
        let time = self.mined.time.get();
        let (is_new, result) = self.store.edit("User", &id, |user| {
            if user.is_new {
                user.set("address", &id).set("createdAt", time);
            }
            (user.is_new, change(user.set("lastActivityAt", time)))
        });
        if is_new {
            self.root(|root| root.add("totalUsers", 1));
        }
        result
    }

    fn stamp(&self) -> Stamp {
        Stamp::new(self.mined, self.log_index)
    }
}
