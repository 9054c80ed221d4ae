//! `/exchange`: checks who signed a request and when, and does what it asks.
//!
//! Like the real one, it hashes the action as it understood it. So trailing zeros, or a signature for mainnet, give
//! some other signer, who does not exist.

use alloy_primitives::Address;
use hashpower_core::{Overflow, Side, Usdc};
use hashpower_hyperliquid::{
    Action, CoinPrice, Grouping, Millis, Network, OrderKind, OrderRequest, Request, Size, Tif, WireSignature,
};
use serde::Deserialize;
use serde_json::{Value, json};

use super::account::Order;
use super::history::Ending;
use super::matching::Placed;
use super::signers::ApproveAgent;
use super::terms::{ASSET, GRID};
use super::venue::Venue;
use super::wire;

const MOST_OPEN_ORDERS: usize = 1_000;
/// $300 million.
const LARGEST_ORDER: Usdc = Usdc::new(300_000_000_000_000);
const FURTHEST_PRICE_PERCENT: u128 = 80;
const MARKET_SLIPPAGE_BPS: u32 = 500;
/// A request that came too late counts this many times.
const STALE_COST: u64 = 5;

#[derive(Debug)]
pub(super) struct Signed {
    deed: Deed,
    envelope: Envelope,
}

#[derive(Debug)]
enum Deed {
    Trade(Action),
    Approve(ApproveAgent),
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Envelope {
    action: Value,
    nonce: Millis,
    signature: WireSignature,
    vault_address: Option<Address>,
    expires_after: Option<Millis>,
}

/// Why a whole request is refused, in the venue's words.
pub(crate) struct Refused(pub String);

impl From<String> for Refused {
    fn from(message: String) -> Self {
        Self(message)
    }
}

impl From<&str> for Refused {
    fn from(message: &str) -> Self {
        Self(message.into())
    }
}

impl From<Overflow> for Refused {
    fn from(_: Overflow) -> Self {
        "Order value too large.".into()
    }
}

impl Signed {
    pub(super) fn parse(body: &[u8]) -> Option<Self> {
        let envelope: Envelope = serde_json::from_slice(body).ok()?;
        let deed = match envelope.action.get("type")?.as_str()? {
            "approveAgent" => Deed::Approve(ApproveAgent::deserialize(&envelope.action).ok()?),
            _ => Deed::Trade(Action::deserialize(&envelope.action).ok()?),
        };
        Some(Self { deed, envelope })
    }

    pub(super) fn weight(&self) -> u32 {
        if let Deed::Trade(action) = &self.deed { action.weight() } else { 1 }
    }

    /// The action's `type`.
    pub(super) fn kind(&self) -> &str {
        self.envelope.action.get("type").and_then(Value::as_str).unwrap_or_default()
    }
}

fn not_served(what: &str) -> Refused {
    format!("The sandbox does not serve {what}.").into()
}

impl Venue {
    /// The body of the reply, which is an HTTP 200 whatever it says.
    pub(super) fn exchange(&mut self, Signed { deed, envelope }: &Signed) -> Value {
        let outcome = match deed {
            _ if envelope.vault_address.is_some() => Err(not_served("vaults and sub-accounts")),
            Deed::Trade(action) => self.admit(action, envelope).and_then(|address| self.act(address, action)),
            Deed::Approve(action) => self.approve_signed(action, envelope),
        };
        match outcome.and_then(|response| Ok(self.tend().map(|()| response)?)) {
            Ok(response) => json!({ "status": "ok", "response": response }),
            Err(Refused(message)) => json!({ "status": "err", "response": message }),
        }
    }

    /// Sends an IOC order that may go as far as the maker's quotes do.
    pub(crate) fn trade(&mut self, address: Address, size: Size) -> Result<(), Refused> {
        let price = GRID.slipped(self.mark(), size.side(), MARKET_SLIPPAGE_BPS)?;
        let kind = OrderKind::Limit { tif: Tif::Ioc };
        let is_buy = size.side() == Side::Buy;
        let request =
            OrderRequest { asset: ASSET, is_buy, price, size: size.abs(), reduce_only: false, kind, cloid: None };
        self.fault_in(&request, false).map_or(Ok(()), Err)?;
        let order = self.new_order(request, false);
        let placed = self.place(address, order)?;
        self.tend()?;
        match placed {
            Placed::Filled { size, .. } if size == request.size => Ok(()),
            Placed::Rejected(ending) => Err(self.words_for(ending).into()),
            _ => Err("The order filled only in part.".into()),
        }
    }

