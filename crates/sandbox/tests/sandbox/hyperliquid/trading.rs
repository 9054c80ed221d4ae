//! Orders, margin, stops and liquidation.

use super::*;
use crate::support::BOB;

fn canceled(word: &str) -> Option<OrderState> {
    Some(OrderState::Canceled(word.into()))
}

#[tokio::test]
async fn an_ioc_walks_the_book_that_was_shown_and_pays_the_takers_fee() {
    let sandbox = sandbox();
    let alice = Trader::funded(&sandbox, ALICE, "100000");
    let book = alice.ask(info::book());
    assert_eq!((book.bids.len(), book.mid(), alice.ask(info::market()).asset), (20, Some(of("100000.5")), ASSET));
    let walk = book.walk(of("-5"), Some(of("99998"))).unwrap();
    let Status::Filled { size, .. } = alice.place(named(limit("-5", "99998", Tif::Ioc), 1)).await else { panic!() };
    assert_eq!((size, walk.filled, alice.state_of(1)), (of("3.00003"), of("-3.00003"), Some(OrderState::Filled)));
    let fees: i128 = alice.fills().iter().map(|fill| fill.fee.get()).sum();
    assert!(fees.abs_diff(Fees::BASE.taker.of(walk.value).unwrap().get()) < 3);
    let expected = Cross::funded(usd("100000")).after_trade(walk.filled, walk.value, Usdc::new(fees));
    assert_eq!(alice.read().cross(&MarginTiers::bitcoin()), expected);

    assert_eq!(refused(alice.place(limit("-1", "99998", Tif::Ioc)).await).reason, Reason::NoMatch);
    sandbox.advance(1).unwrap();
    assert_eq!(alice.ask(info::book()).bids, book.bids);
    alice.place(limit("4", "100010", Tif::Ioc)).await;
    assert_eq!(alice.read().size(), of("0.99997"));
    alice.assert_history_adds_up();
}

#[tokio::test]
async fn a_resting_order_fills_at_its_own_price_when_the_market_passes_it() {
    let sandbox = sandbox();
    let alice = Trader::funded(&sandbox, ALICE, "100000");
    let Status::Resting { oid } = alice.place(named(limit("-0.5", "101000", Tif::Alo), 1)).await else { panic!() };
    alice.place(named(limit("-0.5", "103000", Tif::Gtc), 2)).await;
    set_price(&sandbox, "102000");
    let [fill] = &alice.fills()[..] else { panic!() };
    assert_eq!((fill.oid, fill.price, fill.fee, fill.crossed), (oid, of("101000"), usd("7.575"), false));
    assert_eq!([1, 2, 3].map(|id| alice.state_of(id)), [Some(OrderState::Filled), Some(OrderState::Open), None]);

    let cancel = Action::CancelByCloid { cancels: vec![CancelByCloid { asset: ASSET, cloid: Cloid([2; 16]) }] };
    assert_eq!(alice.act(cancel).await, Status::Success);
    assert_eq!((alice.state_of(2), alice.ask(info::open_orders(ALICE))), (canceled("canceled"), vec![]));
    let too_late = alice.act(Action::Cancel { cancels: vec![Cancel { asset: ASSET, oid }] }).await;
    assert_eq!(refused(too_late).reason, Reason::NotOpen);
}

#[tokio::test]
async fn accounts_trade_with_each_other_and_never_with_themselves() {
    let sandbox = sandbox();
    let empty = hashpower_sandbox::HyperliquidFaults { depth_percent: Some(0), ..Default::default() };
    sandbox.hyperliquid().set_faults(empty).unwrap();
    let alice = Trader::funded(&sandbox, ALICE, "100000");
    let bob = Trader::funded(&sandbox, BOB, "100000");
    bob.place(named(limit("-1", "100050", Tif::Gtc), 1)).await;
    alice.place(named(limit("-1", "100020", Tif::Gtc), 1)).await;
    assert!(matches!(alice.place(limit("1.5", "100100", Tif::Gtc)).await, Status::Resting { .. }));
    assert_eq!((alice.state_of(1), bob.state_of(1)), (canceled("selfTradeCanceled"), Some(OrderState::Filled)));
    assert_eq!([alice.read().size(), bob.read().size()], ["1", "-1"].map(of));
    assert_eq!(alice.fills()[0].tid, bob.fills()[0].tid);
    let book = alice.ask(info::book());
    assert_eq!((book.bids, book.asks), (vec![Level { price: of("100100"), size: of("0.5") }], vec![]));
}

#[tokio::test]
async fn each_bad_order_is_refused_in_the_venues_words() {
    let sandbox = sandbox();
    let alice = Trader::funded(&sandbox, ALICE, "1000");
    let reducing = OrderRequest { reduce_only: true, ..limit("0.01", "101000", Tif::Ioc) };
    let cases = [
        (limit("0.01", "99000.5", Tif::Gtc), "divisible by tick size", Some("tickRejected")),
        (limit("0.0001", "99000", Tif::Gtc), "minimum value of $10", Some("minTradeNtlRejected")),
        (limit("0.21", "99000", Tif::Gtc), "Insufficient margin", Some("perpMarginRejected")),
        (limit("0.01", "100001", Tif::Alo), "bbo was 100000@100001", Some("badAloPxRejected")),
        (limit("0.01", "100000", Tif::Ioc), "could not immediately match", Some("iocCancelRejected")),
        (reducing, "would increase position", Some("reduceOnlyRejected")),
        (limit("0.000015", "99000", Tif::Gtc), "invalid size", None),
        (limit("0", "99000", Tif::Gtc), "zero size", None),
        (limit("0.01", "19000", Tif::Gtc), "80% away", None),
        (limit("1000000000000000000000000000", "99000", Tif::Gtc), "too large", None),
        (OrderRequest { asset: 0, ..limit("0.01", "99000", Tif::Gtc) }, "halted", None),
    ];
    for ((order, words, status), id) in cases.into_iter().zip(0..) {
        let message = refused(alice.place(named(order, id)).await).message;
        assert!(message.contains(words), "{message}");
        assert_eq!(alice.state_of(id), status.map(|word| OrderState::Rejected(word.into())));
    }
    assert_eq!(alice.read().equity, usd("1000"));
}

