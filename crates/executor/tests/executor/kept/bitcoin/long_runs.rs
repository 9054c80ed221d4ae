//! One `keep_hedge` for 40 PH/s and 180 days. The usual run ends soon after the first retarget.

use std::collections::BTreeMap;
use std::time::Instant;

use hashpower_core::Usdc;
use hashpower_hyperliquid::Size;
use hashpower_sandbox::HyperliquidFaults;

use super::audit::{check_orders, planned, uncovered_at_todays_rate};
use super::*;
use crate::kept::audit::Promise;
use crate::kept::farm::millionths;
use crate::kept::statements::{self, amount};

const HEDGED_DAYS: u64 = 180;
/// The last future settles up to 15 days after the period.
const DAYS_TO_SETTLE: u64 = 17;
const SECONDS_BETWEEN_LOOKS: u64 = 900;

#[test]
fn through_a_rally() {
    run(Path::Rally);
}

#[test]
fn through_a_crash() {
    run(Path::Crash);
}

fn run(path: Path) {
    let started = Instant::now();
    let mut farm = Farm::linked(path, OPENING_DOLLARS);
    // Hashpower's part never runs out of orders to send, so half a year would otherwise take half an hour.
    farm.is_hurried = true;
    let mut random = fastrand::Rng::with_seed(setting("SEED", 1));
    let opening_index = farm.exchange().index().unwrap();
    let promise = farm.keep("40 PH/s", HEDGED_DAYS, &in_bitcoin());
    let days = setting("DAYS", 15);
    let is_whole = days >= HEDGED_DAYS;
    let mut deposits = vec![OPENING_DOLLARS];
    let mut requests_heard = 0;
    let mut revenue = 0;
    let mut share_of_plan = Vec::new();
    for day in 0..if is_whole { HEDGED_DAYS + DAYS_TO_SETTLE } else { days } {
        // The owner adds collateral only when the job asks, and then what it asks.
        let requests =
            farm.desk.events("job_blocked").iter().filter(|it| it.contains("Hyperliquid account needs")).count();
        if requests > std::mem::replace(&mut requests_heard, requests) {
            deposits.push(millionths(&farm.leg()["depositUsd"]) / 1_000_000);
            farm.add_collateral(*deposits.last().unwrap());
            farm.desk.sandbox.advance(SECONDS_BETWEEN_LOOKS).unwrap();
            if day == 0 {
                // A short run may meet no random kill, so one comes as the largest sale trades.
                farm.desk.until("the sale has traded", || farm.short() > Size::ONE.get());
                farm.restart_watcher();
                *farm.tally.entry("kills".to_owned()).or_default() += 1;
            }
            farm.desk.let_watcher_act();
        }
        if day < HEDGED_DAYS {
            revenue += promise.daily.value(farm.exchange().index().unwrap()).unwrap().get();
        }
        farm.venue().set_faults(troubles(day, &mut random)).unwrap();
        farm.pass_day(day, &promise);

        farm.desk
            .until("the short is within the production", || farm.short() <= uncovered_at_todays_rate(&farm, &promise));
        if day + 8 < HEDGED_DAYS && day % 3 == 0 {
            // The clock stands still meanwhile. An order that was lost before a kill is sent again only after seconds.
            let mut most = 0;
            let is_within = holds_within(PATIENCE, || {
                most = planned(&mut farm, &promise);
                farm.short() <= most
            });
            assert!(is_within, "day {day}: {} of {most}. {}", farm.short(), farm.job());
            share_of_plan.extend((farm.short() * 100).checked_div(most));
        }
        let job = farm.job();
        assert!(job["state"] == "running" || day + 1 >= HEDGED_DAYS, "{job}{}", farm.desk.latest_events());
        if day % 10 == 0 {
            println!("{path:?}, day {day} at {:.0?}: {}", started.elapsed(), job["bitcoinLeg"]);
        }
    }

    let deposited = usdc(deposits.iter().sum());
    let on_hyperliquid = farm.venue().account(farm.desk.wallet).unwrap().equity.checked_sub(deposited).unwrap();
    let on_hashpower = farm.exchange().equity(farm.desk.wallet).unwrap().checked_sub(farm.audit.deposited()).unwrap();
    // An order is asked about only if its answer did not come.
    let inquiries = farm.venue().traffic().methods.get("orderStatus").copied().unwrap_or(0);
    println!(
        "{path:?}: from {} in {:.0?}. Promised {}, open {}, hedged {}: Hashpower {} on {} PH/s-days with {} deposited, \
         Hyperliquid {} with deposits of {deposits:?}. {inquiries} inquiries, {:?}. Percent of a new plan: \
         {share_of_plan:?}",
        opening_index.dollars(),
        started.elapsed(),
        promise.production(|day| day < days).value(opening_index).unwrap().dollars(),
        Usdc::new(revenue).dollars(),
        Usdc::new(revenue + on_hashpower.get() + on_hyperliquid.get()).dollars(),
        on_hashpower.dollars(),
        farm.audit.sold,
        farm.audit.deposited().dollars(),
        on_hyperliquid.dollars(),
        farm.tally,
    );
    let [sales, purchases] = check_orders(&mut farm, &promise);
    println!("{sales} sales and {purchases} buy-backs: {}", farm.job());
    farm.note_month_end();
    statements::check(&farm.desk, &farm.month_ends, farm.audit.deposited());
    println!("On Hyperliquid: {:?}", check_statements(&mut farm, deposited));
    assert!(purchases as u64 >= days.min(HEDGED_DAYS) / 2 && inquiries > 0 && farm.tally.contains_key("kills"));
    share_of_plan.sort_unstable();
    assert!(share_of_plan[share_of_plan.len() / 2] >= 85, "{share_of_plan:?}");
    if is_whole {
        assert!(sales > 2, "it should grow again at retargets");
        check_ending(&mut farm, &promise);
    }
}

