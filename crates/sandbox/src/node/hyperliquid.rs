//! Keeps Hyperliquid at the chain's time and at the bitcoin price behind its index.

use alloy_primitives::Address;
use hashpower_core::{DAY, Usdc, Wide};
use hashpower_hyperliquid::CoinPrice;

use super::Node;
use crate::Error;
use crate::chain::Entry;
use crate::contracts::{Emitted, Round};
use crate::hyperliquid::Approval;

/// The feed has 8 decimals and a price has 6.
const FEED_UNITS: i128 = 100;
/// Every hour that is skipped pays funding and is kept.
const MAX_SKIPPED_DAYS: u64 = 800;

fn bitcoin_price(round: &Round) -> CoinPrice {
    CoinPrice::new(round.btc_usd() / FEED_UNITS)
}

impl Node {
    /// Starts it at the present, whatever came before.
    pub(super) fn open_hyperliquid(&mut self) {
        self.hyperliquid.clock_runs = self.clock.runs;
        self.hyperliquid.venue.open_at(self.chain.now().into(), bitcoin_price(&self.chain.world().round()));
        self.hyperliquid_block = self.chain.head();
    }

    /// Takes it through each of the feed's new rounds, and up to the present.
    pub(super) fn update_hyperliquid(&mut self) -> Result<(), Error> {
        let seen = std::mem::replace(&mut self.hyperliquid_block, self.chain.head());
        for mined in self.chain.mined_in(seen.min(self.chain.head()) + 1, self.chain.head()) {
            for log in mined.logs() {
                if let Emitted::Round(round) = log {
                    self.hyperliquid.observe(mined.time.into(), bitcoin_price(round))?;
                }
            }
        }
        Ok(self.hyperliquid.observe(self.chain.now().into(), bitcoin_price(&self.chain.world().round()))?)
    }

    pub(super) fn record_hyperliquid(&mut self) {
        if self.chain.journal.is_some()
            && let Some(changes) = self.hyperliquid.venue.take_changes()
        {
            self.chain.record(|| Entry::Hyperliquid(changes.into()));
        }
    }

    pub(super) fn check_hyperliquid_jump(&self, seconds: u64) -> Result<(), Error> {
        if self.hyperliquid.venue.has_accounts() && seconds > MAX_SKIPPED_DAYS * DAY {
            let refusal =
                format!("with a Hyperliquid account, the clock advances at most {MAX_SKIPPED_DAYS} days at a time");
            return Err(Error::refused(refusal));
        }
        Ok(())
    }

    /// Deposits or withdraws, and then approves an API wallet. If either is refused, neither is done.
    pub(crate) fn fund_hyperliquid(
        &mut self,
        account: Address,
        amount: Usdc,
        wallet: Option<Approval>,
    ) -> Result<(), Error> {
        let mut venue = self.hyperliquid.venue.clone();
        venue.fund(account, amount)?;
        wallet.map(|wallet| venue.approve(account, wallet)).transpose().map_err(Error::Refused)?;
        venue.tend()?;
        self.hyperliquid.venue = venue;
        Ok(())
    }

    /// Moves the hashprice by as much as makes bitcoin worth `price`.
    pub(crate) fn set_bitcoin_price(&mut self, price: CoinPrice) -> Result<(), Error> {
        let hashprice_btc = self.chain.world().round().hashprice_btc();
        self.set_hashprice((Wide::of(price) * FEED_UNITS * hashprice_btc).div_ceil(10_u64.pow(16)).get()?)?;
        self.update_hyperliquid()
    }
}
