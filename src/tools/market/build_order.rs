//! `build_order_tx`.

use hashpower_core::{Action, Expiry, Intent, Price, Quantity, TimeInForce, Timestamp, Venue, decimal};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::args::{self, Both, ExpiryArg, PriceArg, QuantityArg};
use crate::read::chain::{Batch, Listed};
use crate::tools::Report;
use crate::upstream::Sharing;
use crate::{Context, ToolError, ToolResult};

/// November 2023, before the exchange existed.
const EARLIEST_EXPIRY: Expiry = Expiry::new(1_700_000_000);
/// A hundredth of a perpetual contract. Less was probably meant as whole contracts.
const SMALL_PERPS_ORDER: Quantity = Quantity::new(10_000);
/// More futures than this were probably meant as millionths.
const LARGE_FUTURES_ORDER: Quantity = Quantity::new(1_000_000);
/// $1,000. A price from here up was probably copied from the oracle, which has two more decimals.
const ORACLE_SCALED_PRICE: Price = Price::new(1_000_000_000);

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct OrderArgs {
    venue: Venue,
    /// Limit in USDC, 6 decimals: $37.68 is "37680000"
    price: PriceArg,
    /// Negative sells. Futures: whole contracts. Perps: 6 decimals
    quantity: QuantityArg,
    /// Required for futures; from get_expirations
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

impl OrderArgs {
    pub(super) fn intent(self, cx: &Context, time_in_force: TimeInForce) -> ToolResult<Intent> {
        let market = args::market(self.venue, self.expiration_at)?;
        let intent = Intent { market, price: self.price.0, quantity: self.quantity.0, time_in_force };
        warn_of_scale(cx, &intent);
        Ok(intent)
    }
}

/// Warns of a size that looks like the other venue's scale.
pub(crate) fn warn_of_scale(cx: &Context, intent: &Intent) {
    let (venue, size) = (intent.market.venue(), intent.quantity.abs());
    let scale = match venue {
        Venue::Perps if !size.is_zero() && size < SMALL_PERPS_ORDER => "have 6 decimals: 1000000 is one contract",
        Venue::Futures if size >= LARGE_FUTURES_ORDER => "are whole contracts, with no decimals",
        _ => return,
    };
    cx.warn(format!("This is {} contracts, since {venue} quantities {scale}.", venue.contracts(size)));
}

pub(super) async fn build_order_tx(
    cx: &Context,
    Both(order, args): Both<OrderArgs, BuildArgs>,
) -> ToolResult<UnsignedOrder> {
    let intent = order.intent(cx, args.time_in_force)?;
    check_terms(&intent)?;
    if let Some(advice) = oracle_scale_advice(intent.price) {
        cx.warn(format!("The limit is {} a contract. {advice}", intent.price.dollars()));
    }
    if let Some(expiry) = intent.market.expiry() {
        check_expiry(cx, expiry).await?;
    }
    let (Intent { market, price, quantity, time_in_force }, contracts) = (intent, &cx.config().contracts);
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

/// The ceiling itself is left alone: it is how a buyer says "any price".
fn oracle_scale_advice(price: Price) -> Option<String> {
    let meant = Price::new(price.get() / 100).nearest_tick();
    (ORACLE_SCALED_PRICE..Price::MAX).contains(&price).then(|| {
        format!("The oracle's answer has 8 decimals, but prices have 6: for {}, send \"{meant}\".", meant.dollars())
    })
}

/// Refuses a price or a size that no state of the exchange would accept.
pub(crate) fn check_terms(intent: &Intent) -> ToolResult<()> {
    if intent.check_price().is_err() {
        let price = intent.price;
        let as_dollars = decimal::parse(&price.to_string(), 6).ok().and_then(|units| Price::try_from(units).ok());
        let fix = match as_dollars.filter(|meant| meant.is_valid() && price < Price::TICK) {
            Some(meant) => format!("Prices have 6 decimals: for {}, send \"{meant}\".", meant.dollars()),
            None if price.is_zero() || price > Price::MAX => {
                format!("Send a price from \"{}\" to \"{}\", in USDC with 6 decimals.", Price::TICK, Price::MAX)
            }
            None => oracle_scale_advice(price).unwrap_or_else(|| {
                format!("The nearest ticks are \"{}\" and \"{}\".", price.tick_below(), price.tick_above())
            }),
        };
        let problem = format!("is {}, but must be a multiple of $0.01 from $0.01 to $10,000.", price.dollars());
        return Err(ToolError::argument("price", problem, fix));
    }
    intent.check_quantity().map_err(|_| {
        let fix =
            "Send a positive size to buy or a negative one to sell: whole contracts on futures, 6 decimals on perps.";
        ToolError::argument("quantity", "must not be zero, or above 10^12 contracts.", fix)
    })
}

/// Reads nothing for a date ahead of this host's clock. One behind it is refused unless the chain, whose clock is the
/// one that counts, still lists it.
async fn check_expiry(cx: &Context, expiry: Expiry) -> ToolResult<()> {
    if !expiry.has_passed(Timestamp::new(cx.now())) {
        let last_seen = Listed::guess(cx).0;
        if !last_seen.is_empty() && !last_seen.contains(&expiry) {
            cx.warn(format!("expirationAt {expiry} was not a listed date when last read, and then the order reverts."));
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
    let fix = "Pass one of the tradable dates from get_expirations, in Unix seconds.";
    Err(ToolError::argument("expirationAt", format!("is {expiry}, which has passed."), fix))
}

impl Report for UnsignedOrder {
    fn summary(&self) -> String {
        format!("An unsigned transaction to {}.", self.intent)
    }
}
