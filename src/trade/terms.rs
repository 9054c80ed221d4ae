//! Checks on an order's price, size and date, with advice for one that is mis-scaled.

use hashpower_core::{Exchange, Expiry, Intent, Market, Price, Quantity, Revert, TimeInForce, Venue, decimal};

use crate::{Context, ToolError, ToolResult, wording};

/// Entries in one list of a call. Gas often allows fewer in one transaction.
pub const MAX_BATCH: usize = 200;
/// A hundredth of a perpetual contract. Less was probably meant as whole contracts.
const SMALL_PERPS_ORDER: Quantity = Quantity::new(10_000);
/// More futures than this were probably meant as millionths.
const LARGE_FUTURES_ORDER: Quantity = Quantity::new(1_000_000);
/// $1,000. A price from here up was probably copied from the oracle, which has two more decimals.
const ORACLE_SCALED_PRICE: Price = Price::new(1_000_000_000);

/// Warns of a size that looks like the other venue's scale.
pub fn warn_of_scale(cx: &Context, intent: &Intent) {
    let venue = intent.market.venue();
    let size = intent.quantity.abs();
    let scale = match venue {
        Venue::Perps if !size.is_zero() && size < SMALL_PERPS_ORDER => "have 6 decimals: 1000000 is one contract",
        Venue::Futures if size >= LARGE_FUTURES_ORDER => "are whole contracts, with no decimals",
        _ => return,
    };
    cx.warn(format!("This is {}, since {venue} quantities {scale}.", wording::contracts(venue, size)));
}

/// For a price that looks copied from the oracle. The ceiling is left alone: it is how a buyer says "any price".
pub fn oracle_scale_advice(price: Price) -> Option<String> {
    let meant = Price::new(price.get() / 100).nearest_tick();
    (ORACLE_SCALED_PRICE..Price::MAX).contains(&price).then(|| {
        format!("The oracle's answer has 8 decimals, but prices have 6: for {}, send \"{meant}\".", meant.dollars())
    })
}

/// Refuses a price or a size that no state of the exchange would accept.
pub fn check_terms(intent: &Intent) -> ToolResult<()> {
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
        let problem = format!("is {}, but must be a multiple of $0.01 from $0.01 to $10,000.", price.exact_dollars());
        return Err(ToolError::argument("price", problem, fix));
    }
    intent.check_quantity().map_err(|_| {
        let fix =
            "Send a positive size to buy or a negative one to sell: whole contracts on futures, 6 decimals on perps.";
        ToolError::argument("quantity", "must not be zero, or above 10^12 contracts.", fix)
    })
}

/// Refuses a price, quantity or expiry that no order may have.
pub fn check_form(exchange: &Exchange, intent: &Intent) -> ToolResult<()> {
    check_terms(intent)?;
    exchange.validate(intent).map_err(|revert| {
        let problem = format!("is not valid. {}", untradable(exchange, intent.market, &revert));
        ToolError::argument("expirationAt", problem, "Use one of those.").with_detail("revert", revert.name())
    })
}

/// Refuses a market that takes no orders.
pub fn check_listed(exchange: &Exchange, market: Market) -> ToolResult<()> {
    let smallest = Intent { market, price: Price::TICK, quantity: Quantity::new(1), time_in_force: TimeInForce::Gtc };
    check_form(exchange, &smallest)
}

/// Sentences on why `market` takes no orders, and which dates do.
pub(super) fn untradable(exchange: &Exchange, market: Market, revert: &Revert) -> String {
    let dates = wording::expiry_dates(exchange.open_markets().into_iter().filter_map(Market::expiry));
    let day = market.expiry().map(Expiry::date).unwrap_or_default();
    format!("For the time given, on {day}, {revert}. The tradable dates, which can be sent as written, are {dates}.")
}

/// Refuses a list longer than one transaction could hold.
pub fn limit_list<T>(field: &str, list: &[T], most: usize) -> ToolResult<()> {
    if list.len() <= most {
        return Ok(());
    }
    Err(ToolError::argument(
        field,
        format!("has {} entries, and {most} is the most.", list.len()),
        "Split it into several calls.",
    ))
}
