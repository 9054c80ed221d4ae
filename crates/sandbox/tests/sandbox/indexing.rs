//! The rows that the subgraphs make of events.

use std::collections::BTreeSet;

use alloy_primitives::Address;
use hashpower_core::{Action, Expiry, Market, OrderId, Price, Quantity, Side, Timestamp, Usdc, Venue};
use hashpower_sandbox::Sandbox;
use serde_json::{Value, json};

use crate::support::{ALICE, BOB, CAROL, FIRST_EXPIRY, FRONT, START, data, empty, number, order};

async fn all(sandbox: &Sandbox, venue: Venue, collection: &str, filter: &str, fields: &str) -> Vec<Value> {
    let date = if venue == Venue::Futures { "expirationAt" } else { "" };
    let mut rows = Vec::new();
    loop {
        let arguments = format!("first: 1000, skip: {}, where: {{ {filter} }}", rows.len());
        let query = format!("{{ rows: {collection}({arguments}) {{ {fields} {date} }} }}");
        match data(sandbox, &venue.to_string(), &query).await["rows"].as_array().unwrap().as_slice() {
            [] => return rows,
            page => rows.extend_from_slice(page),
        }
    }
}

fn market_of(row: &Value) -> Market {
    row.get("expirationAt").map_or(Market::Perps, |date| Market::Futures(Expiry::try_from(number(date)).unwrap()))
}

fn user_of(row: &Value) -> Address {
    row["user"]["id"].as_str().unwrap().parse().unwrap()
}

/// Open orders, levels and positions, which the subgraphs work out from events alone.
pub async fn assert_subgraphs_match_the_chain(sandbox: &Sandbox) {
    let exchange = sandbox.exchange().unwrap();
    for venue in Venue::ALL {
        let resting = exchange.accounts().flat_map(|(wallet, _)| exchange.orders_of(wallet));
        let resting: Vec<_> = resting.filter(|order| order.market.venue() == venue).collect();
        let open = "status_in: [ACTIVE, PARTIALLY_FILLED]";
        let orders = all(sandbox, venue, "orders", open, "id user { id } quantity").await;
        let id = |row: &Value| serde_json::from_value::<OrderId>(row["id"].clone()).unwrap();
        assert_eq!(
            BTreeSet::from_iter(orders.iter().map(|row| (id(row), user_of(row), number(&row["quantity"])))),
            BTreeSet::from_iter(resting.iter().map(|order| (order.id, order.owner, order.quantity.abs().get()))),
        );

        let levels =
            all(sandbox, venue, "priceLevels", "orderCount_not: 0", "price isBid totalQuantity orderCount").await;
        let places =
            BTreeSet::from_iter(resting.iter().map(|order| (order.market, order.quantity.side(), order.price)));
        assert_eq!(levels.len(), places.len());
        for row in levels {
            let side = if row["isBid"] == true { Side::Buy } else { Side::Sell };
            let price = Price::try_from(number(&row["price"])).unwrap();
            let level = exchange.book(market_of(&row)).level(side, price).unwrap();
            assert_eq!(
                (number(&row["totalQuantity"]), &row["orderCount"]),
                (level.size.get(), &json!(level.queue.len()))
            );
        }

        let sessions = all(sandbox, venue, "positionSessions", "status: OPEN", "user { id } netQuantity").await;
        let positions = exchange.accounts().flat_map(|(wallet, account)| {
            account.positions().map(move |(market, position)| (wallet, market, position.quantity.get()))
        });
        assert_eq!(
            BTreeSet::from_iter(sessions.iter().map(|row| (user_of(row), market_of(row), number(&row["netQuantity"])))),
            BTreeSet::from_iter(positions.filter(|(_, market, _)| market.venue() == venue)),
        );
    }
}