#[tokio::test]
async fn leverage_limits_the_position_with_its_orders_and_what_can_be_withdrawn() {
    let sandbox = sandbox();
    let alice = Trader::short(&sandbox, "60045").await;
    let leverage = |leverage| alice.act(Action::UpdateLeverage { asset: ASSET, is_cross: true, leverage });
    assert_eq!(alice.ask(info::leverage(ALICE)), Leverage { is_cross: true, value: 20 });
    assert_eq!(alice.read().withdrawable, usd("50000"));
    refused(leverage(41).await);
    refused(leverage(1).await);
    assert_eq!(leverage(2).await, Status::Success);
    assert!(matches!(alice.place(named(limit("-0.2", "110000", Tif::Gtc), 1)).await, Status::Resting { .. }));
    assert_eq!(refused(alice.place(limit("-0.001", "110000", Tif::Gtc)).await).reason, Reason::Margin);
    assert!(sandbox.hyperliquid().fund(ALICE, usd("-1")).unwrap_err().to_string().contains("only $0.00"));

    set_price(&sandbox, "111000");
    assert_eq!(alice.state_of(1), canceled("marginCanceled"));
    let reducing = OrderRequest { reduce_only: true, ..limit("3", "112000", Tif::Ioc) };
    assert!(matches!(alice.place(reducing).await, Status::Filled { size, .. } if size == of("1")));
    sandbox.hyperliquid().fund(ALICE, usd("-100")).unwrap();
    alice.assert_history_adds_up();
}

#[tokio::test]
async fn a_stop_closes_whatever_the_position_has_become_and_takes_its_sibling_with_it() {
    let sandbox = sandbox();
    let alice = Trader::short(&sandbox, "100000").await;
    assert_eq!(alice.act(trigger(Tpsl::Sl, "110000", "115000")).await, Status::Waiting);
    assert_eq!(alice.act(trigger(Tpsl::Tp, "80000", "85000")).await, Status::Waiting);
    alice.place(limit("-0.5", "99000", Tif::Ioc)).await;
    set_price(&sandbox, "109999");
    let held =
        Vec::from_iter(alice.ask(info::open_orders(ALICE)).iter().map(|it| (it.is_take_profit(), it.trigger_px)));
    assert_eq!((alice.read().size(), held), (of("-1.5"), vec![(true, of("80000")), (false, of("110000"))]));
    set_price(&sandbox, "110000");
    assert_eq!((alice.read().size(), alice.ask(info::open_orders(ALICE))), (Size::ZERO, vec![]));
    alice.assert_history_adds_up();
}

#[tokio::test]
async fn a_stop_that_the_price_jumps_far_past_is_spent_and_closes_nothing() {
    for (worst, jump) in [("111000", "112000"), ("150000", "122000")] {
        let sandbox = sandbox();
        let alice = Trader::short(&sandbox, "100000").await;
        alice.act(trigger(Tpsl::Sl, "110000", worst)).await;
        set_price(&sandbox, jump);
        assert_eq!((alice.read().size(), alice.ask(info::open_orders(ALICE))), (of("-1"), vec![]));
    }
}

#[tokio::test]
async fn liquidation_comes_at_the_price_shown_and_sells_a_fifth_first() {
    let sandbox = sandbox();
    let alice = Trader::short(&sandbox, "21545").await;
    alice.place(named(limit("0.1", "90000", Tif::Gtc), 1)).await;
    assert_eq!(alice.read().position.unwrap().liquidation_price, Some(of("120000")));
    set_price(&sandbox, "120000");
    assert_eq!(alice.read().size(), of("-1"));
    set_price(&sandbox, "120001");
    assert_eq!((alice.read().size(), alice.state_of(1)), (of("-0.8"), canceled("liquidatedCanceled")));
    assert!(alice.fills()[1].liquidated(ALICE));
    alice.assert_history_adds_up();
}

#[tokio::test]
async fn a_jump_past_the_backstop_takes_all_the_margin_and_the_api_wallet_with_it() {
    let sandbox = sandbox();
    let alice = Trader::short(&sandbox, "21545").await;
    set_price(&sandbox, "120600");
    assert_eq!((alice.read().size(), alice.read().equity), (Size::ZERO, Usdc::ZERO));
    assert_eq!(Vec::from_iter(alice.ledger().iter().map(LedgerEntry::kind)), ["deposit", "liquidation"]);
    alice.assert_history_adds_up();
    assert_eq!(refused(alice.act(Action::Noop).await).reason, Reason::UnknownSigner);
}

#[tokio::test]
async fn a_unified_account_shows_its_balance_only_among_the_spot_balances() {
    let sandbox = sandbox();
    let alice = Trader::short(&sandbox, "50000").await;
    let standard = alice.read();
    sandbox.hyperliquid().set_mode(ALICE, "unifiedAccount").unwrap();
    assert_eq!(Account { withdrawable: standard.withdrawable, ..alice.read() }, standard);
    let misread = Account::of(AccountMode::Standard, &alice.ask(info::perps_state(ALICE)), &SpotState::default());
    assert_ne!(misread.unwrap().equity, standard.equity);
}
