use hashpower_core::plan::{self, Change, ChangeError, ClosePlan, CloseRequest, Scenario, Scope};
use hashpower_core::*;
use proptest::prelude::*;

use crate::world::*;

/// Deep quotes a few cents outside the traders' own range.
fn with_depth(mut exchange: Exchange) -> Exchange {
    exchange.credit(MAKER, Usdc::new(1_000_000_000_000)).unwrap();
    for market in exchange.open_markets() {
        let size = market.venue().one_contract().get() * 1_000;
        exchange.apply(MAKER, &gtc(market, 36_900_000, size)).unwrap();
        exchange.apply(MAKER, &gtc(market, 38_400_000, -size)).unwrap();
    }
    exchange
}

fn close(exchange: &Exchange, scope: Scope, fraction_bps: u16) -> ClosePlan {
    let limit = |exchange: &Exchange, market, side| exchange.reference_price(market, side)?.slipped(side, 1_000).ok();
    plan::close(exchange, trader(0), CloseRequest { scope, fraction_bps }, limit).unwrap()
}

/// Long 20 perps against 20 futures sold, with `balance` left in the vault.
fn hedged(balance: i128) -> Exchange {
    let mut exchange = with_depth(exchange());
    exchange.credit(trader(0), Usdc::new(1_000_000_000)).unwrap();
    exchange.apply(trader(0), &gtc(Market::Perps, 38_400_000, 20_000_000)).unwrap();
    exchange.apply(trader(0), &gtc(FRONT, 36_900_000, -20)).unwrap();
    exchange.account_mut(trader(0)).balance = Usdc::new(balance);
    exchange
}

#[test]
fn a_thinly_margined_hedge_unwinds_in_slices() {
    let plan = close(&hedged(90_000_000), Scope::Account, 10_000);
    assert!(plan.steps.len() > 2, "{:?}", plan.steps);
    assert_eq!((plan.unclosed, plan.deposit_needed), (vec![], None));
}

#[test]
fn a_hedge_with_no_spare_margin_is_left_whole_and_names_the_deposit() {
    let mut exchange = hedged(30_000_000);
    let plan = close(&exchange, Scope::Account, 10_000);
    assert_eq!((plan.steps.len(), plan.unclosed.len()), (0, 2));
    exchange.credit(trader(0), plan.deposit_needed.unwrap()).unwrap();
    assert_eq!(close(&exchange, Scope::Account, 10_000).unclosed, []);
}

#[test]
fn a_partial_close_cancels_only_what_is_in_its_way() {
    let mut exchange = hedged(1_000_000_000);
    for (price, size) in [(30_000_000, 1), (38_000_000, -1), (60_000_000, -1)] {
        exchange.apply(trader(0), &gtc(FRONT, price, size)).unwrap();
    }
    let plan = close(&exchange, Scope::Market(FRONT), 2_500);
    let left: Vec<_> = plan.after.orders_of(trader(0)).map(|order| order.price.get()).collect();
    assert_eq!(left, [30_000_000, 60_000_000]);
    assert_eq!(plan.after.account(trader(0)).position(FRONT).quantity, Quantity::new(-15));
}

#[test]
fn modify_shrinks_in_place_and_otherwise_replaces() {
    let mut exchange = funded_exchange();
    exchange.apply(trader(0), &gtc(FRONT, 37_000_000, 5)).unwrap();
    let id = OrderId::numbered(1);
    let modify = |wallet, price: Option<u64>, quantity: Option<i128>| {
        let change = Change { id, price: price.map(Price::new), quantity: quantity.map(Quantity::new) };
        plan::modify(&exchange, wallet, Venue::Futures, &[change])
    };
    assert!(matches!(modify(trader(0), None, Some(3)), Ok(Action::Reduce { .. })));
    assert!(matches!(modify(trader(0), None, Some(0)), Ok(Action::Cancel { .. })));
    let moved = modify(trader(0), Some(36_000_000), None).unwrap();
    assert_eq!(moved.intents(), [intent(FRONT, 36_000_000, 5, TimeInForce::Gtc)]);
    assert!(matches!(modify(trader(0), None, Some(-3)), Err(ChangeError::OtherSide(_))));
    assert_eq!(modify(trader(0), None, Some(5)), Err(ChangeError::NothingToDo));
    assert_eq!(modify(trader(1), None, Some(3)), Err(ChangeError::NotResting(id)));
}

#[test]
fn a_difficulty_step_moves_the_index_by_its_inverse() {
    let scenario = Scenario { difficulty_bps: 2_500, ..Scenario::default() };
    assert_eq!(plan::stress(&exchange(), trader(0), &scenario).unwrap().index, Price::new(30_130_000));
}

