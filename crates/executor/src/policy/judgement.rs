//! Holding an [`Assessment`] against the limits.

use hashpower_core::exposure::{AssessedOrder, Assessment, Purpose};
use hashpower_core::{BPS, Overflow, TimeInForce, Timestamp, Usdc, Venue, Wide};

use super::{Limit, Policy};
use crate::model::{AgentScope, Caps, Wei, utc};

/// What one caller, or all of them together, has used.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Usage {
    /// Filled in 24 hours, resting and in flight.
    pub notional: Usdc,
    pub deposited: Usdc,
    pub gas: Wei,
    pub orders_this_minute: u32,
    /// How far the whole account's equity is below its best in 24 hours.
    pub loss: Usdc,
}

/// A limit that an operation would break.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Breach {
    pub limit: Limit,
    /// A sentence with the real numbers.
    pub reason: String,
}

/// Steps to be judged, and what else the judgement turns on.
#[derive(Debug, Clone, Copy)]
pub struct Case<'a> {
    pub assessment: &'a Assessment,
    pub usage: &'a Usage,
    /// The later of the chain's time and this machine's.
    pub now: Timestamp,
    /// The watcher goes on protecting the account after the policy has expired.
    pub outlives_expiry: bool,
    /// Asked for by an agent, or by an agent's trigger.
    pub is_agents: bool,
    /// Earlier orders of the same operation have traded. It was judged whole then, and stopping half-way is worse.
    pub is_under_way: bool,
}

impl Case<'_> {
    /// Whether the steps are a roll, or the all-or-none rest of an operation that has traded, which may have been one.
    fn keeps_a_hedge_whole(&self) -> bool {
        let is_all_or_none = self.assessment.orders.iter().all(|order| order.intent.time_in_force == TimeInForce::Fok);
        self.assessment.is_roll || (self.is_under_way && is_all_or_none)
    }
}

impl Policy {
    /// Every limit that the steps would break, but those on gas.
    pub fn judge(&self, case: Case) -> Result<Vec<Breach>, Overflow> {
        let assessment = case.assessment;
        let mut findings = Findings::default();
        if matches!(assessment.purpose, Purpose::NewRisk | Purpose::Deposit) && !case.outlives_expiry {
            self.judge_expiry(&mut findings, case.now);
        }
        if !assessment.deposit.is_zero() {
            findings.required(Limit::MaxDailyDepositUsdc, self.caps.daily_deposit);
        }
        if assessment.purpose == Purpose::NewRisk {
            self.judge_new_risk(&mut findings, assessment);
        }
        if !case.is_under_way {
            self.judge_loss(&mut findings, case)?;
        }
        findings.spending(&self.caps, case)?;
        self.judge_prices(&mut findings, assessment)?;
        self.judge_distance(&mut findings, case);
        Ok(findings.breaches)
    }

    /// `gets_out` is for what no budget bounds: cancels, full exits, and what the watcher and the terminal send.
    pub fn judge_gas_price(&self, price: Wei, gets_out: bool) -> Option<Breach> {
        let cap = self.gas_cap(gets_out);
        let limit = if gets_out { Limit::MaxExitGasGwei } else { Limit::MaxGasGwei };
        let reason = format!("Gas costs {} gwei, above {limit} ({}).", price.gwei(), cap.gwei());
        (price > cap).then_some(Breach { limit, reason })
    }

