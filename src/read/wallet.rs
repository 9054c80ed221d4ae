//! A wallet's money, in the vault and outside it, and the margins that the chain asks of it.

use alloy_primitives::{Address, U256};
use hashpower_core::abi::{IEngine, IMulticall3, IPerps, IToken, IVault};
use hashpower_core::statement::Cash;
use hashpower_core::{Exchange, MULTICALL3, Margins, Revert, Usdc};

use super::multicall::priced;
use crate::Context;
use crate::read::{Batch, Reply, ViewError, ViewSlot};

/// What a wallet holds outside the vault.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Funds {
    /// In wei.
    pub eth: U256,
    pub usdc: Usdc,
    /// How much USDC the vault may take. It is often unlimited, so it keeps its full width.
    pub allowance: U256,
}

#[derive(Debug)]
pub struct FundsSlots {
    eth: ViewSlot<IMulticall3::getEthBalanceCall>,
    usdc: ViewSlot<IToken::balanceOfCall>,
    allowance: ViewSlot<IToken::allowanceCall>,
}

impl FundsSlots {
    pub fn plan(cx: &Context, batch: &mut Batch, wallet: Address) -> Self {
        let contracts = &cx.config().contracts;
        Self {
            eth: batch.add(MULTICALL3, IMulticall3::getEthBalanceCall { account: wallet }),
            usdc: batch.add(contracts.token, IToken::balanceOfCall { account: wallet }),
            allowance: batch.add(contracts.token, IToken::allowanceCall { owner: wallet, spender: contracts.vault }),
        }
    }

    pub fn read(&self, reply: &Reply) -> Result<Funds, ViewError> {
        Ok(Funds { eth: reply.get(self.eth)?, usdc: reply.number(self.usdc)?, allowance: reply.get(self.allowance)? })
    }
}

/// What the vault and the perpetual hold and owe for a wallet, apart from its positions.
#[derive(Clone, Copy, Debug)]
pub(super) struct Ledger {
    balance: Usdc,
    debt: Usdc,
    pending_funding: Usdc,
    pending_drift: Usdc,
}

impl Ledger {
    pub(super) fn cash(&self) -> Cash {
        Cash { balance: self.balance, debt: self.debt }
    }

    /// Load the oracle, the perpetual's book and the wallet's position there first, since funding follows them.
    pub(super) fn load(&self, exchange: &mut Exchange, wallet: Address) -> Result<(), Revert> {
        let account = exchange.account_mut(wallet);
        account.balance = self.balance;
        account.debt = self.debt;
        account.pending_drift = self.pending_drift;
        exchange.load_pending_funding(wallet, self.pending_funding)
    }
}

#[derive(Debug)]
pub(super) struct LedgerSlots {
    balance: ViewSlot<IVault::balanceOfCall>,
    debt: ViewSlot<IVault::accountDebtCall>,
    pending_funding: ViewSlot<IPerps::getPendingFundingCall>,
    pending_drift: ViewSlot<IPerps::getPendingDriftCall>,
}

impl LedgerSlots {
    pub(super) fn plan(cx: &Context, batch: &mut Batch, user: Address) -> Self {
        let contracts = &cx.config().contracts;
        Self {
            balance: batch.add(contracts.vault, IVault::balanceOfCall { account: user }),
            debt: batch.add(contracts.vault, IVault::accountDebtCall { account: user }),
            pending_funding: batch.add(contracts.perps, IPerps::getPendingFundingCall { user }),
            pending_drift: batch.add(contracts.perps, IPerps::getPendingDriftCall { user }),
        }
    }

    /// Contracts without the debt or drift view have neither.
    pub(super) fn read(&self, reply: &Reply) -> Result<Ledger, ViewError> {
        let drift = priced(reply.optional(self.pending_drift))?.unwrap_or_default();
        Ok(Ledger {
            balance: reply.number(self.balance)?,
            debt: self.debt.narrow(reply.optional(self.debt)?.unwrap_or_default())?,
            pending_funding: reply.number(self.pending_funding)?,
            pending_drift: self.pending_drift.narrow(drift)?,
        })
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct WalletRead {
    pub address: Address,
    pub funds: Funds,
    pub ledger: Ledger,
    /// `None` while the oracle keeps the engine from answering.
    pub margins: Option<Margins>,
}

#[derive(Debug)]
pub(super) struct WalletSlots {
    address: Address,
    funds: FundsSlots,
    ledger: LedgerSlots,
    initial: ViewSlot<IEngine::computePortfolioIMCall>,
    maintenance: ViewSlot<IEngine::computePortfolioMMCall>,
}

impl WalletSlots {
    pub(super) fn plan(cx: &Context, batch: &mut Batch, user: Address) -> Self {
        let engine = cx.config().contracts.engine;
        Self {
            address: user,
            funds: FundsSlots::plan(cx, batch, user),
            ledger: LedgerSlots::plan(cx, batch, user),
            initial: batch.add(engine, IEngine::computePortfolioIMCall { user }),
            maintenance: batch.add(engine, IEngine::computePortfolioMMCall { user }),
        }
    }

    pub(super) fn read(&self, reply: &Reply) -> Result<WalletRead, ViewError> {
        let initial = priced(reply.number(self.initial).map(Some))?;
        let maintenance = priced(reply.number(self.maintenance).map(Some))?;
        Ok(WalletRead {
            address: self.address,
            funds: self.funds.read(reply)?,
            ledger: self.ledger.read(reply)?,
            margins: initial.zip(maintenance).map(|(initial, maintenance)| Margins { initial, maintenance }),
        })
    }
}
