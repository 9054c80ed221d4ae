//! Saying that liquidation is near, or will be once a future that offsets other positions has expired.

use hashpower_core::exposure::{AfterExpiry, Cushion, liquidation_distance_bps, nearest_after_expiry};
use hashpower_core::{DAY, Exchange, Market, Price, Revert, Timestamp};
use hashpower_mcp::trade::cushion_in_words;

use crate::engine::View;
use crate::model::utc;

/// Long enough to roll on a thin book, or to move funds over a weekend.
const EXPIRY_NOTICE_SECONDS: u64 = 3 * DAY;

/// How near liquidation an alert is raised, on either venue.
#[derive(Debug, Clone, Copy)]
pub(super) struct AlertDistance {
    least_bps: u64,
    is_raised: bool,
}

impl AlertDistance {
    pub fn new(least_bps: u64, is_raised: bool) -> Self {
        Self { least_bps, is_raised }
    }

    pub fn is_inside(self, distance_bps: u64) -> bool {
        // A price that hovers at the edge would otherwise begin and end the alert again and again.
        distance_bps < self.least_bps + if self.is_raised { self.least_bps / 10 } else { 0 }
    }

    /// It rises each time the distance halves.
    pub fn severity(self, distance_bps: u64) -> u32 {
        1 + (self.least_bps / distance_bps.max(1)).checked_ilog2().unwrap_or(0)
    }
}

/// The alert with its severity. `is_raised` says whether it stands already.
pub(super) fn warning(view: &View, is_raised: bool) -> Result<Option<(u32, String)>, Revert> {
    let exchange = view.exchange();
    let wallet = view.wallet();
    let alert = AlertDistance::new(view.policy().alert_distance_bps(), is_raised);
    let severity = |distance| alert.severity(distance);

    let holds_any = exchange.account(wallet).holdings().next().is_some();
    let now = liquidation_distance_bps(exchange, wallet)?.filter(|distance| alert.is_inside(*distance) && holds_any);
    let notice_until = Timestamp::new(view.time().get().saturating_add(EXPIRY_NOTICE_SECONDS));
    let later =
        nearest_after_expiry(exchange, wallet, notice_until)?.filter(|later| alert.is_inside(later.distance_bps));
    let dangers = [
        now.map(|distance| (severity(distance), format!("Liquidation {}.", how_near(view, exchange, distance)))),
        later.map(|later| (severity(later.distance_bps), after_expiry(view, &later))),
    ];
    let (severities, sentences): (Vec<u32>, Vec<String>) = dangers.into_iter().flatten().unzip();
    let message = format!("{} Add collateral or reduce.", sentences.join(" "));
    Ok((!sentences.is_empty()).then(|| (severities.into_iter().sum(), message)))
}

fn after_expiry(view: &View, later: &AfterExpiry) -> String {
    let danger = match later.distance_bps {
        0 => "the account can be liquidated at once".to_owned(),
        distance => format!("liquidation {}", how_near(view, &later.exchange, distance)),
    };
    format!(
        "From its expiry at {}, {} no longer offsets the other positions, and {danger}.",
        utc(Timestamp::new(later.expiry.get())),
        Market::Futures(later.expiry)
    )
}

/// Continues a sentence that "liquidation" begins.
fn how_near(view: &View, exchange: &Exchange, distance_bps: u64) -> String {
    let prices = exchange.liquidation_prices(view.wallet()).unwrap_or_default();
    if let Ok(Some(cushion)) = Cushion::if_nearer(exchange, view.wallet(), prices) {
        return format!("needs no move in the price: {}", cushion_in_words(cushion));
    }
    let prices: Vec<_> = [prices.below, prices.above].into_iter().flatten().map(Price::dollars).collect();
    format!("is {distance_bps} bps from the mark, at {}", prices.join(" or "))
}
