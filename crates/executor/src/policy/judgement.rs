//! Holding an [`Assessment`] against the limits.

use hashpower_core::exposure::{AssessedOrder, Assessment, Purpose};
use hashpower_core::{BPS, Overflow, TimeInForce, Timestamp, Usdc, Venue, Wide};

use super::findings::{Breach, Findings, Sizes, USUAL_SIZE_LIMITS, Usage};
use super::{Limit, Policy};
use crate::model::{AgentScope, AnyVenue, Caps, Wei};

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
        (price > cap).then_some(Breach::new(limit, reason))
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

    fn judge_new_risk(&self, findings: &mut Findings, assessment: &Assessment) {
        findings.venues(&self.venues, assessment);
        self.judge_any_new_risk(findings, USUAL_SIZE_LIMITS, &self.caps, &notionals(assessment));
        if assessment.orders.iter().any(|order| order.intent.market.venue() == Venue::Futures) {
            findings.required(Limit::MaxFuturesBasisBps, self.max_futures_basis_bps);
        }
    }

    fn judge_loss(&self, findings: &mut Findings, case: Case) -> Result<(), Overflow> {
        let Case { assessment, usage, .. } = case;
        match assessment.purpose {
            // A hedge must be rolled whatever the day has been like.
            Purpose::NewRisk if assessment.is_roll => self.judge_cost(findings, Usdc::ZERO, assessment.cost()?, false),
            Purpose::NewRisk => {
                self.judge_loss_of_new_risk(findings, usage.loss, assessment.cost()?, assessment.committed_cost)
            }
            Purpose::Exit if case.is_agents => {
                self.judge_cost(findings, usage.loss, self.cost_beyond_exit_slippage(assessment)?, false)
            }
            _ => Ok(()),
        }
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
                let prices = [intent.price, order.mark, worst].map(|price| price.dollars());
                findings.breach(limit, Breach::too_far(limit, basis, bps, side, prices).reason);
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
        findings.distance(least, distance, "by price or by funding");
    }
}

/// An agent's own limits that the steps would break. The owner's apply as well.
pub fn judge_scope(scope: &AgentScope, case: Case) -> Result<Vec<Breach>, Overflow> {
    let mut findings = Findings::of_agent();
    findings.venues(&scope.venues, case.assessment);
    findings.spending(&scope.caps, case)?;
    Ok(findings.breaches)
}

impl Findings {
    /// Here a cap that is `None` checks nothing.
    fn spending(&mut self, caps: &Caps, case: Case) -> Result<(), Overflow> {
        let Case { assessment, usage, .. } = case;
        if !assessment.deposit.is_zero() {
            self.budget(Limit::MaxDailyDepositUsdc, caps.daily_deposit, usage.deposited, assessment.deposit)?;
        }
        if assessment.purpose != Purpose::NewRisk {
            return Ok(());
        }
        let sizes = Sizes {
            orders: notionals(assessment),
            notional: assessment.notional(|_| true)?,
            // A rally can carry a hedge past the limit, and it must still be rolled.
            position: (!case.keeps_a_hedge_whole()).then_some(assessment.position),
        };
        let usage = Usage { notional: usage.notional.checked_sub(assessment.freed)?, ..*usage };
        self.sizes(USUAL_SIZE_LIMITS, caps, &usage, &sizes)
    }

    fn venues(&mut self, allowed: &[Venue], assessment: &Assessment) {
        for venue in assessment.orders.iter().map(|order| order.intent.market.venue()) {
            self.venue(AnyVenue::Hashpower(venue), allowed.contains(&venue));
        }
    }
}

fn notionals(assessment: &Assessment) -> Vec<Usdc> {
    assessment.orders.iter().map(|order| order.notional).collect()
}
