//! Reading the market as deep as a plan needs, and making the plan from it.

use alloy_primitives::Address;
use futures_util::future::join;
use hashpower_core::hedge::{self, Leg, Plan, Request};
use hashpower_core::{Exchange, Market, TimeInForce, Timestamp, Wide};

use super::depth::{Depth, sweeps};
use super::span::Span;
use crate::read::subgraphs::venue::{CrowdedLevel, crowded_bids};
use crate::read::{self, Portfolio, Sweep};
use crate::{Context, ToolResult};

/// This many resting orders fit in one transaction's gas even if each is of a new maker, with room for a dozen legs.
const ORDERS_THAT_SURELY_FIT: u32 = 45;
/// Past this many, the first orders of a level are no longer taken to be of its average size.
const USUAL_ORDERS_IN_A_LEVEL: u32 = 16;
const CROWDED_LEVELS_READ: usize = 50;

/// A plan, and the block that it was made from.
pub(super) struct Planned {
    pub portfolio: Portfolio,
    /// As it will be when trading resumes, if a halt or a stale oracle has been warned of.
    pub exchange: Exchange,
    pub plan: Plan,
}

impl Planned {
    /// Also sets the request's period, by the chain's clock.
    pub(super) async fn read(
        cx: &Context,
        wallet: Option<Address>,
        request: &mut Request,
        span: Span,
    ) -> ToolResult<Self> {
        // The server's clock only guides the read.
        let mut depth = Depth::expect(cx, wallet, request, span.period(Timestamp::new(cx.now())).ok())?;
        let first_read = Self::read_to(cx, wallet, request, span, sweeps(depth, request.slippage_bps)?);
        let (planned, crowded) = join(first_read, crowded_bids(cx, CROWDED_LEVELS_READ)).await;
        let mut planned = planned?;
        if depth.is_some_and(|depth| !depth.is_enough_for(&planned.plan, planned.exchange.expiries().pop())) {
            depth = None;
            planned = Self::read_to(cx, wallet, request, span, sweeps(depth, request.slippage_bps)?).await?;
        }

        // The chain gives only each level's total, but gas goes by the orders in it and by their makers.
        if planned.orders_met(crowded.as_deref().unwrap_or_default()) > ORDERS_THAT_SURELY_FIT {
            let mut with_queues = sweeps(depth, request.slippage_bps)?;
            with_queues.extend(planned.futures_legs().map(|leg| Sweep::of(&leg.order)));
            planned = Self::read_to(cx, wallet, request, span, with_queues).await?;
        }
        let contracts: i128 = planned.futures_legs().map(|leg| leg.contracts).sum();
        if crowded.is_err() && contracts > ORDERS_THAT_SURELY_FIT.into() {
            cx.warn(
                "The orders in each bid could not be counted, so the legs may need more gas than one transaction has.",
            );
        }
        Depth::learn(cx, wallet, &planned.plan);
        Ok(planned)
    }

    async fn read_to(
        cx: &Context,
        wallet: Option<Address>,
        request: &mut Request,
        span: Span,
        sweeps: Vec<Sweep>,
    ) -> ToolResult<Self> {
        let counts_levels = request.time_in_force == TimeInForce::Gtc;
        let portfolio = read::Request { wallet, sweeps, counts_levels, ..Default::default() }.load(cx).await?;
        request.period = span.period(portfolio.head.time)?;
        let mut exchange = portfolio.at_last_price();
        exchange.vault.halted = false;
        let plan = hedge::plan(&exchange, portfolio.wallet, request)?;
        Ok(Self { portfolio, exchange, plan })
    }

    fn futures_legs(&self) -> impl Iterator<Item = &Leg> {
        let roll = self.plan.roll.iter().flat_map(|roll| &roll.legs);
        roll.chain(&self.plan.legs).filter(|leg| leg.order.market != Market::Perps)
    }

    fn orders_met(&self, crowded: &[CrowdedLevel]) -> u32 {
        // A level that is not listed holds one order or, if the list was cut short, as many as the last that is.
        let unlisted = crowded.get(CROWDED_LEVELS_READ - 1).map_or(1, |level| level.order_count);
        let met = self
            .futures_legs()
            .flat_map(|leg| self.exchange.walk(leg.order.market, leg.order.price, leg.order.quantity));
        met.fold(0, |count: u32, (level, taken)| {
            let is_here =
                |row: &&CrowdedLevel| Market::Futures(row.expiration_at) == level.market && row.price == level.price;
            let orders = crowded.iter().find(is_here).map_or(unlisted, |row| row.order_count);
            let in_proportion = (Wide::of(taken.abs()) * orders).div_ceil(level.quantity.abs()).get().unwrap_or(orders);
            let if_all_are_small = orders.min(taken.abs().get().try_into().unwrap_or(u32::MAX));
            count.saturating_add(if orders > USUAL_ORDERS_IN_A_LEVEL { if_all_are_small } else { in_proportion })
        })
    }
}
