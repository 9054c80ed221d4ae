//! The thin market.

use alloy_primitives::{Address, U256};
use hashpower_core::abi::{IBitcoinFeed, IFeed};
use hashpower_core::{
    Action, Exchange, INSURANCE_FUND, Intent, Market, Price, Quantity, Revert, Side, TimeInForce, Usdc,
};
use hashpower_sandbox::{BTC_USD_FEED, DEMO_WALLET, HASHPRICE_BTC_FEED, Options, Origin, Reorg, Sandbox, Version};
use serde_json::json;

use crate::support::{ALICE, data, frozen, levels, number, order, refusal, view};

const HOUR: u64 = 3_600;
const DAY: u64 = 24 * HOUR;
const PLENTY: Usdc = Usdc::new(100_000_000_000);

fn options(seed: u64, flow: Option<u32>) -> Options {
    Options { origin: Origin::Thin { seed }, frozen: true, flow, ..Options::default() }
}

fn quiet() -> Sandbox {
    let sandbox = Sandbox::start(options(1, Some(0))).unwrap();
    sandbox.deposit(ALICE, PLENTY).unwrap();
    sandbox
}

fn sizes(exchange: &Exchange, market: Market, side: Side) -> Vec<i128> {
    exchange.book(market).levels(side).map(|(_, level)| level.size.get()).collect()
}

fn front(sandbox: &Sandbox) -> Market {
    sandbox.exchange().unwrap().open_markets()[0]
}

fn position(sandbox: &Sandbox, wallet: Address, market: Market) -> i128 {
    sandbox.exchange().unwrap().account(wallet).position(market).quantity.get()
}

/// Alice takes what she can at any price, and the maker then gets time to requote.
fn sweep(sandbox: &Sandbox, market: Market, quantity: i128) {
    let price = Price::new(if quantity > 0 { 90_000_000 } else { 10_000_000 });
    let intent = Intent { market, price, quantity: Quantity::new(quantity), time_in_force: TimeInForce::Ioc };
    sandbox.act(ALICE, &Action::Place(intent)).unwrap();
    sandbox.advance(3).unwrap();
}

#[test]
fn it_opens_with_the_real_makers_ladders_on_every_version() {
    for version in [Version::V6_5, Version::V6_7, Version::V6_8, Version::V6_19] {
        let exchange = Sandbox::start(Options { version, ..options(1, None) }).unwrap().exchange().unwrap();
        assert_eq!(exchange.oracle.answer, 3_766_413_350);
        let [front, second, third, perps] = exchange.open_markets()[..] else { panic!("not three expiries") };
        for side in Side::BOTH {
            assert_eq!(sizes(&exchange, front, side), [16, 9, 5, 3, 2, 1]);
            assert_eq!(sizes(&exchange, second, side), [9, 5, 3, 2, 1]);
            assert_eq!(sizes(&exchange, third, side), [5, 3, 2, 1]);
            let ladder = sizes(&exchange, perps, side);
            assert_eq!((ladder.len(), ladder[0]), (10, 40_243_336));
            assert!((99_999_990..=100_000_000).contains(&ladder.iter().sum::<i128>()));
        }
        let touch = |market| Side::BOTH.map(|side| exchange.book(market).best(side).unwrap().get());
        assert_eq!([touch(front), touch(perps)], [[37_630_000, 37_690_000]; 2]);
        assert_eq!(exchange.account(DEMO_WALLET).position(front).quantity, Quantity::new(-10));
    }
}

#[test]
fn the_maker_refills_after_seconds_until_its_position_reaches_the_cap() {
    let sandbox = quiet();
    for (market, first, second) in [(front(&sandbox), 26, 1), (Market::Perps, 79_000_000, 1_000_000)] {
        let full = sizes(&sandbox.exchange().unwrap(), market, Side::Buy);
        sweep(&sandbox, market, -first);
        assert_eq!(sizes(&sandbox.exchange().unwrap(), market, Side::Buy), full);
        sweep(&sandbox, market, -second);
        let exchange = sandbox.exchange().unwrap();
        assert_eq!((sizes(&exchange, market, Side::Buy), sizes(&exchange, market, Side::Sell)), (vec![], full));
    }
    // It leans on the perpetual to be rid of its long.
    assert!(sandbox.exchange().unwrap().book(Market::Perps).best(Side::Sell) < Some(Price::new(37_660_000)));
}