proptest! {
    #![proptest_config(seeded(96))]

    #[test]
    fn the_largest_size_passes_and_one_more_fails(history in any_history(), wanted in any_intent()) {
        let exchange = after(&history);
        let wanted = Intent { quantity: Quantity::new(wanted.quantity.get() * 9), ..wanted };
        let passes = |quantity| exchange.attempt(trader(0), &Action::Place(Intent { quantity, ..wanted })).verdict.is_ok();
        let largest = plan::largest_quantity(&exchange, trader(0), &wanted).unwrap();
        prop_assert!(largest.is_zero() || passes(largest));
        prop_assert!(largest == wanted.quantity || !passes(Quantity::new(largest.get() + wanted.quantity.get().signum())));
    }

    #[test]
    fn the_deposit_is_just_enough(history in any_history(), wanted in any_intent()) {
        let (exchange, action) = (after(&history), Action::Place(wanted));
        let verdict = |deposit| {
            let mut funded = exchange.clone();
            funded.credit(trader(0), Usdc::new(deposit)).unwrap();
            funded.attempt(trader(0), &action).verdict
        };
        match plan::deposit_needed(&exchange, trader(0), std::slice::from_ref(&action)).unwrap().map(Usdc::get) {
            Some(deposit) => prop_assert!(verdict(deposit).is_ok() && (deposit == 0 || verdict(deposit - 1).is_err())),
            None => prop_assert!(verdict(1_000_000_000_000).is_err()),
        }
    }

    #[test]
    fn a_liquidation_price_is_the_first_unhealthy_tick(history in any_history()) {
        let exchange = after(&history);
        for wallet in (0..4).map(trader).filter(|wallet| exchange.is_healthy(*wallet).unwrap()) {
            let healthy = |price| exchange.at_index(Price::new(price)).unwrap().is_healthy(wallet).unwrap();
            let LiquidationPrices { below, above } = exchange.liquidation_prices(wallet).unwrap();
            prop_assert!(below.map_or(healthy(10_000), |edge| !healthy(edge.get()) && healthy(edge.get() + 10_000)));
            prop_assert!(above.map_or(healthy(Price::MAX.get()), |edge| !healthy(edge.get()) && healthy(edge.get() - 10_000)));
        }
    }

    #[test]
    fn a_close_ends_flat_at_once_or_after_its_deposit(history in any_history()) {
        let mut exchange = with_depth(after(&history));
        for attempt in 0..2 {
            let plan = close(&exchange, Scope::Account, 10_000);
            for step in &plan.steps {
                let held = exchange.account(trader(0)).clone();
                exchange.apply(trader(0), step).unwrap();
                for (market, position) in exchange.account(trader(0)).positions() {
                    prop_assert!(!position.quantity.opposes(held.position(market).quantity));
                }
            }
            let Some(deposit) = plan.deposit_needed else { break };
            prop_assert_eq!(attempt, 0, "the deposit was not enough");
            exchange.credit(trader(0), deposit).unwrap();
        }
        prop_assert_eq!(exchange.account(trader(0)).holdings().count(), 0);
    }
}

#[test]
fn an_order_crosses_only_the_other_side_of_its_own_book_within_its_limit() {
    let order = |market, price, quantity| intent(market, price, quantity, TimeInForce::Gtc);
    let bid = order(FRONT, 37_000_000, 1);
    assert!(plan::crosses(&bid, order(FRONT, 37_000_000, -5)) && plan::crosses(&order(FRONT, 36_000_000, -5), bid));
    for apart in [order(FRONT, 37_010_000, -5), order(SECOND, 37_000_000, -5), order(FRONT, 36_000_000, 5)] {
        assert!(!plan::crosses(&bid, apart), "{apart}");
    }
}

#[test]
fn a_closes_limit_stays_near_the_mark_until_the_slippage_named_for_a_price() {
    let mut exchange = exchange();
    exchange.credit(MAKER, Usdc::new(1_000_000_000)).unwrap();
    let stray = Price::new(20_000_000);
    exchange.apply(MAKER, &gtc(FRONT, stray.get(), 1)).unwrap();
    let limit = |bps| plan::close_limit(&exchange, &exchange, FRONT, Side::Sell, bps).unwrap();
    assert_eq!(limit(100), exchange.index().unwrap().slipped(Side::Sell, 1_000).unwrap());
    let needed = plan::slippage_to_reach(&exchange, trader(0), FRONT, Side::Sell, stray).unwrap();
    assert!(limit(needed) <= stray && limit(needed - 1) > stray, "{needed}");
}

#[test]
fn every_broken_rule_is_found_in_the_order_that_the_contract_meets_them() {
    let mut exchange = with_depth(exchange());
    exchange.vault.halted = true;
    let action = Action::Place(intent(FRONT, 37_005_000, 5, TimeInForce::Ioc));
    let proposal = preview::Proposal { reduce_only: true, ..preview::Proposal::plain(action) };
    let rules = preview::broken_rules(&exchange, trader(0), &proposal).unwrap();
    assert_eq!(
        rules.iter().map(preview::BrokenRule::name).collect::<Vec<_>>(),
        ["TradingHalted", "InvalidPrice", "TimeInForceNotFilled", "InsufficientMarginBalance", "ReduceOnly"]
    );
}
