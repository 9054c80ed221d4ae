//! The vault, the margin engine and both venues as one value.

mod execution;
mod ledger;
mod liquidation;
mod matching;
mod movement;
mod orders;
mod risk;
mod saved;
mod settlement;
mod valuation;
mod work;

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use alloy_primitives::Address;
use imbl::OrdMap;

pub use execution::Execution;
pub use ledger::Vault;
pub use matching::Simulation;
pub use movement::Movement;
pub use risk::LiquidationPrices;
pub(crate) use work::gas_of_further_trade;

use crate::{
    Account, Book, Caps, Contracts, Expiry, Fees, Funding, Market, Oracle, Order, OrderId, Overflow, Position, Price,
    Quantity, Revert, Rules, Schedule, Shocks, Side, Timestamp, Usdc, Venue,
};

/// The exchange at one moment. A clone shares what neither copy changes, so trying an action on one is cheap.
#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(into = "saved::Saved", try_from = "saved::Saved")]
pub struct Exchange {
    /// The addresses. A venue's own is also the account that holds its fees.
    pub contracts: Contracts,
    /// The block's time.
    pub now: Timestamp,
    /// How this version of the contracts behaves.
    pub rules: Rules,
    /// How many orders and prices may rest.
    pub caps: Caps,
    /// The index and the marks.
    pub oracle: Oracle,
    /// The price moves that margin must withstand.
    pub shocks: Shocks,
    /// The perpetual's funding terms and index.
    pub funding: Funding,
    /// Which futures dates take orders.
    pub schedule: Schedule,
    /// The halt and the insurance fund's debt.
    pub vault: Vault,
    /// The recorded price of each matured date that has one.
    pub settlement_prices: OrdMap<Expiry, Price>,
    perps: VenueState,
    futures: VenueState,
    books: BTreeMap<Market, Book>,
    accounts: OrdMap<Address, Arc<Account>>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
struct VenueState {
    fees: Fees,
    orders: OrdMap<OrderId, Order>,
    orders_created: u64,
}

static NO_ACCOUNT: LazyLock<Account> = LazyLock::new(Account::default);
static NO_BOOK: LazyLock<Book> = LazyLock::new(Book::default);

impl Exchange {
    /// An empty exchange under the current rules, with no fees, shocks, funding, expiries or oracle answer.
    pub fn new(contracts: Contracts, now: Timestamp) -> Self {
        Self {
            contracts,
            now,
            rules: Rules::CURRENT,
            caps: Caps::default(),
            oracle: Oracle::default(),
            shocks: Shocks::default(),
            funding: Funding::default(),
            schedule: Schedule::Listed(Arc::default()),
            vault: Vault::default(),
            settlement_prices: OrdMap::new(),
            perps: VenueState::default(),
            futures: VenueState::default(),
            books: BTreeMap::new(),
            accounts: OrdMap::new(),
        }
    }

    /// A venue's trading and liquidation fees.
    pub fn fees(&self, venue: Venue) -> Fees {
        self.venue(venue).fees
    }

    /// As [`Self::fees`], to set them.
    pub fn fees_mut(&mut self, venue: Venue) -> &mut Fees {
        &mut self.venue_mut(venue).fees
    }

    /// The listed futures dates, earliest first.
    pub fn expiries(&self) -> Vec<Expiry> {
        self.schedule.window(self.now)
    }

    /// Every market that takes orders now: futures by date, then perps.
    pub fn open_markets(&self) -> Vec<Market> {
        let dates = self.expiries().into_iter().filter(|expiry| !expiry.has_passed(self.now));
        dates.map(Market::Futures).chain([Market::Perps]).collect()
    }

    /// A market's book, which is empty if nothing has rested there.
    pub fn book(&self, market: Market) -> &Book {
        self.books.get(&market).unwrap_or(&NO_BOOK)
    }

    /// A wallet's account, which is empty if the wallet is unknown.
    pub fn account(&self, wallet: Address) -> &Account {
        self.accounts.get(&wallet).map_or(&NO_ACCOUNT, |account| account)
    }

