//! Copies a snapshot of the followed network onto the chain, by ordinary transactions.

use std::time::{Duration, Instant};

use alloy_primitives::U256;
use hashpower_core::abi::{IEngine, IPerps, IVault};
use hashpower_core::{Action, Event, Fees, Intent, MarkRange, Market, Match, Quantity, Schedule, TimeInForce};

use super::source::{Levels, Snapshot};
use crate::Error;
use crate::bots::{self, KEEPER, Quote, TAKERS, is_bot, is_maker};
use crate::chain::{Chain, Entry, Mined};
use crate::contracts::abi::ISandbox;
use crate::contracts::{CONTRACTS, Emitted, HASHPRICE_BTC_FEED};

/// New orders are refused once the books are older than this.
const MAX_BOOK_AGE: Duration = Duration::from_secs(30);

#[derive(Debug, Default)]
pub(crate) struct Mirror {
    /// How much of each real level paper orders have traded with. It stays taken for as long as the level lasts, so
    /// that the same liquidity is never traded twice.
    taken: Levels,
    /// The first block that `taken` does not yet count.
    next_block: u64,
    seen_at: Option<Instant>,
}

impl Mirror {
    pub(crate) fn apply(&mut self, chain: &mut Chain, snapshot: &Snapshot) -> Result<(), Error> {
        copy_settings(chain, snapshot)?;
        copy_oracle(chain, snapshot)?;
        bots::clear_expired(chain)?;
        repeat_trades(chain, snapshot);
        let saved = self.taken.clone();
        self.count_taken(chain);
        let has_grown = self.taken != saved;
        self.taken.retain(|level, taken| {
            *taken = snapshot.levels.get(level).copied().unwrap_or_default().min(*taken);
            !taken.is_zero()
        });
        if has_grown || self.taken != saved {
            chain.record(|| Entry::Taken(self.taken.clone().into_iter().collect()));
        }
        let left =
            |level, size: Quantity| Quantity::new(size.get() - self.taken.get(level).map_or(0, |taken| taken.get()));
        let quotes =
            snapshot.levels.iter().map(|(level, size)| (*level, Quote { size: left(level, *size), orders: 1 }));
        bots::quote(chain, &quotes.collect());
        self.seen_at = Some(snapshot.seen_at);
        Ok(())
    }

    /// The count at the chain's present block.
    pub(crate) fn save(&mut self, chain: &Chain) -> Entry {
        self.count_taken(chain);
        Entry::Taken(self.taken.clone().into_iter().collect())
    }

    /// Takes up the count that was saved at the chain's present block.
    pub(crate) fn resume(&mut self, chain: &Chain, taken: Levels) {
        self.taken = taken;
        self.next_block = chain.head() + 1;
    }

    pub(crate) fn require_fresh(&self) -> Result<(), Error> {
        match self.seen_at.map(|seen| seen.elapsed()).filter(|age| *age > MAX_BOOK_AGE) {
            None => Ok(()),
            Some(age) => Err(Error::refused(format!(
                "the followed network has shown no new block for {} s, so new orders are refused until it does",
                age.as_secs()
            ))),
        }
    }

    fn count_taken(&mut self, chain: &Chain) {
        let first = std::mem::replace(&mut self.next_block, chain.head() + 1);
        let mut incoming = None;
        for log in chain.mined_in(first, chain.head()).iter().flat_map(Mined::logs) {
            let trade = match log {
                Emitted::Exchange(Event::OrderCreated(order)) => {
                    incoming = Some(order);
                    continue;
                }
                Emitted::Exchange(Event::OrderMatched(trade)) => trade,
                _ => continue,
            };
            let side = trade.quantity.side();
            let level = match incoming {
                _ if is_maker(trade.maker) && !is_bot(trade.taker) => (trade.market, side.opposite(), trade.price),
                Some(order) if is_maker(trade.taker) => (trade.market, side, order.price),
                _ => continue,
            };
            let taken = self.taken.entry(level).or_default();
            *taken = Quantity::new(taken.get().saturating_add(trade.quantity.abs().get()));
        }
    }
}

