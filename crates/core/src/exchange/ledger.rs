//! The vault: deposits, withdrawals, and payments that may fall short.

use alloy_primitives::Address;

use super::{Exchange, Execution, Movement};
use crate::{BACKSTOP, Event, INSURANCE_FUND, Overflow, Revert, Shortfall, Usdc, Venue};

/// The vault's circuit breaker. Balances are in each [`Account`](crate::Account), the insurance fund's included.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Vault {
    /// Blocks new orders and withdrawals. Deposits, cancels, settlement and liquidation go on.
    pub halted: bool,
    /// Minted to pay winners when the insurance fund was empty.
    pub insurance_debt: Usdc,
    /// The debt above which the vault halts itself. `None` where there is no cap, or it was not read.
    pub insurance_debt_cap: Option<Usdc>,
}

impl Vault {
    pub(super) fn halt_if_debt_passed_cap(&mut self, debt_before: Usdc) {
        self.halted |= self.insurance_debt_cap.is_some_and(|cap| self.insurance_debt > cap.max(debt_before));
    }
}

impl Exchange {
    /// Adds to a vault balance. What the insurance fund receives repays its debt first.
    pub fn credit(&mut self, wallet: Address, mut amount: Usdc) -> Result<(), Overflow> {
        if wallet == INSURANCE_FUND {
            amount = amount.checked_sub(take(&mut self.vault.insurance_debt, amount)?)?;
        }
        let account = self.account_mut(wallet);
        account.balance = account.balance.checked_add(amount)?;
        Ok(())
    }
}

impl Execution {
    /// Moves as much of `amount` as `from` has, and returns that.
    pub(super) fn transfer_available(&mut self, from: Address, to: Address, amount: Usdc) -> Result<Usdc, Overflow> {
        let moved = take(&mut self.after.account_mut(from).balance, amount)?;
        self.after.credit(to, moved)?;
        if !moved.is_zero() {
            self.movements.push(Movement::Transfer { from, to, amount: moved });
        }
        Ok(moved)
    }

    /// Pays a gain, which first repays the wallet's own debt. Returns the part that is lost.
    fn pay_from_fund(&mut self, wallet: Address, amount: Usdc) -> Result<Usdc, Overflow> {
        let repaid = amount.min(self.after.account(wallet).debt);
        self.change_debt(wallet, repaid.negated())?;
        let due = amount.checked_sub(repaid)?;
        let unfunded = due.checked_sub(self.transfer_available(INSURANCE_FUND, wallet, due)?)?;
        if self.after.rules.shortfall == Shortfall::Lost {
            return Ok(unfunded);
        }
        if wallet != BACKSTOP && !unfunded.is_zero() {
            self.after.vault.insurance_debt = self.after.vault.insurance_debt.checked_add(unfunded)?;
            self.after.credit(wallet, unfunded)?;
            self.movements.push(Movement::Minted { to: wallet, amount: unfunded });
        }
        Ok(Usdc::ZERO)
    }

    fn change_debt(&mut self, wallet: Address, rise: Usdc) -> Result<(), Overflow> {
        if !rise.is_zero() {
            let account = self.after.account_mut(wallet);
            account.debt = account.debt.checked_add(rise)?;
            self.movements.push(Movement::Debt { account: wallet, rise, after: account.debt });
        }
        Ok(())
    }

    pub(super) fn deposit(&mut self, amount: Usdc) -> Result<(), Revert> {
        self.after.credit(self.sender, amount)?;
        self.events.push(Event::Deposited { user: self.sender, amount, sender: self.sender });
        Ok(())
    }

    pub(super) fn withdraw(&mut self, amount: Usdc) -> Result<(), Revert> {
        let sender = self.sender;
        let balance = self.after.account(self.sender).balance;
        if self.after.vault.halted {
            return Err(Revert::Halted);
        }
        if amount <= Usdc::ZERO {
            return Err(Revert::ZeroAmount);
        }
        if amount > balance {
            return Err(Revert::InsufficientBalance { sender, balance: balance.uint(), needed: amount.uint() });
        }
        let left = balance.checked_sub(amount)?;
        self.after.account_mut(sender).balance = left;
        self.events.push(Event::Withdrawn { user: sender, amount, recipient: sender });
        if left < self.checked_margins.insert(self.after.margins(sender)?).initial {
            Err(Revert::MarginBreach)
        } else {
            Ok(())
        }
    }

    /// Settles a gain or a loss against the insurance fund. An unpaid loss is a debt, or is written off.
    pub(super) fn settle_gain(&mut self, venue: Venue, wallet: Address, gain: Usdc) -> Result<(), Overflow> {
        if gain > Usdc::ZERO {
            let lost = self.pay_gain(wallet, gain)?;
            self.log_bad_debt(venue, INSURANCE_FUND, wallet, lost);
        } else if gain < Usdc::ZERO {
            let unpaid = self.collect(venue, wallet, INSURANCE_FUND, gain.abs())?;
            if self.after.rules.account_debt {
                self.change_debt(wallet, unpaid)?;
            }
        }
        Ok(())
    }

    /// Pays from the insurance fund, and returns the part that is lost.
    pub(super) fn pay_gain(&mut self, wallet: Address, gain: Usdc) -> Result<Usdc, Overflow> {
        let lost = self.pay_from_fund(wallet, gain)?;
        if wallet == self.sender {
            self.unpaid_gain = self.unpaid_gain.checked_add(lost)?;
        }
        Ok(lost)
    }

    /// Charges a fee as far as the wallet can pay it, or pays a rebate as far as the fee pot can.
    pub(super) fn settle_fee(&mut self, venue: Venue, wallet: Address, fee: Usdc) -> Result<(), Overflow> {
        let pot = self.after.contracts.venue(venue);
        if fee > Usdc::ZERO {
            self.collect(venue, wallet, pot, fee)?;
        } else if fee < Usdc::ZERO {
            self.transfer_available(pot, wallet, fee.abs())?;
        }
        Ok(())
    }

    /// Returns what `payer` could not pay.
    fn collect(&mut self, venue: Venue, payer: Address, receiver: Address, amount: Usdc) -> Result<Usdc, Overflow> {
        let unpaid = amount.checked_sub(self.transfer_available(payer, receiver, amount)?)?;
        self.log_bad_debt(venue, payer, receiver, unpaid);
        Ok(unpaid)
    }

    fn log_bad_debt(&mut self, venue: Venue, payer: Address, receiver: Address, amount: Usdc) {
        if !amount.is_zero() {
            let receiver = (self.after.rules.shortfall == Shortfall::Borrowed).then_some(receiver);
            self.events.push(Event::BadDebt { payer, receiver, amount, venue: self.after.contracts.venue(venue) });
        }
    }
}

/// Takes up to `wanted` out of `pool`, and returns what it took.
fn take(pool: &mut Usdc, wanted: Usdc) -> Result<Usdc, Overflow> {
    let taken = wanted.min(*pool);
    *pool = pool.checked_sub(taken)?;
    Ok(taken)
}
