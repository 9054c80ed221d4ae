//! The collateral vault.

use alloy_primitives::{Address, U256};
use hashpower_core::abi::{IToken, IVault};
use hashpower_core::{Action, BACKSTOP, Event, INSURANCE_FUND, Revert, Usdc};

use super::abi::IInsurance;
use super::{CONTRACTS, Emitted, Frame, Outcome};

impl Frame {
    pub(super) fn vault(&mut self, sender: Address, data: &[u8]) -> Outcome {
        let exchange = self.exchange();
        let version = self.world.version;
        let vault = exchange.vault;
        let halts = version.can_halt();
        dispatch!(data, {
            IVault::balanceOfCall[call] => exchange.account(call.account).balance.uint(),
            IVault::accountDebtCall[call] if version.is_current() => exchange.account(call.account).debt.uint(),
            IVault::haltedCall if halts => vault.halted,
            IVault::insuranceDebtCall if halts => vault.insurance_debt.uint(),
            IVault::insuranceDebtCapCall if halts => vault.insurance_debt_cap.unwrap_or_default().uint(),
            IVault::BACKSTOP_ADDRCall if halts => BACKSTOP,
            IVault::INSURANCE_FUND_ADDRCall => INSURANCE_FUND,
            IVault::insuranceFundBalanceCall => exchange.account(INSURANCE_FUND).balance.uint(),
            IVault::totalSupplyCall => exchange.accounts().map(|(_, account)| account.balance.uint()).sum::<U256>(),
            IVault::VERSIONCall => version.of_vault(),
            IVault::collateralTokenCall => CONTRACTS.token,
            IVault::marginEngineCall => CONTRACTS.engine,
            IVault::decimalsCall => Usdc::DECIMALS,
            IVault::ownerCall => self.world.owner,
            IToken::nameCall => "Titan Collateral",
            IToken::symbolCall => "tCOL",
            IToken::allowanceCall => Err::<U256, _>(Revert::FunctionDisabled)?,
            IToken::approveCall => Err::<bool, _>(Revert::FunctionDisabled)?,
            IToken::transferCall => Err::<bool, _>(Revert::FunctionDisabled)?,
            IToken::transferFromCall => Err::<bool, _>(Revert::FunctionDisabled)?,
            IVault::depositCall[call] => self.deposit(sender, sender, call.amount)?,
            IVault::depositForCall[call] => self.deposit(sender, call.recipient, call.amount)?,
            IVault::depositForPermitCall[call] => {
                let IVault::depositForPermitCall { recipient, amount, deadline, v, r, s } = call;
                let spender = CONTRACTS.vault;
                self.permit(&IToken::permitCall { owner: sender, spender, value: amount, deadline, v, r, s })?;
                self.deposit(sender, recipient, amount)?
            },
            IVault::withdrawCall[call] => self.withdraw(sender, call.amount)?,
            IVault::haltCall if halts => self.as_owner(sender)?.exchange.vault.halted = true,
            IVault::resumeCall if halts => self.resume(sender)?,
            IInsurance::setInsuranceDebtCapCall[call] if halts => {
                self.as_owner(sender)?.exchange.vault.insurance_debt_cap = Some(Usdc::saturating_from(call.cap))
            },
        } else Err(Revert::Empty))
    }

    fn deposit(&mut self, sender: Address, user: Address, amount: U256) -> Result<(), Revert> {
        if user.is_zero() {
            return Err(Revert::ZeroAddress);
        }
        self.spend(CONTRACTS.vault, sender, CONTRACTS.vault, amount)?;
        let amount = Usdc::try_from(amount)?;
        self.world_mut().exchange.credit(user, amount)?;
        self.logs.push(Emitted::Exchange(Event::Deposited { user, amount, sender }));
        Ok(())
    }

    fn withdraw(&mut self, sender: Address, amount: U256) -> Result<(), Revert> {
        match self.act(sender, &Action::Withdraw { amount: Usdc::saturating_from(amount) }) {
            Ok(_) => self.transfer(CONTRACTS.vault, sender, amount),
            // The error names the amount asked for, which may not fit the core's unit.
            Err(Revert::InsufficientBalance { sender, balance, .. }) => {
                Err(Revert::InsufficientBalance { sender, balance, needed: amount })
            }
            Err(revert) => Err(revert),
        }
    }

    fn resume(&mut self, sender: Address) -> Result<(), Revert> {
        let vault = &mut self.as_owner(sender)?.exchange.vault;
        if !vault.halted {
            return Err(Revert::NotHalted);
        }
        if vault.insurance_debt_cap.is_some_and(|cap| vault.insurance_debt > cap) {
            return Err(Revert::DebtAboveCap);
        }
        vault.halted = false;
        Ok(())
    }
}
