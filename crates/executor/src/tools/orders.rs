//! `place_order`, `modify_order`, `cancel_orders` and `close_position`.

use hashpower_core::exposure::{after, sizes_by_side, without_new_orders};
use hashpower_core::preview::Proposal;
use hashpower_core::{Order, Quantity, plan};
use hashpower_mcp::args::{Both, Wallet};
use hashpower_mcp::trade::{CancelArgs, CloseArgs, ModifyArgs, OrderArgs};
use hashpower_mcp::{Context, ToolError, ToolResult};
use schemars::JsonSchema;
use serde::Deserialize;

use super::placing::plan_placing;
use super::write::{Write, unsigned};
use crate::engine::{Books, CloseTerms, Executor, Likely, PriceLimit, Refusal, Result, View};
use crate::model::{Plan, Replacement};
use crate::report::OperationReport;

/// Lets the arguments of `preview_order` be passed on as they are.
#[derive(Debug, Deserialize, JsonSchema)]
pub struct OwnWallet {
    /// More: Not needed: it can only be the executor's.
    #[serde(default, deserialize_with = "hashpower_mcp::args::zero_as_absent")]
    wallet: Option<Wallet>,
}

pub async fn place_order(cx: &Context, write: Write<Both<OrderArgs, OwnWallet>>) -> ToolResult<OperationReport> {
    let (submission, Both(args, named)) = write.open(cx, "place_order")?;
    let wallet = submission.executor.wallet();
    if named.wallet.is_some_and(|named| named.0 != wallet) {
        return Err(unsigned(ToolError::argument(
            "wallet",
            format!("is not the executor's, {wallet}."),
            "Leave it out.",
        )));
    }
    let books = Books::Orders(args.sweeps().map_err(unsigned)?);
    let likely = Likely::Order(Box::new(args.clone()), submission.request.caller.clone());
    submission
        .run(books, likely, &|view| plan_placing(submission.executor, view, &submission.request.caller, &args))
        .await
}

pub async fn modify_order(cx: &Context, write: Write<ModifyArgs>) -> ToolResult<OperationReport> {
    let (submission, args) = write.open(cx, "modify_order")?;
    // Which books the new orders could cross depends on where the old ones rest.
    let likely = match submission.executor.likely_change(&args) {
        Some(action) => Some(action),
        None => match submission.executor.view(Books::None).await {
            Ok(view) => args.action(&view.portfolio).ok(),
            Err(_) if submission.executor.known(&submission.request).is_ok_and(|known| known.is_some()) => None,
            Err(error) => return Err(submission.failed(error)),
        },
    };
    let books = Books::for_actions(likely.as_slice());
    let planner = |view: &View| plan_changes(submission.executor, view, &args);
    submission.run(books, likely.into(), &planner).await
}

/// A reduce-only order that is changed must stay within its position.
fn plan_changes(executor: &Executor, view: &View, args: &ModifyArgs) -> Result<Plan> {
    let action = args.action(&view.portfolio)?;
    let changes = args.changes()?;
    let mut plan = executor.plan_order(view, Proposal::plain(action.clone()))?;
    // An order that is only cancelled has no successor, so the others pair one to one with the new orders.
    let is_dropped = |order: &Order| changes.iter().any(|it| it.id == order.id && it.quantity == Some(Quantity::ZERO));
    let moved: Vec<Order> = plan.replaces.iter().map(|pair| pair.old).filter(|order| !is_dropped(order)).collect();
    plan.replaces = Replacement::pair(&moved, action.intents());

    let cleared = after(view.exchange(), view.wallet(), without_new_orders(&action).as_slice());
    let mut reduce_only = Vec::new();
    for Replacement { old, new } in &plan.replaces {
        if executor.journal.is_reduce_only(view.ledger, old.market.venue(), old.id)? {
            reduce_only.extend(new);
        }
    }
    plan.reduce_only = !reduce_only.is_empty() && reduce_only.len() == action.intents().len();
    let account = cleared.account(view.wallet());
    if sizes_by_side(reduce_only)?.iter().any(|((market, side), size)| !account.is_reducing(*market, size.on(*side))) {
        return Err(Refusal::NotReducing.into());
    }
    Ok(plan)
}

pub async fn cancel_orders(cx: &Context, write: Write<CancelArgs>) -> ToolResult<OperationReport> {
    let (submission, args) = write.open(cx, "cancel_orders")?;
    args.covers_futures().map_err(unsigned)?;
    let planner = |view: &View| {
        let mut orders = args.select(cx, &view.portfolio)?;
        // An agent that names another's order is refused. One that names none means its own.
        let mut is_more_coming = false;
        if args.order_ids.is_none() {
            let only = submission.request.caller.confinement();
            let own = submission.executor.orders_of(view, only)?;
            orders.retain(|order| own.contains(order));
            let mut placing = view.pending.iter().filter(|pending| pending.reserved.orders > 0);
            is_more_coming = placing.any(|pending| only.is_none_or(|only| *only == pending.caller));
        }
        let notes = [
            orders.is_empty().then_some("No order rests there."),
            is_more_coming
                .then_some("An order is still in flight and may come to rest; cancel again once it is known."),
        ];
        let note = notes.into_iter().flatten().collect::<Vec<_>>().join(" ");
        Ok(Plan { note, ..Plan::of(plan::cancel(&orders)) })
    };
    submission.run(Books::None, Likely::Cancel(args.clone(), submission.request.caller.clone()), &planner).await
}

pub async fn close_position(cx: &Context, write: Write<CloseArgs>) -> ToolResult<OperationReport> {
    let (submission, args) = write.open(cx, "close_position")?;
    let request = args.request().map_err(unsigned)?;
    let terms = CloseTerms { request, limit: PriceLimit::FromMid(args.slippage_bps.0), is_owners: false };
    submission
        .run(Books::Closing(request.scope), Likely::Close(terms), &|view| submission.executor.plan_close(view, terms))
        .await
}
