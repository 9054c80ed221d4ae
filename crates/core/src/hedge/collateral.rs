//! The collateral that a set of orders needs, now and after a rise.

use alloy_primitives::Address;

use super::measures::Ratio;
use crate::{Action, Exchange, Fees, Intent, LiquidationPrices, Price, Revert, Side, Usdc, Wide};

/// Lent to the wallet for the trial, so that no order fails for want of margin.
const AMPLE: Usdc = Usdc::new(10_i128.pow(30));

/// Every amount is the vault balance needed **before** the orders are sent, so fees are included.
#[derive(Debug, Clone)]
pub struct Collateral {
    /// Passes initial margin after each order in turn.
    pub to_open: Usdc,
    /// Stays at or above maintenance margin up to `risen_index`.
    pub to_survive: Usdc,
    pub risen_index: Price,
    wallet: Address,
    after: Exchange,
    /// Fees and realised losses, with the maker's fee on what is left resting.
    spent: Usdc,
}

/// Runs `orders` for the wallet, whatever its balance. It fails only where more collateral would not help.
pub fn collateral_for(
    exchange: &Exchange,
    wallet: Address,
    orders: &[Intent],
    rise: Ratio,
) -> Result<Collateral, Revert> {
    let mut after = exchange.clone();
    let funded = after.account(wallet).balance.checked_add(AMPLE)?;
    after.account_mut(wallet).balance = funded;
    let (mut to_open, mut maker_fees) = (Usdc::ZERO, Wide::ZERO);
    for order in orders {
        let resting = |state: &Exchange| {
            Side::BOTH.map(|side| Wide::of(state.account(wallet).resting(order.market, side).value)).into_iter().sum()
        };
        let rested_before: Wide = resting(&after);
        after.apply(wallet, &Action::Place(*order))?;
        let maker_bps = after.fees(order.market.venue()).maker_bps.max(0);
        maker_fees = maker_fees + Fees::portion((resting(&after) - rested_before).positive_part().get()?, maker_bps)?;
        let spent = funded.checked_sub(after.account(wallet).balance)?;
        to_open = to_open.max(after.margins(wallet)?.initial.checked_add(spent)?);
    }
    let spent = (maker_fees + funded - after.account(wallet).balance).get()?;
    let index = after.index()?;
    let risen_index = rise.move_price(index)?;
    let mut collateral = Collateral { to_open, to_survive: Usdc::ZERO, risen_index, wallet, after, spent };
    // Maintenance margin is convex in the price, so what covers both ends covers the way between.
    collateral.to_survive = collateral.needed_at(index)?.max(collateral.needed_at(risen_index)?);
    Ok(collateral)
}

impl Collateral {
    pub fn needed(&self) -> Usdc {
        self.to_open.max(self.to_survive)
    }

    /// The least that is not liquidated with the oracle at `index`.
    pub fn needed_at(&self, index: Price) -> Result<Usdc, Revert> {
        let maintenance = self.after.at_index(index)?.margins(self.wallet)?.maintenance;
        Ok(maintenance.checked_add(self.spent)?.max(Usdc::ZERO))
    }

    /// Where the account is liquidated if it held `balance` before the orders.
    pub fn liquidation_prices(&self, balance: Usdc) -> Result<LiquidationPrices, Revert> {
        let mut funded = self.after.clone();
        funded.account_mut(self.wallet).balance = balance.checked_sub(self.spent)?;
        funded.liquidation_prices(self.wallet)
    }
}
