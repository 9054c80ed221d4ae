//! Making the model agree with what the chain says of the oracle and of the wallet's margins.

use hashpower_core::{Exchange, Margins, Revert, Rules};

use crate::ToolResult;
use crate::read::Conditions;
use crate::read::wallet::WalletRead;

/// The limit on the oracle's age, bent to agree with the engine's own verdict where it states none.
pub(super) fn max_age(conditions: &Conditions) -> u64 {
    let limit = conditions.max_age();
    let age = conditions.oracle_age().unwrap_or_default();
    match conditions.oracle_fault {
        None => limit.max(age),
        Some(Revert::OracleStale) => limit.min(age.saturating_sub(1)),
        Some(_) => limit,
    }
}

/// Makes the model's margins equal the chain's, and says so if that took more than the expected rules.
pub(super) fn reconcile(
    exchange: &mut Exchange,
    wallet: &WalletRead,
    conditions: &Conditions,
) -> ToolResult<Option<String>> {
    let Some(chain) = wallet.margins else {
        let is_explained = conditions.oracle_fault.is_some();
        return Ok(
            (!is_explained).then(|| "A venue's oracle keeps the chain from stating this wallet's margins.".to_owned())
        );
    };
    let expected = exchange.rules;
    let modelled = exchange.margins(wallet.address)?;
    if modelled == chain {
        return Ok(None);
    }
    let mut other_rules = [(true, false), (false, false), (false, true), (true, true)]
        .map(|(exposure_views, fill_loss_bound)| Rules { exposure_views, fill_loss_bound, ..expected })
        .into_iter();
    let reproduces = |rules: &Rules| {
        exchange.rules = *rules;
        exchange.margins(wallet.address) == Ok(chain)
    };
    if other_rules.find(reproduces).is_some() {
        return Ok(Some("The chain's margins follow other rules than its version suggests.".to_owned()));
    }
    exchange.rules = expected;
    exchange.account_mut(wallet.address).unmodelled_margin = Margins {
        initial: chain.initial.checked_sub(modelled.initial)?,
        maintenance: chain.maintenance.checked_sub(modelled.maintenance)?,
    };
    Ok(Some(format!(
        "The chain asks {} of initial margin where the model gives {}, so figures are the chain's plus the modelled change.",
        chain.initial.exact_dollars(),
        modelled.initial.exact_dollars()
    )))
}
