//! What clients send as arguments.

use hashpower_core::{Expiry, Price, Quantity, TimeInForce, Venue};
use hashpower_mcp::ToolError;
use hashpower_mcp::args::{self, Both, Count, ExpiryArg, Hash32, NoArgs, PriceArg, QuantityArg, Slug, Wallet};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::client::{KEY, PHRASE, WALLET, rig};

#[derive(Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Args {
    venue: Option<Venue>,
    price: Option<PriceArg>,
    quantity: Option<QuantityArg>,
    expiration_at: Option<ExpiryArg>,
    time_in_force: TimeInForce,
    max_levels: Count<1, 50, 10>,
    wallet: Option<Wallet>,
    slug: Option<Slug>,
    order_ids: Vec<Hash32>,
    orders: Vec<Order>,
    reduce_only: bool,
    days: Option<u32>,
}

#[derive(Debug, PartialEq, Deserialize)]
struct Order {
    price: PriceArg,
}

fn parse(arguments: Value) -> Args {
    args::parse(&arguments).unwrap()
}

fn refusal(arguments: Value) -> ToolError {
    let error = args::parse::<Args>(&arguments).unwrap_err();
    assert!(!error.retryable);
    error
}

#[test]
fn json_numbers_read_as_strings_do() {
    let expected = Args {
        price: Some(PriceArg(Price::new(37_680_000))),
        quantity: Some(QuantityArg(Quantity::new(-16))),
        ..Args::default()
    };
    assert_eq!(parse(json!({ "price": "37680000", "quantity": " -016 " })), expected);
    assert_eq!(parse(json!({ "price": 37_680_000, "quantity": -16 })), expected);
    assert_eq!(parse(json!({ "price": 3.768e7, "quantity": -16.0 })), expected);
}

#[test]
fn counts_choices_and_flags_are_lenient() {
    let read =
        parse(json!({ "maxLevels": "5", "venue": "Perps", "timeInForce": "ioc", "reduceOnly": "True", "days": "90" }));
    assert_eq!((read.max_levels.0, read.venue, read.time_in_force), (5, Some(Venue::Perps), TimeInForce::Ioc));
    assert_eq!((read.reduce_only, read.days), (true, Some(90)));
}

#[test]
fn null_and_empty_are_absent() {
    for absent in [Value::Null, json!(""), json!("  ")] {
        let arguments = json!({ "wallet": absent, "maxLevels": absent, "timeInForce": absent, "orders": absent });
        assert_eq!(parse(arguments), Args::default());
        assert_eq!(parse(absent).max_levels.0, 10);
    }
}

#[test]
fn lists_may_be_quoted_or_single() {
    let id = format!("0x{KEY}");
    let expected = parse(json!({ "orderIds": [id] }));
    assert_eq!(expected.order_ids.len(), 1);
    assert_eq!(parse(json!({ "orderIds": id })), expected);
    assert_eq!(parse(json!({ "orderIds": json!([id]).to_string() })), expected);
}

#[test]
fn a_wallet_reads_the_same_in_any_case() {
    let wallet = parse(json!({ "wallet": WALLET })).wallet;
    assert_eq!(wallet, parse(json!({ "wallet": WALLET.to_lowercase() })).wallet);
    assert_eq!(json!(wallet), WALLET.to_lowercase());
}

