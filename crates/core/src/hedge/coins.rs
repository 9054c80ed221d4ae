//! The bitcoin that a fleet can expect to mine.

use std::fmt;

use super::bitcoin::Bitcoin;
use super::forecast::Forecast;
use super::measures::{HashDays, Ratio};
use super::stand_in::USUAL_DIFFICULTY_GROWTH;
use crate::{Overflow, Price, Timestamp, Usdc, Wide, decimal};

/// Fees above this share of the subsidy come in spikes of a few days, so no sale counts on them.
const LASTING_FEES: Ratio = Ratio::percent(5);

/// An amount of bitcoin in satoshis. It is written in whole coins, as `0.015`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Coins(i128);

impl Coins {
    /// None at all.
    pub const ZERO: Self = Self(0);
    /// One bitcoin.
    pub const ONE: Self = Self(100_000_000);

    /// Takes a count of satoshis.
    pub const fn new(satoshis: i128) -> Self {
        Self(satoshis)
    }

    /// The count of satoshis.
    pub const fn get(self) -> i128 {
        self.0
    }

    /// What this much is worth at `price` for one bitcoin.
    pub fn value(self, price: Usdc) -> Result<Usdc, Overflow> {
        (Wide::of(self) * price / Self::ONE).get()
    }
}

impl From<Coins> for Wide {
    fn from(coins: Coins) -> Self {
        coins.0.into()
    }
}

impl TryFrom<i128> for Coins {
    type Error = Overflow;

    fn try_from(satoshis: i128) -> Result<Self, Overflow> {
        Ok(Self(satoshis))
    }
}

impl fmt::Display for Coins {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&decimal::format(self.0, 8))
    }
}

/// What a PH/s-day will mine, through the coming retargets and the halving.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct CoinForecast {
    /// When it was made.
    pub now: Timestamp,
    /// Today's hashprice, in dollars.
    pub index: Price,
    /// Today's price of one bitcoin.
    pub bitcoin_price: Usdc,
    /// The change of difficulty at each retarget, unless the next has a firm estimate.
    pub growth: Ratio,
    /// Hashprice in dollars, if the bitcoin price stands still.
    pub hashprices: Forecast,
}

impl CoinForecast {
    /// Without a `growth`, difficulty grows as it has in the past.
    pub fn new(
        now: Timestamp,
        index: Price,
        bitcoin_price: Usdc,
        bitcoin: &Bitcoin,
        growth: Option<Ratio>,
    ) -> Result<Self, Overflow> {
        let lasting =
            Bitcoin { average_fees: bitcoin.average_fees.min(LASTING_FEES.of(bitcoin.subsidy()).get()?), ..*bitcoin };
        let reward = |bitcoin: &Bitcoin| Wide::of(bitcoin.subsidy()) + bitcoin.average_fees;
        let lasting_index = (Wide::of(index) * reward(&lasting) / reward(bitcoin)).get()?;
        let growth = growth.unwrap_or(USUAL_DIFFICULTY_GROWTH);
        let mut hashprices = Forecast::new(now, lasting_index, Some(&lasting), growth)?;
        // An epoch's pace can mislead by several percent, so no coins are counted on from a fall that it only suggests.
        hashprices.first_change = hashprices.first_change.max(growth.min(Ratio::ZERO));
        Ok(Self { now, index, bitcoin_price, growth, hashprices })
    }

    /// What `production` mines on a day whose forecast is `hashprice`.
    pub fn coins(&self, production: HashDays, hashprice: Price) -> Result<Coins, Overflow> {
        (Wide::of(production.value(hashprice)?) * Coins::ONE / self.bitcoin_price).get()
    }
}
