//! From one block's answers to an exchange that the core can run, checked against the chain's own margins.

use std::collections::{BTreeMap, BTreeSet};

use alloy_primitives::{Address, B256};
use hashpower_core::{Exchange, Margins, Market, Order, OrderId, Overflow, Price, Quantity, Revert, Rules, Side, Usdc};

use super::reader::Reading;
use super::{NOBODY, Portfolio, UNKNOWN_MAKER};
use crate::read::book::{BookRead, Queues};
use crate::read::wallet::WalletRead;
use crate::read::{Conditions, Level};
use crate::{Context, ToolError, ToolResult};

/// Lets makers, whose accounts are not read, pay the fees that fund a taker's rebate.
const MAKER_FUNDS: Usdc = Usdc::new(10_i128.pow(24));

type OwnOrders = BTreeMap<(Market, Side, Price), Vec<Order>>;

pub(super) fn portfolio(cx: &Context, reading: Reading, queues: &Queues) -> ToolResult<Portfolio> {
    let Reading { conditions, mut exchange, wallet, holdings, books } = reading;
    let address = wallet.map_or(NOBODY, |wallet| wallet.address);
    exchange.vault.halted = conditions.halted;
    exchange.rules.oracle_max_age = max_age(&conditions);
    exchange.settlement_prices.extend(holdings.settlement_prices.clone());

    let mut own = OwnOrders::new();
    for &order in &holdings.orders {
        own.entry((order.market, order.quantity.side(), order.price)).or_default().push(order);
    }
    let mut loader = BookLoader { exchange: &mut exchange, queues, own, unknown_orders: 0, wallet: address };
    books.iter().try_for_each(|book| loader.load(book))?;
    loader.load_deeper_own_orders()?;

    for (&market, &position) in &holdings.positions {
        exchange.load_position(address, market, position);
    }
    let mut doubts = Vec::new();
    if (Rules { oracle_max_age: Rules::CURRENT.oracle_max_age, ..exchange.rules }) != Rules::CURRENT {
        doubts.push(
            "These contracts are older than the ones modelled, so margins after a change are estimates.".to_owned(),
        );
    }
    if let Some(wallet) = &wallet {
        let account = exchange.account_mut(address);
        (account.balance, account.debt, account.pending_drift) = (wallet.balance, wallet.debt, wallet.pending_drift);
        exchange.load_pending_funding(address, wallet.pending_funding)?;
        doubts.extend(reconcile(&mut exchange, wallet, &conditions)?);
    }
    conditions.warn(cx);
    Ok(Portfolio {
        head: conditions.head,
        conditions,
        exchange,
        wallet: address,
        funds: wallet.map(|wallet| wallet.funds).unwrap_or_default(),
        doubts,
        has_expired_orders: true,
        first_unread: books.iter().flat_map(BookRead::first_unread).collect(),
    })
}

/// The limit on the oracle's age, bent to agree with the engine's own verdict where it states none.
fn max_age(conditions: &Conditions) -> u64 {
    let (limit, age) = (conditions.max_age(), conditions.oracle_age().unwrap_or_default());
    match conditions.oracle_fault {
        None => limit.max(age),
        Some(Revert::OracleStale) => limit.min(age.saturating_sub(1)),
        Some(_) => limit,
    }
}

/// Makes the model's margins equal the chain's, and says so if that took more than the expected rules.
fn reconcile(exchange: &mut Exchange, wallet: &WalletRead, conditions: &Conditions) -> ToolResult<Option<String>> {
    let Some(chain) = wallet.margins else {
        let is_explained = conditions.oracle_fault.is_some();
        return Ok(
            (!is_explained).then(|| "A venue's oracle keeps the chain from stating this wallet's margins.".to_owned())
        );
    };
    let (expected, modelled) = (exchange.rules, exchange.margins(wallet.address)?);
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
        chain.initial.dollars(),
        modelled.initial.dollars()
    )))
}

struct BookLoader<'a> {
    exchange: &'a mut Exchange,
    queues: &'a Queues,
    wallet: Address,
    /// The wallet's orders that are not on a book yet.
    own: OwnOrders,
    unknown_orders: u64,
}

impl BookLoader<'_> {
    fn load(&mut self, book: &BookRead) -> ToolResult<()> {
        for ((side, read), reached) in Side::BOTH.into_iter().zip(&book.sides).zip(book.reached) {
            for level in read.levels.iter().take(reached) {
                self.load_level(book.market, side, level)?;
            }
            for price in read.prices.iter().skip(reached) {
                self.exchange.load_price(book.market, side, *price);
            }
        }
        Ok(())
    }

    fn load_level(&mut self, market: Market, side: Side, level: &Level) -> ToolResult<()> {
        let own = self.own.remove(&(market, side, level.price)).unwrap_or_default();
        let queue = self.queues.at(market, side, level.price);
        if self.is_verified(queue, &own, level) {
            return queue.iter().try_for_each(|order| self.load_order(*order));
        }
        let others = level.size.checked_sub(total(&own)?)?;
        if others < Quantity::ZERO {
            return Err(ToolError::bad_rpc_reply("a level is smaller than the wallet's own orders in it"));
        }
        if !others.is_zero() {
            self.unknown_orders += 1;
            let id = OrderId(B256::repeat_byte(0xff) ^ OrderId::numbered(self.unknown_orders).0);
            self.load_order(Order { id, owner: UNKNOWN_MAKER, market, price: level.price, quantity: others.on(side) })?;
        }
        own.into_iter().try_for_each(|order| self.load_order(order))
    }

    /// Whether the subgraph's queue adds up to the chain's level, and has the wallet's orders as the chain has them.
    fn is_verified(&self, queue: &[Order], own: &[Order], level: &Level) -> bool {
        let ids: BTreeSet<OrderId> = queue.iter().map(|order| order.id).collect();
        let is_new =
            |order: &Order| !order.quantity.is_zero() && self.exchange.order(order.market.venue(), order.id).is_none();
        total(queue) == Ok(level.size)
            && ids.len() == queue.len()
            && queue.iter().all(is_new)
            && queue.iter().filter(|order| order.owner == self.wallet).eq(own)
    }

    fn load_deeper_own_orders(mut self) -> ToolResult<()> {
        std::mem::take(&mut self.own).into_values().flatten().try_for_each(|order| self.load_order(order))
    }

    fn load_order(&mut self, order: Order) -> ToolResult<()> {
        if order.owner != self.wallet && self.exchange.fees(order.market.venue()).taker_bps < 0 {
            self.exchange.account_mut(order.owner).balance = MAKER_FUNDS;
        }
        Ok(self.exchange.load_order(order)?)
    }
}

fn total(orders: &[Order]) -> Result<Quantity, Overflow> {
    orders.iter().try_fold(Quantity::ZERO, |total, order| total.checked_add(order.quantity.abs()))
}
