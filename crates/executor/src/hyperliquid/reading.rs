//! One reading of the Hyperliquid account, lined up with the journal.

use std::time::Duration;

use futures_util::future::{join, try_join};
use hashpower_core::{Side, Usdc};
use hashpower_hyperliquid::{Account, Book, CoinPrice, Market, Oid, Order, Size, info};
use tokio::sync::OnceCell;
use tokio::time::{Instant, sleep, timeout};

use super::errors::{not_linked, passing};
use super::sending::follow;
use crate::engine::{Executor, Result};
use crate::home::Link;
use crate::model::{BitcoinOrder, Caller, Dispatch, DispatchId, Lane, Ledger, TriggerKind};
use crate::policy::{Policy, PolicyInForce};
use crate::tracking::HyperliquidTracker;

/// The longest that a way out waits for anything that only the limits need.
const EXIT_PATIENCE: Duration = Duration::from_secs(1);
/// How often the account is read while it trails a fill that the venue has already told of.
const MAX_READINGS: u32 = 3;
const REREAD_PAUSE: Duration = Duration::from_millis(300);

#[derive(Debug)]
pub struct Reading {
    /// The wallet's, which holds the operations.
    pub ledger: Ledger,
    /// The account's, which holds its fills and equity.
    pub own_ledger: Ledger,
    pub link: Link,
    pub market: Market,
    /// Only forecasts need it, so nothing fails without it.
    pub book: Option<Book>,
    pub account: Account,
    pub orders: Vec<OpenOrder>,
    /// Signed, and not known to be in this reading.
    pub pending: Vec<Dispatch>,
    pub in_force: PolicyInForce,
    /// This account's part of the day's loss, or why its fills and transfers are not known up to this reading.
    pub(super) loss: std::result::Result<Usdc, String>,
    /// Whether it trails what the venue has already said of the account.
    pub(super) is_behind: bool,
    pub(super) loss_on_hashpower: OnceCell<Usdc>,
    /// The journal's newest dispatch when `pending` was listed. If another follows, this reading is out of date.
    pub(super) last_dispatch: DispatchId,
    pub(super) taken: Instant,
    pub(super) lane: Lane,
}

/// An order that rests, or waits for its trigger.
#[derive(Debug, Clone)]
pub struct OpenOrder {
    pub order: Order,
    /// An order that was placed outside the executor is the owner's.
    pub owner: Caller,
}

impl OpenOrder {
    pub fn id(&self) -> Oid {
        self.order.oid
    }

    /// Its leg and level, if it is a stop: a trigger that can only reduce the position, whoever set it.
    pub fn stop(&self) -> Option<(TriggerKind, CoinPrice)> {
        let leg = if self.order.is_take_profit() { TriggerKind::TakeProfit } else { TriggerKind::StopLoss };
        (self.order.is_trigger && self.order.reduce_only).then_some((leg, self.order.trigger_px))
    }

    /// What has not filled. Negative sells.
    pub fn left(&self) -> Size {
        self.order.remaining.on(self.order.side)
    }
}

impl Reading {
    pub fn policy(&self) -> &Policy {
        &self.in_force.policy
    }

    /// Negative is short.
    pub fn held(&self) -> Size {
        self.account.size()
    }

    /// How much of the position an order on `side` could close.
    pub fn reducible(&self, side: Side) -> Size {
        if self.held().side() == side { Size::ZERO } else { self.held().abs() }
    }

    /// The orders that are not stops: everyone's, or one caller's.
    pub fn plain_orders<'a>(&'a self, only: Option<&'a Caller>) -> impl Iterator<Item = &'a OpenOrder> {
        self.orders.iter().filter(move |open| open.stop().is_none() && only.is_none_or(|only| *only == open.owner))
    }

    /// The orders that are signed and may or may not have traded: everyone's, or one caller's.
    pub fn in_flight<'a>(&'a self, only: Option<&'a Caller>) -> impl Iterator<Item = &'a BitcoinOrder> {
        let counted = self.pending.iter().filter(move |pending| only.is_none_or(|only| *only == pending.caller));
        counted.filter_map(Dispatch::order).filter(|order| order.stop().is_none())
    }

