//! Following a network, with a second sandbox as that network.

use std::time::{Duration, Instant};

use alloy_primitives::U256;
use alloy_sol_types::SolCall;
use hashpower_core::abi::{IEngine, IVenue};
use hashpower_core::{Action, Exchange, Intent, Market, Price, Quantity, Revert, Side, TimeInForce, Timestamp, Venue};
use hashpower_sandbox::{Error, Faults, Lag, Network, Options, Origin, Sandbox, Version};

use crate::support::{
    ALICE, BOB, CAROL, CONTRACTS, FIRST_EXPIRY, FRONT, THOUSAND_DOLLARS, empty, genesis, levels, order,
};

pub fn following(urls: &[&str]) -> Options {
    let source_urls = urls.iter().map(|url| url.to_string()).collect();
    Options { origin: Origin::Follow(Network::Testnet), source_urls, ..Options::default() }
}

#[test]
fn a_socket_among_the_urls_is_passed_over_and_alone_is_refused() {
    let source = empty();
    let socket = source.url().replace("http", "ws");
    assert!(Sandbox::start(following(&[&socket, source.url()])).is_ok());
    assert!(Sandbox::start(following(&[&socket])).unwrap_err().to_string().contains("must be http(s) URLs"));
}

/// A follower, on which Carol trades.
fn follow(source: &Sandbox) -> Sandbox {
    let paper = Sandbox::start(following(&[source.url()])).unwrap();
    paper.deposit(CAROL, THOUSAND_DOLLARS).unwrap();
    paper
}

fn eventually(paper: &Sandbox, holds: impl Fn(&Exchange) -> bool) -> Exchange {
    let deadline = Instant::now() + Duration::from_secs(60);
    loop {
        let exchange = paper.exchange().unwrap();
        if holds(&exchange) {
            return exchange;
        }
        assert!(Instant::now() < deadline, "the follower never caught up");
        std::thread::sleep(Duration::from_millis(50));
    }
}

/// Waits until the follower has seen everything that the source has done so far.
pub fn caught_up(paper: &Sandbox, source: &Sandbox) -> Exchange {
    let answer = source.exchange().unwrap().oracle.answer + 100;
    source.set_price(Price::try_from(answer / 100).unwrap()).unwrap();
    let oracle = source.exchange().unwrap().oracle;
    eventually(paper, |exchange| exchange.oracle == oracle)
}

#[test]
fn it_mirrors_the_oracle_settings_expiries_and_books() {
    let source = Sandbox::start(Options { frozen: true, version: Version::V6_7, ..Options::default() }).unwrap();
    let paper = follow(&source);
    assert_eq!(levels(&paper.exchange().unwrap()), levels(&source.exchange().unwrap()));

    let shock = U256::from(200_000_000_000_000_000_u64);
    let shocks = IEngine::setShocksCall { imSpot: shock, mmSpot: shock, imVol: shock, mmVol: shock };
    source.send(genesis().owner, CONTRACTS.engine, shocks.abi_encode()).unwrap();
    source.send(genesis().owner, CONTRACTS.futures, IVenue::setTakerFeeBpsCall { bps: 77 }.abi_encode()).unwrap();
    source.advance(30 * 86_400).unwrap();
    source.set_price(Price::new(41_000_000)).unwrap();
    let ours = caught_up(&paper, &source);
    let theirs = source.exchange().unwrap();
    let settings = |it: &Exchange| (it.rules, it.shocks, Venue::ALL.map(|venue| it.fees(venue)), it.expiries());
    assert_eq!(settings(&ours), settings(&theirs));
    assert_eq!(levels(&ours), levels(&theirs));

    source.halt(true).unwrap();
    eventually(&paper, |exchange| exchange.vault.halted);
    source.pause_feed(true).unwrap();
    source.advance(3 * 3_600).unwrap();
    eventually(&paper, |exchange| exchange.index() == Err(Revert::OracleStale));
    assert!(paper.set_price(Price::new(1_000_000)).unwrap_err().to_string().contains("follow a live network"));
}

#[test]
fn the_same_real_liquidity_is_never_traded_twice() {
    let source = empty();
    source.act(ALICE, &order(FRONT, 37_700_000, -10)).unwrap();
    let paper = follow(&source);
    paper.act(CAROL, &order(FRONT, 37_800_000, 25)).unwrap();
    let held = || caught_up(&paper, &source).account(CAROL).position(FRONT).quantity;
    assert_eq!(held(), Quantity::new(10));
    // New real asks cross what is left of the paper bid.
    source.act(BOB, &order(FRONT, 37_700_000, -3)).unwrap();
    source.act(BOB, &order(FRONT, 37_750_000, -4)).unwrap();
    assert_eq!([held(), held()], [Quantity::new(17); 2]);
    assert_eq!(
        source.exchange().unwrap().book(FRONT).level(Side::Sell, Price::new(37_700_000)).unwrap().size,
        Quantity::new(13)
    );
}

