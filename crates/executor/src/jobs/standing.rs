//! One job on one reading of the account, and the room that its envelope and the policy leave it.

use hashpower_core::exposure::resting_notional;
use hashpower_core::work::Bounds;
use hashpower_core::{Action, Market, Order, Price, Quantity, Side, Usdc, Venue};
use hashpower_mcp::read::{Markets, Sweep, SweepLimit};

use crate::engine::{Executor, Result, View};
use crate::model::{Caller, Caps, Job, JobRecord, Plan};

/// While the margin guard is on, jobs leave it all but one part in this many of the day's deposits.
pub(super) const DEPOSIT_PARTS: i128 = 2;
/// The mark may move, and the allowance for a future's basis shrink, before the order is signed.
const PRICE_LEEWAY_BPS: u32 = 1;

/// What a job's kind wants done now.
#[derive(Debug)]
pub enum Next {
    /// In order of preference. The first that is not refused is sent, and then the job is asked again.
    Send(Vec<Plan>),
    /// Each of these holds the reason, in sentences.
    Wait(String),
    Pause(String),
    Finish(String),
}

#[derive(Debug)]
pub struct Standing<'a> {
    pub executor: &'a Executor,
    pub view: &'a View,
    pub job: &'a Job,
    pub record: JobRecord,
    /// Its resting orders that can still trade.
    pub orders: Vec<Order>,
}

impl<'a> Standing<'a> {
    /// The jobs' fills must have been brought up to `view`.
    pub fn of(executor: &'a Executor, view: &'a View, job: &'a Job) -> Result<Self> {
        let record = executor.journal.job_record(job.id)?;
        Ok(Self { executor, view, job, orders: record.resting.clone(), record })
    }

    /// The most that it may deposit now.
    pub fn deposit_room(&self) -> Result<Usdc> {
        if !self.executor.may_deposit(&self.job.caller)? {
            return Ok(Usdc::ZERO);
        }
        let policy = self.view.policy();
        let budget = policy.caps.daily_deposit.unwrap_or_default();
        let share = if policy.margin_guard { Usdc::new(budget.get() / DEPOSIT_PARTS) } else { budget };
        let mut room = self.job.terms.most_collateral.checked_sub(self.record.deposited)?.min(self.view.wallet_usdc());
        for (only, caps) in self.caps()? {
            if let Some(most) = if only.is_some() { caps.daily_deposit } else { Some(share) } {
                room = room.min(most.checked_sub(self.executor.usage(self.view, only)?.deposited)?);
            }
        }
        Ok(room.max(Usdc::ZERO))
    }

    pub fn deposit(&self, amount: Usdc) -> Result<Plan> {
        Ok(Plan::of(self.view.deposit_actions(amount)?))
    }

    /// The limits on its next order in `market`: `worst`, and what the policy and an agent's scope allow.
    pub fn bounds(&self, market: Market, side: Side, worst: Price) -> Result<Bounds> {
        let Self { view, .. } = *self;
        let policy = view.policy();
        let mark = view.exchange().mark(market)?.for_side(side.opposite());
        let is_only_exits = policy.max_slippage_bps.is_none();
        let bps = policy.price_bound_bps(market, is_only_exits, view.time()).saturating_sub(PRICE_LEEWAY_BPS);
        let allowed = mark.slipped(side, bps)?.clamp(Price::TICK, Price::MAX);

        let mut most = Usdc::AMPLE;
        for (only, caps) in self.caps()? {
            most = most.min(caps.order.unwrap_or(most));
            if let Some(daily) = caps.daily {
                most = most.min(daily.checked_sub(self.executor.usage(view, only)?.notional)?);
            }
        }
        // No limit on size holds back an order that only reduces.
        let reducible = view.exchange().account(view.wallet()).reducible(market);
        if !reducible.is_zero() && reducible.side() == side {
            let is_alike = |order: &Order| order.market == market && order.quantity.side() == side;
            let value = market.venue().value(mark, view.held(market).abs())?;
            most = most.max(value.checked_sub(resting_notional(view.exchange(), view.wallet(), is_alike)?)?);
        }
        Ok(Bounds {
            worst: if side.accepts(allowed, worst) { worst } else { allowed },
            least: policy.min_order.unwrap_or_default().max(Usdc::DOLLAR),
            most: most.max(Usdc::ZERO),
        })
    }

    /// One action, after trimming the reduce-only orders whose position it may take.
    pub fn plan(&self, action: Action) -> Result<Plan> {
        let mut plan = Plan::of(vec![action]);
        self.executor.add_trims(self.view, &mut plan)?;
        Ok(plan)
    }

    /// The owner's caps, and for an agent its own.
    fn caps(&self) -> Result<Vec<(Option<&Caller>, Caps)>> {
        let caller = &self.job.caller;
        let own = self.executor.agent(caller)?.map(|agent| (Some(caller), agent.scope.caps));
        Ok([(None, self.view.policy().caps)].into_iter().chain(own).collect())
    }
}

/// What the core needs read to work a leg: the other side up to `worst`, and enough of its own to see past its order.
pub fn sweeps(market: Market, side: Side, worst: Price, size: Quantity) -> Vec<Sweep> {
    const RIVALS_WITHIN_BPS: u32 = 1_000;
    let size = size.abs().min(Venue::max_quantity(market.venue()));
    vec![
        Sweep { markets: Markets::One(market, side), limit: SweepLimit::Price(worst), size: Some(size) },
        Sweep {
            markets: Markets::One(market, side.opposite()),
            limit: SweepLimit::Slippage(RIVALS_WITHIN_BPS),
            size: Some(size),
        },
    ]
}
