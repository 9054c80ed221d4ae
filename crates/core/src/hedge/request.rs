//! What a miner asks of a hedge.

use serde::{Deserialize, Serialize};

use super::bitcoin::Halving;
use super::carried::Carried;
use super::cover::Cover;
use super::fleet::Fleet;
use super::measures::{HashDays, Ratio};
use super::period::Period;
use crate::{Exchange, Overflow, TimeInForce, Usdc};

/// How much to hedge.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Target {
    /// This share of the exposure.
    Share(Ratio),
    /// This much production, within the exposure.
    Size(HashDays),
    /// Enough to fix revenue equal to the period's costs.
    Costs,
    /// Enough to fix this much revenue.
    Floor(Usdc),
}

// A way to hedge what the listed expiries cannot. Doc comments here would lengthen the tool's schema.
#[allow(missing_docs)]
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Extension {
    // The days past the last expiry are sold on it, and rolled as later ones are listed.
    Stack,
    // Those days, and whatever the futures' bids cannot take, are sold on the perpetual.
    Perp,
}

/// Everything that a plan depends on, but for the exchange and the wallet.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Request {
    /// The machines.
    pub fleet: Fleet,
    /// The days of production to hedge.
    pub period: Period,
    /// How much of that production to hedge.
    pub target: Target,
    /// How far from the mid a leg may trade.
    pub slippage_bps: u32,
    /// GTC rests what the bids cannot take. The others are cut to the bids.
    pub time_in_force: TimeInForce,
    /// Without one, what the listed expiries cannot take stays uncovered.
    pub extension: Option<Extension>,
    /// The rise in hashprice that the collateral must survive. Without one, [`history`](super::history) sets it.
    pub rise: Option<Ratio>,
    /// The most that the vault should hold, counting what it holds already.
    pub budget: Option<Usdc>,
    /// The next halving, if it is known.
    pub halving: Option<Halving>,
    /// What past rolls gained or lost on the way to the wallet's shorts.
    pub carried: Carried,
}

impl Request {
    /// All of the production, sold to the bids within 50 bps of the mid, with no limit on collateral.
    pub fn new(fleet: Fleet, period: Period) -> Self {
        Self {
            fleet,
            period,
            target: Target::Share(Ratio::WHOLE),
            slippage_bps: 50,
            time_in_force: TimeInForce::Fok,
            extension: None,
            rise: None,
            budget: None,
            halving: None,
            carried: Carried::default(),
        }
    }

    pub(super) fn cover(&self, exchange: &Exchange) -> Result<Cover, Overflow> {
        Cover::new(exchange, self.halving.map(|halving| halving.at))
    }
}
