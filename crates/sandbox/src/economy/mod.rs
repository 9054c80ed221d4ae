//! What moves the index of a market that moves by itself: Bitcoin's network and price, or a replayed history.
//!
//! It goes in steps of five minutes, and each step's chance depends only on the seed and the step's number.

mod dice;
mod mining;
mod replay;

use hashpower_core::{Oracle, Overflow, Price, Timestamp, Wide};
use serde::{Deserialize, Serialize};

pub(crate) use dice::{Draw, dice};
pub(crate) use replay::HISTORY_DAYS;
pub use replay::Replay;

use crate::bitcoin::{self, Tip};
use mining::Mining;

pub(crate) const STEP_SECONDS: u64 = 300;
/// Parts per million.
pub(crate) const PPM: i128 = 1_000_000;
/// A step moves the bitcoin price by the sum of two even draws this wide, in ppm. That is 2.5% a day.
const WANDER: i128 = 1_804;
/// The volatility follows about this many of the latest moves.
const VOLATILITY_WINDOW: i128 = 60;
/// The BTC hashprice has 16 decimals.
const BTC_HASHPRICE_UNIT: i128 = 10_000_000_000_000_000;

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Economy {
    pub seed: u64,
    /// When the made-up past ends and the market opens.
    opens_at: Timestamp,
    /// How many steps have been taken, and when the last one ended.
    pub steps: u64,
    pub time: Timestamp,
    /// The USD hashprice, with 8 decimals.
    pub answer: i128,
    /// The answer that the feed was last known to have. Any other was set by somebody.
    pub published: i128,
    /// With 8 decimals. A replay may not know it.
    bitcoin_price: Option<i128>,
    /// The mean square of the index's move in a step, in ppm.
    variance: i128,
    mining: Mining,
    replayed_day: Option<Timestamp>,
}

impl Economy {
    /// Starts at `start`. Unless it is replayed, its index comes to about `opening_answer` at `opens_at`.
    pub(crate) fn new(
        seed: u64,
        start: Timestamp,
        opens_at: Timestamp,
        opening_answer: i128,
        replay: Option<&Replay>,
    ) -> Result<Self, Overflow> {
        let mut economy = Self {
            seed,
            opens_at,
            steps: 0,
            time: start,
            answer: opening_answer,
            published: opening_answer,
            bitcoin_price: None,
            variance: WANDER * WANDER * 2 / 3,
            mining: Mining::new(seed, start),
            replayed_day: None,
        };
        if let Some(replay) = replay {
            economy.follow(replay);
        } else {
            economy.imply_bitcoin_price()?;
            let mut rehearsal = economy;
            while rehearsal.next_time() <= opens_at {
                rehearsal.step(None)?;
            }
            economy.answer = (Wide::of(opening_answer) * opening_answer / rehearsal.answer).get()?;
            economy.imply_bitcoin_price()?;
        }
        economy.published = economy.answer;
        Ok(economy)
    }

    pub(crate) fn next_time(&self) -> Timestamp {
        Timestamp::new(self.time.get().saturating_add(STEP_SECONDS))
    }

    pub(crate) fn step(&mut self, replay: Option<&Replay>) -> Result<(), Overflow> {
        let before = self.answer;
        self.steps += 1;
        self.mining.mine(self.seed, self.steps, self.time, self.next_time());
        self.time = self.next_time();
        match replay {
            Some(replay) => self.follow(replay),
            None => self.wander()?,
        }
        self.note_move_from(before)
    }

    /// Goes on from an answer that somebody else gave the feed.
    pub(crate) fn adopt(&mut self, answer: i128) -> Result<(), Overflow> {
        let before = std::mem::replace(&mut self.answer, within_limits(answer));
        self.published = answer;
        if self.replayed_day.is_none() {
            self.imply_bitcoin_price()?;
        } else if let Some(price) = self.bitcoin_price {
            self.bitcoin_price = Some((Wide::of(price) * self.answer / before).get()?);
        }
        self.note_move_from(before)
    }

    /// The standard deviation of the index's move over `seconds`, in ppm.
    pub(crate) fn volatility(&self, seconds: u64) -> i128 {
        (self.variance.saturating_mul(seconds.into()) / i128::from(STEP_SECONDS)).max(0).isqrt()
    }

    pub(crate) fn replayed_day(&self) -> Option<Timestamp> {
        self.replayed_day
    }