/// Sends each real trade again, so that it meets any paper order that would have been ahead of its maker.
fn repeat_trades(chain: &mut Chain, snapshot: &Snapshot) {
    let [taker, ..] = TAKERS;
    for &Match { market, price, quantity, .. } in &snapshot.trades {
        let intent = Intent { market, price, quantity, time_in_force: TimeInForce::Ioc };
        chain.try_act(taker, &Action::Place(intent));
    }
}

fn copy_settings(chain: &mut Chain, snapshot: &Snapshot) -> Result<(), Error> {
    let exchange = chain.exchange().clone();
    let owner = chain.world().owner;
    if exchange.shocks != snapshot.shocks {
        let [initial, maintenance] = [snapshot.shocks.initial, snapshot.shocks.maintenance].map(U256::saturating_from);
        let [im_vol, mm_vol] = chain.world().vol_shocks;
        let call = IEngine::setShocksCall { imSpot: initial, mmSpot: maintenance, imVol: im_vol, mmVol: mm_vol };
        chain.call(owner, CONTRACTS.engine, &call)?;
    }
    for (venue, fees) in snapshot.fees.into_iter().filter(|(venue, fees)| exchange.fees(*venue) != *fees) {
        let Fees { taker_bps: taker, maker_bps: maker, liquidation_bps: liquidation, liquidator_share_bps } = fees;
        let call = ISandbox::setFeesCall { taker, maker, liquidation, liquidatorShare: liquidator_share_bps };
        chain.call(owner, CONTRACTS.venue(venue), &call)?;
    }
    // A period of zero means that funding was never turned on. It cannot be set, and a cap of zero does the same.
    let (cap, period) = if snapshot.funding.1 == 0 { (0, exchange.funding.period) } else { snapshot.funding };
    if (exchange.funding.max_rate_bps, exchange.funding.period) != (cap, period) {
        let call = IPerps::setFundingParametersCall { maxBps: U256::from(cap), period: U256::from(period) };
        chain.call(owner, CONTRACTS.perps, &call)?;
    }
    if exchange.schedule != Schedule::Listed(snapshot.expiries.as_slice().into()) {
        let dates = snapshot.expiries.iter().map(|date| date.get()).collect();
        chain.call(owner, CONTRACTS.futures, &ISandbox::setExpirationDatesCall { dates })?;
    }
    for (date, price) in snapshot.settlements.iter().filter(|(date, _)| !exchange.settlement_prices.contains_key(date))
    {
        chain.call(
            owner,
            CONTRACTS.futures,
            &ISandbox::setSettlementPriceCall { expirationAt: date.get(), price: price.get() },
        )?;
    }
    match (exchange.vault.halted, snapshot.halted) {
        (false, true) if chain.world().version.can_halt() => chain.call(owner, CONTRACTS.vault, &IVault::haltCall),
        (true, false) => chain.call(owner, CONTRACTS.vault, &IVault::resumeCall),
        _ => Ok(()),
    }
}

/// The round keeps its own time, so the sandbox's oracle goes stale when the real one does.
fn copy_oracle(chain: &mut Chain, snapshot: &Snapshot) -> Result<(), Error> {
    let ours = chain.exchange().oracle.clone();
    let theirs = &snapshot.oracle;
    if ours.marks != theirs.marks {
        let mark = |(market, range): (&Market, &MarkRange)| ISandbox::Mark {
            expirationAt: market.expiry().unwrap_or_default().get(),
            low: range.low.get(),
            high: range.high.get(),
        };
        let call = ISandbox::setMarksCall { marks: theirs.marks.iter().map(mark).collect() };
        chain.call(chain.world().owner, CONTRACTS.futures, &call)?;
    }
    if (ours.answer, ours.updated_at) != (theirs.answer, theirs.updated_at) || chain.world().feeds.is_untouched() {
        match snapshot.bitcoin {
            Some(tip) => chain.call(KEEPER, HASHPRICE_BTC_FEED, &tip.relay(theirs.answer, theirs.updated_at)),
            None => bots::publish(chain, theirs.answer, theirs.updated_at),
        }?;
    }
    Ok(())
}
