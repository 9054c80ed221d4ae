//! Ticks, lots, the book, fees, funding and margin.

use hashpower_core::{Side, Usdc};
use hashpower_hyperliquid::*;
use proptest::prelude::*;

use crate::{of, seeded, usd};

/// The rule as the venue words it, applied to the text.
fn is_valid_as_text(price: CoinPrice, size_decimals: u8) -> bool {
    let text = price.to_string();
    let Some((whole, fraction)) = text.split_once('.') else { return price > CoinPrice::ZERO };
    let figures = format!("{whole}{fraction}").trim_start_matches('0').len();
    figures <= 5 && fraction.len() <= usize::from(6 - size_decimals)
}

/// From "Tick and lot size" in the venue's documentation.
#[test]
fn the_documented_prices_and_sizes_are_judged_as_documented() {
    for (decimals, price, is_valid) in [
        (5, "123456", true),
        (5, "12345.6", false),
        (0, "1234.5", true),
        (0, "1234.56", false),
        (0, "0.001234", true),
        (1, "0.01234", true),
        (1, "0.012345", false),
        (5, "0", false),
        (5, "-100", false),
    ] {
        assert_eq!(Grid::new(decimals).unwrap().is_price(of(price)), is_valid, "{price}");
    }
    assert!("0.0012345".parse::<CoinPrice>().is_err());
    let grid = Grid::new(3).unwrap();
    assert!(grid.is_size(of("1.001")) && !grid.is_size(of("1.0001")));
    assert_eq!(grid.size_toward_zero(of("-1.0019")), of("-1.001"));
    assert_eq!(Grid::new(7), None);
}

#[test]
fn slippage_rounds_towards_the_price() {
    assert_eq!(Grid::BITCOIN.slipped(of("90001"), Side::Buy, 10), Ok(of("90091")));
    assert_eq!(Grid::BITCOIN.slipped(of("90001"), Side::Sell, 10), Ok(of("89911")));
}

#[test]
fn an_order_is_held_to_the_tick_the_lot_and_the_minimum() {
    let market = Market {
        asset: 0,
        grid: Grid::BITCOIN,
        tiers: MarginTiers::bitcoin(),
        mark: of("90000"),
        oracle: of("90000"),
        funding: Rate::ZERO,
        is_delisted: false,
    };
    let limit = OrderKind::Limit { tif: Tif::Gtc };
    let stop = |price| OrderKind::Trigger { is_market: true, trigger_px: of(price), tpsl: Tpsl::Sl };
    let check = |price, size, reduce_only, kind| {
        market.check(&OrderRequest {
            asset: 0,
            is_buy: true,
            price: of(price),
            size: of(size),
            reduce_only,
            kind,
            cloid: None,
        })
    };
    let off_tick = Err(OrderFault::Tick { price: of("90000.5"), below: of("90000"), above: of("90001") });
    assert_eq!(check("90000", "0.00012", false, limit), Ok(()));
    assert_eq!(check("90000.5", "1", false, limit), off_tick);
    assert_eq!(check("99000", "1", true, stop("90000.5")), off_tick);
    assert_eq!(check("90000", "0.00011", false, limit), Err(OrderFault::TooSmall(usd("9.9"))));
    assert_eq!(check("90000", "0.00011", true, limit), Ok(()));
    assert_eq!(check("99000", "0", true, stop("95000")), Ok(()));
    for size in ["0", "-1", "0.000015"] {
        assert_eq!(check("90000", size, true, limit), Err(OrderFault::Lot { size: of(size), lot: of("0.00001") }));
    }
}

#[test]
fn a_walk_stops_at_the_size_the_limit_or_the_last_level() {
    let level = |price, size| Level { price: of(price), size: of(size) };
    let book = Book { time: Millis(0), bids: vec![level("100", "1"), level("98", "3")], asks: vec![level("101", "2")] };
    let walked = |filled, value, average, worst| {
        Ok(Walk { filled: of(filled), value: usd(value), average: Some(of(average)), worst: Some(of(worst)) })
    };
    assert_eq!(book.walk(of("-2"), None), walked("-2", "198", "99", "98"));
    assert_eq!(book.walk(of("-2"), Some(of("99"))), walked("-1", "100", "100", "100"));
    assert_eq!(book.walk(of("5"), None), walked("2", "202", "101", "101"));
    assert_eq!(book.walk(of("1"), Some(of("100"))), Ok(Walk::default()));
    assert_eq!(book.mid(), Some(of("100.5")));
}