#[test]
fn a_refusal_names_the_field_and_the_fix() {
    let least_int256 = "-57896044618658097711785492504343953926634992332820282019728792003956564819968";
    let cases = [
        (json!({ "price": "37.68" }), "`price`", "\"37680000\""),
        (json!({ "price": 37.68 }), "6 decimals", "\"37680000\""),
        (json!({ "price": "$38.00" }), "`price`", "\"38000000\""),
        (json!({ "price": "38.00" }), "`price`", "\"38000000\""),
        (json!({ "price": 9_007_199_254_740_993_u64 }), "2^53", "6 decimals"),
        (json!({ "price": "-1" }), "negative", "positive"),
        (json!({ "price": "0x10" }), "`price`", "digits only"),
        (json!({ "price": "37,680,000" }), "`price`", "separator"),
        (json!({ "quantity": "1.5" }), "`quantity`", "\"1500000\""),
        (json!({ "quantity": "9".repeat(80) }), "too large", "whole contracts"),
        (json!({ "quantity": least_int256 }), "too large", "whole contracts"),
        (json!({ "quantity": i128::MIN.to_string() }), "too large", "whole contracts"),
        (json!({ "expirationAt": "1800878400000" }), "must be in Unix seconds", "\"1800878400\""),
        (json!({ "maxLevels": 51 }), "from 1 to 50", "range"),
        (json!({ "venue": "spot" }), "`venue`", "futures, perps"),
        (json!({ "wallet": "0x1234" }), "`wallet`", "40 hex digits"),
        (json!({ "slug": "../health" }), "`slug`", "get_market_rules"),
        (json!({ "reduceOnly": "perhaps" }), "`reduceOnly` must be a boolean", "schema"),
        (json!({ "time_in_force": "IOC" }), "`time_in_force`", "nearest is `timeInForce`"),
        (json!({ "stopLoss": null }), "`stopLoss`", "This tool takes: venue, price"),
        (json!({ "expiry": "1" }), "`expiry`", "nearest is `expirationAt`"),
        (json!({ "limitPrice": "1" }), "`limitPrice`", "nearest is `price`"),
        (json!({ "expirationAt": "2027-02-30" }), "2027-01-23", "get_expirations"),
        (json!({ "wallet": WALLET.replace("0997", "0998") }), "checksum", "Copy the address again"),
        (json!({ "orders": [{ "price": "1" }, { "prise": "1" }] }), "`orders[1].prise`", "nearest is `price`"),
        (json!({ "orders": [{}] }), "`orders[0].price` is required", "schema"),
        (json!([1]), "`arguments` must be an object", "schema"),
    ];
    for (arguments, cause, fix) in cases {
        let error = refusal(arguments.clone());
        assert!(error.cause.contains(cause) && error.fix.contains(fix), "{arguments}: {error}");
    }
}

#[test]
fn a_secret_is_refused_and_never_repeated() {
    let keys = [KEY.to_owned(), format!("0x{KEY}"), format!("{KEY}0"), KEY.chars().take(63).collect()];
    for secret in keys.into_iter().chain([PHRASE.to_owned(), PHRASE.replace(' ', "-")]) {
        let fields = ["wallet", "slug", "venue", "price", "maxLevels", "reduceOnly"];
        for arguments in fields.map(|field| json!({ field: secret })).into_iter().chain([json!({ &secret: 1 })]) {
            let error = refusal(arguments);
            assert_eq!(error.code, ToolError::POSSIBLE_SECRET);
            assert!(!error.to_json().contains("4c0883") && !error.to_json().contains("sausage"), "{error}");
        }
    }
}

#[tokio::test]
async fn the_real_tools_read_their_arguments_this_way() {
    let rig = rig();
    let order = |price: Value, quantity: Value| json!({ "venue": "Perps", "price": price, "quantity": quantity });
    let as_strings = rig.call("build_order_tx", order(json!("37680000"), json!("-16000000"))).await;
    assert_eq!(rig.call("build_order_tx", order(json!(37_680_000), json!(-16_000_000))).await, as_strings);

    let trades = async |wallet: &str| {
        rig.call("get_trades", json!({ "venue": "perps", "wallet": wallet })).await["trades"].take()
    };
    let rows = trades(WALLET).await;
    assert_eq!(rows, trades(&WALLET.to_lowercase()).await);
    assert!(
        rig.call("get_transaction", json!({ "hash": rows[0]["transactionHash"] })).await["blockNumber"].is_string()
    );

    rig.host.take_requests();
    for tool in rig.server.tools() {
        let schema = serde_json::from_str::<Value>(&tool.listing()).unwrap()["inputSchema"].take();
        // A tool with no arguments of its own ignores any that it is given.
        if schema["properties"].as_object().unwrap().keys().any(|name| name != "detail") {
            assert_eq!(rig.call_err(tool.name, json!({ "stopLoss": "1" })).await.code, ToolError::UNKNOWN_ARGUMENT);
        }
        // An id and a key look alike.
        for name in schema["properties"]
            .as_object()
            .unwrap()
            .keys()
            .filter(|name| !["hash", "orderId", "orderIds", "cancels"].contains(&name.as_str()))
        {
            for secret in [KEY, PHRASE] {
                let error = rig.call_err(tool.name, json!({ name: secret })).await.to_json();
                assert!(!error.contains("4c0883") && !error.contains("sausage"), "{} {name}: {error}", tool.name);
            }
        }
    }
    assert_eq!(rig.host.take_cost(), (0, 0));
}

#[test]
fn two_structs_can_share_one_object() {
    #[derive(Debug, Deserialize)]
    struct Extra {
        note: String,
    }
    let Both(order, extra): Both<Order, Extra> = args::parse(&json!({ "price": 5, "note": 7 })).unwrap();
    assert_eq!((order.price.0, extra.note.as_str()), (Price::new(5), "7"));

    let error = args::parse::<Both<Order, Extra>>(&json!({ "notes": "b", "note": "a" })).unwrap_err();
    assert!(error.fix.contains("nearest is `note`"), "{error}");
}

