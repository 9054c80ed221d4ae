//! The price of gas, and when the last one may stand as a guess.
//!
//! Base's base fee rests on its floor until blocks fill, and only then does the suggested tip move. So prices that
//! were steady hold for as long as a reading shows the same base fee.

use std::time::Duration;

use tokio::time::Instant;

use crate::model::Wei;

/// How long nothing is guessed after a node could not confirm a guess.
const PAUSE: Duration = Duration::from_secs(600);

/// For one unit of gas.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct GasPrices {
    /// The base fee plus the tip.
    pub total: Wei,
    pub tip: Wei,
}

impl GasPrices {
    pub(super) fn have_base_fee(self, base_fee: Wei) -> bool {
        base_fee > Wei::ZERO && self.total.saturating_sub(self.tip) == base_fee
    }
}

/// What the node last said.
#[derive(Debug, Default)]
pub(super) struct LastPrices {
    prices: Option<GasPrices>,
    has_moved: bool,
    paused: Option<Instant>,
}

impl LastPrices {
    pub fn note(&mut self, prices: GasPrices) {
        self.has_moved = self.prices.replace(prices).is_some_and(|earlier| earlier != prices);
    }

    pub fn guess(&self) -> Option<GasPrices> {
        self.prices.filter(|_| !self.has_moved && self.paused.is_none_or(|since| since.elapsed() > PAUSE))
    }

    pub fn pause(&mut self) {
        self.paused = Some(Instant::now());
    }
}
