//! The stored form of a plan.

use alloy_primitives::{Address, Bytes, U256};
use hashpower_core::{
    Action, Expiry, Intent, OrderId, Price, Quantity, Reduction, Side, TimeInForce, Timestamp, Usdc, Venue,
};
use serde::{Deserialize, Serialize};

use super::account::{StoredLevel, StoredMarket, StoredOrder};
use super::convert;
use super::hyperliquid::StoredHyperliquidStep;
use super::job::StoredJobChange;
use crate::model::{Call, HedgeTerms, Plan, Replacement, Step, TriggerChange, TriggerKind};

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct StoredPlan {
    steps: Vec<StoredStep>,
    note: String,
    forecast: String,
    closes: bool,
    is_owners_exit: bool,
    reduce_only: bool,
    post_only: bool,
    trades_whole: bool,
    /// Formats 1 and 2 kept only the old orders, and paired them when they were needed.
    #[serde(skip_serializing)]
    replaces: Vec<StoredOrder>,
    replacements: Vec<(StoredOrder, Option<StoredIntent>)>,
    hedge: Option<StoredHedgeTerms>,
}

#[derive(Debug, Serialize, Deserialize)]
struct StoredHedgeTerms {
    valid_until: Option<Timestamp>,
    survives: Price,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    held: Option<String>,
}

#[derive(Debug, Serialize, Deserialize)]
enum StoredStep {
    Exchange(StoredAction),
    Trim(StoredAction),
    Triggers { market: StoredMarket, side: Side, legs: Vec<(TriggerKind, Option<StoredLevel>)> },
    Job(Box<StoredJobChange>),
    Sweep { to: Address, data: Bytes, value: U256 },
    Hyperliquid(StoredHyperliquidStep),
}

#[derive(Debug, Serialize, Deserialize)]
enum StoredAction {
    Approve { amount: Usdc },
    Deposit { amount: Usdc },
    Withdraw { amount: Usdc },
    Place(StoredIntent),
    PlaceBatch { venue: Venue, intents: Vec<StoredIntent> },
    Update { venue: Venue, cancels: Vec<OrderId>, reductions: Vec<StoredReduction>, intents: Vec<StoredIntent> },
    Cancel { venue: Venue, id: OrderId },
    Reduce { venue: Venue, reduction: StoredReduction },
    RecordSettlementPrice { expiry: Expiry },
    Settle { positions: Vec<(Address, Expiry)> },
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct StoredIntent {
    market: StoredMarket,
    price: Price,
    quantity: Quantity,
    time_in_force: TimeInForce,
}

#[derive(Debug, Serialize, Deserialize)]
struct StoredReduction {
    id: OrderId,
    quantity: Quantity,
}

#[derive(Debug, thiserror::Error)]
#[error("the executor never signs this action, so it has no stored form")]
pub struct NeverSigned;

impl TryFrom<Plan> for StoredPlan {
    type Error = NeverSigned;

    fn try_from(plan: Plan) -> Result<Self, NeverSigned> {
        Ok(Self {
            steps: plan.steps.into_iter().map(StoredStep::try_from).collect::<Result<_, _>>()?,
            note: plan.note,
            forecast: plan.forecast,
            closes: plan.closes,
            is_owners_exit: plan.is_owners_exit,
            reduce_only: plan.reduce_only,
            post_only: plan.post_only,
            trades_whole: plan.trades_whole,
            replaces: Vec::new(),
            replacements: plan.replaces.into_iter().map(|pair| (pair.old.into(), pair.new.map(Into::into))).collect(),
            hedge: plan.hedge.map(|HedgeTerms { valid_until, survives, held }| StoredHedgeTerms {
                valid_until,
                survives,
                held,
            }),
        })
    }
}

impl From<StoredPlan> for Plan {
    fn from(stored: StoredPlan) -> Self {
        let steps: Vec<Step> = convert(stored.steps);
        let placed: Vec<Intent> = steps.iter().filter_map(Step::action).flat_map(Action::intents).copied().collect();
        let mut replaces = Replacement::pair(&convert(stored.replaces), &placed);
        let pairs = stored.replacements.into_iter();
        replaces.extend(pairs.map(|(old, new)| Replacement { old: old.into(), new: new.map(Into::into) }));
        Self {
            steps,
            note: stored.note,
            forecast: stored.forecast,
            closes: stored.closes,
            is_owners_exit: stored.is_owners_exit,
            reduce_only: stored.reduce_only,
            post_only: stored.post_only,
            trades_whole: stored.trades_whole,
            replaces,
            hedge: stored.hedge.map(|StoredHedgeTerms { valid_until, survives, held }| HedgeTerms {
                valid_until,
                survives,
                held,
            }),
        }
    }
}

impl TryFrom<Step> for StoredStep {
    type Error = NeverSigned;

