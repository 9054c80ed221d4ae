//! Whatever the market does, a worked leg keeps to its size, its price and its bounds.

use alloy_primitives::Address;
use hashpower_core::work::{self, Bounds, Leg, Move};
use hashpower_core::*;

const WORKER: Address = Address::repeat_byte(1);
const CROWD: Address = Address::repeat_byte(2);
const STARTS: Timestamp = Timestamp::new(1_800_000_000);
const STEPS: u64 = 60;

fn cents(count: u64) -> Price {
    Price::new(count * Price::TICK.get())
}

fn place(exchange: &mut Exchange, trader: Address, price: Price, quantity: Quantity, time_in_force: TimeInForce) {
    let _ = exchange.apply(trader, &Action::Place(Intent { market: Market::Perps, price, quantity, time_in_force }));
}

#[test]
fn a_leg_keeps_to_its_envelope_even_if_its_order_fills_as_it_is_replaced() {
    let mut finished = 0;
    for seed in 0..150 {
        let mut random = fastrand::Rng::with_seed(seed);
        let side = if random.bool() { Side::Buy } else { Side::Sell };
        let mut exchange = Exchange::new(Contracts::TESTNET, STARTS);
        exchange.shocks = Shocks { initial: WAD * 15 / 100, maintenance: WAD / 10 };
        for trader in [WORKER, CROWD] {
            exchange.apply(trader, &Action::Deposit { amount: Usdc::new(1_000_000_000_000) }).unwrap();
        }
        let mut mark = 4_000;
        let size = Quantity::new(random.i128(1_000_000..60_000_000));
        let worst = cents(mark).slipped(side, random.u32(..400)).unwrap();
        let most = Usdc::new(random.i128(100_000_000..2_000_000_000));
        let mut leg = Leg {
            market: Market::Perps,
            size: size.on(side),
            filled: Quantity::ZERO,
            display: work::usual_display(size, Venue::Perps),
            starts: STARTS,
            ends: Timestamp::new(STARTS.get() + STEPS * 600),
            last_sent: None,
            bounds: Bounds { worst, least: Usdc::new(5_000_000), most },
        };
        let own = |exchange: &Exchange| -> Vec<Order> {
            exchange.orders_of(WORKER).filter(|order| order.quantity.side() == side).copied().collect()
        };
        for step in 0..STEPS {
            mark = (mark + random.u64(..=30)).saturating_sub(15);
            exchange.now = Timestamp::new(STARTS.get() + step * 600);
            exchange.oracle =
                Oracle { answer: Oracle::answer_for(cents(mark)), updated_at: exchange.now, ..Oracle::default() };
            let offer = Quantity::new(random.i128(1..4_000_000)).on(side.opposite());
            place(&mut exchange, CROWD, cents(mark + random.u64(..120) - 60), offer, TimeInForce::Gtc);
            if seed % 4 == 0 && step == 0 {
                // Another order of the wallet, which nobody else takes.
                let price = cents(mark).slipped(side, 100).unwrap();
                place(&mut exchange, WORKER, price, Quantity::new(1).on(side.opposite()), TimeInForce::Gtc);
            }
            for sent in 0.. {
                assert!(sent < 80, "seed {seed} never waits");
                leg.filled = exchange.account(WORKER).position(Market::Perps).quantity.abs();
                let resting = own(&exchange);
                let action = match work::next(&exchange, WORKER, &leg, &resting).unwrap() {
                    Move::Send(action) => action,
                    Move::Wait(_) => break,
                    Move::Done => {
                        assert!(Venue::Perps.value(cents(3_000), leg.left().unwrap()).unwrap() < leg.bounds.least);
                        finished += u32::from(step == STEPS - 1);
                        break;
                    }
                };
                for intent in action.intents() {
                    let notional = Venue::Perps.value(intent.price, intent.quantity.abs()).unwrap();
                    assert!(side.accepts(worst, intent.price) && intent.price.is_valid(), "seed {seed}: {action}");
                    assert!((leg.bounds.least..=most).contains(&notional), "seed {seed}: {action}");
                    assert!(!exchange.orders_of(WORKER).any(|order| plan::crosses(intent, *order)), "seed {seed}");
                }
                if let Some(order) = resting.first().filter(|_| random.u8(..4) == 0) {
                    let nearly_all = order.quantity.abs().checked_sub(Quantity::new(1)).unwrap();
                    place(&mut exchange, CROWD, order.price, nearly_all.on(side.opposite()), TimeInForce::Ioc);
                }
                let _ = exchange.apply(WORKER, &action);
                leg.last_sent = Some(exchange.now);
                let held = exchange.account(WORKER).position(Market::Perps).quantity.abs().get();
                let shown: i128 = own(&exchange).iter().map(|order| order.quantity.abs().get()).sum();
                assert!(held + shown <= size.get(), "seed {seed}: {held} and {shown} of {size}");
            }
        }
    }
    assert!(finished > 75, "only {finished} finished");
}
