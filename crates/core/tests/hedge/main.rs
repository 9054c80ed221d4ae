//! The hedge planner, on exchanges built in memory.

#![cfg(test)]

mod bitcoin;
mod bitcoin_leg;
mod carried;
mod halving;
mod history;
mod keeping;
mod liquidations;
mod planning;
mod reference;
mod reserve;
mod rolls;
mod sites;
mod text;

use alloy_primitives::Address;
use hashpower_core::hedge::{HashDays, Period, Plan, Ratio, Request, Site, Target, plan};
use hashpower_core::*;

const DAY: u64 = 86_400;
const NOW: Timestamp = Timestamp::new(20_000 * DAY);
const MINER: Address = Address::repeat_byte(1);
const MAKER: Address = Address::repeat_byte(2);

fn usd(text: &str) -> Usdc {
    Usdc::new(decimal::parse(text, 6).unwrap())
}

fn price(text: &str) -> Price {
    Price::try_from(usd(text).get()).unwrap()
}

fn hash_days(text: &str) -> HashDays {
    HashDays::new(usd(text).get())
}

/// Expiries fall 15, 45 and 75 days from now, so each is the middle of 30 days of production.
fn month(number: u64) -> Market {
    Market::Futures(Expiry::new(NOW.get() + (15 + 30 * number) * DAY))
}

/// Three empty books at an index of $40, with shocks of 15% and 10% and no fees.
fn empty_exchange() -> Exchange {
    let mut exchange = Exchange::new(Contracts::TESTNET, NOW);
    exchange.schedule = Schedule::Grid { first: month(0).expiry().unwrap(), count: 3 };
    exchange.shocks = Shocks { initial: WAD * 15 / 100, maintenance: WAD / 10 };
    for wallet in [MAKER, MINER, INSURANCE_FUND] {
        exchange.credit(wallet, usd("100000000")).unwrap();
    }
    exchange.at_index(price("40")).unwrap()
}

/// Every book is bid at $40 and offered at $40.02, for `contracts`.
fn quoted_exchange(contracts: i128) -> Exchange {
    let mut exchange = empty_exchange();
    for market in exchange.open_markets() {
        place(&mut exchange, MAKER, market, "40", contracts);
        place(&mut exchange, MAKER, market, "40.02", -contracts);
    }
    exchange
}

fn place(exchange: &mut Exchange, wallet: Address, market: Market, at: &str, contracts: i128) {
    let quantity = Quantity::new(contracts * market.venue().one_contract().get());
    let order = Intent { market, price: price(at), quantity, time_in_force: TimeInForce::Gtc };
    exchange.apply(wallet, &Action::Place(order)).unwrap();
}

fn request(hashrate: &str, days: u16) -> Request {
    let fleet = Site::new(hashrate.parse().unwrap()).into();
    Request { rise: Some(Ratio::percent(50)), ..Request::new(fleet, Period { start: NOW, days }) }
}

fn planned(exchange: &Exchange, request: &Request) -> Plan {
    plan(exchange, MINER, request).unwrap()
}

fn sales(plan: &Plan) -> Vec<(Market, i128)> {
    plan.legs.iter().map(|leg| (leg.order.market, leg.contracts)).collect()
}

fn send(exchange: &mut Exchange, plan: &Plan) -> Result<(), Revert> {
    if let Some(roll) = plan.roll.as_ref().filter(|roll| roll.contracts > 0) {
        exchange.apply(MINER, &roll.action())?;
    }
    plan.legs.iter().try_for_each(|leg| exchange.apply(MINER, &Action::Place(leg.order)).map(drop))
}
