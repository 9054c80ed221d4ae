//! An account's balance against its margins.

use alloy_primitives::Address;
use hashpower_core::{Exchange, Price, Revert, Usdc};
use schemars::JsonSchema;
use serde::Serialize;

/// An account's balance against its margins, and the prices that would liquidate it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct MarginSummary {
    pub balance: Usdc,
    pub initial_margin: Usdc,
    pub maintenance_margin: Usdc,
    pub liquidatable: bool,
    /// The nearest index on each side at which the account can be liquidated.
    pub liquidation_price_below: Option<Price>,
    pub liquidation_price_above: Option<Price>,
}

impl MarginSummary {
    pub fn of(exchange: &Exchange, wallet: Address) -> Result<Self, Revert> {
        let balance = exchange.account(wallet).balance;
        let margins = exchange.margins(wallet)?;
        let prices = exchange.liquidation_prices(wallet)?;
        Ok(Self {
            balance,
            initial_margin: margins.initial,
            maintenance_margin: margins.maintenance,
            liquidatable: balance < margins.maintenance,
            liquidation_price_below: prices.below,
            liquidation_price_above: prices.above,
        })
    }

    /// For prose: `liquidation at $31.11 or $100.01`.
    pub fn liquidation(&self) -> String {
        let prices = [self.liquidation_price_below, self.liquidation_price_above];
        let prices: Vec<String> = prices.into_iter().flatten().map(Price::dollars).collect();
        match (self.liquidatable, prices.is_empty()) {
            (true, _) => "it can be liquidated now".to_owned(),
            (false, true) => "no price liquidates it".to_owned(),
            (false, false) => format!("liquidation at {}", prices.join(" or ")),
        }
    }
}

/// The lasting harm in going from `before` to `after`, as sentences. Settlement has no margin check to stop it.
pub fn harms(before: &Exchange, after: &Exchange, wallet: Address) -> Vec<String> {
    let old = before.account(wallet);
    let new = after.account(wallet);
    let debt = new.debt.checked_sub(old.debt).ok().filter(|debt| *debt > Usdc::ZERO).map(|debt| {
        format!(
            "This leaves {} of the loss unpaid, as debt that counts as margin and that no deposit repays: deposit that \
             much first.",
            debt.dollars_rounded_up()
        )
    });
    let was_healthy = before.is_healthy(wallet) == Ok(true);
    let fatal = after.margins(wallet).ok().filter(|margins| was_healthy && new.balance < margins.maintenance);
    let fatal = fatal.map(|margins| {
        let needed = margins.maintenance.dollars();
        let balance = new.balance.dollars();
        format!(
            "Afterwards the account can be liquidated: maintenance margin is {needed}, against a balance of {balance}."
        )
    });
    debt.into_iter().chain(fatal).collect()
}
