use alloy_primitives::{I256, U256, hex};
use hashpower_core::decimal::{self, ParseError};
use hashpower_core::*;
use proptest::prelude::*;

use crate::world::{exchange, seeded};

#[test]
fn decimals_are_exact() {
    assert_eq!(decimal::format(3_766_413_350_u64, 8), "37.6641335");
    assert_eq!(decimal::format(-5, 6), "-0.000005");
    assert_eq!(decimal::format(1_200, 0), "1200");
    assert_eq!(decimal::parse("37.6800001", 6), Err(ParseError::TooPrecise(6)));
    for malformed in ["", ".", "1e3", "1,000", "--1", "1.2.3"] {
        assert_eq!(decimal::parse(malformed, 6), Err(ParseError::Malformed), "{malformed}");
    }
    assert_eq!((Usdc::new(-1_500_000).dollars(), Usdc::new(4_583).dollars()), ("-$1.50".into(), "$0.004583".into()));
}

#[test]
fn the_index_rounds_half_up_and_is_stale_only_past_the_limit() {
    let mut exchange = exchange();
    exchange.oracle.answer = 3_900_500_000;
    exchange.now = Timestamp::new(exchange.now.get() + 7_200);
    assert_eq!(exchange.index(), Ok(Price::new(39_010_000)));
    exchange.now = Timestamp::new(exchange.now.get() + 1);
    assert_eq!(exchange.index(), Err(Revert::OracleStale));
}

#[test]
fn reverts_have_the_contracts_selectors() {
    assert_eq!(Revert::decode(&hex!("d8f729f8")), Revert::InsufficientMarginBalance);
    assert_eq!(Revert::decode(&hex!("8ab91a41")), Revert::MarginBreach);
    assert_eq!(Revert::decode(&hex!("deadbeef")).name(), "UnknownError");
}

#[test]
fn an_overflow_surfaces_in_the_result() {
    assert_eq!((Wide::of(I256::MAX) + 1 - 1).full(), Err(Overflow));
    assert_eq!((Wide::of(1) / 0).get::<i128>(), Err(Overflow));
    assert_eq!(Wide::of(U256::MAX).full(), Err(Overflow));
}

proptest! {
    #![proptest_config(seeded(256))]

    #[test]
    fn decimals_read_back(value: i128, decimals in 0..19_u8) {
        prop_assert_eq!(decimal::parse(&decimal::format(value, decimals), decimals), Ok(value));
    }

    #[test]
    fn products_beyond_128_bits_are_exact(left: i128, right in 1..i128::MAX) {
        prop_assert_eq!((Wide::of(left) * right / right).get(), Ok(left));
        prop_assert_eq!((Wide::of(right) * right).sqrt_ceil().get(), Ok(right));
        prop_assert_eq!(((Wide::of(right) * right + 1).sqrt_ceil() - 1).get(), Ok(right));
    }

    #[test]
    fn a_slipped_price_is_the_last_tick_inside_the_bound(mid in 1_000_000..1_000_000_000_u64, bps in 0..5_000_u32) {
        let (mid_wide, offset) = (u128::from(mid) * 10_000, u128::from(mid) * u128::from(bps));
        let limit = |side| u128::from(Price::new(mid).slipped(side, bps).unwrap().get()) * 10_000;
        prop_assert!(limit(Side::Buy) <= mid_wide + offset && limit(Side::Buy) + 100_000_000 > mid_wide + offset);
        prop_assert!(limit(Side::Sell) >= mid_wide - offset && limit(Side::Sell) - 100_000_000 < mid_wide - offset);
    }
}
