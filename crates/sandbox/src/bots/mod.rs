//! The sandbox's own accounts: makers, takers and a keeper. They send ordinary transactions.

mod deep_maker;
mod flow;
mod keeper;
mod moving;
mod opening;
mod quoting;
mod seed;
mod still;
mod thin_maker;
mod thinning;

use std::collections::BTreeSet;

use alloy_primitives::Address;
use hashpower_core::abi::{IFeed, IToken, IVault};
use hashpower_core::{
    Action, BACKSTOP, Exchange, Intent, Market, Price, Quantity, TimeInForce, Timestamp, Usdc, Venue,
};

pub(crate) use keeper::Keeper;
pub(crate) use quoting::{Quote, quote};
pub(crate) use thinning::thin;

use crate::chain::Chain;
use crate::clock::HOUR;
use crate::contracts::{CONTRACTS, HASHPRICE_USD_FEED};
use crate::{DEMO_WALLET, Error};

/// Enough accounts to fill both sides of a book to its cap, with several orders a level.
const MAKERS: [Address; 12] = accounts(0x3a);
/// It takes all the orders while they fit one account, as the thin market's do.
const FIRST_MAKER: Address = MAKERS[0];
pub(crate) const TAKERS: [Address; 8] = accounts(0x7a);
pub(crate) const KEEPER: Address = Address::repeat_byte(0x5e);
/// $100 billion, so that no price shock puts a bot short of margin.
const CAPITAL: Usdc = Usdc::new(100_000_000_000_000_000);
const DEMO_FUNDS: Usdc = Usdc::new(25_000_000_000);
/// How long after an expiry the keeper leaves others to fix its settlement price.
const SETTLEMENT_GRACE_SECONDS: u64 = HOUR;

/// What a maker would show on one side of one book, best price first.
type Ladder = Box<dyn Iterator<Item = (Price, Quote)>>;

/// What the bots have been told to do differently.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Switches {
    pub feed_paused: bool,
    pub books_emptied: bool,
    /// Whether they liquidate while they play time that has passed.
    pub liquidates: bool,
}

/// Addresses of one repeated byte, but for a count in the last.
const fn accounts<const N: usize>(byte: u8) -> [Address; N] {
    let mut accounts = [Address::ZERO; N];
    let mut rest = accounts.as_mut_slice();
    let mut bytes = [byte; 20];
    bytes[19] = 0;
    while let [account, later @ ..] = rest {
        bytes[19] += 1;
        *account = Address::new(bytes);
        rest = later;
    }
    accounts
}

fn traders() -> impl Iterator<Item = Address> {
    MAKERS.into_iter().chain(TAKERS)
}

pub(crate) fn is_maker(account: Address) -> bool {
    MAKERS.contains(&account)
}

pub(crate) fn is_bot(account: Address) -> bool {
    traders().any(|trader| trader == account)
}

pub(crate) fn open_accounts(chain: &mut Chain) -> Result<(), Error> {
    traders().try_for_each(|trader| deposit(chain, trader, CAPITAL))
}

pub(crate) fn mint(chain: &mut Chain, to: Address, amount: Usdc) -> Result<(), Error> {
    chain.call(KEEPER, CONTRACTS.token, &IToken::mintCall { to, value: amount.uint() })
}

/// The keeper pays, so the recipient's nonce and allowance stay as they are.
pub(crate) fn deposit(chain: &mut Chain, recipient: Address, amount: Usdc) -> Result<(), Error> {
    mint(chain, KEEPER, amount)?;
    chain.act(KEEPER, &Action::Approve { amount })?;
    chain.call(KEEPER, CONTRACTS.vault, &IVault::depositForCall { recipient, amount: amount.uint() })
}

pub(crate) fn publish(chain: &mut Chain, answer: i128, updated_at: Timestamp) -> Result<(), Error> {
    let call = IFeed::setRoundCall { answer: Usdc::new(answer).int(), updatedAt: updated_at.uint() };
    chain.call(KEEPER, HASHPRICE_USD_FEED, &call)
}

fn fund_demo_wallet(chain: &mut Chain) -> Result<(), Error> {
    mint(chain, DEMO_WALLET, DEMO_FUNDS)?;
    deposit(chain, DEMO_WALLET, DEMO_FUNDS)
}

/// Trades up to `quantity` within 2% of the best price, if there is one.
fn take(chain: &mut Chain, taker: Address, market: Market, quantity: Quantity) -> Result<(), Error> {
    let side = quantity.side();
    let Some(best) = chain.exchange().book(market).best(side.opposite()) else { return Ok(()) };
    let price = best.slipped(side, 200)?;
    chain.act(taker, &Action::Place(Intent { market, price, quantity, time_in_force: TimeInForce::Ioc }))
}

/// Fixes the settlement prices that nobody else has, and then clears up after the bots.
fn settle_expiries(chain: &mut Chain) -> Result<(), Error> {
    let exchange = chain.exchange();
    let held = exchange.accounts().flat_map(|(_, account)| account.active_expiries().iter().copied());
    let overdue: BTreeSet<_> = held
        .filter(|expiry| exchange.now.get().saturating_sub(expiry.get()) >= SETTLEMENT_GRACE_SECONDS)
        .filter(|expiry| !exchange.settlement_prices.contains_key(expiry))
        .collect();
    for expiry in overdue {
        chain.try_act(KEEPER, &Action::RecordSettlementPrice { expiry });
    }
    clear_expired(chain)
}

/// Clears the bots' expired orders, and settles their positions wherever a price has been recorded.
pub(crate) fn clear_expired(chain: &mut Chain) -> Result<(), Error> {
    let exchange = chain.exchange();
    let mut ids = Vec::new();
    let mut positions = Vec::new();
    for trader in traders() {
        let account = exchange.account(trader);
        for (market, holding) in account.holdings() {
            let Some(expiry) = market.expiry().filter(|expiry| expiry.get() < exchange.now.get()) else { continue };
            ids.extend(account.order_ids(market));
            if !holding.position.quantity.is_zero() && exchange.settlement_price(market).is_some() {
                positions.push((trader, expiry));
            }
        }
    }
    if !ids.is_empty() {
        chain.act(KEEPER, &Action::RemoveOutdated { ids })?;
    }
    if !positions.is_empty() {
        chain.try_act(KEEPER, &Action::Settle { positions });
    }
    Ok(())
}

/// Liquidates every unhealthy account as a liquidator would: its orders, then as much of each position as it may.
pub(crate) fn liquidate(chain: &mut Chain) {
    let unhealthy = |exchange: &Exchange, user| exchange.is_healthy(user) == Ok(false);
    let exchange = chain.exchange().clone();
    let users = exchange.accounts().map(|(user, _)| user).filter(|user| *user != BACKSTOP && !is_bot(*user));
    for user in users.filter(|user| unhealthy(&exchange, *user)) {
        for venue in Venue::ALL {
            let orders = exchange.orders_of(user).filter(|order| order.market.venue() == venue);
            let ids = orders.map(|order| order.id).collect();
            chain.try_act(KEEPER, &Action::LiquidateOrders { venue, user, ids });
        }
        for (market, position) in exchange.account(user).positions() {
            let mut size = position.quantity.abs();
            while !size.is_zero() && unhealthy(chain.exchange(), user) {
                if !chain.try_act(KEEPER, &Action::LiquidatePosition { market, user, size }) {
                    size = Quantity::new(size.get() / 2);
                }
            }
        }
    }
}
