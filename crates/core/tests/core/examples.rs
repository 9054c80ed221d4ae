//! Figures that the contracts themselves gave.

use hashpower_core::*;

use crate::world::*;

fn hold(exchange: &mut Exchange, market: Market, contracts: i128, entry: i128) {
    let quantity = Quantity::new(contracts * market.venue().one_contract().get());
    exchange.load_position(trader(0), market, Position { quantity, entry_value: Usdc::new(contracts * entry) });
}

/// A perps long of 10 from 38.00 that owes 12,345 in funding.
fn long_ten() -> Exchange {
    let mut exchange = exchange();
    exchange.credit(trader(0), Usdc::new(100_000_000)).unwrap();
    hold(&mut exchange, Market::Perps, 10, 38_000_000);
    exchange.load_pending_funding(trader(0), Usdc::new(12_345)).unwrap();
    exchange
}

fn rest(exchange: &mut Exchange, market: Market, price: u64, quantity: i128) {
    let order = Order {
        id: OrderId::numbered(price),
        owner: trader(0),
        market,
        price: Price::new(price),
        quantity: Quantity::new(quantity),
    };
    exchange.load_order(order).unwrap();
}

fn margins(exchange: &Exchange) -> (i128, i128, i128) {
    let margins = exchange.margins(trader(0)).unwrap();
    (margins.initial.get(), margins.maintenance.get(), exchange.order_margin(trader(0)).unwrap().get())
}

#[test]
fn portfolio_margin() {
    assert_eq!(margins(&long_ten()), (59_902_345, 41_072_345, 0));
    for (price, quantity, expected) in [
        (39_000_000, -10_000_000, (59_902_345, 41_072_345, 0)),
        (39_000_000, -25_000_000, (88_147_345, 59_902_345, 28_245_000)),
        (38_000_000, 5_000_000, (89_847_345, 61_602_345, 29_945_000)),
    ] {
        let mut exchange = long_ten();
        rest(&mut exchange, Market::Perps, price, quantity);
        assert_eq!(margins(&exchange), expected);
    }
    let mut hedged = long_ten();
    hold(&mut hedged, FRONT, -10, 38_000_000);
    assert_eq!(margins(&hedged), (3_412_345, 12_345, 0));
    rest(&mut hedged, Market::Perps, 39_000_000, -10_000_000);
    assert_eq!(margins(&hedged), (59_902_345, 37_672_345, 56_490_000));
}

#[test]
fn an_early_engine_stresses_size_at_the_unrounded_index() {
    let mut exchange = long_ten();
    exchange.rules = Rules::EARLY;
    assert_eq!(margins(&exchange), (59_908_545, 41_076_478, 0));
}

#[test]
fn a_ladder_is_charged_fill_loss_only_under_the_bound() {
    let mut exchange = exchange();
    rest(&mut exchange, FRONT, 38_000_000, 3);
    rest(&mut exchange, FRONT, 30_000_000, 5);
    let loss = |exchange: &Exchange| exchange.exposure_view(trader(0), Venue::Futures).unwrap().bid_fill_loss;
    assert_eq!(loss(&exchange), Usdc::new(5_597_360));
    exchange.rules = Rules::EARLY;
    assert_eq!(loss(&exchange), Usdc::ZERO);
}

#[test]
fn a_winning_long_can_be_liquidated() {
    let mut exchange = long_ten();
    exchange.load_pending_funding(trader(0), Usdc::ZERO).unwrap();
    let prices = exchange.liquidation_prices(trader(0)).unwrap();
    assert_eq!((prices.below, prices.above), (Some(Price::new(31_110_000)), Some(Price::new(100_010_000))));
}

#[test]
fn a_mark_range_values_longs_low_and_shorts_high() {
    let mut exchange = exchange();
    exchange.oracle.marks.insert(FRONT, MarkRange { low: Price::new(19_000_000), high: Price::new(37_660_000) });
    hold(&mut exchange, FRONT, 10, 20_000_000);
    assert_eq!(margins(&exchange).0, 190_000_000 * 15 / 100 + 10_000_000);
    hold(&mut exchange, FRONT, -10, 20_000_000);
    assert_eq!(margins(&exchange).0, 376_600_000 * 15 / 100 + 176_600_000);
    let doubled = exchange.at_index(Price::new(75_320_000)).unwrap().mark(FRONT).unwrap();
    assert_eq!(doubled, MarkRange { low: Price::new(38_000_000), high: Price::new(75_320_000) });
}

