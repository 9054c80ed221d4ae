//! What someone rehearsing on the sandbox can do that nobody can on a real chain.

use std::cmp::Ordering;

use alloy_primitives::Address;
use alloy_primitives::utils::Unit;
use hashpower_core::abi::IVault;
use hashpower_core::{Action, BPS, INSURANCE_FUND, Timestamp, Usdc, Wide};

use super::{Driver, Node};
use crate::bots::{self, Keeper};
use crate::chain::Entry;
use crate::contracts::CONTRACTS;
use crate::genesis::check_hashprice;
use crate::{Error, LEAST_BASE_FEE, Reorg};

/// 10,000 gwei.
const MAX_BASE_FEE: u64 = 10_000_000_000_000;

impl Node {
    /// Mints USDC to the wallet or straight into its vault balance, and tops its ETH up to 1.
    pub(crate) fn fund(&mut self, wallet: Address, amount: Usdc, deposit: bool) -> Result<(), Error> {
        if amount < Usdc::ZERO {
            return Err(Error::refused("the amount cannot be negative"));
        }
        if deposit {
            bots::deposit(&mut self.chain, wallet, amount)
        } else {
            bots::mint(&mut self.chain, wallet, amount)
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
        bots::publish(&mut self.chain, answer, now)?;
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
        self.driver.keeper()?.switches.feed_paused = paused;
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

    /// While the books are emptied, the makers show no quotes. Other wallets' orders stay.
    pub(crate) fn empty_books(&mut self, emptied: bool) -> Result<(), Error> {
        let keeper = self.driver.keeper()?;
        keeper.switches.books_emptied = emptied;
        keeper.forget_quotes();
        self.chain.record(|| Entry::BooksEmptied(emptied));
        self.tend()
    }

    pub(crate) fn set_flow(&mut self, orders_a_day: u32) -> Result<(), Error> {
        self.driver.keeper()?.set_flow(&mut self.chain, orders_a_day)
    }

    /// The day that a replay has reached, and whether that is its last.
    pub(crate) fn replayed_day(&self) -> Option<(Timestamp, bool)> {
        let Driver::Keeper(keeper) = &self.driver else { return None };
        let market = keeper.moving()?;
        let day = market.economy.replayed_day()?;
        Some((day, market.replay.as_ref()?.is_last(day)))
    }

    /// Repays the fund's debt, if it has one, and deposits or withdraws until it holds `amount`.
    pub(crate) fn set_insurance_fund(&mut self, amount: Usdc) -> Result<(), Error> {
        if amount < Usdc::ZERO {
            return Err(Error::refused("the insurance fund cannot be negative"));
        }
        let exchange = self.chain.exchange();
        let held = exchange.account(INSURANCE_FUND).balance.checked_sub(exchange.vault.insurance_debt)?;
        let missing = amount.checked_sub(held)?;
        match missing.cmp(&Usdc::ZERO) {
            Ordering::Greater => bots::deposit(&mut self.chain, INSURANCE_FUND, missing),
            Ordering::Less => self.chain.act(INSURANCE_FUND, &Action::Withdraw { amount: missing.abs() }),
            Ordering::Equal => Ok(()),
        }
    }

    /// Mines a block with the new fee, and then whatever waited for it.
    pub(crate) fn set_base_fee(&mut self, wei: u64) -> Result<(), Error> {
        if !(LEAST_BASE_FEE..=MAX_BASE_FEE).contains(&wei) {
            return Err(Error::refused(format!("a base fee of {wei} wei is outside 0.005 to 10,000 gwei")));
        }
        self.chain.set_base_fee(wei);
        self.chain.mine_empty(self.chain.now());
        self.mine_pool()
    }

    pub(crate) fn hold_transactions(&mut self, held: bool) -> Result<(), Error> {
        self.pool.is_held = held;
        self.mine_pool()
    }

    pub(crate) fn reorg(&mut self, reorg: Reorg) -> Result<(), Error> {
        if matches!(self.driver, Driver::Mirror(_)) {
            return Err(Error::refused("a chain that follows a live network cannot be reorganised"));
        }
        let now = self.chain.now();
        let orphans = self.chain.rewind(reorg.depth)?;
        if !reorg.shorten {
            (0..reorg.depth).for_each(|_| self.chain.mine_empty(now));
        }
        if reorg.requeue {
            self.pool.put_back(orphans);
        }
        self.mine_pool()?;
        if let Driver::Keeper(keeper) = &mut self.driver {
            keeper.recover_from_reorg(&mut self.chain)?;
        }
        self.tend()
    }
}

impl Driver {
    pub(super) fn keeper(&mut self) -> Result<&mut Keeper, Error> {
        match self {
            Self::Keeper(keeper) => Ok(keeper),
            _ => Err(Error::refused("only a seeded market has a feed and makers of its own")),
        }
    }
}