    fn approve_signed(&mut self, action: &ApproveAgent, envelope: &Envelope) -> Result<Value, Refused> {
        if action.hyperliquid_chain != "Testnet" {
            return Err("Mainnet and testnet require different signature.".into());
        }
        if action.nonce != envelope.nonce || envelope.expires_after.is_some() {
            return Err("The action's nonce must be the request's, and it takes no expiresAfter.".into());
        }
        let signer = envelope.signature.signer(action.digest()).ok_or("Unable to recover signer.")?;
        self.require_deposit(signer)?;
        self.spend_nonce(signer, signer, action.nonce)?;
        self.approve(signer, action.approval(self.now))?;
        Ok(json!({ "type": "default" }))
    }

    /// The account that the request acts for, if it may act.
    fn admit(&mut self, action: &Action, envelope: &Envelope) -> Result<Address, Refused> {
        let understood = json!(action);
        let mut fields = envelope.action.as_object().into_iter().flatten();
        if let Some((field, _)) = fields.find(|(field, value)| !value.is_null() && understood.get(field).is_none()) {
            return Err(not_served(&format!("the field {field:.32}")));
        }
        let Envelope { nonce, expires_after, signature, .. } = *envelope;
        let digest = Request { action: action.clone(), nonce, expires_after }.digest(Network::Testnet);
        let signer = digest.ok().and_then(|digest| signature.signer(digest)).ok_or("Unable to recover signer.")?;
        let address = self.principal(signer)?;
        let count = action.batch_length() as u64;
        let is_cancel = matches!(action, Action::Cancel { .. } | Action::CancelByCloid { .. });
        if expires_after.is_some_and(|expiry| self.now > expiry) {
            self.spend_allowance(address, STALE_COST * count, is_cancel)?;
            return Err("Action already expired".into());
        }
        self.spend_allowance(address, count, is_cancel)?;
        self.spend_nonce(address, signer, nonce)?;
        Ok(address)
    }

    fn act(&mut self, address: Address, action: &Action) -> Result<Value, Refused> {
        let batch = |kind, statuses: Vec<Value>| json!({ "type": kind, "data": { "statuses": statuses } });
        Ok(match action {
            Action::Order { orders, grouping } => batch("order", self.place_batch(address, orders, *grouping)?),
            Action::Cancel { cancels } => {
                let cancel = |cancel: &hashpower_hyperliquid::Cancel| {
                    self.cancel(address, cancel.asset, |order| order.oid == cancel.oid)
                };
                batch("cancel", cancels.iter().map(cancel).collect())
            }
            Action::CancelByCloid { cancels } => {
                let cancel = |cancel: &hashpower_hyperliquid::CancelByCloid| {
                    self.cancel(address, cancel.asset, |order| order.request.cloid == Some(cancel.cloid))
                };
                batch("cancel", cancels.iter().map(cancel).collect())
            }
            Action::UpdateLeverage { is_cross: false, .. } => return Err(not_served("isolated margin")),
            Action::UpdateLeverage { asset, leverage, .. } => self.set_leverage(address, *asset, *leverage)?,
            Action::ScheduleCancel { .. } => return Err(not_served("scheduleCancel")),
            Action::Noop => json!({ "type": "default" }),
        })
    }

    fn place_batch(
        &mut self,
        address: Address,
        orders: &[OrderRequest],
        grouping: Grouping,
    ) -> Result<Vec<Value>, Refused> {
        let is_position_tpsl = grouping == Grouping::PositionTpsl;
        if grouping == Grouping::NormalTpsl {
            return Err(not_served("the grouping normalTpsl"));
        }
        if orders.is_empty() {
            return Err("Orders are empty.".into());
        }
        // What is wrong with the payload itself gets one error for the whole batch, and leaves no order to ask for.
        if let Some(fault) = orders.iter().find_map(|order| self.fault_in(order, is_position_tpsl)) {
            return Ok(vec![json!({ "error": fault })]);
        }
        orders.iter().map(|request| self.place_one(address, *request, is_position_tpsl)).collect()
    }

