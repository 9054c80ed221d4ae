//! Reading the market as deep as a plan needs, and making the plan from it.

use alloy_primitives::Address;
use futures_util::future::join;
use hashpower_core::hedge::{self, Plan, Request};
use hashpower_core::{Exchange, TimeInForce, Timestamp};

use super::crowding;
use super::depth::{Depth, sweeps};
use super::span::Span;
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
    /// Also sets the request's period, by the chain's clock, and its halving.
    pub(super) async fn read(
        cx: &Context,
        wallet: Option<Address>,
        request: &mut Request,
        span: Span,
    ) -> ToolResult<Self> {
        // The server's clock only guides the read.
        let mut depth = Depth::expect(cx, wallet, request, span.period(Timestamp::new(cx.now())).ok())?;
        let mut queues = crowding::queues_last_needed(cx, request);
        let first_read = Self::read_to(cx, wallet, request, span, depth, &queues);
        let (planned, crowding) = join(first_read, crowding::read(cx)).await;
        let mut planned = planned?;
        if depth.is_some_and(|depth| !depth.is_enough_for(&planned.plan, planned.exchange.expiries().pop())) {
            depth = None;
            planned = Self::read_to(cx, wallet, request, span, depth, &queues).await?;
        }
        let needed = crowding::queues_needed(cx, request, &planned.exchange, &planned.plan, crowding.ok());
        if needed.iter().any(|sweep| queues.iter().all(|read| read.markets != sweep.markets)) {
            queues = needed;
            planned = Self::read_to(cx, wallet, request, span, depth, &queues).await?;
        }
        Depth::learn(cx, wallet, &planned.plan);
        Ok(planned)
    }

    async fn read_to(
        cx: &Context,
        wallet: Option<Address>,
        request: &mut Request,
        span: Span,
        depth: Option<Depth>,
        queues: &[Sweep],
    ) -> ToolResult<Self> {
        let sweeps = [&sweeps(depth, request.slippage_bps)?, queues].concat();
        let counts_levels = request.time_in_force == TimeInForce::Gtc;
        let portfolio = read::Request { wallet, sweeps, counts_levels, ..Default::default() }.load(cx).await?;
        request.period = span.period(portfolio.head.time)?;
        let bitcoin = portfolio.conditions.bitcoin.as_ref().and_then(|read| read.as_ref().ok());
        request.halving = bitcoin.and_then(|bitcoin| bitcoin.next_halving().ok());
        let mut exchange = portfolio.at_last_price();
        exchange.vault.halted = false;
        let plan = hedge::plan(&exchange, portfolio.wallet, request)?;
        Ok(Self { portfolio, exchange, plan })
    }
}