/// On one day in two, the next order's reply is lost, or the order itself is lost or late.
fn troubles(day: u64, random: &mut fastrand::Rng) -> HyperliquidFaults {
    let healthy = HyperliquidFaults::default();
    match if day < 3 { day } else { random.u64(..6) } {
        0 => HyperliquidFaults { drop_replies: 1, ..healthy },
        1 => HyperliquidFaults { drop_requests: 1, ..healthy },
        2 => HyperliquidFaults { late_requests: 1, delay_seconds: 5, ..healthy },
        _ => healthy,
    }
}

/// Each month closes on the venue's own equity, and adds up with no gap. Returns the parts of them all.
fn check_statements(farm: &mut Farm, deposited: Usdc) -> BTreeMap<String, i128> {
    farm.venue().set_faults(HyperliquidFaults::default()).unwrap();
    let mut all_parts = BTreeMap::new();
    let mut last_equity = 0;
    let mut transfers = 0;
    for (month, equity) in farm.hyperliquid_month_ends.clone() {
        let statement = farm.client.ok("get_statement", json!({ "from": month }));
        let there = &statement["hyperliquid"];
        let [opening, closing] = ["opening", "closing"].map(|end| amount(&there[end]["equity"]));
        assert_eq!([opening, closing], [last_equity, equity.get()], "{there}");
        let parts = there["parts"].as_object().unwrap();
        assert_eq!(
            parts.values().map(amount).sum::<i128>(),
            closing - opening - amount(&there["transfers"]),
            "{there}"
        );
        assert_eq!(amount(&statement["total"]["closingEquity"]), closing + amount(&statement["closing"]["equity"]));
        parts.iter().for_each(|(name, part)| *all_parts.entry(name.clone()).or_default() += amount(part));
        transfers += amount(&there["transfers"]);
        last_equity = closing;
    }
    assert_eq!(transfers, deposited.get());
    all_parts
}

fn check_ending(farm: &mut Farm, promise: &Promise) {
    assert_eq!((farm.short(), farm.desk.account().holdings().count()), (0, 0));
    assert_eq!(farm.job()["state"], "finished");
    assert!(farm.fills().last().unwrap().time.timestamp().get() < promise.start + promise.days * DAY);
    assert!(farm.hyperliquid_month_ends.len() >= 6);
}