#[tokio::test]
async fn a_tool_without_arguments_ignores_a_dummy_one() {
    let rig = rig();
    let plain = rig.call("get_deployments", Value::Null).await;
    assert_eq!(rig.call("get_deployments", json!({ "random_string": "dummy" })).await, plain);
    assert!(args::parse::<Both<NoArgs, Order>>(&json!({ "price": 1, "dryRun": true })).is_err());
}

#[tokio::test]
async fn a_guess_is_offered_only_when_it_is_close() {
    let rig = rig();
    let error = rig.call_err("preview_order", json!({ "side": "buy" })).await;
    assert!(!error.fix.contains("nearest") && error.fix.contains("quantity"), "{error}");
    assert!(!rig.call_err("weather", Value::Null).await.fix.contains("nearest"));
    assert!(rig.call_err("getOrderBook", Value::Null).await.fix.contains("nearest is get_orderbook"));
}

#[tokio::test]
async fn perps_ignore_a_malformed_expiry_and_futures_do_not() {
    let rig = rig();
    let order = |venue: &str, expiry: Value| json!({ "venue": venue, "price": "37680000", "quantity": "1000000", "expirationAt": expiry });
    let plain = rig.call("build_order_tx", order("perps", Value::Null)).await;
    for expiry in [json!("perpetual"), json!(-1), json!("1800878400000"), json!("2001-01-01"), json!({})] {
        assert_eq!(rig.call("build_order_tx", order("PERPS", expiry.clone())).await, plain, "{expiry}");
        assert_eq!(rig.call_err("build_order_tx", order("futures", expiry)).await.details["field"], "expirationAt");
    }
}

#[tokio::test]
async fn a_day_names_the_listed_expiry_that_falls_on_it() {
    let rig = rig();
    let listed = rig.sandbox.exchange().unwrap().expiries();
    let order =
        |expiry: String| json!({ "venue": "futures", "price": "37680000", "quantity": "-1", "expirationAt": expiry });
    for (expiry, requests) in listed.iter().zip([1, 0]) {
        let by_seconds = rig.call("build_order_tx", order(expiry.get().to_string())).await;
        rig.host.take_requests();
        assert_eq!(rig.call("build_order_tx", order(expiry.date())).await, by_seconds);
        assert_eq!(rig.host.take_requests().len(), requests);
    }

    let day_after = Expiry::new(listed[0].get() + 86_400).date();
    let error = rig.call_err("build_order_tx", order(day_after.clone())).await;
    assert!(error.cause.contains(&day_after), "{error}");
    assert!(listed.iter().all(|expiry| error.fix.contains(&expiry.date())), "{error}");
}

#[test]
fn days_are_resolved_in_lists_and_for_expiries_that_have_passed() {
    let listed = [Expiry::new(1_800_705_600)];
    let orders = json!([{ "expirationAt": "2027-01-23" }, { "expirationAt": "2026-12-24" }]);
    let resolved = json!({ "orders": [{ "expirationAt": "1800705600" }, { "expirationAt": "1798113600" }] });
    for mut arguments in [json!({ "orders": orders }), json!({ "orders": orders.to_string() })] {
        args::resolve_days(&mut arguments, &listed).unwrap();
        assert_eq!(arguments, resolved);
    }
    for never_listed in ["2026-12-25", "2027-02-22"] {
        assert!(args::resolve_days(&mut json!({ "expirationAt": never_listed }), &listed).is_err());
    }
}

#[test]
fn a_zero_is_absent_only_where_that_is_asked_for() {
    #[derive(Debug, Default, PartialEq, Deserialize)]
    #[serde(default)]
    struct Filled {
        #[serde(deserialize_with = "args::zero_as_absent")]
        first: Count<1, 50, 10>,
        #[serde(deserialize_with = "args::zero_as_absent")]
        wallet: Option<Wallet>,
        quantity: Option<QuantityArg>,
    }
    let read = |arguments: Value| args::parse::<Filled>(&arguments);
    for zero in [json!(0), json!("0"), json!(0.0), json!(format!("0x{:040}", 0))] {
        assert_eq!(read(json!({ "first": zero, "wallet": zero })), Ok(Filled::default()));
    }
    assert_eq!(read(json!({ "first": "20" })).unwrap().first.0, 20);
    assert_eq!(read(json!({ "quantity": 0 })).unwrap().quantity, Some(QuantityArg(Quantity::new(0))));
    assert!(read(json!({ "first": 51 })).unwrap_err().cause.contains("`first` must be a whole number from 1 to 50"));
    assert_eq!(read(json!({ "wallet": KEY })).unwrap_err().code, ToolError::POSSIBLE_SECRET);
}
