//! The plans that clients, the terminal and the watcher share: orders, closes, deposits and withdrawals.

use alloy_primitives::U256;
use hashpower_core::exposure::{
    Assessment, Circumstances, Purpose, after, cost_against_mark, trim_reduce_only, withdrawal_within_distance,
    without_new_orders,
};
use hashpower_core::hedge::{Ratio, rise_for_orders};
use hashpower_core::plan::{self, ClosePlan, CloseRequest};
use hashpower_core::preview::Proposal;
use hashpower_core::search::last_passing;
use hashpower_core::{
    Action, BPS, Exchange, Execution, Intent, Market, Order, Price, Side, TimeInForce, Timestamp, Usdc, Wide,
};
use hashpower_mcp::ToolError;
use hashpower_mcp::read::Funds;
use hashpower_mcp::trade::{self, MarginSummary, PaymentFault, WithdrawalError, WriteTools};

use super::error::{Error, Obstacle, Refusal, Result};
use super::executor::Executor;
use super::explaining::{TAKE_LESS, positions_in_words};
use super::trigger_problems::{TriggerProblem, trigger_problems};
use super::view::View;
use crate::model::{CONFIRMATION_TIME, Plan, Replacement, Step, Trigger};

/// The tools that the shared code's advice names.
pub const WRITE_TOOLS: WriteTools = WriteTools { cancel: "cancel_orders", close: "close_position", deposit: "deposit" };
/// The policy is applied again before each signature, and funding accrues meanwhile.
const DISTANCE_LEEWAY_BPS: u64 = 10;
/// A close that the liquidation distance cuts to less than this share is not worth its gas.
const LEAST_FRACTION_BPS: u16 = 100;
/// The owner is told of an order that gives away more than this share of its value against the mark.
const NOTABLE_COST_BPS: u32 = 200;

/// How far a closing order may reach into the book. Neither way goes past the policy's limit.
#[derive(Debug, Clone, Copy)]
pub enum PriceLimit {
    /// This many basis points from the mid.
    FromMid(u32),
    PolicyLimit,
}

#[derive(Debug, Clone, Copy)]
pub struct CloseTerms {
    pub request: CloseRequest,
    pub limit: PriceLimit,
    /// The owner's own exit is never new risk, and is cut down to what the liquidation distance allows.
    pub is_owners: bool,
}

impl Executor {
    /// One order or batch, after trimming the reduce-only orders whose position it may take.
    pub fn plan_order(&self, view: &View, Proposal { action, reduce_only, post_only, .. }: Proposal) -> Result<Plan> {
        action.intents().iter().try_for_each(|intent| trade::check_form(view.exchange(), intent))?;
        let replaces = Replacement::pair(&replaced_orders(view, &action), action.intents());
        let rests = action.intents().iter().any(|intent| intent.time_in_force == TimeInForce::Gtc);
        let mut plan = Plan { reduce_only, post_only, replaces, ..Plan::of(vec![action]) };
        if !reduce_only {
            self.add_trims(view, &mut plan)?;
        }
        self.add_outlook(view, &mut plan)?;
        if let Some(problem) = self.watcher_status()?.problem().filter(|_| reduce_only && rests) {
            plan.add_notes([format!("{problem} Only trades made here will shrink this order as its position goes.")]);
        }
        Ok(plan)
    }

    /// `wanted`, or with `None` the most that the exchange and the policy allow.
    pub fn plan_withdrawal(&self, view: &View, wanted: Option<Usdc>) -> Result<Plan> {
        let amount = match (trade::withdrawal_amount(&view.portfolio, wanted), wanted) {
            (Ok(amount), Some(_)) => amount,
            (Ok(most), None) => {
                let least = u64::from(view.policy().min_liquidation_distance_bps.unwrap_or(0));
                withdrawal_within_distance(view.exchange(), view.wallet(), least + DISTANCE_LEEWAY_BPS, most)?
                    .unwrap_or(most)
            }
            (Err(too_much @ WithdrawalError::TooMuch { .. }), Some(_)) => {
                let mut error = ToolError::from(too_much);
                error.fix = TAKE_LESS.to_owned();
                return Err(error.into());
            }
            (Err(error), _) => return Err(ToolError::from(error).into()),
        };
        let withdrawal = Action::Withdraw { amount };
        let state = view.exchange().attempt(view.wallet(), &withdrawal).after;
        let mut plan = Plan::of(vec![withdrawal]);
        plan.add_notes(view.hedge_left_short(&state));
        plan.add_forecasts(view.liquidation_moves(&state));
        self.add_outlook(view, &mut plan)?;
        Ok(plan)
    }

