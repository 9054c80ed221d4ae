//! A halt and a change of the rules. The sandbox logs neither, so the socket is anvil's, and logs what the contracts do.

use alloy_primitives::{Address, keccak256};
use alloy_sol_types::SolCall;
use hashpower_core::abi::IEngine::setShocksCall;
use hashpower_core::{Contracts, Expiry, Timestamp, WAD};
use hashpower_sandbox::Genesis;

use super::*;

const CONTRACTS: Contracts = Contracts::TESTNET;

struct Announcer {
    listener: Listener,
    anvil: AnvilNode,
}

impl Announcer {
    /// Short 60 at $40 with $1,000, and a watcher that has just read and now waits for a push.
    fn new() -> Self {
        let desk = Desk::new();
        desk.hold(PERPS, -60, 4_000);
        // A push from a block that the sandbox lacks would have the watcher poll.
        rpc(desk.sandbox.url(), "anvil_mine", json!(["0x40"]));
        let anvil = AnvilNode::start(&[]);
        let urls = format!("{},{}", anvil.url.replace("http", "ws"), desk.sandbox.node_url(READ_NODE));
        let announcer = Self { listener: Listener::spawn_with(desk, &urls, DEFAULT_PACE), anvil };
        announcer.listener.await_state("live");
        announcer.expect_reading(CONTRACTS.futures, "SettlementPriceRecorded(uint256,uint256,address)");
        announcer
    }

    fn log(&self, contract: Address, event: &str) {
        emit(&self.anvil.url, contract, &[keccak256(event)]);
    }

    #[track_caller]
    fn expect_reading(&self, contract: Address, event: &str) {
        let desk = &self.listener.desk;
        desk.sandbox.advance(0).unwrap();
        self.log(contract, event);
        self.listener
            .expect_soon(&format!("read after {event}"), || desk.journal().watched_block() >= Some(desk.head()));
    }
}

#[test]
fn a_pushed_halt_is_reported_and_so_is_its_end() {
    let announcer = Announcer::new();
    let Listener { desk, .. } = &announcer.listener;
    let changes = [
        (true, "VaultHalted(uint8,uint256,uint256)", "halted"),
        (false, "VaultResumed(uint256,uint256)", "halted_cleared"),
    ];
    for (is_halted, event, alert) in changes {
        desk.sandbox.halt(is_halted).unwrap();
        announcer.log(CONTRACTS.vault, event);
        announcer.listener.expect_soon(alert, || desk.events(alert).len() == 1);
    }
}

#[test]
fn pushed_shocks_that_bring_liquidation_near_make_the_guard_top_up() {
    let announcer = Announcer::new();
    let Listener { desk, .. } = &announcer.listener;
    let [initial, maintenance] = [40, 35].map(|percent| (WAD / 100 * percent).try_into().unwrap());
    let raise = setShocksCall { imSpot: initial, mmSpot: maintenance, imVol: initial, mmVol: maintenance };
    let owner = Genesis::new(Timestamp::ZERO, Expiry::new(0)).owner;
    let before = desk.collateral();
    desk.sandbox.send(owner, CONTRACTS.engine, raise.abi_encode()).unwrap();
    announcer.log(CONTRACTS.engine, "ShocksUpdated(uint256,uint256,uint256,uint256)");
    announcer.listener.expect_soon("topped up", || desk.collateral() > before);
    assert!(desk.distance() > 1_900, "{}", desk.distance());
}

#[test]
fn each_other_change_of_the_rules_prompts_a_reading() {
    let announcer = Announcer::new();
    for (contract, event) in [
        (CONTRACTS.engine, "LinearMarketAdded(address)"),
        (CONTRACTS.engine, "LinearMarketRemoved(address)"),
        (CONTRACTS.perps, "PortfolioMarginUpdated(address)"),
        (CONTRACTS.perps, "FundingParametersUpdated(uint256,uint256)"),
        (CONTRACTS.futures, "LiquidationMarginPercentUpdated(uint8)"),
        (CONTRACTS.vault, "Upgraded(address)"),
    ] {
        announcer.expect_reading(contract, event);
    }
}

#[test]
fn a_stop_that_is_crossed_during_a_halt_closes_once_that_is_lifted() {
    let desk = Desk::new();
    desk.hold(PERPS, 5, 4_000);
    desk.other_trades(PERPS, 5, 3_890);
    let listener = Listener::live(desk, DEFAULT_PACE);
    listener.arm();
    listener.desk.sandbox.halt(true).unwrap();
    listener.move_mark(-250);
    assert!(listener.desk.reported("trigger_blocked").contains("halt"));
    listener.desk.sandbox.halt(false).unwrap();
    listener.expect_soon("closed", || listener.desk.is_flat(PERPS));
}
