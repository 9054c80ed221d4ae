//! From a link's goal to its steps, for the wallet as it is now.

use alloy_primitives::Address;
use hashpower_core::hedge::{Ratio, collateral_for};
use hashpower_core::plan::{self, ClosePlan};
use hashpower_core::{Action, Intent, Revert, Side, Usdc, Venue};

use super::guards;
use crate::read::{Portfolio, Request, Sweep};
use crate::tools::link::{Goal, Link, all_or_none};
use crate::tools::orders::plan_close;
use crate::trade::{deposit_actions, withdrawal_amount};
use crate::{Context, ToolError, ToolResult, wording};

/// Half-way through a hedge, its liquidation price may slip this far before the owner is asked for more collateral.
const LEEWAY_BPS: u32 = 200;

pub(super) struct Draft {
    pub portfolio: Portfolio,
    pub actions: Vec<Action>,
    /// Why the steps cannot be sent, though they can be shown.
    pub stops: Vec<String>,
}

impl Draft {
    /// `remaining` is empty until a step is done, and `since` is then that step's block.
    pub(super) async fn build(
        cx: &Context,
        link: &Link,
        wallet: Option<Address>,
        remaining: Vec<Action>,
        since: Option<u64>,
    ) -> ToolResult<Self> {
        let is_begun = !remaining.is_empty();
        let mut draft =
            if is_begun { Self::load(cx, wallet, remaining).await? } else { Self::anew(cx, link, wallet).await? };
        guards::check_block(&draft.portfolio, since)?;
        // Until an order is sent, the account must be the one that was planned for.
        if !is_begun || draft.has_every_order_of(&link.goal) {
            guards::check_holdings(link, &draft.portfolio)?;
            guards::check_roll(link, &draft.portfolio)?;
        }
        guards::check_prices(&draft.portfolio.exchange, &draft.actions)?;
        guards::warn_of_cost(cx, &draft.portfolio.exchange, &draft.actions)?;
        let mut deposit = draft.take_deposit();
        if let Goal::Hedge { rise, reserve, .. } = link.goal {
            deposit = draft.deposit_for_hedge(rise, reserve, is_begun.then_some(deposit))?;
        }
        draft.put_deposit_first(deposit)?;
        Ok(draft)
    }

    async fn anew(cx: &Context, link: &Link, wallet: Option<Address>) -> ToolResult<Self> {
        let owner = || wallet.ok_or_else(|| ToolError::new("no_wallet", "This link needs a wallet.", "Connect one."));
        let actions = match &link.goal {
            Goal::Deposit(amount) => deposit_actions(*amount, None)?,
            Goal::Trade(proposal) => vec![proposal.action.clone()],
            Goal::Hedge { roll, legs, .. } => {
                let batches = [(Venue::Futures, roll), (Venue::Futures, legs), (Venue::Perps, legs)];
                batches.into_iter().filter_map(|(venue, orders)| all_or_none(venue, orders)).collect()
            }
            Goal::Withdraw(wanted) => {
                let portfolio = Request::wallet(owner()?).load(cx).await?;
                let actions = vec![Action::Withdraw { amount: withdrawal_amount(&portfolio, *wanted)? }];
                return Ok(Self::of(portfolio, actions));
            }
            Goal::Cancel(args) => {
                let request = Request { expired_orders: args.covers_futures()?, ..Request::wallet(owner()?) };
                let portfolio = request.load(cx).await?;
                let actions = plan::cancel(&args.select(cx, &portfolio)?);
                return Ok(Self::of(portfolio, actions));
            }
            Goal::Close { args, worst } => {
                let (portfolio, plan) = plan_close(cx, owner()?, *args, Some(worst)).await?;
                left_open(&plan).for_each(|sentence| cx.warn(sentence));
                return Ok(Self::of(portfolio, plan.steps));
            }
        };
        Self::load(cx, wallet, actions).await
    }

    fn of(portfolio: Portfolio, actions: Vec<Action>) -> Self {
        Self { portfolio, actions, stops: Vec::new() }
    }

    async fn load(cx: &Context, wallet: Option<Address>, actions: Vec<Action>) -> ToolResult<Self> {
        let sweeps = actions.iter().flat_map(Action::intents).map(Sweep::of).collect();
        let expired_orders =
            actions.iter().any(|action| matches!(action, Action::Cancel { .. } | Action::Update { .. }));
        let mut portfolio = Request { wallet, sweeps, expired_orders, ..Request::default() }.load(cx).await?;
        portfolio.load_makers(cx, &actions).await?;
        Ok(Self::of(portfolio, actions))
    }

    fn orders(&self) -> Vec<Intent> {
        self.actions.iter().flat_map(Action::intents).copied().collect()
    }

    fn has_every_order_of(&self, goal: &Goal) -> bool {
        matches!(goal, Goal::Hedge { roll, legs, .. } if roll.len() + legs.len() == self.orders().len())
    }

    /// Takes out the deposit and its approval, and gives its amount.
    fn take_deposit(&mut self) -> Usdc {
        let amount = |action: &Action| if let Action::Deposit { amount } = action { Some(*amount) } else { None };
        let deposit = self.actions.iter().find_map(amount).unwrap_or_default();
        self.actions.retain(|action| !matches!(action, Action::Approve { .. } | Action::Deposit { .. }));
        deposit
    }

    /// `agreed` is what the owner has already agreed to deposit. It stands while it is nearly enough.
    fn deposit_for_hedge(&self, rise: Ratio, reserve: Usdc, agreed: Option<Usdc>) -> ToolResult<Usdc> {
        let Portfolio { exchange, wallet, .. } = &self.portfolio;
        let collateral =
            collateral_for(exchange, *wallet, &self.orders(), rise).map_err(cannot_trade)?.with_reserve(reserve)?;
        let nearly = collateral.risen_index.slipped(Side::Sell, LEEWAY_BPS)?.max(exchange.index()?);
        let least =
            collateral.needed_to_hold_at(nearly)?.max(collateral.to_open).checked_sub(self.portfolio.balance())?;
        Ok(agreed.filter(|agreed| *agreed >= least).unwrap_or(collateral.deposit(self.portfolio.balance())?))
    }

    fn put_deposit_first(&mut self, amount: Usdc) -> ToolResult<()> {
        if amount.is_zero() {
            return Ok(());
        }
        let funds = self.portfolio.has_wallet().then_some(&self.portfolio.funds);
        let funding = deposit_actions(amount, funds).or_else(|error| {
            self.stops.push(format!("{} Send it more USDC on this network, then check again.", error.cause));
            deposit_actions(amount, None)
        })?;
        self.actions.splice(..0, funding);
        Ok(())
    }
}

fn cannot_trade(revert: Revert) -> ToolError {
    if revert != Revert::TimeInForceNotFilled {
        return revert.into();
    }
    let cause = "The market has moved: the book no longer holds this hedge within the link's worst prices.";
    ToolError::new("market_moved", cause, "Check again in a moment, or plan again at today's prices.")
}

fn left_open(plan: &ClosePlan) -> impl Iterator<Item = String> {
    let reason = match (&plan.blocked_by, plan.deposit_needed) {
        (Some(revert), _) => revert.to_string(),
        (None, Some(deposit)) => format!("margin needs {} more collateral first", deposit.dollars_rounded_up()),
        (None, None) => {
            "the book holds too little within this link's worst price. Close it anew from your account".to_owned()
        }
    };
    plan.unclosed.iter().map(move |(market, left)| {
        format!(
            "You would stay {} in {}: {reason}.",
            wording::position(market.venue(), *left),
            wording::market(*market)
        )
    })
}