    /// What the oracle is told of Bitcoin. Where a replay has both prices, difficulty is what makes them agree.
    pub(crate) fn tip(&self) -> Result<Tip, Overflow> {
        let tip = self.mining.tip;
        let Some(bitcoin_price) = self.bitcoin_price.filter(|_| self.replayed_day.is_some()) else { return Ok(tip) };
        let at_difficulty_one = bitcoin::hashprice(tip.height, 1, tip.average_fees)?;
        let difficulty = (Wide::of(at_difficulty_one) * bitcoin_price / self.answer / BTC_HASHPRICE_UNIT).get()?;
        Ok(Tip { difficulty, previous_difficulty: difficulty, ..tip })
    }

    fn wander(&mut self) -> Result<(), Overflow> {
        let mut chance = dice(self.seed, Draw::BitcoinPrice, self.steps);
        let change = chance.i128(-WANDER..=WANDER) + chance.i128(-WANDER..=WANDER);
        let price = (Wide::of(self.bitcoin_price.unwrap_or_default()) * (PPM + change) / PPM).get()?;
        self.bitcoin_price = Some(price);
        self.answer = within_limits((Wide::of(self.btc_hashprice()?) * price / BTC_HASHPRICE_UNIT).get()?);
        Ok(())
    }

    /// Takes up a day's prices when it begins, so that a price set by hand lasts until the next.
    fn follow(&mut self, replay: &Replay) {
        let day = replay.day_at(self.time.get().cast_signed().saturating_sub(self.opens_at.get().cast_signed()));
        if self.replayed_day.replace(day) != Some(day)
            && let Some((hashprice, bitcoin_price)) = replay.prices_on(day)
        {
            self.answer = within_limits(Oracle::answer_for(hashprice));
            self.bitcoin_price = bitcoin_price.map(|price| price.get().saturating_mul(100));
        }
    }

    fn imply_bitcoin_price(&mut self) -> Result<(), Overflow> {
        self.bitcoin_price = Some((Wide::of(self.answer) * BTC_HASHPRICE_UNIT / self.btc_hashprice()?).get()?);
        Ok(())
    }

    fn btc_hashprice(&self) -> Result<i128, Overflow> {
        let tip = &self.mining.tip;
        bitcoin::hashprice(tip.height, tip.difficulty, tip.average_fees)
    }

    fn note_move_from(&mut self, before: i128) -> Result<(), Overflow> {
        let change = ((Wide::of(self.answer) - before) * PPM / before).get::<i128>()?.clamp(-PPM, PPM);
        self.variance =
            (Wide::of(self.variance) + (Wide::of(change * change) - self.variance) / VOLATILITY_WINDOW).get()?;
        Ok(())
    }
}

/// The nearest answer that the venues can take as their mark.
fn within_limits(answer: i128) -> i128 {
    answer.clamp(Oracle::answer_for(Price::TICK), Oracle::answer_for(Price::MAX))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each step at which Bitcoin's height passed a multiple of `blocks`, with the economy before and after it.
    fn crossings(blocks: u64) -> Vec<(Economy, Economy)> {
        // Three months before the 2028 halving.
        let start = Timestamp::new(1_831_680_000);
        let mut economy = Economy::new(5, start, start, 3_766_413_350, None).unwrap();
        let steps = (0..150 * 288).map(|_| {
            let before = economy;
            economy.step(None).unwrap();
            (before, economy)
        });
        steps.filter(|(before, after)| before.mining.tip.height / blocks != after.mining.tip.height / blocks).collect()
    }

    #[test]
    fn the_halving_halves_the_index() {
        let [(before, after)] = crossings(210_000)[..] else { panic!("not one halving") };
        assert!((49..=54).contains(&(after.answer * 100 / before.answer)));
    }

    #[test]
    fn a_retarget_follows_the_epochs_pace_and_moves_the_index_against_it() {
        let retargets = crossings(2_016);
        assert!(retargets.len() >= 10);
        for (before, after) in retargets {
            let old = before.mining.tip;
            let new = after.mining.tip;
            // The epoch's last block came no earlier than the old tip, and before the next epoch's first.
            let after_epoch_ending =
                |end: Timestamp| old.difficulty * 2_016 * 600 / i128::from(end.seconds_since(old.epoch_started_at));
            assert!(
                (after_epoch_ending(new.epoch_started_at)..=after_epoch_ending(old.time)).contains(&new.difficulty)
            );
            assert!((after.answer * PPM / before.answer).abs_diff(old.difficulty * PPM / new.difficulty) < 5_000);
            assert_eq!(
                (new.previous_difficulty, new.previous_epoch_started_at),
                (old.difficulty, old.epoch_started_at)
            );
        }
    }
}