    /// A close that says what it leaves open. It is an error if something should close and nothing can.
    pub fn plan_close(&self, view: &View, terms: CloseTerms) -> Result<Plan> {
        let whole = view.close(terms)?;
        if !terms.is_owners || view.keeps_distance(&whole, 0)? {
            let mut plan = view.plan_of_close(whole, terms, None)?;
            let mut held = view.exchange().account(view.wallet()).positions();
            if !held.any(|(market, _)| terms.request.scope.covers(market)) {
                plan.add_notes(self.outside_changes(view, terms.request.scope)?);
            }
            return Ok(plan);
        }
        let at = |fraction_bps: i128| {
            let request = CloseRequest { fraction_bps: fraction_bps.try_into().unwrap_or(0), ..terms.request };
            view.close(CloseTerms { request, ..terms })
        };
        let passes = |fraction| view.keeps_distance(&at(fraction)?, DISTANCE_LEEWAY_BPS);
        let fraction = last_passing(0, terms.request.fraction_bps.into(), passes)?;
        let mut part = at(if fraction < LEAST_FRACTION_BPS.into() { 0 } else { fraction })?;
        let in_scope = part.after.account(view.wallet()).positions().filter(|(it, _)| terms.request.scope.covers(*it));
        part.unclosed = in_scope.map(|(market, position)| (market, position.quantity)).collect();
        view.plan_of_close(part, terms, Some(Obstacle::LiquidationDistance))
    }

    /// The cancels and reductions that keep each reduce-only order within its position once `coming` has traded.
    pub fn trims(&self, view: &View, exchange: &Exchange, coming: &[Intent]) -> Result<Vec<Step>> {
        let mut reduce_only = Vec::new();
        for order in exchange.orders_of(view.wallet()) {
            if self.journal.is_reduce_only(view.ledger, order.market.venue(), order.id)? {
                reduce_only.push(*order);
            }
        }
        Ok(trim_reduce_only(exchange, view.wallet(), &reduce_only, coming)?.into_iter().map(Step::Trim).collect())
    }

    /// Puts first whatever trims the plan's orders call for.
    pub fn add_trims(&self, view: &View, plan: &mut Plan) -> Result<()> {
        let actions = plan.actions_from(0);
        let coming: Vec<Intent> = actions.iter().flat_map(Action::intents).copied().collect();
        if !coming.is_empty() {
            let withdrawals: Vec<_> = actions.iter().filter_map(without_new_orders).collect();
            let trims = self.trims(view, &after(view.exchange(), view.wallet(), &withdrawals), &coming)?;
            plan.steps.splice(0..0, trims);
        }
        Ok(())
    }

    /// Notes what the owner should weigh: the liquidation prices afterwards, and any harm to the account or its triggers.
    pub fn add_outlook(&self, view: &View, plan: &mut Plan) -> Result<()> {
        let wallet = view.wallet();
        let actions = plan.actions_from(0);
        let state = actions.iter().fold(view.exchange().clone(), |state, action| state.attempt(wallet, action).after);
        let summary = MarginSummary::of(&state, wallet).ok();
        plan.add_forecasts(summary.map(|summary| format!("Expected afterwards: {}.", summary.liquidation())));
        plan.add_forecasts(view.costs_and_harms(&actions, &state));
        let before = self.trigger_problems(view, view.exchange())?;
        let brought_about = self.trigger_problems(view, &state)?.into_iter();
        let brought_about = brought_about.filter(|problem| !before.iter().any(|old| old.is_like(problem)));
        plan.add_notes(brought_about.map(|problem| format!("After this: {problem}")));
        Ok(())
    }

    /// The problems that the triggers which have not fired would have on `exchange`.
    pub fn trigger_problems(&self, view: &View, exchange: &Exchange) -> Result<Vec<TriggerProblem>> {
        let triggers = self.journal.triggers(view.ledger)?;
        Ok(triggers
            .iter()
            .filter_map(Trigger::without_fired_leg)
            .filter(|it| it.protects(exchange.account(view.wallet()).position(it.market).quantity))
            .flat_map(|it| trigger_problems(exchange, view.wallet(), view.policy(), it.market, it.levels))
            .collect())
    }
}

impl View {
    /// An exact approval and the deposit. Whether the allowance already covers it is decided only at signing.
    pub fn deposit_actions(&self, amount: Usdc) -> Result<Vec<Action>> {
        Ok(trade::deposit_actions(amount, Some(&Funds { allowance: U256::ZERO, ..self.portfolio.funds }))?)
    }

