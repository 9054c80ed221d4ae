//! Whether a link was signed already. A browser knows only what it sent itself, so the wallet's history is asked.

use alloy_primitives::Address;
use hashpower_core::Action;

use crate::read::Portfolio;
use crate::read::subgraphs::deeds::{Deed, Done};
use crate::tools::link::{Goal, Link};
use crate::{Context, wording};

/// A reason to think that signing would do a thing twice.
pub(super) struct Repeat {
    /// How often the wallet has done it since the link was made, or 0 if that is not known.
    pub times: usize,
    pub reason: String,
}

/// What history says of the link's deed.
pub(super) struct Past {
    deed: Deed,
    made_in: u64,
    /// `None` if it could not be read.
    done: Option<Done>,
}

impl Past {
    /// `None` without a wallet, and for a link that cannot double.
    pub(super) async fn read(cx: &Context, link: &Link, wallet: Option<Address>) -> Option<Self> {
        let deed = deed(&link.goal)?;
        let done = deed.done_after(cx, wallet?, link.made_in).await.ok();
        Some(Self { deed, made_in: link.made_in, done })
    }

    pub(super) async fn repeat(self, cx: &Context, now: &Portfolio) -> Option<Repeat> {
        let times = self.done.as_ref().map(|done| done.times.as_slice()).unwrap_or_default();
        let Some(&last) = times.first() else {
            let reason = "This link may have been signed already: the wallet's history since it was made cannot be \
                          read in full just now. Look at your account before you go on.";
            return (!self.reaches(cx, now).await).then(|| Repeat { times: 0, reason: reason.to_owned() });
        };
        let what = match self.deed {
            Deed::Deposit(_) => "deposited this amount",
            Deed::Withdrawal(Some(_)) => "withdrew this amount",
            Deed::Withdrawal(None) => "withdrew",
            Deed::Order(_) => "placed this order",
        };
        let reason = format!(
            "This link seems to have been signed already: the wallet {what} {} ago, after the link was made. Signing \
             would do it again.",
            wording::duration(now.head.time.seconds_since(last))
        );
        Some(Repeat { times: times.len(), reason })
    }

    /// Whether nothing can hide in the blocks that history lacks, because there are none or the account stood still.
    async fn reaches(&self, cx: &Context, now: &Portfolio) -> bool {
        let indexed = self.done.as_ref().map_or(0, |done| done.indexed.number);
        let known_to = indexed.max(self.made_in);
        if known_to >= now.head.number {
            // Unless both are behind the link itself.
            return self.made_in <= indexed.max(now.head.number);
        }
        let market = if let Deed::Order(intent) = self.deed { Some(intent.market) } else { None };
        now.is_as_at(cx, known_to, market).await.unwrap_or(false)
    }
}

/// A cancel cannot be repeated, nor can a batch that holds one. A hedge and a close are held to the wallet's holdings.
fn deed(goal: &Goal) -> Option<Deed> {
    match goal {
        Goal::Deposit(amount) => Some(Deed::Deposit(*amount)),
        Goal::Withdraw(amount) => Some(Deed::Withdrawal(*amount)),
        Goal::Trade(proposal) => match &proposal.action {
            Action::Update { cancels, .. } if !cancels.is_empty() => None,
            // A batch is placed whole, so its first order stands for it.
            action => action.intents().first().copied().map(Deed::Order),
        },
        Goal::Cancel(_) | Goal::Close { .. } | Goal::Hedge { .. } => None,
    }
}
