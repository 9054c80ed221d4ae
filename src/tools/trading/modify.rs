//! `build_modify_tx`.

use alloy_primitives::Address;
use hashpower_core::plan::{self, Change, ChangeError, Scope};
use hashpower_core::{Action, Exchange, Venue};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::cancel::{WalletArg, find_order, not_resting};
use super::preview::{self, MAX_BATCH, Preview, Proposal};
use super::{Step, UNSIGNED, limit_list};
use crate::args::{Both, Hash32, PriceArg, QuantityArg};
use crate::read::portfolio::{Portfolio, last_seen_orders};
use crate::tools::Report;
use crate::{Context, ToolError, ToolResult};

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ModifyArgs {
    pub venue: Option<Venue>,
    pub order_id: Option<Hash32>,
    pub price: Option<PriceArg>,
    /// The signed size to leave resting; "0" cancels.
    pub quantity: Option<QuantityArg>,
    /// For a ladder on one venue.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub orders: Vec<OrderEdit>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct OrderEdit {
    pub order_id: Hash32,
    pub price: Option<PriceArg>,
    pub quantity: Option<QuantityArg>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Modification {
    pub warning: &'static str,
    pub chain_id: u64,
    pub steps: Vec<Step>,
    /// False if any order is replaced, which gives it a new id and the back of its level.
    pub keeps_queue_position: bool,
    pub preview: Preview,
}

impl Report for Modification {
    fn summary(&self) -> String {
        self.preview.summary()
    }
}

pub async fn build_modify_tx(cx: &Context, Both(who, args): Both<WalletArg, ModifyArgs>) -> ToolResult<Modification> {
    args.changes()?;
    let wallet = who.wallet.0;
    let guess = last_seen_orders(cx, wallet).and_then(|last| args.action_on(&last, wallet).ok()).map(Proposal::plain);
    let (mut portfolio, mut verdict) = preview::load_and_ask(cx, wallet, guess.as_ref()).await?;
    let proposal = Proposal::plain(args.action(&portfolio)?);
    if guess.as_ref() != Some(&proposal) {
        (portfolio, verdict) = preview::load_and_ask(cx, wallet, Some(&proposal)).await?;
    }
    let mut preview = preview::conclude(cx, &portfolio, &proposal, verdict).await?;
    let step = preview.transaction.take().ok_or_else(|| preview.refusal())?;
    Ok(Modification {
        warning: UNSIGNED,
        chain_id: step.chain_id,
        steps: vec![step],
        keeps_queue_position: proposal.action.intents().is_empty(),
        preview,
    })
}

impl ModifyArgs {
    /// The one transaction that makes these changes. Whether it passes is for a preview to say.
    pub fn action(&self, portfolio: &Portfolio) -> ToolResult<Action> {
        self.action_on(&portfolio.exchange, portfolio.wallet)
    }

    fn action_on(&self, exchange: &Exchange, wallet: Address) -> ToolResult<Action> {
        let (changes, mut venue) = (self.changes()?, self.venue);
        // One unambiguous id settles the venue for the rest.
        let mut ambiguity = None;
        for change in changes.iter().filter(|_| self.venue.is_none()) {
            match find_order(exchange, wallet, Scope::Account, change.id) {
                Ok(order) => venue = venue.or(order.map(|order| order.market.venue())),
                Err(error) => ambiguity = Some(error),
            }
        }
        let venue = venue.ok_or_else(|| ambiguity.unwrap_or_else(|| not_resting("No id")))?;
        plan::modify(exchange, wallet, venue, &changes).map_err(|error| match error {
            ChangeError::NotResting(_) => not_resting(&format!("On {venue}, not every id")),
            ChangeError::OtherSide(_) => ToolError::argument(
                "quantity",
                format!("would change sides: {error}."),
                "Keep the sign: positive buys and negative sells. To switch sides, cancel and place a new order.",
            ),
            _ => ToolError::argument(
                "orders",
                format!("cannot be applied: {error}."),
                "Name each order once, with a new price or quantity.",
            ),
        })
    }

    fn changes(&self) -> ToolResult<Vec<Change>> {
        limit_list("orders", &self.orders, MAX_BATCH)?;
        let single = self.order_id.map(|order_id| OrderEdit { order_id, price: self.price, quantity: self.quantity });
        if single.is_none() && (self.orders.is_empty() || self.price.is_some() || self.quantity.is_some()) {
            return Err(ToolError::argument("orderId", "is required.", "Name one order, or list several in `orders`."));
        }
        let change = |edit: &OrderEdit| Change {
            id: edit.order_id.into(),
            price: edit.price.map(|price| price.0),
            quantity: edit.quantity.map(|quantity| quantity.0),
        };
        Ok(single.iter().chain(&self.orders).map(change).collect())
    }
}
