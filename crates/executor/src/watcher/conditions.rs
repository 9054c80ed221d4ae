//! What is wrong at present. None of these alerts needs a setting.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, OnceLock};

use hashpower_core::{DAY, Timestamp, Usdc};
use hashpower_mcp::{Network, wording};

use super::alerts::Alerts;
use super::chore::Chore;
use super::guard::top_up_available;
use super::{margin_alert, stops};
use crate::engine::{Executor, Result, View};
use crate::model::{Caller, Condition, EventKind, Notice, OperationId, Wei, utc};
use crate::policy::PolicyInForce;

/// How long past a transaction's deadline its no-op may take to be mined.
const NO_OP_SECONDS: u64 = 5;
const EXPIRY_NOTICE_SECONDS: u64 = 3 * DAY;
/// A node that will not say what the wallet is, is asked once in this many readings.
const SLOWEST_QUESTION: u32 = 128;

/// What earlier looks found, so that only what is new is reported.
#[derive(Debug, Default)]
pub(super) struct Conditions {
    newest_question: OperationId,
    wallet_usdc: Option<Usdc>,
    unrecorded_news: BTreeSet<String>,
    is_contract: Arc<OnceLock<bool>>,
    asking_if_contract: Chore,
}

impl Conditions {
    /// What can be told without the chain.
    pub fn check_home(&mut self, executor: &Executor, alerts: &Alerts) -> Result<()> {
        let full = "The disk is full. New risk is refused, and exits use the space that was kept back. Free some.";
        alerts.set(Condition::DiskFull, (!executor.journal.has_room()).then(|| full.to_owned()));
        alerts.set(Condition::JournalBehind, executor.journal_behind()?);
        let PolicyInForce { policy, unreadable } = executor.policy()?;
        alerts.set(
            Condition::PolicyUnreadable,
            unreadable.map(|problem| format!("{problem} The last readable policy applies.")),
        );
        let unset = "margin_guard is on, but margin_guard_distance_bps is not set, so it does nothing.";
        alerts.set(
            Condition::GuardUnset,
            (policy.margin_guard && policy.guard_distance_bps().is_none()).then(|| unset.to_owned()),
        );
        let spent = executor.node.app().spent_quotas().join(" and ");
        let consequence =
            "Unless another RPC answers, no stop, cancel or top-up can be sent. Raise the plan, or add a URL.";
        alerts.set(
            Condition::QuotaSpent,
            (!spent.is_empty()).then(|| format!("The quota of {spent} is spent. {consequence}")),
        );

        for waiting in executor.journal.awaiting_terminal(executor.now())? {
            if waiting.id > self.newest_question {
                self.newest_question = waiting.id;
                let message = format!(
                    "#{} from {} awaits `hashpower-executor approve`: {}",
                    waiting.id,
                    waiting.request.caller,
                    waiting.plan.description()
                );
                alerts.tell(Notice::new(EventKind::AwaitingApproval, message).for_caller(&waiting.request.caller));
            }
        }
        record_handicap(executor, alerts)
    }

    /// `gas_price` is the last that was read.
    pub fn check_account(
        &mut self,
        executor: &Executor,
        alerts: &Alerts,
        view: &View,
        gas_price: Option<Wei>,
    ) -> Result<()> {
        for notice in &view.observation.unrecorded_news {
            if self.unrecorded_news.insert(notice.message.clone()) {
                alerts.tell(notice.clone());
            }
        }
        check_exchange(executor, alerts, view);
        alerts.set(Condition::LowGas, view.low_gas_warning(gas_price).filter(|_| self.pays_its_own_gas(executor)));
        alerts.set(Condition::ExitGasHigh, gas_price.and_then(|price| exit_gas_warning(executor, view, price)));
        let held = view.wallet_usdc();
        if let Some(before) =
            self.wallet_usdc.replace(held).filter(|before| *before >= Usdc::DOLLAR && held < Usdc::DOLLAR)
        {
            let message = format!("The wallet's own USDC went from {} to {}.", before.dollars(), held.dollars());
            alerts.report(EventKind::WalletEmptied, message);
        }
        check_protection(executor, alerts, view)
    }

    /// A watched wallet may be a contract, whose signers pay. This is `false` until the node has said, and never waits.
    fn pays_its_own_gas(&mut self, executor: &Executor) -> bool {
        if executor.has_key() {
            return true;
        }
        self.asking_if_contract.run_if(self.is_contract.get().is_none(), SLOWEST_QUESTION, || {
            let node = executor.node.clone();
            let known = Arc::clone(&self.is_contract);
            async move { drop(node.is_contract().await.map(|answer| known.set(answer))) }
        });
        self.is_contract.get() == Some(&false)
    }
}

