//! `simulate_order`: the venue's own walk of its book.

use alloy_primitives::Address;
use alloy_sol_types::sol;
use futures_util::future::{OptionFuture, join};
use hashpower_core::{Exchange, Expiry, Intent, Market, Price, Quantity, Side, Simulation, TimeInForce, Venue, Wide};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::build_order::LimitOrderArgs;
use crate::args::{Both, Wallet, zero_as_absent};
use crate::read::subgraphs::Integer;
use crate::read::subgraphs::queue::{Queue, QueueQuery};
use crate::read::{Batch, Confirmed, Listed, Plain, Reply, SimulationSlot, ViewError, ViewSlot, simulate_as};
use crate::tools::freshness::read_chain;
use crate::tools::{Report, Tool};
use crate::trade::{DefaultWallet, check_terms};
use crate::upstream::Sharing;
use crate::{Context, ToolResult, wording};

sol! {
    // Only the first two words, which every version of the contracts has.
    function getOrderAggregate(address user) returns (uint256 buyQty, uint256 sellQty);
    function getOrderAggregateAtExpiration(address user, uint256 expirationAt) returns (uint256 buyQty, uint256 sellQty);
}

#[derive(Debug, Deserialize, JsonSchema)]
pub(super) struct SimulateArgs {
    /// More: Shows size that would only cancel this wallet's own orders.
    #[serde(default, deserialize_with = "zero_as_absent")]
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

/// The wallet's resting size on each side of one market.
#[derive(Clone, Copy)]
enum RestingSlot {
    Perps(ViewSlot<getOrderAggregateCall>),
    Futures(ViewSlot<getOrderAggregateAtExpirationCall>),
}

pub(super) fn tool() -> Tool {
    Tool::new(
        "simulate_order",
        "Simulate a fill",
        "Size and average price that would fill, without fees or margin. More: `preview_order` has those.",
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
        let resting = wallet.map(|wallet| RestingSlot::plan(cx, batch, wallet, market));
        (SimulationSlot::plan(cx, batch, &intent), resting, market.expiry().map(|_| Listed::plan(cx, batch)))
    });
    let queue = QueueQuery { market, side: side.opposite(), worst: None, first: usize::MAX };
    let as_wallet = wallet.map(|wallet| join(simulate_as(cx, &intent, wallet, None), queue.send(cx)));
    let (chain, as_wallet) = join(read_chain(cx, Sharing::Fresh, views), OptionFuture::from(as_wallet)).await;
    let Confirmed { value: (_, (simulation, resting, dates)), reply } = chain?;
    if let Some(dates) = dates {
        dates.read(cx, &reply)?.warn_unless_tradable(cx, market, reply.head.time);
    }

    let mut fill = simulation.read(&reply)?;
    let mut own = None;
    if let (Some(wallet), Some(resting), Some((own_fill, queue))) = (wallet, resting, as_wallet) {
        let resting = resting.read(&reply, side.opposite())?;
        let mut crossed = Some(Quantity::ZERO);
        if !resting.is_zero() && !fill.filled.is_zero() {
            // Who sends it changes only the average, so another size means that the book moved between the two calls.
            fill = match own_fill? {
                same if same.filled == fill.filled => same,
                _ => simulate_as(cx, &intent, wallet, Some(reply.head.number)).await?,
            };
            let crossed_in = |queue: &Queue| self_crossed(cx, &intent, wallet, resting, fill, queue);
            let told = match queue.as_ref().map(|queue| (queue, crossed_in(queue))) {
                Ok((queue, None)) => queue.renewed(cx).await.ok().as_ref().and_then(crossed_in),
                Ok((_, told)) => told,
                Err(_) => None,
            };
            crossed = match told {
                // The wallet's own orders are left out of the average, so without one nothing else was met.
                None if fill.average_price.is_zero() => Some(fill.filled),
                crossed => crossed,
            };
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
        fill: Fill {
            filled_quantity: fill.filled,
            average_fill_price: fill.average_price,
            remaining_quantity: fill.remaining,
        },
        own,
        chain_head: Integer::of(reply.head.number),
        note: "The book only: fees, margin, halts and time in force are in preview_order. Without a wallet, your own \
               orders count as fills.",
    })
}

impl RestingSlot {
    fn plan(cx: &Context, batch: &mut Batch, user: Address, market: Market) -> Self {
        let venue = cx.config().contracts.venue(market.venue());
        match market {
            Market::Perps => Self::Perps(batch.add(venue, getOrderAggregateCall { user })),
            Market::Futures(expiry) => {
                Self::Futures(batch.add(venue, getOrderAggregateAtExpirationCall { user, expirationAt: expiry.uint() }))
            }
        }
    }

    fn read(self, reply: &Reply, side: Side) -> Result<Quantity, ViewError> {
        let (bids, asks) = match self {
            Self::Perps(slot) => reply.get(slot)?.into(),
            Self::Futures(slot) => reply.get(slot)?.into(),
        };
        Ok(Quantity::saturating_from(if side == Side::Buy { bids } else { asks }))
    }
}

/// No view splits a fill into trades and cancellations. The subgraph's queue does, if it agrees with the chain on the
/// wallet's resting size and on the fill.
fn self_crossed(
    cx: &Context,
    intent: &Intent,
    wallet: Address,
    resting: Quantity,
    fill: Simulation,
    queue: &Queue,
) -> Option<Quantity> {
    let mut exchange = Exchange::new(cx.config().contracts, Default::default());
    queue.orders.iter().try_for_each(|order| exchange.load_order(*order)).ok()?;
    let indexed: Wide = exchange.orders_of(wallet).map(|order| Wide::of(order.quantity.abs())).sum();
    let model = exchange.simulate(wallet, intent.market, intent.price, intent.quantity).ok()?;
    let agrees =
        indexed.get() == Ok(resting) && (model.filled, model.average_price) == (fill.filled, fill.average_price);

    let own = exchange.walk(intent.market, intent.price, intent.quantity).filter(|(order, _)| order.owner == wallet);
    let crossed: Quantity = own.map(|(_, size)| Wide::of(size.abs())).sum::<Wide>().get().ok()?;
    agrees.then(|| crossed.on(intent.quantity.side()))
}

fn warn_of_crossing(cx: &Context, venue: Venue, crossed: Option<Quantity>) {
    match crossed {
        Some(Quantity::ZERO) => {}
        Some(size) => cx.warn(format!(
            "{} of filledQuantity would only cancel this wallet's own orders, with no trade.",
            wording::contracts(venue, size)
        )),
        None => cx.warn(
            "The wallet has orders on the other side, and the subgraph is behind or unavailable, so it is unknown how \
             much of filledQuantity would only cancel its own orders.",
        ),
    }
}

impl Report for Simulated {
    fn summary(&self) -> String {
        let contracts = |quantity: Quantity| wording::size(self.venue, quantity);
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
