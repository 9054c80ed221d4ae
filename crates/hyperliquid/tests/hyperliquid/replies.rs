//! What `/info` answers.

use alloy_primitives::Address;
use hashpower_core::Usdc;
use hashpower_hyperliquid::*;
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::{of, seeded, usd};

const USER: Address = Address::repeat_byte(0xa1);
const OTHER: Address = Address::repeat_byte(0xb0);

fn read<T>(query: Query<T>, reply: &Value) -> Result<T, Unreadable> {
    query.read(reply.to_string().as_bytes())
}

fn assets(bitcoin: Value) -> Value {
    let tiers = json!([{ "lowerBound": "0.0", "maxLeverage": 40 }, { "lowerBound": "150000000.0", "maxLeverage": 20 }]);
    json!([
        { "universe": [{ "name": "ODD", "szDecimals": "?" }, bitcoin], "marginTables": [[51, 0], [56, { "marginTiers": tiers }]] },
        [null, { "markPx": "90001.0", "oraclePx": "90000.0", "funding": "-0.0000012345", "midPx": null, "new": [] }],
    ])
}

fn position(coin: &str, size: &str, value: &str, mode: &str) -> Value {
    json!({ "type": "oneWay", "position": {
        "coin": coin, "szi": size, "entryPx": "90000.0", "positionValue": value, "unrealizedPnl": "0.0",
        "marginUsed": "500.0", "liquidationPx": null, "leverage": { "type": mode, "value": 3 },
    } })
}

/// Short one bitcoin, with a cross and an isolated position beside it.
fn perps() -> Value {
    json!({
        "time": 5,
        "marginSummary": { "accountValue": "30500.0", "totalMarginUsed": "1500.0" },
        "crossMarginSummary": { "accountValue": "30000.0", "totalMarginUsed": "1000.0" },
        "crossMaintenanceMarginUsed": "1225.0",
        "withdrawable": "20000.0",
        "assetPositions": [
            position("ETH", "2.0", "5000.0", "cross"),
            position("BTC", "-1.0", "90000.0", "cross"),
            position("SOL", "9.0", "900.0", "isolated"),
        ],
    })
}

fn order(status: &str) -> Value {
    json!({ "status": "order", "order": { "status": status, "statusTimestamp": 2, "order": {
        "coin": "BTC", "side": "A", "limitPx": "90000.0", "sz": "0.5", "origSz": "1.0", "oid": 1, "timestamp": 1,
        "isTrigger": false, "triggerPx": "0.0", "isPositionTpsl": false, "reduceOnly": false, "orderType": "Limit",
    } } })
}

fn account(mode: &str, spot: &Value) -> Result<Account, AccountError> {
    let mode = read(info::account_mode(USER), &json!(mode)).unwrap();
    Account::of(mode, &read(info::perps_state(USER), &perps()).unwrap(), &read(info::spot_state(USER), spot).unwrap())
}

#[test]
fn bitcoin_is_found_by_name_whatever_the_other_assets_hold() {
    let terms = |table: Value| json!({ "name": "BTC", "szDecimals": 5, "maxLeverage": 50, "marginTableId": table });
    let market = read(info::market(), &assets(terms(json!(56)))).unwrap();
    assert_eq!((market.asset, market.mark, market.funding), (1, of("90001"), of("-0.0000012345")));
    assert_eq!((market.grid, market.tiers), (Grid::BITCOIN, MarginTiers::bitcoin()));
    let leverage = |table| read(info::market(), &assets(terms(table))).map(|it| it.tiers.max_leverage(Usdc::ZERO)).ok();
    assert_eq!([json!(25), Value::Null, json!(57)].map(leverage), [Some(25), Some(50), None]);
    assert!(read(info::market(), &assets(json!({ "name": "UBTC" }))).is_err());
}

