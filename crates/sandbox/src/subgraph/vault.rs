//! Turns the vault's deposits, withdrawals, payments and balances into rows.

use alloy_consensus::Transaction as _;
use alloy_primitives::Address;
use hashpower_core::{Event, Exchange, INSURANCE_FUND, Movement, Usdc};

use super::engine::{Row, Store};
use super::stamp::Stamp;
use crate::chain::{Mined, View};
use crate::contracts::{CONTRACTS, Emitted};

/// The names that differ between a deposit and a withdrawal.
struct Direction {
    entity: &'static str,
    other_party: &'static str,
    total: &'static str,
    fund_total: &'static str,
    count: &'static str,
}

const DEPOSIT: Direction = Direction {
    entity: "VaultDeposit",
    other_party: "sender",
    total: "totalDeposited",
    fund_total: "insuranceFundDeposited",
    count: "depositCount",
};
const WITHDRAWAL: Direction = Direction {
    entity: "VaultWithdrawal",
    other_party: "recipient",
    total: "totalWithdrawn",
    fund_total: "insuranceFundWithdrawn",
    count: "withdrawalCount",
};

pub(super) fn begin(store: &mut Store, view: View<'_>) {
    edit_vault(store, |vault| {
        vault.set("contractAddress", CONTRACTS.vault).set("collateralToken", CONTRACTS.token);
        vault.set("marginEngine", CONTRACTS.engine).set("insuranceFundAddress", INSURANCE_FUND);
        vault.set("decimals", i32::from(Usdc::DECIMALS)).set("initializedAt", view.chain.header.genesis.time)
    });
}

pub(super) fn index(store: &mut Store, view: View<'_>, transactions: &[Mined]) {
    for mined in transactions {
        store.block = mined.block;
        for (index, log) in mined.indexed_logs() {
            let stamp = Stamp::new(mined, index);
            match *log {
                Emitted::Exchange(Event::Deposited { user, amount, sender }) => {
                    transfer(store, &DEPOSIT, stamp, user, sender, amount);
                }
                Emitted::Exchange(Event::Withdrawn { user, amount, recipient }) => {
                    transfer(store, &WITHDRAWAL, stamp, user, recipient, amount);
                }
                Emitted::Exchange(Event::BadDebt { payer, receiver: Some(receiver), amount, .. }) => {
                    store.edit("BadDebtEvent", &stamp.id(&[]), |row| {
                        stamp.apply(row).set("payer", payer).set("receiver", receiver).set("amount", amount.get());
                        row.set("kind", if receiver == INSURANCE_FUND { "RESERVE_LOSS" } else { "FEE" });
                    });
                }
                _ => {}
            }
        }
        // These have no logs here, so they take the indexes after the last.
        let after_logs = mined.indexed_logs().last().map_or(0, |(index, _)| index + 1);
        for (index, movement) in (after_logs..).zip(&mined.movements) {
            payment(store, Stamp::new(mined, index), mined.transaction.to().unwrap_or_default(), *movement);
        }
        if mined.logs().iter().any(|log| change_in_cover(log) != 0) {
            let logs = view.mined_in(0, mined.block).iter().flat_map(Mined::logs);
            let cover =
                logs.map(change_in_cover).fold(view.chain.header.genesis.insurance_fund.get(), i128::saturating_add);
            edit_vault(store, |vault| vault.set("uncoveredLoss", cover.saturating_neg().max(0)));
        }
        // The bots' old payments are forgotten, so balances are read, at each block that a query can name.
        if mined.block >= store.oldest_block()
            && let Ok(world) = view.world_at(mined.block)
        {
            copy_balances(store, &world.exchange);
        }
    }
    store.block = view.head;
    copy_balances(store, &view.world.exchange);
}

/// What a log adds to the insurance fund's capital less the losses that traders left unpaid.
fn change_in_cover(log: &Emitted) -> i128 {
    match *log {
        Emitted::Exchange(Event::Deposited { user: INSURANCE_FUND, amount, .. }) => amount.get(),
        Emitted::Exchange(
            Event::Withdrawn { user: INSURANCE_FUND, amount, .. }
            | Event::BadDebt { receiver: Some(INSURANCE_FUND), amount, .. },
        ) => amount.negated().get(),
        _ => 0,
    }
}

fn transfer(store: &mut Store, direction: &Direction, stamp: Stamp, user: Address, other: Address, amount: Usdc) {
    let is_fund = user == INSURANCE_FUND;
    store.edit(direction.entity, &stamp.id(&[]), |row| {
        stamp.apply(row).set("user", user).set(direction.other_party, other);
        row.set("amount", amount.get()).set("isInsuranceFund", is_fund);
    });
    edit_user(store, user, stamp.time, |row| row.add(direction.total, amount.get()).add(direction.count, 1));
    let total = if is_fund { direction.fund_total } else { direction.total };
    edit_vault(store, |vault| vault.add(total, amount.get()).add(direction.count, 1).set("lastUpdatedAt", stamp.time));
}

fn payment(store: &mut Store, stamp: Stamp, caller: Address, movement: Movement) {
    let id = stamp.id(&[]);
    match movement {
        Movement::Transfer { from, to, amount } => {
            for user in [from, to] {
                edit_user(store, user, stamp.time, |row| row);
            }
            store.edit("VaultInternalTransfer", &id, |row| {
                stamp.apply(row).set("from", from).set("to", to).set("amount", amount.get()).set("caller", caller);
                row.set("callerCategory", if caller == CONTRACTS.perps { "PERPS" } else { "OTHER" });
            });
        }
        Movement::Minted { to, amount } => store.edit("InsuranceDebtEvent", &id, |row| {
            stamp.apply(row).set("kind", "BORROW").set("to", to).set("amount", amount.get());
        }),
        Movement::Debt { account, rise, after } => {
            edit_user(store, account, stamp.time, |row| row.set("accountDebt", after.get()));
            store.edit("AccountDebtEvent", &id, |row| {
                stamp.apply(row).set("user", account).set("amount", rise.abs().get()).set("debtAfter", after.get());
                row.set("kind", if rise > Usdc::ZERO { "ACCRUED" } else { "RECOVERED" });
            });
        }
    }
}

fn copy_balances(store: &mut Store, exchange: &Exchange) {
    let mut supply = 0_i128;
    for (user, account) in exchange.accounts() {
        let balance = account.balance.get();
        supply = supply.saturating_add(balance);
        if store.int("VaultUser", &user.into(), "balance") != balance {
            edit_user(store, user, exchange.now.get(), |row| row.set("balance", balance));
        }
    }
    edit_vault(store, |vault| {
        vault.set("totalSupply", supply).set("insuranceFundBalance", exchange.account(INSURANCE_FUND).balance.get());
        vault.set("insuranceDebt", exchange.vault.insurance_debt.get()).set("halted", exchange.vault.halted)
    });
}

fn edit_user(store: &mut Store, user: Address, time: u64, change: impl FnOnce(&mut Row) -> &mut Row) {
    let is_new = store.edit("VaultUser", &user.into(), |row| {
        if row.is_new {
            row.set("address", user).set("createdAt", time);
        }
        change(row).set("lastActivityAt", time).is_new
    });
    if is_new {
        edit_vault(store, |vault| vault.add("totalUsers", 1));
    }
}

fn edit_vault(store: &mut Store, change: impl FnOnce(&mut Row) -> &mut Row) {
    store.edit("Vault", &"0".into(), |vault| {
        change(vault);
    });
}
