//! From an order's arguments to the transaction that they mean.

use std::collections::{BTreeMap, BTreeSet};

use hashpower_core::compact::CollectTree;
use hashpower_core::preview::Proposal;
use hashpower_core::{Action, Market, Order, OrderId, Price, Reduction, Side, TimeInForce, Usdc, Venue, plan};
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, de};
use serde_json::Value;

use super::net_price::{self, hold_to_net_price};
use super::new_order::{Amount, NewOrder};
use super::{MAX_BATCH, check_listed, limit_list};
use crate::args::{self, Count, ExpiryArg, Hash32, PriceArg, QuantityArg, UsdcArg, zero_as_absent};
use crate::read::{Batch, Portfolio, PricesSlot, Quote, Sweep, SweepLimit};
use crate::upstream::Sharing;
use crate::{Context, ToolError, ToolResult};

const DEFAULT_SLIPPAGE_BPS: u32 = 50;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct OrderArgs {
    pub venue: Venue,
    /// For futures: Unix seconds or YYYY-MM-DD. More: It is required there, and `get_expirations` lists the dates.
    #[serde(default, deserialize_with = "zero_as_absent")]
    pub expiration_at: Option<ExpiryArg>,
    /// In base units: $37.68 is "37680000". Omit to use slippageBps.
    pub price: Option<PriceArg>,
    /// Negative sells.
    pub quantity: Option<QuantityArg>,
    /// USDC, 6 decimals, signed. More: It takes the place of `quantity`.
    #[serde(default, deserialize_with = "signed_usdc", skip_serializing_if = "Option::is_none")]
    pub notional: Option<Usdc>,
    /// From the mid. Default 50.
    pub slippage_bps: Option<Count<0, 9_999>>,
    /// Default GTC, or IOC without a price.
    pub time_in_force: Option<TimeInForce>,
    pub reduce_only: Option<bool>,
    pub post_only: Option<bool>,
    /// Order ids. More: With `reductions` and `orders` they make one `updateOrders` batch.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub cancels: Vec<Hash32>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub reductions: Vec<ReductionArg>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub orders: Vec<BatchOrder>,
    /// Cancels your other orders in these markets.
    pub replace: Option<bool>,
    /// USDC, 6 decimals. Most that a futures batch pays per contract, buys less sales. Negative: least received. More:
    /// The batch then trades whole or not at all. The contracts are those of the larger side.
    #[serde(default, deserialize_with = "signed_usdc", skip_serializing_if = "Option::is_none")]
    pub max_net_price: Option<Usdc>,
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
    pub price: Option<PriceArg>,
    pub slippage_bps: Option<Count<0, 9_999>>,
    pub quantity: QuantityArg,
    #[serde(default, deserialize_with = "zero_as_absent")]
    pub expiration_at: Option<ExpiryArg>,
    pub time_in_force: Option<TimeInForce>,
}

impl OrderArgs {
    /// Whether the batch names futures orders, which may rest at a date that has expired.
    pub fn names_futures_orders(&self) -> bool {
        self.venue == Venue::Futures && !(self.cancels.is_empty() && self.reductions.is_empty())
    }

    pub fn replaces(&self) -> bool {
        self.replace == Some(true)
    }

    /// The parts of the books to load for [`Self::proposal`]. It refuses malformed arguments before any read.
    pub fn sweeps(&self) -> ToolResult<Vec<Sweep>> {
        // The orders that are about to go must not be counted on to fill the new ones.
        let to_its_limit = |sweep: Sweep| Sweep { size: sweep.size.filter(|_| !self.replaces()), ..sweep };
        Ok(self.new_orders()?.iter().map(NewOrder::sweep).map(to_its_limit).collect())
    }

    /// The transaction, where `replace` covers all the wallet's orders.
    pub fn proposal(&self, portfolio: &Portfolio) -> ToolResult<Proposal> {
        let resting: Vec<Order> = portfolio.exchange.orders_of(portfolio.wallet).copied().collect();
        self.proposal_replacing(portfolio, &resting)
    }

    /// The transaction, where `replace` covers only these of the wallet's orders.
    pub fn proposal_replacing(&self, portfolio: &Portfolio, replaceable: &[Order]) -> ToolResult<Proposal> {
        let exchange = &portfolio.exchange;
        if self.replaces() && !portfolio.has_wallet() {
            return Err(ToolError::argument("wallet", "is required for `replace`.", "Add it."));
        }
        // An unlisted date has an empty book, which is not the reason to give.
        self.quoted_markets().into_iter().try_for_each(|market| check_listed(exchange, market))?;
        let bound = |order: &NewOrder| {
            plan::bound_from_mark(exchange, order.market, order.amount.side(), order.slippage_bps()?)
        };
        let mut proposal = self.resolve(&self.quotes(portfolio), bound, replaceable)?;
        if let Some(most) = proposal.max_net_price {
            hold_to_net_price(exchange, portfolio.wallet, &mut proposal.action, most)?;
        }
        Ok(proposal)
    }