    /// This account's part of the day's loss. It fails unless the journal holds every fill up to this reading.
    pub fn require_history(&self) -> Result<Usdc> {
        self.loss.clone().map_err(|why| passing("hyperliquid_unavailable", why, "Retry with the same requestId."))
    }
}

/// Reads the market, the account and its orders. In the exit lane it goes first, and waits for nothing else.
pub async fn read(executor: &Executor, lane: Lane) -> Result<Reading> {
    let link = executor.home.link()?.ok_or_else(not_linked)?;
    let ledger = executor.ledger().await?;
    let journal = &executor.journal;
    let tracker = executor.tracker(ledger).hyperliquid(link.account)?.to_the_cent();
    // What cannot be settled stays pending, and must not stand in the way of a cancel.
    let _ = within_patience(lane, follow(executor, ledger, lane)).await;

    // In this order, whatever trades meanwhile is counted twice and never missed.
    let (last_dispatch, _) = journal.last_dispatch(ledger)?;
    let pending = journal.pending_dispatches(ledger)?;
    let node = executor.node.in_lane(lane);
    let own = async {
        let orders = node.ask_hyperliquid(info::open_orders(link.account)).await?;
        Result::Ok((orders, read_account(executor, tracker, lane).await?))
    };
    let market = async { Ok(node.ask_hyperliquid(info::market()).await?) };
    let book = within_patience(lane, async { Ok(node.ask_hyperliquid(info::book()).await?) });
    let (needed, book) = join(try_join(market, own), book).await;
    let (market, (orders, (account, taken, loss))) = needed?;

    let time = account.time;
    let with_owner = |order: Order| {
        let placed = journal.dispatch_of_order(ledger, order.oid, order.cloid)?;
        Ok(OpenOrder { order, owner: placed.map_or(Caller::Terminal, |placed| placed.caller) })
    };
    Ok(Reading {
        ledger,
        own_ledger: tracker.ledger(),
        link,
        market,
        book: book.ok(),
        account,
        orders: orders.into_iter().map(with_owner).collect::<Result<_>>()?,
        pending,
        in_force: executor.policy()?,
        is_behind: loss.is_err() && tracker.lacks_own_fills(time)?,
        loss,
        loss_on_hashpower: OnceCell::new(),
        last_dispatch,
        taken,
        lane,
    })
}

/// The account, when it came, and [its loss](Reading::loss).
async fn read_account(
    executor: &Executor,
    tracker: HyperliquidTracker<'_>,
    lane: Lane,
) -> Result<(Account, Instant, std::result::Result<Usdc, String>)> {
    let mut readings = 0;
    loop {
        let before = tracker.snapshot()?.unwrap_or_default().time;
        let account = executor.node.in_lane(lane).hyperliquid_account(tracker.account).await?;
        let taken = Instant::now();
        readings += 1;
        let loss = match within_patience(lane, executor.track_hyperliquid(tracker, &account, lane)).await {
            Ok(snapshot) if account.time >= before && !tracker.lacks_own_fills(account.time)? => Ok(snapshot.loss),
            Ok(_) if readings < MAX_READINGS => {
                sleep(REREAD_PAUSE).await;
                continue;
            }
            Ok(_) => Err("Hyperliquid's answers are behind what it has already said of this account.".to_owned()),
            Err(why) => Err(why),
        };
        return Ok((account, taken, loss));
    }
}

/// For work that a way out can do without. The error says why it was not done.
async fn within_patience<T>(lane: Lane, work: impl Future<Output = Result<T>>) -> std::result::Result<T, String> {
    let outcome = match lane {
        Lane::Exit => timeout(EXIT_PATIENCE, work).await.map_err(|_| "Hyperliquid is slow to answer.".to_owned())?,
        Lane::Ordinary => work.await,
    };
    outcome.map_err(|error| error.cause())
}
