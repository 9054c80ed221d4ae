//! Plays the month before a moving market opens, so that it starts with a past.

use hashpower_core::{Action, DAY, Intent, Market, Quantity, TimeInForce, Timestamp, Venue};

use super::flow::DEFAULT_FLOW;
use super::moving::MovingMarket;
use super::quoting::{Quotes, quote};
use super::{FIRST_MAKER, Switches, TAKERS, fund_demo_wallet, publish, take};
use crate::chain::Chain;
use crate::{DEMO_WALLET, Error};

/// Buyers and sellers come only in this last part of it, which is enough for a tape.
const TRADING_DAYS: u64 = 10;
const DEMO_CONTRACTS: i128 = 10;

/// `opening_answer` is the hashprice that the market opens at, unless it is replayed.
pub(super) fn play_the_past(
    market: &mut MovingMarket,
    chain: &mut Chain,
    opens_at: Timestamp,
    opening_answer: i128,
) -> Result<(), Error> {
    let switches = Switches::default();
    let days_before = |days: u64| Timestamp::new(opens_at.get().saturating_sub(days * DAY));
    fund_demo_wallet(chain)?;
    market.play_until(chain, days_before(TRADING_DAYS), switches)?;
    market.flow = DEFAULT_FLOW;
    market.play_until(chain, days_before(2), switches)?;

    flatten_maker(chain)?;
    market.forget_quotes();
    market.tend(chain, switches)?;
    let front = chain.exchange().open_markets().first().copied().unwrap_or(Market::Perps);
    take(chain, DEMO_WALLET, Market::Perps, Quantity::new(DEMO_CONTRACTS * Venue::Perps.one_contract().get()))?;
    take(chain, DEMO_WALLET, front, Quantity::new(-DEMO_CONTRACTS))?;

    market.play_until(chain, opens_at, switches)?;
    chain.mine_empty(opens_at);
    market.tend(chain, Switches { books_emptied: true, ..switches })?;
    if market.replay.is_none() {
        publish(chain, opening_answer, opens_at)?;
    }
    flatten_maker(chain)?;
    market.begin_day(chain);
    market.forget_quotes();
    Ok(())
}

/// Hands the maker's positions to a taker, so that it has all its room.
fn flatten_maker(chain: &mut Chain) -> Result<(), Error> {
    quote(chain, &Quotes::new());
    let [taker, ..] = TAKERS;
    let price = chain.exchange().index()?;
    for market in chain.exchange().open_markets() {
        let held = chain.exchange().account(FIRST_MAKER).position(market).quantity;
        let order = |quantity| Action::Place(Intent { market, price, quantity, time_in_force: TimeInForce::Gtc });
        if !held.is_zero() {
            chain.act(FIRST_MAKER, &order(held.negated()))?;
            chain.act(taker, &order(held))?;
        }
    }
    Ok(())
}
