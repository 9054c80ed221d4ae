//! Whether a proposal passes: the chain's verdict, explained by the model wherever the two agree.

use hashpower_core::preview::{self, BrokenRule, Fix, Proposal};
use hashpower_core::{Execution, Revert, Usdc, gas};

use crate::read::Portfolio;
use crate::trade::{OUT_OF_GAS, Verdict};

#[derive(Debug)]
pub(super) struct Judgement {
    /// Empty if it passes.
    pub rules_broken: Vec<BrokenRule>,
    pub fixes: Vec<Fix>,
    /// The name of what the transaction would fail with.
    pub revert: Option<&'static str>,
    /// A sentence, if the model's verdict is not the chain's.
    pub disagreement: Option<String>,
}

impl Judgement {
    /// Without a `verdict` from the chain, that of the `modelled` run stands.
    pub(super) fn of(
        portfolio: &Portfolio,
        proposal: &Proposal,
        modelled: &Execution,
        verdict: Option<Verdict>,
    ) -> Result<Self, Revert> {
        match verdict.filter(|verdict| !agrees(modelled, verdict)) {
            Some(verdict) => Ok(Self::by_chain(portfolio, proposal, modelled, verdict)),
            None => Self::by_model(portfolio, proposal),
        }
    }

    fn by_model(portfolio: &Portfolio, proposal: &Proposal) -> Result<Self, Revert> {
        let mut exchange = portfolio.exchange.clone();
        // A quote has no wallet, so margin is not among its rules.
        if !portfolio.has_wallet() {
            exchange.account_mut(portfolio.wallet).balance = Usdc::AMPLE;
        }
        let rules_broken = preview::broken_rules(&exchange, portfolio.wallet, proposal)?;
        let fixes = match rules_broken.is_empty() {
            true => Vec::new(),
            false => preview::fixes(&exchange, portfolio.wallet, proposal, |intent| portfolio.covers(intent))?,
        };
        let revert = rules_broken.first().filter(|rule| !rule.is_own_condition()).map(BrokenRule::name);
        Ok(Self { rules_broken, fixes, revert, disagreement: None })
    }

    /// The model is wrong about this proposal, so it offers no fix.
    fn by_chain(portfolio: &Portfolio, proposal: &Proposal, modelled: &Execution, verdict: Verdict) -> Self {
        let word = |verdict: &Verdict| verdict.as_ref().err().map_or("success", Revert::name);
        let disagreement =
            format!("The chain's verdict is {} where the model's is {}.", word(&verdict), word(&modelled.verdict));
        let revert = verdict.as_ref().err().map(Revert::name);
        let mut rules_broken = Vec::from_iter(verdict.err().map(BrokenRule::Other));
        rules_broken.extend(preview::unmet_conditions(&portfolio.exchange, portfolio.wallet, proposal));
        Self { rules_broken, fixes: Vec::new(), revert, disagreement: Some(disagreement) }
    }
}

/// Whether the chain's `verdict` is the one that the `modelled` run leads one to expect.
pub fn agrees(modelled: &Execution, verdict: &Verdict) -> bool {
    *verdict == modelled.verdict || (*verdict == OUT_OF_GAS && !gas::fits(modelled.gas()))
}
