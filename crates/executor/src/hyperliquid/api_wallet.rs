//! Whether the API wallet may sign for the account.
//!
//! The venue acts for whichever account approved the signer. If that were another than the one that is read, no limit
//! would hold, so nothing is signed until this account is seen to hold the wallet.

use hashpower_hyperliquid::{Millis, Role, info};

use super::errors::{RENEW, refused};
use super::reading::Reading;
use super::signing::network;
use crate::engine::{Executor, Result};
use crate::home::Link;
use crate::model::{Approval, Lane, Ledger};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Standing {
    NotYetApproved,
    Approved {
        until: Option<Millis>,
    },
    /// It has expired or was replaced. `is_back` if the owner has since approved the same address again.
    Ended {
        is_back: bool,
    },
}

impl Standing {
    /// What is wrong and how it is put right, if anything is.
    pub fn problem(self, executor: &Executor, link: Link) -> Option<(String, String)> {
        let Link { account, api_wallet, .. } = link;
        match self {
            Self::Approved { .. } => None,
            Self::NotYetApproved => Some((
                format!("The Hyperliquid account {account} has not approved the API wallet {api_wallet}."),
                format!("The owner must fund that account, and approve it at {}.", network(executor).approval_page()),
            )),
            Self::Ended { .. } => Some((
                format!(
                    "The API wallet {api_wallet} has expired or was replaced, and its address must not be used again."
                ),
                RENEW.to_owned(),
            )),
        }
    }
}

/// Asks the venue, whose clock says `now`. `ledger` is the account's own.
pub async fn standing(executor: &Executor, ledger: Ledger, link: Link, now: Millis, lane: Lane) -> Result<Standing> {
    let node = executor.node.in_lane(lane);
    let Link { account, api_wallet, .. } = link;
    let named = node.ask_hyperliquid(info::api_wallets(account)).await?;
    let (is_held, valid_until) = match named.iter().find(|wallet| wallet.address == api_wallet) {
        Some(wallet) => (wallet.valid_until.is_none_or(|until| until > now), wallet.valid_until),
        // The list leaves out a wallet that was approved without a name.
        None => (node.ask_hyperliquid(info::role(api_wallet)).await? == Role::Agent(account), None),
    };
    let known = executor.journal.approval(ledger, api_wallet)?;
    if !is_held && known.is_none() && valid_until.is_none() {
        return Ok(Standing::NotYetApproved);
    }
    let has_ended = !is_held || known.is_some_and(|known| known.has_ended);
    let approval = Approval { api_wallet, valid_until, has_ended };
    if known != Some(approval) {
        executor.journal.set_approval(ledger, approval)?;
    }
    Ok(if has_ended { Standing::Ended { is_back: is_held } } else { Standing::Approved { until: valid_until } })
}

/// Refuses unless the wallet may sign. The venue is asked only when the journal cannot say yes.
pub(super) async fn check(executor: &Executor, reading: &Reading, adds_risk: bool) -> Result<()> {
    let now = reading.account.time;
    let is_good = |known: Approval| known.is_good_at(now);
    if executor.journal.approval(reading.own_ledger, reading.link.api_wallet)?.is_some_and(is_good) {
        return Ok(());
    }
    let standing = standing(executor, reading.own_ledger, reading.link, now, reading.lane).await?;
    match standing.problem(executor, reading.link) {
        // Getting out comes first, and every payload that could be replayed has expired.
        Some(_) if standing == (Standing::Ended { is_back: true }) && !adds_risk => Ok(()),
        Some((cause, fix)) => Err(refused("api_wallet", cause, fix)),
        None => Ok(()),
    }
}
