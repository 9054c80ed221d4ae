//! A position, a wallet's order ids and an order. Each venue has its own view for these, with the same meaning.

use alloy_primitives::{Address, I256};
use alloy_sol_types::SolCall;
use hashpower_core::abi::{IFutures, IPerps, PositionView};
use hashpower_core::{Market, Order, OrderId, Position, Venue};

use super::{Batch, Reply, ViewError, ViewSlot};
use crate::Context;

#[derive(Clone, Copy, Debug)]
pub(super) enum PositionSlot {
    Perps(ViewSlot<IPerps::getUserPositionCall>),
    Futures(ViewSlot<IFutures::getUserPositionCall>),
}

impl PositionSlot {
    pub(super) fn plan(cx: &Context, batch: &mut Batch, user: Address, market: Market) -> Self {
        let venue = cx.config().contracts.venue(market.venue());
        match market {
            Market::Perps => Self::Perps(batch.add(venue, IPerps::getUserPositionCall { user })),
            Market::Futures(expiry) => {
                Self::Futures(batch.add(venue, IFutures::getUserPositionCall::new((user, expiry.uint()))))
            }
        }
    }

    pub(super) fn read(self, reply: &Reply) -> Result<Position, ViewError> {
        fn read<C: SolCall<Return = PositionView>>(slot: ViewSlot<C>, reply: &Reply) -> Result<Position, ViewError> {
            let view = reply.get(slot)?;
            Ok(Position { quantity: slot.narrow(view.netQuantity)?, entry_value: slot.narrow(view.netEntryValue)? })
        }
        match self {
            Self::Perps(slot) => read(slot, reply),
            Self::Futures(slot) => read(slot, reply),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) enum OrderIdsSlot {
    Perps(ViewSlot<IPerps::getUserOrdersCall>),
    Futures(ViewSlot<IFutures::getUserOrdersAtExpirationCall>),
}

impl OrderIdsSlot {
    pub(super) fn plan(cx: &Context, batch: &mut Batch, user: Address, market: Market) -> Self {
        let venue = cx.config().contracts.venue(market.venue());
        match market {
            Market::Perps => Self::Perps(batch.add(venue, IPerps::getUserOrdersCall { user })),
            Market::Futures(expiry) => {
                Self::Futures(batch.add(venue, IFutures::getUserOrdersAtExpirationCall::new((user, expiry.uint()))))
            }
        }
    }

    pub(super) fn read(self, reply: &Reply) -> Result<Vec<OrderId>, ViewError> {
        let ids = match self {
            Self::Perps(slot) => reply.get(slot)?,
            Self::Futures(slot) => reply.get(slot)?,
        };
        Ok(ids.into_iter().map(OrderId).collect())
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) enum OrderSlot {
    Perps(OrderId, ViewSlot<IPerps::getOrderCall>),
    Futures(OrderId, ViewSlot<IFutures::getOrderCall>),
}

impl OrderSlot {
    pub(super) fn plan(cx: &Context, batch: &mut Batch, venue: Venue, id: OrderId) -> Self {
        let to = cx.config().contracts.venue(venue);
        match venue {
            Venue::Perps => Self::Perps(id, batch.add(to, IPerps::getOrderCall::new((id.0,)))),
            Venue::Futures => Self::Futures(id, batch.add(to, IFutures::getOrderCall::new((id.0,)))),
        }
    }

    /// An id that does not rest gives an order of no size.
    pub(super) fn read(self, reply: &Reply) -> Result<Order, ViewError> {
        let (id, owner, market, price, quantity) = match self {
            Self::Perps(id, slot) => {
                let view = reply.get(slot)?;
                (id, view.participant, Market::Perps, view.price, view.quantity)
            }
            Self::Futures(id, slot) => {
                let view = reply.get(slot)?;
                (id, view.participant, Market::Futures(slot.narrow(view.expirationAt)?), view.price, view.quantity)
            }
        };
        let price = price.try_into().map_err(|_| self.malformed())?;
        Ok(Order { id, owner, market, price, quantity: quantity.try_into().map_err(|_| self.malformed())? })
    }

    /// An order that the same block lists as `owner`'s in `market`.
    pub(super) fn read_own(self, reply: &Reply, owner: Address, market: Market) -> Result<Order, ViewError> {
        let order = self.read(reply)?;
        if order.owner == owner && order.market == market { Ok(order) } else { Err(self.malformed()) }
    }

    fn malformed(self) -> ViewError {
        match self {
            Self::Perps(_, slot) => slot.malformed(),
            Self::Futures(_, slot) => slot.malformed(),
        }
    }
}

/// The id that a venue gave, or will give, `steps` orders after `id`. Ids count up from 1.
pub(super) fn id_beside(id: OrderId, steps: i64) -> Option<OrderId> {
    let number = I256::from_be_bytes(id.0.0).checked_add(I256::try_from(steps).ok()?)?;
    number.is_positive().then(|| OrderId(number.into_raw().into()))
}