/// Other processes have neither the watcher's signer nor its webhook to try.
fn record_handicap(executor: &Executor, alerts: &Alerts) -> Result<()> {
    let handicap = if alerts.is_active(Condition::SignerUnavailable) {
        Some("The watcher's signer is unavailable, so no stop, cancel or top-up can be sent.")
    } else {
        alerts.is_webhook_failing().then_some("The webhook is not taking the watcher's events, so no alert arrives.")
    };
    let journal = &executor.journal;
    if journal.watcher_handicap()?.as_deref() != handicap {
        journal.without_fsync(|| journal.set_watcher_handicap(handicap))?;
    }
    Ok(())
}

fn check_exchange(executor: &Executor, alerts: &Alerts, view: &View) {
    let exchange = view.exchange();
    let now = executor.now();
    alerts.set(
        Condition::OracleFault,
        exchange.index().err().map(|revert| format!("Orders and triggers must wait: {revert}.")),
    );
    alerts.set(
        Condition::Halted,
        exchange.vault.halted.then(|| "The exchange is halted. Liquidations go on.".to_owned()),
    );
    alerts.set(Condition::NodeBehind, lag_warning(executor.network(), now.seconds().seconds_since(view.time())));
    let stuck =
        view.pending.iter().find(|pending| now.since(pending.deadline).as_secs() >= NO_OP_SECONDS).map(|stuck| {
            format!("Nonce {} is not being mined, and all that follows must wait. Check gas and the RPC.", stuck.nonce)
        });
    alerts.set(Condition::TransactionStuck, stuck);
}

fn check_protection(executor: &Executor, alerts: &Alerts, view: &View) -> Result<()> {
    let policy = view.policy();
    let exchange = view.exchange();
    let account = exchange.account(view.wallet());
    let debt = (!account.debt.is_zero()).then(|| {
        format!(
            "The account owes {} of debt, which counts as margin until trading gains repay it.",
            account.debt.dollars()
        )
    });
    alerts.set(Condition::Debt, debt);

    let notice_from = Timestamp::new(executor.later_time(view).get() + EXPIRY_NOTICE_SECONDS);
    let ending = policy.winds_down_at().filter(|start| notice_from >= *start).map(|start| {
        format!("From {} the policy passes only cancels, exits and withdrawals. To go on, move `expires`.", utc(start))
    });
    alerts.set(Condition::PolicyExpiring, ending);

    let is_guarding = policy.guard_distance_bps().is_some() && view.has_positions();
    let unfunded = is_guarding.then(|| top_up_available(executor, view).err()).flatten();
    alerts.set(
        Condition::GuardUnfunded,
        unfunded.map(|why| format!("The margin guard could not top up. {}", why.cause())),
    );

    // Without a price nothing can be measured, and nobody can liquidate.
    let Ok(near) = margin_alert::warning(view, alerts.is_active(Condition::MarginLow)) else { return Ok(()) };
    alerts.set_graded(Condition::MarginLow, near);

    let mut problems = BTreeMap::<Caller, Vec<String>>::new();
    for problem in executor.trigger_problems(view, exchange)? {
        problems.entry(stops::owner(executor, problem.market())).or_default().push(problem.to_string());
    }
    let problems = problems.into_iter().map(|(owner, problems)| (owner, problems.join(" ")));
    alerts.set_for_each(Condition::TriggerIneffective, problems.collect());
    Ok(())
}

/// A sentence, if gas costs more than a stop or the guard may pay, and there is one that may have to.
fn exit_gas_warning(executor: &Executor, view: &View, price: Wei) -> Option<String> {
    let breach = view.policy().judge_gas_price(price, true)?;
    let is_guarding = view.policy().guard_distance_bps().is_some() && view.has_positions();
    let consequence = "No stop, top-up or cancel can be sent until it falls, or the limit is raised in policy.toml.";
    (is_guarding || stops::are_any_set(executor, view)).then(|| format!("{} {consequence}", breach.reason))
}

fn lag_warning(network: Network, block_age: u64) -> Option<String> {
    let age = wording::duration(block_age);
    network
        .is_behind(block_age)
        .then(|| format!("The RPC's latest block is {age} old, so triggers and the guard are blind."))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_old_block_is_reported_except_on_a_sandbox() {
        assert!(lag_warning(Network::Mainnet, 600).is_some_and(|warning| warning.contains("10 minutes")));
        assert_eq!([lag_warning(Network::Mainnet, 10), lag_warning(Network::Sandbox, 600)], [None, None]);
    }
}
