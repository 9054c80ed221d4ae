//! The ways to sign a plan in the user's own wallet.

use hashpower_core::hedge::{Collateral, Leg, Plan};
use hashpower_core::{Intent, Venue};

use crate::Context;
use crate::read::Portfolio;
use crate::tools::link::{Goal, all_or_none, sign_url};
use crate::trade::Step;

pub(super) fn futures_tx(cx: &Context, plan: &Plan) -> Option<Step> {
    let batch = all_or_none(Venue::Futures, &orders(&plan.legs))?;
    // Each leg has its own words already.
    Some(Step { description: "the futures legs, all or none".to_owned(), ..Step::new(cx, &batch) })
}

pub(super) fn url(cx: &Context, portfolio: &Portfolio, plan: &Plan) -> Option<String> {
    let roll = plan.roll.as_ref().map(|roll| orders(&roll.legs)).unwrap_or_default();
    if roll.is_empty() && plan.legs.is_empty() {
        return None;
    }
    let Collateral { rise, reserve, .. } = plan.collateral;
    sign_url(cx, portfolio, &Goal::Hedge { roll, legs: orders(&plan.legs), rise, reserve })
}

pub(super) fn orders(legs: &[Leg]) -> Vec<Intent> {
    legs.iter().map(|leg| leg.order).collect()
}