#[test]
fn numbers_printed_through_floats_come_back_exact() {
    let price = |text: &str| serde_json::from_value::<CoinPrice>(text.into()).ok();
    assert_eq!(price("2703997.4500000002"), Some(of("2703997.45")));
    assert_eq!(price("-2684105.0099999998"), Some(of("-2684105.01")));
    assert_eq!(price("-0.0000005"), Some(of("-0.000001")));
    assert_eq!(["", "NaN", "1e5", "1.0000001e5", "1.00000é"].map(price), [None; 5]);
}

#[test]
fn a_book_that_cannot_be_is_unreadable() {
    let level = |price: &str| json!({ "px": price, "sz": "1.0" });
    for levels in [
        json!([[level("2")], [level("1")]]),
        json!([[level("1"), level("2")], []]),
        json!([[level("0")], []]),
        json!([]),
    ] {
        assert!(read(info::book(), &json!({ "time": 1, "levels": levels })).is_err(), "{levels}");
    }
    assert!(read(info::book(), &Value::Null).is_err());
}

#[test]
fn the_balance_is_read_from_where_the_accounts_mode_keeps_it() {
    let tiers = MarginTiers::bitcoin();
    let mut spot =
        json!({ "balances": [{ "token": 0, "total": "50000.0", "hold": "1500.0" }, { "total": "7.0", "hold": "0" }] });
    let standard = account("default", &spot).unwrap();
    assert_eq!((standard.equity, standard.size(), standard.other_positions.len()), (usd("30500"), of("-1"), 2));
    assert_eq!(
        standard.cross(&tiers),
        Ok(Cross { cash: usd("120000"), size: of("-1"), other_maintenance: usd("100") })
    );

    let unified = account("unifiedAccount", &spot).unwrap();
    assert_eq!([unified.equity, unified.cross_equity, unified.withdrawable], ["50000", "49500", "48500"].map(usd));
    // The venue gave none. The cash less the other position's margin, $139,400, is 101.25% of this price.
    assert_eq!(unified.position.unwrap().liquidation_price, Some(of("137679.012346")));
    spot["tokenToAvailableAfterMaintenance"] = json!([[0, "40000.0"]]);
    assert_eq!(account("unifiedAccount", &spot).unwrap().cross_equity, usd("41225"));

    for mode in ["portfolioMargin", "somethingNew"] {
        assert_eq!(account(mode, &spot), Err(AccountError::Mode(mode.into())));
    }
}

#[test]
fn an_account_without_its_clock_or_its_maintenance_margin_is_not_passed_off_as_safe() {
    for field in ["time", "crossMaintenanceMarginUsed"] {
        let mut reply = perps();
        reply.as_object_mut().unwrap().remove(field);
        let state = read(info::perps_state(USER), &reply).unwrap();
        assert_eq!(state.positions().count(), 3);
        assert_eq!(Account::of(AccountMode::Standard, &state, &SpotState::default()), Err(AccountError::Incomplete));
    }
}

#[test]
fn an_order_is_missing_only_when_the_venue_says_so() {
    let state = |reply: &Value| {
        read(info::order_status(USER, OrderRef::Venue(Oid(1))), reply).map(|record| record.map(|it| it.state)).ok()
    };
    assert_eq!(state(&json!({ "status": "unknownOid" })), Some(None));
    assert_eq!(
        [json!({ "status": "busy" }), json!({ "status": "order" }), Value::Null].each_ref().map(state),
        [None, None, None]
    );
    for (word, expected) in [
        ("open", OrderState::Open),
        ("scheduledCancel", OrderState::Canceled("scheduledCancel".into())),
        ("newlyCanceled", OrderState::Canceled("newlyCanceled".into())),
        ("oracleRejected", OrderState::Rejected("oracleRejected".into())),
        ("parked", OrderState::Unknown("parked".into())),
    ] {
        assert_eq!(state(&order(word)), Some(Some(expected)));
    }
}

