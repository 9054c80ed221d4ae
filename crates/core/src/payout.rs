//! Whether a gain will be paid.
//!
//! Every gain comes out of the insurance fund, and every loss goes into it. When it runs dry, the oldest contracts pay
//! what is there and drop the rest, and later ones borrow until the vault halts. See [`Shortfall`].

use std::cmp::Reverse;

use alloy_primitives::Address;

use crate::compact::sort;
use crate::{Action, Event, Exchange, Expiry, INSURANCE_FUND, Market, Overflow, Revert, Shortfall, Usdc, Venue, gas};

/// What would become of a gain if it were realised now.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Payout {
    /// What reaches the winner.
    pub paid: Usdc,
    /// What the fund cannot pay and never will.
    pub lost: Usdc,
    /// Whether paying it takes the fund's debt over its cap, which stops every order and withdrawal.
    pub halts_vault: bool,
}

/// A transaction that settles a wallet's matured future, and what it would achieve.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Settlement {
    /// An [`Action::Settle`] of any losers needed to fill the fund, and then of the wallet.
    pub action: Action,
    /// What the position made. Negative for a loss.
    pub gain: Usdc,
    /// The part of the gain that would be lost even so.
    pub unpaid: Usdc,
    /// Whether it would halt the vault even so.
    pub halts_vault: bool,
}

impl Exchange {
    /// What the insurance fund holds.
    pub fn insurance_fund(&self) -> Usdc {
        self.account(INSURANCE_FUND).balance
    }

    /// The largest gain that can be realised now with nothing lost and no halt, or `None` if there is no limit.
    pub fn largest_safe_gain(&self) -> Result<Option<Usdc>, Overflow> {
        let credit = match (self.rules.shortfall, self.vault.insurance_debt_cap) {
            (Shortfall::Lost, _) => Usdc::ZERO,
            (Shortfall::Borrowed, Some(cap)) => cap.checked_sub(self.vault.insurance_debt)?.max(Usdc::ZERO),
            (Shortfall::Borrowed, None) => return Ok(None),
        };
        self.insurance_fund().checked_add(credit).map(Some)
    }

    /// What would become of `gain` if no loser paid into the fund first. A loss counts as no gain.
    ///
    /// ```
    /// # use hashpower_core::*;
    /// let mut exchange = Exchange::new(Contracts::MAINNET, Timestamp::new(1_800_000_000));
    /// exchange.rules = Rules::of(Release::new(6, 5));
    /// exchange.credit(INSURANCE_FUND, Usdc::new(100))?;
    /// assert_eq!(exchange.payout_of(Usdc::new(250))?.lost, Usdc::new(150));
    /// # Ok::<(), Overflow>(())
    /// ```
    pub fn payout_of(&self, gain: Usdc) -> Result<Payout, Overflow> {
        let gain = gain.max(Usdc::ZERO);
        let excess = gain.checked_sub(self.largest_safe_gain()?.unwrap_or(gain).min(gain))?;
        Ok(match self.rules.shortfall {
            Shortfall::Lost => Payout { paid: gain.checked_sub(excess)?, lost: excess, halts_vault: false },
            Shortfall::Borrowed => Payout { paid: gain, lost: Usdc::ZERO, halts_vault: !excess.is_zero() },
        })
    }

    /// How to settle the wallet's matured future so that it is paid in full and the vault stays open.
    ///
    /// If the fund is too small, losers are settled first in the same transaction, those who pay in most first, as
    /// far as `most_gas` and the cap allow. Only accounts that are loaded here, with their balances, are considered.
    ///
    /// # Errors
    ///
    /// Whatever settling the wallet alone would revert with.
    pub fn settlement_for(&self, wallet: Address, expiry: Expiry, most_gas: u64) -> Result<Settlement, Revert> {
        self.attempt(wallet, &Action::Settle { positions: vec![(wallet, expiry)] }).verdict?;
        let position = self.account(wallet).position(Market::Futures(expiry));
        let mut priced = self.clone();
        priced.apply(wallet, &Action::RecordSettlementPrice { expiry })?;
        let price = priced.position_mark(Market::Futures(expiry), position.quantity.side())?;
        let gain = position.pnl_at(Venue::Futures, price)?;

        let mut losers = priced.matured_losers()?.into_iter().filter(|loser| *loser != (wallet, expiry));
        let mut settled_first = Vec::new();
        let mut best = None;
        loop {
            let action = Action::Settle { positions: [settled_first.as_slice(), &[(wallet, expiry)]].concat() };
            let execution = self.attempt(wallet, &action);
            if let Some(best) = best.filter(|_| execution.gas() > most_gas || !gas::fits(execution.gas())) {
                return Ok(best);
            }
            let settlement =
                Settlement { action, gain, unpaid: execution.unpaid_gain(), halts_vault: execution.halts_vault() };
            match losers.next() {
                Some(loser) if settlement.halts_vault || !settlement.unpaid.is_zero() => settled_first.push(loser),
                _ => return Ok(settlement),
            }
            best = Some(settlement);
        }
    }

    /// The positions with a settlement price whose settling would pay into the fund, largest payment first.
    fn matured_losers(&self) -> Result<Vec<(Address, Expiry)>, Overflow> {
        let mut losers = Vec::new();
        for (wallet, account) in self.accounts() {
            let mut funds = account.balance;
            for (market, position) in account.positions() {
                let Some((expiry, price)) = market.expiry().zip(self.settlement_price(market)) else { continue };
                let payment = position.pnl_at(market.venue(), price)?.negated().min(funds);
                if payment > Usdc::ZERO && expiry.has_passed(self.now) {
                    funds = funds.checked_sub(payment)?;
                    losers.push((Reverse(payment), wallet, expiry));
                }
            }
        }
        sort(&mut losers);
        Ok(losers.into_iter().map(|(_, wallet, expiry)| (wallet, expiry)).collect())
    }
}

/// How much of the wallet's settled gains never arrived, going by one mined transaction's events.
///
/// `PositionSettled` reports the whole gain. What the fund lacked is logged just before it.
pub fn unpaid_at_settlement(events: &[Event], wallet: Address) -> Result<Usdc, Overflow> {
    events.windows(2).try_fold(Usdc::ZERO, |total, pair| match pair {
        [Event::BadDebt { payer: INSURANCE_FUND, amount, .. }, Event::PositionSettled { user, .. }]
            if *user == wallet =>
        {
            total.checked_add(*amount)
        }
        _ => Ok(total),
    })
}