#[test]
fn a_jump_widens_the_spread_and_a_days_loss_empties_the_books_until_midnight() {
    let sandbox = quiet();
    sweep(&sandbox, Market::Perps, -70_000_000);
    sandbox.set_price(Price::new(32_000_000)).unwrap();
    let spread = |exchange: &Exchange| {
        let book = exchange.book(exchange.open_markets()[0]);
        book.best(Side::Sell).unwrap().get() - book.best(Side::Buy).unwrap().get()
    };
    assert!(spread(&sandbox.exchange().unwrap()) > 120_000);
    sweep(&sandbox, Market::Perps, 40_000_000);
    assert_ne!(levels(&sandbox.exchange().unwrap()), [], "a loss of $230 is within the limit");
    sweep(&sandbox, Market::Perps, 30_000_000);
    sandbox.advance(23 * HOUR).unwrap();
    assert_eq!(levels(&sandbox.exchange().unwrap()), []);
    sandbox.advance(HOUR).unwrap();
    assert!(spread(&sandbox.exchange().unwrap()) <= 80_000);
}

#[test]
fn a_resting_order_fills_from_the_flow_and_when_the_price_passes_it() {
    let sandbox = quiet();
    let market = front(&sandbox);
    sandbox.empty_books(true).unwrap();
    sandbox.act(ALICE, &order(market, 20_000_000, -500)).unwrap();
    sandbox.advance(5 * DAY).unwrap();
    assert_eq!(position(&sandbox, ALICE, market), 0);
    sandbox.set_flow(12).unwrap();
    sandbox.advance(5 * DAY).unwrap();
    assert!((-80..0).contains(&position(&sandbox, ALICE, market)), "{}", position(&sandbox, ALICE, market));

    // The price comes back, so only playing the time between can find the fill.
    let twin = quiet();
    let sandbox = quiet();
    let hourly = (0..72).map(|_| twin.advance(HOUR).map(|()| twin.exchange().unwrap().index().unwrap()).unwrap());
    let path: Vec<_> = hourly.collect();
    let highest = *path.iter().max().unwrap();
    let lowest = *path.iter().min().unwrap();
    let last = path[71];
    let ends_lower = highest.get() - last.get() > last.get() - lowest.get();
    let (price, size) = if ends_lower { (highest.get() - 50_000, -5) } else { (lowest.get() + 50_000, 5) };
    assert!(price.abs_diff(last.get()) > 100_000 && price.abs_diff(37_660_000) > 100_000, "{path:?}");
    sandbox.act(ALICE, &order(market, price, size)).unwrap();
    assert_eq!(position(&sandbox, ALICE, market), 0);
    sandbox.advance(72 * HOUR).unwrap();
    assert_eq!(position(&sandbox, ALICE, market), size);
    assert_eq!(sandbox.exchange().unwrap().index(), Ok(last));
}

#[tokio::test]
async fn half_a_year_is_played_with_its_retargets_trades_funding_and_settlements() {
    let sandbox = Sandbox::start(options(7, None)).unwrap();
    let start = sandbox.exchange().unwrap();
    let before = view(&sandbox, HASHPRICE_BTC_FEED, IBitcoinFeed::stateCall).await.unwrap();
    sandbox.advance(180 * DAY).unwrap();
    let exchange = sandbox.exchange().unwrap();
    let after = view(&sandbox, HASHPRICE_BTC_FEED, IBitcoinFeed::stateCall).await.unwrap();
    assert!((25_500..26_900).contains(&(after.chainHeight - before.chainHeight)));
    assert!(after.epochStartNBits < before.epochStartNBits, "hashrate grows, so the target falls");
    assert_eq!(exchange.settlement_prices.len() - start.settlement_prices.len(), 6);
    assert_ne!(exchange.funding.index, start.funding.index);

    let answer = async |feed| view(&sandbox, feed, IFeed::latestRoundDataCall).await.unwrap().answer.into_raw();
    let implied = answer(HASHPRICE_BTC_FEED).await * answer(BTC_USD_FEED).await / U256::from(10_u64.pow(16));
    assert!(implied.to::<i128>().abs_diff(exchange.oracle.answer) <= 1);
    let query = "{ hashpriceUsdCandles(interval: day, first: 180) { close count } }";
    let days = data(&sandbox, "oracles", query).await["hashpriceUsdCandles"].take();
    let closes: Vec<_> = days.as_array().unwrap().iter().map(|day| number(&day["close"])).collect();
    let squares = closes.windows(2).map(|pair| ((pair[0] - pair[1]) * 10_000 / pair[1]).pow(2));
    let daily_bps = (squares.sum::<i128>() / 179).isqrt();
    assert!((200..330).contains(&daily_bps), "{daily_bps}");
}

