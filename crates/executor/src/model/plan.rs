//! The steps that a request became.

use alloy_primitives::{Address, Bytes, U256};
use hashpower_core::{Action, Contracts, Price, Timestamp};

use super::{HyperliquidStep, JobChange, Replacement, TriggerChange};

/// What a transaction asks of the chain.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Call {
    pub to: Address,
    pub data: Bytes,
    pub value: U256,
}

impl Call {
    pub fn of(action: &Action, contracts: &Contracts) -> Self {
        Self { to: action.to(contracts), data: action.calldata(contracts), value: U256::ZERO }
    }

    /// Uses up a nonce, and does nothing else.
    pub fn no_op(wallet: Address) -> Self {
        Self { to: wallet, data: Bytes::new(), value: U256::ZERO }
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Step {
    Exchange(Action),
    /// Shrinks or cancels resting reduce-only orders, whoever placed them, ahead of a trade that takes their position.
    Trim(Action),
    Triggers(TriggerChange),
    Job(Box<JobChange>),
    /// A call that is not to the exchange: a transfer by `sweep`, or a no-op that fills a gap in the nonces.
    Transfer(Call),
    /// A plan that has one of these has no other kind.
    Hyperliquid(HyperliquidStep),
}

impl Step {
    pub fn action(&self) -> Option<&Action> {
        match self {
            Self::Exchange(action) | Self::Trim(action) => Some(action),
            Self::Triggers(_) | Self::Job(_) | Self::Transfer(_) | Self::Hyperliquid(_) => None,
        }
    }

    pub fn action_mut(&mut self) -> Option<&mut Action> {
        match self {
            Self::Exchange(action) | Self::Trim(action) => Some(action),
            Self::Triggers(_) | Self::Job(_) | Self::Transfer(_) | Self::Hyperliquid(_) => None,
        }
    }

    /// A step of the same kind, for a part of this one.
    pub fn with_action(&self, action: Action) -> Self {
        if let Self::Trim(_) = self { Self::Trim(action) } else { Self::Exchange(action) }
    }

    pub fn on_hyperliquid(&self) -> Option<&HyperliquidStep> {
        if let Self::Hyperliquid(step) = self { Some(step) } else { None }
    }

    pub fn only_cancels(&self) -> bool {
        match self.action() {
            Some(Action::Cancel { .. }) => true,
            Some(Action::Update { reductions, intents, .. }) => reductions.is_empty() && intents.is_empty(),
            _ => matches!(self, Self::Hyperliquid(HyperliquidStep::Cancel(_))),
        }
    }

    pub fn places_orders(&self) -> bool {
        self.action().is_some_and(|action| !action.intents().is_empty())
    }
}

/// What the owner confirms. As the account changes a step may shrink or be split, but never grow or move in price.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Plan {
    pub steps: Vec<Step>,
    /// What the steps do not say for themselves, in sentences.
    pub note: String,
    /// What the steps are expected to cost or lead to, in sentences. Once they have run, the receipts speak instead.
    pub forecast: String,
    /// Its orders are cut down to what is left of the position.
    pub closes: bool,
    /// The owner's own way out, which no limit on size or spending holds back.
    pub is_owners_exit: bool,
    /// Its orders are refused unless they still only reduce.
    pub reduce_only: bool,
    /// Its orders are refused if they would trade at once.
    pub post_only: bool,
    /// Its orders are refused if one would cancel an order of the wallet instead of trading.
    pub trades_whole: bool,
    /// The resting orders that it replaces. What fills of them is not placed again.
    pub replaces: Vec<Replacement>,
    pub hedge: Option<HedgeTerms>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct HedgeTerms {
    pub valid_until: Option<Timestamp>,
    /// An index at which the account must still be healthy once every step has run.
    pub survives: Price,
    /// What the wallet held when a plan with an id was made, and must still hold when its first order is signed.
    pub held: Option<String>,
}

impl Plan {
    pub fn of(actions: Vec<Action>) -> Self {
        Self { steps: actions.into_iter().map(Step::Exchange).collect(), ..Self::default() }
    }

    /// Adds sentences to the note.
    pub fn add_notes(&mut self, sentences: impl IntoIterator<Item = String>) {
        self.note = followed_by(&self.note, sentences);
    }

    /// Adds sentences to the forecast.
    pub fn add_forecasts(&mut self, sentences: impl IntoIterator<Item = String>) {
        self.forecast = followed_by(&self.forecast, sentences);
    }

    /// The exact words that the owner confirms.
    pub fn description(&self) -> String {
        followed_by(&self.without_forecast(), [self.forecast.clone()])
    }

    /// The steps and the note, in words.
    pub fn without_forecast(&self) -> String {
        let in_words = |step: &Step| match step {
            Step::Exchange(action) => Some(action.to_string()),
            Step::Trim(action) => Some(format!("{action} (reduce-only, and about to lose its position)")),
            Step::Triggers(change) => Some(change.to_string()),
            Step::Job(change) => Some(change.words.clone()),
            Step::Hyperliquid(step) => Some(step.to_string()),
            Step::Transfer(_) => None,
        };
        let words = self.steps.iter().filter_map(in_words).collect::<Vec<_>>().join("; then ");
        let full_stop = if words.is_empty() { "" } else { ". " };
        format!("{words}{full_stop}{}", self.note).trim_end().to_owned()
    }

    /// Whether it only moves collateral, cancels or reduces, which even a paused job may do.
    pub fn is_upkeep(&self) -> bool {
        self.reduce_only || self.steps.iter().all(|step| step.action().is_some() && !step.places_orders())
    }

    pub fn is_on_hyperliquid(&self) -> bool {
        matches!(self.steps.first(), Some(Step::Hyperliquid(_)))
    }

    pub fn actions_from(&self, step: usize) -> Vec<Action> {
        self.steps.iter().skip(step).filter_map(Step::action).cloned().collect()
    }
}

fn followed_by(text: &str, sentences: impl IntoIterator<Item = String>) -> String {
    let all = std::iter::once(text.to_owned()).chain(sentences).filter(|sentence| !sentence.is_empty());
    all.collect::<Vec<_>>().join(" ")
}
