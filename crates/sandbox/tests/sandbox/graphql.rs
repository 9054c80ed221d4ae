//! graph-node's habits: filters, paging, variables, pins and errors.

use hashpower_core::{Market, Price, Side};
use serde_json::{Value, json};

use crate::support::{ALICE, BOB, data, empty, frozen, graphql, number, order};

#[tokio::test]
async fn indexed_pages_equal_filtering_and_sorting_every_row() {
    let sandbox = frozen();
    let mut rng = fastrand::Rng::with_seed(7);
    let query = "query($where: Order_filter, $by: Order_orderBy, $direction: OrderDirection, $first: Int, $skip: Int) {
        orders(where: $where, orderBy: $by, orderDirection: $direction, first: $first, skip: $skip) { id }
    }";
    for _ in 0..4 {
        // Later rounds meet indexes that were built before these rows changed.
        let best = sandbox.exchange().unwrap().book(Market::Perps).best(Side::Sell).unwrap();
        sandbox.act(hashpower_sandbox::DEMO_WALLET, &order(Market::Perps, best.get() + 10_000, 200_000_000)).unwrap();
        let all = data(&sandbox, "perps", "{ orders(first: 1000) { id price quantity createdAt isBuy status } }").await;
        let all = all["orders"].as_array().unwrap();
        assert!((200..1_000).contains(&all.len()));
        for _ in 0..40 {
            let sample = rng.choice(all).unwrap();
            let mut filter = json!({});
            let mut rows = Vec::from_iter(all);
            let [bounded, by] = [(); 2].map(|()| rng.choice(["price", "quantity", "createdAt"]).unwrap());
            let (suffix, sides) =
                rng.choice([("gt", 1..=1), ("gte", 0..=1), ("lt", -1..=-1), ("lte", -1..=0)]).unwrap();
            filter[format!("{bounded}_{suffix}")] = sample[bounded].clone();
            rows.retain(|row| sides.contains(&(number(&row[bounded]) - number(&sample[bounded])).signum()));
            if rng.bool() {
                filter["isBuy"] = sample["isBuy"].clone();
                rows.retain(|row| row["isBuy"] == sample["isBuy"]);
            }
            if rng.bool() {
                filter["status_in"] = json!(["FILLED", sample["status"]]);
                rows.retain(|row| row["status"] == "FILLED" || row["status"] == sample["status"]);
            }
            let first = rng.usize(..30);
            let skip = rng.usize(..5);
            let direction = rng.choice(["asc", "desc"]).unwrap();
            rows.sort_by_key(|row| (number(&row[by]), row["id"].to_string()));
            if direction == "desc" {
                rows.reverse();
            }
            let expected: Value = rows.iter().skip(skip).take(first).map(|row| json!({ "id": row["id"] })).collect();
            let variables = json!({ "where": filter, "by": by, "direction": direction, "first": first, "skip": skip });
            assert_eq!(
                graphql(&sandbox, "perps", query, variables.clone()).await["data"]["orders"],
                expected,
                "{variables}"
            );
        }
    }
    assert_eq!(data(&sandbox, "perps", "{ orders { id } }").await["orders"].as_array().unwrap().len(), 100);
}

