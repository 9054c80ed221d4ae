//! One reading of the account, lined up with the journal.

use std::sync::Arc;
use std::time::Duration;

use alloy_primitives::{Address, U256};
use futures_util::future::{join, try_join, try_join_all};
use hashpower_core::plan::Scope;
use hashpower_core::{Action, Exchange, Revert, Usdc, decimal};
use hashpower_mcp::read::chain::{Batch, PricesSlot, Quote};
use hashpower_mcp::read::portfolio::{self, Limit, Markets, Portfolio, Sweep};
use hashpower_mcp::tools::trading::preview::OrderArgs;
use hashpower_mcp::upstream::Sharing;
use hashpower_mcp::{Context, ToolError, ToolResult};

use super::Executor;
use crate::journal::{Ledger, Slot, Spend};
use crate::node::{Estimate, Node, Standing};
use crate::operation::Call;
use crate::sender::{GWEI, Sender};
use crate::tracking::{self, Sight, audit_transfers, audit_triggers, chain_time};

const MAX_READINGS: u32 = 20;
const LAG_PAUSE: Duration = Duration::from_millis(50);
const BACKGROUND_PAUSE: Duration = Duration::from_secs(2);
/// Enough for a few dozen transactions on Base.
const LOW_GAS_WEI: u128 = 200_000 * GWEI;

/// How much of the books a plan needs.
#[derive(Debug, Clone)]
pub enum Books {
    None,
    Closing(Scope),
    Orders(Vec<Sweep>),
}

impl Books {
    pub fn crossed_by(actions: &[Action]) -> Self {
        Self::Orders(actions.iter().flat_map(Action::intents).map(Sweep::of).collect())
    }

    /// Each level's queue comes from a subgraph, which no signature should wait for, so it is left out.
    fn sweeps(&self) -> Vec<Sweep> {
        let without_queue = |sweep: &Sweep| match sweep.markets {
            Markets::One(market, side) => Sweep { markets: Markets::Open(Scope::Market(market), side), ..*sweep },
            _ => *sweep,
        };
        match self {
            Self::None => Vec::new(),
            Self::Closing(scope) => {
                vec![Sweep { markets: Markets::Held(*scope), limit: Limit::Slippage(9_999), size: None }]
            }
            Self::Orders(sweeps) => sweeps.iter().map(without_queue).collect(),
        }
    }
}

/// The transaction that a plan will probably begin with. A wrong guess costs a round, and nothing else.
#[derive(Debug, Clone)]
pub enum Likely {
    Unknown,
    Action(Action),
    /// Its price may have to come from the book.
    Order(Box<OrderArgs>),
}

impl From<Option<Action>> for Likely {
    fn from(action: Option<Action>) -> Self {
        action.map_or(Self::Unknown, Self::Action)
    }
}

impl Likely {
    async fn action(&self, cx: &Context) -> Option<Action> {
        let order = match self {
            Self::Unknown => return None,
            Self::Action(action) => return Some(action.clone()),
            Self::Order(order) => order,
        };
        let mut quote = Quote { bid: None, ask: None };
        if let Some(market) = order.derives_price_from() {
            let mut batch = Batch::default();
            let prices = PricesSlot::plan(cx, &mut batch, market, 1);
            quote = prices.quote(&batch.send(cx, None, Sharing::Fresh).await.ok()?).ok()?;
        }
        order.resolve(quote).ok().map(|proposal| proposal.action)
    }
}

/// It holds every own transaction that the journal knows to be mined.
#[derive(Debug)]
pub struct View {
    pub ledger: Ledger,
    pub portfolio: Portfolio,
    /// Signed, and not known to be in this reading.
    pub pending: Vec<Slot>,
    pub(super) unstored: Vec<Spend>,
    standing: Option<Standing>,
    estimate: Option<(Call, Result<Estimate, Revert>)>,
}

impl View {
    pub fn exchange(&self) -> &Exchange {
        &self.portfolio.exchange
    }

    pub fn wallet(&self) -> Address {
        self.portfolio.wallet
    }

    pub fn wallet_usdc(&self) -> Usdc {
        self.portfolio.funds.usdc
    }

    pub fn block(&self) -> u64 {
        self.portfolio.head.number
    }

    pub fn time(&self) -> i64 {
        chain_time(self.exchange())
    }

    pub fn low_gas_warning(&self) -> Option<String> {
        let eth = self.portfolio.funds.eth;
        (eth < U256::from(LOW_GAS_WEI)).then(|| {
            let held = decimal::format(eth, 18);
            format!("Gas is low: {} holds {held} ETH, and without ETH it cannot even cancel.", self.wallet())
        })
    }

    pub(super) fn in_flight(&self, sender: &Sender) -> ToolResult<Vec<Action>> {
        let calls = self.pending.iter().map(Slot::call).collect::<ToolResult<Vec<_>>>()?;
        Ok(calls.iter().filter_map(|call| Action::decode(&sender.contracts, call.to, &call.data)).collect())
    }

