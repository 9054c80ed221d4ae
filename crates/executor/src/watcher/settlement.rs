//! Settling matured futures, whose price the first call fixes, and clearing expired orders, which a liquidation would
//! charge for.
//!
//! A gain is paid from the insurance fund. When that is too small, the price is fixed at once, losers are settled
//! first, and if that is still not enough the payment waits.

use hashpower_core::{Action, Exchange, Expiry, Market, plan};

use crate::engine::{Refusal, Result, View};
use crate::model::Plan;

pub(super) fn matured(view: &View) -> Vec<Expiry> {
    let expiries = view.exchange().account(view.wallet()).positions().filter_map(|(market, _)| market.expiry());
    expiries.filter(|expiry| expiry.has_passed(view.time())).collect()
}

/// Whether settling the wallet alone would lose part of its gain, or halt the vault to pay it.
pub(super) fn needs_losers(view: &View, expiry: Expiry) -> bool {
    let alone = view.exchange().attempt(view.wallet(), &settle_alone(view, expiry));
    alone.verdict.is_ok() && (alone.halts_vault() || !alone.unpaid_gain().is_zero())
}

pub(super) fn has_price(view: &View, expiry: Expiry) -> bool {
    view.exchange().settlement_price(Market::Futures(expiry)).is_some()
}

pub(super) fn fix_price(expiry: Expiry) -> Plan {
    Plan::of(vec![Action::RecordSettlementPrice { expiry }])
}

pub(super) fn settle(view: &View, expiry: Expiry) -> Result<Plan> {
    if view.held(Market::Futures(expiry)).is_zero() {
        return Ok(Plan::default());
    }
    let settlement = view.exchange().settlement_for(view.wallet(), expiry, plan::SETTLEMENT_GAS)?;
    if settlement.halts_vault || !settlement.unpaid.is_zero() {
        return Err(Refusal::FundTooSmall { gain: settlement.gain, unpaid: settlement.unpaid }.into());
    }
    Ok(Plan::of(vec![settlement.action]))
}

pub(super) fn clear_expired(view: &View) -> Plan {
    let has_expired = |market: Market| market.expiry().is_some_and(|expiry| expiry.has_passed(view.time()));
    Plan::of(plan::cancel(view.exchange().orders_of(view.wallet()).filter(|order| has_expired(order.market))))
}

/// The exchange once the matured futures that need not wait have been settled.
pub(super) fn as_if_settled(view: &View) -> Exchange {
    let mut state = view.exchange().clone();
    for expiry in matured(view).into_iter().filter(|expiry| !needs_losers(view, *expiry)) {
        let _ = state.apply(view.wallet(), &settle_alone(view, expiry));
    }
    state
}

fn settle_alone(view: &View, expiry: Expiry) -> Action {
    Action::Settle { positions: vec![(view.wallet(), expiry)] }
}
