//! A small exchange, and seeded random histories on it.

use alloy_primitives::Address;
use hashpower_core::*;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

pub const START: u64 = 1_799_125_200;
pub const FRONT: Market = Market::Futures(Expiry::new(1_800_878_400));
pub const SECOND: Market = Market::Futures(Expiry::new(1_803_470_400));
pub const MARKETS: [Market; 3] = [Market::Perps, FRONT, SECOND];
pub const MAKER: Address = Address::repeat_byte(0x77);

pub fn trader(number: u8) -> Address {
    Address::with_last_byte(number + 1)
}

pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(37), failure_persistence: None, ..Config::default() }
}

/// Marked at 37.66, with shocks of 15% and 10% and no fees.
pub fn exchange() -> Exchange {
    let mut exchange = Exchange::new(Contracts::TESTNET, Timestamp::new(START));
    exchange.oracle = Oracle { answer: 3_766_413_350, updated_at: exchange.now, ..Oracle::default() };
    exchange.shocks = Shocks { initial: WAD * 15 / 100, maintenance: WAD / 10 };
    exchange.schedule = Schedule::Grid { first: FRONT.expiry().unwrap(), count: 3 };
    exchange.credit(INSURANCE_FUND, Usdc::new(1_000_000_000)).unwrap();
    exchange
}

pub fn intent(market: Market, price: u64, quantity: i128, time_in_force: TimeInForce) -> Intent {
    Intent { market, price: Price::new(price), quantity: Quantity::new(quantity), time_in_force }
}

pub fn gtc(market: Market, price: u64, quantity: i128) -> Action {
    Action::Place(intent(market, price, quantity, TimeInForce::Gtc))
}

#[derive(Debug, Clone)]
pub enum Step {
    Send(Address, Action),
    Wait { seconds: u64, index: Price },
}

impl Step {
    pub fn run(&self, exchange: &mut Exchange) -> Result<Vec<Event>, Revert> {
        match self {
            Self::Send(sender, action) => exchange.apply(*sender, action),
            Self::Wait { seconds, index } => {
                exchange.now = Timestamp::new(exchange.now.get() + seconds);
                *exchange = exchange.at_index(*index)?;
                Ok(Vec::new())
            }
        }
    }
}

pub fn any_intent() -> impl Strategy<Value = Intent> {
    (0..3_usize, 3_700..3_830_u64, -20_000_000..20_000_000_i128, 0..6_u8).prop_map(|(market, cents, size, code)| {
        let market = MARKETS[market];
        let quantity = size * market.venue().one_contract().get() / 1_000_000;
        intent(market, cents * 10_000, quantity, TimeInForce::from_code(code).unwrap_or_default())
    })
}

fn any_action() -> impl Strategy<Value = Action> {
    let venue = || prop::sample::select(Venue::ALL.to_vec());
    let id = || (1..25_u64).prop_map(OrderId::numbered);
    let user = || (0..4_u8).prop_map(trader);
    prop_oneof![
        14 => any_intent().prop_map(Action::Place),
        2 => (any_intent(), any_intent(), prop::collection::vec(id(), 0..2)).prop_map(|(first, second, cancels)| {
            let venue = first.market.venue();
            let intents = [first, second].into_iter().filter(|leg| leg.market.venue() == venue).collect();
            Action::Update { venue, cancels, reductions: Vec::new(), intents }
        }),
        1 => (venue(), id()).prop_map(|(venue, id)| Action::Cancel { venue, id }),
        1 => (venue(), id(), -9..9_i128)
            .prop_map(|(venue, id, size)| Action::Reduce { venue, reduction: Reduction { id, quantity: Quantity::new(size) } }),
        1 => (1..200_000_000_i128).prop_map(|amount| Action::Deposit { amount: Usdc::new(amount) }),
        1 => (1..200_000_000_i128).prop_map(|amount| Action::Withdraw { amount: Usdc::new(amount) }),
        1 => (venue(), user()).prop_map(|(venue, user)| {
            Action::LiquidateOrders { venue, user, ids: (1..60).map(OrderId::numbered).collect() }
        }),
        2 => (0..3_usize, user()).prop_map(|(market, user)| {
            Action::LiquidatePosition { market: MARKETS[market], user, size: Quantity::new(i128::MAX) }
        }),
        1 => user().prop_map(|user| Action::Settle { positions: vec![(user, FRONT.expiry().unwrap())] }),
    ]
}

pub fn any_history() -> impl Strategy<Value = Vec<Step>> {
    let step = prop_oneof![
        12 => (0..4_u8, any_action()).prop_map(|(sender, action)| Step::Send(trader(sender), action)),
        1 => (1..500_000_u64, 3_000..4_600_u64).prop_map(|(seconds, cents)| Step::Wait { seconds, index: Price::new(cents * 10_000) }),
    ];
    prop::collection::vec(step, 30..90)
}

/// With fees, funding and four traders holding $150 each.
pub fn funded_exchange() -> Exchange {
    let mut exchange = exchange();
    exchange.funding = Funding { max_rate_bps: 100, period: 86_400, updated_at: exchange.now, ..Funding::default() };
    for venue in Venue::ALL {
        *exchange.fees_mut(venue) =
            Fees { taker_bps: 7, maker_bps: -2, liquidation_bps: 50, liquidator_share_bps: 5_000 };
    }
    (0..4).for_each(|number| exchange.credit(trader(number), Usdc::new(150_000_000)).unwrap());
    exchange
}

pub fn after(history: &[Step]) -> Exchange {
    let mut exchange = funded_exchange();
    for step in history {
        // A refused step is part of the history too.
        step.run(&mut exchange).ok();
    }
    exchange
}