#[tokio::test]
async fn a_sweep_is_one_trade_for_the_taker_and_its_own_order_is_cancelled() {
    let sandbox = empty();
    for (maker, price, quantity) in [(ALICE, 37_680_000, -2), (BOB, 37_680_000, -1), (CAROL, 37_700_000, -4)] {
        sandbox.act(maker, &order(FRONT, price, quantity)).unwrap();
    }
    sandbox.act(BOB, &order(FRONT, 37_700_000, 4)).unwrap();
    sandbox.act(ALICE, &order(FRONT, 37_600_000, 1)).unwrap();
    sandbox.act(BOB, &order(FRONT, 37_600_000, -1)).unwrap();

    let query = format!(
        r#"{{ user(id: "{BOB}") {{
            trades(orderBy: blockNumber) {{ tradePrice tradeQuantity tradingFee realizedPnl fillCount }}
            orders {{ status filledQuantity cancelledQuantity averageFillPrice }}
        }} futures(id: 0) {{ totalVolume totalFills totalTrades totalOrders activeOrders totalUsers }} }}"#
    );
    let trade = |price, quantity, fee, pnl, fills| json!({ "tradePrice": price, "tradeQuantity": quantity, "tradingFee": fee, "realizedPnl": pnl, "fillCount": fills });
    let ended = |status, filled, cancelled, price| json!({ "status": status, "filledQuantity": filled, "cancelledQuantity": cancelled, "averageFillPrice": price });
    // The chain realises -86667. The real indexer works from the average entry, and so misses by one.
    let expected = json!({
        "user": {
            "trades": [trade("37686666", "3", "113060", "0", 2), trade("37600000", "-1", "37600", "-86666", 1)],
            "orders": [
                ended("CANCELLED", "0", "1", "0"),
                ended("FILLED", "3", "1", "37686666"),
                ended("FILLED", "1", "0", "37600000"),
            ],
        },
        "futures": {
            "totalVolume": "150660000", "totalFills": 6, "totalTrades": 5,
            "totalOrders": 6, "activeOrders": 1, "totalUsers": 3,
        },
    });
    assert_eq!(data(&sandbox, "futures", &query).await, expected);
    let emptied = format!(r#"{{ priceLevel(id: "{FIRST_EXPIRY}-37680000-ask") {{ totalQuantity orderCount }} }}"#);
    assert_eq!(
        data(&sandbox, "futures", &emptied).await["priceLevel"],
        json!({ "totalQuantity": "0", "orderCount": 0 })
    );
}

