//! 180 days, with the halving of 2028 on day 115: between the last listed expiry and the next.

use alloy_primitives::U256;
use alloy_sol_types::{SolCall, sol};
use hashpower_core::{Expiry, Timestamp};
use hashpower_sandbox::{Genesis, HASHPRICE_BTC_FEED, Options, Origin, Sandbox};
use serde_json::json;

use super::miner::{Miner, fleet};
use crate::rig::*;

sol! {
    function setBitcoin(uint32 height, uint256 difficulty, uint256 avgFees);
}

/// Its first expiry is 10 days away.
fn sandbox_before_halving(seconds: u64) -> Sandbox {
    let start = 1_839_571_767 - seconds;
    let genesis =
        Genesis { hashprice: 4_000_000_000, ..Genesis::new(Timestamp::new(start), Expiry::new(start + 10 * DAY)) };
    let sandbox = Sandbox::start(Options { origin: Origin::Genesis(genesis.into()), ..Options::default() }).unwrap();
    sandbox.deposit(OTHER, usdc(10_000_000)).unwrap();
    sandbox
}

fn keeping() -> Miner {
    let mut miner = Miner::on(sandbox_before_halving(115 * DAY));
    let started = miner.keep(fleet(180));
    assert!(says(&started, "hedges two of them"), "{started}");
    miner
}

/// Lists the first expiry after the halving. Gives the positions in the one before it and in that one.
fn roll(miner: &mut Miner) -> [i128; 2] {
    // The sandbox marks every expiry at the index.
    miner.desk.set("max_futures_basis_bps", "5500");
    miner.pass(10, 4_000);
    let [from, to] = [2, 3].map(|place| miner.desk.future(place));
    miner.desk.other_trades(from, -500, 4_001);
    miner.desk.other_trades(to, 500, 2_000);
    miner.desk.other_trades(to, -500, 2_001);
    miner.desk.pass(1_000);
    miner.desk.let_watcher_act();
    [from, to].map(|market| miner.desk.position(market))
}

#[test]
fn it_stacks_half_for_the_later_days_and_doubles_that_in_the_roll_at_the_plans_price() {
    let mut miner = keeping();
    assert_eq!(miner.total_short(), 115 + 32, "{}", miner.job());
    let planned = miner.cents("plannedPriceUsd");
    assert!(planned < 3_400 && (miner.cents("lockedPriceUsd") - planned).abs() < 10, "{}", miner.job());
    assert_eq!(miner.job()["hedge"]["hedgedPercent"], "99.44");

    assert_eq!(roll(&mut miner), [-30, -64], "{}", miner.job());
    assert!((miner.cents("lockedPriceUsd") - planned).abs() < 10, "{}", miner.job());
}

#[test]
fn it_sells_no_more_while_bitcoins_state_cannot_be_read() {
    let mut miner = keeping();
    let (short, looked) = (miner.total_short(), miner.job()["hedge"]["asOf"].clone());
    let no_fee_could_be =
        setBitcoinCall { height: 1_033_440, difficulty: U256::from(1_u64 << 47), avgFees: U256::from(1_u128 << 70) };
    miner.desk.sandbox.send(OTHER, HASHPRICE_BTC_FEED, no_fee_could_be.abi_encode()).unwrap();
    miner.open_books(4_000, 500);
    assert!(says(&miner.client.ok("plan_hedge", json!({ "hashrate": "1 PH/s", "days": 30 })), "could not be read"));
    assert_ne!(miner.job()["hedge"]["asOf"], looked);
    assert_eq!(miner.total_short(), short);
}

#[test]
fn a_date_that_wavers_around_an_expiry_is_not_traded_on_but_one_that_has_moved_is() {
    let mut miner = Miner::on(sandbox_before_halving(130 * DAY + 7_200));
    miner.keep(fleet(180));
    let short_with_blocks_left = |blocks: u32| {
        let bitcoin =
            setBitcoinCall { height: 1_050_000 - blocks, difficulty: U256::from(1_u64 << 47), avgFees: U256::ZERO };
        miner.desk.sandbox.send(OTHER, HASHPRICE_BTC_FEED, bitcoin.abi_encode()).unwrap();
        miner.open_books(4_000, 500);
        miner.total_short()
    };
    // The expiry of day 130 stands for the days from 115 to 145.
    assert_eq!(miner.total_short(), 145 + 17);
    assert_eq!([130 * 144 - 24, 130 * 144 + 24].map(short_with_blocks_left), [145 + 17; 2]);
    // The 65 later days need 32.5, and only whole contracts are bought back.
    assert_eq!(short_with_blocks_left(125 * 144), 115 + 33);
}

#[test]
fn the_roll_across_it_passes_the_position_limit_and_goes_in_parts_that_the_loss_limit_allows() {
    let mut miner = keeping();
    miner.desk.set("max_position_usdc", "1000");
    // Against a mark at the index, the whole roll costs $1,280.
    miner.desk.set("max_daily_loss_usdc", "500");
    assert_eq!(roll(&mut miner), [-30, -64], "{}", miner.job());
}

#[test]
fn an_agents_own_two_for_one_is_new_risk() {
    let desk = Desk::funded(sandbox_before_halving(85 * DAY), 9_000);
    let [before, after] = [2, 3].map(|place| desk.future(place));
    desk.set("expires", &utc(before.expiry().unwrap().get()));
    desk.set("max_futures_basis_bps", "6500");
    desk.hold(before, -130, 4_000);
    desk.other_trades(before, -50, 4_001);
    desk.other_trades(after, 50, 2_000);
    let roll = |sold: i128| {
        let legs = [order(before, 5, 4_001, "FOK"), order(after, -sold, 2_000, "FOK")];
        json!({ "legs": legs, "risePercent": "25" })
    };
    let mut client = desk.client();
    client.refused_by("max_position_usdc", "execute_hedge", roll(10));
    client.ok("execute_hedge", roll(5));
}