    fn fault_in(&self, order: &OrderRequest, is_position_tpsl: bool) -> Option<String> {
        let is_trigger = matches!(order.kind, OrderKind::Trigger { .. });
        let mark = self.mark().get();
        let is_far = order.price.get().abs_diff(mark) > mark.unsigned_abs() * FURTHEST_PRICE_PERCENT / 100;
        let fault = if order.asset != ASSET {
            "Trading is halted."
        } else if is_position_tpsl && !(is_trigger && order.reduce_only) {
            "A position's TP/SL must be a reduce-only trigger order."
        } else if order.size.is_zero() && !is_position_tpsl {
            "Order has zero size."
        } else if order.size < Size::ZERO || !GRID.is_size(order.size) {
            "Order has invalid size."
        } else if order.price <= CoinPrice::ZERO {
            "Order has invalid price."
        } else if is_far && !is_trigger {
            "Order price cannot be more than 80% away from the reference price"
        } else if !order.size.value_at(order.price).is_ok_and(|value| value <= LARGEST_ORDER) {
            "Order value too large."
        } else {
            return None;
        };
        Some(fault.into())
    }

    fn place_one(&mut self, address: Address, request: OrderRequest, is_position_tpsl: bool) -> Result<Value, Refused> {
        if self.account(address).orders.len() >= MOST_OPEN_ORDERS {
            return Ok(json!({ "error": "Too many open orders." }));
        }
        let order = self.new_order(request, is_position_tpsl);
        let with_ids = |details| wire::with_ids(details, order.oid, request.cloid);
        Ok(match self.place(address, order)? {
            Placed::Resting if is_position_tpsl => json!("waitingForTrigger"),
            Placed::Resting => json!({ "resting": with_ids(json!({})) }),
            Placed::Filled { size, value } => {
                let average = wire::rounded_price(CoinPrice::average(value, size)?);
                json!({ "filled": with_ids(json!({ "totalSz": wire::number(size), "avgPx": average })) })
            }
            Placed::Rejected(ending) => json!({ "error": format!("{} asset={ASSET}", self.words_for(ending)) }),
        })
    }

    fn words_for(&self, rejection: Ending) -> String {
        let best = |side| self.best_price(side).unwrap_or_default();
        match rejection {
            Ending::BadAloPxRejected => {
                format!(
                    "Post only order would have immediately matched, bbo was {}@{}.",
                    best(Side::Buy),
                    best(Side::Sell)
                )
            }
            Ending::TickRejected => "Price must be divisible by tick size.".into(),
            Ending::BadTriggerPxRejected => "Invalid TP/SL price.".into(),
            Ending::MinTradeNtlRejected => "Order must have minimum value of $10.".into(),
            Ending::PerpMarginRejected => "Insufficient margin to place order.".into(),
            Ending::PerpMaxPositionRejected => {
                "Order would cause position to exceed margin tier limit at current leverage".into()
            }
            Ending::ReduceOnlyRejected => "Reduce only order would increase position.".into(),
            _ => "Order could not immediately match against any resting orders.".into(),
        }
    }

    fn cancel(&mut self, address: Address, asset: u32, is_meant: impl Fn(&Order) -> bool) -> Value {
        let oid = self.account(address).orders.iter().find(|order| is_meant(order)).map(|order| order.oid);
        if asset == ASSET && oid.is_some_and(|oid| self.end(address, oid, Ending::Canceled)) {
            return json!("success");
        }
        json!({ "error": format!("Order was never placed, already canceled, or filled. asset={asset}") })
    }

    fn set_leverage(&mut self, address: Address, asset: u32, leverage: u32) -> Result<Value, Refused> {
        let mark = self.mark();
        let mut account = self.account(address).clone();
        if asset != ASSET || !(1..=self.tiers.max_leverage(account.size.value_at(mark)?)).contains(&leverage) {
            return Err("Invalid leverage value".into());
        }
        let is_lower = leverage < std::mem::replace(&mut account.leverage, leverage);
        if is_lower && account.margin_held(mark)? > account.equity(mark)? {
            return Err("Cross position does not have sufficient margin available to decrease leverage.".into());
        }
        *self.account_mut(address) = account;
        Ok(json!({ "type": "default" }))
    }
}
