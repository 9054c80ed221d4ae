//! Runs a market whose index moves by itself: the thin one, or either one under a replay.
//!
//! Quoting in full at every step would take hours for a year. So while it plays time that has passed, it mines only
//! at the steps where something can happen, and there the maker shows only the quotes that can trade. It quotes in
//! full once it has caught up, which is all that anybody can trade with.

use std::collections::BTreeMap;

use hashpower_core::{Action, DAY, Exchange, Intent, Market, Oracle, Price, Quantity, Side, Timestamp};

use super::deep_maker::DeepMaker;
use super::flow::Arrival;
use super::quoting::{Quotes, quote};
use super::thin_maker::{self, REQUOTE_SECONDS, ThinMaker};
use super::{KEEPER, Ladder, Switches, TAKERS, is_bot, liquidate, settle_expiries};
use crate::Error;
use crate::chain::{Chain, DayStart, Entry};
use crate::clock::HOUR;
use crate::contracts::HASHPRICE_BTC_FEED;
use crate::economy::{Economy, PPM, Replay, STEP_SECONDS};

/// A move of this many ppm since the last round gets a round of its own, so that liquidations come in time.
const NOTABLE_MOVE: i128 = 20_000;

/// The best price of the wallets' resting orders on each side of each book.
type WalletTouch = BTreeMap<(Market, Side), Price>;

#[derive(Debug)]
pub(crate) struct MovingMarket {
    pub economy: Economy,
    pub replay: Option<Replay>,
    /// `None` in the thin market.
    deep_maker: Option<DeepMaker>,
    /// Orders a day from buyers and sellers.
    pub flow: u32,
    pub day_start: DayStart,
    /// The index that the full quotes were made for, and when.
    quoted: Option<(Price, Timestamp)>,
}

impl MovingMarket {
    pub(super) fn new(economy: Economy, replay: Option<Replay>, deep_maker: Option<DeepMaker>) -> Self {
        Self { economy, replay, deep_maker, flow: 0, day_start: DayStart::default(), quoted: None }
    }

    pub(super) fn save(&self) -> [Entry; 3] {
        [Entry::Economy(self.economy.into()), Entry::Flow(self.flow), Entry::DayStart(self.day_start)]
    }

    pub(super) fn forget_quotes(&mut self) {
        self.quoted = None;
    }

    /// Takes every step up to `time`.
    pub(super) fn play_until(&mut self, chain: &mut Chain, time: Timestamp, switches: Switches) -> Result<(), Error> {
        if self.economy.next_time() > time {
            return Ok(());
        }
        self.notice_set_price(chain)?;
        let mut wallets = wallet_touch(chain.exchange());
        while self.economy.next_time() <= time {
            self.economy.step(self.replay.as_ref())?;
            let arrival = Arrival::at(&self.economy, self.flow);
            if arrival.is_some() || self.is_round_due() || self.would_cross(chain.exchange(), &wallets, switches) {
                self.visit(chain, arrival, &wallets, switches)?;
                wallets = wallet_touch(chain.exchange());
            }
        }
        chain.record(|| Entry::Economy(self.economy.into()));
        Ok(())
    }

    /// Brings the feed and the full quotes up to the present.
    pub(super) fn tend(&mut self, chain: &mut Chain, switches: Switches) -> Result<(), Error> {
        self.notice_set_price(chain)?;
        self.note_new_day(chain);
        if !switches.feed_paused && chain.world().feeds.published_at < self.economy.time.min(chain.now()) {
            self.publish(chain)?;
            chain.record(|| Entry::Economy(self.economy.into()));
        }
        let now = chain.now();
        let Some(index) = chain.exchange().index().ok().filter(|_| !chain.exchange().vault.halted) else {
            return Ok(());
        };
        if self.quoted.is_some_and(|(quoted, at)| quoted == index && now.seconds_since(at) < REQUOTE_SECONDS) {
            return Ok(());
        }
        self.quoted = Some((index, now));
        settle_expiries(chain)?;
        let quotes = self.quotes(chain.exchange(), index, switches, |_, _, _, _| true);
        quote(chain, &quotes);
        Ok(())
    }

    /// Publishes again if a reorg took a round back. The older answer must not pass for one that somebody set.
    pub(super) fn restore_index(&mut self, chain: &mut Chain, switches: Switches) -> Result<(), Error> {
        let answer = chain.exchange().oracle.answer;
        if std::mem::replace(&mut self.economy.published, answer) != answer && !switches.feed_paused {
            self.publish(chain)?;
        }
        chain.record(|| Entry::Economy(self.economy.into()));
        Ok(())
    }

