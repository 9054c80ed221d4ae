//! From an order's arguments to the transaction that they mean.

use hashpower_core::preview::Proposal;
use hashpower_core::{Action, Intent, Market, Price, Quantity, Reduction, Side, TimeInForce, Usdc, Venue, Wide, plan};
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, de};
use serde_json::Value;

use super::{MAX_BATCH, check_listed, limit_list};
use crate::args::{self, Count, ExpiryArg, Hash32, PriceArg, QuantityArg, UsdcArg, zero_as_absent};
use crate::read::{Markets, Portfolio, Quote, Sweep, SweepLimit};
use crate::{ToolError, ToolResult, wording};

const DEFAULT_SLIPPAGE_BPS: u32 = 50;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct OrderArgs {
    pub venue: Venue,
    /// Required for futures: Unix seconds, or a day such as 2027-01-23.
    #[serde(default, deserialize_with = "zero_as_absent")]
    pub expiration_at: Option<ExpiryArg>,
    /// USDC base units (6 decimals). Omit to use slippageBps.
    pub price: Option<PriceArg>,
    /// Negative sells. Futures: whole contracts. Perps: 6 decimals.
    pub quantity: Option<QuantityArg>,
    /// Signed USDC base units, in place of quantity.
    #[serde(default, deserialize_with = "signed_usdc", skip_serializing_if = "Option::is_none")]
    pub notional: Option<Usdc>,
    /// From the mid. Default 50.
    pub slippage_bps: Option<Count<0, 9_999>>,
    /// Default GTC, or IOC without a price.
    pub time_in_force: Option<TimeInForce>,
    pub reduce_only: Option<bool>,
    pub post_only: Option<bool>,
    /// Order ids. These three lists make one updateOrders batch.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub cancels: Vec<Hash32>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub reductions: Vec<ReductionArg>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub orders: Vec<BatchOrder>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ReductionArg {
    pub order_id: Hash32,
    /// Signed size to keep.
    pub quantity: QuantityArg,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct BatchOrder {
    pub price: PriceArg,
    pub quantity: QuantityArg,
    #[serde(default, deserialize_with = "zero_as_absent")]
    pub expiration_at: Option<ExpiryArg>,
    pub time_in_force: Option<TimeInForce>,
}

/// How the top-level order is sized.
#[derive(Clone, Copy)]
enum Amount {
    Quantity(Quantity),
    Notional(Usdc),
}

impl Amount {
    fn side(self) -> Side {
        match self {
            Self::Quantity(quantity) => quantity.side(),
            Self::Notional(notional) => Quantity::new(notional.get()).side(),
        }
    }
}

impl OrderArgs {
    /// Whether the batch names futures orders, which may rest at a date that has expired.
    pub fn names_futures_orders(&self) -> bool {
        self.venue == Venue::Futures && !(self.cancels.is_empty() && self.reductions.is_empty())
    }

    /// The parts of the books to load for [`Self::proposal`]. It refuses malformed arguments before any read.
    pub fn sweeps(&self) -> ToolResult<Vec<Sweep>> {
        let mut sweeps: Vec<Sweep> = self.listed_intents()?.iter().map(Sweep::of).collect();
        if let Some((market, amount)) = self.single()? {
            let size = match (amount, self.price) {
                (Amount::Quantity(quantity), _) => Some(quantity.abs()),
                (Amount::Notional(notional), Some(price)) => {
                    size_for(self.venue, notional, price.0).ok().map(Quantity::abs)
                }
                (Amount::Notional(_), None) => None,
            };
            sweeps.push(Sweep { markets: Markets::One(market, amount.side()), limit: self.limit(), size });
        }
        Ok(sweeps)
    }

    pub fn proposal(&self, portfolio: &Portfolio) -> ToolResult<Proposal> {
        let Some(market) = self.derives_price_from() else { return self.resolve(Quote::default()) };
        // An unlisted date has an empty book, which is not the reason to give.
        check_listed(&portfolio.exchange, market)?;
        let bound = |side| plan::bound_from_mark(&portfolio.exchange, market, side, self.slippage());
        self.resolve_within(Self::quote(portfolio, market), bound)
    }

    /// The book whose best prices give the order's price, or the price at which a sale's `notional` is sized.
    pub fn derives_price_from(&self) -> Option<Market> {
        let (market, amount) = self.single().ok()??;
        (self.price.is_none() || matches!(amount, Amount::Notional(notional) if notional < Usdc::ZERO))
            .then_some(market)
    }

    pub fn quote(portfolio: &Portfolio, market: Market) -> Quote {
        let book = portfolio.exchange.book(market);
        Quote { bid: book.best(Side::Buy), ask: book.best(Side::Sell) }
    }

    /// The proposal for a book with these best prices, which matter only if [`Self::derives_price_from`] it.
    ///
    /// It is [`Self::proposal`] unless the book is far from the mark, so it serves as a guess of that.
    pub fn resolve(&self, quote: Quote) -> ToolResult<Proposal> {
        self.resolve_within(quote, |_| None)
    }

    /// `bound` is the worst price that may be derived for an order on a side.
    fn resolve_within(&self, quote: Quote, bound: impl Fn(Side) -> Option<Price>) -> ToolResult<Proposal> {
        let mut intents = self.listed_intents()?;
        let mut dust = None;
        if let Some((market, amount)) = self.single()? {
            let side = amount.side();
            let price = self.limit().price(side, quote.bid, quote.ask).ok_or_else(|| {
                let cause = format!(
                    "The book of {} has no {}, so no price can be derived.",
                    wording::market(market),
                    if side == Side::Buy { "asks" } else { "bids" }
                );
                ToolError::new("no_liquidity", cause, "Give a `price`, and the order rests until someone takes it.")
            })?;
            let price =
                if self.price.is_some() { price } else { plan::within(side, price.min(Price::MAX), bound(side)) };
            let quantity = match amount {
                Amount::Quantity(quantity) => quantity,
                Amount::Notional(notional) => {
                    // A sale fills above its limit, so sizing on the limit alone could trade more than was asked.
                    let reference = match self.price {
                        None => plan::reference_price(side, quote.bid, quote.ask),
                        Some(_) => quote.bid.filter(|_| side == Side::Sell),
                    };
                    let basis = reference.map_or(price, |reference| reference.max(price));
                    let quantity = size_for(self.venue, notional, basis)?;
                    dust = Some(notional.checked_sub(self.venue.value(basis, quantity)?)?.abs());
                    quantity
                }
            };
            let usual = if self.price.is_some() { TimeInForce::Gtc } else { TimeInForce::Ioc };
            intents.push(Intent { market, price, quantity, time_in_force: self.time_in_force.unwrap_or(usual) });
        }
        let action = match intents.as_slice() {
            [intent] if !self.is_batch() => Action::Place(*intent),
            _ => Action::Update {
                venue: self.venue,
                cancels: self.cancels.iter().copied().map(Into::into).collect(),
                reductions: self
                    .reductions
                    .iter()
                    .map(|it| Reduction { id: it.order_id.into(), quantity: it.quantity.0 })
                    .collect(),
                intents,
            },
        };
        Ok(Proposal {
            action,
            reduce_only: self.reduce_only == Some(true),
            post_only: self.post_only == Some(true),
            dust,
            max_net_price: None,
        })
    }

    fn is_batch(&self) -> bool {
        !(self.cancels.is_empty() && self.reductions.is_empty() && self.orders.is_empty())
    }

    fn limit(&self) -> SweepLimit {
        self.price.map_or(SweepLimit::Slippage(self.slippage()), |price| SweepLimit::Price(price.0))
    }

    fn slippage(&self) -> u32 {
        self.slippage_bps.map_or(DEFAULT_SLIPPAGE_BPS, |bps| bps.0)
    }

    /// The order that the top-level arguments describe, if they describe one.
    fn single(&self) -> ToolResult<Option<(Market, Amount)>> {
        // Some clients send a zero for each argument that they mean to leave out.
        let has_slippage = self.slippage_bps.is_some_and(|bps| bps.0 > 0);
        let has_price = self.price.is_some_and(|price| !price.0.is_zero());
        let notional = self.notional.filter(|notional| !notional.is_zero());
        let has_other_size = notional.is_some() || (self.is_batch() && !has_price);
        let quantity = self.quantity.filter(|quantity| !(quantity.0.is_zero() && has_other_size));
        if self.price.is_some() && has_slippage {
            return Err(ToolError::argument("slippageBps", "takes the place of `price`.", "Send one of them."));
        }
        let amount = match (quantity, notional) {
            (Some(quantity), None) => Amount::Quantity(quantity.0),
            (None, Some(notional)) => Amount::Notional(notional),
            (None, None) if self.is_batch() && !has_price && !has_slippage => return Ok(None),
            (None, None) => {
                return Err(ToolError::argument(
                    "quantity",
                    "is required.",
                    "Send a signed `quantity` or `notional`: negative sells.",
                ));
            }
            _ => return Err(ToolError::argument("notional", "takes the place of `quantity`.", "Send one of them.")),
        };
        if self.post_only == Some(true) && self.price.is_none() {
            return Err(ToolError::argument(
                "postOnly",
                "needs a `price`.",
                "Give the price at which the order should rest.",
            ));
        }
        Ok(Some((args::market(self.venue, self.expiration_at)?, amount)))
    }

    fn listed_intents(&self) -> ToolResult<Vec<Intent>> {
        limit_list("cancels", &self.cancels, MAX_BATCH)?;
        limit_list("reductions", &self.reductions, MAX_BATCH)?;
        limit_list("orders", &self.orders, MAX_BATCH)?;
        let intent = |order: &BatchOrder| {
            Ok(Intent {
                market: args::market(self.venue, order.expiration_at.or(self.expiration_at))?,
                price: order.price.0,
                quantity: order.quantity.0,
                time_in_force: order.time_in_force.or(self.time_in_force).unwrap_or_default(),
            })
        };
        self.orders.iter().map(intent).collect()
    }
}

/// The most that `notional` buys at `price`, rounded toward zero.
fn size_for(venue: Venue, notional: Usdc, price: Price) -> ToolResult<Quantity> {
    let quantity: Quantity = (Wide::of(notional) * venue.one_contract() / price.max(Price::new(1))).get()?;
    if !quantity.is_zero() {
        return Ok(quantity);
    }
    let least: Usdc = Wide::of(price).div_ceil(venue.one_contract()).get()?;
    let problem = format!(
        "is {}, and the smallest order at {} is worth {}.",
        notional.abs().exact_dollars(),
        price.dollars(),
        least.exact_dollars()
    );
    Err(ToolError::argument(
        "notional",
        problem,
        format!("Send at least \"{least}\". It is in base units, 1000000 to the dollar."),
    ))
}

/// Reads the magnitude as any USDC amount, so that a mis-scaled one gets the same advice.
fn signed_usdc<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Usdc>, D::Error> {
    let value = Value::deserialize(deserializer)?;
    let text = value.as_str().map_or_else(|| value.to_string(), |text| text.trim().to_owned());
    let Some(magnitude) = text.strip_prefix('-') else {
        return UsdcArg::deserialize(value).map(|amount| Some(amount.0)).map_err(de::Error::custom);
    };
    let magnitude = if value.is_number() { magnitude.parse().unwrap_or_default() } else { Value::from(magnitude) };
    match UsdcArg::deserialize(magnitude) {
        Ok(amount) => Ok(Some(amount.0.negated())),
        Err(error) => Err(de::Error::custom(error.to_string().replace("send \"", "send \"-"))),
    }
}