    /// The core's plan for a close, priced within `max_exit_slippage_bps`, or `max_slippage_bps` if it counts as new risk.
    pub fn close(&self, terms: CloseTerms) -> Result<ClosePlan> {
        let exit = self.close_within(terms, true)?;
        let circumstances = Circumstances { may_raise_margin: terms.is_owners, ..Circumstances::default() };
        match Assessment::of(self.exchange(), self.wallet(), circumstances, &exit.steps).map(|steps| steps.purpose) {
            Ok(Purpose::NewRisk) => self.close_within(terms, false),
            _ => Ok(exit),
        }
    }

    /// The steps of a close as a plan. Without an `obstacle`, the close itself says why any of it stays open.
    pub fn plan_of_close(&self, close: ClosePlan, terms: CloseTerms, obstacle: Option<Obstacle>) -> Result<Plan> {
        let needs_collateral = close.deposit_needed.filter(|deposit| !deposit.is_zero()).map(Obstacle::NeedsCollateral);
        let obstacle = obstacle.or(needs_collateral).unwrap_or(Obstacle::ThinBook);
        let closes_some =
            close.steps.iter().any(|step| !step.intents().is_empty() || matches!(step, Action::Settle { .. }));
        let left = positions_in_words(&close.unclosed);
        let note = match close.blocked_by {
            Some(revert) if !closes_some => return Err(revert.into()),
            Some(revert) => format!("This leaves {left} open: {revert}."),
            None if close.unclosed.is_empty() && !close.too_small.is_empty() && !closes_some => {
                "That share of the position rounds down to nothing, so all of it stays open.".to_owned()
            }
            None if close.unclosed.is_empty() && close.steps.is_empty() => "There is nothing to close.".to_owned(),
            None if close.unclosed.is_empty() => String::new(),
            None if closes_some => format!("This leaves {left} open: {obstacle}."),
            None => return Err(Error::Refused(Refusal::CannotClose { left: close.unclosed, obstacle })),
        };
        let warnings = self.costs_and_harms(&close.steps, &close.after);
        let mut plan = Plan { note, closes: true, is_owners_exit: terms.is_owners, ..Plan::of(close.steps) };
        plan.add_forecasts(warnings);
        Ok(plan)
    }

    /// The worst price that the policy allows an order on `side`, or `None` while there is no mark.
    pub fn price_bound(&self, market: Market, side: Side, is_exit: bool) -> Option<Price> {
        // The allowance for a future's basis shrinks, and must still hold when the owner has answered.
        let signed_by = Timestamp::new(self.time().get().saturating_add(2 * CONFIRMATION_TIME.as_secs()));
        let mark = self.exchange().mark(market).ok()?.for_side(side.opposite());
        let bound = mark.slipped(side, self.policy().price_bound_bps(market, is_exit, signed_by)).ok()?;
        Some(bound.clamp(Price::TICK, Price::MAX))
    }

    fn close_within(&self, terms: CloseTerms, is_exit: bool) -> Result<ClosePlan> {
        let price = |cleared: &Exchange, market: Market, side: Side| -> Option<Price> {
            let bound = self.price_bound(market, side, is_exit)?;
            let PriceLimit::FromMid(bps) = terms.limit else { return Some(bound) };
            let wanted = plan::close_limit(self.exchange(), cleared, market, side, bps)?;
            Some(if side.accepts(bound, wanted) { wanted } else { bound })
        };
        Ok(plan::close(self.exchange(), self.wallet(), terms.request, price)?)
    }

    /// Whether the policy's rule on nearing liquidation would pass this close, with `leeway_bps` to spare.
    fn keeps_distance(&self, close: &ClosePlan, leeway_bps: u64) -> Result<bool> {
        let circumstances = Circumstances { may_raise_margin: true, ..Circumstances::default() };
        let Ok(steps) = Assessment::of(self.exchange(), self.wallet(), circumstances, &close.steps) else {
            return Ok(true);
        };
        let least = self.policy().min_liquidation_distance_bps.map_or(0, |least| u64::from(least) + leeway_bps);
        Ok(!steps.nears_liquidation || steps.liquidation_distance_bps.is_none_or(|distance| distance >= least))
    }

    /// A sentence on the part of a deposit of `amount` that the account's debt would hold, if any.
    pub fn held_by_debt(&self, amount: Usdc) -> Option<String> {
        let account = self.exchange().account(self.wallet());
        let held = account.debt.checked_sub(account.balance).ok()?.min(amount);
        (held > Usdc::ZERO).then(|| {
            format!(
                "{} of this deposit cannot be withdrawn again: the account's debt of {} counts as margin, and only \
                 trading gains repay it.",
                held.dollars(),
                account.debt.dollars()
            )
        })
    }

