//! The CSV, from the tool and as a download.

use hashpower_core::decimal;
use hashpower_mcp::http::{Request, Response, respond};
use hashpower_sandbox::SubgraphFaults;
use serde_json::json;

use super::pages::{busy, reading};
use super::story::{hedger, month};
use super::truth::pages;
use crate::support::{Fault, Rig};
use crate::world::*;

async fn get(rig: &Rig, path: &str) -> Response<String> {
    respond(&rig.server, &rig.context(), Request::get(path).body(Vec::new()).unwrap()).await
}

fn header<'a>(response: &'a Response<String>, name: &str) -> Option<&'a str> {
    response.headers().get(name).map(|value| value.to_str().unwrap())
}

fn rows(text: &str) -> Vec<Vec<String>> {
    let records = csv::Reader::from_reader(text.as_bytes()).into_records();
    records.map(|record| record.unwrap().iter().map(String::from).collect()).collect()
}

#[tokio::test]
async fn the_download_is_in_dollars_and_dates_and_equals_the_tools_pages() {
    let rig = hedger();
    let response = get(&rig, month(&rig, "2027-01").await["csvPath"].as_str().unwrap()).await;
    assert_eq!(header(&response, "content-type"), Some("text/csv; charset=utf-8"));
    let name = format!("attachment; filename=\"hashpower-{ALICE:#x}-2027-01-01-to-2027-01-31.csv\"");
    assert_eq!(header(&response, "content-disposition"), Some(&*name));
    let first_cells = |line: &str| line.split(',').take(10).collect::<Vec<_>>().join(",");
    assert_eq!(
        Vec::from_iter(response.body().lines().map(first_cells)),
        [
            "date,time,type,market,contracts,priceUsd,amountUsd,feeUsd,balanceUsd,equityUsd",
            "2027-01-01,00:00:00,opening,,,,,,0,0",
            "2027-01-31,23:59:59,unrealizedChange,futures 2027-02-24,,,75,,,",
            "2027-01-31,23:59:59,closing,,,,,,1043.66,1118.66",
            "2027-01-05,05:00:00,deposit,,,,1000,0,1000,",
            "2027-01-05,05:00:00,takerFill,futures 2027-01-25,-10,38,0,-0.38,999.62,",
            "2027-01-05,05:00:00,takerFill,futures 2027-02-24,-20,39,0,-0.78,998.84,",
            "2027-01-15,00:00:00,takerFill,futures 2027-02-24,5,36,15,-0.18,1013.66,",
            "2027-01-25,12:00:00,settlement,futures 2027-01-25,10,35,30,0,1043.66,",
        ]
    );
    let pages = pages(&rig, json!({ "wallet": ALICE, "from": "2027-01", "format": "csv", "limit": 2 })).await;
    assert_eq!(&pages.iter().map(|page| page["csv"].as_str().unwrap()).collect::<String>(), response.body());
}

#[tokio::test]
async fn a_download_too_long_for_one_call_redirects_and_then_comes_in_marked_parts() {
    let rig = busy(400);
    let mut path = format!("/statement.csv?wallet={ALICE}&from=2027-01");
    let whole = rows(get(&rig, &path).await.body());
    let units = |cell: &String| decimal::parse(cell, 6).unwrap_or_default();
    let equity = |kind| units(&whole.iter().find(|row| row[2] == kind).unwrap()[9]);
    assert_eq!(
        equity("opening") + whole.iter().map(|row| units(&row[6]) + units(&row[7])).sum::<i128>(),
        equity("closing")
    );

    let rig = reading(&rig, 400);
    let mut joined = Vec::new();
    let mut redirects = 0;
    loop {
        let response = get(&rig, &path).await;
        if let Some(location) = header(&response, "location") {
            redirects += 1;
            path = location.to_owned();
            continue;
        }
        assert!(header(&response, "content-disposition").unwrap().ends_with("-part.csv\""));
        joined.extend(rows(response.body()));
        let Some(link) = header(&response, "link") else { break };
        path = link.strip_prefix('<').unwrap().strip_suffix(">; rel=\"next\"").unwrap().to_owned();
        let last = joined.pop().unwrap();
        assert!(last[2] == "continued" && last[11].ends_with(&path));
    }
    assert!(redirects > 0);
    assert_eq!(joined, whole);
}

#[tokio::test]
async fn the_csv_says_what_is_unknown_and_why() {
    let rig = hedger();
    rig.sandbox.set_subgraph_faults(Some("vault"), SubgraphFaults { down: true, lag: None }).unwrap();
    let rows = rows(get(&rig, &format!("/statement.csv?wallet={ALICE}&from=2027-01")).await.body());
    assert_eq!(rows[0][8..10], ["unknown"; 2]);
    assert!(rows.iter().any(|row| row[2] == "missing" && row[11].starts_with("The vault subgraph")));
}

#[tokio::test]
async fn a_bad_download_is_an_error_and_no_file() {
    let rig = hedger();
    for query in ["", "?wallet=0x11", &format!("?wallet={ALICE}&from=%3Dcmd"), &format!("?wallet={ALICE}&form=2027-01")]
    {
        assert_eq!(get(&rig, &format!("/statement.csv{query}")).await.status(), 400, "{query}");
    }
    rig.host.intercept(|request| request.is_rpc().then_some(Fault::Refuse));
    assert_eq!(get(&rig, &format!("/statement.csv?wallet={ALICE}")).await.status(), 503);
    let post = Request::post("/statement.csv").body(Vec::new()).unwrap();
    assert_eq!(respond(&rig.server, &rig.context(), post).await.status(), 405);
}

#[test]
fn text_that_starts_like_a_formula_stays_text_and_a_negative_number_a_number() {
    let cells = ["=1+1", " @SUM(A1)", "-2+3", "+1", "-17071.25", "a,\"b\"\n"].map(String::from);
    assert_eq!(hashpower_mcp::spreadsheet::lines([cells]), "'=1+1,' @SUM(A1),'-2+3,'+1,-17071.25,\"a,\"\"b\"\"\n\"\n");
}
