//! An account's balance against its margins.

use alloy_primitives::Address;
use hashpower_core::exposure::Cushion;
use hashpower_core::{Exchange, Price, Revert, Usdc};
use schemars::JsonSchema;
use serde::Serialize;

use crate::wording;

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
    /// Present if time is a nearer danger than either price.
    #[serde(skip)]
    cushion: Option<Cushion>,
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
            cushion: Cushion::if_nearer(exchange, wallet, prices)?,
        })
    }

    /// For prose: `liquidation at $31.11 or $100.01`.
    pub fn liquidation(&self) -> String {
        let prices = [self.liquidation_price_below, self.liquidation_price_above];
        let prices: Vec<String> = prices.into_iter().flatten().map(Price::dollars).collect();
        if self.liquidatable {
            return "it can be liquidated now".to_owned();
        }
        let worth_telling = |cushion: &Cushion| cushion.is_thin() || (prices.is_empty() && cushion.pays_funding);
        match (self.cushion.filter(worth_telling).map(cushion_in_words), prices.is_empty()) {
            (None, true) => "no price liquidates it".to_owned(),
            (None, false) => format!("liquidation at {}", prices.join(" or ")),
            (Some(cushion), true) => format!("it has no liquidation price, but {cushion}"),
            (Some(cushion), false) => format!("liquidation at {}, and {cushion}", prices.join(" or ")),
        }
    }

    /// For prose, if the account could soon be liquidated with no move in the price.
    pub fn thin_cushion(&self) -> Option<String> {
        self.cushion.filter(Cushion::is_thin).map(cushion_in_words)
    }
}

/// For prose: `funding at its cap would use up the $16.00 above maintenance margin in 2 days`.
pub fn cushion_in_words(cushion: Cushion) -> String {
    let spare = cushion.spare.dollars_rounded_down();
    if !cushion.pays_funding {
        return format!("rounding could use up the {spare} above maintenance margin");
    }
    let time = wording::duration(cushion.seconds.max(1));
    format!("funding at its cap would use up the {spare} above maintenance margin in {time}")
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