#[test]
fn pending_drift_offsets_a_loss_and_settles_into_the_entry_value() {
    let mut exchange = long_ten();
    exchange.account_mut(trader(0)).pending_drift = Usdc::new(3_000_000);
    assert_eq!(margins(&exchange).0, 59_902_345 - 3_000_000);
    let events = exchange.apply(trader(0), &gtc(Market::Perps, 39_000_000, -1_000_000)).unwrap();
    assert_eq!(events[0], Event::DriftSettled { user: trader(0), amount: Usdc::new(3_000_000) });
    assert_eq!(exchange.account(trader(0)).position(Market::Perps).entry_value, Usdc::new(377_000_000));
    assert_eq!(margins(&exchange).0, 59_902_345 - 3_000_000 - 12_345);
}

#[test]
fn a_fok_can_succeed_by_cancelling_the_senders_own_order() {
    let mut exchange = exchange();
    exchange.fees_mut(Venue::Futures).taker_bps = 10;
    for (number, price, size) in [(0, 37_680_000, -2), (1, 37_680_000, -1), (2, 37_700_000, -4)] {
        exchange.credit(trader(number), Usdc::new(1_000_000_000)).unwrap();
        exchange.apply(trader(number), &gtc(FRONT, price, size)).unwrap();
    }
    let average =
        |sender| exchange.simulate(sender, FRONT, Price::new(37_700_000), Quantity::new(4)).unwrap().average_price;
    assert_eq!((average(trader(1)), average(MAKER)), (Price::new(37_686_666), Price::new(37_685_000)));
    let run = exchange.attempt(trader(1), &Action::Place(intent(FRONT, 37_700_000, 4, TimeInForce::Fok)));
    assert_eq!(run.matches().map(|trade| trade.taker_fee.get()).collect::<Vec<_>>(), [75_360, 37_700]);
    let position = Position { quantity: Quantity::new(3), entry_value: Usdc::new(113_060_000) };
    assert_eq!(run.after.account(trader(1)).position(FRONT), position);
}

#[test]
fn minting_past_the_debt_cap_halts_the_vault() {
    let mut exchange = exchange();
    exchange.vault.insurance_debt_cap = Some(Usdc::new(50_000_000));
    hold(&mut exchange, FRONT, 100, 27_000_000);
    exchange.now = Timestamp::new(FRONT.expiry().unwrap().get());
    exchange.oracle.updated_at = exchange.now;
    exchange.apply(MAKER, &Action::Settle { positions: vec![(trader(0), FRONT.expiry().unwrap())] }).unwrap();
    assert_eq!(exchange.account(trader(0)).balance, Usdc::new(1_066_000_000));
    assert_eq!((exchange.vault.insurance_debt, exchange.vault.halted), (Usdc::new(66_000_000), true));
}

#[test]
fn batch_liquidations_read_the_oracle_when_the_contracts_do() {
    let (mut exchange, user) = (long_ten(), trader(0));
    exchange.now = Timestamp::new(exchange.now.get() + 3 * 3_600);
    let verdict = |action| exchange.attempt(MAKER, &action).verdict;
    for venue in Venue::ALL {
        let stale_ids = Action::LiquidateOrders { venue, user, ids: vec![OrderId::numbered(9)] };
        assert_eq!(verdict(stale_ids), Err(Revert::NotLiquidatable));
    }
    assert_eq!(verdict(Action::LiquidatePositions { user, legs: Vec::new() }), Err(Revert::OracleStale));
}

#[test]
fn an_early_vault_writes_an_unpaid_loss_off() {
    for (rules, debt) in [(Rules::CURRENT, 13_400_000), (Rules::EARLY, 0)] {
        let mut exchange = exchange();
        exchange.rules = rules;
        exchange.credit(trader(0), Usdc::new(10_000_000)).unwrap();
        hold(&mut exchange, FRONT, 10, 40_000_000);
        let close = Action::LiquidatePosition { market: FRONT, user: trader(0), size: Quantity::new(10) };
        exchange.apply(MAKER, &close).unwrap();
        assert_eq!((exchange.account(trader(0)).debt, margins(&exchange)), (Usdc::new(debt), (debt, debt, 0)));
    }
}

#[test]
fn each_rule_arrives_with_its_own_release() {
    let newer = |release| {
        let Rules { strict_reductions, fill_loss_bound, exposure_views, .. } = Rules::of_venues(Some(release), false);
        [strict_reductions, fill_loss_bound, exposure_views]
    };
    assert_eq!(Rules::of_venues(Some(Release::new(6, 7)), false), Rules::EARLY);
    assert_eq!(newer(Release::new(6, 8)), [true, false, false]);
    assert_eq!(newer(Release::new(6, 12)), [true, true, false]);
    assert_eq!(Rules::of_venues(Some(Release::new(6, 17)), true), Rules::CURRENT);
    assert_eq!([false, true].map(|views| Rules::of_venues(None, views)), [Rules::EARLY, Rules::CURRENT]);
}
