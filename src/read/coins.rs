//! What hashrate mines in bitcoin, from the feeds that a portfolio is read with.

use hashpower_core::hedge::{CoinForecast, Ratio};
use hashpower_core::{Usdc, Wide};

use super::Conditions;

impl Conditions {
    /// `None` unless the oracle gave both hashprices and Bitcoin's state, without which a halving would be missed.
    pub fn coin_forecast(&self, growth: Option<Ratio>) -> Option<CoinForecast> {
        let index = self.index()?;
        let in_bitcoin = self.btc.as_ref()?.as_ref().ok()?;
        let one_coin = 10_i128.checked_pow(in_bitcoin.decimals.into())?;
        let bitcoin_price: Usdc = (Wide::of(index) * one_coin / in_bitcoin.answer).get().ok()?;
        let bitcoin = self.bitcoin.as_ref()?.as_ref().ok().filter(|_| bitcoin_price > Usdc::ZERO)?;
        CoinForecast::new(self.head.time, index, bitcoin_price, bitcoin, growth).ok()
    }
}