    /// A sentence for each liquidation price that is another in `state`.
    fn liquidation_moves(&self, state: &Exchange) -> Vec<String> {
        let [before, after] = [self.exchange(), state].map(|exchange| exchange.liquidation_prices(self.wallet()));
        let (Ok(before), Ok(after), Ok(index)) = (before, after, state.index()) else { return Vec::new() };
        let in_words = |price: Price| {
            let distance = Ratio::change(index, price).ok()?.abs();
            Some(format!("{} ({}% away)", price.dollars(), distance.short_percent_text()))
        };
        let sentence = |(way, from, to): (&str, Option<Price>, Option<Price>)| {
            let to = in_words(to.filter(|_| from != to)?)?;
            let from = from.map_or_else(|| Some("no price".to_owned()), in_words)?;
            Some(format!("This brings liquidation on a {way} from {from} to {to}."))
        };
        [("fall", before.below, after.below), ("rise", before.above, after.above)]
            .into_iter()
            .filter_map(sentence)
            .collect()
    }

    /// A sentence, if the wallet is short futures that in `state` would not survive the rise a hedge is funded for.
    fn hedge_left_short(&self, state: &Exchange) -> Option<String> {
        let wallet = self.wallet();
        let is_open_future = |market: Market| market.expiry().is_some_and(|expiry| !expiry.has_passed(self.time()));
        let mut positions = state.account(wallet).positions();
        positions.find(|(market, position)| is_open_future(*market) && position.quantity.side() == Side::Sell)?;
        let rise = rise_for_orders(state, wallet, &[]).ok()?;
        let risen = rise.move_price(state.index().ok()?).ok()?;
        let survives = state.at_index(risen).ok()?.is_healthy(wallet).ok()?;
        (!survives).then(|| {
            format!(
                "What is left does not keep the hedge safe: its short futures would be liquidated before a rise of {}% \
                 to {}, which history says a hedge this long should survive.",
                rise.short_percent_text(),
                risen.dollars()
            )
        })
    }

    /// Sentences on a gain in `runs` that the insurance fund is too small for.
    fn payment_fault(&self, runs: &[Execution]) -> Option<String> {
        let fault = PaymentFault::of(runs).ok()?;
        let lacks_makers = runs.iter().any(|run| self.portfolio.doubt_about_payment(run).is_some());
        let Some(unpaid) = fault.unpaid_gain.filter(|_| lacks_makers) else { return fault.in_words(self.exchange()) };
        Some(format!(
            "The insurance fund holds {}. Of the gain beyond that, up to {} would not be paid, and would be lost for \
             good. It is less if the other side pays in a loss with the same trade.",
            self.exchange().insurance_fund().dollars_rounded_down(),
            unpaid.dollars()
        ))
    }

    /// Sentences on what `actions`, which lead to `state`, give away or put at risk.
    fn costs_and_harms(&self, actions: &[Action], state: &Exchange) -> Vec<String> {
        let mut sentences = trade::harms(self.exchange(), state, self.wallet());
        let mut runs: Vec<Execution> = Vec::new();
        for action in actions {
            runs.push(runs.last().map_or(self.exchange(), |run| &run.after).attempt(self.wallet(), action));
        }
        sentences.extend(self.payment_fault(&runs));
        let mut cost = Wide::ZERO;
        let mut notional = Wide::ZERO;
        for intent in actions.iter().flat_map(Action::intents) {
            cost = cost + cost_against_mark(self.exchange(), intent).unwrap_or_default().max(Usdc::ZERO);
            notional = notional + intent.market.venue().value(intent.price, intent.quantity.abs()).unwrap_or_default();
        }
        if let (Ok(cost), Ok(notable)) = (cost.get::<Usdc>(), (notional * NOTABLE_COST_BPS / BPS).get::<Usdc>())
            && cost > notable
        {
            sentences.push(format!("At its limit this loses up to {} against the mark.", cost.dollars()));
        }
        sentences
    }
}

/// The resting orders that a batch cancels to make way for its new ones.
fn replaced_orders(view: &View, action: &Action) -> Vec<Order> {
    match action {
        Action::Update { venue, cancels, intents, .. } if !intents.is_empty() => {
            cancels.iter().filter_map(|id| view.exchange().order(*venue, *id)).copied().collect()
        }
        _ => Vec::new(),
    }
}
