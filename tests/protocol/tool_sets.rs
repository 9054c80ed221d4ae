//! Listing fewer tools, for one kind of user.

use hashpower_mcp::Config;
use serde_json::{Value, json};

use crate::client::{build, request, rig, rig_with};
use crate::support::Rig;
use crate::support::listings::Shown;

async fn shown(rig: &Rig, url: &str) -> Shown {
    Shown::to(async |method: &str, params: Value| {
        rig.send(build("POST", url, &[], request(method, params).to_string())).await.json()["result"].take()
    })
    .await
}

#[tokio::test]
async fn each_set_lists_its_users_tools_and_leads_to_no_other() {
    for (set, count, has, lacks, prompts) in [
        ("miner", 14, "plan_hedge", "preview_order", ["exit_safely", "hedge_my_fleet"].as_slice()),
        ("trader", 19, "preview_order", "plan_hedge", &["scan_market", "exit_safely"]),
        ("reader", 16, "get_orderbook", "build_close_tx", &["scan_market"]),
        ("all", 31, "simulate_order", "place_order", &["scan_market", "exit_safely", "hedge_my_fleet"]),
    ] {
        let by_setting = shown(&rig_with(&[("HASHPOWER_TOOLS", &set.to_uppercase())]), "/mcp").await;
        println!("{set}: {}", by_setting.instructions);
        assert_eq!((by_setting.tools.len(), by_setting.has(has), by_setting.has(lacks)), (count, true, false), "{set}");
        let mut others = by_setting.prompts.clone();
        others.retain(|name| name != "check_account" && name != "explain_transaction");
        assert!(others == prompts && by_setting.prompts.len() == prompts.len() + 2, "{:?}", by_setting.prompts);
        assert_eq!(by_setting.instructions.contains("build_"), set != "reader");
        assert_eq!(by_setting.instructions.contains("To trade"), set != "reader");
        assert_eq!(by_setting.instructions.contains("deposits by itself"), by_setting.has("plan_hedge"));
        by_setting.assert_leads_only_to_its_tools();

        let by_url = shown(&rig_with(&[("HASHPOWER_TOOLS", "reader")]), &format!("/mcp?tools={set}")).await;
        assert_eq!((by_url.tools, by_url.instructions), (by_setting.tools, by_setting.instructions));
    }
}

#[tokio::test]
async fn one_clients_choice_is_not_anothers() {
    let rig = rig();
    assert_eq!(shown(&rig, "/mcp?tools=miner").await.tools.len(), 14);
    for url in ["/mcp", "/mcp?tools=", "/mcp?source=directory"] {
        let shown = shown(&rig, url).await;
        assert_eq!((shown.tools.len(), shown.instructions.as_str()), (31, rig.server.instructions()));
    }
}

#[tokio::test]
async fn the_pages_calls_and_the_resources_need_no_listing() {
    let rig = rig_with(&[("HASHPOWER_TOOLS", "trader")]);
    let plan = json!({ "name": "plan_hedge", "arguments": { "hashrate": "1 PH/s", "days": 30 } });
    assert!(rig.result("tools/call", plan).await["structuredContent"]["summary"].is_string());
    assert_eq!(rig.get("/deployments.json").await.status, 200);
    let hidden = rig.post(&[], request("prompts/get", json!({ "name": "hedge_my_fleet" }))).await;
    assert_eq!(hidden.failure(), (200, -32602));
}

#[tokio::test]
async fn an_unknown_set_is_refused_with_the_choices() {
    let error = Config::from_pairs(&[("HASHPOWER_TOOLS", "miners")]).unwrap_err();
    assert_eq!(error.to_string(), "HASHPOWER_TOOLS must be all, miner, trader or reader");
    let listing = request("tools/list", json!({})).to_string();
    let answer = rig().send(build("POST", "/mcp?tools=miners", &[], listing)).await;
    assert!(answer.status == 400 && answer.text.contains("must be all, miner, trader or reader"), "{answer:?}");
}
