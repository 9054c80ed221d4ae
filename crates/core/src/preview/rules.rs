//! Every rule that a proposal breaks. A contract stops at the first, so each is set aside in turn to find the next.

use alloy_primitives::Address;

use super::broken_rule::MAX_RULES;
use super::{BrokenRule, MarginShortfall, Proposal, unmet_conditions};
use crate::{Action, Event, Exchange, Execution, Intent, Price, Revert, Side, TimeInForce, Usdc, gas, plan};

/// The contract's rules in the order that it meets them, and then the proposal's own conditions. Empty if it passes.
pub fn broken_rules(exchange: &Exchange, wallet: Address, proposal: &Proposal) -> Result<Vec<BrokenRule>, Revert> {
    let mut search = Search { exchange: exchange.clone(), action: proposal.action.clone(), original: &proposal.action };
    let mut rules = Vec::new();
    while rules.len() < MAX_RULES {
        let run = search.exchange.attempt(wallet, &search.action);
        if !gas::fits(run.gas()) && !rules.iter().any(|rule| matches!(rule, BrokenRule::OverGasCap { .. })) {
            rules.push(BrokenRule::OverGasCap { needed: run.gas() });
        }
        let Err(revert) = run.verdict.clone() else { break };
        let finding = match search.drop_refused_change(&run, &revert) {
            Some(rule) => Finding::SetAside(rule),
            None => search.explain(&run, revert)?,
        };
        match finding {
            Finding::SetAside(rule) => rules.push(rule),
            Finding::Last(rule) => {
                rules.push(rule);
                break;
            }
        }
    }
    rules.dedup();
    rules.extend(unmet_conditions(exchange, wallet, proposal));
    Ok(rules)
}

/// The nearest tick that is no worse for the sender than the order's price.
pub(super) fn passive_tick(intent: &Intent) -> Price {
    match intent.quantity.side() {
        Side::Buy => intent.price.tick_below(),
        Side::Sell => intent.price.tick_above(),
    }
}

/// Copies of the exchange and the action, changed so that the rules found so far no longer apply.
struct Search<'a> {
    exchange: Exchange,
    action: Action,
    original: &'a Action,
}

enum Finding {
    /// The search can go on without this rule.
    SetAside(BrokenRule),
    /// Nothing can be learned beyond this one.
    Last(BrokenRule),
}

impl Search<'_> {
    /// If `run` stopped at a cancel or a reduction, takes that out of the batch.
    fn drop_refused_change(&mut self, run: &Execution, revert: &Revert) -> Option<BrokenRule> {
        let Action::Update { venue, cancels, reductions, .. } = &mut self.action else { return None };
        let Action::Update { cancels: all_cancels, reductions: all_reductions, .. } = self.original else {
            return None;
        };
        if !matches!(revert, Revert::OrderNotBelongToSender | Revert::OrderNotExists | Revert::InvalidReduceQuantity) {
            return None;
        }
        // Each cancel and reduction that passed has logged once.
        let is_change = |event: &&Event| matches!(event, Event::OrderCancelled { .. } | Event::OrderUpdated { .. });
        let passed = run.events.iter().filter(is_change).count();
        let Some(place) = passed.checked_sub(cancels.len()) else {
            let entry = passed + all_cancels.len() - cancels.len();
            cancels.remove(passed);
            return Some(BrokenRule::Cancel { entry, revert: revert.clone() });
        };
        let entry = place + all_reductions.len() - reductions.len();
        let reduction = *reductions.get(place)?;
        reductions.remove(place);
        let order = self.exchange.order(*venue, reduction.id).filter(|_| *revert == Revert::InvalidReduceQuantity);
        let resting = order.map(|order| order.quantity);
        Some(BrokenRule::Reduction { entry, kept: reduction.quantity, resting, revert: revert.clone() })
    }

    /// Says why `run` reverted, and sets that rule aside if it can.
    fn explain(&mut self, run: &Execution, revert: Revert) -> Result<Finding, Revert> {
        let Self { exchange, action, .. } = self;
        // An order fails on the book after it is logged, and fails validation before.
        let placed = run.events.iter().filter(|event| matches!(event, Event::OrderCreated(_))).count();
        let last_placed = placed.checked_sub(1).and_then(|index| action.intents_mut().get_mut(index));
        Ok(match (&revert, last_placed) {
            (Revert::TradingHalted, _) => {
                exchange.vault.halted = false;
                Finding::SetAside(BrokenRule::Other(revert))
            }
            (Revert::OracleStale, _) => {
                exchange.oracle.updated_at = exchange.now;
                Finding::SetAside(BrokenRule::Other(revert))
            }
            (Revert::InsufficientMarginBalance, _) => {
                Finding::Last(BrokenRule::Margin(shortfall(exchange, action, run)?))
            }
            (Revert::TimeInForceNotFilled, Some(intent)) => {
                let available = exchange.simulate(run.sender, intent.market, intent.price, intent.quantity)?.filled;
                let best = exchange.book(intent.market).best(intent.quantity.side().opposite());
                let rule = BrokenRule::Unfilled { intent: *intent, available: available.abs(), best };
                intent.time_in_force = TimeInForce::Gtc;
                Finding::SetAside(rule)
            }
            (Revert::MaxPriceLevelsReached, Some(intent)) => {
                let most = std::mem::replace(&mut exchange.caps.levels, usize::MAX);
                Finding::SetAside(BrokenRule::TooManyLevels { intent: *intent, most })
            }
            (
                Revert::MaxOrdersPerParticipantReached | Revert::MaxOrdersPerParticipantPerExpirationReached,
                Some(intent),
            ) => {
                let most = std::mem::replace(&mut exchange.caps.orders, usize::MAX);
                Finding::SetAside(BrokenRule::TooManyOrders { market: intent.market, most, revert })
            }
            _ => self.explain_malformed(revert),
        })
    }

    fn explain_malformed(&mut self, revert: Revert) -> Finding {
        let is_culprit = |intent: &&mut Intent| self.exchange.validate(intent).as_ref() == Err(&revert);
        let Some(intent) = self.action.intents_mut().iter_mut().find(is_culprit) else {
            return Finding::Last(BrokenRule::Other(revert));
        };
        let is_off_tick = revert == Revert::InvalidPrice && passive_tick(intent).is_valid();
        let rule = BrokenRule::Malformed { intent: *intent, revert };
        // Only the passive tick can stand in, since books are read no further than an order's own limit.
        intent.price = passive_tick(intent);
        if is_off_tick { Finding::SetAside(rule) } else { Finding::Last(rule) }
    }
}

fn shortfall(exchange: &Exchange, action: &Action, run: &Execution) -> Result<MarginShortfall, Revert> {
    let wallet = run.sender;
    let balance_after = run.after.account(wallet).balance;
    Ok(MarginShortfall {
        balance_before: exchange.account(wallet).balance,
        balance_after,
        initial_before: exchange.margins(wallet)?.initial,
        initial_after: run.after.margins(wallet)?.initial,
        loss_exceeds_balance: run.realized_pnl < Usdc::ZERO && balance_after.is_zero(),
        deposit: plan::deposit_needed(exchange, wallet, std::slice::from_ref(action))?,
    })
}
