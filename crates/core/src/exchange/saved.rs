//! An exchange as it is stored. Books and order totals are left out, since the orders give them.

use alloy_primitives::{Address, I256};
use serde::{Deserialize, Serialize};

use super::{Exchange, Vault};
use crate::compact::sort_by_key;
use crate::{
    Account, Book, Caps, Contracts, Expiry, Fees, Funding, Margins, MarkRange, Market, Oracle, Order, Overflow,
    Position, Price, Rules, Schedule, Shocks, Timestamp, Usdc,
};

#[derive(Serialize, Deserialize)]
pub(super) struct Saved {
    contracts: Contracts,
    now: Timestamp,
    rules: Rules,
    caps: Caps,
    round: (i128, Timestamp),
    marks: Vec<(Market, MarkRange)>,
    shocks: Shocks,
    funding: Funding,
    schedule: SavedSchedule,
    vault: Vault,
    settlement_prices: Vec<(Expiry, Price)>,
    /// Each venue's fees, and how many orders it has created.
    perps: (Fees, u64),
    futures: (Fees, u64),
    books: Vec<Market>,
    accounts: Vec<SavedAccount>,
}

#[derive(Serialize, Deserialize)]
enum SavedSchedule {
    Grid(Expiry, u8),
    Listed(Vec<Expiry>),
}

#[derive(Serialize, Deserialize)]
struct SavedAccount {
    wallet: Address,
    balance: Usdc,
    debt: Usdc,
    pending_drift: Usdc,
    unmodelled_margin: Margins,
    funding_snapshot: I256,
    funding_carried: Usdc,
    active_expiries: Vec<Expiry>,
    positions: Vec<(Market, Position)>,
    orders: Vec<Order>,
}

impl From<Exchange> for Saved {
    fn from(exchange: Exchange) -> Self {
        let account = |(wallet, account): (Address, &Account)| SavedAccount {
            wallet,
            balance: account.balance,
            debt: account.debt,
            pending_drift: account.pending_drift,
            unmodelled_margin: account.unmodelled_margin,
            funding_snapshot: account.funding_snapshot,
            funding_carried: account.funding_carried,
            active_expiries: account.active_expiries.clone(),
            positions: account.positions().collect(),
            orders: exchange.orders_of(wallet).copied().collect(),
        };
        Self {
            accounts: exchange.accounts().map(account).collect(),
            contracts: exchange.contracts,
            now: exchange.now,
            rules: exchange.rules,
            caps: exchange.caps,
            round: (exchange.oracle.answer, exchange.oracle.updated_at),
            marks: exchange.oracle.marks.into_iter().collect(),
            shocks: exchange.shocks,
            funding: exchange.funding,
            schedule: match exchange.schedule {
                Schedule::Grid { first, count } => SavedSchedule::Grid(first, count),
                Schedule::Listed(dates) => SavedSchedule::Listed(dates.to_vec()),
            },
            vault: exchange.vault,
            settlement_prices: exchange.settlement_prices.into_iter().collect(),
            perps: (exchange.perps.fees, exchange.perps.orders_created),
            futures: (exchange.futures.fees, exchange.futures.orders_created),
            books: exchange.books.into_keys().collect(),
        }
    }
}

impl TryFrom<Saved> for Exchange {
    type Error = Overflow;

    fn try_from(saved: Saved) -> Result<Self, Overflow> {
        let (answer, updated_at) = saved.round;
        let mut exchange = Self {
            contracts: saved.contracts,
            now: saved.now,
            rules: saved.rules,
            caps: saved.caps,
            oracle: Oracle { answer, updated_at, marks: saved.marks.into_iter().collect() },
            shocks: saved.shocks,
            funding: saved.funding,
            schedule: match saved.schedule {
                SavedSchedule::Grid(first, count) => Schedule::Grid { first, count },
                SavedSchedule::Listed(dates) => Schedule::Listed(dates.into()),
            },
            vault: saved.vault,
            settlement_prices: saved.settlement_prices.into_iter().collect(),
            perps: Default::default(),
            futures: Default::default(),
            books: saved.books.into_iter().map(|market| (market, Book::default())).collect(),
            accounts: Default::default(),
        };
        (exchange.perps.fees, exchange.perps.orders_created) = saved.perps;
        (exchange.futures.fees, exchange.futures.orders_created) = saved.futures;
        let mut orders = Vec::new();
        for saved in saved.accounts {
            let account = exchange.account_mut(saved.wallet);
            *account = Account {
                balance: saved.balance,
                debt: saved.debt,
                pending_drift: saved.pending_drift,
                unmodelled_margin: saved.unmodelled_margin,
                funding_snapshot: saved.funding_snapshot,
                funding_carried: saved.funding_carried,
                active_expiries: saved.active_expiries,
                holdings: Default::default(),
            };
            saved.positions.into_iter().for_each(|(market, position)| account.set_position(market, position));
            saved.orders.iter().try_for_each(|order| account.push_order(order))?;
            orders.extend(saved.orders);
        }
        // Ids rise with time, so this is each level's queue.
        sort_by_key(&mut orders, |order| order.id);
        for order in orders {
            exchange.books.entry(order.market).or_default().push(&order)?;
            exchange.venue_mut(order.market.venue()).orders.insert(order.id, order);
        }
        Ok(exchange)
    }
}
