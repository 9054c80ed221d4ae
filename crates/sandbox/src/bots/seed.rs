//! Plays out a month of history, so that the deep market starts with a past.

use alloy_primitives::U256;
use fastrand::Rng;
use hashpower_core::{Action, DAY, Expiry, Intent, Market, Price, Quantity, Schedule, Side, TimeInForce, Timestamp};

use super::deep_maker::{DeepMaker, FAR_STEP};
use super::quoting::quote;
use super::{KEEPER, TAKERS, clear_expired, fund_demo_wallet, publish, take};
use crate::chain::Chain;
use crate::clock::HOUR;
use crate::contracts::abi::ISandbox;
use crate::contracts::{HASHPRICE_BTC_FEED, Round};
use crate::economy::HISTORY_DAYS;
use crate::{DEMO_WALLET, Error, Genesis};

/// The settled expiry is this many days back, which leaves the front month three weeks.
const DAYS_SINCE_SETTLEMENT: u64 = 9;
const RETARGET_DAYS: u64 = 14;
/// The last stretch, in which the price stands at its final value and every book is full.
const BUSY_SECONDS: u64 = 600;

/// Block 0 of a seeded market that opens at `now`, with the hashprice that it opens at.
pub(super) fn seeded_genesis(now: Timestamp, expiries: u8) -> Genesis {
    let start = Timestamp::new(now.get().saturating_sub(HISTORY_DAYS * DAY));
    let settled = Expiry::new((now.get() / DAY).saturating_sub(DAYS_SINCE_SETTLEMENT) * DAY + 12 * HOUR);
    let mut genesis = Genesis::new(start, settled);
    genesis.futures.expiration_count = expiries;
    genesis
}

#[derive(Debug)]
pub(super) struct Seed {
    rng: Rng,
    maker: DeepMaker,
    scale: u8,
    now: Timestamp,
    genesis: Genesis,
    /// The feed's rounds, oldest first.
    rounds: Vec<(Timestamp, i128)>,
}

impl Seed {
    pub(super) fn new(seed: u64, scale: u8, now: Timestamp) -> Result<Self, Error> {
        let maker = DeepMaker::new(seed, scale)?;
        let mut genesis = seeded_genesis(now, DeepMaker::expiries(scale));

        // The walk runs backward, so that every seed ends at the same price.
        let mut rng = Rng::with_seed(seed);
        let step = HOUR / 2 / u64::from(scale).min(3);
        let mut rounds = Vec::new();
        for time in (genesis.time + 1..=now.get().saturating_sub(BUSY_SECONDS)).rev().step_by(step as usize) {
            rounds.push((Timestamp::new(time), genesis.hashprice));
            genesis.hashprice += genesis.hashprice * (rng.i128(-3_500..=3_500) + rng.i128(-3_500..=3_500)) / 1_000_000;
        }
        rounds.reverse();
        Ok(Self { rng, maker, scale, now, genesis, rounds })
    }

    pub(super) fn genesis(&self) -> Genesis {
        self.genesis.clone()
    }

    pub(super) fn grow(mut self, chain: &mut Chain) -> Result<(), Error> {
        fund_demo_wallet(chain)?;
        let settled = Expiry::new(self.genesis.futures.first_expiration);
        let mut day = None;
        for (time, answer) in std::mem::take(&mut self.rounds) {
            chain.mine_empty(time);
            publish(chain, answer, time)?;
            if settled.get() < time.get() && chain.exchange().settlement_price(Market::Futures(settled)).is_none() {
                chain.act(KEEPER, &Action::Settle { positions: vec![(DEMO_WALLET, settled)] })?;
                clear_expired(chain)?;
            }
            let today = time.seconds_since(Timestamp::new(self.genesis.time)) / DAY;
            if day.replace(today) != Some(today) {
                self.move_bitcoin(chain, today)?;
                self.trade_thinly(chain, today)?;
            }
        }
        self.trade_busily(chain)?;
        self.rest_demo_orders(chain)?;
        chain.mine_empty(self.now);
        Ok(())
    }

