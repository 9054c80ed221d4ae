//! How much gas a job asks for.

use hashpower_core::gas;

use crate::engine::View;
use crate::model::Wei;

const GAS_PER_TRANSACTION: u64 = 500_000;
/// Over a job's life, gas is allowed for at this many times today's price.
const GAS_PRICE_FACTOR: u64 = 4;

/// A job's whole allowance, with what it has `spent` already.
pub(super) fn allowed_for(view: &View, transactions: u64, spent: Wei) -> Wei {
    rounded_up(spent.saturating_add(cost_of(view, transactions).times(GAS_PRICE_FACTOR)))
}

/// The day's budget must also hold the most that the next order could cost: all the gas there is, at twice the price.
pub(super) fn needed_today(view: &View, transactions: u64) -> Wei {
    let reserve = view.gas_price().unwrap_or_default().times(2 * gas::TRANSACTION_CAP);
    rounded_up(cost_of(view, transactions).saturating_add(reserve))
}

fn cost_of(view: &View, transactions: u64) -> Wei {
    view.gas_price().unwrap_or_default().times(GAS_PER_TRANSACTION).times(transactions)
}

/// To two digits, since the owner reads it.
fn rounded_up(gas: Wei) -> Wei {
    let gwei = gas.gwei_rounded_up().max(1);
    let unit = 10_u64.pow(gwei.ilog10().saturating_sub(1));
    Wei::from_gwei(gwei.div_ceil(unit).saturating_mul(unit))
}