    /// The day's gas, for a transaction that may cost `most`. Cancels and full exits are never brought here.
    pub fn judge_gas_budget(&self, purpose: Purpose, used: Wei, most: Wei) -> Vec<Breach> {
        let mut findings = Findings::default();
        let (limit, budget) = if matches!(purpose, Purpose::Housekeeping | Purpose::Exit) {
            let budget = self.max_daily_gas.unwrap_or_default().saturating_add(self.extra_exit_gas());
            (Limit::ExtraExitGasEth, Some(budget))
        } else {
            findings.required(Limit::MaxGasGwei, self.max_gas_price);
            (Limit::MaxDailyGasEth, findings.required(Limit::MaxDailyGasEth, self.max_daily_gas))
        };
        if let Some(budget) = budget.filter(|budget| used.saturating_add(most) > *budget) {
            let left = budget.saturating_sub(used);
            let mut reason = format!(
                "Gas may cost {} ETH, and {} is left of the {} that {limit} allows.",
                most.eth(),
                left.eth(),
                budget.eth()
            );
            if limit == Limit::ExtraExitGasEth {
                reason.push_str(" Cancels, and closing a whole position at once, still pass.");
            }
            findings.breach(limit, reason);
        }
        findings.breaches
    }

    /// Whether the day's loss has used up its limit.
    pub fn is_loss_limit_reached(&self, loss: Usdc) -> bool {
        self.max_daily_loss.is_some_and(|most| loss > Usdc::ZERO && loss >= most)
    }

    fn judge_expiry(&self, findings: &mut Findings, now: Timestamp) {
        if let Some(expires) = findings.required(Limit::Expires, self.expires)
            && self.winds_down_at().is_some_and(|start| now >= start)
        {
            let reason = "from 24 hours before that only cancels, reducing orders and withdrawals pass";
            findings.breach(Limit::Expires, format!("The policy expires at {}, and {reason}.", utc(expires)));
        }
    }

    fn judge_new_risk(&self, findings: &mut Findings, assessment: &Assessment) {
        findings.venues(&self.venues, assessment);
        findings.required(Limit::MaxOrderUsdc, self.caps.order);
        findings.required(Limit::MaxDailyUsdc, self.caps.daily);
        findings.required(Limit::MaxPositionUsdc, self.caps.position);
        findings.required(Limit::MaxOrdersPerMinute, self.caps.orders_per_minute);
        findings.required(Limit::MinLiquidationDistanceBps, self.min_liquidation_distance_bps);
        findings.required(Limit::MaxSlippageBps, self.max_slippage_bps);
        findings.required(Limit::MaxDailyLossUsdc, self.max_daily_loss);
        if assessment.orders.iter().any(|order| order.intent.market.venue() == Venue::Futures) {
            findings.required(Limit::MaxFuturesBasisBps, self.max_futures_basis_bps);
        }
        let limit = Limit::MinOrderUsdc;
        if let Some(least) = findings.required(limit, self.min_order)
            && let Some(order) = assessment.orders.iter().find(|order| order.notional < least)
        {
            let notional = order.notional.dollars_rounded_down();
            findings.breach(limit, format!("The order's notional is {notional}, below {limit} ({}).", least.dollars()));
        }
    }

    /// The day's loss, with what the orders would add to it the moment they filled.
    fn judge_loss(&self, findings: &mut Findings, case: Case) -> Result<(), Overflow> {
        let Case { assessment, usage, .. } = case;
        let Some(most) = self.max_daily_loss else { return Ok(()) };
        let limit = Limit::MaxDailyLossUsdc;
        let (loss, cost) = match assessment.purpose {
            // A hedge must be rolled whatever the day has been like.
            Purpose::NewRisk if assessment.is_roll => (Usdc::ZERO, assessment.cost()?),
            Purpose::NewRisk if usage.loss >= most => {
                let loss = usage.loss.dollars();
                let reason =
                    format!("Equity has fallen {loss} in 24 hours, which uses up {limit} ({}).", most.dollars());
                findings.breach(limit, reason);
                return Ok(());
            }
            Purpose::NewRisk => (usage.loss, assessment.cost()?.checked_add(assessment.committed_cost)?),
            Purpose::Exit if case.is_agents => (usage.loss, self.cost_beyond_exit_slippage(assessment)?),
            _ => return Ok(()),
        };
        let needed = loss.checked_add(cost)?;
        if cost > Usdc::ZERO && needed > most {
            let resting =
                if assessment.committed_cost.is_zero() || assessment.is_roll { "" } else { ", with those that rest," };
            let reason = format!(
                "Filled at their limits, the orders{resting} would lose {} against the mark, on top of {} lost in 24 \
                 hours. That needs {limit} of {}, and it is {}.",
                cost.dollars(),
                loss.dollars(),
                needed.dollars_rounded_up(),
                most.dollars()
            );
            findings.breach(limit, reason);
        }
        Ok(())
    }