#[test]
fn a_resting_order_fills_when_the_market_trades_through_it_and_waits_its_turn_at_its_own_price() {
    let source = empty();
    source.act(ALICE, &order(Market::Perps, 37_500_000, 20_000_000)).unwrap();
    let paper = follow(&source);
    paper.act(CAROL, &order(Market::Perps, 37_550_000, 2_000_000)).unwrap();
    paper.act(CAROL, &order(Market::Perps, 37_500_000, 1_000_000)).unwrap();
    let price = Price::new(37_500_000);
    let quantity = Quantity::new(-5_000_000);
    let sale = Intent { market: Market::Perps, price, quantity, time_in_force: TimeInForce::Ioc };
    source.act(BOB, &Action::Place(sale)).unwrap();
    let exchange = caught_up(&paper, &source);
    assert_eq!(exchange.account(CAROL).position(Market::Perps).entry_price(Venue::Perps), Ok(Price::new(37_550_000)));
    assert_eq!(levels(&exchange), [(Market::Perps, Side::Buy, price, Quantity::new(16_000_000))]);
}

#[test]
fn a_paper_position_survives_a_restart_and_settles_at_the_real_price() {
    let source = empty();
    let folder = tempfile::tempdir().unwrap();
    source.act(ALICE, &order(FRONT, 37_700_000, -10)).unwrap();
    let options = Options { state: Some(folder.path().join("paper.jsonl")), ..following(&[source.url()]) };
    let paper = Sandbox::start(options.clone()).unwrap();
    paper.deposit(CAROL, THOUSAND_DOLLARS).unwrap();
    paper.act(CAROL, &order(FRONT, 37_700_000, 4)).unwrap();
    drop(paper);

    source.mine_at(Timestamp::new(FIRST_EXPIRY.get() + 1)).unwrap();
    source.set_price(Price::new(40_000_000)).unwrap();
    source.act(BOB, &Action::RecordSettlementPrice { expiry: FIRST_EXPIRY }).unwrap();
    source.set_price(Price::new(45_000_000)).unwrap();
    let exchange = Sandbox::start(options).unwrap().exchange().unwrap();
    assert_eq!(exchange.account(CAROL).position(FRONT).quantity, Quantity::new(4));
    assert_eq!(exchange.settlement_price(FRONT), Some(Price::new(40_000_000)));
}

#[test]
fn liquidity_stays_taken_across_a_restart_until_its_level_goes() {
    let source = empty();
    let folder = tempfile::tempdir().unwrap();
    source.act(ALICE, &order(FRONT, 37_700_000, -10)).unwrap();
    let options = Options { state: Some(folder.path().join("paper.jsonl")), ..following(&[source.url()]) };
    let restart = |paper: Sandbox| {
        drop(paper);
        Sandbox::start(options.clone()).unwrap()
    };
    let ask = |size| [(FRONT, Side::Sell, Price::new(37_700_000), Quantity::new(size))];
    let mut paper = Sandbox::start(options.clone()).unwrap();
    paper.deposit(CAROL, THOUSAND_DOLLARS).unwrap();
    paper.act(CAROL, &order(FRONT, 37_700_000, 4)).unwrap();
    for _ in 0..2 {
        paper = restart(paper);
        assert_eq!(levels(&paper.exchange().unwrap()), ask(6));
    }

    source.act(BOB, &order(FRONT, 37_700_000, 10)).unwrap();
    paper = restart(paper);
    source.act(ALICE, &order(FRONT, 37_700_000, -10)).unwrap();
    assert_eq!(levels(&restart(paper).exchange().unwrap()), ask(10));
}

#[test]
fn a_failing_url_is_passed_over_and_never_shown() {
    let source = empty();
    let failing = format!("{}/v2/secret-key", source.url());
    Sandbox::start(following(&[&failing, source.url()])).unwrap();
    let Err(error @ Error::Source(_)) = Sandbox::start(following(&[&failing])) else { panic!("it started") };
    assert_eq!(error.to_string(), "cannot read the followed network: eth_chainId got HTTP 404 Not Found");
}

#[test]
fn a_frozen_node_is_left_for_the_next_and_with_none_live_no_order_fills_at_its_old_prices() {
    let source = empty();
    let paper = Sandbox::start(following(&[&source.node_url("first"), &source.node_url("second")])).unwrap();
    paper.deposit(CAROL, THOUSAND_DOLLARS).unwrap();
    let freeze = |node| source.set_faults(node, Faults { lag: Some(Lag::Frozen), ..Faults::default() }).unwrap();
    freeze("first");
    caught_up(&paper, &source);

    freeze("second");
    source.set_price(Price::new(45_000_000)).unwrap();
    let bid = || paper.act(CAROL, &order(FRONT, 10_000_000, 1));
    // Each bid rests, and a wallet may have 100, so this gives up after 90 s.
    let refusal = (0..90).find_map(|_| {
        std::thread::sleep(Duration::from_secs(1));
        bid().err()
    });
    assert!(refusal.unwrap().to_string().contains("has shown no new block"));

    source.set_faults("first", Faults::default()).unwrap();
    caught_up(&paper, &source);
    bid().unwrap();
}
