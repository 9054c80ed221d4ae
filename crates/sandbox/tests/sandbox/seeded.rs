//! The seeded market: how it starts, and that it stays alive.

use hashpower_core::{BACKSTOP, Exchange, Market, Price, Quantity, Revert, Side, Timestamp, Usdc, Venue};
use hashpower_sandbox::{DEMO_WALLET, Options, Origin, Sandbox, Version};
use serde_json::json;

use crate::indexing::assert_subgraphs_match_the_chain;
use crate::support::{ALICE, THOUSAND_DOLLARS, data, frozen, levels, order};

const DAY: u64 = 86_400;

fn assert_liquid(exchange: &Exchange) {
    let index = exchange.index().unwrap();
    for market in exchange.open_markets() {
        let book = exchange.book(market);
        assert!(book.mid().unwrap().bps_above(index).unwrap().abs() < 500, "{market}");
        assert!(book.best(Side::Buy) < book.best(Side::Sell), "{market}");
        for side in Side::BOTH {
            let contracts = book.levels(side).map(|(_, level)| level.size.get()).sum::<i128>()
                / market.venue().one_contract().get();
            assert!((50..Venue::MAX_LEVELS).contains(&book.level_count(side)) && contracts > 3_000, "{market} {side}");
        }
    }
}

#[tokio::test]
async fn it_starts_with_depth_history_and_a_demo_wallet() {
    let sandbox = frozen();
    let exchange = sandbox.exchange().unwrap();
    assert_liquid(&exchange);
    assert_subgraphs_match_the_chain(&sandbox).await;
    assert_eq!(exchange.settlement_prices.len(), 1);
    assert!(exchange.withdrawable(DEMO_WALLET).unwrap() > Usdc::new(10_000_000_000));
    for venue in Venue::ALL {
        assert!(exchange.account(DEMO_WALLET).positions().any(|(market, _)| market.venue() == venue));
        assert!(exchange.has_live_orders(DEMO_WALLET, venue));
    }
    let funding = format!(r#"{{ fundingSettlements(where: {{ user: "{DEMO_WALLET}" }}) {{ id }} }}"#);
    assert_ne!(data(&sandbox, "perps", &funding).await["fundingSettlements"], json!([]));
    let hours = data(&sandbox, "oracles", "{ hashpriceUsdCandles(interval: hour, first: 1000) { id } }").await;
    assert!(hours["hashpriceUsdCandles"].as_array().unwrap().len() >= 30 * 24);
}

#[test]
fn every_seed_scale_and_version_makes_a_market() {
    let start = |seed, scale, version| {
        let origin = Origin::Seeded { seed, scale };
        Sandbox::start(Options { origin, version, frozen: true, ..Options::default() }).unwrap().exchange().unwrap()
    };
    let usual = start(0, 1, Version::V6_5);
    let again = start(0, 1, Version::V6_7);
    let other = start(u64::MAX, 1, Version::V6_19);
    let large = start(99, 10, Version::V6_19);
    [&usual, &other, &large].into_iter().for_each(assert_liquid);
    assert_eq!(usual.book(Market::Perps).levels(Side::Buy).next(), again.book(Market::Perps).levels(Side::Buy).next());
    assert_ne!(levels(&usual), levels(&other));
    assert_eq!((large.expiries().len(), large.orders_of(DEMO_WALLET).count()), (12, 100));
}

#[tokio::test]
async fn the_maker_follows_the_price_and_fills_orders_that_it_moves_through() {
    let sandbox = frozen();
    sandbox.deposit(ALICE, THOUSAND_DOLLARS).unwrap();
    sandbox.act(ALICE, &order(Market::Perps, 36_000_000, 10_000_000)).unwrap();
    for price in [35_000_000, 90_000_000, 9_000_000_000, 5_000_000] {
        sandbox.set_price(Price::new(price)).unwrap();
        let exchange = sandbox.exchange().unwrap();
        assert_liquid(&exchange);
        assert_eq!(exchange.account(ALICE).position(Market::Perps).entry_value, Usdc::new(360_000_000));
    }
    assert_subgraphs_match_the_chain(&sandbox).await;
}

#[test]
fn it_lists_new_expiries_and_leaves_users_to_settle_their_own() {
    let sandbox = frozen();
    let front = sandbox.exchange().unwrap().expiries()[0];
    sandbox.mine_at(Timestamp::new(front.get() + 60)).unwrap();
    assert_eq!(sandbox.exchange().unwrap().settlement_price(Market::Futures(front)), None);
    sandbox.advance(180 * DAY).unwrap();
    let exchange = sandbox.exchange().unwrap();
    assert_liquid(&exchange);
    assert_eq!(exchange.settlement_price(Market::Futures(front)), Some(Price::new(37_660_000)));
    let holders = exchange.accounts().filter(|(_, account)| account.holding(Market::Futures(front)).is_some());
    assert_eq!(holders.map(|(wallet, _)| wallet).collect::<Vec<_>>(), [DEMO_WALLET]);
}

#[test]
fn it_recovers_from_an_oracle_gap_and_a_halt() {
    let sandbox = frozen();
    sandbox.pause_feed(true).unwrap();
    sandbox.advance(3 * 3_600).unwrap();
    assert_eq!(sandbox.exchange().unwrap().index(), Err(Revert::OracleStale));
    sandbox.pause_feed(false).unwrap();
    assert_liquid(&sandbox.exchange().unwrap());
    sandbox.halt(true).unwrap();
    sandbox.set_price(Price::new(50_000_000)).unwrap();
    sandbox.halt(false).unwrap();
    assert_liquid(&sandbox.exchange().unwrap());
}

#[test]
fn unhealthy_accounts_are_liquidated_only_when_that_is_asked_for() {
    for (liquidate, left) in [(false, -100_000_000), (true, 0)] {
        let sandbox = Sandbox::start(Options { frozen: true, liquidate, ..Options::default() }).unwrap();
        sandbox.deposit(ALICE, THOUSAND_DOLLARS).unwrap();
        sandbox.act(ALICE, &order(Market::Perps, 37_000_000, -100_000_000)).unwrap();
        sandbox.act(ALICE, &order(Market::Perps, 20_000_000, 1_000_000)).unwrap();
        sandbox.set_price(Price::new(45_000_000)).unwrap();
        let exchange = sandbox.exchange().unwrap();
        assert_eq!(exchange.account(ALICE).position(Market::Perps).quantity, Quantity::new(left));
        assert_eq!(exchange.account(BACKSTOP).position(Market::Perps).quantity, Quantity::new(-100_000_000 - left));
    }
}
