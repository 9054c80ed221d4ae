//! Turning the arguments of `work_order` into an envelope, and what that needs of the policy.

use hashpower_core::exposure::{after, cost_against_mark, gross_position};
use hashpower_core::{Action, DAY, Intent, Market, Price, Quantity, TimeInForce, Timestamp, Usdc, Wide, plan, work};
use hashpower_mcp::trade::check_form;
use hashpower_mcp::{ToolError, wording};

use super::collateral::{comfortable_deposit, least_deposit};
use crate::engine::{Executor, Result, View, check_scale};
use crate::jobs::gas;
use crate::jobs::needs::{Needs, Proposed, policy_to_be};
use crate::model::{Caller, JobId, JobRecord, JobTerms, OrderTask, Task, utc};

/// Its gas is enough for this many transactions, this many more a day, and two for each time its display fills.
const FIRST_TRANSACTIONS: u64 = 250;
const DAILY_TRANSACTIONS: u64 = 100;
const MOST_REFILLS: u64 = 1_000;

/// Enough to take, rest and refill in one minute.
const LEAST_ORDERS_PER_MINUTE: u32 = 5;

/// The arguments of `work_order`.
#[derive(Debug, Clone, Copy)]
pub struct OrderTerms {
    pub replaces: Option<JobId>,
    pub market: Market,
    pub quantity: Quantity,
    pub worst: Price,
    pub seconds: u64,
    pub display: Option<Quantity>,
    pub most_collateral: Option<Usdc>,
}

pub fn propose_order(executor: &Executor, view: &View, caller: &Caller, asked: OrderTerms) -> Result<Proposed> {
    let OrderTerms { replaces, market, quantity, worst, seconds, .. } = asked;
    let exchange = view.exchange();
    let venue = market.venue();
    let side = quantity.side();
    let whole = Intent { market, price: worst, quantity, time_in_force: TimeInForce::Gtc };
    check_form(exchange, &whole)?;
    let ends = Timestamp::new(view.time().get().saturating_add(seconds));
    if let Some(expiry) = market.expiry().filter(|expiry| expiry.has_passed(ends)) {
        let cause = format!("would end the job at {}, and the future expires on {}.", utc(ends), expiry.date());
        return Err(ToolError::argument("overSeconds", cause, "Shorten it, or take a later expiry.").into());
    }
    let so_far = record_so_far(executor, caller, &asked)?;
    let filled_before = so_far.traded()?;
    let left = quantity.abs().checked_sub(filled_before)?;
    let mark = exchange.mark(market)?.for_side(side.opposite());
    check_scale("price", worst, mark)?;
    let display =
        asked.display.map_or_else(|| usual_display(view, &whole, mark), |display| Ok(display.abs()))?.min(left);

    // Where it would trade now, for what it needs.
    let bound = mark.slipped(side, policy_to_be(view.policy()).price_bound_bps(market, false, view.time()))?;
    let price = if side.accepts(bound, worst) { worst } else { bound };
    let rest = Intent { price, quantity: left.on(side), ..whole };
    let most_collateral = match asked.most_collateral {
        Some(most) => most,
        None if executor.may_deposit(caller)? => {
            comfortable_deposit(view, &rest)?.min(view.wallet_usdc()).checked_add(so_far.deposited)?
        }
        None => Usdc::ZERO,
    };
    let refills = Wide::of(left).div_ceil(display).get().unwrap_or(MOST_REFILLS).min(MOST_REFILLS);
    let transactions = FIRST_TRANSACTIONS + 2 * refills + seconds.saturating_mul(DAILY_TRANSACTIONS) / DAY;
    let most_gas = gas::allowed_for(view, transactions, so_far.gas);

    let days = (seconds / DAY).max(1);
    let mut needs = trading_needs(view, &rest, display, days, &so_far)?;
    needs.daily_deposit =
        Wide::of(most_collateral.checked_sub(so_far.deposited)?).positive_part().div_ceil(days).get()?;
    needs.daily_gas = gas::needed_today(view, DAILY_TRANSACTIONS);
    let mut words = format!(
        "{side} {} of {market} over {} at {} or better, showing {} at a time",
        wording::size(venue, quantity),
        wording::duration(seconds),
        worst.dollars(),
        wording::size(venue, display),
    );
    if !side.accepts(worst, mark) {
        words.push_str(&format!(" (the mark is {}, so it must first move)", mark.dollars()));
    }
    let task = OrderTask { market, quantity, worst, display, seconds, filled_before, first_mark: mark };
    let terms = JobTerms { task: Task::Order(task), ends, most_collateral, most_gas };
    check_funded(view, &rest, most_collateral.checked_sub(so_far.deposited)?)?;
    Ok(Proposed { replaces, terms, words, notes: Vec::new(), needs })
}

