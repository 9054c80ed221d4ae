//! `simulate_order`: the venue's own walk of its book.

use alloy_primitives::{Address, I256, U256};
use alloy_sol_types::{SolCall, sol};
use futures_util::future::{OptionFuture, join};
use hashpower_core::abi::{IFutures, IPerps};
use hashpower_core::{Exchange, Expiry, Intent, Market, Price, Quantity, Side, TimeInForce, Venue, Wide};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::build_order::LimitOrderArgs;
use crate::args::{Both, Wallet};
use crate::read::subgraphs::Integer;
use crate::read::subgraphs::wallet::{Queue, resting_orders};
use crate::read::{Batch, Listed, Plain, Reply, ViewError, ViewSlot};
use crate::tools::freshness::read_chain;
use crate::tools::{Report, Tool};
use crate::trade::{DefaultWallet, check_terms};
use crate::upstream::{CallOutcome, EthCall, Sharing};
use crate::{Context, ToolError, ToolResult};

sol! {
    // Only the first two words, which every version of the contracts has.
    function getOrderAggregate(address user) returns (uint256 buyQty, uint256 sellQty);
    function getOrderAggregateAtExpiration(address user, uint256 expirationAt) returns (uint256 buyQty, uint256 sellQty);
}

#[derive(Debug, Deserialize, JsonSchema)]
pub(super) struct SimulateArgs {
    /// Shows size that would only cancel this wallet's own orders
    wallet: Option<Wallet>,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Simulated {
    venue: Venue,
    address: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    expiration_at: Option<Expiry>,
    price: Price,
    quantity: Quantity,
    #[serde(flatten)]
    fill: Fill,
    #[serde(flatten)]
    own: Option<Own>,
    chain_head: Integer,
    note: &'static str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Fill {
    filled_quantity: Quantity,
    average_fill_price: Price,
    remaining_quantity: Quantity,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Own {
    wallet: Wallet,
    /// The part of `filled_quantity` that trades with nobody. Null if it cannot be told.
    self_crossed_quantity: Option<Quantity>,
}

#[derive(Clone, Copy)]
enum Slots {
    Perps(ViewSlot<IPerps::simulateOrderCall>, Option<ViewSlot<getOrderAggregateCall>>),
    Futures(ViewSlot<IFutures::simulateOrderCall>, Option<ViewSlot<getOrderAggregateAtExpirationCall>>),
}

pub(super) fn tool() -> Tool {
    Tool::new(
        "simulate_order",
        "Simulate a fill",
        "How much of an order the book would fill, at what average. No fees or margin: see preview_order.",
        simulate_order,
    )
}

async fn simulate_order(cx: &Context, Both(order, args): Both<LimitOrderArgs, SimulateArgs>) -> ToolResult<Simulated> {
    let intent = order.intent(cx, TimeInForce::default())?;
    if let Err(error) = check_terms(&intent) {
        cx.warn(format!("A real order would revert: {} {}", error.cause, error.fix));
    }
    let market = intent.market;
    let side = intent.quantity.side();
    let wallet = DefaultWallet::or_named(cx, args.wallet);
    let views = Plain::new(move |batch| {
        (Slots::plan(cx, batch, &intent, wallet), market.expiry().map(|_| Listed::plan(cx, batch)))
    });
    // The venue knows its caller's orders by the sender, so this call cannot ride in the Multicall.
    let as_wallet = wallet.map(|wallet| {
        join(simulate_as(cx, &intent, wallet, None), resting_orders(cx, market, side.opposite(), None, usize::MAX))
    });
    let (chain, as_wallet) = join(read_chain(cx, Sharing::Fresh, views), OptionFuture::from(as_wallet)).await;
    let chain = chain?;
    let ((_, (slots, dates)), reply) = (chain.value, chain.reply);
    if let Some(dates) = dates {
        dates.read(cx, &reply)?.warn_unless_tradable(cx, market, reply.head.time);
    }

    let (mut fill, mut own) = (slots.fill(&reply)?, None);
    if let Some((wallet, (own_fill, queue))) = wallet.zip(as_wallet) {
        let resting = slots.resting(&reply, side.opposite())?;
        let mut crossed = Some(Quantity::ZERO);
        if !resting.is_zero() && !fill.filled_quantity.is_zero() {
            // Who sends it changes only the average, so another size means that the book moved between the two calls.
            fill = match own_fill? {
                same if same.filled_quantity == fill.filled_quantity => same,
                _ => simulate_as(cx, &intent, wallet, Some(reply.head.number)).await?,
            };
            crossed = queue.ok().and_then(|queue| self_crossed(cx, &intent, wallet, resting, fill, &queue));
        }
        warn_of_crossing(cx, market.venue(), crossed);
        own = Some(Own { wallet: Wallet(wallet), self_crossed_quantity: crossed });
    }
    Ok(Simulated {
        venue: market.venue(),
        address: cx.config().contracts.venue(market.venue()).to_string(),
        expiration_at: market.expiry(),
        price: intent.price,
        quantity: intent.quantity,
        fill,
        own,
        chain_head: Integer::of(reply.head.number),
        note: "The book only: fees, margin, halts and time in force are in preview_order. Without a wallet, your own \
               orders count as fills.",
    })
}

fn perps_call(intent: &Intent) -> IPerps::simulateOrderCall {
    IPerps::simulateOrderCall { price: intent.price.uint(), quantity: intent.quantity.int() }
}

fn futures_call(intent: &Intent, expiry: Expiry) -> IFutures::simulateOrderCall {
    IFutures::simulateOrderCall {
        expirationAt: expiry.uint(),
        price: intent.price.uint(),
        quantity: intent.quantity.int(),
    }
}

impl Fill {
    fn new(filled: I256, average: U256, remaining: I256) -> Option<Self> {
        Some(Self {
            filled_quantity: filled.try_into().ok()?,
            average_fill_price: average.try_into().ok()?,
            remaining_quantity: remaining.try_into().ok()?,
        })
    }
}

impl Slots {
    fn plan(cx: &Context, batch: &mut Batch, intent: &Intent, wallet: Option<Address>) -> Self {
        let to = cx.config().contracts.venue(intent.market.venue());
        match intent.market {
            Market::Perps => Self::Perps(
                batch.add(to, perps_call(intent)),
                wallet.map(|user| batch.add(to, getOrderAggregateCall { user })),
            ),
            Market::Futures(expiry) => Self::Futures(
                batch.add(to, futures_call(intent, expiry)),
                wallet
                    .map(|user| batch.add(to, getOrderAggregateAtExpirationCall { user, expirationAt: expiry.uint() })),
            ),
        }
    }

    fn fill(self, reply: &Reply) -> Result<Fill, ViewError> {
        match self {
            Self::Perps(slot, _) => {
                let it = reply.get(slot)?;
                Fill::new(it.filledQuantity, it.averageFillPrice, it.remainingQuantity).ok_or(slot.malformed())
            }
            Self::Futures(slot, _) => {
                let it = reply.get(slot)?;
                Fill::new(it.filledQuantity, it.averageFillPrice, it.remainingQuantity).ok_or(slot.malformed())
            }
        }
    }

    /// The wallet's resting size on `side`.
    fn resting(self, reply: &Reply, side: Side) -> Result<Quantity, ViewError> {
        let (bids, asks) = match self {
            Self::Perps(_, Some(slot)) => reply.get(slot).map(|it| (it.buyQty, it.sellQty))?,
            Self::Futures(_, Some(slot)) => reply.get(slot).map(|it| (it.buyQty, it.sellQty))?,
            _ => Default::default(),
        };
        Ok(Quantity::saturating_from(if side == Side::Buy { bids } else { asks }))
    }
}

async fn simulate_as(cx: &Context, intent: &Intent, wallet: Address, block: Option<u64>) -> ToolResult<Fill> {
    let data = match intent.market {
        Market::Perps => perps_call(intent).abi_encode(),
        Market::Futures(expiry) => futures_call(intent, expiry).abi_encode(),
    };
    let call =
        EthCall { to: cx.config().contracts.venue(intent.market.venue()), data: &data, from: Some(wallet), block };
    // Both venues answer in the same form.
    let answer = match cx.eth_call(call, Sharing::Fresh).await? {
        CallOutcome::Returned(data) => IPerps::simulateOrderCall::abi_decode_returns(&data).ok(),
        CallOutcome::Reverted(_) => None,
    };
    let fill = answer.and_then(|it| Fill::new(it.filledQuantity, it.averageFillPrice, it.remainingQuantity));
    fill.ok_or_else(|| ToolError::bad_rpc_reply("the answer to simulateOrder is malformed"))
}

/// No view splits a fill into trades and cancellations. The subgraph's queue does, if it agrees with the chain on the
/// wallet's resting size and on the fill.
fn self_crossed(
    cx: &Context,
    intent: &Intent,
    wallet: Address,
    resting: Quantity,
    fill: Fill,
    queue: &Queue,
) -> Option<Quantity> {
    let mut exchange = Exchange::new(cx.config().contracts, Default::default());
    queue.orders.iter().try_for_each(|order| exchange.load_order(*order)).ok()?;
    let indexed: Wide = exchange.orders_of(wallet).map(|order| Wide::of(order.quantity.abs())).sum();
    let model = exchange.simulate(wallet, intent.market, intent.price, intent.quantity).ok()?;
    let agrees = indexed.get() == Ok(resting)
        && (model.filled, model.average_price) == (fill.filled_quantity, fill.average_fill_price);

    let own = exchange.walk(intent.market, intent.price, intent.quantity).filter(|(order, _)| order.owner == wallet);
    let crossed: Quantity = own.map(|(_, size)| Wide::of(size.abs())).sum::<Wide>().get().ok()?;
    agrees.then(|| crossed.on(intent.quantity.side()))
}

fn warn_of_crossing(cx: &Context, venue: Venue, crossed: Option<Quantity>) {
    match crossed {
        Some(Quantity::ZERO) => {}
        Some(size) => cx.warn(format!(
            "{} contracts of filledQuantity would only cancel this wallet's own orders, with no trade.",
            venue.contracts(size.abs())
        )),
        None => cx.warn(
            "The wallet has orders on the other side, and the subgraph is behind or unavailable, so it is unknown how \
             much of filledQuantity would only cancel its own orders.",
        ),
    }
}

impl Report for Simulated {
    fn summary(&self) -> String {
        let contracts = |quantity: Quantity| self.venue.contracts(quantity.abs());
        let crossed = self.own.as_ref().and_then(|own| own.self_crossed_quantity).unwrap_or_default();
        let traded = self.fill.filled_quantity.checked_sub(crossed).unwrap_or_default();
        let average =
            (!traded.is_zero()).then(|| format!(" at an average of {}", self.fill.average_fill_price.dollars()));
        format!(
            "A {} of {} {} contracts limited to {} would fill {}{}, leaving {}.",
            self.quantity.side(),
            contracts(self.quantity),
            self.venue,
            self.price.dollars(),
            contracts(traded),
            average.unwrap_or_default(),
            contracts(self.fill.remaining_quantity),
        )
    }
}
