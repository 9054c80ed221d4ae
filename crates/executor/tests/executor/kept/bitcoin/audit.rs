//! Holds the short in bitcoin to its envelope and its policy, from the venue's own records.

use std::collections::BTreeMap;

use hashpower_core::Side;
use hashpower_hyperliquid::Fill;

use super::*;
use crate::kept::audit::Promise;
use crate::kept::farm::millionths;

fn value_of<'a>(fills: impl IntoIterator<Item = &'a Fill>) -> i128 {
    fills.into_iter().map(|fill| fill.size.value_at(fill.price).unwrap().get()).sum()
}

/// Checks every order that has traded, and returns how many sold and how many bought.
pub fn check_orders(farm: &mut Farm, promise: &Promise) -> [usize; 2] {
    let leg = farm.leg();
    let fills = farm.fills();
    let limit = |key: &str| promise.limits[key].get();
    let mut orders_of = BTreeMap::new();
    let mut counts = [0, 0];
    for order in fills.chunk_by(|one, next| one.oid == next.oid) {
        let last = order.last().unwrap();
        assert!(!last.liquidated(farm.desk.wallet), "{last:?}");
        assert_eq!(orders_of.insert(last.cloid.unwrap().to_string(), last.oid), None, "sent twice: {last:?}");
        let short = last.start_position.checked_add(last.signed_size()).unwrap().negated();
        assert!((0..=satoshis(&leg["maxShortBtc"])).contains(&short.get()), "{last:?}");
        counts[usize::from(last.side == Side::Buy)] += 1;
        if last.side == Side::Sell {
            let in_a_day =
                fills.iter().filter(|fill| fill.time <= last.time && fill.time.plus(DAY * 1_000) > last.time);
            assert!(value_of(order) <= limit("hyperliquid_max_order_usdc"));
            assert!(value_of(in_a_day) <= limit("hyperliquid_max_daily_usdc"));
            assert!(short.value_at(last.price).unwrap().get() <= limit("hyperliquid_max_position_usdc"));
            assert!(last.price.get() >= millionths(&leg["lowestPriceUsd"]));
        }
    }
    let traded = |side| fills.iter().filter(|fill| fill.side == side).map(|fill| fill.size.get()).sum::<i128>();
    assert_eq!([traded(Side::Sell), traded(Side::Buy)], ["soldBtc", "boughtBackBtc"].map(|key| satoshis(&leg[key])));
    counts
}

/// What the rest of the period mines at today's rate, less what Hashpower holds or offers, in satoshis.
pub fn uncovered_at_todays_rate(farm: &Farm, promise: &Promise) -> i128 {
    let seconds_left = (promise.start + promise.days * DAY).saturating_sub(farm.now());
    let production = promise.daily.get() * i128::from(seconds_left) / i128::from(DAY);
    (production - farm.on_hashpower()).max(0) * farm.daily_satoshis() / 1_000_000
}

/// What a new plan for the rest of the period would sell, in satoshis.
pub fn planned(farm: &mut Farm, promise: &Promise) -> i128 {
    let last_day = hashpower_core::Timestamp::new(promise.start + (promise.days - 1) * DAY).date();
    let hashrate = format!("{} PH/s", promise.daily);
    let fleet = json!({ "hashrate": hashrate, "endDate": last_day, "extend": "stack", "budgetUsd": "0" });
    // Towards the end, Hashpower covers all that is left.
    farm.client.ok("plan_hedge", fleet).get("bitcoinAlternative").map_or(0, |rest| satoshis(&rest["sellBtc"]))
}
