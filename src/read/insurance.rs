//! The insurance fund, which pays every gain and receives every loss.

use hashpower_core::abi::IVault;
use hashpower_core::{Exchange, INSURANCE_FUND, Shortfall, Usdc};
use schemars::JsonSchema;
use serde::Serialize;

use super::{Batch, Reply, ViewError, ViewSlot};
use crate::Context;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct InsuranceFund {
    pub balance: Usdc,
    /// What it has borrowed to pay winners. Null on a vault that cannot borrow, where a gain beyond `balance` is lost.
    pub debt: Option<Usdc>,
    /// The debt above which the vault halts.
    pub debt_cap: Option<Usdc>,
}

impl InsuranceFund {
    pub fn of(exchange: &Exchange) -> Self {
        let can_borrow = exchange.rules.shortfall == Shortfall::Borrowed;
        Self {
            balance: exchange.insurance_fund(),
            debt: can_borrow.then_some(exchange.vault.insurance_debt),
            debt_cap: exchange.vault.insurance_debt_cap,
        }
    }

    pub(super) fn load(self, exchange: &mut Exchange) {
        exchange.account_mut(INSURANCE_FUND).balance = self.balance;
        exchange.vault.insurance_debt = self.debt.unwrap_or_default();
        exchange.vault.insurance_debt_cap = self.debt_cap;
    }
}

#[derive(Clone, Copy, Debug)]
pub struct InsuranceSlots {
    balance: ViewSlot<IVault::balanceOfCall>,
    debt: ViewSlot<IVault::insuranceDebtCall>,
    debt_cap: ViewSlot<IVault::insuranceDebtCapCall>,
}

impl InsuranceSlots {
    pub fn plan(cx: &Context, batch: &mut Batch) -> Self {
        let vault = cx.config().contracts.vault;
        Self {
            balance: batch.add(vault, IVault::balanceOfCall { account: INSURANCE_FUND }),
            debt: batch.add(vault, IVault::insuranceDebtCall {}),
            debt_cap: batch.add(vault, IVault::insuranceDebtCapCall {}),
        }
    }

    pub fn read(self, reply: &Reply) -> Result<InsuranceFund, ViewError> {
        Ok(InsuranceFund {
            balance: reply.number(self.balance)?,
            debt: reply.optional(self.debt)?.map(|debt| self.debt.narrow(debt)).transpose()?,
            // An owner who wants no cap sets the largest word.
            debt_cap: reply.optional(self.debt_cap)?.map(|cap| Usdc::saturating_from(cap).min(Usdc::AMPLE)),
        })
    }
}
