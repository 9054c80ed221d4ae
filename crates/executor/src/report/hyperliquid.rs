//! What an operation did on Hyperliquid.

use hashpower_core::{Side, Usdc};
use hashpower_hyperliquid::{CoinPrice, Oid, Tif};
use hashpower_mcp::wording::counted;
use schemars::JsonSchema;
use serde::Serialize;

use crate::model::{BitcoinOrder, BitcoinOrderKind, Dispatch, DispatchState, HyperliquidStep, Traded};

#[derive(Debug, Clone, Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct HyperliquidReport {
    orders: Vec<OrderReport>,
    cancelled_order_ids: Vec<String>,
    #[serde(skip)]
    pub(super) filled_notional: Usdc,
    #[serde(skip)]
    pub(super) fee: Usdc,
    /// What was done, in sentences.
    #[serde(skip)]
    pub(super) deeds: String,
    #[serde(skip)]
    pub(super) requests: usize,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct OrderReport {
    order_id: Option<String>,
    client_order_id: Option<String>,
    state: DispatchState,
    price: Usdc,
    quantity_btc: String,
    /// With the later fills of a resting order, as far as they have been read. Null while the outcome is unknown.
    filled_btc: Option<String>,
    average_price: Option<Usdc>,
    /// Null until the venue's history shows the fills.
    fee: Option<Usdc>,
}

impl HyperliquidReport {
    /// `None` if nothing was signed for Hyperliquid.
    pub(super) fn of(dispatches: &[Dispatch]) -> Option<Self> {
        let mut report = Self { requests: dispatches.len(), ..Self::default() };
        let mut deeds = Vec::new();
        for dispatch in dispatches {
            let traded = dispatch.traded().unwrap_or_default();
            report.orders.extend(dispatch.order().map(|order| OrderReport::of(dispatch, order, traded)));
            report.cancelled_order_ids.extend(dispatch.effect.cancelled.iter().map(Oid::to_string));
            report.filled_notional = Usdc::new(report.filled_notional.get().saturating_add(traded.value.get()));
            report.fee = Usdc::new(report.fee.get().saturating_add(traded.fee.unwrap_or_default().get()));
            if dispatch.state == DispatchState::Accepted {
                deeds.push(deed(dispatch, traded));
            }
        }
        report.deeds = if deeds.is_empty() { String::new() } else { format!("{}.", deeds.join("; ")) };
        (!dispatches.is_empty()).then_some(report)
    }

    /// Sentences on what was signed and done before the operation failed or went out of sight.
    pub(super) fn so_far(&self) -> String {
        let sent = format!("Signed and sent to Hyperliquid: {}.", counted(self.requests, "request"));
        if self.deeds.is_empty() { sent } else { format!("{sent} So far: {}", self.deeds) }
    }
}

impl OrderReport {
    fn of(dispatch: &Dispatch, order: &BitcoinOrder, traded: Traded) -> Self {
        let is_known = dispatch.state != DispatchState::Pending;
        Self {
            order_id: dispatch.effect.oid.map(|oid| oid.to_string()),
            client_order_id: dispatch.signed.cloid.map(|cloid| cloid.to_string()),
            state: dispatch.state,
            price: Usdc::new(order.price.get()),
            quantity_btc: order.signed_size().to_string(),
            filled_btc: is_known.then(|| traded.size.to_string()),
            average_price: average(traded).map(|price| Usdc::new(price.get())),
            fee: traded.fee.filter(|_| is_known),
        }
    }
}

fn average(traded: Traded) -> Option<CoinPrice> {
    CoinPrice::average(traded.value, traded.size).ok()
}

fn deed(dispatch: &Dispatch, traded: Traded) -> String {
    let removal = |asked: usize, verb: &str, noun: &str| {
        let done = dispatch.effect.cancelled.len();
        let missed = asked.saturating_sub(done);
        let missed = if missed == 0 { String::new() } else { format!(", and {missed} had filled or gone first") };
        format!("{verb} {} on Hyperliquid{missed}", counted(done, noun))
    };
    match &dispatch.signed.step {
        HyperliquidStep::Leverage(leverage) => format!("set cross margin at {leverage}x"),
        HyperliquidStep::Cancel(ids) => removal(ids.len(), "cancelled", "order"),
        HyperliquidStep::RemoveStops(ids) => removal(ids.len(), "removed", "earlier trigger"),
        HyperliquidStep::Order(order) => order_deed(order, dispatch.effect.rests, traded),
    }
}

fn order_deed(order: &BitcoinOrder, rested: bool, traded: Traded) -> String {
    let trade = average(traded).map(|price| {
        let verb = if order.side == Side::Buy { "bought" } else { "sold" };
        let fee =
            traded.fee.map_or("a fee that is not yet known".to_owned(), |fee| format!("{} in fees", fee.dollars()));
        format!("{verb} {} BTC on Hyperliquid at {}, for {fee}", traded.size.abs(), price.dollars())
    });
    let left = order.size.checked_sub(traded.size.abs()).unwrap_or_default();
    let rest = match order.kind {
        BitcoinOrderKind::Stop { leg, level } => {
            Some(format!("gave Hyperliquid a {leg} at {}, which needs no watcher", level.dollars()))
        }
        _ if left.is_zero() => None,
        BitcoinOrderKind::Limit(Tif::Gtc | Tif::Alo) if rested => Some(format!(
            "left an order to {} {left} BTC resting on Hyperliquid at {}",
            order.side,
            order.price.dollars()
        )),
        BitcoinOrderKind::Limit(_) => Some(format!("{left} BTC of the order did not trade, and does not rest")),
    };
    [trade, rest].into_iter().flatten().collect::<Vec<_>>().join("; ")
}
