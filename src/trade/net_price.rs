//! `maxNetPrice`: the batches that can have one, and why a batch cannot meet it.

use alloy_primitives::Address;
use hashpower_core::exposure::{after, without_new_orders};
use hashpower_core::plan::{self, NetPriceError};
use hashpower_core::{Action, Exchange, Side, TimeInForce, Usdc, Venue};

use super::check_form;
use super::new_order::NewOrder;
use crate::{ToolError, ToolResult};

const FIELD: &str = "maxNetPrice";

/// Refuses a batch that cannot trade whole, and a sign with which the limit could never pass or never bind.
pub(super) fn check_batch(orders: &[NewOrder], most: Usdc, post_only: bool) -> ToolResult<()> {
    if orders.len() < 2 || orders.iter().any(|order| order.market.venue() != Venue::Futures) {
        let fix = "List the legs in `orders`. For one order, send a `price` and timeInForce FOK.";
        return Err(ToolError::argument(FIELD, "is for a batch of two or more futures orders.", fix));
    }
    if post_only || orders.iter().any(|order| order.time_in_force.is_some_and(|kind| kind != TimeInForce::Fok)) {
        let fix = "Leave out `postOnly` and `timeInForce`.";
        return Err(ToolError::argument(FIELD, "makes every leg a FOK, so that all trade at once or none does.", fix));
    }
    let only = |side: Side| orders.iter().all(|order| order.amount.side() == side);
    if only(Side::Sell) && most >= Usdc::ZERO {
        let fix = format!("To receive at least {} a contract, send \"{}\".", most.exact_dollars(), most.negated());
        return Err(ToolError::argument(FIELD, "is what is paid, so for sales it must be negative.", fix));
    }
    if only(Side::Buy) && most <= Usdc::ZERO {
        let fix = "Send the highest average price, in USDC base units.";
        return Err(ToolError::argument(FIELD, "is what is paid, so for purchases it must be positive.", fix));
    }
    Ok(())
}

/// Makes the orders of `batch` FOK, at limits that fill after its cancels and together cost at most `most`.
pub fn hold_to_net_price(exchange: &Exchange, wallet: Address, batch: &mut Action, most: Usdc) -> ToolResult<()> {
    batch.intents().iter().try_for_each(|leg| check_form(exchange, leg))?;
    let cleared = after(exchange, wallet, without_new_orders(batch).as_slice());
    let legs = plan::meet_net_price(&cleared, wallet, batch.intents(), most).map_err(|error| unmet(error, most))?;
    batch.intents_mut().iter_mut().zip(legs).for_each(|(asked, leg)| *asked = leg);
    Ok(())
}

fn unmet(error: NetPriceError, most: Usdc) -> ToolError {
    let cause = format!("The batch cannot trade whole at a net price of {} or less: {error}.", most.exact_dollars());
    let refusal = |fix: String| ToolError::new("net_price_unmet", cause, fix);
    match error {
        NetPriceError::TooDear { least } => refusal(format!("Send \"{least}\" as {FIELD}, trade less, or wait."))
            .with_detail("leastNetPrice", least.to_string()),
        NetPriceError::TooThin { available, .. } => refusal("Trade less, widen that leg's limit, or wait.".to_owned())
            .with_detail("available", available.to_string()),
        NetPriceError::OwnOrder(order) => refusal(format!("Add order {} to `cancels`.", order.id)),
        NetPriceError::Overflow(overflow) => overflow.into(),
    }
}