    /// The books whose best prices the orders depend on.
    pub fn quoted_markets(&self) -> BTreeSet<Market> {
        self.new_orders().into_iter().flatten().filter(NewOrder::needs_quote).map(|order| order.market).collect_tree()
    }

    /// The best prices of [`Self::quoted_markets`].
    pub fn quotes(&self, portfolio: &Portfolio) -> BTreeMap<Market, Quote> {
        let with_quote = |market: Market| {
            let book = portfolio.exchange.book(market);
            (market, Quote { bid: book.best(Side::Buy), ask: book.best(Side::Sell) })
        };
        self.quoted_markets().into_iter().map(with_quote).collect_tree()
    }

    /// The action of [`Self::proposal`], unless a book is far from the mark. It reads the best prices that `quotes` lacks.
    ///
    /// There is no guess of an action that depends on the wallet's orders or on a book's depth.
    pub async fn guess(&self, cx: &Context, mut quotes: BTreeMap<Market, Quote>) -> Option<Action> {
        if self.replaces() || self.max_net_price().is_some() {
            return None;
        }
        let mut batch = Batch::default();
        let unknown = self.quoted_markets().into_iter().filter(|market| !quotes.contains_key(market));
        let slots: Vec<_> = unknown.map(|market| (market, PricesSlot::plan(cx, &mut batch, market, 1))).collect();
        if !slots.is_empty() {
            let reply = batch.send(cx, None, Sharing::Fresh).await.ok()?;
            for (market, prices) in slots {
                quotes.insert(market, prices.quote(&reply).ok()?);
            }
        }
        self.resolve(&quotes, |_| None, &[]).ok().map(|proposal| proposal.action)
    }

    /// `bound` is the worst price that may be taken from the book for an order.
    fn resolve(
        &self,
        quotes: &BTreeMap<Market, Quote>,
        bound: impl Fn(&NewOrder) -> Option<Price>,
        replaceable: &[Order],
    ) -> ToolResult<Proposal> {
        let mut intents = Vec::new();
        let mut dust = None;
        for order in self.new_orders()? {
            let quote = quotes.get(&order.market).copied().unwrap_or_default();
            let (intent, left_over) = order.resolve(quote, bound(&order))?;
            intents.push(intent);
            dust = dust.or(left_over);
        }
        let reduction = |it: &ReductionArg| Reduction { id: it.order_id.into(), quantity: it.quantity.0 };
        let reductions: Vec<Reduction> = self.reductions.iter().map(reduction).collect();
        let mut cancels: Vec<OrderId> = self.cancels.iter().copied().map(Into::into).collect();
        let is_replaced = |order: &&Order| {
            let is_named = cancels.contains(&order.id) || reductions.iter().any(|kept| kept.id == order.id);
            self.replaces() && !is_named && intents.iter().any(|intent| intent.market == order.market)
        };
        cancels.extend(plan::ids_to_cancel(replaceable.iter().filter(is_replaced)));
        let action = match intents.as_slice() {
            [intent] if !self.is_batch() && cancels.is_empty() => Action::Place(*intent),
            _ => Action::Update { venue: self.venue, cancels, reductions, intents },
        };
        Ok(Proposal {
            action,
            reduce_only: self.reduce_only == Some(true),
            post_only: self.post_only == Some(true),
            dust,
            max_net_price: self.max_net_price(),
        })
    }

    fn is_batch(&self) -> bool {
        !(self.cancels.is_empty() && self.reductions.is_empty() && self.orders.is_empty())
    }

    /// Some clients send a zero for each argument that they mean to leave out, so zero counts only for a spread.
    fn max_net_price(&self) -> Option<Usdc> {
        let listed = self.orders.iter().map(|order| (order.expiration_at.or(self.expiration_at), order.quantity));
        let legs = listed.chain(self.quantity.map(|quantity| (self.expiration_at, quantity)));
        let legs = legs.map(|(expiry, quantity)| (expiry.map(|expiry| expiry.0), quantity.0));
        let is_spread = || {
            legs.clone()
                .any(|(expiry, size)| legs.clone().any(|(other, against)| other != expiry && size.opposes(against)))
        };
        self.max_net_price.filter(|most| !most.is_zero() || (self.venue == Venue::Futures && is_spread()))
    }