#[tokio::test]
async fn filters_combine_and_reach_through_references() {
    let sandbox = empty();
    for (trader, price, quantity) in [(ALICE, 30_000_000, 1), (ALICE, 40_000_000, -1), (BOB, 31_000_000, 1)] {
        sandbox.act(trader, &order(Market::Perps, price, quantity)).unwrap();
    }
    for (filter, expected) in [
        (format!(r#"user: "{BOB}""#), vec!["31000000"]),
        (format!(r#"user_not_in: ["{BOB:#x}"]"#), vec!["30000000", "40000000"]),
        ("user_: { orderCount_gt: 1 }, isBuy: true".into(), vec!["30000000"]),
        (
            "or: [{ price_gt: 35000000 }, { and: [{ isBuy: true }, { price_not: \"30000000\" }] }]".into(),
            vec!["40000000", "31000000"],
        ),
        ("closedAt: null, user_ends_with: \"b0b0\"".into(), vec!["31000000"]),
        ("closedAt_not: null".into(), vec![]),
        (format!("price_gt: \"{}\"", "9".repeat(60)), vec![]),
    ] {
        let expected: Value = expected.iter().map(|price| json!({ "price": price })).collect();
        let query = format!("{{ orders(where: {{ {filter} }}) {{ price }} }}");
        assert_eq!(data(&sandbox, "perps", &query).await["orders"], expected, "{filter}");
    }
}

#[tokio::test]
async fn a_variable_need_not_be_declared_with_its_arguments_type() {
    let query = "query Ticks($since: BigInt!, $unused: Int, $first: Int = 1) {
        hashpriceUsds(first: $first, where: { timestamp_gte: $since }) { ...Tick }
    } fragment Tick on HashpriceUsd { price }";
    let reply = graphql(&empty(), "oracles", query, json!({ "since": "0" })).await;
    assert_eq!(reply, json!({ "data": { "hashpriceUsds": [{ "price": "3766413350" }] } }));
}

#[tokio::test]
async fn a_ticks_id_is_beyond_32_bits_and_so_must_be_a_string_in_a_variable() {
    let sandbox = empty();
    sandbox.set_price(Price::new(38_000_000)).unwrap();
    let ticks = data(&sandbox, "oracles", "{ hashpriceUsds { id } }").await["hashpriceUsds"].take();
    let query = "query($where: HashpriceUsd_filter) { hashpriceUsds(where: $where) { id } }";
    let older = |id: Value| graphql(&sandbox, "oracles", query, json!({ "where": { "id_lt": id } }));
    assert_eq!(older(ticks[1]["id"].clone()).await["data"]["hashpriceUsds"], json!([ticks[0]]));
    let refusal = older(json!(number(&ticks[1]["id"]))).await;
    assert!(refusal["errors"][0]["message"].as_str().unwrap().starts_with("Invalid value provided"), "{refusal}");
}

#[tokio::test]
async fn a_pinned_query_sees_rows_as_they_were() {
    let sandbox = empty();
    let block = sandbox.act(ALICE, &order(Market::Perps, 37_000_000, 5)).unwrap().block;
    sandbox.act(BOB, &order(Market::Perps, 37_000_000, -2)).unwrap();
    let query = format!(
        "{{ then: orders(block: {{ number: {block} }}) {{ quantity user {{ fillCount }} }}
            now: orders(block: {{ number_gte: {block} }}, first: 1) {{ quantity user {{ fillCount }} }} }}"
    );
    let rows = |quantity, fills| json!([{ "quantity": quantity, "user": { "fillCount": fills } }]);
    assert_eq!(data(&sandbox, "perps", &query).await, json!({ "then": rows("5", 0), "now": rows("3", 1) }));
}

#[tokio::test]
async fn mistakes_fail_the_whole_query_in_graph_nodes_words() {
    let sandbox = frozen();
    let deep = format!("{{ orders(where: {}", "{ and: [".repeat(10_000));
    let doubling = (0..40).map(|n| format!("fragment f{n} on Order {{ ...f{0} ...f{0} }}", n + 1)).collect::<String>();
    for (query, message) in [
        ("{ _meta { deployment } orders { nope } }", "Type `Order` has no field `nope`"),
        (
            "{ _meta { deployment } orders(first: 1001) { id } }",
            "The `first` argument must be between 0 and 1000, but is 1001",
        ),
        ("{ orders(where: { nope: 1 }) { id } }", "Invalid value provided for argument `where`"),
        ("{ orders(where: { status: CLOSED }) { id } }", "Invalid value provided for argument `where`"),
        ("{ orders(where: { price: \"37.68\" }) { id } }", "Failed to decode `BigInt` value"),
        ("{ orders(where: { isBuy: true, or: [] }) { id } }", "Cannot mix column filters with 'or'"),
        ("{ user { id } }", "No value provided for required argument: `id`"),
        ("query($n: Int!) { orders(first: $n) { id } }", "No value provided for required variable `n`"),
        ("query($n: Nope) { orders(first: $n) { id } }", "Variable `n` must have an input type"),
        ("{ orders(block: { number: 99999999 }) { id } }", "has only indexed up to block number"),
        ("{ orders(block: { number: 1 }) { id } }", "only has data starting at block number"),
        (&deep, "exceeds the limit"),
        (&format!("{{ orders {{ ...f0 }} }} {doubling}"), "more than 5000 fields"),
    ] {
        let reply = graphql(&sandbox, "perps", query, Value::Null).await;
        assert!(
            reply["errors"][0]["message"].as_str().is_some_and(|text| text.contains(message)),
            "{message}: {reply}"
        );
        assert_eq!(reply.get("data"), None);
    }
}

#[tokio::test]
async fn a_short_query_cannot_ask_for_unbounded_work() {
    let sandbox = frozen();
    let nested =
        |open: &str| format!("{{ orders(where: {{ id_in: {}{} }}) {{ id }} }}", open.repeat(40), "]".repeat(40));
    let aliases: String = (0..4_000).map(|n| format!("a{n}: id ")).collect();
    for (query, message) in [
        (nested("[ # ]\n"), "exceeds the limit"),
        (nested(r#"[ "\"]\\" "#), "exceeds the limit"),
        (nested(r#"[ """ " \""" ] """ "#), "exceeds the limit"),
        (nested("[").replacen('[', r#"[ """ " "#, 1), "does not end"),
        (
            format!("query($a: ID) {{ orders(where: {{ id_in: [{}] }}) {{ id }} }}", "$a ".repeat(11)),
            "bytes where used",
        ),
        (format!("{{ orders(first: 1000) {{ user {{ {aliases} }} }} }}"), "1000000 values"),
        ("{ __schema { types { fields { type { fields { type { fields { name } } } } } } } }".into(), "introspection"),
    ] {
        let reply = graphql(&sandbox, "perps", &query, json!({ "a": "0".repeat(100_000) })).await;
        let refusal = &reply["errors"][0]["message"];
        assert!(refusal.as_str().is_some_and(|text| text.contains(message)), "{message}: {refusal}");
    }
}

#[tokio::test]
async fn what_a_query_does_not_run_does_not_count() {
    let chain: String = (0..100).map(|n| format!("fragment f{n} on Order {{ ...f{} }}", n + 1)).collect();
    let query = format!("# {0}\n{{ __type(name: \"{0}\") {{ name }} }} {chain}", "[".repeat(40));
    assert_eq!(data(&empty(), "perps", &query).await, json!({ "__type": null }));
}

#[tokio::test]
async fn root_fields_have_graph_nodes_names() {
    let roots = data(&empty(), "oracles", "{ __schema { queryType { fields { name } } } }").await;
    let roots = roots["__schema"]["queryType"]["fields"].as_array().unwrap();
    for name in
        ["networkHashrate1Ds", "networkHashrate7DCandles", "latestRates_collection", "hashpriceMetaV2", "btcUsds"]
    {
        assert!(roots.contains(&json!({ "name": name })), "{name}");
    }
}
