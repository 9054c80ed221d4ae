//! `build_order_tx`.

use hashpower_core::{Action, Expiry, Intent, Price, Quantity, TimeInForce, Timestamp, Venue};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::args::{self, Both, ExpiryArg, PriceArg, QuantityArg};
use crate::read::{Batch, Listed};
use crate::tools::{Report, Tool};
use crate::trade::{check_terms, oracle_scale_advice, warn_of_scale};
use crate::upstream::Sharing;
use crate::{Context, ToolError, ToolResult};

/// November 2023, before the exchange existed.
const EARLIEST_EXPIRY: Expiry = Expiry::new(1_700_000_000);

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct LimitOrderArgs {
    venue: Venue,
    /// More: The limit: $37.68 is "37680000".
    price: PriceArg,
    /// Negative sells.
    quantity: QuantityArg,
    /// For futures: Unix seconds or YYYY-MM-DD. More: It is required there, and `get_expirations` lists the dates.
    expiration_at: Option<ExpiryArg>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct BuildArgs {
    #[serde(default)]
    time_in_force: TimeInForce,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct UnsignedOrder {
    warning: &'static str,
    chain_id: u64,
    to: String,
    data: String,
    value: &'static str,
    decoded: Decoded,
    #[serde(skip)]
    intent: Intent,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Decoded {
    venue: Venue,
    price: Price,
    #[serde(skip_serializing_if = "Option::is_none")]
    expiration_at: Option<Expiry>,
    quantity: Quantity,
    time_in_force: TimeInForce,
}

impl LimitOrderArgs {
    pub(super) fn intent(self, cx: &Context, time_in_force: TimeInForce) -> ToolResult<Intent> {
        let market = args::market(self.venue, self.expiration_at)?;
        let intent = Intent { market, price: self.price.0, quantity: self.quantity.0, time_in_force };
        warn_of_scale(cx, &intent);
        Ok(intent)
    }
}

pub(super) fn tool() -> Tool {
    Tool::new(
        "build_order_tx",
        "Build an order",
        "Unsigned calldata for one limit order. Check it with preview_order first.",
        build_order_tx,
    )
}

async fn build_order_tx(cx: &Context, Both(order, args): Both<LimitOrderArgs, BuildArgs>) -> ToolResult<UnsignedOrder> {
    let intent = order.intent(cx, args.time_in_force)?;
    check_terms(&intent)?;
    if let Some(advice) = oracle_scale_advice(intent.price) {
        cx.warn(format!("The limit is {} a contract. {advice}", intent.price.dollars()));
    }
    if let Some(expiry) = intent.market.expiry() {
        check_expiry(cx, expiry).await?;
    }
    let Intent { market, price, quantity, time_in_force } = intent;
    let contracts = &cx.config().contracts;
    let action = Action::Place(intent);
    Ok(UnsignedOrder {
        warning: "Unsigned, and not checked against the book or the wallet's margin. Sign and send it with your own wallet.",
        chain_id: cx.config().network.chain_id(),
        to: action.to(contracts).to_string(),
        data: action.calldata(contracts).to_string(),
        value: "0",
        decoded: Decoded { venue: market.venue(), price, expiration_at: market.expiry(), quantity, time_in_force },
        intent,
    })
}

/// Reads nothing for a date ahead of this host's clock. One behind it is refused unless the chain, whose clock is the
/// one that counts, still lists it.
async fn check_expiry(cx: &Context, expiry: Expiry) -> ToolResult<()> {
    if !expiry.has_passed(Timestamp::new(cx.now())) {
        let last_seen = Listed::guess(cx).0;
        if !last_seen.is_empty() && !last_seen.contains(&expiry) {
            let date = expiry.date();
            cx.warn(format!(
                "The expirationAt given, on {date}, was not a listed date when last read. If so, the order reverts."
            ));
        }
        return Ok(());
    }
    if expiry >= EARLIEST_EXPIRY {
        let mut batch = Batch::default();
        let dates = Listed::plan(cx, &mut batch);
        let reply = batch.send(cx, None, Sharing::Fresh).await?;
        if dates.read(cx, &reply)?.tradable(reply.head.time).any(|listed| listed == expiry) {
            return Ok(());
        }
    }
    let fix = "Pass one of the tradable dates from get_expirations.";
    Err(ToolError::argument("expirationAt", format!("is on {}, which has passed.", expiry.date()), fix))
}

impl Report for UnsignedOrder {
    fn summary(&self) -> String {
        format!("An unsigned transaction to {}.", self.intent)
    }
}