#[test]
fn the_same_seed_gives_the_same_market_across_a_restart_and_another_seed_another() {
    let folder = tempfile::tempdir().unwrap();
    let saved = Options { state: Some(folder.path().join("state")), version: Version::V6_5, ..options(3, None) };
    let first_part = |options: Options| {
        let sandbox = Sandbox::start(options).unwrap();
        sandbox.set_flow(40).unwrap();
        sandbox.advance(2 * DAY + 100).unwrap();
        sandbox.set_price(Price::new(45_000_000)).unwrap();
        sandbox
    };
    let second_part = |sandbox: Sandbox| {
        sandbox.advance(3 * DAY).unwrap();
        sandbox.exchange().unwrap()
    };
    let unbroken = second_part(first_part(Options { state: None, ..saved.clone() }));
    assert!((38_000_000..53_000_000).contains(&unbroken.index().unwrap().get()), "it wanders on from a set price");
    drop(first_part(saved.clone()));
    assert!(second_part(Sandbox::start(saved.clone()).unwrap()) == unbroken);
    assert_ne!(second_part(first_part(options(4, None))).index(), unbroken.index());
    let other = Sandbox::start(Options { origin: Origin::default(), ..saved }).unwrap_err().to_string();
    assert!(other.contains("--market thin --seed 3"), "{other}");
}

#[test]
fn an_account_is_liquidated_on_the_way_and_a_paused_feed_goes_stale() {
    let sandbox = Sandbox::start(Options { liquidate: true, ..options(1, Some(0)) }).unwrap();
    sandbox.deposit(ALICE, Usdc::new(60_000_000)).unwrap();
    sweep(&sandbox, Market::Perps, 10_000_000);
    sandbox.set_price(Price::new(35_400_000)).unwrap();
    assert_eq!(position(&sandbox, ALICE, Market::Perps), 10_000_000);
    sandbox.advance(30 * DAY).unwrap();
    assert!(position(&sandbox, ALICE, Market::Perps) < 10_000_000);
    assert_eq!(sandbox.exchange().unwrap().account(ALICE).debt, Usdc::ZERO);
    sandbox.pause_feed(true).unwrap();
    sandbox.advance(3 * HOUR).unwrap();
    assert_eq!(sandbox.exchange().unwrap().index(), Err(Revert::OracleStale));
    sandbox.pause_feed(false).unwrap();
    assert!(sandbox.exchange().unwrap().index().is_ok());
}

#[test]
fn a_reorg_leaves_the_index_on_its_path_and_the_books_full() {
    let sandbox = quiet();
    let head = sandbox.head().unwrap();
    sandbox.advance(3 * HOUR).unwrap();
    let before = sandbox.exchange().unwrap();
    sandbox.reorg(Reorg { depth: sandbox.head().unwrap() - head, ..Reorg::default() }).unwrap();
    let after = sandbox.exchange().unwrap();
    assert_eq!((after.index(), levels(&after)), (before.index(), levels(&before)));
}

#[test]
fn the_maker_quotes_past_an_order_in_the_wrong_scale() {
    let sandbox = Sandbox::start(Options { version: Version::V6_5, ..options(1, None) }).unwrap();
    sandbox.deposit(ALICE, Usdc::new(i128::from(u64::MAX) * 10)).unwrap();
    sandbox.empty_books(true).unwrap();
    let price = Price::try_from(37_660_000_000_000_000_000_i128).unwrap();
    let ask = Intent { market: Market::Perps, price, quantity: Quantity::new(-1), time_in_force: TimeInForce::Gtc };
    sandbox.act(ALICE, &Action::Place(ask)).unwrap();
    sandbox.advance(DAY).unwrap();
    sandbox.empty_books(false).unwrap();
    assert_eq!(sandbox.exchange().unwrap().book(Market::Perps).level_count(Side::Sell), 11);
}

#[tokio::test]
async fn the_fund_can_be_set_and_the_books_emptied_in_either_market() {
    for sandbox in [quiet(), frozen()] {
        for amount in [Usdc::new(100_000_000), Usdc::ZERO, PLENTY] {
            sandbox.set_insurance_fund(amount).unwrap();
            assert_eq!(sandbox.exchange().unwrap().account(INSURANCE_FUND).balance, amount);
        }
        let full = levels(&sandbox.exchange().unwrap());
        sandbox.empty_books(true).unwrap();
        let exchange = sandbox.exchange().unwrap();
        assert_eq!(levels(&exchange).len(), exchange.orders_of(DEMO_WALLET).count());
        sandbox.empty_books(false).unwrap();
        assert_eq!(levels(&sandbox.exchange().unwrap()), full);
        let state = view(&sandbox, HASHPRICE_BTC_FEED, IBitcoinFeed::stateCall).await.unwrap();
        assert_eq!(state.epochStartHeight, state.chainHeight / 2_016 * 2_016);
        assert!(state.prevEpochStartTimestamp < state.epochStartTimestamp);
    }
}

#[tokio::test]
async fn what_is_out_of_range_is_refused() {
    let sandbox = quiet();
    assert!(refusal(&sandbox, "sandbox_setFlow", json!([289])).await.contains("0 to 288"));
    assert!(refusal(&sandbox, "sandbox_advance", json!([801 * DAY])).await.contains("at most 800 days"));
    assert!(frozen().set_flow(1).unwrap_err().to_string().contains("--market thin"));
}