/// What the job that these terms replace has done.
fn record_so_far(executor: &Executor, caller: &Caller, asked: &OrderTerms) -> Result<JobRecord> {
    let Some(id) = asked.replaces else { return Ok(JobRecord::default()) };
    let task = executor.job_of(caller, id)?.terms.task;
    if !task.covers(asked.market) || !task.only_trades(asked.quantity.side()) {
        let fix = "Give that job's market and side, or leave out jobId.";
        return Err(ToolError::argument("jobId", "names a job that does something else.", fix).into());
    }
    let record = executor.journal.job_record(id)?;
    if record.traded()? >= asked.quantity.abs() {
        let traded = wording::contracts(asked.market.venue(), record.traded()?);
        let cause = format!("is the job's total, and it has traded {traded} already.");
        return Err(ToolError::argument("quantity", cause, "Send more, or end it with stop_job.").into());
    }
    Ok(record)
}

/// The core's, or less if the policy allows no order that large.
fn usual_display(view: &View, whole: &Intent, mark: Price) -> Result<Quantity> {
    let venue = whole.market.venue();
    let most = view.policy().caps.order.unwrap_or(Usdc::AMPLE);
    let allowed: Quantity = (Wide::of(most) * venue.one_contract() / mark.max(whole.price)).get()?;
    Ok(work::usual_display(whole.quantity, venue).min(allowed.max(venue.one_contract())))
}

fn trading_needs(view: &View, rest: &Intent, display: Quantity, days: u64, so_far: &JobRecord) -> Result<Needs> {
    let wallet = view.wallet();
    let exchange = &after(view.exchange(), wallet, &plan::cancel(&so_far.resting));
    if exchange.account(wallet).is_reducing(rest.market, rest.quantity) {
        return Ok(Needs::default());
    }
    let venue = rest.market.venue();
    let side = rest.quantity.side();
    let price = exchange.mark(rest.market)?.for_side(side.opposite()).max(rest.price);
    let shown = Intent { quantity: display.on(side), ..*rest };
    Ok(Needs {
        venues: vec![venue],
        order: venue.value(price, display)?.max(view.policy().min_order.unwrap_or_default()),
        daily: venue.value(price, Wide::of(rest.quantity.abs()).div_ceil(days).get::<Quantity>()?.max(display))?,
        position: gross_position(exchange, wallet, &[], &[*rest])?,
        daily_loss: cost_against_mark(exchange, &shown)?.max(Usdc::DOLLAR),
        orders_per_minute: LEAST_ORDERS_PER_MINUTE,
        ..Needs::default()
    })
}

/// Refuses a job that would run out of collateral at today's prices.
fn check_funded(view: &View, rest: &Intent, may_deposit: Usdc) -> Result<()> {
    let needed = least_deposit(view, &Action::Place(*rest))?;
    let available = may_deposit.min(view.wallet_usdc()).max(Usdc::ZERO);
    if needed <= available {
        return Ok(());
    }
    let cause = format!(
        "The whole order needs {} more in the vault, and the job could deposit {}; the wallet holds {}.",
        needed.dollars_rounded_up(),
        available.dollars(),
        view.wallet_usdc().dollars()
    );
    let fix = "Deposit more, raise maxCollateral, or send a smaller quantity.";
    Err(ToolError::new("insufficient_collateral", cause, fix).into())
}