    /// An agent may always get out near the mark. Only what it gives away beyond that is held against it.
    fn cost_beyond_exit_slippage(&self, assessment: &Assessment) -> Result<Usdc, Overflow> {
        let mut total = Wide::ZERO;
        for order in &assessment.orders {
            let size = order.intent.quantity;
            let near_mark = Wide::of(order.mark) * self.slippage_bps(true) / BPS * size.abs();
            let given_away = (Wide::of(order.intent.price) - order.mark) * size;
            total = total + (given_away - near_mark).positive_part() / order.intent.market.venue().one_contract();
        }
        total.get()
    }

    fn judge_prices(&self, findings: &mut Findings, assessment: &Assessment) -> Result<(), Overflow> {
        let is_exit = assessment.purpose == Purpose::Exit;
        let limit = if is_exit { Limit::MaxExitSlippageBps } else { Limit::MaxSlippageBps };
        for order in &assessment.orders {
            let intent = order.intent;
            let side = intent.quantity.side();
            let bps = self.price_bound_bps(intent.market, is_exit, assessment.after.now);
            let worst = order.mark.slipped(side, bps)?;
            if !side.accepts(worst, intent.price) {
                let basis = match intent.market.venue() {
                    Venue::Futures => ", with what this expiry has left of max_futures_basis_bps,",
                    Venue::Perps => "",
                };
                let [price, mark, worst] = [intent.price, order.mark, worst].map(|price| price.dollars());
                let reason = format!(
                    "A {side} at {price} is too far from the mark of {mark}: {limit}{basis} allows {bps} bps, to {worst}."
                );
                findings.breach(limit, reason);
            }
            if is_exit {
                self.judge_resting_exit(findings, order)?;
            }
        }
        Ok(())
    }

    /// No loss limit holds an exit, and one that rests is filled at its own price. So it gets the allowance for a
    /// future's basis only as far as the book bears that out.
    fn judge_resting_exit(&self, findings: &mut Findings, order: &AssessedOrder) -> Result<(), Overflow> {
        let Some(book_ends) = order.rests_beyond else { return Ok(()) };
        let price = order.intent.price;
        let side = order.intent.quantity.side();
        let reference = if side.accepts(order.mark, book_ends) { order.mark } else { book_ends };
        let worst = reference.slipped(side, self.slippage_bps(true))?;
        if !side.accepts(worst, price) {
            let limit = Limit::MaxExitSlippageBps;
            let [price, worst] = [price, worst].map(|price| price.dollars());
            let reason = format!(
                "What the book cannot fill would rest at {price}, beyond both the mark and the book. {limit} lets it \
                 rest at up to {worst}; an IOC order leaves nothing resting."
            );
            findings.breach(limit, reason);
        }
        Ok(())
    }

    fn judge_distance(&self, findings: &mut Findings, case: Case) {
        let Case { assessment, is_under_way, .. } = case;
        let limit = Limit::MinLiquidationDistanceBps;
        let Some(distance) = assessment.liquidation_distance_bps else { return };
        let least = if assessment.purpose == Purpose::Exit || case.keeps_a_hedge_whole() {
            // An account that is already too near may move in any way that does not make it worse.
            self.min_liquidation_distance_bps.filter(|_| assessment.nears_liquidation && !is_under_way)
        } else {
            findings.required(limit, self.min_liquidation_distance_bps)
        };
        if let Some(least) = least.filter(|least| distance < u64::from(*least)) {
            let reason = format!(
                "The distance to liquidation, by price or by funding, would be {distance} bps, closer than {limit} \
                 ({least}); more collateral widens it."
            );
            findings.breach(limit, reason);
        }
    }
}