    /// Mines the economy's latest step.
    fn visit(
        &mut self,
        chain: &mut Chain,
        arrival: Option<Arrival>,
        wallets: &WalletTouch,
        switches: Switches,
    ) -> Result<(), Error> {
        self.quoted = None;
        chain.mine_empty(self.economy.time);
        self.note_new_day(chain);
        if !switches.feed_paused {
            self.publish(chain)?;
        }
        let Ok(index) = chain.exchange().index() else { return Ok(()) };
        settle_expiries(chain)?;
        let order = arrival.map(|arrival| arrival.order(&chain.exchange().open_markets(), index)).transpose()?;
        let can_trade = |market, side: Side, price, size_ahead: Quantity| {
            let meets = |order: &Intent| order.market == market && order.quantity.side() != side;
            // Funding accrues from the perpetual's best bid and ask.
            (market == Market::Perps && size_ahead.is_zero())
                || crosses(wallets, market, side, price)
                || order.is_some_and(|order| meets(&order) && size_ahead < order.quantity.abs())
        };
        let quotes = self.quotes(chain.exchange(), index, switches, can_trade);
        quote(chain, &quotes);
        if let Some((arrival, order)) = arrival.zip(order) {
            let taker = TAKERS.get(arrival.lot % TAKERS.len()).copied().unwrap_or(KEEPER);
            chain.try_act(taker, &Action::Place(order));
        }
        if switches.liquidates {
            liquidate(chain);
        }
        Ok(())
    }

    fn is_round_due(&self) -> bool {
        let Economy { time, answer, published, .. } = self.economy;
        let has_jumped = answer.abs_diff(published) > published.unsigned_abs() / (PPM / NOTABLE_MOVE) as u128;
        time.get() % HOUR < STEP_SECONDS || has_jumped
    }

    /// Whether the maker, quoting for the economy's latest step, would trade with a wallet's resting order.
    fn would_cross(&self, exchange: &Exchange, wallets: &WalletTouch, switches: Switches) -> bool {
        if wallets.is_empty() || switches.books_emptied || switches.feed_paused {
            return false;
        }
        let Ok(index) = Oracle { answer: self.economy.answer, ..Oracle::default() }.last_index() else { return false };
        exchange.open_markets().into_iter().zip(0..).any(|(market, slot)| {
            Side::BOTH.into_iter().filter(|side| wallets.contains_key(&(market, side.opposite()))).any(|side| {
                let best = self.ladder(exchange, index, market, slot, side).next();
                best.is_some_and(|(price, _)| crosses(wallets, market, side, price))
            })
        })
    }

    /// Each side's levels for as long as `is_shown`, which is also given the size at better prices.
    fn quotes(
        &self,
        exchange: &Exchange,
        index: Price,
        switches: Switches,
        is_shown: impl Fn(Market, Side, Price, Quantity) -> bool,
    ) -> Quotes {
        let mut quotes = Quotes::new();
        for (market, slot) in exchange.open_markets().into_iter().zip(0..).filter(|_| !switches.books_emptied) {
            for side in Side::BOTH {
                let mut size_ahead = 0;
                for (price, quote) in self.ladder(exchange, index, market, slot, side) {
                    if !is_shown(market, side, price, Quantity::new(size_ahead)) {
                        break;
                    }
                    size_ahead += quote.size.get();
                    quotes.insert((market, side, price), quote);
                }
            }
        }
        quotes
    }

    fn ladder(&self, exchange: &Exchange, index: Price, market: Market, slot: u32, side: Side) -> Ladder {
        match self.deep_maker {
            Some(maker) => maker.ladder(index, market, slot, side),
            None => {
                let volatility = self.economy.volatility(REQUOTE_SECONDS);
                ThinMaker { exchange, index, volatility, day_start: self.day_start }.ladder(market, slot, side)
            }
        }
    }

    fn publish(&mut self, chain: &mut Chain) -> Result<(), Error> {
        // The time just past is charged at the index that the book was quoted for.
        if chain.exchange().funding.updated_at < chain.now() {
            chain.try_act(KEEPER, &Action::UpdateFunding);
        }
        chain.call(KEEPER, HASHPRICE_BTC_FEED, &self.economy.tip()?.relay(self.economy.answer, chain.now()))?;
        self.economy.published = self.economy.answer;
        Ok(())
    }

    fn notice_set_price(&mut self, chain: &mut Chain) -> Result<(), Error> {
        let answer = chain.exchange().oracle.answer;
        if answer != self.economy.published {
            self.economy.adopt(answer)?;
            chain.record(|| Entry::Economy(self.economy.into()));
        }
        Ok(())
    }

    fn note_new_day(&mut self, chain: &mut Chain) {
        if self.day_start.day != chain.now().get() / DAY {
            self.begin_day(chain);
        }
    }

    /// Measures the maker's loss from now.
    pub(super) fn begin_day(&mut self, chain: &mut Chain) {
        self.day_start = thin_maker::day_start(chain.exchange());
        chain.record(|| Entry::DayStart(self.day_start));
    }
}

fn wallet_touch(exchange: &Exchange) -> WalletTouch {
    let mut touch = WalletTouch::new();
    let wallets = exchange.accounts().map(|(wallet, _)| wallet).filter(|wallet| !is_bot(*wallet));
    for order in wallets.flat_map(|wallet| exchange.orders_of(wallet)) {
        let side = order.quantity.side();
        let best = touch.entry((order.market, side)).or_insert(order.price);
        *best = if side == Side::Buy { order.price.max(*best) } else { order.price.min(*best) };
    }
    touch
}

/// Whether a quote on `side` at `price` would trade with a wallet's order.
fn crosses(wallets: &WalletTouch, market: Market, side: Side, price: Price) -> bool {
    wallets.get(&(market, side.opposite())).is_some_and(|resting| side.accepts(price, *resting))
}
