//! Take-profit and stop-loss triggers: at most one pair for each position.

use std::fmt;

use hashpower_core::{Market, OrderId, Price, Quantity, Side, Usdc};
use hashpower_mcp::wording;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{AccountSnapshot, Caller, OperationId, WallTime};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum TriggerKind {
    TakeProfit,
    StopLoss,
}

impl TriggerKind {
    /// Whether a position on `side` has reached `level`.
    pub fn is_reached(self, side: Side, level: Price, mark: Price) -> bool {
        match (self, side) {
            (Self::TakeProfit, Side::Buy) | (Self::StopLoss, Side::Sell) => mark >= level,
            (Self::TakeProfit, Side::Sell) | (Self::StopLoss, Side::Buy) => mark <= level,
        }
    }
}

impl fmt::Display for TriggerKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if *self == Self::TakeProfit { "take-profit" } else { "stop-loss" })
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Trigger {
    /// The operation that first set it.
    pub id: OperationId,
    pub market: Market,
    /// The side of the position that it protects.
    pub side: Side,
    pub levels: Vec<(TriggerKind, Price)>,
    pub owner: Caller,
    /// The block at which the position was seen. An older reading says nothing about it.
    pub block: u64,
    /// Once set, the position is closed whatever the price does next.
    pub fired: Option<TriggerKind>,
}

impl Trigger {
    pub fn reached(&self, mark: Price) -> Option<(TriggerKind, Price)> {
        self.levels.iter().copied().find(|(leg, level)| leg.is_reached(self.side, *level, mark))
    }

    /// Whether a position of this size is the one that it was set on.
    pub fn protects(&self, held: Quantity) -> bool {
        !held.is_zero() && held.side() == self.side
    }

    /// Whether the owner set it, and not an agent with limits of its own.
    pub fn is_owners(&self) -> bool {
        self.owner.confinement().is_none()
    }
}

/// A trigger whose position has gone. It is kept for a while, since a reorg may bring the position back.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct EndedTrigger {
    pub trigger: Trigger,
    /// The first block at which the position was seen to be gone.
    pub block: u64,
    pub at: WallTime,
    /// The market's resting orders that went with the position. Only a reorg brings an order back.
    pub filled_orders: Vec<OrderId>,
    /// The position and the account's cash when the position was last seen. Trading out and in again changes the cash.
    pub before: Option<(Quantity, Usdc)>,
}

impl EndedTrigger {
    /// Whether `now` shows the account as it was before the position went.
    pub fn is_undone_in(&self, now: &AccountSnapshot) -> bool {
        let market = self.trigger.market;
        self.before == Some((now.held(market), now.cash))
            || now.orders.iter().any(|order| order.market == market && self.filled_orders.contains(&order.id))
    }
}

/// Each leg named gets a level or is removed. The others stay.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct TriggerChange {
    pub market: Market,
    pub side: Side,
    pub legs: Vec<(TriggerKind, Option<Price>)>,
}

impl TriggerChange {
    /// The legs that get a level.
    pub fn levels(&self) -> impl Iterator<Item = (TriggerKind, Price)> {
        self.legs.iter().filter_map(|(leg, level)| Some((*leg, (*level)?)))
    }

    /// Makes this change, as operation `id` of `owner` at `block`. Moving or removing a fired leg ends its retries.
    pub fn apply(&self, triggers: &mut Vec<Trigger>, id: OperationId, owner: &Caller, block: u64) {
        let Self { market, side, .. } = *self;
        let sets_a_level = self.levels().next().is_some();
        let is_named = |leg: &TriggerKind| self.legs.iter().any(|(named, _)| named == leg);
        // Only a new level shows that the position is still on this side, and so that a trigger on the other is stale.
        let is_replaced = |old: &mut Trigger| old.market == market && (old.side == side || sets_a_level);
        let old = triggers.extract_if(.., is_replaced).find(|trigger| trigger.side == side);
        let fresh = Trigger { id, market, side, levels: Vec::new(), owner: owner.clone(), block, fired: None };
        let mut trigger = Trigger { owner: owner.clone(), ..old.unwrap_or(fresh) };
        if sets_a_level {
            trigger.block = block;
        }
        trigger.fired = trigger.fired.filter(|leg| !is_named(leg));
        trigger.levels.retain(|(leg, _)| !is_named(leg));
        trigger.levels.extend(self.levels());
        if !trigger.levels.is_empty() {
            triggers.push(trigger);
        }
    }
}

impl fmt::Display for TriggerChange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let direction = if self.side == Side::Buy { "long" } else { "short" };
        let position = format!("{direction} in {}", wording::market(self.market));
        let clause = |(leg, level): &(TriggerKind, Option<Price>)| match level {
            Some(level) => format!("close the whole {position} if the mark reaches {} ({leg})", level.dollars()),
            None => format!("remove the {leg} of the {position}"),
        };
        f.write_str(&self.legs.iter().map(clause).collect::<Vec<_>>().join("; "))
    }
}