    /// As [`Self::account`], to load a balance or a debt read from elsewhere.
    pub fn account_mut(&mut self, wallet: Address) -> &mut Account {
        Arc::make_mut(self.accounts.entry(wallet).or_default())
    }

    /// Every vault account, with the insurance fund, the backstop and the fee pots.
    pub fn accounts(&self) -> impl Iterator<Item = (Address, &Account)> {
        self.accounts.iter().map(|(wallet, account)| (*wallet, &**account))
    }

    /// A resting order, or `None` once it is filled or cancelled.
    pub fn order(&self, venue: Venue, id: OrderId) -> Option<&Order> {
        self.venue(venue).orders.get(&id)
    }

    /// A wallet's resting orders in every market, expired ones included.
    pub fn orders_of(&self, wallet: Address) -> impl Iterator<Item = &Order> {
        let account = self.account(wallet);
        account.holdings().flat_map(move |(market, _)| {
            account.order_ids(market).iter().filter_map(move |id| self.order(market.venue(), *id))
        })
    }

    /// Puts an order read from elsewhere at the back of its level, unchecked. Its id must not rest already.
    pub fn load_order(&mut self, order: Order) -> Result<(), Overflow> {
        self.books.entry(order.market).or_default().push(&order)?;
        self.account_mut(order.owner).push_order(&order)?;
        self.venue_mut(order.market.venue()).orders.insert(order.id, order);
        Ok(())
    }

    /// Notes a level whose orders were not read. It counts toward the mid and the cap on levels, and fills nothing.
    pub fn load_price(&mut self, market: Market, side: Side, price: Price) {
        self.books.entry(market).or_default().add_price(side, price);
    }

    /// Sets a position read from elsewhere.
    pub fn load_position(&mut self, wallet: Address, market: Market, position: Position) {
        let index = self.funding.index;
        let account = self.account_mut(wallet);
        account.set_position(market, position);
        if market == Market::Perps {
            account.funding_snapshot = index;
        }
    }

    /// Makes the wallet owe `owed` in funding now. Load the oracle, the perps book and the position first, so that the
    /// part accrued since the last checkpoint still follows the mark.
    pub fn load_pending_funding(&mut self, wallet: Address, owed: Usdc) -> Result<(), Revert> {
        let missing = owed.checked_sub(self.pending_funding(wallet)?)?;
        let account = self.account_mut(wallet);
        account.funding_carried = account.funding_carried.checked_add(missing)?;
        Ok(())
    }

    /// Leaves `kept` of a resting order, or removes it if that is zero.
    fn resize_order(&mut self, order: &Order, kept: Quantity) -> Result<(), Overflow> {
        self.books.entry(order.market).or_default().resize(order, kept)?;
        self.account_mut(order.owner).resize_order(order, kept)?;
        let orders = &mut self.venue_mut(order.market.venue()).orders;
        if kept.is_zero() {
            orders.remove(&order.id);
        } else {
            orders.insert(order.id, Order { quantity: kept, ..*order });
        }
        Ok(())
    }

    /// The next id, passing over any that a loaded order has.
    fn take_order_id(&mut self, venue: Venue) -> Result<OrderId, Overflow> {
        let state = self.venue_mut(venue);
        loop {
            state.orders_created = state.orders_created.checked_add(1).ok_or(Overflow)?;
            let id = OrderId::numbered(state.orders_created);
            if !state.orders.contains_key(&id) {
                return Ok(id);
            }
        }
    }

    fn venue(&self, venue: Venue) -> &VenueState {
        match venue {
            Venue::Futures => &self.futures,
            Venue::Perps => &self.perps,
        }
    }

    fn venue_mut(&mut self, venue: Venue) -> &mut VenueState {
        match venue {
            Venue::Futures => &mut self.futures,
            Venue::Perps => &mut self.perps,
        }
    }
}
