//! What clients send as arguments.

use hashpower_core::{Price, Quantity, TimeInForce, Venue};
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
        (json!({ "stopLoss": null }), "`stopLoss`", "nearest is"),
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
        assert_eq!(rig.call_err(tool.name, json!({ "stopLoss": "1" })).await.code, ToolError::UNKNOWN_ARGUMENT);
        let schema = serde_json::from_str::<Value>(&tool.listing()).unwrap()["inputSchema"].take();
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
    assert!(args::parse::<NoArgs>(&json!({ "a": 1 })).unwrap_err().fix.contains("no arguments"));
}
