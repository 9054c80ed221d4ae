//! What the watcher does about Hyperliquid, and what it leaves alone.

use std::time::Duration;

use super::*;

#[test]
fn it_warns_of_the_margin_cancels_what_adds_risk_leaves_the_stop_and_reports_a_liquidation() {
    let desk = trading();
    desk.set("max_daily_loss_usdc", "100000");
    desk.venue().fund(desk.wallet, usdc(-5_000)).unwrap();
    let mut client = desk.client();
    client.ok("place_order", take("-0.09"));
    client.ok("place_order", rest("0.001", 60_000));
    client.ok("place_order", rest("-0.001", 170_000));
    client.ok("set_tpsl", with(there(), "takeProfit", dollars(80_000)));
    let webhook = desk.webhook();
    let _watcher = desk.watch();

    desk.set_bitcoin(135_000);
    let alert = webhook.posted("hyperliquid_margin_low");
    assert!(says(&alert["message"], "-0.09 BTC") && says(&alert["message"], "$153,"), "{alert}");
    assert_eq!(desk.venue_resting(), 2);
    desk.set_bitcoin(145_000);
    assert!(desk.reported("guard_cancel").contains("cancelled 1 order on Hyperliquid"));
    assert_eq!((desk.venue_resting(), desk.venue_stops().len(), desk.bitcoin()), (1, 1, "-0.09".to_owned()));

    desk.set_bitcoin(154_000);
    assert!(desk.reported("liquidated").contains("Hyperliquid"));
    desk.reported("hyperliquid_margin_low_cleared");
    assert_eq!(desk.events("liquidated").len(), 1);
}

#[test]
fn a_missed_heartbeat_cancels_the_callers_orders_and_not_its_stop() {
    let desk = trading();
    let mut client = desk.client();
    client.ok("place_order", take("-0.05"));
    client.ok("set_tpsl", stop_at(110_000));
    client.ok("place_order", rest("-0.01", 104_000));
    desk.set("heartbeat_seconds", "1");
    let _watcher = desk.watch();
    assert!(desk.reported("heartbeat_cancel").contains("quiet"));
    assert_eq!((desk.venue_resting(), desk.venue_stops().len()), (0, 1));
}

#[test]
fn at_the_shared_loss_limit_it_cancels_on_both_venues_and_it_reports_fills() {
    let desk = trading();
    let mut client = desk.client();
    client.ok("place_order", take("-0.08"));
    client.ok("set_tpsl", stop_at(130_000));
    client.ok("place_order", rest("-0.001", 101_000));
    client.ok("place_order", rest("-0.01", 120_000));
    client.ok("place_order", order(PERPS, 1, 2_000, "GTC"));
    let _watcher = desk.watch();
    desk.set_bitcoin(107_000);
    assert!(desk.reported("order_filled").contains("sold 0.001 BTC at $101,000.00"));
    desk.reported("loss_limit");
    desk.until("both books are clear", || desk.venue_resting() == 0 && desk.orders().is_empty());
    assert_eq!(desk.venue_stops().len(), 1);
}

#[test]
fn it_warns_before_the_api_wallet_expires_and_after_and_follows_a_renewal() {
    let desk = trading();
    let _watcher = desk.watch();
    desk.pass(160 * DAY);
    let checks = desk.venue_asked("extraAgents");
    desk.pass(DAY);
    desk.until("the wallet has been checked", || desk.venue_asked("extraAgents") > checks);
    assert!(desk.events("api_wallet_expiring").is_empty());
    desk.pass(7 * DAY);
    assert!(desk.reported("api_wallet_expiring").contains("--renew"));
    desk.pass(13 * DAY);
    assert!(desk.reported("api_wallet_unusable").contains("has expired"));
    desk.run(&["hyperliquid", "init", "--renew"]).unwrap();
    desk.reported("api_wallet_unusable_cleared");
}

#[test]
fn a_hyperliquid_that_hangs_is_reported_and_delays_no_exit_on_hashpower() {
    let desk = trading();
    desk.set_mark(4_000);
    desk.client().ok("place_order", take("-0.01"));
    desk.hold(PERPS, 5, 4_000);
    desk.other_trades(PERPS, 5, 3_790);
    let _watcher = desk.protect(PERPS, 3_850);

    // Nothing there is answered until the stop has closed, so a stop that waited for it would never close.
    let (sandbox, wallet) = (std::sync::Arc::clone(&desk.sandbox), desk.wallet);
    let seen = desk.proxy.seen().len();
    desk.proxy.hook(move |request| {
        if request.body["type"].is_null() {
            return request.forward();
        }
        holds_within(PATIENCE, || sandbox.exchange().unwrap().account(wallet).positions().next().is_none());
        None
    });
    desk.until("a request hangs", || desk.proxy.seen()[seen..].iter().any(|request| !request["type"].is_null()));
    let hung = desk.proxy.seen().iter().filter(|request| request["type"] == "clearinghouseState").count();
    desk.set_mark(3_800);
    desk.expect_prompt_close(PERPS);
    assert!(hung > 0 && desk.events("trigger_blocked").is_empty());
    desk.reported("hyperliquid_unreachable");
}

#[test]
fn at_its_usual_pace_it_stays_within_the_rate_limit_even_when_every_look_finds_a_change() {
    let desk = trading().through(&["direct"]);
    desk.client().ok("place_order", take("-0.01"));
    let weight = || {
        let light = ["clearinghouseState", "spotClearinghouseState", "l2Book", "orderStatus"];
        let methods = desk.venue().traffic().methods;
        methods.iter().map(|(kind, count)| count * if light.contains(&kind.as_str()) { 2 } else { 20 }).sum::<u64>()
    };
    let _watcher = desk.spawn_default_watcher();
    let checks = desk.venue_asked("extraAgents");
    desk.until("its first look is over", || desk.venue_asked("extraAgents") > checks);
    let before = weight();
    let started = std::time::Instant::now();
    let histories = desk.venue_asked("userFillsByTime");
    while desk.venue_asked("userFillsByTime") < histories + 2 {
        assert!(started.elapsed() < PATIENCE);
        desk.venue().fund(desk.wallet, usdc(1)).unwrap();
        std::thread::sleep(Duration::from_millis(200));
    }
    // A loaded machine only makes it slower.
    let per_minute = (weight() - before) * 60_000 / u64::try_from(started.elapsed().as_millis()).unwrap();
    println!("{per_minute} of weight a minute");
    assert!(per_minute < 900, "{per_minute}");
}