/// An agent's own limits that the steps would break. The owner's apply as well.
pub fn judge_scope(scope: &AgentScope, case: Case) -> Result<Vec<Breach>, Overflow> {
    let mut findings = Findings { whose: "this agent's ", ..Findings::default() };
    findings.venues(&scope.venues, case.assessment);
    findings.spending(&scope.caps, case)?;
    Ok(findings.breaches)
}

/// Gathers breaches, one for each limit.
#[derive(Default)]
struct Findings {
    /// Put before a limit's name, to say whose it is.
    whose: &'static str,
    breaches: Vec<Breach>,
}

impl Findings {
    fn breach(&mut self, limit: Limit, reason: String) {
        if self.breaches.iter().all(|breach| breach.limit != limit) {
            self.breaches.push(Breach { limit, reason });
        }
    }

    fn required<T>(&mut self, limit: Limit, value: Option<T>) -> Option<T> {
        if value.is_none() {
            self.breach(limit, format!("{limit} is not set in policy.toml, so it allows nothing."));
        }
        value
    }

    fn at_most(&mut self, limit: Limit, most: Option<Usdc>, what: &str, amount: Usdc) {
        if let Some(most) = most.filter(|most| amount > *most) {
            let amount = amount.dollars_rounded_up();
            self.breach(limit, format!("{what} would be {amount}, above {}{limit} ({}).", self.whose, most.dollars()));
        }
    }

    fn budget(&mut self, limit: Limit, most: Option<Usdc>, used: Usdc, more: Usdc) -> Result<(), Overflow> {
        if let Some(most) = most
            && used.checked_add(more)? > most
        {
            let left = most.checked_sub(used)?.max(Usdc::ZERO).dollars_rounded_down();
            let more = more.dollars_rounded_up();
            let whose = self.whose;
            self.breach(
                limit,
                format!("This needs {more}, and {left} is left of {whose}{limit} ({}).", most.dollars()),
            );
        }
        Ok(())
    }

    /// Here a cap that is `None` checks nothing.
    fn spending(&mut self, caps: &Caps, case: Case) -> Result<(), Overflow> {
        let Case { assessment, usage, .. } = case;
        if !assessment.deposit.is_zero() {
            self.budget(Limit::MaxDailyDepositUsdc, caps.daily_deposit, usage.deposited, assessment.deposit)?;
        }
        if assessment.purpose != Purpose::NewRisk {
            return Ok(());
        }
        for order in &assessment.orders {
            self.at_most(Limit::MaxOrderUsdc, caps.order, "The order's notional", order.notional);
        }
        let used = usage.notional.checked_sub(assessment.freed)?;
        self.budget(Limit::MaxDailyUsdc, caps.daily, used, assessment.notional(|_| true)?)?;
        // A rally can carry a hedge past the limit, and it must still be rolled.
        let position_limit = caps.position.filter(|_| !case.keeps_a_hedge_whole());
        self.at_most(
            Limit::MaxPositionUsdc,
            position_limit,
            "The gross position, with resting orders,",
            assessment.position,
        );
        let orders = u64::from(usage.orders_this_minute) + assessment.orders.len() as u64;
        if let Some(most) = caps.orders_per_minute.filter(|most| orders > u64::from(*most)) {
            let limit = Limit::MaxOrdersPerMinute;
            let whose = self.whose;
            self.breach(limit, format!("This would make {orders} orders in a minute, above {whose}{limit} ({most})."));
        }
        Ok(())
    }

    fn venues(&mut self, allowed: &[Venue], assessment: &Assessment) {
        let used = assessment.orders.iter().map(|order| order.intent.market.venue());
        for venue in used.filter(|venue| !allowed.contains(venue)) {
            self.breach(Limit::Venues, format!("{venue} is not among {}venues.", self.whose));
        }
    }
}
