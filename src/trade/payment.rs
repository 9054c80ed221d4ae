//! Telling a trader that a gain may not be paid. Every gain comes out of the insurance fund.

use alloy_primitives::Address;
use hashpower_core::{Exchange, Execution, Intent, Market, Overflow, Position, Usdc, Wide};
use schemars::JsonSchema;
use serde::Serialize;

use crate::Context;

/// The move in a new position's favour whose gain the fund should be able to pay.
const LIKELY_MOVE_PERCENT: i128 = 25;

/// What a small fund would do to the gains that some transactions realise.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PaymentFault {
    /// The part of the gain that would be lost for good.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unpaid_gain: Option<Usdc>,
    /// Paying the gain would halt the vault.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub halts_vault: bool,
}

impl PaymentFault {
    pub fn of<'a>(runs: impl IntoIterator<Item = &'a Execution>) -> Result<Self, Overflow> {
        let mut unpaid = Usdc::ZERO;
        let mut halts_vault = false;
        for run in runs {
            unpaid = unpaid.checked_add(run.unpaid_gain())?;
            halts_vault |= run.halts_vault();
        }
        Ok(Self { unpaid_gain: Some(unpaid).filter(|unpaid| !unpaid.is_zero()), halts_vault })
    }

    /// A sentence to end a summary with, after a space, or nothing.
    pub fn in_brief(self) -> String {
        match self.unpaid_gain {
            Some(unpaid) => format!(" {} of the gain would never be paid: see warnings.", unpaid.dollars()),
            None if self.halts_vault => " It would halt the exchange: see warnings.".to_owned(),
            None => String::new(),
        }
    }

    /// Sentences on the fault, if there is one. `before` is the exchange that the transactions would find.
    pub fn in_words(self, before: &Exchange) -> Option<String> {
        let fund = before.insurance_fund().dollars_rounded_down();
        let advice = "Realise less now, or wait until losers have paid into the fund.";
        match self.unpaid_gain {
            Some(unpaid) => Some(format!(
                "The insurance fund holds {fund}, so {} of this gain would not be paid, and would be lost for good. \
                 {advice}",
                unpaid.dollars()
            )),
            None if self.halts_vault => Some(format!(
                "The insurance fund holds {fund}, and borrowing for this gain would halt the vault. That blocks every \
                 order and withdrawal, this wallet's too, until the exchange's owner resumes it. {advice}"
            )),
            None => None,
        }
    }
}

/// Warns if the fund could not pay the gains of the wallet's open positions, were they realised now.
pub fn warn_of_open_gains(cx: &Context, exchange: &Exchange, wallet: Address) {
    let gain_of = |(market, position): (Market, Position)| {
        let mark = exchange.position_mark(market, position.quantity.side()).ok()?;
        Some(Wide::of(position.pnl_at(market.venue(), mark).ok()?).positive_part())
    };
    let Ok(gains) = exchange.account(wallet).positions().filter_map(gain_of).sum::<Wide>().get::<Usdc>() else {
        return;
    };
    if let Some(fate) = fate_of(exchange, gains) {
        cx.warn(format!("Open positions have gained {}. {fate}", gains.dollars()));
    }
}

/// Warns if the fund could not pay what the risk that `orders` add would gain from an ordinary move.
pub(super) fn warn_of_small_fund(cx: &Context, exchange: &Exchange, wallet: Address, orders: &[Intent]) {
    let adds_risk = |order: &&Intent| !exchange.account(wallet).is_reducing(order.market, order.quantity);
    let value_of = |order: &Intent| {
        let mark = exchange.mark(order.market).ok()?.for_side(order.quantity.side());
        order.market.venue().value(mark, order.quantity).ok().map(Wide::of)
    };
    let net_value: Wide = orders.iter().filter(adds_risk).filter_map(value_of).sum();
    let Ok(gain) = (net_value * LIKELY_MOVE_PERCENT / 100).get().map(Usdc::abs) else { return };
    if let Some(fate) = fate_of(exchange, gain) {
        cx.warn(format!("A move of {LIKELY_MOVE_PERCENT}% in its favour would gain {}. {fate}", gain.dollars()));
    }
}

/// A sentence on what would become of `gain`, unless it would simply be paid.
fn fate_of(exchange: &Exchange, gain: Usdc) -> Option<String> {
    let payout = exchange.payout_of(gain).ok()?;
    let outcome = match payout.lost {
        lost if !lost.is_zero() => format!("realising that would lose {} of it for good", lost.dollars()),
        _ if payout.halts_vault => {
            "realising that would halt the vault, which blocks orders and withdrawals".to_owned()
        }
        _ => return None,
    };
    let fund = exchange.insurance_fund().dollars_rounded_down();
    Some(format!("The insurance fund, which pays all gains, holds {fund}: unless losers pay in first, {outcome}."))
}
