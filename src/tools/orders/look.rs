//! Reading a portfolio and asking the chain about an order, in as few rounds as the order can be guessed.

use futures_util::future::join;
use hashpower_core::Action;
use hashpower_core::preview::Proposal;

use crate::read::{Portfolio, Request};
use crate::trade::{OUT_OF_GAS, Preview, Verdict, agrees, ask_chain};
use crate::{Context, ToolResult};

pub(super) struct Look {
    pub portfolio: Portfolio,
    request: Request,
    /// The chain's verdict on the guess. It travelled beside the portfolio, and may be from another block.
    early: Option<(Action, Verdict)>,
}

pub(super) struct Judged {
    pub preview: Preview,
    pub proposal: Proposal,
    pub portfolio: Portfolio,
}

impl Look {
    /// Loads `request` and, beside that, asks for the chain's verdict on the action that it will probably lead to.
    pub(super) async fn take(
        cx: &Context,
        request: Request,
        guess: impl Future<Output = Option<Action>>,
    ) -> ToolResult<Self> {
        let early = async {
            let action = guess.await?;
            let verdict = ask_chain(cx, request.wallet?, &action, None).await.ok()?;
            Some((action, verdict))
        };
        let (portfolio, early) = join(request.load(cx), early).await;
        Ok(Self { portfolio: portfolio?, request, early })
    }

    /// Previews what `propose` makes of the portfolio, with the chain's verdict at its block.
    pub(super) async fn judge(
        mut self,
        cx: &Context,
        propose: impl Fn(&Portfolio) -> ToolResult<Proposal>,
    ) -> ToolResult<Judged> {
        let mut proposal = propose(&self.portfolio)?;
        let mut verdict = self.verdict_on(cx, &proposal.action).await?;
        if verdict == Some(OUT_OF_GAS) && self.may_hide_small_orders(&proposal.action) {
            self.request.assumes_small_orders = true;
            self.portfolio = self.request.load(cx).await?;
            self.early = Some((proposal.action, OUT_OF_GAS));
            proposal = propose(&self.portfolio)?;
            verdict = self.verdict_on(cx, &proposal.action).await?;
        }
        let preview = Preview::of(cx, &self.portfolio, &proposal, verdict)?;
        Ok(Judged { preview, proposal, portfolio: self.portfolio })
    }

    /// The early verdict stands if the model agrees with it. A quote has no wallet to ask as.
    async fn verdict_on(&mut self, cx: &Context, action: &Action) -> ToolResult<Option<Verdict>> {
        let portfolio = &mut self.portfolio;
        if !portfolio.has_wallet() {
            return Ok(None);
        }
        portfolio.load_makers(cx, std::slice::from_ref(action)).await?;
        let modelled = portfolio.exchange.attempt(portfolio.wallet, action);
        Ok(Some(match self.early.take() {
            Some((guess, verdict)) if guess == *action && agrees(&modelled, &verdict) => verdict,
            _ => ask_chain(cx, portfolio.wallet, action, Some(portfolio.head.number)).await?,
        }))
    }

    /// A level whose queue is not known counts as one order, which costs far less gas than many.
    fn may_hide_small_orders(&self, action: &Action) -> bool {
        let modelled = self.portfolio.exchange.attempt(self.portfolio.wallet, action);
        self.portfolio.unverified_trades(&modelled).next().is_some()
    }
}