    fn try_from(step: Step) -> Result<Self, NeverSigned> {
        Ok(match step {
            Step::Exchange(action) => Self::Exchange(action.try_into()?),
            Step::Trim(action) => Self::Trim(action.try_into()?),
            Step::Triggers(TriggerChange { market, side, legs }) => {
                let legs = legs.into_iter().map(|(leg, level)| (leg, level.map(Into::into))).collect();
                Self::Triggers { market: market.into(), side, legs }
            }
            Step::Job(change) => Self::Job(Box::new((*change).into())),
            Step::Hyperliquid(step) => Self::Hyperliquid(step.into()),
            Step::Transfer(Call { to, data, value }) => Self::Sweep { to, data, value },
        })
    }
}

impl From<StoredStep> for Step {
    fn from(stored: StoredStep) -> Self {
        match stored {
            StoredStep::Exchange(action) => Self::Exchange(action.into()),
            StoredStep::Trim(action) => Self::Trim(action.into()),
            StoredStep::Triggers { market, side, legs } => {
                let legs = legs.into_iter().map(|(leg, level)| (leg, level.map(Into::into))).collect();
                Self::Triggers(TriggerChange { market: market.into(), side, legs })
            }
            StoredStep::Job(change) => Self::Job(Box::new((*change).into())),
            StoredStep::Hyperliquid(step) => Self::Hyperliquid(step.into()),
            StoredStep::Sweep { to, data, value } => Self::Transfer(Call { to, data, value }),
        }
    }
}

impl TryFrom<Action> for StoredAction {
    type Error = NeverSigned;

    fn try_from(action: Action) -> Result<Self, NeverSigned> {
        Ok(match action {
            Action::Approve { amount } => Self::Approve { amount },
            Action::Deposit { amount } => Self::Deposit { amount },
            Action::Withdraw { amount } => Self::Withdraw { amount },
            Action::Place(intent) => Self::Place(intent.into()),
            Action::PlaceBatch { venue, intents } => Self::PlaceBatch { venue, intents: convert(intents) },
            Action::Update { venue, cancels, reductions, intents } => {
                Self::Update { venue, cancels, reductions: convert(reductions), intents: convert(intents) }
            }
            Action::Cancel { venue, id } => Self::Cancel { venue, id },
            Action::Reduce { venue, reduction } => Self::Reduce { venue, reduction: reduction.into() },
            Action::RecordSettlementPrice { expiry } => Self::RecordSettlementPrice { expiry },
            Action::Settle { positions } => Self::Settle { positions },
            _ => return Err(NeverSigned),
        })
    }
}

impl From<StoredAction> for Action {
    fn from(stored: StoredAction) -> Self {
        match stored {
            StoredAction::Approve { amount } => Self::Approve { amount },
            StoredAction::Deposit { amount } => Self::Deposit { amount },
            StoredAction::Withdraw { amount } => Self::Withdraw { amount },
            StoredAction::Place(intent) => Self::Place(intent.into()),
            StoredAction::PlaceBatch { venue, intents } => Self::PlaceBatch { venue, intents: convert(intents) },
            StoredAction::Update { venue, cancels, reductions, intents } => {
                Self::Update { venue, cancels, reductions: convert(reductions), intents: convert(intents) }
            }
            StoredAction::Cancel { venue, id } => Self::Cancel { venue, id },
            StoredAction::Reduce { venue, reduction } => Self::Reduce { venue, reduction: reduction.into() },
            StoredAction::RecordSettlementPrice { expiry } => Self::RecordSettlementPrice { expiry },
            StoredAction::Settle { positions } => Self::Settle { positions },
        }
    }
}

impl From<Intent> for StoredIntent {
    fn from(Intent { market, price, quantity, time_in_force }: Intent) -> Self {
        Self { market: market.into(), price, quantity, time_in_force }
    }
}

impl From<StoredIntent> for Intent {
    fn from(StoredIntent { market, price, quantity, time_in_force }: StoredIntent) -> Self {
        Self { market: market.into(), price, quantity, time_in_force }
    }
}

impl From<Reduction> for StoredReduction {
    fn from(Reduction { id, quantity }: Reduction) -> Self {
        Self { id, quantity }
    }
}

impl From<StoredReduction> for Reduction {
    fn from(StoredReduction { id, quantity }: StoredReduction) -> Self {
        Self { id, quantity }
    }
}
