//! A batch of futures under one net price.

use hashpower_core::plan::{NetPriceError, meet_net_price, net_price};
use hashpower_core::*;
use proptest::prelude::*;

use crate::world::*;

/// The front is offered at 37.00 and 37.10, and the second is bid at 37.50 and 37.30, five contracts at each.
fn books() -> Exchange {
    let mut exchange = exchange();
    exchange.credit(MAKER, Usdc::new(1_000_000_000_000)).unwrap();
    exchange.credit(trader(0), Usdc::new(1_000_000_000)).unwrap();
    for (market, price, size) in
        [(FRONT, 37_000_000, -5), (FRONT, 37_100_000, -5), (SECOND, 37_500_000, 5), (SECOND, 37_300_000, 5)]
    {
        exchange.apply(MAKER, &gtc(market, price, size)).unwrap();
    }
    exchange
}

fn roll(bought: i128, sold: i128) -> [Intent; 2] {
    [intent(FRONT, 40_000_000, bought, TimeInForce::Ioc), intent(SECOND, 35_000_000, -sold, TimeInForce::Ioc)]
}

fn limits(legs: &[Intent], most: i128) -> Result<Vec<u64>, NetPriceError> {
    let legs = meet_net_price(&books(), trader(0), legs, Usdc::new(most))?;
    Ok(legs.iter().map(|leg| leg.price.get()).collect())
}

#[test]
fn a_net_price_is_for_each_contract_of_the_larger_side_and_rounds_against_the_trader() {
    let fok = |market, price, size| intent(market, price, size, TimeInForce::Fok);
    assert_eq!(net_price(&[fok(FRONT, 37_000_000, 10), fok(SECOND, 37_500_000, -10)]), Ok(Usdc::new(-500_000)));
    assert_eq!(net_price(&[fok(FRONT, 37_000_000, -1), fok(SECOND, 37_010_000, -2)]), Ok(Usdc::new(-37_006_666)));
    assert_eq!(net_price(&[fok(FRONT, 37_000_000, 1), fok(SECOND, 37_010_000, 2)]), Ok(Usdc::new(37_006_667)));
    assert_eq!(net_price(&[]), Err(Overflow));
}

#[test]
fn spare_room_is_shared_but_never_past_a_legs_own_limit_or_far_past_the_book() {
    assert_eq!(limits(&roll(5, 5), -500_000), Ok(vec![37_000_000, 37_500_000]));
    assert_eq!(limits(&roll(5, 5), -400_000), Ok(vec![37_050_000, 37_450_000]));
    assert_eq!(limits(&roll(5, 5), 9_000_000), Ok(vec![37_180_000, 37_320_000]));
    let [buy, sell] = roll(5, 5);
    assert_eq!(
        limits(&[Intent { price: Price::new(37_020_000), ..buy }, sell], -400_000),
        Ok(vec![37_020_000, 37_450_000])
    );
}

#[test]
fn each_refusal_gives_its_figure() {
    assert_eq!(limits(&roll(6, 6), -300_000), Err(NetPriceError::TooDear { least: Usdc::new(-200_000) }));
    let thin = |available| Err(NetPriceError::TooThin { market: FRONT, available: Quantity::new(available) });
    assert_eq!(limits(&roll(11, 5), 40_000_000), thin(10));
    // Two legs in one book cannot both count on the same orders.
    let [buy, _] = roll(6, 1);
    assert_eq!(limits(&[buy, buy], 40_000_000), thin(4));
    assert!(matches!(meet_net_price(&books(), MAKER, &roll(1, 1), Usdc::ZERO), Err(NetPriceError::OwnOrder(_))));
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn what_passes_fills_whole_within_the_net_price(bought in 1..=10_i128, sold in 1..=10_i128, spare in -20_000..900_000_i128) {
        let exchange = books();
        let Err(NetPriceError::TooDear { least }) = limits(&roll(bought, sold), -99_000_000) else { panic!() };
        let most = Usdc::new(least.get() + spare);
        let met = meet_net_price(&exchange, trader(0), &roll(bought, sold), most);
        prop_assert_eq!(met.is_ok(), spare >= 0);
        if let Ok(intents) = met {
            prop_assert!(net_price(&intents).unwrap() <= most);
            let run = exchange.attempt(trader(0), &Action::PlaceBatch { venue: Venue::Futures, intents });
            prop_assert_eq!(run.verdict, Ok(()));
            let held = [FRONT, SECOND].map(|market| run.after.account(trader(0)).position(market).quantity.get());
            prop_assert_eq!(held, [bought, -sold]);
        }
    }
}