#[tokio::test]
async fn a_flip_closes_one_session_and_opens_another() {
    let sandbox = empty();
    sandbox.act(ALICE, &order(Market::Perps, 37_000_000, -2_000_000)).unwrap();
    sandbox.act(BOB, &order(Market::Perps, 37_000_000, 2_000_000)).unwrap();
    sandbox.act(CAROL, &order(Market::Perps, 38_000_000, 5_000_000)).unwrap();
    sandbox.act(BOB, &order(Market::Perps, 38_000_000, -5_000_000)).unwrap();
    let fields = "status netQuantity entryPrice closePrice realizedPnl tradingFees";
    let query = format!(r#"{{ positionSessions(where: {{ user: "{BOB}" }}) {{ {fields} }} }}"#);
    let expected = json!([
        {
            "status": "CLOSE", "netQuantity": "0", "entryPrice": "37000000", "closePrice": "38000000",
            "realizedPnl": "2000000", "tradingFees": "132000",
        },
        {
            "status": "OPEN", "netQuantity": "-3000000", "entryPrice": "38000000", "closePrice": "0",
            "realizedPnl": "0", "tradingFees": "0",
        },
    ]);
    assert_eq!(data(&sandbox, "perps", &query).await["positionSessions"], expected);
}

#[tokio::test]
async fn funding_paid_is_negative() {
    let sandbox = empty();
    sandbox.act(ALICE, &order(Market::Perps, 38_000_000, -2_000_000)).unwrap();
    sandbox.act(BOB, &order(Market::Perps, 38_000_000, 1_000_000)).unwrap();
    sandbox.act(CAROL, &order(Market::Perps, 37_900_000, 1_000_000)).unwrap();
    sandbox.advance(3_600).unwrap();
    let owed = sandbox.exchange().unwrap().pending_funding(BOB).unwrap();
    assert!(owed > Usdc::ZERO);
    sandbox.act(BOB, &order(Market::Perps, 30_000_000, 1)).unwrap();
    let query = "{ fundingSettlements { amount user { totalFundingPaid } positionSession { fundingFees } } }";
    let expected = json!([{
        "amount": owed.negated(), "user": { "totalFundingPaid": owed }, "positionSession": { "fundingFees": owed.negated() },
    }]);
    assert_eq!(data(&sandbox, "perps", query).await["fundingSettlements"], expected);
}

#[tokio::test]
async fn liquidations_and_settlements_are_trades_without_fills() {
    let sandbox = empty();
    sandbox.act(ALICE, &order(FRONT, 37_660_000, -150)).unwrap();
    sandbox.act(BOB, &order(FRONT, 37_660_000, 150)).unwrap();
    sandbox.act(CAROL, &order(FRONT, 30_000_000, 1)).unwrap();
    sandbox.set_price(Price::new(41_000_000)).unwrap();
    sandbox.act(CAROL, &Action::LiquidatePosition { market: FRONT, user: ALICE, size: Quantity::new(150) }).unwrap();
    sandbox.mine_at(Timestamp::new(FIRST_EXPIRY.get() + 1)).unwrap();
    sandbox.set_price(Price::new(42_000_000)).unwrap();
    sandbox.act(CAROL, &Action::Settle { positions: vec![(BOB, FIRST_EXPIRY)] }).unwrap();
    sandbox.act(CAROL, &Action::RemoveOutdated { ids: vec![OrderId::numbered(3)] }).unwrap();

    let query = "{ trades(where: { fillCount: 0 }, orderBy: realizedPnl) {
        tradePrice tradeQuantity realizedPnl isLiquidation isBackstopAssignment
    } futuresExpirations { settlementPrice } orders(where: { status: EXPIRED }) { price } }";
    let trade = |price, quantity, pnl, liquidation, backstop| {
        json!({
            "tradePrice": price, "tradeQuantity": quantity, "realizedPnl": pnl,
            "isLiquidation": liquidation, "isBackstopAssignment": backstop,
        })
    };
    let expected = json!({
        "trades": [
            trade("41000000", "150", "-501000000", true, false),
            trade("41000000", "-150", "0", false, true),
            trade("42000000", "-150", "651000000", false, false),
        ],
        "futuresExpirations": [{ "settlementPrice": "42000000" }],
        "orders": [{ "price": "30000000" }],
    });
    assert_eq!(data(&sandbox, "futures", query).await, expected);
}

#[tokio::test]
async fn candles_sum_up_ticks_and_leave_out_the_unfinished_bucket_unless_asked() {
    let sandbox = empty();
    for (wait, price) in [(60, 39_000_000), (60, 36_000_000), (60, 38_000_000), (3_600, 40_000_000)] {
        sandbox.advance(wait).unwrap();
        sandbox.set_price(Price::new(price)).unwrap();
    }
    let query = r#"{
        finished: hashpriceUsdCandles(interval: "hour") { timestamp open high low close sum count }
        all: hashpriceUsdCandles(interval: hour, current: include) { close }
    }"#;
    let expected = json!({
        "finished": [{
            "timestamp": format!("{START}000000"), "open": "3766413350", "high": "3900000000", "low": "3600000000",
            "close": "3800000000", "sum": "15066413350", "count": "4",
        }],
        "all": [{ "close": "4000000000" }, { "close": "3800000000" }],
    });
    assert_eq!(data(&sandbox, "oracles", query).await, expected);
}
