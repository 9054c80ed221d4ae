//! Running one transaction.

use alloy_primitives::Address;

use super::work::Work;
use super::{Exchange, Movement};
use crate::{Action, Event, Margins, Match, Revert, Usdc};

/// One transaction, run on a copy of the exchange.
///
/// After a revert the other fields show how far it got. The margin check comes last, so an order that fails only
/// that leaves the state that it would have made.
#[derive(Debug, Clone)]
pub struct Execution {
    /// Whether the contracts would accept it, or the error that they would give.
    pub verdict: Result<(), Revert>,
    /// The exchange afterwards. After a revert it is only for reading.
    pub after: Exchange,
    /// What it would log, in order.
    pub events: Vec<Event>,
    /// What the vault would do to pay its gains, losses and fees, in order.
    pub movements: Vec<Movement>,
    /// The wallet that sent it.
    pub sender: Address,
    /// The sender's, before fees and funding.
    pub realized_pnl: Usdc,
    /// The sender's, if the transaction got as far as checking them.
    pub checked_margins: Option<Margins>,
    pub(super) work: Work,
    pub(super) unpaid_gain: Usdc,
    was_halted: bool,
}

impl Exchange {
    /// Runs a transaction without changing this exchange.
    pub fn attempt(&self, sender: Address, action: &Action) -> Execution {
        let mut execution = self.begin(sender);
        execution.work = Work::starting(action);
        execution.verdict = execution.run(action);
        execution.after.vault.halt_if_debt_passed_cap(self.vault.insurance_debt);
        execution
    }

    /// Runs a transaction. A revert changes nothing.
    pub fn apply(&mut self, sender: Address, action: &Action) -> Result<Vec<Event>, Revert> {
        let execution = self.attempt(sender, action);
        execution.verdict?;
        *self = execution.after;
        Ok(execution.events)
    }

    pub(super) fn begin(&self, sender: Address) -> Execution {
        Execution {
            verdict: Ok(()),
            after: self.clone(),
            events: Vec::new(),
            movements: Vec::new(),
            sender,
            realized_pnl: Usdc::ZERO,
            checked_margins: None,
            work: Work::default(),
            unpaid_gain: Usdc::ZERO,
            was_halted: self.vault.halted,
        }
    }
}

impl Execution {
    /// The trades made, in order.
    pub fn matches(&self) -> impl Iterator<Item = &Match> {
        self.events.iter().filter_map(Event::as_match)
    }

    /// The gas that this transaction needs, with no margin for error. See [`gas`](crate::gas) for what to do with it.
    ///
    /// After a revert it counts the work done until then. The margin check comes last, so the figure is whole for an
    /// order that only lacks a deposit.
    pub fn gas(&self) -> u64 {
        self.work.gas(&self.events)
    }

    /// How much of the sender's gains and funding the insurance fund could not pay. It is lost for good.
    ///
    /// [`Self::realized_pnl`] includes it and the balance does not. It is zero except under [`Shortfall::Lost`](crate::Shortfall::Lost).
    pub fn unpaid_gain(&self) -> Usdc {
        self.unpaid_gain
    }

    /// Whether this takes the insurance fund's debt over its cap, which stops everyone's orders and withdrawals.
    pub fn halts_vault(&self) -> bool {
        self.after.vault.halted && !self.was_halted
    }

    fn run(&mut self, action: &Action) -> Result<(), Revert> {
        match *action {
            Action::Approve { .. } => Ok(()),
            Action::Deposit { amount } => self.deposit(amount),
            Action::Withdraw { amount } => self.withdraw(amount),
            Action::Place(ref intent) => self.place_one(intent),
            Action::PlaceBatch { ref intents, .. } if intents.is_empty() => {
                self.require_trading().and(Err(Revert::EmptyBatch))
            }
            Action::PlaceBatch { venue, ref intents } => self.update(venue, &[], &[], intents),
            Action::Update { venue, ref cancels, ref reductions, ref intents } => {
                self.update(venue, cancels, reductions, intents)
            }
            Action::Cancel { venue, id } => self.update(venue, &[id], &[], &[]),
            Action::Reduce { venue, reduction } => self.update(venue, &[], &[reduction], &[]),
            Action::UpdateFunding => self.checkpoint_funding(),
            Action::RemoveOutdated { ref ids } => self.remove_outdated(ids),
            Action::RecordSettlementPrice { expiry } => self.record_settlement_price(expiry).map(drop),
            Action::Settle { ref positions } => {
                positions.iter().try_for_each(|(user, expiry)| self.settle_position(*user, *expiry))
            }
            Action::LiquidateOrder { venue, user, id } => self.liquidate_order(venue, user, id),
            Action::LiquidateOrders { venue, user, ref ids } => self.liquidate_orders(venue, user, ids),
            Action::LiquidatePosition { market, user, size } => self.liquidate_position(market, user, size),
            Action::LiquidatePositions { user, ref legs } => self.liquidate_futures(user, legs),
        }
    }
}
