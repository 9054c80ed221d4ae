//! Holding what the venues say was due in a transaction against what the vault moved in it.

use super::parts::add;
use super::{Entry, EntryKind, Fact, Terms};
use crate::{Overflow, Usdc, Wide};

/// One transaction, as both histories tell it.
#[derive(Debug, Default)]
pub(super) struct Transaction {
    /// Its entries so far: the venues', and deposits and withdrawals.
    pub entries: Vec<Entry>,
    /// The change in the balance less that in the debt.
    moved: Usdc,
    /// What the wallet could not pay and does not owe.
    written_off: Usdc,
}

impl Transaction {
    /// Takes in what the vault says.
    pub(super) fn note(&mut self, fact: Fact) -> Result<(), Overflow> {
        match fact {
            Fact::Transfer(amount) | Fact::Payment(amount) | Fact::Minted(amount) => add(&mut self.moved, amount),
            Fact::Debt(rise) => {
                add(&mut self.moved, rise.negated())?;
                add(&mut self.written_off, rise.max(Usdc::ZERO).negated())
            }
            Fact::Shortfall(amount) => add(&mut self.written_off, amount),
            _ => Ok(()),
        }
    }

    /// Adds entries for what was due and not paid, and returns what the vault moved that no entry explains.
    ///
    /// A vault that can borrow pays every gain and logs every loss that it writes off. An older one does neither, so
    /// there a payment that fell short of its due is the only record.
    pub(super) fn reconcile(&mut self, terms: &Terms, expects_reward: bool) -> Result<Usdc, Overflow> {
        let Some(time) = self.entries.first().map(|entry| entry.time) else { return Ok(self.moved) };
        self.take_funding_sign_from_vault()?;
        let logs_shortfalls = terms.logs_shortfalls_from.is_some_and(|from| from <= time);
        let excess = self.excess()?;
        let written_off = match logs_shortfalls {
            true => self.written_off,
            false if expects_reward => Usdc::ZERO,
            false => excess,
        };
        if written_off > Usdc::ZERO {
            self.leave_unpaid(EntryKind::UnpaidLoss, written_off, |entry| {
                [entry.amount.unwrap_or_default(), entry.fee]
            })?;
        }
        let excess = self.excess()?;
        if excess < Usdc::ZERO {
            // The fee pot cannot borrow, so a rebate may fall short on any vault.
            let gain = |entry: &Entry| entry.amount.filter(|_| !logs_shortfalls).unwrap_or_default();
            self.leave_unpaid(EntryKind::UnpaidGain, excess, |entry| [gain(entry), entry.fee])?;
        }
        self.excess()
    }

    pub(super) fn excess(&self) -> Result<Usdc, Overflow> {
        let due: Wide = self.entries.iter().map(|entry| Wide::of(entry.amount.unwrap_or_default()) + entry.fee).sum();
        (Wide::of(self.moved) - due).get()
    }

    /// The indexer has counted funding both ways. It is reversed only where that makes the transaction match exactly.
    fn take_funding_sign_from_vault(&mut self) -> Result<(), Overflow> {
        let is_funding = |entry: &Entry| entry.kind == EntryKind::Funding;
        let funding: Wide =
            self.entries.iter().filter(|it| is_funding(it)).flat_map(|it| it.amount).map(Wide::of).sum();
        if (funding * 2 + self.excess()?).get::<Usdc>()?.is_zero() {
            for entry in self.entries.iter_mut().filter(|entry| is_funding(entry)) {
                entry.amount = entry.amount.map(Usdc::negated);
            }
        }
        Ok(())
    }

    /// Undoes `amount` of the dues of the opposite sign, if there are that many. Money runs out, so the last go first.
    fn leave_unpaid(
        &mut self,
        kind: EntryKind,
        amount: Usdc,
        dues: impl Fn(&Entry) -> [Usdc; 2],
    ) -> Result<(), Overflow> {
        let signed = |size: Usdc| if amount < Usdc::ZERO { size.negated() } else { size };
        let mut left = amount.abs();
        let mut unpaid: Vec<Entry> = Vec::new();
        for entry in self.entries.iter().rev() {
            let Some(market) = entry.market else { continue };
            let due: Wide = dues(entry).into_iter().map(|due| Wide::of(signed(due).negated()).positive_part()).sum();
            let share = left.min(due.get()?);
            left = left.checked_sub(share)?;
            match unpaid.iter_mut().find(|earlier| earlier.market == entry.market) {
                Some(earlier) => add(earlier.amount.get_or_insert_default(), signed(share))?,
                None if share.is_zero() => {}
                None => unpaid.push(Entry::new(entry.time, entry.transaction, kind, signed(share)).at(market)),
            }
        }
        if left.is_zero() {
            self.entries.extend(unpaid.into_iter().rev());
        }
        Ok(())
    }
}