#[test]
fn a_taker_pays_its_fee_and_a_short_receives_positive_funding() {
    assert_eq!(Fees::BASE.taker.of(usd("100000")), Ok(usd("45")));
    assert_eq!(Fees::BASE.maker.of(usd("100000")), Ok(usd("15")));
    assert_eq!(funding_received(of("-2"), of("80000"), Rate::NEUTRAL_FUNDING), Ok(usd("2")));
    assert_eq!(funding_received(of("2"), of("80000"), of("0.0000125")), Ok(usd("-2")));
}

/// The venue gives it as the value at the tier's rate, less a deduction: 2.5% less $1,875,000 above $150 million.
#[test]
fn maintenance_margin_follows_the_tiers() {
    let tiers = MarginTiers::bitcoin();
    assert_eq!(tiers.maintenance(usd("-100000")), Ok(usd("1250")));
    assert_eq!(tiers.maintenance(usd("200000000")), Ok(usd("3125000")));
    assert_eq!([usd("149999999"), usd("-200000000")].map(|value| tiers.max_leverage(value)), [40, 20]);
    assert_eq!(initial_margin(of("-1"), of("100000"), 3), Ok(usd("33333.333334")));
    let tier = |bound, max_leverage| Tier { lower_bound: usd(bound), max_leverage };
    for bad in [vec![], vec![tier("1", 10)], vec![tier("0", 0)], vec![tier("0", 10), tier("5", 20)]] {
        assert_eq!(MarginTiers::new(bad), None);
    }
}

#[test]
fn the_collateral_for_a_rise_puts_liquidation_at_that_rise() {
    let tiers = MarginTiers::bitcoin();
    let short = |collateral| Cross::funded(collateral).after_trade(of("-2"), usd("180000"), usd("81")).unwrap();
    let needed = short(Usdc::ZERO).shortfall_at(&tiers, of("135000")).unwrap();
    assert_eq!(needed, usd("93456"));
    assert_eq!(short(needed).liquidation_price(&tiers), Ok(Some(of("135000"))));
    let paid_in_full = Cross::funded(usd("90000")).after_trade(of("1"), usd("90000"), Usdc::ZERO).unwrap();
    assert_eq!(paid_in_full.liquidation_price(&tiers), Ok(None));
    assert_eq!(Cross::funded(usd("5")).liquidation_price(&tiers), Ok(None));
}

/// From the example of `clearinghouseState` in the venue's documentation, which gives 2866.26936529.
#[test]
fn the_documented_position_is_liquidated_at_the_documented_price() {
    let tiers = MarginTiers::new(vec![Tier { lower_bound: Usdc::ZERO, max_leverage: 50 }]).unwrap();
    let account = Cross { cash: usd("-95.059824"), size: of("0.0335"), ..Cross::default() };
    let price = account.liquidation_price(&tiers).unwrap().unwrap();
    assert!(price.get().abs_diff(2_866_269_365) < 100, "{price}");
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn rounding_gives_the_nearest_prices_that_the_rule_allows(
        decimals in 0..=6_u8, figures in 1..10_000_000_i128, zeros in 0..7_u32,
    ) {
        let grid = Grid::new(decimals).unwrap();
        let price = CoinPrice::new(figures * 10_i128.pow(zeros));
        let below = grid.price_below(price);
        let above = grid.price_above(price);
        prop_assert_eq!(grid.is_price(price), is_valid_as_text(price, decimals));
        prop_assert!(below <= price && price <= above && is_valid_as_text(above, decimals));
        prop_assert!(below.is_zero() || is_valid_as_text(below, decimals));
        for step in (0..=6).map(|zeros| 10_i128.pow(zeros)).filter(|step| below.get() + step < above.get()) {
            prop_assert!(!is_valid_as_text(CoinPrice::new(below.get() + step), decimals));
        }
    }

    /// The venue's formula is `price - side * margin_available / size / (1 - side / 80)`.
    #[test]
    fn the_liquidation_price_is_the_documented_one(
        lots in 1_000..10_000_000_i128, is_long: bool, dollars in 10_000..200_000_i128, leverage in 2..=40_i128,
    ) {
        let side = if is_long { 1 } else { -1 };
        let size = Size::new(side * lots * 1_000);
        let price = CoinPrice::new(dollars * 1_000_000);
        let value = size.abs().value_at(price).unwrap();
        let collateral = value.get() / leverage;
        let account = Cross::funded(Usdc::new(collateral)).after_trade(size, value, Usdc::ZERO).unwrap();
        let available = collateral - value.get() / 80;
        let documented = price.get() - side * available * 100_000_000 * 80 / size.abs().get() / (80 - side);
        let found = account.liquidation_price(&MarginTiers::bitcoin()).unwrap().unwrap();
        prop_assert!(found.get().abs_diff(documented) < 1_000, "{found} against {documented}");
    }
}
