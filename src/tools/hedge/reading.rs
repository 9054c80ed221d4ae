//! Reading the market as deep as a plan needs, and making the plan from it.

use alloy_primitives::Address;
use futures_util::future::join3;
use hashpower_core::hedge::{self, Carried, Plan, PositionChange, Request};
use hashpower_core::{Exchange, TimeInForce, Timestamp};

use super::crowding;
use super::depth::{Depth, sweeps};
use super::span::Span;
use crate::read::past::{self, FuturesChanges};
use crate::read::{self, Portfolio, Sweep};
use crate::{Context, ToolResult};

/// A plan, and the block that it was made from.
pub(super) struct Planned {
    pub portfolio: Portfolio,
    /// As it will be when trading resumes, if a halt or a stale oracle has been warned of.
    pub exchange: Exchange,
    pub plan: Plan,
}

impl Planned {
    /// Also sets the request's period, by the chain's clock, its halving, and what past rolls carry.
    pub(super) async fn read(
        cx: &Context,
        wallet: Option<Address>,
        request: &mut Request,
        span: Span,
    ) -> ToolResult<Self> {
        // The server's clock only guides the read.
        let mut depth = Depth::expect(cx, wallet, request, span.period(Timestamp::new(cx.now())).ok())?;
        let mut queues = crowding::queues_last_needed(cx, request);
        let first_read = load(cx, wallet, request, depth, &queues);
        let (portfolio, crowding, history) =
            join3(first_read, crowding::read(cx), FuturesChanges::ask(cx, wallet)).await;
        let portfolio = portfolio?;
        let history = history.checked(cx, &portfolio).await;
        let mut planned = Self::new(portfolio, &history, request, span)?;
        if depth.is_some_and(|depth| !depth.is_enough_for(&planned.plan, planned.exchange.expiries().pop())) {
            depth = None;
            planned = Self::new(load(cx, wallet, request, depth, &queues).await?, &history, request, span)?;
        }
        let needed = crowding::queues_needed(cx, request, &planned.exchange, &planned.plan, crowding.ok());
        if needed.iter().any(|sweep| queues.iter().all(|read| read.markets != sweep.markets)) {
            queues = needed;
            planned = Self::new(load(cx, wallet, request, depth, &queues).await?, &history, request, span)?;
        }
        Depth::learn(cx, wallet, &planned.plan);
        Ok(planned)
    }

    fn new(portfolio: Portfolio, history: &[PositionChange], request: &mut Request, span: Span) -> ToolResult<Self> {
        request.period = span.period(portfolio.head.time)?;
        let bitcoin = portfolio.conditions.bitcoin.as_ref().and_then(|read| read.as_ref().ok());
        request.halving = bitcoin.and_then(|bitcoin| bitcoin.next_halving().ok());
        let mut exchange = portfolio.at_last_price();
        exchange.vault.halted = false;
        // The subgraph may be ahead of the node.
        let mined: Vec<_> = history.iter().copied().filter(|change| change.block <= portfolio.head.number).collect();
        request.carried = Carried::from_history(&mined, exchange.account(portfolio.wallet))?;
        let plan = hedge::plan(&exchange, portfolio.wallet, request)?;
        Ok(Self { portfolio, exchange, plan })
    }
}

async fn load(
    cx: &Context,
    wallet: Option<Address>,
    request: &Request,
    depth: Option<Depth>,
    queues: &[Sweep],
) -> ToolResult<Portfolio> {
    let sweeps = [&sweeps(depth, request.slippage_bps)?, queues].concat();
    let counts_levels = request.time_in_force == TimeInForce::Gtc;
    read::Request { wallet, sweeps, counts_levels, ..Default::default() }.load(cx).await
}

/// [`past::futures_changes`], or none without a wallet.
pub async fn history(cx: &Context, wallet: Option<Address>) -> Vec<PositionChange> {
    let Some(wallet) = wallet else { return Vec::new() };
    past::futures_changes(cx, wallet).await
}
