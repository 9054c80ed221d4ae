//! What a kept hedge sends next.

use hashpower_core::hedge::{Halving, Ratio};
use hashpower_core::keep::{Allowance, Hedge, Step, Wait};
use hashpower_core::plan::Scope;
use hashpower_core::{BPS, Market, Overflow, Price, Side, Timestamp};
use hashpower_mcp::read::{Markets, Sweep, SweepLimit};

use super::history::History;
use crate::engine::{Executor, Result, View};
use crate::jobs::needs::policy_to_be;
use crate::jobs::standing::{Next, Standing};
use crate::model::{HedgeTask, Job, Plan};
use crate::policy::Policy;

/// Nothing that a hedge does is urgent to the minute, and a move of the index brings a look of its own.
pub const LOOK_SECONDS: u64 = 900;
/// Its own ask moves the mid that a book is read from, so it reads this much further than it would trade.
const READ_BEYOND_BPS: u32 = 50;
/// Collateral keeps liquidation this much further away than the policy and the guard demand.
const SPARE_DISTANCE_BPS: u64 = 500;

/// Both sides of every open book.
pub fn sweeps(slippage_bps: u32) -> Vec<Sweep> {
    let limit = SweepLimit::Slippage(slippage_bps + READ_BEYOND_BPS);
    Side::BOTH.map(|side| Sweep { markets: Markets::Open(Scope::Account, side), limit, size: None }).into()
}

pub fn next(standing: &Standing, task: &HedgeTask) -> Result<Next> {
    let Standing { executor, job, .. } = standing;
    let (hedge, _) = read(standing, task)?;
    let agenda = hedge.agenda(&allowance(standing)?)?;
    if agenda.is_done && !executor.journal.bitcoin_look(job)?.short.is_zero() {
        return Ok(Next::Wait("It has yet to buy back its short on Hyperliquid.".to_owned()));
    }
    if agenda.is_done {
        return Ok(Next::Finish("Its period is over, and every leg has closed.".to_owned()));
    }
    if agenda.steps.is_empty() {
        return Ok(Next::Wait(in_words(&agenda.waits)));
    }
    plans(standing, agenda.steps).map(Next::Send)
}

pub fn upkeep(standing: &Standing, task: &HedgeTask) -> Result<Vec<Plan>> {
    let (hedge, _) = read(standing, task)?;
    plans(standing, hedge.upkeep(&allowance(standing)?)?.steps)
}

/// The hedge on this reading, and the past that it was worked out from.
pub(super) fn read<'a>(standing: &'a Standing, task: &'a HedgeTask) -> Result<(Hedge<'a>, History)> {
    let Standing { executor, view, job, orders, .. } = standing;
    let history = History::of(executor, view, task, Some(job.id))?;
    let halving_at = halving_at(executor, view, Some(job))?;
    Ok((Hedge::new(view.exchange(), view.wallet(), &task.terms, &history.trades, orders, halving_at)?, history))
}

/// A job goes by its last look unless the date has clearly moved, since each crossing of an expiry resizes its stack.
pub(super) fn halving_at(executor: &Executor, view: &View, job: Option<&Job>) -> Result<Option<Timestamp>> {
    let known = job.map(|job| executor.journal.hedge_look(job)).transpose()?.and_then(|look| look.halving_at);
    if let Some(halving) = view.next_halving() {
        return Ok(Some(halving.steadied(known.unwrap_or(halving.at))));
    }
    let following = |at: Timestamp| Timestamp::new(at.get().saturating_add(Halving::INTERVAL_SECONDS));
    Ok(known.map(|at| if at > view.time() { at } else { following(at) }))
}

fn plans(standing: &Standing, steps: Vec<Step>) -> Result<Vec<Plan>> {
    let plan = |step| match step {
        Step::TopUp(amount) => standing.deposit(amount),
        Step::Cancel(action) => Ok(Plan::of(vec![action])),
        Step::Sell(action) => standing.plan(action),
        Step::BuyBack(action) => Ok(Plan { reduce_only: true, ..standing.plan(action)? }),
        Step::Roll(action) => Ok(Plan { trades_whole: true, ..standing.plan(action)? }),
    };
    steps.into_iter().map(plan).collect()
}

/// What the policy says of prices and collateral. It leaves no room to trade or deposit.
pub(super) fn limits(view: &View) -> Result<Allowance> {
    let policy = policy_to_be(view.policy());
    let books = view.exchange().open_markets().into_iter().flat_map(|market| Side::BOTH.map(|side| (market, side)));
    let worst_price = |(market, side)| Some(((market, side), view.price_bound(market, side, false)?));
    Ok(Allowance {
        worst_prices: books.filter_map(worst_price).collect(),
        least_rise: least_rise(&policy)?,
        most_roll_cost: policy.max_daily_loss,
        ..Allowance::default()
    })
}

/// The least rise that collateral must survive on either venue.
pub(super) fn least_rise(policy: &Policy) -> std::result::Result<Ratio, Overflow> {
    let distance = policy.min_liquidation_distance_bps.map(u64::from).max(policy.guard_distance_bps());
    Ratio::between(distance.unwrap_or(0) + SPARE_DISTANCE_BPS, BPS)
}

pub(super) fn allowance(standing: &Standing) -> Result<Allowance> {
    let sizes = standing.bounds(Market::Perps, Side::Sell, Price::TICK)?;
    Ok(Allowance {
        least_order: sizes.least,
        most_order: sizes.most,
        deposit: standing.deposit_room()?,
        last_sent: standing.record.last_sent,
        ..limits(standing.view)?
    })
}

pub(super) fn in_words<'a>(waits: impl IntoIterator<Item = &'a Wait>) -> String {
    let sentences: Vec<String> = waits.into_iter().map(Wait::to_string).collect();
    if sentences.is_empty() { "It has nothing to trade now.".to_owned() } else { sentences.join(" ") }
}