#[test]
fn a_transfer_counts_only_where_it_reaches_the_margin() {
    let send = |from: Address, to: Address, source: &str, token: &str| {
        json!({ "type": "send", "user": from, "destination": to, "sourceDex": source, "destinationDex": "",
            "token": token, "amount": "10.0", "fee": "0.0" })
    };
    for (delta, standard, unified) in [
        (json!({ "type": "deposit", "usdc": "10.0" }), Some("10"), Some("10")),
        (json!({ "type": "withdraw", "usdc": "9.0", "fee": "1.0" }), Some("-10"), Some("-10")),
        (json!({ "type": "accountClassTransfer", "usdc": "10.0", "toPerp": false }), Some("-10"), Some("0")),
        (
            json!({ "type": "subAccountTransfer", "usdc": "10.0", "user": OTHER, "destination": USER }),
            Some("10"),
            Some("10"),
        ),
        (send(USER, USER, "spot", "USDC"), Some("10"), Some("0")),
        (send(USER, OTHER, "", "USDC"), Some("-10"), Some("-10")),
        (send(OTHER, USER, "spot", "HYPE"), Some("0"), Some("0")),
        (json!({ "type": "liquidation", "accountValue": "3.0" }), None, None),
        (json!({ "type": "somethingNew", "usdc": "10.0" }), None, None),
    ] {
        let entry: LedgerEntry = serde_json::from_value(json!({ "time": 1, "hash": "0x", "delta": delta })).unwrap();
        assert_eq!(entry.transferred(USER, &AccountMode::Standard), Ok(standard.map(usd)), "{delta}");
        assert_eq!(entry.transferred(USER, &AccountMode::Unified), Ok(unified.map(usd)), "{delta}");
    }
}

/// Reads the rates 0, 1, 2… with these times, from a venue that gives 500 at once.
fn page_through(times: &[u64]) -> (Vec<i128>, bool) {
    let mut pages = info::funding_rates(Millis(0), Millis(10_000));
    while let Some(query) = pages.next_query() {
        let from = serde_json::from_str::<Value>(&query.body()).unwrap()["startTime"].as_u64().unwrap();
        let rows = times.iter().zip(0..).filter(|(time, _)| **time >= from).take(500);
        let page = rows.map(|(time, place)| json!({ "time": time, "fundingRate": Rate::new(place) })).collect();
        let page = query.read(Value::to_string(&page).as_bytes()).unwrap();
        assert_eq!(query.extra_weight(&page) as usize, page.len() / 20);
        pages.add(page);
    }
    (pages.items.iter().map(|hour| hour.rate.get()).collect(), pages.is_cut_short)
}

#[test]
fn pages_that_split_a_millisecond_lose_and_repeat_nothing() {
    let times = Vec::from_iter((0..1_700).map(|place| place / 7));
    assert_eq!(page_through(&times), (Vec::from_iter(0..1_700), false));
    let crowded = [vec![3; 600], vec![4]].concat();
    assert_eq!(page_through(&crowded), ((0..500).chain([600]).collect(), true));
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_reply_with_one_mangled_number_never_panics(place in 0..60_usize, number in "-?[0-9]{1,33}(\\.[0-9]{0,12})?") {
        let mangle = |reply: Value| {
            let text = reply.to_string();
            let mut pieces = Vec::from_iter(text.split('"'));
            let numbers = Vec::from_iter((0..pieces.len()).filter(|at| pieces[*at].parse::<Rate>().is_ok()));
            pieces[numbers[place % numbers.len()]] = &number;
            pieces.join("\"")
        };
        let listing = assets(json!({ "name": "BTC", "szDecimals": 5, "maxLeverage": 40, "marginTableId": 56 }));
        let market = info::market().read(mangle(listing).as_bytes());
        let state = info::perps_state(USER).read(mangle(perps()).as_bytes());
        if let (Ok(market), Ok(state)) = (market, state) {
            prop_assert!(market.grid.price_above(market.mark) >= market.mark);
            let account = Account::of(AccountMode::Standard, &state, &SpotState::default()).unwrap();
            let liquidation = account.cross(&market.tiers).and_then(|cross| cross.liquidation_price(&market.tiers));
            prop_assert!(liquidation.ok().flatten().is_none_or(|price| price >= CoinPrice::ZERO));
        }
    }
}