    /// Those of `orders`, and then the top-level one.
    fn new_orders(&self) -> ToolResult<Vec<NewOrder>> {
        limit_list("cancels", &self.cancels, MAX_BATCH)?;
        limit_list("reductions", &self.reductions, MAX_BATCH)?;
        limit_list("orders", &self.orders, MAX_BATCH)?;
        let listed = self.orders.iter().enumerate().map(|(place, order)| self.listed(place, order));
        let mut orders = listed.collect::<ToolResult<Vec<_>>>()?;
        orders.extend(self.single()?);
        let post_only = self.post_only == Some(true);
        if let Some(most) = self.max_net_price() {
            net_price::check_batch(&orders, most, post_only)?;
        }
        if post_only && orders.iter().any(|order| order.slippage_bps().is_some()) {
            let fix = "Give the price at which the order should rest.";
            return Err(ToolError::argument("postOnly", "needs a `price`.", fix));
        }
        if self.replaces() && orders.is_empty() {
            let fix = "Add the new orders. To cancel without placing any, leave `replace` out.";
            return Err(ToolError::argument("replace", "needs new orders, whose markets it clears.", fix));
        }
        Ok(orders)
    }

    fn listed(&self, place: usize, order: &BatchOrder) -> ToolResult<NewOrder> {
        let from_book = self.slippage_for(order.slippage_bps);
        let has_slippage = order.slippage_bps.is_some_and(|bps| bps.0 > 0);
        // A price of zero is one that was meant to be left out, if the book is to give the limit.
        let price = order.price.filter(|price| !price.0.is_zero() || from_book.is_none_or(|bps| bps == 0));
        let limit = match (price, from_book) {
            (Some(_), _) if has_slippage => return Err(both_limits(&format!("orders[{place}].slippageBps"))),
            (Some(price), _) => SweepLimit::Price(price.0),
            (None, Some(bps)) => SweepLimit::Slippage(bps),
            (None, None) => {
                let fix = "Give each order a `price`, or `slippageBps` to take one from the book.";
                return Err(ToolError::argument(&format!("orders[{place}].price"), "is required.", fix));
            }
        };
        Ok(NewOrder {
            market: args::market(self.venue, order.expiration_at.or(self.expiration_at))?,
            amount: Amount::Quantity(order.quantity.0),
            limit,
            time_in_force: order.time_in_force.or(self.time_in_force),
        })
    }

    /// An order's `own` slippage, or else the top-level one. A zero gives way to any other.
    fn slippage_for(&self, own: Option<Count<0, 9_999>>) -> Option<u32> {
        // A net price bounds the legs together, so a leg with no limit of its own may reach any fair price.
        let any_fair_price = self.max_net_price().map(|_| plan::fair_range_bps(self.venue));
        let choices = [own.map(|bps| bps.0), self.slippage_bps.map(|bps| bps.0), any_fair_price];
        choices.into_iter().flatten().min_by_key(|bps| *bps == 0)
    }

    /// The order that the top-level arguments describe, if they describe one.
    fn single(&self) -> ToolResult<Option<NewOrder>> {
        // Some clients send a zero for each argument that they mean to leave out.
        let has_slippage = self.slippage_bps.is_some_and(|bps| bps.0 > 0);
        let has_price = self.price.is_some_and(|price| !price.0.is_zero());
        let notional = self.notional.filter(|notional| !notional.is_zero());
        let has_other_size = notional.is_some() || (self.is_batch() && !has_price);
        let quantity = self.quantity.filter(|quantity| !(quantity.0.is_zero() && has_other_size));
        let is_for_legs = self.orders.iter().any(|order| order.price.is_none_or(|price| price.0.is_zero()));
        if self.price.is_some() && has_slippage && (has_price || !is_for_legs) {
            return Err(both_limits("slippageBps"));
        }
        let amount = match (quantity, notional) {
            (Some(quantity), None) => Amount::Quantity(quantity.0),
            (None, Some(notional)) => Amount::Notional(notional),
            (None, None) if self.is_batch() && !has_price && (!has_slippage || is_for_legs) => return Ok(None),
            (None, None) => {
                return Err(ToolError::argument(
                    "quantity",
                    "is required.",
                    "Send a signed `quantity` or `notional`: negative sells.",
                ));
            }
            _ => return Err(ToolError::argument("notional", "takes the place of `quantity`.", "Send one of them.")),
        };
        let from_book = SweepLimit::Slippage(self.slippage_for(None).unwrap_or(DEFAULT_SLIPPAGE_BPS));
        Ok(Some(NewOrder {
            market: args::market(self.venue, self.expiration_at)?,
            amount,
            limit: self.price.map_or(from_book, |price| SweepLimit::Price(price.0)),
            time_in_force: self.time_in_force,
        }))
    }
}

fn both_limits(field: &str) -> ToolError {
    ToolError::argument(field, "takes the place of `price`.", "Send one of them.")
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
