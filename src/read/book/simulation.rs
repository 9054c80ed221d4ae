//! A venue's own walk of its book, `simulateOrder`.

use alloy_primitives::{Address, I256, U256};
use alloy_sol_types::SolCall;
use hashpower_core::abi::{IFutures, IPerps};
use hashpower_core::{Expiry, Intent, Market, Simulation};

use crate::read::{Batch, Reply, ViewError, ViewSlot};
use crate::upstream::{CallOutcome, EthCall, Sharing};
use crate::{Context, ToolError, ToolResult};

/// The walk for a sender who has no orders.
#[derive(Clone, Copy, Debug)]
pub enum SimulationSlot {
    Perps(ViewSlot<IPerps::simulateOrderCall>),
    Futures(ViewSlot<IFutures::simulateOrderCall>),
}

impl SimulationSlot {
    pub fn plan(cx: &Context, batch: &mut Batch, intent: &Intent) -> Self {
        let venue = cx.config().contracts.venue(intent.market.venue());
        match intent.market {
            Market::Perps => Self::Perps(batch.add(venue, perps_call(intent))),
            Market::Futures(expiry) => Self::Futures(batch.add(venue, futures_call(intent, expiry))),
        }
    }

    pub fn read(self, reply: &Reply) -> Result<Simulation, ViewError> {
        match self {
            Self::Perps(slot) => simulation(reply.get(slot)?.into()).ok_or(slot.malformed()),
            Self::Futures(slot) => simulation(reply.get(slot)?.into()).ok_or(slot.malformed()),
        }
    }
}

/// The walk for `wallet`, whose own orders count as filled and are left out of the average price.
///
/// The venue knows those by the sender, so this call cannot ride in a Multicall.
pub async fn simulate_as(cx: &Context, intent: &Intent, wallet: Address, block: Option<u64>) -> ToolResult<Simulation> {
    let data = match intent.market {
        Market::Perps => perps_call(intent).abi_encode(),
        Market::Futures(expiry) => futures_call(intent, expiry).abi_encode(),
    };
    let to = cx.config().contracts.venue(intent.market.venue());
    // Both venues answer in the same form.
    let answer = match cx.eth_call(EthCall { to, data: &data, from: Some(wallet), block }, Sharing::Fresh).await? {
        CallOutcome::Returned(data) => IPerps::simulateOrderCall::abi_decode_returns(&data).ok(),
        CallOutcome::Reverted(_) => None,
    };
    let answer = answer.and_then(|answer| simulation(answer.into()));
    answer.ok_or_else(|| ToolError::bad_rpc_reply("the answer to simulateOrder is malformed"))
}

fn perps_call(intent: &Intent) -> IPerps::simulateOrderCall {
    IPerps::simulateOrderCall::new((intent.price.uint(), intent.quantity.int()))
}

fn futures_call(intent: &Intent, expiry: Expiry) -> IFutures::simulateOrderCall {
    IFutures::simulateOrderCall::new((expiry.uint(), intent.price.uint(), intent.quantity.int()))
}

fn simulation((filled, average_price, remaining): (I256, U256, I256)) -> Option<Simulation> {
    Some(Simulation {
        filled: filled.try_into().ok()?,
        average_price: average_price.try_into().ok()?,
        remaining: remaining.try_into().ok()?,
    })
}