    fn move_bitcoin(&mut self, chain: &mut Chain, day: u64) -> Result<(), Error> {
        let Round { height, mut difficulty, .. } = chain.world().round();
        if day % RETARGET_DAYS == RETARGET_DAYS / 2 {
            difficulty += difficulty * self.rng.i128(-50..200) / 10_000;
        }
        let call = ISandbox::setBitcoinCall {
            height: height.try_into().unwrap_or(u32::MAX),
            difficulty: U256::saturating_from(difficulty),
            avgFees: U256::from(self.rng.u64(1_800_000..4_000_000)),
        };
        chain.call(KEEPER, HASHPRICE_BTC_FEED, &call)
    }

    /// One day's trades, against just enough quotes for them in the perpetual and the front month.
    fn trade_thinly(&mut self, chain: &mut Chain, day: u64) -> Result<(), Error> {
        let front = chain.exchange().open_markets().first().copied().unwrap_or(Market::Perps);
        let maker =
            DeepMaker { levels: 1 + usize::from(self.scale), perps_premium: self.rng.i64(-2..=4), ..self.maker };
        let quotes = maker
            .around(chain.exchange(), chain.exchange().index()?, |market| market == front || market == Market::Perps);
        quote(chain, &quotes);
        match day {
            5 => take(chain, DEMO_WALLET, front, Quantity::new(-40))?,
            20 | 23 | 26 => take(chain, DEMO_WALLET, Market::Perps, Quantity::new(35_500_000))?,
            25 | 27 => take(chain, DEMO_WALLET, front, Quantity::new(-40))?,
            29 => take(chain, DEMO_WALLET, Market::Perps, Quantity::new(-10_000_000))?,
            _ => {}
        }
        for _ in 0..2 * self.scale {
            self.trade(chain, Market::Perps)?;
            self.trade(chain, front)?;
        }
        Ok(())
    }

    fn trade_busily(&mut self, chain: &mut Chain) -> Result<(), Error> {
        let quotes = self.maker.around(chain.exchange(), chain.exchange().index()?, |_| true);
        quote(chain, &quotes);
        let markets = chain.exchange().open_markets();
        let start = chain.now();
        if let Some(second_month) = markets.get(1) {
            take(chain, DEMO_WALLET, *second_month, Quantity::new(-60))?;
        }
        let rounds = 5 * u64::from(self.scale);
        for round in 1..=rounds {
            chain.mine_empty(Timestamp::new(start.get() + BUSY_SECONDS * round / (rounds + 1)));
            for market in markets.iter().chain([&Market::Perps]) {
                self.trade(chain, *market)?;
            }
        }
        Ok(())
    }

    fn trade(&mut self, chain: &mut Chain, market: Market) -> Result<(), Error> {
        let size = Quantity::new(self.rng.i128(100..1_800) * market.venue().one_contract().get() / 100);
        let side = if self.rng.bool() { Side::Buy } else { Side::Sell };
        take(chain, self.rng.choice(TAKERS).unwrap_or(KEEPER), market, size.on(side))
    }

    /// Bids and asks some way from the touch, at prices that the maker quotes too, so that they take up no level.
    fn rest_demo_orders(&self, chain: &mut Chain) -> Result<(), Error> {
        let front = Market::Futures(Expiry::new(self.genesis.futures.first_expiration + Schedule::INTERVAL_SECONDS));
        let per_side = 5 * u64::from(self.scale) / 2;
        let centre = chain.exchange().index()?.get() / FAR_STEP * FAR_STEP;
        for market in [Market::Perps, front] {
            let venue = market.venue();
            let order = |side, rank: u64| {
                let distance = (24 + 2 * rank) * FAR_STEP;
                let price = Price::new(if side == Side::Buy { centre - distance } else { centre + distance });
                let quantity = Quantity::new(venue.one_contract().get() * i128::from(5 + rank % 4 * 5)).on(side);
                Intent { market, price, quantity, time_in_force: TimeInForce::Gtc }
            };
            let intents = (0..per_side).flat_map(|rank| Side::BOTH.map(|side| order(side, rank))).collect();
            chain.act(DEMO_WALLET, &Action::PlaceBatch { venue, intents })?;
        }
        Ok(())
    }
}
