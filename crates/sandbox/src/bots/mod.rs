//! The sandbox's own accounts: makers, takers and a keeper. They send ordinary transactions.

mod keeper;
mod ladder;
mod quoting;
mod seed;
mod thinning;

use alloy_primitives::Address;
use hashpower_core::abi::{IFeed, IToken, IVault};
use hashpower_core::{Action, BACKSTOP, Exchange, Intent, Market, Quantity, TimeInForce, Timestamp, Usdc, Venue};

pub(crate) use keeper::Keeper;
pub(crate) use quoting::{Quote, Quotes, quote};
pub(crate) use seed::Seed;
pub(crate) use thinning::thin;

use crate::Error;
use crate::chain::Chain;
use crate::contracts::{CONTRACTS, HASHPRICE_USD_FEED};

/// Enough accounts to fill both sides of a book to its cap, with several orders a level.
const MAKERS: [Address; 12] = accounts(0x3a);
pub(crate) const TAKERS: [Address; 8] = accounts(0x7a);
pub(crate) const KEEPER: Address = Address::repeat_byte(0x5e);
/// $100 billion, so that no price shock puts the house short of margin.
const CAPITAL: Usdc = Usdc::new(100_000_000_000_000_000);

/// Addresses of one repeated byte, but for a count in the last.
const fn accounts<const N: usize>(byte: u8) -> [Address; N] {
    let mut accounts = [Address::ZERO; N];
    let (mut rest, mut bytes) = (accounts.as_mut_slice(), [byte; 20]);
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

/// Sends the action only if it would succeed, and says whether it did. The house's upkeep runs before every request,
/// so a refusal must not be an error.
pub(crate) fn try_act(chain: &mut Chain, from: Address, action: &Action) -> Result<bool, Error> {
    let passes = chain.exchange().attempt(from, action).verdict.is_ok();
    passes.then(|| chain.act(from, action)).transpose()?;
    Ok(passes)
}

/// Trades up to `quantity` within 2% of the best price, if there is one.
fn take(chain: &mut Chain, taker: Address, market: Market, quantity: Quantity) -> Result<(), Error> {
    let side = quantity.side();
    let Some(best) = chain.exchange().book(market).best(side.opposite()) else { return Ok(()) };
    let price = best.slipped(side, 200)?;
    chain.act(taker, &Action::Place(Intent { market, price, quantity, time_in_force: TimeInForce::Ioc }))
}

/// Clears the house's expired orders, and settles its positions wherever a price has been recorded.
pub(crate) fn clear_expired(chain: &mut Chain) -> Result<(), Error> {
    let exchange = chain.exchange();
    let (mut ids, mut positions) = (Vec::new(), Vec::new());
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
        try_act(chain, KEEPER, &Action::Settle { positions })?;
    }
    Ok(())
}

/// Liquidates every unhealthy account as a liquidator would: its orders, then as much of each position as it may.
pub(crate) fn liquidate(chain: &mut Chain) -> Result<(), Error> {
    let unhealthy = |exchange: &Exchange, user| exchange.is_healthy(user) == Ok(false);
    let exchange = chain.exchange().clone();
    let users = exchange.accounts().map(|(user, _)| user).filter(|user| *user != BACKSTOP && !is_bot(*user));
    for user in users.filter(|user| unhealthy(&exchange, *user)) {
        for venue in Venue::ALL {
            let orders = exchange.orders_of(user).filter(|order| order.market.venue() == venue);
            let ids = orders.map(|order| order.id).collect();
            try_act(chain, KEEPER, &Action::LiquidateOrders { venue, user, ids })?;
        }
        for (market, position) in exchange.account(user).positions() {
            let mut size = position.quantity.abs();
            while !size.is_zero() && unhealthy(chain.exchange(), user) {
                if !try_act(chain, KEEPER, &Action::LiquidatePosition { market, user, size })? {
                    size = Quantity::new(size.get() / 2);
                }
            }
        }
    }
    Ok(())
}