    /// The wallet's standing and the chain's verdict on `call`, asked for now unless they came with this reading.
    pub(super) async fn quote(&self, node: &Node, call: &Call) -> ToolResult<(Standing, Result<Estimate, Revert>)> {
        let standing = async {
            let Some(standing) = self.standing else { return node.standing().await };
            Ok(standing)
        };
        let estimate = async {
            let Some((_, estimate)) = self.estimate.clone().filter(|(asked, _)| asked == call) else {
                return node.estimate(call).await;
            };
            Ok(estimate)
        };
        try_join(standing, estimate).await
    }
}

impl Executor {
    pub async fn view(&self, cx: &Context, books: &Books) -> ToolResult<View> {
        self.view_to_sign(cx, books, &Likely::Unknown).await
    }

    /// Reads all that signing needs at once, with the chain's verdict on the `likely` transaction beside it.
    pub(super) async fn view_to_sign(&self, cx: &Context, books: &Books, likely: &Likely) -> ToolResult<View> {
        let (sender, journal) = (&self.sender, self.journal());
        let request = self.portfolio_request(books)?;
        for reading in 0..MAX_READINGS {
            // What cannot be settled stays pending, and must not stand in the way of a cancel.
            let _ = self.settle_pending().await;
            let cx = cx.renewed();
            let estimate = async {
                let call = Call::of(&likely.action(&cx).await?, &sender.contracts);
                sender.node.estimate(&call).await.ok().map(|estimate| (call, estimate))
            };
            let reads = try_join(request.load(&cx), try_join(sender.ledger(), sender.node.standing()));
            let (reads, estimate) = join(reads, estimate).await;
            let (portfolio, (ledger, standing)) = reads?;
            let block = portfolio.head.number;
            if sender.detect_reorg(ledger, &standing).await.unwrap_or(false) {
                continue;
            }
            if let Some(view) = self.line_up(ledger, portfolio).await? {
                return Ok(View { standing: Some(standing), estimate, ..view });
            }
            let ahead = journal.slots_mined(ledger, block, i64::MAX.unsigned_abs())?;
            try_join_all(ahead.iter().rev().take(8).map(|slot| sender.recheck(slot, &standing))).await?;
            tokio::time::sleep(LAG_PAUSE * reading).await;
        }
        let cause = "The node is behind the block of this wallet's last transaction.";
        Err(ToolError::new(ToolError::RPC_UNAVAILABLE, cause, "Retry shortly with the same requestId.").retryable())
    }

    /// The watcher's reading: one request, while the chain goes on from `last_block` and nothing is pending.
    pub async fn glance(&self, last_block: Option<u64>) -> ToolResult<View> {
        if let Some((last_block, ledger)) = last_block.zip(self.journal().current_ledger()?) {
            let _ = self.settle_pending().await;
            let portfolio = self.portfolio_request(&Books::None)?.load(&self.context()).await?;
            if portfolio.head.number >= last_block
                && let Some(view) = self.line_up(ledger, portfolio).await?
            {
                return Ok(view);
            }
        }
        self.view(&self.context(), &Books::None).await
    }

    /// Warms the guesses that let the first order go out in one round, then sees to what any process leaves pending.
    pub async fn keep_settling(self: Arc<Self>) {
        let _ = (self.rules(), self.view(&self.context(), &Books::None).await);
        loop {
            tokio::time::sleep(BACKGROUND_PAUSE).await;
            let _ = self.settle_pending().await;
        }
    }

    pub async fn settle_pending(&self) -> ToolResult<()> {
        match self.journal().current_ledger()? {
            Some(ledger) if !self.journal().pending_slots(ledger)?.is_empty() => {
                self.sender.settle(ledger, self.rules()?.policy.gas_cap()).await
            }
            _ => Ok(()),
        }
    }

    /// It names the orders last seen, since the chain cannot list those left at an expired date.
    fn portfolio_request(&self, books: &Books) -> ToolResult<portfolio::Request> {
        let ledger = self.journal().current_ledger()?.unwrap_or(Ledger::HOME);
        let seen = self.journal().fact::<Sight>(ledger, "sight")?.into_iter().flat_map(|sight| sight.orders);
        let known_orders = seen.map(|order| (order.market, order.id)).collect();
        Ok(portfolio::Request { sweeps: books.sweeps(), known_orders, ..portfolio::Request::wallet(self.wallet()) })
    }

    /// `None` if the reading is older than a transaction that the journal knows to be mined.
    async fn line_up(&self, ledger: Ledger, portfolio: Portfolio) -> ToolResult<Option<View>> {
        let (journal, block) = (self.journal(), portfolio.head.number);
        let lined_up = journal.casually(|| {
            if journal.last_mined_block(ledger)? > block {
                return Ok(None);
            }
            let observation = tracking::observe(&self.sender, ledger, &portfolio.exchange, block)?;
            Ok(Some((observation, journal.pending_slots(ledger)?)))
        })?;
        let Some((observation, pending)) = lined_up else { return Ok(None) };
        let (sender, reading) = (&self.sender, (portfolio.exchange.account(self.wallet()), block));
        let transfers = observation.unexplained_since.map(|since| audit_transfers(sender, ledger, since, block));
        let triggers = observation.unseen_since.map(|since| audit_triggers(sender, ledger, since, reading));
        try_join(try_join_all(transfers), try_join_all(triggers)).await?;
        Ok(Some(View { ledger, portfolio, pending, unstored: observation.unstored, standing: None, estimate: None }))
    }
}
