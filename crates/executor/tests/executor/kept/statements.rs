//! A run's monthly statements, against what the vault held at each month's end.

use std::collections::BTreeMap;

use hashpower_core::{Timestamp, Usdc};
use serde_json::{Value, json};

use crate::rig::*;

/// The vault's balance for the wallet at the last second of each month.
pub type MonthEnds = BTreeMap<String, Usdc>;

pub fn month_of(time: u64) -> String {
    Timestamp::new(time).date().chars().take("2027-01".len()).collect()
}

/// Each opens where the last closed, adds up with no gap, and closes on the vault's own balance.
pub fn check(desk: &Desk, month_ends: &MonthEnds, deposited: Usdc) {
    desk.sandbox.index_subgraphs().unwrap();
    let mut client = desk.client();
    let mut last = json!({ "balance": "0", "equity": "0" });
    let mut transfers = 0;
    for (month, balance) in month_ends {
        let statement = client.ok("get_statement", json!({ "from": month }));
        let Value::Object(parts) = &statement["parts"] else { panic!("{statement}") };
        let [opening, closing] = [&statement["opening"], &statement["closing"]];
        assert_eq!([&opening["balance"], &opening["equity"]], [&last["balance"], &last["equity"]], "{statement}");
        assert_eq!(amount(&closing["balance"]), balance.get(), "{statement}");
        assert_eq!(parts.values().map(amount).sum::<i128>(), amount(&statement["netPnl"]), "{statement}");
        let change = amount(&closing["equity"]) - amount(&opening["equity"]);
        assert_eq!(change - amount(&statement["transfers"]), amount(&statement["netPnl"]), "{statement}");
        assert_eq!(statement["parts"]["unpaidGains"], "0", "{statement}");
        transfers += amount(&statement["transfers"]);
        last = closing.clone();
    }
    assert_eq!(amount(&last["equity"]), desk.sandbox.exchange().unwrap().equity(desk.wallet).unwrap().get());
    assert_eq!(transfers, deposited.get());
}

#[track_caller]
pub fn amount(text: &Value) -> i128 {
    text.as_str().unwrap().parse().unwrap()
}
