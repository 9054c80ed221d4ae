//! What someone rehearsing on the sandbox can do that nobody can on a real chain.

use alloy_primitives::Address;
use alloy_primitives::utils::Unit;
use hashpower_core::abi::IVault;
use hashpower_core::{BPS, Timestamp, Usdc, Wide};

use super::{Driver, Node};
use crate::chain::Entry;
use crate::contracts::CONTRACTS;
use crate::genesis::check_hashprice;
use crate::{Error, house};

impl Node {
    /// Mints USDC to the wallet or straight into its vault balance, and tops its ETH up to 1.
    pub(crate) fn fund(&mut self, wallet: Address, amount: Usdc, deposit: bool) -> Result<(), Error> {
        if amount < Usdc::ZERO {
            return Err(Error::refused("the amount cannot be negative"));
        }
        if deposit {
            house::deposit(&mut self.chain, wallet, amount)
        } else {
            house::mint(&mut self.chain, wallet, amount)
        }?;
        let ether = self.chain.world().eth_balance(wallet).max(Unit::ETHER.wei());
        self.chain.set_eth_balance(wallet, ether);
        Ok(())
    }

    /// Publishes `answer`, which has 8 decimals, as of now.
    pub(crate) fn set_hashprice(&mut self, answer: i128) -> Result<(), Error> {
        self.require_own_market()?;
        check_hashprice(answer)?;
        let now = self.chain.now();
        house::publish(&mut self.chain, answer, now)?;
        self.tend()
    }

    pub(crate) fn shock(&mut self, bps: i64) -> Result<(), Error> {
        self.set_hashprice(((Wide::of(BPS) + bps) * self.chain.exchange().oracle.answer / BPS).get()?)
    }

    pub(crate) fn advance(&mut self, seconds: u64) -> Result<(), Error> {
        self.mine(Some(Timestamp::new(self.chain.now().get().saturating_add(seconds))))
    }

    /// While paused, the feed moves only when a price is set, and so goes stale.
    pub(crate) fn pause_feed(&mut self, paused: bool) -> Result<(), Error> {
        let Driver::Keeper(keeper) = &mut self.driver else {
            return Err(Error::refused("only the seeded market has a feed that refreshes itself"));
        };
        keeper.feed_paused = paused;
        self.chain.record(|| Entry::FeedPaused(paused));
        self.tend()
    }

    pub(crate) fn halt(&mut self, halted: bool) -> Result<(), Error> {
        self.require_own_market()?;
        let owner = self.chain.world().owner;
        match halted {
            true => self.chain.call(owner, CONTRACTS.vault, &IVault::haltCall),
            false => self.chain.call(owner, CONTRACTS.vault, &IVault::resumeCall),
        }?;
        self.tend()
    }
}
