//! `place_order`, `cancel_orders` and `close_position` on either venue, and what they take on Hyperliquid.

use hashpower_core::{TimeInForce, Usdc, decimal};
use hashpower_hyperliquid::{CoinPrice, Oid, Size, Tif};
use hashpower_mcp::args::{Both, Count, PriceArg, Text};
use hashpower_mcp::trade::{CancelArgs, CloseArgs, OrderArgs};
use hashpower_mcp::wording::counted;
use hashpower_mcp::{Context, ToolError, ToolResult};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::orders::{self, OwnWallet};
use super::routing::{Routed, VenueArg};
use super::session::Session;
use super::write::unsigned;
use crate::engine::Result;
use crate::hyperliquid::{Amount, OpenOrder, OrderTerms, Reading, plan_cancel, plan_close, plan_order};
use crate::model::{Caller, Lane, Plan};
use crate::report::OperationReport;

const IN_BITCOIN: &str = "Send `quantityBtc` in bitcoin, such as \"-0.05\" to sell 0.05 BTC.";

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct BitcoinOrderArgs {
    #[expect(dead_code, reason = "it has chosen the route")]
    venue: VenueArg,
    /// For hyperliquid, in bitcoin: "-0.05" sells. More: It takes the place of `quantity`.
    quantity_btc: Option<Text>,
    /// Known only so that it can be refused with the right advice.
    #[schemars(skip)]
    quantity: Option<Value>,
    #[schemars(skip)]
    notional: Option<Text>,
    #[schemars(skip)]
    price: Option<PriceArg>,
    #[schemars(skip)]
    slippage_bps: Option<Count<0, 9_999>>,
    #[schemars(skip)]
    time_in_force: Option<TimeInForce>,
    #[schemars(skip)]
    reduce_only: Option<bool>,
    #[schemars(skip)]
    post_only: Option<bool>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct BitcoinCancelArgs {
    #[expect(dead_code, reason = "it has chosen the route")]
    venue: Option<VenueArg>,
    #[schemars(skip)]
    order_ids: Option<Vec<u64>>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct BitcoinCloseArgs {
    #[expect(dead_code, reason = "it has chosen the route")]
    venue: Option<VenueArg>,
    #[serde(default)]
    #[schemars(skip)]
    fraction_bps: Count<1, 10_000, 10_000>,
    #[serde(default)]
    #[schemars(skip)]
    slippage_bps: Count<0, 9_999, 100>,
}

pub async fn place_order(
    cx: &Context,
    write: Routed<Both<OrderArgs, OwnWallet>, BitcoinOrderArgs>,
) -> ToolResult<OperationReport> {
    let (submission, args) = match write {
        Routed::Hashpower(write) => return orders::place_order(cx, write).await,
        Routed::Hyperliquid(write) => write.open(cx, "place_order")?,
    };
    let terms = args.terms().map_err(unsigned)?;
    let lane = if terms.reduce_only { Lane::Exit } else { Lane::Ordinary };
    submission.run_on_hyperliquid(lane, &|reading| plan_order(reading, terms)).await
}

pub async fn cancel_orders(cx: &Context, write: Routed<CancelArgs, BitcoinCancelArgs>) -> ToolResult<OperationReport> {
    let (submission, args) = match write {
        Routed::Hashpower(write) => {
            warn_of_other_venue(cx, write.names_no("venue") && write.names_no("orderIds"), "orders")?;
            return orders::cancel_orders(cx, write).await;
        }
        Routed::Hyperliquid(write) => write.open(cx, "cancel_orders")?,
    };
    if args.order_ids.as_ref().is_some_and(Vec::is_empty) {
        let fix = "List the ids, or omit it to cancel every order.";
        return Err(unsigned(ToolError::argument("orderIds", "is empty.", fix)));
    }
    let planner = |reading: &Reading| match &args.order_ids {
        Some(ids) => cancel_named(reading, ids),
        None => Ok(cancel_all(reading, submission.request.caller.confinement())),
    };
    submission.run_on_hyperliquid(Lane::Exit, &planner).await
}

pub async fn close_position(cx: &Context, write: Routed<CloseArgs, BitcoinCloseArgs>) -> ToolResult<OperationReport> {
    let (submission, args) = match write {
        Routed::Hashpower(write) => {
            warn_of_other_venue(cx, write.names_no("venue") && write.names_no("expirationAt"), "position")?;
            return orders::close_position(cx, write).await;
        }
        Routed::Hyperliquid(write) => write.open(cx, "close_position")?,
    };
    let fraction_bps = args.fraction_bps.0.try_into().unwrap_or(u16::MAX);
    submission.run_on_hyperliquid(Lane::Exit, &|reading| plan_close(reading, fraction_bps, args.slippage_bps.0)).await
}

/// "Everything" means everything on Hashpower, which must not pass for both venues.
fn warn_of_other_venue(cx: &Context, means_everything: bool, what: &str) -> ToolResult<()> {
    let executor = &Session::of(cx)?.executor;
    let is_in_use = || executor.policy().is_ok_and(|it| matches!(executor.link_in_use(&it.policy), Ok(Some(_))));
    if means_everything && is_in_use() {
        cx.warn(format!("This is for Hashpower alone. For any {what} on Hyperliquid, call again with that venue."));
    }
    Ok(())
}

fn cancel_all(reading: &Reading, only: Option<&Caller>) -> Plan {
    let mut plan = plan_cancel(reading.plain_orders(only));
    let notes = [
        (plan.steps.is_empty(), "No order rests there."),
        (reading.orders.iter().any(|open| open.stop().is_some()), "Its triggers stay; set_tpsl removes them."),
        (
            reading.in_flight(only).next().is_some(),
            "An order is still in flight and may come to rest; cancel again once it is known.",
        ),
    ];
    plan.add_notes(notes.into_iter().filter(|(applies, _)| *applies).map(|(_, note)| note.to_owned()));
    plan
}

/// A cancel needs no confirmation and passes a stop, so it may not take protection away.
fn cancel_named(reading: &Reading, ids: &[u64]) -> Result<Plan> {
    let named: Vec<&OpenOrder> = reading.orders.iter().filter(|open| ids.contains(&open.id().0)).collect();
    if let Some(Oid(id)) = named.iter().find(|open| open.stop().is_some()).map(|open| open.id()) {
        let problem = format!("names {id}, which is a take-profit or stop-loss.");
        return Err(ToolError::argument("orderIds", problem, "Remove it with set_tpsl.").into());
    }
    if named.is_empty() {
        let cause = "None of the ids is an open order of the Hyperliquid account: filled, cancelled or never placed.";
        return Err(ToolError::new(ToolError::NOT_FOUND, cause, "get_limits lists what rests there.").into());
    }
    let gone = ids.iter().filter(|id| named.iter().all(|open| open.id().0 != **id)).count();
    let mut plan = plan_cancel(named);
    plan.add_notes((gone > 0).then(|| format!("Left out {} that no longer rest.", counted(gone, "id"))));
    Ok(plan)
}

impl BitcoinOrderArgs {
    fn terms(&self) -> ToolResult<OrderTerms> {
        if self.price.is_some() && self.slippage_bps.is_some_and(|bps| bps.0 > 0) {
            return Err(ToolError::argument("slippageBps", "is for an order with no `price`.", "Send one of them."));
        }
        let is_post_only = self.post_only == Some(true);
        let tif = match (self.time_in_force, self.price) {
            (Some(TimeInForce::Fok), _) => {
                return Err(ToolError::argument("timeInForce", "is FOK, which Hyperliquid lacks.", "Use IOC or GTC."));
            }
            (Some(TimeInForce::Ioc), _) | (_, None) if is_post_only => {
                return Err(ToolError::argument("postOnly", "is for a GTC order with a price.", "Send `price`."));
            }
            _ if is_post_only => Tif::Alo,
            (Some(TimeInForce::Ioc), _) | (None, None) => Tif::Ioc,
            (Some(TimeInForce::Gtc), _) | (None, Some(_)) => Tif::Gtc,
        };
        Ok(OrderTerms {
            amount: self.amount()?,
            price: self.price.map(|price| CoinPrice::new(price.0.get().into())),
            slippage_bps: self.slippage_bps.map(|bps| bps.0),
            tif,
            reduce_only: self.reduce_only == Some(true),
        })
    }

    /// `quantity` is in one scale on futures and another on perps, so here it has none to be mistaken for.
    fn amount(&self) -> ToolResult<Amount> {
        let digits = |text: &Text| text.0.strip_prefix('+').unwrap_or(&text.0).to_owned();
        match (&self.quantity_btc, &self.notional) {
            _ if self.quantity.is_some() => Err(ToolError::argument(
                "quantity",
                "counts Hashpower's contracts, and has no meaning here.",
                IN_BITCOIN,
            )),
            (Some(size), None) => digits(size)
                .parse::<Size>()
                .map(Amount::Bitcoin)
                .map_err(|error| ToolError::argument("quantityBtc", format!("cannot be used: {error}."), IN_BITCOIN)),
            (None, Some(value)) => {
                let units = decimal::parse(&digits(value), 0).ok().filter(|_| !value.0.contains('.'));
                let fix = "Send USDC base units: \"-5000000000\" sells $5,000.";
                let units = units.ok_or_else(|| ToolError::argument("notional", "must be an integer.", fix))?;
                Ok(Amount::Notional(Usdc::new(units)))
            }
            _ => Err(ToolError::argument("quantityBtc", "or `notional` is required, and not both.", IN_BITCOIN)),
        }
    }
}
